"""The certificate for a swept point, compiled, with both ends repaired.

Used as they stand, f and its flow w(f_u - f_v)/s leave a gap in proportion to the error of f. After
the two repairs here the gap goes with the square of that error, which saves half of the sweeps.

The lower *end* is a primal bound and the upper one a dual bound. The box *holds* a node whose bound
is active, and the others are *free*. *Unmet* x is the dual residual, x less the flow's divergence.
"""

import math

import numpy as np

from cutwise.arrays import Floats
from cutwise.jit import kernel
from cutwise.programs.certificate import BLOCK, EPS, REORDER, l1_norm
from cutwise.programs.native.forest import Forest
from cutwise.programs.native.sweeps import Work

GROUND = 30.0  # a held node's conductance to the ground, if the box takes a mean |x| from it
LEAK = 1e-12  # every node's conductance to the ground, as a share of its degree


@kernel(_nrt=False, fastmath=REORDER, forceinline=True)
def _dot(a: Floats, b: Floats) -> tuple[float, float]:
    """a'b, and a bound on its rounding error."""
    total = size = 0.0
    for start in range(0, len(a), BLOCK):
        part = 0.0
        for u in range(np.uint32(start), np.uint32(min(start + BLOCK, len(a)))):
            part += a[u] * b[u]
            size += abs(a[u] * b[u])
        total += part
    return total, EPS * (min(len(a), BLOCK) + len(a) / BLOCK + 4) * size


@kernel(_nrt=False, fastmath=REORDER, error_model="numpy", forceinline=True)
def lower_end(work: Work, degrees: Floats, inverse: Floats, error: float) -> float:
    """Move the free nodes along Lf until the energy meets K. Leaves that in `work.point`.

    A step e changes the energy by 2 e'Lf + e'Le, and e'Le <= 2 sum(degree e^2), so feasibility
    is proved without another product. `error` bounds that of `lf` in the 1-norm.
    """
    K, x, f, lf, out = work.K, work.x, work.f, work.lf, work.point
    energy, rounding = _dot(f, lf)
    room = K * (1 - 4 * EPS) - energy - rounding - 5 * error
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
    value, rounding = _dot(x, out)
    return value - rounding


# The error bound needs each flow rounded once, and Numba would pass on the caller's `fastmath`.
@kernel(_nrt=False, fastmath=False, error_model="numpy")
def _forest_flow(forest: Forest, current: Floats, ground: Floats) -> tuple[float, float]:
    """Let `current` run through the forest into each node's conductance to the `ground`.

    Elimination from the leaves up solves that network, and the flow's divergence replaces `ground`.
    Returns the flow's sum of y^2/|w|, and a bound on the divergence's rounding error in the 1-norm.
    Both hold however inexact the solution is.
    """
    nodes, parents, weights = forest
    # Each node's two numbers become those of: its voltage = own + share * its parent's voltage.
    own, share = current, ground
    for i in range(len(nodes)):
        back = np.uint32(len(nodes) - 1 - i)
        u, parent, w = nodes[back], parents[back], weights[back]
        conductance = ground[u]
        resistance = 1 / (abs(w) + conductance)
        alone, part = current[u] * resistance, w * resistance
        own[u], share[u] = alone, part
        current[parent] += w * alone
        ground[parent] += abs(part) * conductance
    voltage, divergence = current, ground
    cost = carried = 0.0
    for i in range(len(nodes)):
        u, parent, w = nodes[i], parents[i], weights[i]
        above, sign = voltage[parent], math.copysign(1.0, w)
        here = own[u] + share[u] * above
        drop = here - sign * above
        flow = abs(w) * drop
        voltage[u], divergence[u] = here, flow
        divergence[parent] -= sign * flow
        cost += flow * drop
        carried += abs(divergence[parent])
    return cost * (1 + EPS * (len(nodes) + 4)), EPS * carried


@kernel(_nrt=False, fastmath=REORDER, error_model="numpy", forceinline=True)
def upper_end(work: Work, forest: Forest, degrees: Floats, s: float, error: float) -> float:
    """The upper end of f's flow, once the forest has carried unmet x to held nodes.

    At a held node, unmet x of the node's own sign adds nothing to the gap. The more it has, the
    more it can take of either sign, and so the better it is grounded. Overwrites `work.point`.
    """
    x, f, lf, unmet, divergence = work.x, work.f, work.lf, work.scratch, work.point
    whole = l1_norm(x)
    for u in range(len(f)):
        left = s * x[u] - lf[u]
        pressure = max(0.0, left * np.trunc(f[u])) if degrees[u] else 0.0
        unmet[u] = 0.0 if pressure else left
        divergence[u] = pressure * (GROUND * len(x) / (s * whole)) + LEAK * degrees[u]
    cost, flow_error = _forest_flow(forest, unmet, divergence)
    # The two flows together cost f'Lf + 2 f'divergence + cost.
    for u in range(len(f)):
        unmet[u] = s * x[u] - lf[u] - divergence[u]
        divergence[u] = lf[u] + 2 * divergence[u]
    energy, rounding = _dot(f, divergence)
    energy += cost + rounding + error + 2 * flow_error
    left = l1_norm(unmet) + 2 * error + flow_error + 4 * EPS * s * whole
    upper = (left + math.sqrt(work.K) * math.sqrt(energy)) / s * (1 + 8 * EPS)
    return upper if upper < whole else whole
