"""The one parser of attributes: from a column of cells, or from a single one, to values."""

from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from cutwise.arrays import Floats, Ints
from cutwise.errors import InvalidInput
from cutwise.limits import Limits
from cutwise.schema import dates, kinds, lists, numbers
from cutwise.schema.arrow import as_strings, is_list, is_matrix, is_text, plain_array, were_rounded
from cutwise.schema.cells import (
    SHORT_FORM,
    SURE_MARKS,
    Reading,
    matching,
    normalised,
    rewritten,
    sampled,
    share,
    trimmed,
    without,
)
from cutwise.schema.columns import Column
from cutwise.schema.durations import DAY
from cutwise.schema.fields import Field
from cutwise.schema.names import CODE_NAME
from cutwise.schema.times import in_seconds
from cutwise.values import counted, shown

_SHEET_DAY_OF_1970 = 25_569


def read_column(values: Any, reading: Reading, first: bool) -> tuple[Column, Ints] | None:
    """An Arrow array or a matrix as a column, and the row of each of its values.

    If these are the `first` cells, the field is made from them: the kind is the declared one, that
    of their type, or a guess, and None is the answer if there is none. Later cells must fit it.
    """
    kind = reading.field.kind
    if is_matrix(values):
        if kind not in (None, "vector"):
            raise _cannot_be("vectors", reading)
        reading.learn(kind="vector", declared=True)
        return Column("vector", _matrix(values, reading)), np.arange(values.shape[0])
    if not kind and pa.types.is_dictionary(values.type):
        reading.learn(kind="category", declared=True, keeps_na=True)
    try:
        values = known(plain_array(values), reading.field.unknown)
        if not (kind := reading.field.kind or _guess(values, reading)):
            return None
        rows = np.arange(len(values))
        if kind == "vector":
            found, rows = lists.as_vectors(lists.as_lists(values)[0], reading)
        elif kind == "tags":
            found, separators = lists.as_lists(values, reading.field.separators)
            found = lists.as_tags(found)
            reading.learn(separators=separators)
        elif kind in ("category", "text"):
            found = _words(values, reading, first)
        else:
            found = _numbers(values, reading)
            if reading.field.unknown:
                found = np.where(is_unknown(found, reading.field), np.nan, found)
    except (pa.ArrowNotImplementedError, pa.ArrowTypeError, pa.ArrowInvalid):
        if reading.field.declared or not first:
            raise _cannot_be(f"values of the type {values.type}", reading) from None
        return None
    column = Column(kind, found)
    if first and not reading.field.declared:
        reading.learn(tentative=kinds.is_tentative(column))
    if (first or kind == "number") and not (reading.field.declared or is_list(values.type)):
        reading.notes += kinds.doubts(values, reading.name, kind)
    if first and kind == "category":
        reading.notes += kinds.spelt_twice(reading.name, column, sampled(found.unique()).tolist())
    return column, rows


def read_cells(values: Any, reading: Reading, first: bool, limits: Limits) -> Column:
    """The same with a row for each cell. Cells of no kind are refused."""
    if not (found := read_column(values, reading, first)):
        raise InvalidInput(f"No kind of attribute holds the values of {shown(reading.name)}.")
    column, rows = found
    limits.check("max_attribute_bytes", column.bytes_for(len(values)), "bytes of attributes")
    return column.spread(rows, len(values))


def wrong_width(column: Column, width: int, reading: Reading) -> InvalidInput:
    """The error for later vectors that do not have the `width` of the earlier ones."""
    return reading.error(
        int(column.missing.argmin()),
        f"the vector has {counted(column.width, 'number')}, but the others have "
        f"{counted(width, 'number')}. Give all one length.",
    )


def known(values: Any, unknown: tuple[str, ...]) -> Any:
    """Without blanks around text, and with null for what `unknown` names."""
    values = trimmed(values) if is_text(values.type) else values
    if not unknown or values.type.num_fields:
        return values
    text, words = as_strings(values), pa.array(unknown)
    short = rewritten(text, (SHORT_FORM.pattern, r"\1\2"))
    return pc.if_else(pc.or_(pc.is_in(text, words), pc.is_in(short, words)), None, values)


def is_unknown(values: Any, field: Field) -> Any:
    """Whether `unknown` names each number, or each date or its day, in any notation."""
    days = values // DAY * DAY if field.kind == "date" else values
    return sum((values == each) | (days == each) for each in _unknown_values(field)) > 0


