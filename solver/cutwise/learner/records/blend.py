"""Stacking on the chances of the user's model: it starts from those, and learns what to add."""

import math
from typing import NamedTuple, Self

import numpy as np
from scipy import special

from cutwise.arrays import Floats, Ints, Singles
from cutwise.learner.features.baseline import BaselineScale
from cutwise.learner.records.examples import Examples
from cutwise.learner.records.model import Model

# The prior of the weights on the user's log odds, on ours, and on a constant.
_MEANS, _DEVIATIONS = np.array([1.0, 0.0, 0.0]), np.array([0.5, 0.5, 2.0])


class Blend(NamedTuple):
    """For two classes. The feature `column` has the chances, and is negative where one lacks."""

    column: int
    scale: BaselineScale
    prior: float  # our log odds before any feature is seen
    weights: Floats

    @classmethod
    def of(
        cls, column: int, chances: Floats, rows: Singles, examples: Examples, usual: int
    ) -> Self | None:
        """A logistic regression on the newest examples, with our model fitted to the others."""
        if (scale := BaselineScale.of(chances, len(examples.shares))) is None:
            return None
        labels, shares, kept = examples.labels, examples.shares, examples.kept
        blend = cls(column, scale, math.log(shares[1] / shares[0]), _MEANS)
        start = _newest(labels != usual)
        if not len(new := start + np.flatnonzero(rows[start:, column] >= 0)):
            return blend
        old = examples._replace(labels=labels[:start])
        ours = Model(rows[:start], old, usual, np.zeros(2, np.int64)).log_odds(rows[new])
        offset = scale.centre + math.log(kept[1] / kept[0])
        return blend._replace(weights=_regress(blend._terms(rows[new], ours), offset, labels[new]))

    def log_odds(self, rows: Singles, ours: Floats) -> Floats:
        """Both are [row, class]. A row without a chance keeps ours."""
        found, some = ours.copy(), rows[:, self.column] >= 0
        terms = self._terms(rows[some], ours[some])
        found[some, 0], found[some, 1] = 0.0, self.scale.centre + (terms * self.weights).sum(axis=1)
        return found

    def _terms(self, rows: Singles, ours: Floats) -> Floats:
        theirs = self.scale.log_ratios(rows[:, self.column].astype(np.float64))
        return np.column_stack([theirs, ours[:, 1] - ours[:, 0] - self.prior, np.ones(len(rows))])


def _newest(members: Ints) -> int:
    """Where the newest fifth of the examples begins, or of the members if that is earlier."""
    places = np.flatnonzero(members)
    return int(min([4 * len(members) // 5, *places[4 * len(places) // 5 :][:1]]))


def _regress(terms: Floats, offset: float, labels: Ints) -> Floats:
    from scipy.optimize import minimize  # which takes a fifth of a second to import

    def loss(weights: Floats) -> tuple[float, Floats]:
        log_odds, off = offset + (terms * weights).sum(axis=1), (weights - _MEANS) / _DEVIATIONS
        value = off @ off / 2 - special.log_expit(np.where(labels, log_odds, -log_odds)).sum()
        return value, np.einsum("i,ij", special.expit(log_odds) - labels, terms) + off / _DEVIATIONS

    return np.asarray(minimize(loss, _MEANS, jac=True).x)
