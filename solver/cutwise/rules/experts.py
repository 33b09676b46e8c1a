"""Exponential weights with no rate to choose, for any number of classes.

With losses L and m rounds to go, the potential is the least value over r > 0 of
log(sum(exp(-r L))) / r + r m / 8.
"""

import math
from collections.abc import Sequence

import numpy as np

from cutwise.arrays import Floats
from cutwise.jit import direct, kernel
from cutwise.log.state import State
from cutwise.rules.base import Answer, Settlement, Votes


@kernel()
def _best_rate(losses: Floats, remaining: int) -> float:
    """The root of r^2 m / 8 = the mixture's entropy, by Newton's method inside a bracket."""
    least = losses.min()
    low, high = 0.0, math.sqrt(8 * math.log(len(losses)) / remaining)
    rate = high
    for _ in range(100):
        total = mean = square = 0.0
        for loss in losses:
            behind = loss - least
            weight = math.exp(-rate * behind)
            total += weight
            mean += weight * behind
            square += weight * behind * behind
        mean /= total
        excess = rate * rate * remaining / 8 - math.log(total) - rate * mean
        step = excess / (rate * (remaining / 4 + square / total - mean * mean))
        if abs(step) <= 1e-12 * rate:
            break
        if excess > 0:
            high = rate
        else:
            low = rate
        rate = rate - step if low < rate - step < high else (low + high) / 2
    return rate


@kernel()
def potential(losses: Floats, remaining: int) -> float:
    """The relaxation's value: minus the least loss once no round remains."""
    least = float(losses.min())
    if remaining == 0 or len(losses) == 1:
        return -least
    rate = _best_rate(losses, remaining)
    total = 0.0
    for loss in losses:
        total += math.exp(-rate * (loss - least))
    return math.log(total) / rate + rate * remaining / 8 - least


@kernel()
def _falls(losses: Floats, remaining: int, chances: Floats, falls: Floats) -> None:
    """Add to `losses` rounds with these votes for their labels, and note the potential's `falls`.

    To return a new array would take longer than one round does.
    """
    before = potential(losses, remaining)
    for i in range(len(chances)):
        for expert in range(len(losses)):
            losses[expert] += 1.0 - chances[i, expert]
        after = potential(losses, remaining - i - 1)
        falls[i], before = before - after, after


_direct_falls = direct(_falls)


def mixture(losses: Floats, remaining: int) -> Floats:
    """The weight of each expert in the next of `remaining` rounds."""
    rate = _best_rate(losses, remaining) if len(losses) > 1 else 0.0
    weights: Floats = np.exp(-rate * (losses - losses.min()))
    return weights / float(weights.sum())


def warm_up(experts: int) -> None:
    _falls(np.zeros(experts), 1, np.zeros((1, experts)), np.zeros(1))
    mixture(np.zeros(experts), 1)


class ExponentialWeights:
    """The relaxation over the session's experts; the horizon is the number of nodes."""

    uses_votes = True
    unscored = Settlement(0.0, 0.0)

    def safe(self, state: State, node: int, votes: Votes | None) -> tuple[list[float], None]:
        assert votes is not None
        weights = mixture(np.array(state.scores.expert_losses), _remaining(state))
        strategy = weights @ np.array(votes)
        return (strategy / strategy.sum()).tolist(), None

    def settle(self, state: State, answers: Sequence[Answer]) -> list[Settlement]:
        settlements, places, chances = [self.unscored] * len(answers), [], []
        for place, answer in enumerate(answers):
            if votes := answer.prediction.votes:
                places.append(place)
                chances.append([vote[answer.label] for vote in votes])
        if places:
            for at, credit in enumerate(self.credits(state, np.array(chances)).tolist()):
                settlements[places[at]] = Settlement(credit, 0.0)
        return settlements

    def credits(self, state: State, chances: Floats) -> Floats:
        falls = np.empty(len(chances))
        _direct_falls(np.array(state.scores.expert_losses), _remaining(state), chances, falls)
        return falls

    def audit(self, state: State) -> None:
        return None

    def start(self, state: State) -> float:
        return math.sqrt(len(state.graph) * math.log(len(state.setup.experts)) / 2)

    def carried(self, state: State) -> float:
        # The experts keep their losses, so the potential starts again below start - least loss.
        return max(0.0, state.scores.expected_mistakes - min(state.scores.expert_losses))


def _remaining(state: State) -> int:
    return len(state.graph) - state.scores.rounds + state.scores.nameless
