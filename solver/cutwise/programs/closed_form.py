"""The cases of Val(x) that need no solver: K does not bind, or is as good as zero."""

import math
from typing import NamedTuple

import numpy as np

from cutwise.arrays import Floats, Ints
from cutwise.graph import Graph
from cutwise.jit import direct, inlined, kernel
from cutwise.programs.certificate import EPS, Bracket, l1_norm, rounding

# A K that equals the energy of sign(x), as it does when it was counted from a cut, must not be
# refused for the sake of rounding.
TIE = 1e-8
MAX_ENTRY = 1e100
_LEAST_TOLERANCE = 4 * rounding(1.0)  # as a share of the 1-norm of x


class Survey(NamedTuple):
    """What one pass tells of x: its 1-norm, and the energy of its signs until that passes K."""

    size: float
    energy: float


def survey(graph: Graph, K: float, x: Floats) -> Survey:
    """x is contiguous."""
    return Survey(*_survey_directly(graph.indptr, graph.indices, graph.weights, x, K * (1 + TIE)))


def least_tolerance(size: float) -> float:
    """What rounding allows a solver, for an x with this 1-norm."""
    return _LEAST_TOLERANCE * size


def closed_form(
    graph: Graph, K: float, x: Floats, seen: Survey, tolerance: float
) -> Bracket | None:
    """A bracket within the tolerance, if a formula gives one."""
    size, energy = seen
    if energy <= K * (1 + TIE):
        share = 1.0 if energy <= K else math.sqrt(K / energy) * (1 - 4 * EPS)
        bracket = _around(x, share * np.sign(x), float(np.abs(x).sum()))
        if bracket.gap <= tolerance:
            return bracket
    if size * least_reach(graph, K) <= tolerance:
        bracket = _near_null_space(graph, K, x)
        if bracket.gap <= (tolerance if K == 0 else tolerance / 100):
            return bracket
    return None


@inlined
def is_ordinary(
    indptr: Ints,
    indices: Ints,
    weights: Floats,
    K: float,
    reach: float,
    x: Floats,
    tolerance: float,
) -> bool:
    """Whether x surely goes to a solver, with no closed form and no refusal. `reach` is the
    `least_reach`."""
    size, energy = _survey(indptr, indices, weights, x, K * (1 + TIE))
    solvable = size <= MAX_ENTRY and _LEAST_TOLERANCE * size <= tolerance
    return solvable and energy > K * (1 + TIE) and size * reach > tolerance


def least_reach(graph: Graph, K: float) -> float:
    """A cheap bound on the reach, since the mean weight is at least the least."""
    return _reach(graph, K, graph.total_weight / max(1, graph.edges))


def _reach(graph: Graph, K: float, least_weight: float) -> float:
    """How far a feasible f can be from the null space in any entry.

    By Cauchy-Schwarz along a path, or a path and an odd cycle, of at most n edges.
    """
    return math.sqrt(K) * math.sqrt(len(graph) / least_weight) if K and graph.edges else 0.0


def _near_null_space(graph: Graph, K: float, x: Floats) -> Bracket:
    """Give each balanced component the sign of its signed sum of x. At K = 0 that is the best."""
    order = np.argsort(graph.component_of, kind="stable")
    starts = np.flatnonzero(np.diff(graph.component_of[order], prepend=-1))
    sums = np.add.reduceat((graph.balance * x)[order], starts)
    reach = _reach(graph, K, float(np.abs(graph.weights).min(initial=math.inf))) if K else 0.0
    f = graph.balance * np.sign(sums)[graph.component_of]
    return _around(x, f, float(np.abs(sums).sum()), 2 * reach * float(np.abs(x).sum()))


def _around(x: Floats, f: Floats, upper: float, spare: float = 0.0) -> Bracket:
    """From f'x to `upper` + `spare`, widened by the rounding of the sums."""
    # Sums of halves are exact, and labels and playouts hold nothing else.
    halves = (2 * x == np.rint(2 * x)).all() and (f == np.rint(f)).all()
    error = 0.0 if halves and np.abs(x).sum() < 2**50 and not spare else rounding(l1_norm(x))
    return Bracket(float((x * f).sum()) - error, upper + spare + error, f)


@kernel(_nrt=False, forceinline=True)
def _survey(
    indptr: Ints, indices: Ints, weights: Floats, x: Floats, enough: float
) -> tuple[float, float]:
    twice = 0.0
    for u in range(len(x)):
        for k in range(np.uint32(indptr[u]), np.uint32(indptr[u + 1])):
            drop = _sign(x[u]) - math.copysign(1.0, weights[k]) * _sign(x[np.uint32(indices[k])])
            twice += abs(weights[k]) * drop * drop
        if twice > 2 * enough:
            break
    return l1_norm(x), twice / 2 * (1 + EPS * (len(indices) + 4))


_survey_directly = direct(_survey)


@inlined
def _sign(value: float) -> int:
    """Without a branch, which random signs would have the processor mispredict."""
    return (value > 0) - (value < 0)
