"""Graphs and lessons that the learners' tests share."""

import numpy as np

from cutwise import Graph
from cutwise.learner import Assumptions, Learner, Options
from tests.support import planted

N, CLASSES = 300, 3
ORDER = np.random.default_rng(0).permutation(N)
KNOWN, UNKNOWN = ORDER[:120], ORDER[120:]


def weighted(kind):
    """A weighted graph in which some nodes are hubs, and node i has class i % 3."""
    rng = np.random.default_rng(0)
    base, _ = planted(N, CLASSES, degree=10, mixing=0.3)
    low, high = (np.array(base.nodes, int)[end] for end in (base.pairs().low, base.pairs().high))
    weights = rng.uniform(0.2, 3, len(low))
    if kind == "signed":
        weights[(low - high) % CLASSES != 0] *= -1
    ids = [f"{i:03}" for i in range(N)]
    edges = [(ids[u], ids[v], w) for u, v, w in zip(low, high, weights, strict=True)]
    if kind != "attributed":
        return Graph.from_edges(edges, ids)
    sizes = np.arange(N) % CLASSES + rng.normal(size=N)
    return Graph.from_edges(edges, ids, directed=True).with_attributes({"node": ids, "size": sizes})


def untaught(graph, shares=None):
    return Learner(graph, CLASSES, Options(Assumptions(shares or {})))


def restored(graph, state, shares=None):
    learner = untaught(graph, shares)
    learner.load(state)
    return learner


def moved(learner, graph, places):
    return learner.moved(graph, places, learner.classes, learner.options)


def taught(graph, nodes=KNOWN):
    learner = untaught(graph)
    for node in nodes:
        learner.learn(node, node % CLASSES)
    return learner


def assert_same_future(one, other, nodes=UNKNOWN):
    for node in nodes:
        for mine, theirs in zip(assessed(one, node), assessed(other, node), strict=True):
            assert np.array_equal(mine, theirs)
        one.learn(node, node % CLASSES)
        other.learn(node, node % CLASSES)


def assessed(learner, node):
    """One node's probabilities and votes."""
    probabilities, votes = learner.assess([node])
    return probabilities[0], votes[0]
