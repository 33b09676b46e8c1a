"""More rows for a graph of records, read as its history was.

A few rows are read cell by cell in Python, since each call of Arrow costs microseconds. Many rows,
and any cell that is not plain, go through the parsers that read the history.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import Any

import pyarrow as pa
from msgspec.structs import replace

from cutwise.errors import InvalidInput
from cutwise.limits import DEFAULT_LIMITS, Limits
from cutwise.readers.records.keys import as_key, missing_words, read_keys, refuse_id
from cutwise.readers.records.table import RecordTable, as_cells, cells_in_memory, read_record_table
from cutwise.readers.records.timing import NO_TIME, record_times, texts
from cutwise.readers.source import is_file
from cutwise.readers.tables.memory import has_row_numbers
from cutwise.schema import KIND, NUMBER, Column, Field, RecordLayout, Schema, Value
from cutwise.schema.arrow import as_strings, is_text, plain_array
from cutwise.schema.cells import AT_THE_LOAD, MARKS, UNREAD, Reading, first, matching
from cutwise.schema.kinds import EMPTY
from cutwise.schema.lists import written_alike
from cutwise.schema.names import spellings, why_left_out
from cutwise.schema.numbers import check_marks
from cutwise.schema.parser import read_cells, wrong_width
from cutwise.schema.rows import as_value
from cutwise.schema.times import unix_units
from cutwise.values import is_missing, listed, perhaps_meant, shown

_FEW = 100  # rows
_Parser = Callable[[Any, Reading], list[Any]]


@dataclass(slots=True)
class RecordRows:
    """Each list has an entry for every row.

    Attributes:
        ids: None if the table has no column of ids.
        entities: by link, the node that the row names there, such as card:4111.
        values: by attribute, but for the kind, the number and the time.
        columns: the kind and the width of each column that gets its first value, and of each flag
            that becomes a number. `fields` has how those are read from now on.
        place: what a message calls a row.
    """

    ids: list[str] | None
    times: list[float]
    entities: dict[str, list[str | None]]
    values: dict[str, list[Value]]
    columns: dict[str, tuple[str, int]]
    fields: dict[str, Field]
    place: Callable[[int], str]

    def __len__(self) -> int:
        return len(self.times)


def later_records(
    table: Any, schema: Schema, columns: Mapping[str, Column], limits: Limits = DEFAULT_LIMITS
) -> RecordRows:
    """Read rows for the graph that has this schema and these columns. Nothing changes yet."""
    if (layout := schema.records) is None:
        raise InvalidInput("The graph is not of records. Build it from a table of records first.")
    cells, size, place = _cells(table, limits)
    limits.check("max_nodes", size, "rows")
    rows = RecordRows(None, [], {}, {}, {}, {}, place)
    try:
        _Reader(layout, schema, columns, limits, size, rows).read(cells)
    except InvalidInput as error:
        if error.options:
            error.args = (f"{error} {AT_THE_LOAD}",)
        raise
    return rows


def _cells(table: Any, limits: Limits) -> tuple[dict[str, Any], int, Callable[[int], str]]:
    """The columns, as lists if the rows are few; the number of rows; and what to call one."""
    place: Callable[[int], str] = _row
    if type(table) is list:
        return *cells_in_memory(table, limits), place
    if _is_small_frame(table):  # pandas takes longer to hand out a column than all its values
        values = table.to_numpy(object).T.tolist()
        return dict(zip(map(str, table.columns.tolist()), values, strict=True)), len(table), place
    if type(table) is pa.Table and len(set(names := table.column_names)) == table.num_columns:
        cells, size = dict(zip(names, table.columns, strict=True)), len(table)
    elif isinstance(table, RecordTable) or is_file(table):
        table = read_record_table(table, limits=limits)
        cells, size, place = dict(table.columns), len(table), table.place
    else:
        cells, size = cells_in_memory(table, limits)
    if size <= _FEW:
        with suppress(OverflowError, ValueError):  # Arrow has dates that Python has not
            cells = {n: c.to_pylist() if hasattr(c, "to_pylist") else c for n, c in cells.items()}
    return cells, size, place


def _is_small_frame(table: Any) -> bool:
    framed = has_row_numbers(table) and table.ndim == 2
    return bool(framed and len(table) <= _FEW and table.columns.is_unique)


def _row(row: int) -> str:
    return f"Row {row + 1}"


@dataclass(slots=True)
class _Reader:
    layout: RecordLayout
    schema: Schema
    columns: Mapping[str, Column]
    limits: Limits
    size: int
    rows: RecordRows

    def read(self, cells: dict[str, Any]) -> None:
        layout, schema, rows = self.layout, self.schema, self.rows
        time, built_in = layout.column(layout.time), (KIND, NUMBER, layout.time)
        attributes = {layout.column(name): name for name in schema.fields if name not in built_in}
        known = {time, layout.id, layout.label, layout.label_time, *layout.links}
        known.update(attributes)
        if not known.issuperset(cells):
            cells = self._by_known_names(cells, known)

        times = self._column(time, cells, _as_time, schema.time, _times, schema.time)
        if None in times:
            raise self._reading(time).error(times.index(None), NO_TIME)
        rows.times, missing = times, missing_words(schema.unknown_ends)
        if layout.id is not None:
            ids = self._column(layout.id, cells, as_key, missing, self._keys, schema.default)
            rows.ids = self._checked_ids(layout.id, ids)
        for link, kind in layout.links.items():
            prefix = f"{kind}:"
            keys = self._column(link, cells, as_key, missing, self._keys, schema.default)
            rows.entities[link] = [key and prefix + key for key in keys]
        nodes = filter(None, chain(rows.ids or (), *rows.entities.values()))
        self.limits.check("max_id_length", max(map(len, nodes), default=0), "characters in one id")
        for column, name in attributes.items():
            field = schema.fields[name]
            rows.values[name] = self._column(column, cells, as_value, field, self._values, field)
        for name, why in schema.left_out.items():
            if why == EMPTY and name not in schema.fields and layout.column(name) in cells:
                self._first_values(name, cells[layout.column(name)])

    def _by_known_names(self, cells: dict[str, Any], used: set[str | None]) -> dict[str, Any]:
        """The columns under the names that the history gave them."""
        known = {*filter(None, used), *map(self.layout.column, self.schema.left_out)}
        found: dict[str, Any] = {}
        for given, values in cells.items():
            if len(names := spellings(given, known)) != 1:
                if why_left_out(given, cells):
                    continue
                raise InvalidInput(
                    f"The records have no column {shown(given)}.{perhaps_meant(given, known)} "
                    f"Their columns are {listed(sorted(known), 30)}."
                )
            if names[0] in found:
                raise InvalidInput(f"Two columns stand for {shown(names[0])}. Spell it one way.")
            found[names[0]] = values
        return found

    def _reading(self, column: str, field: Field | None = None) -> Reading:
        return Reading(column, self.rows.place, field or self.schema.default, [])

    def _column(
        self,
        column: str,
        table: dict[str, Any],
        at_once: Callable[[Any, Any], Any],
        notation: Any,
        parse: _Parser,
        field: Field,
    ) -> list[Any]:
        """A column's values. `at_once` takes a cell and `notation`, and `parse` takes the rest."""
        if (cells := table.get(column)) is None:
            return [None] * self.size
        if type(cells) is not list or (self.size > _FEW and _of_one_type(cells)):
            return parse(as_cells(column, cells, field.decimal), self._reading(column, field))
        if self.size == 1:
            values = [at_once(cells[0], notation)]
        else:
            values = [at_once(cell, notation) for cell in cells]
        if UNREAD not in values:
            return values
        # Arrow would convert a cell to the type of the others, so each type is parsed apart.
        unread: dict[type, list[int]] = {}
        for row, cell in enumerate(cells):
            if values[row] is UNREAD and (is_missing(cell) or (type(cell) is str and not cell)):
                values[row] = None
            elif values[row] is UNREAD:
                unread.setdefault(type(cell), []).append(row)
        for rows in unread.values():
            reading = self._reading(column, field).of_rows(rows)
            found = parse(as_cells(column, [cells[row] for row in rows], field.decimal), reading)
            for row, value in zip(rows, found, strict=True):
                values[row] = value
        return values

    def _keys(self, cells: Any, reading: Reading) -> list[Any]:
        reading.option = "id" if reading.name == self.layout.id else "links"
        return texts(read_keys(cells, reading, missing_words(self.schema.unknown_ends)))

    def _checked_ids(self, column: str, ids: list[Any]) -> list[str]:
        if None in ids or ":" in "".join(ids):
            prefixes = tuple(f"{kind}:" for kind in self.layout.links.values())
            for row, id in enumerate(ids):
                if id is None or id.startswith(prefixes):
                    raise refuse_id(id, row, self._reading(column), self.layout)
        return ids

    def _values(self, cells: Any, reading: Reading) -> list[Value]:
        """No cell may decide what parts the list in another."""
        if reading.field.kind not in ("tags", "vector") or not is_text(plain_array(cells).type):
            return self._of_kind(cells, reading)
        values: list[Value] = [None] * len(cells := plain_array(cells))
        for rows in written_alike(cells, reading.field.separators):
            found = self._of_kind(cells.take(rows), reading.of_rows(rows))
            for row, value in zip(rows.tolist(), found, strict=True):
                values[row] = value
        return values

    def _of_kind(self, cells: Any, reading: Reading) -> list[Value]:
        """Cells as values of the field's kind. A flag of zeros and ones may become a number."""
        name, field = self.layout.attribute(reading.name), reading.field
        try:
            column = self._parsed(cells, reading)
        except InvalidInput:
            if field.kind != "flag" or field.declared or (field.words or "0")[0][0] != "0":
                raise
            reading.field = replace(field, kind="number", words=None)
            column = self._parsed(cells, reading)
            self.rows.columns[name], self.rows.fields[name] = ("number", 1), reading.field
        if column.kind == "vector" and not column.missing.all():
            self._check_width(name, column, reading)
        return column.tolist()

    def _parsed(self, cells: Any, reading: Reading) -> Column:
        before, column = reading.field, read_cells(cells, reading, False, self.limits)
        _check_notation(cells, reading, before)
        return column

    def _check_width(self, name: str, column: Column, reading: Reading) -> None:
        new = self.rows.columns.get(name)
        width = new[1] if new else self.columns[name].width
        if column.width == width:
            return
        if new or width != 1 or not self.columns[name].missing.all():
            raise wrong_width(column, width, reading)
        self.rows.columns[name] = "vector", column.width  # it was declared, but empty

    def _first_values(self, name: str, cells: Any) -> None:
        """An empty column takes its kind from its first value alone, however rows are batched."""
        column = self.layout.column(name)
        cells = cells if type(cells) is list else as_cells(column, cells).to_pylist()
        blank = {*MARKS, *self.schema.default.unknown}
        for row, cell in enumerate(cells):
            if is_missing(cell) or (isinstance(cell, str) and cell.strip() in blank):
                continue
            reading = self._reading(column).of_rows([row])
            one = read_cells(as_cells(column, [cell]), reading, True, self.limits)
            if one.missing.all():
                continue
            self.rows.columns[name] = one.kind, one.width
            self.rows.fields[name] = field = replace(reading.field, tentative=False)
            rest = {column: [None] * row + cells[row:]}
            self.rows.values[name] = self._column(
                column, rest, as_value, field, self._values, field
            )
            return


