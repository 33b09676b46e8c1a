"""The queue of a session on records. Scores are cheap there, so it keeps one for every node."""

import numpy as np
from scipy import sparse

from cutwise.arrays import Floats, Ints, Mask
from cutwise.learner import RecordLearner, blocks
from cutwise.learner.features.adjacency import Adjacency
from cutwise.selection.candidates import highest
from cutwise.selection.diversity import diverse
from cutwise.selection.parameters import SelectionParameters
from cutwise.selection.strategies import Beliefs, Strategy


class RecordSelector:
    """It has the methods of `Selector`. The nodes that it gives always have scores of now."""

    def __init__(self, learner: RecordLearner, beliefs: Beliefs, among: Mask | None) -> None:
        self._beliefs, self._weight = beliefs, beliefs.weight
        self._learner, self._among, self._parameters = learner, among, SelectionParameters()
        self._question: object = None  # the class and the fit that the scores are for
        self._scores: Floats = np.empty(0)  # NaN where there is none
        self._seen = 0, 0  # changes of labels, and records

    def top(self, label: int | None, hidden: Ints, limit: int, age: float | None = None) -> Ints:
        """With `age`, only records that are no older, and the entities that those name."""
        free, scores = self._offered(hidden, age), self._kept(label)
        stale, fresh = free[np.isnan(scores[free])], np.zeros(len(scores), bool)
        while True:
            self._score(label, stale)
            fresh[stale], head = True, highest(free, scores, max(limit, self._parameters.head))
            if not len(stale := head[~fresh[head]]):
                return head[np.lexsort((-self._learner.table.places[head], -scores[head]))][:limit]

    def score_ahead(self, label: int | None, hidden: Ints, limit: int, age: float | None) -> int:
        """Make up to `limit` of the scores that `top` would begin with, and count the others."""
        free = self._offered(hidden, age)
        stale = free[np.isnan(self._kept(label)[free])]
        self._score(label, stale[:limit])
        return len(stale[limit:])

    def batch(self, label: int | None, held: Ints, count: int, age: float | None = None) -> Ints:
        """The best nodes, spread over the entities."""
        parameters, table = self._parameters, self._learner.table
        price = parameters.learning_price if label is None else parameters.finding_price
        size = parameters.shortlist + parameters.shortlist_per_node * count
        best = self.top(label, held, size, age)
        nodes = np.r_[best, held]
        entities = table.ids[table.places[nodes], : len(table.links)]
        rows, links = np.nonzero((entities >= 0) & (table.places[nodes] >= 0)[:, None])
        distinct, columns = np.unique(entities[rows, links], return_inverse=True)
        size = len(nodes) + len(distinct)
        edges = sparse.csr_array((np.ones(len(rows)), (rows, len(nodes) + columns)), (size, size))
        edges = (edges + edges.T).tocsr()
        parts = edges.indptr.astype(np.int32), edges.indices.astype(np.int32), edges.data
        for part in parts:  # as a stored graph's are, so that the kernel is compiled once
            part.flags.writeable = False
        graph, places = Adjacency.of(parts, edges.sum(axis=1), size), np.arange(len(nodes))
        scores, taken = self._scores[best], places[len(best) :]
        return best[diverse(graph, places[: len(best)], scores, taken, count, price)]

    def _offered(self, hidden: Ints, age: float | None) -> Ints:
        learner, timeline = self._learner, self._learner.timeline
        labels = np.array(timeline.current)
        offered = (labels < 0) | (labels == timeline.assumed)
        offered &= learner.among if self._among is None else self._among
        if age is not None:
            offered &= self._recent(age)
        offered[hidden] = offered[timeline.waiting] = False
        return np.flatnonzero(offered)

    def _score(self, label: int | None, nodes: Ints) -> None:
        for block in blocks(nodes, 8 * self._learner.classes):
            self._scores[block] = Strategy(label).scores(self._beliefs, block)

    def _recent(self, age: float) -> Mask:
        table = self._learner.table
        records = np.flatnonzero(table.times >= table.latest - age)
        entities, recent = table.ids[records, : len(table.links)], np.zeros(len(table.places), bool)
        recent[table.nodes[records]] = recent[entities[entities >= 0]] = True
        return recent

    def _kept(self, label: int | None) -> Floats:
        """The scores so far, less those that labels and records have since moved most."""
        learner, size = self._learner, len(self._learner.table.places)
        question, weight = (label, learner.timeline.latest_fit), self._beliefs.weight
        if question != self._question or abs(weight - self._weight) > self._parameters.reweighing:
            self._question, self._weight, self._scores = question, weight, np.full(size, np.nan)
        else:
            self._scores = np.append(self._scores, np.full(size - len(self._scores), np.nan))
            self._scores[learner.moved_since(*self._seen)] = np.nan
        self._seen = len(learner.timeline), len(learner.table)
        return self._scores
