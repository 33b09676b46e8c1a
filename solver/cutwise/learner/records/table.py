"""A live graph's records as arrays, in order of arrival."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import pyarrow.compute as pc
from scipy import sparse

from cutwise.arrays import Arrays, Floats, Growing, Ints
from cutwise.learner.records.parameters import RECORDS
from cutwise.live import LiveGraph, Version
from cutwise.schema import KIND, NUMBER, Column, RecordLayout, Value

NONE = -1
_CODED = ("category", "text")


@dataclass(eq=False)
class Rows:
    """Records in order of arrival.

    Attributes:
        nodes: each record's node, and `places` each node's record, which is -1 for an entity.
        clock: the latest time so far, which differs from `times` after a row came out of order.
        ids: [record, column] the entity of each link and then the code of each category, or -1.
        numbers: [record, column] NaN where one is missing. A date is its distance from the time.
        id_names, number_names: the link or the attribute behind each of those columns.
    """

    layout: RecordLayout
    links: list[str]
    dated: bool
    id_names: list[str]
    number_names: list[str]
    places: Ints
    nodes: Ints
    times: Floats
    clock: Floats
    ids: Ints
    numbers: Floats

    def __len__(self) -> int:
        return len(self.nodes)

    def head(self, records: int) -> "Rows":
        """The first records. A table only gains rows, so another thread may read these."""
        names = self.layout, self.links, self.dated, self.id_names, self.number_names
        columns = self.nodes, self.times, self.clock, self.ids, self.numbers
        nodes, times, clock, ids, numbers = (cast(Any, each[:records]) for each in columns)
        return Rows(*names, self.places, nodes, times, clock, ids, numbers)

    def extends(self, other: "Rows") -> bool:
        """Whether it has the other's columns, in the same places."""
        pairs = (self.id_names, other.id_names), (self.number_names, other.number_names)
        return all(own[: len(others)] == others for own, others in pairs)


