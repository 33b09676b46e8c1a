"""Finds target leakage: columns that alone predict a class almost perfectly."""

from collections.abc import Iterator, Mapping
from itertools import compress
from typing import Any

import numpy as np
import pyarrow.compute as pc
from scipy import sparse

from cutwise.arrays import Floats, Ints
from cutwise.graph import Column
from cutwise.replay.measures import sample_by_class
from cutwise.values import shown

_ROWS_PER_CLASS = 2000
_FEWEST_ROWS = 10  # in a class and outside it; fewer are too easily separated by chance
_ERRORS = 0.05  # the most errors of a leak, as a share of the smaller of those two counts
_ORDERED_PAIRS = 0.75  # a member and another row of one time, of which chance orders half each way
_ORDER_ERRORS = 5.0  # standard errors


def leaking_columns(
    columns: Mapping[str, Column],
    nodes: Ints,
    truth: Ints,
    classes: tuple[str, ...],
    most_errors: float = _ERRORS,
) -> dict[str, list[str]]:
    """From each such column to the classes that it tells. `truth` is for its rows `nodes`."""
    sizes, rows = np.bincount(truth), sample_by_class(truth, _ROWS_PER_CLASS)
    nodes, truth = nodes[rows], truth[rows]
    # Each row stands for those of its class that the sample leaves out.
    weights = np.maximum(sizes / _ROWS_PER_CLASS, 1)[truth]
    members = sparse.csr_array((weights, (np.arange(len(rows)), truth)))
    smaller = np.minimum(sizes, sizes.sum() - sizes)
    found = {}
    for name, column in columns.items():
        errors = smaller.astype(np.float64)
        column = column.take(nodes)
        for marks in _marks(column, truth, weights):
            hits = (marks.T @ members).tocoo()  # [mark, class]
            marked = marks.T @ weights
            np.minimum.at(errors, hits.col, marked[hits.row] + sizes[hits.col] - 2 * hits.data)
        if isinstance(column.values, np.ndarray):
            for numbers in column.values.reshape(len(rows), -1).T:
                errors = np.minimum(errors, _errors_of_a_threshold(numbers, truth, weights))
        told = (errors <= most_errors * smaller) & (smaller >= _FEWEST_ROWS)
        if told.any():
            found[name] = list(compress(classes, told))
    return found


def on_leak(name: str, told: list[str], classes: int) -> str:
    what = "the label" if len(told) == classes else f"the class {', '.join(map(shown, told))}"
    return (
        f"The column {shown(name)} gives {what} away. Leave it out, unless it is known before "
        "the label is."
    )


def ties_tell_class(times: Floats, members: Ints) -> bool:
    """Whether, among rows of one time, members mostly come first or mostly last.

    `times` are sorted. This is Mann and Whitney's test, with the statistic summed over the times.
    """
    _, first, group, sizes = np.unique(
        times, return_index=True, return_inverse=True, return_counts=True
    )
    hits = np.bincount(group, members)
    pairs = hits * (sizes - hits)
    behind = abs((np.arange(len(times)) - (first + (sizes - 1) / 2)[group]) @ members)
    spread = np.sqrt(pairs @ (sizes + 1) / 12)
    return bool(behind > max(_ORDER_ERRORS * spread, (_ORDERED_PAIRS - 0.5) * pairs.sum()))


def _marks(column: Column, truth: Ints, weights: Floats) -> Iterator[Any]:
    """Indicator features of the column, as sparse arrays [row, mark], each a test for a class."""
    values, missing = column.values, column.missing
    yield _one_hot(missing.astype(np.int64))
    if sparse.issparse(values):
        yield (values != 0).astype(np.float64)
    elif isinstance(values, np.ndarray):
        if values.ndim == 1:
            yield _one_hot(_held_out(np.unique(values, return_inverse=True)[1], truth, weights))
    else:
        if column.kind != "tags":
            codes = values.dictionary_encode(null_encoding="encode").indices.to_numpy()
            yield _one_hot(_held_out(codes, truth, weights))
            values = pc.split_pattern_regex(pc.utf8_lower(values), r"[^\pL\pN]+")
        words = values.flatten().dictionary_encode()
        if len(words):
            places = (pc.list_parent_indices(values).to_numpy(), words.indices.to_numpy())
            shape = (len(truth), len(words.dictionary))
            yield sparse.csr_array((np.ones(len(words)), places), shape=shape).sign()


def _held_out(codes: Ints, truth: Ints, weights: Floats) -> Ints:
    """For each row, the commonest class at its value among the other half of the rows."""
    guesses = np.zeros(len(codes), np.int64)
    even = np.arange(len(codes)) % 2 == 0
    classes = int(truth.max()) + 1
    for known in (even, ~even) if len(codes) > 1 else ():
        seen, place = np.unique(codes[known], return_inverse=True)
        counts = np.bincount(place * classes + truth[known], weights[known], len(seen) * classes)
        counts = counts.reshape(-1, classes)
        nearest = np.minimum(seen.searchsorted(codes[~known]), len(seen) - 1)
        there = seen[nearest] == codes[~known]
        guesses[~known] = np.where(there, counts.argmax(1)[nearest], counts.sum(0).argmax())
    return guesses


def _errors_of_a_threshold(numbers: Floats, truth: Ints, weights: Floats) -> Floats:
    """For each class, the errors of the best threshold, with its members above or below it."""
    order = np.argsort(numbers)
    numbers, truth, weights = numbers[order], truth[order], weights[order]
    # The weight up to and including each row's value, and before it.
    total = np.append(0, np.cumsum(weights))
    through = total[numbers.searchsorted(numbers, "right")]
    before = total[numbers.searchsorted(numbers, "left")]
    errors = np.full(truth.max() + 1, np.inf)
    for label in np.unique(truth):
        own = np.flatnonzero(truth == label)  # the best threshold is at a member
        each, values = weights[own[0]], numbers[own]
        below = through[own] - 2 * each * values.searchsorted(values, "right")
        above = total[-1] - before[own] - 2 * each * (len(own) - values.searchsorted(values))
        errors[label] = each * len(own) + min(below.min(), above.min())
    return errors


def _one_hot(codes: Ints) -> Any:
    return sparse.csr_array((np.ones(len(codes)), (np.arange(len(codes)), codes)))
