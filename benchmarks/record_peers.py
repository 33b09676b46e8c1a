"""Boosted trees on the features that teams write for a table of records.

- own columns: all but the links, with the hour and the day of the week.
- windows: also each link's count, mean amount, labels and rate of the positive class over four
  windows, after the Fraud Detection Handbook (Le Borgne and others, 2022).
- by hand: also each link's age, its lifetime counts, and its distinct partners in each other link.

A table is in order of time and has the columns id, time and label. Its task gives `links`,
`positive`, `delay_seconds` and `amount`. A row sees the rows above it, and the labels of those that
are more than the delay older. The second half is scored in five parts, with a fit before each.
"""

import time
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sklearn.ensemble import HistGradientBoostingClassifier

PEERS = ("own columns", "windows", "by hand")
_HOUR, _DAY = 3600, 86_400
_WINDOWS = (_HOUR, _DAY, 7 * _DAY, 30 * _DAY)
_FITS = 5


class Scored(NamedTuple):
    """The second half: each one's chance of the positive class, and whether it is of that class."""

    scores: np.ndarray
    truth: np.ndarray
    seconds: float


class Judged(NamedTuple):
    """Entities in the order in which they are judged, each at one row of the table."""

    names: list[str]
    rows: np.ndarray


def score_records(table: pa.Table, task: dict[str, Any], peer: str = "by hand") -> Scored:
    started = time.perf_counter()
    times, truth = _times(table), _is(table["label"], task["positive"])
    x = record_features(table, task, peer)
    scores = _second_half(x, truth, times, task["delay_seconds"])
    return Scored(scores, truth[len(x) // 2 :], time.perf_counter() - started)


def record_features(table: pa.Table, task: dict[str, Any], peer: str) -> np.ndarray:
    """A row of features for each record."""
    level, times = PEERS.index(peer), _times(table)
    used = ("id", "time", "label", "label_time", *task["links"])
    own = table.select([name for name in table.column_names if name not in used])
    columns = [_codes(each) if _is_text(each) else _floats(each) for each in own.columns]
    columns += [times // _HOUR % 24, (times // _DAY + 3) % 7]
    truth, amounts = _is(table["label"], task["positive"]), _floats(table[task["amount"]])
    links = [_Link(_codes(table[name]), times) for name in task["links"]] if level else []
    for link in links:
        features = list(link.windows(amounts, truth, task["delay_seconds"]))
        if level == 2:
            features += link.lifetime(truth, task["delay_seconds"])
            features += [link.partners(other.codes) for other in links if other is not link]
        columns += map(link.in_rows, features)
    return np.array(columns, np.float32).T


def judged_entities(table: pa.Table, link: str, labels: pa.Table, first: int = 3) -> Judged:
    """The entities of `labels`, each at its third record, or at its last if it has fewer."""
    grouped = _Link(_codes(table[link]), _times(table))
    rows = np.sort(grouped.order[grouped.ends_of_first(first)])
    rows = rows[np.asarray(pc.is_in(table[link].take(rows), labels[link].cast(table[link].type)))]
    return Judged(table[link].take(rows).to_pylist(), rows)


def score_entities(
    table: pa.Table,
    task: dict[str, Any],
    labels: pa.Table,
    link: str = "user",
    positive: str = "vandal",
    first: int = 3,
) -> Scored:
    """Trees on counts over each entity's first records, in the order of `judged_entities`.

    `labels` has the columns `link` and label. An entity's label is known one delay after it is
    judged. The records' own labels are not used.
    """
    started = time.perf_counter()
    judged, times = judged_entities(table, link, labels, first), _times(table)
    grouped = _Link(_codes(table[link]), times)
    at = np.argsort(grouped.order)[judged.rows]
    start = grouped.start[at]
    # An entity with fewer records repeats its last one, which `counts` masks.
    places = start[:, None] + np.arange(first)
    counts, rows = places <= at[:, None], grouped.order[np.minimum(places, at[:, None])]

    def spread(values: np.ndarray) -> list[np.ndarray]:
        own = values[rows]
        return [own.min(axis=1), own.max(axis=1), np.average(own, axis=1, weights=counts)]

    gaps = np.where(counts[:, 1:], np.diff(times[rows]), np.nan)
    columns = [counts.sum(axis=1), *gaps.T, np.ptp(times[rows], axis=1)]
    columns += [times[judged.rows] // _HOUR % 24, *spread(_floats(table[task["amount"]]))]
    for name in [name for name in task["links"] if name != link]:
        other = _Link(_codes(table[name]), times)
        columns.append(1 + np.count_nonzero(np.diff(np.sort(other.codes[rows])), axis=1))
        columns += spread(other.in_rows(other.places - other.start))
    known = dict(zip(labels[link].to_pylist(), labels["label"].to_pylist(), strict=True))
    truth = np.array([known[name] == positive for name in judged.names])
    x = np.array(columns, np.float32).T
    scores = _second_half(x, truth, times[judged.rows], task["delay_seconds"])
    return Scored(scores, truth[len(x) // 2 :], time.perf_counter() - started)


class _Link:
    """The rows sorted by entity and then by time, so that a window is a difference of two sums."""

    def __init__(self, codes: np.ndarray, times: np.ndarray) -> None:
        self.codes, self.order = codes, np.argsort(codes, kind="stable")
        self.places, self.times = np.arange(len(codes)), times[self.order]
        entities = codes[self.order]
        self.start = np.maximum.accumulate(self.places * (np.diff(entities, prepend=-2) != 0))
        self._keys = entities * (np.ptp(times) + 1) + self.times

    def in_rows(self, values: np.ndarray) -> np.ndarray:
        """In the table's order, and missing where the link is empty."""
        found = np.empty(len(values), np.float32)
        found[self.order] = values
        found[self.codes < 0] = np.nan
        return found

    def windows(self, amounts: np.ndarray, truth: np.ndarray, delay: int) -> Iterator[np.ndarray]:
        spent, members = self._sums(np.nan_to_num(amounts)), self._sums(truth)
        known = self._since(delay)
        for window in _WINDOWS:
            first = self._since(window)
            yield self.places - first
            yield _ratio(spent[self.places] - spent[first], self.places - first)
            first = self._since(delay + window)
            yield known - first
            yield _ratio(members[known] - members[first], known - first)

    def lifetime(self, truth: np.ndarray, delay: int) -> list[np.ndarray]:
        known, sums = self._since(delay), self._sums(truth)
        labels, members = known - self.start, sums[known] - sums[self.start]
        age = self.times - self.times[self.start]
        return [age, self.places - self.start, labels, members, _ratio(members, labels)]

    def partners(self, others: np.ndarray) -> np.ndarray:
        """How many distinct entities of another link it has been seen with, this row's too."""
        new = np.zeros(len(others), bool)
        new[np.unique(self.codes * (others.max() + 2) + others + 1, return_index=True)[1]] = True
        sums = self._sums(new & (others >= 0))
        return sums[self.places + 1] - sums[self.start]

    def ends_of_first(self, records: int) -> np.ndarray:
        starts, counts = np.unique(self.start, return_counts=True)
        return starts + np.minimum(counts, records) - 1

    def _since(self, seconds: int) -> np.ndarray:
        """The place of the entity's first row that is at most so much older."""
        return np.maximum(self._keys.searchsorted(self._keys - seconds), self.start)

    def _sums(self, values: np.ndarray) -> np.ndarray:
        return np.append(0, np.cumsum(values[self.order]))


def _second_half(x: np.ndarray, truth: np.ndarray, times: np.ndarray, delay: int) -> np.ndarray:
    scores = []
    for start, stop in pairwise(np.linspace(len(x) // 2, len(x), _FITS + 1).astype(int)):
        known = times.searchsorted(times[start] - delay)
        model = HistGradientBoostingClassifier(
            max_iter=150,
            learning_rate=0.06,
            l2_regularization=5,
            early_stopping=False,
            random_state=0,
        )
        # scikit-learn cannot bin a feature that has no value yet.
        seen = np.where(np.isnan(x[:known]).all(axis=0), np.float32(0), x[:known])
        scores.append(model.fit(seen, truth[:known]).predict_proba(x[start:stop])[:, 1])
    return np.concatenate(scores)


def _times(table: pa.Table) -> np.ndarray:
    return table["time"].to_numpy().astype("M8[s]").astype(np.int64)


def _is(column: pa.ChunkedArray, value: str) -> np.ndarray:
    return np.asarray(pc.equal(column, value))


def _is_text(column: pa.ChunkedArray) -> bool:
    return column.type in (pa.string(), pa.large_string())


def _floats(column: pa.ChunkedArray) -> np.ndarray:
    return column.cast(pa.float64()).to_numpy()


def _codes(column: pa.ChunkedArray) -> np.ndarray:
    """Numbers in order of first appearance, and -1 for an empty cell."""
    return column.combine_chunks().dictionary_encode().indices.fill_null(-1).to_numpy().astype(int)


def _ratio(total: np.ndarray, count: np.ndarray) -> np.ndarray:
    return np.divide(total, count, out=np.full(len(total), np.nan), where=count > 0)
