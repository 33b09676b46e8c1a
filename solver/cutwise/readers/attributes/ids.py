"""Which column of a table names the nodes, and which node each row is about."""

from collections.abc import Callable, Sequence

import numpy as np

from cutwise.arrays import Ints
from cutwise.errors import InvalidInput
from cutwise.graph import Graph
from cutwise.readers.attributes.cells import Cells
from cutwise.readers.labels import node_finder
from cutwise.readers.names import NODES, ROW_NUMBERS, find_column, find_known, listed, plain
from cutwise.values import shown


def id_column(
    names: Sequence[str], sampled: Callable[[int], list[str]], graph: Graph, wanted: str | None
) -> int:
    """Of the columns with a known name, the one that fits the graph best; else the first."""
    if wanted:
        return find_column(wanted, names, len(names), "node")

    def fit(column: int) -> int:
        return sum(cell in graph for cell in set(sampled(column)))

    known = [c for name in NODES if (c := find_known([name], names, "node")) is not None]
    if known and fit(best := max(known, key=fit)):
        return best
    # The index of a data frame may be the nodes, or only the numbers of the rows.
    indexed = plain(names[0]) in ROW_NUMBERS
    if fit(0) and not indexed:
        return 0
    fitting = [c for c in range(min(len(names), 100)) if 2 * fit(c) > len(sampled(c))]
    fitting = [c for c in fitting if len(set(sampled(c))) == len(sampled(c))]
    if len({tuple(sampled(column)) for column in fitting}) > 1:
        raise InvalidInput(
            f"The columns {listed(names[c] for c in fitting)} could each be the node ids. Set "
            "`node` to the name or the number of the right one.",
            "node",
        )
    return (fitting[::-1] or known or [0])[0]


def check_ids(cells: Cells, graph: Graph) -> tuple[list[str], list[str]]:
    """The ids in the graph's spelling and those that it lacks, if each is there once."""
    if not cells.ids:
        raise InvalidInput("The attribute table has no rows. Add a row for each node.")
    find = node_finder(graph)
    rows: dict[str, int] = {}
    new = []
    for row, given in enumerate(cells.ids):
        if not given:
            raise InvalidInput(
                f"{cells.place_of_id(row)}: the node is empty. Fill it in or delete the row."
            )
        if not (node := find(given)):
            new.append(given)
        if rows.setdefault(node or given, row) != row:
            raise InvalidInput(
                f"{cells.place_of_id(row)}: the node {shown(given)} already "
                f"has a row, at {cells.place(rows[node or given]).lower()}. Keep one of them, or "
                "set `node` to the column with the ids.",
                "node",
            )
    if len(new) == len(rows):
        raise InvalidInput(
            f"None of the attribute table's nodes, such as {listed(cells.ids[:3])}, is in the "
            f"graph, whose ids are like {listed(graph.nodes[:3])}. Use the graph's ids, or set "
            "`node` to their column.",
            "node",
        )
    if new[-1:] == cells.ids[-1:] and new[-1].lower() in ("total", "sum"):
        raise InvalidInput(f"The last row, {shown(new[-1])}, seems to be no node. Delete it.")
    return list(rows), new


def row_of_each_node(places: Ints, nodes: int) -> Ints:
    """From the node of each row to the row of each node, or -1."""
    rows = np.full(nodes, -1)
    rows[places] = np.arange(len(places))
    return rows
