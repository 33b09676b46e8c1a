"""When each record happened, and when its label became known."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from cutwise.arrays import Floats
from cutwise.errors import InvalidInput, refusing
from cutwise.readers.ids import check_known
from cutwise.readers.labels import check_classes
from cutwise.readers.records.keys import read_keys
from cutwise.readers.records.layout import find_columns
from cutwise.readers.records.table import RecordTable
from cutwise.schema import Duration, Field
from cutwise.schema.arrow import plain_array
from cutwise.schema.cells import Reading
from cutwise.schema.durations import DAY, YEAR
from cutwise.schema.parser import known
from cutwise.schema.times import read_times, unix_units
from cutwise.values import shown, unknown_words

Delay: TypeAlias = str | float | timedelta
NO_TIME = "the time is missing. Give every record one."
_YEAR_10000 = 253_402_300_800
_STRAY_ONE_IN = 100  # rows, of which one may have a mistyped time
_SHEET_DAYS = 36_500, 55_000  # the years 2000 to 2050


@dataclass(frozen=True)
class TimedLabels:
    """Each has an entry for every row. A row without a label has None, and NaN as its time."""

    times: Floats
    labels: list[str | None]
    label_times: Floats
    field: Field  # how the times were read
    notes: tuple[str, ...] = ()

    @property
    def dated(self) -> bool:
        """Whether the times are seconds since 1970, and not plain numbers."""
        return self.field.kind == "date"


def read_times_and_labels(
    table: RecordTable,
    time: str,
    label: str | None = None,
    label_time: str | None = None,
    delay: Delay | None = None,
) -> TimedLabels:
    """A label becomes known at the time in column `label_time`, or `delay` after its record."""
    _check_options(label, label_time, delay)
    if not len(table):
        raise InvalidInput("The table has no rows. Give it one for each record.")
    found = find_columns(table, [], time=time, label=label, label_time=label_time)
    reading = table.reading(found["time"], "time")
    times = record_times(table.columns[reading.name], reading)
    if (missing := np.isnan(times)).any():
        raise reading.error(int(missing.argmax()), NO_TIME)
    reading.learn(declared=True)
    field, label_times = reading.field, np.full(len(table), np.nan)
    notes = []
    if field.kind == "number" and _SHEET_DAYS[0] < times.min() and times.max() < _SHEET_DAYS[1]:
        notes.append(
            f"Took the times in column {shown(reading.name)} as plain numbers. If they are a "
            "spreadsheet's days, format them as dates and save the file again."
        )
    notes += _on_stray_times(times, reading)
    if label is None:
        return TimedLabels(times, [None] * len(table), label_times, field, tuple(notes))
    labels = _labels(table, found["label"], notes)
    rows = np.flatnonzero(labels.is_valid().to_numpy(zero_copy_only=False))
    if delay is not None:
        label_times[rows] = times[rows] + Duration.of(delay, "delay").among(field.kind == "date")
    else:
        label_times[rows] = _label_times(table, found["label_time"], rows, times, field, notes)
    return TimedLabels(times, texts(labels), label_times, field, tuple(notes))


def record_times(cells: Any, reading: Reading) -> Floats:
    """With NaN for a missing one. If the field has a kind, all must be of it."""
    kind, cells = reading.field.kind, plain_array(cells)
    message = (
        f"Column {shown(reading.name)} holds neither dates nor numbers. Set `{reading.option}` to "
        "another column."
    )
    with refusing((pa.ArrowException,), message, reading.option):
        times = read_times(known(cells, reading.field.unknown), reading)
    if reading.field.kind == "date" and (far := np.abs(times) >= _YEAR_10000).any():
        raise reading.error(
            int(far.argmax()), "the date is thousands of years away. Check the column's unit."
        )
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
    if reading.field.kind == "date" and after > max(before, datetime.now(UTC).timestamp()) + YEAR:
        raise reading.error(
            row, "the time is more than a year after today and after the others. Correct it."
        )
    note = (
        f"{reading.cell(row)}: the time is long after nearly all others. Correct it if it is "
        "mistyped, since ages and the `window` count from the latest time."
    )
    return [note] * bool(after - before > before - ordered[0] > 0)


def _check_options(label: str | None, label_time: str | None, delay: Delay | None) -> None:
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
    if (missing := np.isnan(found)).any():
        raise reading.error(
            int(missing.argmax()),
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
