"""A session's hold on its log: the one way to commit events, and recovery from the log."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby, islice
from threading import RLock
from typing import ClassVar, Self, cast

import numpy as np

from cutwise.arrays import Ints
from cutwise.graph import Graph
from cutwise.learner import DEFAULT_LEARNER, Learner, learning_ranks
from cutwise.live import LiveGraph
from cutwise.log.events import Added, Corrected, Event, GraphSet, Labelled
from cutwise.log.journal import Journal, opening
from cutwise.log.state import NONE, State
from cutwise.programs import Programs
from cutwise.session import snapshot
from cutwise.session.conflicts import LogRewritten
from cutwise.session.curve import CurveCache
from cutwise.session.game import Game, ProgramsFactory
from cutwise.session.queue import Ranking
from cutwise.session.settings import Settings

_LARGE_BATCH, _LABELS_AT_ONCE = 100, 100_000


class Core:
    """All that a session holds in memory, which is a cache of its journal."""

    learner_type: ClassVar[type[Learner]] = DEFAULT_LEARNER

    @classmethod
    def resume(
        cls,
        settings: Settings,
        journal: Journal,
        saved: bytes | None = None,
        programs: ProgramsFactory = Programs,
    ) -> Self:
        """Go on from a journal whose first event is `settings.on(graph, 0, time)`.

        `saved` is a `snapshot()` of that session, which spares reading the log up to there.
        """
        session = cls.__new__(cls)
        session._open(settings, journal, saved, programs)
        return session

    def _open(
        self,
        settings: Settings,
        journal: Journal,
        saved: bytes | None,
        programs: ProgramsFactory,
    ) -> None:
        self.requested = settings
        self.journal = journal
        self.clock: Callable[[], float] = time.time
        self._programs = programs
        self._lock = RLock()
        self._load(saved)

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """Hold the lock. If Ctrl-C or a fault cut an update short, first read the log afresh."""
        with self._lock:
            if self._torn or self._learner.interrupted:
                self._load(None)
            yield

    def _load(self, saved: bytes | None) -> None:
        self._torn = True
        settings, journal = self.requested, self.journal
        loaded = snapshot.load(saved, settings, journal, self.learner_type) if saved else None
        if loaded is None:
            state = State(settings.classes, *opening(journal))
            loaded = state, self._new_learner(state)
        self._state, self._learner = loaded
        self._checked_shares = self._state.samples.shares  # as the learner knows them
        self._game = Game(settings, self._state.setup, self._state.graph, self._programs)
        self._ranking: Ranking | None = None
        self._curves = CurveCache(journal, self._game_for)
        self._apply_all(journal.read(self._state.length))

    def _new_learner(self, state: State) -> Learner:
        """One that has the state's labels as a single batch of history."""
        settings, known = self.requested.resolved(state.setup), state.known()
        shares = settings.numbered_shares or state.samples.shares
        learner = self.learner_type(state.graph, len(state.classes), shares, settings.where)
        known = known[np.argsort(learning_ranks(state.graph.names(known)), kind="stable")]
        learner.learn_history(known, np.asarray(state.labels)[known], len(known))
        return learner

    @property
    def graph(self) -> Graph:
        """The graph as it is now. After a change that is a new one, which takes time to build."""
        with self._lock:
            return self._state.graph.frozen()

    @property
    def live(self) -> LiveGraph:
        """The stored graph and what was added to it. It changes in place: only read it."""
        return self._state.graph

    @property
    def calibrated(self) -> bool:
        """False if neither the labels nor `shares` tell how common each class is."""
        with self._turn():
            return self._calibrated()

    @property
    def log_length(self) -> int:
        with self._turn():
            return self._state.length

    def snapshot(self) -> bytes:
        with self._turn():
            return snapshot.dump(self.requested, self.journal, self._state, self._learner)

    def catch_up(self) -> None:
        """Apply what others have added to the journal."""
        with self._turn():
            # Read first: a journal that fails must not cost a reload.
            events = list(self.journal.read(self.log_length))
            if any(isinstance(event, GraphSet) and event.erasure for event in events):
                raise LogRewritten("A node has been erased from the log. Resume the session.")
            self._apply_all(events)

    def _candidates(self) -> Ints:
        """The unlabelled nodes within `where`."""
        return np.flatnonzero((np.asarray(self._state.labels) == NONE) & self._learner.among)

    def _calibrated(self) -> bool:
        if self._state.samples.shares and not self.requested.shares:
            return True
        given, skewed = self._game.settings.shares or {}, self._state.skewed_classes()
        return not set(skewed).difference(given) or len(given) >= len(self._state.classes) - 1

    def _pass_on_shares(self) -> None:
        """Give the learner the shares that a check has found, unless the user gave some."""
        shares = self._state.samples.shares
        if shares is not self._checked_shares and not self.requested.shares:
            self._learner.set_shares(shares)
            self._checked_shares, self._ranking = shares, None

    def _game_for(self, state: State) -> Game:
        game = self._game
        if (state.setup, state.graph, state.graph.reshaped) == (
            game.setup,
            game.graph,
            game.reshaped,
        ):
            return game
        return Game(self.requested, state.setup, state.graph, self._programs)

    def _commit(self, events: Sequence[Event], learned: bool = False) -> None:
        """Have the journal keep `events`, and then apply them.

        With `learned`, the learner has their labels already, and the caller minds `_torn`.
        """
        if not events:
            return
        torn, self._torn = self._torn, True
        try:
            self.journal.append(events)
        except Exception:
            self._torn = torn
            raise
        if learned:
            for event in events:
                self._state.apply(event, self.journal)
        else:
            self._apply_all(events)
        self._torn = torn

    def _apply_all(self, events: Iterable[Event]) -> None:
        self._torn = True
        for kind, group in groupby(events, self._kind_of_history):
            if kind is None:
                for event in group:
                    self._apply(event)
            else:
                while some := list(islice(group, _LABELS_AT_ONCE)):
                    self._apply_history(cast("list[Labelled]", some))
        self._torn = False

    def _kind_of_history(self, event: Event) -> object:
        """Alike for the labels of a large batch that can be applied together, and else None."""
        if (
            type(event) is Labelled
            and event.batch > _LARGE_BATCH
            and not (event.prediction or event.credit or event.slack)
            and self._state.is_untouched(event.node)
        ):
            return event.batch, event.credit, event.reviewer
        return None

    def _apply_history(self, events: list[Labelled]) -> None:
        state, numbers = self._state, self._state.class_numbers
        nodes = state.graph.indices([event.node for event in events])
        if (unknown := nodes < 0).any():
            state.graph.index(events[unknown.argmax()].node)
        labels = np.array([numbers[event.label] for event in events])
        state.apply_labels(nodes, labels, events[-1])
        self._learner.learn_history(nodes, labels, events[-1].batch)
        self._note_changes(nodes)

    def _note_changes(self, nodes: Ints) -> None:
        if self._ranking:
            for node in nodes.tolist():
                self._ranking.note_change(node)

    def _apply(self, event: Event) -> None:
        state, old_graph, classes = self._state, self._state.graph, self._state.classes
        picked = isinstance(event, Labelled) and state.is_pick(event.node)
        state.apply(event, self.journal)
        if isinstance(event, (Labelled, Corrected)):
            node = state.graph.index(event.node)
            if isinstance(event, Labelled):
                scored = event.prediction is not None
                self._learner.learn(node, state.labels[node], scored, event.batch, picked)
            else:
                self._learner.relabel(node, state.labels[node], event.batch)
            if self._ranking:
                self._ranking.note_change(node)
            self._pass_on_shares()
        elif isinstance(event, Added):
            self._learner.grow()
            if state.graph.reshaped != self._game.reshaped:
                self._game = self._game_for(state)
        elif isinstance(event, GraphSet):
            if state.classes != classes:
                self._learner = self._new_learner(state)
                self._checked_shares = state.samples.shares
            elif state.graph is not old_graph:
                self._learner = self._learner.moved(state.graph, state.graph.places_of(old_graph))
            self._game = self._game_for(state)
            self._ranking = None
