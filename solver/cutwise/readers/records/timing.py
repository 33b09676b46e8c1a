"""When each record happened, and when its label became known."""

import time
from datetime import timedelta
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from cutwise.arrays import Floats, Ints
from cutwise.errors import InvalidInput, refusing
from cutwise.readers.ids import check_known
from cutwise.readers.labels import check_classes
from cutwise.readers.records.keys import read_keys
from cutwise.readers.records.table import RecordTable
from cutwise.schema import Duration, Field, RecordLayout
from cutwise.schema.arrow import plain_array
from cutwise.schema.cells import Reading
from cutwise.schema.durations import DAY, far_ahead
from cutwise.schema.parser import known
from cutwise.schema.times import read_times, unix_units
from cutwise.values import shown, unknown_words

Delay: TypeAlias = str | float | timedelta
NO_TIME = "the time is missing. Give every record one."
_YEAR_10000 = 253_402_300_800
_STRAY_ONE_IN = 100  # rows, of which one may have a mistyped time
_SHEET_DAYS = 36_500, 55_000  # the years 2000 to 2050


def history_times(table: RecordTable, column: str, notes: list[str]) -> tuple[Floats, Field]:
    """The time of each row, and how they were read."""
    if not len(table):
        raise InvalidInput("The table has no rows. Give it one for each record.")
    reading = table.reading(column, "time")
    times = record_times(table.columns[column], reading)
    reading.refuse(np.isnan(times), NO_TIME)
    reading.learn(declared=True)
    field = reading.field
    if field.kind == "number" and _SHEET_DAYS[0] < times.min() and times.max() < _SHEET_DAYS[1]:
        notes.append(
            f"Took the times in column {shown(column)} as plain numbers. If they are a "
            "spreadsheet's days, format them as dates and save the file again."
        )
    notes += _on_stray_times(times, reading)
    return times, field


def timed_labels(
    table: RecordTable,
    layout: RecordLayout,
    times: Floats,
    field: Field,
    delay: Delay | None,
    notes: list[str],
) -> tuple[Ints, list[str], Floats]:
    """The labelled rows, their labels, and when those became known."""
    if layout.label is None:
        return np.empty(0, np.int64), [], np.empty(0)
    labels = _labels(table, layout.label, notes)
    rows = np.flatnonzero(labels.is_valid())
    if delay is not None:
        known_at = times[rows] + Duration.of(delay, "delay").among(field.kind == "date")
    else:
        known_at = _label_times(table, layout.label_time or "", rows, times, field, notes)
    return rows, texts(labels.drop_null()), known_at


def record_times(cells: Any, reading: Reading) -> Floats:
    """With NaN for a missing one. If the field has a kind, all must be of it."""
    kind, cells = reading.field.kind, plain_array(cells)
    message = (
        f"Column {shown(reading.name)} holds neither dates nor numbers. Set `{reading.option}` to "
        "another column."
    )
    with refusing((pa.ArrowException,), message, reading.option):
        times = read_times(known(cells, reading.field.unknown), reading)
    if reading.field.kind == "date":
        far = np.abs(times) >= _YEAR_10000
        reading.refuse(far, "the date is thousands of years away. Check the column's unit.")
    if kind and reading.field.kind != kind and not np.isnan(times).all():
        unlike = ~np.isnan(times) & ((unix_units(times) == 0) | (kind == "number"))
        sort = "a date or a Unix time" if kind == "date" else "a plain number"
        row = int(unlike.argmax())
        raise reading.error(
            row, f"{shown(str(cells[row]))} is not {sort}, as the records' times are. Correct it."
        )
    return times


def texts(values: Any) -> list[Any]:
    """`to_pylist` for text, at several times its speed."""
    found: list[Any] = values.to_numpy(zero_copy_only=False).tolist()
    return found


def _on_stray_times(times: Floats, reading: Reading) -> list[str]:
    """A mistyped year among the last would stop the clock there, and empty a window."""
    ordered, few = np.sort(times), len(times) // _STRAY_ONE_IN
    gaps = np.diff(ordered[-few - 1 :])
    if not few or gaps.max() <= 0:
        return []
    before, after = ordered[-few - 1 :][gaps.argmax() :][:2]
    row = int((times == after).argmax())
    if reading.field.kind == "date" and far_ahead(after, before, time.time()):
        raise reading.error(
            row, "the time is more than 30 days after today and after the others. Correct it."
        )
    note = (
        f"{reading.cell(row)}: the time is long after nearly all others. Correct it if it is "
        "mistyped, since ages and the `window` count from the latest time."
    )
    return [note] * bool(after - before > before - ordered[0] > 0)


def check_label_options(label: str | None, label_time: str | None, delay: Delay | None) -> None:
    given = [n for n, each in (("label_time", label_time), ("delay", delay)) if each is not None]
    if label is None and given:
        raise InvalidInput(f"`{given[0]}` needs `label`, the column of labels.", *given, "label")
    if label is not None and len(given) != 1:
        raise InvalidInput(
            f"Say when each label became known{', in one way only' * bool(given)}: set either "
            "`label_time` to a column, or `delay` to a duration such as 7d.",
            "label_time",
            "delay",
        )


def _labels(table: RecordTable, column: str, notes: list[str]) -> Any:
    unknown = table.options.get("unknown")
    cells = read_keys(table.columns[column], table.reading(column, "label"), frozenset([""]))
    check_known(cells.unique().drop_null().to_pylist(), unknown, "a class")
    labels = known(cells, tuple(unknown_words(unknown)))
    notes += check_classes(sorted(labels.unique().drop_null().to_pylist()))
    return labels


def _label_times(
    table: RecordTable, column: str, rows: Any, times: Floats, field: Field, notes: list[str]
) -> Floats:
    """Those of the labelled `rows`."""
    reading = Reading(column, table.place, field, [], "label_time").of_rows(rows)
    found = record_times(cells := table.columns[column].take(rows), reading)
    reading.refuse(
        np.isnan(found),
        "the label has no time. Fill it in, or give `delay` instead of `label_time`. If only "
        "one class is ever reported, leave the other labels empty and set `maturity`.",
        "delay",
        "label_time",
        "maturity",
    )
    if field.kind == "date" and len(found) and not (found % DAY).any() and (times % DAY).any():
        notes.append(f"Took each day in column {shown(column)} as the end of that day.")
        found = found + DAY
    if (early := found < times[rows]).any():
        row = int(early.argmax())
        raise reading.error(
            row,
            f"the label's time {shown(str(cells[row]))} is before its record's. Correct it, and "
            "check that both columns are in one time zone.",
        )
    return found
