"""An approximate Cholesky factor of L + diag(excess), for use as a preconditioner.

Eliminating a node joins all its neighbours to each other. With up to three that is done exactly, so
paths and trees are solved outright. With more, a random tree stands in for the clique (after Kyng
and Sachdeva, "Approximate Gaussian elimination for Laplacians", 2016), so the edges never grow in
number. Pivots are sums of positive terms, which keeps them accurate whatever the weights' spread.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numpy as np

from cutwise.arrays import Floats, Ints
from cutwise.graph.edges import Pairs
from cutwise.jit import kernel

EXACT_DEGREE = 3
# Passing one type of integer keeps each kernel to one compilation.
_wide = cast(Callable[[Any], int], np.int64)


class Factor(NamedTuple):
    """An LDL' factorisation, with the triangle in compressed sparse columns.

    Step i eliminated `order[i]`, passing `shares` of it to `rows`, from `starts[i]` on.
    """

    order: Ints  # (nodes,): the permutation
    pivots: Floats  # (nodes,): the diagonal D
    starts: Ints  # (nodes + 1,)
    rows: Ints  # (at least starts[-1],)
    shares: Floats  # as `rows`: the triangle's entries, negated

    def solve(self, b: Floats) -> Floats:
        y = b.copy()
        _substitute(self, y)
        return y


class Lists(NamedTuple):
    """What is left of the matrix (the Schur complement), as linked lists of half-edges.

    Halves h and h ^ 1 are the edge h >> 1, which is gone once its weight is 0.
    """

    head: Ints  # (nodes,): each node's first half, or -1
    degree: Ints  # (nodes,): its number of edges
    excess: Floats  # (nodes,): by how much its diagonal entry is dominant
    following: Ints  # (2 edges,): the next half in the same list, or -1
    end: Ints  # (2 edges,): the node that the half leads to
    weight: Floats  # (edges,)
    half_to: Ints  # (nodes,): scratch; the half from the node in hand to each other, or -1
    after: Floats  # (nodes,): scratch; for each of that node's edges, the sum of the heavier ones


def factorise(pairs: Pairs, excess: Floats) -> Factor:
    """The factor for these signed edges and a positive `excess`. The same on every call."""
    n, m = len(excess), len(pairs.weights)
    capacity = 4 * m
    while True:
        lists = Lists(
            head=np.full(n, -1, np.int32),
            degree=np.zeros(n, np.int32),
            excess=excess.copy(),
            following=np.empty(2 * m, np.int32),
            end=np.column_stack([pairs.low, pairs.high]).ravel().astype(np.int32),
            weight=pairs.weights.copy(),
            half_to=np.full(n, -1, np.int32),
            after=np.empty(n),
        )
        factor = Factor(
            order=np.arange(n, dtype=np.int32),
            pivots=np.empty(n),
            starts=np.zeros(n + 1, np.int32),
            rows=np.empty(capacity, np.int32),
            shares=np.empty(capacity),
        )
        if _eliminate(lists, factor):
            return factor
        capacity *= 3


@kernel(_nrt=False, forceinline=True)
def _attach(lists: Lists, half: int, node: int) -> None:
    lists.following[half], lists.head[node], lists.end[half ^ 1] = lists.head[node], half, node
    lists.degree[node] += 1


@kernel(_nrt=False)
def _collect(lists: Lists, node: int, rows: Ints, at: int) -> int:
    """Merge the node's parallel edges, and list in `rows` the halves that remain."""
    excess, half_to, stop = lists.excess, lists.half_to, at
    half = lists.head[node]
    while half >= 0:
        other, w = lists.end[half], lists.weight[half >> 1]
        if w != 0:
            if half_to[other] < 0:
                half_to[other] = rows[stop] = half
                stop += 1
            else:
                kept = half_to[other] >> 1
                if (w > 0) != (lists.weight[kept] > 0):
                    # Where signs disagree, what cancels off the diagonal stays on it.
                    cancelled = 2 * min(abs(w), abs(lists.weight[kept]))
                    excess[node] += cancelled
                    excess[other] += cancelled
                lists.weight[kept] += w
                lists.weight[half >> 1] = 0
                lists.degree[other] -= 1
        half = lists.following[half]
    for i in range(at, stop):
        half_to[lists.end[rows[i]]] = -1
    return stop


