"""A surrogate model: it estimates the learner's scores, for a hundredth of their cost."""

import numpy as np

from cutwise.arrays import Floats, Ints, Singles
from cutwise.learner import Context, blocks
from cutwise.learner.models.boosting import Booster, Growth, boosted

_RIDGE = 1e-3  # of each feature's sum of squares
_TREES, _BOOSTING_LENGTH, _GROWTH = 25, 7.5, Growth(leaves=8, leaf_rows=8)


class Surrogate:
    """Least squares on the labels within two hops and on the degrees, as they were when it was
    made. With attributes, boosted trees on those too are fitted to what is left."""

    def __init__(self, context: Context, label: int) -> None:
        """It tells the labels of this class from all others."""
        graph, labels = context.walks[0].graph, context.labels
        self._table = context.table if context.graph.attributes else None
        self._degrees = graph.degrees.astype(np.float32)
        self._density = np.float32(context.label_count() / context.table.version.nodes + 1e-9)
        one = graph.means(np.column_stack([labels == label, (labels != label) & (labels >= 0)]))
        logs = np.log1p(self._degrees)
        around = graph.means(np.column_stack([logs, logs]))[:, :1]
        means = one, graph.means(one), graph.means(np.sqrt(one)), around
        self._means = np.concatenate(means, axis=1, dtype=np.float32)
        self._trees: Booster | None = None

    def fit(self, nodes: Ints, scores: Floats) -> None:
        features = self._features(nodes).astype(np.float64)
        squares = np.einsum("fn,gn->fg", features, features)
        squares += np.diag(_RIDGE * squares.diagonal() + 1e-6)
        self._weights = np.linalg.solve(squares, features @ scores).astype(np.float32)
        if self._table:
            linear = self._weights @ features
            rows = self._rows(nodes, linear)
            self._trees = boosted(rows, scores - linear, _TREES, _BOOSTING_LENGTH, _GROWTH)

    def predict(self, nodes: Ints) -> Singles:
        """Up to a constant."""
        found = [np.empty(0, np.float32)]
        for block in blocks(nodes, 32):
            found.append(np.einsum("f,fn->n", self._weights, self._features(block)))
            if self._trees:
                found[-1] += self._trees.scores(self._rows(block, found[-1]))
        return np.concatenate(found)

    def _features(self, nodes: Ints) -> Singles:
        """[feature, node]. Most come in pairs: for the class, and for the others."""
        one, two, roots, around = np.split(self._means[nodes].T.copy(), [2, 4, 6])
        degrees, both = self._degrees[nodes], one + two
        gain, mass = np.sqrt(np.minimum(degrees, 256)), both.sum(axis=0)
        shares, evidence = both / (mass + 1e-12), mass / (mass + self._density)
        return np.vstack(
            [
                *(gain * one, gain * two, gain * roots),
                *(np.log1p(degrees * one), np.log1p(10 * two / self._density)),
                *(evidence * shares, evidence * np.log(shares + 0.04)),
                *(np.log1p(degrees), around, np.ones_like(degrees)),
            ]
        )

    def _rows(self, nodes: Ints, linear: Floats | Singles) -> Singles:
        assert self._table
        return np.column_stack([self._table.narrow_rows(nodes), linear.astype(np.float32)])
