"""Projected over-relaxation on x'f - f'Lf/(2s), with Anderson mixing of f and log s together."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cutwise.arrays import Floats
from cutwise.jit import kernel
from cutwise.programs.native.layout import Lanes, Places

OMEGA = 1.5
DEPTH = 5  # sweeps that are mixed; `_overlaps` and `_mix` spell out this many terms
RIDGE = 1e-6
MAX_LOG_STEP = 0.7


class Work(NamedTuple):
    """The vectors of one solve. The history holds only differences, so single precision will do."""

    x: Floats
    f: Floats
    earlier: Floats  # the weighted sum of f over each node's earlier neighbours
    target: Floats  # where the last sweep would have put each node, but for the box
    lf: Floats  # Lf, for the certificate
    point: Floats  # the feasible point that the certificate makes of f
    residuals: NDArray[np.float32]  # for each recent sweep, its step times sqrt(degree)
    moves: NDArray[np.float32]  # and its result less that of the sweep before
    gram: Floats  # the inner products of the residuals
    notes: Floats  # for each recent sweep, the change of log s that it asked for, and the new log s

    @classmethod
    def empty(cls, size: int) -> "Work":
        # One block, which the allocator keeps for the next solve. It would return several smaller
        # ones to the system, and fetching their pages again takes as long as ten sweeps.
        block = np.zeros((6 + DEPTH, size))
        history = block[6:].view(np.float32).reshape(2, DEPTH, size)
        return cls(
            block[0], block[1], block[2], block[3], block[4], block[5],
            history[0], history[1], np.zeros((DEPTH, DEPTH)), np.zeros((2, DEPTH)),
        )  # fmt: skip


@kernel(error_model="numpy")
def start(lanes: Lanes, work: Work, place: Places, x: Floats, K: float) -> float:
    """Load x. Returns the s that would spend K if each node's neighbours stayed at zero."""
    spent = 1e-300
    for v in range(len(x)):
        work.x[place[v]] = x[v]
        spent += x[v] * x[v] * lanes.inverse[place[v]]
    for u in range(np.int64(lanes.bundles[-1]), len(x)):
        work.f[u] = np.sign(work.x[u])
    return math.sqrt(K) / math.sqrt(spent)


@kernel(_nrt=False, forceinline=True, fastmath={"contract"})
def _lane_sums(
    lanes: Lanes, f: Floats, bundle: int, part: int
) -> tuple[float, float, float, float]:
    """The four weighted sums of f over a bundle's earlier (part 0) or later (1) neighbours."""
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
            k = np.uint32(k + 4)
    else:
        ahead = lanes.rows[2 * bundle] - lanes.loads[bundle]
        while k != stop:
            j = np.uint32(k - ahead)
            a += weights[j] * f[neighbours[k]]
            b += weights[j + 1] * f[neighbours[k + 1]]
            c += weights[j + 2] * f[neighbours[k + 2]]
            d += weights[j + 3] * f[neighbours[k + 3]]
            k = np.uint32(k + 4)
    return a, b, c, d


@kernel(_nrt=False, fastmath={"contract"})
def _gather(lanes: Lanes, first: int, last: int, f: Floats, earlier: Floats, later: Floats) -> None:
    """Sum f over the neighbours of some bundles' nodes. May overwrite three nodes past them."""
    bundles = lanes.bundles
    for bundle in range(first, last):
        u = bundles[bundle]
        a, b, c, d = _lane_sums(lanes, f, bundle, 0)
        e, g, h, i = _lane_sums(lanes, f, bundle, 1)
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
def _sweep(lanes: Lanes, work: Work, s: float, slot: int) -> float:
    """Update every node once and record the step. Returns the new f'Lf."""
    x, f, earlier, target = work.x, work.f, work.earlier, work.target
    degrees, inverse, roots = lanes.degrees, lanes.inverse, lanes.roots
    residual, move = work.residuals[slot], work.moves[slot]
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


@kernel(_nrt=False, fastmath=True)
def _overlaps(residuals: NDArray[np.float32], slot: int, out: Floats) -> None:
    a = b = c = d = e = np.float32(0)
    for u in range(residuals.shape[1]):
        new = residuals[slot, u]
        a += new * residuals[0, u]
        b += new * residuals[1, u]
        c += new * residuals[2, u]
        d += new * residuals[3, u]
        e += new * residuals[4, u]
    out[0], out[1], out[2], out[3], out[4] = a, b, c, d, e


