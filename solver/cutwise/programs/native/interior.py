"""A primal-dual interior-point method, for programs on which sweeps crawl.

Its step count hardly depends on the graph's shape, on K or on the spread of the weights. With B the
incidence matrix over sqrt(K), the constraints are 1 - f >= 0, 1 + f >= 0 and (1, Bf) in the
second-order cone. Each Newton system is a Laplacian plus a diagonal plus a term of rank one.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy import sparse

from cutwise.arrays import Floats
from cutwise.graph.edges import Pairs
from cutwise.programs.attempt import Deadline
from cutwise.programs.certificate import Bracket, Certifier
from cutwise.programs.elimination import factorise
from cutwise.programs.gradients import conjugate_gradients, dot
from cutwise.programs.native import cone

SIDES = np.array([[-1.0], [1.0]])  # the box's slacks are 1 + SIDES * f
STEP_SHARE = 0.99
GRADIENT_STEPS = 60
INEXACT = 0.03  # a Newton system's residual, as a share of the duality gap


class Point(NamedTuple):
    """An iterate, or a step from one."""

    f: Floats  # (nodes,)
    room: Floats  # (2, nodes): the slacks 1 - f and 1 + f; in f they would be lost to rounding
    force: Floats  # (2, nodes): their Lagrange multipliers
    s: Floats  # (1 + edges,): the cone's slack (1, Bf)
    z: Floats  # (1 + edges,): its multiplier

    def moved(self, step: "Point", length: float) -> "Point":
        return Point(*(now + length * change for now, change in zip(self, step, strict=True)))

    def gap(self) -> float:
        return dot(self.room, self.force) + dot(self.s, self.z)

    def reach(self, step: "Point", share: float) -> float:
        """The step length: that share of the way to the boundary, and at most 1."""
        crowding = max(
            -float((step.room / self.room).min()),
            -float((step.force / self.force).min()),
            cone.crowding(self.s, step.s),
            cone.crowding(self.z, step.z),
        )
        return share / max(share, crowding)


class Interior:
    def __init__(self, certifier: Certifier) -> None:
        self._certifier = certifier
        self._roots = np.sqrt(certifier.weights / certifier.K)
        pairs = certifier.graph.pairs()
        self.pairs = Pairs(pairs.low, pairs.high, np.copysign(self._roots**2, pairs.weights))
        # An empty first row lines the products up with the cone's vectors.
        self._difference = sparse.vstack(
            [sparse.csr_array((1, len(certifier.graph))), certifier.difference], format="csr"
        )
        self._sum = self._difference.T.tocsr()
        self._scale = np.append(0, self._roots)

    def across(self, f: Floats) -> Floats:
        """(0, Bf). Subtracting before scaling keeps small differences exact."""
        return np.asarray(self._scale * (self._difference @ f))

    def into(self, z: Floats) -> Floats:
        """B' z[1:]."""
        return np.asarray(self._sum @ (self._scale * z))

    def solve(self, x: Floats, tolerance: float, limit: int, deadline: Deadline) -> Bracket:
        """The first bracket within the tolerance, or the narrowest in `limit` steps."""
        size = float(np.abs(x).max())
        best = self._certifier.bracket(x, np.zeros(len(x)), np.zeros(len(self._roots)), 0)
        # Rounding ends the method by putting a point on a boundary. The best so far then stands.
        with np.errstate(all="ignore"), suppress(ArithmeticError, ValueError):
            for steps, point in enumerate(islice(self._path(x / size), limit), 1):
                deadline.check()
                gap = point.gap() * size
                if gap <= 3 * tolerance or steps == limit:
                    flow = -size * self._roots * point.z[1:]
                    best = best.tightened(self._certifier.bracket(x, point.f, flow, steps))
                if best.gap <= tolerance or not gap > 1e-4 * tolerance:
                    break
        return best

    def _path(self, x: Floats) -> Iterator[Point]:
        """The iterates, from a start that is feasible on both sides."""
        n = len(x)
        # The cone is one constraint against 2n. Without more weight, iterates would hug its curved
        # boundary and take short steps.
        weight = max(1.0, n / 5)
        identity = np.zeros(len(self._scale))
        identity[0] = 1
        force = np.maximum(-SIDES * x, 0) + np.abs(x).mean()
        point = Point(
            np.zeros(n), np.ones((2, n)), force, identity, weight * force.mean() * identity
        )
        while True:
            point = self._advance(point, x, weight)
            yield point

    def _advance(self, point: Point, x: Floats, weight: float) -> Point:
        """One step of Mehrotra's predictor and corrector."""
        newton = Newton(self, point, x)
        scaling, gap = newton.scaling, point.gap()
        box, centre = -point.room * point.force, -scaling.point
        guess = newton.step(box, centre, 10 * INEXACT * gap)
        fall = point.moved(guess, point.reach(guess, 1.0)).gap() / gap
        target = min(1.0, max(fall, 0.1)) ** 3 * gap / (2 * len(x) + weight)
        scaled = scaling.inverse(guess.s)
        curve = -cone.product(scaled, centre - scaled)
        curve[0] += weight * target
        step = newton.step(
            box + target - guess.room * guess.force,
            centre + cone.quotient(curve, scaling.point),
            INEXACT * gap * max(fall, 0.1),
        )
        return point.moved(step, point.reach(step, STEP_SHARE))


class Newton:
    """The linearised optimality (KKT) conditions, reduced to a system in the step of f."""

    def __init__(self, program: Interior, point: Point, x: Floats) -> None:
        self._program, self._point = program, point
        self.scaling = cone.Scaling(point.s, point.z)
        stiffness = self.scaling.stiffness
        self._unmet = x + (SIDES * point.force).sum(axis=0) + program.into(point.z)
        self._diagonal = (point.force / point.room).sum(axis=0)
        self._factor = factorise(program.pairs, self._diagonal / stiffness)
        self._spike = math.sqrt(2) * program.into(self.scaling.axis)
        self._solved = self._factor.solve(self._spike)
        self._damping = 1 + dot(self._spike, self._solved)

    def _matrix(self, v: Floats) -> Floats:
        across, axis = self._program.across(v), self.scaling.axis
        pull = self._program.into(across + 2 * dot(axis, across) * axis)
        return np.asarray(self._diagonal * v + self.scaling.stiffness * pull)

    def _precondition(self, r: Floats) -> Floats:
        """The factor, with the term of rank one put back by Sherman and Morrison's formula."""
        return self._factor.solve(r) - dot(self._solved, r) / self._damping * self._solved

    def step(self, box: Floats, centre: Floats, accuracy: float) -> Point:
        """The step that changes room * force by `box`, and has W dz + W^-1 ds = `centre`."""
        program, point, scaling = self._program, self._point, self.scaling
        b = self._unmet + (SIDES * box / point.room).sum(axis=0)
        b += program.into(scaling.inverse(centre))
        solutions = conjugate_gradients(self._matrix, self._precondition, b, GRADIENT_STEPS)
        for count, (f, residual) in enumerate(solutions):  # noqa: B007
            if count and np.abs(residual).sum() <= accuracy:
                break
        room, s = SIDES * f, program.across(f)
        force = (box - point.force * room) / point.room
        return Point(f, room, force, s, scaling.inverse(centre - scaling.inverse(s)))
