"""Class probabilities from the known labels. Sessions know a learner by its protocol alone."""

from cutwise.learner.protocol import Influence, Learner, probability_blocks
from cutwise.learner.walks import WalkLearner

DEFAULT_LEARNER: type[Learner] = WalkLearner

__all__ = ["DEFAULT_LEARNER", "Influence", "Learner", "probability_blocks"]
