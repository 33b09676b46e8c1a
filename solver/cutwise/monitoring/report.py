"""From a tally to a row of figures for each period."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from cutwise.arrays import Floats
from cutwise.monitoring import drift
from cutwise.monitoring.inputs import CELLS
from cutwise.monitoring.series import Series
from cutwise.monitoring.statistics import average_precision
from cutwise.monitoring.tally import BINS, UNIT, Amount, Group, Tally, Total
from cutwise.values import as_datetime

REFERENCE = 8  # periods, with whose sum the next is compared
_DATES = -62e9, 253e9  # in seconds, within what a `datetime` holds


@dataclass(frozen=True)
class Period:
    """How the predictions from `start` up to `end` fared, with `label` as the class to find.

    Until it is `complete`, the figures that need labels are of the labelled predictions only.
    """

    start: datetime | float
    end: datetime | float
    label: str
    predictions: int
    labelled: int
    pending: int
    mature: int
    complete: bool
    left: bool
    flagged: int
    expected: float
    found: int
    precision: float | None
    precision_low: float | None
    precision_high: float | None
    recall: float | None
    average_precision: float | None
    mistakes: int
    cost: float
    score_drift: float | None
    input_drift: float | None
    drift: bool
    recall_fell: bool
    note: str


class _ByPeriod:
    """Some cells of a series, with zeros for the periods that it lacks."""

    def __init__(self, series: Series, period: float, cells: range, until: float = math.inf):
        self.rows, self._zeros = series.by(period, cells, until), np.zeros(len(cells))

    def __getitem__(self, start: float) -> Floats:
        return self.rows.get(start, self._zeros).copy()

    def take_away(self, other: "_ByPeriod") -> None:
        self.rows |= {start: self[start] - row for start, row in other.rows.items()}

    def table(self, starts: Sequence[float]) -> Floats:
        return np.array([self.rows.get(x, self._zeros) for x in starts])


class _Outcomes:
    """The totals and one class's sums, for the buckets that ended by `until`, less the `hidden`."""

    def __init__(self, tally: Tally, hidden: Tally | None, period: float, label: int, until: float):
        def cells(width: int) -> range:
            return range(label * len(Group) * width, (label + 1) * len(Group) * width)

        self.totals = _ByPeriod(tally.totals, period, range(len(Total)), until)
        self.scores = _ByPeriod(tally.scores, period, cells(BINS), until)
        self.amounts = _ByPeriod(tally.amounts, period, cells(len(Amount)), until)
        if hidden:
            less = _Outcomes(hidden, None, period, label, until)
            self.totals.take_away(less.totals)
            self.scores.take_away(less.scores)
            self.amounts.take_away(less.amounts)

    def at(self, start: float) -> tuple[Floats, Floats, Floats]:
        """[total], [group, bin] and [group, amount]"""
        totals, scores = self.totals[start] / UNIT, self.scores[start].reshape(len(Group), BINS)
        # Predictions from before the class was added gave it no chance.
        scores[Group.ALL, 0] += totals[Total.PREDICTIONS] - scores[Group.ALL].sum()
        known = scores[[Group.MEMBERS, Group.OTHERS]].sum()
        scores[Group.OTHERS, 0] += totals[Total.LABELLED] - known
        return totals, scores, self.amounts[start].reshape(len(Group), len(Amount)) / UNIT


