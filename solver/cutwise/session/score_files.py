"""Scores as CSV or Parquet, made a piece at a time."""

import io
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from os import PathLike, fspath
from typing import Any, TextIO, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from cutwise.session.export import as_cell

_ROW_GROUP_BYTES = 8 << 20


def score_schema(classes: Sequence[str]) -> Any:
    chances = [(f"p_{name}", pa.float64()) for name in classes]
    texts = [("node", pa.string()), ("label", pa.string())]
    return pa.schema([*texts, *chances, ("evidence", pa.bool_())])


class CsvScores:
    def __init__(self, classes: Sequence[str]) -> None:
        self._schema, self._begun = score_schema(classes), False

    def add(self, table: Any) -> bytes:
        from pyarrow import csv

        cells = [_as_cells(column) for column in table.columns[:2]]
        columns = [*cells, *table.columns[2:-1], table["evidence"].cast(pa.string())]
        sink, options = io.BytesIO(), csv.WriteOptions(include_header=not self._begun)
        csv.write_csv(pa.table(columns, table.column_names), sink, options)
        self._begun = True
        # Older PyArrow has no `eol`. Lines end in "evidence", "true" or "false", and a quote within
        # a cell is doubled, so these bytes are nowhere else.
        return sink.getvalue().replace(b'e"\n', b'e"\r\n')

    def end(self) -> bytes:
        return self.add(self._schema.empty_table())


class ParquetScores:
    def __init__(self, classes: Sequence[str]) -> None:
        from pyarrow.parquet import ParquetWriter

        self._sink, self._waiting, self._size = io.BytesIO(), list[Any](), 0
        self._writer = ParquetWriter(self._sink, score_schema(classes), use_dictionary=["label"])

    def add(self, table: Any) -> bytes:
        self._waiting.append(table)
        self._size += table.nbytes
        if self._size >= _ROW_GROUP_BYTES:
            self._write_group()
        return self._written()

    def end(self) -> bytes:
        if self._size:
            self._write_group()
        self._writer.close()
        return self._written()

    def _write_group(self) -> None:
        self._writer.write_table(pa.concat_tables(self._waiting))
        self._waiting, self._size = [], 0

    def _written(self) -> bytes:
        written = self._sink.getvalue()
        self._sink.seek(0)  # Arrow keeps its own count of the bytes so far
        self._sink.truncate()
        return written


# Each call of `add` or `end` gives the next bytes of the file. Tables have the `score_schema`.
ScoreFile: TypeAlias = CsvScores | ParquetScores


def write_scores(
    file: str | PathLike[str] | TextIO, classes: Sequence[str], tables: Iterable[Any]
) -> None:
    """As Parquet if the file's name says so, and else as CSV."""
    with ExitStack() as stack:
        write: Callable[[bytes], object]
        if isinstance(file, str | PathLike):
            is_parquet = _is_parquet(file)
            write = stack.enter_context(open(file, "wb")).write
        else:
            is_parquet, write = False, lambda piece: file.write(piece.decode())
        scores = (ParquetScores if is_parquet else CsvScores)(classes)
        for table in tables:
            write(scores.add(table))
        write(scores.end())


def write_chances(path: str | PathLike[str], table: Any) -> None:
    """The same for one table that has only `node` and the `p_` columns."""
    from pyarrow import csv, parquet

    with open(path, "wb") as file:
        if _is_parquet(path):
            parquet.write_table(table, file)
        else:
            csv.write_csv(table.set_column(0, "node", _as_cells(table["node"])), file)


def _is_parquet(path: str | PathLike[str]) -> bool:
    return fspath(path).lower().endswith((".parquet", ".pq"))


def _as_cells(texts: Any) -> Any:
    """Escape formulas. None begins with a letter or a digit, so most columns need no work."""
    if not pc.any(pc.match_substring_regex(texts, "^[^0-9A-Za-z]")).as_py():
        return texts
    return pa.array([text and as_cell(text) for text in texts.to_pylist()], pa.string())