class RecordTable(Rows):
    """The stored records come in order of time, and the others in the order in which they came."""

    _version: Version
    _places: Growing
    _link_of_kind: Ints
    _coded: dict[str, int]  # the column of ids for each category
    _earlier: dict[str, dict[Value, int]]  # the codes so far, while the table is read anew
    _numeric: dict[str, slice]  # the columns of numbers for each other attribute

    def __init__(self, live: LiveGraph, before: "RecordTable | None" = None) -> None:
        """Categories that stay keep the codes that they had `before` a fold: trees read those."""
        assert live.schema.records
        self._codes: dict[str, dict[Value, int]] = {}
        self._next_codes: Counter[str] = Counter(before._next_codes if before else ())
        self.live, self.layout = live, live.schema.records
        self.links, self.dated = list(self.layout.links), live.schema.time.kind == "date"
        self._read_stored(before._codes if before else {})
        self.follow()

    @property
    def has_new_columns(self) -> bool:
        return self.live.version.columns != self._version.columns

    def follow(self) -> None:
        """Take the records that the live graph has gained."""
        live, now = self.live, self.live.version
        if self.has_new_columns:
            self._read_stored(self._codes)
        since, self._version = self._version, now
        self._places.grow(now.nodes - since.nodes)[:] = NONE
        updates = zip(live.updated[since.updates :], live.updates(since, now), strict=True)
        records, first = {node: row for node, row in updates if NUMBER in row}, len(self)
        rows = list(records.values())
        times = np.array([row[self.layout.time] for row in rows], np.float64)
        self._append(np.fromiter(records, np.int64, len(rows)), times)
        ids, numbers = self.ids[first:], self.numbers[first:]
        edges = live.log.rows[since.rows : now.rows]
        links = self._link_of_kind[edges["kind"]]
        self.ids[self.places[edges["source"]], links] = edges["target"]
        for name, at in self._coded.items():
            ids[:, at] = self._encoded(name, [row.get(name) for row in rows])
        for name, columns in self._numeric.items() if rows else ():
            values = live.columns[name].holding([row.get(name) for row in rows])
            numbers[:, columns] = _as_numbers(values, self.times[first:])
        if rows:
            self.next_number = int(cast(float, rows[-1][NUMBER])) + 1
        self._earlier = {}

    def of_entity(self, entity: int, stop: int | None = None) -> Ints:
        """The records before `stop` that name an entity."""
        return np.flatnonzero((self.ids[:stop, : len(self.links)] == entity).any(axis=1))

    def latest_before(self, numbers: Ints) -> Floats:
        """For each of these record numbers, the latest time of a stored record with a lower one."""
        own = self.live.base.attributes[NUMBER].values[self.nodes]
        order = own.argsort(kind="stable")
        latest = np.maximum.accumulate(np.r_[-np.inf, self.times[order]])
        return np.asarray(latest[own[order].searchsorted(numbers)])

    def renumber(self) -> None:
        """Give the categories their codes anew, in order of appearance."""
        self._next_codes.clear()
        self._read_stored({})
        self.follow()

    def state(self) -> Arrays:
        """For each column of categories, their codes in order of appearance, and the next code."""
        return {
            str(self._coded[name]): np.array([*codes.values(), self._next_codes[name]])
            for name, codes in self._codes.items()
        }

    def load(self, state: Arrays) -> None:
        for name, at in self._coded.items():
            *codes, self._next_codes[name] = state[str(at)].tolist()
            self._codes[name] = dict(zip(self._codes[name], codes, strict=True))
            self.ids[:, at] = state[str(at)][self.ids[:, at]]

    def _read_stored(self, earlier: dict[str, dict[Value, int]]) -> None:
        live, graph = self.live, self.live.base
        self._version = live.first._replace(columns=live.version.columns)
        times, numbers = (graph.attributes[name].values for name in (self.layout.time, NUMBER))
        nodes = np.flatnonzero(~np.isnan(numbers))
        nodes = nodes[np.lexsort((numbers[nodes], times[nodes]))]
        given = np.r_[live.stored.attributes[NUMBER].values, numbers]
        self.next_number = int(np.nanmax(given, initial=-1)) + 1
        self._link_of_kind = np.array([self.links.index(kind) for kind in live.kinds])

        self.id_names, self.number_names = [*self.links], list[str]()
        self._coded, self._numeric, self._codes, self._earlier = {}, {}, {}, earlier
        ids = [_first_entries(graph.relations.by_kind[link])[nodes] for link in self.links]
        found = [np.empty((len(nodes), 0))]
        for name, column in live.columns.items():
            if name in (KIND, NUMBER, self.layout.time):
                continue
            column = (column if len(column) else column.updated(len(graph), {})).take(nodes)
            if column.kind in _CODED:
                self._coded[name], self._codes[name] = len(ids), {}
                coded = column.values.dictionary_encode(null_encoding="encode")
                codes = np.array(self._encoded(name, coded.dictionary.to_pylist()), np.int32)
                ids.append(codes[np.asarray(coded.indices)])
                self.id_names.append(name)
            if column.kind != "category":
                found.append(_as_numbers(column, times[nodes]))
                start, width = len(self.number_names), found[-1].shape[1]
                self._numeric[name] = slice(start, start + width)
                self.number_names += [name] * width

        self._places = Growing(np.full(len(graph), NONE, np.int32))
        self._nodes, self._times, self._clock = (
            Growing(np.empty(0, kind)) for kind in (np.int64, np.float64, np.float64)
        )
        self._ids = Growing(np.empty((0, len(ids)), np.int32))
        self._numbers = Growing(np.empty((0, len(self.number_names))))
        self.latest = -np.inf
        self._append(nodes, times[nodes])
        self.ids[:], self.numbers[:] = np.column_stack(ids), np.hstack(found)

    def _append(self, nodes: Ints, times: Floats) -> None:
        """Add records without entities or attributes."""
        first, count = len(self._nodes), len(nodes)
        self._places.rows[nodes] = np.arange(first, first + count)
        self._nodes.grow(count)[:], self._times.grow(count)[:] = nodes, times
        self._clock.grow(count)[:] = np.maximum.accumulate(np.maximum(times, self.latest))
        self._ids.grow(count)[:] = NONE
        self._numbers.grow(count)
        self.nodes, self.places, self.ids = self._nodes.rows, self._places.rows, self._ids.rows
        self.times, self.clock = self._times.rows, self._clock.rows
        self.numbers = self._numbers.rows
        self.latest = float(self.clock[-1]) if count else self.latest

    def _encoded(self, name: str, values: Sequence[Value]) -> list[int]:
        """Codes in the order of first appearance. Having no value is a category too."""
        codes, earlier = self._codes[name], self._earlier.get(name, {})
        for value in values:
            if value not in codes:
                codes[value] = earlier.get(value, self._next_codes[name])
                self._next_codes[name] += value not in earlier
        return [codes[value] for value in values]


def _first_entries(matrix: Any) -> Ints:
    """The first column that each row of a CSR array has, or -1."""
    starts = np.where(np.diff(matrix.indptr) > 0, matrix.indptr[:-1], matrix.nnz)
    found: Ints = np.append(matrix.indices, NONE)[starts]
    return found


def _as_numbers(column: Column, times: Floats) -> Floats:
    """[row, column]. Text counts by its length, and tags by their number."""
    values = column.values
    if column.kind == "vector":
        some = values[:, : RECORDS.vector_width]
        return np.asarray(np.nan_to_num(some.toarray() if sparse.issparse(some) else some), float)
    if column.kind in ("text", "tags"):
        lengths = (pc.utf8_length if column.kind == "text" else pc.list_value_length)(values)
        values = lengths.to_numpy(zero_copy_only=False).astype(np.float64)
    return np.asarray(times - values if column.kind == "date" else values).reshape(-1, 1)
