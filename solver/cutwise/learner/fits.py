"""The `DeferredFits` of the learner on a graph. A fit here is a new trainer on new features.

Until it takes over, the old trainer counts every label and follows the graph. It takes steps on
single labels, but relearns nothing.
"""

import weakref
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise
from typing import ClassVar, NamedTuple, Protocol

import numpy as np

from cutwise.arrays import Arrays
from cutwise.graph import Graph
from cutwise.learner import plain
from cutwise.learner.context import Context
from cutwise.learner.deferred import Step
from cutwise.learner.labels import NONE, Change, Counts, Source
from cutwise.learner.options import Options
from cutwise.learner.stores import RecentFits
from cutwise.learner.training.start import Backlog, Start, begin, new_trainer, stored, work_off
from cutwise.learner.training.trainer import Trainer
from cutwise.live import GraphSnapshot, LiveGraph, Version

_SLOW_FROM = 1_000  # labels
_MOST_EDGES = 5_000_000  # as a job holds a copy of the graph


class Host(Protocol):
    """What this needs of the learner."""

    VERSION: ClassVar[str]
    live: LiveGraph
    classes: int
    options: Options

    @property
    def counts(self) -> Counts: ...

    @property
    def is_stale(self) -> bool: ...

    def start_now(self, batch: int) -> Start: ...

    def start_from(
        self, start: Start, backlog: Backlog, trainer: Trainer | None = None
    ) -> None: ...

    def stop_deferring(self) -> None: ...


@dataclass
class _Begun:
    """A start, and all that has come since: `versions` has each with the changes before it."""

    number: int
    start: Start
    changes: list[Change] = field(default_factory=list)
    versions: dict[int, Version] = field(default_factory=dict)

    def backlog(self, done: int = 0) -> Backlog:
        """From the change `done` on."""
        latest = [self.start.version, *self.versions.values()][-1]
        steps = [step for step in self.versions.items() if step[0] >= done]
        steps = [(done, latest), *steps, (len(self.changes), latest)]
        return [(self.changes[start:stop], x) for (start, _), (stop, x) in pairwise(steps)]


_STORED = _Begun, Start, Version, Counts


class Fits:
    def __init__(self, learner: Host) -> None:
        # In a cycle, a learner that was replaced would keep its memory until a full collection.
        self._learner: Host = weakref.proxy(learner)
        self.deferring = False
        self._begun: _Begun | None = None
        self._taken: _Begun | None = None  # until `offer`
        self._unseen = self._batch = (
            0  # changes that only a fit would learn, and their largest batch
        )
        self._left = 0  # of the changes of the command at work

    # For the learner

    def note(self, change: Change) -> bool:
        """Whether the trainer that answers would now mislead. That is told at a command's end."""
        if self._begun:
            self._begun.changes.append(change)
        self._left = (self._left if 0 < self._left < change.batch else change.batch) - 1
        if not _is_unseen(change):
            return False
        self._unseen, self._batch = self._unseen + 1, max(self._batch, change.batch)
        labels = self._learner.counts.labels
        if change.new != NONE and labels[change.new] == 1 and len(labels) - labels.count(0) == 2:
            self._unseen += sum(labels)  # what it has seen was all of one class
        return not self._left and 2 * self._unseen > sum(labels)

    def note_graph(self, version: Version) -> None:
        if self._begun:
            self._begun.versions[len(self._begun.changes)] = version

    def note_restart(self) -> None:
        self._begun, self._unseen, self._batch = None, 0, 0

    def state(self) -> Arrays:
        begun, changes = self._begun, list[tuple[int, ...]]()
        if begun:
            changes = [change.numbers() for change in begun.changes]
            begun = replace(begun, changes=[])
        head = plain.dumps([self._unseen, self._batch, self._left, begun], _STORED)
        return {"head": np.frombuffer(head, np.uint8), "changes": np.array(changes, np.int64)}

    def load(self, state: Arrays) -> None:
        self.deferring = True
        head = plain.loads(state["head"].tobytes(), _STORED)
        self._unseen, self._batch, self._left, self._begun = head
        for node, old, new, source, picked_at, batch in state["changes"].tolist():
            assert self._begun
            self._begun.changes.append(
                Change(node, old, new, Source(source), picked_at, batch, True)
            )

    # For the session

    @property
    def is_slow(self) -> bool:
        learner, live = self._learner, self._learner.live
        has_trees = bool(live.columns or live.kinds or live.schema.time.kind)
        enough = has_trees and sum(learner.counts.labels) >= _SLOW_FROM
        return enough and live.version.edges <= _MOST_EDGES and learner.options.model is None

    @property
    def is_due(self) -> bool:
        return self._learner.is_stale

    @property
    def begun(self) -> int | None:
        return self._begun.number if self._begun else None

    def follow(self, step: Step, number: int) -> None:
        begun, self._begun, learner = self._begun, None, self._learner
        if step == "begin" and self.deferring:
            key = plain.digest([learner.VERSION, number], ())
            self._begun = _Begun(number, learner.start_now(self._batch)._replace(key=key))
        elif step in ("defer", "wait"):
            self.deferring = step == "defer"
            self.note_restart()
            if not self.deferring:
                learner.stop_deferring()
        elif begun and step == "take over":
            learner.start_from(begun.start, begun.backlog())
            unseen = [change.batch for change in begun.changes if _is_unseen(change)]
            self._unseen, self._batch, self._taken = len(unseen), max(unseen, default=0), begun

    def job(self) -> "_Job":
        assert self._begun
        learner, live = self._learner, self._learner.live
        added = {name: values.copy() for name, values in live.state().items()}
        options = replace(learner.options, store=RecentFits())
        return _Job(live.stored, added, self._begun.start, learner.classes, options)

    def preparation(self, data: bytes) -> Callable[[], tuple[Trainer, int]]:
        assert self._begun
        learner, begun = self._learner, self._begun
        graph, now = GraphSnapshot(learner.live), (begun.backlog(), len(begun.changes))
        return partial(_prepared, graph, begun.start, learner.classes, learner.options, data, *now)

    def offer(self, prepared: object) -> None:
        assert self._taken
        assert isinstance(prepared, tuple)
        (trainer, done), begun, self._taken = prepared, self._taken, None
        self._learner.start_from(begun.start, begun.backlog(done), trainer)


def _is_unseen(change: Change) -> bool:
    """Whether only a fit would learn it. No label of a single round counts as such."""
    is_round = change.batch == 1 and change.old == NONE and change.source is not Source.HISTORY
    return not (is_round or change.takes_step)


class _Job(NamedTuple):
    stored: Graph
    added: Arrays
    start: Start
    classes: int
    options: Options

    @property
    def key(self) -> str:
        return self.start.key

    def run(self) -> bytes | None:
        live = LiveGraph(self.stored)
        live.load(self.added)
        return stored(_begun(live, self.start, self.classes, self.options, None))


def _begun(
    live: LiveGraph, start: Start, classes: int, options: Options, data: bytes | None
) -> Trainer:
    context = Context(live, start.version, classes, options.where)
    begin(trainer := new_trainer(context, options, start.version, start.counts), start, data)
    return trainer


def _prepared(
    graph: LiveGraph,
    start: Start,
    classes: int,
    options: Options,
    data: bytes,
    backlog: Backlog,
    done: int,
) -> tuple[Trainer, int]:
    work_off(trainer := _begun(graph, start, classes, options, data), backlog)
    # A first answer makes all that is made on demand.
    if len(unlabelled := np.flatnonzero(trainer.context.labels[: len(graph)] < 0)):
        trainer.predict(unlabelled[-1:])
    return trainer, done
