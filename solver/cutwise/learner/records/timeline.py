"""When each label takes effect among the records, and when a fit is due.

This is cheap and keeps up with every command. Features and fits follow from it on demand.
"""

import heapq
import math
from array import array
from typing import Any, NamedTuple

import msgspec
import numpy as np

from cutwise.arrays import Arrays, Floats, Ints, json_part
from cutwise.learner.labels import NONE, Counts, Source
from cutwise.learner.records.parameters import RECORDS
from cutwise.learner.records.table import RecordTable, Rows

_COLUMNS = "nodes", "labels", "positions", "times", "current", "sources", "_since"


class FitPoint(NamedTuple):
    """A fit sees so many records and changes of labels. `tally` and `given` were the timeline's.

    If it is `carried`, it is only where the fit from before a fold goes on.
    """

    records: int
    changes: int
    tally: list[int]
    given: int = 0
    carried: bool = False

    @property
    def identity(self) -> tuple[int, int, bool]:
        return self.records, self.changes, self.carried


class Standing(NamedTuple):
    """Labelled nodes, with the position and the time from which each label was known."""

    nodes: Ints
    labels: Ints
    positions: Ints
    times: Floats


class Changes(NamedTuple):
    """A copy of some of a timeline's changes."""

    nodes: Ints
    labels: Ints
    positions: Ints
    times: Floats

    def between(self, start: int, stop: int | None = None) -> "Changes":
        return Changes._make(each[start:stop] for each in self)

    def standing(self, rows: Rows) -> Standing:
        """The labels that a fit sees. One with a time counts from then, even if it came later."""
        last = len(self.nodes) - 1 - np.unique(self.nodes[::-1], return_index=True)[1]
        last = last[self.labels[last] != NONE]
        nodes, labels, given, times = (np.asarray(column)[last] for column in self)
        clock, places = rows.clock, rows.places[nodes]
        positions = np.where(np.isnan(times), given, clock.searchsorted(times, "right"))
        times = np.where(np.isnan(times), np.r_[clock[:1], clock, 0.0][given], times)
        positions = np.maximum(positions, places + 1)
        order = np.lexsort((places, positions))
        return Standing(nodes[order], labels[order], positions[order], times[order])


class _Head(msgspec.Struct):
    waiting: dict[int, tuple[float, int, Source]]
    fits: list[FitPoint]
    interim: list[FitPoint]
    tally: list[int]
    counts: Counts
    matured: int
    left: int
    given: int
    deferring: bool
    begun: FitPoint | None


