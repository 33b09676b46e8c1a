"""Gradient boosting on binned features, with trees that grow leaf by leaf.

It follows LightGBM (Ke and others, 2017), with its quantised gradients (Shi and others, 2022): a
row's gradient, hessian and count share one integer, so a histogram takes one addition for each.
Only the features that a tree has drawn are counted. scikit-learn counts them all and bins the rows
anew for each model, which takes several times as long.
"""

import math
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import special

from cutwise.arrays import Floats, Ints, Mask, Singles
from cutwise.jit import bare, inlined, part
from cutwise.learner.models.packed_trees import PackedTrees, Tree

Bins: TypeAlias = NDArray[np.uint8]

BINS = 255
PER_CLASS = 6000  # rows, from which the bins are made

# From the lowest bits up: the count, the hessian, and the gradient with its sign.
_COUNT_BITS, _HESSIAN_BITS = 18, 23
_TOTAL = 2.0**21  # what the hessians of all rows come to, and so do the sizes of their gradients
_LEAST_L2 = 1e-3  # since a sum of hessians may be rounded to 0
# A node's rows are `order[START:STOP]`. It would split after BIN of the tree's FEATURE.
_START, _STOP, _DEPTH, _HISTOGRAM, _FEATURE, _BIN, _LEFT = range(7)


class Growth(NamedTuple):
    """The limits of a tree."""

    leaves: int
    depth: int = 31
    leaf_rows: int = 20  # at least
    l2: float = 0.0  # the penalty on a leaf's value
    feature_share: float = 1.0  # that a split may choose from


class _Work(NamedTuple):
    """The arrays in which one tree grows."""

    features: NDArray[np.uint32]  # those that it has drawn, a multiple of four
    offered: Mask  # [node, feature]: those of them that a node may split on
    packed: Ints  # [row]
    units: tuple[float, float]  # of the packed gradients and hessians
    order: NDArray[np.uint32]  # [2, row]: the rows node by node, and room to part them
    histograms: Ints  # [leaf, feature, bin]
    nodes: Ints  # [node, field]
    gains: Floats  # [node]: of its best split, while it is a leaf
    steps: Floats  # [node]: Newton's step


class Booster:
    def __init__(
        self,
        rows: Singles | Bins,
        targets: Mask | Floats,
        rounds: int,
        rate: float,
        growth: Growth,
        edges: Singles | None = None,
    ) -> None:
        """The `rows` are `binned`. With those `edges`, it answers for rows that are not.

        Its scores are the log odds of `targets` that are flags, or else estimates of them.
        """
        assert len(rows) < 1 << _COUNT_BITS
        mean = float(targets.mean())
        self._prior = float(special.logit(mean)) if _are_flags(targets) else mean
        random, (size, width) = np.random.default_rng(0), rows.shape
        bins = np.ascontiguousarray(rows.astype(np.uint8, copy=False).T)  # [feature, row]
        # A split sees the features' share: a tree draws its root, and a node that of the tree's.
        share, nodes = math.sqrt(growth.feature_share), 2 * growth.leaves - 1
        drawn, scores = 4 * math.ceil(share * width / 4), np.full(size, self._prior)
        histograms = np.empty((growth.leaves, drawn, BINS + 1), np.int64)
        dither, trees = random.random(len(rows)), []
        for _ in range(rounds):
            work = _Work(
                np.resize(random.permutation(width), drawn).astype(np.uint32),
                random.permuted(np.tile(np.arange(drawn) < share * drawn, (nodes, 1)), axis=1),
                *_packed(scores, targets, dither),
                np.tile(np.arange(size, dtype=np.uint32), (2, 1)),
                histograms,
                np.zeros((nodes, _LEFT + 1), np.int64),
                np.zeros(nodes),
                np.zeros(nodes),
            )
            made = _grow(bins, work, growth, rate, scores)
            place, bin, left = work.nodes[:made, _FEATURE:].T
            feature, values = work.features[place], rate * work.steps[:made, None]
            threshold = bin if edges is None else edges[feature, bin]
            trees.append(Tree(feature, threshold, left, values))
        self._trees = PackedTrees(trees)

    def scores(self, rows: Singles) -> Floats:
        return self._prior + self._trees.sums(rows)[:, 0]

    def predict_proba(self, rows: Singles) -> Floats:
        return np.asarray(special.expit(self.scores(rows)[:, None] * [-1, 1]))


