"""An online softmax over the walks' features."""

import numpy as np

from cutwise.arrays import Arrays, Floats, Ints, Mask
from cutwise.jit import direct
from cutwise.learner.features.walk_graph import WalkGraph
from cutwise.learner.features.walks.arrays import EXPERTS, PushState
from cutwise.learner.models import walk_kernels
from cutwise.learner.models.base import ALL_REAL, Examples, Indices, ListPrior, Scores
from cutwise.learner.models.walk_kernels import PAGERANK, PROBABILITIES, VOTES, Scratch, Weights

_NO_LABELS: Ints = np.empty(0, np.int64)
_ROWS = VOTES + len(EXPERTS)


class WalkModel:
    def __init__(self, walks: WalkGraph) -> None:
        self._walks, self._classes = walks, len(walks.known.counts)
        self._weights = Weights.initial(self._classes)
        self._run = direct(walk_kernels.run)
        # Each thread takes one. It comes with the node and the revision whose features it holds,
        # since a round learns the node that it has just predicted.
        self._idle: list[tuple[Scratch, object]] = [
            (Scratch.of(walks.push, walks.workspace()), None)
        ]

    def predict(self, nodes: Indices) -> Scores:
        return self._scores(np.array(nodes, np.int64), _NO_LABELS, ALL_REAL)

    def learn(self, nodes: Indices, labels: Indices, pseudo: Mask = ALL_REAL) -> Scores:
        return self._scores(np.array(nodes, np.int64), np.array(labels, np.int64), pseudo)

    def fit(self, examples: Examples, prior: ListPrior) -> Floats:
        initial = Weights.initial(self._classes)
        initial.pseudo_counts[prior.usual] = len(prior.negatives)
        self.load(initial._asdict())
        return self.learn(*examples).probabilities

    def refit(self, thorough: bool) -> None:
        """All of it learns in steps."""

    def state(self) -> Arrays:
        return {name: values.copy() for name, values in self._weights._asdict().items()}

    def load(self, state: Arrays) -> None:
        self._walks.revision += 1
        for name, values in self._weights._asdict().items():
            values[:] = state[name]

    def _scores(self, nodes: Ints, labels: Ints, pseudo: Mask) -> Scores:
        walks, size = self._walks, len(nodes)
        out = np.empty((size, _ROWS, self._classes))
        try:
            scratch, held = self._idle.pop()
        except IndexError:
            push = PushState.empty(len(walks.known.labels))
            scratch, held = Scratch.of(push, walks.workspace()), None
        wanted = (nodes.item(), walks.revision) if size == 1 else None
        extracted, examples = size == 1 and wanted == held, (nodes, labels, pseudo)
        self._run(walks.graph, walks.known, self._weights, scratch, examples, extracted, out)
        walks.revision += len(labels)
        self._idle.append((scratch, wanted))
        return Scores(out[:, PROBABILITIES], out[:, VOTES:], out[:, PAGERANK])
