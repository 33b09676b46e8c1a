"""What is known of each node before any label: its attributes, and those around it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy import sparse

from cutwise.arrays import Floats, Ints, Mask, Singles
from cutwise.graph import Graph
from cutwise.graph.per_graph import PerGraph
from cutwise.learner.features import neighbours
from cutwise.learner.features.encoding import encode, is_plain
from cutwise.learner.features.neighbours import DEGREE, LEAST, MEAN, MOST, Recipes
from cutwise.learner.parameters import TABLE
from cutwise.learner.threads import one_thread


class Origin(NamedTuple):
    """The attribute or relation that a column of the table comes from."""

    kind: Literal["attribute", "relation"]
    name: str


EDGES = Origin("relation", "")  # all of them; no relation of a graph has this name


class View:
    """One way to be a neighbour: a matrix [node, neighbour] of positive weights."""

    def __init__(self, origin: Origin, matrix: Any, sign: int) -> None:
        self.origin = origin
        self.scale = sign / float(matrix.data.max())  # from the graph's weights to its own
        # Within this range, neither the weights nor their sums leave what float32 holds.
        weights = np.maximum(matrix.data / matrix.data.max(initial=0), 1e-20).astype(np.float32)
        self.csr = matrix.indptr.astype(np.int32), matrix.indices.astype(np.int32), weights
        self._matrix = sparse.csr_array(self.csr[::-1], shape=matrix.shape)
        self._row_sums = np.maximum(self._matrix.sum(axis=1), 1e-30)[:, None]
        self.column_sums: Floats = np.maximum(self._matrix.sum(axis=0), 1e-30).astype(np.float64)

    def mean(self, values: Singles) -> Singles:
        """Over each node's neighbours."""
        return np.asarray(self._matrix @ values / self._row_sums, np.float32)

    def incoming(self, values: Singles) -> Singles:
        """The mean over the nodes whose neighbour each node is."""
        return np.ascontiguousarray(self._matrix.T @ values / self.column_sums[:, None], np.float32)


class Columns(NamedTuple):
    """For each of some columns, its origin, its factor in the ridges, and who sees it."""

    origins: list[Origin]
    scales: Floats  # 0 leaves a column out of the wide ridges
    narrow: Mask  # whether the trees and the narrow ridge see it


@dataclass(frozen=True)
class Table:
    """The first `own` columns are the node's attributes, which the `encoders` gave. The `recipes`
    give all others. `factors` has 1 and a few plain columns, which interact with labels."""

    values: Singles
    columns: Columns
    own: int
    views: list[View]
    factors: Singles
    factor_origins: list[Origin]
    encoders: dict[str, Callable[[Any], Any]]
    recipes: Recipes

    def rows(self, nodes: Ints) -> Singles:
        return self.values.take(nodes, axis=0)


class _Block(NamedTuple):
    """Columns that an `operation` of `neighbours` makes of the table's `sources`."""

    view: int
    operation: int
    sources: Ints
    of_own: Ints | None  # the node's own columns from which they derive, or None for its degree


def _build(graph: Graph) -> Table:
    with one_thread():
        own_values, own, plain, encoders = _own(graph)
    views, few = list(_views(graph)), np.flatnonzero(plain)[: TABLE.averaged_columns]
    blocks = _blocks(len(views), plain, own.narrow)
    bounds = np.cumsum([len(plain), *(len(block.sources) for block in blocks)])
    values = np.empty((len(graph), bounds[-1]), np.float32)
    values[:, : len(plain)], parts = own_values, [own]
    del own_values
    centres, deviations = np.zeros(bounds[-1]), np.ones(bounds[-1])
    for (view, operation, sources, of_own), place in zip(
        blocks, map(slice, bounds, bounds[1:]), strict=False
    ):
        made, is_extreme = _around(views[view], operation, values[:, sources]), operation >= LEAST
        if of_own is not None or not is_extreme:
            centres[place] = made.mean(axis=0, dtype=np.float64)
            made -= centres[place].astype(np.float32)
        if of_own is None and not is_extreme:
            deviations[place] = np.maximum(made.std(axis=0, dtype=np.float64), 1e-3)
            made /= deviations[place]
        values[:, place] = made
        parts.append(_described(made, views[view].origin, own, of_own, wide=not is_extreme))
    origins, scales, narrow = zip(*parts, strict=True)
    steps = np.array([block[:2] for block in blocks], np.int64).reshape(-1, 2)
    sources = np.concatenate([np.arange(len(plain)), *(block.sources for block in blocks)])
    factors = few if len(few) <= TABLE.interacting_columns else few[:0]
    ones = np.ones((len(graph), 1), np.float32)
    return Table(
        values,
        Columns([*chain(*origins)], np.concatenate(scales), np.concatenate(narrow)),
        len(plain),
        views,
        np.ascontiguousarray(np.hstack([ones, values[:, factors]])),
        [EDGES, *(own.origins[i] for i in factors)],
        encoders,
        Recipes(steps, bounds, sources, centres, deviations),
    )


