"""The learner that a session holds: it takes labels, and answers with probabilities."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import ClassVar, Self

import msgspec
import numpy as np

from cutwise.arrays import Arrays, Floats, Ints, Mask, json_part, nested, part_of
from cutwise.graph import Graph
from cutwise.learner.context import (
    Context,
    LabelState,
    cannot_follow,
    forget,
    is_ageing,
    outgrown,
    paying_rows,
)
from cutwise.learner.features.walks.arrays import EXPERTS
from cutwise.learner.features.walks.influence import Influence
from cutwise.learner.fits import Fits
from cutwise.learner.labels import NONE, Change, Counts, Labels, Source
from cutwise.learner.models.attribution import Weight, attributions
from cutwise.learner.options import Options
from cutwise.learner.parallel import on_every_core
from cutwise.learner.training.start import Backlog, Start, begin, new_trainer, stored, work_off
from cutwise.learner.training.trainer import Trainer
from cutwise.learner.training.undo import UndoLog
from cutwise.live import LiveGraph, Version


class _Head(msgspec.Struct):
    made: Version
    changes: list[Change]
    open: int


class Learner:
    """Its answers follow, bit for bit, from the labels given to it: looking changes nothing.

    It catches up with the labels only when it is asked something, so a run of changes is paid for
    once, and a graph that nobody asks about is never read. Nodes and classes are indices. It has
    one caller at a time, and never sees the session's seed.

    A fold numbers the nodes anew, which no model survives. So while fits are deferred, the learner
    from before the fold answers as its `_predecessor`, until the next fit takes over.
    """

    VERSION: ClassVar[str] = "stack 6"  # another for every change in its answers or in `state`
    EXPERTS: ClassVar[tuple[str, ...]] = EXPERTS  # the names of its first rows of votes

    def __init__(
        self, graph: Graph | LiveGraph, classes: int, options: Options | None = None
    ) -> None:
        if not 2 <= classes <= np.iinfo(np.int16).max:
            raise ValueError(f"The learner cannot tell {classes} classes apart.")
        self.live, self.classes, self.options = LiveGraph.of(graph), classes, options or Options()
        self._labels, self._undo = Labels(len(self.live), classes), UndoLog(self.options.training)
        self._version = self._made = self.live.version  # now, and that of the context
        self._context: Context | None = None
        self._trainer: Trainer | None = None
        self._calibrated: bool | None = None
        self.changes = 0  # which rises whenever the answers may have changed
        self._catching_up = False
        self._backlog: Backlog = []
        self._predecessor: Learner | None = None
        self.fits = Fits(self)
        self._restart()

    # Asking

    @property
    def context(self) -> Context:
        """The graph and the labels as of now. It is another after many changes to the graph."""
        return self._catch_up().context

    @property
    def among(self) -> Mask:
        """The nodes within `where`."""
        return self.context.among[: self._version.nodes]

    @property
    def calibrated(self) -> bool:
        """Whether the labels and the assumptions tell how common each class is."""
        if self._calibrated is None:
            self._calibrated = self.options.assumptions.calibrated(self._labels.counts)
        return self._calibrated

    @property
    def interrupted(self) -> bool:
        """Whether Ctrl-C or a fault cut it short while it caught up."""
        return self._catching_up or bool(self._predecessor and self._predecessor.interrupted)

    def notes(self, classes: Sequence[str]) -> tuple[str, ...]:
        return self.options.assumptions.notes(self._labels.counts, classes, self._version.nodes)

    def assess(self, nodes: Sequence[int]) -> tuple[Floats, Floats]:
        """Unlabelled nodes' probabilities [node, class], and the votes [node, expert, class].

        With attributes, one more row is the vote of a model on those alone: all 0 if it has none.
        """
        for node in nodes:
            self._label_of(node)
        if old := self._predecessor:
            return old.assess(old.live.places_of(self.live, np.array(nodes)).tolist())
        return self._catch_up().predict(nodes)

    def probabilities(self, nodes: Ints) -> Floats:
        """[node, class]: exactly what `assess` gives."""
        if not len(nodes):
            return np.empty((0, self.classes))
        self._label_of(int(np.min(nodes)))
        self._label_of(int(np.max(nodes)))
        if old := self._predecessor:
            return old.probabilities(old.live.places_of(self.live, nodes))
        trainer = self._catch_up()
        return on_every_core(lambda some: trainer.predict(some)[0], nodes)

    def explain(self, node: int, limit: int) -> list[Influence]:
        """Up to `limit` labels that weigh most in a node's probabilities, heaviest first."""
        self._label_of(node)
        return self.context.walks[0].explain(int(node), limit)

    def weigh(self, node: int, limit: int) -> list[Weight]:
        """Up to `limit` attributes and relations that weigh most there, for or against."""
        if old := self._predecessor:
            return old.weigh(old.live.index(self.live.name(node)), limit)
        label, trainer = int(self.assess([node])[0].argmax()), self._catch_up()
        found = [x for x in attributions(trainer.stack, trainer.context, node, label) if x.weight]
        return sorted(found, key=lambda each: -abs(each.weight))[:limit]

    def nearby(self, node: int, limit: int) -> Ints:
        """Up to `limit` unlabelled nodes that a label on `node` moves most, strongest first."""
        self._label_of(node)
        return self.context.walks[0].nearby(int(node), limit)

    # Teaching

    def learn(
        self,
        node: int,
        label: int,
        source: Source = Source.ROUND,
        batch: int = 1,
        time: float | None = None,
    ) -> None:
        """Take a new label, from a command that changed `batch` labels. Its `time` is not used."""
        self._take(self._new_label(node, label, source, batch), self._undo.add)

    def learn_history(self, nodes: Ints, labels: Ints, batch: int) -> None:
        """`learn` each of these as history. A large batch is relearned in one piece."""
        parameters, known = self.options.training, sum(self._labels.counts.labels) + len(nodes)
        large = batch > max(parameters.undo_depth, parameters.large_batch * known)
        large = large and not self.fits.deferring
        for node, label in zip(nodes.tolist(), labels.tolist(), strict=True):
            change = self._new_label(node, label, Source.HISTORY, batch)
            if not large:
                self._take(change, self._undo.add)
        if large:
            self._restart(batch)

    def relabel(self, node: int, label: int, batch: int = 1, time: float | None = None) -> None:
        """Correct a known label, or withdraw it with -1."""
        if self._label_of(node) == NONE or not NONE <= label < self.classes:
            raise ValueError(f"Node {node} has no label to change to {label}.")
        if old := self._predecessor:
            self._pass_on(old.relabel, old.live.index(self.live.name(node)), label, batch)
        self.changes, self._calibrated = self.changes + 1, None
        self._take(self._labels.replace(int(node), int(label), batch), self._undo.amend)

    def play(
        self,
        nodes: Sequence[int],
        labels: Sequence[int],
        sources: Mapping[int, Source] | None = None,
    ) -> tuple[Floats, Floats]:
        """`assess` and then `learn` each node in turn. Gives what `assess` gave, stacked.

        `sources` has those of the nodes whose labels are not from ordinary rounds.
        """
        trainer, sources = self._catch_up(), sources or {}
        experts = len(EXPERTS) + bool(trainer.context.graph.attributes)
        found = [(np.empty((0, self.classes)), np.empty((0, experts, self.classes)))]
        singly = self._predecessor is not None
        for node, label in zip(nodes, labels, strict=True):
            if singly:
                found.append(self.assess([node]))
            self.learn(node, label, sources.get(node, Source.ROUND))
        if not singly:
            self._undo.flush(trainer, found)
        probabilities, votes = map(np.concatenate, zip(*found, strict=True))
        return probabilities, votes

    # Changing the graph or the assumptions. None of these can be undone, nor the labels before.

    def grow(self) -> None:
        """Take note that its live graph has changed."""
        before, self._version = self._version, self.live.version
        if before == self._version:
            return
        self.changes += 1
        self._labels.extend(self._version.nodes - before.nodes)
        self.fits.note_graph(now := self._version)
        if (
            cannot_follow(self._made, now)
            if self.fits.deferring
            else outgrown(self._made, before, now, self._paying_rows())
        ):
            self._drop_context(now)
            self._renew()
            return
        changes = self._undo.close()
        if self._backlog and not changes:
            changes = self._backlog.pop()[0]
        self._backlog.append((changes, self._version))
        if old := self._predecessor:
            old.live.follow(self.live, before)
            self._pass_on(old.grow)

    def set_shares(self, shares: Mapping[int, float]) -> None:
        assumptions = replace(self.options.assumptions, shares=shares)
        self.options, self._calibrated = replace(self.options, assumptions=assumptions), None
        self._restart()

    def moved(self, graph: Graph | LiveGraph, places: Ints, classes: int, options: Options) -> Self:
        """A new learner with these labels, on a graph in which node i of the old is `places[i]`."""
        moved = type(self)(graph, classes, options)
        moved._labels.load(self._labels.state(), places)
        moved._restart()
        if self.live.stored is not moved.live.stored:
            forget(self.live.stored)
        return moved

    def folded(self, places: Ints, unfolded: LiveGraph) -> Self:
        """The same, after its own graph was folded. No labelled node has left that."""
        if self._context:
            forget(self._context.graph)
        moved = self.moved(self.live, places, self.classes, self.options)
        if self.options.sliding:
            moved._renew()
        # If folds come faster than fits, a request has to wait, or no fit would ever take over.
        serves = self.fits.deferring and moved.fits.is_slow and not self._predecessor
        # A negative row that was part of a stored sum is on its own after the fold.
        if serves and unfolded.version.signed >= self.live.version.signed:
            moved.fits.deferring, moved._predecessor = True, self
            self.live = unfolded
            if self._context:
                self._context.move_to(unfolded)
        return moved

    def after_erasure(self) -> None:
        """Give up a fit that has begun, since it may have seen the erased node."""
        self.fits.follow("wait", 0)

    # For its `fits`

    @property
    def counts(self) -> Counts:
        return self._labels.counts

    @property
    def is_stale(self) -> bool:
        """As far as it has caught up. Whoever has not asked yet waits for the first fit anyway."""
        if self._predecessor:
            return True
        if not (trainer := self._trainer):
            return False
        return trainer.is_stale or is_ageing(self._made, self._version, self._paying_rows())

    def start_now(self, batch: int, thorough: bool = True) -> Start:
        labels = self._labels
        columns = np.array(labels.classes), np.array(labels.picked_at)
        return Start(self._version, *columns, copy.deepcopy(labels.counts), batch, thorough)

    def start_from(self, start: Start, backlog: Backlog, trainer: Trainer | None = None) -> None:
        """Go on with new features as of `start`, or with a `trainer` that has begun there."""
        self._drop_context(start.version)
        self._undo.close()
        self._start, self._backlog, self._trainer = start, backlog, trainer
        self.changes, self._predecessor = self.changes + 1, None
        if trainer:
            self._context = trainer.context
            trainer.context.move_to(self.live)

    def stop_deferring(self) -> None:
        if self._predecessor:
            self._renew()

    # Saving

    def state(self) -> Arrays:
        """All that `load` needs, with no Python objects in it."""
        trained, labels, changes = self._undo.oldest(trainer := self._catch_up())
        deferred = (
            {"models": trainer.models(trained), **self.fits.state()} if self.fits.deferring else {}
        )
        old = self._predecessor
        return nested(
            fits=deferred,
            predecessor=nested(live=old.live.state(), learner=old.state()) if old else {},
            head={"json": json_part(_Head(self._made, changes, self._undo.open))},
            labels=self._labels.state(),
            context=labels._asdict(),
            trainer=trained,
        )

    def load(self, state: Arrays) -> None:
        """Make a new learner go on as the giver of `state` would, on the same graph."""
        head = msgspec.json.decode(state["head.json"].tobytes(), type=_Head)
        self._labels.load(part_of(state, "labels"))
        self._made, self._calibrated = head.made, None
        self._trainer = trainer = self._new_trainer(self._version, self._labels.counts)
        trainer.context.restore(LabelState(**part_of(state, "context")))
        trainer.load(part_of(state, "trainer"))
        self._undo.waiting, self._undo.open = head.changes, head.open
        if deferred := part_of(state, "fits"):
            self.fits.load(deferred)
            trainer.stack.adopt(deferred["models"].tobytes())
        if old := part_of(state, "predecessor"):
            (unfolded := LiveGraph(self.live.stored)).load(part_of(old, "live"))
            self._predecessor = type(self)(unfolded, self.classes, self.options)
            self._predecessor.load(part_of(old, "learner"))

    # Catching up

    def _label_of(self, node: int) -> int:
        if not 0 <= node < self._version.nodes:
            raise IndexError(f"The graph has no node number {node}.")
        return self._labels.classes[node]

    def _new_label(self, node: int, label: int, source: Source, batch: int) -> Change:
        if self._label_of(node) != NONE or not 0 <= label < self.classes:
            raise ValueError(f"Node {node} cannot take the new label {label}.")
        if old := self._predecessor:
            self._pass_on(old.learn, old.live.index(self.live.name(node)), label, source, batch)
        self.changes, self._calibrated = self.changes + 1, None
        return self._labels.add(int(node), int(label), source, batch)

    def _take(self, change: Change, enter: Callable[[Change], None]) -> None:
        change.deferred = self.fits.deferring
        enter(change)
        if change.deferred and self.fits.note(change):
            self._restart(change.batch)

    def _pass_on(self, change: Callable[..., None], *arguments: object) -> None:
        """If the predecessor would have to start again after this, a fit of its own is better."""
        assert self._predecessor
        start = self._predecessor._start
        change(*arguments)
        if self._predecessor._start is not start:
            self._renew()

    def _restart(self, batch: int = 0, thorough: bool = True) -> None:
        """Let the trainer go. The next one learns the labels as they are now."""
        self._start, self._trainer = self.start_now(batch, thorough), None
        self._backlog, self._predecessor = [], None
        self._undo.close()
        self.fits.note_restart()
        self.changes += 1

    def _renew(self) -> None:
        """A stream of rounds outgrows one context after another, and refits soon anyway."""
        counts = self._labels.counts
        self._restart(thorough=2 * counts.total(Source.ROUND) <= sum(counts.labels))

    def _paying_rows(self) -> int:
        """0 until a window has begun to slide."""
        slides = self.options.sliding and (self.live.folded or self.live.garbage)
        return paying_rows(sum(self._labels.counts.labels)) if slides else 0

    def _drop_context(self, version: Version) -> None:
        """The next one is made on this version."""
        if self._context and version != self._made:
            forget(self._context.graph)
        self._context, self._made = None, version

    def _new_trainer(self, version: Version, counts: Counts) -> Trainer:
        options = self.options
        self._context = self._context or Context(self.live, self._made, self.classes, options.where)
        return new_trainer(self._context, options, version, counts)

    def _catch_up(self) -> Trainer:
        self._catching_up = True
        if not (trainer := self._trainer):
            start = self._start
            data = self.options.store.fit(start.key) if start.key else None
            self._trainer = trainer = self._new_trainer(start.version, start.counts)
            if self._predecessor:  # then it only serves those who ask for the `context`
                trainer.take_labels(start.labels, start.picked_at)
            else:
                begin(trainer, start, data)
            if start.key and not data and (data := stored(trainer)):
                self.options.store.keep_fit(start.key, data)
        if self._backlog:
            work_off(trainer, self._backlog)
            self._backlog = []
        if self._undo.waiting:
            self._undo.flush(trainer)
        self._catching_up = False
        return trainer
