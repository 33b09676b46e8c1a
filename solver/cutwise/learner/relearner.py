"""The default learner: beliefs that follow from the labels, and hardly from how they came."""

from __future__ import annotations

from array import array
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, ClassVar, Self, cast

import msgspec
import numpy as np
from msgspec.structs import replace

from cutwise.arrays import Arrays, Floats, Ints, Mask
from cutwise.graph import Graph, Where
from cutwise.learner import picking
from cutwise.learner.attributes import LiveTable
from cutwise.learner.blend import BlendModel, forget
from cutwise.learner.blocking import on_every_core
from cutwise.learner.ground import Ground, outgrown
from cutwise.learner.picks import Level
from cutwise.learner.protocol import NO_SHARES, Influence, Weight
from cutwise.learner.schedule import (
    DEGREE_BUCKETS,
    LARGE_BATCH,
    NONE,
    Act,
    Batch,
    Change,
    Schedule,
    learning_ranks,
    window,
)
from cutwise.learner.shares import Tilt, fit_tilt
from cutwise.learner.walks import EXPERTS, WalkModel
from cutwise.live import LiveGraph, Version

UNDO_DEPTH = 1_000  # changes
STAND_INS = 300
_PAGE = 128  # changes between two checkpoints


@dataclass
class _Page:
    """A run of changes, and the way back to before them."""

    checkpoint: Any  # the model's own kind
    schedule: bytes
    tilt: Tilt | None
    level: Level | None
    changes: list[Change] = field(default_factory=list)
    relearned: bool = False


class _Stored(msgspec.Struct):
    schedule: Schedule
    tilt: Tilt | None
    level: Level | None
    changes: list[Change]
    open: int
    made: Version


