"""Compiling ahead of time, so that no round waits for it."""

from functools import cache

import numpy as np

from cutwise import programs
from cutwise.datasets import payments
from cutwise.learner.parameters import TIMING
from cutwise.learner.warm import warmed_up
from cutwise.readers import Graph
from cutwise.rules import experts
from cutwise.selection import Selector
from cutwise.session import Session
from cutwise.session.settings import Settings


def warm_up(settings: Settings | None = None) -> None:
    """Compile or load what any session needs, or what these resolved settings do on any graph."""
    if settings is None:
        _warm_everything()
        return
    learner = warmed_up(attributes=False)
    Selector(learner).batch(None, np.empty(0, np.int64), 1)
    if settings.comparator == "experts":
        experts.warm_up(len(learner.EXPERTS))
    if settings.comparator == "laplacian":
        programs.warm_up()


@cache
def _warm_everything() -> None:
    learner = warmed_up(attributes=True)
    Selector(learner).batch(None, np.empty(0, np.int64), 1)
    experts.warm_up(len(learner.EXPERTS))
    programs.warm_up()
    _use_times()
    _use_records()


def _use_times() -> None:
    nodes = np.arange(TIMING.first_fit + 1)
    edges = {"source": nodes, "target": np.roll(nodes, 1), "time": nodes}
    session = Session(Graph.from_edges(edges, time="time"), classes=(0, 1), seed=0)
    session.reveal_many({node: node % 2 for node in nodes[1:].tolist()})
    session.predict(0)


def _use_records() -> None:
    table = payments(200)
    history, later = table[:-2], table[-2:]
    session = Session.from_records(
        history, ["card", "device"], "time", "id", "label", "label_time", seed=0
    )
    first, second = session.add_records(later)["node"].to_pylist()
    session.queue()
    session.reveal(first, session.classes[1])
    session.explain(second)
    session.claim()
