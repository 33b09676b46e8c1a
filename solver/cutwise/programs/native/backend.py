"""Which of the two native methods takes a program, and for how long."""

from functools import cached_property

import numpy as np

from cutwise.arrays import Floats
from cutwise.graph import Graph
from cutwise.graph.per_graph import PerGraph
from cutwise.programs.attempt import Deadline, Solution, Unsolved
from cutwise.programs.certificate import Bracket, Certifier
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

_DOUBLE = np.dtype(np.float64)
_sweeper_of = PerGraph(Sweeper.of)
_places_of = PerGraph(lambda graph: {node: place for place, node in enumerate(graph.ids)})


class Native:
    name = "native"
    solver = "native"

    def __init__(self, graph: Graph, K: float) -> None:
        self._graph, self._K, self._reach = graph, K, least_reach(graph, K)
        self._is_quick = K > 0 and graph.edges > 0 and max(len(graph), graph.edges) <= QUICK_EDGES
        self._set_up: tuple[Sweeper, dict[str, int]] | None = None  # for quick pairs

    @cached_property
    def _interior(self) -> Interior:
        with np.errstate(all="ignore"):
            return Interior(Certifier(self._graph, self._K))

    def quick_pair(
        self, x: object, node: object, tolerance: float
    ) -> tuple[Solution, Solution] | None:
        """What `Programs.pair` would otherwise give, bit for bit, or None.

        A request finds the processor's caches cold. On a small graph, the Python that finds the
        node, converts x, looks for closed forms and tries backends in turn then takes as long as
        the sweeps. This takes only what needs no converting, and the kernel makes that look. Once a
        pair has needed more sweeps, it is no longer tried.
        """
        if not (self._is_quick and type(x) is np.ndarray and type(node) is str):
            return None
        if not self._set_up:
            self._set_up = _sweeper_of(self._graph), _places_of(self._graph)
        sweeper, places = self._set_up
        if x.dtype is not _DOUBLE or x.shape != (len(places),) or node not in places:
            return None
        at, side, found = places[node], x.copy(), []
        memory, limit = np.zeros(sweeper.memory), QUICK_SWEEPS
        for side[at] in (0.5, -0.5):
            f = np.empty(len(x))
            _, sweeps, lower, upper = advance(
                sweeper, memory, self._K, self._reach, side, tolerance, limit, 0, f
            )
            if not (0 < sweeps < limit and 0 <= upper - lower <= tolerance):
                self._is_quick = not sweeps
                return None
            found.append(Solution(lower, upper, f, sweeps, "native", "native"))
        return found[0], found[1]

    def solve(self, xs: list[Floats], tolerance: float, deadline: Deadline) -> list[Bracket]:
        run = SweepRun(_sweeper_of(self._graph), self._K, deadline)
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
