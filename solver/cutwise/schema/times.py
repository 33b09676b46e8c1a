"""When edges and labels came to be known: dates, Unix times or plain numbers."""

import math
import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from cutwise.arrays import Floats
from cutwise.errors import InvalidInput
from cutwise.schema.arrow import as_strings
from cutwise.schema.cells import (
    AT_THE_LOAD,
    MARKS,
    UNREAD,
    Reading,
    matching,
    sampled,
    share,
    trimmed,
    without,
)
from cutwise.schema.dates import COMPACT, iso_seconds, parse_dates, typed_seconds
from cutwise.schema.fields import Field, Schema
from cutwise.schema.numbers import are_numbers, floats, parse_numbers
from cutwise.values import as_text, as_time, is_missing

_SHOWN_SHORT = r"^\d[.,]\d{1,5}E\+\d\d$"  # as a spreadsheet shows a long number, and saves it
_EARLIEST, _LATEST = 3.2e8, 4.1e9  # seconds since 1970, in 1980 and in 2100
_UNITS = {1: "seconds", 1e3: "milliseconds", 1e6: "microseconds", 1e9: "nanoseconds"}


def unix_units(numbers: Any) -> Any:
    """How many of each number make a second, if it is a Unix time from 1980 to 2100, or else 0."""
    return sum(x * ((_EARLIEST * x < numbers) & (numbers < _LATEST * x)) for x in _UNITS)


def in_seconds(numbers: Any) -> Floats:
    seconds: Floats = numbers / np.maximum(unix_units(numbers), 1)
    return seconds


def read_times(values: Any, reading: Reading) -> Floats:
    """With NaN for a missing one. The field's kind tells whether they are seconds since 1970."""
    if pa.types.is_timestamp(values.type) or pa.types.is_date(values.type):
        reading.learn(kind="date")
        return typed_seconds(values)
    text = without(trimmed(as_strings(values)), (*MARKS, *reading.field.unknown))
    if not len(sample := sampled(text.drop_null(), 200)):
        return np.full(len(text), np.nan)
    counted = reading.field.kind == "number"
    compact = not counted and all(share(matching(each, COMPACT)) == 1 for each in (sample, text))
    if compact or share(are_numbers(sample)) <= 0.5:
        reading.learn(kind="date")
        return parse_dates(text, reading)
    if pa.types.is_integer(values.type) or pa.types.is_floating(values.type):
        numbers = floats(pc.if_else(text.is_valid(), values, None))
        reading.require(~np.isinf(numbers), text, "a finite number")
    else:
        reading.require(pc.invert(matching(text, _SHOWN_SHORT)), text, "a time with all its digits")
        numbers = parse_numbers(text, reading)
    units, there = unix_units(numbers), len(text) - text.null_count
    unix = np.flatnonzero(units)
    if not counted and 2 * len(unix) > there and len(other := unix[units[unix] != units[unix[0]]]):
        raise reading.error(
            other[0],
            f"{text[other[0]]} counts {_UNITS[units[other[0]]]}, but {text[unix[0]]} counts "
            f"{_UNITS[units[unix[0]]]}. Write them in one unit, or set `{reading.option}` to "
            "another column.",
            reading.option,
        )
    reading.learn(kind="number" if counted or len(unix) < there else "date")
    return numbers if reading.field.kind == "number" else in_seconds(numbers)


def later_times(cells: Iterable[Any], schema: Schema, what: str) -> list[float | None]:
    """More times for a graph. Dates have the order of its edges, or else of its attributes."""
    field = replace(schema.time, dates=schema.time.dates or schema.default.dates)
    cells = [cell.as_py() if hasattr(cell, "as_py") else cell for cell in cells]
    times = [_at_once(cell, field, what) for cell in cells]
    if rows := [row for row, time in enumerate(times) if time is UNREAD]:
        text = pa.array([as_text(cells[row], what) for row in rows])
        try:
            found = read_times(text, Reading("time", lambda _: what, field, [], "time")).tolist()
        except InvalidInput as error:
            if "dates" in error.options:
                raise InvalidInput(f"{error} {AT_THE_LOAD} Or put the year first.") from None
            found = [as_time(cells[row], what) for row in rows]
        for row, time in zip(rows, found, strict=True):
            times[row] = None if math.isnan(time) else time
    return times


def unlike_times(before: float, times: Floats) -> list[str]:
    """A note if a date is compared with plain numbers, or a plain number with dates."""
    dated, times = bool(unix_units(before)), times[~np.isnan(times)]
    if not len(others := times[(unix_units(times) > 0) != dated]):
        return []
    one, other = (others[0], before) if dated else (before, others[0])
    return [
        f"Compared the plain number {one:.15g} with a date, as {other:.15g} seconds since 1970. "
        "Give `time` and `before` alike."
    ]


def _at_once(cell: Any, field: Field, what: str) -> Any:
    """The usual times need no parser."""
    if type(cell) in (int, float) and _EARLIEST < cell < _LATEST:
        return float(cell)
    if is_missing(cell):
        return None
    if isinstance(cell, str):
        return UNREAD if (seconds := iso_seconds(cell)) is None else seconds
    number = as_time(cell, what)
    if field.kind == "date" and re.match(COMPACT, f"{number:.15g}"):
        return UNREAD
    return number if field.kind == "number" else number / (unix_units(number) or 1)
