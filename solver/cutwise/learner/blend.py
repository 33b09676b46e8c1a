"""The walks and the models on attributes as one model: an online softmax over their scores."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cutwise.arrays import Arrays, Floats, Ints
from cutwise.graph import Graph
from cutwise.learner import attributes
from cutwise.learner.attributes import NOBODY, SCORES, Fit, LiveTable, Seen, Source, table_of
from cutwise.learner.blocking import blocks
from cutwise.learner.protocol import Influence, Weight
from cutwise.learner.relations import relation_graphs, room_for, strands
from cutwise.learner.softmax import Gaussian, softmax_each
from cutwise.learner.walks import Checkpoint, WalkModel

FIRST_FIT, GROWTH = 10, 1.4  # the models are fitted at this many labels, and at each such growth

# The prior of each score's weight: mean and deviation. `SCORES` has those of the fitted models.
_WHOLE_GRAPH = 0.9, 0.3
_RELATION = 0.0, 0.2
_STAND_INS = 12  # nodes with which an explanation compares the one asked about
_NO_LABELS: Ints = np.empty(0, np.int64)


class _Labels(NamedTuple):
    """The labels that the models were fitted to. Only these are stored: a fit can be redone."""

    nodes: Ints
    labels: Ints
    thorough: NDArray[np.bool_]  # one cell
    seen: Seen  # those that the table lacks, as they were then


class BlendCheckpoint(NamedTuple):
    walks: list[Checkpoint]
    arrays: Arrays
    fitted: _Labels


class BlendModel:
    """What a `WalkModel` does, on a graph with attributes, directions or relations.

    The blend learns only from scores that were given before a label was known, so a model that
    overfits gets no weight. The pull, the reasons and the experts are the whole graph's walks'.
    """

    def __init__(self, table: LiveTable, classes: int, kinds: Sequence[str]) -> None:
        """`kinds` are those of edges, in the order in which `link` is to number them."""
        self._table, self.graph, self.classes = table, table.graph, classes
        self._relations, size = relation_graphs(self.graph), room_for(len(self.graph))
        self._walks = [WalkModel(self.graph, classes, size, table.version.signed)]
        for each, (name, *_) in self._relations.items():
            kind, forward, _ = strands(self.graph)[name]
            shifts = (0, 0) if len(each) < size else (0, size) if forward else (size, 0)
            follows = kinds.index(kind), shifts
            self._walks.append(
                WalkModel(each, classes, size + max(shifts), table.version.signed, follows)
            )
        self._whole = whole = self._walks[0]
        self.labels, self.pull, self.nearby = whole.labels, whole.pull, whole.nearby
        self.counts, self.ties = whole.counts, whole.ties
        self.stand_ins = _NO_LABELS  # the models are fitted as if these were of the first class
        self._blend = self._prior()
        self._fitted = _Labels(_NO_LABELS, _NO_LABELS, np.array([False]), NOBODY)
        self._fit: tuple[_Labels, Fit | None] = self._fitted, None
        self._scored: tuple[_Labels, bytes, Floats] | None = None

    def assess(self, node: int) -> tuple[Floats, Floats]:
        found = [walk.assess(node) for walk in self._walks]
        scores = self._scores(np.array([node]))
        features = self._features([each[0][None] for each in found], scores)
        votes = self._votes(found[0][1][None], scores)
        return softmax_each(self._blend, features, _NO_LABELS, 0)[0], votes[0]

    def read(self, nodes: Ints) -> tuple[Floats, Floats]:
        parts = [np.empty((2, 0, self.classes))]
        for block in self._blocks(np.array(nodes, np.int64)):
            features, pulls = self._read(block)
            parts.append(np.stack([softmax_each(self._blend, features, _NO_LABELS, 0), pulls]))
        probabilities, pulls = np.concatenate(parts, axis=1)
        return probabilities, pulls

    def explain(self, node: int, limit: int) -> list[Influence]:
        return self._whole.explain(node, limit)

    def weigh(self, node: int, label: int) -> list[Weight]:
        """What the log odds of `label` lose if one source says what it does of other nodes."""
        sources = [Source("attribute", name) for name in self.graph.attributes]
        sources += [Source("relation", name) for name in self.graph.relations]
        own = [walk.assess(node)[0][None] for walk in self._walks]
        scores, fit = self._scores(np.array([node])), self._current_fit()
        others = np.random.default_rng(0).integers(len(self.graph), size=_STAND_INS)
        counts = self._whole.counts + 1

        def log_odds(features: Floats) -> Floats:
            found = softmax_each(self._blend, features, _NO_LABELS, 0)
            odds: Floats = found[:, label] / np.delete(found, label, axis=1).sum(axis=1)
            return np.log(odds)

        actual, weights = log_odds(self._features(own, scores)), []
        for start in range(0, len(sources), 256):
            some = sources[start : start + 256]
            beliefs = [each.repeat(len(some), axis=0) for each in own]
            for rows, names in zip(beliefs[1:], self._relations.values(), strict=True):
                silent = [each.kind == "relation" and each.name in names for each in some]
                rows[silent] = counts / counts.sum()
            tables = [scores.repeat(len(some), axis=0)]
            if fit:
                seen = self._table.seen(np.array([node]))
                tables = [fit.swapped_scores(node, some, other, seen) for other in others.tolist()]
            lost = np.mean([actual - log_odds(self._features(beliefs, each)) for each in tables], 0)
            weights += [
                Weight(*each, weight) for each, weight in zip(some, lost.tolist(), strict=True)
            ]
        return weights

    def teach(self, nodes: Sequence[int], labels: Sequence[int]) -> tuple[Floats, Floats]:
        at, truth, found = np.array(nodes, np.int64), np.array(labels, np.int64), []
        while len(at):
            known = int(self._whole.counts.sum())
            due = max(FIRST_FIT, int(GROWTH * (len(self._fitted.nodes) - len(self.stand_ins))))
            run = next(self._blocks(at[: max(due - known, 1)]))
            taught = [walk.teach(run, truth[: len(run)]) for walk in self._walks]
            scores = self._scores(run)
            features = self._features([each[0] for each in taught], scores)
            votes = self._votes(taught[0][1], scores)
            found.append((softmax_each(self._blend, features, truth[: len(run)], known), votes))
            if known + len(run) >= due:
                self._refit()
            at, truth = at[len(run) :], truth[len(run) :]
        probabilities, votes = map(np.concatenate, zip(*found, strict=True))
        return probabilities, votes

    def suppose(self, nodes: Ints, label: int) -> None:
        for walk in self._walks:
            walk.suppose(nodes, label)
        for block in self._blocks(nodes):
            labels = np.full(len(block), label)
            softmax_each(self._blend, self._read(block)[0], labels, int(self.counts.sum()))

    def count(self, nodes: Sequence[int] | Ints, labels: Sequence[int] | Ints) -> None:
        for walk in self._walks:
            walk.count(nodes, labels)
        # A model that was fitted to a node's label would give it away once it is withdrawn.
        kept = ~np.isin(self._fitted.nodes, np.asarray(nodes)[np.asarray(labels) < 0])
        if not kept.all():
            self._fitted = _Labels(
                self._fitted.nodes[kept],
                self._fitted.labels[kept],
                np.array([False]),
                self._fitted.seen,
            )

    def link(self, log: NDArray[Any]) -> None:
        self._scored = None
        for walk in self._walks:
            walk.link(log)

    def relearn(self, nodes: Ints, thorough: bool) -> None:
        """In stages, each of which doubles the labels. The blend learns from what the walks and the
        fit made of a stage beforehand, so that it compares them on the same labels."""
        labels, total = self.labels[nodes].astype(np.int64), int(self._whole.counts.sum())
        for walk in self._walks:
            walk.forget(nodes)
        self._blend, before = self._prior(), total - len(nodes)
        starts = sorted({max((total >> halvings) - before, 0) for halvings in range(64)})
        for start, stop in pairwise(starts):
            self._refit()
            for rows in self._blocks(np.arange(start, stop)):
                features, _ = self._read(nodes[rows])
                softmax_each(self._blend, features, labels[rows], before + int(rows[0]))
            for walk in self._walks:
                walk.teach(nodes[start:stop], labels[start:stop])
        self._refit(thorough)

    def checkpoint(self) -> BlendCheckpoint:
        arrays = {name: values.copy() for name, values in self._blend._asdict().items()}
        return BlendCheckpoint([walk.checkpoint() for walk in self._walks], arrays, self._fitted)

    def record_in(self, checkpoint: BlendCheckpoint) -> None:
        for walk, each in zip(self._walks, checkpoint.walks, strict=True):
            walk.record_in(each)

    def rewind(self, checkpoint: BlendCheckpoint) -> None:
        for walk, each in zip(self._walks, checkpoint.walks, strict=True):
            walk.rewind(each)
        self._blend = Gaussian(**{name: each.copy() for name, each in checkpoint.arrays.items()})
        self._fitted = checkpoint.fitted

    def state(self, back: Sequence[BlendCheckpoint] = ()) -> Arrays:
        first = back[0] if back else self.checkpoint()
        parts = {"blend": first.arrays, "fitted": first.fitted._asdict()}
        parts["seen"] = parts["fitted"].pop("seen")._asdict()
        for i, walk in enumerate(self._walks):
            parts[f"walk{i}"] = walk.state([checkpoint.walks[i] for checkpoint in back])
        return {f"{part}.{name}": x for part, each in parts.items() for name, x in each.items()}

    def load(self, state: Arrays) -> None:
        def part(prefix: str) -> Arrays:
            names = (name for name in state if name.startswith(f"{prefix}."))
            return {name.removeprefix(f"{prefix}."): state[name].copy() for name in names}

        for i, walk in enumerate(self._walks):
            walk.load(part(f"walk{i}"))
        blend, fitted = (
            Gaussian(**part("blend")),
            _Labels(**part("fitted"), seen=Seen(**part("seen"))),
        )
        shapes = [each.shape for each in (*blend, *fitted[:3])]
        if shapes != [*(each.shape for each in self._blend), *[fitted.nodes.shape] * 2, (1,)]:
            raise ValueError("The learner's state does not fit this graph's evidence.")
        self._blend, self._fitted = blend, fitted

    @staticmethod
    def warm_up() -> None:
        softmax_each(Gaussian.prior(np.ones(1), np.ones(1)), np.ones((1, 1, 2)), _NO_LABELS, 0)
        attributes.warm_up()

    def _prior(self) -> Gaussian:
        rows = [_WHOLE_GRAPH, *[_RELATION] * len(self._relations), *SCORES.values()]
        return Gaussian.prior(*np.array(rows).T)

    def _blocks(self, nodes: Ints) -> Iterator[Ints]:
        return blocks(nodes, max(16 * self.classes, 128))

    def _refit(self, thorough: bool = False) -> None:
        nodes = np.union1d(np.flatnonzero(self.labels >= 0), self.stand_ins)
        labels = np.maximum(self.labels[nodes], 0).astype(np.int64)
        seen = self._table.seen(nodes[nodes >= len(self.graph)])
        self._fitted = _Labels(nodes, labels, np.array([thorough]), seen)

    def _current_fit(self) -> Fit | None:
        fitted = self._fitted
        if self._fit[0] is not fitted:
            nodes, labels, (thorough,), seen = fitted
            fit = None
            if len(nodes) >= FIRST_FIT and np.ptp(labels) > 0:
                fit = Fit(self._table.table, self.classes, nodes, labels, bool(thorough), seen)
            self._fit = fitted, fit
        return self._fit[1]

    def _scores(self, nodes: Ints) -> Floats:
        """The last are kept, since a round asks for them again to learn its label."""
        last = self._scored
        if last is None or last[0] is not self._fitted or last[1] != nodes.tobytes():
            if fit := self._current_fit():
                scores = fit.scores(nodes, self._table.seen(nodes))
            else:
                scores = np.zeros((len(nodes), len(SCORES), self.classes))
            self._scored = last = self._fitted, nodes.tobytes(), scores
        return last[2]

    def _read(self, nodes: Ints) -> tuple[Floats, Floats]:
        """The blend's features, and the pulls."""
        beliefs, pulls = zip(*(walk.read(nodes) for walk in self._walks), strict=True)
        return self._features(beliefs, self._scores(nodes)), pulls[0]

    def _votes(self, of_walks: Floats, scores: Floats) -> Floats:
        if not self.graph.attributes:
            return of_walks
        vote = np.zeros((len(scores), 1, self.classes))
        if fit := self._current_fit():
            vote[np.arange(len(scores)), 0, fit.by_own_attributes(scores)] = 1.0
        return np.concatenate([of_walks, vote], axis=1)

    def _features(self, beliefs: Sequence[Floats], scores: Floats) -> Floats:
        return np.concatenate([np.log(np.stack(beliefs, axis=1)), scores], axis=1)


Model: TypeAlias = WalkModel | BlendModel


def model_for(table: LiveTable, classes: int, kinds: Sequence[str]) -> Model:
    graph = table.graph
    if graph.attributes or graph.relations:
        return BlendModel(table, classes, kinds)
    return WalkModel(graph, classes, room_for(len(graph)), table.version.signed)


def forget(graph: Graph) -> None:
    """Free what was made for a graph once no model uses it: a log keeps every graph of its past."""
    table_of.forget(graph)
    relation_graphs.forget(graph)
