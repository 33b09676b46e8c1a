"""A look at a table of records, from which a person can say which column is which."""

from dataclasses import dataclass
from typing import Any, Unpack

import pyarrow as pa
import pyarrow.compute as pc

from cutwise.errors import InvalidInput
from cutwise.limits import DEFAULT_LIMITS, Limits
from cutwise.options import Kind, RecordOptions
from cutwise.readers.records.keys import missing_words, read_keys
from cutwise.readers.records.suggestion import Suggestion, suggest_layout
from cutwise.readers.records.table import RecordTable, read_record_table
from cutwise.schema.arrow import as_strings, plain_array
from cutwise.schema.cells import sampled
from cutwise.schema.kinds import guess_kind

_ROWS = 5
_LONGEST_CELL = 80
_MOST_CLASSES = 50


@dataclass(frozen=True)
class ColumnPreview:
    """A column's first `cells` and its likely `kind`.

    `counts` has the rows of each value, if there are few enough values for them to be classes.
    """

    name: str
    kind: Kind | None
    cells: list[str]
    counts: dict[str, int]


@dataclass(frozen=True)
class TablePreview:
    rows: int
    columns: list[ColumnPreview]
    notes: tuple[str, ...]
    suggestion: Suggestion | None


def preview_table(
    table: Any,
    *,
    filename: str | None = None,
    limits: Limits = DEFAULT_LIMITS,
    **options: Unpack[RecordOptions],
) -> TablePreview:
    """`table` is anything that `read_record_table` takes."""
    whole = read_record_table(table, filename=filename, limits=limits, **options)
    columns = [_column(whole, name) for name in whole.columns]
    return TablePreview(len(whole), columns, whole.notes, suggest_layout(whole, limits=limits))


def _column(table: RecordTable, name: str) -> ColumnPreview:
    cells = plain_array(table.columns[name])
    kind = guess_kind(sampled(cells.drop_null()), name)
    try:
        first = as_strings(cells[:_ROWS]).to_pylist()
    except pa.ArrowException:  # lists, for one
        first = cells[:_ROWS].to_pylist()
    shown = ["" if cell is None else str(cell)[:_LONGEST_CELL] for cell in first]
    return ColumnPreview(name, kind, shown, _counts(table, name, cells))


def _counts(table: RecordTable, name: str, cells: Any) -> dict[str, int]:
    """The values are spelt as they would be as labels."""
    missing = missing_words(table.options.get("unknown"))
    try:
        if pc.count_distinct(cells).as_py() > _MOST_CLASSES:
            return {}
        keys = read_keys(cells, table.reading(name, "label"), missing)
    except (InvalidInput, pa.ArrowException):
        return {}
    return {row["values"]: row["counts"] for row in pc.value_counts(keys.drop_null()).to_pylist()}
