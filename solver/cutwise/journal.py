"""Where a session's log is kept."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol

from cutwise.errors import Conflict, InvalidInput
from cutwise.events import Event, GraphSet, decode, encode
from cutwise.graph import Graph


class Journal(Protocol):
    """A log of events numbered from 0 without gaps, and the graphs that they name."""

    def append(self, events: Sequence[Event]) -> None:
        """Keep all of `events` for good, or none and raise: for one, if a number is taken."""

    def read(self, start: int, stop: int | None = None) -> Iterable[Event]:
        """The events numbered from `start` and below `stop`, in order."""

    def graph(self, id: str) -> Graph:
        """A graph that an event names."""

    def keep(self, graph: Graph) -> None:
        """Hold on to a graph that an event is about to name."""


class MemoryJournal:
    """The journal of a session that lives in one process."""

    def __init__(self) -> None:
        self._lines: list[bytes] = []  # a third of the size of the objects
        self._graphs: dict[str, Graph] = {}

    def append(self, events: Sequence[Event]) -> None:
        if events[0].number != len(self._lines):
            raise Conflict("The log has events that this session has not seen. Call `catch_up`.")
        self._lines += map(encode, events)

    def read(self, start: int, stop: int | None = None) -> Iterator[Event]:
        return map(decode, self._lines[start:stop])

    def graph(self, id: str) -> Graph:
        if id not in self._graphs:
            raise InvalidInput(f"The log names the graph {id}, which this journal does not hold.")
        return self._graphs[id]

    def keep(self, graph: Graph) -> None:
        self._graphs[graph.id] = graph


def opening(journal: Journal) -> tuple[GraphSet, Graph]:
    """A log's first event, and the graph that it names."""
    for event in journal.read(0, 1):
        if isinstance(event, GraphSet):
            return event, journal.graph(event.graph)
    raise InvalidInput("A session's log must begin with the event that sets its graph.")
