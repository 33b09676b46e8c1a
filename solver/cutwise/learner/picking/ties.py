"""The learner's own edges, read a few rows at a time. They follow the graph as it changes."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from cutwise.arrays import Floats, Ints, Singles
from cutwise.jit import bare
from cutwise.learner.rows import LENGTH, Rows, row

SAMPLE = 4096  # of a longer row, at most so many entries are read, at even steps
WHOLE = 1 << 40  # a sample that leaves none out


class Ties(NamedTuple):
    rows: Rows
    strengths: Floats  # [node] the sum of |w|, with room for more nodes

    def degrees(self, nodes: Ints) -> Ints:
        degrees: Ints = self.rows.spans[nodes, LENGTH]
        return degrees

    def matrix(self, nodes: Ints, sample: int = SAMPLE) -> Any:
        """W[nodes] as a SciPy array."""
        degrees = self.degrees(nodes).astype(np.int64)
        indptr = np.r_[0, np.cumsum(-(-degrees // (degrees // sample + 1)))]
        indices, weights = np.empty(indptr[-1], np.int64), np.empty(indptr[-1])
        _copy(self, nodes.astype(np.int64), sample, indices, weights)
        return sparse.csr_array((weights, indices, indptr), (len(nodes), len(self.strengths)))

    def means(self, nodes: Ints, pairs: Singles, sample: int = SAMPLE) -> Singles:
        """[4, node]: of the neighbours' `pairs` [node, 2], and of the roots of those. A negative
        tie swaps the two."""
        out = np.empty((4, len(nodes)), np.float32)
        _means(self, nodes.astype(np.int64), pairs, sample, out)
        return out

    def sums(self, nodes: Ints, values: Floats) -> Floats:
        """|W|[nodes] @ values."""
        out = np.empty(len(nodes))
        _sums(self, nodes.astype(np.int64), values, out)
        return out


@bare
def _copy(ties: Ties, nodes: Ints, sample: int, ends: Ints, values: Floats) -> None:
    count = 0
    for node in nodes:
        indices, weights = row(ties.rows, node)
        for edge in range(0, len(indices), len(indices) // sample + 1):
            ends[count], values[count] = indices[edge], weights[edge]
            count += 1


@bare
def _means(ties: Ties, nodes: Ints, pairs: Singles, sample: int, out: Singles) -> None:
    for i, node in enumerate(nodes):
        indices, weights = row(ties.rows, node)
        step = len(indices) // sample + 1
        first = second = first_root = second_root = 0.0
        for edge in range(0, len(indices), step):
            other = np.uint32(indices[np.uint64(edge)])  # unsigned, which spares a test
            share = weights[np.uint64(edge)] / ties.strengths[node]
            one, two = pairs[other, 0], pairs[other, 1]
            if share < 0:
                share, one, two = -share, two, one
            first, first_root = first + share * one, first_root + share * np.sqrt(abs(one))
            second, second_root = second + share * two, second_root + share * np.sqrt(abs(two))
        out[0, i], out[1, i] = step * first, step * second
        out[2, i], out[3, i] = step * first_root, step * second_root


@bare
def _sums(ties: Ties, nodes: Ints, values: Floats, out: Floats) -> None:
    for i, node in enumerate(nodes):
        indices, weights = row(ties.rows, node)
        step, total = len(indices) // SAMPLE + 1, 0.0
        for edge in range(0, len(indices), step):
            total += abs(weights[np.uint64(edge)]) * values[np.uint32(indices[np.uint64(edge)])]
        out[i] = step * total
