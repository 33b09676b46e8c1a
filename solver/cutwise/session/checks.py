"""Checks: how many of today's answers are wrong, from a random sample of them."""

import numpy as np

from cutwise.arrays import Floats, Ints
from cutwise.errors import Conflict, InvalidInput
from cutwise.learner import blocks
from cutwise.log.events import CheckDrawn, Frozen
from cutwise.rules.draws import Purpose, generator
from cutwise.rules.sampling import head_limits, tolerated
from cutwise.session import decide
from cutwise.session.core import Core
from cutwise.session.results import Check
from cutwise.session.verdicts import Verdicts
from cutwise.values import as_count, as_number, shown

DEFAULT_CHECK_SIZE, DEFAULT_CONFIDENCE = 500, 0.95
PAGE = 2_000  # answers in one event


def draw(core: Core, size: int, error: float | None, confidence: float, blind: bool) -> Check:
    """Freeze the answers and draw the sample, for arguments that `checked_terms` has passed."""
    state, now, risk = core.state, core.clock(), 1 - confidence
    nodes, answers, doubts = _surest_first(core)
    count = len(nodes) if error is None else head_length(doubts, size, error, risk)
    size = min(size, count)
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
        known=known.tolist() if count == len(nodes) else None,
        blind=bool(blind),
    )
    pages = [
        Frozen(
            number=number,
            time=now,
            check=drawn.id,
            nodes=names(nodes[:count][start : start + PAGE]),
            answers=answers[:count][start : start + PAGE].tolist(),
        )
        for number, start in enumerate(starts, drawn.number + 1)
    ]
    core.commit([drawn, *pages])
    return described(drawn)


def verdicts(core: Core, id: int) -> Verdicts:
    state = core.state
    drawn = decide.check_with_id(state, id)
    departed = state.samples.departed[drawn.id - 1]
    labels = [departed.get(node, state.label_of(node)) for node in drawn.sample]
    missed = sum(label < 0 for label in departed.values())
    return Verdicts(drawn, state.classes, labels, core.journal.read, state.is_unlabelled, missed)


def _surest_first(core: Core) -> tuple[Ints, Ints, Floats]:
    """The nodes, the likeliest class of each, and the chance that it is wrong."""
    nodes = core.candidates()
    if not len(nodes):
        raise Conflict("Every node has a label, so there is no answer to check.")
    tables = map(core.learner.probabilities, blocks(nodes, len(core.state.classes)))
    found = [(table.argmax(axis=1), 1 - table.max(axis=1)) for table in tables]
    answers, doubts = map(np.concatenate, zip(*found, strict=True))
    order = np.argsort(doubts, kind="stable")
    return nodes[order], answers[order], doubts[order]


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
    size = min(size, len(doubts))
    expected = int((predicted <= (tolerated(size, error, risk) + 0.5) / size).sum())
    return min(len(doubts), max(expected, 2 * size, len(doubts) // 10))


def _share(name: str, value: float, example: str) -> float:
    if not 0 < as_number(value, option=name) < 1:
        raise InvalidInput(
            f"`{name}` is above 0 and below 1, not {shown(value)}. For {example}.", name
        )
    return float(value)


def described(drawn: CheckDrawn) -> Check:
    sample = list(filter(None, drawn.sample))
    return Check(drawn.id, drawn.error, drawn.confidence, drawn.nodes, sample, drawn.blind)
