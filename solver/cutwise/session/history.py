"""A node's events. One that is about many nodes is cut down to what it says of that node."""

from collections.abc import Iterable, Iterator
from itertools import compress
from typing import Any

import msgspec
from msgspec.structs import replace

from cutwise.errors import UnknownNode
from cutwise.log.events import Added, CheckDrawn, Event, Folded, Frozen
from cutwise.log.journal import OwnJournal
from cutwise.session.core import Core
from cutwise.values import shown


def history(core: Core, node: str) -> list[Event]:
    journal, stop = core.journal, core.state.length
    own = isinstance(journal, OwnJournal) and journal.search([msgspec.json.encode(node)])
    found = [x for x in events_of(node, own or journal.read(0, stop)) if x.number < stop]
    if not found and node not in core.state.graph:
        raise never_seen(node)
    return found


def never_seen(node: str) -> UnknownNode:
    return UnknownNode(f"Neither the session's graph nor its log has the node {shown(node)}.")


def events_of(node: str, events: Iterable[Event]) -> Iterator[Event]:
    for event in events:
        match event:
            case Added():
                if part := _addition(event, node):
                    yield part
            case CheckDrawn() if node in event.sample:
                yield _only(event, [x == node for x in event.sample], "sample", "places", "answers")
            case Frozen() if node in event.nodes:
                yield _only(event, [x == node for x in event.nodes], "nodes", "answers", "chances")
            case Folded() if node in event.left:
                yield replace(event, left=[node])
            case _ if getattr(event, "node", None) == node:
                yield event


def _addition(event: Added, node: str) -> Added | None:
    kept = [node in pair for pair in zip(event.sources, event.targets, strict=True)]
    part: Added = replace(
        with_edges(event, kept),
        nodes=[node] if node in event.nodes else [],
        attributes={node: event.attributes[node]} if node in event.attributes else {},
        removed=[pair for pair in event.removed if node in pair],
        unchanged=[],
    )
    return part if part.nodes or part.sources or part.attributes or part.removed else None


def with_edges(event: Added, kept: list[bool]) -> Added:
    """An addition with only some of its edges."""
    part: Added = _only(event, kept, "sources", "targets", "weights", "kinds", "times")
    return part


def _only(event: Any, kept: list[bool], *names: str) -> Any:
    lists = {name: getattr(event, name) for name in names}
    return replace(event, **{name: x and list(compress(x, kept)) for name, x in lists.items()})
