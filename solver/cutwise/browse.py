"""Bounded looks at a graph of any size."""

from bisect import bisect_left
from collections import deque
from dataclasses import dataclass
from itertools import islice, takewhile

import numpy as np

from cutwise.graph import Graph
from cutwise.values import Name, as_count, as_text

_EDGES_PER_NODE = 20


@dataclass(frozen=True)
class Neighbourhood:
    """Nodes, nearest first, and edges among them; `truncated` if a limit left any out."""

    nodes: list[str]
    edges: list[tuple[str, str, float]]
    truncated: bool


def search(graph: Graph, text: Name, limit: int = 20) -> list[str]:
    """Ids that are `text` or begin with it, and then those that hold it in any letter case."""
    limit = as_count(limit, "`limit`", 1)
    text = text if isinstance(text, str) else as_text(text, "The text")
    start = bisect_left(graph.nodes, text)
    found = list(takewhile(lambda node: node.startswith(text), graph.nodes[start : start + limit]))
    folded = text.casefold()
    others = (n for n in graph.nodes if folded in n.casefold() and not n.startswith(text))
    return found + list(islice(others, limit - len(found)))


def neighbourhood(
    graph: Graph, node: Name | None = None, hops: int = 2, limit: int = 200
) -> Neighbourhood:
    """Up to `limit` nodes within `hops` of `node`, and at most 20 times `limit` edges.

    With no node: the whole graph if it fits, or else the surroundings of its heaviest node.
    """
    hops, limit = as_count(hops, "`hops`"), as_count(limit, "`limit`", 1)
    if node is None and len(graph) <= limit:
        parents, truncated = dict.fromkeys(range(len(graph)), -1), False
    else:
        centre = int(graph.degrees.argmax()) if node is None else graph.index(node)
        parents, truncated = _nearest(graph, centre, hops, limit)
        truncated |= node is None

    chosen = np.fromiter(parents, np.int64)
    among = graph.adjacency()[chosen][:, chosen].tocoo()
    once = among.row < among.col
    u, v, weights = chosen[among.row[once]], chosen[among.col[once]], among.data[once]
    # The edges by which nodes were reached come first, so that a cut leaves none adrift.
    reached_by = np.fromiter(parents.values(), np.int64)[among.col[once]] == u
    kept = np.lexsort((-np.abs(weights), ~reached_by))[: _EDGES_PER_NODE * limit]
    names = graph.nodes
    return Neighbourhood(
        [names[i] for i in parents],
        [(names[u[i]], names[v[i]], float(weights[i])) for i in kept],
        truncated or len(kept) < len(weights),
    )


def _nearest(graph: Graph, centre: int, hops: int, limit: int) -> tuple[dict[int, int], bool]:
    """Breadth first, heavy edges before light ones: each node with the one it was reached from."""
    parents = {centre: -1}
    waiting = deque([(centre, 0)])
    while waiting and waiting[0][1] < hops:
        here, depth = waiting.popleft()
        row = slice(graph.indptr[here], graph.indptr[here + 1])
        order = np.argsort(-np.abs(graph.weights[row]), kind="stable")
        for other in graph.indices[row][order[: 2 * limit]].tolist():
            if other not in parents:
                if len(parents) == limit:
                    return parents, True
                parents[other] = here
                waiting.append((other, depth + 1))
    return parents, False
