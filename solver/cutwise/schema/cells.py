"""The reading of one column's cells, and the words for a missing value."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from cutwise.errors import InvalidInput
from cutwise.schema.fields import Field
from cutwise.values import shown

# These are missing in any column. The others only where a word cannot be a value.
SURE_MARKS = ("", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NaT", "NULL", "null", "\\N")
_OTHER_MARKS = ("NA", "na", "n.a.", "NAN", "Null", "None", "none", "-", "--", "?", ".")
_SHEET_ERRORS = ("#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!")
MARKS = (*SURE_MARKS, *_OTHER_MARKS, *_SHEET_ERRORS)
AT_THE_LOAD = "Options are given where the graph and its attributes are loaded."
MOST = 0.9  # if this share of a column's cells is of one kind, the rest are taken for faults
# To `unknown`, a timestamp is its day and -999.0 is -999.
SHORT_FORM = re.compile(r"^(\d{4}-\d\d-\d\d)[ T].*$|^(-?\d+)[.,]00?$")
UNREAD: Any = object()  # what a quick look at one cell gives if it takes the parser


@dataclass
class Reading:
    """One column as it is being read. `field` gains what the cells show, and `place` names a row.

    `option` is the one with which a user steps round a cell that does not fit.
    """

    name: str
    place: Callable[[int], str]
    field: Field
    notes: list[str]
    option: str = "kinds"

    def learn(self, **facts: Any) -> None:
        self.field = replace(self.field, **facts)

    def of_rows(self, rows: Any) -> "Reading":
        """For some of the column's rows, which are at these places in it."""
        return Reading(self.name, lambda row: self.place(rows[row]), self.field, [], self.option)

    def cell(self, row: int) -> str:
        return f"{self.place(row)}, column {shown(self.name)}"

    def error(self, row: int, message: str, *options: str) -> InvalidInput:
        return InvalidInput(f"{self.cell(row)}: {message}", *options)

    def refuse(self, wrong: Any, message: str, *options: str) -> None:
        """Raise the error for the first row that is `wrong`, if any is."""
        if wrong.any():
            raise self.error(int(wrong.argmax()), message, *options)

    def require(self, fits: Any, cells: Any, what: str) -> None:
        """Refuse the first cell at which the booleans `fits` are false."""
        if (row := first(pc.invert(fits))) is not None:
            raise self.misfit(row, cells[row].as_py(), what)

    def misfit(self, row: int, cell: object, what: str) -> InvalidInput:
        other = f"set `{self.option}` to another column"
        other = "give the column another kind in `kinds`" if self.option == "kinds" else other
        way_out = f"Correct it, name it in `unknown` if it means missing, or {other}."
        return self.error(row, f"{shown(cell)} is not {what}. {way_out}", self.option, "unknown")


def first(flags: Any) -> int | None:
    row: int = pc.index(flags, True).as_py()
    return None if row < 0 else row


def sampled(values: Any, most: int = 5000) -> Any:
    """Some cells, taken evenly, which rule out most readings at little cost."""
    step = len(values) // most + 1
    return values.take(np.arange(0, len(values), step)) if step > 1 else values


def share(flags: Any) -> float:
    """Of the booleans that are not null, the share that is true."""
    return pc.mean(flags).as_py() or 0.0


def matching(text: Any, pattern: str) -> Any:
    return pc.match_substring_regex(text, pattern)


def rewritten(text: Any, *rules: tuple[str, str]) -> Any:
    """With each pattern replaced in turn. To look for one costs less than to replace it."""
    for pattern, replacement in rules:
        if matching(text, pattern).true_count:
            text = pc.replace_substring_regex(text, pattern, replacement)
    return text


def trimmed(text: Any) -> Any:
    """As signed bytes, every blank is at most 32, so one quick pass rules all of them out."""
    plain = np.frombuffer(text.buffers()[2] or b"", np.int8).min(initial=127) > 32
    return text if plain else pc.utf8_trim_whitespace(text)


def normalised(text: Any, form: Literal["NFC", "NFKC"]) -> Any:
    """Not by `utf8_normalize`, which in older PyArrow composes no letter."""
    if not (plain := pc.string_is_ascii(text)).false_count:
        return text
    old = pc.unique(text.filter(pc.invert(plain)))
    new = pa.array([unicodedata.normalize(form, each) for each in old.to_pylist()], text.type)
    return pc.coalesce(new.take(pc.index_in(text, old)), text)


def without(text: Any, marks: Sequence[str] = MARKS) -> Any:
    """Null in place of these words."""
    found = pc.is_in(text, pa.array(marks))
    return pc.if_else(found, None, text) if found.true_count else text
