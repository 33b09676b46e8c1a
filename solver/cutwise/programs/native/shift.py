"""The move that sweeps are slowest to make: a whole balanced component along its null vector.

In multigrid's terms this is a coarse correction, with one unknown for each component.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cutwise.arrays import Floats
from cutwise.graph import Graph
from cutwise.jit import kernel
from cutwise.programs.native.layout import Lanes, Layout, Places
from cutwise.programs.native.sweeps import Work

PRECISION = 0.05  # of a balance point, as a share of the least shift


class NullSpace(NamedTuple):
    """The balanced components that have an edge, as runs of consecutive places.

    A large component has few runs, so the loops over it need no index and are vectorised.
    """

    starts: Places  # (components + 1,): the first run of each, and the end
    runs: Places  # (runs, 2): where each starts and stops
    signs: NDArray[np.int8]  # (size,): the null vectors, of +1 and -1


def null_space(graph: Graph, layout: Layout) -> NullSpace:
    nodes = np.flatnonzero((graph.balance != 0) & (np.diff(graph.indptr) > 0))
    nodes = nodes[np.lexsort((layout.place[nodes], graph.component_of[nodes]))]
    places = layout.place[nodes].astype(np.int64)
    opens = np.diff(graph.component_of[nodes], prepend=-1, append=-1) != 0
    edges = np.flatnonzero(opens | (np.diff(places, prepend=0, append=0) != 1))
    runs = np.column_stack([places[edges[:-1]], places[edges[1:] - 1] + 1])
    return NullSpace(
        np.flatnonzero(opens[edges]).astype(np.uint32),
        runs.astype(np.uint32),
        layout.spread(graph.balance).astype(np.int8),
    )


@kernel(_nrt=False, fastmath=True, error_model="numpy", forceinline=True)
def _balance_point(
    null: NullSpace, component: int, work: Work, degrees: Floats, s: float, least: float
) -> float:
    """The shift t at which the box pushes back on a component as hard as x pulls.

    That is the root of a falling, piecewise linear function: Newton's method, guarded by bisection.
    """
    (starts, runs, signs), x, aims = null, work.x, work.scratch
    low, high, t = -2.0, 2.0, 0.0
    for _ in range(16):
        force = stiffness = 0.0
        for run in range(starts[component], starts[component + 1]):
            for u in range(runs[run, 0], runs[run, 1]):
                target = aims[u] + signs[u] * t
                excess = target - min(1.0, max(-1.0, target))
                force += signs[u] * (s * x[u] - degrees[u] * excess)
                stiffness += degrees[u] * (excess != 0)
        if abs(force) <= PRECISION * least * stiffness:
            break
        low, high = (t, high) if force > 0 else (low, t)
        newton = t + force / stiffness if stiffness else t
        t = newton if low < newton < high else (low + high) / 2
    return t


@kernel(_nrt=False, fastmath=True, error_model="numpy", forceinline=True)
def shift(null: NullSpace, work: Work, lanes: Lanes, s: float, least: float) -> bool:
    """Move each component that is more than `least` from its balance point. Tells if any was."""
    (starts, runs, signs), f, aims = null, work.f, work.scratch
    for u in range(len(f)):
        aims[u] = (s * work.x[u] + work.sums[u]) * lanes.inverse[u]
    moved = False
    for component in range(len(starts) - 1):
        t = _balance_point(null, component, work, lanes.degrees, s, least)
        if abs(t) > least:
            moved = True
            for run in range(starts[component], starts[component + 1]):
                for u in range(runs[run, 0], runs[run, 1]):
                    # A held node leaves the box only once the shift has used up what presses it.
                    now, aim = f[u], aims[u]
                    f[u] = min(1.0, max(-1.0, (now if abs(now) < 1 else aim) + signs[u] * t))
    return moved
