"""Linear models and trees, row by row. Unlike BLAS, they give a row the same bits in any batch."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cutwise.arrays import Floats, Ints, Singles
from cutwise.jit import kernel

_ABREAST = 16


class Splits(NamedTuple):
    """By node of a tree. A leaf is both its own children."""

    features: NDArray[np.uint32]
    thresholds: Floats
    children: NDArray[np.uint32]  # [node, whether the feature is above the threshold]
    leaves: NDArray[np.uint32]  # a leaf's row of values


@kernel()
def times(rows: Singles, weights: Floats, out: Floats) -> None:
    """Add rows [node, column] @ weights [column, class] to `out`."""
    for i in range(len(rows)):
        for column in range(len(weights)):
            for c in range(weights.shape[1]):
                out[i, c] += rows[i, column] * weights[column, c]


@kernel()
def descend(rows: Singles, splits: Splits, roots: Ints, leaves: Singles, out: Floats) -> None:
    """Add the leaves [leaf, class] that each row reaches from the roots to `out`.

    Several pairs of a row and a tree go down side by side, so that their reads of memory overlap,
    with no jump that the processor could guess wrong.
    """
    at, starts = np.empty(_ABREAST, np.uint32), np.empty(_ABREAST, np.uint64)
    cells = rows.reshape(-1)
    for first in range(0, len(rows), _ABREAST):
        size = min(len(rows) - first, _ABREAST)
        for tree in range(0, len(roots), _ABREAST // size):
            pairs = 0
            for root in roots[tree : tree + _ABREAST // size]:
                for row in range(first, first + size):
                    at[pairs], starts[pairs] = root, row * rows.shape[1]
                    pairs += 1
            moved = True
            while moved:
                moved = False
                for i in range(pairs):
                    split = at[i]
                    above = cells[starts[i] + splits.features[split]] > splits.thresholds[split]
                    at[i] = splits.children[split, np.uint32(above)]
                    moved |= at[i] != split
            for start in range(0, pairs, size):
                for i in range(size):
                    for c in range(leaves.shape[1]):
                        out[first + i, c] += leaves[splits.leaves[at[start + i]], c]
