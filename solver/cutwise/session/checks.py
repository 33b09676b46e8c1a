"""Checks: how many of today's answers are wrong, from a random sample of them."""

import numpy as np

from cutwise.arrays import Floats, Ints
from cutwise.errors import Conflict, InvalidInput
from cutwise.learner import blocks
from cutwise.log.events import Cancelled, CheckDrawn, Frozen
from cutwise.log.state import State
from cutwise.rules.draws import Purpose, generator
from cutwise.rules.sampling import head_limits, tolerated
from cutwise.session import decide
from cutwise.session.core import Core
from cutwise.session.results import Check
from cutwise.session.verdicts import Verdicts
from cutwise.values import Name, as_count, as_number, counted, shown

DEFAULT_CHECK_SIZE, DEFAULT_CONFIDENCE = 500, 0.95
PAGE = 2_000  # answers in one event


def draw(
    core: Core, size: int, error: float | None, confidence: float, blind: bool, label: Name | None
) -> Check:
    """Freeze the answers and draw the sample, for arguments that `checked_terms` has passed."""
    state, now, risk = core.state, core.clock(), 1 - confidence
    number = None if label is None else decide.class_number(state, label)
    if not (unlabelled := len(core.candidates())):
        raise Conflict("Every node has a label, so there is no answer to check.")
    if number is None:
        nodes, answers, chances = _surest_first(core)
        which = f"The session has {counted(len(nodes), 'answer')} to check"
    else:
        least = min(0.5, 1 - (error or 0))
        nodes, answers, chances = _likeliest_first(core, number, least)
        which = (
            f"The chance of {shown(state.classes[number])} is above {least:.3g} for "
            f"{counted(len(nodes), 'unlabelled node')}"
        )
    _check_size(size, len(nodes), which)
    count = len(nodes) if error is None else head_length(1 - chances, size, error, risk)
    if number is not None:  # no threshold can part equal chances
        count = int(np.count_nonzero(chances >= chances[count - 1]))
    nodes, answers, chances = nodes[:count], answers[:count], chances[:count]
    stream = generator(core.requested.seed, state.length, Purpose.CHECK)
    places = stream.choice(count, size, replace=False)
    labels = np.asarray(state.labels)[core.learner.among]
    known = np.bincount(labels[labels >= 0], minlength=len(state.classes))
    names, starts = state.graph.names, range(0, count, PAGE)
    drawn = CheckDrawn(
        number=state.length,
        time=now,
        id=len(state.samples.checks) + 1,
        error=error,
        confidence=confidence,
        nodes=count,
        pages=len(starts),
        sample=names(nodes[places]),
        places=places.tolist(),
        answers=answers[places].tolist(),
        limits=[] if error is None else head_limits(count, size, error, risk),
        known=known.tolist() if count == unlabelled else None,
        blind=bool(blind),
        label=None if number is None else state.classes[number],
    )
    pages = [
        Frozen(
            number=number,
            time=now,
            check=drawn.id,
            nodes=names(nodes[start : start + PAGE]),
            answers=answers[start : start + PAGE].tolist(),
            chances=None if label is None else chances[start : start + PAGE].tolist(),
        )
        for number, start in enumerate(starts, drawn.number + 1)
    ]
    core.commit([drawn, *pages])
    return described(state, drawn)


def cancel(core: Core, id: int) -> Check:
    state = core.state
    drawn = decide.check_with_id(state, id)
    if drawn.id not in state.samples.cancelled:
        core.commit([Cancelled(number=state.length, time=core.clock(), check=drawn.id)])
    return described(state, drawn)


def verdicts(core: Core, id: int) -> Verdicts:
    state = core.state
    drawn = decide.check_with_id(state, id)
    departed = state.samples.departed[drawn.id - 1]
    labels = [departed.get(node, state.label_of(node)) for node in drawn.sample]
    missed = sum(label < 0 for label in departed.values())
    earlier = [x.confidence for x in state.samples.checks[: id - 1] if x.label == drawn.label]
    past = missed, earlier, drawn.id in state.samples.cancelled
    return Verdicts(drawn, state.classes, labels, core.journal.read, state.is_unlabelled, *past)


def _surest_first(core: Core) -> tuple[Ints, Ints, Floats]:
    """The nodes, the answer for each, and the chance that it is right."""
    nodes, beliefs, found = core.candidates(), core.beliefs, []
    for block in blocks(nodes, len(core.state.classes)):
        answers = beliefs.answers(block, table := beliefs.probabilities(block))
        found.append((answers, table[np.arange(len(block)), answers]))
    answers, chances = map(np.concatenate, zip(*found, strict=True))
    order = np.argsort(-chances, kind="stable")
    return nodes[order], answers[order], chances[order]


def _likeliest_first(core: Core, label: int, least: float) -> tuple[Ints, Ints, Floats]:
    """The same for the nodes whose chance of a class is above `least`, with that as the answer."""
    nodes = core.candidates()
    tables = map(core.beliefs.probabilities, blocks(nodes, len(core.state.classes)))
    chances = np.concatenate([table[:, label] for table in tables])
    order = np.argsort(-chances, kind="stable")[: np.count_nonzero(chances > least)]
    return nodes[order], np.full(len(order), label), chances[order]


def _check_size(size: int, nodes: int, which: str) -> None:
    if not nodes:
        raise Conflict(f"{which}, so there is no answer to check. Review the queue instead.")
    if size >= nodes:
        smaller = f", or give a `size` well below {nodes:,}" if nodes > 1 else ""
        raise InvalidInput(
            f"{which}, so the sample would be every node, and leave none to accept. Label them "
            f"through the queue{smaller}.",
            "size",
        )


def checked_terms(
    size: int, error: float | None, confidence: float
) -> tuple[int, float | None, float]:
    """The arguments of `check`, or an error."""
    return (
        as_count(size, least=1, option="size"),
        None if error is None else _share("error", error, "5%, give 0.05"),
        _share("confidence", confidence, "95%, give 0.95"),
    )


def head_length(doubts: Floats, size: int, error: float, risk: float) -> int:
    """How many answers to sample from, given their rising chances of being wrong.

    A verdict on an answer that cannot be accepted is wasted, so this is the longest prefix that
    the learner expects to pass, unless that is very short.
    """
    predicted = np.cumsum(doubts) / np.arange(1, len(doubts) + 1)
    expected = int((predicted <= (tolerated(size, error, risk) + 0.5) / size).sum())
    return min(len(doubts), max(expected, 2 * size, len(doubts) // 10))


def _share(name: str, value: float, example: str) -> float:
    if not 0 < as_number(value, option=name) < 1:
        raise InvalidInput(
            f"`{name}` is above 0 and below 1, not {shown(value)}. For {example}.", name
        )
    return float(value)


def described(state: State, drawn: CheckDrawn) -> Check:
    sample, cancelled = list(filter(None, drawn.sample)), drawn.id in state.samples.cancelled
    terms = drawn.id, drawn.error, drawn.confidence, drawn.nodes
    return Check(*terms, sample, drawn.blind, drawn.label, cancelled)
