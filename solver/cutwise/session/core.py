"""A session's hold on its log: the one way to commit events, and recovery from the log."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from copy import copy
from dataclasses import replace
from itertools import groupby, islice
from threading import RLock
from typing import Protocol, Self, cast

import numpy as np

from cutwise.arrays import Ints, Mask
from cutwise.errors import Conflict
from cutwise.graph import Graph
from cutwise.learner import (
    FitStore,
    Learner,
    Options,
    RecentFits,
    RecordLearner,
    Source,
    learner_for,
)
from cutwise.limits import DEFAULT_LIMITS
from cutwise.live import places_without
from cutwise.log.events import (
    Added,
    Cancelled,
    Corrected,
    Event,
    Folded,
    GraphSet,
    Labelled,
    Predicted,
    Refit,
)
from cutwise.log.folder import FolderJournal
from cutwise.log.journal import Journal, MemoryJournal, OwnJournal, opening
from cutwise.log.state import NONE, State
from cutwise.monitoring import Tally
from cutwise.programs import Programs
from cutwise.selection import RecordSelector, Selector
from cutwise.session import snapshot
from cutwise.session.beliefs import Beliefs
from cutwise.session.conflicts import LogRewritten
from cutwise.session.game import Game, ProgramsFactory
from cutwise.session.reports import CurveCache, Reports
from cutwise.session.settings import Settings
from cutwise.session.snapshot import Captured

_LARGE_BATCH, _LABELS_AT_ONCE = 100, 100_000


class Unwritten(Protocol):
    """Commands that have been answered, and that the learner has taken, but not yet the log."""

    def enter(self, core: "Core") -> None:
        """Commit all of them that the log lacks. It can be tried again after Ctrl-C."""


class Core:
    """All that a session holds in memory, which is a cache of its journal.

    The parts of a session read `state` and `learner` within a `turn`, and change them by `commit`.
    """

    def __init__(
        self,
        settings: Settings,
        journal: Journal,
        saved: bytes | None = None,
        programs: ProgramsFactory = Programs,
        learner_type: type[Learner] = Learner,
        store: FitStore | None = None,
    ) -> None:
        self.requested, self.journal, self._store = settings, journal, store
        self.clock: Callable[[], float] = time.time
        self.limits = DEFAULT_LIMITS
        self.reviewable: Mask | None = None  # what the queue offers, if not all within `where`
        self.lock = RLock()
        self.is_private = False  # whether the journal is in memory, and has not been handed out
        self.unwritten: Unwritten | None = None  # until the next turn
        self.dirty = False  # while it may differ from the journal
        self._programs, self._learner_type = programs, learner_type
        self.load(saved)

    @classmethod
    def start(cls, graph: Graph, settings: Settings, learner_type: type[Learner] = Learner) -> Self:
        """With a new journal in memory."""
        journal = MemoryJournal()
        journal.keep(graph)
        experts = learner_for(graph, learner_type).EXPERTS
        journal.append([settings.on(graph, 0, time.time(), experts=experts)])
        core = cls(settings, journal, learner_type=learner_type)
        core.is_private = True
        return core

    def reading(self, journal: Journal) -> "Core":
        """Another core like this one, on that journal."""
        return Core(self.requested, journal, None, self._programs, self._learner_type, self.store)

    def turn(self) -> Self:
        """A context that holds the lock."""
        return self

    def __enter__(self) -> Self:
        """If Ctrl-C or a fault cut an update short, it first reads the log afresh."""
        self.lock.acquire()
        try:
            if self.unwritten:
                self._write(self.unwritten)
            if self.dirty or self.learner.interrupted:
                self.load(None)
        except BaseException:
            self.lock.release()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        try:
            if self._snapshot_due and not (self.dirty or self.learner.interrupted):
                self.keep_snapshot()
        finally:
            self.lock.release()

    def _write(self, unwritten: Unwritten) -> None:
        if was_cut_short := self.dirty:
            self.load(None)
        self.dirty = True
        unwritten.enter(self)
        self.unwritten, self.dirty = None, was_cut_short  # if so, the new learner lacks them

    def keep_snapshot(self) -> None:
        """A log in a folder gets one after each fold, so that a restart reads little of it."""
        self._snapshot_due = False
        if isinstance(self.journal, FolderJournal):
            # The command is in the log, and must not seem to have failed.
            with suppress(OSError, Conflict), self.writing():
                self.journal.keep_snapshot(self.snapshot())

    def writing(self) -> AbstractContextManager[None]:
        """For a change of several steps, between which no other process may write or erase."""
        if isinstance(self.journal, OwnJournal):
            return self.journal.writing(self.state.length)
        return nullcontext()

    def load(self, saved: bytes | None) -> None:
        """Read the journal, from the start or from where the snapshot `saved` was taken."""
        self.dirty, self._snapshot_due = True, False
        settings, journal = self.requested, self.journal
        if saved is None and isinstance(journal, FolderJournal):
            saved = journal.snapshot()
        # Its own start empty, so that an erasure leaves no old model in memory.
        self.store = RecentFits() if self._store is None else self._store
        loaded = (
            snapshot.load(saved, settings, journal, self._learner_type, self._options)
            if saved
            else None
        )
        if loaded is None:
            state = State(settings.classes, *opening(journal))
            kind = learner_for(state.graph.stored, self._learner_type)
            learner = kind(state.graph, len(state.classes), self._options(state))
            loaded = state, learner, Tally(learner)
        self.state, self.learner, self.tally = loaded
        self._checked_shares = self.state.samples.shares  # as the learner knows them
        self.game = Game(settings, self.state.setup, self.state.graph, self._programs)
        self._selector: Selector | RecordSelector | None = None
        self.curves = CurveCache()
        self._apply_all(journal.read(self.state.length))

    def _options(self, state: State) -> Options:
        options = self.requested.resolved(state.setup).learner_options(state.samples.shares)
        return replace(options, store=self.store)

    def snapshot(self) -> bytes:
        return self.capture().dump()

    def capture(self) -> Captured:
        return Captured(self.requested, self.journal, self.state, self.learner, self.summed())

    def summed(self) -> Tally:
        """The tally, with every event in its sums."""
        dirty, self.dirty = self.dirty, True
        self.tally.flush(self.state, self.learner)
        self.dirty = dirty
        return self.tally

    def use(self, journal: Journal) -> None:
        """Go on with a copy of the journal."""
        self.journal, self.is_private = journal, False
        self.keep_snapshot()

    def catch_up(self) -> None:
        # Read first: a journal that fails must not cost a reload.
        events = list(self.journal.read(self.state.length))
        if any(isinstance(event, GraphSet) and event.erasure for event in events):
            raise LogRewritten("A node has been erased from the log. Resume the session.")
        self._apply_all(events)

    @property
    def beliefs(self) -> Beliefs:
        return Beliefs(self)

    def selector(self) -> Selector | RecordSelector:
        if self._selector is None and isinstance(self.learner, RecordLearner):
            self._selector = RecordSelector(self.learner, self.beliefs, self.reviewable)
        elif self._selector is None and isinstance(self.learner, Learner):
            self._selector = Selector(self.learner, self.reviewable, beliefs=self.beliefs)
        assert self._selector
        return self._selector

    def candidates(self) -> Ints:
        """The unlabelled nodes within `where`."""
        return np.flatnonzero((np.asarray(self.state.labels) == NONE) & self.learner.among)

    def source_of(self, node: str, scored: bool) -> Source:
        """Where a node's first label would come from."""
        samples = self.state.samples
        if node in samples.holding:
            return Source.CHECK if samples.is_typical(node) else Source.PICK
        if node in self.state.leases:
            return Source.PICK
        return Source.ROUND if scored else Source.HISTORY

    def pass_on_shares(self) -> None:
        """Give the learner the shares that a check has found, unless the user gave some."""
        shares = self.state.samples.shares
        if shares is not self._checked_shares and not self.requested.shares:
            self.learner.set_shares(shares)
            self._checked_shares, self._selector = shares, None

    @property
    def reports(self) -> Reports:
        return Reports(self.state, self.game, self.journal, self.curves)

    def commit(self, events: Sequence[Event], learned: bool = False) -> None:
        """Have the journal keep `events`, and then apply them.

        With `learned`, the learner has their labels already, and the caller minds `dirty`.
        """
        if not events:
            return
        dirty, self.dirty = self.dirty, True
        try:
            self.journal.append(events)
        except Exception:
            self.dirty = dirty
            raise
        if learned:
            for event in events:
                self.tally.note(event, self.state, self.learner, self.journal)
                self.state.apply(event, self.journal)
        elif len(events) == 1:
            self._apply(events[0])
        else:
            self._apply_all(events)
        self.dirty = dirty

    @contextmanager
    def ahead_of_log(self) -> Iterator[Callable[[Sequence[Event]], None]]:
        """Gives a function that applies events, so that later ones can be decided from them.

        At the end the journal keeps all of them, or none.
        """
        self.dirty, applied = True, list[Event]()

        def apply(events: Sequence[Event]) -> None:
            applied.extend(events)
            for event in events:
                self._apply(event)

        yield apply
        self.journal.append(applied)
        self.dirty = False

    def _apply_all(self, events: Iterable[Event]) -> None:
        self.dirty = True
        for kind, group in groupby(events, self._batch_of):
            if kind is None:
                for event in group:
                    self._apply(event)
            else:
                while some := list(islice(group, _LABELS_AT_ONCE)):
                    self._apply_labels(cast("list[Labelled]", some))
        self.dirty = False

    def _batch_of(self, event: Event) -> object:
        """Alike for the labels of a large batch that can be applied together, and else None."""
        if type(event) is not Labelled or event.batch <= _LARGE_BATCH:
            return None
        alike = event.batch, event.credit is None, event.reviewer
        return None if self.state.is_held(event.node) else alike

    def _apply_labels(self, events: list[Labelled]) -> None:
        state, numbers, learner = self.state, self.state.class_numbers, self.learner
        nodes = state.graph.require([event.node for event in events])
        labels = np.array([numbers[event.label] for event in events])
        self.tally.note_labels(events, state, self.journal)
        state.apply_labels(events, nodes, labels, self.journal)
        batch, some = events[0].batch, slice(0, 0)
        for is_history, run in groupby(events, lambda event: event.prediction is None):
            times = [event.known for event in run]
            some = slice(some.stop, some.stop + len(times))
            if is_history and isinstance(learner, Learner):
                learner.learn_history(nodes[some], labels[some], batch)
                continue
            source = Source.HISTORY if is_history else Source.ROUND
            rows = zip(nodes[some].tolist(), labels[some].tolist(), times, strict=True)
            for node, label, known in rows:
                learner.learn(node, label, source, batch, known)

    def _apply(self, event: Event) -> None:
        state = self.state
        self.tally.note(event, state, self.learner, self.journal)
        if type(event) is Predicted:
            state.apply(event, self.journal)
        elif type(event) is Labelled:
            source = self.source_of(event.node, event.prediction is not None)
            state.apply(event, self.journal)
            node = state.graph.index(event.node)
            self.learner.learn(node, state.labels[node], source, event.batch, event.known)
            self.pass_on_shares()
        else:
            self._apply_other(event)

    def _apply_other(self, event: Event) -> None:
        state, old_graph, classes = self.state, self.state.graph, self.state.classes
        if isinstance(event, Folded):
            places = places_without(len(old_graph), old_graph.indices(event.left))
            unfolded = copy(old_graph)  # a fold replaces each part, and changes none
        state.apply(event, self.journal)
        if isinstance(event, Corrected):
            node = state.graph.index(event.node)
            self.learner.relabel(node, state.labels[node], event.batch, event.known)
            self.pass_on_shares()
        elif isinstance(event, Cancelled):
            self.pass_on_shares()
        elif isinstance(event, Added):
            self.learner.grow()
            self.game = self.game.on(state)
        elif isinstance(event, Folded):
            self.learner = self.learner.folded(places, unfolded)
            self.game, self._selector = self.game.on(state), None
            self._snapshot_due = True
            self.pass_on_shares()
        elif isinstance(event, Refit):
            self.learner.fits.follow(event.step, event.number)
            self._selector = None if event.step == "take over" else self._selector
        elif isinstance(event, GraphSet):
            if event.erasure:
                self.learner.after_erasure()
            if state.classes != classes or state.graph is not old_graph:
                self.curves = CurveCache(self.curves)
                moved = state.graph, state.graph.places_of(old_graph), len(state.classes)
                self.learner = self.learner.moved(*moved, self._options(state))
                self._checked_shares, self._selector = state.samples.shares, None
            self.game = self.game.on(state)
