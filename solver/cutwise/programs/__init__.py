"""Val(x) = max f'x over f in [-1, 1]^n with f'Lf <= K, accepted only by certificate."""

from cutwise.programs.attempt import Solution
from cutwise.programs.chain import Programs, SolverName, resolve_solver, warm_up

__all__ = ["Programs", "Solution", "SolverName", "resolve_solver", "warm_up"]
