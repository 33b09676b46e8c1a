"""Many ids as a few arrays, which a file can hold as they are."""

from __future__ import annotations

import secrets
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property
from itertools import count
from math import isqrt
from mmap import mmap
from typing import Any, NamedTuple, overload

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.lib.stride_tricks import sliding_window_view

from cutwise.arrays import Ints, Mask
from cutwise.limits import Limits
from cutwise.values import shown

FEW = 256  # up to so many ids, a loop is quicker than Arrow
SIDES = ("left:", "right:")  # what the ids of a bipartite graph start with
_CHECKED = 100
_BLOCK = 1 << 13
_as_integer = int.from_bytes


class Table(NamedTuple):
    """A hash table with chains: the `last` id in each bucket, the one `before` each id, or -1.

    An id's bucket is its bytes, read as one integer, modulo the number of buckets. That is a random
    prime, so those who choose the ids cannot make them collide (Karp and Rabin, 1987).
    """

    last: Ints
    before: Ints


class Ids(Sequence[str]):
    """Id i is `text[offsets[i] : offsets[i + 1]]` in UTF-8, which sorts as Python's texts do."""

    def __init__(self, text: bytes | mmap, offsets: Ints, table: Table | None = None) -> None:
        self.text, self.offsets = text, offsets
        # Python reads single numbers from a view several times as fast as from an array.
        self.starts, self.stops = offsets[:-1].data, offsets[1:].data
        if table is not None:
            self.table = table

    @classmethod
    def of(cls, texts: Sequence[str]) -> Ids:
        if isinstance(texts, Ids):
            return texts
        joined = "".join(texts)
        sized = texts if joined.isascii() else map(_encoded, texts)
        offsets = np.zeros(len(texts) + 1, np.int64)
        np.cumsum(np.fromiter(map(len, sized), np.int64, len(texts)), out=offsets[1:])
        return cls(_encoded(joined), offsets)

    @classmethod
    def from_arrow(cls, column: Any) -> Ids:
        """From an array of strings, none of them null."""
        if not len(column):
            return cls.of([])
        _, offsets, text = column.cast("large_string").buffers()
        offsets = np.frombuffer(offsets, np.int64, len(column) + 1, 8 * column.offset)
        return cls(text[offsets[0] : offsets[-1]].to_pybytes(), offsets - offsets[0])

    def __reduce__(self) -> tuple[Any, ...]:
        return Ids, (self.text[self.offsets[0] : self.offsets[-1]], self.offsets - self.offsets[0])

    def __len__(self) -> int:
        return len(self.starts)

    @overload
    def __getitem__(self, place: int) -> str: ...
    @overload
    def __getitem__(self, place: slice) -> list[str]: ...
    def __getitem__(self, place: int | slice) -> str | list[str]:
        if isinstance(place, slice):
            return self.names(np.arange(*place.indices(len(self))))
        return self.text[self.starts[place] : self.stops[place]].decode()

    def __iter__(self) -> Iterator[str]:
        for start in range(0, len(self), _BLOCK):
            yield from self[start : start + _BLOCK]

    def __contains__(self, text: object) -> bool:
        return isinstance(text, str) and self.find(text) >= 0

    def __add__(self, more: Sequence[str]) -> Ids:
        if not len(more):
            return self
        other = Ids.of(more)
        (start, stop), (first, end) = self.offsets[[0, -1]], other.offsets[[0, -1]]
        offsets = np.r_[self.offsets, other.offsets[1:] - first + stop] - start
        return Ids(self.text[start:stop] + other.text[first:end], offsets)

    @property
    def text_bytes(self) -> int:
        return int(self.offsets[-1] - self.offsets[0])

    def column(self) -> Any:
        """As an Arrow array of large strings, which shares this memory."""
        buffers = [None, pa.py_buffer(self.offsets), pa.py_buffer(self.text)]
        return pa.Array.from_buffers(pa.large_string(), len(self), buffers)

    def names(self, places: Ints) -> list[str]:
        if len(places) <= FEW:
            return [self[place] for place in places.tolist()]
        names: list[str] = self.column().take(places).to_pylist()
        return names

    def take(self, places: Ints) -> Ids:
        return Ids.from_arrow(self.column().take(places))

    def order(self) -> Ints:
        """The places that sort the ids."""
        order: Ints = pc.sort_indices(self.column()).to_numpy().astype(np.int64)
        return order

    def among(self, some: Collection[str]) -> Mask:
        """For each id, whether it is one of `some`."""
        return np.asarray(pc.is_in(self.column(), Ids.of([*some]).column()))

    def check(self, limits: Limits) -> None:
        limits.check("max_nodes", len(self), "nodes")
        longest = pc.max(pc.utf8_length(self.column())).as_py()
        limits.check("max_id_length", longest, "characters in one id")

    def sifted(self, suspect: Callable[[str], bool]) -> Iterator[str]:
        """The ids of each block that is `suspect` as one text, with a line for each id."""
        text = np.frombuffer(self.text, np.uint8)
        for start in range(0, len(self), _BLOCK):
            offsets = self.offsets[start : start + _BLOCK + 1]
            lines = np.insert(text[offsets[0] : offsets[-1]], offsets[1:] - offsets[0], ord("\n"))
            if suspect(lines.tobytes().decode()):
                yield from self[start : start + _BLOCK]

    def find(self, id: str) -> int:
        """The place of an id, or -1."""
        try:
            wanted = id.encode()
        except UnicodeEncodeError:
            return -1
        buckets, last, before = self._views
        place: int = last[_as_integer(wanted) % buckets]
        while place >= 0 and self.text[self.starts[place] : self.stops[place]] != wanted:
            place = before[place]
        return place

    def find_all(self, ids: Sequence[str]) -> Ints:
        """The same for each of many."""
        if len(ids) <= FEW:
            return np.array([self.find(id) for id in ids], np.int64)
        ids, (last, before) = Ids.of(ids), self.table
        own, wanted = self.column(), ids.column()
        places = last[ids._buckets(len(last))].astype(np.int64)
        left = np.arange(len(ids))
        while len(left := left[places[left] >= 0]):
            differ = pc.not_equal(own.take(places[left]), wanted.take(left))
            left = left[differ.to_numpy(zero_copy_only=False)]
            places[left] = before[places[left]]
        return places

    @cached_property
    def table(self) -> Table:
        size = _prime_from(2 * len(self) + 300 + secrets.randbelow(len(self) + 300))
        keys = self._buckets(size) << 32 | np.arange(len(self))
        keys.sort()
        buckets, places = keys >> 32, keys.astype(np.int32)
        table = Table(np.full(size, -1, np.int32), np.full(len(self), -1, np.int32))
        ends = np.diff(buckets, append=-1) != 0
        table.last[buckets[ends]] = places[ends]
        inner = np.flatnonzero(~ends)
        table.before[places[inner + 1]] = places[inner]
        return table

    @cached_property
    def _views(self) -> tuple[int, memoryview, memoryview]:
        last, before = self.table
        return len(last), last.data, before.data

    def _buckets(self, size: int) -> Ints:
        """Each id modulo `size`. Ids of one length are the rows of a matrix of bytes."""
        text, buckets = np.frombuffer(self.text, np.uint8), np.zeros(len(self), np.int64)
        lengths = np.diff(self.offsets)
        powers = np.array([pow(256, k, size) for k in range(lengths.max(initial=0))], np.int64)
        for start in range(0, len(self), _BLOCK):
            order = start + np.argsort(lengths[start : start + _BLOCK])
            for same in np.split(order, np.flatnonzero(np.diff(lengths[order])) + 1):
                if length := lengths[same[0]]:
                    rows = sliding_window_view(text, length)[self.offsets[same]]
                    buckets[same] = np.einsum("ij,j->i", rows, powers[:length][::-1]) % size
        return buckets


def near_misses(named: Sequence[str], ids: Ids) -> list[str]:
    """A note if one of the first names is no id, but may be how the graph's file spelt one."""
    sides = SIDES if ids and ids[-1].startswith(SIDES) else ()
    for name in named[:_CHECKED]:
        for id in [side + name for side in sides] or [name.strip().removesuffix(".0")]:
            if id != name and id in ids and name not in ids:
                return [f"Took {shown(name)} as another node than {shown(id)}."]
    return []


def _encoded(text: str) -> bytes:
    # What is no valid Unicode may be looked up, and equals no id.
    return text.encode(errors="surrogatepass")


def _prime_from(start: int) -> int:
    return next(n for n in count(start) if all(n % d for d in range(2, isqrt(n) + 1)))
