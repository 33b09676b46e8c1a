"""Dates and times from text, as seconds since 1970. One without a zone is taken as UTC."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cutwise.arrays import Floats
from cutwise.schema.cells import Reading, matching, normalised, rewritten, sampled, without
from cutwise.schema.numbers import floats
from cutwise.values import shown

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
MONTH = f"(?:{'|'.join(_MONTHS)})[a-z]*"
_TIME = (
    r"(?:(?:[t:]|,? | at )(?P<hour>\d\d?)[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d(?:\.\d+)?))?"
    r" ?(?P<half>am|pm)? ?(?:z|utc|gmt)?"
    r"(?:(?P<sign>[-+])(?P<zone>\d\d):?(?P<zone_minute>\d\d)?)?)?$"
)
_PARTS = (
    rf"^(?P<a>\d{{4}}|\d\d?|{MONTH})(?P<mark>[-/. ]) ?(?P<b>\d\d?|{MONTH})(?:[-/. ]|, |\. )"
    rf"(?P<c>\d{{4}}|\d\d?){_TIME}"
)
# Three small numbers are as often a version or a code, but for 1/2/24 and 01.02.24.
_SURE = rf"\d{{4}}|{MONTH}|/\d\d\b|:|^[0-3]\d\.(?:0\d|1[0-2])\.\d\d$"
# Digits alone, as in 20240131 or 20240131093000.
COMPACT = r"^(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])(?:[0-2]\d(?:[0-5]\d){1,2})?$"
_NEVER = ("0000-00-00", "0000-00-00 00:00:00")  # MySQL's missing date
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d|$)")
_ISO_TYPES = [pa.timestamp(unit, zone) for unit in ("us", "ns") for zone in (None, "UTC")]
_1970, _UTC_1970 = datetime(1970, 1, 1), datetime(1970, 1, 1, tzinfo=UTC)
_PER_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}
_OTHER_FORMS = (
    (r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3"),
    (r"^(\d{4})(\d\d)(\d\d)t?(\d\d)(\d\d)(\d\d)", r"\1-\2-\3t\4:\5:\6"),
    (r"^(\d{4})(\d\d)(\d\d)t?(\d\d)(\d\d)", r"\1-\2-\3t\4:\5"),
    (r"(:\d\d),(\d)", r"\1.\2"),
    (r" ([ap])\. ?m\.", r" \1m"),
    (r"([-+]\d\d:?\d\d) ?[(\[].*[)\]]$", r"\1"),  # a zone's name after its offset
    (r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +", ""),
    (rf"^({MONTH}) +(\d\d?) (\d\d?:.*) (\d{{4}})$", r"\1 \2 \4 \3"),  # C's `ctime`, and Twitter
    (r"^(\d{4})[年년] ?(\d\d?)[月월] ?(\d\d?)[日일]", r"\1-\2-\3"),
    (r"(\d)(?:st|nd|rd|th|\.$)", r"\1"),
)


def are_dates(text: Any) -> Any:
    usual = _usual_form(text)
    return pc.and_(matching(usual, _PARTS), matching(usual, _SURE))


def iso_seconds(cell: Any) -> float | None:
    """A date object or ISO text, for which Python's own parser is enough."""
    if isinstance(cell, date) or (isinstance(cell, str) and _ISO.match(cell)):
        try:
            moment = cell if type(cell) is datetime else datetime.fromisoformat(str(cell))
        except ValueError:
            return None
        return (moment - (_UTC_1970 if moment.tzinfo else _1970)).total_seconds()
    return None


def typed_seconds(values: Any) -> Floats:
    """Arrow's dates, times and durations. A timestamp ends at the microsecond, as Python's does."""
    values = values.cast(pa.timestamp("ms")) if pa.types.is_date(values.type) else values
    ticks = values.view(pa.int64() if values.type.bit_width == 64 else pa.int32())
    unit = getattr(values.type, "unit", "s")
    if unit == "ns" and pa.types.is_timestamp(values.type):
        ticks, unit = pc.divide(ticks, 1000), "us"
    return floats(ticks) / _PER_SECOND[unit]


