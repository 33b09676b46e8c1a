"""Projected successive over-relaxation (SOR) on the Lagrangian x'f - f'Lf/(2s) over the box.

A *sweep* updates every node once, colour by colour (multicolour Gauss-Seidel). 1/s is the Lagrange
multiplier of f'Lf <= K, and s is steered until the *energy* f'Lf meets K.

Here and in the other kernels, one that may reorder sums is inlined in its callers. Otherwise a
process that compiles it runs another copy than one that loads it, and their last digits differ.
"""

import math
from typing import NamedTuple

import numpy as np

from cutwise.arrays import Floats
from cutwise.jit import inlined, kernel
from cutwise.programs.native.anderson import (
    DEPTH,
    EXTRA,
    History,
    extrapolate,
    history_within,
    record,
)
from cutwise.programs.native.layout import LANES, Lanes, Places

OMEGA = 1.5
# Numba keeps a sum unsigned, and so skips the check for a negative index, only if both terms are.
Index = np.uint64
ONE, TWO, THREE = Index(1), Index(2), Index(3)
HALF, LOW = Index(32), Index(2**32 - 1)  # one load fetches two neighbours


class Work(NamedTuple):
    """One solve's K, in `Layout.unit`s, and its vectors, of shape (`Layout.size`,)."""

    K: float
    x: Floats
    f: Floats
    sums: Floats  # the weighted sum of f over each node's neighbours, as the last sweep saw it
    lf: Floats  # Lf, for the certificate
    point: Floats  # the feasible point that the certificate makes of f
    scratch: Floats  # holds nothing from one kernel to the next


def memory_size(size: int, leaves: int) -> int:
    return 6 * size + DEPTH * (size - leaves + EXTRA)


@inlined
def within(memory: Floats, K: float, size: int, leaves: int) -> tuple[Work, History]:
    """A run's vectors, as views of its `memory`, which begins as zeros."""
    rows = memory[: 6 * size].reshape(6, size)
    work = Work(K, rows[0], rows[1], rows[2], rows[3], rows[4], rows[5])
    return work, history_within(memory[6 * size :], size - leaves)


@kernel(_nrt=False, error_model="numpy")
def start(work: Work, place: Places, inverse: Floats, x: Floats) -> float:
    """Load x. Returns the s that would spend K if each node's neighbours stayed at zero."""
    spent = 1e-300
    for v in range(len(x)):
        u = place[v]
        work.x[u] = x[v]
        spent += x[v] * x[v] * inverse[u]
        if not inverse[u]:
            work.f[u] = np.sign(x[v])
    return math.sqrt(work.K) / math.sqrt(spent)


@kernel(_nrt=False, fastmath={"contract"}, forceinline=True)
def _gather(lanes: Lanes, first: int, last: int, f: Floats, sums: Floats) -> None:
    """Sum f over the neighbours of some strips' nodes. May overwrite three nodes past them."""
    words, weights = lanes.neighbours, lanes.weights
    u, k, j = Index(lanes.strips[first]), lanes.rows[first] // TWO, Index(lanes.loads[first])
    for strip in range(Index(first), Index(last)):
        end, length = Index(lanes.strips[strip + ONE]), lanes.lengths[strip] // TWO
        height, plain = Index(lanes.heights[strip]), j == lanes.loads[strip + ONE]
        # Written so, the loops are not unrolled, which at their length costs more than it saves.
        while plain and u < end:
            stop = k + length
            left, right, k = words[k], words[k + ONE], k + TWO
            a, b, c, d = f[left & LOW], f[left >> HALF], f[right & LOW], f[right >> HALF]
            while k != stop:
                left, right, k = words[k], words[k + ONE], k + TWO
                a += f[left & LOW]
                b += f[left >> HALF]
                c += f[right & LOW]
                d += f[right >> HALF]
            u = _store(sums, u, height, a, b, c, d)
        while u < end:
            stop, a, b, c, d = k + length, 0.0, 0.0, 0.0, 0.0
            while k != stop:
                left, right, k = words[k], words[k + ONE], k + TWO
                a += weights[j] * f[left & LOW]
                b += weights[j + ONE] * f[left >> HALF]
                c += weights[j + TWO] * f[right & LOW]
                d += weights[j + THREE] * f[right >> HALF]
                j += Index(LANES)
            u = _store(sums, u, height, a, b, c, d)


@inlined
def _store(sums: Floats, u: Index, height: Index, a: float, b: float, c: float, d: float) -> Index:
    """Keep the lanes' sums for the bundle at node u. Returns the next bundle's node."""
    if height == ONE:
        sums[u] = (a + b) + (c + d)
    else:
        sums[u], sums[u + ONE], sums[u + TWO], sums[u + THREE] = a, b, c, d
    return u + height


@kernel(_nrt=False, forceinline=True)
def product(lanes: Lanes, f: Floats, out: Floats) -> None:
    """out = Lf."""
    _gather(lanes, lanes.groups[0], lanes.groups[-1], f, out)
    linked = lanes.strips[-1]
    for u in range(len(f)):
        out[u] = lanes.degrees[u] * f[u] - out[u] if u < linked else 0.0


@kernel(_nrt=False, fastmath=True, forceinline=True)
def _sweep(lanes: Lanes, work: Work, history: History, s: float, slot: int) -> float:
    """Update every node once, and put the step in the history's slot. Returns about the new f'Lf.

    A leaf goes straight to its best value. That depends on nothing but its neighbour and s, so the
    history leaves it out.
    """
    x, f, sums, leaves = work.x, work.f, work.sums, Index(lanes.leaves)
    degrees, inverse, roots, earlier = lanes.degrees, lanes.inverse, lanes.roots, lanes.earlier
    residual, move = history.residuals[slot], history.moves[slot]
    energy = 0.0
    for group in range(len(lanes.groups) - 1):
        first, last = lanes.groups[group], lanes.groups[group + 1]
        _gather(lanes, first, last, f, sums)
        for u in range(Index(lanes.strips[first]), leaves):
            f[u] = min(1.0, max(-1.0, (s * x[u] + sums[u]) * inverse[u]))
            energy += f[u] * (degrees[u] * f[u] - sums[u])
        for u in range(max(leaves, Index(lanes.strips[first])), Index(lanes.strips[last])):
            aim = (s * x[u] + sums[u]) * inverse[u]
            new = min(1.0, max(-1.0, f[u] + OMEGA * (aim - f[u])))
            step = np.float32(new - f[u])
            # Earlier neighbours added their terms before this step. Correct those as if they had
            # this node's value: the error vanishes with the step, and also along a null vector.
            energy += new * (degrees[u] * (new - earlier[u] * step) - sums[u])
            f[u] = new
            residual[u - leaves] = roots[u] * step
            move[u - leaves] += step
    return energy


@kernel(_nrt=False, error_model="numpy", forceinline=True)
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
            s = extrapolate(history, work.f[lanes.leaves :], K, s, age)
        slot = age % DEPTH
        energy = max(_sweep(lanes, work, history, s, slot), 1e-9 * K)
        guess = record(history, slot, K, s, energy) / s
        age += 1
        sweeps += 1
    return s, sweeps, guess
