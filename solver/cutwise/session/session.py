"""A session: settings and a log of events on a graph."""

import io
import time
from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any, Self, TextIO, cast

import numpy as np

from cutwise.arrays import Ints
from cutwise.errors import InvalidInput, UnknownNode
from cutwise.files import replacing
from cutwise.graph import Graph, Wanted, without_node
from cutwise.graph.display import html_table
from cutwise.limits import DEFAULT_LIMITS, Limits
from cutwise.log.events import Charted, Event, GraphSet
from cutwise.log.journal import MemoryJournal
from cutwise.log.state import NONE
from cutwise.programs import Programs
from cutwise.session import decide, views
from cutwise.session.erasure import Erasure, was_added
from cutwise.session.export import write_log
from cutwise.session.growth import Growth
from cutwise.session.results import Belief, Curve, Explanation, RegretReport
from cutwise.session.saving import read_session, write_session
from cutwise.session.settings import RuleName, Settings, SolveMode, SolverName
from cutwise.values import Name, as_class, as_count, as_text, counted, shown


class Session(Growth):
    """Predicts nodes, learns their labels and keeps the books. Threads may share one.

    Every command decides on events, has the journal keep them, and only then applies them, so a
    command that raises changes nothing.
    """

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
        where: Mapping[str, Wanted | list[Wanted]] | None = None,
        baseline: str | None = None,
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
            where: the nodes that are queued and scored in bulk, by their attributes, such as
                {"kind": "account"}. The others still carry evidence.
            baseline: the attribute with the answers of your present model, which "guarded" then
                never trails by much: a class, or with two classes the chance of the second.
            name: for people to know it by.
        """
        _check_graph(graph)
        settings = Settings.of(
            classes=classes,
            rule=rule,
            K=K,
            cut_fraction=cut_fraction,
            solver=solver,
            solve=solve,
            tolerance=tolerance,
            seed=seed,
            shares=shares,
            where=where,
            baseline=baseline,
            name=name,
        )
        journal = MemoryJournal()
        journal.keep(graph)
        journal.append([settings.on(graph, 0, time.time(), experts=self.learner_type.EXPERTS)])
        self._open(settings, journal, None, Programs)

    @property
    def settings(self) -> Settings:
        """The settings as resolved on the current graph; `requested` has them as given."""
        with self._turn():
            return self._game.current_settings().named(self.name)

    @property
    def classes(self) -> tuple[str, ...]:
        return self._state.classes

    @property
    def name(self) -> str | None:
        return self.requested.name

    @name.setter
    def name(self, name: str | None) -> None:
        self.requested = self.requested.named(name)

    @property
    def K(self) -> float:
        return cast(float, self.settings.K)

    def move(self, graph: Graph) -> None:
        """Go on with another graph, which must hold every labelled node.

        It takes the place of all that was added, too; `session.graph` has that. A move to the
        stored graph that it is on does nothing.
        """
        _check_graph(graph)
        with self._turn():
            if graph.id != self.live.stored.id:
                event = decide.move(self._state, self._game, self.requested, graph, self.clock())
                self.journal.keep(graph)
                self._commit([event])

    def add_class(self, name: Name) -> None:
        """One more class from now on, unless it is there already. Labels and scores stay."""
        with self._turn():
            state, name = self._state, as_class(name)
            if name not in state.classes:
                self._commit(
                    [decide.new_class(state, self._game, self.requested, name, self.clock())]
                )

    def erase(self, node: Name) -> None:
        """Remove a node's id, attributes, edges and label from the log and from all its graphs.

        Its round keeps its losses, without a name. The guarantee counts this as a move.
        """
        with self._turn():
            old, new, node = self.journal, MemoryJournal(), as_text(node)
            if not isinstance(old, MemoryJournal):
                raise InvalidInput(
                    "Only its keeper can rewrite this journal: give it an `Erasure`."
                )
            used = {event.graph for event in self.events() if isinstance(event, GraphSet)}
            graphs = {id: without_node(old.graph(id), node) for id in used if node in old.graph(id)}
            if not graphs and not was_added(old, node):
                raise UnknownNode(f"No graph of this session has the node {shown(node)}.")
            erasure = Erasure(self.requested, old, node, graphs, self.clock(), self._state)
            for id in used:
                new.keep(graphs.get(id) or old.graph(id))
            new.extend(event for event, _ in erasure.events())
            new.append([erasure.closing])
            self._torn = True
            old.become(new)
            self._load(None)

    # Looking

    def unlabelled(self) -> list[str]:
        """The nodes within `where` that have no label, in graph order."""
        with self._turn():
            return self.live.names(self._candidates())

    def scores(self, nodes: Iterable[Name] | None = None) -> list[Belief]:
        """The learner's belief in each of `nodes` that is unlabelled, by default `unlabelled()`."""
        with self._turn():
            state = self._state
            if nodes is None:
                indices = self._candidates()
            else:
                asked = np.array(
                    [state.graph.index(node) for node in decide.listed(nodes)], np.int64
                )
                indices = asked[np.asarray(state.labels)[asked] == NONE]
            return list(views.beliefs(state, self._learner, indices, self.calibrated))

    def explain(self, node: Name, limit: int = 10) -> Explanation:
        """The labels, attributes and relations that weighed most in an unlabelled node's belief."""
        with self._turn():
            index = decide.unlabelled(self._state, node)
            limit = as_count(limit, "`limit`", 1)
            return views.explanation(self._state, self._learner, index, limit, self.calibrated)

    def labels(self, nodes: Iterable[Name] | None = None) -> dict[str, str]:
        """The current label of each of `nodes` that has one, by default of all, in graph order."""
        with self._turn():
            if nodes is None:
                return self._labels_of(self._state.known())
            return self._labels_of(np.fromiter(map(self.live.index, decide.listed(nodes)), int))

    def labels_page(self, start: int, limit: int) -> dict[str, str]:
        """Up to `limit` of them, from the node at the place `start` in graph order."""
        with self._turn():
            known = np.flatnonzero(np.asarray(self._state.labels)[start:] != NONE)
            return self._labels_of(known[:limit] + min(start, len(self.live)))

    def _labels_of(self, nodes: Ints) -> dict[str, str]:
        labels, classes = np.asarray(self._state.labels)[nodes], self._state.classes
        names = (classes[label] for label in labels[labels != NONE].tolist())
        return dict(zip(self.live.names(nodes[labels != NONE]), names, strict=True))

    def regret(self, draws: int = 0) -> RegretReport:
        """The scores and the guarantee; `draws` solves estimate the Rademacher bound as well."""
        with self._turn():
            return self._game.report(self._state, as_count(draws, "`draws`"))

    def curve(self) -> Curve:
        """Mistakes, regret and guarantee at up to 50 rounds, and the calibration so far."""
        with self._turn():
            return self._curves.curve(self._state)

    def keep_curve(self) -> None:
        """Put the curve's points on earlier graphs in the log.

        From then on, the log needs no more of those graphs than the ids that its events name.
        """
        with self._turn():
            state = self._state
            if state.moved_at > (state.charted.until if state.charted else 0):
                points = self._curves.before(state, state.moved_at)
                self._commit(
                    [
                        Charted(
                            number=state.length,
                            time=self.clock(),
                            until=state.moved_at,
                            points=points,
                        )
                    ]
                )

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

    # Saving

    def save(self, path: str | PathLike[str]) -> None:
        """Write the settings, the graphs and the log as one file, whole or not at all."""
        with self._turn(), replacing(path) as file:
            write_session(file, self.requested, self.events(), self.journal.graph)

    @classmethod
    def load(cls, path: str | PathLike[str], limits: Limits = DEFAULT_LIMITS) -> Self:
        """Go on from a file that `save` wrote, or that the service exported."""
        with open(path, "rb") as file:
            session = cls.resume(*read_session(file, limits))
        session.limits = limits
        return session

    def __reduce__(self) -> tuple[Any, ...]:
        with self._turn():
            file = io.BytesIO()
            write_session(file, self.requested, self.events(), self.journal.graph)
            return _unpickled, (type(self), file.getvalue(), self.snapshot())

    # Showing

    def __repr__(self) -> str:
        name = "" if self.name is None else f" {shown(self.name)}"
        labels = counted(sum(self._state.class_counts), "label")
        return f"<Session{name} with {labels} on {counted(len(self.live), 'node')}>"

    def _repr_html_(self) -> str:
        """It solves nothing, as a notebook shows a session unasked."""
        with self._turn():
            state, scores = self._state, self._state.scores
            facts = {
                "nodes": len(self.live),
                "edges": self.live.adjacency().nnz // 2,
                "rule": self.requested.rule,
                "labels": dict(zip(state.classes, state.class_counts, strict=True)),
                "rounds": scores.rounds,
                "mistakes": scores.mistakes,
                "pending": len(state.pending),
                "leases": len(state.active_leases(self.clock())),
                "checks": len(state.samples.checks),
                "calibrated": self._calibrated(),
            }
            return html_table(self.name or "Session", facts)


def _unpickled(kind: type[Session], file: bytes, snapshot: bytes) -> Session:
    # Whatever limits the graph was read under, it has passed them.
    unlimited = Limits(**dict.fromkeys(vars(DEFAULT_LIMITS), 1 << 62))
    return kind.resume(*read_session(io.BytesIO(file), unlimited), snapshot)


def _check_graph(graph: object) -> None:
    if not isinstance(graph, Graph):
        raise InvalidInput(
            f"A session needs a cutwise.Graph, not a {type(graph).__name__}. "
            "Make one with Graph.read, from_edges, from_networkx or from_scipy."
        )
