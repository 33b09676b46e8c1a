"""A session: settings and a log of events on a graph."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from threading import RLock
from typing import Any, TextIO

import numpy as np

from cutwise.errors import Conflict, InvalidInput
from cutwise.graph import Graph
from cutwise.learner.walks import Learner
from cutwise.log.events import Corrected, Event, GraphSet, Labelled, Predicted, Released
from cutwise.log.journal import Journal, MemoryJournal, opening
from cutwise.log.state import NONE, State
from cutwise.programs import Programs
from cutwise.session import decide, snapshot, views
from cutwise.session.curve import CurveCache
from cutwise.session.export import write_log, write_scores
from cutwise.session.fast_forward import BLOCK, play_block
from cutwise.session.game import Game, ProgramsFactory
from cutwise.session.queue import Ranking
from cutwise.session.results import (
    Belief,
    Curve,
    Explanation,
    LabelCounts,
    Lease,
    Outcome,
    Prediction,
    RegretReport,
)
from cutwise.session.settings import Settings
from cutwise.values import LabelRows, Name, as_count, shown

DEFAULT_LEASE_SECONDS = 900.0
_REPLACE = "Set `replace` to correct it."


class Session:
    """Predicts nodes, learns their labels and keeps the books. Threads may share one.

    `Session(graph, classes=..., rule=..., K=..., cut_fraction=..., solver=..., solve=...,
    tolerance=..., seed=...)` starts one in memory. Every command decides on events, has the
    journal keep them, and only then applies them, so a command that raises changes nothing.
    """

    def __init__(self, graph: Graph, **settings: Any) -> None:
        _check_graph(graph)
        checked = Settings.of(**settings)
        journal = MemoryJournal()
        journal.keep(graph)
        journal.append([checked.on(graph, 0, time.time())])
        self._open(checked, journal, None, Programs)

    @classmethod
    def resume(
        cls,
        settings: Settings,
        journal: Journal,
        saved: bytes | None = None,
        programs: ProgramsFactory = Programs,
    ) -> Session:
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
        self._curves = CurveCache(journal, self._game_for)
        self._load(saved)

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """Hold the lock. If Ctrl-C or a fault cut an update short, first read the log afresh."""
        with self._lock:
            if self._torn:
                self._load(None)
            yield

    def _load(self, saved: bytes | None) -> None:
        self._torn = True
        settings, journal = self.requested, self.journal
        loaded = snapshot.load(saved, settings.classes, journal.graph) if saved else None
        if loaded is None:
            state = State(settings.classes, *opening(journal))
            loaded = state, Learner(state.graph, len(settings.classes))
        self._state, self._learner = loaded
        self._game = Game(settings, self._state.setup, self.graph, self._programs)
        self._ranking: Ranking | None = None
        self._apply_all(journal.read(self._state.length))

    @property
    def graph(self) -> Graph:
        return self._state.graph

    @property
    def settings(self) -> Settings:
        """The settings as resolved on the current graph; `requested` has them as given."""
        return self.requested.resolved(self._state.setup)

    @property
    def classes(self) -> tuple[str, ...]:
        return self.requested.classes

    @property
    def K(self) -> float:
        return self._state.setup.K

    @property
    def log_length(self) -> int:
        with self._turn():
            return self._state.length

    # Predicting and labelling

    def predict(self, node: Name, programs: bool = False, peek: bool = False) -> Prediction:
        """Answer for an unlabelled node; until a label changes, always with the same answer.

        `programs` solves the pair even if the rule has no need of it. `peek` records nothing.
        """
        return self.predict_many([node], programs, peek)[0]

    def predict_many(
        self, nodes: Iterable[Name], programs: bool = False, peek: bool = False
    ) -> list[Prediction]:
        """Predict each node, all or nothing."""
        with self._turn():
            state = self._state
            indices = [decide.unlabelled(state, node) for node in _listed(nodes)]
            programs = programs and len(state.classes) == 2
            current, new = self._decide_predictions(indices, programs)
            extra = {
                node: self._game.playouts.pair(state, node)
                for node, event in current.items()
                if programs and not event.programs
            }
            if not peek:
                self._commit(new)
            return [views.prediction(state, current[i], extra.get(i), peek) for i in indices]

    def reveal(
        self, node: Name, label: Name, replace: bool = False, prediction: int | None = None
    ) -> Outcome:
        """Give a node's true label. It scores `prediction`, by default the node's latest."""
        with self._turn():
            state = self._state
            index, number = state.graph.index(node), decide.class_number(state, label)
            known = state.labels[index]
            if known == NONE:
                new = [(index, number)]
                self._commit(decide.new_labels(state, self._game, new, self.clock(), prediction))
            elif known != number:
                if not replace:
                    decide.check_label(state, index, label, _REPLACE)
                self._correct(index, number)
            return views.outcome(state, index, changed=known != number)

    def reveal_many(self, labels: LabelRows, replace: bool = False) -> LabelCounts:
        """Give `(node, label)` rows or a mapping, all or nothing. Their order does not matter."""
        with self._turn():
            state, now = self._state, self.clock()
            rows = decide.checked_batch(state, labels)
            new = [row for row in rows if state.labels[row[0]] == NONE]
            other = [row for row in rows if state.labels[row[0]] not in (NONE, row[1])]
            if other and not replace:
                decide.check_label(state, other[0][0], state.classes[other[0][1]], _REPLACE)
            added = decide.new_labels(state, self._game, new, now)
            corrected = [
                decide.correction(state, self.journal, node, label, number, now)
                for number, (node, label) in enumerate(other, state.length + len(added))
            ]
            self._commit([*added, *corrected])
            scored = sum(event.prediction is not None for event in added)
            return LabelCounts(len(new), scored, len(other), len(rows) - len(new) - len(other))

    def play(self, rows: LabelRows) -> list[Predicted]:
        """`predict` and then `reveal` each `(node, label)` row, faster. Gives the predictions.

        Each round counts on its own: those before a failed solve stay.
        """
        with self._turn():
            rounds, played = decide.checked_rounds(self._state, rows), list[Predicted]()
            parts = self._state, self._game, self._learner, self.journal
            self._ranking = None
            self._torn = True  # while the learner may be ahead of the log
            for start in range(0, len(rounds), BLOCK):
                block = rounds[start : start + BLOCK]
                played += play_block(*parts, block, self.requested.seed, self.clock)
            self._torn = False
            return played

    def withdraw(self, node: Name, label: Name | None = None) -> Outcome:
        """Take a label back. Its round no longer counts, and the node can be predicted again.

        With `label`, one that has since been corrected to another is left alone.
        """
        with self._turn():
            index = self.graph.index(node)
            if known := self._state.labels[index] != NONE:
                if label is not None:
                    way_out = "Leave `label` out to withdraw it all the same."
                    decide.check_label(self._state, index, label, way_out)
                self._correct(index, NONE)
            return views.outcome(self._state, index, changed=known)

    def move(self, graph: Graph) -> None:
        """Go on with another graph, which must hold every labelled node."""
        _check_graph(graph)
        with self._turn():
            if graph.id != self.graph.id:
                event = decide.move(self._state, self._game, self.requested, graph, self.clock())
                self.journal.keep(graph)
                self._commit([event])

    # Reviewing

    def queue(self, label: Name | None = None, limit: int = 20) -> list[Belief]:
        """The unlabelled, unleased nodes most likely to be `label`, or else the least certain."""
        with self._turn():
            top = self._top(label, as_count(limit, "`limit`", 1))
            return list(views.beliefs(self._state, self._learner, np.array(top, np.int64)))

    def claim(
        self,
        label: Name | None = None,
        count: int = 1,
        seconds: float = DEFAULT_LEASE_SECONDS,
        reviewer: str | None = None,
    ) -> list[Lease]:
        """Predict the next nodes of the queue, and hide them from it until they are labelled,
        released or `seconds` have passed."""
        with self._turn():
            return self._lease(self._top(label, as_count(count, "`count`", 1)), seconds, reviewer)

    def lease(
        self, node: Name, seconds: float = DEFAULT_LEASE_SECONDS, reviewer: str | None = None
    ) -> Lease:
        """Claim one named node, or renew the lease that `reviewer` has on it."""
        with self._turn():
            return self._lease([decide.unlabelled(self._state, node)], seconds, reviewer)[0]

    def leases(self) -> list[Lease]:
        """The leases that have not expired, by node."""
        with self._turn():
            active = sorted(self._state.active_leases(self.clock()), key=lambda each: each.node)
            return [views.lease(self._state, lease) for lease in active]

    def release(self, node: Name, reviewer: str | None = None) -> bool:
        """Put a leased node back in the queue, and tell whether it was leased.

        With `reviewer`, a lease that has since gone to someone else is left alone.
        """
        with self._turn():
            state, now = self._state, self.clock()
            lease = state.leases.get(state.graph.nodes[state.graph.index(node)])
            if lease is None or lease.expires <= now:
                return False
            if reviewer is not None and lease.reviewer != reviewer:
                raise Conflict(
                    f"The node {shown(lease.node)} is not leased to {shown(reviewer)}. "
                    "Leave `reviewer` out to release it all the same."
                )
            self._commit([Released(number=state.length, time=now, node=lease.node)])
            return True

    # Looking

    def scores(self, nodes: Iterable[Name] | None = None) -> list[Belief]:
        """The learner's belief in each of `nodes` that is unlabelled, by default in all such."""
        with self._turn():
            state = self._state
            indices = state.unknown()
            if nodes is not None:
                asked = np.array([state.graph.index(node) for node in _listed(nodes)], np.int64)
                indices = asked[np.asarray(state.labels)[asked] == NONE]
            return list(views.beliefs(state, self._learner, indices))

    def write_scores(self, file: str | PathLike[str] | TextIO) -> None:
        """Write `scores()` as CSV."""
        write_scores(file, self.classes, self.scores())

    def explain(self, node: Name, limit: int = 10) -> Explanation:
        """The known labels that weighed most in an unlabelled node's probabilities."""
        with self._turn():
            index = decide.unlabelled(self._state, node)
            limit = min(as_count(limit, "`limit`", 1), len(self.graph))
            return views.explanation(self._state, self._learner, index, limit)

    def labels(self, nodes: Iterable[Name] | None = None) -> dict[str, str]:
        """The current label of each of `nodes` that has one, by default of all, in graph order."""
        with self._turn():
            state, graph = self._state, self.graph
            indices = state.known().tolist() if nodes is None else map(graph.index, _listed(nodes))
            known = ((i, state.labels[i]) for i in indices)
            return {graph.nodes[i]: state.classes[label] for i, label in known if label != NONE}

    def regret(self, draws: int = 0) -> RegretReport:
        """The scores and the guarantee; `draws` solves estimate the Rademacher bound as well."""
        with self._turn():
            return self._game.report(self._state, as_count(draws, "`draws`"))

    def curve(self) -> Curve:
        """Mistakes, regret and guarantee at up to 50 rounds, and the calibration so far."""
        with self._turn():
            return self._curves.curve(self._state)

    def calibration_error(self) -> float | None:
        with self._turn():
            return self._state.scores.calibration_error()

    # The log

    def events(self, start: int = 0, limit: int | None = None) -> Iterable[Event]:
        """Events from number `start` on."""
        start, stop = as_count(start, "`start`"), self.log_length
        if limit is not None:
            stop = min(stop, start + as_count(limit, "`limit`"))
        return self.journal.read(start, stop)

    def write_log(self, file: str | PathLike[str] | TextIO) -> None:
        """Write the settings and then every event, as JSON Lines."""
        write_log(file, self.requested, self.events())

    def snapshot(self) -> bytes:
        with self._turn():
            return snapshot.dump(self._state, self._learner)

    def catch_up(self) -> None:
        """Apply what others have added to the journal."""
        with self._turn():
            # Read first: a journal that fails must not cost a reload.
            self._apply_all(list(self.journal.read(self.log_length)))

    def _decide_predictions(
        self, nodes: Sequence[int], programs: bool
    ) -> tuple[dict[int, Predicted], list[Predicted]]:
        """Each node's prediction for the labels as they are, and those of them that are new."""
        current, missing = {}, []
        for node in dict.fromkeys(nodes):
            if made := self._state.fresh_prediction(node):
                current[node] = made
            else:
                missing.append(node)
        if not missing:
            return current, []
        seed, now = self.requested.seed, self.clock()
        new = decide.predictions(
            self._state, self._game, self._learner, missing, programs, seed, now
        )
        current.update(zip(missing, new, strict=True))
        return current, new

    def _lease(self, nodes: list[int], seconds: float, reviewer: str | None) -> list[Lease]:
        state = self._state
        _, new = self._decide_predictions(nodes, False)
        first = state.length + len(new)
        leases = decide.leases(state, nodes, seconds, reviewer, first, self.clock())
        self._commit([*new, *leases])
        return [views.lease(state, lease) for lease in leases]

    def _correct(self, node: int, label: int) -> None:
        number, now = self._state.length, self.clock()
        self._commit([decide.correction(self._state, self.journal, node, label, number, now)])

    def _top(self, label: Name | None, limit: int) -> list[int]:
        state = self._state
        number = None if label is None else decide.class_number(state, label)
        leased = [state.graph.index(lease.node) for lease in state.active_leases(self.clock())]
        self._ranking = self._ranking or Ranking(state, self._learner)
        top: list[int] = self._ranking.top(number, limit, np.array(leased, np.int64)).tolist()
        return top

    def _game_for(self, state: State) -> Game:
        if state.setup == self._game.setup:
            return self._game
        return Game(self.requested, state.setup, state.graph, self._programs)

    def _commit(self, events: Sequence[Event]) -> None:
        if not events:
            return
        self._torn = True
        try:
            self.journal.append(events)
        except Exception:
            self._torn = False
            raise
        self._apply_all(events)

    def _apply_all(self, events: Iterable[Event]) -> None:
        self._torn = True
        for event in events:
            self._apply(event)
        self._torn = False

    def _apply(self, event: Event) -> None:
        state, old_graph = self._state, self._state.graph
        state.apply(event, self.journal.graph)
        if isinstance(event, (Labelled, Corrected)):
            node = state.graph.index(event.node)
            if isinstance(event, Labelled):
                self._learner.learn(node, state.labels[node])
            else:
                self._learner.relabel(node, state.labels[node])
            if self._ranking:
                self._ranking.note_change(node)
        elif isinstance(event, GraphSet):
            self._learner = self._learner.moved(state.graph, state.graph.places_of(old_graph))
            self._game = self._game_for(state)
            self._ranking = None


def _check_graph(graph: object) -> None:
    if not isinstance(graph, Graph):
        raise InvalidInput(
            f"A session needs a cutwise.Graph, not a {type(graph).__name__}. "
            "Make one with Graph.read, from_edges, from_networkx or from_scipy."
        )


def _listed(nodes: Iterable[Name]) -> Iterable[Name]:
    if isinstance(nodes, str):
        raise InvalidInput(f"Give a list of ids, not the one text {shown(nodes)}.")
    return nodes
