"""Checks on the single values that users pass: ids, class names and numbers."""

import math
import reprlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal, InvalidOperation
from difflib import get_close_matches
from itertools import pairwise
from numbers import Integral, Real
from typing import Any, Protocol, TypeAlias, get_args
from unicodedata import normalize

import numpy as np

from cutwise.errors import InvalidInput


class Frame(Protocol):
    """A pandas or Polars frame, or any other table that Arrow takes."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


Name: TypeAlias = str | int
LabelRows: TypeAlias = Iterable[Sequence[Name]] | Mapping[Name, Name] | Frame

_SHORT = reprlib.Repr()
_SHORT.maxstring = _SHORT.maxother = 80


def shown(value: object) -> str:
    """A user's value as it is quoted in a message: escaped, and cut if it is long."""
    return _SHORT.repr(value)


def listed(names: Iterable[str], most: int = 12) -> str:
    """Names for a message, cut if there are many."""
    names = list(names)
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(shown, names[:most])) + more


def perhaps_meant(name: str, names: Iterable[str]) -> str:
    """A sentence to add to a note on a new name, if that looks like a slip for one of `names`."""
    known = {each.casefold(): each for each in names}
    close = get_close_matches(name.casefold(), known, 1, 0.7)
    return f" Was {shown(known[close[0]])} meant?" if close else ""


def as_text(value: object, what: str = "A node id") -> str:
    """An id or a name: text stays as it is, and a whole number means its digits."""
    if isinstance(value, str):
        if not value:
            raise InvalidInput(f"{what} cannot be empty.")
        if not value.isascii():
            try:
                value.encode()
            except UnicodeEncodeError:
                raise InvalidInput(f"{what} must be valid Unicode, not {shown(value)}.") from None
        return str(value)
    if isinstance(value, Integral) and not isinstance(value, bool):
        return str(int(value))
    if isinstance(value, float | np.floating) and value.is_integer():
        if abs(int(value)) >= 2 << np.finfo(type(value)).nmant:
            raise InvalidInput(
                f"{what} must be text or an integer: a float as large as {shown(value)} may have "
                "been rounded. Load the column as text or as integers."
            )
        return str(int(value))
    if hasattr(value, "as_py"):  # a cell of an Arrow table
        return as_text(value.as_py(), what)
    raise InvalidInput(f"{what} must be text or an integer, not {shown(value)}. Convert it first.")


def as_class(value: object) -> str:
    """The same for a class, which may also be a boolean: true or false, as Arrow writes them."""
    value = value.as_py() if hasattr(value, "as_py") else value
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    return as_text(value, "A class")


def meaning(name: str) -> str | Decimal:
    """The same for classes or categories that seem meant as one: DE and de, or 1 and 1.0."""
    with suppress(InvalidOperation):
        if not name[:1].isalpha() and (number := Decimal(name)).is_finite():
            return number
    return " ".join(normalize("NFKC", name).casefold().split()).removesuffix(".")


def is_missing(value: object) -> bool:
    """None, NaN, and what pandas, Arrow and NumPy's masked arrays put in an empty cell."""
    value = value.as_py() if hasattr(value, "as_py") else value
    if isinstance(value, float | np.floating):
        return math.isnan(value)
    return value is None or type(value).__name__ in ("NAType", "NaTType", "MaskedConstant")


def unknown_words(given: str | None) -> set[str]:
    """The cells that the option `unknown` makes missing."""
    return {"", *map(str.strip, given.split(","))} - {"empty"} if given else set()


def is_table(value: object) -> bool:
    """Whether it is a frame, a Series, anything else that Arrow takes, or a dict of columns."""
    if isinstance(value, dict):
        return bool(value) and all(
            isinstance(name, str) and (isinstance(column, list | tuple) or np.ndim(column) == 1)
            for name, column in value.items()
        )
    return any(hasattr(value, name) for name in ("iloc", "__arrow_c_stream__", "__arrow_c_array__"))


def check_paired(what: str, *indexes: Any) -> None:
    """Refuse to pair rows by position where pandas' indexes would pair them otherwise."""
    for one, other in pairwise(indexes):
        if not one.equals(other) and list(one) != list(other) and set(one) == set(other):
            raise InvalidInput(
                f"{what} have the same index in different orders. Put them in one order, as with "
                "`reindex`."
            )


def numbered_labels(rows: LabelRows) -> Iterator[tuple[int, tuple[Name, Name]]]:
    """The (node, label) pairs of rows or of a mapping, but for those whose label is missing."""
    if not isinstance(rows, Iterable):
        raise InvalidInput("Give the labels as [node, label] rows, a mapping or a table.")
    for place, row in enumerate(rows.items() if hasattr(rows, "items") else rows, 1):
        if not isinstance(row, (tuple, list, np.ndarray)) or len(row) != 2:
            raise InvalidInput(f"Label {place}: A row is [node, label], not {shown(row)}.")
        if type(row[1]) is str or not is_missing(row[1]):
            yield place, row if type(row) is tuple else (row[0], row[1])


def as_label_rows(rows: LabelRows) -> list[tuple[Name, Name]]:
    return [row for _, row in numbered_labels(rows)]


def as_number(value: object, what: str = "", *, option: str = "") -> float:
    """A finite number. An error calls it `what`, or by the name of its `option`."""
    if isinstance(value, Real) and not isinstance(value, bool):
        try:
            if math.isfinite(value):
                return float(value)
        except OverflowError:
            pass
    raise _not("a finite number", value, what, option)


def as_size(value: object, option: str) -> float:
    """A finite number from 0 up, for the named option."""
    if (number := as_number(value, option=option)) < 0:
        raise _not("0 or more", value, "", option)
    return number


def as_positive(value: object, option: str) -> float:
    """A finite number above 0, for the named option."""
    if (number := as_number(value, option=option)) <= 0:
        raise _not("above 0", value, "", option)
    return number


def check_choice(value: object, option: str, choices: Any) -> None:
    """Refuse a value that the `Literal` type `choices` does not list."""
    if not isinstance(value, str) or value not in get_args(choices):
        raise _not(f"one of {', '.join(get_args(choices))}", value, "", option)


def as_time(value: object, what: str = "A time") -> float:
    """Seconds since 1970, from those, a date or ISO text. One without a zone is taken as UTC."""
    moment = value.astype("M8[us]").item() if isinstance(value, np.datetime64) else value
    if isinstance(moment, str):
        with suppress(ValueError):
            moment = datetime.fromisoformat(moment)
    if isinstance(moment, date) and not is_missing(moment):
        exact = moment if isinstance(moment, datetime) else datetime.combine(moment, time())
        return (exact if exact.tzinfo else exact.replace(tzinfo=UTC)).timestamp()
    if isinstance(moment, Real):
        return as_number(moment, what)
    raise _not("a date such as 2024-01-31, or seconds since 1970", value, what, "")


def as_datetime(seconds: float) -> datetime:
    """From seconds since 1970. Unlike `fromtimestamp`, it takes earlier times on every system."""
    return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds)


def as_count(value: object, what: str = "", least: int = 0, *, option: str = "") -> int:
    """A whole number from `least` up. An error calls it `what`, or by the name of its `option`."""
    if isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= least:
        return int(value)
    raise _not(f"a whole number, {least} or more", value, what, option)


def _not(kind: str, value: object, what: str, option: str) -> InvalidInput:
    message = f"{what or f'`{option}`'} must be {kind}, not {shown(value)}."
    return InvalidInput(message, option) if option else InvalidInput(message)


def counted(count: int, noun: str) -> str:
    """A count with its noun: "1 row", "1,200 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
