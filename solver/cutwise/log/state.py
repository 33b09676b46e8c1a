"""What a session's log adds up to. `apply` is the only code that changes it."""

import operator
from array import array
from collections.abc import Iterable, Mapping, Sequence
from copy import copy, deepcopy

import numpy as np

from cutwise.arrays import Ints
from cutwise.graph import Graph
from cutwise.live import LiveGraph
from cutwise.log.components import Components
from cutwise.log.events import (
    Added,
    Cancelled,
    Charted,
    CheckDrawn,
    Corrected,
    Erased,
    Event,
    Folded,
    GraphSet,
    Labelled,
    Leased,
    Losses,
    Predicted,
    Released,
    widened,
)
from cutwise.log.journal import Journal
from cutwise.log.ledger import Ledger, Run, Scores, added_in_turn, loss_of, losses_of
from cutwise.log.samples import Samples
from cutwise.schema import NUMBER

NONE = -1
# The columns over nodes, and what each holds for a new one.
COLUMNS = {
    "labels": NONE,
    "answered": NONE,
    "drawn": NONE,
    "authors": NONE,
    "uncredited": 0,
}


class State:
    """Labels, pending predictions, leases and the books. It knows no learner and no solver.

    The columns over nodes are `array`s: single entries are read several times faster than from
    NumPy, and `np.asarray` views them without a copy.
    """

    def __init__(self, classes: tuple[str, ...], setup: GraphSet, graph: Graph | LiveGraph) -> None:
        self.declared = classes
        self.classes = (*classes, *setup.added_classes)
        self.class_numbers = {name: i for i, name in enumerate(self.classes)}
        self.setup = setup
        self.graph = LiveGraph.of(graph)
        self.length = setup.number + 1  # of the log, so the next event's number
        self.changes = 0  # of labels or of the graph
        self.changed_at = setup.number
        self.erased_at = 0  # the number of the last erasure's event
        self.labels = array("i", [NONE]) * len(graph)
        self.answered = array("q", [NONE]) * len(graph)  # the prediction that a label scored
        self.drawn = array("i", [NONE]) * len(graph)  # the class that it had answered
        self.uncredited = array("b", [0]) * len(graph)
        self.authors = array("i", [NONE]) * len(graph)  # who last changed the label
        self.reviewers: dict[str, int] = {}  # their numbers there
        # Each node's latest unanswered prediction, and the number of its first. The log has all.
        self.pending: dict[str, Predicted] = {}
        self.pending_since: dict[str, int] = {}
        self.leases: dict[str, Leased] = {}
        self.scores = Scores.empty(len(setup.experts))
        self.ledger = Ledger()
        self.samples = Samples(len(self.classes))
        self.keys: dict[str, int] = {}  # from a key's digest to the number of its addition
        # Under a window: the latest time of an edge, and the time before which nodes last left.
        self.latest: float | None = None
        self.horizon: float | None = None
        # What `latest` was when each key came, and when each node was last named without an edge.
        self.key_times: dict[str, float] = {}
        self.named_times: dict[str, float] = {}
        # For each addition of records, its event's number and that of its first record.
        self.additions: list[int] = []
        self.first_records: list[int] = []
        self.next_record = 0
        self.charted: Charted | None = None
        self.moved_at = setup.number  # when it came to this stored graph
        self._credited = True  # whether some label may have been audited or credited by a pair
        self.recount()

    def recount(self) -> None:
        """Derive the counts that follow from the labels and the graph."""
        known = self.known()
        self.class_counts: list[int] = np.bincount(
            np.asarray(self.labels)[known], minlength=len(self.classes)
        ).tolist()
        self._components: Components | None = None

    def take_checks(
        self, checks: Iterable[tuple[CheckDrawn, Mapping[str, int]]], cancelled: Iterable[int]
    ) -> None:
        """Count the verdicts anew for these checks, each with the nodes that have departed."""
        self.samples = Samples(len(self.classes))
        for check, departed in checks:
            self.samples.add(check, departed)
        for id in cancelled:
            self.samples.cancel(id)
        for node in self.samples.holding:
            self.samples.note(node, NONE, self.label_of(node))

    def books(self, graph: LiveGraph) -> "State":
        """A copy of all that a report reads, with a snapshot of its `graph`."""
        state = copy(self)
        state.graph, state.labels, state.pending = graph, self.labels[:], self.pending.copy()
        state.scores, state.ledger = deepcopy(self.scores), copy(self.ledger)
        state.class_counts = self.class_counts.copy()
        return state

    def known(self) -> Ints:
        return np.flatnonzero(np.asarray(self.labels) != NONE)

    def unknown(self) -> Ints:
        return np.flatnonzero(np.asarray(self.labels) == NONE)

    @property
    def components(self) -> Components:
        """The connected components, which tell whether a node can reach any known label."""
        if self._components is None:
            self._components = Components(self.graph.components(), self.known())
        return self._components

    def label_of(self, node: str) -> int:
        """A node's class number. It is NONE without a label, and if the graph lacks the node."""
        return self.labels[self.graph.index(node)] if node and node in self.graph else NONE

    def is_unlabelled(self, node: str) -> bool:
        return bool(node) and node in self.graph and self.labels[self.graph.index(node)] == NONE

    def author(self, node: int) -> str | None:
        """Who last gave, corrected or withdrew a node's label."""
        return None if self.authors[node] == NONE else list(self.reviewers)[self.authors[node]]

    def commonest(self) -> str:
        return self.classes[self.class_counts.index(max(self.class_counts))]

    def is_fresh(self, prediction: Predicted) -> bool:
        """Whether the labels and the graph are as they were when it was made."""
        return prediction.number > self.changed_at

    def fresh_prediction(self, node: int) -> Predicted | None:
        made = self.pending.get(self.graph.name(node))
        return made if made and self.is_fresh(made) else None

    def pending_prediction(self, node: str, number: int, journal: Journal) -> Predicted | None:
        """The prediction with this number, if it is for `node` and still awaits its label."""
        latest = self.pending.get(node)
        if latest is None or number == latest.number:
            return latest
        if self.pending_since[node] <= number < latest.number:
            (event,) = journal.read(number, number + 1)
            if isinstance(event, Predicted) and event.node == node:
                return widened(event, len(self.classes))
        return None

    def losses_of(self, prediction: Predicted, label: int) -> Losses:
        return losses_of(prediction, self.classes[label], label, len(self.setup.experts))

    def active_leases(self, now: float) -> list[Leased]:
        return [lease for lease in self.leases.values() if lease.expires > now]

    def apply(self, event: Event, journal: Journal) -> None:
        if isinstance(event, Predicted):
            self._predicted(event)
        elif isinstance(event, Labelled):
            self._labelled(event, journal)
        elif isinstance(event, Corrected):
            self._corrected(event)
        elif isinstance(event, Leased):
            self.leases[event.node] = event
        elif isinstance(event, Released):
            del self.leases[event.node]
        elif isinstance(event, CheckDrawn):
            self.samples.add(event)
        elif isinstance(event, Cancelled):
            self.samples.cancel(event.check)
        elif isinstance(event, GraphSet):
            stays = event.graph == self.setup.graph
            self._restart(event, self.graph if stays else LiveGraph(journal.graph(event.graph)))
        elif isinstance(event, Added):
            self._added(event)
        elif isinstance(event, Folded):
            self._folded(event)
        elif isinstance(event, Charted):
            self.charted = event
        elif isinstance(event, Erased):
            self._erased(event)
        self.length = event.number + 1

    def is_untouched(self, node: str) -> bool:
        """Whether no prediction, lease or check waits for its label."""
        return not (node in self.pending or self.is_held(node))

    def is_held(self, node: str) -> bool:
        """Whether a lease or a check does."""
        return node in self.leases or node in self.samples.holding

    def apply_labels(
        self, events: Sequence[Labelled], nodes: Ints, labels: Ints, journal: Journal
    ) -> None:
        """As `apply` does for one reviewer's labels on nodes that are not held, if all of them have
        a credit or none has."""
        rows = zip(events, nodes.tolist(), labels.tolist(), strict=True)
        if self.pending:
            lost = [self._answer(*row, journal) for row in rows if row[0].node in self.pending]
            self.scores.enter_all(filter(None, lost))
        ledger = self.ledger
        ledger.credits = added_in_turn(ledger.credits, [x.credit for x in events if x.credit])
        ledger.slack = added_in_turn(ledger.slack, [x.slack for x in events if x.slack])
        self._set_labels(nodes, labels, events[-1])

    def _set_labels(self, nodes: Ints, labels: Ints, last: Labelled) -> None:
        counts = np.bincount(labels, minlength=len(self.classes))
        self.class_counts = (self.class_counts + counts).tolist()
        np.asarray(self.labels)[nodes] = labels
        np.asarray(self.authors)[nodes] = self._author_of(last)
        if last.credit is None:
            np.asarray(self.uncredited)[nodes] = 1
        if self._components:
            self._components.count_labels(nodes)
        self.changes += len(nodes)
        self.changed_at, self.length = last.number, last.number + 1

    def apply_run(self, run: Run, last: Labelled) -> None:
        """As `apply` does for each prediction and its label, on untouched nodes."""
        ledger = self.ledger
        self.scores.enter(run.losses, added_in_turn)
        ledger.most_pending = max(ledger.most_pending, len(self.pending) + 1)
        ledger.losses = added_in_turn(ledger.losses, run.losses.expected_mistakes)
        if run.credits is not None:
            ledger.credits = added_in_turn(ledger.credits, run.credits)
        np.asarray(self.answered)[run.nodes] = np.arange(self.length, last.number, 2)
        np.asarray(self.drawn)[run.nodes] = run.answers
        self._set_labels(run.nodes, run.labels, last)

    def _author_of(self, event: Labelled | Corrected) -> int:
        name = event.reviewer
        return NONE if name is None else self.reviewers.setdefault(name, len(self.reviewers))

    def _predicted(self, event: Predicted) -> None:
        ledger = self.ledger
        self.pending[event.node] = event
        self.pending_since.setdefault(event.node, event.number)
        if len(self.pending) > ledger.most_pending:
            ledger.most_pending = len(self.pending)
        ledger.loans += event.loan
        self.scores.solves += event.solves
        if event.audit is not None:
            ledger.credits += event.audit
            np.asarray(self.uncredited)[:] = 0
        if event.audit is not None or event.direct:
            self._credited = True

    def _labelled(self, event: Labelled, journal: Journal) -> None:
        node, label = self.graph.index(event.node), self.class_numbers[event.label]
        if lost := self._answer(event, node, label, journal):
            self.scores.enter(lost)
        if event.credit is None:
            self.uncredited[node] = 1
        else:
            self.ledger.credits += event.credit
        self.leases.pop(event.node, None)
        self._set_label(event, node, label)

    def _answer(self, event: Labelled, node: int, label: int, journal: Journal) -> Losses | None:
        """End the wait of the node's predictions. It gives the losses of the one that is scored."""
        lost = None
        if event.prediction is not None:
            prediction = self.pending_prediction(event.node, event.prediction, journal)
            assert prediction is not None
            lost = losses_of(prediction, event.label, label, len(self.setup.experts))
            loss = lost.expected_mistakes
            if prediction.overruled and prediction.baselines:
                played, loss = loss, loss_of(prediction.baselines[-1], label)
                self.ledger.excess += played - loss
            self.ledger.losses += loss
            self.answered[node] = prediction.number
            self.drawn[node] = self.class_numbers[prediction.label]
        if self.pending.pop(event.node, None):
            del self.pending_since[event.node]
        return lost

    def _corrected(self, event: Corrected) -> None:
        node = self.graph.index(event.node)
        old = self.labels[node]
        answered = event.answered and widened(event.answered, len(self.classes))
        if answered is not None:
            self.scores.enter(self.losses_of(answered, old), operator.sub)
        self.class_counts[old] -= 1
        if self._components:
            self._components.count_label(node, -1)
        if event.label is None:
            self.answered[node] = self.drawn[node] = NONE
            self.uncredited[node] = 0
            self._set_label(event, node, NONE)
            return
        label = self.class_numbers[event.label]
        if answered is not None:
            self.scores.enter(self.losses_of(answered, label))
        self._set_label(event, node, label)

    def _set_label(self, event: Labelled | Corrected, node: int, label: int) -> None:
        if event.node in self.samples.holding:
            self.samples.note(event.node, self.labels[node], label)
        self.labels[node] = label
        self.authors[node] = self._author_of(event)
        if label != NONE:
            self.class_counts[label] += 1
            if self._components:
                self._components.count_label(node, 1)
        self.ledger.slack += event.slack
        self.changes += 1
        self.changed_at = event.number

    def _added(self, event: Added) -> None:
        graph, before = self.graph, self.graph.version
        graph.change(
            *(event.nodes, event.sources, event.targets, event.weights, event.kinds, event.times),
            *(event.columns, event.attributes, event.removed, event.before, event.fields),
        )
        if more := len(event.nodes):
            for name, empty in COLUMNS.items():
                try:
                    getattr(self, name).extend([empty] * more)
                except BufferError:  # a NumPy view pins it, as one in a notebook's traceback does
                    setattr(self, name, getattr(self, name)[:])
                    getattr(self, name).extend([empty] * more)
        rows = graph.log.rows[before.rows :]
        if len(rows) > len(event.sources) or len(rows) > len(graph) // 10 + 100:
            self._components = None  # a union-find cannot split, and is slow for a large batch
        elif self._components:
            self._components.grow(
                more, zip(rows["source"].tolist(), rows["target"].tolist(), strict=True)
            )
        if more or len(rows):
            self.ledger = Ledger(slack=event.slack, most_pending=len(self.pending))
            if self._credited:
                np.asarray(self.uncredited)[:] = np.asarray(self.labels) != NONE
                self._credited = False
        if event.records:
            first, self.next_record = event.records
            self.additions.append(event.number)
            self.first_records.append(first)
        if event.key:
            self.keys[event.key] = event.number
        if event.latest is not None:
            self.latest = event.latest
            self.named_times.update(dict.fromkeys(_named_alone(event), event.latest))
            if event.key:
                self.key_times[event.key] = event.latest
        if graph.version != before:
            self.changes += 1
            self.changed_at = event.number

    def amend(self, old: Added, new: Added) -> None:
        """An erasure has rewritten an addition, which loses its key and perhaps some edges."""
        if old.key and self.keys.get(old.key) == old.number:
            del self.keys[old.key]
            self.key_times.pop(old.key, None)
        if new.latest is not None and (self.horizon is None or new.latest >= self.horizon):
            for node in _named_alone(new):
                self.named_times[node] = max(new.latest, self.named_times.get(node, new.latest))

    def _folded(self, event: Folded) -> None:
        leaving = self.graph.indices(event.left)
        leaving = leaving[leaving != NONE]  # the tombstone of a deleted graph may lack some
        for node in self.samples.holding.keys() & event.left:
            self.samples.depart(node, self.label_of(node))
        self.scores.nameless += int((np.asarray(self.answered)[leaving] != NONE).sum())
        for name in COLUMNS:
            column = getattr(self, name)
            setattr(self, name, array(column.typecode, np.delete(column, leaving).tobytes()))
        for node in event.left:
            if self.pending.pop(node, None):
                del self.pending_since[node]
                self.leases.pop(node, None)
                self.scores.unanswered += 1
        self.graph.fold(leaving)
        if event.before is not None:
            self._forget(event.before)
        self._reopen_books(event)

    def _forget(self, before: float) -> None:
        """Drop what serves only to answer the retries of calls that have left the window."""
        self.horizon = before
        for key in [key for key, time in self.key_times.items() if time < before]:
            del self.keys[key], self.key_times[key]
        self.named_times = {node: x for node, x in self.named_times.items() if x >= before}
        if self.additions and NUMBER in self.graph.columns:
            numbers = self.graph.columns[NUMBER].values
            places = np.searchsorted(self.first_records, numbers[~np.isnan(numbers)], "right")
            kept = np.unique(places[places > 0] - 1).tolist()
            self.additions = [self.additions[place] for place in kept]
            self.first_records = [self.first_records[place] for place in kept]

    def _erased(self, event: Erased) -> None:
        self.scores.solves += event.solves
        self.changes += event.changed
        if event.undone is not None:
            self.scores.enter(event.undone, operator.sub)
            self.scores.nameless -= 1
        if event.losses is not None:
            self.scores.enter(event.losses)
            self.scores.nameless += 1

    def _add_classes(self, names: tuple[str, ...]) -> None:
        for name in names:
            self.class_numbers[name] = len(self.class_numbers)
            self.samples.add_class()
        self.classes += names

    def _restart(self, event: GraphSet, graph: LiveGraph) -> None:
        self._add_classes(event.added_classes[len(self.setup.added_classes) :])
        known = self.known()
        places = graph.places_of(self.graph)[known]

        for name, empty in COLUMNS.items():
            column = array(getattr(self, name).typecode, [empty]) * len(graph)
            np.asarray(column)[places] = np.asarray(getattr(self, name))[known]
            setattr(self, name, column)
        self.scores.unanswered += sum(node not in graph for node in self.pending)
        self.pending = {
            node: widened(made, len(self.classes))
            for node, made in self.pending.items()
            if node in graph
        }
        self.pending_since = {node: self.pending_since[node] for node in self.pending}
        self.leases = {node: lease for node, lease in self.leases.items() if node in graph}
        if graph is not self.graph:
            self.moved_at, self.latest, self.horizon = event.number, None, None
        self.setup, self.graph = event, graph
        if event.erasure:
            self.erased_at, self.changes = event.number, max(self.changes, event.changes)
            self.scores.unanswered = max(self.scores.unanswered, event.unanswered)
        self._reopen_books(event)

    def _reopen_books(self, event: GraphSet | Folded) -> None:
        self.uncredited = array("b", (np.asarray(self.labels) != NONE).tobytes())
        self.ledger = Ledger(slack=event.slack, most_pending=len(self.pending))
        self.changes += 1
        self.changed_at = event.number
        self.recount()


def _named_alone(event: Added) -> list[str]:
    """The nodes that it names without an edge."""
    return sorted({*event.nodes, *event.attributes}.difference(event.sources, event.targets))
