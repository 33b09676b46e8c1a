"""The two bounds on regret: the eigenvalue bound, and a sampled Rademacher complexity."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from cutwise.errors import InvalidInput
from cutwise.graph import Graph
from cutwise.programs import Programs
from cutwise.values import as_count, as_number, shown

REPORT_NODES = 1_000


@dataclass(frozen=True)
class EigenvalueBound:
    value: float
    method: Literal["exact", "estimated"]


@dataclass(frozen=True)
class Rademacher:
    mean: float
    stderr: float | None
    draws: int


def eigenvalue_bound(graph: Graph, K: float, method: str = "auto") -> EigenvalueBound:
    """sqrt(trace(M^-1)) for M = L/(2K) + I/(2n)."""
    if as_number(K, "K") < 0:
        raise InvalidInput(f"K must be 0 or more, not {shown(K)}.")
    n = len(graph)
    nulls = len(np.unique(graph.component_of[graph.balance != 0]))
    values = np.linalg.eigvalsh(graph.laplacian().toarray())[nulls:]
    trace = float((K / n / (values + K / n)).sum()) if K else 0.0
    return EigenvalueBound(math.sqrt(2 * n * (nulls + trace)), "exact")


def report_tolerance(n: int, tolerance: float) -> float:
    """The gap allowed in a report's solves: past 1,000 nodes it grows with n, as the values do."""
    return tolerance * max(1.0, n / REPORT_NODES)


def rademacher(programs: Programs, draws: int, seed: int) -> Rademacher:
    """The mean of Val(e) over random signs e, from upper ends. One draw has no standard error."""
    draws = as_count(draws, "`draws`", least=1)
    rng = np.random.default_rng(as_count(seed, "`seed`"))
    n = len(programs.graph)
    tolerance = report_tolerance(n, programs.tolerance)
    values = np.array(
        [programs.solve(rng.integers(2, size=n) * 2.0 - 1, tolerance).upper for _ in range(draws)]
    )
    stderr = float(values.std(ddof=1)) / math.sqrt(draws) if draws > 1 else None
    return Rademacher(float(values.mean()), stderr, draws)
