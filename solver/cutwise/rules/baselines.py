"""The outer guard: follow the inner one for as long as no baseline is far ahead.

It is AdaHedge (de Rooij, van Erven, Grünwald and Koolen, 2014). With N baselines that lost L, a sum
of mixability gaps D and the temperature T, the potential is D - T ln(mean(exp(-L / T))). The
baselines' mixture loses no more in a round than that rises, and it is at most min(L) + D + T ln N.
"""

import math
from collections.abc import Callable, Sequence

from cutwise.log.events import Vote
from cutwise.log.standings import Standings
from cutwise.log.state import State
from cutwise.rules import mixture
from cutwise.rules.base import Advice, Costs, Move, Relaxation
from cutwise.rules.guard import Guard, cheapest

_RESERVE = 1e-9  # of the largest cost, so that rounding cannot overdraw the room


class BaselineGuard(Guard):
    """The rule `guarded`. `model` gives the answer of the user's model for a node."""

    def __init__(self, relaxation: Relaxation, eager: bool, model: Callable[[int], Vote]) -> None:
        super().__init__(relaxation, eager)
        self._model = model

    def moves(self, state: State, advice: Advice, nodes: Sequence[int], costs: Costs) -> list[Move]:
        books, given = state.scores.standings, list(map(self._model, nodes))
        mixed: dict[int, list[list[float]]] = {}
        if list in map(type, given):
            advice = _with_model(state, advice, dict(zip(nodes, given, strict=True)), mixed)
        moves, lead = super().moves(state, advice, nodes, costs), _least_room(books)
        for place, move in enumerate(moves):
            votes, inner, alone, model = move.votes or [], move.strategy, move.alone, given[place]
            stakes = costs[place] if costs else None
            if stakes and isinstance(model, list):
                model = cheapest(model, stakes)
            answers = [alone and _compact(alone), model, _compact(inner)]
            if lead < (max(stakes) if stakes else 1):
                move.strategy = guarded_strategy(books, [*votes, *answers], inner, stakes)
                move.overruled |= move.strategy is not inner
            if not self.relaxation.uses_votes:  # then the log needs them in the short form only
                move.votes, answers = None, [*map(_compact, votes), *answers]
            move.baselines, move.mixed = answers, mixed.get(nodes[place])
        return moves

    def leeway(self, state: State) -> float:
        # Neither the potential nor the allowance ever falls.
        return min(super().leeway(state), room(state.scores.standings))

    def slack(self, state: State) -> float:
        return super().slack(state) + max(0.0, state.ledger.excess)


def bound(books: Standings) -> float:
    """The bound on the regret against the best baseline, without slack."""
    return books.gap + books.temperature * math.log(len(books.losses)) + _allowance(books)


def room(books: Standings) -> float:
    """The potential and the allowance, less our losses."""
    weights = _weights(books)
    return _least_room(books) - books.temperature * math.log(sum(weights) / len(weights))


def overdraft(books: Standings) -> float:
    """The slack that late or corrected labels have caused. With it the regret can meet its bound
    exactly, so it is rounded up."""
    return _RESERVE * books.expected_cost - left if (left := room(books)) < 0 else 0.0


def guarded_strategy(
    books: Standings, votes: Sequence[Vote], inner: list[float], costs: list[float] | None = None
) -> list[float]:
    """The baselines' mixture, moved toward `inner` by no more than costs the room on any label."""
    weights, safe = _weights(books), [0.0] * len(inner)
    total, spare, step = sum(weights), room(books) - _allowance(books), 1.0
    for weight, vote in zip(weights, votes, strict=True):
        for label, chance in [(vote, 1.0)] if isinstance(vote, int) else enumerate(vote or inner):
            safe[label] += chance * weight / total
    for label, cost in enumerate(costs or [1.0] * len(inner)):
        # A label that costs more than any so far also raises the allowance.
        free = spare + _allowance(books, cost) - _RESERVE * max(books.largest_cost, cost)
        if (moved := safe[label] - inner[label]) > 1e-12 and cost:
            step = min(step, max(free, 0.0) / (cost * moved))
    if step == 1:
        return inner
    return [min(1.0, own + step * (wanted - own)) for own, wanted in zip(safe, inner, strict=True)]


def _with_model(
    state: State, advice: Advice, given: dict[int, Vote], mixed: dict[int, list[list[float]]]
) -> Advice:
    """Advice whose probabilities are mixed with the chances that are `given` for its nodes. It
    notes the two parts of each in `mixed`."""
    pending = len(state.pending)
    for (node, chances), (own, votes, alone) in zip(given.items(), advice, strict=True):
        pending += state.graph.nodes[node] not in state.pending
        if isinstance(chances, list):
            mixed[node], weight = [own, chances], mixture.weight(state.scores.standings, pending)
            own = [mixture.mix(*both, weight) for both in zip(own, chances, strict=True)]
        yield own, votes, alone


def _allowance(books: Standings, cost: float = 0.0) -> float:
    largest = max(books.largest_cost, cost)
    return 2 * largest + math.sqrt(largest * max(min(books.losses), 0.0)) / 2


def _least_room(books: Standings) -> float:
    """A quick lower bound: the soft minimum in the potential is never below the least loss."""
    return min(books.losses) + books.gap + _allowance(books) - books.expected_cost


def _weights(books: Standings) -> list[float]:
    least, temperature = min(books.losses), books.temperature or 1.0
    return [math.exp((least - loss) / temperature) for loss in books.losses]


def _compact(vote: list[float]) -> Vote:
    """A vote for one class alone is logged as that class's number."""
    return vote.index(1.0) if 1.0 in vote else vote
