"""The softmax's weights: how sure of them the learner is, and where they hold."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from cutwise.arrays import Floats, Ints
from cutwise.learner.softmax import Gaussian
from cutwise.learner.walks.features import PLAIN_WEIGHTS, PRIOR_DEVIATION, PRIOR_MEAN

LEVELS = 32  # of closeness to labels, by powers of two of the near walk's mass on them


class Model(NamedTuple):
    """A Gaussian belief about the weights, and on what kind of node it was learned."""

    mean: Floats
    covariance: Floats
    prior_variance: Floats
    plain: Floats  # by these weights a node leans to the class that it is tied to most
    experience: Ints  # [level] the labels learned at nodes that were at least that close to others

    @classmethod
    def initial(cls) -> Model:
        belief = Gaussian.prior(PRIOR_MEAN, PRIOR_DEVIATION)
        return cls(*belief, PLAIN_WEIGHTS.copy(), np.zeros(LEVELS, np.int64))
