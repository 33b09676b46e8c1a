"""What edge lists and label files need of a table, be it text or Parquet."""

from abc import ABC, abstractmethod
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from cutwise.arrays import Ints
from cutwise.readers.weights import is_number
from cutwise.values import shown

SAMPLE_ROWS = 1000


@dataclass(frozen=True)
class Batch:
    """Arrow arrays of text, one for each column asked for, and the line of each row."""

    columns: list[Any]
    lines: Ints


class Table(ABC):
    """`names` are None while no header is known; `sample` holds the first rows below it."""

    unit = "Line"

    def __init__(self) -> None:
        self.names: list[str] | None = None
        self.sample: list[list[str]] = []
        self.width = 0
        self.notes: list[str] = []

    @abstractmethod
    def batches(self, columns: Sequence[int], optional: Container[int]) -> Iterator[Batch]:
        """All rows, once: two columns of ids or labels, and perhaps a third of numbers.

        A row may stop before `optional` columns, whose cells are then empty.
        """

    def sampled(self, column: int, skip: int = 0) -> list[str]:
        """The cells of a column in the sample that are not empty."""
        return [row[column] for row in self.sample[skip:] if column < len(row) and row[column]]

    def is_numeric(self, column: int, skip: int = 0) -> bool:
        cells = self.sampled(column, skip)
        return bool(cells) and all(map(is_number, cells))

    def title(self, column: int) -> str:
        """A column as a message calls it."""
        return shown(self.names[column]) if self.names and self.names[column] else str(column + 1)
