"""Class probabilities from the known labels. Sessions know a learner by its protocol alone."""

from cutwise.learner.blocking import blocks
from cutwise.learner.protocol import Influence, Learner, Weight
from cutwise.learner.relearner import Relearner
from cutwise.learner.schedule import SHORTEST_LIST, learning_ranks
from cutwise.learner.shares import assumed_share

DEFAULT_LEARNER: type[Learner] = Relearner

__all__ = [
    "DEFAULT_LEARNER",
    "SHORTEST_LIST",
    "Influence",
    "Learner",
    "Weight",
    "assumed_share",
    "blocks",
    "learning_ranks",
]