table_of = PerGraph(_build)


def _blocks(views: int, plain: Mask, narrow: Mask) -> list[_Block]:
    """The plan of all columns after the node's own, of which `plain` and `narrow` tell."""
    averaged = np.flatnonzero(~plain | (np.cumsum(plain) <= TABLE.averaged_columns))
    few, blocks = np.flatnonzero(plain)[: TABLE.averaged_columns], list[_Block]()

    def add(view: int, operation: int, sources: Ints, of_own: Ints | None = None) -> Ints:
        start = len(plain) + sum(len(block.sources) for block in blocks)
        blocks.append(_Block(view, operation, sources, of_own))
        return np.arange(start, start + len(sources))

    for view in range(views):
        # The log of the degree, its mean over one hop and over two, and its extremes.
        degree = add(view, DEGREE, np.zeros(1, np.int64))
        add(view, MEAN, add(view, MEAN, degree))
        for operation in (LEAST, MOST):
            add(view, operation, degree)
        if view == 0:
            add(view, MEAN, add(view, MEAN, averaged, averaged), averaged)
            for operation in (LEAST, MOST):
                add(view, operation, few, few)
        else:
            some = averaged[narrow[averaged]][: TABLE.relation_columns // (views - 1)]
            add(view, MEAN, some, some)
    return blocks


def _described(
    values: Singles, origin: Origin, own: Columns, of_own: Ints | None, wide: bool
) -> Columns:
    if of_own is None:
        return Columns([origin], np.full(1, 0.2), np.ones(1, bool))
    origins = [own.origins[i] if origin == EDGES else origin for i in of_own]
    scales = own.scales[of_own]
    length = np.sqrt((values.var(axis=0, dtype=np.float64) * scales**2).sum())
    return Columns(origins, scales * wide / max(length, 1e-3), own.narrow[of_own])


def _own(graph: Graph) -> tuple[Singles, Columns, Mask, dict[str, Callable[[Any], Any]]]:
    """The nodes' own columns, and which are plain. Those together count as one block does."""
    columns = graph.attributes
    blocks = sum(not is_plain(column) for column in columns.values())
    components = max(
        min(TABLE.components, TABLE.component_cells // len(graph)) // max(blocks, 1), 4
    )
    encoded = {name: encode(column, components) for name, column in columns.items()}
    places = [(name, i) for name, block in encoded.items() for i in range(block.values.shape[1])]
    plain = np.array([encoded[name].plain for name, _ in places], bool)
    empty = np.zeros((len(graph), 0), np.float32)
    values = np.hstack([empty, *(block.values for block in encoded.values())])
    described = Columns(
        [Origin("attribute", name) for name, _ in places],
        np.where(plain, 1 / np.sqrt(max(plain.sum(), 1)), 1.0),
        plain | np.array([i < TABLE.leading_components for _, i in places], bool),
    )
    return values, described, plain, {name: block.encoded for name, block in encoded.items()}


def _views(graph: Graph) -> Iterator[View]:
    """The whole graph, and then each relation. Negative edges are a view of their own."""
    relations = [(Origin("relation", name), matrix) for name, matrix in graph.relations.items()]
    for origin, matrix in [(EDGES, graph.adjacency()), *relations]:
        signs = [matrix.maximum(0), (-matrix).maximum(0)] if (matrix.data < 0).any() else [matrix]
        yield from (View(origin, each, 1 - 2 * i) for i, each in enumerate(signs) if each.nnz)


def _around(view: View, operation: int, values: Singles) -> Singles:
    """For all nodes at once."""
    if operation == DEGREE:
        return np.asarray(np.log1p(np.diff(view.csr[0]))[:, None], np.float32)
    if operation == MEAN:
        return np.ascontiguousarray(view.mean(values))
    nodes, columns = np.arange(len(values)), np.arange(values.shape[1])
    return neighbours.gather(view.csr, nodes, operation, np.ascontiguousarray(values), columns)