def _of_one_type(cells: list[Any]) -> bool:
    return len(set(map(type, cells)) - {type(None)}) <= 1


def _check_notation(cells: Any, reading: Reading, before: Field) -> None:
    """Refuse a notation that only these cells show: other rows would be read without it."""
    if reading.field.dates and not before.dates:
        option, form, way_out = "dates", r"^\D*\d\d?\D+\d", "Put the year first"
    elif reading.field.decimal == "," and not before.decimal:
        option, form, way_out = "decimal", "[,.]", "Write it with a decimal point"
    else:
        if reading.field.decimal and not before.decimal:
            check_marks(as_strings(plain_array(cells)), reading)
        return
    text = as_strings(plain_array(cells))
    row = first(matching(text, form)) or 0
    raise reading.error(
        row,
        f"{shown(text[row].as_py())} is written in a way that no earlier row was. {way_out}, or "
        f"set `{option}`.",
        option,
    )


def _as_time(cell: Any, field: Field) -> Any:
    if field.kind == "date" and type(cell) in (int, float) and not field.unknown:
        return cell / units if abs(cell) < 2**53 and (units := unix_units(cell)) else UNREAD
    return as_value(cell, field)


def _times(cells: Any, reading: Reading) -> list[Any]:
    reading.option, before = "time", reading.field
    times = record_times(cells, reading)
    _check_notation(cells, reading, before)
    return Column("number", times).tolist()
