"""The graph that a session sees."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from itertools import compress
from typing import Any, NamedTuple

import msgspec
import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from cutwise.arrays import Arrays, Floats, Ints, Mask, json_part
from cutwise.errors import UnknownNode
from cutwise.graph import Attributes, Column, Graph, Relations, dump_graph, load_graph
from cutwise.graph.edges import Matrix
from cutwise.graph.timed import TIMED, TimedRows, with_kinds, with_nodes
from cutwise.live.ids import LiveIds
from cutwise.live.rows import (
    CUT,
    FOREVER,
    SPARE,
    RowLog,
    cuts_of,
    is_among,
    keys_of,
    pair_keys,
    summed,
    widened,
    without,
)
from cutwise.live.stored_rows import untimed_rows
from cutwise.schema import Field, Value
from cutwise.values import Name, as_text, listed, shown

_AT_ONCE = 2_000  # updates that are decoded while no other thread can run


class Version(NamedTuple):
    """How many nodes, rows of edges, updates of attributes, kinds of edge and columns there are.

    A column counts once more for each change of its kind.
    """

    nodes: int
    rows: int
    updates: int
    kinds: int
    columns: int
    edges: int  # at most, since a pair may have several rows
    signed: bool  # whether a weight is negative, or was


class _Stored(msgspec.Struct):
    nodes: list[str]
    kinds: list[str]
    columns: list[tuple[str, str, int]]
    updated: list[int]
    updates: list[msgspec.Raw]
    weight: float
    fields: dict[str, Field] = {}


class LiveGraph:
    """A `stored` graph, which it never changes or copies, and a log of changes to that.

    A change costs what it adds, and a packed graph of any version is built when it is asked for.
    The log applies to `base`, which is the stored graph until `fold` compacts the two. New nodes
    come after the others, so an index and a version hold until then.
    """

    def __init__(self, stored: Graph) -> None:
        self.stored = stored
        self._start(stored)

    def _start(self, base: Graph) -> None:
        """It replaces each part and changes none, since a `GraphSnapshot` may share them."""
        self.base = base
        self.nodes = LiveIds(base.ids)
        self.kinds = list(base.relations.by_kind)  # with "" for directed edges that have none
        self.columns: dict[str, Column] = dict(base.attributes)  # those of later ones are empty
        self.schema = base.attributes.schema
        self._defined = list(self.columns.items())  # each column in every kind that it has had
        # A node's numbers in them, by which their memory grows.
        self.cells = sum(_dense_width(column) for column in self.columns.values())
        self.log = RowLog()
        self.updated: list[int] = []  # the node of each update
        self.added_weight = 0.0  # the sum of |w| over all that was ever added
        self.first = self.version = self._version()
        self._find, self._new_places = base.ids.find, self.nodes.places
        self._latest: tuple[str | None, int] = None, -1  # a round asks for its node many times
        self._updates: list[bytes] = []  # as JSON, which takes a fraction of a dict's memory
        # Each node's updates are a linked list, which gives the garbage collector nothing to walk.
        self._last_update: dict[int, int] = {}
        self._update_before: list[int] = []
        self._built: dict[str, tuple[Version, Any]] = {}

    @classmethod
    def of(cls, graph: Graph | LiveGraph) -> LiveGraph:
        return graph if isinstance(graph, LiveGraph) else cls(graph)

    def __len__(self) -> int:
        return len(self.nodes)

    def __contains__(self, node: Name) -> bool:
        node = node if type(node) is str else as_text(node)
        return node in self._new_places or self._find(node) >= 0

    def index(self, node: Name) -> int:
        text, latest = node if type(node) is str else as_text(node), self._latest
        if text == latest[0]:
            return latest[1]
        if (number := self._new_places.get(text, -1)) < 0 and (number := self._find(text)) < 0:
            raise self._unknown([node])
        self._latest = text, number
        return number

    def name(self, node: int) -> str:
        text, latest = self._latest
        return text if node == latest and text else self.nodes[node]

    def require(self, nodes: Iterable[Name]) -> Ints:
        """The index of each id. A refusal names all that the graph lacks, up to a few."""
        names = [node if type(node) is str else as_text(node) for node in nodes]
        places = self.indices(names)
        if lacking := dict.fromkeys(compress(names, places < 0)):
            raise self._unknown(list(lacking))
        return places

    def indices(self, nodes: Sequence[str]) -> Ints:
        """The index of each id, or -1 where the graph lacks it."""
        return self.nodes.find_all(nodes)

    def names(self, nodes: Ints) -> list[str]:
        """The id of each index."""
        return self.nodes.names(nodes)

    def id_column(self, nodes: Ints) -> Any:
        """The id of each index, as an Arrow array of strings."""
        return self.nodes.column(nodes)

    @property
    def folded(self) -> bool:
        return self.base is not self.stored

    @property
    def reshaped(self) -> bool:
        """Whether its nodes or edges may be other than the stored ones."""
        return self.folded or self.version[:2] != self.first[:2]

    @property
    def garbage(self) -> int:
        """The rows of edges that are gone, and the updates that a node had before its last."""
        return self.log.length - self.log.edges + len(self.updated) - len(self._last_update)

    def change(
        self,
        nodes: Iterable[str],
        sources: Sequence[str],
        targets: Sequence[str],
        weights: Sequence[float],
        kinds: Sequence[str] | None,
        times: Sequence[float | None] | None,
        columns: Mapping[str, tuple[str, int]],
        attributes: Mapping[str, Mapping[str, Value]],
        removed: Sequence[tuple[str, str]],
        before: float | None,
        fields: Mapping[str, Field] | None = None,
    ) -> None:
        """Apply the fields of an `Added` event, which the caller has validated."""
        index = self.index
        for node in nodes:
            self.nodes.append(node)
        if removed:
            self.log.cut(*(list(map(index, ends)) for ends in zip(*removed, strict=True)))
        if sources:
            self.kinds += [kind for kind in dict.fromkeys(kinds or ()) if kind not in self.kinds]
            numbers = list(map(self.kinds.index, kinds)) if kinds else 0
            dates = np.array(times, np.float64) if times else np.nan
            self.log.add(self.require(sources), self.require(targets), weights, numbers, dates)
            self.added_weight += sum(map(abs, weights))
        if before is not None:
            self._expire_stored(before)
            gone = self.log.expire(before)
            # Subtracting weights can leave a rounding error, which must not pass for an edge.
            bare = gone[~self.are_tied(gone["source"], gone["target"])]
            self.log.add(bare["source"], bare["target"], CUT, until=SPARE)
        for name, (kind, width) in columns.items():
            if name in self.columns and not self.columns[name].widens_to(kind):
                for number in self._updated_with(name):
                    self._update(number, msgspec.json.encode({name: None}))
            self._define(name, kind, width)
        if columns or fields:
            self.schema = self.schema.with_fields(fields or {}).describing(self.columns)
        for node, values in attributes.items():
            self._update(index(node), msgspec.json.encode(values))
        self.version = self._version()

    def fold(self, leaving: Ints) -> None:
        """Make a new base of the graph as it is, less these nodes. The others keep their order.

        Timed edges stay in the log, where they expire at little cost. Those of records never
        expire apart from their nodes, and so go into the base.
        """
        places = places_without(len(self), leaving)
        timed = with_kinds(self.timed(self.version), self.kinds, sorted(self.kinds))
        timed, records = with_nodes(timed, places), self.schema.records
        edges, cuts = self.log.standing(self.log.length)
        if not records:
            own = self._uncut()
            edges = np.concatenate([_as_timed(edges), untimed_rows(self.base, own)])
            edges = edges[np.isnan(edges["time"])]
            cuts = np.concatenate([_as_timed(cuts), own])
        self._built = {}
        matrix = self._summed(len(self), edges, cuts)
        base = self._graph(self.version, matrix, edges, cuts)
        base = base.subgraph(np.flatnonzero(places >= 0), base.notes)
        self._start(base)
        if records:
            base.timed = timed
        elif len(timed):
            self._add_rows(timed)
            self.added_weight = float(np.abs(timed["weight"]).sum())
        self.version = self._version()

    def follow(self, folded: LiveGraph, since: Version) -> None:
        """Copy the changes of a graph that was folded from this one, and has no new kind or column.

        It is enough for a learner that follows them. No later version can be packed.
        """
        for node in folded.nodes.added[since.nodes - folded.first.nodes :]:
            if node in self:  # it left with its attributes, and has come back
                self._update(self.index(node), msgspec.json.encode(dict.fromkeys(self.columns)))
            else:
                self.nodes.append(node)
        rows, kinds = folded.log.rows[since.rows :], [*map(self.kinds.index, folded.kinds)] or [0]
        ends = self.places_of(folded, rows["source"]), self.places_of(folded, rows["target"])
        self.log.add(*ends, rows["weight"], np.take(kinds, rows["kind"]), rows["time"], until=0)
        for place in range(since.updates, len(folded.updated)):
            self._update(self.index(folded.name(folded.updated[place])), folded._updates[place])
        self.version = self._version()

    def stand_on(self, stored: Graph) -> None:
        """Right after a fold, take what an erasure has left of the stored graph in its place."""
        self.stored, self.base.notes = stored, stored.notes
        self.schema = self.schema.leaving_out(stored.attributes.schema.left_out)
        self.base.attributes.schema = self.schema

    def isolated(self) -> Ints:
        """The nodes without an edge. Rows that cancel each other count, as one may expire first."""
        edges, cuts = self.log.standing(self.log.length)
        tied = np.zeros(len(self), bool)
        for matrix in (self.base.adjacency(), *self.base.relations.values()):
            tied |= np.diff(without(widened(matrix, len(self)), cuts).indptr) > 0
        for rows in (edges, self._uncut()):
            tied[rows["source"]] = tied[rows["target"]] = True
        return np.flatnonzero(~tied)

    def are_tied(self, sources: Ints, targets: Ints, sign: int = 0) -> Mask:
        """For each pair, whether it has a stored edge or an added one: any, or one of a `sign`."""
        keys, (edges, cuts) = pair_keys(sources, targets), self.log.standing(self.log.length)
        edges = edges[edges["weight"] * sign > 0] if sign else edges
        added, cut = (is_among(keys, keys_of(x)) for x in (edges, cuts))
        if not sign:  # rows that cancel each other have no weight now, but will once one expires
            added |= ~cut & is_among(keys, keys_of(self.base.timed))
        stored = np.flatnonzero(~cut & (np.maximum(sources, targets) < len(self.base)))
        arrays = (self.base.adjacency(), *self.base.relations.values()) if len(stored) else ()
        for each in arrays:
            weights = each[sources[stored], targets[stored]]
            added[stored] |= weights * sign > 0 if sign else weights != 0
        return added

    def timed(self, version: Version) -> TimedRows:
        """The rows with a time whose edges exist in a version, stored or added."""
        added = _as_timed(self.log.standing(version.rows)[0])
        return np.concatenate([self._uncut(version.rows), added[~np.isnan(added["time"])]])

    def older(self, time: float) -> TimedRows:
        """The rows that would expire before `time`."""
        stored = self._uncut()
        added = _as_timed(self.log.rows[self.log.older(time)])
        return np.concatenate([stored[stored["time"] < time], added])

    def updates(self, since: Version, until: Version) -> list[dict[str, Value]]:
        """The values that were set since then, for each entry of `updated` from there on."""
        some, found = self._updates[since.updates : until.updates], list[dict[str, Value]]()
        for start in range(0, len(some), _AT_ONCE):
            found += msgspec.json.decode(b"[%s]" % b",".join(some[start : start + _AT_ONCE]))
        return found

    def was_updated(self, node: int, since: Version, until: Version) -> bool:
        return next(self._updates_of(node, until), -1) >= since.updates

    def values(
        self, node: int, names: Iterable[str], version: Version | None = None
    ) -> dict[str, Value]:
        """Some of a node's attributes."""
        later, columns = self._later_values(node, version or self.version), self._columns(version)
        return {name: later[name] if name in later else columns[name].at(node) for name in names}

    def numbers(self, name: str, nodes: Ints, version: Version | None = None) -> Floats:
        """An attribute of numbers, with NaN for a node that has none."""
        stored, found = self._columns(version)[name].values, np.full(len(nodes), np.nan)
        old = nodes < len(stored)
        found[old] = stored[nodes[old]]
        for place, node in enumerate(nodes.tolist() if self._last_update else ()):
            if node in self._last_update:
                found[place] = self.values(node, [name], version)[name]
        return found

    def column(self, name: str) -> Column:
        """One attribute as it is now, with a row for each node."""
        later = {node: self.values(node, [name])[name] for node in self._updated_with(name)}
        return self.columns[name].updated(len(self), later)

    def attributes(
        self, nodes: Sequence[int], names: Iterable[str], version: Version | None = None
    ) -> Attributes:
        """Some columns, with a row for each of a few nodes."""
        names, columns = list(names), self._columns(version)
        rows = [self.values(node, names, version) for node in nodes]
        return Attributes(
            {name: columns[name].holding([row[name] for row in rows]) for name in names}
        )

    def touched(self, since: Version, until: Version) -> Ints:
        """The nodes that are new, or have other edges or attributes."""
        rows = self.log.rows[since.rows : until.rows]
        updated = np.array(self.updated[since.updates : until.updates], np.int64)
        return np.unique(np.r_[since.nodes : until.nodes, rows["source"], rows["target"], updated])

    def places_of(self, other: LiveGraph, nodes: Ints | None = None) -> Ints:
        """The index here of these or all nodes of `other`, or -1 where this graph lacks one."""
        return self.indices(other.nodes.first(len(other)) if nodes is None else other.names(nodes))

    def components(self) -> Ints:
        """The number of each node's component. Rows that cancel each other still connect."""
        if self.version[:2] == self.first[:2]:
            return self.base.component_of
        edges, cuts = self.log.standing(self.log.length)
        ones = np.ones(len(edges), bool), (edges["source"], edges["target"])
        stored = without(widened(self.base.adjacency(), len(self)), cuts).astype(bool)
        found: Ints = connected_components(
            stored + sparse.csr_array(ones, stored.shape), directed=False
        )[1]
        return found

    def adjacency(self) -> Any:
        """W as a SciPy array."""
        return self._cached("adjacency", self.version, self._adjacency)

    def packed(self, version: Version | None = None) -> Graph:
        """A `Graph` whose nodes keep their indices, so its ids need not be sorted."""
        version = version or self.version
        if version == self.first:
            return self.base
        graph: Graph = self._cached("packed", version, self._packed)
        return graph

    def bare(self) -> Graph:
        """The same as of now, without attributes or relations, which take most of the time."""
        if self.version[:2] == self.first[:2]:
            return self.base
        graph: Graph = self._cached("bare", self.version, self._bare)
        return graph

    def frozen(self) -> Graph:
        """An ordinary graph with the same nodes, edges, times and attributes."""
        if self.version == self.first and not self.folded:
            return self.stored
        graph: Graph = self._cached("frozen", self.version, self._frozen)
        return graph

    def state(self) -> Arrays:
        """All that was added, for `load` on a new live graph over the same stored one."""
        version, rows = self.version, self.log.rows.copy()
        # A `GraphSnapshot` shares its parts, which may have gone on.
        rows["until"][rows["until"] >= len(rows)] = FOREVER
        later = self._defined[self.first.columns : version.columns]
        stored = _Stored(
            nodes=self.nodes.added[: version.nodes - self.first.nodes],
            kinds=self.kinds,
            columns=[(name, str(column.kind), column.width) for name, column in later],
            updated=self.updated[: version.updates],
            updates=[msgspec.Raw(b",".join(self._updates[: version.updates]))],
            weight=self.added_weight,
            fields=self.schema.fields,
        )
        base = np.frombuffer(dump_graph(self.base) if self.folded else b"", np.uint8)
        return {"rows": rows, "rest": json_part(stored), "base": base}

    def load(self, state: Arrays) -> None:
        if len(state["base"]):
            self._start(load_graph(state["base"].tobytes(), ""))
        stored = msgspec.json.decode(state["rest"].data, type=_Stored)
        self.log, self.kinds, self.added_weight = RowLog(state["rows"]), stored.kinds, stored.weight
        for node, update in zip(stored.updated, stored.updates, strict=True):
            self._update(node, bytes(update))
        for name, kind, width in stored.columns:
            self._define(name, kind, width)
        self.change(stored.nodes, (), (), (), None, None, {}, {}, (), None)
        self.schema = self.schema.with_fields(stored.fields).describing(self.columns)

    def _unknown(self, nodes: list[Any]) -> UnknownNode:
        s, names = "s" * (len(nodes) > 1), listed(nodes, 10)
        advice = f"Check the id{s}, or add the node{s}."
        if layout := self.schema.records:
            example = f"{next(iter(layout.links.values()))}:4111"
            advice = (
                f"Check the id{s}. A record must be added first, and an entity's id begins with "
                f"its kind, as {shown(example)} does."
            )
        if self.folded:
            advice += (
                " Under a `window`, old nodes leave the graph and take no more labels. Send the "
                "rest without them: `node in session.live` tells which remain, and the service "
                "passes over the others in an uploaded file of labels. To explain one that has "
                "left, give the id of its `prediction`."
            )
        return UnknownNode(f"The graph has no node{s} {names}. {advice}")

    def _version(self) -> Version:
        sizes = len(self.updated), len(self.kinds), len(self._defined)
        edges, signed = self.base.edges + self.log.edges, self.base.signed or self.log.signed
        return Version(len(self.nodes), self.log.length, *sizes, edges, signed)

    def _uncut(self, length: int | None = None) -> TimedRows:
        """The stored graph's timed rows whose pairs the log's first rows do not remove."""
        timed, rows = self.base.timed, self.log.rows[:length]
        if not len(timed):
            return timed
        return timed.compress(~np.isin(keys_of(timed), keys_of(cuts_of(rows))))

    def _expire_stored(self, before: float) -> None:
        """Remove each pair that has an earlier stored row, and add again what stays of it."""
        stored = self._uncut()
        if not len(keys := np.unique(keys_of(stored[stored["time"] < before]))):
            return
        added = _as_timed(self.log.standing(self.log.length)[0])
        stored, added = (rows[np.isin(keys_of(rows), keys)] for rows in (stored, added))
        rows = np.concatenate([untimed_rows(self.base, stored), stored, added])
        rows = rows[~(rows["time"] < before)]
        self.log.cut(keys >> 32, keys & 0xFFFFFFFF)
        self._add_rows(rows)

    def _add_rows(self, rows: TimedRows) -> None:
        self.log.add(rows["source"], rows["target"], rows["weight"], rows["kind"], rows["time"])

    def _update(self, node: int, values: bytes) -> None:
        self._update_before.append(self._last_update.get(node, -1))
        self._last_update[node] = len(self.updated)
        self.updated.append(node)
        self._updates.append(values)

    def _updates_of(self, node: int, version: Version) -> Iterator[int]:
        """Their places in `updated`, the latest first."""
        place = self._last_update.get(node, -1)
        while place >= 0:
            if place < version.updates:
                yield place
            place = self._update_before[place]

    def _updated_with(self, name: str) -> list[int]:
        """The nodes with an update that may name a column."""
        key, updates = msgspec.json.encode(name), zip(self.updated, self._updates, strict=True)
        return list(dict.fromkeys(node for node, update in updates if key in update))

    def _define(self, name: str, kind: str, width: int) -> None:
        old = self.columns.get(name)
        self.columns[name] = Column.empty(kind, width) if old is None else old.retyped(kind, width)
        self._defined.append((name, self.columns[name]))
        self.cells += width - (0 if old is None else _dense_width(old))

    def _columns(self, version: Version | None) -> dict[str, Column]:
        if version is None or version.columns == self.version.columns:
            return self.columns
        return dict(self._defined[: version.columns])

    def _later_values(self, node: int, version: Version) -> dict[str, Value]:
        values = dict[str, Value]()
        for place in reversed([*self._updates_of(node, version)]):
            values |= msgspec.json.decode(self._updates[place])
        return values

    def _cached(self, name: str, version: Version, build: Any) -> Any:
        if name not in self._built or self._built[name][0] != version:
            self._built.pop(name, None)  # so that two are never in memory at once
            self._built[name] = version, build(version)
        return self._built[name][1]

    def _adjacency(self, version: Version) -> Any:
        return self._summed(version.nodes, *self.log.standing(version.rows))

    def _summed(self, nodes: int, edges: Any, cuts: Any) -> Any:
        return summed(without(widened(self.base.adjacency(), nodes), cuts), edges)

    def _packed(self, version: Version) -> Graph:
        adjacency = self._cached("adjacency", version, self._adjacency)
        return self._graph(version, adjacency, *self.log.standing(version.rows))

    def _bare(self, version: Version) -> Graph:
        return Graph(self.nodes.first(version.nodes), Matrix.of_symmetric(self.adjacency()))

    def _graph(self, version: Version, adjacency: Any, edges: Any, cuts: Any) -> Graph:
        stored, n = self.base, version.nodes
        by_kind, directed = {}, stored.relations.directed
        for number, kind in enumerate(self.kinds[: version.kinds]):
            before = widened(stored.relations.by_kind.get(kind, sparse.csr_array((1, 1))), n)
            by_kind[kind] = summed(without(before, cuts), edges[edges["kind"] == number], directed)
        attributes = Attributes(self._packed_columns(version), self.schema)
        matrix, relations = Matrix.of_symmetric(adjacency), Relations(by_kind, directed)
        return type(stored)(self.nodes.first(n), matrix, stored.notes, None, attributes, relations)

    def _packed_columns(self, version: Version) -> dict[str, Column]:
        updates, packed = self.updates(self.first, version), {}
        for name, column in self._columns(version).items():
            by_node = zip(self.updated, updates, strict=False)
            latest = {node: values[name] for node, values in by_node if name in values}
            packed[name] = column.updated(version.nodes, latest)
        return packed

    def _frozen(self, version: Version) -> Graph:
        graph = self.packed(version)
        if len(timed := self.timed(version)):
            graph = copy(graph)  # a learner keeps the packed one, and has no use for the times
            graph.timed = with_kinds(timed, self.kinds, sorted(self.kinds))
        in_order = len(self) == len(self.base) and not self.folded
        return graph if in_order else graph.subgraph(graph.ids.order(), graph.notes)


def places_without(size: int, leaving: Ints) -> Ints:
    """The index of each of so many nodes once some have left, which is -1 for those."""
    stays = np.ones(size, bool)
    stays[leaving[leaving >= 0]] = False
    return np.where(stays, stays.cumsum() - 1, -1)


def _as_timed(rows: Any) -> TimedRows:
    timed: TimedRows = rows[list(TIMED.names or ())].astype(TIMED)
    return timed


def _dense_width(column: Column) -> int:
    dense = column.kind == "vector" and isinstance(column.values, np.ndarray)
    return int(column.values.shape[1]) if dense else 1
