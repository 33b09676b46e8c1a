"""A live graph at one moment, with queries that do not have to build the whole graph."""

from copy import copy
from typing import Any

import numpy as np
from scipy import sparse

from cutwise.arrays import Floats, Ints
from cutwise.errors import UnknownNode
from cutwise.graph import Attributes, Graph
from cutwise.graph.edges import NO_PAIRS, merge_rows
from cutwise.live.graph import LiveGraph
from cutwise.live.rows import CANCELLED, cuts_of, keys_of, pair_keys, summed, widened, without
from cutwise.values import Name, shown

# After so many scans of the added rows, it is cheaper to build the adjacency matrix once.
_MOST_SCANS = 12


class GraphSnapshot(LiveGraph):
    """A read-only view for another thread. Take it while nothing changes the graph.

    It copies nothing large, since a live graph only appends. For the same reason, the shared list
    `nodes` may grow past the snapshot's length.
    """

    def __init__(self, graph: Graph | LiveGraph) -> None:
        vars(self).update(vars(LiveGraph.of(graph)))
        self.log, self.kinds, self.columns = copy(self.log), [*self.kinds], {**self.columns}
        self._built, self._scans = {}, 0

    def __len__(self) -> int:
        return self.version.nodes

    def __contains__(self, node: Name) -> bool:
        return super().__contains__(node) and super().index(node) < len(self)

    def index(self, node: Name) -> int:
        if (number := super().index(node)) >= len(self):
            raise UnknownNode(f"The graph had no node {shown(node)} yet. Ask again.")
        return number

    def rows(self, nodes: Ints) -> Any:
        """W[nodes] as a SciPy array."""
        self._scans += 1
        if self.version[:2] == self.first[:2]:
            return self.base.adjacency()[nodes]
        if self._scans > _MOST_SCANS:
            return self.adjacency()[nodes].sorted_indices()
        return self._rows_of(self.base.adjacency(), nodes, *self._near(nodes))

    def relation_rows(self, nodes: Ints) -> dict[str, Any]:
        """The rows of `nodes` in each relation's matrix, named and ordered as in `Relations`."""
        stored, (edges, cuts), found = self.base.relations, self._near(nodes), {}
        for kind in sorted(self.kinds):
            own = edges[edges["kind"] == self.kinds.index(kind)]
            named = {kind: own}
            if stored.directed:
                back, prefix = own.copy(), f"{kind}, " if kind else ""
                back["source"], back["target"] = own["target"], own["source"]
                named = {f"{prefix}outgoing": own, f"{prefix}incoming": back}
            for name, some in named.items():
                matrix = stored.get(name, sparse.csr_array((1, 1)))
                found[name] = self._rows_of(matrix, nodes, some, cuts, stored.directed)
        return found

    def strengths(self) -> Floats:
        """The sum of |w| over each node's stored edges and added rows, even if some were cut."""
        edges = self.log.standing(self.log.length)[0]
        sums = np.pad(self.base.degrees, (0, len(self) - len(self.base)))
        for end in ("source", "target"):
            sums += np.bincount(edges[end], np.abs(edges["weight"]), len(self))
        return sums

    def count_edges(self) -> int:
        edges, cuts = self.log.standing(self.log.length)
        stored, count = widened(self.base.adjacency(), len(self)), self.base.edges
        if len(cut := np.unique(keys_of(cuts))):
            count -= int(np.count_nonzero(stored[cut >> 32, cut & 0xFFFFFFFF]))
        new = merge_rows(len(self), edges["source"], edges["target"], edges["weight"], "sum")[0]
        if len(new.weights):
            before = stored[new.low, new.high] * ~np.isin(pair_keys(new.low, new.high), cut)
            after = np.abs(before + new.weights) > CANCELLED * np.abs(new.weights)
            count += int(after.sum()) - int(np.count_nonzero(before))
        return count

    def without_edges(self) -> Graph:
        """The nodes, in the order of their indices, and their attributes."""
        attributes = Attributes(self._packed_columns(self.version))
        return Graph(self.nodes.first(len(self)), NO_PAIRS, (), None, attributes)

    def _near(self, nodes: Ints) -> tuple[Any, Any]:
        """The added edges that still exist and the removed pairs, with an end among `nodes`."""
        rows, among = self.log.rows, np.zeros(len(self), bool)
        among[nodes] = True
        rows = rows[among[rows["source"]] | among[rows["target"]]]
        return rows[rows["until"] >= self.log.length], cuts_of(rows)

    def _rows_of(
        self, stored: Any, nodes: Ints, edges: Any, cuts: Any, directed: bool = False
    ) -> Any:
        old = np.unique(nodes[nodes < stored.shape[0]])
        some = stored[old].tocoo()
        matrix = sparse.csr_array((some.data, (old[some.row], some.col)), (len(self),) * 2)
        return summed(without(matrix, cuts), edges, directed)[nodes].sorted_indices()
