"""Ids, edges and attributes: the graph, how rows become one, and its stored form."""

from cutwise.graph.columns import Attributes
from cutwise.graph.described import (
    ColumnSummary,
    describe_columns,
    describe_relations,
    graph_bytes,
    graph_facts,
)
from cutwise.graph.graph import AnyGraph, Graph
from cutwise.graph.ids import Ids
from cutwise.graph.mapped import MAGIC, map_file, write_graph
from cutwise.graph.relations import Relations
from cutwise.graph.selection import Wanted, Where, checked_where, named_column, selected, within
from cutwise.graph.stored import dump_graph, load_graph
from cutwise.graph.without import without_node
from cutwise.options import Duplicates
from cutwise.schema import Column

__all__ = [
    "MAGIC",
    "AnyGraph",
    "Attributes",
    "Column",
    "ColumnSummary",
    "Duplicates",
    "Graph",
    "Ids",
    "Relations",
    "Wanted",
    "Where",
    "checked_where",
    "describe_columns",
    "describe_relations",
    "dump_graph",
    "graph_bytes",
    "graph_facts",
    "load_graph",
    "map_file",
    "named_column",
    "selected",
    "within",
    "without_node",
    "write_graph",
]
