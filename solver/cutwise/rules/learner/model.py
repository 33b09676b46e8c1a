"""The softmax's weights: how sure of them the learner is, and which it answers with."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from cutwise.arrays import Floats
from cutwise.rules.learner.features import PLAIN_WEIGHTS, PRIOR_DEVIATION, PRIOR_MEAN

DOUBT_UNTIL, TRUST_FROM = 8, 20  # labels


class Model(NamedTuple):
    """A Gaussian belief about the weights."""

    mean: Floats
    covariance: Floats
    prior_variance: Floats

    @classmethod
    def initial(cls) -> Model:
        return cls(PRIOR_MEAN.copy(), np.diag(PRIOR_DEVIATION**2), PRIOR_DEVIATION**2)

    def weights(self, steps: int) -> Floats:
        """The weights to answer with.

        A handful of labels can teach anything, even that linked nodes differ. So answers start
        from plain weights, by which a node leans to the class that it is tied to most.
        """
        if steps >= TRUST_FROM:
            return self.mean
        trust = max(steps - DOUBT_UNTIL, 0) / (TRUST_FROM - DOUBT_UNTIL)
        blend: Floats = PLAIN_WEIGHTS + trust * (self.mean - PLAIN_WEIGHTS)
        return blend
