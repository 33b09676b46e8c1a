"""Which of the two native methods takes a program, and for how long."""

from functools import cached_property

import numpy as np

from cutwise.arrays import Floats
from cutwise.graph import Graph
from cutwise.graph.per_graph import PerGraph
from cutwise.programs.attempt import Deadline, Unsolved
from cutwise.programs.certificate import Bracket, Certifier
from cutwise.programs.native.driver import Sweeper, SweepRun
from cutwise.programs.native.interior import Interior

# The interior method costs as much as 1,000 to 3,000 sweeps, and much more memory.
SWEEPS = 1_000
INTERIOR_STEPS = 60
INTERIOR_EDGES = 2_000_000
SWEEPS_ALONE = 3_000
NEARLY = 100  # sweeps that end within this many tolerances get a second run

_sweeper_of = PerGraph(Sweeper.of)


class Native:
    name = "native"
    solver = "native"

    def __init__(self, graph: Graph, K: float) -> None:
        self._graph, self._K = graph, K

    @cached_property
    def _sweeper(self) -> Sweeper:
        return _sweeper_of(self._graph)

    @cached_property
    def _interior(self) -> Interior:
        with np.errstate(all="ignore"):
            return Interior(Certifier(self._graph, self._K))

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
