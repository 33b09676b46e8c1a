"""The learner's state, and the calls that read and change it."""

from __future__ import annotations

import numpy as np

from cutwise.arrays import Arrays, Floats, Ints
from cutwise.graph import Graph
from cutwise.rules.learner import kernels
from cutwise.rules.learner.influence import Influence


class Learner:
    """An online softmax over what walks from a node find. One caller at a time."""

    VERSION = 1

    def __init__(self, graph: Graph, classes: int) -> None:
        n, size, room = len(graph), len(kernels.START), kernels.ROOM
        self._classes = classes
        self._graph = graph.indptr, graph.indices, graph.weights, graph.degrees
        self._labels = np.full(n, -1, np.int32)
        self._residuals = np.zeros((n, classes), np.float32)
        self._theta, self._precision = kernels.START.copy(), 4 * np.eye(size)
        counts = np.zeros(classes), np.zeros((classes, 16)), np.zeros((classes, classes))
        self._known = self._labels, self._residuals, *counts, self._theta, self._precision
        self._states, self._parents = np.empty(room, np.int32), np.empty(room, np.int32)
        self._mass = np.empty(room)
        self._work = (
            np.full(2 * n, -1, np.int32),
            self._states,
            self._parents,
            self._mass,
            np.empty(room),
            np.empty(room, np.int32),
        )
        self._x, self._p = np.empty((size, classes)), np.empty(classes)
        self._assessed = -1

    def assess(self, node: int) -> tuple[Floats, Floats]:
        """An unlabelled node's probabilities, and the four experts' votes."""
        votes = np.empty((4, self._classes))
        kernels.assess(self._graph, self._known, self._work, int(node), self._x, self._p, votes)
        self._assessed = node
        return self._p.copy(), votes

    def learn(self, node: int, label: int) -> None:
        """Take a new label."""
        if self._assessed != node:
            self.assess(node)
        kernels.learn(self._graph, self._known, int(node), int(label), self._x, self._p)
        self._assessed = -1

    def relabel(self, node: int, label: int) -> None:
        """Correct a known label, or withdraw it with -1."""
        old = int(self._labels[node])
        kernels.tally(self._graph, self._known, int(node), old, -1)
        if label >= 0:
            kernels.tally(self._graph, self._known, int(node), int(label), 1)
            self._residuals[node, old] -= 1
            self._residuals[node, label] += 1
        self._assessed = -1

    def probabilities(self, nodes: Ints) -> Floats:
        """What `assess` gives, for many nodes."""
        out = np.empty((len(nodes), self._classes))
        kernels.assess_many(self._graph, self._known, self._work, np.array(nodes, np.int64), out)
        return out

    def _walk(self, node: int) -> int:
        return kernels.walk(self._graph, self._labels, self._work, int(node), 0.85, False)

    def nearby(self, node: int, limit: int) -> Ints:
        """The unlabelled nodes that a label on `node` moves most, strongest first."""
        count = self._walk(node)
        nodes, places = np.unique(self._states[:count] >> 1, return_inverse=True)
        pull = np.bincount(places, self._mass[:count]) / np.maximum(self._graph[3][nodes], 1e-300)
        nodes = nodes[np.argsort(-pull, kind="stable")]
        found: Ints = nodes[(self._labels[nodes] < 0) & (nodes != node)][:limit]
        return found

    def explain(self, node: int, limit: int) -> list[Influence]:
        """The known labels that weigh most at a node, heaviest first."""
        count = self._walk(node)
        slots = np.flatnonzero(self._labels[self._states[:count] >> 1] >= 0)
        shares = self._mass[slots] / self._mass[slots].sum()
        found = []
        for i in np.argsort(-shares, kind="stable")[:limit]:
            path, slot = [], slots[i]
            while slot >= 0:
                path.append(int(self._states[slot] >> 1))
                slot = self._parents[slot]
            supports = not self._states[slots[i]] & 1
            label = int(self._labels[path[0]])
            found.append(Influence(path[0], label, float(shares[i]), supports, tuple(path[::-1])))
        return found

    def moved(self, graph: Graph, places: Ints) -> Learner:
        """A learner on another graph, in which old node i is `places[i]`."""
        state = self.state()
        state["nodes"] = np.asarray(places)[state["nodes"]]
        return self.restore(graph, self._classes, state)

    def state(self) -> Arrays:
        """All that `restore` needs."""
        nodes = np.flatnonzero(self._labels >= 0)
        return {
            "nodes": nodes,
            "labels": self._labels[nodes],
            "residuals": self._residuals[nodes],
            "weights": self._theta.copy(),
            "precision": self._precision.copy(),
        }

    @classmethod
    def restore(cls, graph: Graph, classes: int, state: Arrays) -> Learner:
        """The learner that gave `state`."""
        learner = cls(graph, classes)
        for node, label in zip(state["nodes"].tolist(), state["labels"].tolist(), strict=True):
            kernels.tally(learner._graph, learner._known, node, label, 1)
        learner._residuals[state["nodes"]] = state["residuals"]
        learner._theta[:], learner._precision[:] = state["weights"], state["precision"]
        return learner


def warm_up() -> None:
    """Compile every kernel, or load it from the cache."""
    learner = Learner(Graph.from_edges([(0, 1), (1, 2)]), 2)
    learner.learn(0, 0)
    learner.relabel(0, 1)
    learner.probabilities(np.array([1]))
    learner.explain(1, 1)
