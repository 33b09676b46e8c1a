"""What all looks at the queue share: the nodes on offer, the learner's scores, and the changes."""

from array import array
from collections.abc import Iterable
from functools import cached_property

import numpy as np

from cutwise.arrays import Floats, Ints, Mask, Singles
from cutwise.learner import Learner, blocks
from cutwise.learner.picking import Spreader
from cutwise.log.state import NONE, State

SMALL = 50_000  # nodes, up to which every look goes through all
NEARBY = 300  # nodes that a changed label moves most
# Scores are kept for as many classes as fit in this many cells, and at least for a few.
_CELLS, _FEWEST_CLASSES = 1 << 24, 8
_SAMPLE = 5_000


class News:
    """One reader's place in the changes."""

    def __init__(self, state: State, changed: "array[int]") -> None:
        self._graph, self._changed = state.graph, changed
        self._read, self._version = len(changed), state.graph.version

    def take(self) -> tuple[Ints, Ints]:
        """Since the last call: the nodes with other labels, and with other edges or attributes."""
        changed = np.unique(np.array(self._changed[self._read :], np.int64))
        touched = self._graph.touched(self._version, self._graph.version)
        self._read, self._version = len(self._changed), self._graph.version
        return changed, touched


class Board:
    """It lasts as long as the learner's model, and like that has room for more nodes."""

    def __init__(self, state: State, learner: Learner, among: Mask | None) -> None:
        self.state, self._learner, self._among = state, learner, among
        self.ties, self.table = learner.terrain()
        self.large, self.room = len(state.graph) > SMALL, len(self.ties.strengths)
        self.changed = array("q")  # the node of each change of label
        self.certainty = np.zeros(self.room, np.float32)
        self.scored_at = np.full(self.room, -1, np.int32)  # in changes
        kept = min(len(state.classes), max(_CELLS // self.room, _FEWEST_CLASSES))
        # By class, the one that was asked for longest ago first.
        self.chances = {label: np.zeros(self.room, np.float32) for label in range(kept)}
        self._spreader = Spreader(self.room)
        self._one_class = self._is_one_class()

    @property
    def labels(self) -> Ints:
        """A view, which must not outlive the look: the state could not grow in place."""
        return np.asarray(self.state.labels)

    @cached_property
    def sample(self) -> Ints:
        """Some of the nodes that it may offer, labelled or not, in random order."""
        nodes = np.flatnonzero(self._mask())
        return np.random.default_rng(0).permutation(nodes if len(nodes) else 1)[:_SAMPLE].copy()

    def news(self) -> News:
        return News(self.state, self.changed)

    def catch_up(self) -> bool:
        """Tell whether the learner still has the model that this was made for."""
        self.ties, table = self._learner.terrain()
        # A second class ends a list, which puts every score on another scale.
        was, self._one_class = self._one_class, self._is_one_class()
        if was != self._one_class:
            self.scored_at[:] = -1
        return table is self.table

    def keep(self, label: int) -> int | None:
        """Have scores kept for this class. Gives the one that has made way, if any."""
        oldest = None if label in self.chances else next(iter(self.chances))
        self.chances[label] = self.chances.pop(label if oldest is None else oldest)
        if oldest is not None:
            self.chances[label] = np.zeros(self.room, np.float32)
            self.scored_at[:] = -1
        return oldest

    def within(self, nodes: Ints) -> Ints:
        return nodes[self._mask()[nodes]]

    def offered(self, nodes: Ints | None = None) -> Ints:
        """Those of the nodes, by default of all, that are unlabelled and within `where`."""
        if nodes is None:
            return np.flatnonzero((self.labels == NONE) & self._mask())
        return self.within(nodes[self.labels[nodes] == NONE])

    def nearby(self, nodes: Iterable[int], limit: int = NEARBY) -> Ints:
        """Those on offer that labels on these nodes move most."""
        near = (self._learner.nearby(int(node), limit) for node in nodes)
        return self.offered(np.unique(np.concatenate([np.empty(0, np.int64), *near])))

    def merit(self, nodes: Ints, label: int | None) -> Singles:
        """As last scored: the chance of a class, or with None minus the top probability."""
        return -self.certainty[nodes] if label is None else self.chances[label][nodes]

    def stale(self, nodes: Ints) -> Mask:
        stale: Mask = self.scored_at[nodes] != self.state.changes
        return stale

    def score(self, nodes: Ints) -> bool:
        """Bring scores up to date, and tell whether any was not."""
        stale = nodes[self.stale(nodes)]
        for block in blocks(stale, len(self.state.classes)):
            table = self._learner.probabilities(block)
            self.certainty[block] = table.max(axis=1)
            for label, chances in self.chances.items():
                chances[block] = table[:, label]
            self.scored_at[block] = self.state.changes
        return len(stale) > 0

    def spread(
        self, nodes: Ints, scores: Floats | Singles, held: Ints, count: int, price: float
    ) -> Ints:
        return self._spreader.batch(self.ties, nodes, scores, held, count, price)

    def _mask(self) -> Mask:
        return self._learner.among if self._among is None else self._among

    def _is_one_class(self) -> bool:
        return sum(map(bool, self.state.class_counts)) < 2
