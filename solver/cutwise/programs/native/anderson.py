"""Anderson acceleration (Anderson mixing) of the sweeps, on f and log s together.

A sweep is a fixed-point map, and its *residual* is its result less its start. The next sweep starts
from a blend of the last DEPTH results, whose mixing weights add up to 1 and make the same blend of
their residuals shortest. See Walker and Ni, "Anderson acceleration for fixed-point iterations"
(2011). The least squares are solved by regularised normal equations.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cutwise.arrays import Floats
from cutwise.jit import inlined, kernel

DEPTH = 5  # any from 2 up; as a constant, it lets the compiler unroll the loops over it
EXTRA = 2 * DEPTH + 3  # the rows of a history beside its vectors
RIDGE = 1e-6
MAX_LOG_STEP = 0.7

_ZEROS = (np.float32(0),) * DEPTH


class History(NamedTuple):
    """The last DEPTH sweeps. Sweep k is in the slot k % DEPTH.

    The vectors hold only differences, so single precision will do.
    """

    residuals: NDArray[np.float32]  # (DEPTH, size): the residual of f, times sqrt(degree)
    moves: NDArray[np.float32]  # (DEPTH, size): the result less that of the sweep before
    s_steps: Floats  # (DEPTH,): the residual of log s
    log_s: Floats  # (DEPTH,): its result
    gram: Floats  # (DEPTH, DEPTH): the inner products of the residuals, with K as log s's weight
    system: Floats  # (DEPTH + 1, DEPTH): room for the normal equations, and for their solution


@inlined
def history_within(memory: Floats, size: int) -> History:
    """Views of `memory`, which has DEPTH * (size + EXTRA) numbers. Zeros make it empty."""
    halves = memory[: DEPTH * size].view(np.float32).reshape(2 * DEPTH, size)
    rest = memory[DEPTH * size :].reshape(EXTRA, DEPTH)
    gram, system = rest[2 : DEPTH + 2], rest[DEPTH + 2 :]
    return History(halves[:DEPTH], halves[DEPTH:], rest[0], rest[1], gram, system)


@kernel(_nrt=False)
def s_after(history: History, age: int) -> float:
    """The s that the last of `age` sweeps led to, without mixing."""
    return math.exp(history.log_s[(age - 1) % DEPTH])


@kernel(_nrt=False, error_model="numpy", forceinline=True)
def record(history: History, slot: int, K: float, s: float, energy: float) -> float:
    """Complete the slot whose vectors a sweep has filled. Returns its residual's squared length."""
    s_steps, gram = history.s_steps, history.gram
    # The energy grows about as s^2.
    s_steps[slot] = _limited(math.log(K / energy) / 2)
    history.log_s[slot] = math.log(s) + s_steps[slot]
    for j, overlap in enumerate(_overlaps(history.residuals, slot)):
        gram[slot, j] = gram[j, slot] = overlap + K * s_steps[slot] * s_steps[j]
    return float(gram[slot, slot])


@kernel(_nrt=False, error_model="numpy", forceinline=True)
def extrapolate(history: History, f: Floats, K: float, s: float, age: int) -> float:
    """Move f to where the next sweep starts, and return that sweep's s. `age` sweeps are done."""
    s_steps, log_s = history.s_steps, history.log_s
    new, old = (age - 1) % DEPTH, (age - 2) % DEPTH
    weights = history.system[DEPTH]
    _find_weights(history.gram, min(age, DEPTH), history.system, weights)
    change = -math.log(s)
    for j in range(DEPTH):
        change += weights[j] * log_s[j]
    # While the box holds every node that x pulls on, as with few labels, the energy does not answer
    # to s and mixing has no slope to follow. Cross such a plateau in growing strides.
    settled = history.gram[new, new] < 1.5 * K * s_steps[new] ** 2
    if age > 1 and settled and abs(s_steps[new] - s_steps[old]) < 0.05 * abs(s_steps[new]):
        way = math.copysign(1.0, s_steps[new])
        stride = way * (math.log(s) - (log_s[old] - s_steps[old]))
        change = way * max(abs(s_steps[new]), 3 * stride)
        for j in range(DEPTH):
            weights[j] = j == new
    _mix(history.moves, weights, new, f)
    return s * math.exp(_limited(change))


@kernel(_nrt=False)
def _limited(log_step: float) -> float:
    return min(MAX_LOG_STEP, max(-MAX_LOG_STEP, log_step))


@kernel(_nrt=False, fastmath=True, forceinline=True)
def _overlaps(residuals: NDArray[np.float32], slot: int) -> tuple[np.float32, ...]:
    """residuals @ residuals[slot], in one pass."""
    # Unlike an array, a tuple stays in registers. It cannot be assigned to, so each sum in turn
    # leaves the front and joins the back.
    sums = _ZEROS
    for u in range(residuals.shape[1]):
        for j in range(DEPTH):
            total = sums[0] + residuals[slot, u] * residuals[j, u]
            sums = sums[1:] + (total,)  # noqa: RUF005 (Numba fails on a starred tuple here)
    return sums


@kernel(_nrt=False, error_model="numpy")
def _find_weights(gram: Floats, kept: int, system: Floats, weights: Floats) -> None:
    """The weights of the first `kept` slots, and zeros: gram^-1 1, scaled to add up to 1."""
    for i in range(DEPTH):
        weights[i] = i < kept
    for i in range(kept):
        for j in range(kept):
            system[i, j] = gram[i, j]
        system[i, i] += RIDGE * gram[i, i] + 1e-100
    # Gauss-Jordan elimination, which needs no pivoting on a positive definite matrix.
    for i in range(kept):
        for j in range(kept):
            if j != i:
                factor = system[j, i] / system[i, i]
                weights[j] -= factor * weights[i]
                for k in range(kept):
                    system[j, k] -= factor * system[i, k]
    total = 0.0
    for i in range(kept):
        weights[i] /= system[i, i]
        total += weights[i]
    for i in range(kept):
        weights[i] /= total


@kernel(_nrt=False, fastmath=True, forceinline=True)
def _mix(moves: NDArray[np.float32], weights: Floats, newest: int, f: Floats) -> None:
    """Replace f, the newest result, by the blend, projected on the box.

    Going back from f, each move is undone by the weights of all results before it. So the oldest
    move is not needed: its slot goes to the next sweep's move, which starts with this change of f.
    """
    following = moves[(newest + 1) % DEPTH]
    for u in range(len(f)):
        before = back = np.float32(0)
        for k in range(1, DEPTH):
            before += np.float32(weights[(newest + k) % DEPTH])
            back += before * moves[(newest + k + 1) % DEPTH, u]
        new = min(1.0, max(-1.0, f[u] - back))
        following[u] = new - f[u]
        f[u] = new
