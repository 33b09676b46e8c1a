"""Estimates of the memory that a loaded session holds, for a program that keeps many.

The factors are the growth of resident memory on the public graphs, rounded up.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import comb
from typing import NamedTuple

import numpy as np

from cutwise.cores import cores
from cutwise.graph import Column, Graph, graph_bytes
from cutwise.learner.features.encoding import is_plain
from cutwise.learner.features.relations import room_for
from cutwise.learner.features.walks.arrays import COLUMNS
from cutwise.learner.features.walks.parameters import WALK
from cutwise.learner.parameters import TABLE
from cutwise.learner.records.parameters import RECORDS
from cutwise.live import LiveGraph
from cutwise.log import Added
from cutwise.schema import NUMBER
from cutwise.session import Settings, SolverName

_NODE_BYTES = 180 + 5 * cores()  # each thread that scores keeps its own push state
_SAMPLE_ROWS = 500


class Growth(NamedTuple):
    """New nodes, rows of edges or of attributes, and the bytes in which they are stored."""

    nodes: int = 0
    rows: int = 0
    stored_bytes: int = 0

    @classmethod
    def of(cls, live: LiveGraph, stored_bytes: int = 0) -> "Growth":
        now = live.version
        return cls(now.nodes - live.first.nodes, now.rows + now.updates, stored_bytes)

    def after(self, event: Added, size: int) -> "Growth":
        rows = self.rows + len(event.sources) + len(event.attributes)
        return Growth(self.nodes + len(event.nodes), rows, self.stored_bytes + size)

    def folded(self, nodes: int, edges: int) -> "Growth":
        """Roughly what stays once so many nodes have left, and so many edges are gone."""
        share = max(0, 1 - max(nodes / max(self.nodes, 1), edges / max(self.rows, 1)))
        rows, size = int(self.rows * share), int(self.stored_bytes * share)
        return Growth(max(self.nodes - nodes, 0), rows, size)


def session_bytes(graph: Graph, settings: Settings, snapshot_bytes: int = 0) -> int:
    """The memory of a session with resolved `settings`, without that of its graph.

    The size of its latest snapshot stands for all that grows with use.
    """
    size = 1_200_000 + 2 * snapshot_bytes + _learner_bytes(graph, len(settings.classes))
    if settings.comparator == "laplacian":
        size += (len(graph) + graph.edges) * (500 if settings.solver == "cvxpy" else 20)
    return size


class Footprint:
    """A session's memory as its graph grows. Only the constructor reads the graph."""

    def __init__(
        self,
        live: LiveGraph,
        requested: Settings,
        classes: tuple[str, ...],
        coming: Mapping[str, tuple[str, int]] | None = None,
    ) -> None:
        """`coming` has the kind and the width of each column that is about to be added."""
        graph, self.basis = live.base, self.basis_of(live, classes)
        by_cvxpy = requested.solver == "cvxpy" or requested.rule == "paper"
        if live.folded:  # it is charged as its additions were, whichever solver suits it just now
            solver: SolverName = "cvxpy" if by_cvxpy else "native"
        else:
            solver = requested.budget_and_solver(graph)[1]
        settings = replace(requested, classes=classes, solver=solver)
        self.graph = _loaded_bytes(live.stored)
        base = live.folded * _loaded_bytes(graph)
        self._unchanged, self._past = session_bytes(graph, settings) + base, base + 40 * len(graph)
        new = [x for name, x in live.columns.items() if x is not graph.attributes.get(name)]
        new += [Column.empty(*each) for each in (coming or {}).values()]
        row = _table_row_bytes(graph, new) if new or graph.attributes or graph.relations else 0
        # The learner and the solvers work on a packed copy of a graph that has changed.
        self._copy = 24 * graph.edges + graph.evidence_bytes + (16 + row * bool(new)) * len(graph)
        self._node = 320 + row + graph.attributes.nbytes // max(len(graph), 1)
        self._row = 150 if graph.relations else 70
        self._links = self._features = self._records = 0
        if graph.attributes.schema.records:  # their learner packs no graph
            self._copy, self._node, self._row = 0, 600, 70
            self._links, self._records = len(graph.relations.by_kind), _records(graph)
            self._features = _record_features(graph, len(classes), new)
        self._row += 500 * by_cvxpy

    @staticmethod
    def basis_of(live: LiveGraph, classes: tuple[str, ...]) -> tuple[object, ...]:
        """What a footprint was made from. When this changes, make a new one."""
        return live.stored, classes, live.version.columns, live.base

    def size(self, added: Growth) -> int:
        changed = self._copy + added.nodes * self._node + added.rows * self._row
        if self._links:  # each new node has a row of attributes, and the other rows are links
            records = self._records + max(added.rows - added.nodes, 0) // self._links
            changed += self._features * (_feature_bytes(records) - _feature_bytes(self._records))
        return self._unchanged + 2 * added.stored_bytes + changed * bool(added.nodes or added.rows)

    def past_bytes(self, added: Growth) -> int:
        """The session's state at an earlier round, without a learner."""
        return self._past + added.stored_bytes + added.nodes * 320 + added.rows * 70


