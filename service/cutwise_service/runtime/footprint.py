"""Estimates of the memory that a request holds. `cutwise.footprint` has those for sessions.

The factors are the growth of resident memory on the public graphs, rounded up.
"""

from typing import Any

from cutwise import Session
from cutwise.footprint import Footprint, Growth
from cutwise.live import LiveGraph
from cutwise_service.runtime.long_lists import LongList


def twin_bytes(session: Session) -> int:
    """A second learner beside a session's own, or a second session like it."""
    return Footprint(session.live, session.requested, session.classes).size(Growth.of(session.live))


def neighbourhood_bytes(graph: LiveGraph, limit: int) -> int:
    nodes = min(limit, len(graph))
    return 400 * nodes + 250 * min(20 * nodes, graph.version.edges)


def packing_bytes(graph: LiveGraph, edges: bool = True) -> int:
    """An ordinary graph is made of a live one, with or without its `edges`, and then its bytes."""
    size = 200 * len(graph) + 3 * graph.base.evidence_bytes + 8 * graph.cells * len(graph)
    return size + edges * graph.version.edges * (400 if graph.kinds else 120)


def addition_bytes(count: int) -> int:
    """A request that adds or removes `count` edges and nodes."""
    return 700 * count


def records_bytes(rows: list[Any] | LongList) -> int:
    """A request that adds these rows. Only a `LongList` takes more than a little."""
    return 40 * (rows.cuts[-1] - rows.cuts[0]) if isinstance(rows, LongList) else 0


def batch_bytes(count: int, classes: int = 0) -> int:
    """A request for `count` labels or nodes, each answered with a number for each of `classes`."""
    return count * (1_500 + 600 * classes)


def answers_bytes(nodes: int) -> int:
    """A check's frozen answers, while they are made or read."""
    return 200 * nodes


def events_at_once(classes: int) -> int:
    """So many events take little memory, with a number for each class in them."""
    return max(20_000 // (classes + 2), 1)
