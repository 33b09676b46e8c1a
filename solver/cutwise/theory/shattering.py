"""The search for shattered trees. A set of functions is an integer with a bit for each."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cutwise.arrays import Floats
from cutwise.theory.inputs import ROUNDING, distinct_rows
from cutwise.theory.limits import Budget

_STEPS_PER_VISIT = 10


class Split(NamedTuple):
    """The functions that are well below a level at a point, and those well above it."""

    point: int
    level: float
    below: int
    above: int


def as_bits(members: NDArray[Any]) -> int:
    return int.from_bytes(np.packbits(members, bitorder="little").tobytes(), "little")


def steps_per_set(functions: int) -> int:
    """What one operation on a set costs."""
    return 1 + functions // 512


class Shattering:
    """Finds the trees that subsets of a class shatter at the scale `alpha`.

    A set shatters a tree of depth d if some split leaves two sides that each shatter one of depth
    d - 1. Each side then holds 2^(d - 1) functions or more, which rules out most splits at once.
    """

    def __init__(self, matrix: Floats, alpha: float, budget: Budget) -> None:
        self.matrix = distinct_rows(matrix)
        self.everything = (1 << len(self.matrix)) - 1
        self._cost = steps_per_set(len(self.matrix))
        self._known: dict[tuple[int, int], Split | None] = {}
        self._splits = self._all_splits(alpha, budget)

    def dimension(self, functions: int, budget: Budget) -> int:
        """The depth of the deepest tree that these functions shatter; -1 if there are none."""
        depth = 0
        while self._root(functions, depth + 1, self._splits, budget):
            depth += 1
        return depth if functions else -1

    def tree(self, budget: Budget) -> list[list[Split]]:
        """A deepest tree that the whole class shatters, level by level."""
        levels, sets = [], [self.everything]
        for depth in range(self.dimension(self.everything, budget), 0, -1):
            level, sides = [], []
            for functions in sets:
                split = self._known[functions, depth]
                assert split is not None
                level.append(split)
                sides += [functions & split.below, functions & split.above]
            levels.append(level)
            sets = sides
        return levels

    def _root(
        self, functions: int, depth: int, splits: Sequence[Split], budget: Budget
    ) -> Split | None:
        """The root of a shattered tree of this depth, which is 1 or more."""
        key = functions, depth
        if key not in self._known:
            enough = functions.bit_count() >= 2**depth
            self._known[key] = self._search(functions, depth, splits, budget) if enough else None
        return self._known[key]

    def _search(
        self, functions: int, depth: int, splits: Sequence[Split], budget: Budget
    ) -> Split | None:
        budget.spend((_STEPS_PER_VISIT + len(splits)) * self._cost)
        if depth == 1:
            return next((s for s in splits if functions & s.below and functions & s.above), None)
        # A split with an empty side is of no use further down, and splits that agree here are one.
        useful = {
            (below, above): split
            for split in splits
            if (below := functions & split.below) and (above := functions & split.above)
        }
        budget.spend(2 * len(useful) * self._cost)
        options = []
        for (below, above), split in useful.items():
            smaller = min(below.bit_count(), above.bit_count())
            if smaller >= 2 ** (depth - 1):
                options.append((-smaller, split))
        remaining = list(useful.values())
        # The most even split is the likeliest to do, and its smaller side the likelier to fail.
        for _, split in sorted(options):
            budget.spend(4 * self._cost)
            sides = sorted((functions & split.below, functions & split.above), key=int.bit_count)
            if all(self._root(side, depth - 1, remaining, budget) for side in sides):
                return split
        return None

    def _all_splits(self, alpha: float, budget: Budget) -> list[Split]:
        # Any level can sink until it is alpha / 2 above the largest value on its lower side.
        gap = alpha - min(ROUNDING, alpha / 2)
        splits = []
        for point, column in enumerate(np.ascontiguousarray(self.matrix.T)):
            lows = np.unique(column)
            lows = lows[lows[-1] - lows >= gap]
            budget.spend(len(lows) * (_STEPS_PER_VISIT + self._cost) * 4)
            splits += [
                Split(point, low + alpha / 2, as_bits(column <= low), as_bits(column - low >= gap))
                for low in lows.tolist()
            ]
        return splits
