"""Plays many rounds whose labels are all at hand, and logs just what `predict` and `reveal` would.

The learner never depends on the rule, so it takes a block of rounds in one kernel call, and the
rule then follows it through the block. Each answer is made before its own label is learned.
"""

from collections.abc import Callable, Sequence

from cutwise.arrays import Floats
from cutwise.learner.walks import Learner
from cutwise.log.events import Event, Labelled, Predicted
from cutwise.log.journal import Journal
from cutwise.log.state import State
from cutwise.rules.base import Answer
from cutwise.session import decide
from cutwise.session.game import Game

BLOCK = 512


class _Assessed:
    """Stands in for the learner as it was before one round's label."""

    def __init__(self, probabilities: Floats, votes: Floats) -> None:
        self._found = probabilities, votes

    def assess(self, node: int) -> tuple[Floats, Floats]:
        return self._found


def play_block(
    state: State,
    game: Game,
    learner: Learner,
    journal: Journal,
    rounds: Sequence[tuple[int, int]],
    seed: int,
    clock: Callable[[], float],
) -> list[Predicted]:
    """Play (node, label) rounds of different unlabelled nodes.

    If this raises, the learner may be ahead of the log.
    """

    def commit(*events: Event) -> None:
        journal.append(events)
        for event in events:
            state.apply(event, journal.graph)

    probabilities, votes = learner.play(*zip(*rounds, strict=True))
    beliefs, choices = probabilities.tolist(), probabilities.argmax(axis=1).tolist()
    listed = votes.tolist() if game.rule.relaxation.uses_votes else [None] * len(rounds)
    played = []
    for i, (node, label) in enumerate(rounds):
        now = clock()
        if state.graph.nodes[node] not in state.pending and game.rule.follows_learner(state):
            made, labelled = _free_round(
                state, game, node, label, choices[i], beliefs[i], listed[i], now
            )
            commit(made, labelled)
        else:
            if fresh := state.fresh_prediction(node):
                made = fresh
            else:
                then = _Assessed(probabilities[i], votes[i])
                (made,) = decide.predictions(state, game, then, [node], False, seed, now)
                commit(made)
            commit(*decide.new_labels(state, game, [(node, label)], now))
        played.append(made)
    return played


def _free_round(
    state: State,
    game: Game,
    node: int,
    label: int,
    choice: int,
    probabilities: list[float],
    votes: list[list[float]] | None,
    now: float,
) -> tuple[Predicted, Labelled]:
    """The usual round, in which the learner's choice stands: nothing is solved, lent or drawn."""
    name, number = state.graph.nodes[node], state.length
    strategy = [0.0] * len(probabilities)
    strategy[choice] = 1.0
    made = Predicted(
        number=number,
        time=now,
        node=name,
        label=state.classes[choice],
        strategy=strategy,
        probabilities=probabilities,
        evidence=state.evidence(node),
        overruled=False,
        commonest=state.commonest(),
        votes=votes,
        programs=None,
        direct=False,
        audit=None,
        loan=0.0,
        solves=0,
    )
    ((credit, slack),) = game.rule.relaxation.settle(state, [Answer(label, made, True)])
    return made, Labelled(
        number=number + 1,
        time=now,
        node=name,
        label=state.classes[label],
        prediction=number,
        credit=credit,
        slack=slack,
    )