def boosted(
    rows: Singles, targets: Mask | Floats, rounds: int, length: float, growth: Growth
) -> Booster:
    """For rows that are not binned. `length` is the rounds times the learning rate."""
    labels = targets.astype(np.int64) if _are_flags(targets) else np.zeros(len(rows), np.int64)
    edges = bin_edges(rows, labels)
    return Booster(binned(rows, edges), targets, rounds, length / rounds, growth, edges)


def _are_flags(targets: Mask | Floats) -> bool:
    return bool(targets.dtype == np.bool_)


def bin_edges(rows: Singles, labels: Ints) -> Singles:
    """[feature, edge]. Quantiles with equal weight on each class resolve the rare ones' tails."""
    rng, classes = np.random.default_rng(0), np.unique(labels)
    some = np.concatenate([rng.choice(np.flatnonzero(labels == c), PER_CLASS) for c in classes])
    ordered = np.sort(rows[some].T)
    edges = ordered[:, np.linspace(0, len(some) - 1, BINS + 1)[1:].astype(int)].copy()
    # Rare values below a common one would share its bin, so they get an edge that it has spare.
    for own, values in zip(edges, ordered, strict=True):
        if own[0] == own[1]:
            own[0] = values[max(values.searchsorted(own[0]) - 1, 0)]
    edges[:, -1] = np.inf
    return edges


def binned(rows: Singles, edges: Singles) -> Singles:
    """The number of edges below each value."""
    _bin(np.ascontiguousarray(rows), edges, out := np.zeros(rows.shape, np.float32))
    return out


@bare
def _bin(rows: Singles, edges: Singles, out: Singles) -> None:
    """A binary search without branches. All features take each step together, as one vector."""
    for i in range(len(rows)):
        step = (edges.shape[1] + 1) // 2
        while step:
            for feature in range(len(edges)):
                edge = edges[feature, np.uint32(out[i, feature]) + np.uint32(step - 1)]
                out[i, feature] += np.float32(step) * np.float32(edge < rows[i, feature])
            step //= 2


def _packed(
    scores: Floats, targets: Mask | Floats, dither: Floats
) -> tuple[Ints, tuple[float, float]]:
    """Each row's integer, and the units. The `dither` makes the rounding unbiased."""
    means = special.expit(scores) if _are_flags(targets) else scores
    both = means - targets, means * (1 - means) if _are_flags(targets) else np.ones(len(means))
    units = [max(float(np.abs(each).sum()), 1e-9) / _TOTAL for each in both]
    gradients, hessians = (
        np.floor(each / unit + dither).astype(np.int64)
        for each, unit in zip(both, units, strict=True)
    )
    return (((gradients << _HESSIAN_BITS) + hessians) << _COUNT_BITS) + 1, (units[0], units[1])


@inlined
def _unpacked(total: int, units: tuple[float, float]) -> tuple[float, float, int]:
    """The gradient, the hessian and the count in a sum of rows."""
    rest = total >> _COUNT_BITS
    hessian, count = rest & ((1 << _HESSIAN_BITS) - 1), total & ((1 << _COUNT_BITS) - 1)
    return (rest >> _HESSIAN_BITS) * units[0], hessian * units[1], count


