"""Estimates of the memory that a loaded graph or session holds, for the cache's budget."""

from cutwise import Graph, Session


def graph_bytes(graph: Graph) -> int:
    return 20_000 + 200 * len(graph) + sum(map(len, graph.nodes)) + 24 * graph.edges


def session_bytes(session: Session) -> int:
    graph, settings = session.graph, session.settings
    size = 300_000 + len(graph) * (100 + 12 * len(settings.classes))
    if settings.comparator == "laplacian":
        size += (len(graph) + graph.edges) * (2_000 if settings.solver == "cvxpy" else 50)
    return size
