"""The candidates for one strategy, and a cache of their scores."""

import numpy as np

from cutwise.arrays import Floats, Ints, Mask, Singles
from cutwise.learner import Learner, blocks
from cutwise.selection.parameters import SelectionParameters
from cutwise.selection.strategies import Beliefs, Strategy, log_reach
from cutwise.selection.surrogate import Surrogate

_NEVER = -1


class Candidates:
    """A pool of the nodes that a surrogate rates highest, and of those near the latest changes.

    A sweep rates all nodes and fills the pool anew. The arrays are over all nodes.
    """

    def __init__(
        self,
        learner: Learner,
        beliefs: Beliefs,
        strategy: Strategy,
        among: Mask | None,
        parameters: SelectionParameters,
    ) -> None:
        self._learner, self._strategy, self._parameters = learner, strategy, parameters
        self._beliefs, self.weight = beliefs, beliefs.weight
        self.context = context = learner.context
        self._among = context.among if among is None else among
        self._labels, self._version = context.labels.copy(), context.table.version
        size = len(context.labels)
        self.scores = np.full(size, -np.inf)  # the learner's, as last worked out
        self.scored_at = np.full(size, _NEVER, np.int32)  # in the learner's changes
        self.estimates = np.zeros(size, np.float32)  # the surrogate's
        self._bonus: Floats | None = None  # for the nodes' reach
        self._pool, self._unswept = np.empty(0, np.int64), np.inf
        self.whole = True  # whether the pool holds every node on offer
        self.changed = self.touched = self._pool  # other labels, and other edges or attributes

    def update(self, held: Ints, count: int) -> Ints:
        """Follow the changes. Gives the candidates that are not held: `count` or more, if there
        are so many."""
        context, parameters = self.context, self._parameters
        self.changed = np.flatnonzero(context.labels != self._labels)
        self.touched, self._version = context.touched(self._version), context.table.version
        self._labels[self.changed] = context.labels[self.changed]
        self._unswept += len(self.changed) + len(self.touched)
        self._pool = np.concatenate([self._pool, self.changed, self.touched])
        interval = min(parameters.sweep_share * context.label_count(), parameters.sweep_changes)
        free = self._free(held)
        if self._unswept > max(interval, self._version.nodes // parameters.sweep_nodes) or (
            len(free) < count and not self.whole
        ):
            self._sweep(len(held) + 2 * count)
            free = self._free(held)
        return free

    def near_changes(self, limit: int) -> Ints:
        """The nodes on offer that the latest changes touched, and `limit` near each. They join."""
        nodes = np.r_[self.touched, self.changed][-self._parameters.latest_changes :]
        near = [self._learner.nearby(node, limit) for node in nodes.tolist()]
        found = self.offered(np.unique(np.concatenate([nodes, *near])))
        self._pool = np.concatenate([self._pool, found])
        return found

    def offered(self, nodes: Ints) -> Ints:
        offered: Ints = nodes[(self._labels[nodes] < 0) & self._among[nodes]]
        return offered

    def stale(self, nodes: Ints) -> Ints:
        return nodes.compress(self.scored_at[nodes] != self._learner.changes)

    def score(self, nodes: Ints) -> bool:
        """Bring scores up to date, and tell whether any was not."""
        stale = self.stale(np.unique(nodes))
        for block in blocks(stale, self.context.classes):
            self.scores[block] = self._strategy.scores(self._beliefs, block)
            self.scores[block] += 0.0 if self._bonus is None else self._bonus[block]
            self.scored_at[block] = self._learner.changes
        return len(stale) > 0

    def _bonus_of(self, nodes: Ints) -> Floats | float:
        """The part of the scores that the surrogate need not guess."""
        if self._bonus is not None:
            return self._bonus[nodes]
        log_costs = self._strategy.log_costs(self._beliefs, nodes)
        return 0.0 if log_costs is None else log_costs

    def _free(self, held: Ints) -> Ints:
        self._pool = self.offered(np.unique(self._pool))
        return self._pool[~np.isin(self._pool, held, kind="sort")]

    def _sweep(self, more: int) -> None:
        """The surrogate learns from random nodes and from the best, whose order matters most."""
        context, parameters, label = self.context, self._parameters, self._strategy.label
        among, first = self._among[: self._version.nodes], self._unswept == np.inf
        nodes = np.flatnonzero(among & (self._labels[: len(among)] < 0))
        shuffled = np.random.default_rng(self._learner.changes).permutation(nodes)
        size, self._unswept = parameters.pool + more, 0
        self._pool, self.whole = nodes, len(nodes) <= size
        if self._strategy.reach:
            self._bonus = log_reach(context)
            self.scored_at[self.scored_at != _NEVER] = 0  # stale, as they hold the old bonus
        if len(nodes) <= 4 * parameters.training:
            self.score(nodes)
            self.estimates[nodes] = self.scores[nodes]
            return
        commonest = int(context.walks[0].known.counts.argmax())
        surrogate, taught = Surrogate(context, commonest if label is None else label), shuffled[:0]
        rated, ratings = shuffled[: parameters.pool], self.scores
        for _ in range(3 if first else 1):
            best = highest(rated, ratings, parameters.training)
            self.score(taught := np.unique(np.r_[taught, shuffled[: parameters.training], best]))
            surrogate.fit(taught, self.scores[taught] - self._bonus_of(taught))
            ratings = self.estimates
            ratings[rated] = surrogate.predict(rated) + self._bonus_of(rated)
        if len(nodes) > len(rated):
            ratings[nodes] = surrogate.predict(nodes) + self._bonus_of(nodes)
        if not self.whole:
            scored = nodes[self.scored_at[nodes] != _NEVER]
            some = shuffled[: int(parameters.random_share * size)]
            self._pool = np.r_[
                highest(nodes, ratings, size), highest(scored, self.scores, size), some
            ]


def highest(nodes: Ints, values: Floats | Singles | Ints, count: int) -> Ints:
    """So many of the nodes, by their entries in `values`, in no order."""
    if len(nodes) <= count:
        return nodes
    return nodes[np.argpartition(-values[nodes], count)[:count]]
