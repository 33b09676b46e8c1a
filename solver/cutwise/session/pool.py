"""The few nodes of a large graph that a look goes through."""

from collections.abc import Callable

import numpy as np

from cutwise.arrays import Ints, Singles
from cutwise.session.board import Board

KEPT = 4_000  # favourites of each rating
SWEPT, SWEPT_PER_CHANGE = 8_000, 1_000  # nodes of the graph that a look takes in turn
_LATEST = 200  # changes whose surroundings join
_RUN, _BLOCK = 8, 1 << 16  # nodes that are swept one after the other, and that are rated at once


class Pool:
    """The favourites of some cheap ratings. A sweep that goes round and round the graph brings
    every node before them again, and changes bring their surroundings at once."""

    def __init__(self, board: Board) -> None:
        self._board = board
        self._nodes: Ints = np.empty(0, np.int64)
        # Ids often tell the class, so each part of the sweep is from all over the graph.
        self._runs, self._next = np.random.default_rng(0).permutation(board.room // _RUN + 1), 0
        self._whole = False  # whether it holds every node on offer

    def admit(self, changed: Ints, touched: Ints) -> int:
        """Let changed nodes and their surroundings in. Tell how many nodes to sweep for that."""
        board = self._board
        if len(changed) + len(touched) > _BLOCK:
            return board.room
        near = board.nearby(np.r_[touched[-_LATEST:], changed][-_LATEST:])
        self._nodes = np.concatenate([self._nodes, changed, touched, near])
        return SWEPT + SWEPT_PER_CHANGE * len(changed) + len(touched)

    def look(
        self, rate: Callable[[Ints], Singles], sweep: int, held: Ints, count: int
    ) -> tuple[Ints, Singles]:
        """Its nodes and the last that it swept, in order, with their ratings [rating, node].

        None is `held`, and they are at least `count` if the graph has so many.
        """
        board, kept = self._board, KEPT + len(held) + 2 * count
        nodes = before = board.offered(np.unique(self._nodes))
        turns = self._next + np.arange(min(sweep // _RUN + 1, len(self._runs)))
        runs = self._runs.take(turns, mode="wrap")
        self._next = (self._next + len(runs)) % len(self._runs)
        runs[: -_BLOCK // _RUN].sort()  # which is quicker to read; only the last need be mixed
        self._whole |= len(runs) == len(self._runs)
        values = rate(nodes)
        for some in np.array_split(runs, len(runs) * _RUN // _BLOCK + 1):
            best = self._favourites(values, kept) if nodes is not before else slice(None)
            new = (np.sort(some)[:, None] * _RUN + np.arange(_RUN)).ravel()
            new = board.offered(new[new < len(board.state.graph)])
            new = new[~np.isin(new, before, True, kind="sort")]
            nodes, values = np.r_[nodes[best], new], np.hstack([values[:, best], rate(new)])
        self._nodes = nodes[self._favourites(values, kept)]
        free = np.flatnonzero(~np.isin(nodes, held, True, kind="sort"))
        if len(free) < count and not self._whole:
            return self.look(rate, board.room, held, count)
        free = free[np.argsort(nodes[free])]
        return nodes[free], values[:, free]

    def _favourites(self, values: Singles, kept: int) -> Ints | slice:
        if values.shape[1] <= kept:
            return slice(None)
        self._whole, chosen = False, np.zeros(values.shape[1], bool)
        for rating in values:
            chosen[highest(rating, kept)] = True
        return np.flatnonzero(chosen)


def highest(values: Singles | Ints, count: int) -> Ints:
    """The places of so many, in no order."""
    if len(values) <= count:
        return np.arange(len(values))
    return np.argpartition(-values, count)[:count]
