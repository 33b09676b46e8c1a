"""Compiling ahead of time, so that no round waits for it."""

import atexit
from contextlib import suppress
from functools import cache
from importlib import import_module
from threading import Event, Thread, current_thread

import numpy as np
from numba.core import event

from cutwise import programs
from cutwise.datasets import payments
from cutwise.learner import Options, RecordLearner
from cutwise.learner.parameters import TIMING
from cutwise.learner.warm import warmed_up
from cutwise.readers import Graph
from cutwise.rules import experts
from cutwise.selection import Selector
from cutwise.session import Session

# Two threads that import one package at the same time can each get half of it.
_IMPORTED_LATE = "cvxpy", "scipy.stats", "sklearn.feature_extraction.text"


@cache
def warm_up() -> None:
    """Compile or load all that a session can need, beginning with what most of them do."""
    programs.Programs(Graph.from_edges([(0, 1)]), 0.5, "cvxpy").solve([0.5, -0.5])
    learner = warmed_up(attributes=False)
    experts.warm_up(len(learner.EXPERTS))
    Selector(warmed_up(attributes=True)).batch(None, np.empty(0, np.int64), 1)
    _use_records()
    programs.warm_up()
    _use_times()


def start_warming_up() -> None:
    """Load the kernels. If some must be compiled, return at once and leave that to a thread."""
    for name in _IMPORTED_LATE:
        import_module(name)
    _Background().waited.wait()


class _Stopped(BaseException):
    pass


class _Background(event.Listener):  # type: ignore[misc]
    def __init__(self) -> None:
        self.waited, self._stopping = Event(), False
        self._thread = Thread(target=self._run, name="cutwise-warm-up", daemon=True)
        self._thread.start()

    def _run(self) -> None:
        atexit.register(self._stop)
        try:
            with suppress(_Stopped), event.install_listener("numba:compile", self):
                warm_up()
        finally:
            atexit.unregister(self._stop)
            self.waited.set()

    def _stop(self) -> None:
        """A process that ends while a thread is within LLVM may crash."""
        self._stopping = True
        self._thread.join()

    def on_start(self, _: object) -> None:
        self.waited.set()
        if self._stopping and current_thread() is self._thread:
            raise _Stopped

    def on_end(self, _: object) -> None:
        pass


def _use_times() -> None:
    nodes = np.arange(TIMING.first_fit + 1)
    edges = {"source": nodes, "target": np.roll(nodes, 1), "time": nodes}
    session = Session(Graph.from_edges(edges, time="time"), classes=(0, 1), seed=0)
    session.reveal_many({node: node % 2 for node in nodes[1:].tolist()})
    session.play([(0, 0)])  # the baselines disagree on it, which takes one more kernel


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
    session.history(first)
    session.erase(second)
    counters = RecordLearner(session.live, 2, Options()).fitted.counters
    counters.keep(np.arange(len(counters)), counters.table)  # as a server does at a fold