class Timeline:
    """The changes of labels in the order in which they take effect, as the columns `nodes`,
    `labels`, `positions` and `times`. A position is the number of records that came before.

    A record that matures without a label gets the label `assumed`, which counts as `usual`.

    A fit takes over as soon as it is due. But while the timeline is `deferring`, one that has
    `begun` takes over when it is told to, and only a misleading model is replaced at once.
    """

    def __init__(self, table: RecordTable, classes: int, usual: int, maturity: float) -> None:
        self._table, self.usual, self._maturity, self.assumed = table, usual, maturity, classes
        self.nodes, self.labels, self.positions = array("i"), array("h"), array("i")
        self.times = array("d")  # NaN for a label that came without one
        self.current, self.sources = array("h"), array("b")  # by node
        self._since = array("q")  # by node, the next record's number when an undated label came
        self.counts = Counts.of_history([0] * classes)
        self._waiting: dict[int, tuple[float, int, Source]] = {}  # labels that are dated ahead
        self._due: list[tuple[float, int]] = []  # a heap of their times and nodes
        self._tally = [0] * 2 * classes  # the labels given so far, to records and then to entities
        # A fit for arriving records depends on the labels alone, however they were split into
        # commands. Until the next record comes, `_interim` fits serve those who look.
        self.fits, self._interim = [FitPoint(0, 0, [*self._tally])], list[FitPoint]()
        self._records = self._matured = self._left = 0  # the last counts down a command's labels
        self._limits, self._grown = _limits(self._tally), False
        self._given = 0  # the labels that were new or corrected, which no fold resets
        self.deferring = False
        self.begun: FitPoint | None = None

    def __len__(self) -> int:
        return len(self.nodes)

    @property
    def latest_fit(self) -> FitPoint:
        """The fit for those who look now."""
        last = (self._interim or self.fits)[-1]
        return self.now if self._grown and self._replaces(last) else last

    @property
    def now(self) -> FitPoint:
        return FitPoint(self._records, len(self), [*self._tally], self._given)

    @property
    def is_due(self) -> bool:
        """Whether the fit that answers would have been replaced, were it not `deferring`."""
        last = self.latest_fit
        return last.carried or _reached(self._tally, _limits(last.tally))

    @property
    def has_record_labels(self) -> bool:
        return any(self._tally[: self.assumed])

    @property
    def waiting(self) -> list[int]:
        """The nodes whose labels are dated ahead."""
        return list(self._waiting)

    def give(
        self, node: int, label: int, source: Source | None, time: float | None, batch: int
    ) -> None:
        """A label, or NONE to withdraw one, from a command that changed `batch` labels.

        Without a `source`, it keeps that of the old label.
        """
        waiting = self._waiting.pop(node, None)
        if source is None:
            source = waiting[2] if waiting else Source(self.sources[node])
        if time is not None and time >= self._table.latest:
            self._waiting[node] = time, label, source
            heapq.heappush(self._due, (time, node))
        elif label != NONE:
            self._change(node, label, source, self._records, math.nan if time is None else time)
        elif self.current[node] not in (NONE, self.assumed):
            self._withdraw(node)
        self._left = (self._left if 0 < self._left < batch else batch) - 1
        if not self._left and (fit := self.latest_fit) is not (self._interim or self.fits)[-1]:
            self._interim.append(fit)
            self.begun = None

    def defer(self, deferring: bool) -> None:
        last = self.latest_fit
        self.deferring, self.begun = deferring, None
        self._use(self.now if last.carried and not deferring else last)

    def take_over(self) -> None:
        """Let the fit that has `begun` answer from now on."""
        if fit := self.begun:
            self.begun = None
            self._use(fit)

    def fit_at_once(self) -> None:
        """Give up models that are carried over a fold, or are being fitted."""
        self.begun = None
        if self.fits[-1].carried:
            self._use(self.now)

    def recount(self) -> None:
        """Go on as if no labels had been given but those that stand, with a fit to those."""
        self._tally, self._given, self.fits = self._tally_of_standing().tolist(), 0, []
        self._use(self.now)

    def follow(self) -> None:
        """Go through the table's new records, and before each the labels that are due by then."""
        table, due, first = self._table, self._due, self._records
        self._make_room()
        if self.deferring and self._interim:
            self._use(self._interim[-1])
        self._interim, self._records, self._left = [], len(table), 0
        oldest = self._maturing()
        for position, now in enumerate(table.clock[first:].tolist(), first):
            while due and due[0][0] < now:
                time, node = heapq.heappop(due)
                if self._waiting.get(node, (None,))[0] == time:
                    self._change(node, *self._waiting.pop(node)[1:], position, time)
            if oldest < now:
                oldest = self._mature(position, now)
            if self._grown:
                if self._replaces(self.fits[-1]):
                    self._use(self.now._replace(records=position))
                    self.begun = None
                self._grown = self.deferring

    def go_on_from(self, old: "Timeline", places: Ints) -> None:
        """Start with the labels of the nodes that stay, where node i of `old` is `places[i]`.

        A fit is due at once, since the counters can no longer be replayed as they were. One that
        has begun is given up. When a label counts follows from the records that stay, so an erased
        one leaves no trace.
        """
        table, known = self._table, old.standing(old.now)
        self._make_room()
        stays = (places[known.nodes] != NONE) & (known.labels != self.assumed)
        nodes, labels, times = known.nodes[stays], known.labels[stays], known.times[stays]
        since, sources = np.asarray(old._since)[nodes], np.asarray(old.sources)[nodes]
        nodes, ahead = places[nodes], (since == NONE) & (times >= table.latest)
        times = np.where(since == NONE, times, table.latest_before(since))
        np.asarray(self._since)[nodes], self._records = since, len(table)
        self._begin_with(*(each[~ahead] for each in (nodes, labels, sources, times)))
        for at in np.flatnonzero(ahead):  # only an erased record had brought their time
            self._waiting[nodes.item(at)] = times.item(at), labels.item(at), Source(sources[at])
        mature_at = table.clock + self._maturity
        self._matured = int(mature_at.searchsorted(table.latest))
        some = np.flatnonzero(np.asarray(self.current)[table.nodes[: self._matured]] == NONE)
        assumed = np.full(len(some), self.assumed), np.full(len(some), Source.HISTORY)
        self._begin_with(table.nodes[some], *assumed, mature_at[some])
        self._waiting |= {places.item(n): x for n, x in old._waiting.items() if places[n] != NONE}
        self._due = sorted((time, node) for node, (time, *_) in self._waiting.items())
        # Labels that have left count too, up to as many as stay. So while labels come at a steady
        # rate, the next fold brings a fit before their growth would.
        self._tally = np.minimum(old._tally, 2 * self._tally_of_standing()).tolist()
        self.fits, self._given, self.deferring = [], old._given, old.deferring
        carried = old.latest_fit._replace(records=self._records, changes=len(self), carried=True)
        self._use(carried if self.deferring else self.now)

    def inherit(self, old: "Timeline", places: Ints) -> None:
        """`give` each label that stands or waits in `old`, whose node i is `places[i]`."""
        standing = old.standing(old.now)
        times = np.minimum(standing.times, np.nextafter(old._table.latest, -np.inf))
        rows = zip(standing.nodes.tolist(), standing.labels.tolist(), times.tolist(), strict=True)
        given = [
            *((n, x, Source(old.sources[n]), time) for n, x, time in rows if x != old.assumed),
            *((n, x, source, time) for n, (time, x, source) in old._waiting.items()),
        ]
        for node, label, source, time in given:
            self.give(places.item(node), label, source, time, len(given))
        if self._table.live is old._table.live:  # another graph numbers its records anew
            self._since = old._since[:]

    def changes(self, start: int, stop: int) -> Changes:
        return Changes._make(np.asarray(each[start:stop]) for each in self._changes)

    def standing(self, fit: FitPoint) -> Standing:
        return self.changes(0, fit.changes).standing(self._table.head(fit.records))

    def state(self) -> Arrays:
        parts = self._waiting, self.fits, self._interim, self._tally, self.counts
        more = self._matured, self._left, self._given, self.deferring, self.begun
        columns = {name: np.array(getattr(self, name)) for name in _COLUMNS}
        return {"head": json_part(_Head(*parts, *more)), **columns}

    def load(self, state: Arrays) -> None:
        head = msgspec.json.decode(state["head"].tobytes(), type=_Head)
        self._waiting, self.fits, self._interim = head.waiting, head.fits, head.interim
        self._tally, self.counts = head.tally, head.counts
        self._matured, self._left, self._given = head.matured, head.left, head.given
        self.deferring, self.begun = head.deferring, head.begun
        for name in _COLUMNS:
            setattr(self, name, array(getattr(self, name).typecode, state[name].tobytes()))
        self._due = sorted((time, node) for node, (time, *_) in self._waiting.items())
        self._records, self._limits = len(self._table), _limits(self.fits[-1].tally)
        self._grown = self.deferring or _reached(self._tally, self._limits)

    @property
    def _changes(self) -> "tuple[array[Any], ...]":
        return self.nodes, self.labels, self.positions, self.times

    def _use(self, fit: FitPoint) -> None:
        self.fits.append(fit)
        self._interim, self._limits = [], _limits(fit.tally)
        self._grown = self.deferring or _reached(self._tally, self._limits)

    def _replaces(self, fit: FitPoint) -> bool:
        """Whether a new fit takes over at once. While `deferring`, it does if most labels are new
        or corrected, or if the old one had no two classes to tell apart."""
        if not self.deferring:
            return _reached(self._tally, _limits(fit.tally))
        saw, now = (len(each) - each.count(0) for each in (fit.tally, self._tally))
        return 2 * (self._given - fit.given) > sum(self.counts.labels) > 0 or saw < min(now, 2)

    def _make_room(self) -> None:
        more = len(self._table.places) - len(self.current)
        self.current.extend(array("h", [NONE]) * more)
        self.sources.extend(bytes(more))
        self._since.extend(array("q", [NONE]) * more)

    def _maturing(self) -> float:
        """The time after which the next record is mature."""
        clock = self._table.clock
        return float(clock.item(self._matured) + self._maturity) if len(clock) else math.inf

    def _mature(self, position: int, now: float) -> float:
        """Assume a label for each record that is mature by `now`. Gives when the next one is."""
        while (oldest := self._maturing()) < now:
            if self.current[node := self._table.nodes.item(self._matured)] == NONE:
                self._change(node, self.assumed, Source.HISTORY, position, oldest)
            self._matured += 1
        return oldest

    def _change(self, node: int, label: int, source: Source, position: int, time: float) -> None:
        old, usual, assumed = self.current[node], self.usual, self.assumed
        before, after = usual if old == assumed else old, usual if label == assumed else label
        if before != NONE:
            self.counts.add(Source(self.sources[node]), before, -1)
        if after != NONE:
            self.counts.add(source, after, 1)
            if after != before:
                place = after + assumed * (self._table.places.item(node) == NONE)
                self._tally[place] += 1
                self._given += 1
                self._grown = self._grown or self._tally[place] >= self._limits[place]
        self.current[node], self.sources[node] = label, source
        self._since[node] = self._table.next_number if math.isnan(time) else NONE
        self.nodes.append(node)
        self.labels.append(label)
        self.positions.append(position)
        self.times.append(time)

    def _begin_with(self, nodes: Ints, labels: Ints, sources: Ints, times: Floats) -> None:
        """`_change` at once, for nodes that have no label."""
        counted = np.where(labels == self.assumed, self.usual, labels)
        np.add.at(by_source := np.array(self.counts.table), (sources, counted), 1)
        self.counts = Counts.of(by_source)
        np.asarray(self.current)[nodes], np.asarray(self.sources)[nodes] = labels, sources
        new = nodes, labels, np.full(len(nodes), self._records), times
        for column, values in zip(self._changes, new, strict=True):
            column.frombytes(values.astype(column.typecode).tobytes())

    def _tally_of_standing(self) -> Ints:
        labels = np.asarray(self.current)
        places = np.where(labels == self.assumed, self.usual, labels)
        places += self.assumed * (self._table.places == NONE)
        return np.bincount(places[labels != NONE], minlength=len(self._tally))

    def _withdraw(self, node: int) -> None:
        """It takes back the interim fits that have seen the label, too."""
        place, old = self._table.places.item(node), self.current[node]
        at = len(self) - 1 - self.nodes[::-1].index(node)
        self._interim = [fit for fit in self._interim if fit.changes <= at]
        mature = 0 <= place < self._matured
        if at >= self.fits[-1].changes and not (mature and old == self.usual):
            self._tally[old + self.assumed * (place == NONE)] -= 1
        tally, time = [*self._tally], self._table.clock.item(place) + self._maturity
        after = (self.assumed, time) if mature else (NONE, math.nan)
        self._change(node, after[0], Source.HISTORY, self._records, after[1])
        self._tally = tally


def _limits(tally: list[int]) -> list[float]:
    """The next fit is due when any class has so many labels: 1, 2, 4, 8, 16, 24 and so on."""
    return [old + max(RECORDS.growth * old, min(old, RECORDS.least_step), 1) for old in tally]


def _reached(tally: list[int], limits: list[float]) -> bool:
    return any(count >= limit for count, limit in zip(tally, limits, strict=True))
