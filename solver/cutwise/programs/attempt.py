"""What every backend is given, what its answer becomes, and how it gives up."""

import math
import time
from dataclasses import dataclass, field
from typing import Protocol

from cutwise.arrays import Floats
from cutwise.errors import SolveFailed
from cutwise.programs.certificate import Bracket


@dataclass(slots=True)
class Solution:
    """A certified Val(x): it lies between `lower` and `upper`, and `value` is their midpoint.

    Each is its caller's alone. With cold caches, to freeze two takes as long as a few sweeps.
    """

    lower: float
    upper: float
    f: Floats = field(repr=False, compare=False)
    """A feasible point with f'x >= lower, in the order of the graph's nodes."""
    iterations: int
    solver: str
    backend: str
    second_try: bool = False

    @property
    def value(self) -> float:
        return (self.lower + self.upper) / 2

    @property
    def gap(self) -> float:
        return self.upper - self.lower


class Unsolved(Exception):
    """A backend has no answer; the message completes a sentence that starts with its name."""


class Deadline:
    """The time left for one call. Running out fails the call, so no answer depends on the clock."""

    def __init__(self, limit: float | None) -> None:
        self._limit = limit
        self._end = math.inf if limit is None else time.monotonic() + limit

    def check(self) -> float:
        """The seconds left, which are more than none."""
        left = self._end - time.monotonic()
        if left <= 0:
            raise SolveFailed(
                f"The solve time passed its limit of {self._limit:g} s. Raise the limit or the "
                "`tolerance`, or set the `solver` to native on a large graph.",
                "tolerance",
                "solver",
            )
        return left


class Backend(Protocol):
    """One way to bracket Val(x) for a fixed graph and K. It keeps nothing of earlier calls."""

    name: str
    solver: str

    def solve(self, xs: list[Floats], tolerance: float, deadline: Deadline) -> list[Bracket]:
        """A true bracket for each x, perhaps too wide. Later ones may start from the first."""
