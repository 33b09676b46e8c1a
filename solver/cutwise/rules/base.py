"""What rules and relaxations are, and the rule that plays a relaxation as it stands."""

from collections.abc import Iterator, Sequence
from typing import Protocol, TypeAlias

import msgspec

from cutwise.arrays import Floats
from cutwise.log.events import Predicted, SolvedPair, Vote
from cutwise.log.state import State

Votes: TypeAlias = list[list[float]]  # [expert][class]
Costs: TypeAlias = list[list[float]] | None  # [node][class], or None if every mistake costs 1
# The learner, as a rule sees it: for each node in turn its probabilities, the experts' votes, and
# the vote of a model on attributes alone. A rule that reads none of it spares the learner its work.
Advice: TypeAlias = Iterator[tuple[list[float], Votes, list[float] | None]]


class Move(msgspec.Struct, gc=False):
    """A rule's part of a `Predicted` event."""

    strategy: list[float]
    probabilities: list[float]
    votes: Votes | None
    pair: SolvedPair | None
    overruled: bool = False
    audit: float | None = None
    loan: float = 0.0
    alone: list[float] | None = None  # the vote on attributes, for the outer guard
    baselines: list[Vote] | None = None
    mixed: list[list[float]] | None = None


class Answer(msgspec.Struct, gc=False):
    """A new label, the prediction that it answers, and whether nothing changed in between."""

    label: int
    prediction: Predicted
    fresh: bool


class Settlement(msgspec.Struct, frozen=True, gc=False):
    """A new label's credit, or None if an audit is to find it, and the slack that it costs."""

    credit: float | None
    slack: float


class Relaxation(Protocol):
    """A potential whose fall, the credit, pays for the loss of its safe strategy."""

    uses_votes: bool
    unscored: Settlement  # for a label that answers no prediction

    def safe(
        self, state: State, node: int, votes: Votes | None
    ) -> tuple[list[float], SolvedPair | None]:
        """The safe strategy, and the programs that it came from."""

    def settle(self, state: State, answers: Sequence[Answer]) -> list[Settlement]:
        """The credits for new labels, which come in this order."""

    def credits(self, state: State, chances: Floats) -> Floats | None:
        """The credits for a run, from the votes for its labels [round, expert], if it earns any."""

    def audit(self, state: State) -> float | None:
        """The credit for all labels that have none, or None if there are no such labels."""

    def start(self, state: State) -> float:
        """A bound on the potential before any label."""

    def carried(self, state: State) -> float:
        """What the rounds so far can add to the regret once the ledger starts again."""


class Rule:
    """It plays the relaxation's safe strategy in every round: `paper`, `minimax` and `experts`.

    The guards are its subclasses. A rule only decides, and never changes the state.
    """

    def __init__(self, relaxation: Relaxation) -> None:
        self.relaxation = relaxation

    def moves(self, state: State, advice: Advice, nodes: Sequence[int], costs: Costs) -> list[Move]:
        """A move for each of several different nodes, all of which become pending."""
        moves = []
        for node in nodes:
            votes = next(advice)[1] if self.relaxation.uses_votes else None
            strategy, pair = self.relaxation.safe(state, node, votes)
            moves.append(Move(strategy, strategy, votes, pair))
        return moves

    def settle(self, state: State, answers: Sequence[Answer]) -> list[Settlement]:
        # A stale strategy was safe for other labels. It loses at most 1, and no credit is negative.
        pairs = zip(answers, self.relaxation.settle(state, answers), strict=True)
        return [each if answer.fresh else Settlement(each.credit, 1.0) for answer, each in pairs]

    def leeway(self, state: State) -> float:
        """No guard steps in while this, less the learner's mistakes from now on, is 1 or more."""
        return 0.0

    def allowance(self, state: State) -> float:
        """How far losses may run ahead of credits."""
        return 0.0

    def slack(self, state: State) -> float:
        """What corrections, late labels and changes of the graph have added to the guarantee."""
        return state.ledger.slack
