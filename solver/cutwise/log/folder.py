"""A journal in a folder. This is a stored format: old folders must always open.

`events.jsonl` has an event on each line, and an empty line after each command. What follows the
last empty line was cut short, and does not count. Each graph is a file beside it, and so is
the latest snapshot, which is only a cache. `events.jsonl-lock` is empty.
"""

import hashlib
import mmap
import os
import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import IO
from weakref import WeakValueDictionary

from cutwise.errors import CutwiseError
from cutwise.file_lock import FileLock
from cutwise.files import replacing
from cutwise.graph import Graph, load_graph
from cutwise.graph.mapped import write_graph
from cutwise.log.events import Event, decode, encode
from cutwise.log.journal import OwnJournal, encode_lines
from cutwise.log.search import lines_with

EVENTS, _SNAPSHOT = "events.jsonl", "snapshot"

_NUMBER = re.compile(rb'"number":(\d+)')  # an event's own comes before any other on its line
_PIECE_BYTES = 1 << 18
_LOCK_SECONDS = 600  # another process may be erasing from a long log


class FolderJournal(OwnJournal):
    """It holds no event in memory, and finds one by bisecting the file."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._path = folder, folder / EVENTS
        self._graphs: WeakValueDictionary[str, Graph] = WeakValueDictionary()
        self._end = 0, 0  # of the last whole command, in bytes and in events
        self._is_locked = False

    def __len__(self) -> int:
        # The file has the last word, since Ctrl-C may come between a write and its being noted.
        if (size := self._path.stat().st_size) and size != self._end[0]:
            with self._mapped() as text:
                end = text.rfind(b"\n\n")
                last = text.rfind(b"\n", 0, end) + 1
                self._end = (end + 2, _number_at(text, last) + 1) if end > 0 else (0, 0)
        return self._end[1]

    def append(self, events: Sequence[Event]) -> None:
        text = encode_lines(events) + b"\n"
        with self.writing(events[0].number), self._path.open("r+b") as file:
            file.truncate(start := file.seek(self._end[0]))
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        self._end = start + len(text), events[-1].number + 1

    def read(self, start: int, stop: int | None = None) -> Iterator[Event]:
        stop = len(self) if stop is None else min(stop, len(self))
        if start < stop:
            with self._path.open("rb") as file:
                file.seek(self._offset(self._mapped(), start))
                yield from map(decode, islice(filter(b"\n".__ne__, file), stop - start))

    def search(self, marks: Sequence[bytes]) -> Iterator[Event]:
        if len(self):
            yield from map(decode, lines_with(marks, self._mapped(), self._end[0]))

    def graph(self, id: str) -> Graph:
        if (graph := self._graphs.get(id)) is None:
            graph = self._graphs[id] = load_graph(self._graph_path(id).read_bytes(), id)
        return graph

    def keep(self, graph: Graph) -> None:
        with replacing(self._graph_path(graph.id)) as file:
            write_graph(graph, file)
        self._graphs[graph.id] = graph

    def rewrite(
        self,
        numbers: Sequence[int],
        change: Callable[[Event], Event],
        closing: Sequence[Event],
        snapshot: bytes | None,
    ) -> None:
        with (
            self.writing(closing[0].number),
            replacing(self._path) as new,
            self._path.open("rb") as old,
            self._mapped() as text,
        ):
            (self.folder / _SNAPSHOT).unlink(missing_ok=True)
            for number in numbers:
                new.writelines(_pieces(old, self._offset(text, number)))
                new.write(encode(change(decode(old.readline()))) + b"\n")
            new.writelines(_pieces(old, self._end[0]))
            new.write(encode_lines(closing) + b"\n")
            self._end = 0, 0
        if snapshot:
            with suppress(OSError):  # it is only a cache
                self.keep_snapshot(snapshot)

    def retain(self, ids: Iterable[str]) -> None:
        """It also drops the files that a crash left half written."""
        found = {*self.folder.glob("*.graph"), *self.folder.glob(".cutwise-*.part")}
        for path in found.difference(map(self._graph_path, ids)):
            path.unlink()

    def snapshot(self) -> bytes | None:
        with suppress(FileNotFoundError):
            return (self.folder / _SNAPSHOT).read_bytes()
        return None

    def keep_snapshot(self, snapshot: bytes) -> None:
        with replacing(self.folder / _SNAPSHOT) as file:
            file.write(snapshot)

    @contextmanager
    def writing(self, number: int) -> Iterator[None]:
        with ExitStack() as held:
            if not self._is_locked:
                lock = held.enter_context(closing(FileLock(_LOCK_SECONDS)))
                try:
                    held.enter_context(lock.held(self._path))
                except sqlite3.Error as error:
                    raise OSError(f"{self._path} cannot be locked for writing: {error}.") from None
                held.callback(setattr, self, "_is_locked", False)
                self._is_locked = True
            self.check_next(number)
            yield

    def _offset(self, text: mmap.mmap, number: int) -> int:
        """Where an event's line begins."""
        low, high = 0, self._end[0]  # it begins at or after `low`, and before `high`
        while (found := _number_at(text, low)) < number and high - low > 1:
            middle = (low + high) // 2
            line = text.find(b"\n{", middle - 1, high) + 1
            if line and _number_at(text, line) <= number:
                low = line
            else:
                high = middle
        if found != number:
            raise CutwiseError(f"{self._path} lacks event {number}. Restore a backup.")
        return low

    def _mapped(self) -> mmap.mmap:
        with self._path.open("rb") as file:
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)

    def _graph_path(self, id: str) -> Path:
        """An id may come from anyone's saved session, so it is no safe name for a file."""
        return self.folder / f"{hashlib.blake2b(id.encode(), digest_size=8).hexdigest()}.graph"


def _pieces(file: IO[bytes], stop: int) -> Iterator[bytes]:
    """The bytes from where the file stands up to `stop`."""
    while text := file.read(min(_PIECE_BYTES, stop - file.tell())):
        yield text


def _number_at(text: mmap.mmap, line: int) -> int:
    if not (found := _NUMBER.search(text[line : line + 100])):
        raise CutwiseError(f"{EVENTS} is damaged at byte {line:,}. Restore a backup.")
    return int(found[1])
