"""Drives the sweeps: when to shift, when to ask for a certificate, and when to give up.

A whole solve is one call of a kernel, as long as it is short. A request finds the processor's
caches cold, and then the Python between several calls would take longer than they do.
"""

import math
from typing import NamedTuple

import numpy as np

from cutwise.arrays import Floats
from cutwise.graph import Graph
from cutwise.jit import bare, direct
from cutwise.programs.attempt import Deadline
from cutwise.programs.certificate import Bracket
from cutwise.programs.closed_form import is_ordinary
from cutwise.programs.native.anderson import s_after
from cutwise.programs.native.ends import lower_end, upper_end
from cutwise.programs.native.forest import Forest, spanning_forest
from cutwise.programs.native.layout import Csr, Lanes, Layout, Places
from cutwise.programs.native.push import push
from cutwise.programs.native.shift import NullSpace, null_space, shift
from cutwise.programs.native.sweeps import iterate, memory_size, product, start, within

FIRST_SHIFT, SHIFT_SPACING = 2, 4  # shifts are tried after 2, 8, 32... sweeps
# A shift drops the history, so it must be worth it. The first sweep after a change of x has none.
LEAST_SHIFT, LEAST_FRESH_SHIFT = 0.02, 1e-6
VISITS_PER_CALL = 50_000_000  # edges that a kernel may visit before Python looks at the clock
LEAST_PUSH = 2e-3  # the least gain for each edge visited, as a share of the tolerance
SURVEYED = -1.0

# What one call leaves for the next, at the start of a run's memory.
S, GOAL, LEAST, AGE, NEXT_SHIFT, KEPT = 0, 1, 2, 3, 4, 8


class Sweeper(NamedTuple):
    """What the sweeps need of a graph, whatever K and x are. The first four are the `Layout`'s."""

    lanes: Lanes
    csr: Csr
    place: Places
    error: float
    null: NullSpace
    forest: Forest
    stretch: float  # the certificate's gap over the sweeps' guess at it
    sweeps_per_call: int
    memory: int  # the numbers that a run needs

    @classmethod
    def of(cls, graph: Graph) -> "Sweeper":
        layout, visits = Layout(graph), len(graph.indices)
        forest = spanning_forest(graph, layout)
        # The certificate sends a node's error along one edge where a sweep spreads it over all,
        # so its gap is larger than the sweeps' guess, unless nodes have few edges to choose from.
        # Asking for one too early costs about three sweeps.
        stretch = min(2.5, 0.4 * visits / len(forest.nodes))
        return cls(
            *(layout.lanes, layout.csr, layout.place, layout.error),
            *(null_space(graph, layout), forest, stretch, max(1, VISITS_PER_CALL // visits)),
            KEPT + memory_size(layout.size, layout.lanes.leaves),
        )


class SweepRun:
    """One caller's run of sweeps. Each solve after the first starts where the last one ended."""

    def __init__(self, sweeper: Sweeper, K: float, deadline: Deadline) -> None:
        self._sweeper, self._K, self._deadline = sweeper, K, deadline
        # One block, which the allocator keeps for the next solve. It would return several smaller
        # ones to the system, and fetching their pages again takes as long as ten sweeps.
        self._memory = np.zeros(sweeper.memory)

    def solve(self, x: Floats, tolerance: float, limit: int) -> Bracket:
        """The first bracket within the tolerance, or the last after `limit` sweeps."""
        f, sweeps, ended = np.empty(len(x)), 0, False
        while not ended:
            self._deadline.check()
            ended, sweeps, lower, upper = advance(
                self._sweeper, self._memory, self._K, SURVEYED, x, tolerance, limit, sweeps, f
            )
        return Bracket(lower, upper, f, sweeps)


@direct
@bare
def advance(
    sweeper: Sweeper,
    memory: Floats,
    K: float,
    reach: float,
    x: Floats,
    tolerance: float,
    limit: int,
    sweeps: int,
    f: Floats,
) -> tuple[bool, int, float, float]:
    """Go on from so many `sweeps`. Returns whether the solve has ended, the sweeps by now, and
    in that case both ends, with their point in `f`.

    Unless `reach` is SURVEYED, it ends with no sweep for an x that is not ordinary.
    """
    lanes, place, error = sweeper.lanes, sweeper.place, sweeper.error
    indptr, indices, weights, unit = sweeper.csr
    if reach != SURVEYED and not is_ordinary(indptr, indices, weights, K, reach, x, tolerance):
        return True, 0, -math.inf, math.inf
    work, history = within(memory[KEPT:], K / unit, len(lanes.degrees), lanes.leaves)
    s, goal, least = memory[S], memory[GOAL], memory[LEAST]
    age, next_shift = int(memory[AGE]), int(memory[NEXT_SHIFT])
    if not sweeps:
        goal, age = tolerance / sweeper.stretch, 0
        if 0 < s < math.inf:
            push(work, sweeper.csr, place, lanes.inverse, x, s, LEAST_PUSH * tolerance * s)
            next_shift, least = 1, LEAST_FRESH_SHIFT
        else:
            s = start(work, place, lanes.inverse, x)
            next_shift, least = FIRST_SHIFT, LEAST_SHIFT
    pause = sweeps + sweeper.sweeps_per_call
    while sweeps < pause:
        run = min(next_shift, limit, pause) - sweeps
        s, done, guess = iterate(lanes, work, history, s, age, run, goal)
        sweeps += done
        age += done
        last = sweeps >= limit or not 0 < guess < math.inf
        if last or guess <= goal:
            product(lanes, work.f, work.lf)
            upper = upper_end(work, sweeper.forest, lanes.degrees, s, error)
            lower = lower_end(work, lanes.degrees, lanes.inverse, error)
            if last or upper - lower <= tolerance:
                for v in range(len(place)):
                    f[v] = work.point[place[v]]
                memory[S] = s
                return True, sweeps, lower, upper
            goal = guess * max(0.01, 0.4 * tolerance / (upper - lower))
        if sweeps >= next_shift:
            if shift(sweeper.null, work, lanes, s, least):
                s, age = s_after(history, age), 0
            next_shift, least = SHIFT_SPACING * max(next_shift, FIRST_SHIFT), LEAST_SHIFT
    memory[S], memory[GOAL], memory[LEAST] = s, goal, least
    memory[AGE], memory[NEXT_SHIFT] = age, next_shift
    return False, sweeps, 0.0, 0.0
