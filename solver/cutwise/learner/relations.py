"""The graphs on which walks see one kind of edge, or one direction, alone."""

from typing import Any

import numpy as np
from scipy import sparse

from cutwise.graph import Graph
from cutwise.graph.edges import Pairs
from cutwise.graph.per_graph import PerGraph

MOST_WALKS = 8  # kinds come before directions, and the largest first


@PerGraph
def relation_graphs(graph: Graph) -> dict[Graph, list[str]]:
    """Graphs to walk on beside the whole, each with the relations that it stands for.

    Each kind of edge gives its undirected graph. A direction gives one on two copies of the nodes,
    from the first to the second, where walks find the nodes that link to the same ones as theirs.
    """
    n, kinds, directions = len(graph), list[tuple[Pairs, list[str]]](), {}
    for name, matrix in sorted(graph.relations.items(), key=lambda item: -item[1].nnz):
        pairs = _pairs(sparse.triu(matrix + matrix.T, 1))
        for other, names in kinds:
            if all(map(np.array_equal, vars(other).values(), vars(pairs).values())):
                names.append(name)
                break
        else:
            kinds.append((pairs, [name]))
        if (matrix != matrix.T).nnz:
            directions[name] = matrix
    several = kinds if len(kinds) > 1 else []  # one kind is the whole graph
    found = {Graph(graph.nodes, pairs): names for pairs, names in several[:MOST_WALKS]}
    for name in list(directions)[: MOST_WALKS - len(found)]:
        found[Graph(graph.nodes * 2, _pairs(directions[name], n))] = [name]
    return found


def _pairs(matrix: Any, shift: int = 0) -> Pairs:
    entries = matrix.tocsr().sorted_indices().tocoo()
    return Pairs(entries.row, entries.col + shift, entries.data)
