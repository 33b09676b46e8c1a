"""Playing a relaxation on one sequence, and turning that run into one predictor."""

import math
from dataclasses import dataclass

from cutwise.errors import InvalidInput
from cutwise.theory.games import Game, round_loss
from cutwise.theory.inputs import HistoryLike
from cutwise.theory.relaxation import Relaxation, checked_strategy, checked_value, game_of


@dataclass(frozen=True)
class Run:
    """`regret` is `loss` - `comparator_loss`: at most `bound`, if the relaxation is admissible."""

    strategies: list[float]
    """The chance of answering +1 in each round."""
    loss: float
    comparator_loss: float
    regret: float
    bound: float


def play(relaxation: Relaxation[Game], history: HistoryLike) -> Run:
    """Play the relaxation's strategy through these (point, label) pairs. Losses are expected ones.

    Limit: that of `check_admissible`, with a history for each round.
    """
    game = game_of(relaxation)
    past = game.checked(history)
    game.check_calls(len(past), "rounds", "Use a shorter history or a smaller game.")
    chances = [checked_strategy(relaxation, past[:t], point) for t, (point, _) in enumerate(past)]
    loss = math.fsum(round_loss(q, label) for q, (_, label) in zip(chances, past, strict=True))
    comparator = game.comparator_loss(past)
    return Run(chances, loss, comparator, loss - comparator, checked_value(relaxation, ()))


def online_to_batch(relaxation: Relaxation[Game], history: HistoryLike) -> list[float]:
    """For each point, the mean over a finished run's rounds of the chance of +1 there (15.4.2).

    If the rounds were drawn independently from one distribution, this predictor's expected loss on
    a new draw is within Rel(empty) / rounds of the best function's, on average over runs.

    Limit: that of `check_admissible`, with a history for each round and point.
    """
    game = game_of(relaxation)
    past = game.checked(history)
    if not game.repeat:
        raise InvalidInput("Independent draws repeat points, so the game must allow repeats.")
    if not past or len(past) < game.rounds:
        raise InvalidInput(
            f"The run must be finished and not empty, but it has {len(past)} of the game's "
            f"{game.rounds} rounds. Make the game as long as the history."
        )
    game.check_calls(len(past) * game.points, "strategies", "Use fewer rounds or points.")
    return [
        math.fsum(checked_strategy(relaxation, past[:t], point) for t in range(len(past)))
        / len(past)
        for point in range(game.points)
    ]
