"""What /metrics reports. No label holds an id, so the number of series is bounded."""

from collections.abc import Sequence

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from cutwise.log import Added, Event, Predicted
from cutwise.programs import Solution

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 30, 120)
_GAPS = (1e-9, 1e-7, 1e-5, 1e-4, 1e-3, 1e-2, 1e-1, 1, 10)


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self.requests = self._histogram(
            "request_seconds", "Time to answer a request.", _SECONDS, "method", "route", "status"
        )
        self.solve_seconds = self._histogram(
            "solve_seconds", "Time to solve a program or a pair.", _SECONDS
        )
        self.gaps = self._histogram("solve_gap", "Certified gap of a solved program.", _GAPS)
        self.solves = self._counter("solves", "Programs solved.", "backend")
        self.second_tries = self._counter("second_tries", "Programs that needed a second solver.")
        self.failed_solves = self._counter("failed_solves", "Solves without a certified answer.")
        self.running_solves = self._gauge("running_solves", "Solves at work.")
        self.waiting_solves = self._gauge("waiting_solves", "Solves that wait for their turn.")
        self.events = self._counter("events", "Events that this replica committed.")
        self.predictions = self._counter("predictions", "Predictions recorded.")
        self.interventions = self._counter(
            "guard_interventions", "Predictions in which the guard overruled the learner."
        )
        self.audits = self._counter("guard_audits", "Audits that the guard called for.")
        self.added_nodes = self._counter("added_nodes", "Nodes added to sessions.")
        self.added_edges = self._counter("added_edges", "Rows of edges added to sessions.")
        self.removals = self._counter("removals", "Requests that removed edges from a session.")
        self.conflicts = self._counter("write_conflicts", "Writes that lost to another replica.")
        self.loads = self._counter("session_loads", "Sessions read from the database.")
        self.snapshots = self._counter("snapshots", "Snapshots written.")
        self.fits = self._counter("fits", "Fits made beside the requests.")
        self.running_fits = self._gauge("running_fits", "Fits at work beside the requests.")
        self.turn_seconds = self._histogram(
            "turn_cpu_seconds", "Processor time for which a session was held at once.", _SECONDS
        )
        self.cache_bytes = self._gauge("cache_bytes", "Estimated size of what is loaded.")

    def count_solution(self, solution: Solution) -> None:
        self.solves.labels(solution.backend).inc()
        self.gaps.observe(solution.gap)
        if solution.second_try:
            self.second_tries.inc()

    def count_events(self, events: Sequence[Event]) -> None:
        self.events.inc(len(events))
        for event in events:
            if isinstance(event, Predicted):
                self.predictions.inc()
                if event.overruled:
                    self.interventions.inc()
                if event.audit is not None:
                    self.audits.inc()
            elif isinstance(event, Added):
                self.added_nodes.inc(len(event.nodes))
                self.added_edges.inc(len(event.sources))
                self.removals.inc(bool(event.removed) or event.before is not None)

    def _counter(self, name: str, text: str, *labels: str) -> Counter:
        return Counter(name, text, labels, namespace="cutwise", registry=self.registry)

    def _gauge(self, name: str, text: str) -> Gauge:
        return Gauge(name, text, namespace="cutwise", registry=self.registry)

    def _histogram(self, name: str, text: str, buckets: Sequence[float], *labels: str) -> Histogram:
        return Histogram(
            name, text, labels, namespace="cutwise", registry=self.registry, buckets=buckets
        )
