"""Histograms over time of the attributes and links that a session is given."""

from collections.abc import Mapping, Sequence
from itertools import islice
from zlib import crc32

import numpy as np
import pyarrow.compute as pc

from cutwise.arrays import Floats, Ints
from cutwise.graph import Column
from cutwise.live import LiveGraph
from cutwise.schema import KIND, NUMBER, Value

CELLS = 32
MISSING = -1

_MOST_COLUMNS = 64
_FEWEST_VALUES, _MOST_VALUES = 100, 10_000  # from which a column's deciles are taken
_POWERS = 10.0 ** (np.arange(-4, 16) / 2)
_ANY_SCALE = np.r_[-_POWERS[::2][::-1], 0, _POWERS].tolist()

Row = Mapping[str, Value]


class Binning:
    """The cell of each value: a decile of the stored numbers, or a hash of a category.

    A column keeps the `edges` that it first had, so that all periods can be compared.
    """

    def __init__(self) -> None:
        self.edges: dict[str, list[float]] = {}

    def of_rows(self, graph: LiveGraph, rows: Sequence[Row], times: Floats) -> dict[str, Ints]:
        found = {}
        for name in _watched(graph):
            values = [row.get(name) for row in rows]
            if values.count(None) < len(values):
                found[name] = self._cells(graph, name, graph.columns[name].holding(values), times)
        return found

    def of_stored(self, graph: LiveGraph, nodes: Ints, times: Floats) -> dict[str, Ints]:
        columns = {name: graph.columns[name] for name in _watched(graph)}
        return {
            name: self._cells(graph, name, column.take(nodes), times)
            for name, column in columns.items()
            if len(column)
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
        return np.where(column.missing, MISSING, cells)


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
