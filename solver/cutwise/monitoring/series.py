"""Sums by time, in buckets that widen with age, so that their number stays small."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cutwise.arrays import Arrays, Floats, Growing, Ints, Mask
from cutwise.schema.durations import DAY

_HOUR, _WEEK = 3_600, 7 * DAY
_MONDAY = 4 * DAY  # the first one of 1970
_DATED = np.array([_HOUR, DAY, *(_WEEK * 4**step for step in range(16))], np.float64)
_PLAIN = np.r_[1, 12, 60, _DATED]
_KEPT = 400  # buckets of each width, before they merge into the next
_SPARE = 64  # buckets that may wait to be merged

Table = NDArray[Any]


class Buckets(NamedTuple):
    """The `starts` of the buckets that some times are in, and each time's place among those."""

    starts: list[float]
    places: Ints


class Scale:
    """The buckets that times fall into. They follow from the `latest` time alone."""

    def __init__(self, dated: bool) -> None:
        self.dated, self.latest = dated, -math.inf
        self._widths: Floats = _DATED if dated else _PLAIN
        self._origin = _MONDAY if dated else 0
        self.finest = float(self._widths[0])

    def buckets(self, times: Floats) -> Buckets:
        """It moves `latest` on."""
        self.latest = float(times.max(initial=self.latest))
        starts, places = np.unique(self.starts(times), return_inverse=True)
        return Buckets(starts.tolist(), places)

    def starts(self, times: Floats) -> Floats:
        return self.floor(times, self.widths(times))

    def widths(self, times: Floats) -> Floats:
        horizons = self.floor(self.latest - _KEPT * self._widths[:-1], self._widths[1:])
        return self._widths[np.searchsorted(-horizons, -times)]

    def ceiling(self, times: Floats) -> Floats:
        """The first boundary between buckets from each time on."""
        starts = self.starts(times)
        return np.where(starts == times, times, starts + self.widths(times))

    def floor(self, times: Floats, width: Floats | float) -> Floats:
        return np.floor((times - self._origin) / width) * width + self._origin


class Series:
    """A row of sums for each bucket. Only whole numbers are added, so no order changes a sum."""

    _rows: dict[float, int]  # by the bucket's start
    _sums: Growing
    _merged: int  # the number of rows after they were last merged

    def __init__(self, scale: Scale, kind: type = np.int32) -> None:
        self._scale = scale
        self._keep(np.empty(0), np.zeros((0, 0), kind))

    def add(self, buckets: Buckets, cells: Ints, amounts: Table | Mask | int = 1) -> None:
        """`cells` has a row for each time, and `amounts` fits its shape."""
        if not cells.size:
            return
        starts, places = buckets
        rows = np.array([self._rows.setdefault(x, len(self._rows)) for x in starts])
        if (more := cells.max() + 1 - self._sums.rows.shape[1]) > 0:
            self._sums = Growing(np.pad(self._sums.rows, [(0, 0), (0, more)]))
        self._sums.grow(len(self._rows) - len(self._sums))
        sums = self._sums.rows
        flat = cells.reshape(len(places), -1) + rows[places, None] * sums.shape[1]
        amounts = np.broadcast_to(amounts, cells.shape).astype(sums.dtype)
        np.add.at(sums.reshape(-1), flat.ravel(), amounts.ravel())
        if len(self._rows) > self._merged + _SPARE:
            self._keep(*_grouped(self._scale.starts(np.array([*self._rows])), sums))

    def by(self, period: float, cells: range, until: float = math.inf) -> dict[float, Floats]:
        """The sums of some cells by the start of each period, oldest first.

        A bucket goes to the period in which it starts, if it has ended by `until`.
        """
        if not self._rows:
            return {}
        starts = self._scale.starts(np.array([*self._rows]))
        ended = starts + self._scale.widths(starts) <= until
        sums = self._sums.rows[:, cells.start : cells.stop][ended]
        keys, sums = _grouped(self._scale.floor(starts[ended], period), sums)
        sums = np.pad(sums, [(0, 0), (0, len(cells) - sums.shape[1])]).astype(np.float64)
        return dict(zip(keys.tolist(), sums, strict=True))

    def state(self) -> Arrays:
        sums = self._sums.rows
        filled = np.flatnonzero(sums != 0).astype(np.uint32)
        return {
            "starts": np.array([*self._rows], np.float64),
            "shape": np.array(sums.shape),
            "filled": filled,
            "sums": sums.ravel()[filled],
        }

    def load(self, state: Arrays) -> None:
        sums = np.zeros(state["shape"], state["sums"].dtype)
        sums.ravel()[state["filled"]] = state["sums"]
        self._keep(state["starts"], sums)

    def _keep(self, starts: Floats, sums: Table) -> None:
        self._rows = {start: row for row, start in enumerate(starts.tolist())}
        self._sums, self._merged = Growing(sums), len(starts)


def _grouped(keys: Floats, sums: Table) -> tuple[Floats, Table]:
    distinct, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
    grouped = sums[firsts]
    for row in np.flatnonzero(firsts[places] != np.arange(len(keys))).tolist():
        grouped[places[row]] += sums[row]
    return distinct, grouped
