"""The kernels that change an edge, and leave every count as if the edge had always been so."""

from typing import Any

import numpy as np

from cutwise.jit import bare, part
from cutwise.learner.rows import changed, has_room, length, place_of, put, row
from cutwise.learner.walks.layout import Edges, Known
from cutwise.learner.walks.sizes import bucket, root, unit
from cutwise.learner.walks.writing import count_label, count_link, tally_label


@bare
def link_each(
    edges: Edges, known: Known, log: Any, start: int, kind: int, shifts: tuple[int, int]
) -> int:
    """Apply the log's rows of a `kind`, or all with -1, until room runs out. Tell where it did.

    `shifts` are added to the source and the target.
    """
    for at in range(start, len(log)):
        each = log[at]
        cut = each.weight == np.inf
        if cut or kind < 0 or kind == each.kind:
            for side in range(1 + cut):  # a cut has no direction
                one, other = (each.target, each.source) if side else (each.source, each.target)
                one, other = one + shifts[0], other + shifts[1]
                if not has_room(edges.rows, one, other) or edges.hubs[0] + 2 > len(known.hubs):
                    return at
                _link(edges, known, one, other, each.weight)
    return len(log)


@part
def _link(edges: Edges, known: Known, one: int, other: int, amount: float) -> None:
    rows = edges.rows
    if length(rows, one) > length(rows, other):  # so that a new edge never searches a hub's row
        one, other = other, one
    place, (_, weights) = place_of(rows, one, other), row(rows, one)
    old = weights[place] if place < len(weights) else 0.0
    new = changed(old, amount)
    if new < 0 and known.hubs.shape[1] == 1:  # by rounding, when edges expire
        new = 0.0
    if new == old:
        return
    more = int(old == 0) - int(new == 0)
    lifted = _lift(edges, known, one, more), _lift(edges, known, other, more)
    _count_edge(edges, known, one, other, old, -1)
    put(rows, other, place_of(rows, other, one) if old else length(rows, other), one, new)
    put(rows, one, place, other, new)
    _count_edge(edges, known, one, other, new, 1)
    for node, label in ((one, lifted[0]), (other, lifted[1])):
        if label >= 0:
            count_label(edges, known, node, label, 1)
    for node in (one, other):
        _strengthen(edges, known, node, abs(new) - abs(old))


@part
def _lift(edges: Edges, known: Known, node: int, more: int) -> int:
    """Take a node's label out of the counts if so many more edges change how it counts."""
    label, degree = known.labels[node], length(edges.rows, node)
    if label < 0 or (root(degree), bucket(degree)) == (root(degree + more), bucket(degree + more)):
        return -1
    count_label(edges, known, node, label, -1)
    return int(label)


@part
def _count_edge(
    edges: Edges, known: Known, one: int, other: int, weight: float, change: int
) -> None:
    if weight != 0:
        count_link(known, one, other, weight, change)
        tally_label(edges, known, one, other, weight, change)
        tally_label(edges, known, other, one, weight, change)


@part
def _strengthen(edges: Edges, known: Known, node: int, more: float) -> None:
    """Note a change in a node's strength, and tally its neighbours anew if that calls for it."""
    indices, weights = row(edges.rows, node)
    edges.strengths[node] += more
    if more < 0:  # to subtract could leave nothing but rounding
        edges.strengths[node] = 0.0
        for weight in weights:
            edges.strengths[node] += abs(weight)
    if edges.hub_of[node] < 0 and len(indices) > edges.hubs[1]:
        edges.hub_of[node] = edges.hubs[0]
        edges.hubs[0] += 1
    hub = edges.hub_of[node]
    if hub >= 0 and known.units[hub] != unit(edges.strengths[node]):
        known.units[hub] = unit(edges.strengths[node])
        known.hubs[hub] = 0.0
        for edge in range(len(indices)):
            tally_label(edges, known, indices[edge], node, weights[edge], 1)
