"""The walk model's state, and the calls that read and change it."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import permutations
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cutwise.arrays import Arrays, Floats, Ints
from cutwise.graph import Graph
from cutwise.jit import direct
from cutwise.learner.protocol import Influence, Weight
from cutwise.learner.rows import Rows
from cutwise.learner.softmax import Gaussian, softmax_each
from cutwise.learner.walks import hearing, linking, playing, pushing, reading, writing
from cutwise.learner.walks.influence import influences, most_moved
from cutwise.learner.walks.layout import CHANCE, GUESSED, Edges, Known, Sheet, Trail
from cutwise.learner.walks.model import Model
from cutwise.live import ROW

# A kind of edge or -1 for all, and what is added to the index of each end.
Follows: TypeAlias = tuple[int, tuple[int, int]]

_LEARNED = ("mean", "covariance", "experience")  # the parts of `Model` that steps change


class Checkpoint(NamedTuple):
    """The weights at one time, and what each later change replaced: nodes, labels and guesses."""

    weights: Arrays
    replaced: list[tuple[Sequence[int] | Ints, Any, Any]]


class WalkModel:
    """The labels' counts, which are exact in any order, and the weights, which are not.

    Nodes and classes are indices. Those that change it must be valid: the kernels check none.
    """

    def __init__(
        self, graph: Graph, classes: int, size: int, signed: bool, follows: Follows = (-1, (0, 0))
    ) -> None:
        """It has room for `size` nodes, and `follows` those rows of a log in `link`.

        Only if it is `signed` may those bring negative weights.
        """
        signed = signed or graph.signed
        self.graph, self.classes = graph, classes
        self._edges = Edges.of(graph, classes, size)
        self._known = Known.empty(self._edges, classes, signed)
        self._trail = Trail.empty(size)
        self._sheet = Sheet.empty(classes, signed)
        self._model = Model.initial()
        self._arrays = self._edges, self._known, self._trail, self._sheet, self._model
        self._idle = [self._trail]  # each thread that reads takes one
        self._assess, self._learn = direct(reading.assess), direct(writing.learn)
        self._follows = follows
        self._assessed = -1  # the node that the sheet is up to date for
        self._record = self.checkpoint()
        self.labels, self.counts = self._known.labels, self._known.counts
        self.stand_ins: Ints = np.empty(0, np.int64)  # which matter to fitted models alone

    def assess(self, node: int) -> tuple[Floats, Floats]:
        """An unlabelled node's probabilities, and a row of votes for each expert."""
        self._fill_sheet(self._checked(node))
        return self._sheet.probabilities.copy(), self._sheet.votes.copy()

    def pull(self) -> Floats:
        """Each class's pull on the node that was last assessed."""
        return self._sheet.pull.copy()

    def read(self, nodes: Ints) -> tuple[Floats, Floats]:
        """The probabilities and the pulls [node, class] of unlabelled nodes.

        Several threads may call it at once, while nothing else is called.
        """
        nodes = np.array(nodes, np.int64)
        probabilities, pulls = np.empty((2, len(nodes), self.classes))
        if len(nodes):
            self._checked(nodes.min())
            self._checked(nodes.max())
        try:
            trail = self._idle.pop()
        except IndexError:
            trail = Trail.empty(len(self.labels))
        sheet = Sheet.empty(self.classes, len(self._known.links) > 1)
        out = probabilities, pulls, np.empty((0, 0, 0))
        playing.play(self._edges, self._known, trail, sheet, self._model, nodes, nodes[:0], out)
        self._idle.append(trail)
        return probabilities, pulls

    def ties(self) -> tuple[Rows, Floats]:
        """The graph's rows as they are now, and each node's strength."""
        return self._edges.rows, self._edges.strengths

    def nearby(self, node: int, limit: int) -> Ints:
        """Up to `limit` unlabelled nodes that a label on `node` moves most, strongest first."""
        arrays = self._edges, self._known, self._trail
        count = pushing.spread(*arrays, self._checked(node))
        try:
            return most_moved(*arrays, count, limit)
        finally:
            pushing.clear(self._trail, count)

    def explain(self, node: int, limit: int) -> list[Influence]:
        """Up to `limit` labels that weigh most in the walks from a node, heaviest first."""
        arrays = self._edges, self._known, self._trail
        count, faint = hearing.listen(*arrays, self._checked(node), self._sheet.heard)
        try:
            return influences(*arrays, count, faint, limit)
        finally:
            pushing.clear(self._trail, count)

    def weigh(self, node: int, label: int) -> list[Weight]:
        return []

    def teach(
        self, nodes: Sequence[int] | Ints, labels: Sequence[int] | Ints
    ) -> tuple[Floats, Floats]:
        """Take a step on each new label in turn. Gives what `assess` gave before each."""
        self._record.replaced.append((nodes, -1, 0.0))
        assessed, self._assessed, sheet = self._assessed, -1, self._sheet
        if len(nodes) == 1 and nodes[0] == assessed:
            found = sheet.probabilities[None].copy(), sheet.votes[None].copy()
            self._learn(self._edges, self._known, sheet, self._model, assessed, int(labels[0]))
            return found
        found = np.empty((len(nodes), self.classes)), np.empty((len(nodes), *sheet.votes.shape))
        out = found[0], np.empty((0, 0)), found[1]
        playing.play(*self._arrays, np.array(nodes, np.int64), np.array(labels, np.int64), out)
        return found

    def suppose(self, nodes: Ints, label: int) -> None:
        """Take a step on each unlabelled node as if it had this label, and leave it without."""
        belief, sheet = Gaussian(*self._model[:3]), self._sheet
        for node in nodes.tolist():
            self._fill_sheet(node)
            softmax_each(belief, sheet.features[None], np.array([label]), int(self.counts.sum()))
            self._model.experience[: sheet.level[0] + 1] += 1
            self._assessed = -1

    def count(self, nodes: Sequence[int] | Ints, labels: Sequence[int] | Ints) -> None:
        """Set labels, or clear them with -1, and take no step. They leave no residual."""
        at = np.array(nodes, np.int64)
        self._record.replaced.append((at, self.labels[at], self._known.guesses[at]))
        self._assign(at, labels, self._sure(np.asarray(labels)))

    def link(self, log: NDArray[Any]) -> None:
        """Change the edges by rows of a live graph's log. No checkpoint reaches back past that."""
        self._assessed, done = -1, 0
        while (
            done := linking.link_each(self._edges, self._known, log, done, *self._follows)
        ) < len(log):
            edges, known, shifts = self._edges, self._known, self._follows[1]
            for one, other in permutations(log[done].item()[:2]):
                edges = edges._replace(
                    rows=edges.rows.with_room(one + shifts[0], other + shifts[1])
                )
            if edges.hubs[0] + 2 > len(known.hubs):
                more = len(known.hubs) // 8 + 8
                hubs = np.pad(known.hubs, [(0, more), (0, 0), (0, 0), (0, 0)])
                known = known._replace(hubs=hubs, units=np.pad(known.units, (0, more)))
            self._edges, self._known, self._arrays = edges, known, (edges, known, *self._arrays[2:])

    def relearn(self, nodes: Ints, thorough: bool) -> None:
        """Forget all steps. Then take one on each of these labels in turn, given all others.

        That is always as `thorough` as it can be.
        """
        labels = self.labels[nodes]
        self.forget(nodes)
        self.teach(nodes, labels)

    def forget(self, nodes: Ints) -> None:
        """Forget these labels, and all that steps have taught."""
        known = np.flatnonzero(self.labels >= 0)
        unsure = (self._known.guesses[known] != self._sure(self.labels[known])).any(axis=(1, 2))
        others = np.setdiff1d(known[unsure], nodes)
        self.count(nodes, np.full(len(nodes), -1))
        self.count(others, self.labels[others])
        self._set_weights(Model.initial()._asdict())

    def checkpoint(self) -> Checkpoint:
        return Checkpoint({name: getattr(self._model, name).copy() for name in _LEARNED}, [])

    def record_in(self, checkpoint: Checkpoint) -> None:
        """Note there what the changes from now on replace."""
        self._record = checkpoint

    def rewind(self, checkpoint: Checkpoint) -> None:
        """Go back to the latest checkpoint, bit for bit."""
        for replaced in reversed(checkpoint.replaced):
            self._assign(*replaced)
        self._set_weights(checkpoint.weights)

    def state(self, back: Sequence[Checkpoint] = ()) -> Arrays:
        """Copies of all that `load` needs: as of now, or before the latest checkpoints."""
        labels, guesses = self.labels.copy(), self._known.guesses.copy()
        for checkpoint in reversed(back):
            for at, old_labels, old_guesses in reversed(checkpoint.replaced):
                labels[at], guesses[at] = old_labels, old_guesses
        nodes = np.flatnonzero(labels >= 0)
        weights = (back[0] if back else self.checkpoint()).weights
        return {"nodes": nodes, "labels": labels[nodes], "guesses": guesses[nodes], **weights}

    def load(self, state: Arrays) -> None:
        """Make a new model go on exactly as the one that gave `state` would."""
        nodes = state["nodes"]
        for name, empty in self.state().items():
            rows = len(empty) if name in _LEARNED else len(nodes)
            if state[name].shape != (rows, *empty.shape[1:]):
                raise ValueError(f"The learner's state does not fit: {name} has another shape.")
        guessed, n, classes = state["guesses"][:, :, GUESSED], len(self.labels), self.classes
        for indices, end in ((nodes, n), (state["labels"], classes), (guessed, classes)):
            if not ((indices >= 0) & (indices < end)).all():
                raise ValueError("The learner's state does not fit this graph and these classes.")
        self._assign(nodes, state["labels"], state["guesses"])
        self._set_weights(state)

    @classmethod
    def warm_up(cls) -> None:
        """Compile every kernel, or load it from the cache."""
        model = cls(Graph.from_edges([(0, 1), (1, 2)]), 2, 3, False)
        model.link(np.array([(0, 2, 1.0, 0.0, 0, 0)], ROW))
        model.assess(0)
        model.teach([0], [0])
        model.teach([2], [0])
        model.count([0], [1])
        model.nearby(0, 1)
        model.explain(1, 1)

    def _sure(self, labels: Ints) -> NDArray[np.float32]:
        """The guesses of one who knew these labels."""
        guesses = np.zeros((len(labels), *self._known.guesses.shape[1:]), np.float32)
        guesses[:, 0, GUESSED], guesses[:, 0, CHANCE] = labels, 1.0
        return guesses

    def _assign(self, nodes: Sequence[int] | Ints, labels: Any, guesses: Any) -> None:
        self._assessed = -1
        shape = len(nodes), *self._known.guesses.shape[1:]
        writing.assign(
            self._edges,
            self._known,
            np.array(nodes, np.int64),
            np.full(len(nodes), labels, np.int64),
            np.full(shape, guesses, np.float32),
        )

    def _set_weights(self, weights: Arrays) -> None:
        self._assessed = -1
        for name in _LEARNED:
            getattr(self._model, name)[:] = weights[name]

    def _checked(self, node: int) -> int:
        if not 0 <= node < len(self.labels):
            raise IndexError(f"The graph has no node number {node}.")
        return int(node)

    def _fill_sheet(self, node: int) -> None:
        if self._assessed != node:
            self._assessed = -1
            self._assess(*self._arrays, node)
            self._assessed = node
