"""Edges and labels from tables in memory. Their columns are found as those of a file are."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, cast

from cutwise.errors import InvalidInput, UnknownNode
from cutwise.graph import Graph, Ids
from cutwise.graph.edges import EdgeRows, collect_rows, declared_ids
from cutwise.limits import Limits
from cutwise.live import LiveGraph
from cutwise.options import GRAPH_OPTIONS, LABEL_OPTIONS, TIME_OPTIONS
from cutwise.readers.building import Contents, build
from cutwise.readers.options import Options, checked
from cutwise.readers.tables import edge_table, label_table
from cutwise.readers.tables.edge_columns import names_ends
from cutwise.readers.tables.memory import MemoryTable, has_row_numbers, named_columns
from cutwise.schema.names import LABELS, NODES, is_column_number, plain, spellings
from cutwise.values import LabelRows, Name, is_table, listed, shown

_OF_FILES = "header skip sheet encoding delimiter comments format decimal node node_attributes"
_EDGE_OPTIONS = {
    name: each for name, each in GRAPH_OPTIONS.items() if name not in _OF_FILES.split()
}
_LABEL_OPTIONS = {name: LABEL_OPTIONS[name] for name in ("node", "label")}


def is_rows(edges: Any) -> bool:
    """Whether it holds rows and not columns, as a pandas Series of pairs does too."""
    if _is_series(edges):
        return bool(edges.index.nlevels == 1)
    return isinstance(edges, Iterable) and not is_table(edges)


def table_graph(edges: Any, nodes: Iterable[Name], limits: Limits, options: Any) -> Graph:
    """What `Graph.from_edges` makes of a table."""
    declared, given = declared_ids(nodes), checked(options, _EDGE_OPTIONS | TIME_OPTIONS)
    contents = table_edges(edges, given, limits)
    ids = Ids.of(contents.rows.ids)
    ids += [node for node in declared if node not in ids]
    contents = replace(contents, rows=replace(contents.rows, ids=ids))
    return build(contents, given, limits).graph


def table_rows(
    edges: Any, limits: Limits, options: Mapping[str, Any], unknown: str | None
) -> tuple[EdgeRows, list[str]]:
    """A table's edges and notes, for a graph whose own edges were read with `unknown`."""
    known = {name: _EDGE_OPTIONS[name] for name in ("source", "target", "weight", "relation")}
    given: Options = {**checked(options, known), "unknown": unknown and "empty"}
    contents = table_edges(edges, given, limits)
    return contents.rows, contents.notes


def table_edges(edges: Any, options: Options, limits: Limits) -> Contents:
    """A table's rows of edges. A pandas Series has the ends in its index, and holds the weights."""
    if not is_table(edges):
        raise InvalidInput(
            "The edges must be a table, or rows without options for columns, not "
            f"{shown(edges)}. A lazy frame must be collected first."
        )
    if _is_series(edges) and not options.get("weight"):
        edges = edges.to_frame("weight")
    table = MemoryTable(named_columns(edges, with_index=not has_row_numbers(edges)))
    if not table.sample:
        return Contents(collect_rows(()), [])
    names = table.names or []
    # A dict may as well lead from each node to its neighbours.
    if not isinstance(edges, dict) or names_ends(names, options):
        try:
            return edge_table.read_table(table, options, limits)
        except InvalidInput as error:
            if "format" not in error.options:  # else its advice is for files
                raise
    raise InvalidInput(
        f"It is not clear which of the columns {listed(names)} are the two ends of an edge. Set "
        "`source` and `target` to their names, and `weight` to that of the weights or to none. "
        "For a matrix, use `Graph.from_scipy`.",
        "source",
        "target",
        "weight",
    )


def label_rows(labels: Any, graph: Graph | LiveGraph, **columns: str) -> LabelRows:
    """A table as (node, label) rows, with None for a missing label. Rows are left alone."""
    options = checked(columns, _LABEL_OPTIONS)
    if not is_table(labels):
        if options:
            raise InvalidInput("`node` and `label` name a table's columns.", "node", "label")
        return cast(LabelRows, labels)
    table, chosen = _label_columns(labels, graph, options)
    name = (table.names or [])[chosen[1]]
    attributes = graph.columns if isinstance(graph, LiveGraph) else graph.attributes
    if not is_column_number(name) and (found := spellings(name, attributes)):
        own = shown(found[0])
        raise InvalidInput(
            f"The labels come from column {own}, which is also one of the graph's attributes and "
            f"would give them away. Use `graph.without_attributes({own})`, or rename the labels' "
            "column if it holds something else."
        )
    ids, classes = (each.to_pylist() for each in table.arrays(chosen, Limits(max_nodes=2**62))[0])
    rows = [(node, label or None) for node, label in zip(ids, classes, strict=True)]
    for place, (node, label) in enumerate(rows, 1):
        if label and not node:
            raise InvalidInput(
                f"Row {place} has no node in column {table.title(chosen[0])}. Fill it in, drop the "
                "row, or set `node` to the column of ids.",
                "node",
            )
    if chosen[0] == 0 and has_row_numbers(labels):
        _check_index(ids, graph)
    return cast(LabelRows, rows)


def _label_columns(
    labels: Any, graph: Graph | LiveGraph, options: Options
) -> tuple[MemoryTable, tuple[int, int]]:
    table = MemoryTable(named_columns(labels, with_index=True))
    names = table.names or []
    if table.width < 2:
        raise InvalidInput(
            "The labels name no nodes. Give a table with a column of ids, or zip(ids, labels)."
        )
    if table.width == 2 and hasattr(labels, "iloc") and not options:
        return table, (0, 1)
    if table.width == 3 and has_row_numbers(labels) and not options:
        # The first of two columns has the ids if it can, even where row numbers are ids as well.
        ids = {node for node in table.sampled(1) if node in graph}
        named_otherwise = plain(names[1]) in LABELS or plain(names[2]) in NODES
        if len(ids) == len(table.sample) and not named_otherwise:
            return table, (1, 2)
    return table, label_table.choose_columns(table, graph, options) if table.sample else (0, 1)


def _check_index(ids: list[str], graph: Graph | LiveGraph) -> None:
    """Rows without a label count too: they may be all that shows the index to be no ids."""
    if stranger := next((node for node in ids if node not in graph), None):
        raise UnknownNode(
            f"The labels' index was taken for ids, but the graph has no node {shown(stranger)}. "
            "Put the ids in the index with `set_index`, or give a table with a column of them."
        )


def _is_series(table: Any) -> bool:
    return hasattr(table, "iloc") and table.ndim == 1