@kernel(error_model="numpy")
def _shares(gram: Floats, kept: int) -> Floats:
    """The shares, adding up to 1, that give the first `kept` residuals their shortest blend."""
    system, shares = np.zeros((DEPTH, DEPTH)), np.zeros(DEPTH)
    for i in range(kept):
        shares[i] = 1
        for j in range(kept):
            system[i, j] = gram[i, j]
        system[i, i] += RIDGE * gram[i, i] + 1e-100
    for i in range(kept):
        for j in range(kept):
            if j != i:
                factor = system[j, i] / system[i, i]
                shares[j] -= factor * shares[i]
                for k in range(kept):
                    system[j, k] -= factor * system[i, k]
    total = 0.0
    for i in range(kept):
        shares[i] /= system[i, i]
        total += shares[i]
    for i in range(kept):
        shares[i] /= total
    return shares


@kernel(_nrt=False, fastmath=True)
def _mix(work: Work, shares: Floats, slot: int) -> None:
    """Replace f by the blend of the recent results, and start the next sweep's move with that."""
    f = work.f
    oldest, second, third, fourth = (
        (slot + 1) % DEPTH, (slot + 2) % DEPTH, (slot + 3) % DEPTH, (slot + 4) % DEPTH,
    )  # fmt: skip
    # Going back from the newest result, each move is undone by the shares of all results before it.
    a = np.float32(shares[oldest])
    b = a + np.float32(shares[second])
    c = b + np.float32(shares[third])
    d = c + np.float32(shares[fourth])
    p, q, r, t = work.moves[second], work.moves[third], work.moves[fourth], work.moves[slot]
    following = work.moves[oldest]
    for u in range(len(f)):
        new = min(1.0, max(-1.0, f[u] - (a * p[u] + b * q[u] + c * r[u] + d * t[u])))
        following[u] = new - f[u]
        f[u] = new


@kernel(error_model="numpy")
def _extrapolate(work: Work, K: float, s: float, age: int) -> float:
    """Move f to where the next sweep starts, and return that sweep's s."""
    asked, log_s = work.notes[0], work.notes[1]
    new, old = (age - 1) % DEPTH, (age - 2) % DEPTH
    shares = _shares(work.gram, min(age, DEPTH))
    change = -math.log(s)
    for j in range(DEPTH):
        change += shares[j] * log_s[j]
    # While the box holds every node that x pulls on, as with few labels, the energy does not answer
    # to s and mixing has no slope to follow. Cross such a plateau in growing strides.
    settled = work.gram[new, new] < 1.5 * K * asked[new] ** 2
    if age > 1 and settled and abs(asked[new] - asked[old]) < 0.05 * abs(asked[new]):
        way = math.copysign(1.0, asked[new])
        stride = way * (math.log(s) - (log_s[old] - asked[old]))
        change = way * max(abs(asked[new]), 3 * stride)
        for j in range(DEPTH):
            shares[j] = j == new
    _mix(work, shares, new)
    return s * math.exp(min(MAX_LOG_STEP, max(-MAX_LOG_STEP, change)))


@kernel(error_model="numpy")
def iterate(
    lanes: Lanes, work: Work, K: float, s: float, age: int, limit: int, goal: float
) -> tuple[float, int, float]:
    """Sweep until the gap seems to be below `goal`, at most `limit` times.

    `age` counts the sweeps since the history was last dropped. Returns the s of the last sweep, the
    number of sweeps and the guess at the gap. A call with their sum as `age` goes on from there.
    """
    gram, asked, log_s = work.gram, work.notes[0], work.notes[1]
    sweeps, guess = 0, math.inf
    while sweeps < limit and not guess <= goal:
        if age:
            s = _extrapolate(work, K, s, age)
        slot = age % DEPTH
        energy = max(_sweep(lanes, work, s, slot), 1e-9 * K)
        # The energy grows about as s^2.
        asked[slot] = min(MAX_LOG_STEP, max(-MAX_LOG_STEP, math.log(K / energy) / 2))
        log_s[slot] = math.log(s) + asked[slot]
        _overlaps(work.residuals, slot, gram[slot])
        for j in range(DEPTH):
            gram[slot, j] += K * asked[slot] * asked[j]
            gram[j, slot] = gram[slot, j]
        guess = gram[slot, slot] / s
        age += 1
        sweeps += 1
    return s, sweeps, guess
