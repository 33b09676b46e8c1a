"""Where a session's log is kept."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby, islice
from typing import Protocol, cast

import msgspec
import pyarrow as pa

from cutwise.errors import Conflict, InvalidInput
from cutwise.graph import Graph
from cutwise.log.events import Event, GraphSet, decode, encode
from cutwise.log.search import lines_with

GRAPH_SET = b'"type":"graph"'  # the mark of such an event's line

_PAGE = 512
_CODEC = pa.Codec("zstd")
encode_lines = msgspec.json.Encoder().encode_lines


class Journal(Protocol):
    """A log of events numbered from 0 without gaps, and the graphs that they name."""

    def append(self, events: Sequence[Event]) -> None:
        """Store all of `events`, or store none and raise, as when a number is already taken."""

    def read(self, start: int, stop: int | None = None) -> Iterable[Event]:
        """The events numbered from `start` and below `stop`, in order."""

    def graph(self, id: str) -> Graph:
        """A graph that an event names."""

    def keep(self, graph: Graph) -> None:
        """Hold on to a graph that an event is about to name."""


class OwnJournal(Journal, ABC):
    """One that the library keeps itself as JSON Lines, and so can search and rewrite as text."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def rewrite(
        self,
        numbers: Sequence[int],
        change: Callable[[Event], Event],
        closing: Sequence[Event],
        snapshot: bytes | None,
    ) -> None:
        """In one step, `change` the events with these rising `numbers`, and append `closing`.

        If it keeps a snapshot, this one takes its place.
        """

    @abstractmethod
    def retain(self, ids: Iterable[str]) -> None:
        """Drop every graph but these."""

    @abstractmethod
    def search(self, marks: Sequence[bytes]) -> Iterator[Event]:
        """The events whose lines hold one of the `marks`. No other is decoded."""

    def graph_ids(self) -> set[str]:
        return {event.graph for event in self.search([GRAPH_SET]) if isinstance(event, GraphSet)}

    def extend(self, events: Iterable[Event]) -> None:
        """Append any number of events, of which few are in memory at once."""
        events = iter(events)
        while page := list(islice(events, _PAGE)):
            self.append(page)

    @contextmanager
    def writing(self, number: int) -> Iterator[None]:
        """Keeps other writers out, and refuses if one of them has taken that event's number."""
        self.check_next(number)
        yield

    def check_next(self, number: int) -> None:
        if number != len(self):
            raise Conflict("The log has events that this session has not seen. Call `catch_up`.")


class MemoryJournal(OwnJournal):
    """The journal of a session that lives in one process. Full pages of events are compressed."""

    def __init__(self) -> None:
        # Each full page is packed, and kept with its size; the last page is a list of lines.
        self._pages: list[tuple[bytes, int] | list[bytes]] = [[]]
        self._graphs: dict[str, Graph] = {}

    def __len__(self) -> int:
        return (len(self._pages) - 1) * _PAGE + len(self._pages[-1])

    def append(self, events: Sequence[Event]) -> None:
        self.check_next(events[0].number)
        # Either way the log changes in one step, which Ctrl-C cannot interrupt.
        last = cast("list[bytes]", self._pages[-1])
        if len(events) < (room := _PAGE - len(last)):
            last += [*map(encode, events)]
            return
        full = len(events) - (len(events) - room) % _PAGE
        packed = [_packed(b"\n".join([*last, encode_lines(events[:room])]))]
        packed += [
            _packed(encode_lines(events[at : at + _PAGE])) for at in range(room, full, _PAGE)
        ]
        self._pages[-1:] = [*packed, list(map(encode, events[full:]))]

    def read(self, start: int, stop: int | None = None) -> Iterator[Event]:
        stop = len(self) if stop is None else min(stop, len(self))
        for first in range(start - start % _PAGE, stop, _PAGE):
            lines = self._lines(first // _PAGE)
            yield from map(decode, lines[max(start - first, 0) : stop - first])

    def graph(self, id: str) -> Graph:
        if id not in self._graphs:
            raise InvalidInput(f"The log names the graph {id}, which this journal does not hold.")
        return self._graphs[id]

    def keep(self, graph: Graph) -> None:
        self._graphs[graph.id] = graph

    def rewrite(
        self,
        numbers: Sequence[int],
        change: Callable[[Event], Event],
        closing: Sequence[Event],
        snapshot: bytes | None,
    ) -> None:
        new = MemoryJournal()
        new._pages = list(self._pages)
        for place, some in groupby(numbers, lambda number: number // _PAGE):
            lines = list(self._lines(place))
            for number in some:
                lines[number % _PAGE] = encode(change(decode(lines[number % _PAGE])))
            full = len(lines) == _PAGE
            new._pages[place] = _packed(b"\n".join([*lines, b""])) if full else lines
        new.append(closing)
        self._pages = new._pages

    def retain(self, ids: Iterable[str]) -> None:
        self._graphs = {id: self._graphs[id] for id in ids}

    def search(self, marks: Sequence[bytes]) -> Iterator[Event]:
        for text in map(_text, self._pages):
            yield from map(decode, lines_with(marks, text, len(text)))

    def _lines(self, place: int) -> list[bytes]:
        page = self._pages[place]
        return _text(page).splitlines() if isinstance(page, tuple) else page


def _text(page: tuple[bytes, int] | list[bytes]) -> bytes:
    return _CODEC.decompress(*page, asbytes=True) if isinstance(page, tuple) else b"\n".join(page)


def _packed(text: bytes) -> tuple[bytes, int]:
    return _CODEC.compress(text, asbytes=True), len(text)


def opening(journal: Journal) -> tuple[GraphSet, Graph]:
    """A log's first event, and the graph that it names."""
    for event in journal.read(0, 1):
        if isinstance(event, GraphSet):
            return event, journal.graph(event.graph)
    raise InvalidInput("A session's log must begin with the event that sets its graph.")
