"""Turns events and state, which number the nodes and classes, into results that name them."""

from collections.abc import Iterator
from datetime import UTC, datetime

import numpy as np

from cutwise.arrays import Ints
from cutwise.learner import RecordLearner, blocks
from cutwise.log.events import Leased, Predicted, SolvedPair
from cutwise.log.state import NONE, State
from cutwise.session.core import Core
from cutwise.session.results import (
    Belief,
    Explanation,
    Lease,
    Outcome,
    Prediction,
    ProgramValues,
    Reason,
)


def prediction(
    state: State,
    event: Predicted,
    calibrated: bool,
    pair: SolvedPair | None = None,
    peek: bool = False,
) -> Prediction:
    classes = state.classes
    values = None
    if pair := pair or event.programs:
        gap = max(pair.gap_plus, pair.gap_minus)
        values = ProgramValues(pair.val_plus, pair.val_minus, pair.q, gap, pair.solver)
    return Prediction(
        None if peek else event.number,
        event.node,
        None if peek else event.label,
        dict(zip(classes, event.strategy, strict=True)),
        event.strategy[1] if len(classes) == 2 else None,
        dict(zip(classes, event.probabilities, strict=True)),
        event.evidence,
        event.overruled,
        values,
        calibrated,
    )


def outcome(state: State, node: int, changed: bool) -> Outcome:
    label, drawn = state.labels[node], state.drawn[node]
    return Outcome(
        state.graph.name(node),
        None if label == NONE else state.classes[label],
        drawn != NONE,
        None if drawn == NONE else drawn == label,
        changed,
        state.author(node),
    )


def lease(state: State, event: Leased, calibrated: bool) -> Lease:
    latest = prediction(state, state.pending[event.node], calibrated)
    return Lease(event.node, datetime.fromtimestamp(event.expires, UTC), event.reviewer, latest)


def beliefs(core: Core, nodes: Ints) -> Iterator[Belief]:
    state, classes, calibrated = core.state, core.state.classes, core.learner.calibrated
    for block in blocks(nodes, len(classes)):
        table = core.beliefs.probabilities(block)
        answers = core.beliefs.answers(block, table).tolist()
        for node, answer, row in zip(block.tolist(), answers, table.tolist(), strict=True):
            yield Belief(
                state.graph.nodes[node],
                classes[answer],
                dict(zip(classes, row, strict=True)),
                state.components.has_label(node),
                calibrated,
            )


def explanation(core: Core, node: int, limit: int) -> Explanation:
    state, learner, names = core.state, core.learner, core.state.graph.nodes
    (belief,) = beliefs(core, np.array([node]))
    reasons = [
        Reason(
            names[each.node],
            state.classes[each.label],
            each.share,
            each.supports,
            [names[step] for step in each.path],
        )
        for each in learner.explain(node, limit)
    ]
    weights = learner.weigh(node, limit)
    facts = (
        learner.facts(node, state.classes, weights) if isinstance(learner, RecordLearner) else []
    )
    return Explanation(**vars(belief), reasons=reasons, weights=weights, facts=facts)
