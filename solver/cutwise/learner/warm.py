"""Compiles the learner's kernels, or loads them from the cache, by using each once."""

import numpy as np

from cutwise.graph import Attributes, Column, Graph
from cutwise.learner.learner import Learner
from cutwise.learner.parameters import ENSEMBLE
from cutwise.live import LiveGraph


def warmed_up(attributes: bool) -> Learner:
    """A learner that has done all that it can do, with `attributes` or without."""
    nodes = np.arange(ENSEMBLE.trees_from + 2)
    graph = Graph.from_edges([(node, (node + 1) % len(nodes)) for node in nodes.tolist()])
    if attributes:
        graph = graph.with_columns(Attributes({"size": Column("number", nodes / 2)}))
    learner = Learner(live := LiveGraph(graph), 2)
    learner.learn_history(nodes[1:], np.ones_like(nodes[1:]), len(nodes))
    learner.assess([0])
    learner.relabel(1, 0)
    live.change(["new"], ["new"], ["0"], [1.0], None, None, {}, {}, [], None)
    learner.grow()
    learner.probabilities(np.array([0, len(nodes)]))
    learner.nearby(1, 1)
    learner.explain(0, 1)
    return learner
