"""Which character parts the cells of a table."""

import re
from collections.abc import Callable

from cutwise.errors import InvalidInput
from cutwise.readers.tables.cells import MARKS, split_line
from cutwise.readers.weights import is_number

_CANDIDATES = ("\t", ";", ",", "|", " ")
_WORDS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}


def find_delimiter(lines: list[str], names_columns: Callable[[list[str]], bool]) -> str:
    """The delimiter of a known header, or else the one that parts most of the lines."""
    # Spaces come last and alone: a title such as "from May to June" is no header.
    for line in lines[:30]:
        for delimiter in _CANDIDATES[:-1]:
            cells = split_line(line, delimiter)
            if len(cells) > 1 and names_columns(cells):
                return delimiter
    lines = [line for line in lines if not line.lstrip().startswith(MARKS)][:100] or lines[:100]
    parted = {
        delimiter: sum(len(split_line(line, delimiter)) > 1 for line in lines)
        for delimiter in _CANDIDATES
    }
    if parted["\t"] and all(_spaced_numbers(line) for line in lines):
        return " " if any(re.search(r"\d +\d", line) for line in lines) else "\t"
    if parted[","] and all(_spaced_weight(line) for line in lines[1:] or lines):
        raise _ambiguous(" ", ",")
    most = max(parted[delimiter] for delimiter in _CANDIDATES[:-1])
    mixed = most == parted["\t"] < parted[" "]  # tabs on some lines, spaces on others
    if 2 * most < parted[" "] or (mixed and len({len(split_line(x, " ")) for x in lines}) == 1):
        return " "
    best, *others = [delimiter for delimiter in _CANDIDATES if parted[delimiter] == most]
    if most and best != "," and "," in others and any(_bare_comma(line, best) for line in lines):
        raise _ambiguous(best, ",")
    return best


def _spaced_numbers(line: str) -> bool:
    return all(is_number(word) and "," not in word for word in line.split())


def _spaced_weight(line: str) -> bool:
    """Whether the line could be two ids and a weight with a decimal comma, parted by spaces."""
    return bool(re.fullmatch(r" *[^\s,;]+ +[^\s,;]+ +[+-]?\d+(,\d+)? *", line))


def _bare_comma(line: str, delimiter: str) -> bool:
    """Whether some comma is neither that of "Lee, Ann" nor that of a number."""
    return any(
        re.search(",(?! )", cell) and not is_number(cell) for cell in split_line(line, delimiter)
    )


def _ambiguous(one: str, other: str) -> InvalidInput:
    return InvalidInput(
        f"The cells may be parted by {_WORDS[one]} or by {_WORDS[other]}. Set `delimiter`.",
        "delimiter",
    )
