"""What a session believes of nodes outside a round, and the answers that follow from that."""

from typing import Protocol

import numpy as np

from cutwise.arrays import Floats, Ints
from cutwise.learner import AnyLearner
from cutwise.log.state import State
from cutwise.rules import mixture
from cutwise.session.costs import cheapest
from cutwise.session.game import Game


class _Parts(Protocol):
    state: State
    game: Game
    learner: AnyLearner


class Beliefs:
    """The learner's probabilities, mixed with the chances of the user's model if there are any."""

    def __init__(self, core: _Parts) -> None:
        self._core = core

    @property
    def weight(self) -> float:
        """That of the user's model. It is as if every node had a pending prediction."""
        if not self._core.game.settings.baseline:
            return 0.0
        return mixture.weight(self._core.state.scores.standings, len(self._core.state.graph))

    def probabilities(self, nodes: Ints) -> Floats:
        """[node, class]"""
        own = self._core.learner.probabilities(nodes)
        if not (weight := self.weight):
            return own
        given = self._core.game.answers.chances(nodes)
        return np.where(np.isnan(given), own, mixture.mix(own, given, weight))

    def costs(self, nodes: Ints) -> Floats | None:
        """[node, class], or None if every mistake costs 1."""
        costs = self._core.game.costs
        return costs(nodes) if costs else None

    def answers(self, nodes: Ints, probabilities: Floats) -> Ints:
        """Those with the least expected cost. `probabilities` may lack the latest classes."""
        costs, classes = self.costs(nodes), probabilities.shape[1]
        return cheapest(probabilities, None if costs is None else costs[:, :classes])
