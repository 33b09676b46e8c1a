"""Some nodes' values, read as the table that they join was read."""

import math
import re
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from unicodedata import is_normalized

import numpy as np
from msgspec.structs import replace

from cutwise.errors import InvalidInput
from cutwise.limits import Limits
from cutwise.schema.arrow import as_array
from cutwise.schema.cells import AT_THE_LOAD, MARKS, SHORT_FORM, UNREAD, Reading
from cutwise.schema.columns import Column, Value
from cutwise.schema.dates import iso_seconds
from cutwise.schema.fields import Field, Schema, Update
from cutwise.schema.kinds import CONSTANT, EMPTY, UNIQUE, is_tentative, no_evidence, spelt_twice
from cutwise.schema.names import why_left_out
from cutwise.schema.parser import is_unknown, read_cells, wrong_width
from cutwise.values import as_text, perhaps_meant, shown

_MARKS = frozenset(MARKS)
_is_short_number = re.compile(r"-?(?:0|[1-9][0-9]{0,6})(?:\.[0-9]+)?").fullmatch
_MOST_AGAIN = 10_000  # values that are read again, since one event must hold them all


def cells_by_name(rows: Mapping[Any, Mapping[Any, Any]]) -> dict[str, dict[str, Any]]:
    """From each node's values by name to each name's values by node."""
    if not isinstance(rows, Mapping):
        raise InvalidInput("`attributes` must map each node to its values.", "attributes")
    found: dict[str, dict[str, Any]] = {}
    for node, values in rows.items():
        if not isinstance(values, Mapping):
            raise InvalidInput(
                f"The attributes of {shown(node)} must map names to values, not {shown(values)}."
            )
        id = as_text(node)
        for name, value in values.items():
            found.setdefault(name, {})[id] = value
    return {as_text(name, "An attribute's name"): cells for name, cells in found.items()}


