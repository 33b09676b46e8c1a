"""Which of the two native methods takes a program, and for how long."""

from functools import cached_property

import numpy as np

from cutwise.arrays import Floats
from cutwise.graph import Graph
from cutwise.graph.per_graph import PerGraph
from cutwise.programs.attempt import Deadline, Unsolved
from cutwise.programs.certificate import Bracket, Certifier, Ends
from cutwise.programs.closed_form import least_reach
from cutwise.programs.native.driver import Sweeper, SweepRun, advance
from cutwise.programs.native.interior import Interior

# The interior method costs as much as 1,000 to 3,000 sweeps, and much more memory.
SWEEPS = 1_000
QUICK_SWEEPS, QUICK_EDGES = 100, 100_000  # which take less than one call of the kernel may
INTERIOR_STEPS = 60
INTERIOR_EDGES = 2_000_000
SWEEPS_ALONE = 3_000
NEARLY = 100  # sweeps that end within this many tolerances get a second run

_sweeper_of = PerGraph(Sweeper.of)


class Native:
    name = "native"
    solver = "native"

    def __init__(self, graph: Graph, K: float) -> None:
        self._graph, self._K, self._reach = graph, K, least_reach(graph, K)
        self._is_quick = K > 0 and 0 < graph.edges <= QUICK_EDGES

    @cached_property
    def _sweeper(self) -> Sweeper:
        return _sweeper_of(self._graph)

    @cached_property
    def _interior(self) -> Interior:
        with np.errstate(all="ignore"):
            return Interior(Certifier(self._graph, self._K))

    def quick_pair(self, x: Floats, place: int, tolerance: float) -> list[Ends] | None:
        """What `solve` would give for X+ and X-, bit for bit, or None. It changes `x[place]`.

        A request finds the processor's caches cold. On a small graph, the Python that looks for
        closed forms and tries backends in turn then takes half as long as the sweeps. Here the
        kernel makes that look. Once a pair has needed more sweeps, this is no longer tried.
        """
        if not self._is_quick:
            return None
        sweeper, found = self._sweeper, []
        memory, limit = np.zeros(sweeper.memory), QUICK_SWEEPS
        for x[place] in (0.5, -0.5):
            f = np.empty(len(x))
            _, sweeps, lower, upper = advance(
                sweeper, memory, self._K, self._reach, x, tolerance, limit, 0, f
            )
            if not (0 < sweeps < limit and 0 <= upper - lower <= tolerance):
                self._is_quick = not sweeps
                return None
            found.append((lower, upper, f, sweeps))
        return found

    def solve(self, xs: list[Floats], tolerance: float, deadline: Deadline) -> list[Bracket]:
        run = SweepRun(self._sweeper, self._K, deadline)
        alone = self._graph.edges > INTERIOR_EDGES
        brackets: list[Bracket] = []
        sweeps = 0
        for x in xs:
            bracket = run.solve(x, tolerance, SWEEPS_ALONE if alone else SWEEPS)
            if not alone and tolerance < bracket.gap <= NEARLY * tolerance:
                further = run.solve(x, tolerance, SWEEPS)
                bracket = further._replace(iterations=bracket.iterations + further.iterations)
            if not bracket.gap <= tolerance:
                if alone:
                    raise Unsolved(f"stopped at a gap of {bracket.gap:.2g}")
                sweeps = bracket.iterations
                break
            brackets.append(bracket)
        # Where the sweeps gave up on X+, they would on X- too.
        for x in xs[len(brackets) :]:
            bracket = self._interior.solve(x, tolerance, INTERIOR_STEPS, deadline)
            brackets.append(bracket._replace(iterations=sweeps + bracket.iterations))
            sweeps = 0
        return brackets
