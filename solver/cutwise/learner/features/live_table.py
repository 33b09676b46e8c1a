"""The table's rows for nodes that are new, or have changed, since it was made.

Such a node has its own attributes and edges as they are now. Its neighbours have what the table
holds for them, and one that the table lacks only adds to the degree.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cutwise.arrays import Ints, Singles
from cutwise.graph import Graph
from cutwise.learner.features import neighbours
from cutwise.learner.features.adjacency import Adjacency
from cutwise.learner.features.edge_changes import Relation, apply_changes
from cutwise.learner.features.relations import relations_of, room_for
from cutwise.learner.features.table import EDGES, Table, table_of
from cutwise.live import LiveGraph, Version


class LiveRows(NamedTuple):
    """Some sorted nodes as they were at one time, with their edges in each view as a CSR matrix."""

    nodes: Ints
    own: Singles
    degrees: Ints  # [view, node]
    indptr: Ints  # [view, node + 1]
    indices: Ints
    weights: Singles

    def csr(self, view: int) -> tuple[Ints, Ints, Singles]:
        return self.indptr[view], self.indices, self.weights

    def merged(
        self, nodes: Ints, of_table: Callable[[Ints], Singles], of_live: Callable[[Ints], Singles]
    ) -> Singles:
        """A row for each node: by its place here if it has one, and else by its index."""
        if not len(self.nodes):
            return of_table(nodes)
        places = np.minimum(self.nodes.searchsorted(nodes), len(self.nodes) - 1)
        if (here := self.nodes[places] == nodes).all():
            return of_live(places)
        rows = of_table(np.where(here, 0, nodes))
        if here.any():
            rows[here] = of_live(places[here])
        return rows

    def rows(self, table: Table, nodes: Ints) -> Singles:
        return self.merged(nodes, table.rows, lambda places: self._rows(table, places))

    def _rows(self, table: Table, places: Ints) -> Singles:
        out = np.zeros((len(places), table.values.shape[1]), np.float32)
        out[:, : table.own], csrs = self.own[places], (self.indptr, self.indices, self.weights)
        neighbours.complete_rows(csrs, self.degrees, places, table.recipes, table.values, out)
        return out


NO_LIVE_ROWS = LiveRows(
    np.empty(0, np.int64),
    np.empty((0, 0), np.float32),
    np.empty((0, 0), np.int32),
    np.empty((0, 0), np.int32),
    np.empty(0, np.int32),
    np.empty(0, np.float32),
)


class LiveTable:
    """The table of `graph`, a live graph at its version `made`, up to a later `version`."""

    def __init__(self, live: LiveGraph, graph: Graph, made: Version) -> None:
        self.graph, self.version = graph, made
        self.live, self._made, self._followed = live, made, made
        self._changed = np.zeros(room_for(len(graph)), bool)
        self._own: dict[int, Singles] = {}
        self._graphs: dict[str, Adjacency] = {}  # by relation

    @cached_property
    def table(self) -> Table:
        return table_of(self.graph)

    def live_rows(self, nodes: Ints) -> LiveRows:
        """Those of the nodes that have changed."""
        if self.version == self._made:
            return NO_LIVE_ROWS
        self._follow()
        if not len(nodes := np.unique(nodes[self._changed[nodes]]).astype(np.int64)):
            return NO_LIVE_ROWS
        views, n = self.table.views, len(self.graph)
        degrees, indptr = (np.empty((len(views), len(nodes) + i), np.int32) for i in (0, 1))
        matrices = [self._graphs[view.origin.name] for view in views]
        size = np.minimum([each.degrees[nodes] for each in matrices], neighbours.SAMPLE).sum(
            dtype=int
        )
        indices, weights, start = np.empty(size, np.int32), np.empty(size, np.float32), 0
        for i, (view, rows) in enumerate(zip(views, matrices, strict=True)):
            indptr[i, 0] = start
            out = indptr[i], indices, weights
            neighbours.copy_positive(rows, nodes, view.scale, n, out, degrees[i])
            start = indptr[i, -1]
        own = np.array([self._own_row(node) for node in nodes.tolist()], np.float32)
        return LiveRows(nodes, own, degrees, indptr, indices[:start], weights[:start])

    def narrow_rows(self, nodes: Ints) -> Singles:
        """The columns that trees see: as the table has them, and for new nodes as they are now."""
        live = self.live_rows(nodes[nodes >= len(self.graph)])
        return live.rows(self.table, nodes).compress(self.table.columns.narrow, axis=1)

    def _own_row(self, node: int) -> Singles:
        table, live = self.table, self.live
        if node not in self._own:
            if node < len(self.graph) and not live.was_updated(node, self._made, self.version):
                return table.values[node, : table.own]
            values = live.values(node, table.encoders, self.version)
            row = [x for name, encoded in table.encoders.items() for x in encoded(values[name])]
            self._own[node] = np.array(row, np.float32)
        return self._own[node]

    def _follow(self) -> None:
        since, until, live, graph = self._followed, self.version, self.live, self.graph
        if since == until:
            return
        log = live.log.rows[since.rows : until.rows]
        self._changed[since.nodes : until.nodes] = True
        self._changed[log["source"]] = self._changed[log["target"]] = True
        for node in live.updated[since.updates : until.updates]:
            self._changed[node] = True
            self._own.pop(node, None)
        for name, relation in self._relations.items():
            if name not in self._graphs:
                matrix = graph.relations[name] if name else graph.adjacency()
                csr, strengths = (matrix.indptr, matrix.indices, matrix.data), abs(matrix).sum(1)
                self._graphs[name] = Adjacency.of(csr, strengths, len(self._changed))
            self._graphs[name] = apply_changes(self._graphs[name], None, relation, log)[0]
        self._followed = until

    @cached_property
    def _relations(self) -> dict[str, Relation]:
        return {EDGES.name: Relation(), **relations_of(self.graph, self.live.kinds)}
