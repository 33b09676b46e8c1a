"""Requests and replies for looking at a table of records, and for its backtest."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import Any

from pydantic import ConfigDict, Field, with_config

from cutwise.options import Kind
from cutwise.readers import ColumnPreview, TablePreview
from cutwise.session import settings_for
from cutwise_service.http.schemas.forms import RecordUpload


class BacktestUpload(RecordUpload):
    label: str = Field(examples=["label"])
    """The column with each row's class, which is empty if unknown."""
    positive: str = Field(examples=["fraud"])
    """The class to find. All others are merged."""


@dataclass(frozen=True)
class TableColumn:
    """A column's first `cells` and its likely `kind`.

    If it has few values, `classes` are those that a session would get with it as the `label`.
    """

    name: str
    kind: Kind | None
    cells: list[str]
    classes: tuple[str, ...]

    @classmethod
    def of(cls, column: ColumnPreview) -> TableColumn:
        classes = settings_for(Counter(column.counts), {}).get("classes", ())
        return cls(column.name, column.kind, column.cells, classes)


@dataclass(frozen=True)
class Roles:
    """Columns, by the names of an upload's fields. `links` leads from a column to its kind."""

    links: dict[str, str]
    time: str
    id: str | None
    label: str | None
    label_time: str | None


@dataclass(frozen=True)
class RecordPreview:
    """`suggested` is null if the table does not look like one of records."""

    rows: int
    columns: list[TableColumn]
    notes: tuple[str, ...]
    suggested: Roles | None

    @classmethod
    def of(cls, found: TablePreview) -> RecordPreview:
        roles = None
        if guess := found.suggestion and found.suggestion.layout:
            roles = Roles(guess.links, guess.time, guess.id, guess.label, guess.label_time)
        return cls(found.rows, list(map(TableColumn.of, found.columns)), found.notes, roles)


@with_config(ConfigDict(extra="allow"))
@dataclass(frozen=True)
class BacktestReport:
    """All that `cutwise backtest --json` prints, and three fields for showing it.

    `table` has the headings and a row for each source of scores, `charts` the points of the
    curves, and `report` the HTML file of `--report`.
    """

    scored: int
    average_precision: float | None
    roc_auc: float | None
    expected: float
    found: int
    seconds: float
    compared: dict[str, Any]
    conclusion: str
    findings: list[str]
    notes: list[str]
    table: list[list[str]]
    charts: dict[str, Any]
    report: str
