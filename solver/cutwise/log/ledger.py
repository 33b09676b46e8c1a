"""The running sums behind the regret report."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import msgspec
import numpy as np

from cutwise.arrays import Floats, Ints
from cutwise.errors import CutwiseError
from cutwise.log.events import Losses, Predicted, Vote

_BINS = 10
OTHER_BASELINES = ("attributes alone", "baseline", "learner")


@dataclass(frozen=True)
class CalibrationBin:
    """Rounds whose likeliest class had a like probability, and how often that class was true."""

    rounds: int
    confidence: float
    accuracy: float


class Run(NamedTuple):
    """Rounds in a row that the learner answered unguarded: what their events hold, as arrays."""

    nodes: Ints
    labels: Ints
    answers: Ints
    commonest: Ints
    confidence: Floats
    chances: Floats  # [round, expert] each one's vote for the label
    credits: Floats | None  # None where the experts are not the comparator


class Scores(msgspec.Struct):
    """How the predictions fared against the labels as they now stand, on every graph so far."""

    expert_losses: list[float]
    rounds: int = 0
    mistakes: int = 0
    expected_mistakes: float = 0.0
    commonest_mistakes: int = 0
    solves: int = 0
    nameless: int = 0  # rounds whose nodes were erased
    bin_rounds: list[int] = msgspec.field(default_factory=lambda: [0] * _BINS)
    bin_right: list[int] = msgspec.field(default_factory=lambda: [0] * _BINS)
    bin_confidence: list[float] = msgspec.field(default_factory=lambda: [0.0] * _BINS)

    def count(self, prediction: Predicted, name: str, label: int, times: int = 1) -> None:
        """Score a round whose true class is `name`, number `label`; -1 `times` takes it back."""
        self.rounds += times
        self.mistakes += times * (prediction.label != name)
        self.expected_mistakes += times * (1.0 - prediction.strategy[label])
        self.commonest_mistakes += times * (prediction.commonest != name)
        if prediction.votes is not None:
            losses = self.expert_losses
            if len(prediction.votes) != len(losses):
                raise CutwiseError(
                    f"Event {prediction.number} has the votes of {len(prediction.votes)} experts, "
                    f"but its log names {len(losses)}. Restore a backup."
                )
            for expert, vote in enumerate(prediction.votes):
                losses[expert] += times * (1.0 - vote[label])
        confidence = max(prediction.probabilities)
        place = min(int(confidence * _BINS), _BINS - 1)
        self.bin_rounds[place] += times
        self.bin_right[place] += times * (prediction.probabilities.index(confidence) == label)
        self.bin_confidence[place] += times * confidence

    def count_run(self, run: Run) -> None:
        """As `count` for each round, bit for bit."""
        wrong = run.answers != run.labels
        self.rounds += len(wrong)
        self.mistakes += int(wrong.sum())
        self.expected_mistakes = added_in_turn(self.expected_mistakes, wrong)
        self.commonest_mistakes += int((run.commonest != run.labels).sum())
        if run.credits is not None:
            self.expert_losses = added_in_turn(self.expert_losses, 1.0 - run.chances)
        places = np.minimum((run.confidence * _BINS).astype(int), _BINS - 1)
        binned = places[:, None] == np.arange(_BINS)
        self.bin_rounds = (self.bin_rounds + binned.sum(axis=0)).tolist()
        self.bin_right = (self.bin_right + binned[~wrong].sum(axis=0)).tolist()
        self.bin_confidence = added_in_turn(self.bin_confidence, binned * run.confidence[:, None])

    def add(self, losses: Losses) -> None:
        """Score a round whose node was erased."""
        self.rounds += 1
        self.nameless += 1
        self.mistakes += losses.mistakes
        self.expected_mistakes += losses.expected_mistakes
        self.commonest_mistakes += losses.commonest_mistakes
        self.expert_losses = _summed(self.expert_losses, losses.experts)
        place = min(int(losses.confidence * _BINS), _BINS - 1)
        self.bin_rounds[place] += 1
        self.bin_right[place] += losses.right
        self.bin_confidence[place] += losses.confidence

    def calibration(self) -> list[CalibrationBin]:
        """The bins, of ten equal ones, that hold a round."""
        bins = zip(self.bin_rounds, self.bin_confidence, self.bin_right, strict=True)
        return [CalibrationBin(n, total / n, right / n) for n, total, right in bins if n]

    def calibration_error(self) -> float | None:
        if not self.rounds:
            return None
        gaps = (each.rounds * abs(each.confidence - each.accuracy) for each in self.calibration())
        return sum(gaps) / self.rounds


class Standings(msgspec.Struct):
    """The outer guard's books: the rounds that it played, scored as the labels now stand."""

    losses: list[float]  # the experts', and then those of OTHER_BASELINES
    rounds: int = 0
    expected_mistakes: float = 0.0
    commonest_mistakes: int = 0
    with_attributes: int = 0  # rounds in which that baseline had an answer
    with_model: int = 0

    def count(self, prediction: Predicted, name: str, label: int, times: int = 1) -> None:
        """As `Scores.count`. A baseline with no answer loses what the inner guard does."""
        if (answers := prediction.baselines) is None:
            return
        self.rounds += times
        self.expected_mistakes += times * (1.0 - prediction.strategy[label])
        if prediction.commonest != name:
            self.commonest_mistakes += times
        if answers[-3] is not None:
            self.with_attributes += times
        if answers[-2] is not None:
            self.with_model += times
        losses, inner, place = self.losses, answers[-1], 0
        for vote in prediction.votes or ():
            losses[place] += times * (1.0 - vote[label])
            place += 1
        for answer in answers:
            if answer is None:
                answer = inner
            if answer != label:
                losses[place] += times * (1.0 - answer[label]) if type(answer) is list else times
            place += 1

    def count_run(self, run: Run) -> None:
        """As `Scores.count_run`. In a run, neither attributes nor a model has an answer."""
        wrong = run.answers != run.labels
        self.rounds += len(wrong)
        self.expected_mistakes = added_in_turn(self.expected_mistakes, wrong)
        self.commonest_mistakes += int((run.commonest != run.labels).sum())
        losses = np.column_stack([1.0 - run.chances, *[wrong] * len(OTHER_BASELINES)])
        self.losses = added_in_turn(self.losses, losses)

    def add(self, losses: Losses) -> None:
        """As `Scores.add`."""
        if losses.baselines is not None:
            self.rounds += 1
            self.expected_mistakes += losses.expected_mistakes
            self.commonest_mistakes += losses.commonest_mistakes
            self.with_attributes += losses.with_attributes
            self.with_model += losses.with_model
            self.losses = _summed(self.losses, losses.baselines)


