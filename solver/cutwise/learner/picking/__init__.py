"""Which nodes to review next. No belief depends on anything here."""

import numpy as np

from cutwise.graph import Graph
from cutwise.learner.picking import likeness
from cutwise.learner.picking.around import Reach
from cutwise.learner.picking.echo import Echo
from cutwise.learner.picking.finder import Finder
from cutwise.learner.picking.likeness import Spreader
from cutwise.learner.picking.ties import Ties
from cutwise.learner.rows import Rows

__all__ = ["Echo", "Finder", "Reach", "Spreader", "Ties", "warm_up"]


def warm_up() -> None:
    graph, nodes = Graph.from_edges([(0, 1)]), np.arange(2)
    ties = Ties(Rows.of(graph.indptr, graph.indices, graph.weights, 2), np.ones(2))
    Reach(ties, np.full(2, -1))
    likeness.survey(ties, nodes, np.zeros(2, np.float32))
    Spreader(2).batch(ties, nodes, np.zeros(2), nodes[:0], 1, 1.0)
