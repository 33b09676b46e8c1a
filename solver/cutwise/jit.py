"""The one way in which functions are compiled."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])


def kernel(**options: Any) -> Callable[[F], F]:
    """Compile with Numba, free of the GIL, and keep the result on disk where that is possible.

    A kernel may use the kernels and constants of its own subpackage, such as `cutwise.rules`.
    """

    def compile_(function: F) -> F:
        # Numba notices a change in the kernel's own file only. It files a result under this name.
        function.__qualname__ += "_" + _digest(function.__module__.split(".")[1])
        try:
            return cast(F, numba.njit(cache=True, nogil=True, **options)(function))
        except RuntimeError:  # neither the install nor the user's cache folder can be written
            return cast(F, numba.njit(nogil=True, **options)(function))

    return compile_


@cache
def _digest(subpackage: str) -> str:
    files = sorted((Path(__file__).parent / subpackage).rglob("*.py"))
    return hashlib.blake2b(b"".join(file.read_bytes() for file in files), digest_size=4).hexdigest()
