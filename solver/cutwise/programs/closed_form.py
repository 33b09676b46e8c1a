"""The cases of Val(x) that need no solver."""

import math

import numpy as np

from cutwise.arrays import Floats
from cutwise.graph import Graph
from cutwise.programs.certificate import EPS, Bracket, rounding


def closed_form(graph: Graph, K: float, x: Floats) -> Bracket | None:
    """The answer where K is zero or does not bind at sign(x)."""
    if K == 0:
        sums = np.bincount(graph.component_of, graph.balance * x)
        return _attained(x, graph.balance * np.sign(sums)[graph.component_of])
    f = np.sign(x)
    energy = (graph.degrees * f * f).sum() - (f * (graph.adjacency() @ f)).sum()
    if energy + len(x) * EPS * 4 * graph.total_weight <= K or not f.any():
        return _attained(x, f)
    return None


def _attained(x: Floats, f: Floats) -> Bracket:
    value = math.fsum(x * f)
    return Bracket(value - rounding(x), value + rounding(x), f)
