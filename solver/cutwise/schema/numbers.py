"""Numbers and flags from text, as spreadsheets and databases write them."""

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cutwise.arrays import Floats
from cutwise.schema.arrow import plain_array
from cutwise.schema.cells import Reading, first, matching, normalised, rewritten, sampled, share
from cutwise.values import listed, shown

_MINUS = "\N{MINUS SIGN}"
_GAPS = " '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{RIGHT SINGLE QUOTATION MARK}"
_OTHER = {".": ",", ",": "."}


def _pattern(decimal: str) -> str:
    grouped = f"[1-9][0-9]{{0,2}}(?:[{_OTHER[decimal]}{_GAPS}][0-9]{{3}})+"
    grouped += "|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" * (decimal == ".")  # India's 1,20,000
    digits = f"(?:[0-9]+|{grouped})(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+"
    return f"^[-+{_MINUS}]?(?:{digits})(?:[eE][-+]?[0-9]+)?$"


PATTERNS = {decimal: _pattern(decimal) for decimal in _OTHER}
EITHER = re.compile("|".join(PATTERNS.values()))
_CURRENCIES = """AED AUD BRL CAD CHF CNY CZK DKK EUR GBP HKD HUF IDR ILS INR JPY KRW MXN MYR NGN NOK
    NZD PHP PLN RON RUB SAR SEK SGD THB TRY UAH USD VND ZAR BTC ETH Ft Kč kr lei Rs zł 円 元"""
_CURRENCY = rf"[A-Z]{{0,2}}\p{{Sc}}|(?:{'|'.join(_CURRENCIES.split())})\.?"
_AMOUNT = (rf"^([-+(]?)(?:{_CURRENCY}) *| *(?:%|{_CURRENCY})(\)?)$", r"\1\2")
# Accountants write zero as $ -, and a negative amount as (12.50) or 12.50-.
_ZERO = (r"^([^\d -]+) *-$|^- +([^\d -]+)$", r"0 \1\2")
_NEGATIVE = (r"^\(([^()]+)\)$|^(.*\d)-$", r"-\1\2")
# A zero in front, more digits than a float holds, or a telephone number.
CODE = r"^0[0-9]+$|^[0-9]{16,}$|^\+[0-9]{9,}$"
A_FLAG = "a flag such as true, no or 1"
_FLAGS = (("false", "true"), ("no", "yes"), ("f", "t"), ("n", "y"), ("0", "1"), ("0.0", "1.0"))


def is_number(cell: str) -> bool:
    return bool(EITHER.match(cell))


def are_numbers(text: Any) -> Any:
    return matching(_bare(text), f"{EITHER.pattern}|^[-+]?(?i:inf|infinity)$")


def parse_numbers(text: Any, reading: Reading) -> Floats:
    """The column as a whole decides between point and comma, unless its field has."""
    if (found := _plain_numbers(text, reading)) is None:
        bare = _bare(text := plain_array(text))
        if (finite := matching(bare, EITHER.pattern)).false_count:
            reading.require(are_numbers(text), text, "a number")
            reading.require(finite, text, "a finite number")
        mark = reading.field.decimal or _decimal_mark(bare, reading)
        what = f"a number with a decimal {'point' if mark == '.' else 'comma'}, as the column has"
        reading.require(matching(bare, PATTERNS[mark]), text, what)
        if bare is not text:
            _note_units(text, reading)
        rules = (f"[+{_OTHER[mark]}{_GAPS}]", ""), (",", "."), (_MINUS, "-")
        found = floats(rewritten(bare, *rules))
    if not np.isfinite(found).all():
        reading.require(pc.or_(np.isfinite(found), text.is_null()), text, "a finite number")
    return found


def _plain_numbers(text: Any, reading: Reading) -> Floats | None:
    """Most columns need no pattern but on a sample, which is many times as fast."""
    point, comma = (matching(sampled(text), PATTERNS[mark]) for mark in ".,")
    proofs: dict[Any, Any] = {",": pc.and_not(comma, point), ".": pc.and_not(point, comma)}
    mark = reading.field.decimal or next((mark for mark in proofs if share(proofs[mark])), None)
    if mark != "." and share(pc.match_substring(text, ".")):
        if mark or reading.field.points_may_group:
            return None
        mark = "."
    try:
        found = floats(pc.replace_substring(text, ",", ".") if mark == "," else text)
    except pa.ArrowInvalid:
        return None
    reading.learn(decimal=mark)
    return found


def _decimal_mark(cells: Any, reading: Reading) -> str:
    comma, point = (first(pc.invert(matching(cells, PATTERNS[mark]))) for mark in ".,")
    if comma is not None and point is not None:
        raise reading.error(
            comma,
            f"{shown(cells[comma].as_py())} has a decimal comma, but "
            f"{shown(cells[point].as_py())} has a decimal point. Write them all one way.",
        )
    if comma is None and point is None:
        check_marks(cells, reading)
    if matching(cells, "[.,]").true_count:
        reading.learn(decimal="." if comma is None else ",")
    return reading.field.decimal or "."


def check_marks(text: Any, reading: Reading) -> None:
    """Refuse a number such as 1,250, which alone does not show what its mark means."""
    cells = _bare(text)
    either = pc.and_(*(matching(cells, pattern) for pattern in PATTERNS.values()))
    marked = matching(cells, "[.,]" if reading.field.points_may_group else ",")
    if (row := first(pc.and_(either, marked))) is not None:
        raise reading.error(
            row,
            f"the mark in {shown(cells[row].as_py())} may part thousands or decimals. Set "
            "`decimal` to point or comma.",
            "decimal",
        )


def are_flags(text: Any) -> Any:
    return pc.is_valid(_flag_words(text))


def parse_flags(text: Any, reading: Reading) -> Floats:
    places = _flag_words(text)
    reading.require(pc.or_(places.is_valid(), text.is_null()), text, A_FLAG)
    if (row := first(places.is_valid())) is not None and not reading.field.words:
        # If the column proves to be a category after all, its values are spelt as they came.
        cell, words = text[row].as_py(), _FLAGS[places[row].as_py() // 2]
        case = str.upper if cell.isupper() else str.title if cell.istitle() else str.lower
        reading.learn(words=tuple(map(case, words)))
    return floats(places) % 2


def floats(values: Any) -> Floats:
    """Arrow's values with NaN for null, in memory that is not of Arrow's pool."""
    return np.array(values.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))


def _flag_words(text: Any) -> Any:
    # Arrow's `ascii_lower` garbles a slice of an array that has been cast.
    return pc.index_in(pc.utf8_lower(text), pa.array([word for pair in _FLAGS for word in pair]))


def _bare(text: Any) -> Any:
    """In ASCII digits, without a currency or a percent sign, and with any minus in front."""
    return rewritten(normalised(text, "NFKC"), _ZERO, _AMOUNT, _NEGATIVE)


def _note_units(text: Any, reading: Reading) -> None:
    found = pc.extract_regex(normalised(text, "NFKC"), f"(?P<unit>%|{_CURRENCY})").flatten()[0]
    units = list(filter(None, dict.fromkeys([reading.field.unit, *found.unique().to_pylist()])))
    reading.learn(unit="".join(units[:1]))
    if len(units) > 1:
        reading.notes.append(
            f"Column {shown(reading.name)} mixes the units {listed(units, 5)}, and its numbers "
            "were taken as they stand. Convert them to one unit, or leave it out with "
            f"`{reading.option}`."
        )
