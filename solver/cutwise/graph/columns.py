"""What is known about the nodes: columns of attributes, with a row for each node."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from cutwise.arrays import Ints
from cutwise.options import Kind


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

    def __len__(self) -> int:
        return int(self.values.shape[0] if self.kind == "vector" else len(self.values))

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

    def bytes_for(self, rows: int) -> int:
        """Its size once missing values have filled it up to so many rows."""
        each = self.values[:1].nbytes if isinstance(self.values, np.ndarray) else 4
        return self.nbytes + each * max(rows - len(self), 0)

    def take(self, rows: Ints) -> "Column":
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
        import pyarrow as pa

        return Column(self.kind, self.values.take(pa.array(rows, mask=absent)))

    def followed_by(self, other: "Column") -> "Column":
        """With the rows of a column of the same kind below its own."""
        parts = [self.values, other.values]
        if sparse.issparse(self.values):
            below = sparse.csr_array(np.nan_to_num(other.values))
            return Column(self.kind, sparse.vstack([self.values, below], format="csr"))
        if isinstance(self.values, np.ndarray):
            return Column(self.kind, np.concatenate(parts))
        import pyarrow as pa

        return Column(self.kind, pa.concat_arrays(parts))


class Attributes(Mapping[str, Column]):
    """The columns by name. `left_out` says why others that the table had are no evidence."""

    def __init__(
        self, columns: Mapping[str, Column] | None = None, left_out: Mapping[str, str] | None = None
    ) -> None:
        self._columns = dict(columns or {})
        self.left_out: Mapping[str, str] = dict(left_out or {})

    def __getitem__(self, name: str) -> Column:
        return self._columns[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    def __repr__(self) -> str:
        return f"<Attributes { {name: column.kind for name, column in self.items()} }>"

    @property
    def nbytes(self) -> int:
        return sum(column.nbytes for column in self.values())

    def take(self, rows: Ints) -> "Attributes":
        return Attributes({name: column.take(rows) for name, column in self.items()}, self.left_out)


def bytes_of(values: Any) -> int:
    """The memory of a NumPy, SciPy or Arrow array."""
    parts = (values.data, values.indices, values.indptr) if sparse.issparse(values) else (values,)
    return sum(int(part.nbytes) for part in parts)
