"""The graphs on which the solvers are compared, each with its cut fraction."""

from collections.abc import Iterator

import networkx as nx
import numpy as np

from benchmarks.datasets import files
from cutwise import Graph

DEFAULT_CUT = 0.04
Case = tuple[str, Graph, float]


def public(name: str) -> Graph:
    return Graph.read(files(name)[0])


def spread_weights(graph: Graph) -> Graph:
    """The same edges, with weights log-uniform from 1e-6 to 1e6."""
    pairs = graph.pairs()
    weights = 10 ** np.random.default_rng(0).uniform(-6, 6, graph.edges)
    return Graph.from_edges(zip(pairs.low, pairs.high, weights, strict=True))


def main_cases() -> Iterator[Case]:
    for name in ("polblogs", "citeseer", "cora", "pubmed"):
        yield name, public(name), DEFAULT_CUT


def hard_cases() -> Iterator[Case]:
    small = (nx.gnp_random_graph(3 + i % 8, 0.5, seed=i) for i in range(1_000))
    pieces = [nx.compose(piece, nx.path_graph(len(piece))) for piece in small]
    path = Graph.from_networkx(nx.path_graph(5_000))
    grid = Graph.from_networkx(nx.grid_2d_graph(100, 100))
    cora = public("cora")
    yield "path of 5,000", path, DEFAULT_CUT
    yield "path of 5,000", path, 0.0001
    yield "100 by 100 grid", grid, DEFAULT_CUT
    yield "100 by 100 grid", grid, 0.0001
    yield "star of 5,000", Graph.from_networkx(nx.star_graph(4_999)), DEFAULT_CUT
    yield "two cliques of 100", Graph.from_networkx(nx.barbell_graph(100, 0)), DEFAULT_CUT
    yield "signed-bitcoin-otc", public("signed-bitcoin-otc"), DEFAULT_CUT
    yield "cora, weights 1e-6 to 1e6", spread_weights(cora), DEFAULT_CUT
    yield "cora, weights 1e-6 to 1e6", spread_weights(cora), 0.0001
    yield "1,000 components", Graph.from_networkx(nx.disjoint_union_all(pieces)), DEFAULT_CUT
    for cut in (0.0001, 0.001, 0.01, 0.1, 0.3, 0.5):
        yield "cora", cora, cut
