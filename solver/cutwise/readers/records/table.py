"""The cells of a table of records, from a file or from memory, before any gets a meaning."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, Self, Unpack

import numpy as np
import pyarrow as pa

from cutwise.arrays import Ints
from cutwise.errors import InvalidInput
from cutwise.limits import DEFAULT_LIMITS, Limits
from cutwise.options import RECORD_OPTIONS, TABLES, RecordOptions
from cutwise.readers.attributes.joining import check_names
from cutwise.readers.detection import format_of
from cutwise.readers.opening import opened
from cutwise.readers.options import Options, checked, field_of
from cutwise.readers.source import Progress, Source, is_file
from cutwise.readers.tables import open_table
from cutwise.readers.tables.memory import MemoryTable, has_row_numbers, named_columns
from cutwise.readers.tables.table import Table
from cutwise.readers.tables.text_table import TextTable
from cutwise.schema.arrow import as_array, is_matrix, plain_array
from cutwise.schema.cells import Reading
from cutwise.schema.dates import are_dates
from cutwise.schema.names import TIMES, find_column, plain
from cutwise.schema.numbers import is_number
from cutwise.values import as_text, is_table, shown

_WIDEST_HEAD = 500


@dataclass(frozen=True, eq=False)
class RecordTable:
    """`columns` are Arrow arrays of the cells as they came, and `options` say how to read them."""

    columns: dict[str, Any] = field(repr=False)
    lines: Ints = field(repr=False)  # of each row in its file, or its number from 1
    unit: str = "Row"
    notes: tuple[str, ...] = ()
    options: Options = field(default_factory=Options)
    delimiter: str = ""

    def __len__(self) -> int:
        return len(self.lines)

    def take(self, rows: Ints | Sequence[int]) -> Self:
        """Some rows, which messages still call by their first place."""
        places = np.asarray(rows, np.int64)
        columns = {name: cells.take(places) for name, cells in self.columns.items()}
        return replace(self, columns=columns, lines=self.lines[places])

    def without(self, *columns: str) -> Self:
        gone = {self.find(name, "columns") for name in columns}
        return replace(self, columns={n: c for n, c in self.columns.items() if n not in gone})

    def place(self, row: int) -> str:
        return f"{self.unit} {self.lines[row]}"

    def find(self, wanted: str | int, option: str) -> str:
        """The column that an option means by a name in any spelling, or by a number from 1."""
        names = list(self.columns)
        return names[find_column(as_text(wanted, f"`{option}`"), names, len(names), option)]

    def reading(self, column: str, option: str) -> Reading:
        return Reading(column, self.place, field_of(self.options, self.delimiter), [], option)


def read_record_table(
    table: Any,
    *,
    filename: str | None = None,
    limits: Limits = DEFAULT_LIMITS,
    progress: Progress | None = None,
    **options: Unpack[RecordOptions],
) -> RecordTable:
    """The cells of a table with a row for each record.

    Args:
        table: a path or a binary file; a data frame or any table that Arrow takes; a dict of
            columns; a list with a dict for each row; or a `RecordTable`.
        options: see `cutwise.options.RecordOptions`.
    """
    given = checked(options, RECORD_OPTIONS)
    if isinstance(table, RecordTable):
        said: Any = {name: value for name, value in given.items() if value is not None}
        return replace(table, options=table.options | said) if said else table
    if is_file(table):
        with opened(table, filename, given, limits, progress) as source:
            return _from_file(source, given)
    cells, rows = cells_in_memory(table, limits)
    columns = {name: as_cells(name, each, given.get("decimal")) for name, each in cells.items()}
    return RecordTable(columns, np.arange(1, rows + 1), options=given)


def cells_in_memory(table: Any, limits: Limits) -> tuple[dict[str, Any], int]:
    """Each column as it is held, and the number of rows."""
    if isinstance(table, list | tuple):
        return _from_rows(table, limits), len(table)
    tabular = is_table(table) and getattr(table, "ndim", 2) == 2  # a frame's row is a series
    if not (tabular or (isinstance(table, np.ndarray) and table.dtype.names)):
        raise InvalidInput(
            "Records must be a path, a data frame, an Arrow table, a dict of columns or a list "
            f"with a dict for each row, not {shown(table)}. Put a single row in a list."
        )
    named = named_columns(table, with_index=not has_row_numbers(table))
    if len(lengths := {len(cells) for _, cells in named}) > 1:
        raise InvalidInput("The columns differ in length. Give each a value for every row.")
    limits.check("max_nodes", rows := max(lengths, default=0), "rows")
    names = _distinct([name for name, _ in named], limits)
    return dict(zip(names, (cells for _, cells in named), strict=True)), rows


def as_cells(name: str, values: Any, decimal: str | None = None) -> Any:
    """One Arrow array. It stays categorical, since that declares the column's kind."""
    if is_matrix(values := as_array(name, values, decimal)):
        raise InvalidInput(f"Column {shown(name)} is a matrix. Give it a list for each row.")
    cells = plain_array(values)
    return cells.dictionary_encode() if pa.types.is_dictionary(values.type) else cells


