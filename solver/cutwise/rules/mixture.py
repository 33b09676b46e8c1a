"""The Bayesian mixture of the learner's probabilities and the chances of the user's model.

Each has a weight in proportion to how likely it made the labels of the scored rounds. If every
label comes before the next prediction, the mixture's total log loss is then at most ln 2 above the
lesser of theirs.
"""

import math
from typing import TypeVar

from cutwise.arrays import Floats
from cutwise.log.ledger import LEAST_CHANCE
from cutwise.log.standings import Standings

Chances = TypeVar("Chances", float, Floats)


def weight(books: Standings, pending: int) -> float:
    """That of the user's model, for the last of so many `pending` predictions.

    A backlog is answered before any of its labels tell the two apart, so all that goes wrong there
    goes wrong many times. The learner has judged the user's model on the history, and gets odds of
    `pending` to 1 to begin with.
    """
    _, learner, model = books.log_losses
    return 1 / (1 + max(pending, 1) * math.exp(min(model - learner, 500)))


def mix(own: Chances, given: Chances, weight: float) -> Chances:
    """It keeps `LEAST_CHANCE` away from 0 and 1, as the books take the two parts to do."""
    mixed = own + weight * (given - own)
    return mixed + LEAST_CHANCE * (1 - 2 * mixed)