def parse_dates(text: Any, reading: Reading) -> Floats:
    text = without(text, _NEVER)
    for type in _ISO_TYPES:  # Arrow's own parser is thirty times as fast, but slow to fail
        with suppress(pa.ArrowInvalid):
            sampled(text, 100).cast(type)
            return typed_seconds(text.cast(type))
    lower = _usual_form(text)
    reading.require(matching(lower, _PARTS), text, "a date such as 2024-01-31")
    found = pc.extract_regex(lower, _PARTS)
    parts = dict(zip((part.name for part in found.type), found.flatten(), strict=True))
    year, month, day = _calendar(parts, text, reading)
    hour, minute, second, zone, zone_minute = (
        np.nan_to_num(_number(parts[name]))
        for name in ("hour", "minute", "second", "zone", "zone_minute")
    )
    hour = np.where(_is(parts["half"], "m"), hour % 12 + 12 * _is(parts["half"], "p"), hour)
    months = np.nan_to_num((year - 1970) * 12 + month - 1).astype(np.int64).astype("M8[M]")
    start, end = (each.astype("M8[D]").astype(np.int64) for each in (months, months + 1))
    wrong = (month < 1) | (month > 12) | (day < 1) | (day > end - start)
    wrong |= (hour > 24) | (minute > 59) | (second >= 61)
    reading.require(~wrong, text, "a date of the calendar")
    ahead = (zone * 60 + zone_minute) * np.where(_is(parts["sign"], "-"), -1, 1)
    seconds: Floats = (start + day - 1) * 86400 + hour * 3600 + (minute - ahead) * 60 + second
    return seconds


def _usual_form(text: Any) -> Any:
    lower = pc.utf8_lower(normalised(text, "NFKC"))
    return rewritten(lower, *_OTHER_FORMS) if matching(lower, _PARTS).false_count else lower


def _calendar(parts: dict[str, Any], text: Any, reading: Reading) -> tuple[Any, Any, Any]:
    """Year, month and day. Where a cell does not show its order, the column or `dates` must."""
    a, b, c = (_number(parts[name]) for name in "abc")
    year_first, short = _is(parts["a"], r"\d{4}"), ~_is(parts["c"], r"\d{4}")
    month_first, named = _is(parts["a"], "[a-z]"), _is(parts["b"], "[a-z]")
    unsettled = ~(year_first | month_first | named | np.isnan(a))
    order = reading.field.dates
    if unsettled.any() and not order:
        days_first = (a[unsettled] > 12).any() or _is(parts["mark"], r"\.")[unsettled].all()
        # 24/01/02 may begin with its year, but 01/24/02 cannot.
        if (b[unsettled] > 12).any() and not short[unsettled].all():
            order = "mdy"
        elif days_first and not short[unsettled].all():
            order = "dmy"
        else:
            row = int(unsettled.argmax())
            raise reading.error(
                row,
                f"the order of day, month and year in {shown(text[row].as_py())} is not clear. "
                "Set `dates` to dmy, mdy or ymd.",
                "dates",
            )
    reading.learn(dates=order)
    year_first = year_first | (unsettled & short & (order == "ymd"))
    month_first = month_first | (unsettled & (order == "mdy"))
    if order == "ymd":
        reading.require(year_first | ~unsettled, text, "a date that begins with its year")
    year = np.where(year_first, a, c)
    two_digits = short & ~_is(parts["a"], r"\d{4}")
    year = year + two_digits * np.where(year < 69, 2000, 1900)  # as POSIX has it
    day = np.where(year_first, c, np.where(month_first, b, a))
    return year, np.where(month_first, a, b), day


def _number(part: Any) -> Floats:
    """Digits or the name of a month."""
    month = pc.index_in(pc.utf8_slice_codeunits(part, 0, 3), pa.array(_MONTHS))
    digits = floats(pc.if_else(matching(part, r"^\d"), part, None))
    return np.where(np.isnan(digits), floats(month) + 1, digits)


def _is(part: Any, pattern: str) -> Any:
    return matching(part, pattern).fill_null(False).to_numpy(zero_copy_only=False)
