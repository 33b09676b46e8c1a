"""Preconditioned conjugate gradients that leave the stopping rule to the caller."""

from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np

from cutwise.arrays import Floats

Operator: TypeAlias = Callable[[Floats], Floats]


def dot(a: Floats, b: Floats) -> float:
    """a'b without BLAS, whose last digits change with its number of threads."""
    return float((a * b).sum())


def conjugate_gradients(
    matrix: Operator, precondition: Operator, b: Floats, limit: int
) -> Iterator[tuple[Floats, Floats]]:
    """Zero and up to `limit` ever better solutions y of matrix(y) = b, with their residuals."""
    y, direction, residual, previous = np.zeros(len(b)), np.zeros(len(b)), b, 1.0
    yield y, residual
    for _ in range(limit):
        z = precondition(residual)
        size = dot(z, residual)
        direction = z + size / previous * direction
        image = matrix(direction)
        curvature = dot(direction, image)
        if not (size > 0 and curvature > 0):
            return
        y = y + size / curvature * direction
        residual = residual - size / curvature * image
        previous = size
        yield y, residual
