"""Labels from a table with a column of nodes and a column of classes."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import pyarrow.compute as pc

from cutwise.errors import InvalidInput
from cutwise.graph import Graph
from cutwise.limits import Limits
from cutwise.readers import names
from cutwise.readers.labels import Labels, collect_labels
from cutwise.readers.names import find_column, find_known, listed, plain
from cutwise.readers.options import Options
from cutwise.readers.source import Source
from cutwise.readers.tables.table import Table
from cutwise.readers.tables.text_table import TextTable
from cutwise.readers.weights import is_number
from cutwise.values import shown


def read(source: Source, graph: Graph, options: Options) -> Labels:
    table: Table
    if options.get("format") == "parquet":
        from cutwise.readers.tables.parquet import ParquetTable

        table = ParquetTable(source)
    else:
        table = TextTable(source.blocks(), options, partial(_names_columns, options=options))
        if table.names is None and options.get("header") is None:
            _settle_header(table, graph, options)
    columns = _choose_columns(table, graph, options)
    column = table.names[columns[1]] if table.names else str(columns[1] + 1)
    labels = collect_labels(_rows(table, columns, source.limits), graph, table.unit, column)
    return replace(labels, notes=(*table.notes, *labels.notes))


def _given_names(options: Options) -> list[str]:
    given = (options.get("node"), options.get("label"))
    return [name for name in given if name and not names.is_column_number(name)]


def _names_columns(row: list[str], options: Options) -> bool:
    if (given := _given_names(options)) and all(names.matches(name, row) for name in given):
        return True
    keys = set(map(plain, row))
    return not keys.isdisjoint(names.NODES) and not keys.isdisjoint(names.LABELS)


def _settle_header(table: TextTable, graph: Graph, options: Options) -> None:
    """The graph tells: a header names no node, and none of its words is a class."""
    first = table.sample[0]
    wanted = options.get("node") or ""
    node = int(wanted) - 1 if names.is_column_number(wanted) else 0
    recurs = any(cell in table.sampled(c, skip=1) for c, cell in enumerate(first[:50]))
    known = 0 <= node < len(first) and bool(first[node]) and first[node] in graph
    if _given_names(options) or not first[0]:
        table.take_header()
    elif known and not recurs and (first == ["0", "1"] and not table.is_numeric(1, skip=1)):
        if table.sample[1:]:
            raise InvalidInput(
                f"Is the first row, on line {table.first_line}, a header or a label? "
                "Set `header` to true or false.",
                "header",
            )
    elif not known and not recurs and not is_number(first[0]) and table.sample[1:]:
        table.notes.append(
            f"Took the first row, {shown(table.delimiter.join(first))}, as a header."
        )
        table.take_header()


def _choose_columns(table: Table, graph: Graph, options: Options) -> tuple[int, int]:
    if table.width < 2:
        raise InvalidInput(
            "The label table has one column. Give each row a node and a label, or set `delimiter`.",
            "delimiter",
        )
    header = table.names or []
    node, label = (
        None if given is None else find_column(given, table.names, table.width, option)
        for given, option in ((options.get("node"), "node"), (options.get("label"), "label"))
    )
    if label is None:
        label = find_known(names.LABELS, _without(header, node), "label")
        if label is not None and table.width > 2:
            _refuse_captions(table, label)
    if node is None:
        node = _node_column(table, graph, label)
    if label is None:
        others = [c for c in range(table.width) if c != node and table.sampled(c)]
        if header and plain(header[0]) in names.ROW_NUMBERS:
            others = [c for c in others if c > 0]
        if len(others) > 1:
            columns = listed(header) if header else f"numbered 1 to {table.width}"
            raise InvalidInput(
                f"The columns are {columns}. Set `label` to the one with classes.", "label"
            )
        label = others[0] if others else int(node == 0)
    if node == label:
        raise InvalidInput("`node` and `label` must be different columns.", "node", "label")
    if (
        header
        and (table.width > 2 or node > label)
        and not (options.get("node") and options.get("label"))
    ):
        table.notes.append(
            f"Took the nodes from column {table.title(node)} and the labels from column "
            f"{table.title(label)}."
        )
    return node, label


def _without(header: list[str], column: int | None) -> list[str]:
    return ["" if place == column else name for place, name in enumerate(header)]


def _node_column(table: Table, graph: Graph, label: int | None) -> int:
    """Of the columns with a known name, the one that fits the graph best; else the first."""
    header = _without(table.names or [], label)
    known = [find_known([name], header, "node") for name in names.NODES]
    if found := [column for column in known if column is not None]:
        return max(found, key=lambda column: sum(cell in graph for cell in table.sampled(column)))
    free = [column for column in range(table.width) if column != label]
    if header and table.width > 2 and plain(header[0]) in names.ROW_NUMBERS:
        # The index of a data frame may be the nodes, or only the numbers of the rows.
        fitting = [c for c in free[:2] if any(cell in graph for cell in table.sampled(c))]
        if len(fitting) == 1:
            return fitting[0]
        raise InvalidInput(
            f"The columns are {listed(table.names or [])}. Set `node` to the one with node ids.",
            "node",
        )
    return free[0]


def _refuse_captions(table: Table, label: int) -> None:
    """In Gephi's node tables, "Label" is what a node is called."""
    cells = table.sampled(label)
    if len(set(cells)) == len(cells) > 3:
        raise InvalidInput(
            f"Column {table.title(label)} is different in every row, so it seems to hold names. "
            f"Set `label` to the column with the classes, among {listed(table.names or [])}.",
            "label",
        )


def _rows(table: Table, columns: tuple[int, int], limits: Limits) -> Iterator[tuple[str, str, int]]:
    count = 0
    for batch in table.batches(columns, optional=range(table.width)):
        count += len(batch.lines)
        limits.check("max_nodes", count, "label rows or more")
        nodes, labels = batch.columns
        longest = pc.max(pc.utf8_length(labels)).as_py()
        limits.check("max_id_length", longest, "characters in one label")
        yield from zip(nodes.to_pylist(), labels.to_pylist(), batch.lines.tolist(), strict=True)
    if not count:
        raise InvalidInput("The label table has a header but no rows. Add the labels.")
