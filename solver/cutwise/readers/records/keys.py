"""The cells that name things: ids, links and labels. Each is spelt without regard to the others."""

import re
from functools import lru_cache
from typing import Any
from unicodedata import normalize

import pyarrow as pa
import pyarrow.compute as pc

from cutwise.errors import InvalidInput
from cutwise.readers.ids import check_exact, digits, rounded
from cutwise.schema import RecordLayout
from cutwise.schema.arrow import as_strings, is_text, plain_array, were_rounded
from cutwise.schema.cells import MARKS, UNREAD, Reading, first, matching, without
from cutwise.values import as_text, shown, unknown_words

_AS_FLOAT = r"-?[0-9]+(?:\.0+|(?:[.,][0-9]+)?[eE][-+]?[0-9]{1,2})"
_is_as_float = re.compile(_AS_FLOAT).fullmatch
_TO_RESPELL = rf"[^ -~]|^ | $|^{_AS_FLOAT}$"


@lru_cache(64)
def missing_words(unknown: str | None) -> frozenset[str]:
    """The cells that name nothing, given the option `unknown`."""
    return frozenset([""] if unknown == "empty" else [*MARKS, *unknown_words(unknown)])


def as_key(cell: Any, missing: frozenset[str]) -> Any:
    """One cell as `read_keys` gives it, or UNREAD if that takes a closer look."""
    form = type(cell)
    if form is str:
        if not cell.isascii() or _is_as_float(cell := cell.strip()):
            try:
                cell = _respelt(cell)
            except InvalidInput:  # which `read_keys` raises with its place
                return UNREAD
    elif form is int or (form is float and cell.is_integer() and abs(cell) < 2**53):
        cell = str(int(cell))
    else:
        return None if cell is None or (form is float and cell != cell) else UNREAD
    return None if cell in missing else cell


def read_keys(values: Any, reading: Reading, missing: frozenset[str]) -> Any:
    """As text without blanks around it, in which 4111.0 is 4111, and null if it is `missing`."""
    values = plain_array(values)
    if pa.types.is_floating(values.type) and (row := first(were_rounded(values))) is not None:
        raise rounded(repr(values[row].as_py())).at(reading.cell(row))
    try:
        text = as_strings(values)
    except pa.ArrowException:
        raise InvalidInput(
            f"Column {shown(reading.name)} holds neither text nor numbers. Give each row one "
            f"value there, or set `{reading.option}` to another column.",
            reading.option,
        ) from None
    if is_text(values.type) and len(old := text.filter(matching(text, _TO_RESPELL)).unique()):
        new = []
        for cell in old.to_pylist():
            try:
                new.append(_respelt(cell))
            except InvalidInput as error:
                raise error.at(reading.cell(pc.index(text, cell).as_py())) from None
        text = pc.coalesce(pa.array(new, text.type).take(pc.index_in(text, old)), text)
    return without(text, list(missing))


def prefixed(kind: str, keys: Any) -> Any:
    """The ids of entities."""
    return pc.binary_replace_slice(keys, 0, 0, f"{kind}:")


def refuse_id(id: str | None, row: int, reading: Reading, layout: RecordLayout) -> InvalidInput:
    """The error for a record's id that is empty, or that begins as those of entities do."""
    if id is None:
        return reading.error(row, "the id is missing. Give every record one.")
    kind = next(kind for kind in layout.links.values() if id.startswith(f"{kind}:"))
    return reading.error(
        row,
        f"the id {shown(id)} has the form of an entity's of the kind {shown(kind)}. Change the "
        "id, or give that kind another name in `links`.",
        "links",
    )


def _respelt(cell: str) -> str:
    cell = normalize("NFC", as_text(cell).strip())
    pointed = cell.replace(",", ".") if "E+" in cell else cell  # a spreadsheet's 4,69046E+15
    if (whole := digits(pointed)) == pointed:
        return cell
    check_exact(pointed, whole)
    return whole
