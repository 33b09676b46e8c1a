"""Row by row: unlike BLAS, these give a node the same bits alone as among others."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cutwise.arrays import Floats, Ints, Singles
from cutwise.jit import kernel

SAMPLE = 512  # neighbours that are read

# A node of a tree. A leaf has no `left`, and `right` is then its row of values.
BRANCH = np.dtype(
    [("feature", "i4"), ("left", "i4"), ("right", "i4"), ("threshold", "f8")], align=True
)
LEAF = -1


@kernel()
def times(rows: Singles, weights: Floats, out: Floats) -> None:
    """Add rows [node, column] @ weights [column, class] to `out`."""
    for i in range(len(rows)):
        for column in range(len(weights)):
            for c in range(weights.shape[1]):
                out[i, c] += rows[i, column] * weights[column, c]


@kernel()
def descend(
    rows: Singles, branches: NDArray[Any], roots: Ints, leaves: Singles, out: Floats
) -> None:
    """Add the leaves [leaf, class] that each row reaches from the roots to `out`."""
    for root in roots:
        for i in range(len(rows)):
            at = branches[root]
            while at.left != LEAF:
                at = branches[at.left if rows[i, at.feature] <= at.threshold else at.right]
            for c in range(leaves.shape[1]):
                out[i, c] += leaves[at.right, c]


@kernel()
def extremes(indptr: Ints, indices: Ints, values: Singles, least: Singles, most: Singles) -> None:
    """The least and the most of each column over each node's neighbours, if it has any."""
    for node in range(len(values)):
        for edge in range(indptr[node], indptr[node + 1]):
            first = edge == indptr[node]
            for column in range(values.shape[1]):
                value = values[indices[edge], column]
                least[node, column] = value if first else min(least[node, column], value)
                most[node, column] = value if first else max(most[node, column], value)


@kernel(error_model="numpy")
def two_hops(
    ties: tuple[Ints, Ints, Singles],
    received: Floats,
    between: Singles,
    sent: Singles,
    heard: Singles,
    nodes: Ints,
) -> Floats:
    """[node, column of `between`, column of `sent`]: the mean over each node's neighbours of
    their `between` times what they `heard` from all but the node itself.

    `ties` is a matrix W in CSR form, `received` its column sums, and heard = W' sent / received.
    """
    indptr, indices, weights = ties
    out = np.zeros((len(nodes), between.shape[1], sent.shape[1]))
    for i, node in enumerate(nodes):
        degree = indptr[node + 1] - indptr[node]
        sample, total = min(degree, SAMPLE), 0.0
        for step in range(sample):
            edge = indptr[node] + step * degree // sample
            other, weight = indices[edge], weights[edge]
            total += weight
            for c in range(sent.shape[1]):
                others = weight * (heard[other, c] - sent[node, c] * weight / received[other])
                for column in range(between.shape[1]):
                    out[i, column, c] += between[other, column] * others
        if total > 0:
            out[i] /= total
    return out
