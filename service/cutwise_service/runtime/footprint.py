"""Estimates of the memory that a loaded graph or session holds, for the cache's budget.

The factors are the growth of resident memory on the public graphs, rounded up.
"""

from cutwise import Graph, Session


def graph_bytes(graph: Graph) -> int:
    return 20_000 + 200 * len(graph) + sum(map(len, graph.nodes)) + 24 * graph.edges


def session_bytes(session: Session, snapshot_bytes: int) -> int:
    """The latest snapshot stands for what grows with use, such as pending predictions."""
    graph, settings = session.graph, session.settings
    size = 1_200_000 + len(graph) * (100 + 8 * len(settings.classes)) + 2 * snapshot_bytes
    if settings.comparator == "laplacian":
        size += (len(graph) + graph.edges) * (500 if settings.solver == "cvxpy" else 20)
    return size
