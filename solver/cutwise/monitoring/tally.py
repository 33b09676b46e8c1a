"""The sums behind `performance`. Each node counts once, against its label as that now stands.

A record counts by its first prediction, which is the one that was acted on. On a graph, a node
counts by the prediction that its label scores, as it does in the regret.
"""

from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from itertools import compress
from typing import NamedTuple

import msgspec
import numpy as np
from scipy.special import expit

from cutwise.arrays import Arrays, Floats, Ints, Mask, json_part, nested, part_of
from cutwise.learner import AnyLearner, RecordLearner
from cutwise.log.events import (
    Added,
    Corrected,
    Event,
    Folded,
    GraphSet,
    Labelled,
    Predicted,
    widened,
)
from cutwise.log.journal import Journal
from cutwise.log.state import NONE, State
from cutwise.monitoring.inputs import Inputs
from cutwise.monitoring.series import Scale, Series

MOST_CLASSES = 16  # that have figures of their own
UNIT = 1e6  # amounts are summed in millionths
BINS = 192
# The bins are even in arsinh(log odds / 4), which makes them 0.09 wide in the middle.
_REACH = float(np.arcsinh(4.0))
CENTRES: Floats = expit(4 * np.sinh(_REACH * (np.arange(BINS) * 2 + 1 - BINS) / BINS))

_BATCH = 2_048  # entries that wait, to be summed as arrays
_ENTRIES_IN_A_ROW = 6  # a row of attributes takes as long to sum


class Group(IntEnum):
    """The predictions that a class's sums are over."""

    ALL = 0
    MEMBERS = 1
    OTHERS = 2  # those that have another label
    ARRIVED = 3  # records as they came, which no queue has chosen


class Amount(IntEnum):
    """What a class and a group have beside the histogram of the class's probability."""

    FLAGGED = 0  # answers that name the class
    EXPECTED = 1
    AT_STAKE = 2  # what the answers would cost if every node were of the class


class Total(IntEnum):
    PREDICTIONS = 0
    LABELLED = 1
    MISTAKES = 2
    COST = 3


class _Rows(NamedTuple):
    """Predictions, each with its label or NONE for the prediction itself, and the sign 1 or -1."""

    nodes: list[str]
    times: Floats
    numbers: Ints
    answers: Ints
    labels: Ints
    signs: Ints
    chances: Floats  # [row, class]
    costs: Floats

    def among(self, some: Mask) -> "_Rows":
        return _Rows._make([list(compress(self.nodes, some)), *(each[some] for each in self[1:])])


class _Entries:
    """What will be `_Rows`. To keep the events until then would set off the garbage collector."""

    def __init__(self) -> None:
        self.nodes: list[str] = []
        self._cells: list[float] = []

    def add(self, made: Predicted, label: int, sign: int, state: State) -> None:
        classes = state.class_numbers
        if len(made.probabilities) < len(classes):
            made = widened(made, len(classes))
        self.nodes.append(made.node)
        self._cells += made.time, made.number, classes[made.label], label, sign
        self._cells += made.probabilities
        self._cells += made.costs or [1.0] * len(classes)

    def rows(self) -> _Rows:
        cells = np.fromiter(self._cells, np.float64).reshape(len(self.nodes), -1)
        counts = cells[:, 1:5].T.astype(np.int64)
        return _Rows(self.nodes, cells[:, 0], *counts, *np.hsplit(cells[:, 5:], 2))


class _Head(msgspec.Struct):
    latest: float | None
    firsts: dict[str, Predicted]
    edges: dict[str, list[float]]
    inputs: list[str]
    flagged: list[str]


