"""The learner's state, and the calls that read and change it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from cutwise.arrays import Arrays, Floats, Ints
from cutwise.graph import Graph
from cutwise.learner.protocol import Influence
from cutwise.learner.walks import playing, reading, writing
from cutwise.learner.walks.influence import influences, most_moved
from cutwise.learner.walks.layout import EXPERTS, GUESSED, Edges, Known, Sheet, Trail
from cutwise.learner.walks.model import Model


class WalkLearner:
    """An online softmax over what walks from a node find. One caller at a time.

    Nodes and classes are indices. The state depends, bit for bit, only on the sequence of calls
    to `learn`, `relabel` and `moved`.
    """

    VERSION: ClassVar[str] = "walks 6"
    EXPERTS: ClassVar[tuple[str, ...]] = EXPERTS

    def __init__(self, graph: Graph, classes: int) -> None:
        if not 2 <= classes <= np.iinfo(np.int16).max:
            raise ValueError(f"The learner cannot tell {classes} classes apart.")
        self._size, self._classes = len(graph), classes
        self._edges = Edges.of(graph, classes)
        self._known = Known.empty(self._edges, classes, graph.signed)
        self._trail = Trail.empty(len(graph))
        self._sheet = Sheet.empty(classes, graph.signed)
        self._model = Model.initial()
        self._arrays = self._edges, self._known, self._trail, self._sheet, self._model
        self._assessed = -1  # the node that the sheet is up to date for

    def assess(self, node: int) -> tuple[Floats, Floats]:
        """An unlabelled node's probabilities, and a row of votes for each expert.

        The experts are the neighbours, the far walk, the near walk and the commonest class.
        """
        self._fill_sheet(self._checked(node))
        return self._sheet.probabilities.copy(), self._sheet.votes.copy()

    def probabilities(self, nodes: Ints) -> Floats:
        """A row for each unlabelled node: exactly what `assess` gives."""
        nodes = np.array(nodes, np.int64)
        out = np.empty((len(nodes), self._classes))
        if len(nodes):
            self._checked(nodes.min())
            self._checked(nodes.max())
        self._assessed = -1
        reading.assess_many(*self._arrays, nodes, out)
        return out

    def learn(self, node: int, label: int) -> None:
        """Take the label of a node that has none."""
        node = self._checked(node)
        if not 0 <= label < self._classes or self._known.labels[node] >= 0:
            raise ValueError(f"Node {node} cannot take the new label {label}.")
        self._fill_sheet(node)
        self._assessed = -1
        writing.learn(self._edges, self._known, self._sheet, self._model, node, int(label))

    def play(self, nodes: Sequence[int], labels: Sequence[int]) -> tuple[Floats, Floats]:
        """`assess` and then `learn` each node in turn, in one call. Gives what `assess` gave."""
        at, truth = np.array(nodes, np.int64), np.array(labels, np.int64)
        fits = (at >= 0) & (at < self._size) & (truth >= 0) & (truth < self._classes)
        if not fits.all() or (self._known.labels[at] >= 0).any() or len(set(nodes)) < len(at):
            raise ValueError("These nodes cannot take these new labels.")
        probabilities = np.empty((len(at), self._classes))
        votes = np.empty((len(at), *self._sheet.votes.shape))
        self._assessed = -1
        playing.play(*self._arrays, at, truth, probabilities, votes)
        return probabilities, votes

    def relabel(self, node: int, label: int) -> None:
        """Correct a known label, or withdraw it with -1. Past steps of the weights stay."""
        node = self._checked(node)
        old = int(self._known.labels[node])
        if old < 0 or not -1 <= label < self._classes:
            raise ValueError(f"Node {node} has no label to change to {label}.")
        self._assessed = -1
        writing.count_label(self._edges, self._known, node, old, -1)
        if label >= 0:
            writing.count_label(self._edges, self._known, node, int(label), 1)

    def nearby(self, node: int, limit: int) -> Ints:
        """Up to `limit` unlabelled nodes that a label on `node` moves most, strongest first."""
        arrays = self._edges, self._known, self._trail
        count = reading.spread(*arrays, self._checked(node))
        try:
            return most_moved(*arrays, count, limit)
        finally:
            reading.clear(self._trail, count)

    def explain(self, node: int, limit: int) -> list[Influence]:
        """Up to `limit` labels that weigh most in the walks from a node, heaviest first."""
        arrays = self._edges, self._known, self._trail
        count, faint = reading.listen(*arrays, self._checked(node), self._sheet.heard)
        try:
            return influences(*arrays, count, faint, limit)
        finally:
            reading.clear(self._trail, count)

    def moved(self, graph: Graph, places: Ints) -> WalkLearner:
        """A new learner on `graph`, in which node i of the old graph is `places[i]`."""
        state = self.state()
        state["nodes"] = np.asarray(places)[state["nodes"]]
        return self.restore(graph, self._classes, state)

    def state(self) -> Arrays:
        """Copies of all that `restore` needs."""
        nodes = np.flatnonzero(self._known.labels >= 0)
        return {
            "nodes": nodes,
            "labels": self._known.labels[nodes],
            "guesses": self._known.guesses[nodes],
            "mean": self._model.mean.copy(),
            "covariance": self._model.covariance.copy(),
            "experience": self._model.experience.copy(),
        }

    @classmethod
    def restore(cls, graph: Graph, classes: int, state: Arrays) -> WalkLearner:
        """A learner that goes on exactly as the one that gave `state` would."""
        learner = cls(graph, classes)
        nodes, labels = np.array(state["nodes"], np.int64), np.array(state["labels"], np.int64)
        shapes = {name: values.shape[1:] for name, values in learner.state().items()}
        sizes = {"nodes": len(nodes), "labels": len(nodes), "guesses": len(nodes)}
        for name, values in learner.state().items():
            if state[name].shape != (sizes.get(name, len(values)), *shapes[name]):
                raise ValueError(f"The learner's state does not fit: {name} has another shape.")
        guessed = state["guesses"][:, :, GUESSED]
        for indices, end in ((nodes, len(graph)), (labels, classes), (guessed, classes)):
            if not ((indices >= 0) & (indices < end)).all():
                raise ValueError("The learner's state does not fit this graph and these classes.")
        learner._known.guesses[nodes] = state["guesses"]
        writing.count_labels(learner._edges, learner._known, nodes, labels)
        learner._model.mean[:] = state["mean"]
        learner._model.covariance[:] = state["covariance"]
        learner._model.experience[:] = state["experience"]
        return learner

    @classmethod
    def warm_up(cls) -> None:
        """Compile every kernel, or load it from the cache."""
        graph = Graph.from_edges([(0, 1), (1, 2)])
        learner = cls(graph, 2)
        learner.play([0], [0])
        learner.learn(2, 0)
        learner.relabel(0, 1)
        learner.probabilities(np.array([1]))
        learner.nearby(0, 1)
        learner.explain(1, 1)
        cls.restore(graph, 2, learner.state())

    def _checked(self, node: int) -> int:
        # The kernels do not check their indices.
        if not 0 <= node < self._size:
            raise IndexError(f"The graph has no node number {node}.")
        return int(node)

    def _fill_sheet(self, node: int) -> None:
        if self._assessed != node:
            self._assessed = -1
            reading.assess(*self._arrays, node)
            self._assessed = node
