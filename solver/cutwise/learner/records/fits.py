"""The fit that answers. It is made when it is asked for, unless it is stored or was handed over."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from cutwise.arrays import Arrays, Ints
from cutwise.learner import plain
from cutwise.learner.deferred import Step
from cutwise.learner.options import Options
from cutwise.learner.records.fitted import STORED, Fitted, Learned, Sample
from cutwise.learner.records.table import RecordTable, Rows
from cutwise.learner.records.timeline import Changes, FitPoint, Timeline

_SLOW_FROM = 1_000  # records


class _Carried(NamedTuple):
    """What it takes to make the fit from before a fold again, as it was at that moment.

    Attributes:
        before: all records and changes up to the fold, of which the fit had `seen` so many.
        learned: None unless its models were at hand and can be stored.
        kept: the records that stayed. After a second fold it is None, and the counters start anew.
    """

    before: Sample
    seen: tuple[int, int]
    learned: Learned | None
    kept: Ints | None


_STORED = *STORED, _Carried


class Fits:
    """These are `DeferredFits`."""

    def __init__(self, table: RecordTable, timeline: Timeline, options: Options) -> None:
        self._table, self._timeline, self._baseline = table, timeline, options.baseline
        self._assumptions = replace(options.assumptions, shares={})
        self._user, self._store = options.model, options.store
        self._carried: _Carried | None = None
        self._unfolded: Fitted | None = None  # which spares making that again
        self._begun_at = 0
        self._latest: tuple[object, Fitted] | None = None  # with the identity of its point

    def at(self, point: FitPoint, records: int, changes: int) -> Fitted:
        """The fit for a point, with so many records and changes of labels counted."""
        fitted, self._latest = self._made(point), None  # so that one that is cut short is not used
        if fitted is None and point.carried:
            fitted = self._going_on(self.sample(point))
        elif fitted is None:
            self._unfolded = None
            fitted = self._fitted(self.sample(point))
        if (records, changes) != (len(fitted.counters), fitted.changes):
            fitted.advance(self._table, records, self._timeline.changes(fitted.changes, changes))
        fitted.counters.table, self._latest = self._table, (point.identity, fitted)
        return fitted

    def sample(self, point: FitPoint) -> Sample:
        timeline = self._timeline
        seen = self._table.head(point.records), timeline.changes(0, point.changes)
        return Sample(*seen, timeline.assumed, timeline.usual, self._assumptions, self._baseline)

    @property
    def deferring(self) -> bool:
        return self._timeline.deferring

    @property
    def is_slow(self) -> bool:
        return len(self._table) >= _SLOW_FROM

    @property
    def is_due(self) -> bool:
        return self._timeline.is_due

    @property
    def begun(self) -> int | None:
        return self._begun_at if self._timeline.begun else None

    def follow(self, step: Step, number: int) -> None:
        timeline = self._timeline
        if step == "begin":
            timeline.begun, self._begun_at = timeline.now if self.deferring else None, number
        elif step == "take over":
            timeline.take_over()
        else:
            timeline.defer(step == "defer")
        if not timeline.fits[-1].carried:
            self._carried = self._unfolded = None

    def job(self) -> "_Job":
        assert self._timeline.begun
        return _Job(self.sample(self._timeline.begun))

    def preparation(self, data: bytes) -> Callable[[], Fitted]:
        table, timeline, sample = self._table, self._timeline, self.job().sample
        later = timeline.changes(len(sample.changes.nodes), len(timeline))
        return partial(_prepared, sample, data, table.head(len(table)), later)

    def offer(self, prepared: object) -> None:
        assert isinstance(prepared, Fitted)
        self._latest = self._timeline.fits[-1].identity, prepared

    def carry_on(self, old: "Fits", kept: Ints) -> None:
        """Answer with the fit that `old` had, until a new one takes over. A fold has `kept` only
        these of its records."""
        if (point := old._timeline.latest_fit).carried:
            assert old._carried
            self._carried = old._carried._replace(kept=None)
            return
        self._unfolded = fitted = old._made(point)
        learned = fitted.learned if fitted and _bytes(fitted.learned) else None
        self._carried = _Carried(old.sample(old._timeline.now), point[:2], learned, kept)

    def forget(self) -> None:
        """Keep no model that the table as it is now would not give."""
        self._timeline.fit_at_once()
        self._carried = self._unfolded = self._latest = None

    def state(self) -> Arrays:
        carried = self._carried if self._timeline.fits[-1].carried else None
        return {"all": np.frombuffer(plain.dumps([carried, self._begun_at], _STORED), np.uint8)}

    def load(self, state: Arrays) -> None:
        self._carried, self._begun_at = plain.loads(state["all"].tobytes(), _STORED)

    def _made(self, point: FitPoint) -> Fitted | None:
        return self._latest[1] if self._latest and self._latest[0] == point.identity else None

    def _fitted(self, sample: Sample, learned: Learned | None = None) -> Fitted:
        learned = learned or self._stored(sample)
        return Fitted(sample, learned) if learned else self._new(sample)

    def _going_on(self, sample: Sample) -> Fitted:
        assert self._carried
        before, _, learned, kept = self._carried
        if kept is None:
            return Fitted(sample, learned or self._before_fold().learned)
        fitted = self._before_fold()
        fitted.advance(before.rows, len(before.rows), before.changes.between(fitted.changes))
        fitted.keep(kept, sample)
        return fitted

    def _before_fold(self) -> Fitted:
        assert self._carried
        fitted, self._unfolded, carried = self._unfolded, None, self._carried
        fitted = fitted or self._fitted(carried.before.head(*carried.seen), carried.learned)
        if not carried.learned and _bytes(fitted.learned):
            self._carried = carried._replace(learned=fitted.learned)
        return fitted

    def _stored(self, sample: Sample) -> Learned | None:
        if self._user is None and (data := self._store.fit(sample.key)):
            with suppress(ValueError):
                return _learned(data)
        return None

    def _new(self, sample: Sample) -> Fitted:
        fitted = Fitted.to(sample, self._user)
        if data := _bytes(fitted.learned):
            self._store.keep_fit(sample.key, data)
        return fitted


class _Job(NamedTuple):
    sample: Sample

    @property
    def key(self) -> str:
        return self.sample.key

    def run(self) -> bytes | None:
        return _bytes(Fitted.to(self.sample).learned)


def _bytes(learned: Learned) -> bytes | None:
    """None if it holds objects of scikit-learn, as with the setting `model`."""
    with suppress(TypeError):
        return plain.dumps(learned, STORED)
    return None


def _learned(data: bytes) -> Learned:
    learned: Learned = plain.loads(data, STORED)
    return learned


def _prepared(sample: Sample, data: bytes, rows: Rows, changes: Changes) -> Fitted:
    fitted = Fitted(sample, _learned(data))
    fitted.advance(rows, len(rows), changes)
    return fitted
