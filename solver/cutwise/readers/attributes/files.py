"""The cells of a text or Parquet file of attributes."""

from collections.abc import Container, Iterator
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from cutwise.errors import InvalidInput
from cutwise.graph import Graph
from cutwise.options import TABLES
from cutwise.readers import names
from cutwise.readers.attributes.cells import Cells, as_strings, plain_array
from cutwise.readers.attributes.ids import id_column
from cutwise.readers.attributes.kinds import declared_kinds, is_code
from cutwise.readers.attributes.numbers import plain_numbers, sure_mark
from cutwise.readers.detection import format_of
from cutwise.readers.options import Options
from cutwise.readers.source import Source
from cutwise.readers.tables.text_table import TextTable
from cutwise.readers.weights import is_number
from cutwise.values import shown

_BLOCKS_AT_ONCE = 8  # each batch costs a call for every column


def file_cells(source: Source, graph: Graph, options: Options) -> Cells:
    options["format"] = found = format_of(source, None)
    if found not in TABLES:
        raise InvalidInput(
            f"Attributes come as a table with a row for each node, but this file is in {found} "
            "format. Save it as CSV or Parquet."
        )
    return (_parquet if found == "parquet" else _text)(source, graph, options)


def _parquet(source: Source, graph: Graph, options: Options) -> Cells:
    from cutwise.readers.tables.parquet import ParquetTable

    table = ParquetTable(source)
    if not table.names:
        raise InvalidInput("The Parquet file has no column that could hold node ids. Add one.")
    header = [*table.names, *table.nested]
    source.limits.check("max_columns", len(header) - 1, "columns")
    node = id_column(table.names, table.sampled, graph, options.get("node"))
    others = [column for column in range(len(header)) if column != node]
    arrays = table.arrays([node, *others])
    try:
        ids = as_strings(plain_array(next(arrays))).to_pylist()
    except pa.ArrowException:
        raise InvalidInput(
            f"Column {table.title(node)} holds neither text nor integers. Set `node` to the ids.",
            "node",
        ) from None
    titles = [header[column] for column in others]
    return Cells(ids, header[node], titles, arrays, lambda row: f"Row {row + 1}")


def _text(source: Source, graph: Graph, options: Options) -> Cells:
    table = _table(source, graph, options)
    source.limits.check("max_columns", table.width - 1, "columns")
    header = table.names or [str(column + 1) for column in range(table.width)]
    node = id_column(header, table.sampled, graph, options.get("node"))
    others = [column for column in range(table.width) if column != node]
    grouping = table.delimiter == ";"  # spreadsheets write it where the comma is the decimal mark

    # Text takes several times the memory of its numbers, so those are converted as they come.
    # A column that then turns out to hold something else is read again.
    declared = declared_kinds(options.get("kinds"))
    worded = {
        column
        for name, kind in declared.items()
        if kind not in ("number", "skip")
        for column in names.matches(name, header) or _numbered(name)
    }
    marks = {
        column: sure_mark(table.sampled(column), options.get("decimal"), grouping)
        for column in others
        if column not in worded and not is_code(header[column])
    }
    parts, lines = _collect(table, [node, *others], marks, source)
    if again := [column for column in others if column not in parts]:
        parts |= _collect(_table(source, graph, options), [node, *again], {}, source, again)[0]
    return Cells(
        pa.chunked_array(parts.pop(node), pa.string()).to_pylist(),
        header[node],
        [header[column] for column in others],
        (_joined(parts.pop(column)) for column in others),
        lambda row: f"Line {lines[row]}",
        table.notes,
        grouping,
    )


def _numbered(name: str) -> list[int]:
    return [int(name) - 1] if names.is_column_number(name) else []


def _collect(
    table: TextTable,
    columns: list[int],
    marks: dict[int, str],
    source: Source,
    kept: Container[int] | None = None,
) -> tuple[dict[int, list[Any]], Any]:
    """The parts of each column, and the rows' lines. Those with `marks` are numbers, or absent."""
    parts: dict[int, list[Any]] = {c: [] for c in columns if kept is None or c in kept}
    lines, rows, size = [np.empty(0, np.int64)], 0, 0
    for batch in table.batches(columns, optional=()):
        for column, cells in zip(columns, batch.columns, strict=True):
            if column not in parts:
                continue
            values = plain_numbers(cells, marks[column]) if column in marks else cells
            if values is None and rows:
                del parts[column]
                continue
            if values is None:
                del marks[column]
                values = cells
            parts[column].append(values)
            size += values.nbytes
        rows += len(batch.lines)
        lines.append(batch.lines)
        source.limits.check("max_nodes", rows, "rows or more")
        source.limits.check("max_attribute_bytes", size, "bytes or more of attributes")
    return parts, np.concatenate(lines)


def _joined(parts: list[Any]) -> Any:
    return np.concatenate(parts) if isinstance(parts[0], np.ndarray) else pa.chunked_array(parts)


def _table(source: Source, graph: Graph, options: Options) -> TextTable:
    table = TextTable(_large_blocks(source), options, partial(_names_columns, options=options))
    if table.names is None and options.get("header") is None:
        # The graph tells: a header names no node, or one that has a row of its own below.
        first, wanted = table.sample[0], options.get("node") or "1"
        node = min(int(wanted), len(first)) - 1 if names.is_column_number(wanted) else None
        id = "" if node is None else first[node]
        if not id or id in table.sampled(node or 0, skip=1) or not (id in graph or is_number(id)):
            table.take_header()
        else:
            row = shown(table.delimiter.join(first))
            table.notes.append(f"Took the first row of attributes, {row}, as a node's values.")
    return table


def _names_columns(row: list[str], options: Options) -> bool:
    wanted = options.get("node")
    if wanted and not names.is_column_number(wanted):
        return len(row) > 1 and bool(names.matches(wanted, row))
    return len(row) > 1 and names.plain(row[0]) in names.NODES


def _large_blocks(source: Source) -> Iterator[tuple[int, str]]:
    blocks = source.blocks()
    yield from islice(blocks, 1)
    while some := list(islice(blocks, _BLOCKS_AT_ONCE)):
        yield some[0][0], "\n".join(block for _, block in some)
