"""Erasing a node: the one rewrite of a log. Every event keeps its number."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import compress
from typing import Any, TypeAlias, assert_never, cast

import msgspec
from msgspec.structs import replace

from cutwise.errors import Conflict, InvalidInput, UnknownNode
from cutwise.graph import Graph, without_node
from cutwise.learner import RecordLearner
from cutwise.log.events import (
    NAMELESS,
    Added,
    Cancelled,
    Charted,
    CheckDrawn,
    Corrected,
    Erased,
    Event,
    Folded,
    Frozen,
    GraphSet,
    Labelled,
    Leased,
    Losses,
    Predicted,
    Refit,
    Released,
    widened,
)
from cutwise.log.journal import GRAPH_SET, Journal, OwnJournal
from cutwise.log.state import NONE, State
from cutwise.session import decide
from cutwise.session.core import Core
from cutwise.session.history import events_of
from cutwise.session.settings import Settings
from cutwise.values import shown

# Gives, in order, at least those events of a log whose lines hold one of some marks.
Search: TypeAlias = Callable[[Sequence[bytes]], Iterable[Event]]

_KEY_WITHOUT_DIGEST = b'","digest":null'  # as an erasure up to format 3 left it


class Erasure:
    """What a log is to become without `node`. Working that out changes no log.

    `graphs` maps the id of each graph that holds the node to the graph that takes its place.
    The events with the `numbers` are to be `rewritten`, and those in `closing` appended. Both need
    a call of `conclude` first.
    """

    def __init__(self, node: str, graphs: Mapping[str, Graph], search: Search) -> None:
        self.node, self.graphs = node, graphs
        self.is_needed = bool(graphs)
        self.numbers: list[int] = []
        self.closing: list[Event] = []
        self._own: list[Event] = []  # each cut down to what it says of the node
        self._amended: list[int] = []  # the numbers of additions that a session may remember
        self._losses: dict[int, dict[str, Losses]] = {}  # the fields of their tombstones
        marks = [msgspec.json.encode(node), _KEY_WITHOUT_DIGEST, *[GRAPH_SET] * bool(graphs)]
        for event in search(marks):
            if self.rewritten(event) != event:
                self.numbers.append(event.number)
                self._own += events_of(node, [event])
                self.is_needed |= isinstance(event, Added) and node in event.nodes
                if isinstance(event, Added) and (event.key or event.latest is not None):
                    self._amended.append(event.number)

    def conclude_from(
        self, settings: Settings, journal: Journal, snapshot: bytes | None, now: float
    ) -> bytes | None:
        """`conclude`, for the keeper of a journal who has no session to spare."""
        return self.conclude(Core(settings, journal, snapshot), now)

    def conclude(self, core: Core, now: float) -> bytes | None:
        """Decide the `closing` events. This may leave `core` dirty.

        It gives a snapshot for the new log if the graph was ever folded. Otherwise the log holds
        little more than the session does, and is simply read again.
        """
        state, settings = core.state, core.requested
        graph = self.graphs.get(state.setup.graph, state.graph.stored)
        try:
            settings.check(graph, state.setup.added_classes)
        except InvalidInput as error:
            raise Conflict(f"The session cannot do without that node. {error}") from None
        self._losses = dict(_scored(self._own, state))
        restart = decide.restart(state, core.game, settings, graph, now)
        unanswered = state.scores.unanswered + (self.node in state.pending)
        restart = replace(restart, erasure=True, changes=state.changes, unanswered=unanswered)
        if not state.graph.folded:
            self.closing = [restart]
            return None
        fold = Folded(number=state.length, time=now, left=[], before=None, slack=restart.slack)
        restart = replace(restart, number=fold.number + 1, changes=state.changes + 1)
        self.closing = [fold, restart]
        journal, core.dirty = core.journal, True
        try:
            core.journal = _Preview(journal, self)
            self._forget(core, journal)
            # In memory the node leaves at the fold. In the new log it was never there.
            core.commit([replace(fold, left=[self.node])])
            state.graph.stand_on(graph)
            core.commit([restart])
            return core.snapshot()
        finally:
            core.journal = journal

    def _forget(self, core: Core, journal: Journal) -> None:
        """Take from a session what a node leaves behind when it merely leaves the graph."""
        state, node = core.state, self.node
        if isinstance(core.learner, RecordLearner):
            core.learner.after_erasure()  # so that the fold carries no model over
        elif state.label_of(node) != NONE:
            core.learner.relabel(state.graph.index(node), NONE)
        state.setup = cast(GraphSet, self.rewritten(state.setup))
        checks = [cast(CheckDrawn, self.rewritten(check)) for check in state.samples.checks]
        for departed in state.samples.departed:
            departed.pop(node, None)
        state.take_checks(zip(checks, state.samples.departed, strict=True), state.samples.cancelled)
        state.named_times.pop(node, None)
        for number in self._amended:
            (event,) = cast("Iterable[Added]", journal.read(number, number + 1))
            state.amend(event, _addition(event, node))
        core.tally.forget(node, self._own, state, core.learner)

    def rewritten(self, event: Event) -> Event:
        match event:
            case GraphSet() if event.graph in self.graphs:
                return replace(event, graph=self.graphs[event.graph].id)
            case Predicted(node=self.node):
                return _blank(event, solves=event.solves)
            case Labelled(node=self.node) | Corrected(node=self.node):
                return _blank(event, changed=True, **self._losses.get(event.number, {}))
            case Leased(node=self.node) | Released(node=self.node):
                return _blank(event)
            case CheckDrawn():
                sample, answers = _blanked(event.sample, event.answers, self.node)
                return replace(event, sample=sample, answers=answers)
            case Frozen():
                nodes, answers = _blanked(event.nodes, event.answers, self.node)
                chances = event.chances and [
                    each if name else None for name, each in zip(nodes, event.chances, strict=True)
                ]
                return replace(event, nodes=nodes, answers=answers, chances=chances)
            case Added():
                return _addition(event, self.node)
            case GraphSet() | Predicted() | Labelled() | Corrected() | Leased() | Released():
                return event
            case Folded():
                return replace(event, left=[each for each in event.left if each != self.node])
            case Cancelled() | Charted() | Erased() | Refit():
                return event
        # A kind of event that is missing above fails here, and so cannot keep the node's data.
        assert_never(event)


class _Preview:
    """A journal as it will be after an erasure. It has the closing events already."""

    def __init__(self, journal: Journal, erasure: Erasure) -> None:
        self._journal, self._erasure = journal, erasure

    def append(self, events: Sequence[Event]) -> None: ...

    def keep(self, graph: Graph) -> None: ...

    def read(self, start: int, stop: int | None = None) -> Iterator[Event]:
        closing = self._erasure.closing
        stop = closing[-1].number + 1 if stop is None else stop
        yield from map(
            self._erasure.rewritten, self._journal.read(start, min(stop, closing[0].number))
        )
        yield from (event for event in closing if start <= event.number < stop)

    def graph(self, id: str) -> Graph:
        new = {graph.id: graph for graph in self._erasure.graphs.values()}
        return new[id] if id in new else self._journal.graph(id)


def erase_in_place(core: Core, node: str) -> None:
    """Rewrite a journal that the session itself keeps, and load the session afresh."""
    journal = core.journal
    if not isinstance(journal, OwnJournal):
        raise InvalidInput("Only its keeper can rewrite this journal: give it an `Erasure`.")
    with core.writing():
        used = journal.graph_ids() if core.state.moved_at else {core.state.setup.graph}
        journal.retain(used)  # in case the last erasure was cut short
        graphs = {id: without_node(x, node) for id in used if node in (x := journal.graph(id))}
        if not (erasure := Erasure(node, graphs, journal.search)).is_needed:
            raise UnknownNode(f"No graph of this session has the node {shown(node)}.")
        snapshot = erasure.conclude(core, core.clock())
        for graph in graphs.values():
            journal.keep(graph)
        core.dirty = True
        journal.rewrite(erasure.numbers, erasure.rewritten, erasure.closing, snapshot)
        journal.retain(graphs[id].id if id in graphs else id for id in used)
    core.load(snapshot)


def _scored(events: Iterable[Event], state: State) -> Iterator[tuple[int, dict[str, Losses]]]:
    """What each of a node's events added to the scores and took from them, by its number."""
    made, label = dict[int | None, Predicted](), None
    for event in events:
        if isinstance(event, Predicted):
            made[event.number] = event
        if not isinstance(event, Labelled | Corrected):
            continue
        corrects = isinstance(event, Corrected)
        labels = {"undone": label if corrects else None, "losses": (label := event.label)}
        if scored := event.answered if isinstance(event, Corrected) else made.get(event.prediction):
            scored, numbers = widened(scored, len(state.classes)), state.class_numbers
            yield (
                event.number,
                {
                    k: state.losses_of(scored, numbers[x])
                    for k, x in labels.items()
                    if x is not None
                },
            )


