"""The realisable case, where some function of the class gives every label: both best players."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from cutwise.errors import InvalidInput
from cutwise.theory import limits
from cutwise.theory.dimensions import BINARY_SCALE, shattered_tree
from cutwise.theory.inputs import (
    History,
    HistoryLike,
    as_binary_class,
    as_history,
    as_label,
    as_point,
)
from cutwise.theory.shattering import Shattering, as_bits
from cutwise.values import shown


class LittlestoneAlgorithm:
    """Makes at most `littlestone_dimension(F)` mistakes on labels that a function of F gives.

    It answers the label whose consistent functions have the larger dimension. The two cannot both
    keep the dimension that they had together, so every mistake lowers it.

    Limit: 256 rounds, and 10,000,000 steps of search a call.
    """

    def __init__(self, F: ArrayLike) -> None:
        self._search = Shattering(as_binary_class(F), BINARY_SCALE, limits.Budget())
        columns = np.ascontiguousarray(self._search.matrix.T)
        self._giving = [{label: as_bits(c == label) for label in (-1, 1)} for c in columns]

    def predict(self, history: HistoryLike, point: int) -> int:
        """The label, -1 or +1, for `point` after these (point, label) pairs. A tie gives +1."""
        functions = self._consistent(self._checked(history))[-1]
        return self._answer(functions, as_point(point, len(self._giving)), limits.Budget())

    def mistakes(self, history: HistoryLike) -> int:
        """How many of these rounds it gets wrong."""
        past, budget = self._checked(history), limits.Budget()
        return sum(
            self._answer(functions, point, budget) != label
            for functions, (point, label) in zip(self._consistent(past)[:-1], past, strict=True)
        )

    def _answer(self, functions: int, point: int, budget: limits.Budget) -> int:
        minus, plus = (functions & self._giving[point][label] for label in (-1, 1))
        if not minus or not plus:
            return 1 if plus else -1
        dimension = self._search.dimension
        return 1 if dimension(plus, budget) >= dimension(minus, budget) else -1

    def _checked(self, history: HistoryLike) -> History:
        past = as_history(history, len(self._giving), limits.MAX_ROUNDS)
        limits.check_size(len(past), limits.MAX_ROUNDS, "rounds or more", "Shorten the history.")
        return past

    def _consistent(self, history: History) -> list[int]:
        """The functions that fit the first 0, 1, 2, ... rounds."""
        sets = [self._search.everything]
        for number, (point, label) in enumerate(history, 1):
            sets.append(sets[-1] & self._giving[point][label])
            if not sets[-1]:
                raise InvalidInput(
                    f"No function of F gives the labels up to round {number}. "
                    "For labels that the class may not fit, play a relaxation."
                )
        return sets


def force_mistakes(F: ArrayLike, predict: Callable[[History, int], int]) -> list[tuple[int, int]]:
    """`littlestone_dimension(F)` rounds that a function of F fits and `predict` gets all wrong.

    `predict(history, point)` answers -1 or +1. The opponent walks down a shattered tree and gives
    the other label each time.

    Limit: 10,000,000 steps of search.
    """
    if not callable(predict):
        raise InvalidInput(
            f"`predict` must be a function of a history and a point, not {shown(predict)}."
        )
    history: list[tuple[int, int]] = []
    node = 0
    for level in shattered_tree(F):
        label = -as_label(predict(tuple(history), level[node]), "A prediction")
        history.append((level[node], label))
        node = 2 * node + (label > 0)
    return history
