"""Enumeration of sign patterns."""

import numpy as np
from numpy.typing import NDArray

from cutwise.arrays import Floats

_BLOCK_ENTRIES = 2**16  # fits a processor's cache


def sign_patterns(n: int) -> NDArray[np.int8]:
    """All 2^n rows of -1 and +1, in ascending order."""
    patterns = np.empty((2**n, n), np.int8)
    numbers = np.arange(2**n)
    for column in range(n):
        patterns[:, column] = (numbers >> (n - 1 - column) & 1) * 2 - 1
    return patterns


def laid_for_row_maxima(matrix: Floats) -> Floats:
    """The same matrix with its longer side contiguous, along which NumPy reduces fastest."""
    tall = matrix.shape[0] > matrix.shape[1]
    return np.asfortranarray(matrix) if tall else np.ascontiguousarray(matrix)


def expected_maximum(offsets: Floats, steps: Floats) -> float:
    """E max_f (offsets[f] + sum_i e_i steps[i, f]) over uniform signs e."""
    inner = min(len(steps), max(0, (_BLOCK_ENTRIES // len(offsets)).bit_length() - 1))
    block = laid_for_row_maxima(sign_patterns(inner) @ steps[:inner])

    def below(shift: Floats, place: int) -> float:
        if place == len(steps):
            return float((block + shift).max(axis=1).mean())
        return (below(shift - steps[place], place + 1) + below(shift + steps[place], place + 1)) / 2

    return below(offsets, inner)
