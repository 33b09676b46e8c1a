"""Projected successive over-relaxation (SOR) on the Lagrangian x'f - f'Lf/(2s) over the box.

A *sweep* updates every node once, colour by colour (multicolour Gauss-Seidel). 1/s is the Lagrange
multiplier of f'Lf <= K, and s is steered until the *energy* f'Lf meets K.
"""

import math
from typing import NamedTuple

import numpy as np

from cutwise.arrays import Floats
from cutwise.jit import kernel
from cutwise.programs.native.anderson import DEPTH, History, extrapolate, record
from cutwise.programs.native.layout import EARLIER, LANES, LATER, Lanes, Places

OMEGA = 1.5


class Work(NamedTuple):
    """One solve's K, in `Layout.unit`s, and its vectors, of shape (`Layout.size`,)."""

    K: float
    x: Floats
    f: Floats
    target: Floats  # where the last sweep would have put each node, without OMEGA and the box
    lf: Floats  # Lf, for the certificate
    point: Floats  # the feasible point that the certificate makes of f
    scratch: Floats  # holds nothing from one kernel to the next


def allocate(K: float, size: int) -> tuple[Work, History]:
    # One block, which the allocator keeps for the next solve. It would return several smaller
    # ones to the system, and fetching their pages again takes as long as ten sweeps.
    block = np.zeros((6 + DEPTH, size))
    x, f, target, lf, point, scratch = block[:-DEPTH]
    return Work(K, x, f, target, lf, point, scratch), History.within(block[-DEPTH:])


@kernel(error_model="numpy")
def start(lanes: Lanes, work: Work, place: Places, x: Floats) -> float:
    """Load x. Returns the s that would spend K if each node's neighbours stayed at zero."""
    spent = 1e-300
    for v in range(len(x)):
        work.x[place[v]] = x[v]
        spent += x[v] * x[v] * lanes.inverse[place[v]]
    for u in range(np.int64(lanes.bundles[-1]), len(x)):
        work.f[u] = np.sign(work.x[u])
    return math.sqrt(work.K) / math.sqrt(spent)


@kernel(_nrt=False, forceinline=True, fastmath={"contract"})
def _lane_sums(
    lanes: Lanes, f: Floats, bundle: int, part: int
) -> tuple[float, float, float, float]:
    """The weighted sum of f in each lane, over a bundle's EARLIER or LATER neighbours."""
    neighbours, weights = lanes.neighbours, lanes.weights
    k, stop = lanes.rows[2 * bundle + part], lanes.rows[2 * bundle + part + 1]
    a = b = c = d = 0.0
    # Written so, the loops are not unrolled, which at their length would cost more than it saves.
    if lanes.loads[bundle] == lanes.loads[bundle + 1]:
        while k != stop:
            a += f[neighbours[k]]
            b += f[neighbours[k + 1]]
            c += f[neighbours[k + 2]]
            d += f[neighbours[k + 3]]
            k = np.uint32(k + LANES)
    else:
        ahead = lanes.rows[2 * bundle] - lanes.loads[bundle]
        while k != stop:
            j = np.uint32(k - ahead)
            a += weights[j] * f[neighbours[k]]
            b += weights[j + 1] * f[neighbours[k + 1]]
            c += weights[j + 2] * f[neighbours[k + 2]]
            d += weights[j + 3] * f[neighbours[k + 3]]
            k = np.uint32(k + LANES)
    return a, b, c, d


@kernel(_nrt=False, fastmath={"contract"})
def _gather(lanes: Lanes, first: int, last: int, f: Floats, earlier: Floats, later: Floats) -> None:
    """Sum f over the neighbours of some bundles' nodes. May overwrite three nodes past them."""
    bundles = lanes.bundles
    for bundle in range(first, last):
        u = bundles[bundle]
        a, b, c, d = _lane_sums(lanes, f, bundle, EARLIER)
        e, g, h, i = _lane_sums(lanes, f, bundle, LATER)
        if bundles[bundle + 1] == u + 1:
            earlier[u], later[u] = (a + b) + (c + d), (e + g) + (h + i)
        else:
            earlier[u], earlier[u + 1], earlier[u + 2], earlier[u + 3] = a, b, c, d
            later[u], later[u + 1], later[u + 2], later[u + 3] = e, g, h, i


@kernel(_nrt=False)
def product(lanes: Lanes, f: Floats, out: Floats, scratch: Floats) -> None:
    """out = Lf."""
    _gather(lanes, lanes.groups[0], lanes.groups[-1], f, out, scratch)
    for u in range(len(f)):
        linked = u < lanes.bundles[-1]
        out[u] = lanes.degrees[u] * f[u] - (out[u] + scratch[u]) if linked else 0.0


@kernel(_nrt=False, fastmath=True)
def _sweep(lanes: Lanes, work: Work, history: History, s: float, slot: int) -> float:
    """Update every node once, and put the step in the history's slot. Returns the new f'Lf."""
    x, f, earlier, target = work.x, work.f, work.scratch, work.target
    degrees, inverse, roots = lanes.degrees, lanes.inverse, lanes.roots
    residual, move = history.residuals[slot], history.moves[slot]
    energy = 0.0
    for group in range(len(lanes.groups) - 1):
        first, last = lanes.groups[group], lanes.groups[group + 1]
        _gather(lanes, first, last, f, earlier, target)
        for u in range(lanes.bundles[first], lanes.bundles[last]):
            aim = (s * x[u] + earlier[u] + target[u]) * inverse[u]
            new = min(1.0, max(-1.0, f[u] + OMEGA * (aim - f[u])))
            step = np.float32(new - f[u])
            # Earlier neighbours are final by now, so each edge is counted once with both new ends.
            energy += new * (degrees[u] * new - 2 * earlier[u])
            f[u], target[u] = new, aim
            residual[u] = roots[u] * step
            move[u] += step
    return energy


@kernel(error_model="numpy")
def iterate(
    lanes: Lanes, work: Work, history: History, s: float, age: int, limit: int, goal: float
) -> tuple[float, int, float]:
    """Sweep until the duality gap seems to be below `goal`, at most `limit` times.

    `age` counts the sweeps since the history was last dropped. Returns the s of the last sweep, the
    number of sweeps and the guess at the gap. A call with their sum as `age` goes on from there.
    """
    K, sweeps, guess = work.K, 0, math.inf
    while sweeps < limit and not guess <= goal:
        if age:
            s = extrapolate(history, work.f, K, s, age)
        slot = age % DEPTH
        energy = max(_sweep(lanes, work, history, s, slot), 1e-9 * K)
        guess = record(history, slot, K, s, energy) / s
        age += 1
        sweeps += 1
    return s, sweeps, guess
