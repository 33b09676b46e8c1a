"""From files to graphs, attributes and labels. docs/files.md says what is read."""

from dataclasses import replace
from importlib import import_module
from os import PathLike
from typing import Any, Unpack

import pyarrow as pa

from cutwise.errors import InvalidInput
from cutwise.graph import MAGIC, Graph
from cutwise.limits import DEFAULT_LIMITS, Limits
from cutwise.options import (
    FORMATS,
    GRAPH_OPTIONS,
    LABEL_OPTIONS,
    LAYOUTS,
    TABLES,
    LabelOptions,
)
from cutwise.readers.attributes import read_attributes, update_attributes
from cutwise.readers.attributes.beside import add_attributes, split_options
from cutwise.readers.detection import format_of
from cutwise.readers.edge_index import edge_index_graph
from cutwise.readers.frames import table_graph
from cutwise.readers.graph_file import GraphFile
from cutwise.readers.labels import Labels, match_class
from cutwise.readers.network import Contents
from cutwise.readers.opening import opened
from cutwise.readers.options import Options, checked
from cutwise.readers.overview import graph_html
from cutwise.readers.saved import read_saved
from cutwise.readers.source import File, Progress, Source
from cutwise.readers.stream import Stream, read_stream
from cutwise.readers.tables import label_table

__all__ = [
    "FORMATS",
    "GraphFile",
    "Labels",
    "Stream",
    "add_attributes",
    "edge_index_graph",
    "graph_html",
    "match_class",
    "read_attributes",
    "read_graph",
    "read_labels",
    "read_stream",
    "table_graph",
    "update_attributes",
]

# A format's module is imported when it is needed, and with it the library that it uses.
_MODULES = (
    {name: f"formats.{name}" for name in FORMATS}
    | dict.fromkeys(TABLES, "tables.edge_table")
    | dict.fromkeys(LAYOUTS, "formats.layouts")
    | {"mtx": "formats.matrix_market", "json": "formats.json_graph"}
)


def read_graph(
    file: File,
    *,
    filename: str | None = None,
    limits: Limits = DEFAULT_LIMITS,
    progress: Progress | None = None,
    attributes: Any = None,
    **options: Any,
) -> GraphFile:
    """Read a graph from a file, a folder of parts or a binary stream, or raise `InvalidInput`.

    Args:
        filename: a hint of the format, for a file that has no path.
        progress: called with the name of a stage, how much of it is done, and its total.
        attributes: a table with a row for each node, as `read_attributes` takes it.
        options: see `cutwise.options.GraphOptions`, and `AttributeOptions` for those that
            begin with attributes_.
    """
    options, for_attributes = split_options(options)
    given = checked(options, GRAPH_OPTIONS)
    with opened(file, filename, given, limits, progress) as stream:
        if stream.head(len(MAGIC)) == MAGIC:
            graph_file = read_saved(stream, given, isinstance(file, str | PathLike))
        else:
            graph_file = _parsed(stream, given)
    own = graph_file.attributes if given.get("node_attributes") else None
    graph = add_attributes(graph_file.graph, own, attributes, for_attributes, limits, progress)
    return replace(graph_file, graph=graph)


def _parsed(stream: Source, given: Options) -> GraphFile:
    given["format"] = found = format_of(stream, given.get("format"))
    if given.get("bipartite") and found not in (*TABLES, "matrix", "adjlist", "sif"):
        raise InvalidInput(f"`bipartite` is for tables, not for {found} format.", "bipartite")

    def contents() -> Contents:
        read: Contents = import_module(f"{__name__}.{_MODULES[found]}").read(stream, given)
        pa.default_memory_pool().release_unused()
        stream.progress("Building the graph", 0, 1)
        return read

    graph_file = GraphFile.build(contents(), given, stream.limits)
    stream.progress("Building the graph", 1, 1)
    return graph_file


def read_labels(
    file: File,
    graph: Graph,
    *,
    filename: str | None = None,
    limits: Limits = DEFAULT_LIMITS,
    **options: Unpack[LabelOptions],
) -> Labels:
    """Read the labels of a graph's nodes from a table, in the file's order.

    For the `options`, see `cutwise.options.LabelOptions`.
    """
    given = checked(options, LABEL_OPTIONS)
    with opened(file, filename, given, limits) as stream:
        return label_table.read(stream, graph, given)
