"""When each node's edges came, as a row of numbers that can be read as of any earlier moment.

The timed rows form one sequence: those of the graph at first in order of time, and the later ones
as they were added. A moment is a length of that sequence. No label is in it.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from cutwise.arrays import Ints, Singles
from cutwise.graph.timed import TimedRows
from cutwise.jit import bare, inlined, part
from cutwise.live import LiveGraph, Version

# An entry is one end of a row. The entries of row r are 2r + 2 and 2r + 3, so that 0 is none.
ENTRY = np.dtype(
    [
        ("node", "i4"),
        ("previous", "i4"),  # the node's entry before this one
        ("count", "i4"),  # of the node's entries up to this one
        ("weight", "f4"),
        ("time", "f8"),
    ]
)
FIRST, LAST = range(2)  # of a node's entries
RECENT = 16  # of a node's latest entries are read

# The columns. The partner is the other end of an entry, as it was just before.
COUNT, AGE, SILENCE, SPAN, TIME_OF_DAY, SHORTEST_GAP, PARTNERS_SHORTEST_GAP = range(7)
# These are means over the recent entries.
GAP, WEIGHT, OUTGOING, REPEATED = range(7, 11)
NEW_PARTNERS, PARTNERS_COUNT, PARTNERS_AGE, PARTNERS_GAP = range(11, 15)
COLUMNS = 15
_NEVER = 1e12  # the gap before a node's first edge, and the longest of all
_DAY = 86_400


class History:
    def __init__(self, live: LiveGraph, made: Version, size: int) -> None:
        """It has room for `size` nodes."""
        self.live, self._followed, self.length = live, made.rows, 0
        self._entries, self._ends = np.zeros(2, ENTRY), np.zeros((size, 2), np.int32)
        self._clock = np.full(1, -np.inf)  # [moment] the latest time so far
        rows = live.timed(made)
        self._append(rows[np.argsort(rows["time"], kind="stable")])

    def follow(self, version: Version) -> None:
        if version.rows > self._followed:
            rows = self.live.log.rows[self._followed : version.rows]
            self._append(rows[~np.isnan(rows["time"])])
            self._followed = version.rows

    def began(self, nodes: Ints) -> Ints:
        """The first moment at which each node has an edge, or 0 if it has none."""
        moments: Ints = self._ends[nodes, FIRST] // 2
        return moments

    def completed(self, moments: Ints) -> Ints:
        """Each moment, or the later one at which all rows of the same time have come."""
        return self._clock[: self.length + 1].searchsorted(self._clock[moments], "right") - 1

    def rows(self, nodes: Ints, moments: Ints) -> Singles:
        """Each node as it was at a moment when it had an edge."""
        out = np.zeros((len(nodes), COLUMNS), np.float32)
        asked = np.array([nodes, moments], np.int64)
        _describe_all(self._entries, self._ends, asked, self._clock[moments], out)
        out[:, OUTGOING] *= self.live.base.relations.directed
        return out

    def _append(self, rows: TimedRows) -> None:
        start, stop = self.length + 1, self.length + 1 + len(rows)
        if start == stop:
            return
        if stop > len(self._clock):
            more = stop + stop // 4 - len(self._clock)
            self._entries = np.append(self._entries, np.zeros(2 * more, ENTRY))
            self._clock = np.append(self._clock, np.zeros(more))
        new = self._entries[2 * start : 2 * stop].reshape(-1, 2)
        new["node"][:, 0], new["node"][:, 1] = rows["source"], rows["target"]
        new["weight"], new["time"] = np.arcsinh(rows["weight"])[:, None], rows["time"][:, None]
        self._clock[start:stop] = np.maximum.accumulate(rows["time"]).clip(self._clock[start - 1])
        _link(self._entries, self._ends, 2 * start, 2 * stop)
        self.length = stop - 1


@bare
def _link(entries: Any, ends: Ints, start: int, stop: int) -> None:
    for at in range(start, stop):
        entry = entries[at]
        entry.previous, ends[entry.node, LAST] = ends[entry.node, LAST], at
        entry.count = entries[entry.previous].count + 1
        if not entry.previous:
            ends[entry.node, FIRST] = at


@inlined
def _log_time(length: float) -> float:
    """Rows may have come out of order."""
    return math.log1p(min(abs(length), _NEVER))


@inlined
def _gap(entries: Any, at: int) -> float:
    entry = entries[at]
    return _log_time(entry.time - entries[entry.previous].time if entry.previous else _NEVER)


@bare
def _describe_all(entries: Any, ends: Ints, asked: Ints, now: Any, out: Singles) -> None:
    for i in range(len(out)):
        at = ends[asked[0, i], LAST]
        while at // 2 > asked[1, i]:
            at = entries[at].previous
        _describe(entries, ends, at, now[i], out[i])


@part
def _describe(entries: Any, ends: Ints, last: int, now: float, out: Singles) -> None:
    """The row of a node whose latest entry is `last`."""
    latest, first = entries[last], entries[ends[entries[last].node, FIRST]]
    out[COUNT], out[TIME_OF_DAY] = latest.count, latest.time % _DAY
    out[AGE], out[SILENCE] = _log_time(now - first.time), _log_time(now - latest.time)
    out[SPAN] = _log_time(latest.time - first.time)
    out[SHORTEST_GAP] = out[PARTNERS_SHORTEST_GAP] = _log_time(_NEVER)
    at, recent = last, min(latest.count, RECENT)
    for _ in range(recent):
        entry, partner = entries[at], entries[at ^ 1]
        gap, partners_gap = _gap(entries, at), _gap(entries, at ^ 1)
        out[SHORTEST_GAP] = min(out[SHORTEST_GAP], gap)
        out[PARTNERS_SHORTEST_GAP] = min(out[PARTNERS_SHORTEST_GAP], partners_gap)
        if entry.previous:
            out[GAP] += gap * recent / min(latest.count - 1, RECENT)
            out[REPEATED] += entries[entry.previous ^ 1].node == partner.node
        out[WEIGHT] += entry.weight
        out[OUTGOING] += at % 2 == 0
        out[NEW_PARTNERS] += partner.count == 1
        out[PARTNERS_COUNT] += math.log(partner.count)
        out[PARTNERS_AGE] += _log_time(partner.time - entries[ends[partner.node, FIRST]].time)
        out[PARTNERS_GAP] += partners_gap
        at = entry.previous
    for column in range(GAP, COLUMNS):
        out[column] /= recent
