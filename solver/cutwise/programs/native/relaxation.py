"""Drives the sweeps: when to shift, when to ask for a certificate, and when to give up."""

import math

import numpy as np

from cutwise.arrays import Floats
from cutwise.graph import Graph
from cutwise.programs.attempt import Deadline
from cutwise.programs.certificate import Bracket
from cutwise.programs.native.ends import grow_forest, lower_end, upper_end
from cutwise.programs.native.layout import Layout
from cutwise.programs.native.shift import null_space, shift
from cutwise.programs.native.sweeps import Work, iterate, product

FIRST_SHIFT = 3
GROWTH=3
FIRST_GOAL = 0.5
VISITS_PER_CALL = 50_000_000  # edges that a kernel may visit before Python looks at the clock
STATS=[0]

class Sweeper:
    """What the sweeps need of a graph, whatever K and x are."""

    def __init__(self, graph: Graph) -> None:
        self.layout = Layout(graph)
        self.null = null_space(graph, self.layout)
        self.csr = graph.indptr, graph.indices, graph.weights
        self.sweeps_per_call = max(1, VISITS_PER_CALL // len(graph.indices))


class Relaxation:
    """One caller's run of sweeps. Each solve after the first starts where the last one ended."""

    def __init__(self, sweeper: Sweeper, K: float, deadline: Deadline) -> None:
        self._sweeper, self._layout, self._deadline = sweeper, sweeper.layout, deadline
        self._K = K / sweeper.layout.unit
        self._work = Work.empty(sweeper.layout.size)
        self._spare = np.empty((2, sweeper.layout.size))
        self._s = math.nan

    def solve(self, x: Floats, tolerance: float, limit: int) -> Bracket:
        """The first bracket within the tolerance, or the last after `limit` sweeps."""
        lanes, work = self._layout.lanes, self._work
        work.x[self._layout.place] = x
        isolated = slice(int(lanes.bundles[-1]), None)
        work.f[isolated] = np.sign(work.x[isolated])
        warm = math.isfinite(self._s)
        if not warm:
            # The s at which f = s x / degree, the answer if edges did not interact, has energy K.
            self._s = math.sqrt(self._K / max(float((work.x**2 * lanes.inverse).sum()), 1e-300))
        next_shift = FIRST_SHIFT * (GROWTH if warm else 1)
        goal = FIRST_GOAL * tolerance
        sweeps = age = 0
        while True:
            self._deadline.check()
            run = min(next_shift - sweeps, limit - sweeps, self._sweeper.sweeps_per_call)
            self._s, done, guess = iterate(lanes, work, self._K, self._s, age, run, goal)
            sweeps += done
            age += done
            if guess <= goal or sweeps >= limit:
                bracket = self._bracket(sweeps)
                if bracket.gap <= tolerance or sweeps >= limit or not guess > 0:
                    return bracket
                goal = guess * max(0.01, 0.5 * tolerance / bracket.gap)
            if sweeps >= next_shift:
                next_shift = int(next_shift*GROWTH)
                if shift(self._sweeper.null, work.x, work.f, work.target, self._s, work.earlier):
                    age = 0

    def _bracket(self, sweeps: int) -> Bracket:
        STATS[0]+=1
        layout, lanes, K, s = self._layout, self._layout.lanes, self._K, self._s
        x, f, scratch = self._work.x, self._work.f, self._work.earlier
        lf, point = self._spare
        product(lanes, f, lf, scratch)
        forest = grow_forest(*self._sweeper.csr, layout.unit, layout.place, x, f, lf, s)
        upper = upper_end(x, f, lf, s, K, layout.error, *forest, point, scratch)
        lower = lower_end(x, f, lf, lanes.degrees, lanes.inverse, K, layout.error, point)
        return Bracket(lower, upper, point[layout.place], sweeps)
