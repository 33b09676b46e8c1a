"""The running sums behind the regret report.

Every round reaches them as `Losses` through `Scores.enter`, whether it is played singly or in bulk,
corrected, erased, or read from the log again.
"""

import math
import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple, Self

import msgspec
import numpy as np

from cutwise.arrays import Floats, Ints
from cutwise.errors import CutwiseError
from cutwise.log.events import Losses, Predicted, Vote
from cutwise.log.standings import Standings

_BINS = 10
_FEW = 50  # rounds, which are summed more quickly one by one than as arrays
LEAST_CHANCE = 1e-10  # a log loss takes no chance as smaller, so that it stays finite


@dataclass(frozen=True)
class CalibrationBin:
    """Rounds whose likeliest class had a like probability, and how often that class was true."""

    rounds: int
    confidence: float
    accuracy: float


class Run(NamedTuple):
    """Consecutive rounds in which no guard stepped in, with their events' fields as arrays."""

    nodes: Ints
    labels: Ints
    answers: Ints
    losses: Losses  # with an array over the rounds in place of each number
    credits: Floats | None  # None where the experts are not the comparator


class Scores(msgspec.Struct):
    """How the predictions fared against the labels as they now stand, on every graph so far."""

    expert_losses: list[float]
    standings: Standings
    rounds: int = 0
    mistakes: int = 0
    expected_mistakes: float = 0.0
    commonest_mistakes: int = 0
    cost: float = 0.0  # of the mistakes
    solves: int = 0
    nameless: int = 0  # rounds whose nodes were erased, or have left
    unanswered: int = 0  # nodes that left the graph with a prediction and no label
    bin_rounds: list[int] = msgspec.field(default_factory=lambda: [0] * _BINS)
    bin_right: list[int] = msgspec.field(default_factory=lambda: [0] * _BINS)
    bin_confidence: list[float] = msgspec.field(default_factory=lambda: [0.0] * _BINS)

    @classmethod
    def empty(cls, experts: int) -> Self:
        return cls([0.0] * experts, Standings.empty(experts))

    def enter(self, lost: Losses, plus: Callable[[Any, Any], Any] = operator.add) -> None:
        """Add a round's losses to the sums.

        `plus` is `operator.sub` to take a round back, or `added_in_turn` for arrays over rounds.
        """
        if plus is added_in_turn:
            rounds, bins = _binned(lost.confidence)
        else:
            rounds, bins = 1, [(min(int(lost.confidence * _BINS), _BINS - 1), 1)]
        self.rounds = plus(self.rounds, rounds)
        self.mistakes = plus(self.mistakes, lost.mistakes)
        self.expected_mistakes = plus(self.expected_mistakes, lost.expected_mistakes)
        self.commonest_mistakes = plus(self.commonest_mistakes, lost.commonest_mistakes)
        self.cost = plus(self.cost, lost.cost * lost.mistakes)
        self.expert_losses = list(map(plus, self.expert_losses, lost.experts))
        for place, inside in bins:
            self.bin_rounds[place] = plus(self.bin_rounds[place], inside)
            self.bin_right[place] = plus(self.bin_right[place], inside * lost.right)
            self.bin_confidence[place] = plus(self.bin_confidence[place], inside * lost.confidence)
        if lost.baselines is not None:
            self.standings.enter(lost, rounds, plus)

    def enter_all(self, rounds: Iterable[Losses]) -> None:
        """`enter` each in turn."""
        for _, alike in groupby(rounds, lambda x: (x.baselines is None, x.log_losses is None)):
            if len(some := list(alike)) < _FEW:
                for lost in some:
                    self.enter(lost)
            else:
                columns = zip(*map(msgspec.structs.astuple, some), strict=True)
                arrays: list[Any] = [None if x[0] is None else np.array(x).T for x in columns]
                self.enter(Losses(*arrays), added_in_turn)

    def calibration(self) -> list[CalibrationBin]:
        """The bins, of ten equal ones, that hold a round."""
        bins = zip(self.bin_rounds, self.bin_confidence, self.bin_right, strict=True)
        return [CalibrationBin(n, total / n, right / n) for n, total, right in bins if n]

    def calibration_error(self) -> float | None:
        if not self.rounds:
            return None
        gaps = (each.rounds * abs(each.confidence - each.accuracy) for each in self.calibration())
        return sum(gaps) / self.rounds


def losses_of(prediction: Predicted, name: str, label: int, experts: int) -> Losses:
    """The losses of a round whose true class is called `name` and has the number `label`."""
    votes, answers = prediction.votes, prediction.baselines
    by_expert = [] if votes is None else [1.0 - vote[label] for vote in votes]
    if votes is not None and len(votes) != experts:
        raise CutwiseError(
            f"Event {prediction.number} has the votes of {len(votes)} experts, "
            f"but its log names {experts}. Restore a backup."
        )
    baselines, attributes, model = None, None, None
    if answers is not None:
        attributes, model, inner = answers[-3:]
        baselines, inner_loss = by_expert.copy(), loss_of(inner, label)
        for answer in answers:
            if type(answer) is int:
                baselines.append(0.0 if answer == label else 1.0)
            else:  # a baseline with no answer loses what the inner guard does
                baselines.append(inner_loss if answer is None else loss_of(answer, label))
    if baselines and prediction.format > 5:  # they are the comparator once a class is added
        by_expert = baselines[:experts]
    confidence, log_losses = max(prediction.probabilities), None
    if prediction.mixed:
        each = prediction.probabilities, *prediction.mixed
        log_losses = [-math.log(max(chances[label], LEAST_CHANCE)) for chances in each]
    return Losses(
        mistakes=int(prediction.label != name),
        expected_mistakes=1.0 - prediction.strategy[label],
        commonest_mistakes=int(prediction.commonest != name),
        confidence=confidence,
        right=prediction.probabilities.index(confidence) == label,
        experts=by_expert or [0.0] * experts,
        baselines=baselines,
        with_attributes=int(attributes is not None),
        with_model=int(model is not None),
        cost=prediction.costs[label] if prediction.costs else 1.0,
        log_losses=log_losses,
    )


def added_in_turn(start: float, amounts: Any) -> Any:
    """Add one amount after another, so that a run is rounded exactly as single rounds are.

    NumPy's `sum` adds pairwise, which rounds differently. A count's amounts are all 0 or 1.
    """
    if isinstance(start, int):
        return start + int(np.count_nonzero(amounts))
    return float(np.add.accumulate(np.concatenate(([start], amounts)))[-1])


def _binned(confidence: Any) -> tuple[Any, list[tuple[int, Any]]]:
    """For a run, a 1 for each round, and each occupied calibration bin with its rounds' mask."""
    places = np.minimum((confidence * _BINS).astype(int), _BINS - 1)
    return np.ones_like(places), [(place, places == place) for place in set(places.tolist())]


def loss_of(vote: Vote, label: int) -> float:
    return 1.0 - vote[label] if type(vote) is list else float(vote != label)


class Ledger(msgspec.Struct):
    """The inner guard's account on the current graph. A correction only adds slack to it."""

    slack: float = 0.0  # without loans and overdraft
    most_pending: int = 0
    credits: float = 0.0
    loans: float = 0.0
    losses: float = 0.0  # of the inner guard's strategies
    excess: float = 0.0  # by how much the outer guard's strategies lost more than those

    @property
    def lead(self) -> float:
        return self.credits + self.loans - self.losses
