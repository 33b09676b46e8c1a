"""Cells that are no ids as they stand: whole numbers printed as floats, and words for missing."""

import re
from collections.abc import Collection, Sequence
from decimal import Decimal
from typing import Any

import pyarrow as pa

from cutwise.errors import InvalidInput
from cutwise.schema.arrow import as_strings, plain_array, were_rounded
from cutwise.values import listed, shown, unknown_words

LOOK_MISSING = frozenset(
    r"""NA N/A n/a #N/A <NA> NaN nan NULL null None \N #REF! #VALUE! #DIV/0! #NAME? ?
    unknown Unknown UNKNOWN unlabeled unlabelled""".split()  # noqa: SIM905
)
FLOAT = r"-?(?:(?:0|[1-9][0-9]{0,30})\.0+|[0-9](?:\.[0-9]+[eE][-+]?|[eE][-+])[0-9]{1,2})"
# A cell that holds several ids.
LIST = re.compile(r"\[.*\]|[0-9]+(?:[ ,;|] ?[0-9]+)+")
_FLOAT = re.compile(FLOAT)
# A spreadsheet shows six digits of a long number, and keeps fifteen.
_SHOWN_SHORT = re.compile(r"[0-9](?:\.[0-9]{1,5})?E\+1[1-4]|[0-9.]+E\+1[5-9]")


def digits(id: str) -> str:
    """A whole number without the point or the exponent that it was printed with."""
    if _FLOAT.fullmatch(id) and (number := Decimal(id)) == int(number):
        return str(int(number))
    return id


def respelled(columns: Sequence[Collection[str]]) -> dict[str, str]:
    """The digits for ids in columns of whole numbers, unless two ids of one column would merge."""
    new: dict[str, str] = {}
    kept: set[str] = set()
    for ids in columns:
        found = {id: digits(id) for id in ids}
        if not all(each.removeprefix("-").isdecimal() for each in found.values()):
            kept.update(ids)
        elif len(set(found.values())) < len(found):
            return {}
        else:
            new |= {id: whole for id, whole in found.items() if id != whole}
    for id, whole in new.items():
        check_exact(id, whole)
    return new if kept.isdisjoint(new) else {}


def check_exact(id: str, whole: str) -> None:
    """Refuse an id that was printed as a float, if its digits `whole` may have been rounded."""
    if abs(int(whole)) >= 2**53 or _SHOWN_SHORT.fullmatch(id):
        raise rounded(id)


def as_ids(values: Any) -> Any:
    """Arrow's values as text. Floats so large that they skip whole numbers are refused."""
    values = plain_array(values)
    if pa.types.is_floating(values.type) and len(large := values.filter(were_rounded(values))):
        raise rounded(repr(large[0].as_py()))
    return as_strings(values)


def rounded(id: str) -> InvalidInput:
    return InvalidInput(
        f"The id {shown(id)} is a long number that was rounded, so different nodes may have "
        "become one. Export the ids again, as text or as integers."
    )


def check_known(cells: Collection[str], given: str | None, what: str) -> None:
    """Ask about words that look missing, until `unknown` says which of them are."""
    found = LOOK_MISSING.intersection(cells)
    if found and given != "empty" and found.isdisjoint(unknown_words(given)):
        raise InvalidInput(
            f"{listed(sorted(found))} may be {what}, or stand for a missing one. Set `unknown` to "
            f"the words for missing, as in {','.join(sorted(found))}, or to empty if no word is.",
            "unknown",
        )