@bare
def _grow(bins: Bins, work: _Work, growth: Growth, rate: float, scores: Floats) -> int:
    """Grow a tree, and add its steps to the rows' `scores`. Returns the number of its nodes."""
    nodes, histograms, made = work.nodes, work.histograms, 1
    nodes[0, _STOP] = len(scores)
    _count(bins, work, 0)
    _find_split(work, 0, growth)
    while made < len(nodes):
        parent = 0
        for node in range(made):
            parent = node if work.gains[node] > work.gains[parent] else parent
        if not work.gains[parent]:
            break
        start, middle, stop = nodes[parent, _START], _part(bins, work, parent), nodes[parent, _STOP]
        nodes[parent, _LEFT], work.gains[parent] = made, 0.0
        nodes[made, _START], nodes[made, _STOP] = start, middle
        nodes[made + 1, _START], nodes[made + 1, _STOP] = middle, stop
        # Only the smaller child is counted. The other has what is left of the parent's histogram.
        small, large = (made, made + 1) if middle - start < stop - middle else (made + 1, made)
        new, old = (made + 1) // 2, nodes[parent, _HISTOGRAM]
        nodes[small, _HISTOGRAM], nodes[large, _HISTOGRAM] = new, old
        _count(bins, work, small)
        for feature in range(histograms.shape[1]):
            for bin in range(BINS + 1):
                histograms[old, feature, bin] -= histograms[new, feature, bin]
        for node in (small, large):
            nodes[node, _DEPTH] = nodes[parent, _DEPTH] + 1
            _find_split(work, node, growth)
        made += 2
    for node in range(made):
        if not nodes[node, _LEFT]:
            for row in work.order[0, nodes[node, _START] : nodes[node, _STOP]]:
                scores[row] += rate * work.steps[node]
    return made


@part
def _count(bins: Bins, work: _Work, node: int) -> None:
    """Four features at a time: their histograms stay in the nearest cache, and a bin that comes
    again need not wait for its last sum."""
    own, features = work.nodes[node], work.features
    histogram = work.histograms[own[_HISTOGRAM]]
    for at in range(0, len(features), 4):
        sums = histogram[at : at + 4]
        a, b = bins[features[at]], bins[features[at + 1]]
        c, d = bins[features[at + 2]], bins[features[at + 3]]
        sums[:] = 0
        for row in work.order[0, own[_START] : own[_STOP]]:
            packed = work.packed[row]
            sums[0, a[row]] += packed
            sums[1, b[row]] += packed
            sums[2, c[row]] += packed
            sums[3, d[row]] += packed


@part
def _find_split(work: _Work, node: int, growth: Growth) -> None:
    """Note a node's step, and its best split with the gain, which stays 0 if it has none."""
    own, l2 = work.nodes[node], max(growth.l2, _LEAST_L2)
    histogram, total = work.histograms[own[_HISTOGRAM]], 0
    for bin in range(BINS):
        total += histogram[0, bin]
    gradient, hessian, count = _unpacked(total, work.units)
    work.steps[node], whole = -gradient / (hessian + l2), gradient**2 / (hessian + l2)
    if own[_DEPTH] == growth.depth or count < 2 * growth.leaf_rows:
        return
    best = whole + 1e-9
    for feature in range(len(histogram)):
        below = 0
        for bin in range(BINS if work.offered[node, feature] else 0):
            if histogram[feature, bin]:
                below += histogram[feature, bin]
                g, h, rows = _unpacked(below, work.units)
                score = g * g / (h + l2) + (gradient - g) ** 2 / (hessian - h + l2)
                if score > best and min(rows, count - rows) >= growth.leaf_rows:
                    best, work.gains[node] = score, score - whole
                    own[_FEATURE], own[_BIN] = feature, bin


@part
def _part(bins: Bins, work: _Work, node: int) -> int:
    """Put the rows that go left first, each side in its order. Returns where the others start."""
    own, order, later = work.nodes[node], work.order[0], work.order[1]
    feature, left, right = work.features[own[_FEATURE]], own[_START], 0
    for row in order[own[_START] : own[_STOP]]:
        goes_left = bins[feature, row] <= own[_BIN]
        order[left] = later[right] = row
        left, right = left + goes_left, right + 1 - goes_left
    for i in range(right):
        order[left + i] = later[i]
    return int(left)
