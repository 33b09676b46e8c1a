"""The inner guard: follow the learner for as long as a relaxation's credits pay for it."""

import math
from collections.abc import Sequence

from cutwise.log.state import State
from cutwise.rules.base import Advice, Answer, Costs, Move, Relaxation, Rule, Settlement


class Guard(Rule):
    """With `eager`, the safe strategy is worked out in every round, needed or not."""

    def __init__(self, relaxation: Relaxation, eager: bool) -> None:
        super().__init__(relaxation)
        self._eager = eager

    def moves(self, state: State, advice: Advice, nodes: Sequence[int], costs: Costs) -> list[Move]:
        relaxation, ledger = self.relaxation, state.ledger
        # It counts all mistakes alike, so with costs it only keeps its books.
        room = math.inf if costs else self._room(state)
        audit = relaxation.audit(state) if room < 1 or self._eager else None
        room += audit or 0.0
        pending, loans = len(state.pending), ledger.loans
        moves = []
        for place, node in enumerate(nodes):
            # Each pending prediction but one may have spent room that the guard saw as free. Up
            # to that much is lent, or one unlucky batch would shut the learner out for good.
            loan = 0.0
            if room < 1:
                pending += state.graph.nodes[node] not in state.pending
                loan = max(0.0, min(1 - room, max(ledger.most_pending, pending) - 1 - loans))
                room = 1.0 if loan == 1 - room else room + loan
                loans += loan

            probabilities, votes, alone = next(advice)
            choice = cheapest(probabilities, costs[place] if costs else None)
            strategy = [0.0] * len(probabilities)
            strategy[choice] = 1.0
            pair, overruled = None, False
            if room < 1 or self._eager:
                safe, pair = relaxation.safe(state, node, votes)
                if overruled := max(room, 0.0) < 1 - safe[choice]:
                    strategy = _toward(safe, choice, max(room, 0.0))
            moves.append(Move(strategy, probabilities, votes, pair, overruled, audit, loan, alone))
            audit = None
        return moves

    def settle(self, state: State, answers: Sequence[Answer]) -> list[Settlement]:
        return self.relaxation.settle(state, answers)

    def leeway(self, state: State) -> float:
        return 0.0 if self._eager else self._room(state)

    def allowance(self, state: State) -> float:
        return math.sqrt(len(state.graph) + state.scores.rounds) / 2

    def slack(self, state: State) -> float:
        ledger = state.ledger
        overdraft = max(0.0, -self._room(state))
        return ledger.slack + ledger.loans + overdraft

    def _room(self, state: State) -> float:
        return state.ledger.lead + self.allowance(state)


def cheapest(chances: list[float], costs: list[float] | None) -> int:
    """The answer with the least expected cost. Where nothing is at stake, it is the likeliest."""
    stakes = costs and [chance * cost for chance, cost in zip(chances, costs, strict=True)]
    stakes = stakes if stakes and any(stakes) else chances
    return stakes.index(max(stakes))


def _toward(safe: list[float], choice: int, room: float) -> list[float]:
    """Move `room` of the mass to `choice`, so that no label costs more than that on top."""
    kept = 1 - room / (1 - safe[choice])
    strategy = [kept * chance for chance in safe]
    strategy[choice] = min(1.0, safe[choice] + room)
    return strategy
