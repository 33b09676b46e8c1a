"""The labels around each node, and how many unlabelled nodes each would speak for."""

import numpy as np

from cutwise.arrays import Floats, Ints, Singles
from cutwise.learner.picking.ties import WHOLE, Ties

SECOND_HOP = 2.0  # its weight in the reach, beside the first


class Around:
    """`shares` [node, 2] has how much of a node's strength ties it to one class, and to the others.

    A change of label costs the node's degree.
    """

    def __init__(self, ties: Ties, labels: Ints, label: int) -> None:
        self._label = label
        self._own, self.shares = np.zeros((2, len(ties.strengths), 2), np.float32)
        self.catch_up(ties, labels, np.flatnonzero(labels >= 0), np.empty(0, np.int64))

    def catch_up(self, ties: Ties, labels: Ints, changed: Ints, touched: Ints) -> None:
        """The nodes `changed` have other labels, and those `touched` other ties. Each is unique."""
        now, before = labels[changed], self._own[changed]
        self._own[changed, 0] = now == self._label
        self._own[changed, 1] = (now != self._label) & (now >= 0)
        if ties.degrees(changed).sum() > len(labels):  # then it is quicker to work out all
            touched = np.arange(len(labels))
        else:
            edges = ties.matrix(changed, WHOLE).tocoo()
            shares = np.abs(edges.data) / ties.strengths[edges.col]
            for side, more in enumerate((self._own[changed] - before).T):
                cells = 2 * edges.col.astype(np.int64) + (side ^ (edges.data < 0))
                np.add.at(self.shares.ravel(), cells, (shares * more[edges.row]).astype(np.float32))
        self.shares[touched] = ties.means(touched, self._own, WHOLE)[:2].T


class Reach:
    """For how many nodes each would speak: itself, and the unlabelled ones whose walks get there in
    two steps. One counts less as more of its neighbours have labels.

    The first step is always up to date. The second is renewed for a part of the graph at a time.
    """

    def __init__(self, ties: Ties, labels: Ints) -> None:
        self._around = Around(ties, labels, 0)
        # What a node sends along a tie of weight 1: of its own, and with what it passes on.
        self._own, self._sent = np.zeros((2, len(ties.strengths)))
        self._next = 0
        self._renew(ties, labels, np.arange(len(labels)), np.arange(len(labels)))

    def catch_up(self, ties: Ties, labels: Ints, changed: Ints, touched: Ints, sweep: int) -> None:
        """After any change, the second step is renewed for the next `sweep` nodes."""
        if not len(changed) + len(touched):
            return
        self._around.catch_up(ties, labels, changed, touched)
        n, moved = len(labels), np.r_[changed, touched]
        turn = (self._next + np.arange(min(sweep, n))) % n
        self._next = int(turn[-1]) + 1
        near = turn if len(turn) == n else np.r_[moved, ties.matrix(changed, WHOLE).indices]
        self._renew(ties, labels, near, np.r_[moved, turn])

    def logs(self, ties: Ties, nodes: Ints) -> Singles:
        return np.log1p(ties.sums(nodes, self._sent).astype(np.float32))

    def _renew(self, ties: Ties, labels: Ints, first: Ints, second: Ints) -> None:
        def shared_out(nodes: Ints, mass: Floats | Singles) -> Floats:
            each: Floats = (labels[nodes] < 0) * mass / np.maximum(ties.strengths[nodes], 1e-300)
            return each

        shares = self._around.shares.take(first, axis=0)
        own = shared_out(first, (1 - shares[:, 0] - shares[:, 1]) ** 2)
        self._sent[first] = np.maximum(self._sent[first] - self._own[first], 0) + own
        self._own[first] = own
        passed = shared_out(second, ties.sums(second, self._own))
        self._sent[second] = self._own[second] + SECOND_HOP * passed