def _from_rows(rows: Sequence[Any], limits: Limits) -> dict[str, list[Any]]:
    for form in set(map(type, rows)) - {dict}:
        if not issubclass(form, Mapping):
            place = list(map(type, rows)).index(form)
            raise InvalidInput(
                f"Row {place + 1} must map the columns' names to values, not {shown(rows[place])}."
            )
    names = dict.fromkeys(chain.from_iterable(rows))
    limits.check("max_columns", len(names), "columns")
    limits.check("max_attribute_bytes", 8 * len(names) * len(rows), "bytes or more of cells")
    if len(rows) == 1:
        return {str(name): [cell] for name, cell in rows[0].items()}
    return {str(name): [row.get(name) for row in rows] for name in names}


def first_rows(
    table: Any, rows: int, filename: str | None, limits: Limits, options: RecordOptions
) -> dict[str, Any]:
    """The top of a table as text, without lists and far columns. A file is read no further."""
    given = checked(options, RECORD_OPTIONS)
    with ExitStack() as stack:
        if is_file(table):
            top = _open(stack.enter_context(opened(table, filename, given, limits)), given)
        else:
            whole = read_record_table(table, limits=limits, **options).columns
            top = MemoryTable([each for each in whole.items() if not each[1].type.num_fields])
        filled = [c for c in range(min(top.width, _WIDEST_HEAD)) if top.sampled(c)]
        batches: list[list[Any]] = []
        for batch in top.batches(filled, ()) if filled else ():
            batches.append([cells[:rows] for cells in batch.columns])
            if (rows := rows - len(batch.lines)) <= 0:
                break
    columns = zip(filled, zip(*batches, strict=True), strict=False)
    return {top.header[column]: plain_array(pa.chunked_array(parts)) for column, parts in columns}


def _open(source: Source, options: Options) -> Table:
    if (found := format_of(source, None)) not in TABLES:
        raise InvalidInput(
            f"A table with a row for each record is needed, but this file is in {found} format. "
            "Save it as CSV or Parquet."
        )
    header = options.get("header")
    opening: Options = {**options, "format": found, "header": header is not False}
    table = open_table(source, opening, _names_columns, of_nodes=True)
    with table.previewed():
        if header is None and isinstance(table, TextTable) and _holds_data(table.header):
            raise table.header_question("a record")
    return table


def _from_file(source: Source, options: Options) -> RecordTable:
    table = _open(source, options)
    source.chunk_bytes *= 8  # each batch costs a call for every column
    with table.previewed():
        names = _distinct([*table.header, *table.nested], source.limits)
        arrays, lines = table.values(range(len(names)), source.limits)
        columns = {name: as_cells(name, each) for name, each in zip(names, arrays, strict=True)}
    return RecordTable(columns, lines, table.unit, tuple(table.notes), options, table.delimiter)


def _distinct(names: list[str], limits: Limits) -> list[str]:
    """The names, if no two are equal. A second column without one is called as pandas would."""
    limits.check("max_columns", len(names), "columns")
    names = [
        f"Unnamed: {place}" if not name and place > names.index("") else name
        for place, name in enumerate(names)
    ]
    check_names(names, limits)
    return names


def _names_columns(row: list[str]) -> bool:
    named = sum(map(bool, row)) > 2 and any(plain(cell) in TIMES for cell in row)
    return named and not _holds_data(row)


def _holds_data(row: list[str]) -> bool:
    """Whether a row has a date, or mostly numbers. A few columns may be named by numbers."""
    return bool(are_dates(pa.array(row)).true_count) or 3 * sum(map(is_number, row)) >= len(row)
