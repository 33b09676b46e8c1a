"""From files to graphs and labels. docs/files.md says what is read, format by format."""

from importlib import import_module
from typing import Any

import pyarrow as pa

from cutwise.errors import InvalidInput
from cutwise.graph import Graph
from cutwise.graph.edges import Duplicates, check_duplicates
from cutwise.limits import DEFAULT_LIMITS, Limits
from cutwise.readers.detection import FORMATS, TABLES, format_of
from cutwise.readers.graph_file import GraphFile
from cutwise.readers.labels import Labels, match_class
from cutwise.readers.options import Options
from cutwise.readers.source import File, Progress, opened
from cutwise.readers.tables import label_table

__all__ = ["FORMATS", "GraphFile", "Labels", "match_class", "read_graph", "read_labels"]

# A format's module is imported when it is needed, and with it the library that it uses.
_MODULES = (
    {name: f"formats.{name}" for name in FORMATS}
    | dict.fromkeys(TABLES, "tables.edge_table")
    | {"mtx": "formats.matrix_market", "json": "formats.json_graph"}
)


def read_graph(
    file: File,
    *,
    filename: str | None = None,
    format: str | None = None,
    header: bool | None = None,
    source: str | None = None,
    target: str | None = None,
    weight: str | None = None,
    duplicates: Duplicates = "auto",
    node: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    comments: bool | None = None,
    limits: Limits = DEFAULT_LIMITS,
    progress: Progress | None = None,
) -> GraphFile:
    """Read a graph from a path or a seekable binary file, or raise `InvalidInput`.

    Args:
        filename: a hint of the format, for a file that has no path.
        format: one of `FORMATS`; by default told from the content and the name.
        header: whether a table's first row names its columns.
        source, target: the columns with an edge's ends, by name or by number from 1.
        weight: the column or edge attribute with the weights; "none" gives every edge 1.
        duplicates: what rows for the same pair do: "auto", "sum" or "mean".
        node: the node attribute that gives the ids; "id" keeps the file's own.
        encoding: of a text file; UTF-8 by default.
        delimiter: "comma", "semicolon", "tab", "space" or the character.
        decimal: the decimal mark of the weights, "point" or "comma".
        comments: whether all lines that start with # or % are comments, or none.
        progress: called with the name of a stage, how much of it is done, and its total.
    """
    check_duplicates(duplicates)
    options = Options(
        format, header, source, target, weight, node, None, delimiter, decimal, comments
    )
    try:
        with opened(file, filename, encoding, limits, progress) as stream:
            options.format = format_of(stream, options.format)
            module = import_module(f"{__name__}.{_MODULES[options.format]}")
            contents = module.read(stream, options)
    finally:
        pa.default_memory_pool().release_unused()
    stream.progress("Building the graph", 0, 1)
    graph_file = GraphFile.build(contents, duplicates, limits)
    stream.progress("Building the graph", 1, 1)
    return graph_file


def graph_from_file(path: File, **options: Any) -> Graph:
    """`Graph.read`: a graph from a file. The options are those of `read_graph`."""
    return read_graph(path, **options).graph


def read_labels(
    file: File,
    graph: Graph,
    *,
    filename: str | None = None,
    header: bool | None = None,
    node: str | None = None,
    label: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    comments: bool | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> Labels:
    """Read the labels of a graph's nodes from a text or Parquet table, in the file's order.

    `node` and `label` are columns, by name or by number from 1. The other options are those of
    `read_graph`.
    """
    options = Options(header=header, node=node, label=label, delimiter=delimiter, comments=comments)
    try:
        with opened(file, filename, encoding, limits) as stream:
            options.format = format_of(stream, None)
            if options.format not in TABLES:
                raise InvalidInput(
                    f"A label file is a table of nodes and labels, but this one is in "
                    f"{options.format} format. Save it as CSV, or take the labels from a node "
                    "attribute of the graph file."
                )
            return label_table.read(stream, graph, options)
    finally:
        pa.default_memory_pool().release_unused()
