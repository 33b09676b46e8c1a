"""A spanning forest of heavy edges and short paths, along which the certificate sends flow."""

import math
from typing import NamedTuple

import numpy as np

from cutwise.arrays import Floats, Ints
from cutwise.graph import Graph
from cutwise.jit import kernel
from cutwise.programs.native.layout import Csr, Layout, Places

RANKS = 2_100  # a double has fewer binary exponents


class Forest(NamedTuple):
    """Each node that has an edge, after its parent. A root is its own parent, at a weight of 0."""

    nodes: Places
    parents: Places
    weights: Floats  # of the edge to the parent, in `Layout.unit`s


def spanning_forest(graph: Graph, layout: Layout) -> Forest:
    hubs_first = np.argsort(-graph.degrees, kind="stable")
    parents, weights, depths = _grow(layout.csr, hubs_first)
    # Within a level the solver's order reads memory in sequence.
    nodes = np.argsort(layout.spread(depths)[: layout.lanes.strips[-1]], kind="stable")
    return Forest(
        nodes.astype(np.uint32),
        layout.spread(layout.place[parents])[nodes].astype(np.uint32),
        layout.spread(weights)[nodes] / layout.unit,
    )


@kernel()
def _grow(csr: Csr, roots: Ints) -> tuple[Ints, Floats, Ints]:
    """Each node's parent, weight to it and depth, by Prim's method with a bucket queue.

    Weights of one binary exponent share a bucket, which is first in, first out. So on a graph with
    equal weights this is a breadth-first search.
    """
    indptr, indices, weights, _ = csr
    n = len(roots)
    parent, weight, depth = np.full(n, 0, np.int32), np.zeros(n), np.full(n, 0, np.int32)
    best = np.zeros(n)  # the |w| by which a node waits to join; infinite once it has joined
    # The buckets are linked lists, each starting from an empty entry whose number is its rank. An
    # edge adds at most one entry.
    node = np.empty(RANKS + len(indices) // 2, np.uint32)
    following = np.empty(len(node), np.uint32)
    head, tail = np.arange(RANKS), np.arange(RANKS)
    used, waiting, top = RANKS, 0, 0
    for root in roots:
        u = root
        if not best[u]:
            parent[u] = u
        while True:
            if best[u] < math.inf:
                best[u], depth[u] = math.inf, depth[parent[u]] + 1
                for k in range(indptr[u], indptr[u + 1]):
                    v, w = indices[k], weights[k]
                    if abs(w) / 2 > best[v]:
                        parent[v], weight[v], best[v] = u, w, abs(w)
                        rank = math.frexp(w)[1] + 1_074
                        node[used], following[tail[rank]] = v, used
                        tail[rank], top = used, max(top, rank) if waiting else rank
                        used, waiting = used + 1, waiting + 1
            if not waiting:
                break
            while head[top] == tail[top]:
                top -= 1
            head[top] = following[head[top]]
            u, waiting = node[head[top]], waiting - 1
    return parent, weight, depth
