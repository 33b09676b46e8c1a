"""The rows of a sparse matrix that can change. Only a row that does is ever copied."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from cutwise.arrays import Floats, Index, Ints, Singles
from cutwise.jit import bare, inlined, part

START, LENGTH = range(2)  # the columns of a span
SAMPLE = 512  # entries of a row that are copied
CANCELLED = 1e-12  # as in `cutwise.live.rows`, which no kernel should have to depend on


class Rows(NamedTuple):
    """A row lies in the packed matrix or, if its start is negative, in the tail at ~start.

    There the entry before it holds its room, and the tail's first entry how much of it is in use.
    """

    spans: Ints  # [node, column]
    indices: Ints
    weights: Floats
    tail_indices: Ints
    tail_weights: Floats

    @classmethod
    def of(cls, indptr: Ints, indices: Ints, weights: Floats, size: int) -> Rows:
        """From a CSR matrix, with empty rows up to `size`."""
        spans = np.zeros((size, 2), np.int32)
        spans[: len(indptr) - 1] = np.column_stack([indptr[:-1], np.diff(indptr)])
        return cls(spans, indices, weights, np.ones(1, np.int32), np.zeros(1))

    def with_room(self, one: int, other: int) -> Rows:
        """With a tail in which these two rows can change, and others for some time."""
        if has_room(self, one, other):
            return self
        more = int(self.tail_indices[0] + 2 * self.spans[[one, other], LENGTH].sum() + 256)
        return Rows(
            *self[:3], np.pad(self.tail_indices, (0, more)), np.pad(self.tail_weights, (0, more))
        )


@inlined
def length(rows: Rows, node: Index) -> int:
    return int(rows.spans[node, LENGTH])


@inlined
def row(rows: Rows, node: Index) -> tuple[Ints, Floats]:
    """A node's neighbours, and the weights.

    Only for `bare` kernels: another would free the arrays, as these are not counted.
    """
    start, size = rows.spans[node, START], rows.spans[node, LENGTH]
    indices = (
        rows.indices[start : start + size]
        if start >= 0
        else rows.tail_indices[~start : ~start + size]
    )
    weights = (
        rows.weights[start : start + size]
        if start >= 0
        else rows.tail_weights[~start : ~start + size]
    )
    return indices, weights


@bare
def has_room(rows: Rows, one: int, other: int) -> bool:
    needed = 2 * (length(rows, one) + length(rows, other)) + 10
    return bool(rows.tail_indices[0] + needed <= len(rows.tail_indices))


@part
def place_of(rows: Rows, node: int, other: int) -> int:
    """Where `other` is in a node's row, or the row's length."""
    indices, _ = row(rows, node)
    for place in range(len(indices)):
        if indices[place] == other:
            return place
    return len(indices)


@part
def changed(old: float, amount: float) -> float:
    """A weight after a row of the log, in which an infinite amount cuts the edge."""
    return old + amount if abs(old + amount) > CANCELLED * abs(amount) else 0.0


@part
def put(rows: Rows, node: int, place: int, other: int, weight: float) -> None:
    """Set the entry at a place of a row or just past its end, or remove it with the weight 0."""
    size, start = length(rows, node), ~rows.spans[node, START]
    if start < 0 or place == rows.tail_indices[start - 1]:
        indices, weights = row(rows, node)
        start, room = rows.tail_indices[0] + 1, 2 * size + 4
        for i in range(size):
            rows.tail_indices[start + i], rows.tail_weights[start + i] = indices[i], weights[i]
        rows.tail_indices[0], rows.tail_indices[start - 1] = start + room, room
        rows.spans[node, START] = ~start
    if weight == 0:
        rows.spans[node, LENGTH] = size - 1
        other, weight = rows.tail_indices[start + size - 1], rows.tail_weights[start + size - 1]
    elif place == size:
        rows.spans[node, LENGTH] = size + 1
    rows.tail_indices[start + place], rows.tail_weights[start + place] = other, weight


@part
def _change(rows: Rows, node: int, other: int, amount: float) -> None:
    place, weights = place_of(rows, node, other), row(rows, node)[1]
    old = weights[place] if place < len(weights) else 0.0
    new = changed(old, amount)
    if new != old:
        put(rows, node, place, other, new)


@bare
def change_each(rows: Rows, log: Any, start: int, kind: int, forward: bool, back: bool) -> int:
    """Apply the log's rows of a `kind`, or all with -1, until room runs out. Tell where it did."""
    for at in range(start, len(log)):
        source, target, amount = int(log[at].source), int(log[at].target), log[at].weight
        if not has_room(rows, source, target):
            return at
        cut, ours = amount == np.inf, kind < 0 or kind == log[at].kind
        if cut or (ours and forward):
            _change(rows, source, target, amount)
        if cut or (ours and back):
            _change(rows, target, source, amount)
    return len(log)


@bare
def copy_ties(
    rows: Rows,
    nodes: Ints,
    scale: float,
    below: int,
    out: tuple[Ints, Ints, Singles],
    degrees: Ints,
) -> None:
    """Write some rows times `scale` as a CSR matrix, from the place that `out` begins with.

    Of an even sample of each, it keeps the positive entries in the columns `below`. `degrees` gets
    how many are positive in all.
    """
    indptr, found, values = out
    for i, node in enumerate(nodes):
        indices, weights = row(rows, node)
        sample, positive, count = min(len(indices), SAMPLE), 0, indptr[i]
        for step in range(sample):
            place = step * len(indices) // sample
            positive += weights[place] * scale > 0
            if weights[place] * scale > 0 and indices[place] < below:
                found[count] = indices[place]
                values[count] = min(max(weights[place] * scale, 1e-20), 1e20)
                count += 1
        indptr[i + 1], degrees[i] = count, positive * len(indices) // max(sample, 1)