class Sums:
    """A copy of what one report needs, so that the session can go on while it is worked out.

    Args:
        label, usual: the numbers of the class to find, called `name`, and of the usual one.
        matured: the time before which a record without a label counts as the usual class.
        horizon: the time before which records have left the window.
        hidden: pending predictions to leave out.
    """

    def __init__(
        self,
        tally: Tally,
        period: float,
        label: int,
        name: str,
        usual: int,
        matured: float,
        horizon: float,
        hidden: Tally | None,
    ) -> None:
        self._name, self._is_usual, self._horizon = name, label == usual, horizon
        self.dated, self._arrived = tally.scale.dated, tally.on_records
        self._all = _Outcomes(tally, hidden, period, label, math.inf)
        self._mature = _Outcomes(tally, hidden, period, label, matured)
        self._usual = _Outcomes(tally, hidden, period, usual, matured)
        self._inputs, self._flagged = (
            {name: _ByPeriod(each, period, range(CELLS)) for name, each in series.items()}
            for series in (tally.inputs.every, tally.inputs.flagged)
        )
        self._starts = [x for x, row in self._all.totals.rows.items() if row[Total.PREDICTIONS] > 0]
        starts = np.array(self._starts, np.float64)
        self._bounds = tally.scale.ceiling(starts), tally.scale.ceiling(starts + period)

    def periods(self, last: int | None = None) -> list[Period]:
        """Oldest first, without those that have no prediction."""
        return list(map(self._period, range(len(self._starts))[-(last or 0) :]))

    def last_complete(self) -> Period | None:
        for place, start in reversed(list(enumerate(self._starts))):
            totals = self._all.totals[start] - self._mature.totals[start]
            if totals[Total.PREDICTIONS] <= totals[Total.LABELLED]:
                return self._period(place)
        return None

    def _period(self, place: int) -> Period:
        start = self._starts[place]
        totals, scores, amounts = self._all.at(start)
        predictions, labelled, mistakes, cost = totals.tolist()
        pending = max(round(predictions - labelled), 0)

        _, old_scores, old_amounts = self._mature.at(start)
        assumed = Group.MEMBERS if self._is_usual else Group.OTHERS
        scores[assumed] += (mature := _unlabelled(old_scores))
        amounts[assumed] += _unlabelled(old_amounts)
        as_usual = _unlabelled(self._usual.at(start)[2])
        complete = mature.sum() >= pending

        members, others = scores[Group.MEMBERS], scores[Group.OTHERS]
        flagged, right, wrong = amounts[: Group.ARRIVED, Amount.FLAGGED].tolist()
        # While only members have been reported, any answer would seem precise.
        two_sided = complete or others.any()
        return Period(
            self._time(self._bounds[0][place]),
            self._time(self._bounds[1][place]),
            self._name,
            predictions=round(predictions),
            labelled=round(labelled),
            pending=pending,
            mature=round(mature.sum()),
            complete=bool(complete),
            left=bool(self._bounds[1][place] <= self._horizon),
            flagged=round(flagged),
            expected=float(amounts[Group.ALL, Amount.EXPECTED]),
            found=round(members.sum()),
            precision=_share(right, right + wrong) if two_sided else None,
            precision_low=_share(right, flagged),
            precision_high=_share(flagged - wrong, flagged),
            recall=_share(right, float(members.sum())),
            average_precision=(
                average_precision(members, others) if two_sided and members.any() else None
            ),
            mistakes=round(mistakes + mature.sum() - as_usual[Amount.FLAGGED]),
            cost=round(cost + float(as_usual[Amount.AT_STAKE]), 6),
            **self._drift(start, self._starts[max(place - REFERENCE, 0) : place])._asdict(),
        )

    def _drift(self, start: float, earlier: list[float]) -> drift.Drift:
        group = Group.ARRIVED if self._arrived else Group.ALL
        starts = (*earlier, start)
        scores = self._all.scores.table(starts).reshape(-1, len(Group), BINS)
        amounts = self._all.amounts.table(starts).reshape(*scores.shape[:2], -1)
        right = amounts[:, Group.MEMBERS, Amount.FLAGGED] / UNIT
        recall = np.column_stack([right, scores[:, Group.MEMBERS].sum(axis=1) - right])
        return drift.compared(
            self._name,
            (scores[-1, group], scores[:-1, group]),
            _pairs(self._inputs, start),
            _pairs(self._flagged, start),
            (recall[-1], recall[:-1]),
        )

    def _time(self, time: float) -> datetime | float:
        seconds = min(max(float(time), _DATES[0]), _DATES[1])
        return as_datetime(seconds) if self.dated else float(time)


def _pairs(columns: dict[str, _ByPeriod], start: float) -> dict[str, drift.Pair]:
    """Each histogram begins with the rows that have no value."""
    if "" not in columns:
        return {}
    starts = [*columns[""].rows]
    starts = [*starts[: bisect_left(starts, start)][-REFERENCE:], start]
    tables = {name: each.table(starts) for name, each in columns.items()}
    sizes, pairs = tables.pop("").sum(axis=1), {}
    for name, table in tables.items():
        rows = np.column_stack([np.maximum(sizes - table.sum(axis=1), 0), table])
        pairs[name] = rows[-1], rows[:-1]
    return pairs


def _unlabelled(sums: Floats) -> Floats:
    rest: Floats = np.maximum(sums[Group.ALL] - sums[Group.MEMBERS] - sums[Group.OTHERS], 0)
    return rest


def _share(part: float, whole: float) -> float | None:
    return part / whole if whole > 0 else None
