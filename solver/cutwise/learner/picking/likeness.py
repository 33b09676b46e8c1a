"""How alike two nodes' neighbours are, and batches that do not put every bet on one hub.

A matrix S has a row for each node: its ties, each over the root of the other end's degree, scaled
to length 1, and `OWN` on the diagonal. The likeness of two nodes is their rows' product. Only the
rows that are asked for are ever worked out.
"""

from __future__ import annotations

import heapq
import math
from typing import Any

import numpy as np
from scipy import sparse

from cutwise.arrays import Floats, Ints, Singles
from cutwise.jit import bare, kernel
from cutwise.learner.picking.ties import SAMPLE, Ties
from cutwise.learner.rows import LENGTH, length, row

OWN = 0.3  # a node's entry for itself, by which neighbours are alike too
_TINY = 1e-300


def rows(ties: Ties, nodes: Ints) -> Any:
    """S[nodes] as a SciPy array."""
    edges = ties.matrix(nodes).tocoo()
    values = edges.data / ties.strengths[nodes][edges.row] / np.sqrt(ties.degrees(edges.col))
    values /= np.sqrt(np.bincount(edges.row, values**2)[edges.row] + _TINY)
    places = np.r_[edges.row, : len(nodes)], np.r_[edges.col, nodes]
    return sparse.csr_array((np.r_[values, np.full(len(nodes), OWN)], places), edges.shape)


def survey(ties: Ties, nodes: Ints, values: Singles) -> tuple[Singles, Singles]:
    """S[nodes] @ values and, from the same pass, the logs [4, node] of each node's degree, and of
    the typical, the least and the greatest among its neighbours."""
    out = np.empty((5, len(nodes)), np.float32)
    _survey(ties, nodes.astype(np.int64), values, out)
    return out[0], np.log1p(out[1:])


class Spreader:
    def __init__(self, room: int) -> None:
        self._load = np.zeros(room)  # the sum of the taken nodes' rows, without signs

    def batch(
        self,
        ties: Ties,
        nodes: Ints,
        scores: Floats | Singles,
        held: Ints,
        count: int,
        price: float,
    ) -> Ints:
        """Take the best of `nodes`, lower each other's score by `price` times its likeness to that
        one, and so on. The nodes that are `held` count as taken."""
        # Ties fall by lot: ids often tell the class, as when old accounts are the sound ones.
        lots = np.random.default_rng(0).permutation(len(nodes))
        order = lots[np.argsort(-scores[lots], kind="stable")]
        arrays = nodes[order].astype(np.int64), scores[order].astype(np.float64), held
        return _spread(ties, self._load, *arrays, count, price)


@bare
def _survey(ties: Ties, nodes: Ints, values: Singles, out: Singles) -> None:
    for i, node in enumerate(nodes):
        indices, weights = row(ties.rows, node)
        product, square, roots, count = 0.0, _TINY, _TINY, 0
        least, most = 1 << 30 if len(indices) else 0, 0
        for edge in range(0, len(indices), len(indices) // SAMPLE + 1):
            other = np.uint32(indices[np.uint64(edge)])
            degree = ties.rows.spans[other, LENGTH]
            root = np.float32(1) / np.sqrt(np.float32(degree))
            entry = weights[np.uint64(edge)] / ties.strengths[node] * root
            product, square = product + entry * values[other], square + entry * entry
            roots, count = roots + root, count + 1
            least, most = min(least, degree), max(most, degree)
        out[0, i] = product / math.sqrt(square) + OWN * values[node]
        out[1, i], out[2, i] = len(indices), (count / roots) ** 2
        out[3, i], out[4, i] = least, most


@bare
def _visit(ties: Ties, load: Floats, node: int, kept: float, taken: float) -> float:
    """A node's likeness to the load. Along its row, that becomes `kept` of itself plus `taken` of
    the row."""
    indices, weights = row(ties.rows, node)
    step, square = len(indices) // SAMPLE + 1, _TINY
    for edge in range(0, len(indices), step):
        square += (weights[edge] / ties.strengths[node]) ** 2 / length(ties.rows, indices[edge])
    likeness = OWN * load[node]
    load[node] = kept * load[node] + taken * OWN
    for edge in range(0, len(indices), step):
        other = indices[edge]
        entry = abs(weights[edge]) / ties.strengths[node]
        entry /= math.sqrt(square * length(ties.rows, other))
        likeness += entry * load[other]
        load[other] = kept * load[other] + taken * entry
    return float(likeness)


@kernel()
def _spread(
    ties: Ties, load: Floats, nodes: Ints, scores: Floats, held: Ints, count: int, price: float
) -> Ints:
    """Scores only fall, so a node is looked at again only when it leads (Minoux's lazy greedy).

    `load` is all 0 before and after.
    """
    for node in held:
        _visit(ties, load, node, 1.0, 1.0)
    batch, size, unseen = np.empty(min(count, len(nodes)), np.int64), 0, 0
    seen = [(0.0, 0, 0) for _ in range(0)]  # minus the score, the place, and `size` at the time
    while size < len(batch):
        if unseen < len(nodes) and (not seen or scores[unseen] > -seen[0][0]):
            place, unseen = unseen, unseen + 1
        else:
            _, place, when = heapq.heappop(seen)
            if when == size:
                _visit(ties, load, nodes[place], 1.0, 1.0)
                batch[size], size = nodes[place], size + 1
                continue
        likeness = _visit(ties, load, nodes[place], 1.0, 0.0)
        heapq.heappush(seen, (price * likeness - scores[place], place, size))
    for node in held:
        _visit(ties, load, node, 0.0, 0.0)
    for place in range(size):
        _visit(ties, load, batch[place], 0.0, 0.0)
    return batch
