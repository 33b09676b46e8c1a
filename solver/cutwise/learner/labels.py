"""The labels, and where each came from."""

from __future__ import annotations

from array import array
from enum import IntEnum

import msgspec
import numpy as np

from cutwise.arrays import Arrays, Ints

NONE = -1
_IMPROBABLE = 1e-4  # the chance of a run of one class, below which it is taken for sorting


class Source(IntEnum):
    ROUND = 0  # it scored a prediction
    HISTORY = 1  # it scored none
    RUN = 2  # either of those, in a run of one class that is too long to be chance
    CHECK = 3  # a check drew its node at random from all unlabelled ones
    PICK = 4  # its node was leased, or drawn from the surest answers, so the beliefs chose it
    PICKED_RUN = 5  # a pick in such a run


PICKED = frozenset({Source.PICK, Source.PICKED_RUN})
_UNPICKED = frozenset({Source.ROUND, Source.HISTORY, Source.RUN})
_IN_TURN = frozenset({Source.ROUND, Source.CHECK, Source.PICK})
_STEPS_AT_ONCE = 100


class Change(msgspec.Struct, array_like=True, gc=False):
    """A node's label goes from `old` to `new`, in a command that changed `batch` labels."""

    node: int
    old: int
    new: int
    source: Source  # which a correction leaves as it was
    picked_at: int  # its place among the picks from 1, or 0
    batch: int
    deferred: bool = False  # whether the fits that it calls for are made elsewhere

    @property
    def takes_step(self) -> bool:
        """Whether the weights may step on it. A large batch is left to the fit that it defers."""
        waits = self.deferred and self.batch > _STEPS_AT_ONCE
        return self.old == NONE and self.source in _IN_TURN and not waits

    def numbers(self) -> tuple[int, ...]:
        return self.node, self.old, self.new, self.source, self.picked_at, self.batch


class Counts(msgspec.Struct):
    """The labels by source and class, with the sums that every round reads."""

    table: list[list[int]]  # [source, class]
    labels: list[int]  # [class]
    picked: list[int]
    unpicked: list[int]  # those that neither the queue nor a check chose

    @classmethod
    def of(cls, rows: Ints | list[list[int]]) -> Counts:
        table = np.array(rows)
        picked = table[list(PICKED)].sum(axis=0)
        sums = table, table.sum(axis=0), picked, table.sum(axis=0) - picked - table[Source.CHECK]
        return cls(*(each.tolist() for each in sums))

    @classmethod
    def of_history(cls, by_class: list[int]) -> Counts:
        return cls.of(np.outer(np.arange(len(Source)) == Source.HISTORY, by_class))

    def total(self, source: Source) -> int:
        return sum(self.table[source])

    def add(self, source: Source, label: int, count: int) -> None:
        self.table[source][label] += count
        self.labels[label] += count
        if source in _UNPICKED:
            self.unpicked[label] += count
        elif source in PICKED:
            self.picked[label] += count

    def apply(self, change: Change) -> None:
        if change.old != NONE:
            self.add(change.source, change.old, -1)
        if change.new != NONE:
            self.add(change.source, change.new, 1)


class Labels:
    """The columns are `array`s, whose single entries are read faster than NumPy's."""

    def __init__(self, nodes: int, classes: int) -> None:
        self.classes, self._sources, self.picked_at = array("h"), array("b"), array("i")
        self.counts, self._picks = Counts.of_history([0] * classes), 0
        self._runs = [(NONE, 1.0)] * 2  # of the unpicked and the picked: its class and its chance
        self.extend(nodes)

    def extend(self, nodes: int) -> None:
        for column, empty in ((self.classes, NONE), (self._sources, 0), (self.picked_at, 0)):
            column.extend(array(column.typecode, [empty]) * nodes)

    def add(self, node: int, label: int, source: Source, batch: int) -> Change:
        picked = source is Source.PICK
        if source is not Source.CHECK and self._extends_long_run(label, picked):
            source = Source.PICKED_RUN if picked else Source.RUN
        self._picks += picked
        self.classes[node], self._sources[node] = label, source
        self.picked_at[node] = picked_at = self._picks * picked
        self.counts.add(source, label, 1)
        return Change(node, NONE, label, source, picked_at, batch)

    def replace(self, node: int, label: int, batch: int) -> Change:
        """Correct a label, or withdraw it with NONE."""
        source, self._runs = Source(self._sources[node]), [(NONE, 1.0)] * 2
        if label == NONE:
            self.picked_at[node] = 0
        change = Change(node, self.classes[node], label, source, self.picked_at[node], batch)
        self.classes[node] = label
        self.counts.apply(change)
        return change

    def state(self) -> Arrays:
        nodes = np.flatnonzero(np.asarray(self.classes) != NONE)
        columns = {"classes": self.classes, "sources": self._sources, "picked_at": self.picked_at}
        return {
            "nodes": nodes,
            **{name: np.asarray(column)[nodes] for name, column in columns.items()},
            "runs": np.array(self._runs),
        }

    def load(self, state: Arrays, places: Ints | None = None) -> None:
        """Take the labels of a `state`, in which node i is now `places[i]`."""
        nodes = state["nodes"] if places is None else places[state["nodes"]]
        table = np.zeros_like(self.counts.table)
        if nodes.min(initial=0) < 0 or state["classes"].min(initial=0) < 0:
            raise ValueError("The learner's labels do not fit this graph.")
        np.add.at(table, (state["sources"], state["classes"]), 1)
        np.asarray(self.classes)[nodes] = state["classes"]
        np.asarray(self._sources)[nodes] = state["sources"]
        np.asarray(self.picked_at)[nodes] = state["picked_at"]
        self.counts = Counts.of(table)
        self._picks = int(state["picked_at"].max(initial=0))
        self._runs = [(int(label), chance) for label, chance in state["runs"].tolist()]

    def _extends_long_run(self, label: int, picked: bool) -> bool:
        last, chance = self._runs[picked]
        if label == last:
            counts = self.counts.picked if picked else self.counts.unpicked
            chance *= (counts[label] + 1) / (sum(counts) + 2)  # Laplace's rule of succession
        else:
            chance = 1.0
        self._runs[picked] = label, chance
        return chance < _IMPROBABLE
