"""Checks on a log that came from outside, so that no event can crash or misindex a session.

They cannot tell whether its scores and credits were truly earned.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import Any

from cutwise.limits import Limits
from cutwise.log.events import (
    NAMELESS,
    Added,
    Cancelled,
    Charted,
    CheckDrawn,
    Corrected,
    Erased,
    Folded,
    Frozen,
    GraphSet,
    Labelled,
    Leased,
    Losses,
    Predicted,
    Refit,
    Released,
    Vote,
)
from cutwise.log.journal import Journal, opening
from cutwise.log.standings import OTHER_BASELINES
from cutwise.log.state import NONE, State
from cutwise.options import KINDS
from cutwise.schema import KIND, NUMBER, Column, RecordLayout
from cutwise.session.baseline import LiveAnswers
from cutwise.session.costs import LARGEST_COST
from cutwise.session.growth import check_limits, fixed_columns
from cutwise.session.settings import Settings

_LAST_TIME = 2e11  # a `datetime` ends soon after
_LARGEST = 1e12
_MOST_EXPERTS = 16
_ROUNDING = 1e-6


def admit(settings: Settings, journal: Journal, limits: Limits) -> None:
    """Raise a ValueError, or an error of Cutwise, unless a session could have written the log."""
    first, graph = opening(journal)
    log = _Log(settings, journal, State(settings.classes, first, graph), limits)
    for number, event in enumerate(journal.read(0)):
        in_place = event.number == number and (log.pages > 0) == isinstance(event, Frozen)
        if not (in_place and 0 <= event.time < _LAST_TIME and _FITS[type(event)](event, log)):
            raise ValueError(f"event {number} does not follow from those before it")
        if number:
            log.state.apply(event, journal)
    if log.pages:
        raise ValueError("the last check lacks answers")
    state = log.state
    # The graphs that it has left may be mere lists of ids.
    settings.check(state.graph.stored, state.setup.added_classes)
    answers = LiveAnswers(
        state.graph, settings.baseline, settings.classes, state.setup.added_classes
    )
    for event in journal.read(state.moved_at):
        if isinstance(event, Added):
            answers.check(event.attributes)


class _Log:
    """The log so far, and how many `pages` with how many `answers` its last check still owes."""

    def __init__(self, settings: Settings, journal: Journal, state: State, limits: Limits) -> None:
        self.settings, self.journal, self.state, self.limits = settings, journal, state, limits
        self.pages = self.answers = 0


def _graph(event: GraphSet, log: _Log) -> bool:
    state, settings, graph = log.state, log.settings, log.journal.graph(event.graph)
    before, experts = state.setup.added_classes, event.experts
    Settings.of(classes=(*settings.classes, *event.added_classes), rule=settings.rule)
    return (
        event.added_classes[: len(before)] == before
        and experts == state.setup.experts
        and 0 < len(experts) == len(set(experts) - set(OTHER_BASELINES)) <= _MOST_EXPERTS
        and event.K >= 0
        and _amounts(event.slack, event.changes, event.unanswered)
        and (
            event.graph == state.setup.graph
            or all(state.graph.nodes[node] in graph for node in state.known().tolist())
        )
    )


def _prediction(event: Predicted, log: _Log) -> bool:
    state, votes, answers, pair = log.state, event.votes, event.baselines, event.programs
    classes, experts = len(state.classes), len(state.setup.experts)
    short = len(OTHER_BASELINES) + (experts if votes is None else 0)
    return (
        state.is_unlabelled(event.node)
        and event.label in state.class_numbers
        and (votes is None or len(votes) == experts)
        and (answers is None or (len(answers) == short and answers[-1] is not None))
        and all(
            _is_vote(vote, classes)
            for vote in (event.strategy, event.probabilities, *(votes or ()), *(answers or ()))
        )
        and (event.costs is None or (len(event.costs) == classes and _costs(*event.costs)))
        and (event.mixed is None or [_is_vote(x, classes) for x in event.mixed] == [True] * 2)
        and (pair is None or (_chances([pair.q]) and _amounts(pair.gap_plus, pair.gap_minus)))
        and _amounts(event.audit or 0, event.loan, event.solves)
    )


def _label(event: Labelled, log: _Log) -> bool:
    state, number = log.state, event.prediction
    return (
        state.is_unlabelled(event.node)
        and event.label in state.class_numbers
        and (number is None or bool(state.pending_prediction(event.node, number, log.journal)))
        and _amounts(event.credit or 0, event.slack, event.batch)
    )


def _correction(event: Corrected, log: _Log) -> bool:
    state = log.state
    if state.label_of(event.node) == NONE:
        return False
    number = state.answered[state.graph.index(event.node)]
    (answered,) = [None] if number == NONE else log.journal.read(number, number + 1)
    return (
        event.answered == answered
        and (event.label is None or event.label in state.class_numbers)
        and _amounts(event.slack, event.batch)
    )


def _check(event: CheckDrawn, log: _Log) -> bool:
    state, size, known, limits = log.state, len(event.sample), event.known, event.limits
    named = [node for node in event.sample if node != NAMELESS]
    log.pages, log.answers = event.pages, event.nodes
    return (
        event.id == len(state.samples.checks) + 1
        and event.pages > 0
        and 0 < event.confidence < 1
        and (event.label is None or event.label in state.class_numbers)
        and 0 < size == len(event.answers) == len(event.places) == len(set(event.places))
        and len(set(named)) == len(named)
        and all(map(state.is_unlabelled, named))
        and _below(event.places, event.nodes)
        and _below(event.answers, len(state.classes))
        and (known is None or (len(known) == len(state.classes) and _amounts(*known)))
        and (
            event.error is None
            or (
                0 < event.error < 1
                and limits == sorted(limits)
                and limits[-1:] == [(size, event.nodes - size)]
                and _below((count for pair in limits for count in pair), event.nodes + 1)
            )
        )
    )


def _answers(event: Frozen, log: _Log) -> bool:
    log.pages -= 1
    log.answers -= len(event.nodes)
    chances = event.chances or []
    return (
        (log.pages > 0 or log.answers == 0)
        and len(event.nodes) == len(event.answers)
        and len(chances) == len(event.nodes) * (log.state.samples.checks[-1].label is not None)
        and _chances([0, *(each or 0 for each in chances)])
        and _below(event.answers, len(log.state.classes))
    )


def _erased(event: Erased, log: _Log) -> bool:
    return (
        _amounts(event.solves)
        and (event.undone is None or log.state.scores.nameless > 0)
        and all(_are_losses(lost, log) for lost in (event.losses, event.undone) if lost)
    )


def _are_losses(lost: Losses, log: _Log) -> bool:
    experts = len(log.state.setup.experts)
    counts = (lost.mistakes, lost.commonest_mistakes, lost.with_attributes, lost.with_model)
    return (
        len(lost.experts) == experts
        and (lost.baselines is None or len(lost.baselines) == experts + len(OTHER_BASELINES))
        and _chances([*counts, lost.expected_mistakes, lost.confidence])
        and _chances([*lost.experts, *(lost.baselines or ())])
        and _costs(lost.cost)
        and (lost.log_losses is None or (len(lost.log_losses) == 3 and _amounts(*lost.log_losses)))
    )


def _addition(event: Added, log: _Log) -> bool:
    graph, size, new = log.state.graph, len(event.sources), set(event.nodes)
    check_limits(event, graph, log.limits)
    pairs = [*zip(event.sources, event.targets, strict=True), *event.removed]
    if not all(kind in KINDS and width > 0 for kind, width in event.columns.values()):
        return False
    columns = graph.columns | {name: Column.empty(*each) for name, each in event.columns.items()}
    fixed = event.columns.keys() & fixed_columns(log.settings)
    return (
        len(new) == len(event.nodes)
        and not any(node in graph for node in new)
        and all(u != v for u, v in pairs)
        and all(node in new or node in graph for node in chain(*pairs, event.attributes))
        and len(event.weights) == size == len(event.times or event.weights)
        and all(event.weights)
        and len(event.kinds or ()) == size * any(graph.kinds)
        and all(event.kinds or ())
        and all(graph.columns[name].widens_to(columns[name].kind) for name in fixed)
        and all(
            columns[name].takes(value)
            for values in event.attributes.values()
            for name, value in values.items()
        )
        and _amounts(event.slack, event.gone)
        and (_records(event, layout) if (layout := graph.schema.records) else not event.records)
    )


def _fold(event: Folded, log: _Log) -> bool:
    """Only a record takes a label with it."""
    state = log.state
    labelled = (state.label_of(node) != NONE for node in event.left)
    return _amounts(event.slack) and bool(state.graph.schema.records or not any(labelled))


def _records(event: Added, layout: RecordLayout) -> bool:
    records = {node: row for node, row in event.attributes.items() if NUMBER in row}
    return (
        _amounts(*(event.records or [-1]))
        and not (
            event.removed or event.before or event.columns.keys() & {KIND, NUMBER, layout.time}
        )
        and event.attributes.keys() == set(event.nodes)
        and all(None not in (row[NUMBER], row.get(layout.time)) for row in records.values())
        and records.keys() >= set(event.sources)
        and layout.links.keys() >= set(event.kinds or ())
    )


_FITS: dict[type, Callable[[Any, _Log], bool]] = {
    GraphSet: _graph,
    Predicted: _prediction,
    Labelled: _label,
    Corrected: _correction,
    Leased: lambda event, log: event.node in log.state.pending and 0 <= event.expires < _LAST_TIME,
    Released: lambda event, log: event.node in log.state.leases,
    CheckDrawn: _check,
    Frozen: _answers,
    Cancelled: lambda event, log: 0 < event.check <= len(log.state.samples.checks),
    Erased: _erased,
    Added: _addition,
    Folded: _fold,
    Refit: lambda event, log: (event.until or 0) < event.number,
    Charted: lambda event, log: event.until == log.state.moved_at,
}


def _is_vote(vote: Vote, classes: int) -> bool:
    if isinstance(vote, list):
        return len(vote) == classes and _chances(vote)
    return vote is None or 0 <= vote < classes


def _chances(numbers: Sequence[float]) -> bool:
    return min(numbers) > -_ROUNDING and max(numbers) < 1 + _ROUNDING


def _amounts(*numbers: float) -> bool:
    return all(-_ROUNDING < number < _LARGEST for number in numbers)


def _costs(*numbers: float) -> bool:
    return all(0 <= number <= LARGEST_COST for number in numbers)


def _below(numbers: Iterable[int], stop: int) -> bool:
    return all(0 <= number < stop for number in numbers)