@dataclass(frozen=True)
class RowReader:
    """Reads for a table. `whole` gives one of its `columns` with all later values, at some cost.

    The values of `fixed` columns are never read again as another kind.
    """

    schema: Schema
    columns: Mapping[str, Column]
    ids: Sequence[str]
    whole: Callable[[str], Column]
    limits: Limits
    fixed: Container[str | None] = ()

    def read(self, rows: Mapping[Any, Mapping[str, Any]]) -> Update:
        """What these values do to the table. Nothing changes yet."""
        named, fields = cells_by_name(rows), self.schema.fields
        update = Update({as_text(node): {} for node in rows})
        for name, cells in named.items():
            if old := fields.get(name):
                values = [as_value(cell, old) for cell in cells.values()]
                values = self._later(name, cells, update) if UNREAD in values else values
                if old.kind == "category" and name not in update.columns:
                    update.notes.extend(spelt_twice(name, self.columns[name], values))
            else:
                values = self._first(name, cells, [*named, *fields], update)
            for node, value in zip(cells, values, strict=False):
                update.values[node][name] = value
        return update

    def _first(
        self, name: str, cells: dict[str, Any], names: list[str], update: Update
    ) -> list[Value]:
        """The values of a new column, or none if they make no column."""
        self.limits.check("max_id_length", len(name), "characters in a column's name")
        reason = self.schema.left_out.get(name, EMPTY)
        if why := why_left_out(name, names) if reason in (EMPTY, CONSTANT) else reason:
            note = f"Passed over column {shown(name)}: {why}. To keep it, name it in `kinds`."
            update.notes.extend([] if why == "as asked" else [note])
            return []
        reading, column = self._parse(name, cells, self.schema.default, first=True)
        if column.missing.all():
            return []
        self.limits.check("max_columns", len({*self.columns, *update.columns, name}), "columns")
        slip = perhaps_meant(name, self.columns)
        update.notes.append(f"Added column {shown(name)} as {column.kind}.{slip}")
        return self._record(reading, column, update)

    def _later(self, name: str, cells: dict[str, Any], update: Update) -> list[Value]:
        """A guess is made again while it is tentative, and if these cells do not fit it."""
        old, width = self.schema.fields[name], self.columns[name].width
        try:
            reading, column = self._parse(name, cells, old, first=False)
            if column.missing.all():
                return [None] * len(cells)
            if column.width != width and not self.whole(name).missing.all():
                raise wrong_width(column, width, reading)
        except InvalidInput:
            if old.tentative and (again := self._guess_again(name, cells, update, misfit=True)):
                return again
            raise
        # A number that fits says nothing new, unless it looks like a code.
        if old.tentative and (old.kind in ("category", "text", "tags") or reading.notes):
            if again := self._guess_again(name, cells, update):
                return again
            reading.learn(tentative=is_tentative(self.whole(name)))
        return self._record(reading, column, update)

    def _guess_again(
        self, name: str, cells: dict[str, Any], update: Update, misfit: bool = False
    ) -> list[Value] | None:
        """Read all of a column as a load would. None unless that gives it another meaning."""
        old, before = self.schema.fields[name], self.whole(name)
        if not is_tentative(before):
            return None
        rows = np.flatnonzero(~before.missing)
        fixed, rows = name in self.fixed or len(rows) > _MOST_AGAIN, rows[:_MOST_AGAIN]
        values = zip(rows.tolist(), before.take(rows).tolist(), strict=True)
        earlier = {node: value for row, value in values if (node := self.ids[row]) not in cells}
        every = cells | {node: _as_cell(value, old) for node, value in earlier.items()}
        try:
            reading, column = self._parse(name, every, replace(old, kind=None), first=True)
        except InvalidInput as error:
            update.notes.append(f"Kept column {shown(name)} as {old.kind}. {error}")
            return None
        kept = column.kind == old.kind or before.widens_to(column.kind)
        if column.kind == old.kind and reading.field.keeps_na == old.keeps_na:
            return None
        # A word among numbers is a fault, unless those came as text too and some of them recur.
        words = old.kind in ("number", "flag") and column.kind != "number"
        nested = any(isinstance(cell, Mapping | list) for cell in cells.values())
        if words and (nested or not old.written or (misfit and no_evidence(column) == UNIQUE)):
            return None
        lists = old.kind in ("tags", "vector") and any(earlier.values())
        if (lists and column.kind not in ("tags", "vector")) or (fixed and not kept):
            return None
        for (node, was), value in zip(earlier.items(), column.tolist()[len(cells) :], strict=True):
            if value != (was if kept else None):
                update.again.setdefault(node, {})[name] = value
        if column.kind != old.kind:
            update.notes.append(f"Changed column {shown(name)} from {old.kind} to {column.kind}.")
        return self._record(reading, column.take(np.arange(len(cells))), update)

    def _parse(
        self, name: str, cells: dict[str, Any], field: Field, first: bool
    ) -> tuple[Reading, Column]:
        """With a row for each cell."""
        nodes = list(cells)
        reading = Reading(name, lambda row: f"Node {shown(nodes[row])}", field, [])
        try:
            values = as_array(name, [*cells.values()], field.decimal)
            return reading, read_cells(values, reading, first, self.limits)
        except InvalidInput as error:
            error.args = (f"{error} {AT_THE_LOAD}" if error.options else str(error),)
            raise

    def _record(self, reading: Reading, column: Column, update: Update) -> list[Value]:
        name, before = reading.name, self.columns.get(reading.name)
        if before is None or (column.kind, column.width) != (before.kind, before.width):
            update.columns[name] = column.kind, column.width
        if reading.field != self.schema.fields.get(name):
            update.fields[name] = reading.field
        update.notes.extend(reading.notes)
        return column.tolist()


def as_value(cell: Any, field: Field) -> Any:
    """A cell that is a value as it stands needs no parser, which takes a hundred times as long.

    Any other cell gives UNREAD.
    """
    kind, form = field.kind, type(cell)
    if cell is None or (form is float and math.isnan(cell)):
        return None
    if field.unknown and {str(cell), SHORT_FORM.sub(r"\1\2", str(cell))} & {*field.unknown}:
        return UNREAD
    if kind == "number" and form in (int, float) and abs(cell) < 1e15:
        return None if field.unknown and is_unknown(cell, field) else float(cell)
    if kind == "flag" and form in (bool, int, float) and cell in (0, 1):
        return float(cell)
    if kind == "date" and (seconds := iso_seconds(cell)) is not None:
        return None if field.unknown and is_unknown(seconds, field) else seconds
    if field.tentative:
        return UNREAD
    if form is str and kind == "number" and not field.unknown and _is_short_number(cell):
        return float(cell) if field.decimal == "." or "." not in cell else UNREAD
    if kind == "flag" and form is str and cell in (words := field.words or ()):
        return float(words.index(cell))
    if kind in ("category", "text"):
        if form is int and abs(cell) < 1e18:
            return str(cell)
        if form is str and cell not in _MARKS and (cell.isdecimal() or not field.whole):
            usual = cell.isascii() or (cell.isprintable() and is_normalized("NFC", cell))
            return cell if usual and cell == cell.strip() else UNREAD
    return UNREAD


def _as_cell(value: Any, field: Field) -> Any:
    """A value as the cell that it most likely came from."""
    if field.kind == "flag" and field.words:
        return field.words[int(value)]
    if field.kind == "vector":
        return [int(x) if x.is_integer() and abs(x) < 1e15 else x for x in value]
    return None if value == [] else value
