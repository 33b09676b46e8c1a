"""The books of the guarantees against baselines, in mistakes or else in the session's costs."""

import math
from collections.abc import Callable
from typing import Any, Self

import msgspec
import numpy as np

from cutwise.arrays import Floats
from cutwise.jit import bare, part
from cutwise.log.events import Losses

OTHER_BASELINES = ("attributes alone", "baseline", "learner")


class Standings(msgspec.Struct):
    """They leave out the rounds of logs that predate the outer guard."""

    losses: list[float]  # the experts', and then those of OTHER_BASELINES
    rounds: int = 0
    expected_mistakes: float = 0.0
    expected_cost: float = 0.0
    commonest_cost: float = 0.0
    with_attributes: int = 0  # rounds in which that baseline had an answer
    with_model: int = 0
    largest_cost: float = 0.0  # among the true classes so far
    gap: float = 0.0  # AdaHedge's sum of mixability gaps
    # Of the rounds in which the user's model gave chances: the session's, the learner's and its.
    log_losses: tuple[float, ...] = (0.0, 0.0, 0.0)
    with_chances: int = 0

    @classmethod
    def empty(cls, experts: int) -> Self:
        return cls([0.0] * (experts + len(OTHER_BASELINES)))

    @property
    def temperature(self) -> float:
        """The weights are exp(-loss / temperature). It never falls while no label is withdrawn."""
        return _temperature(self.gap, self.largest_cost, len(self.losses))

    def enter(self, lost: Losses, rounds: Any, plus: Callable[[Any, Any], Any]) -> None:
        """As `Scores.enter` does."""
        assert lost.baselines is not None
        before, earlier, cost = self.losses, self.rounds, lost.cost
        paid = [cost * each for each in lost.baselines]
        self.losses = list(map(plus, before, paid))
        self.rounds = plus(earlier, rounds)
        self.expected_mistakes = plus(self.expected_mistakes, lost.expected_mistakes)
        self.expected_cost = plus(self.expected_cost, cost * lost.expected_mistakes)
        self.commonest_cost = plus(self.commonest_cost, cost * lost.commonest_mistakes)
        self.with_attributes = plus(self.with_attributes, lost.with_attributes)
        self.with_model = plus(self.with_model, lost.with_model)
        if lost.log_losses is not None:
            self.log_losses = tuple(map(plus, self.log_losses, lost.log_losses))
            self.with_chances = plus(self.with_chances, rounds)
        if self.rounds < earlier:  # any sum of gaps gives a true bound, so it is only kept in range
            most = self.largest_cost * math.sqrt(self.rounds * math.log(len(before))) / 2
            self.gap = min(self.gap, most)
            return
        if type(rounds) is int and min(paid) == max(paid):
            self.largest_cost = max(self.largest_cost, cost)
        else:
            costs = cost * rounds  # one for each, as `rounds` is 1 or an array of ones
            table = np.array([*paid, costs], np.float64).reshape(len(paid) + 1, -1)
            self.gap, self.largest_cost = _gap_after(
                np.array(before), table, self.gap, self.largest_cost
            )


@part
def _temperature(gap: float, cost: float, baselines: int) -> float:
    """AdaHedge's, with the largest gap that the next round can add counted in ahead of time."""
    return math.hypot(gap, cost * math.sqrt(math.log(baselines)) / 2) / math.log(baselines)


@part
def _soft_minimum(losses: Floats, temperature: float) -> float:
    least, total = losses[0], 0.0
    for loss in losses:
        least = min(least, loss)
    for loss in losses:
        total += math.exp((least - loss) / temperature)
    return float(least - temperature * math.log(total))


@bare
def _gap_after(losses: Floats, rounds: Floats, gap: float, largest: float) -> tuple[float, float]:
    """Add each round to `losses`, and to `gap` by how much its weighted mean passes the rise of the
    soft minimum. `rounds` is [baseline, round], with their costs in one more row."""
    for paid in rounds.T:
        # Until some round has cost anything, the weights are even at any temperature.
        temperature = _temperature(gap, largest or paid[-1], len(losses))
        before, mean, agreed = _soft_minimum(losses, temperature), 0.0, True
        for i in range(len(losses)):
            mean += paid[i] * math.exp((before - losses[i]) / temperature)
            losses[i] += paid[i]
            agreed &= paid[i] == paid[0]
        if not agreed:
            gap += max(0.0, mean - (_soft_minimum(losses, temperature) - before))
        largest = max(largest, paid[-1])
    return gap, largest
