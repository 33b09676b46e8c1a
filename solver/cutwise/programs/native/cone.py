"""The algebra of the second-order cone {v: v[0] >= ||v[1:]||} that an interior method needs."""

import math

import numpy as np

from cutwise.arrays import Floats
from cutwise.programs.gradients import dot


def determinant(v: Floats) -> float:
    norm = math.sqrt(dot(v[1:], v[1:]))
    return float((v[0] - norm) * (v[0] + norm))


def product(u: Floats, v: Floats) -> Floats:
    """The Jordan product, whose identity is (1, 0, ..., 0)."""
    result: Floats = u[0] * v + v[0] * u
    result[0] = dot(u, v)
    return result


def quotient(v: Floats, u: Floats) -> Floats:
    """The q with product(u, q) = v."""
    head = (u[0] * v[0] - dot(u[1:], v[1:])) / determinant(u)
    result: Floats = (v - head * u) / u[0]
    result[0] = head
    return result


def crowding(v: Floats, step: Floats) -> float:
    """1/t for the longest step length t that keeps v + t step in the cone; 0 or less if all do."""
    det = determinant(v)
    middle = (v[0] * step[0] - dot(v[1:], step[1:])) / det
    return float(math.sqrt(max(0.0, middle**2 - determinant(step) / det)) - middle)


class Scaling:
    """The Nesterov-Todd matrix W, for which W z = W^-1 s = `point`."""

    def __init__(self, s: Floats, z: Floats) -> None:
        s_size, z_size = math.sqrt(determinant(s)), math.sqrt(determinant(z))
        # On the last entries, W^-2 = stiffness * (I + 2 axis[1:] axis[1:]').
        self.stiffness = z_size / s_size
        axis = z / z_size - s / s_size
        axis[0] = z[0] / z_size + s[0] / s_size
        self.axis: Floats = axis / np.sqrt(2 + 2 * dot(s, z) / (s_size * z_size))
        self.point = self.inverse(s)

    def inverse(self, v: Floats) -> Floats:
        """W^-1 v."""
        head = dot(self.axis, v)
        result: Floats = v + (v[0] + head) / (1 + self.axis[0]) * self.axis
        result[0] = head
        return math.sqrt(self.stiffness) * result
