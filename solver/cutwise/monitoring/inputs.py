"""Histograms over time of the attributes and links that a session is given."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from zlib import crc32

import numpy as np
import pyarrow.compute as pc

from cutwise.arrays import Floats, Ints
from cutwise.graph import Column
from cutwise.learner.records.table import NONE, RecordTable
from cutwise.live import LiveGraph
from cutwise.log.events import Added
from cutwise.monitoring.series import Scale, Series
from cutwise.schema import KIND, NUMBER, Value

CELLS = 32

_MISSING = -1
_HISTORY = 100_000  # the latest stored records, with which the first new ones are compared
_MOST_COLUMNS = 64
_FEWEST_VALUES, _MOST_VALUES = 100, 10_000  # from which a column's deciles are taken
_POWERS = 10.0 ** (np.arange(-4, 16) / 2)
_ANY_SCALE = np.r_[-_POWERS[::2][::-1], 0, _POWERS].tolist()

Row = Mapping[str, Value]


class Inputs:
    """Each value falls into a cell: a decile of the stored numbers, or a hash of a category.

    Attributes:
        every: a histogram for each attribute and link, and under "" the number of rows.
        flagged: the same for the records that were given another answer than the usual class.
        edges: of the cells. A column keeps those that it first had, so that all periods can be
            compared.
    """

    def __init__(self, scale: Scale) -> None:
        self._scale = scale
        self.every: dict[str, Series] = {}
        self.flagged: dict[str, Series] = {}
        self.edges: dict[str, list[float]] = {}

    def add_nodes(self, graph: LiveGraph, additions: list[Added]) -> None:
        """A graph's node counts at the time of its addition."""
        rows = [row for event in additions for row in event.attributes.values()]
        times = np.repeat([x.time for x in additions], [len(x.attributes) for x in additions])
        self._count(self.every, times, self._of_rows(graph, rows, times))

    def add_records(
        self, graph: LiveGraph, additions: list[Added], table: RecordTable, flagged: Iterable[str]
    ) -> None:
        """A record counts at its own time. The first ones bring the stored history with them."""
        if not self.every:
            stored = np.flatnonzero(table.nodes < len(graph.base))[-_HISTORY:]
            times = table.times[stored]
            cells = self._of_stored(graph, table.nodes[stored], times)
            self._count(self.every, times, cells | _links(table, stored))
        # Records join the table in the order of their additions, and none leaves before a flush.
        rows = {node: row for x in additions for node, row in x.attributes.items() if NUMBER in row}
        new = np.arange(len(table) - len(rows), len(table))
        cells = self._of_rows(graph, [*rows.values()], table.times[new])
        self._count(self.every, table.times[new], cells | _links(table, new))
        some = [rows[node] for node in flagged if node in rows]
        times = np.array([row[table.layout.time] for row in some], np.float64)
        self._count(self.flagged, times, self._of_rows(graph, some, times))

    def _count(self, series: dict[str, Series], times: Floats, columns: dict[str, Ints]) -> None:
        if not len(times):
            return
        buckets = self._scale.buckets(times)
        for name, cells in {"": np.zeros(len(times), int), **columns}.items():
            if name not in series:
                series[name] = Series(self._scale)
            series[name].add(buckets, cells.clip(0, CELLS - 1), cells != _MISSING)

    def _of_rows(self, graph: LiveGraph, rows: Sequence[Row], times: Floats) -> dict[str, Ints]:
        found = {}
        for name in _watched(graph):
            values = [row.get(name) for row in rows]
            if values.count(None) < len(values):
                found[name] = self._cells(graph, name, graph.columns[name].holding(values), times)
        return found

    def _of_stored(self, graph: LiveGraph, nodes: Ints, times: Floats) -> dict[str, Ints]:
        return {
            name: self._cells(graph, name, graph.columns[name].take(nodes), times)
            for name in _watched(graph)
            if len(nodes) and len(graph.columns[name])
        }

    def _cells(self, graph: LiveGraph, name: str, column: Column, times: Floats) -> Ints:
        if column.kind == "category":
            coded = column.values.fill_null("").dictionary_encode()
            hashes = [crc32(text.encode()) % CELLS for text in coded.dictionary.to_pylist()]
            cells = np.array(hashes)[np.asarray(coded.indices)]
        elif column.kind == "date":  # dates move on by themselves, so their age is what counts
            cells = np.searchsorted(_ANY_SCALE, (times - column.values) / 86_400)
        else:
            if name not in self.edges:
                self.edges[name] = _edges(graph.columns[name])
            cells = np.searchsorted(self.edges[name], _numbers(column))
        return np.where(column.missing, _MISSING, cells)


def _links(table: RecordTable, records: Ints) -> dict[str, Ints]:
    """A link has one cell, for the records that give it."""
    given = np.where(table.ids[records] == NONE, _MISSING, 0)
    return dict(zip(table.links, given.T, strict=False))


def _watched(graph: LiveGraph) -> list[str]:
    own = (KIND, NUMBER, layout.time) if (layout := graph.schema.records) else ()
    names = (name for name, x in graph.columns.items() if name not in own and x.kind != "vector")
    return list(islice(names, _MOST_COLUMNS))


def _edges(stored: Column) -> list[float]:
    if len(there := np.flatnonzero(~stored.missing)) < _FEWEST_VALUES:
        return list(_ANY_SCALE)
    some = stored.take(there[:: len(there) // _MOST_VALUES + 1])
    deciles = np.quantile(_numbers(some), np.arange(1, 10) / 10, method="lower")
    # The first has a cell of its own, so that a column with one usual value shows any other.
    edges: list[float] = np.unique([np.nextafter(deciles[0], -np.inf), *deciles]).tolist()
    return edges


def _numbers(column: Column) -> Floats:
    """Text counts by its length, and tags by their number."""
    if column.kind not in ("text", "tags"):
        return np.asarray(column.values)
    lengths = (pc.utf8_length if column.kind == "text" else pc.list_value_length)(column.values)
    return np.asarray(lengths.fill_null(0), np.float64)
