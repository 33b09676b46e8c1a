"""A session: settings and a log of events on a graph.

This is its public face. Each method takes the turn on the `Core`, which holds all state, and leaves
the work to one of the parts: `rounds`, `review`, `checks`, `growth`, `tables` and `views`.
"""

import io
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import fields
from datetime import timedelta
from itertools import islice
from os import PathLike
from typing import Any, ClassVar, Self, TextIO, cast

import numpy as np

from cutwise import readers
from cutwise.arrays import Ints, Mask
from cutwise.errors import InvalidInput
from cutwise.files import replacing
from cutwise.graph import Graph, Wanted
from cutwise.graph.display import html_table
from cutwise.graph.edges import EdgeRows
from cutwise.learner import FitStore, Learner
from cutwise.limits import DEFAULT_LIMITS, Limits
from cutwise.live import LiveGraph
from cutwise.log.events import Added, Charted, Event, Predicted
from cutwise.log.folder import FolderJournal
from cutwise.log.journal import Journal
from cutwise.log.state import NONE
from cutwise.monitoring import Sums
from cutwise.options import RECORD_OPTIONS
from cutwise.programs import Programs, SolverName
from cutwise.readers.frames import label_rows
from cutwise.session import (
    checks,
    decide,
    erasure,
    folders,
    growth,
    history,
    past,
    performance,
    records,
    review,
    rounds,
    tables,
    views,
)
from cutwise.session.checks import DEFAULT_CHECK_SIZE, DEFAULT_CONFIDENCE
from cutwise.session.core import Core
from cutwise.session.export import write_accepted, write_log
from cutwise.session.fits import Fits
from cutwise.session.game import ProgramsFactory
from cutwise.session.label_times import ReadTimes, without_times
from cutwise.session.performance import DEFAULT_PERIOD
from cutwise.session.reports import Reports
from cutwise.session.results import (
    Belief,
    Changes,
    Check,
    CheckResult,
    Curve,
    Explanation,
    LabelCounts,
    Lease,
    Outcome,
    Prediction,
    RegretReport,
)
from cutwise.session.review import DEFAULT_LEASE_SECONDS, Since
from cutwise.session.saving import read_session, write_session
from cutwise.session.score_files import write_scores
from cutwise.session.settings import RuleName, Settings, SolveMode
from cutwise.session.snapshot import Captured
from cutwise.session.streak import Streak
from cutwise.session.tables import PIECE_NODES, Scoring
from cutwise.values import (
    Frame,
    LabelRows,
    Name,
    as_class,
    as_count,
    as_text,
    counted,
    shown,
)