def _loaded_bytes(graph: Graph) -> int:
    return graph_bytes(len(graph), graph.edges, graph.evidence_bytes)


def _learner_bytes(graph: Graph, classes: int) -> int:
    if graph.attributes.schema.records:
        return _feature_bytes(_records(graph)) * _record_features(graph, classes)
    hubs = int(np.count_nonzero(np.diff(graph.indptr) > WALK.always_hub))
    # Links between classes and the hubs' tallies are doubles, for each of the two signs.
    size = _NODE_BYTES * room_for(len(graph)) * 5 // 6 + 16 * classes * (classes + COLUMNS * hubs)
    size += 70 * len(graph.timed)
    if graph.attributes or graph.relations:
        size += _table_row_bytes(graph) * len(graph) + 16 * graph.edges + graph.relations.nbytes
    return size


def _records(graph: Graph) -> int:
    return int(np.count_nonzero(~graph.attributes[NUMBER].missing))


def _feature_bytes(records: int) -> int:
    """One feature of so many records, with its share of the counters and of what a fit leaves."""
    return 7 * records + 12 * min(records, RECORDS.class_rows)


def _record_features(graph: Graph, classes: int, new: Sequence[Column] = ()) -> int:
    """About how many a record has: for each link, each pair of links and each column."""
    links, columns = len(graph.relations.by_kind), [*graph.attributes.values(), *new]
    features = 36 * links + 24 * comb(min(links, RECORDS.paired_links), 2)
    features += sum(1 + min(column.width, RECORDS.vector_width) for column in columns)
    return int(features * (0.7 + 0.3 * min(classes - 1, RECORDS.counted_classes)))


def _table_row_bytes(graph: Graph, new: Sequence[Column] = ()) -> int:
    """The learner holds each attribute as float32 columns, and their means around each node."""
    plain = components = 0
    sample = np.arange(0, len(graph), len(graph) // _SAMPLE_ROWS + 1)
    for column in (*graph.attributes.take(sample).values(), *new):
        if not is_plain(column):
            components += column.values.shape[1] if column.kind == "vector" else TABLE.components
        elif column.kind == "category":
            plain += len(column.values.unique()) or TABLE.few_values
        else:
            plain += 1 + bool(column.missing.any())
    components = min(components, TABLE.components, TABLE.component_cells // max(len(graph), 1))
    views = (1 + len(graph.relations)) * (1 + graph.signed)
    by_view = min((plain + components) * (views - 1), TABLE.relation_columns) + 8 * views
    # Means over one hop and two, and for plain columns the least and the most.
    around = 4 * min(plain, TABLE.averaged_columns) + 2 * components
    return 4 * (plain + components + around + by_view + 1 + TABLE.interacting_columns)
