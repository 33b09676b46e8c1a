"""The solvers of one graph and K, tried in turn until one is certified."""

from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from cutwise.arrays import Floats
from cutwise.errors import InvalidInput, SolveFailed
from cutwise.graph import Graph
from cutwise.programs.attempt import Backend, Deadline, Solution, Unsolved
from cutwise.programs.certificate import Certifier
from cutwise.programs.closed_form import MAX_ENTRY, closed_form, least_tolerance, survey
from cutwise.programs.conic import Clarabel, Scs
from cutwise.programs.fill import count_entries
from cutwise.programs.native.backend import Native
from cutwise.programs.native.interior import Interior
from cutwise.values import Name, as_positive, as_size, check_choice, shown

SolverName: TypeAlias = Literal["auto", "cvxpy", "native"]

AUTO_CVXPY_EDGES = 2_000


def resolve_solver(graph: Graph, solver: str) -> Literal["cvxpy", "native"]:
    """The solver that is tried first."""
    check_choice(solver, "solver", SolverName)
    if solver == "cvxpy" or (solver == "auto" and graph.edges <= AUTO_CVXPY_EDGES):
        return "cvxpy"
    return "native"


class Programs:
    """Solves Val(x) on one graph. Threads may share it, and no answer depends on an earlier one.

    `tolerance` is the largest gap accepted, and `time_limit` the seconds that one call may take.
    """

    def __init__(
        self,
        graph: Graph,
        K: float,
        solver: str = "auto",
        tolerance: float = 1e-3,
        time_limit: float | None = None,
    ) -> None:
        if not isinstance(graph, Graph):
            raise InvalidInput(f"`graph` must be a cutwise.Graph, not {shown(graph)}.")
        self.graph = graph
        self.K = as_size(K, "K")
        self.solver = resolve_solver(graph, solver)
        self.tolerance = as_positive(tolerance, "tolerance")
        self.time_limit = None if time_limit is None else as_positive(time_limit, "time_limit")
        self._native = Native(graph, self.K)
        native: list[Backend] = [self._native]
        conic: list[Backend] = [Scs(graph, self.K), Clarabel(graph, self.K)]
        if self.solver == "native":
            self._backends = native + conic
        else:
            self._backends = conic + native if solver == "auto" else conic

    def solve(self, x: ArrayLike, tolerance: float | None = None) -> Solution:
        """Val(x), for x in the order of `graph.nodes`."""
        gap = self.tolerance if tolerance is None else as_positive(tolerance, "tolerance")
        return self._certify([self._vector(x)], gap)[0]

    def pair(self, x: ArrayLike, node: Name) -> tuple[Solution, Solution]:
        """Val(X+) and Val(X-): x with +1/2, then -1/2, in the place of `node`."""
        if self.solver == "native" and (found := self._native.quick_pair(x, node, self.tolerance)):
            return found
        place, plus = self.graph.index(node), self._vector(x)
        minus = plus.copy()
        plus[place], minus[place] = 0.5, -0.5
        first, second = self._certify([plus, minus], self.tolerance)
        return first, second

    def _vector(self, x: ArrayLike) -> Floats:
        try:
            given = np.asarray(x)
        except (TypeError, ValueError):
            raise self._refusal() from None
        if given.shape != (len(self.graph),) or given.dtype.kind not in "biuf":
            raise self._refusal()
        return given.astype(np.float64)

    def _refusal(self, more: str = "") -> InvalidInput:
        return InvalidInput(f"x must hold {len(self.graph):,} numbers, one for each node{more}.")

    def _certify(self, xs: list[Floats], tolerance: float) -> list[Solution]:
        deadline = Deadline(self.time_limit)
        solved: dict[int, Solution] = {}
        for i, x in enumerate(xs):
            seen = survey(self.graph, self.K, x)
            if not (seen.size <= MAX_ENTRY or np.abs(x).max() <= MAX_ENTRY):
                raise self._refusal(f", all finite and at most {MAX_ENTRY:g} in size")
            if known := closed_form(self.graph, self.K, x, seen, tolerance):
                solved[i] = Solution(*known, self.solver, "closed-form")
            elif tolerance < (least := least_tolerance(seen.size)):
                raise SolveFailed(
                    f"The tolerance of {tolerance:g} is below what rounding allows for this "
                    f"program, about {least:.1g}. Raise the `tolerance`.",
                    "tolerance",
                )
        failures: list[str] = []
        for backend in self._backends:
            if not (unsolved := [i for i in range(len(xs)) if i not in solved]):
                break
            try:
                brackets = backend.solve([xs[i] for i in unsolved], tolerance, deadline)
            except Unsolved as reason:
                failures.append(f"{backend.name} {reason}")
                continue
            for i, bracket in zip(unsolved, brackets, strict=True):
                if 0 <= bracket.gap <= tolerance:
                    solved[i] = Solution(*bracket, backend.solver, backend.name, bool(failures))
            if len(solved) < len(xs):
                gap = max(bracket.gap for bracket in brackets)
                failures.append(f"{backend.name} stopped at a gap of {gap:.2g}")
        if len(solved) < len(xs):
            message = (
                f"No solver could certify the program within the tolerance of {tolerance:g}: "
                f"{'; '.join(failures)}. Raise the `tolerance`"
            )
            if any(backend.solver == "native" for backend in self._backends):
                raise SolveFailed(f"{message}.", "tolerance")
            raise SolveFailed(f"{message}, or set the `solver` to native.", "tolerance", "solver")
        return [solved[i] for i in range(len(xs))]


def warm_up() -> None:
    """Import CVXPY and compile or load every kernel, so that no later solve waits for them."""
    graph = Graph.from_edges([(0, 1), (1, 2), (2, 0, -0.5)])
    x, deadline = np.array([0.5, -0.5, 0.5]), Deadline(None)
    Programs(graph, 0.5, "cvxpy").solve(x)
    Programs(graph, 0.1, "native").pair(x, "0")
    Interior(Certifier(graph, 0.5)).solve(x, 1e-3, 1, deadline)
    count_entries(graph, np.arange(3, dtype=np.int32), 3)
