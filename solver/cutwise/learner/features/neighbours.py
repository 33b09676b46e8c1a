"""The kernels that aggregate values over some nodes' neighbours."""

import math
from typing import NamedTuple

import numpy as np

from cutwise.arrays import Floats, Ints, Singles
from cutwise.jit import bare, kernel, part
from cutwise.learner.features.adjacency import Adjacency, row

SAMPLE = 512  # neighbours that are read
DEGREE, MEAN, LEAST, MOST = range(4)  # what a column tells of a node's neighbours


class Recipes(NamedTuple):
    """How a table's columns follow from a node's neighbours, in blocks."""

    steps: Ints  # [block] its view and its operation
    bounds: Ints  # [block + 1] its first column
    sources: Ints  # [column] that of the neighbours from which it is made
    centres: Floats  # [column]
    deviations: Floats


@kernel(error_model="numpy")
def gather(
    csr: tuple[Ints, Ints, Singles], rows: Ints, operation: int, values: Singles, columns: Ints
) -> Singles:
    """The MEAN, the LEAST or the MOST of some columns over the neighbours in some rows, or 0."""
    out = np.zeros((len(rows), len(columns)), np.float32)
    for i, node in enumerate(rows):
        _gather_row(csr, node, operation, values, columns, out[i])
    return out


@bare
def complete_rows(
    csrs: tuple[Ints, Ints, Singles],
    degrees: Ints,
    rows: Ints,
    recipes: Recipes,
    values: Singles,
    out: Singles,
) -> None:
    """Fill in the zeros after the own columns of `out`, for some `rows` of each view's matrix."""
    indptr, indices, weights = csrs
    for i, node in enumerate(rows):
        for block in range(len(recipes.steps)):
            view, operation = recipes.steps[block, 0], recipes.steps[block, 1]
            start, stop = recipes.bounds[block], recipes.bounds[block + 1]
            if operation != DEGREE:
                csr, sources = (indptr[view], indices, weights), recipes.sources[start:stop]
                _gather_row(csr, node, operation, values, sources, out[i, start:stop])
            for column in range(start, stop):
                raw = math.log1p(degrees[view, node]) if operation == DEGREE else out[i, column]
                out[i, column] = (raw - recipes.centres[column]) / recipes.deviations[column]


@part
def _gather_row(
    csr: tuple[Ints, Ints, Singles],
    node: int,
    operation: int,
    values: Singles,
    columns: Ints,
    ours: Singles,
) -> None:
    indptr, indices, weights = csr
    total = 0.0
    for edge in range(indptr[node], indptr[node + 1]):
        theirs = values[indices[edge]]
        total += weights[edge]
        for c, column in enumerate(columns):
            if operation == MEAN or edge == indptr[node]:
                ours[c] += (theirs[column] - ours[c]) * (weights[edge] / total)
            elif (theirs[column] < ours[c]) == (operation == LEAST):
                ours[c] = theirs[column]


@kernel(error_model="numpy")
def two_hops(
    csr: tuple[Ints, Ints, Singles],
    column_sums: Floats,
    factors: Singles,
    own: Singles,
    incoming: Singles,
    rows: Ints,
) -> Floats:
    """[node, factor, column]: the mean over each node's neighbours of their `factors` times the
    mean of the values around them, with the node's `own` values taken out.

    For the graph's matrix W and all nodes' values V, `incoming` is W'V over W's `column_sums`.
    """
    indptr, indices, weights = csr
    out = np.zeros((len(rows), factors.shape[1], own.shape[1]))
    for i, node in enumerate(rows):
        degree = indptr[node + 1] - indptr[node]
        sample, total = min(degree, SAMPLE), 0.0
        for step in range(sample):
            edge = indptr[node] + step * degree // sample
            other, weight = indices[edge], weights[edge]
            total += weight
            for c in range(own.shape[1]):
                others = weight * (
                    incoming[other, c] - own[i, c] * min(weight / column_sums[other], 1.0)
                )
                for column in range(factors.shape[1]):
                    out[i, column, c] += factors[other, column] * others
        if total > 0:
            for column in range(factors.shape[1]):  # `out[i] /= total` takes 5 s to compile
                for c in range(own.shape[1]):
                    out[i, column, c] /= total
    return out


@bare
def copy_positive(
    graph: Adjacency,
    nodes: Ints,
    scale: float,
    below: int,
    out: tuple[Ints, Ints, Singles],
    degrees: Ints,
) -> None:
    """Write some rows times `scale` as a CSR matrix, from the place that `out` begins with.

    Of an even sample of each, it keeps the positive entries in the columns `below`. `degrees` gets
    how many are positive in all.
    """
    indptr, found, values = out
    for i, node in enumerate(nodes):
        indices, weights = row(graph, node)
        sample, positive, count = min(len(indices), SAMPLE), 0, indptr[i]
        for step in range(sample):
            place = step * len(indices) // sample
            positive += weights[place] * scale > 0
            if weights[place] * scale > 0 and indices[place] < below:
                found[count] = indices[place]
                values[count] = min(max(weights[place] * scale, 1e-20), 1e20)
                count += 1
        indptr[i + 1], degrees[i] = count, positive * len(indices) // max(sample, 1)
