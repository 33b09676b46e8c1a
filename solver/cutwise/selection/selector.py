"""The queue: unlabelled nodes in order or in batches, without scoring all after each label."""

import numpy as np

from cutwise.arrays import Ints, Mask
from cutwise.learner import Learner
from cutwise.selection.candidates import Candidates, highest
from cutwise.selection.diversity import diverse
from cutwise.selection.parameters import SelectionParameters
from cutwise.selection.strategies import Beliefs, Learned, Strategy


class Selector:
    """A cache over one learner. What it picks may depend on its earlier looks."""

    def __init__(
        self,
        learner: Learner,
        among: Mask | None = None,
        parameters: SelectionParameters | None = None,
        beliefs: Beliefs | None = None,
    ) -> None:
        """It offers the nodes `among`, by default those within `where`."""
        self._learner, self._among, self._beliefs = learner, among, beliefs or Learned(learner)
        self._parameters = parameters or SelectionParameters()
        self._candidates: dict[Strategy, Candidates] = {}  # the last used comes last

    def batch(self, label: int | None, held: Ints, count: int) -> Ints:
        """Nodes that are likely to be `label`, or with None would teach most, spread apart."""
        parameters, graph = self._parameters, self._learner.context.walks[0].graph
        price = parameters.learning_price if label is None else parameters.finding_price
        candidates, count = self._for(Strategy(label, label is None)), min(count, len(graph.spans))
        nodes = self._shortlist(candidates, candidates.update(held, count), held, count, price)
        return diverse(graph, nodes, candidates.scores[nodes], held, count, price)

    def top(self, label: int | None, hidden: Ints, limit: int) -> Ints:
        """The nodes most likely to be `label`, or with None the least certain, best first."""
        parameters, candidates = self._parameters, self._for(Strategy(label))
        size = max(limit, parameters.head)
        free = candidates.update(hidden, size)
        if candidates.whole:
            changes = len(candidates.changed) + len(candidates.touched)
            candidates.score(highest(free, -candidates.scored_at, parameters.oldest * changes))
            candidates.score(free[candidates.scored_at[free] < 0])
            if len(candidates.stale(free)):
                candidates.score(candidates.near_changes(parameters.nearby))
        else:
            free = np.union1d(free, self._shortlist(candidates, free, hidden, size, 0.0))
        while len(head := highest(free, candidates.scores, size)):
            tied = free[candidates.scores[free] >= candidates.scores[head].min()]
            head = tied[np.argsort(-candidates.scores[tied], kind="stable")[:size]]
            if not candidates.score(head):
                break
        return head[:limit]

    def _for(self, strategy: Strategy) -> Candidates:
        kept = self._candidates.pop(strategy, None)
        learner, beliefs = self._learner, self._beliefs
        if (
            kept is None
            or kept.context is not learner.context
            or abs(kept.weight - beliefs.weight) > self._parameters.reweighing
        ):
            kept = Candidates(learner, beliefs, strategy, self._among, self._parameters)
        self._candidates[strategy] = kept
        if len(self._candidates) > self._parameters.questions:
            del self._candidates[next(iter(self._candidates))]
        return kept

    def _shortlist(
        self, candidates: Candidates, free: Ints, held: Ints, count: int, price: float
    ) -> Ints:
        """Some of the `free` candidates, with scores of now.

        Those that waited longest are among them, so that no estimate can keep a node out for good.
        """
        parameters, graph = self._parameters, candidates.context.walks[0].graph
        size = parameters.shortlist + parameters.shortlist_per_node * count
        changes = len(candidates.changed) + len(candidates.touched)
        near = np.setdiff1d(candidates.near_changes(size // max(changes, 1) + 1), held)
        scored = free[candidates.scored_at[free] >= 0]
        best = diverse(graph, scored, candidates.scores[scored], held, size, price)
        candidates.score(np.r_[near, best])
        stale = candidates.stale(free)
        candidates.score(diverse(graph, stale, candidates.estimates[stale], held, size, price))
        stale = np.random.default_rng(self._learner.changes).permutation(candidates.stale(free))
        candidates.score(highest(stale, -candidates.scored_at, size // 4))
        return np.union1d(near, np.setdiff1d(free, candidates.stale(free), assume_unique=True))