class Relearner:
    """A model, taught a list of changes as the `Schedule` says.

    To correct or withdraw a recent label edits that list, as if it had been right at once. The
    model catches up only when it is asked something, and then skips to the last relearning, so
    a run of changes costs one of those, and when it is asked makes no difference. Nor is a model
    made before then, so a graph that nobody asks about is never looked at.
    """

    VERSION: ClassVar[str] = "blend 3"
    EXPERTS: ClassVar[tuple[str, ...]] = EXPERTS

    def __init__(
        self,
        graph: Graph | LiveGraph,
        classes: int,
        shares: Mapping[int, float] = NO_SHARES,
        where: Where | None = None,
    ) -> None:
        if not 2 <= classes <= np.iinfo(np.int16).max:
            raise ValueError(f"The learner cannot tell {classes} classes apart.")
        self._live, self._classes = LiveGraph.of(graph), classes
        self._shares, self._where = shares, where
        self._schedule = Schedule.of([label in shares for label in range(classes)])
        self._labels = array("h", [NONE]) * len(self._live)  # with the waiting changes
        self._version = self._live.version  # the same
        self._waiting: list[Change] = []
        self._earlier: list[tuple[list[Change], Version]] = []  # those before each later version
        self._ground: Ground | None = None
        self._made = self._version  # that on which the model is, or is to be, made
        self._open = 0  # this many of the latest changes can still be edited
        self.interrupted = False
        self._restart(self._version)

    @property
    def among(self) -> Mask:
        return self._catch_up().among[: len(self._labels)]

    def terrain(self) -> tuple[picking.Ties, LiveTable]:
        table = self._catch_up().table
        return picking.Ties(*self._model.ties()), table

    def assess(self, node: int) -> tuple[Floats, Floats]:
        self._label_of(node)
        self._catch_up()
        return self._assess(node)

    def probabilities(self, nodes: Ints) -> Floats:
        if len(nodes):
            self._label_of(int(np.max(nodes)))
        self._catch_up()
        return self._levelled(self._tilted(*on_every_core(self._model.read, nodes)))

    def explain(self, node: int, limit: int) -> list[Influence]:
        self._catch_up()
        return self._model.explain(node, limit)

    def weigh(self, node: int, limit: int) -> list[Weight]:
        label = int(self.assess(node)[0].argmax())
        found = [each for each in self._model.weigh(node, label) if each.weight]
        return sorted(found, key=lambda each: -abs(each.weight))[:limit]

    def nearby(self, node: int, limit: int) -> Ints:
        self._catch_up()
        return self._model.nearby(node, limit)

    def learn(
        self, node: int, label: int, scored: bool = True, batch: int = 1, picked: bool = False
    ) -> None:
        if self._label_of(node) != NONE or not 0 <= label < self._classes:
            raise ValueError(f"Node {node} cannot take the new label {label}.")
        self._add(Change(int(node), NONE, int(label), scored, batch, picked))

    def learn_history(self, nodes: Ints, labels: Ints, batch: int) -> None:
        if not self._ends_in_relearning(len(nodes), batch):
            for node, label in zip(nodes.tolist(), labels.tolist(), strict=True):
                self.learn(node, label, False, batch)
            return
        self._label_of(nodes.min())
        taken = np.asarray(self._labels)[nodes] != NONE
        if taken.any() or not 0 <= labels.min() <= labels.max() < self._classes:
            raise ValueError("Some of the nodes cannot take their new labels.")
        last = int(nodes[-1]), NONE, int(labels[-1]), False, batch
        np.asarray(self._labels)[nodes] = labels
        self._add(Batch(*last, nodes=nodes[:-1], labels=labels[:-1]))

    def relabel(self, node: int, label: int, batch: int = 1) -> None:
        old = self._label_of(node)
        if old == NONE or not NONE <= label < self._classes:
            raise ValueError(f"Node {node} has no label to change to {label}.")
        node, label = int(node), int(label)
        back, last = self._last_change(node) if batch == 1 else (0, None)
        # To correct a label of a batch in its place would cost a relearning each time.
        if last is None or (last.batch > 1 and label not in (NONE, last.old)):
            return self._add(Change(node, old, label, False, batch))
        while len(self._waiting) < back:
            self._rewind()
        if label not in (NONE, last.old):
            self._waiting[-back], self._labels[node] = replace(last, new=label), label
            return
        del self._waiting[-back]
        self._open, self._labels[node] = self._open - 1, last.old
        if last.old != label:  # that was a correction, and the label itself is to go as well
            self.relabel(node, label)

    def play(
        self, nodes: Sequence[int], labels: Sequence[int], picked: Container[int] = ()
    ) -> tuple[Floats, Floats]:
        self._catch_up()
        shape = 0, len(EXPERTS) + bool(self._model.graph.attributes), self._model.classes
        found = [(np.empty(shape[::2]), np.empty(shape))]
        for node, label in zip(nodes, labels, strict=True):
            self.learn(node, label, True, 1, node in picked)
            if self._schedule.listed != NONE:  # which `_take` cannot follow through a block
                self._take([self._waiting.pop()], found)
        changes, self._waiting = self._waiting, []
        self._take(changes, found)
        probabilities, votes = map(np.concatenate, zip(*found, strict=True))
        return probabilities, votes

    def grow(self) -> None:
        before, self._version = self._version, self._live.version
        if before == self._version:
            return None
        self._labels.extend([NONE] * (self._version.nodes - before.nodes))
        if outgrown(self._made, before, self._version):
            return self._restart(self._version)
        if self._earlier and not self._waiting:
            self._waiting = self._earlier.pop()[0]
        self._earlier.append((self._waiting, self._version))
        self._waiting, self._open = [], 0

    def moved(self, graph: Graph | LiveGraph, places: Ints) -> Self:
        labels = np.array(self._labels)
        known = np.flatnonzero(labels != NONE)
        if ((nodes := np.asarray(places)[known]) < 0).any():
            raise ValueError("The learner's state does not fit a graph without its labelled nodes.")
        moved = type(self)(graph, self._classes, self._shares, self._where)
        np.asarray(moved._labels)[nodes] = labels[known]
        moved._schedule = msgspec.json.decode(msgspec.json.encode(self._schedule), type=Schedule)
        moved._earlier, moved._waiting = self._earlier, self._waiting
        moved._restart(moved._version)
        if self._live.stored is not moved._live.stored:
            forget(self._live.stored)
        return moved

    def set_shares(self, shares: Mapping[int, float]) -> None:
        self._restart(self._made)
        self._shares, self._schedule.steps = shares, not shares
        self._schedule.fixed = [label in shares for label in range(self._classes)]

    def state(self) -> Arrays:
        """The model as it was before the changes that can be edited, and those changes."""
        self._catch_up()
        first = self._pages[0] if self._pages else self._new_page()
        stored = _Stored(
            msgspec.json.decode(first.schedule, type=Schedule),
            first.tilt,
            first.level,
            [change for page in self._pages for change in page.changes],
            self._open,
            self._made,
        )
        state = self._model.state([page.checkpoint for page in self._pages])
        return {**state, "changes": np.frombuffer(msgspec.json.encode(stored), np.uint8)}

    @classmethod
    def restore(
        cls,
        graph: Graph | LiveGraph,
        classes: int,
        shares: Mapping[int, float],
        state: Arrays,
        where: Where | None = None,
    ) -> Self:
        try:
            stored = msgspec.json.decode(state["changes"].tobytes(), type=_Stored)
        except msgspec.DecodeError as error:
            raise ValueError(f"The learner's state does not fit: {error}.") from None
        learner = cls(graph, classes, shares, where)
        learner._made, learner._schedule = stored.made, stored.schedule
        model = learner._make_ground().model
        model.load(state)
        learner._labels = array("h", model.labels[: len(learner._labels)].tobytes())
        learner._tilt, learner._level = stored.tilt, stored.level
        for change in stored.changes:
            learner._add(change)
        learner._open = stored.open
        return learner

    @classmethod
    def warm_up(cls, attributes: bool = True) -> None:
        WalkModel.warm_up()
        picking.warm_up()
        if attributes:
            BlendModel.warm_up()

    # The graph

    def _restart(self, made: Version) -> None:
        """Let the model go. The next is made on that version, and learns the labels as they are."""
        for changes in (*(changes for changes, _ in self._earlier), self._waiting):
            for change in changes:
                if isinstance(change, Batch):
                    self._schedule.note_history(change.labels, change.labels[:0])
                self._schedule.note(change, None)
        self._schedule.restart()
        if self._ground and made != self._made:
            forget(self._ground.graph)
        self._ground, self._made, self._earlier, self._waiting = None, made, [], []
        self._start = self._version, np.array(self._labels)
        self._tilt: Tilt | None = None
        self._level: Level | None = None
        self._pages: list[_Page] = []
        self._open = 0

    def _make_ground(self) -> Ground:
        self._ground = ground = Ground(self._live, self._made, self._classes, self._where)
        self._model = ground.model
        ground.follow(self._start[0])
        return ground

    def _begin(self) -> Ground:
        ground, labels = self._make_ground(), self._start[1]
        known = np.flatnonzero(labels != NONE)
        self._model.count(known, labels[known])
        by_degree = np.bincount(ground.buckets(known), minlength=DEGREE_BUCKETS)
        self._schedule.degrees.counts = by_degree.tolist()
        self._set_stand_ins()
        if len(known):
            self._relearn(window(0), thorough=True)
        else:
            self._fit_tilt()
        return ground

    @property
    def _here(self) -> Ground:
        assert self._ground
        return self._ground

    # The list of changes

    def _label_of(self, node: int) -> int:
        if not 0 <= node < len(self._labels):
            raise IndexError(f"The graph has no node number {node}.")
        return self._labels[node]

    def _ends_in_relearning(self, count: int, batch: int) -> bool:
        """Whether so many new labels of a batch do, and none of them can be undone."""
        if count <= UNDO_DEPTH or batch <= UNDO_DEPTH:
            return False
        known = int(np.count_nonzero(np.asarray(self._labels) != NONE))
        return batch > LARGE_BATCH * (known + count)

    def _add(self, change: Change) -> None:
        self._waiting.append(change)
        self._labels[change.node] = change.new
        if change.batch > UNDO_DEPTH:
            self._open = 0
        elif self._open < UNDO_DEPTH:
            self._open += 1

    def _last_change(self, node: int) -> tuple[int, Change | None]:
        """The node's last change if that can still be edited, and how far back it is, from 1."""
        runs = [self._waiting, *(page.changes for page in reversed(self._pages))]
        latest = (change for run in runs for change in reversed(run))
        for back, change in zip(range(1, self._open + 1), latest, strict=False):
            if change.node == node:
                return back, change
        return 0, None

    def _new_page(self) -> _Page:
        schedule = msgspec.json.encode(self._schedule)
        return _Page(self._model.checkpoint(), schedule, self._tilt, self._level)

    def _rewind(self) -> None:
        page = self._pages.pop()
        self._model.rewind(page.checkpoint)
        self._schedule = msgspec.json.decode(page.schedule, type=Schedule)
        self._tilt, self._level = page.tilt, page.level
        self._waiting[:0] = page.changes

    def _catch_up(self) -> Ground:
        if not (ground := self._ground) or self._earlier:
            self.interrupted, earlier, self._earlier = True, self._earlier, []
            ground = ground or self._begin()
            for changes, version in earlier:
                self._pages.clear()
                if changes:
                    self._take(changes)
                ground.follow(version)
            self._pages.clear()
            self.interrupted = False
        if changes := self._waiting:
            self.interrupted, self._waiting = True, []
            closed = len(changes) - self._open
            if closed > 0:
                self._take(changes[:closed])
                self._pages.clear()
                del changes[:closed]
            self._take(changes)
            self.interrupted = False
        return ground

    # Teaching the model

    def _take(
        self, changes: list[Change], found: list[tuple[Floats, Floats]] | None = None
    ) -> None:
        """`found` gets what `assess` gave before each change. Without it, some can be skipped."""
        pages, model = self._pages, self._model
        if not pages or pages[-1].relearned or len(pages[-1].changes) >= _PAGE:
            kept = sum(len(page.changes) for page in pages) + len(changes)
            while pages and (kept := kept - len(pages[0].changes)) >= self._open:
                del pages[0]  # none of its changes can be edited any more
            pages.append(self._new_page())
        page = pages[-1]
        page.changes += changes
        model.record_in(page.checkpoint)

        schedule, ground, acts = self._schedule, self._here, []
        for change in changes:
            if type(change) is Batch:
                schedule.note_history(change.labels, ground.buckets(change.nodes))
            acts.append(schedule.note(change, ground.bucket(change.node)))
        start = 0
        self._set_stand_ins()
        if Act.RELEARN in acts:
            page.relearned = True
            if found is None:
                start = max(place for place, act in enumerate(acts) if act is Act.RELEARN)
                self._count(changes[:start])
        for act, group in groupby(acts[start:]):
            run = changes[start : start + len(list(group))]
            start += len(run)
            if act is Act.STEP:
                assessed = model.teach([each.node for each in run], [each.new for each in run])
                if found is not None:
                    found.append((self._levelled(assessed[0]), assessed[1]))
            elif found is None and act is Act.COUNT and not self._shares:
                self._count(run)
            else:
                for change in run:
                    self._take_one(change, act, found)

    def _take_one(
        self, change: Change, act: Act, found: list[tuple[Floats, Floats]] | None
    ) -> None:
        if found is not None:
            probabilities, votes = self._assess(change.node)
            found.append((probabilities[None], votes[None]))
        if act is Act.RELEARN:
            self._count([change])
            self._relearn(window(change.batch), thorough=not change.scored)
        elif act is Act.PICK:
            level = self._level or Level.even(self._model.classes, assumed=bool(self._tilt))
            probabilities = self._model.assess(change.node)[0][None]
            tilted = self._tilted(probabilities, self._model.pull()[None])
            self._level = level.after(tilted[0], change.new)
            self._model.teach([change.node], [change.new])
            if len(self._model.stand_ins):
                self._step_on_stand_ins(1)
        elif self._tilt and self._shares and self._here.among[change.node]:
            before = self._worth(change.node, change.old)
            self._count([change])
            self._tilt = self._tilt.after(self._worth(change.node, change.new) - before)
            if self._tilt.has_drifted(self._shares, self._here.population):
                self._fit_tilt()
        else:
            self._count([change])

    def _worth(self, node: int, label: int) -> Floats:
        """What a node adds to each class's known and expected nodes."""
        if label == NONE:
            return self._assess(node)[0]
        return np.where(np.arange(self._model.classes) == label, 1.0, 0.0)

    def _count(self, changes: list[Change]) -> None:
        for kind, group in groupby(changes, type):
            if kind is Change:
                some = list(group)
                self._model.count([each.node for each in some], [each.new for each in some])
            else:
                for each in cast("Iterator[Batch]", group):
                    nodes, labels = np.r_[each.nodes, each.node], np.r_[each.labels, each.new]
                    order = np.argsort(nodes)  # which spares cache misses
                    self._model.count(nodes[order], labels[order])

    def _relearn(self, steps: int, thorough: bool) -> None:
        model, ranks = self._model, self._here.ranks
        known = np.flatnonzero(model.labels != NONE)
        new = known[ranks[known] == 0]
        ranks[new] = learning_ranks(self._live.names(new))
        if len(known) > steps:
            known = known[np.argpartition(ranks[known], -steps)[-steps:]]
        model.relearn(known[np.argsort(ranks[known], kind="stable")], thorough)
        if len(model.stand_ins):
            self._step_on_stand_ins(min(max(len(known), STAND_INS), 3 * STAND_INS))
        self._fit_tilt()

    def _set_stand_ins(self) -> None:
        """A list and its suspects hold no ordinary node, so random ones stand in for those."""
        wanted = self._schedule.listed != NONE and not self._shares
        self._model.stand_ins = self._here.shuffled[:STAND_INS] if wanted else np.empty(0, np.int64)

    def _step_on_stand_ins(self, count: int) -> None:
        """On others than the fitted models have seen, as if they were of the first class."""
        first = STAND_INS + int(self._model.counts.sum())
        nodes = self._here.shuffled.take(range(first, first + count), mode="wrap")
        self._model.suppose(nodes[self._model.labels[nodes] == NONE], 0)

    def _fit_tilt(self) -> None:
        self._tilt = fit_tilt(self._model, self._shares, self._schedule.listed, self._here.among)
        self._level = None

    def _assess(self, node: int) -> tuple[Floats, Floats]:
        probabilities, votes = self._model.assess(node)
        if self._tilt or self._level:
            tilted = self._tilted(probabilities[None], self._model.pull()[None])
            probabilities = self._levelled(tilted)[0]
        return probabilities, votes

    def _tilted(self, probabilities: Floats, pulls: Floats) -> Floats:
        if not self._tilt:
            return probabilities
        if self._shares:
            return self._tilt.apply(probabilities, pulls)
        return self._tilt.fading(probabilities, pulls, self._model.counts)

    def _levelled(self, probabilities: Floats) -> Floats:
        return self._level.apply(probabilities) if self._level else probabilities
