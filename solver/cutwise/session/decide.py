"""Commands become events. Nothing here changes a session, so a failure leaves no trace."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import cast

import numpy as np

from cutwise.errors import Conflict, InvalidInput
from cutwise.graph import Graph
from cutwise.live import LiveGraph
from cutwise.log.events import CheckDrawn, Corrected, GraphSet, Labelled, Predicted
from cutwise.log.journal import Journal
from cutwise.log.state import NONE, State
from cutwise.rules.base import Advice, Answer
from cutwise.rules.draws import draw_class
from cutwise.rules.experts import ExponentialWeights
from cutwise.rules.playout import AUDIT_SOLVES, PAIR_SOLVES
from cutwise.session.conflicts import LabelStands, NodeHeld
from cutwise.session.game import Game
from cutwise.session.settings import Settings
from cutwise.values import Name, as_class, as_count, as_text, counted, shown

# A changed label moves our loss and the potential by at most 1 each.
CORRECTION_SLACK = 2.0


def unlabelled(state: State, node: Name) -> int:
    """The index of a node that can still be predicted."""
    index = state.graph.index(node)
    if state.labels[index] != NONE:
        raise _standing(state, index, None, "Withdraw it to predict the node again.")
    return index


def class_number(state: State, label: Name) -> int:
    number = state.class_numbers.get(label if type(label) is str else as_class(label))
    if number is None:
        known = ", ".join(map(shown, state.classes))
        raise InvalidInput(f"{shown(label)} is not a class of this session. Use one of {known}.")
    return number


def predictions(
    state: State,
    game: Game,
    advice: Advice,
    learner: str,
    nodes: Sequence[int],
    with_programs: bool,
    now: float,
) -> list[Predicted]:
    """New predictions for different unlabelled nodes. `learner` is the version behind `advice`."""
    events: list[Predicted] = []
    commonest = state.commonest()
    costs = game.costs(np.array(nodes)).tolist() if game.costs else None
    for place, move in enumerate(game.rule.moves(state, advice, nodes, costs)):
        node = nodes[place]
        pair = move.pair or (game.playouts.pair(state, node) if with_programs else None)
        events.append(
            Predicted(
                number=state.length + place,
                time=now,
                node=state.graph.name(node),
                label=state.classes[draw_class(move.strategy, game.seed, state.changes, node)],
                strategy=move.strategy,
                probabilities=move.probabilities,
                evidence=state.components.has_label(node),
                overruled=move.overruled,
                commonest=commonest,
                votes=move.votes,
                programs=pair,
                direct=move.pair is not None,
                audit=move.audit,
                loan=move.loan,
                solves=PAIR_SOLVES * (pair is not None) + AUDIT_SOLVES * (move.audit is not None),
                learner=learner,
                baselines=move.baselines,
                costs=costs and costs[place],
                mixed=move.mixed,
            )
        )
    return events


def new_labels(
    state: State,
    game: Game,
    nodes: Sequence[str],
    labels: Sequence[int],
    answering: Mapping[str, Predicted],
    first: int,
    now: float,
    batch: int = 1,
    reviewer: str | None = None,
    times: Sequence[float | None] = (),
) -> list[Labelled]:
    """First labels for different nodes. `answering` has the predictions that some of them score."""
    scored, answers = list(map(answering.get, nodes)), []
    for place, made in enumerate(scored):
        if made:
            answers.append(Answer(labels[place], made, place == 0 and state.is_fresh(made)))
    settled, events = iter(game.rule.settle(state, answers)), []
    for place, made in enumerate(scored):
        settlement = next(settled) if made else game.rule.relaxation.unscored
        events.append(
            Labelled(
                number=first + place,
                time=now,
                node=nodes[place],
                label=state.classes[labels[place]],
                prediction=made.number if made else None,
                credit=settlement.credit,
                slack=settlement.slack,
                batch=batch,
                reviewer=reviewer,
                known=times[place] if times else None,
            )
        )
    return events


def answered(state: State, journal: Journal, name: str, number: int | None) -> dict[str, Predicted]:
    """For `new_labels`: a node's prediction with this number, or else its latest."""
    if number is None:
        return state.pending
    if isinstance(number, Integral) and (
        made := state.pending_prediction(name, int(number), journal)
    ):
        return {name: made}
    raise InvalidInput(
        f"No prediction {shown(number)} is pending for the node {shown(name)}. "
        "Give the `id` of one that is, or leave `prediction` out."
    )


