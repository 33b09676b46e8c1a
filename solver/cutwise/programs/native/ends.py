"""The certificate for a swept point, compiled, with both ends repaired.

Used as they stand, f and its flow w(f_u - f_v)/s leave a gap in proportion to the error of f. After
the two repairs here the gap goes with the square of that error, which saves half of the sweeps.

The lower *end* is a primal bound and the upper one a dual bound. The box *holds* a node whose bound
is active, and the others are *free*. *Unmet* x is the dual residual, x less the flow's divergence.
"""

import math
from typing import NamedTuple

import numpy as np

from cutwise.arrays import Floats
from cutwise.jit import kernel
from cutwise.programs.certificate import EPS
from cutwise.programs.native.layout import Csr, Places
from cutwise.programs.native.sweeps import Work

BLOCK = 1024
FIRM = 0.05  # a node is held firmly if the box takes this share of its x
# The compiler may reorder sums, which the error bounds allow for, but must keep NaN.
REORDER = {"reassoc", "contract", "nsz"}


class Forest(NamedTuple):
    """Edges of the graph, as arrays of one length. A node is a child before it is a parent."""

    children: Places
    parents: Places
    weights: Floats


@kernel(_nrt=False, fastmath=REORDER)
def _dot(a: Floats, b: Floats) -> tuple[float, float]:
    """a'b, and a bound on its rounding error, which summing in blocks keeps small."""
    total = size = 0.0
    for start in range(0, len(a), BLOCK):
        part = 0.0
        for u in range(np.uint32(start), np.uint32(min(start + BLOCK, len(a)))):
            part += a[u] * b[u]
            size += abs(a[u] * b[u])
        total += part
    return total, EPS * (min(len(a), BLOCK) + len(a) / BLOCK + 4) * size


@kernel(_nrt=False, fastmath=REORDER)
def _length(a: Floats, scratch: Floats) -> float:
    """||a||_1, rounded up."""
    for u in range(len(a)):
        scratch[u] = math.copysign(1.0, a[u])
    total, error = _dot(a, scratch)
    return total + error


@kernel(_nrt=False, fastmath=REORDER, error_model="numpy")
def lower_end(work: Work, degrees: Floats, inverse: Floats, error: float) -> float:
    """Move the free nodes along Lf until the energy meets K. Leaves that in `work.point`.

    A step e changes the energy by 2 e'Lf + e'Le, and e'Le <= 2 sum(degree e^2), so feasibility
    is proved without another product. `error` bounds that of `lf` in the 1-norm.
    """
    K, x, f, lf, out = work.K, work.x, work.f, work.lf, work.point
    energy, slip = _dot(f, lf)
    room = K * (1 - 4 * EPS) - energy - slip - 5 * error
    slope = curve = 0.0
    for u in range(len(f)):
        out[u] = min(1.0, 8 * (1 - abs(f[u]))) * lf[u] * inverse[u]
        slope += out[u] * lf[u]
        curve += 2 * degrees[u] * out[u] * out[u]
    wanted = room - 1e-3 * abs(room) ** 2 / K - 1e-7 * abs(room) - 2 * error
    t = wanted / (slope + math.sqrt(slope * slope + curve * wanted))
    if not math.isfinite(t):
        t = 0.0
    rise = size = 0.0
    for u in range(len(f)):
        out[u] = min(1.0, max(-1.0, f[u] + t * out[u]))
        step = out[u] - f[u]
        rise += 2 * step * (lf[u] + degrees[u] * step)
        size += 2 * abs(step) * (abs(lf[u]) + degrees[u] * abs(step))
    if not rise + EPS * (len(f) + 4) * size <= room:
        return -math.inf
    value, slip = _dot(x, out)
    return value - slip


@kernel()
def grow_forest(work: Work, csr: Csr, place: Places, unit: float, s: float) -> Forest:
    """A breadth-first spanning forest, whose roots are the nodes that the box holds firmly.

    In a component that has none, any node is the root.
    """
    x, f, lf = work.x, work.f, work.lf
    indptr, indices, weights = csr
    n = len(place)
    queue, parent = np.empty(n + 1, np.uint32), np.empty(n + 1, np.uint32)
    edge = np.empty(n + 1, np.uint32)
    reached = np.zeros(n, np.uint8)
    tail = 0
    for v in range(n):
        u = place[v]
        firm = (abs(f[u]) == 1) & ((s * x[u] - lf[u]) * f[u] > FIRM * s * abs(x[u]))
        queue[tail] = parent[tail] = v
        reached[v] = firm
        tail += firm
    head = candidate = 0
    while tail < n:
        if head == tail:
            while reached[candidate]:
                candidate += 1
            queue[tail] = parent[tail] = candidate
            reached[candidate] = 1
            tail += 1
        u = queue[head]
        head += 1
        # Writing every neighbour and keeping only the new ones is faster than a branch.
        for k in range(np.uint32(indptr[u]), np.uint32(indptr[u + 1])):
            other, at = np.uint32(indices[k]), np.uint32(tail)
            queue[at], parent[at], edge[at] = other, u, k
            tail += 1 - reached[other]
            reached[other] = 1
    weight = np.empty(n)
    count = 0
    for i in range(n):
        if queue[i] != parent[i]:
            queue[count], parent[count] = place[queue[i]], place[parent[i]]
            weight[count] = weights[edge[i]] / unit
            count += 1
    return Forest(queue[:count], parent[:count], weight[:count])


@kernel(_nrt=False, fastmath=REORDER, error_model="numpy")
def upper_end(work: Work, forest: Forest, s: float, error: float) -> float:
    """The upper end of f's flow, once what free nodes leave unmet is sent down the forest.

    At a node that the box holds, unmet x of the node's own sign adds nothing to the gap.
    Overwrites `work.point`.
    """
    x, f, lf, unmet, scratch = work.x, work.f, work.lf, work.point, work.scratch
    children, parents, weights = forest
    for u in range(len(f)):
        unmet[u] = s * x[u] - lf[u]
    added = size = carried = 0.0
    for i in range(len(children) - 1, -1, -1):
        u, parent, w = children[i], parents[i], abs(weights[i])
        sign = math.copysign(1.0, weights[i])
        # A node at the box keeps what has its own sign. Past the edge's weight, more flow would
        # cost more than it saves.
        side = np.trunc(f[u])
        flow = min(w * min(1.0, 1 - side), max(-w * min(1.0, 1 + side), unmet[u]))
        kept, passed = unmet[u] - flow, unmet[parent] + sign * flow
        unmet[u], unmet[parent] = kept, passed
        linear, square = 2 * flow * (f[u] - sign * f[parent]), flow * flow / w
        added += linear + square
        size += abs(linear) + square
        carried += abs(kept) + abs(passed)
    energy, slip = _dot(f, lf)
    energy += added + slip + error + EPS * (len(f) + 4) * size
    whole = _length(x, scratch)
    left = _length(unmet, scratch) + 2 * error + EPS * (2 * s * whole + carried)
    upper = (left + math.sqrt(work.K) * math.sqrt(energy)) / s * (1 + 8 * EPS)
    return upper if upper < whole else whole
