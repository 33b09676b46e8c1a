"""Ranks the unlabelled nodes without scoring all of them again after each label."""

import numpy as np

from cutwise.arrays import Floats, Ints
from cutwise.learner.walks import Learner
from cutwise.log.state import State

# After each changed label, this many of the nodes that it moves most are scored again, and this
# many of the oldest scores, since every label also moves the learner's weights a little.
_NEARBY = 300
_OLDEST = 1000
# The head of the ranking that is always up to date. A fixed size makes a short list the start of
# a longer one.
_HEAD = 200


class Ranking:
    """A cache of the learner's probabilities on one graph. No prediction depends on it."""

    def __init__(self, state: State, learner: Learner) -> None:
        self._state = state
        self._learner = learner
        self._probabilities = np.zeros((len(state.graph), len(state.classes)), np.float32)
        self._scored_at = np.full(len(state.graph), -1)  # in label changes
        self._changed: list[int] = []

    def note_change(self, node: int) -> None:
        self._changed.append(node)

    def top(self, label: int | None, limit: int, hidden: Ints) -> Ints:
        """The nodes most likely to be `label`, or with None the least certain, best first."""
        candidates = self._state.unknown()
        self._catch_up(candidates)
        candidates = candidates[~np.isin(candidates, hidden)]
        size = min(max(limit, _HEAD), len(candidates))
        while size:
            cost = self._cost(candidates, label)
            head = np.flatnonzero(cost <= np.partition(cost, size - 1)[size - 1])
            best = candidates[head][np.argsort(cost[head], kind="stable")[:size]]
            if not self._score(best):
                return best[:limit]
        return candidates

    def _cost(self, nodes: Ints, label: int | None) -> Floats:
        cost: Floats = (
            self._probabilities[nodes].max(axis=1)
            if label is None
            else -self._probabilities[nodes, label]
        )
        return cost

    def _catch_up(self, unlabelled: Ints) -> None:
        changed, self._changed = self._changed, []
        budget = _OLDEST * len(changed)
        if budget >= len(unlabelled):
            self._score(unlabelled)
            return
        self._score(unlabelled[self._scored_at[unlabelled] < 0])
        if changed:
            # A withdrawn label puts its own node back.
            near = [np.array(changed), *(self._learner.nearby(node, _NEARBY) for node in changed)]
            self._score(np.intersect1d(np.concatenate(near), unlabelled))
            self._score(unlabelled[np.argpartition(self._scored_at[unlabelled], budget)[:budget]])

    def _score(self, nodes: Ints) -> bool:
        """Bring scores up to date, and tell whether any was not."""
        stale = nodes[self._scored_at[nodes] != self._state.changes]
        if len(stale):
            self._probabilities[stale] = self._learner.probabilities(stale)
            self._scored_at[stale] = self._state.changes
        return len(stale) > 0
