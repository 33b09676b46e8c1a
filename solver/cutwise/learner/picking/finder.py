"""Three quick models of one class against the rest, which score a node in a microsecond.

They say nothing of how common the class is, so they can learn from any labels: from a queue's
picks, and from a list, against which random nodes stand in as the rest.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import optimize, sparse, special

from cutwise.arrays import Floats, Ints, Mask, Singles
from cutwise.learner.attributes import LiveTable
from cutwise.learner.attributes.threads import one_thread
from cutwise.learner.attributes.trees import Ensemble, boosted
from cutwise.learner.blocking import blocks
from cutwise.learner.picking import likeness
from cutwise.learner.picking.ties import Ties

# The prior deviation of the log odds that come from each source.
OWN_ATTRIBUTES, DEGREES, SURROUNDINGS, NEIGHBOURS, LEVEL = 0.8, 0.5, 0.6, 0.9, 2.0
STAND_INS, STAND_INS_PER_LABEL = 300, 10  # so many fewer for each of the rest in the history
MOST_ROWS = 5_000
TREES_FROM = 40  # rows
_ON_ALL: dict[str, Any] = {
    "rounds": 20,
    "length": 4.0,
    "max_leaf_nodes": 6,
    "min_samples_leaf": 8,
    "l2_regularization": 3.0,
    "max_features": 0.5,
}
_ON_OWN: dict[str, Any] = {
    "rounds": 30,
    "length": 6.0,
    "max_leaf_nodes": 8,
    "min_samples_leaf": 15,
    "l2_regularization": 0.0,
    "max_features": 1.0,
}


class Finder:
    """A logistic regression in which each neighbour has an effect of its own; boosted trees on a
    node's attributes and its surroundings; and such trees on its attributes alone."""

    def __init__(self, ties: Ties, table: LiveTable | None, sample: Ints, wanted: int) -> None:
        """`sample` is some thousands of the nodes that it will be asked about, in random order.

        Without a `table`, all that it knows of a node is its degree and its neighbours'.
        """
        self._table, self._sample, self._wanted = table, sample, wanted
        self._examples: Ints = np.empty(0, np.int64)
        self._effects = np.zeros(len(ties.strengths), np.float32)
        self._neighbours: Ints = np.empty(0, np.int64)  # those that have one
        self._weights: Singles | None = None
        self._trees: list[Ensemble] = []
        # Of the degrees that it was fitted to: a lone node is no suspect for being unlike all.
        self._range: tuple[Any, Any] = 0.0, np.inf

        rows = self._rows(sample, likeness.survey(ties, sample, self._effects)[1])
        self._centre, spread = rows.mean(axis=0, dtype=np.float64), rows.std(axis=0)
        varies, narrow = spread > 1e-3, np.zeros(len(spread), bool)
        widths = [0, len(spread)]
        if table:
            widths = [part.values.shape[1] for part in table.table.parts]
            narrow = varies & table.table.joined("narrow") & bool(table.graph.attributes)
        source = np.minimum(np.repeat(np.arange(len(widths)), widths), 2)
        deviations = np.array([OWN_ATTRIBUTES, DEGREES, SURROUNDINGS])
        deviations /= np.sqrt(np.maximum(np.bincount(source, varies, 3), 1))
        self._scales = varies * deviations[source] / np.maximum(spread, 1e-3)
        self._narrow, self._own = np.flatnonzero(narrow), int((narrow & (source == 0)).sum())

    def fit(self, ties: Ties, labels: Ints, answered: Ints, changed: Ints) -> None:
        """To the labels that it has, and those of the nodes `changed` since the last fit.

        `labels` has -1 where it is unknown, and `answered` where it scored no prediction.
        """
        nodes = self._chosen(labels, answered, changed)
        members, history = labels[nodes] == self._wanted, answered[nodes] < 0
        self._effects[self._neighbours], self._weights, self._trees = 0.0, None, []
        if not members.any() or members.all():
            return
        degrees = likeness.survey(ties, nodes, self._effects)[1]
        self._range = degrees.min(axis=1), degrees.max(axis=1)
        rows = self._rows(nodes, degrees)
        with one_thread():
            self._fit_linear(likeness.rows(ties, nodes), rows, members, history)
            if len(nodes) >= TREES_FROM and len(self._narrow):
                # A node's own columns come first, so both kinds can read the same rows.
                rows = rows[:, self._narrow]
                self._trees.append(Ensemble(boosted(rows, members * 1, **_ON_ALL)))
                if self._own:
                    own = rows[:, : self._own]
                    self._trees.append(Ensemble(boosted(own, members * 1, **_ON_OWN)))

    def log_odds(self, ties: Ties, nodes: Ints) -> tuple[Singles, Singles]:
        """[model, node], each up to a constant, and all 0 for one that has nothing to say. With
        those, what `likeness.survey` tells of the degrees."""
        found, start = np.zeros((3, len(nodes)), np.float32), 0
        effects, degrees = likeness.survey(ties, nodes, self._effects)
        if self._weights is None:
            return found, degrees
        found[0] = effects - float(self._centre @ self._weights)
        for block in blocks(nodes, 64):
            some = slice(start, start := start + len(block))
            rows = self._rows(block, degrees[:, some])
            found[0, some] += np.einsum("nc,c->n", rows, self._weights)  # on one thread
            narrow = rows.take(self._narrow, axis=1)
            for place, trees in enumerate(self._trees, 1):
                found[place, some] = trees.sums(narrow)[:, 0]
        return found, degrees

    def _rows(self, nodes: Ints, degrees: Singles) -> Singles:
        return self._table.rows(nodes) if self._table else degrees.T.clip(*self._range)

    def _chosen(self, labels: Ints, answered: Ints, changed: Ints) -> Ints:
        """The labelled nodes with the lowest lots, and any that stand in."""
        known = np.r_[self._examples[~np.isin(self._examples, changed, True, kind="sort")], changed]
        now = labels[known]
        members = _by_lot(known[now == self._wanted], MOST_ROWS // 2)
        rest = _by_lot(known[(now >= 0) & (now != self._wanted)], MOST_ROWS - len(members))
        self._examples = np.r_[members, rest]
        lacking = STAND_INS * (answered[members] < 0).any()
        lacking -= STAND_INS_PER_LABEL * (answered[rest] < 0).sum()
        stand_ins = self._sample[labels[self._sample] < 0][: max(lacking, 0)]
        return np.concatenate([self._examples, stand_ins])

    def _fit_linear(self, ties: Any, rows: Singles, members: Mask, history: Mask) -> None:
        self._neighbours, places = np.unique(ties.indices, return_inverse=True)
        shape = len(rows), len(self._neighbours)
        ties = sparse.csr_array((NEIGHBOURS * ties.data, places, ties.indptr), shape)
        # The history has a level of its own, since a list is richer in the class than any queue.
        levels = LEVEL * np.column_stack([np.ones(len(rows)), history])
        dense = np.hstack([(rows - self._centre) * self._scales, levels])
        weights, effects = np.split(_logistic(dense, ties, members), [dense.shape[1]])
        self._effects[self._neighbours] = NEIGHBOURS * effects
        self._weights = (weights[:-2] * self._scales).astype(np.float32)


def _by_lot(nodes: Ints, count: int) -> Ints:
    """A node's lot never changes, so the lowest of some and a few more are the lowest of all."""
    if len(nodes) <= count:
        return nodes
    lots = nodes.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)  # Fibonacci hashing
    return nodes[np.argpartition(lots, count)[:count]]


def _logistic(dense: Floats, ties: Any, members: Mask) -> Floats:
    """The likeliest weights of both matrices' columns, under a standard normal prior."""
    width, transposed = dense.shape[1], ties.T

    def loss(weights: Floats) -> tuple[float, Floats]:
        odds = dense @ weights[:width] + ties @ weights[width:]
        errors = special.expit(odds) - members
        value = (np.logaddexp(0, odds) - members * odds).sum() + weights @ weights / 2
        return value, np.concatenate([errors @ dense, transposed @ errors]) + weights

    start, options = np.zeros(width + ties.shape[1]), {"maxiter": 40, "ftol": 1e-5}
    found: Floats = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x
    return found
