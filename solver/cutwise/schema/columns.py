"""The values of one attribute: as an array, and one by one in the plain form of an event."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias, cast

import numpy as np
import pyarrow as pa
from scipy import sparse

from cutwise.arrays import Ints
from cutwise.options import Kind
from cutwise.values import meaning

# By kind: a number for numbers, flags and dates; text; a list of tags or numbers. None is missing.
Value: TypeAlias = float | str | list[Any] | None

_LARGEST = float(np.finfo(np.float32).max)
_SPELLED_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class Column:
    """One attribute, in the order of `graph.nodes`.

    Attributes:
        values: by kind,
            number, flag, date: float64, NaN if missing; flags are 0 or 1, and dates are seconds
                since 1970 in UTC.
            category, text: an Arrow array of strings, null if missing.
            tags: an Arrow array of lists of strings, null if missing.
            vector: float32 [node, dimension] with a missing row all NaN; or a SciPy CSR array,
                in which a missing row is empty.
    """

    kind: Kind
    values: Any

    def __post_init__(self) -> None:
        if isinstance(self.values, np.ndarray):
            self.values.flags.writeable = False

    @classmethod
    def empty(cls, kind: Any, width: int = 1) -> Column:
        """One without rows. `width` is that of a vector."""
        if kind in ("number", "flag", "date", "vector"):
            return cls(kind, np.empty((0, width), np.float32) if kind == "vector" else np.empty(0))
        return cls(kind, pa.array([], pa.list_(pa.string()) if kind == "tags" else pa.string()))

    def __len__(self) -> int:
        return int(self.values.shape[0] if self.kind == "vector" else len(self.values))

    @property
    def width(self) -> int:
        return int(self.values.shape[1]) if self.kind == "vector" else 1

    @property
    def missing(self) -> Any:
        """For each row, whether it has no value."""
        if sparse.issparse(self.values):
            return np.diff(self.values.indptr) == 0
        if isinstance(self.values, np.ndarray):
            return np.isnan(self.values[:, 0] if self.kind == "vector" else self.values)
        return self.values.is_null().to_numpy(zero_copy_only=False)

    @property
    def nbytes(self) -> int:
        return bytes_of(self.values)

    @cached_property
    def spellings(self) -> dict[object, str]:
        """The categories in the first rows, by what they mean."""
        found = self.values[:_SPELLED_ROWS].drop_null().unique().to_pylist()
        return {meaning(text): text for text in reversed(found)}

    def bytes_for(self, rows: int) -> int:
        """Its size once missing values have filled it up to so many rows."""
        each = self.values[:1].nbytes if isinstance(self.values, np.ndarray) else 4
        return self.nbytes + each * max(rows - len(self), 0)

    def at(self, row: int) -> Value:
        values = self.values
        if row >= len(self):
            return None
        if sparse.issparse(values):
            return values[[row]].toarray()[0].tolist() if values[[row]].nnz else None
        if isinstance(values, np.ndarray):
            return None if np.isnan(values[row]).any() else cast(Value, values[row].tolist())
        return cast(Value, values[row].as_py())

    def tolist(self) -> list[Value]:
        """`at` for every row."""
        values = self.values.toarray() if sparse.issparse(self.values) else self.values
        found: list[Value] = values.tolist()
        for row in np.flatnonzero(self.missing).tolist():
            found[row] = None
        return found

    def takes(self, value: Value) -> bool:
        if isinstance(value, list) and self.kind == "vector":
            fits = all(type(x) is float and abs(x) <= _LARGEST for x in value)
            return fits and len(value) == self.width
        if isinstance(value, list):
            return self.kind == "tags" and all(isinstance(tag, str) for tag in value)
        kinds = ("category", "text") if isinstance(value, str) else ("number", "flag", "date")
        return value is None or self.kind in kinds

    def holding(self, values: Sequence[Value]) -> Column:
        """These values as a column of the same kind and type."""
        if self.kind == "vector":
            missing = [np.nan] * self.width
            return Column("vector", np.array([each or missing for each in values], np.float32))
        if isinstance(self.values, np.ndarray):
            return Column(self.kind, np.array(values, np.float64))
        return Column(self.kind, pa.array(values, self.values.type))

    def take(self, rows: Ints) -> Column:
        """These rows, where -1 stands for a missing value."""
        absent = rows < 0
        if sparse.issparse(self.values):
            there = np.flatnonzero(~absent)
            ones = np.ones(len(there), np.float32)
            picks = sparse.csr_array((ones, (there, rows[there])), shape=(len(rows), len(self)))
            return Column(self.kind, (picks @ self.values).sorted_indices())
        if isinstance(self.values, np.ndarray):
            values = self.values[rows]
            values[absent] = np.nan
            return Column(self.kind, values)
        return Column(self.kind, self.values.take(pa.array(rows, mask=absent)))

    def spread(self, rows: Ints, size: int) -> Column:
        """With each value in its one of `rows`, and missing values in the rest of `size`."""
        if len(rows) == size and (rows[1:] > rows[:-1]).all():
            return self
        places = np.full(size, -1)
        places[rows] = np.arange(len(self))
        return self.take(places) if len(self) else self.updated(size, {})

    def updated(self, size: int, values: dict[int, Value]) -> Column:
        """Filled up to `size` rows with missing values, and with these in place of some."""
        rows = np.minimum(np.arange(size), len(self))
        rows[list(values)] = len(self) + 1 + np.arange(len(values))
        below = self.holding([None, *values.values()]).values
        if sparse.issparse(self.values):
            both = sparse.vstack([self.values, sparse.csr_array(np.nan_to_num(below))], "csr")
        elif isinstance(below, np.ndarray):
            both = np.concatenate([self.values, below])
        else:
            both = pa.concat_arrays([self.values, below])
        return Column(self.kind, both).take(rows)

    def retyped(self, kind: Any, width: int) -> Column:
        """As another kind. It keeps its rows if they stay as they are, and else has none."""
        return Column(kind, self.values) if self.widens_to(kind) else Column.empty(kind, width)

    def widens_to(self, kind: str) -> bool:
        return (self.kind, kind) in (("flag", "number"), ("category", "text"), ("text", "category"))


def bytes_of(values: Any) -> int:
    """The memory of a NumPy, SciPy or Arrow array."""
    parts = (values.data, values.indices, values.indptr) if sparse.issparse(values) else (values,)
    return sum(int(part.nbytes) for part in parts)
