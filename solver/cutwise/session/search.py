"""The search for one class: the finder's models and the learner, weighed by their record."""

import numpy as np
from scipy import special

from cutwise.arrays import Floats, Ints, Singles
from cutwise.learner.picking import Finder
from cutwise.learner.softmax import Gaussian, softmax_each
from cutwise.log.state import NONE
from cutwise.session.board import Board

# The prior of the weights of the finder's three models, the learner and a constant.
_MEAN, _DEVIATION = np.array([0.3, 0.3, 0.25, 0.25, 0.0]), np.array([0.2, 0.2, 0.2, 0.2, 3.0])
_LEAST_WEIGHT = 0.02
_HEAD = 100  # a voice's log odds count from those of its node of this rank
_SHARPNESS = 1.5
_REFIT_AFTER = 0.02  # of the labels have changed
_SUREST = 1e-4


class Search:
    """A cache, like the ranking that holds it.

    A node scores by a soft maximum over the voices. So each gets its favourites reviewed, which
    a mean would not allow, and the verdicts show which to trust.
    """

    def __init__(self, label: int) -> None:
        self._label = label
        self._weights = Gaussian.prior(_MEAN, _DEVIATION)
        self._offered: dict[int, Floats] = {}  # the voices on nodes that await their verdicts
        self._board: Board | None = None
        self.odds: Singles = np.empty((3, 0), np.float32)  # the finder's, in a small graph

    def catch_up(self, board: Board) -> None:
        state, labels = board.state, board.labels
        if judged := [node for node in self._offered if labels[node] != NONE]:
            voices = np.array([[*self._offered.pop(node), 1.0] for node in judged])
            features = np.stack([np.zeros_like(voices), voices], axis=2)
            softmax_each(
                self._weights, features, (labels[judged] == self._label) * 1, state.changes
            )
        if board is not self._board:
            # The learner has no table of a bare graph, and one costs a copy of the edges.
            bare = not (board.table.graph.attributes or board.table.graph.relations)
            table = None if bare and board.large else board.table
            self.finder = Finder(board.ties, table, board.sample, self._label)
            self._news = board.news()
            self._fit(board, state.known())
            self._board = board
        elif state.changes - self._fitted_at > _REFIT_AFTER * sum(state.class_counts) or (
            not board.large and state.graph.version != self._version
        ):
            self._fit(board, np.union1d(*self._news.take()))

    def _fit(self, board: Board, changed: Ints) -> None:
        state, ties = board.state, board.ties
        self.finder.fit(ties, board.labels, np.asarray(state.answered), board.within(changed))
        if not board.large:
            self.odds = self.finder.log_odds(ties, np.arange(len(state.graph)))[0]
        self._fitted_at, self._version = state.changes, state.graph.version

    def voices(self, odds: Singles, chances: Singles | None = None) -> Floats:
        """[voice, node]. The learner has one if its `chances` are given."""
        voices = odds.astype(np.float64)
        if chances is not None:
            learner = special.logit(_SUREST + (1 - 2 * _SUREST) * chances.astype(np.float64))
            voices = np.vstack([voices, learner])
        rank = min(_HEAD, voices.shape[1] // 2 + 1)
        centred: Floats = voices - np.partition(voices, -rank, axis=1)[:, [-rank]]
        return centred

    def scores(self, voices: Floats) -> Floats:
        speaking = voices.any(axis=1)
        weights = np.maximum(self._weights.mean[: len(voices)], _LEAST_WEIGHT) ** 2
        weights = weights * (speaking | ~speaking.any())
        sums = weights @ np.exp(_SHARPNESS * voices.clip(-100, 100))
        scores: Floats = np.log(sums / weights.sum()) / _SHARPNESS
        return scores

    def offer(self, nodes: Ints, voices: Floats) -> None:
        self._offered.update(zip(nodes.tolist(), voices.T, strict=True))
