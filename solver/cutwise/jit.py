"""The one way in which functions are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])


def kernel(**options: Any) -> Callable[[F], F]:
    """Compile with Numba, free of the GIL, and keep the result on disk where that is possible.

    Kernels that call each other belong in one file: the cache sees changes in that file only.
    """

    def compile_(function: F) -> F:
        try:
            return cast(F, numba.njit(cache=True, nogil=True, **options)(function))
        except RuntimeError:  # neither the install nor the user's cache folder can be written
            return cast(F, numba.njit(nogil=True, **options)(function))

    return compile_
