"""An immutable, undirected graph with signed weights, and what else is known about it."""

from __future__ import annotations

import copy
import secrets
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np
from msgspec import structs
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from cutwise.arrays import Floats, Ints
from cutwise.errors import InvalidInput, UnknownNode, refusing
from cutwise.graph.columns import Attributes
from cutwise.graph.edges import (
    NO_PAIRS,
    EdgeRows,
    Matrix,
    Pairs,
    collect_rows,
    declared_ids,
    merge_rows,
)
from cutwise.graph.ids import Ids, near_misses
from cutwise.graph.relations import Relations, check_kinds
from cutwise.graph.timed import NO_TIMES, TimedRows, listed_times, with_kinds, with_nodes
from cutwise.limits import DEFAULT_LIMITS, Limits
from cutwise.options import Duplicates
from cutwise.schema import KIND, NUMBER, Schema
from cutwise.schema.rows import RowReader
from cutwise.values import Name, as_text, counted, shown

_SCANNED_ENTRIES = 2_000_000  # from here on, a kernel is worth the time that loading Numba takes


class Graph:
    """Nodes in the order of their ids as text, and a symmetric weight matrix in CSR form.

    This is what the library computes on. Users get its subclass `cutwise.Graph`, which also reads
    and writes files and frames. The constructor trusts its arguments: sorted ids, and pairs as
    `pairs()` gives them.

    `attributes` and `relations` are evidence for the learner alone. `matrix_rows` names the rows
    of the matrix that the graph came from, if it did. `timed` has the rows of edges that came with
    a time.
    """

    matrix_rows: Sequence[str] | None = None
    timed: TimedRows = NO_TIMES

    def __init__(
        self,
        nodes: Sequence[str],
        pairs: Pairs | Matrix,
        notes: Iterable[str] = (),
        id: str | None = None,
        attributes: Attributes | None = None,
        relations: Relations | None = None,
    ) -> None:
        matrix = pairs if isinstance(pairs, Matrix) else Matrix.of(pairs, len(nodes))
        self.id = id or secrets.token_hex(8)
        self.ids = Ids.of(nodes)
        self.notes = tuple(notes)
        self.attributes = Attributes() if attributes is None else attributes
        self.relations = Relations() if relations is None else relations
        self.edges = len(matrix.weights) // 2
        self.signed, self.total_weight = matrix.signed, matrix.total_weight
        # One set of types, so that each kernel is compiled once.
        self.indptr: Ints = _frozen(matrix.indptr, np.int32)
        self.indices: Ints = _frozen(matrix.indices, np.int32)
        self.weights: Floats = _frozen(matrix.weights, np.float64)

    @classmethod
    def from_rows(
        cls,
        rows: EdgeRows,
        duplicates: Duplicates = "auto",
        notes: Iterable[str] = (),
        limits: Limits = DEFAULT_LIMITS,
    ) -> Self:
        """The builder behind all others; `notes` are what the caller has to tell so far.

        Rows with times are always summed, so that each can expire by itself.
        """
        duplicates = duplicates if rows.times is None else "sum"
        ids = Ids.of(rows.ids)
        if not ids:
            raise InvalidInput("The graph is empty. Give it at least one edge or node.")
        ids.check(limits)
        limits.check("max_edges", len(rows.weights), "edges")
        order, rank = ids.order(), np.empty(len(ids), np.int32)
        rank[order] = np.arange(len(ids), dtype=np.int32)
        ids = ids.take(order)
        rows = rows.among(ids, rank)
        pairs, merged = merge_rows(len(ids), rows.sources, rows.targets, rows.weights, duplicates)
        relations, timed = Relations.from_rows(rows, duplicates, limits), listed_times(rows)
        del rows, order
        if not (kept := pairs.weights != 0).all():
            dropped = counted(int((~kept).sum()), "pair")
            merged.append(f"Dropped {dropped} of weight zero; the nodes stay.")
            pairs = Pairs(pairs.low[kept], pairs.high[kept], pairs.weights[kept])
        graph = cls(ids, pairs, [*notes, *merged], relations=relations)
        graph.timed = timed
        return graph

    @classmethod
    def from_edges(
        cls,
        edges: Iterable[Sequence[Any]],
        nodes: Iterable[Name] = (),
        duplicates: Duplicates = "auto",
        limits: Limits = DEFAULT_LIMITS,
        *,
        directed: bool = False,
    ) -> Self:
        """From `(u, v)`, `(u, v, weight)` or `(u, v, weight, kind)` rows."""
        rows = replace(collect_rows(edges, nodes), directed=bool(directed))
        return cls.from_rows(rows, duplicates, limits=limits)

    @classmethod
    def from_scipy(
        cls,
        matrix: Any,
        nodes: Sequence[Name] | None = None,
        duplicates: Duplicates = "auto",
        *,
        directed: bool = False,
    ) -> Self:
        """From a square weight matrix, sparse or dense. Row i is `nodes[i]`, by default "i".

        A data frame's rows keep their names. If `directed`, an entry leads from row to column.
        """
        if hasattr(matrix, "columns") and hasattr(matrix, "index"):
            if list(map(str, matrix.columns)) != list(map(str, matrix.index)):
                raise InvalidInput(
                    "The table's rows and columns must name the same nodes in order."
                )
            nodes = list(matrix.index) if nodes is None else nodes
        with refusing((TypeError, ValueError), "That is not a matrix of numbers: {cause}."):
            entries = sparse.coo_array(matrix, copy=True)
        n = entries.shape[0]
        if entries.shape != (n, n) or entries.dtype.kind not in "biuf":
            raise InvalidInput("The weight matrix must be square and hold real numbers.")
        ids = [as_text(node) for node in (range(n) if nodes is None else nodes)]
        if len(ids) != n or len(set(ids)) != n:
            raise InvalidInput(f"`nodes` must hold {n} different ids, one for each row.", "nodes")
        entries = entries.astype(np.float64)
        entries.sum_duplicates()
        entries.eliminate_zeros()
        rows = EdgeRows(ids, entries.row, entries.col, entries.data, bool(directed))
        built = cls.from_rows(rows, duplicates)
        built.matrix_rows = ids
        return built

    def with_columns(self, attributes: Attributes, notes: Iterable[str] = ()) -> Self:
        """A new graph with these as its attributes. It trusts them to have a row for each node."""
        graph = copy.copy(self)
        graph.id, graph.attributes = secrets.token_hex(8), attributes
        graph.notes = (*self.notes, *notes)
        return graph

    def without_attributes(self, *names: str, reason: str = "as asked") -> Self:
        """A new graph in which these columns are no evidence."""
        for name in names:
            if name not in self.attributes:
                raise InvalidInput(f"The graph has no attribute {shown(name)}.")
        kept = {name: column for name, column in self.attributes.items() if name not in names}
        schema = self.attributes.schema.leaving_out(dict.fromkeys(names, reason))
        notes = [f"Left out column {shown(name)}: {reason}." for name in names]
        return self.with_columns(Attributes(kept, schema), notes)

    def only(self, *, attributes: bool = True, edges: bool = True) -> Self:
        """A new graph on the same nodes that lacks its attributes, or its edges and relations.

        A graph of records stays one while it has its edges, and keeps the attributes that make it
        one: the kind, the number and the time.
        """
        columns, schema = dict(self.attributes), self.attributes.schema
        layout = schema.records if edges else None
        if not attributes:
            kept = (KIND, NUMBER, layout.time) if layout else ()
            columns = {name: columns[name] for name in kept}
            fields = {name: schema.fields[name] for name in kept}
            schema = Schema(fields, time=schema.time, unknown_ends=schema.unknown_ends)
        graph = self if edges else type(self)(self.ids, NO_PAIRS, self.notes)
        return graph.with_columns(Attributes(columns, structs.replace(schema, records=layout)))

    def extend(
        self,
        edges: Iterable[Sequence[Any]] = (),
        nodes: Iterable[Name] = (),
        duplicates: Duplicates = "auto",
        limits: Limits = DEFAULT_LIMITS,
        *,
        attributes: Mapping[Any, Mapping[str, Any]] | None = None,
        summed: bool = False,
    ) -> Self:
        """A new graph with more nodes and edges.

        A listed pair replaces all that was between its nodes, or adds to it if `summed`. In a
        directed graph an edge leads from u to v, and where edges have kinds it needs one.
        `attributes` maps a node, new or not, to the values that it is to have from now on.
        """
        old, declared = self.attributes, declared_ids(nodes)
        reader = RowReader(old.schema, old, self.ids, old.__getitem__, limits)
        update = reader.read({} if attributes is None else attributes)
        rows, _, notes = collect_rows(edges).known(old.schema.unknown_ends)
        notes += check_kinds(rows, self.relations.kinds) + update.notes
        new = [id for id in dict.fromkeys([*rows.ids, *declared, *update.values]) if id not in self]
        notes += near_misses(new, self.ids)
        ids = self.ids + new
        ids = ids.take(ids.order())
        was = np.delete(np.arange(len(ids), dtype=np.int32), ids.find_all(new))
        rows = replace(rows.among(ids, ids.find_all(rows.ids)), directed=self.relations.directed)
        added = self.from_rows(rows, duplicates, notes, limits)
        ends = np.r_[rows.sources, rows.targets], np.r_[rows.targets, rows.sources]
        listed = sparse.csr_array((np.ones(len(ends[0]), bool), ends), shape=(len(ids),) * 2)

        def joined(array: Any, more: Any) -> Any:
            array = _spread(array, was, len(ids))
            return (array if summed else array - array.multiply(listed)) + more

        notes = list(added.notes)
        if again := listed[was][:, was].multiply(self.adjacency()).nnz // 2:
            done = "Added to" if summed else "Replaced"
            notes.append(f"{done} the weight of {counted(again, 'pair')}.")
        matrix = Matrix.of_symmetric(joined(self.adjacency(), added.adjacency()))
        limits.check("max_edges", len(matrix.weights) // 2, "edges")
        by_kind = added.relations.by_kind if len(rows.weights) else {}
        for kind, array in self.relations.by_kind.items():
            by_kind[kind] = joined(array, by_kind.get(kind, 0))
        limits.check("max_relations", len(by_kind), "kinds of edge")
        columns = old.extended(was, ids, update, limits)
        graph = type(self)(ids, matrix, notes, None, columns, Relations(by_kind, rows.directed))
        timed = with_kinds(with_nodes(self.timed, was), self.relations.by_kind, sorted(by_kind))
        replaced = len(timed) and not summed
        graph.timed = timed[~listed[timed["source"], timed["target"]]] if replaced else timed
        return graph

    def subgraph(self, places: Ints, notes: Iterable[str], id: str | None = None) -> Self:
        """A new graph on the nodes at these places, which must put their ids in order."""
        by_kind = {kind: each[places][:, places] for kind, each in self.relations.by_kind.items()}
        matrix = Matrix.of_symmetric(self.adjacency()[places][:, places])
        evidence = self.attributes.take(places), Relations(by_kind, self.relations.directed)
        graph = type(self)(self.ids.take(places), matrix, notes, id, *evidence)
        new_places = np.full(len(self), -1, np.int32)
        new_places[places] = np.arange(len(places))
        graph.timed = with_nodes(self.timed, new_places)
        return graph

    def __len__(self) -> int:
        return len(self.ids)

    def __contains__(self, node: Name) -> bool:
        return self.ids.find(as_text(node)) >= 0

    def __repr__(self) -> str:
        return f"<Graph of {counted(len(self), 'node')} and {counted(self.edges, 'edge')}>"

    def index(self, node: Name) -> int:
        """The place of an id in `nodes`."""
        if (place := self.ids.find(node if type(node) is str else as_text(node))) < 0:
            raise UnknownNode(
                f"The graph has no node {shown(node)}. Check the id, or extend the graph."
            )
        return place

    def pairs(self) -> Pairs:
        """Each edge once."""
        rows = np.repeat(np.arange(len(self), dtype=np.int32), np.diff(self.indptr))
        upper = rows < self.indices
        return Pairs(rows[upper], self.indices[upper], self.weights[upper])

    def adjacency(self) -> Any:
        """W as a SciPy array that shares this graph's memory."""
        return sparse.csr_array((self.weights, self.indices, self.indptr), shape=(len(self),) * 2)

    def laplacian(self) -> Any:
        """L = diag(degrees) - W as a SciPy array."""
        return (sparse.diags_array(self.degrees) - self.adjacency()).tocsr()

    @cached_property
    def degrees(self) -> Floats:
        """The sum of |w| at each node."""
        matrix = abs(self.adjacency()) if self.signed else self.adjacency()
        return _frozen(matrix @ np.ones(len(self)), np.float64)

    @cached_property
    def component_of(self) -> Ints:
        """The number of each node's connected component."""
        return _components(self.adjacency())

    @property
    def evidence_bytes(self) -> int:
        """The memory of the attributes, the relations and the timed rows."""
        return self.attributes.nbytes + self.relations.nbytes + self.timed.nbytes

    @property
    def components(self) -> int:
        return int(self.component_of.max()) + 1

    @cached_property
    def balance(self) -> Floats:
        """On each component, the +-1 labelling that satisfies all signs, or 0 if none does.

        The parts that are not zero, one for each balanced component, span the null space of L.
        """
        if not self.signed:
            return _frozen(np.ones(len(self)), np.float64)
        # Give each node a + and a - copy, and let negative edges cross over. The two copies are
        # connected exactly if some cycle through the component has an odd number of them.
        alike, opposite = self.adjacency() > 0, self.adjacency() < 0
        cover = _components(sparse.block_array([[alike, opposite], [opposite, alike]]).tocsr())
        return _frozen(np.sign(cover[len(self) :] - cover[: len(self)]), np.float64)

    @cached_property
    def nodes(self) -> tuple[str, ...]:
        """The ids as Python's own texts, at some 70 bytes each. The library itself uses `ids`."""
        return tuple(self.ids)


AnyGraph = TypeVar("AnyGraph", bound=Graph)


def _spread(array: Any, places: Ints, n: int) -> Any:
    """A square CSR array among `n` nodes, of which its own are at these increasing places."""
    indptr = array.indptr[places.searchsorted(np.arange(n + 1))]
    return sparse.csr_array((array.data, places[array.indices], indptr), shape=(n, n))


def _components(symmetric: Any) -> Ints:
    if symmetric.nnz >= _SCANNED_ENTRIES:
        from cutwise.graph.scans import number_components

        indptr, indices = (_frozen(x, np.int32) for x in (symmetric.indptr, symmetric.indices))
        found = np.empty(symmetric.shape[0], np.int32)
        number_components(indptr, indices, int(np.diff(indptr).argmax()), found)
        return _frozen(found, np.int32)
    # In a symmetric matrix the strong components are the weak ones, found without a transpose.
    return _frozen(connected_components(symmetric, connection="strong")[1], np.int32)


def _frozen(values: Any, dtype: type) -> NDArray[Any]:
    array: NDArray[Any] = np.ascontiguousarray(values, dtype=dtype)
    array.flags.writeable = False
    return array
