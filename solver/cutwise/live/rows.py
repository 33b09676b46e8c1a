"""The changes to a graph's edges, in order, and the matrices that they add up to."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from cutwise.arrays import Ints, Mask
from cutwise.graph.edges import Pairs, merge_rows

# A row adds its weight to a pair. One whose weight is CUT removes all that is between the two
# nodes. A row's edge exists in each version of the graph that has at most `until` rows. A row that
# only records a removal has an `until` of 0, or SPARE if it cannot concern a stored edge.
ROW = np.dtype(
    [
        ("source", "i4"),
        ("target", "i4"),
        ("weight", "f8"),
        ("time", "f8"),
        ("until", "i4"),
        ("kind", "i4"),
    ]
)
CUT = np.inf
FOREVER, SPARE = np.iinfo(np.int32).max, -1
CANCELLED = 1e-12  # a sum that is this small beside what was added is rounding, and no edge


class RowLog:
    def __init__(self, rows: NDArray[Any] | None = None) -> None:
        self._rows = np.empty(0, ROW) if rows is None else rows
        self.length = len(self._rows)
        self.edges = int((self._rows["until"] == FOREVER).sum())  # rows whose edge exists now
        self.signed = bool((self._rows["weight"][self._rows["until"] > 0] < 0).any())  # ever

    @property
    def rows(self) -> NDArray[Any]:
        return self._rows[: self.length]

    def add(
        self,
        sources: Sequence[int] | Ints,
        targets: Sequence[int] | Ints,
        weights: Any,
        kinds: Any = 0,
        times: Any = np.nan,
        until: int = FOREVER,
    ) -> None:
        end = self.length + len(sources)
        if end > len(self._rows):
            self._rows = np.concatenate([self.rows, np.empty(end - self.length + end // 2, ROW)])
        new = self._rows[self.length : end]
        new["source"], new["target"], new["weight"] = sources, targets, weights
        new["kind"], new["time"], new["until"] = kinds, times, until
        self.length = end
        if until > 0:
            self.edges += len(sources)
            self.signed = self.signed or bool(min(weights, default=0) < 0)

    def cut(self, sources: Sequence[int] | Ints, targets: Sequence[int] | Ints) -> None:
        between = np.isin(keys_of(self.rows), pair_keys(sources, targets))
        self._end(between & (self.rows["until"] == FOREVER))
        self.add(sources, targets, CUT, until=0)

    def older(self, time: float) -> Mask:
        older: Mask = (self.rows["time"] < time) & (self.rows["until"] == FOREVER)
        return older

    def expire(self, time: float) -> NDArray[Any]:
        """Remove the edges that are older than `time`, and return them."""
        self._end(older := self.older(time))
        gone = self.rows[older]
        self.add(gone["source"], gone["target"], -gone["weight"], gone["kind"], until=0)
        return gone

    def standing(self, length: int) -> tuple[NDArray[Any], NDArray[Any]]:
        """The edges that exist after the first `length` rows, and the cuts among those."""
        rows = self._rows[:length]
        return rows.compress(rows["until"] >= length), cuts_of(rows)

    def _end(self, edges: Mask) -> None:
        self.rows["until"][edges] = self.length
        self.edges -= int(edges.sum())


def cuts_of(rows: NDArray[Any]) -> NDArray[Any]:
    """The rows that remove a pair from the stored graph."""
    return rows.compress((rows["weight"] == CUT) & (rows["until"] != SPARE))


def pair_keys(one: Any, other: Any) -> Any:
    return np.minimum(one, other).astype(np.int64) << 32 | np.maximum(one, other)


def keys_of(rows: NDArray[Any]) -> Any:
    return pair_keys(rows["source"], rows["target"])


def is_among(keys: Ints, others: Ints) -> Mask:
    """As `np.isin`, which hashes all of `others` and then takes ten times as long."""
    others = np.sort(others)
    return others.searchsorted(keys) < others.searchsorted(keys, "right")


def widened(matrix: Any, n: int) -> Any:
    """A CSR array with empty rows and columns up to `n`. It shares the entries."""
    indptr = np.pad(matrix.indptr, (0, n - matrix.shape[0]), "edge")
    return sparse.csr_array((matrix.data, matrix.indices, indptr), shape=(n, n))


def without(matrix: Any, cuts: NDArray[Any]) -> Any:
    """A CSR array with nothing between the pairs of `cuts`, in either direction."""
    if not len(cuts):
        return matrix
    ends = np.r_[cuts["source"], cuts["target"]], np.r_[cuts["target"], cuts["source"]]
    return matrix - matrix.multiply(
        sparse.csr_array((np.ones(2 * len(cuts)), ends), matrix.shape) > 0
    )


def summed(matrix: Any, edges: NDArray[Any], directed: bool = False) -> Any:
    """A CSR array with more edges, whose order makes no difference."""
    n, forward = matrix.shape[0], edges["source"] < edges["target"]

    def pairs(some: NDArray[Any]) -> Pairs:
        return merge_rows(n, some["source"], some["target"], some["weight"], "sum")[0]

    ahead = pairs(edges[forward] if directed else edges)
    back = pairs(edges[~forward]) if directed else ahead
    places = np.r_[ahead.low, back.high], np.r_[ahead.high, back.low]
    weights = np.r_[ahead.weights, back.weights]
    if not len(weights):
        return matrix
    before = matrix[places]
    cancelled = np.abs(before + weights) <= CANCELLED * np.abs(weights)
    return matrix + sparse.csr_array((np.where(cancelled, -before, weights), places), matrix.shape)
