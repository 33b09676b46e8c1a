"""The learner: calibrated class probabilities from the known labels around a node."""

from cutwise.learner.walks.influence import Influence
from cutwise.learner.walks.online import Learner, warm_up

__all__ = ["Influence", "Learner", "warm_up"]