class Session:
    """Predicts nodes, learns their labels and keeps the books. Threads may share one.

    Every command decides on events, has the journal keep them, and only then applies them, so a
    command that raises changes nothing.
    """

    learner_type: ClassVar[type[Learner]] = Learner

    def __init__(
        self,
        graph: Graph,
        *,
        classes: Iterable[Name] = ("-1", "1"),
        rule: RuleName = "guarded",
        K: float | None = None,
        cut_fraction: float | None = None,
        solver: SolverName = "auto",
        solve: SolveMode = "auto",
        tolerance: float = 1e-3,
        seed: int | None = None,
        shares: Mapping[Name, float] | None = None,
        rare: Name | bool | None = None,
        model: Any = None,
        where: Mapping[str, Wanted | list[Wanted]] | None = None,
        baseline: str | None = None,
        costs: Mapping[Name, float | str] | None = None,
        maturity: str | float | timedelta | None = None,
        window: str | float | timedelta | None = None,
        name: str | None = None,
    ) -> None:
        """Start a session in memory.

        Args:
            classes: two or more names. Of two, the second is the positive one.
            rule: how answers are drawn; "paper" and "minimax" take two classes.
            K: the comparator's bound on f'Lf. Give this or `cut_fraction`.
            cut_fraction: the share of the edge weight that the comparator may violate; 0.04 if
                neither is given.
            solver: of the two programs; "auto" backs each with the other.
            solve: whether the rule "guarded" solves them in every round.
            tolerance: the largest certified gap of a round's program.
            seed: of all draws; random if left out.
            shares: how common classes are among all nodes, such as {"fraud": 0.02}, for labels
                that are no random sample.
            rare: the class that most nodes are not, even if most labels have it. By default, one
                with a name such as "fraud". False takes the labels for a random sample.
            model: a scikit-learn classifier, which is fitted beside ours to the same features.
            where: the nodes that are queued and scored in bulk, by their attributes, such as
                {"kind": "account"}. The others still carry evidence.
            baseline: the attribute with the answers of your present model, which "guarded" then
                never trails by much: a class, or with two classes the chance of the second.
            costs: what a wrong answer costs on a node of each class, as a number or an attribute,
                such as {"fraud": "amount", "ok": 5}. It is 1 for a class that is left out.
            maturity: on records, an age such as "30d" from which one without a label is learned
                from as the usual class.
            window: an age such as "90d", counted from the latest time, at which records and timed
                edges leave the graph.
            name: for people to know it by.
        """
        given = locals()
        _check_graph(graph)
        settings = Settings.of(**{each.name: given[each.name] for each in fields(Settings)})
        self._core = Core.start(graph, settings, self.learner_type)

    @classmethod
    def from_records(
        cls,
        table: Any,
        links: str | Iterable[str] | Mapping[str, str],
        time: str,
        id: str | None = None,
        label: str | None = None,
        label_time: str | None = None,
        delay: str | float | timedelta | None = None,
        **settings: Any,
    ) -> Self:
        """Start a session on a table with a row for each payment, review or log-in.

        Args:
            table: a path or a frame. Its rows are history, and its other columns attributes.
            links: the columns that name entities, such as cards. A mapping such as
                {"payer": "account", "payee": "account"} gives columns one kind of entity.
            time: the column of times.
            id: the column of ids. Without it, a record's id is its number from 0.
            label: the column of labels, in which an empty cell is unknown.
            label_time: the column that says when each label became known.
            delay: or else how long after its record each did, such as "7d".
            settings: those of `Session`, and any options of `cutwise.readers.read_records`.
        """
        options = {x: settings.pop(x) for x in (*RECORD_OPTIONS, "limits") if x in settings}
        stored = readers.read_records(table, links, time, id, label, label_time, delay, **options)
        session = cls(stored.graph, **records.settings_for(stored.labels, settings))
        session.limits = options.get("limits", DEFAULT_LIMITS)
        labels = list(zip(stored.nodes, stored.labels, strict=True))
        session.reveal_many(labels, time=ReadTimes(stored.label_times))
        session.slide()
        return session

    @classmethod
    def resume(
        cls,
        settings: Settings,
        journal: Journal,
        saved: bytes | None = None,
        programs: ProgramsFactory = Programs,
        store: FitStore | None = None,
    ) -> Self:
        """Go on from a journal whose first event is `settings.on(graph, 0, time)`.

        `saved` is a `snapshot()` of that session, which spares reading the log up to there.
        `store` keeps the fitted models, which spares fitting them again.
        """
        session = cls.__new__(cls)
        session._core = Core(settings, journal, saved, programs, cls.learner_type, store)
        return session

    # What it is

    @property
    def settings(self) -> Settings:
        """The settings as resolved on the current graph; `requested` has them as given."""
        with self._core.turn() as core:
            return core.game.current_settings().named(self.name)

    @property
    def requested(self) -> Settings:
        return self._core.requested

    @property
    def always_solves(self) -> bool:
        """Whether every prediction solves the two programs."""
        return self._core.game.always_solves

    @property
    def classes(self) -> tuple[str, ...]:
        return self._core.state.classes

    @property
    def name(self) -> str | None:
        return self.requested.name

    @name.setter
    def name(self, name: str | None) -> None:
        settings = self.requested.named(name)
        if isinstance(journal := self._core.journal, FolderJournal):
            folders.write_settings(journal, settings)
        self._core.requested = settings

    @property
    def K(self) -> float:
        return cast(float, self.settings.K)

    @property
    def graph(self) -> readers.Graph:
        """The graph as it is now. After a change that is a new one, which takes time to build."""
        with self._core.lock:
            return readers.Graph.of(self.live.frozen())

    @property
    def live(self) -> LiveGraph:
        """The stored graph and what was added to it. It changes in place: only read it."""
        return self._core.state.graph

    @property
    def calibrated(self) -> bool:
        """False if neither the labels nor `shares` tell how common each class is."""
        with self._core.turn() as core:
            return core.learner.calibrated

    @property
    def notes(self) -> tuple[str, ...]:
        """How labels that are mostly of one class are taken, and how to say otherwise."""
        with self._core.turn() as core:
            return core.learner.notes(core.state.classes)

    @property
    def clock(self) -> Callable[[], float]:
        """Gives the time of each event, and so decides when a lease expires."""
        return self._core.clock

    @clock.setter
    def clock(self, clock: Callable[[], float]) -> None:
        self._core.clock = clock

    @property
    def limits(self) -> Limits:
        """On what the graph may grow to."""
        return self._core.limits

    @limits.setter
    def limits(self, limits: Limits) -> None:
        self._core.limits = limits

    # Predicting and labelling

    def predict(self, node: Name, programs: bool = False, peek: bool = False) -> Prediction:
        """Answer for an unlabelled node; until a label changes, always with the same answer.

        `programs` solves the pair even if the rule has no need of it. `peek` records nothing.
        """
        if programs or peek:
            return self.predict_many([node], programs, peek)[0]
        with (core := self._core).lock:
            streak = core.unwritten
            if type(streak) is Streak and (made := streak.predict(core, node)):
                return made
            with core.turn():
                return rounds.predict_one(core, node)

    def predict_many(
        self, nodes: Iterable[Name], programs: bool = False, peek: bool = False
    ) -> list[Prediction]:
        """Predict each node, all or nothing."""
        with self._core.turn() as core:
            return rounds.predict(core, nodes, programs, peek)

    def reveal(
        self,
        node: Name,
        label: Name,
        replace: bool = False,
        prediction: int | None = None,
        *,
        reviewer: str | None = None,
        replaces: Name | None = None,
        force: bool = False,
        time: Any = None,
    ) -> Outcome:
        """Give a node's true label. It scores `prediction`, by default the node's latest.

        `replace` corrects whatever label the node has, and `replaces` only the one that it names.
        A `reviewer` is refused a node that another holds, unless `force`. On records, `time` is
        when the label became known: only records after it see it. By default, that is now.
        """
        with (core := self._core).lock:
            is_plain = reviewer is None and replaces is None and time is None
            streak = core.unwritten if is_plain else None
            if type(streak) is Streak and (outcome := streak.reveal(core, node, label, prediction)):
                return outcome
            with core.turn():
                given = replace, prediction, reviewer, replaces, force, time
                outcome = rounds.reveal(core, node, label, *given)
                if is_plain and core.is_private:
                    core.unwritten = Streak.after(core, outcome.node)
            return outcome

    def reveal_many(
        self,
        labels: LabelRows,
        replace: bool = False,
        *,
        reviewer: str | None = None,
        force: bool = False,
        time: Any = None,
        **columns: str,
    ) -> LabelCounts:
        """Give `(node, label)` rows, a mapping or a table, all or nothing, in any order.

        A missing label is passed over. `node` and `label` may name a table's columns. `time` is as
        for `reveal`: one for all rows, one for each, or the name of a column.
        """
        labels, time = without_times(labels, time)
        with self._core.turn() as core:
            rows = label_rows(labels, self.live, **columns)
            return rounds.reveal_many(core, rows, replace, reviewer, force, time)

    def play(
        self, rows: LabelRows, *, reviewer: str | None = None, force: bool = False, **columns: str
    ) -> list[Predicted]:
        """`predict` and then `reveal` each `(node, label)` row, faster. Gives the predictions.

        Each round counts on its own: those before a failed solve stay.
        """
        with self._core.turn() as core:
            return rounds.play(core, label_rows(rows, self.live, **columns), reviewer, force)

    def withdraw(
        self, node: Name, label: Name | None = None, *, reviewer: str | None = None
    ) -> Outcome:
        """Take a label back. Its round no longer counts, and the node can be predicted again.

        With `label`, one that has since been corrected to another is left alone.
        """
        with self._core.turn() as core:
            return rounds.withdraw(core, node, label, reviewer)

    # Reviewing

    def queue(
        self, label: Name | None = None, limit: int = 20, since: Since = None
    ) -> list[Belief]:
        """The unlabelled, unleased nodes most likely to be `label`, or else the least certain.

        On records, `since` such as "7d" is the greatest age, counted from the latest record.
        """
        with self._core.turn() as core:
            return review.queue(core, label, limit, since)

    def score_ahead(self, label: Name | None, since: Since, limit: int) -> int:
        """For a server: make up to `limit` of the scores that `queue` and `claim` would have to on
        records. It tells how many more there are."""
        with self._core.turn() as core:
            return review.score_ahead(core, label, since, limit)

    def claim(
        self,
        label: Name | None = None,
        count: int = 1,
        seconds: float = DEFAULT_LEASE_SECONDS,
        reviewer: str | None = None,
        check: int | None = None,
        since: Since = None,
    ) -> list[Lease]:
        """Predict the nodes to review next, and hide them from the queue until they are labelled,
        released or `seconds` have passed.

        They are likely to be `label`, or else those whose labels would teach most. Either way they
        are spread apart from each other, and from those that are leased already. With
        `check`, they are the next of that check's sample. `since` is as for `queue`.
        """
        with self._core.turn() as core:
            nodes = review.next_nodes(core, label, count, check, since)
            return review.lease(core, nodes, seconds, reviewer)

    def restrict_queue(self, offered: Mask) -> None:
        """For simulations: let `queue` and `claim` offer only these nodes, by their index.

        Call it before either of those, and leave the graph as it is. The log does not record it.
        """
        self._core.reviewable = offered

    def lease(
        self, node: Name, seconds: float = DEFAULT_LEASE_SECONDS, reviewer: str | None = None
    ) -> Lease:
        """Claim one named node, or renew the lease that `reviewer` has on it."""
        with self._core.turn() as core:
            return review.lease(core, [decide.unlabelled(core.state, node)], seconds, reviewer)[0]

    def leases(self) -> list[Lease]:
        """The leases that have not expired, by node."""
        with self._core.turn() as core:
            return review.active_leases(core)

    def release(self, node: Name, reviewer: str | None = None, *, force: bool = False) -> bool:
        """Put a leased node back in the queue, and tell whether it was leased.

        With `reviewer`, a lease that has since gone to someone else is left alone, unless `force`.
        """
        with self._core.turn() as core:
            return review.release(core, node, reviewer, force)

    # Checking

    def check(
        self,
        size: int = DEFAULT_CHECK_SIZE,
        error: float | None = None,
        confidence: float = DEFAULT_CONFIDENCE,
        *,
        label: Name | None = None,
        blind: bool = False,
    ) -> Check:
        """Freeze the answer for each unlabelled node, and draw `size` of them to be labelled.

        With `error`, the aim is to accept as many answers as can be with at most that share
        wrong, and the sample comes from the surest. Without, it measures all of them.
        With `label`, it takes only the nodes that are likely to be that class, and so certifies a
        precision and a threshold.
        A `blind` sample is kept out of the queue, and its answers are `withheld` from reviewers.
        """
        with self._core.turn() as core:
            return checks.draw(core, *checks.checked_terms(size, error, confidence), blind, label)

    def cancel_check(self, id: int) -> Check:
        """End a check, which then accepts nothing. It still counts in later `joint_confidence`."""
        with self._core.turn() as core:
            return checks.cancel(core, id)

    @property
    def withheld(self) -> Set[str]:
        """The unlabelled nodes of blind samples. It changes in place: only read it."""
        with self._core.turn() as core:
            return core.state.samples.withheld

    def checks(self) -> list[Check]:
        """All checks, oldest first."""
        with self._core.turn() as core:
            return [checks.described(core.state, drawn) for drawn in core.state.samples.checks]

    def checked(self, id: int) -> CheckResult:
        """What a check shows so far. A node that awaits its verdict counts against us."""
        with self._core.turn() as core:
            return checks.verdicts(core, id).result()

    def accepted(self, id: int) -> dict[str, str]:
        """The frozen answers that may be taken, the surest first. They do not become labels."""
        with self._core.turn() as core:
            return dict(checks.verdicts(core, id).accepted())

    def accepted_page(self, id: int, start: int, limit: int) -> list[tuple[int, str, str]]:
        """Some of them as (place, node, class), from the place `start`. No label moves a place."""
        with self._core.turn() as core:
            return list(islice(checks.verdicts(core, id).placed(start), limit))

    def write_accepted(self, id: int, file: str | PathLike[str] | TextIO) -> None:
        """Write `accepted(id)` as CSV, with each row marked as the model's."""
        write_accepted(file, self.accepted(id).items())

    # Changing the graph and the classes

    def add(
        self,
        edges: Iterable[Sequence[Any]] | Frame = (),
        attributes: Mapping[Any, Mapping[str, Any]] | None = None,
        *,
        nodes: Iterable[Name] = (),
        time: Any = None,
        key: str | None = None,
        admit: Callable[[Added], None] | None = None,
        **columns: str,
    ) -> Changes:
        """Add edges and nodes, and set attributes, all or nothing.

        Args:
            edges: as for `Graph.from_edges`. A pair that exists has the weights summed.
            attributes: from a node, new or not, to the values that it is to have from now on.
            nodes: some to add even if nothing else names them.
            time: of the edges, for `remove`: one date or one for each.
            key: makes a retry safe, as a second call with it changes nothing.
            admit: sees the event before it is kept, and refuses it by raising.
            columns: `source`, `target`, `weight` and `relation` may name a table's columns.
        """
        return growth.add(self._core, edges, attributes, nodes, time, key, columns, admit)

    def add_records(self, table: Any, *, admit: Callable[[Added], None] | None = None) -> Any:
        """Add rows to a session on records, all or nothing, and predict each as of its arrival.

        It gives the columns of `scores_table`. A row that is sent again gets its first answer.

        Args:
            table: a frame, a list of dicts or a path. Any labels in it are passed over.
            admit: as for `add`.
        """
        with self._core.turn() as core:
            return records.as_table(records.add(core, table, admit), core.state.classes)

    def answer_records(
        self, table: Any, *, admit: Callable[[Added], None] | None = None
    ) -> list[records.Answer]:
        """`add_records` without the table, which for a few rows takes long to build and to read."""
        with self._core.turn() as core:
            return records.add(core, table, admit)

    def add_from(self, source: Graph, edges: EdgeRows, nodes: Sequence[int]) -> Changes:
        """For replays: `add` edges and nodes that are numbered as in `source`.

        New nodes take their attributes from `source` as they are, so no value is parsed twice.
        """
        with self._core.turn() as core:
            return growth.add_from(core, source, edges, nodes)

    def remove(
        self, edges: Iterable[Sequence[Name]] = (), *, before: Any = None, key: str | None = None
    ) -> Changes:
        """Remove all that is between each pair, and the added edges whose time is `before` this.

        The nodes stay. A pair with nothing between it is passed over.
        """
        return growth.remove(self._core, edges, before, key)

    def slide(self) -> None:
        """Let all that is older than the `window` leave. Each addition does so by itself.

        It is for the start of a session whose stored graph has a longer history.
        """
        with self._core.turn() as core:
            (records if core.state.graph.schema.records else growth).slide(core)

    def move(self, graph: Graph) -> None:
        """Go on with another graph, which must hold every labelled node.

        It takes the place of all that was added, too; `session.graph` has that. A move to the
        stored graph that it is on does nothing.
        """
        _check_graph(graph)
        with self._core.turn() as core:
            if graph.id != core.state.graph.stored.id:
                event = decide.move(core.state, core.game, core.requested, graph, core.clock())
                with core.writing():
                    core.journal.keep(graph)
                    core.commit([event])

    def add_class(self, name: Name) -> None:
        """One more class from now on, unless it is there already. Labels and scores stay."""
        with self._core.turn() as core:
            state, name = core.state, as_class(name)
            if name not in state.classes:
                core.commit(
                    [decide.new_class(state, core.game, core.requested, name, core.clock())]
                )

    def erase(self, node: Name) -> None:
        """Remove a node's id, attributes, edges and label from the log and from all its graphs.

        Its round keeps its losses, without a name. The guarantee counts this as a move.
        """
        with self._core.turn() as core:
            erasure.erase_in_place(core, as_text(node))

    # Looking

    def unlabelled(self) -> list[str]:
        """The nodes within `where` that have no label, in graph order."""
        with self._core.turn() as core:
            return core.state.graph.names(core.candidates())

    def scores(self, nodes: Iterable[Name] | None = None) -> list[Belief]:
        """The learner's belief in each of `nodes` that is unlabelled, by default `unlabelled()`."""
        with self._core.turn() as core:
            indices = core.candidates() if nodes is None else self._indices(nodes)
            indices = indices[np.asarray(core.state.labels)[indices] == NONE]
            return list(views.beliefs(core, indices))

    def _indices(self, nodes: Iterable[Name]) -> Ints:
        return self.live.require(decide.listed(nodes))

    def recalling(
        self, node: Name, prediction: int, limit: int = 10, journal: Journal | None = None
    ) -> Callable[[], Explanation]:
        """What gives `explain` for a `prediction`. With another reader of the session's `journal`,
        it may run on any thread while the session goes on."""
        with self._core.turn() as core:
            return past.recalling(core, journal or core.journal, node, prediction, limit)

    def explain(self, node: Name, limit: int = 10, *, prediction: int | None = None) -> Explanation:
        """The labels, attributes and relations that weighed most in an unlabelled node's belief.

        With the id of a `prediction`, they are as they were when that was made, even if the node
        has a label by now. That takes as long as reading the log up to there.
        """
        if prediction is not None:
            with self._core.turn():
                return self.recalling(node, prediction, limit)()
        with self._core.turn() as core:
            index = decide.unlabelled(core.state, node)
            return views.explanation(core, index, as_count(limit, "`limit`", 1))

    def labels(self, nodes: Iterable[Name] | None = None) -> dict[str, str]:
        """The current label of each of `nodes` that has one, by default of all, in graph order."""
        with self._core.turn() as core:
            return self._labels_of(core.state.known() if nodes is None else self._indices(nodes))

    def labels_page(self, start: int, limit: int) -> dict[str, str]:
        """Up to `limit` of them, from the node at the place `start` in graph order."""
        with self._core.turn() as core:
            known = np.flatnonzero(np.asarray(core.state.labels)[start:] != NONE)
            return self._labels_of(known[:limit] + min(start, len(core.state.graph)))

    def _labels_of(self, nodes: Ints) -> dict[str, str]:
        labels, classes = np.asarray(self._core.state.labels)[nodes], self._core.state.classes
        names = (classes[label] for label in labels[labels != NONE].tolist())
        return dict(zip(self.live.names(nodes[labels != NONE]), names, strict=True))

    def regret(self, draws: int = 0) -> RegretReport:
        """The scores and the guarantee; `draws` solves estimate the Rademacher bound as well."""
        with self._core.turn() as core:
            return core.reports.regret(draws)

    def curve(self) -> Curve:
        """Mistakes, regret and guarantee at up to 50 rounds, and the calibration so far."""
        with self._core.turn() as core:
            return core.reports.curve()

    def reporting(self, journal: Journal, programs: ProgramsFactory = Programs) -> Reports:
        """What gives `regret` and `curve` as of now. With another reader of the session's
        `journal`, it may run on any thread while the session goes on."""
        with self._core.turn() as core:
            game = core.game.for_reports(programs)
            return Reports(core.state.books(game.graph), game, journal, core.curves)

    @property
    def holds_past(self) -> bool:
        """Whether it holds its state at the curve's latest point, to go on from there."""
        return bool(self._core.curves.past)

    def keep_curve(self) -> None:
        """Put the curve's points on earlier graphs in the log.

        From then on, the log needs no more of those graphs than the ids that its events name.
        """
        with self._core.turn() as core:
            state, until = core.state, core.state.moved_at
            if until > (state.charted.until if state.charted else 0):
                points, now = core.reports.before(until), core.clock()
                core.commit([Charted(number=state.length, time=now, until=until, points=points)])

    def calibration_error(self) -> float | None:
        with self._core.turn() as core:
            return core.state.scores.calibration_error()

    def performance(
        self, period: str | float | timedelta = DEFAULT_PERIOD, label: Name | None = None
    ) -> Any:
        """A table with a row for each period: its labels so far, precision, recall, cost and drift.

        Records count by their own time. `label` is the class to find, by default the rare one.
        """
        return performance.table(self.sums(period, label))

    def sums(
        self, period: str | float | timedelta, label: Name | None = None, *, blind: bool = False
    ) -> Sums:
        """What `performance` is worked out from. `blind` leaves the `withheld` nodes out."""
        with self._core.turn() as core:
            return performance.sums_of(core, period, label, blind)

    def sums_if_free(self, seconds: float) -> Sums | None:
        """The blind `sums` by week, or None if another thread holds the session for that long."""
        return performance.sums_if_free(self._core, DEFAULT_PERIOD, seconds)

    # Tables

    def write_scores(
        self,
        file: str | PathLike[str] | TextIO,
        progress: Callable[[int, int], None] | None = None,
    ) -> None:
        """Write `scores()` as CSV, or as Parquet to a `.parquet` file.

        `progress` is told how many nodes are done, and of how many.
        """
        with self._core.turn() as core:
            write_scores(file, core.state.classes, tables.pieces(core, progress))

    def scoring(self) -> Scoring:
        """For `score_next`, between whose calls the session may go on."""
        with self._core.turn() as core:
            return tables.scoring(core)

    def score_next(self, scoring: Scoring, limit: int = PIECE_NODES) -> tuple[Any, Scoring]:
        """The rows of `write_scores` for up to `limit` more nodes, if they are still unlabelled,
        and how far that has come. It changes nothing, so it may be tried again."""
        with self._core.turn() as core:
            return tables.next_piece(core, scoring, limit)

    def scores_table(self, nodes: Iterable[Name] | None = None) -> Any:
        """`node`, `label` and a `p_` column for each class, by default for `unlabelled()`.

        It has a row for each of `nodes`, in their order. A labelled one has 1 for its label.
        """
        with self._core.turn() as core:
            return tables.scores(core, core.candidates() if nodes is None else self._indices(nodes))

    def queue_table(self, label: Name | None = None, limit: int = 20, since: Since = None) -> Any:
        """`queue` with the columns of `scores_table`."""
        with self._core.turn():
            return self.scores_table([belief.node for belief in self.queue(label, limit, since)])

    def labels_table(self) -> Any:
        """`node`, `label` and `reviewer` for each labelled node, in graph order."""
        with self._core.turn() as core:
            return tables.labels(core)

    # The log

    @property
    def fits(self) -> Fits:
        """For a server, which has them made beside the commands."""
        return Fits(self._core)

    @property
    def journal(self) -> Journal:
        """Once it has been handed out, every command is written to it at once."""
        if self._core.is_private:
            with self._core.turn() as core:
                core.is_private = False
        return self._core.journal

    @property
    def log_length(self) -> int:
        with self._core.turn() as core:
            return core.state.length

    def events(self, start: int = 0, limit: int | None = None) -> Iterable[Event]:
        """Events from number `start` on."""
        start, stop = as_count(start, "`start`"), self.log_length
        if limit is not None:
            stop = min(stop, start + as_count(limit, "`limit`"))
        return self._core.journal.read(start, stop)

    def history(self, node: Name) -> list[Event]:
        """A node's events, oldest first, even if it has left the window.

        An event about many nodes, such as an addition, is cut down to what it says of this one.
        """
        with self._core.turn() as core:
            return history.history(core, as_text(node))

    def write_log(self, file: str | PathLike[str] | TextIO) -> None:
        """Write the settings and then every event, as JSON Lines."""
        write_log(file, self.requested, self.events())

    def catch_up(self) -> None:
        """Apply what others have added to the journal."""
        with self._core.turn() as core:
            core.catch_up()

    # Saving

    def snapshot(self) -> bytes:
        with self._core.turn() as core:
            return core.snapshot()

    def capture(self) -> Captured:
        """A `snapshot` in two steps: this quick one, and its `dump()`, which needs no turn."""
        with self._core.turn() as core:
            return core.capture()

    def save(self, path: str | PathLike[str]) -> None:
        """Write the settings, the graphs and the log as one file, whole or not at all.

        The file holds no code, so `load` must be given the setting `model` again.
        """
        if self.requested.model is not None:
            warnings.warn("The file does not hold `model`. Give it to `load`.", stacklevel=2)
        with self._core.turn() as core, replacing(path) as file:
            write_session(file, core.requested, self.events(), core.journal.graph)

    @classmethod
    def load(
        cls, path: str | PathLike[str], limits: Limits = DEFAULT_LIMITS, *, model: Any = None
    ) -> Self:
        """Go on from a file that `save` wrote, or that the service exported."""
        with open(path, "rb") as file:
            session = cls.resume(*read_session(file, limits, model))
        session.fits.step(beside=False)  # a server may have deferred them
        session.limits, session._core.is_private = limits, True
        return session

    def keep_in(self, folder: str | PathLike[str]) -> None:
        """Move the log from memory to a new or empty folder, and write every later event there.

        `open` goes on from there, even if the process was killed. One process may use it at a time.
        """
        with self._core.turn() as core:
            core.use(folders.copy_to(folder, core.requested, core.journal))

    @classmethod
    def open(
        cls, folder: str | PathLike[str], limits: Limits = DEFAULT_LIMITS, *, model: Any = None
    ) -> Self:
        """Go on from a folder that `keep_in` began. Unlike `load`, it trusts what it reads."""
        session = cls.resume(*folders.read(folder, model))
        session.limits = limits
        return session

    def __reduce__(self) -> tuple[Any, ...]:
        with self._core.turn() as core:
            file = io.BytesIO()
            write_session(file, core.requested, self.events(), core.journal.graph)
            return _unpickled, (type(self), file.getvalue(), self.snapshot(), core.requested.model)

    # Showing

    def __repr__(self) -> str:
        name = "" if self.name is None else f" {shown(self.name)}"
        known, streak = sum(self._core.state.class_counts), self._core.unwritten
        labels = counted(known + (streak.played if type(streak) is Streak else 0), "label")
        return f"<Session{name} with {labels} on {counted(len(self.live), 'node')}>"

    def _repr_html_(self) -> str:
        """It solves nothing, as a notebook shows a session unasked."""
        with self._core.turn() as core:
            state, scores = core.state, core.state.scores
            facts = {
                "nodes": len(core.state.graph),
                "edges": core.state.graph.adjacency().nnz // 2,
                "rule": core.requested.rule,
                "labels": dict(zip(state.classes, state.class_counts, strict=True)),
                "rounds": scores.rounds,
                "mistakes": scores.mistakes,
                "pending": len(state.pending),
                "leases": len(state.active_leases(core.clock())),
                "checks": len(state.samples.checks),
                "calibrated": core.learner.calibrated,
            }
            return html_table(self.name or "Session", facts)


def _unpickled(kind: type[Session], file: bytes, snapshot: bytes, model: Any = None) -> Session:
    # Whatever limits the graph was read under, it has passed them.
    unlimited = Limits(**dict.fromkeys(vars(DEFAULT_LIMITS), 1 << 62))
    return kind.resume(*read_session(io.BytesIO(file), unlimited, model), snapshot)


def _check_graph(graph: object) -> None:
    if not isinstance(graph, Graph):
        raise InvalidInput(
            f"A session needs a cutwise.Graph, not a {type(graph).__name__}. "
            "Make one with Graph.read, from_edges, from_networkx or from_scipy."
        )