def _addition(event: Added, node: str) -> Added:
    kept = [node not in pair for pair in zip(event.sources, event.targets, strict=True)]
    lists = {
        name: getattr(event, name) for name in ("sources", "targets", "weights", "kinds", "times")
    }
    new = replace(
        event,
        nodes=[each for each in event.nodes if each != node],
        attributes={each: values for each, values in event.attributes.items() if each != node},
        unchanged=[each for each in event.unchanged if each != node],
        removed=[pair for pair in event.removed if node not in pair],
        **{name: values and list(compress(values, kept)) for name, values in lists.items()},
    )
    # Whatever knows a repeat would also confirm a guess at the node's id, so the key goes.
    # Up to format 3 an erasure took only the digest.
    stays = new == event and event.digest
    return event if stays else replace(new, key=None, digest=None, unchanged=[])


def _blank(event: Event, **kept: Any) -> Erased:
    return Erased(number=event.number, time=event.time, **kept)


def _blanked(nodes: list[str], answers: list[int], node: str) -> tuple[list[str], list[int]]:
    """A check refers to answers by position, so the node's stays, with no id and class 0."""
    return (
        [NAMELESS if each == node else each for each in nodes],
        [0 if each == node else answer for each, answer in zip(nodes, answers, strict=True)],
    )
