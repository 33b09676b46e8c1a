"""A table in a text file: where it starts, and its rows without titles and comments."""

import re
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from itertools import chain, takewhile

import numpy as np
import pyarrow.compute as pc

from cutwise.errors import InvalidInput
from cutwise.readers.options import Options
from cutwise.readers.tables.cells import MARKS, Rows, Splitter, comment_pattern, flags, split_line
from cutwise.readers.tables.delimiters import find_delimiter
from cutwise.readers.tables.table import SAMPLE_ROWS, Batch, Table
from cutwise.readers.weights import is_number
from cutwise.values import counted, shown

_TITLE_ROWS = 30
_WIDEST = 10_000


class TextTable(Table):
    """Finds a header that `names_columns` knows. On any other first row, the caller decides."""

    def __init__(
        self,
        blocks: Iterable[tuple[int, str]],
        options: Options,
        names_columns: Callable[[list[str]], bool],
    ) -> None:
        super().__init__()
        self._comments = options.get("comments")
        self._names_columns = names_columns
        self.marked_line: int | None = None  # the first row that might be a comment after all
        blocks = self._choose_delimiter(iter(blocks), options)
        self._rows = self._take_sample(Splitter(self.delimiter, self._comments).split(blocks))
        self._drop_comments()
        self._start = self.first_line  # rows above this line are not data
        if options.get("header") is not False:
            self._find_header()
        if self.names is None:
            self._skip_title(options.get("header"))
        if options.get("header") and self.names is None:
            self.take_header()

    @property
    def first_line(self) -> int:
        return self._sample_lines[0]

    def take_header(self) -> None:
        """Make the first row the header."""
        names = ["", *self.sample[0]] if self._has_row_names() else self.sample[0]
        self._drop_rows(1)
        self._set_width(names)
        self.names = names

    def batches(self, columns: Sequence[int], optional: Container[int]) -> Iterator[Batch]:
        comments = headers = 0
        least = self._filled_width
        while least - 1 in optional:
            least -= 1
        for rows in self._rows:
            rows = rows.where(rows.lines >= self._start)
            comments += int((rows.comments >= self._start).sum())
            if rows.marked.any():
                comment = rows.marked & (self._comments or rows.widths != self._first_width)
                comments += int(comment.sum())
                rows = rows.where(~comment)
            self._check_widths(rows, least)
            if (
                self.names
                and pc.index(rows.column(columns[0]), self.names[columns[0]]).as_py() >= 0
            ):
                same = [flags(pc.equal(rows.column(c), self.names[c])) for c in columns]
                repeated = np.logical_and.reduce(same) & (not all(map(is_number, self.names[1:])))
                headers += int(repeated.sum())
                rows = rows.where(~repeated)
            if self.marked_line is None and rows.marked.any():
                self.marked_line = int(rows.lines[rows.marked][0])
            if len(rows.lines):
                yield Batch([rows.column(column) for column in columns], rows.lines)
        if comments:
            self.notes.append(f"Skipped {counted(comments, 'comment')} among the rows.")
        if headers:
            self.notes.append(f"Skipped {counted(headers, 'repeat')} of the header.")

    def _has_row_names(self) -> bool:
        """R's write.table quotes its row names, and gives their column no cell in the header."""
        first, *below = self.sample
        return (
            all(len(row) == len(first) + 1 and row[-1] for row in below)
            and len({row[0] for row in below}) == len(below) > 0
            and all(self._top.get(line, "").startswith('"') for line in self._sample_lines[:2])
        )

    def _choose_delimiter(
        self, blocks: Iterator[tuple[int, str]], options: Options
    ) -> Iterator[tuple[int, str]]:
        """Looks at the first block that has a row, and gives back the blocks from there on."""
        comment = re.compile(comment_pattern(self._comments))
        for first, block in blocks:
            self._top = {
                first + i: line for i, line in enumerate(block.split("\n")) if line.strip()
            }
            lines = [line for line in self._top.values() if not comment.match(line)]
            if lines:
                break
        else:
            raise _no_rows()
        self.preamble = list(takewhile(lambda line: line.startswith(MARKS), self._top.values()))
        declared = re.fullmatch(r'"?sep=([,;\t|])"?[,;\s]*', lines[0], re.IGNORECASE)
        if declared:  # Excel's way to name the delimiter
            block = block.replace(lines[0], "", 1)
        self.delimiter: str = (
            options.get("delimiter")
            or (declared[1] if declared else "")
            or ("\t" if options.get("format") == "tsv" and "\t" in lines[-1] else "")
            or find_delimiter(lines, self._names_columns)
        )
        if (
            self.delimiter == " "
            and options.get("format") in ("csv", "tsv")
            and not options.get("delimiter")
        ):
            self.notes.append("Parted the cells at spaces, as the file has no other delimiter.")
        return chain([(first, block)], blocks)

    def _take_sample(self, batches: Iterator[Rows]) -> Iterator[Rows]:
        rows = next((rows for rows in batches if len(rows.lines)), None)
        if rows is None:
            raise _no_rows()
        if rows.widths.max() > _WIDEST:
            raise InvalidInput(
                f"Line {rows.lines[rows.widths.argmax()]} has more than {_WIDEST:,} cells. "
                "Save one edge or label in each row."
            )
        self.sample = rows.cells[:SAMPLE_ROWS].to_pylist()
        self._sample_lines: list[int] = rows.lines[:SAMPLE_ROWS].tolist()
        self._marked_lines = set(rows.lines[rows.marked].tolist())
        return chain([rows], batches)

    def _drop_comments(self) -> None:
        """A line like "#word" is a comment if it cannot be a row, or if ids are numbers."""
        rows = list(zip(self._sample_lines, self.sample, strict=True))
        sure = [row for line, row in rows if line not in self._marked_lines]
        if not sure:
            return
        if all(is_number(row[0]) for row in sure[1:] or sure) and not any(
            cell.startswith(MARKS) for row in sure for cell in row
        ):
            self._comments = True
        rows = [
            (line, row)
            for line, row in rows
            if line not in self._marked_lines or not (self._comments or len(row) != len(sure[-1]))
        ]
        self._sample_lines, self.sample = [line for line, _ in rows], [row for _, row in rows]

    def _find_header(self) -> None:
        usual = len(self.sample[min(len(self.sample) - 1, _TITLE_ROWS)])
        for place, row in enumerate(self.sample[:_TITLE_ROWS]):
            prose = self.delimiter == " " and len(row) > usual
            if (self._names_columns(row) and not prose) or (not place and self._has_row_names()):
                self._skip_above(place)
                self.take_header()
                return
        # NumPy and SNAP write the header as the last comment.
        for line in self.preamble[-1:]:
            for names in (line.lstrip("#% \t"), line[1:]):
                cells = split_line(names, self.delimiter)
                if len(cells) == len(self.sample[0]) and self._names_columns(cells):
                    self._set_width(cells)
                    self.names = cells
                    return

    def _skip_above(self, header: int) -> None:
        """Skip what is above a known header, if it cannot be rows of the table."""
        line = self._sample_lines[header]
        for above, row in zip(self._sample_lines[:header], self.sample, strict=False):
            apart = line - above > header - self._sample_lines.index(above)
            if _filled(row) == _filled(self.sample[header]) and not apart:
                raise InvalidInput(
                    f"Line {line} looks like the header, but line {above} above it looks like a "
                    "row. Delete what is above the header, or set `header` to false.",
                    "header",
                )
        self._drop_title(header)

    def _skip_title(self, header: bool | None) -> None:
        """Skip rows of one cell at the top, if a header or a blank line follows them."""
        rows = len(list(takewhile(lambda row: _filled(row) == 1 and row[0], self.sample)))
        if 0 < rows < len(self.sample) and header is not False:
            apart = self._sample_lines[rows] > self._sample_lines[rows - 1] + 1
            below = enumerate(self.sample[rows])
            named = any(not is_number(cell) and self.is_numeric(c, rows + 1) for c, cell in below)
            if header or apart or named:
                self._drop_title(rows)
            elif len(self.sample[0]) == 1:
                raise InvalidInput(
                    f"Line {self.first_line} has one cell, but the rows below it have more. "
                    "Delete it, or set `header` to true if it is a title above a header.",
                    "header",
                )
        self._set_width(self.sample[0])

    def _drop_title(self, rows: int) -> None:
        if rows:
            self.notes.append(f"Skipped {counted(rows, 'line')} above the table.")
            self._drop_rows(rows)

    def _drop_rows(self, count: int) -> None:
        self._start = self._sample_lines[count - 1] + 1
        del self.sample[:count], self._sample_lines[:count]

    def _set_width(self, row: list[str]) -> None:
        self.width = self._first_width = len(row)
        self._filled_width = max((place + 1 for place, cell in enumerate(row) if cell), default=0)

    def _check_widths(self, rows: Rows, least: int) -> None:
        """Empty cells at the end of a row do not count."""
        widths = rows.widths
        wrong = widths < least
        if (widths > self.width).any():
            extra = pc.list_slice(rows.cells, self.width)
            filled = pc.binary_length(extra.flatten()).to_numpy() > 0
            wrong[pc.list_parent_indices(extra).to_numpy()[filled]] = True
        if wrong.any():
            row = int(wrong.argmax())
            way_out = (
                "Remove a cell, or put quotes around one that holds the delimiter."
                if widths[row] > self.width
                else "Complete the row or delete it."
            )
            raise InvalidInput(
                f"Line {rows.lines[row]} has {counted(int(widths[row]), 'cell')}, but the "
                f"{'header' if self.names else 'first row'} has {self._first_width}: "
                f"{shown(self.delimiter.join(rows.cells[row].as_py()))}. {way_out}"
            )


def _filled(row: list[str]) -> int:
    return sum(map(bool, row))


def _no_rows() -> InvalidInput:
    return InvalidInput("The file has only blank lines and comments. Save or export it again.")
