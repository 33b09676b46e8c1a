"""What tables of labels and of attributes share: the graph tells their header and their ids."""

from collections.abc import Callable, Collection, Sequence
from functools import cache

from cutwise.errors import InvalidInput
from cutwise.graph import Graph
from cutwise.live import LiveGraph
from cutwise.options import TABLES
from cutwise.readers.detection import format_of
from cutwise.readers.ids import digits
from cutwise.readers.options import Options
from cutwise.readers.source import Source
from cutwise.readers.tables import open_table
from cutwise.readers.tables.table import Table
from cutwise.readers.tables.text_table import TextTable
from cutwise.schema.names import (
    NODES,
    ROW_NUMBERS,
    find_column,
    find_known,
    is_column_number,
    plain,
    spellings,
)
from cutwise.schema.numbers import is_number
from cutwise.values import listed


def open_node_table(
    source: Source, graph: Graph, options: Options, values: Collection[str] = ()
) -> Table:
    """`values` are the known names for the one column that is wanted, if it is not all of them."""
    options["format"] = found = format_of(source, None)
    if found not in TABLES:
        raise InvalidInput(
            f"A table with a row for each node is needed, but this file is in {found} format. "
            "Save it as CSV or Parquet, or use the node attributes of the graph file.",
            *["attribute"] * bool(values),
        )
    wanted = options.get("node") or "1"
    given = [name for name in (wanted, options.get("label")) if name and not is_column_number(name)]

    def names_columns(row: list[str]) -> bool:
        keys = [plain(cell) for cell in row]
        known = {*keys} & {*NODES} and {*keys} & {*values} if values else keys[0] in NODES
        return len(row) > 1 and bool(known or (given and all(spellings(n, row) for n in given)))

    table = open_table(source, options, names_columns, of_nodes=True)
    if not isinstance(table, TextTable) or table.names or options.get("header") is not None:
        return table
    first = table.sample[0]
    node = min(int(wanted), len(first)) - 1 if is_column_number(wanted) else 0
    id, below = first[node], table.sampled(node, skip=1)
    named = _is_node(id, graph)
    like_data = any(is_number(x) or x in table.sampled(c, 1) for c, x in enumerate(first[:50]))
    with table.previewed():
        if first == [str(place) for place in range(len(first))] and below:  # pandas' own names
            if not named or id in below or not table.is_numeric(1, skip=1):
                raise table.header_question("a node's row")
        elif given or not id or not (named or like_data):
            table.take_header()
        elif not (named or is_number(id) or values):  # a label of no node is skipped anyway
            raise table.header_question("a node's row")
    return table


def id_column(
    names: Sequence[str],
    sampled: Callable[[int], list[str]],
    graph: Graph | LiveGraph,
    wanted: str | None,
) -> int:
    """The column with a known name, or else the first, unless the graph speaks for another."""
    if wanted:
        return find_column(wanted, names, len(names), "node")
    known = [c for name in NODES if (c := find_known([name], names, "node")) is not None]
    cells = {c: sampled(c) for c in (*known, *range(min(len(names), 100)))}
    cells = {column: ids for column, ids in cells.items() if ids} or {0: []}
    usual = [column for column in known if column in cells] or [min(cells)]
    if len(names) <= 2 and len(usual) == 1:
        return usual[0]
    fit = cache(lambda column: sum(_is_node(id, graph) for id in set(cells[column])))
    # A first column that counts the rows may be the nodes, or only a data frame's index.
    first = cells[usual[0]]
    counts = first in ([str(row + start) for row in range(len(first))] for start in (0, 1))
    index = not known and (counts or bool(ROW_NUMBERS.fullmatch(plain(names[usual[0]]))))
    found = [c for c in usual if not index and 2 * fit(c) > len(cells[c])]
    found = found or [c for c in sorted(cells) if 2 * fit(c) > len(cells[c]) * (c not in usual)]
    by_chance = found and found[0] not in usual and not index and is_number(cells[found[0]][0])
    if by_chance or len({tuple(cells[column]) for column in found}) > 1:
        rivals = [names[c] or f"{c + 1} (an index)" for c in sorted({*found, *usual})]
        raise InvalidInput(
            f"The columns {listed(rivals)} could each be the node "
            "ids. Set `node` to the name or the number of the right one.",
            "node",
        )
    return (found[::-1] or usual)[0]


def _is_node(cell: str, graph: Graph | LiveGraph) -> bool:
    return bool(cell) and (cell in graph or digits(cell) in graph)
