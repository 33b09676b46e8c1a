"""A simulation of active learning: claim a batch, learn its labels, and claim again."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from cutwise.arrays import Ints, Mask
from cutwise.errors import InvalidInput
from cutwise.graph import Graph, selected
from cutwise.log.journal import opening
from cutwise.log.state import NONE, State
from cutwise.readers.frames import label_rows
from cutwise.replay.loop import Oracle, Row, Step, progressive_validation
from cutwise.replay.vote import NeighbourVote
from cutwise.rules.draws import unsigned
from cutwise.session import Session, Settings
from cutwise.session.decide import class_number
from cutwise.session.rows import checked_batch
from cutwise.values import LabelRows, Name, as_class, as_count, as_label_rows, counted, shown

LARGEST_BATCH = 50  # by default
MOST_POINTS = 10  # of a curve of accuracy
MOST_SCORED = 10_000  # nodes behind each of its points


@dataclass(frozen=True)
class Point:
    """The nodes found, or the accuracy, after `reviews`: by the queue and by two baselines."""

    reviews: int
    cutwise: float
    random: float
    vote: float


# It is called after each batch, with the number of reviews so far and the batch's rows.
_Measure: TypeAlias = Callable[[int, Sequence[Row]], Point | None]


@dataclass(frozen=True)
class Simulation:
    """`points` count the nodes of the class `find`, or without one give the accuracy.

    `candidates` had a label to be revealed, and `members` of them are of that class. `belief` is
    the mean probability that the reviewed nodes were given for it.
    """

    settings: Settings
    find: str | None
    history: int
    batch: int
    candidates: int
    members: int | None
    belief: float | None
    seconds_per_claim: float
    points: list[Point]

    @property
    def conclusion(self) -> str:
        last = self.points[-1]
        if self.find is None:
            return (
                f"With {counted(last.reviews, 'label')} of its own choice, Cutwise has "
                f"{last.cutwise:.1%} of the nodes right. With random ones it has "
                f"{last.random:.1%}, and the neighbour vote {last.vote:.1%}."
            )
        return (
            f"In {counted(last.reviews, 'review')}, Cutwise found {last.cutwise:,.0f} of the class "
            f"{shown(self.find)}. The neighbour vote found {last.vote:,.0f}, and random picks "
            f"would find {last.random:,.0f}."
        )


def rehearse(
    graph: Graph,
    rows: LabelRows,
    budget: int,
    *,
    find: Name | None = None,
    batch: int | None = None,
    history: int = 0,
    on_review: Callable[[int, int], None] | None = None,
    **settings: Any,
) -> Simulation:
    """Spend `budget` reviews on the nodes of `(node, label)` rows, under a session's `settings`.

    The first `history` rows are known from the start, and so are those outside `where`.
    The class to `find` is taken to be `rare`, unless the settings say otherwise.
    `on_review` is told how many are done, and of how many.
    """
    rows, history = as_label_rows(label_rows(rows, graph)), as_count(history, option="history")
    if find is not None and settings.get("rare") is None:
        classes = Settings.of(**settings).classes
        settings["rare"] = as_class(find) if as_class(find) in classes else None
    session = Session(graph, **settings)
    classes, empty = session.classes, State(session.classes, *opening(session.journal))
    truth, (names, nodes, labels) = np.full(len(graph), NONE), checked_batch(empty, rows)[0]
    truth[nodes] = labels
    known = (truth != NONE) & ~selected(graph, session.settings.where)
    known[[graph.index(node) for node, _ in rows[:history]]] = True
    pool = (truth != NONE) & ~known
    if not pool.any():
        raise InvalidInput("No label is left to be revealed. Give a shorter `history`.", "history")
    budget = min(as_count(budget, least=1, option="budget"), int(pool.sum()))
    if batch is None:
        batch = min(max(budget // 5, 1), LARGEST_BATCH)
    marks = [*range(0, budget, as_count(batch, least=1, option="batch")), budget][1:]
    label = None if find is None else class_number(empty, find)
    sought = None if label is None else classes[label]

    session.restrict_queue(pool)
    session.reveal_many(_rows(session, truth, known))
    oracle = Oracle({name: classes[each] for name, each in zip(names, labels, strict=True)}, sought)
    steps = [Step(claims=claims) for claims in np.diff(marks, prepend=0).tolist()]
    if label is None:
        measure = _accuracies(session, Session(graph, **settings), truth, known, marks)
    else:
        measure = _finds(session, truth, known, label)
    points, waits, believed = [], [], 0.0
    batches = progressive_validation(session, steps, oracle=oracle)
    for mark, claimed in zip(marks, batches, strict=True):
        waits.append(claimed.seconds)
        if on_review:
            on_review(mark, budget)
        if point := measure(mark, claimed.rows):
            points.append(point)
        if label is not None:
            believed += float(np.array(claimed.probabilities)[:, label].sum())
    return Simulation(
        settings=session.settings,
        find=sought,
        history=int(known.sum()),
        batch=batch,
        candidates=int(pool.sum()),
        members=None if label is None else int((truth[pool] == label).sum()),
        belief=None if label is None else believed / budget,
        seconds_per_claim=float(np.median(waits)),
        points=points,
    )


def _finds(session: Session, truth: Ints, known: Mask, label: int) -> _Measure:
    """Counts the members found so far, while the neighbour vote reviews as many of its own."""
    vote, rng = NeighbourVote(session.graph, truth == NONE), _generator(session)
    pool, members, known = (truth != NONE) & ~known, truth == label, known.copy()
    found = 0

    def measure(reviews: int, rows: Sequence[Row]) -> Point:
        nonlocal found
        found += sum(name == session.classes[label] for _, name in rows)
        left = rng.permutation(np.flatnonzero(pool & ~known))  # so that ties fall at random
        shares = vote.shares(np.where(known, members, NONE), 2)[left, 1]
        known[left[np.argsort(-shares, kind="stable")[: len(rows)]]] = True
        by_chance = reviews * float(members[pool].mean())
        return Point(reviews, found, by_chance, int(members[pool & known].sum()))

    return measure


def _accuracies(
    session: Session, other: Session, truth: Ints, known: Mask, marks: list[int]
) -> _Measure:
    """Scores some of the `marks`, beside `other` and the neighbour vote on as many random labels.

    A node whose label was revealed counts as right.
    """
    vote, rng = NeighbourVote(session.graph, truth == NONE), _generator(session)
    pool, known = np.flatnonzero((truth != NONE) & ~known), known.copy()
    scored, at_random = rng.permutation(pool)[:MOST_SCORED], rng.permutation(pool)
    measured = marks[:: -math.ceil(len(marks) / MOST_POINTS)]

    def accuracy(of: Session) -> float:
        beliefs, index = of.scores(of.live.names(scored)), of.live.index
        return 1 - sum(x.label != of.classes[truth[index(x.node)]] for x in beliefs) / len(scored)

    def measure(reviews: int, rows: Sequence[Row]) -> Point | None:
        if reviews not in measured:
            return None
        known[at_random[:reviews]] = True
        other.reveal_many(_rows(other, truth, known))
        voted = vote.shares(np.where(known, truth, NONE), len(other.classes)).argmax(axis=1)
        by_vote = float((known | (voted == truth))[scored].mean())
        return Point(reviews, accuracy(session), accuracy(other), by_vote)

    return measure


def _rows(session: Session, truth: Ints, which: Mask) -> list[Row]:
    names = session.live.names(np.flatnonzero(which))
    return [(name, session.classes[each]) for name, each in zip(names, truth[which], strict=True)]


def _generator(session: Session) -> np.random.Generator:
    return np.random.default_rng(unsigned(session.settings.seed))
