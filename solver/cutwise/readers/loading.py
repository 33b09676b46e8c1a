"""Reading a graph file in any format, and the attributes that go with it."""

from importlib import import_module
from os import PathLike
from typing import Any, cast

import pyarrow as pa

from cutwise.errors import InvalidInput
from cutwise.graph import MAGIC
from cutwise.limits import DEFAULT_LIMITS, Limits
from cutwise.options import FORMATS, GRAPH_OPTIONS, TABLES, TIME_OPTIONS
from cutwise.readers.attributes.beside import add_attributes, split_options
from cutwise.readers.building import Built, Contents, build
from cutwise.readers.detection import format_of
from cutwise.readers.frames import table_edges
from cutwise.readers.opening import opened
from cutwise.readers.options import Options, checked
from cutwise.readers.saved import read_saved
from cutwise.readers.source import File, Progress, Source
from cutwise.values import Frame, is_table

# A format's module is imported when it is needed, and with it the library that it uses.
_MODULES = (
    {name: f"formats.{name}" for name in FORMATS}
    | dict.fromkeys(TABLES, "tables.edge_table")
    | {"sif": "formats.adjlist", "mtx": "formats.matrix_market", "json": "formats.json_graph"}
)


def load(
    file: File | Frame,
    /,
    *,
    filename: str | None = None,
    limits: Limits = DEFAULT_LIMITS,
    progress: Progress | None = None,
    attributes: Any = None,
    **options: Any,
) -> Built:
    """What `read_graph` and `read_stream` share. With `time`, it takes a table in memory too."""
    options, for_attributes = split_options(options)
    given = checked(options, GRAPH_OPTIONS | TIME_OPTIONS)
    if given.get("time") and is_table(file):
        built = build(table_edges(file, given, limits), given, limits)
    else:
        with opened(cast(File, file), filename, given, limits, progress) as stream:
            if not given.get("time") and stream.head(len(MAGIC)) == MAGIC:
                built = Built(read_saved(stream, given, isinstance(file, str | PathLike)), {}, ())
            else:
                built = _parsed(stream, given)
    own = built.attributes if given.get("node_attributes") else None
    graph = add_attributes(built.graph, own, attributes, for_attributes, limits, progress)
    return built._replace(graph=graph)


def _parsed(stream: Source, given: Options) -> Built:
    given["format"] = found = format_of(stream, given.get("format"))
    if given.get("time") and found not in TABLES:
        raise InvalidInput(
            f"`time` needs a table with an edge in each row, not {found} format. Save the edges as "
            "CSV or Parquet.",
            "time",
        )
    if given.get("bipartite") and found not in (*TABLES, "matrix", "adjlist", "sif"):
        raise InvalidInput(f"`bipartite` is for tables, not for {found} format.", "bipartite")

    def contents() -> Contents:
        read: Contents = import_module(f"{__package__}.{_MODULES[found]}").read(stream, given)
        pa.default_memory_pool().release_unused()
        stream.progress("Building the graph", 0, 1)
        return read

    built = build(contents(), given, stream.limits)
    stream.progress("Building the graph", 1, 1)
    return built
