"""The graphs on which walks see one kind of edge, or one direction, alone."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from cutwise.graph import Graph, Ids
from cutwise.graph.edges import Pairs
from cutwise.graph.per_graph import PerGraph

MOST_WALKS = 8  # kinds come before directions, and the largest first


class Strand(NamedTuple):
    """Which edges a relation has: those of a `kind`, from source to target, back, or both."""

    kind: str
    forward: bool
    back: bool


def strands(graph: Graph) -> dict[str, Strand]:
    """For each of its relations."""
    ways = [(True, False), (False, True)] if graph.relations.directed else [(True, True)]
    found = (Strand(kind, *way) for kind in graph.relations.by_kind for way in ways)
    return dict(zip(graph.relations, found, strict=True))


def room_for(nodes: int) -> int:
    """How many nodes the models on a graph can take before they must be made anew."""
    return nodes + nodes // 5 + 64


@PerGraph
def relation_graphs(graph: Graph) -> dict[Graph, list[str]]:
    """Graphs to walk on beside the whole, each with the relations that it stands for.

    Each kind of edge gives its undirected graph. A direction gives one on two copies of the nodes,
    from the first to the second, where walks find the nodes that link to the same ones as theirs.
    The second copy begins at `room_for` the nodes.
    """
    n, kinds, directions = len(graph), list[tuple[Pairs, list[str]]](), {}
    for name, matrix in sorted(graph.relations.items(), key=lambda item: -item[1].nnz):
        pairs = _pairs(sparse.triu(matrix + matrix.T if graph.relations.directed else matrix, 1))
        for other, names in kinds:
            if all(map(np.array_equal, vars(other).values(), vars(pairs).values())):
                names.append(name)
                break
        else:
            kinds.append((pairs, [name]))
        if (matrix != matrix.T).nnz:
            directions[name] = matrix
    several = kinds if len(kinds) > 1 else []  # one kind is the whole graph
    found = {Graph(graph.ids, pairs): names for pairs, names in several[:MOST_WALKS]}
    for name in list(directions)[: MOST_WALKS - len(found)]:
        nameless = Ids(b"", np.zeros(room_for(n) + n + 1, np.int64))
        found[Graph(nameless, _pairs(directions[name], room_for(n)))] = [name]
    return found


def _pairs(matrix: Any, shift: int = 0) -> Pairs:
    entries = matrix.tocsr().sorted_indices().tocoo()
    return Pairs(entries.row, entries.col + shift, entries.data)
