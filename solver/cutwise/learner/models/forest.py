"""Extremely randomised trees (Geurts, Ernst and Wehenkel, 2006), whose cost hardly grows with the
classes. scikit-learn's take several times as long, as they partition a node's rows for every split
that they try.
"""

import math
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cutwise.arrays import Floats, Ints, Singles
from cutwise.cores import cores
from cutwise.jit import bare, inlined, part
from cutwise.learner.models.packed_trees import PackedTrees, Tree
from cutwise.learner.parameters import ENSEMBLE

_THREADS_FROM = 1_000  # rows
_START, _FEATURE, _LEFT = range(3)  # a node's rows begin at `order[START]`


class _Work(NamedTuple):
    """The arrays in which one tree grows."""

    order: NDArray[np.uint32]  # [2, row]: the rows by node and then by class, and room to part them
    values: Singles  # of one node's rows in one feature
    features: Ints  # those that a node has tried come first
    nodes: Ints  # [node, field]
    thresholds: Singles
    counts: Ints  # [node, class]
    random: NDArray[np.uint64]  # the state of its generator


class Forest:
    def __init__(self, rows: Singles, labels: Ints, size: int, deep: bool) -> None:
        """`labels` has every number from 0 to its largest."""
        by_class, width = np.argsort(labels, kind="stable"), rows.shape[1]
        columns = np.ascontiguousarray(rows[by_class].T, np.float32)
        tries = max(int(0.2 * width if deep else math.sqrt(width)), 1)
        grow = partial(_tree, columns, labels[by_class], tries, 2 if deep else 4)
        threads = cores() if len(rows) >= _THREADS_FROM else 1
        with ThreadPoolExecutor(threads) as pool:
            trees = list((pool.map if threads > 1 else map)(grow, range(size)))
        self._trees, self._size = PackedTrees(trees), size

    def predict_proba(self, rows: Singles) -> Floats:
        return self._trees.sums(rows) / self._size

    def scores(self, rows: Singles) -> Floats:
        """The log odds of the second of two classes. Each has a fifth of a tree's vote at first."""
        others, members = self._trees.sums(rows).T + 0.2
        return np.asarray(np.log(members / others))


def _tree(columns: Singles, labels: Ints, tries: int, leaf_rows: int, seed: int) -> Tree:
    """It follows from its seed alone, so any thread may grow it. The `labels` are sorted."""
    random, size = np.random.default_rng(seed), min(len(labels), ENSEMBLE.forest_rows)
    chosen, most = np.sort(random.choice(len(labels), size, False)), 2 * (size // leaf_rows) + 3
    work = _Work(
        np.array([chosen, chosen], np.uint32),
        np.empty(size, np.float32),
        np.arange(len(columns)),
        np.zeros((most, _LEFT + 1), np.int64),
        np.zeros(most, np.float32),
        np.zeros((most, labels[-1] + 1), np.int64),
        random.integers(1 << 63, size=1, dtype=np.uint64),
    )
    work.counts[0] = np.bincount(labels[chosen], minlength=labels[-1] + 1)
    made = _grow(columns, work, tries, leaf_rows)
    (feature, left), counts = work.nodes[:made, _FEATURE:].T.copy(), work.counts[:made]
    shares = (counts / counts.sum(axis=1, keepdims=True)).astype(np.float32)
    return Tree(feature, work.thresholds[:made], left, shares)


@bare
def _grow(columns: Singles, work: _Work, tries: int, leaf_rows: int) -> int:
    """Split the nodes in the order in which they are made. Returns their number."""
    node, made, counts = 0, 1, work.counts
    while node < made:
        size = largest = 0
        for count in counts[node]:
            size, largest = size + count, max(largest, count)
        can_split = largest < size >= 2 * leaf_rows
        if can_split and _choose_split(columns, work, node, size, tries, leaf_rows):
            _part(columns, work, node, made)
            made += 2
        node += 1
    return made


@part
def _choose_split(
    columns: Singles, work: _Work, node: int, size: int, tries: int, leaf_rows: int
) -> bool:
    """Note the best of some random splits by Gini's impurity, if one leaves enough rows a side.

    It goes on past its `tries` until it has met a feature that varies.
    """
    start, features, values = work.nodes[node, _START], work.features, work.values
    rows, best, varied = work.order[0, start : start + size], 0.0, False
    for tried in range(len(features)):
        if tried >= tries and varied:
            break
        other = tried + int(_uniform(work) * (len(features) - tried))
        features[tried], features[other] = features[other], features[tried]
        column = columns[features[tried]]
        low = high = column[rows[0]]
        for i in range(np.uint64(size)):
            values[i] = value = column[rows[i]]
            low, high = min(low, value), max(high, value)
        if not low < high:
            continue
        threshold = np.float32(low + _uniform(work) * (np.float64(high) - low))
        threshold, varied = threshold if threshold < high else low, True
        at = right = left_squares = right_squares = 0
        for count in work.counts[node]:
            above = np.uint32(0)
            for i in range(np.uint64(at), np.uint64(at + count)):
                above = np.uint32(above + (values[i] > threshold))
            some = int(above)
            at, right = at + count, right + some
            left_squares += (count - some) ** 2
            right_squares += some**2
        if leaf_rows <= right <= size - leaf_rows:
            purity = left_squares / (size - right) + right_squares / right
            if purity > best:
                best, work.nodes[node, _FEATURE] = purity, features[tried]
                work.thresholds[node] = threshold
    return best > 0


@part
def _part(columns: Singles, work: _Work, node: int, child: int) -> None:
    """Give a node's rows to two children. Each keeps their order, and so has them by class."""
    nodes, counts, order, later = work.nodes, work.counts, work.order[0], work.order[1]
    column, threshold = columns[nodes[node, _FEATURE]], work.thresholds[node]
    at = left = nodes[node, _START]
    right = 0
    for label, count in enumerate(counts[node]):
        before = right
        for row in order[at : at + count]:
            above = column[row] > threshold
            order[left] = later[right] = row
            left, right = left + 1 - above, right + above
        at += count
        counts[child, label], counts[child + 1, label] = count - (right - before), right - before
    for i in range(right):
        order[left + i] = later[i]
    nodes[node, _LEFT] = child
    nodes[child, _START], nodes[child + 1, _START] = nodes[node, _START], left


@inlined
def _uniform(work: _Work) -> float:
    """The highest bits of a linear congruential generator, with Knuth's constants."""
    work.random[0] *= np.uint64(6364136223846793005)
    work.random[0] += np.uint64(1442695040888963407)
    return float(work.random[0] >> np.uint64(32)) / 2.0**32
