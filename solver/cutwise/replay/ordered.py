"""A replay of labels in a given order, and the scores of any replay."""

import time
from array import array
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numba.core.event import TimingListener, install_listener

from cutwise.errors import InvalidInput
from cutwise.graph import Graph
from cutwise.readers.frames import label_rows
from cutwise.replay.evaluation import Evaluation, Rounds, evaluate
from cutwise.replay.loop import Row, Step, progressive_validation
from cutwise.replay.sources import SourceScores, compare_sources
from cutwise.session import Session
from cutwise.session.results import RegretReport
from cutwise.session.settings import Settings
from cutwise.values import LabelRows, as_class, as_label_rows


@dataclass(frozen=True)
class Replay:
    """`overruled` counts the rounds in which the guard stepped in.

    `seconds` is for the rounds alone, without loading, compiling or the report. `sources`
    has the scores on the "graph" alone, the "attributes" alone and "both", if they were compared.
    """

    settings: Settings
    report: RegretReport
    evaluation: Evaluation
    calibration_error: float | None
    overruled: int
    seconds: float
    sources: dict[str, SourceScores] | None = None

    def as_dict(self) -> dict[str, Any]:
        """The regret report with the other figures beside its fields, ready for JSON."""
        return {
            **asdict(self.report),
            **asdict(self.evaluation),
            "calibration_error": self.calibration_error,
            "overruled": self.overruled,
            "seconds": self.seconds,
            "settings": self.settings.stored(),
            "sources": self.sources and {name: asdict(each) for name, each in self.sources.items()},
        }


def replay(
    session: Session,
    rows: LabelRows,
    on_round: Callable[[int], None] | None = None,
    draws: int = 0,
    compare: bool = False,
) -> Replay:
    """Play `(node, label)` rows on a session. `on_round` is told how many have been played.

    With `compare`, a graph that has attributes is also played without them, and without its edges.
    """
    rows = as_label_rows(label_rows(rows, session.graph))
    if not rows:
        raise InvalidInput("There is no labelled node to play.")
    known = session.labels() if compare and session.graph.attributes else None
    rounds, overruled, seconds = play(session, session.graph, [Step(rows=rows)], on_round)
    return Replay(
        session.settings,
        session.regret(draws),
        evaluate(session.graph, session.classes, rounds, session.settings.rule),
        session.calibration_error(),
        overruled,
        seconds,
        None if known is None else compare_sources(session, known, rounds),
    )


def play(
    session: Session,
    graph: Graph,
    steps: Iterable[Step],
    on_round: Callable[[int], None] | None,
    delay: float = 0.0,
) -> tuple[Rounds, int, float]:
    """The steps' rounds with nodes numbered as in `graph`, those overruled, and the seconds."""
    rows, answers, probabilities, overruled = list[Row](), list[str](), array("d"), 0
    began = time.perf_counter()
    with install_listener("numba:compiler_lock", TimingListener()) as compiling:
        for batch in progressive_validation(session, steps, delay):
            rows += batch.rows
            answers += batch.answers
            overruled += batch.overruled
            for each in batch.probabilities:
                probabilities.fromlist(each)
            if on_round:
                on_round(len(rows))
    seconds = time.perf_counter() - began - (compiling.duration if compiling.done else 0)
    numbers = {name: i for i, name in enumerate(session.classes)}
    rounds = Rounds(
        nodes=np.array([graph.index(node) for node, _ in rows]),
        truth=np.array([numbers[as_class(label)] for _, label in rows]),
        answers=np.array([numbers[answer] for answer in answers]),
        probabilities=np.asarray(probabilities).reshape(len(rows), -1),
    )
    return rounds, overruled, seconds
