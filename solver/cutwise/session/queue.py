"""The queue: unlabelled nodes in order or in batches, without scoring all after each label."""

import numpy as np

from cutwise.arrays import Ints, Mask, Singles
from cutwise.learner import Learner
from cutwise.log.state import State
from cutwise.session.board import Board
from cutwise.session.pool import highest
from cutwise.session.scout import Hubs, Scout
from cutwise.session.search import Search

# In a small graph, each change has this many of the oldest scores worked out again, beside those
# nearby, since every label also moves the learner's weights a little.
_OLDEST = 1000
# The head of the ranking that is always up to date. A fixed size makes a short list the start of
# a longer one.
_HEAD = 200
# What the learner scores for a claim: this many nodes, and as many again of other kinds.
_SHORTLIST, _SHORTLIST_PER_NODE = 150, 4
# What a node's score, in log odds or log worth, loses for each like one in the batch.
_FINDING_PRICE, _LEARNING_PRICE = 0.3, 3.0


class Ranking:
    """A cache of the learner's probabilities on one graph. No prediction depends on it.

    The candidates of a look are all nodes on offer in a small graph, and a pool in a large one.
    """

    def __init__(self, state: State, learner: Learner, among: Mask | None = None) -> None:
        """It offers the nodes `among`, by default those within `where`."""
        self._state, self._learner, self._among = state, learner, among
        self._searches: dict[int, Search] = {}
        self._start()

    def note_change(self, node: int) -> None:
        self._board.changed.append(node)

    def batch(self, label: int | None, held: Ints, count: int) -> Ints:
        """Nodes that are likely to be `label`, or with None would teach most, spread apart.

        The learner scores only a shortlist, so this never takes a first look at all nodes.
        """
        self._catch_up(label)
        count = min(count, len(self._state.graph))
        size = _SHORTLIST + _SHORTLIST_PER_NODE * count
        if label is None:
            return self._instructive(held, count, size)
        return self._suspects(label, held, count, size)

    def top(self, label: int | None, hidden: Ints, limit: int) -> Ints:
        """The nodes most likely to be `label`, or with None the least certain, best first."""
        self._catch_up(label)
        board, size = self._board, max(limit, _HEAD)
        if board.large:
            candidates = self._scouted(label, hidden, size)[0]
            board.score(self._touched[np.isin(self._touched, candidates, kind="sort")][-_OLDEST:])
            candidates = candidates[board.scored_at[candidates] >= 0]
        else:
            self._rescore(candidates := board.offered())
            candidates = candidates[~np.isin(candidates, hidden)]
        size = min(size, len(candidates))
        while size:
            cost = -board.merit(candidates, label)
            head = np.flatnonzero(cost <= np.partition(cost, size - 1)[size - 1])
            best = candidates[head][np.argsort(cost[head], kind="stable")[:size]]
            if not board.score(best):
                return best[:limit]
        return candidates

    def _start(self) -> None:
        self._board = board = Board(self._state, self._learner, self._among)
        self._news, self._listing = board.news(), board.news()
        self._touched: Ints = np.empty(0, np.int64)  # by the latest changes to the graph
        self._scouts: dict[int | None, Scout] = {}
        self._hubs: Hubs | None = None

    def _catch_up(self, label: int | None) -> None:
        if not self._board.catch_up():
            self._start()
        if len(touched := self._news.take()[1]):
            self._touched = touched
        if label is not None:
            self._keep(label)

    def _keep(self, label: int) -> None:
        if (gone := self._board.keep(label)) is not None:
            self._searches.pop(gone, None)
            self._scouts = {key: each for key, each in self._scouts.items() if each.label != gone}

    def _search(self, label: int) -> Search:
        if label not in self._searches:
            self._searches[label] = Search(label)
        self._searches[label].catch_up(self._board)
        return self._searches[label]

    def _scouted(self, asked: int | None, held: Ints, count: int) -> tuple[Ints, Singles]:
        if asked not in self._scouts:
            label = int(np.argmax(self._state.class_counts)) if asked is None else asked
            self._keep(label)
            self._scouts[asked] = Scout(self._board, self._search(label), label, asked is None)
        self._search(self._scouts[asked].label)
        return self._scouts[asked].candidates(held, count)

    def _rescore(self, offered: Ints) -> None:
        """Score those that are new to it, and some of the others for each change."""
        board, changed = self._board, np.union1d(*self._listing.take())
        if (budget := _OLDEST * len(changed)) >= len(offered):
            board.score(offered)
            return
        board.score(offered[board.scored_at[offered] < 0])
        # A withdrawn label puts its own node back.
        board.score(np.union1d(board.offered(changed), board.nearby(changed)))
        board.score(offered[highest(-board.scored_at[offered], budget)])

    def _instructive(self, held: Ints, count: int, size: int) -> Ints:
        """By doubt times reach, since the least certain nodes are leaves that teach nothing."""
        board = self._board
        self._hubs = self._hubs or Hubs(board)
        free, reach, known = self._hubs.candidates(held, count)
        first = board.spread(free, reach, held, 2 * size, _LEARNING_PRICE)
        nodes = free[places := self._shortlist(free, first, known, size)]
        scores = self._hubs.worth(nodes, reach[places])
        return board.spread(nodes, scores, held, count, _LEARNING_PRICE)

    def _suspects(self, label: int, held: Ints, count: int, size: int) -> Ints:
        board = self._board
        search, chances = self._search(label), board.chances[label]
        if board.large:
            free, odds = self._scouted(label, held, count)
        else:
            free = np.setdiff1d(board.offered(), held, assume_unique=True)
            odds = search.odds[:, free]
        if not len(free):
            return free
        first = board.spread(free, search.scores(search.voices(odds)), held, size, _FINDING_PRICE)
        nodes = free[places := self._shortlist(free, first, chances[free], size)]
        voices = search.voices(odds[:, places], chances[nodes])
        batch = board.spread(nodes, search.scores(voices), held, count, _FINDING_PRICE)
        search.offer(batch, voices[:, nodes.searchsorted(batch)])
        return batch

    def _shortlist(self, free: Ints, first: Ints, known: Singles, size: int) -> Ints:
        """The places in `free` of `first`, the best by the scores that are `known`, and some
        others, all scored afresh."""
        places = np.arange(len(free))
        if len(free) > max(_OLDEST, 2 * size):
            others = np.random.default_rng(self._state.changes).choice(len(free), size // 2)
            touched = np.flatnonzero(np.isin(free, self._touched, kind="sort"))[-size:]
            chosen = free.searchsorted(first), highest(known, size // 2), others, touched
            places = np.unique(np.concatenate(chosen))
        self._board.score(free[places])
        return places