def losses_of(prediction: Predicted, name: str, label: int, experts: int) -> Losses:
    """What `count` adds to both books for a round."""
    scores, books = Scores([0.0] * experts), Standings([0.0] * (experts + len(OTHER_BASELINES)))
    scores.count(prediction, name, label)
    books.count(prediction, name, label)
    return Losses(
        mistakes=scores.mistakes,
        expected_mistakes=scores.expected_mistakes,
        commonest_mistakes=scores.commonest_mistakes,
        confidence=sum(scores.bin_confidence),
        right=any(scores.bin_right),
        experts=scores.expert_losses,
        baselines=books.losses if books.rounds else None,
        with_attributes=books.with_attributes,
        with_model=books.with_model,
    )


def added_in_turn(start: float | list[float], rows: Any) -> Any:
    """With the rounding of a loop, which `sum` does not have."""
    return np.concatenate([[start], rows]).cumsum(axis=0)[-1].tolist()


def _summed(these: list[float], those: list[float]) -> list[float]:
    return [one + other for one, other in zip(these, those, strict=True)]


def loss_of(vote: Vote, label: int) -> float:
    return 1.0 - vote[label] if type(vote) is list else float(vote != label)


class Ledger(msgspec.Struct):
    """What was earned, lent and lost on the current graph. A correction adds slack only."""

    slack: float = 0.0  # without loans and overdraft
    most_pending: int = 0
    credits: float = 0.0
    loans: float = 0.0
    losses: float = 0.0  # of the inner guard's strategies
    excess: float = 0.0  # what the outer guard's lost beyond those

    @property
    def lead(self) -> float:
        return self.credits + self.loans - self.losses


def allowance(nodes: int, rounds: int) -> float:
    """How far the guard lets losses run ahead of credits."""
    return math.sqrt(nodes + rounds) / 2
