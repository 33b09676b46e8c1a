"""Many trees in a few plain arrays, which are quick to ask and can be stored."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cutwise.arrays import Floats, Ints, Singles
from cutwise.jit import kernel

_ABREAST = 16


class Tree(NamedTuple):
    """By node. A row whose feature is above the threshold goes to the node after the `left`."""

    features: NDArray[Any]
    thresholds: NDArray[Any]
    left: Ints  # 0 for a leaf
    values: NDArray[Any]  # [node, class]


class Splits(NamedTuple):
    """By node of a tree. A leaf is both its own children."""

    features: NDArray[np.uint32]
    thresholds: Singles
    children: NDArray[np.uint32]  # [node, whether the feature is above the threshold]
    leaves: NDArray[np.uint32]  # a leaf's row of values


class PackedTrees:
    def __init__(self, trees: list[Tree]) -> None:
        sizes = [len(tree.left) for tree in trees]
        features, thresholds, left, values = map(np.concatenate, zip(*trees, strict=True))
        self._roots, is_leaf = np.cumsum(sizes) - sizes, left == 0
        children = (np.repeat(self._roots, sizes) + left)[:, None] + [0, 1]
        children[is_leaf] = np.flatnonzero(is_leaf)[:, None]
        self._splits = Splits(
            (features * ~is_leaf).astype(np.uint32),
            thresholds.astype(np.float32),
            children.astype(np.uint32),
            (np.cumsum(is_leaf) - is_leaf).astype(np.uint32),
        )
        self._leaves = values[is_leaf].astype(np.float32)

    def sums(self, rows: Singles) -> Floats:
        """Of the leaves that each row reaches."""
        sums = np.zeros((len(rows), self._leaves.shape[1]))
        _descend(np.ascontiguousarray(rows), self._splits, self._roots, self._leaves, sums)
        return sums


@kernel()
def _descend(rows: Singles, splits: Splits, roots: Ints, leaves: Singles, out: Floats) -> None:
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
