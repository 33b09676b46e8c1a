"""Progressive validation: the one loop in which a session predicts nodes before it learns them."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from cutwise.session import Prediction, Session
from cutwise.session.advice import BLOCK
from cutwise.values import Name

Row: TypeAlias = tuple[Name, Name]  # a node and its true class


class Step(NamedTuple):
    """What happens at one `time`, in the order of the other fields."""

    time: float = 0.0
    change: Callable[[], object] | None = None  # adds to the session's graph
    history: Sequence[Row] = ()  # labels that are revealed without a prediction
    rows: Sequence[Row] = ()  # nodes that are predicted, and whose labels follow
    claims: int = 0  # the number of nodes that the queue chooses for the oracle


class Oracle(NamedTuple):
    """The reviewer in active learning. The queue looks for the class `find`, if there is one."""

    labels: Mapping[str, str]
    find: str | None = None


class Batch(NamedTuple):
    """Some rounds, with what the session answered in each, and the `seconds` that it took."""

    rows: Sequence[Row]
    answers: list[str]
    probabilities: list[list[float]]
    overruled: int
    seconds: float


def progressive_validation(
    session: Session,
    steps: Iterable[Step],
    delay: float = 0.0,
    oracle: Oracle | None = None,
) -> Iterator[Batch]:
    """Take the steps, which are in order of time, and yield their rounds a batch at a time.

    Args:
        delay: the time from a node's step to its label, be that history or a round's. A late
            label is revealed before the first step after its time, or else at the end. Without
            `delay`, each row's label is revealed before the next row is predicted.
        oracle: labels the nodes that the steps claim.
    """
    size = 8 if session.always_solves else BLOCK  # small batches keep a progress bar moving
    late = deque[tuple[float, Sequence[Row]]]()  # labels by their time

    def reveal_until(now: float) -> None:
        due: list[Row] = []
        while late and late[0][0] < now:
            due += late.popleft()[1]
        if session.requested.window:  # a node that has left takes no label
            due = [row for row in due if row[0] in session.live]
        if due:
            session.reveal_many(due)

    for step in steps:
        reveal_until(step.time)
        if step.change:
            step.change()
        if delay:
            late.append((step.time + delay, step.history))
        elif step.history:
            session.reveal_many(step.history)
        for batch in _predictions(session, step, size, not delay, oracle):
            if delay:
                late.append((step.time + delay, batch.rows))
            yield batch
    reveal_until(math.inf)


def _predictions(
    session: Session, step: Step, size: int, reveal: bool, oracle: Oracle | None
) -> Iterator[Batch]:
    """Predict a step's rows and then its claims, and with `reveal` give their labels too."""
    for start in range(0, len(step.rows), size):
        rows, began = step.rows[start : start + size], time.perf_counter()
        if reveal:
            played = session.play(rows)
            answers, chances = [x.label for x in played], [x.probabilities for x in played]
            overruled = sum(x.overruled for x in played)
            yield Batch(rows, answers, chances, overruled, time.perf_counter() - began)
        else:
            yield _batch(rows, session.predict_many([node for node, _ in rows]), began)
    if step.claims:
        assert oracle is not None
        began = time.perf_counter()
        made = [lease.prediction for lease in session.claim(oracle.find, step.claims)]
        batch = _batch([(x.node, oracle.labels[x.node]) for x in made], made, began)
        if reveal:
            session.reveal_many(batch.rows)
        yield batch


def _batch(rows: Sequence[Row], made: list[Prediction], began: float) -> Batch:
    answers, chances = [str(x.label) for x in made], [[*x.probabilities.values()] for x in made]
    return Batch(
        rows, answers, chances, sum(x.overruled for x in made), time.perf_counter() - began
    )
