"""Two ends that enclose Val(x), whatever a solver says of its own answer.

Any feasible f gives the lower end f'x. Any flow y along the edges gives the upper end
||x - div y||_1 + sqrt(K * sum of y^2/|w|). Each end is moved outward by a bound on its rounding.
The ends are a primal and a dual bound, their distance is the duality gap, and the *energy* of f is
the Laplacian's quadratic form f'Lf.
"""

import math
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from cutwise.arrays import Floats
from cutwise.graph import Graph
from cutwise.jit import kernel

EPS = float(np.finfo(np.float64).eps)
BLOCK = 1024  # summing in blocks keeps the bound on a sum's rounding error small
# The compiler may reorder sums, which the error bounds allow for, but must keep NaN.
REORDER = {"reassoc", "contract", "nsz"}


class Bracket(NamedTuple):
    """lower <= f'x <= Val(x) <= upper, with f feasible."""

    lower: float
    upper: float
    f: Floats
    iterations: int = 0

    @property
    def gap(self) -> float:
        return self.upper - self.lower

    def tightened(self, later: "Bracket") -> "Bracket":
        """The better of each end, with the iteration count of `later`."""
        point = later if later.lower > self.lower else self
        return Bracket(point.lower, min(self.upper, later.upper), point.f, later.iterations)


def weight_unit(graph: Graph) -> float:
    """The power of two nearest the mean |w|. Dividing the weights and K by it rounds nothing."""
    return 2.0 ** round(math.log2(graph.total_weight / graph.edges)) if graph.edges else 1.0


@kernel(_nrt=False, fastmath=REORDER, forceinline=True)
def l1_norm(a: Floats) -> float:
    """||a||_1, rounded up."""
    total = 0.0
    for start in range(0, len(a), BLOCK):
        part = 0.0
        for u in range(np.uint32(start), np.uint32(min(start + BLOCK, len(a)))):
            part += abs(a[u])
        total += part
    return total * (1 + EPS * (min(len(a), BLOCK) + len(a) / BLOCK + 4))


def rounding(size: float) -> float:
    """A bound on the error of NumPy's pairwise sum of terms whose 1-norm is at most `size`."""
    return 64 * EPS * size


def null_part(graph: Graph, f: Floats) -> Floats:
    """The projection of f on the null space of L."""
    component = graph.component_of
    means = np.bincount(component, graph.balance * f) / np.bincount(component)
    return np.asarray(graph.balance * means[component])


class Certifier:
    """Turns a solver's point and flow into a bracket. Weights and K are in `weight_unit`s."""

    def __init__(self, graph: Graph, K: float) -> None:
        pairs, unit = graph.pairs(), weight_unit(graph)
        self.graph = graph
        # Any K from the energy of the worst labelling up is the same K.
        self.K = min(K, 8 * graph.total_weight) / unit
        self.weights = np.abs(pairs.weights) / unit
        ends = np.column_stack([pairs.low, pairs.high]).ravel()
        signs = np.column_stack([np.ones(graph.edges), -np.sign(pairs.weights)]).ravel()
        # One row for each edge: (difference @ f)[e] = f_u - sign(w) f_v.
        self.difference = sparse.csr_array(
            (signs, ends, np.arange(0, len(ends) + 1, 2)), shape=(graph.edges, len(graph))
        )

    @cached_property
    def _terms(self) -> Any:
        """For each edge, the number of terms in the two sums that its flow enters."""
        return abs(self.difference) @ np.diff(self.graph.indptr).astype(np.float64)

    def energy(self, f: Floats) -> float:
        """f'Lf, rounded up. Summing over edges has none of the cancellation of f @ (L @ f)."""
        return float((self.weights * (self.difference @ f) ** 2).sum()) * (1 + 64 * EPS)

    def feasible(self, f: Floats) -> Floats:
        """f clipped to the box, then shrunk toward the null space until its energy is within K."""
        f = np.clip(f, -1, 1)
        energy = self.energy(f)
        if energy <= self.K:
            return f
        centre = np.clip(null_part(self.graph, f), -1, 1)
        # Rounding the shrunk point can add energy, the more so the smaller K is.
        for margin in (1e-13, 1e-10, 1e-7, 1e-4, 1e-1):
            share = math.sqrt(self.K / energy) * (1 - margin)
            shrunk = np.clip(centre + share * (f - centre), -1, 1)
            if self.energy(shrunk) <= self.K:
                return shrunk
        return centre

    def upper(self, x: Floats, flow: Floats) -> float:
        """The upper end that a flow proves."""
        unmet = float(np.abs(x - self.difference.T @ flow).sum())
        cost = math.sqrt(self.K) * math.sqrt(float((flow**2 / self.weights).sum()))
        error = EPS * float((self._terms * np.abs(flow)).sum())
        return (unmet + cost) * (1 + 64 * EPS) + error

    def bracket(self, x: Floats, f: Floats, flow: Floats, iterations: int) -> Bracket:
        """What f and the flow prove. Entries that are not finite only make the bracket wide."""
        with np.errstate(all="ignore"):
            f = self.feasible(np.nan_to_num(f))
            upper = self.upper(x, flow)
        lower = float((x * f).sum()) - rounding(l1_norm(x))
        return Bracket(lower, upper if math.isfinite(upper) else math.inf, f, iterations)
