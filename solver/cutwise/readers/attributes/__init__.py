"""From a table with a row for each node to a graph's attributes."""

from collections.abc import Sequence
from typing import Any, Unpack

from cutwise.errors import InvalidInput
from cutwise.graph import AnyGraph
from cutwise.limits import DEFAULT_LIMITS, Limits
from cutwise.options import ATTRIBUTE_OPTIONS, AttributeOptions
from cutwise.readers.attributes.joining import Cells, join
from cutwise.readers.attributes.objects import object_cells
from cutwise.readers.opening import opened
from cutwise.readers.options import checked
from cutwise.readers.source import Progress, is_file
from cutwise.readers.tables.node_table import id_column, open_node_table
from cutwise.readers.tables.table import column_text
from cutwise.values import Name, shown


def read_attributes(
    table: Any,
    graph: AnyGraph,
    *,
    nodes: Sequence[Name] | None = None,
    filename: str | None = None,
    limits: Limits = DEFAULT_LIMITS,
    progress: Progress | None = None,
    **options: Unpack[AttributeOptions],
) -> AnyGraph:
    """A new graph that also has a table's columns, each in place of any with its name.

    Args:
        table: a path or a binary file; a data frame or any table that Arrow takes; a dict of
            columns; a dict from each node to its values; or a NumPy or SciPy matrix.
        nodes: the id of each row, for a table in memory that has no column of ids.
        options: see `cutwise.options.AttributeOptions`.
    """
    given = checked(options, ATTRIBUTE_OPTIONS)
    if not is_file(table):
        return join(object_cells(table, graph, given, nodes, limits), graph, given, limits)
    if nodes is not None:
        raise TypeError("A file names its nodes in a column, so it takes no `nodes`.")
    with opened(table, filename, given, limits, progress) as source:
        table = open_node_table(source, graph, given)
        if not table.width:
            raise InvalidInput("The Parquet file has no column that could hold node ids. Add one.")
        source.chunk_bytes *= 8  # each batch costs a call for every column
        with table.previewed():
            node = id_column(table.header, table.sampled, graph, given.get("node"))
            names = [*table.header, *table.nested]
            limits.check("max_columns", len(names) - 1, "columns")
            others = [column for column in range(len(names)) if column != node]
            arrays, lines = table.values([node, *others], limits)
            title = names.pop(node)
            ids = column_text(next(arrays), shown(title), "node", ids=True).to_pylist()
            cells = Cells(
                ids, title, names, arrays, table.place(lines), table.notes, table.delimiter
            )
            return join(cells, graph, given, limits)
