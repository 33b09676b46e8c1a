"""The server's limits on solving: how many solves run, how many wait, and for how long."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock, Semaphore

from numpy.typing import ArrayLike

from cutwise import Graph, Programs, SolveFailed
from cutwise.programs import Solution
from cutwise.values import Name
from cutwise_service.errors import Unavailable
from cutwise_service.metrics import Metrics
from cutwise_service.settings import ServerSettings


class Solvers:
    """The places in which all sessions' solves run, and the bounded line for them."""

    def __init__(self, settings: ServerSettings, metrics: Metrics) -> None:
        self.settings = settings
        self.metrics = metrics
        self._places = Semaphore(settings.max_running_solves)
        self._lock = Lock()
        self._present = 0

    @contextmanager
    def place(self, seconds: float) -> Iterator[None]:
        """Hold a place, for which to wait at most `seconds`."""
        settings = self.settings
        with self._lock:
            if self._present >= settings.max_running_solves + settings.max_waiting_solves:
                past = settings.past("max_waiting_solves", "Try again in a moment")
                raise Unavailable(f"The line of solves would grow {past}")
            self._present += 1
        try:
            with self.metrics.waiting_solves.track_inprogress():
                if seconds <= 0 or not self._places.acquire(timeout=seconds):
                    raise self.out_of_time()
            try:
                with self.metrics.running_solves.track_inprogress():
                    yield
            finally:
                self._places.release()
        finally:
            with self._lock:
                self._present -= 1

    def out_of_time(self) -> Unavailable:
        way_out = "Ask for less at once, use a larger `tolerance` or the native solver"
        past = self.settings.past("max_solve_seconds", way_out)
        return Unavailable(f"The solve time of this request went {past}")


class Allowance:
    """The solve time that is left to the one request that a session is serving."""

    def __init__(self, solvers: Solvers) -> None:
        self._solvers = solvers
        self.renew()

    def renew(self) -> None:
        self._left = self._solvers.settings.max_solve_seconds

    def programs(self, graph: Graph, K: float, solver: str, tolerance: float) -> Programs:
        """The session's `ProgramsFactory`."""
        return _LimitedPrograms(self, self._solvers.metrics, graph, K, solver, tolerance)

    @contextmanager
    def spending(self) -> Iterator[float]:
        """Wait for a place, and give the seconds that a solve may take in it."""
        solvers, end = self._solvers, time.monotonic() + self._left
        try:
            with solvers.place(self._left), solvers.metrics.solve_seconds.time():
                yield max(end - time.monotonic(), 1e-9)
        except SolveFailed:
            solvers.metrics.failed_solves.inc()
            # A solver's own clock may call time a little before ours.
            if end - time.monotonic() < 0.02 * solvers.settings.max_solve_seconds:
                raise solvers.out_of_time() from None
            raise
        finally:
            self._left = end - time.monotonic()


class _LimitedPrograms(Programs):
    def __init__(
        self,
        allowance: Allowance,
        metrics: Metrics,
        graph: Graph,
        K: float,
        solver: str,
        tolerance: float,
    ) -> None:
        super().__init__(graph, K, solver, tolerance)
        self._allowance = allowance
        self._metrics = metrics

    def solve(self, x: ArrayLike, tolerance: float | None = None) -> Solution:
        with self._allowance.spending() as seconds:
            self.time_limit = seconds
            solution = super().solve(x, tolerance)
        self._metrics.count_solution(solution)
        return solution

    def pair(self, x: ArrayLike, node: Name) -> tuple[Solution, Solution]:
        with self._allowance.spending() as seconds:
            self.time_limit = seconds
            solutions = super().pair(x, node)
        for solution in solutions:
            self._metrics.count_solution(solution)
        return solutions
