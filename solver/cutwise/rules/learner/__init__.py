"""The learner: calibrated class probabilities from the known labels around a node."""

from cutwise.rules.learner.influence import Influence
from cutwise.rules.learner.online import Learner, warm_up

__all__ = ["Influence", "Learner", "warm_up"]
