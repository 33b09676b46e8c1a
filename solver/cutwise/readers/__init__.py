"""From files to graphs and labels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import BinaryIO

from cutwise.edges import Duplicates, collect_rows
from cutwise.errors import InvalidInput
from cutwise.graph import Graph
from cutwise.limits import DEFAULT_LIMITS, Limits

__all__ = ["FORMATS", "GraphFile", "Labels", "match_class", "read_graph", "read_labels"]

FORMATS = ("csv", "tsv", "edgelist", "parquet", "graphml", "gml", "gexf", "pajek", "mtx", "json")


@dataclass(frozen=True)
class Labels:
    rows: list[tuple[str, str]]
    classes: tuple[str, ...]
    notes: tuple[str, ...] = ()
    outside: int = 0
    unknown: int = 0


@dataclass(frozen=True)
class GraphFile:
    graph: Graph

    def labels(self, attribute: str, seed: int) -> Labels:
        raise InvalidInput("The file has no node attributes.")


def _cells(file: str | PathLike[str] | BinaryIO, header: bool | None) -> list[list[str]]:
    try:
        data = Path(file).read_bytes() if isinstance(file, str | PathLike) else file.read()
        rows = [line.replace("\t", ",").split(",") for line in data.decode().splitlines() if line]
    except (OSError, UnicodeError) as error:
        raise InvalidInput(f"The file cannot be read: {error}") from None
    named = bool(rows) and rows[0][0] in ("source", "node")
    return rows[1:] if (named if header is None else header) else rows


def read_graph(
    file: str | PathLike[str] | BinaryIO,
    *,
    filename: str | None = None,
    format: str | None = None,
    header: bool | None = None,
    source: str | None = None,
    target: str | None = None,
    weight: str | None = None,
    duplicates: Duplicates = "auto",
    limits: Limits = DEFAULT_LIMITS,
    progress: Callable[[str, int, int], None] | None = None,
) -> GraphFile:
    rows = collect_rows([(*row[:2], *map(float, row[2:])) for row in _cells(file, header)])
    return GraphFile(Graph.from_rows(rows, duplicates, limits=limits))


def read_labels(
    file: str | PathLike[str] | BinaryIO,
    graph: Graph,
    *,
    filename: str | None = None,
    header: bool | None = None,
    node: str | None = None,
    label: str | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> Labels:
    rows = [(row[0], row[1]) for row in _cells(file, header) if row[0] in graph]
    return Labels(rows, tuple(sorted({row[1] for row in rows})))


def match_class(name: str, classes: Sequence[str]) -> str:
    if name not in classes:
        raise InvalidInput(f"There is no class {name!r}. The classes are {', '.join(classes)}.")
    return name
