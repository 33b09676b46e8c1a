"""Where in a large graph the learner should look: for a class, for doubt, or for reach."""

import numpy as np

from cutwise.arrays import Ints, Singles
from cutwise.learner.picking import Echo, Reach, Ties
from cutwise.session.board import Board
from cutwise.session.pool import SWEPT, Pool, highest
from cutwise.session.search import Search

# The learner scores so many nodes of each kind: in each of the lessons before the first sweep,
# after that, and at a later look.
_LESSONS, _LESSON, _FIRST = 2, 200, 1_000
_LATER, _LATER_PER_CHANGE = 100, 10
_ODDS, _ECHO = slice(3), slice(3, -2)  # where the finder's ratings are, and the echo's
_PER_HUB = 4


class Scout:
    """An echo of the learner says which nodes of a pool it should score, and learns from those."""

    def __init__(self, board: Board, search: Search, label: int, doubt: bool) -> None:
        """With `doubt`, it looks for nodes that may or may not be `label`, and other unsure."""
        self._board, self._search, self.label, self._doubt = board, search, label, doubt
        self._echo, self._news = Echo(board.ties, board.labels, label), board.news()
        self._pool, self._swept = Pool(board), False

    def candidates(self, held: Ints, count: int) -> tuple[Ints, Singles]:
        """Nodes that are not held, in order, with the finder's log odds. At least `count` of them,
        if there are so many, have scores of now."""
        board, (changed, touched) = self._board, self._news.take()
        self._echo.around.catch_up(board.ties, board.labels, changed, touched)
        sweep = self._pool.admit(changed, touched)
        size = min(_LATER + _LATER_PER_CHANGE * (len(changed) + len(touched)), _FIRST)
        if not self._swept:
            for _ in range(_LESSONS):
                self._look(held, 4 * SWEPT, 0, _LESSON)
            self._look(held, board.room, count, _FIRST)
            size = _FIRST // 2  # by what it has just learned of the very best
        found, self._swept = self._look(held, sweep, count, size), True
        return found

    def _look(self, held: Ints, sweep: int, count: int, size: int) -> tuple[Ints, Singles]:
        board = self._board
        nodes, values = self._pool.look(self._ratings, sweep, held, count)
        ages = board.state.changes - board.scored_at[nodes]
        unscored = np.flatnonzero(board.scored_at[nodes] < 0)
        lots = np.random.default_rng(board.state.changes).permutation(len(nodes))
        # The longest unscored come by lot, so that no rating can keep a node away for good.
        chosen = [lots[highest(ages[lots], size // 3)], highest(values[-1], size // 2)]
        for rating in values[_ECHO]:
            chosen += [highest(rating, size + count), unscored[highest(rating[unscored], size)]]
        board.score(some := nodes[np.unique(np.concatenate(chosen))])
        features = self._read(some)[1]
        self._echo.learn(features, board.chances[self.label][some], board.certainty[some])
        return nodes, values[_ODDS]

    def _ratings(self, nodes: Ints) -> Singles:
        board, (odds, features) = self._board, self._read(nodes)
        likely, unsure = self._echo.guess(features)
        known = board.merit(nodes, None if self._doubt else self.label)
        known[board.scored_at[nodes] < 0] = -np.inf
        guesses = [-np.abs(likely), unsure] if self._doubt else [likely]
        return np.vstack([odds, *guesses, _thinned(board.ties, nodes, odds[0]), known])

    def _read(self, nodes: Ints) -> tuple[Singles, Singles]:
        """The finder's log odds, and the echo's features."""
        state, ties = self._board.state, self._board.ties
        odds, degrees = self._search.finder.log_odds(ties, nodes)
        density = sum(state.class_counts) / len(state.graph)
        return odds, self._echo.features(ties, nodes, np.vstack([odds, degrees]), density)


def _thinned(ties: Ties, nodes: Ints, rating: Singles) -> Singles:
    """The rating of a few of the best nodes with the same first neighbour, and -inf for the others.

    The plain favourites may all hang on one hub, and a claim could then not be spread.
    """
    first, groups = ties.matrix(nodes, 1), nodes.copy()
    groups[np.diff(first.indptr) > 0] = first.indices
    slots = 4 * len(nodes) + 1  # of a hash table, in which groups may as well collide
    groups = (groups * _PER_HUB + nodes % _PER_HUB) % slots
    best, winners = np.full(slots, -np.inf, np.float32), np.full(slots, -1)
    np.maximum.at(best, groups, rating)
    leading = np.flatnonzero(rating == best[groups])
    winners[groups[leading]] = leading  # one of those that tie
    return np.where(winners[groups] == np.arange(len(nodes)), rating, np.float32(-np.inf))


class Hubs:
    """The nodes with the most reach. A small graph is swept whole at every look."""

    def __init__(self, board: Board) -> None:
        self._board, self._pool, self._swept = board, Pool(board), False
        self._reach, self._news = Reach(board.ties, board.labels), board.news()

    def candidates(self, held: Ints, count: int) -> tuple[Ints, Singles, Singles]:
        """Nodes that are not held, in order, with the logs of their reach and their worth."""
        board, news = self._board, self._news.take()
        sweep = self._pool.admit(*news) if board.large and self._swept else board.room
        self._reach.catch_up(board.ties, board.labels, *news, sweep)
        nodes, (reach, worth) = self._pool.look(self._ratings, sweep, held, count)
        self._swept = True
        return nodes, reach, worth

    def worth(self, nodes: Ints, reach: Singles) -> Singles:
        """The log of reach times doubt, as last scored."""
        worth: Singles = reach + np.log(1 - self._board.certainty[nodes] + 1e-9)
        return worth

    def _ratings(self, nodes: Ints) -> Singles:
        reach = self._reach.logs(self._board.ties, nodes)
        return np.vstack([reach, self.worth(nodes, reach)])
