"""The rows behind a graph's edges that have a time. The graph's weights include them already.

Whatever a pair weighs beyond its timed rows has no time.
"""

from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cutwise.arrays import Ints
from cutwise.graph.edges import EdgeRows

# A stored format. `kind` is a place in `Relations.by_kind`, or 0 if that is empty.
TIMED = np.dtype(
    [("source", "<i4"), ("target", "<i4"), ("weight", "<f8"), ("time", "<f8"), ("kind", "<i4")]
)
TimedRows: TypeAlias = NDArray[Any]
NO_TIMES: TimedRows = np.empty(0, TIMED)


def timed_rows(sources: Any, targets: Any, weights: Any, times: Any, kinds: Any = 0) -> TimedRows:
    rows = np.empty(len(sources), TIMED)
    rows["source"], rows["target"], rows["weight"] = sources, targets, weights
    rows["time"], rows["kind"] = times, kinds
    return rows


def listed_times(rows: EdgeRows) -> TimedRows:
    """Those of the rows that are edges and have a time."""
    if rows.times is None:
        return NO_TIMES
    kinds = 0 if rows.kinds is None else rows.kinds
    timed = timed_rows(rows.sources, rows.targets, rows.weights, rows.times, kinds)
    timed = timed[(rows.sources != rows.targets) & (rows.weights != 0) & ~np.isnan(rows.times)]
    return with_kinds(timed, rows.kind_names, sorted(rows.kind_names))


def with_nodes(rows: TimedRows, places: Ints) -> TimedRows:
    """With each node i at `places[i]`, and without the rows of those whose place is -1."""
    rows = rows.copy()
    rows["source"], rows["target"] = places[rows["source"]], places[rows["target"]]
    return rows.compress(np.minimum(rows["source"], rows["target"]) >= 0)


def with_kinds(rows: TimedRows, old: Iterable[str], new: Sequence[str]) -> TimedRows:
    """Renumber, in place, the kinds of edge from one list of their names to another."""
    rows["kind"] = np.array([new.index(kind) for kind in old] or [0])[rows["kind"]]
    return rows