@kernel(_nrt=False)
def _sort(halves: Ints, at: int, stop: int, weight: Floats) -> None:
    """Lightest first, by Shell's method: in place, and quick on the usual handful."""
    gap = 1
    while 9 * gap < stop - at:
        gap = 3 * gap + 1
    while gap:
        for i in range(at + gap, stop):
            half, j = halves[i], i
            while j - gap >= at and abs(weight[halves[j - gap] >> 1]) > abs(weight[half >> 1]):
                halves[j] = halves[j - gap]
                j -= gap
            halves[j] = half
        gap //= 3


@kernel(_nrt=False, error_model="numpy")
def _remove(lists: Lists, node: int, factor: Factor, step: int) -> None:
    """Eliminate one node, reusing each of its edges for one between two of its neighbours."""
    rows, shares, at = factor.rows, factor.shares, _wide(factor.starts[step])
    excess, after = lists.excess, lists.after
    stop = _collect(lists, node, rows, at)
    _sort(rows, at, stop, lists.weight)
    degree, total = stop - at, 0.0
    for i in range(degree - 1, -1, -1):
        after[i] = total
        total += abs(lists.weight[rows[at + i] >> 1])
    pivot = total + excess[node]
    for i in range(at, stop):
        shares[i] = lists.weight[rows[i] >> 1] / pivot
        excess[lists.end[rows[i]]] += abs(shares[i]) * excess[node]
    first = lists.end[rows[at]] if degree else 0
    for i in range(degree):
        half, w = rows[at + i], 0.0
        rows[at + i] = lists.end[half]
        if degree == EXACT_DEGREE:
            j = (i + 1) % degree
            w = shares[at + i] * shares[at + j] * pivot
        elif i < degree - 1:
            # Choose a heavier neighbour in proportion to its weight; the draw is a hash.
            draw = after[i] * (((at + i + 1) * 2654435761 * (step | 1)) % 1000003 + 0.5) / 1000003
            j, high = i + 1, degree - 1
            while j < high:
                middle = (j + high) // 2
                j, high = (j, middle) if after[middle] <= draw else (middle + 1, high)
            w = shares[at + i] * math.copysign(after[i], shares[at + j])
        lists.weight[half >> 1] = w
        if w != 0:
            # The neighbour keeps its half, and ours goes to the chosen node.
            _attach(lists, _wide(half), _wide(lists.end[rows[at + j]] if j else first))
        else:
            lists.degree[rows[at + i]] -= 1
    factor.pivots[step], factor.starts[step + 1] = pivot, stop


@kernel(_nrt=False)
def _eliminate(lists: Lists, factor: Factor) -> bool:
    """Eliminate all nodes, those of low degree first. False if the factor has too little room."""
    for edge in range(len(lists.weight)):
        u, v = lists.end[2 * edge], lists.end[2 * edge + 1]
        _attach(lists, 2 * edge, _wide(u))
        _attach(lists, 2 * edge + 1, _wide(v))
    order, n = factor.order, len(factor.order)
    step, ceiling = _wide(0), 2
    while step < n:
        before = step
        for i in range(before, n):
            node = order[i]
            if lists.degree[node] <= ceiling:
                if factor.starts[step] + lists.degree[node] > len(factor.rows):
                    return False
                order[i], order[step] = order[step], node
                _remove(lists, _wide(node), factor, step)
                step += 1
        if 16 * (step - before) < n - before:
            ceiling += 1 + ceiling // 4
    return True


@kernel(_nrt=False, error_model="numpy")
def _substitute(factor: Factor, y: Floats) -> None:
    """Forward and back substitution, in place."""
    order, pivots, starts, rows, shares = factor
    for step in range(len(order)):
        value = y[order[step]]
        for k in range(np.uint32(starts[step]), np.uint32(starts[step + 1])):
            y[np.uint32(rows[k])] += shares[k] * value
    for step in range(len(order) - 1, -1, -1):
        value = y[order[step]] / pivots[step]
        for k in range(np.uint32(starts[step]), np.uint32(starts[step + 1])):
            value += shares[k] * y[np.uint32(rows[k])]
        y[order[step]] = value