def correction(
    state: State,
    journal: Journal,
    node: int,
    label: int,
    number: int,
    now: float,
    batch: int = 1,
    reviewer: str | None = None,
    known: float | None = None,
) -> Corrected:
    """Replace a known label, or withdraw it with NONE."""
    answered = None
    if (at := state.answered[node]) != NONE:
        (answered,) = journal.read(at, at + 1)
    return Corrected(
        number=number,
        time=now,
        node=state.graph.nodes[node],
        label=None if label == NONE else state.classes[label],
        answered=cast(Predicted | None, answered),
        slack=CORRECTION_SLACK,
        batch=batch,
        reviewer=reviewer,
        known=known,
    )


def check_label(state: State, node: int, label: Name, way_out: str) -> None:
    """Refuse unless the node has this label."""
    if state.labels[node] != (given := class_number(state, label)):
        raise _standing(state, node, state.classes[given], way_out)


def _standing(state: State, node: int, expected: str | None, way_out: str) -> LabelStands:
    label = None if state.labels[node] == NONE else state.classes[state.labels[node]]
    return LabelStands(state.graph.nodes[node], label, state.author(node), expected, way_out)


def reviewer_name(reviewer: Name | None) -> str | None:
    return None if reviewer is None else as_text(reviewer, "`reviewer`")


def check_free(state: State, nodes: Iterable[str], reviewer: str | None, now: float) -> None:
    """Refuse a label on a node that another reviewer holds. That takes both of their names."""
    if reviewer is None:
        return
    for lease in filter(None, map(state.leases.get, nodes)):
        if lease.expires > now and lease.reviewer not in (None, reviewer):
            raise NodeHeld(lease, "Take another, or set `force` to label it all the same.")


def move(state: State, game: Game, settings: Settings, graph: Graph, now: float) -> GraphSet:
    if graph.attributes.schema.records != state.graph.schema.records:
        raise Conflict(
            "A session on records moves only to a graph of records with the same links, time and "
            "id, and no other session moves to one. Start a new session on that graph."
        )
    known = state.known()
    lost = known[LiveGraph(graph).places_of(state.graph)[known] == NONE]
    if len(lost):
        raise Conflict(
            f"The new graph lacks {counted(len(lost), 'labelled node')}, such as "
            f"{shown(state.graph.nodes[lost[0]])}. Add them to it, or withdraw their labels."
        )
    return restart(state, game, settings, graph, now)


def new_class(state: State, game: Game, settings: Settings, name: str, now: float) -> GraphSet:
    if settings.rule in ("paper", "minimax"):
        raise InvalidInput(
            f"The rule {settings.rule} takes exactly two classes. Start a session under the rule "
            "guarded, and give it these labels.",
            "rule",
        )
    return restart(state, game, settings, state.graph.stored, now, name)


def restart(
    state: State, game: Game, settings: Settings, graph: Graph, now: float, *new_classes: str
) -> GraphSet:
    """Start the ledger again, with a bound on the regret of earlier rounds as its slack."""
    relaxation = ExponentialWeights() if new_classes else game.rule.relaxation
    slack, setup = relaxation.carried(state), state.setup
    added = (*setup.added_classes, *new_classes)
    return settings.on(graph, state.length, now, slack, setup.experts, added)


def check_with_id(state: State, id: int) -> CheckDrawn:
    checks = state.samples.checks
    if as_count(id, "A check's id", 1) > len(checks):
        raise InvalidInput(
            f"There is no check {shown(id)}: the session has {counted(len(checks), 'check')}. "
            "Give the `id` of one."
        )
    return checks[id - 1]


def listed(nodes: Iterable[Name]) -> Iterable[Name]:
    if isinstance(nodes, str):
        raise InvalidInput(f"Give a list of ids, not the one text {shown(nodes)}.")
    return nodes
