"""What the formats that declare nodes have in common: they list nodes and edges one by one."""

import json
import re
import sys
from array import array
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from cutwise.arrays import Floats
from cutwise.errors import InvalidInput
from cutwise.graph.edges import EdgeRows
from cutwise.readers.building import Contents
from cutwise.readers.ids import respelled
from cutwise.readers.numbering import encoded_kinds, with_kinds
from cutwise.readers.options import Options, field_of, unweighted
from cutwise.readers.source import Source
from cutwise.readers.weights import parse_weights
from cutwise.schema.names import LIKELY_WEIGHTS, WEIGHTS, find_attribute, plain, spellings
from cutwise.schema.numbers import is_number
from cutwise.values import as_text, counted, listed, shown

_BYTES_PER_VALUE, _LARGEST = 40, sys.float_info.max
_BATCH = 5000  # edges and their values, which are taken in together
_NAN, _CAPTIONS = ("NaN", "NAN"), ("name", "label", "id")  # only a caption can be NaN
_SERIAL = re.compile(r"n?[0-9]+(::n[0-9]+)*")


class Network:
    """Collects nodes and edges in any order. `at` is the number of the `unit` each stands in.

    `directed` is what the file says, if anything, of the edges that do not say it themselves.
    """

    def __init__(self, source: Source, options: Options, unit: str = "Line") -> None:
        self._options, self._limits, self._unit = options, source.limits, unit
        self._packed_size = source.packed_size
        self._values = self._waiting_size = 0
        self._waiting_ends: list[object] = []
        self._waiting_attributes: list[Mapping[str, object]] = []
        self.notes: list[str] = []
        self.directed: bool | None = None
        self._numbers: dict[str, int] = {}
        self._undeclared: dict[str, int] = {}
        self._attributes: dict[str, dict[int, str]] = {}
        self._ends, self._edges_at = array("i"), array("q")
        self._directions = array("b")  # whether each edge is directed, or -1 if it does not say
        # Every edge attribute by name; the values only of those that may be the weight or the kind.
        self._columns: dict[str, list[Any] | None] = {}
        self._numeric: list[str] = []
        given = options.get("weight")
        self._weight_names = (plain(given),) if given else (*WEIGHTS, *LIKELY_WEIGHTS)

    def add_node(self, id: object, attributes: Mapping[str, object], at: int) -> None:
        node = self._id(id, at, "a node's id")
        if node in self._numbers and self._undeclared.pop(node, None) is None:
            raise InvalidInput(
                f"{self._unit} {at}: a second node has the id {shown(node)}. Give each its own."
            )
        number = self._number(node)
        self._count_values(len(attributes))
        for name, value in attributes.items():
            if isinstance(value, list) and self._options.get("node_attributes"):
                value = json.dumps(value)
            if (text := _text(value)) is not None and (text not in _NAN or name in _CAPTIONS):
                self._attributes.setdefault(name, {})[number] = text

    def add_edge(
        self,
        source: object,
        target: object,
        attributes: Mapping[str, object],
        at: int,
        directed: bool | None = None,
    ) -> None:
        self._edges_at.append(at)
        self._directions.append(-1 if directed is None else directed)
        self._waiting_ends += source, target
        self._waiting_attributes.append(attributes)
        self._waiting_size += 1 + len(attributes)
        if self._waiting_size > _BATCH:
            self._take_waiting()

    def add_undeclared(self, nodes: Iterable[str]) -> None:
        """For a format in which any mention makes a node."""
        self._take_waiting()
        for node in nodes:
            self._number(self._id(node, 0, "a node's id"))
        self._undeclared.clear()

    def finish(self, names: Sequence[str], serial_only: bool = False) -> Contents:
        """The first attribute of `names` that tells all nodes apart gives their ids.

        With `serial_only`, that happens only if the file's own ids are mere numbers.
        """
        self._take_waiting()
        if self._undeclared and len(self._undeclared) < len(self._numbers):
            node, at = next(iter(self._undeclared.items()))
            raise InvalidInput(
                f"{self._unit} {at}: an edge names the node {shown(node)}, which the file does "
                "not declare. Declare the node or delete the edge."
            )
        ids = list(self._numbers)
        if wanted := self._options.get("node"):
            ids = self._given_ids(wanted, ids)
        elif not serial_only or all(map(_SERIAL.fullmatch, ids)):
            ids = self._named_ids(names, ids)
        ends = np.array(self._ends, np.int32)
        directions = np.array(self._directions, np.int8)
        if self.directed is not None:
            directions[directions < 0] = self.directed
        rows = EdgeRows(ids, ends[0::2], ends[1::2], self._weights(), two_way=directions == 0)
        if self._edges_at and (relation := self._options.get("relation")):
            name = find_attribute(relation, self._columns, "edge", "Set `relation` to", "relation")
            cells = self._cells(name)
            for other in spellings(name, [each for each in self._columns if each != name]):
                cells = [
                    b if a is None else a for a, b in zip(cells, self._cells(other), strict=True)
                ]
            kinds = pa.array([(_text(cell) or "").strip() for cell in cells])
            rows = with_kinds(rows, [encoded_kinds(kinds, self._place, self._limits)])
        attributes = {
            name: {ids[number]: value for number, value in values.items()}
            for name, values in self._attributes.items()
        }
        return Contents(rows, self.notes, attributes, one_way=1 in directions)

    def _place(self, edge: int) -> str:
        return f"{self._unit} {self._edges_at[edge]}"

    def _take_waiting(self) -> None:
        """Edges are taken in batches, so that the loops over them run in C."""
        ends, attributes = self._waiting_ends, self._waiting_attributes
        self._waiting_ends, self._waiting_attributes, self._waiting_size = [], [], 0
        self._limits.check("max_edges", len(self._edges_at), "edges or more")
        self._count_values(sum(map(len, attributes)))
        first = len(self._edges_at) - len(attributes)
        numbers: list[Any] = [None] * len(ends)
        if set(map(type, ends)) <= {str, int}:
            numbers = list(map(self._numbers.get, map(str, ends)))
        for place in [place for place, number in enumerate(numbers) if number is None]:
            numbers[place] = self._end(ends[place], 2 * first + place)
        self._ends.fromlist(numbers)
        for name in dict.fromkeys(chain.from_iterable(attributes)):
            if name not in self._columns:
                self._add_column(name, next(each[name] for each in attributes if name in each))
            if (column := self._columns[name]) is not None:
                column += [None] * (first - len(column))
                column += [each.get(name) for each in attributes]

    def _count_values(self, count: int) -> None:
        # Defaults let a small file give each of many nodes many attributes.
        self._values += count
        self._limits.check_unpacked(self._values * _BYTES_PER_VALUE, self._packed_size)

    def _id(self, value: object, at: int, what: str) -> str:
        text = _text(value)
        if text and isinstance(value, float):
            text = respelled([[text]]).get(text, text)
        if not text:
            fault = "is missing" if value in (None, "") else f"is {shown(value)}"
            raise InvalidInput(f"{self._unit} {at}: {what} {fault}. Make it text or a number.")
        return text

    def _number(self, node: str) -> int:
        number = self._numbers.get(node)
        if number is None:
            number = self._numbers[node] = len(self._numbers)
            self._limits.check("max_nodes", number + 1, "nodes or more")
        return number

    def _end(self, value: object, place: int) -> int:
        """The number of a node that may be new. Each edge has two places, for its two ends."""
        at = self._edges_at[place // 2]
        what = "an edge's target" if place % 2 else "an edge's source"
        if (node := self._id(value, at, what)) not in self._numbers:
            self._undeclared[node] = at
        return self._number(node)

    def _named_ids(self, names: Sequence[str], ids: list[str]) -> list[str]:
        candidates = [each for name in names for each in spellings(name, self._attributes)]
        for name in candidates:
            if self._fault(name) is None:
                named = [self._attributes[name][number] for number in range(len(ids))]
                if named != ids:
                    self.notes.append(f"Took the node ids from the attribute {shown(name)}.")
                return named
        if candidates:
            self.notes.append(f"Kept the file's node ids, as {self._fault(candidates[0])}.")
        return ids

    def _given_ids(self, wanted: str, ids: list[str]) -> list[str]:
        if wanted == "id" and "id" not in self._attributes:
            return ids
        name = find_attribute(wanted, self._attributes, "node", "Set `node` to id or", "node")
        if fault := self._fault(name):
            raise InvalidInput(f"Ids must differ, but {fault}. Set `node` to another one.", "node")
        return [self._attributes[name][number] for number in range(len(ids))]

    def _fault(self, name: str) -> str | None:
        """Why an attribute cannot be the id."""
        seen = set()
        for number in range(len(self._numbers)):
            value = self._attributes[name].get(number)
            if not value:
                return f"some nodes have no {shown(name)}"
            if value in seen:
                return f"the {shown(name)} of more than one node is {shown(value)}"
            seen.add(value)
        return None

    def _add_column(self, name: str, first: object) -> None:
        key, relation = plain(name), self._options.get("relation")
        wanted = key in self._weight_names or (relation and spellings(relation, [name]))
        self._columns[name] = [] if wanted else None
        if is_number(str(first)) and key not in ("id", "suid", "key", "relation"):
            self._numeric.append(name)

    def _cells(self, name: str) -> list[Any]:
        """An attribute's value for each edge, or None."""
        column = self._columns[name] or []
        return column + [None] * (len(self._edges_at) - len(column))

    def _weights(self) -> Floats:
        name = None if unweighted(self._options) or not self._edges_at else self._weight_name()
        if name is None:
            return np.ones(len(self._edges_at))
        cells = self._cells(name)
        if missing := cells.count(None) + cells.count(""):
            self.notes.append(f"Gave weight 1 to {counted(missing, 'edge')} with no {shown(name)}.")
            cells = [1 if cell in (None, "") else cell for cell in cells]
        # JSON's own numbers are no text, whatever `decimal` says.
        given = (x if type(x) in (int, float) and abs(x) < _LARGEST else np.nan for x in cells)
        weights = np.fromiter(given, np.float64, len(cells))
        if len(rest := np.flatnonzero(np.isnan(weights))):
            written = (_written(cells[edge]).encode(errors="replace") for edge in rest.tolist())
            texts, field = pa.array(written, pa.string()), field_of(self._options, "")
            weights[rest] = parse_weights(texts, lambda i: self._place(rest[i]), field, self.notes)
        return weights

    def _weight_name(self) -> str | None:
        there = self._columns
        if wanted := self._options.get("weight"):
            return find_attribute(wanted, there, "edge", "Set `weight` to none or", "weight")
        for key in self._weight_names:
            for name in spellings(key, there):
                if key in WEIGHTS:
                    return name
                if any(is_number(_written(cell)) for cell in there[name] or ()):
                    self.notes.append(f"Took the weights from the attribute {shown(name)}.")
                    return name
        if self._numeric:
            self.notes.append(
                f"Every edge weighs 1. Set `weight` to use an attribute: {listed(self._numeric)}."
            )
        return None


def _text(value: object) -> str | None:
    """A single value as text; None for a list, a missing value and the like."""
    if isinstance(value, str):
        return value if value.isascii() else as_text(value, "Text in the file")
    if isinstance(value, int | float) and value == value:
        return _written(value)
    return None


def _written(value: object) -> str:
    if isinstance(value, str):
        return value.strip()
    return str(value) if type(value) is int else json.dumps(value)
