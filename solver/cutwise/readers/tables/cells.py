"""From lines of text to rows of cells that remember their line."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cutwise.arrays import Ints
from cutwise.errors import InvalidInput

MARKS = ("#", "%")
_BLANKS = " \t\xa0"


@dataclass(frozen=True)
class Rows:
    """An Arrow array of lists of text. A row is `marked` if its line starts like a comment.

    `comments` are the lines that were left out as sure comments.
    """

    cells: Any
    lines: Ints
    marked: Any
    comments: Ints

    def where(self, kept: Any) -> "Rows":
        if kept.all():
            return self
        return Rows(self.cells.filter(kept), self.lines[kept], self.marked[kept], self.comments)

    @property
    def widths(self) -> Any:
        return np.diff(self.cells.offsets.to_numpy())

    def column(self, place: int) -> Any:
        """One cell of each row; an empty one where the row is too short."""
        starts = self.cells.offsets.to_numpy()[:-1]
        places = pa.array(starts + place, mask=self.widths <= place)
        return self.cells.values.take(places).fill_null("")


def flags(array: Any) -> Any:
    """Arrow's booleans as NumPy's."""
    return array.to_numpy(zero_copy_only=False)


def comment_pattern(comments: bool | None) -> str:
    """The lines that are surely comments. Unless the user says so, "#tag" may be an id."""
    return {True: r"^[ \t]*[#%]", None: r"^[ \t]*[#%]+([ \t]|$)", False: r"^\n"}[comments]


def split_line(line: str, delimiter: str) -> list[str]:
    """A lenient split, to try a delimiter on."""
    if delimiter == " ":
        return re.findall(r'"[^"]*"|\S+', line)
    cells = next(csv.reader([line[:50_000]], delimiter=delimiter, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


class Splitter:
    """Splits at a delimiter, where " " stands for any run of spaces and tabs.

    Blank rows and sure comments are left out, and cells lose the blanks outside their quotes.
    """

    def __init__(self, delimiter: str, comments: bool | None) -> None:
        self._delimiter = delimiter
        self._comment = comment_pattern(comments)
        self._marks = MARKS if comments is None else ()
        self._remarks = delimiter == " " and comments is not False
        self._blanks = _BLANKS.replace(delimiter, "")
        blank = f"[{self._blanks}]"
        gap = f"{blank}*+{re.escape(delimiter)}{blank}*+" if delimiter != " " else r"[ \t]++"
        self._gaps = re.compile(f'("[^"]*+"?)|{gap}|({blank}++)')

    def split(self, blocks: Iterable[tuple[int, str]]) -> Iterator[Rows]:
        unfinished: list[str] = []
        start = 0
        for line, block in blocks:
            rows = None if unfinished else self._plain(line, block)
            if rows is not None and '"' in block:
                rows = _unquoted(rows)
            if rows is None:
                start = line - len(unfinished)
                rows, unfinished = self._quoted(start, unfinished + block.split("\n"))
                start = line + block.count("\n") + 1 - len(unfinished)
            yield rows
        if unfinished:
            raise _bad_quote(start)

    def _plain(self, first: int, block: str) -> Rows:
        lines = pc.split_pattern(pa.array([block], pa.string()), "\n").values
        kept = pc.binary_length(pc.utf8_trim(lines, _BLANKS + self._delimiter)).to_numpy() > 0
        marked = comment = np.zeros(len(lines), bool)
        if any(mark in block for mark in MARKS):
            comment = flags(pc.match_substring_regex(lines, self._comment))
            if self._marks:
                marked = flags(pc.match_substring_regex(lines, r"^[ \t]*[#%]"))
            if self._remarks:
                lines = pc.replace_substring_regex(lines, r"[ \t]# .*", "")
        if self._delimiter == " ":
            cells = pc.ascii_split_whitespace(pc.utf8_trim(lines, _BLANKS))
        else:
            cells = pc.split_pattern(lines, self._delimiter)
            if any(blank in block for blank in self._blanks):
                cells = pa.ListArray.from_arrays(cells.offsets, pc.utf8_trim(cells.values, _BLANKS))
        numbers = np.arange(first, first + len(lines))
        return Rows(cells, numbers, marked, numbers[comment]).where(kept & ~comment)

    def _quoted(self, first: int, lines: list[str]) -> tuple[Rows, list[str]]:
        """Also gives back the last lines if they stop inside a quote."""
        comment = re.compile(self._comment)
        start: int | None = None  # the place of the first line of the row being read
        exhausted = False
        comments = []

        def feed() -> Iterator[str]:
            nonlocal start, exhausted
            for place, line in enumerate(lines):
                if start is None:
                    if comment.match(line):
                        comments.append(first + place)
                        continue
                    start, line = place, self._tidy(line)
                yield line + "\n"
            exhausted = True

        cells: list[str] = []
        ends, starts = [0], []
        try:
            for row in csv.reader(feed(), delimiter=self._delimiter, strict=True):
                if any(row) and start is not None:
                    cells += row
                    ends.append(len(cells))
                    starts.append(start)
                start = None
        except csv.Error:
            if not exhausted:
                raise _bad_quote(first + (start or 0)) from None
        rows = Rows(
            pa.ListArray.from_arrays(pa.array(ends, pa.int32()), pa.array(cells, pa.string())),
            np.array(starts, np.int64) + first,
            np.array([lines[place].lstrip().startswith(self._marks) for place in starts], bool),
            np.array(comments, np.int64),
        )
        return rows, [] if start is None else lines[start:]

    def _tidy(self, line: str) -> str:
        if " " not in line and "\xa0" not in line and ("\t" not in line or self._delimiter == "\t"):
            return line
        line = self._gaps.sub(lambda gap: gap[1] or gap[2] or self._delimiter, line)
        if self._remarks and '"' not in line.partition(" # ")[2]:
            line = line.partition(" # ")[0]
        blanks = _BLANKS if self._delimiter == " " else self._blanks
        return line.lstrip(blanks) if line.count('"') % 2 else line.strip(blanks)


def _unquoted(rows: Rows) -> Rows | None:
    """The fast way with quotes, or None if one holds a delimiter, a line end or a quote."""
    cells, offsets = rows.cells.values, rows.cells.offsets
    if not pc.all(pc.match_substring_regex(cells, '^(?:"[^"]*"|[^"]*)$')).as_py():
        return None
    lists = pa.ListArray.from_arrays(offsets, pc.ascii_trim(cells, '"'))
    filled = pc.binary_length(pc.binary_join(lists, "")).to_numpy() > 0
    return replace(rows, cells=lists).where(filled)


def _bad_quote(line: int) -> InvalidInput:
    return InvalidInput(
        f"Line {line} has a quote that does not end with its cell. Close it, and write a quote "
        'that is part of the text twice, as in "the ""Rock""".'
    )