class Tally:
    """A cache of the log, which `note` must see each event of before the state applies it.

    Attributes:
        totals: by `Total`.
        scores, amounts: by class, `Group`, and then bin or `Amount`.
    """

    def __init__(self, learner: AnyLearner) -> None:
        self.on_records = isinstance(learner, RecordLearner)
        self.scale = Scale(not isinstance(learner, RecordLearner) or learner.table.dated)
        self.totals, self.amounts = Series(self.scale, np.float64), Series(self.scale, np.float64)
        self.scores, self.inputs = Series(self.scale), Inputs(self.scale)
        self._firsts: dict[str, Predicted] = {}  # of the records for which the state has lost it
        self._entries = _Entries()
        self._additions: list[Added] = []
        self._room = _BATCH  # for entries, beside the rows of the additions
        self._last_arrival = 0  # an addition is summed together with its records' predictions

    def note(self, event: Event, state: State, learner: AnyLearner, journal: Journal) -> None:
        if type(event) is Predicted:
            self._predicted(event, state)
        elif type(event) is Labelled:
            self._labelled(event, state, journal)
        elif type(event) is Corrected:
            self._corrected(event, state)
        elif type(event) is Added:
            self._added(event, state, learner)
            return
        elif isinstance(event, Folded | GraphSet):
            self.flush(state, learner)
            if self._firsts and isinstance(event, Folded):
                for node in event.left:
                    self._firsts.pop(node, None)
        if len(self._entries.nodes) >= self._room and event.number >= self._last_arrival:
            self.flush(state, learner)

    def note_labels(self, events: Sequence[Labelled], state: State, journal: Journal) -> None:
        """As `note` does for labels on different nodes."""
        if self._firsts or state.pending:
            for event in events:
                self._labelled(event, state, journal)

    def note_rounds(
        self, made: Sequence[Predicted], labels: Ints, state: State, learner: AnyLearner
    ) -> None:
        """The same for whole rounds."""
        add = self._entries.add
        for each, label in zip(made, labels.tolist(), strict=True):
            if (first := self._firsts.get(each.node, each)) is each:
                add(each, NONE, 1, state)
            add(first, label, 1, state)
        if len(self._entries.nodes) >= self._room:
            self.flush(state, learner)

    def pending(self, nodes: Iterable[str], state: State, learner: AnyLearner) -> "Tally":
        """A tally of the predictions by which these unlabelled nodes count."""
        some = Tally(learner)
        some.scale.latest = self.scale.latest
        found = (self._firsts.get(node) or state.pending.get(node) for node in nodes)
        for made in filter(None, found):
            some._entries.add(made, NONE, 1, state)
        some.flush(state, learner)
        return some

    def forget(self, node: str, events: Iterable[Event], state: State, learner: AnyLearner) -> None:
        """Take an erased node's predictions and labels out, given the events that name it."""
        self.flush(state, learner)
        self._firsts.pop(node, None)
        for addition, made, label in _stays(node, events, self.on_records):
            time = _time_of(node, addition, state) if self.on_records else made.time
            if not np.isnan(time):
                entries = _Entries()
                for each in [NONE] if label is None else [NONE, state.class_numbers[label]]:
                    entries.add(made, each, -1, state)
                rows = entries.rows()._replace(times=np.full(len(entries.nodes), time))
                self._add_entries(rows, [addition] if addition else [])

    def flush(self, state: State, learner: AnyLearner) -> None:
        """Add what waits to the sums."""
        entries, additions = self._entries, self._additions
        if not (entries.nodes or additions):
            return
        self._entries, self._additions, self._room = _Entries(), [], _BATCH
        arrivals: Iterable[tuple[str, int]] = ()
        if entries.nodes and (dated := _dated(entries.rows(), state, learner)).nodes:
            arrivals = self._add_entries(dated, additions)
        if additions and isinstance(learner, RecordLearner):
            usual = learner.timeline.usual
            flagged = [node for node, answer in arrivals if answer != usual]
            self.inputs.add_records(state.graph, additions, learner.table, flagged)
        elif additions:
            self.inputs.add_nodes(state.graph, additions)

    def state(self) -> Arrays:
        """After a `flush`."""
        latest = self.scale.latest if np.isfinite(self.scale.latest) else None
        inputs = self.inputs
        head = _Head(latest, self._firsts, inputs.edges, [*inputs.every], [*inputs.flagged])
        parts = {str(place): each.state() for place, each in enumerate(self._series())}
        return {"head": json_part(head), **nested(**parts)}

    def load(self, state: Arrays) -> None:
        head = msgspec.json.decode(state["head"].tobytes(), type=_Head)
        self.scale.latest = -np.inf if head.latest is None else head.latest
        self._firsts, self.inputs.edges = head.firsts, head.edges
        self.inputs.every = {name: Series(self.scale) for name in head.inputs}
        self.inputs.flagged = {name: Series(self.scale) for name in head.flagged}
        for place, each in enumerate(self._series()):
            each.load(part_of(state, str(place)))

    def _series(self) -> list[Series]:
        inputs = *self.inputs.every.values(), *self.inputs.flagged.values()
        return [self.totals, self.scores, self.amounts, *inputs]

    # Events

    def _predicted(self, event: Predicted, state: State) -> None:
        before = state.pending.get(event.node)
        if event.number <= self._last_arrival:
            self._firsts.pop(event.node, None)  # the id of a record that a move left behind
        elif self.on_records and (before := self._firsts.get(event.node, before)):
            self._firsts[event.node] = before
            return
        if before:
            self._entries.add(before, NONE, -1, state)
        self._entries.add(event, NONE, 1, state)

    def _labelled(self, event: Labelled, state: State, journal: Journal) -> None:
        made = self._firsts.get(event.node) or state.pending.get(event.node)
        if made is None:
            return
        if not self.on_records and event.prediction and event.prediction != made.number:
            self._entries.add(made, NONE, -1, state)
            made = state.pending_prediction(event.node, event.prediction, journal) or made
            self._entries.add(made, NONE, 1, state)
        self._entries.add(made, state.class_numbers[event.label], 1, state)

    def _corrected(self, event: Corrected, state: State) -> None:
        if (made := self._firsts.get(event.node, event.answered)) is None:
            return
        self._entries.add(made, state.label_of(event.node), -1, state)
        if event.label is not None:
            self._entries.add(made, state.class_numbers[event.label], 1, state)
        elif self.on_records:
            self._firsts[event.node] = made
        else:
            self._entries.add(made, NONE, -1, state)

    def _added(self, event: Added, state: State, learner: AnyLearner) -> None:
        if event.columns or len(self._entries.nodes) >= self._room:
            self.flush(state, learner)
        if event.attributes:
            self._additions.append(event)
            self._room -= _ENTRIES_IN_A_ROW * len(event.attributes)
        if event.records:
            self._last_arrival = event.last_prediction

    # Sums

    def _add_entries(self, rows: _Rows, additions: list[Added]) -> Iterable[tuple[str, int]]:
        """It gives the records that came with the `additions`, each with its answer."""
        nodes, times, numbers, answers, label, sign, chances, costs = rows
        classes, buckets = chances.shape[1], self.scale.buckets(times)
        at_stake = np.rint(costs * UNIT) * (answers[:, None] != np.arange(classes))

        known = label != NONE
        totals = [~known * UNIT, known * UNIT, (known & (answers != label)) * UNIT]
        totals.append(known * at_stake[np.arange(len(nodes)), label])
        cells = np.tile(np.arange(len(Total)), (len(nodes), 1))
        self.totals.add(buckets, cells, np.array(totals).T * sign[:, None])

        watched = np.arange(min(classes, MOST_CLASSES))
        chances = chances[:, watched]
        groups = np.where(label[:, None] == watched, Group.MEMBERS, Group.OTHERS) * known[:, None]
        groups += watched * len(Group)
        amounts = (
            (answers[:, None] == watched) * UNIT,
            np.rint(chances * UNIT),
            at_stake[:, watched],
        )
        cells = groups[:, :, None] * len(Amount) + np.arange(len(Amount))
        self.amounts.add(buckets, cells, np.stack(amounts, axis=2) * sign[:, None, None])
        bins = groups * BINS + _bins(chances)
        self.scores.add(buckets, bins, sign[:, None])

        if not (arrived := _arrived(numbers, additions) & ~known).any():
            return []
        bins = (watched * len(Group) + Group.ARRIVED) * BINS + bins % BINS
        self.scores.add(buckets, bins, (sign * arrived)[:, None])
        return compress(zip(nodes, answers.tolist(), strict=True), arrived)


