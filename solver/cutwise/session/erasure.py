"""Erasing a node: the one rewrite of a log. Every event keeps its number."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import compress
from typing import Any, assert_never

import msgspec
from msgspec.structs import replace

from cutwise.errors import Conflict, InvalidInput, UnknownNode
from cutwise.graph import Graph, without_node
from cutwise.log.events import (
    NAMELESS,
    Added,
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
    Predicted,
    Refit,
    Released,
    widened,
)
from cutwise.log.journal import GRAPH_SET, Journal, OwnJournal, opening
from cutwise.log.state import State
from cutwise.programs import Programs
from cutwise.session import decide
from cutwise.session.core import Core
from cutwise.session.game import Game
from cutwise.session.settings import Settings
from cutwise.values import shown

_KEY_WITHOUT_DIGEST = b'","digest":null'  # as an erasure up to format 3 left it


class Erasure:
    """What a log is to become without `node`. Working that out changes nothing.

    `graphs` maps the id of each graph that holds the node to the graph that takes its place.
    `state` is what the journal adds up to, if the caller has it.
    """

    def __init__(
        self,
        settings: Settings,
        journal: Journal,
        node: str,
        graphs: Mapping[str, Graph],
        now: float,
        state: State | None = None,
    ) -> None:
        self.node, self.graphs, self._journal = node, graphs, journal
        if state and isinstance(journal, OwnJournal):
            past = journal.search([msgspec.json.encode(node)])
        else:
            past = _applied(state := State(settings.classes, *opening(journal)), journal)
        rounds = _scored_rounds(past, node)
        self._losses = {
            made.number: state.losses_of(widened(made, len(state.classes)), state.class_numbers[x])
            for made, x in rounds
        }
        graph = graphs.get(state.setup.graph, state.graph.stored)
        try:
            settings.check(graph, state.setup.added_classes)
        except InvalidInput as error:
            raise Conflict(f"The session cannot do without that node. {error}") from None
        game = Game(settings, state.setup, state.graph, Programs)
        self.closing = replace(decide.restart(state, game, settings, graph, now), erasure=True)

    def events(self) -> Iterator[tuple[Event, bool]]:
        """Each event before `closing` as it is to be, and whether that is a change."""
        for event in self._journal.read(0, self.closing.number):
            new = self.rewritten(event)
            yield new, new != event

    def rewritten(self, event: Event) -> Event:
        match event:
            case GraphSet() if event.graph in self.graphs:
                return replace(event, graph=self.graphs[event.graph].id)
            case Predicted(node=self.node):
                return _blank(event, solves=event.solves)
            case Labelled(node=self.node):
                # A round that still counts keeps its losses, as the last correction left them.
                return _blank(event, changed=True, losses=self._losses.get(event.prediction or 0))
            case Corrected(node=self.node):
                return _blank(event, changed=True)
            case Leased(node=self.node) | Released(node=self.node):
                return _blank(event)
            case CheckDrawn():
                sample, answers = _blanked(event.sample, event.answers, self.node)
                return replace(event, sample=sample, answers=answers)
            case Frozen():
                nodes, answers = _blanked(event.nodes, event.answers, self.node)
                return replace(event, nodes=nodes, answers=answers)
            case Added():
                return _addition(event, self.node)
            case GraphSet() | Predicted() | Labelled() | Corrected() | Leased() | Released():
                return event
            case Folded():
                return replace(event, left=[each for each in event.left if each != self.node])
            case Charted() | Erased() | Refit():
                return event
        # A kind of event that is missing above fails here, and so cannot keep the node's data.
        assert_never(event)


def erase_in_place(core: Core, node: str) -> None:
    """Rewrite a journal that the session itself keeps, and read it afresh."""
    journal = core.journal
    if not isinstance(journal, OwnJournal):
        raise InvalidInput("Only its keeper can rewrite this journal: give it an `Erasure`.")
    journal.retain(used := journal.graph_ids())  # in case the last erasure was cut short
    graphs = {id: without_node(old, node) for id in used if node in (old := journal.graph(id))}
    if not graphs and not was_added(journal, node):
        raise UnknownNode(f"No graph of this session has the node {shown(node)}.")
    erasure = Erasure(core.requested, journal, node, graphs, core.clock(), core.state)
    marks = msgspec.json.encode(node), GRAPH_SET, _KEY_WITHOUT_DIGEST
    for graph in graphs.values():
        journal.keep(graph)
    core.dirty = True
    journal.rewrite(marks, erasure.rewritten, erasure.closing)
    journal.retain(graphs[id].id if id in graphs else id for id in used)
    core.load(None)


def was_added(journal: Journal, node: str) -> bool:
    own = isinstance(journal, OwnJournal) and journal.search([msgspec.json.encode(node)])
    events = own or journal.read(0)
    return any(isinstance(event, Added) and node in event.nodes for event in events)


def _applied(state: State, journal: Journal) -> Iterator[Event]:
    for event in journal.read(1):
        state.apply(event, journal)
        yield event


def _scored_rounds(events: Iterable[Event], node: str) -> list[tuple[Predicted, str]]:
    """A node's rounds that count, with their labels. It has several if it left and came back."""
    made, labels = dict[int, Predicted](), dict[int, str | None]()
    for event in events:
        match event:
            case Predicted() if event.node == node:
                made[event.number] = event
            case Labelled(prediction=int(number)) if event.node == node:
                labels[number] = event.label
            case Corrected(answered=Predicted(number=number)) if event.node == node:
                labels[number] = event.label
    return [(made[number], label) for number, label in labels.items() if label is not None]


def _addition(event: Added, node: str) -> Event:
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
