"""The move that sweeps are slowest to make: a whole balanced component along its null vector.

In multigrid's terms this is a coarse correction, with one unknown for each component.
"""

from typing import NamedTuple

import numpy as np

from cutwise.arrays import Floats
from cutwise.graph import Graph
from cutwise.jit import kernel
from cutwise.programs.native.layout import Layout, Places
from cutwise.programs.native.sweeps import Work

PRECISION = 0.05  # of a balance point, as a share of the least shift


class NullSpace(NamedTuple):
    """The nodes of the balanced components that have an edge, one component after another."""

    starts: Places  # (components + 1,): where each starts in the other three, and the end
    places: Places
    signs: Floats  # the null vector, of +1 and -1
    degrees: Floats


def null_space(graph: Graph, layout: Layout) -> NullSpace:
    nodes = np.flatnonzero((graph.balance != 0) & (np.diff(graph.indptr) > 0))
    nodes = nodes[np.lexsort((layout.place[nodes], graph.component_of[nodes]))]
    starts = np.flatnonzero(np.diff(graph.component_of[nodes], prepend=-1, append=-1))
    places = layout.place[nodes]
    return NullSpace(
        starts.astype(np.uint32), places, graph.balance[nodes], layout.lanes.degrees[places]
    )


@kernel(_nrt=False, fastmath=True, error_model="numpy", forceinline=True)
def _balance_point(
    targets: Floats, degrees: Floats, start: int, stop: int, pull: float, least: float
) -> float:
    """The t at which the box pushes back on `targets` + t as hard as x pulls.

    That is the root of a falling, piecewise linear function: Newton's method, guarded by bisection.
    """
    low, high, t = -2.0, 2.0, 0.0
    for _ in range(16):
        force, stiffness = pull, 0.0
        for i in range(start, stop):
            excess = targets[i] + t - min(1.0, max(-1.0, targets[i] + t))
            force -= degrees[i] * excess
            stiffness += degrees[i] * (excess != 0)
        if abs(force) <= PRECISION * least * stiffness:
            break
        low, high = (t, high) if force > 0 else (low, t)
        newton = t + force / stiffness if stiffness else t
        t = newton if low < newton < high else (low + high) / 2
    return t


@kernel(_nrt=False, fastmath=True, error_model="numpy", forceinline=True)
def shift(null: NullSpace, work: Work, inverse: Floats, s: float, least: float) -> bool:
    """Move each component that is more than `least` from its balance point.

    Returns whether any was. Overwrites `work.lf` and `work.point`.
    """
    starts, places, signs, degrees = null
    x, f, sums = work.x, work.f, work.sums
    aims, origins, targets = work.lf, work.point, work.scratch
    for u in range(len(f)):
        aims[u] = (s * x[u] + sums[u]) * inverse[u]
    for u in range(len(f)):
        # A held node leaves the box only once the shift has used up what presses it there.
        now, aim = f[u], aims[u]
        origins[u] = now if abs(now) < 1 else aim
    moved = False
    for component in range(len(starts) - 1):
        start, stop = starts[component], starts[component + 1]
        pull = 0.0
        for i in range(start, stop):
            targets[i] = signs[i] * aims[places[i]]
            pull += signs[i] * x[places[i]]
        t = _balance_point(targets, degrees, start, stop, s * pull, least)
        if abs(t) > least:
            moved = True
            for i in range(start, stop):
                f[places[i]] = min(1.0, max(-1.0, origins[places[i]] + signs[i] * t))
    return moved
