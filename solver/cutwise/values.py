"""Checks on the single values that users pass: ids, class names and numbers."""

import math
import reprlib
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral, Real
from typing import TypeAlias

import numpy as np

from cutwise.errors import InvalidInput

Name: TypeAlias = str | int
LabelRows: TypeAlias = Iterable[Sequence[Name]] | Mapping[Name, Name]

_SHORT = reprlib.Repr()
_SHORT.maxstring = _SHORT.maxother = 80


def shown(value: object) -> str:
    """A user's value as it is quoted in a message: escaped, and cut if it is long."""
    return _SHORT.repr(value)


def as_text(value: object, what: str = "A node id") -> str:
    """An id or a class: text stays as it is, and an integer means its digits."""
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
    raise InvalidInput(f"{what} must be text or an integer, not {shown(value)}. Convert it first.")


def as_label_rows(rows: LabelRows) -> list[tuple[Name, Name]]:
    """(node, label) pairs from rows, or from anything with `items`, such as a dict or a Series."""
    if hasattr(rows, "columns") or not isinstance(rows, Iterable):
        raise InvalidInput(
            "Give the labels as [node, label] rows or a mapping; from a table, zip its two columns."
        )
    pairs = []
    for place, row in enumerate(rows.items() if hasattr(rows, "items") else rows, 1):
        if not isinstance(row, (tuple, list, np.ndarray)) or len(row) != 2:
            raise InvalidInput(f"Label {place}: A row is [node, label], not {shown(row)}.")
        pairs.append(row if type(row) is tuple else (row[0], row[1]))
    return pairs


def as_number(value: object, what: str = "", *, option: str = "") -> float:
    """A finite number. An error calls it `what`, or by the name of its `option`."""
    if isinstance(value, Real) and not isinstance(value, bool):
        try:
            if math.isfinite(value):
                return float(value)
        except OverflowError:
            pass
    raise _not("a finite number", value, what, option)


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
