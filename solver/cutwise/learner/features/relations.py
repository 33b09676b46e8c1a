"""The graphs on which walks see one kind of edge, or one direction, alone."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from cutwise.graph import Graph, Ids
from cutwise.graph.edges import Pairs
from cutwise.graph.per_graph import PerGraph
from cutwise.learner.features.edge_changes import Relation
from cutwise.learner.parameters import TABLE


def relations_of(graph: Graph, kinds: Sequence[str]) -> dict[str, Relation]:
    """By name. `kinds` are those of edges, in the order in which the live graph numbers them."""
    directed = graph.relations.directed
    found = (
        Relation(kinds.index(kind), reverse, not directed)
        for kind in graph.relations.by_kind
        for reverse in (False, True)[: 1 + directed]
    )
    return dict(zip(graph.relations, found, strict=True))


def most_nodes(nodes: int) -> int:
    """With more than so many, the models on a graph are made anew."""
    return nodes + nodes // 5 + 64


def room_for(nodes: int) -> int:
    """How many they can take, with those that come while the new ones are made elsewhere."""
    return most_nodes(nodes) + min(nodes, 100_000)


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
    found = {Graph(graph.ids, pairs): names for pairs, names in several[: TABLE.relation_walks]}
    for name in list(directions)[: TABLE.relation_walks - len(found)]:
        nameless = Ids(b"", np.zeros(room_for(n) + n + 1, np.int64))
        found[Graph(nameless, _pairs(directions[name], room_for(n)))] = [name]
    return found


def _pairs(matrix: Any, shift: int = 0) -> Pairs:
    entries = matrix.tocsr().sorted_indices().tocoo()
    return Pairs(entries.row, entries.col + shift, entries.data)
