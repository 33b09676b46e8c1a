"""Checks on the matrices, points and histories that users pass."""

from collections.abc import Iterable, Sequence
from itertools import islice
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from cutwise.arrays import Floats
from cutwise.errors import InvalidInput
from cutwise.theory import limits
from cutwise.values import as_count, shown

History: TypeAlias = tuple[tuple[int, int], ...]
"""The (point, label) pairs of the rounds so far."""
HistoryLike: TypeAlias = Iterable[Sequence[int]]

ROUNDING = 1e-12
"""How far past a boundary a value may lie and still count as on it, as 0.1 + 0.2 does at 0.3."""


def as_matrix(values: ArrayLike, name: str, layout: str) -> Floats:
    """A copy of a matrix of finite numbers that is not empty."""
    wanted = f"{name} must be a matrix of numbers with {layout}, and at least one of each"
    try:
        given = np.asarray(values)
    except (TypeError, ValueError):
        raise InvalidInput(f"{wanted}. Give every row the same length.") from None
    if given.ndim != 2 or not given.size or given.dtype.kind not in "iuf":
        raise InvalidInput(f"{wanted}, not {shown(values)}.")
    limits.check_size(given.size, limits.MAX_ENTRIES, "entries", f"Make {name} smaller.")
    if not np.isfinite(given).all():
        raise InvalidInput(f"{name} must hold finite numbers only.")
    return given.astype(np.float64)


def as_class(F: ArrayLike) -> Floats:
    """A class of functions into [-1, 1]."""
    matrix = as_matrix(F, "F", "a row for each function and a column for each point")
    limits.check_size(len(matrix), limits.MAX_FUNCTIONS, "functions", "Give F fewer rows.")
    limits.check_size(matrix.shape[1], limits.MAX_POINTS, "points", "Give F fewer columns.")
    if np.abs(matrix).max() > 1:
        raise InvalidInput("The values of F must lie between -1 and 1. Scale them down.")
    return matrix


def as_binary_class(F: ArrayLike) -> Floats:
    """A class of functions into {-1, +1}."""
    matrix = as_class(F)
    if (np.abs(matrix) != 1).any():
        raise InvalidInput("F must hold only -1 and +1. For a class of 0s and 1s, pass 2 * F - 1.")
    return matrix


def as_vectors(X: ArrayLike) -> Floats:
    """Points of the unit ball, a row each."""
    vectors = as_matrix(X, "X", "a row for each point and a column for each dimension")
    limits.check_size(len(vectors), limits.MAX_POINTS, "points", "Give X fewer rows.")
    if np.hypot.reduce(np.abs(vectors), axis=1).max() > 1 + ROUNDING:
        raise InvalidInput("The rows of X must have length at most 1. Scale them down.")
    return vectors


def distinct_rows(matrix: Floats) -> Floats:
    """Each row once, where it first occurs."""
    # Adding zero turns -0.0 into 0.0.
    return np.array(list({row.tobytes(): row for row in matrix + 0.0}.values()))


def as_rounds(value: object, what: str) -> int:
    rounds = as_count(value, what)
    limits.check_size(rounds, limits.MAX_ROUNDS, "rounds", f"Lower {what}.")
    return rounds


def as_flag(value: object, what: str) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InvalidInput(f"{what} must be True or False, not {shown(value)}.")
    return bool(value)


def as_point(value: object, points: int) -> int:
    point = value if type(value) is int else as_count(value, "A point")
    if not 0 <= point < points:
        raise InvalidInput(f"A point must be a number from 0 to {points - 1}, not {shown(value)}.")
    return point


def as_label(value: object, what: str = "A label") -> int:
    number = type(value) is int or (isinstance(value, Real) and not isinstance(value, bool))
    if number and value in (-1, 1):
        return 1 if value == 1 else -1
    raise InvalidInput(f"{what} must be -1 or +1, not {shown(value)}.")


def as_history(history: HistoryLike, points: int, longest: int) -> History:
    """Pairs of a point and its label, cut after `longest` + 1: the caller refuses that many."""
    try:
        pairs: list[Any] = [(point, label) for point, label in islice(history, longest + 1)]
    except (TypeError, ValueError):
        raise InvalidInput(
            f"A history must be a list of (point, label) pairs, not {shown(history)}."
        ) from None
    return tuple([(as_point(point, points), as_label(label)) for point, label in pairs])
