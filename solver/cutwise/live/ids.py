"""A stored graph's ids, and after them those that one session has added."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, overload

import numpy as np

from cutwise.arrays import Ints
from cutwise.graph import Ids
from cutwise.graph.ids import FEW


class LiveIds(Sequence[str]):
    def __init__(self, stored: Ids) -> None:
        self.stored = stored
        self.added: list[str] = []
        self.places: dict[str, int] = {}  # the index of each added id
        self._first = len(stored)
        self._text, self._starts, self._stops = stored.text, stored.starts, stored.stops
        stored.find("")  # builds the hash table now, so that no round waits for it

    def __reduce__(self) -> tuple[Any, ...]:
        return LiveIds, (self.stored,), {"added": self.added, "places": self.places}

    def append(self, node: str) -> None:
        self.places[node] = self._first + len(self.added)
        self.added.append(node)

    def __len__(self) -> int:
        return self._first + len(self.added)

    @overload
    def __getitem__(self, place: int) -> str: ...
    @overload
    def __getitem__(self, place: slice) -> list[str]: ...
    def __getitem__(self, place: int | slice) -> str | list[str]:
        if type(place) is slice:
            return self.names(np.arange(*place.indices(len(self))))
        if 0 <= place < self._first:  # as `stored` does it, without the cost of a second call
            return self._text[self._starts[place] : self._stops[place]].decode()
        return self.added[place - self._first] if place >= 0 else self[range(len(self))[place]]

    def __iter__(self) -> Iterator[str]:
        return chain(self.stored, self.added)

    def __contains__(self, node: object) -> bool:
        return node in self.places or node in self.stored

    def first(self, count: int) -> Ids:
        """The first `count` ids. `count` is at least the number of stored ones."""
        return self.stored + self.added[: count - self._first]

    def find_all(self, nodes: Sequence[str]) -> Ints:
        if len(nodes) <= FEW:
            new, find = self.places, self.stored.find
            return np.array([new[x] if x in new else find(x) for x in nodes], np.int64)
        places = self.stored.find_all(nodes)
        if self.added:
            lacking = np.flatnonzero(places < 0).tolist()
            places[lacking] = [self.places.get(nodes[each], -1) for each in lacking]
        return places

    def names(self, places: Ints) -> list[str]:
        if len(places) <= FEW:
            return [self[place] for place in places.tolist()]
        ids, places = self._holding(places)
        return ids.names(places)

    def column(self, places: Ints) -> Any:
        ids, places = self._holding(places)
        return ids.column().take(places).cast("string")

    def _holding(self, places: Ints) -> tuple[Ids, Ints]:
        """An `Ids` that holds the ids at these places, and the position of each in it."""
        new = places >= self._first
        if not new.any():
            return self.stored, places
        added = [self.added[place] for place in (places[new] - self._first).tolist()]
        where = np.where(new, len(places) - len(added) + new.cumsum(), (~new).cumsum()) - 1
        return self.stored.take(places[~new]) + added, where