@lru_cache(1024)
def _unknown_values(field: Field) -> list[float]:
    values = []
    for word in field.unknown if field.kind in ("number", "date") else ():
        with suppress(InvalidInput):
            values += _numbers(pa.array([word]), Reading("", str, field, [])).tolist()
    return values


def _guess(values: Any, reading: Reading) -> Any:
    typed = pa.types.is_boolean(values.type) or pa.types.is_temporal(values.type)
    kind = kinds.guess_kind(values, reading.name)
    reading.learn(kind=kind, declared=typed, written=is_text(values.type))
    return kind


def _words(values: Any, reading: Reading, first: bool) -> Any:
    """Texts that no reader can tell apart are one, as classes are."""
    text = normalised(without(as_strings(values), SURE_MARKS), "NFC")
    if first:
        # Among codes such as DE and FR, NA is one more.
        codes = matching(without(text, ["NA"]), "^[A-Z]{2,4}$")
        numeric = not is_text(values.type) or CODE_NAME.search(reading.name)
        whole = bool(numeric) and share(matching(text, kinds.WHOLE)) > 0.5
        level = reading.field.declared and reading.field.keeps_na  # of a categorical type
        keeps_na = level or codes.null_count == len(codes) or share(codes) > 0.5
        reading.learn(keeps_na=keeps_na, whole=whole)
    if pa.types.is_floating(values.type):
        reading.require(pc.invert(were_rounded(values)), values, "exact, as an id must be")
    elif reading.field.whole:
        reading.require(pc.invert(matching(text, kinds.ROUNDED)), text, "exact, as an id must be")
        text = rewritten(text, (r"^(\d+)\.0+$", r"\1"))
    return text if reading.field.keeps_na else without(text, ["NA"])


def _numbers(values: Any, reading: Reading) -> Floats:
    """Numbers, flags and dates, which are all held as floats."""
    kind, type = reading.field.kind, values.type
    if pa.types.is_temporal(type) and kind != "flag":
        return dates.typed_seconds(values)
    if kind == "flag" and is_text(type):
        return numbers.parse_flags(without(values), reading)
    if kind == "date" and not _are_counts(without(as_strings(sampled(values.drop_null())))):
        return dates.parse_dates(without(as_strings(values)), reading)
    if is_text(type):
        found = numbers.parse_numbers(without(values), reading)
    else:
        reading.require(~np.isinf(found := numbers.floats(values)), values, "a finite number")
    if kind == "flag":
        reading.require((found == 0) | (found == 1) | np.isnan(found), values, numbers.A_FLAG)
    if kind == "date":
        days = (found > 10_000) & (found < 80_000)  # as a spreadsheet counts, from 1927 to 2119
        found = np.where(days, np.round((found - _SHEET_DAY_OF_1970) * DAY), in_seconds(found))
        odd = (np.abs(found) > 1e10) | ((found >= 1000) & (found <= 9999))  # such as a year
        reading.require(~odd, values, "a date, nor a Unix time")
    return found


def _are_counts(text: Any) -> bool:
    """Whether dates are given as days or seconds since some date."""
    digits = matching(text, rf"^\d{{8}}$|{dates.COMPACT}")
    return share(pc.and_not(numbers.are_numbers(text), digits)) > 0.5


def _matrix(values: Any, reading: Reading) -> Any:
    if values.dtype.kind not in "biuf" or not values.shape[1]:
        raise InvalidInput(f"The matrix {shown(reading.name)} must hold real numbers.")
    if not sparse.issparse(values):
        return lists.checked_vectors(values, reading)
    with np.errstate(over="ignore"):
        matrix = sparse.csr_array(values, dtype=np.float32, copy=True)
        matrix.sum_duplicates()
    if len(wrong := np.flatnonzero(~np.isfinite(matrix.data))):
        row = int(matrix.indptr.searchsorted(wrong[0], "right")) - 1
        raise reading.error(row, f"entry {matrix.indices[wrong[0]]} is not a finite number.")
    return matrix


def _cannot_be(what: str, reading: Reading) -> InvalidInput:
    return InvalidInput(
        f"Column {shown(reading.name)} holds {what}, so its kind cannot be {reading.field.kind}. "
        "Check `kinds`.",
        "kinds",
    )
