"""A guess at what the learner would say of a node, for a few hundredths of the cost."""

import numpy as np
from scipy import special

from cutwise.arrays import Ints, Singles
from cutwise.learner.picking.around import Around
from cutwise.learner.picking.ties import Ties

_FADING = 0.5  # what is left of the earlier lessons after another
_RIDGE = 1e-4  # of each feature's sum of squares
_SUREST = 1e-6
_WITNESSES = 256  # neighbours, beyond which more add no weight


class Echo:
    """Least squares from the labels within two steps, the degrees and the finder's log odds to the
    learner's log odds of one class and the log of its doubt."""

    def __init__(self, ties: Ties, labels: Ints, label: int) -> None:
        self.around = Around(ties, labels, label)
        self._moments = np.zeros(())  # the features' products with themselves and the targets
        self._weights: Singles | None = None

    def features(self, ties: Ties, nodes: Ints, given: Singles, density: float) -> Singles:
        """[feature, node]. Some are `given`. A share `density` of all nodes have labels."""
        one = np.maximum(self.around.shares.take(nodes, axis=0).T, 0, order="C")
        two, roots = np.split(np.maximum(ties.means(nodes, self.around.shares), 0), 2)
        degrees, usual = ties.degrees(nodes).astype(np.float32), np.float32(density + 1e-9)
        gain, both = np.sqrt(np.minimum(degrees, _WITNESSES)), one + two
        heard = both[0] + both[1]
        shares, loud = both / (heard + 1e-12), heard / (heard + usual)
        return np.vstack(
            [
                *(gain * one, gain * two, np.log1p(degrees * one), np.log1p(10 * two / usual)),
                *(loud * shares, loud * np.log(shares + 0.04), gain * roots, given),
                np.ones_like(degrees),
            ]
        )

    def guess(self, features: Singles) -> Singles:
        """[log odds or log doubt, node]. Before any lesson, both count the members nearby."""
        if self._weights is None:
            return np.tile(features[0] + features[2], (2, 1))
        guesses: Singles = np.einsum("ft,fn->tn", self._weights, features)  # on one thread
        return guesses

    def learn(self, features: Singles, chances: Singles, certainty: Singles) -> None:
        odds = special.logit(chances.astype(np.float64).clip(_SUREST, 1 - _SUREST))
        table = np.vstack([features, odds, np.log(1.0 - certainty + _SUREST)])
        self._moments = _FADING * self._moments + np.einsum("fn,gn->fg", table[:-2], table)
        squares, products = self._moments[:, :-2], self._moments[:, -2:]
        ridge = np.diag(_RIDGE * squares.diagonal() + 1e-6)
        self._weights = np.linalg.solve(squares + ridge, products).astype(np.float32)
