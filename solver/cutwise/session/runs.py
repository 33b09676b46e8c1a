"""Rounds in which no guard can step in, decided many at a time.

Their events are exactly those that `decide` would give round by round.
"""

from itertools import count, repeat, takewhile
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cutwise.arrays import Floats
from cutwise.log.events import Labelled, Losses, Predicted
from cutwise.log.ledger import Run
from cutwise.log.standings import OTHER_BASELINES
from cutwise.log.state import State
from cutwise.session.game import Game
from cutwise.session.rows import Rows

SHORTEST = 8  # rounds; fewer are quicker one by one
_MARGIN = 1e-6  # for the rounding of the books


class Advised(NamedTuple):
    """Rounds, with what the learner said before each label."""

    rows: Rows
    probabilities: Floats  # [round, class]
    votes: Floats  # [round, expert, class]
    times: Floats  # [round, 2] of the prediction and of the label

    def between(self, start: int, stop: int) -> "Advised":
        return Advised(self.rows.between(start, stop), *(each[start:stop] for each in self[1:]))


def spare_mistakes(state: State, game: Game) -> float:
    """How many a run can make before its last round. Below 0, none can begin."""
    if game.costs or state.graph.columns:  # then there are baselines beside the experts
        return -1.0
    return game.rule.leeway(state) - 1 - _MARGIN


def length(state: State, game: Game, rounds: Advised, start: int) -> int:
    """How many of the rounds from `start` on make a run."""
    rows, spare = rounds.rows, spare_mistakes(state, game)
    if spare < 0 or not state.is_untouched(rows.names[start]):
        return 0
    mistakes = (rounds.probabilities[start:-1].argmax(axis=1) != rows.labels[start:-1]).cumsum()
    free = 1 + int(mistakes.searchsorted(spare, "right"))
    if state.pending or state.leases or state.samples.holding:
        return len(list(takewhile(state.is_untouched, rows.names[start : start + free])))
    return free


def decide(
    state: State, game: Game, rounds: Advised, learner: str, reviewer: str | None
) -> tuple[list[Predicted], list[Labelled], Run]:
    """The events and the losses of a run. `learner` is the version that gave the advice."""
    (names, nodes, labels), probabilities, votes, times = rounds
    classes, relaxation = state.classes, game.rule.relaxation
    answers, chances = probabilities.argmax(axis=1), votes[np.arange(len(nodes)), :, labels]
    given = labels[:, None] == np.arange(len(classes))
    commonest = (state.class_counts + given.cumsum(axis=0) - given).argmax(axis=1)
    credits = relaxation.credits(state, np.ascontiguousarray(chances))
    # Rounds share these one-hot lists, which saves allocating and collecting one for each.
    sure = np.fromiter(np.eye(len(classes)).tolist(), object)
    rows = zip(
        count(state.length, 2),
        times[:, 0].tolist(),
        names,
        answers.tolist(),
        sure[answers].tolist(),
        probabilities.tolist(),
        state.components.have_labels(nodes, in_turn=True).tolist(),
        commonest.tolist(),
        _listed(votes, sure) if relaxation.uses_votes else repeat(None),
        repeat(()) if relaxation.uses_votes else _listed(votes, np.arange(len(classes))),
    )
    predictions = [
        Predicted(
            number=number,
            time=now,
            node=node,
            label=classes[answer],
            strategy=strategy,
            probabilities=beliefs,
            evidence=evidence,
            overruled=False,
            commonest=classes[usual],
            votes=in_full,
            programs=None,
            direct=False,
            audit=None,
            loan=0.0,
            solves=0,
            learner=learner,
            baselines=[*in_short, None, None, answer],
        )
        for number, now, node, answer, strategy, beliefs, evidence, usual, in_full, in_short in rows
    ]
    earned = repeat(None) if credits is None else credits.tolist()
    labelled = [
        Labelled(
            number=number + 1,
            time=now,
            node=node,
            label=classes[label],
            prediction=number,
            credit=credit,
            slack=0.0,
            reviewer=reviewer,
        )
        for number, now, node, label, credit in zip(
            count(state.length, 2), times[:, 1].tolist(), names, labels.tolist(), earned
        )
    ]
    losses = _losses(labels, answers, commonest, probabilities, chances)
    return predictions, labelled, Run(nodes, labels, answers, losses, credits)


def _losses(labels: Any, answers: Any, commonest: Any, probabilities: Any, chances: Any) -> Losses:
    """`losses_of` each round. `chances` are the experts' votes for its label, [round, expert]."""
    wrong, never = answers != labels, np.zeros_like(labels)
    by_expert = list(1.0 - chances.T)
    return Losses(
        mistakes=wrong,
        expected_mistakes=wrong,
        commonest_mistakes=commonest != labels,
        confidence=probabilities.max(axis=1),
        right=~wrong,
        experts=by_expert,
        # Neither attributes nor a model has an answer in a run, so they lose what the learner does.
        baselines=by_expert + [wrong] * len(OTHER_BASELINES),
        with_attributes=never,
        with_model=never,
    )


def _listed(votes: Floats, forms: NDArray[Any]) -> list[list[Any]]:
    """The votes as lists, with `forms[c]` in the place of each vote for the class c alone."""
    listed: list[list[Any]] = forms[votes.argmax(axis=2)].tolist()
    split = (votes != 1.0).all(axis=2)
    for (row, expert), vote in zip(np.argwhere(split).tolist(), votes[split].tolist(), strict=True):
        listed[row][expert] = vote
    return listed
