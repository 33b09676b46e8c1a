"""Drives the sweeps: when to shift, when to ask for a certificate, and when to give up."""

import math

from cutwise.arrays import Floats
from cutwise.graph import Graph
from cutwise.programs.attempt import Deadline
from cutwise.programs.certificate import Bracket
from cutwise.programs.native.ends import Forest, grow_forest, lower_end, upper_end
from cutwise.programs.native.layout import Layout
from cutwise.programs.native.shift import null_space, shift
from cutwise.programs.native.sweeps import allocate, iterate, product, start

SHIFT_SPACING = 3  # shifts are tried after 3, 9, 27... sweeps
VISITS_PER_CALL = 50_000_000  # edges that a kernel may visit before Python looks at the clock


class Sweeper:
    """What the sweeps need of a graph, whatever K and x are."""

    def __init__(self, graph: Graph) -> None:
        self.layout = Layout(graph)
        self.null = null_space(graph, self.layout)
        self.sweeps_per_call = max(1, VISITS_PER_CALL // len(graph.indices))
        # The certificate sends a node's error along one edge where a sweep spreads it over all,
        # so its gap is larger than the sweeps' guess by about the degree.
        self.stretch = 1.5 * len(graph.indices) / int(self.layout.lanes.bundles[-1])


class SweepRun:
    """One caller's run of sweeps. Each solve after the first starts where the last one ended."""

    def __init__(self, sweeper: Sweeper, K: float, deadline: Deadline) -> None:
        self._sweeper, self._layout, self._deadline = sweeper, sweeper.layout, deadline
        self._work, self._history = allocate(K / sweeper.layout.unit, sweeper.layout.size)
        self._s = math.nan
        self._forest: Forest | None = None

    def solve(self, x: Floats, tolerance: float, limit: int) -> Bracket:
        """The first bracket within the tolerance, or the last after `limit` sweeps."""
        sweeper, lanes, work = self._sweeper, self._layout.lanes, self._work
        cold = start(lanes, work, self._layout.place, x)
        if math.isfinite(self._s):
            next_shift = SHIFT_SPACING**3
        else:
            self._s, next_shift = cold, SHIFT_SPACING
        goal = tolerance / sweeper.stretch
        sweeps = age = 0
        while True:
            self._deadline.check()
            run = min(next_shift - sweeps, limit - sweeps, sweeper.sweeps_per_call)
            self._s, done, guess = iterate(lanes, work, self._history, self._s, age, run, goal)
            sweeps += done
            age += done
            last = sweeps >= limit or not 0 < guess < math.inf
            if last or guess <= goal:
                bracket = self._bracket(sweeps)
                if last or bracket.gap <= tolerance:
                    return bracket
                self._forest = None
                goal = guess * max(0.01, 0.3 * tolerance / bracket.gap)
            if sweeps >= next_shift:
                next_shift *= SHIFT_SPACING
                if shift(sweeper.null, work, self._s):
                    age = 0

    def _bracket(self, sweeps: int) -> Bracket:
        layout, lanes, work, s = self._layout, self._layout.lanes, self._work, self._s
        product(lanes, work.f, work.lf, work.scratch)
        # Any forest gives a true bound, and one that has served for X+ mostly serves for X-.
        if self._forest is None:
            self._forest = grow_forest(work, layout.csr, layout.place, layout.unit, s)
        upper = upper_end(work, self._forest, s, layout.error)
        lower = lower_end(work, lanes.degrees, lanes.inverse, layout.error)
        return Bracket(lower, upper, layout.collect(work.point), sweeps)
