"""The softmax's weights: where they start, and how sure of them the learner is."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from cutwise.arrays import Floats

# One row for each feature of a class c: its plain weight, and its prior's mean and deviation.
# The features overlap, so the sign of one weight says little. The kernels are in `reading`.
_TABLE = np.array(
    [
        (0.0, 0.8, 0.5),  # 0: c's share of FAR, a label counting 1/degree
        (0.0, 0.5, 0.5),  # 1: its log
        (0.0, 0.6, 0.5),  # 2: the log of c's share of FAR, a label counting 1
        (0.5, -0.3, 0.25),  # 3: the same for NEAR
        (0.0, 0.3, 0.5),  # 4: feature 1 times the log of how much FAR heard
        (0.0, -0.2, 0.25),  # 5: feature 1 times the share of NEAR that came back
        (0.0, -0.7, 0.5),  # 6: NEAR's mean of past residuals
        (1.0, 1.0, 0.5),  # 7: the log of c's share of all labels, if the walks heard none
        (0.0, -0.2, 0.5),  # 8: the share of the node's strength that ties it to c
        (3.0, 0.5, 1.0),  # 9: the same times sqrt(degree)
        (0.0, 0.3, 0.5),  # 10: the log chance of the neighbours' labels next to a node of c
        (0.0, 0.2, 0.25),  # 11: how much the labelled neighbours favour c in their own links
        (0.25, 0.5, 0.5),  # 12: the same for the unlabelled neighbours
        (0.0, -0.5, 0.5),  # 13: the same for all, each over the root of its degree
        (0.0, 1.0, 2.0),  # 14: past residuals around the neighbours, as standard scores
        (0.0, -0.2, 0.5),  # 15: the same as means
        (0.0, 0.0, 1.0),  # 16: what 9 would gain if the node's edges were equally heavy
        (0.0, 0.0, 0.5),  # 17: the same for 11 and 12
        (0.0, -0.3, 0.5),  # 18: the log of c's share of all labels
        (0.0, 0.3, 0.5),  # 19: the log of how typical the node's degree is of c
    ]
)
PLAIN_WEIGHTS, PRIOR_MEAN, PRIOR_DEVIATION = _TABLE.T.copy()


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