def _dated(rows: _Rows, state: State, learner: AnyLearner) -> _Rows:
    """A record counts at its own time. An entity has none, and so does not count."""
    if not isinstance(learner, RecordLearner):
        return rows
    nodes = state.graph.indices(rows.nodes)
    places = np.where(nodes == NONE, NONE, learner.table.places[nodes])
    return rows.among(places != NONE)._replace(times=learner.table.times[places[places != NONE]])


def _stays(
    node: str, events: Iterable[Event], on_records: bool
) -> Iterator[tuple[Added | None, Predicted, str | None]]:
    """For each time that a node was in the graph: how it came, what counts, and its label."""
    addition, made, label, every = None, None, None, dict[int | None, Predicted]()
    for event in [*events, None]:
        if isinstance(event, Added) and node in event.nodes:
            addition = event
        elif isinstance(event, Predicted):
            made, every[event.number] = made if on_records and made else event, event
        elif isinstance(event, Labelled):
            made, label = made if on_records else every.get(event.prediction), event.label
        elif isinstance(event, Corrected):
            made, label = made if on_records or event.label else None, event.label
        elif event is None or (isinstance(event, Folded) and node in event.left):
            if made:
                yield addition, made, label
            addition = made = label = None


def _time_of(node: str, addition: Added | None, state: State) -> float:
    """A record's, even if it has left. NaN for an entity."""
    stored, layout = state.graph.stored, state.graph.schema.records
    assert layout
    if addition:
        time = addition.attributes[node].get(layout.time)
    else:
        time = stored.attributes[layout.time].at(stored.ids.find(node)) if node in stored else None
    return time if isinstance(time, float) else np.nan


def _bins(chances: Floats) -> Ints:
    chances = chances.clip(1e-12, 1 - 1e-12)
    places = np.arcsinh(np.log(chances / (1 - chances)) / 4) / _REACH
    return ((places + 1) * (BINS / 2)).astype(np.int64).clip(0, BINS - 1)


def _arrived(numbers: Ints, additions: list[Added]) -> Mask:
    """The predictions of an addition's records follow it in the log."""
    spans = [(x.number, x.last_prediction) for x in additions if x.records]
    if not spans:
        return np.zeros(len(numbers), bool)
    starts, ends = np.array(spans).T
    places = np.searchsorted(starts, numbers) - 1
    arrived: Mask = (places >= 0) & (numbers <= ends[places])
    return arrived
