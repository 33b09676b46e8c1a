"""Estimates of the memory that a loaded graph, a loaded session or a request holds.

The factors are the growth of resident memory on the public graphs, rounded up.
"""

import numpy as np

from cutwise import Graph
from cutwise.session import Settings

_HUB_EDGES = 512


def graph_bytes(nodes: int, edges: int, characters: int = 0) -> int:
    return 20_000 + 200 * nodes + characters + 24 * edges


def session_bytes(graph: Graph, settings: Settings, snapshot_bytes: int = 0) -> int:
    """`settings` are resolved. The latest snapshot stands for what grows with use."""
    classes = len(settings.classes)
    hubs = int(np.count_nonzero(np.diff(graph.indptr) > _HUB_EDGES))
    size = 1_200_000 + 120 * len(graph) + classes * (16 * classes + 64 * hubs) + 2 * snapshot_bytes
    if settings.comparator == "laplacian":
        size += (len(graph) + graph.edges) * (500 if settings.solver == "cvxpy" else 20)
    return size


def neighbourhood_bytes(graph: Graph, limit: int) -> int:
    nodes = min(limit, len(graph))
    return 400 * nodes + 250 * min(20 * nodes, graph.edges)


def batch_bytes(count: int, classes: int = 0) -> int:
    """A request for `count` labels or nodes, each answered with a number for each of `classes`."""
    return count * (1_500 + 600 * classes)
