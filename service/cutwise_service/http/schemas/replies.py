"""The replies that the library has no class for."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Generic, Literal, TypeVar

from pydantic import ConfigDict, with_config

from cutwise.graph import Where
from cutwise.session import Belief, LabelCounts, RuleName, SolveMode, SolverName
from cutwise_service.store.sessions import SessionRecord

T = TypeVar("T")


@dataclass(frozen=True)
class Page(Generic[T]):
    """Part of a list. Pass `cursor` to get the next part; it is null after the last."""

    items: list[T]
    cursor: str | None = None


@dataclass(frozen=True)
class SessionSummary:
    """A session's settings as resolved on its stored graph; `events` is its log's length."""

    id: str
    graph: str
    classes: tuple[str, ...]
    rule: RuleName
    K: float
    cut_fraction: float | None
    solver: SolverName
    solve: SolveMode
    tolerance: float
    seed: int
    shares: dict[str, float] | None
    rare: str | bool | None
    where: Where | None
    baseline: str | None
    costs: dict[str, float | str] | None
    maturity: str | None
    window: str | None
    name: str | None
    created: datetime
    events: int

    @classmethod
    def of(cls, record: SessionRecord) -> SessionSummary:
        return cls(
            id=record.id,
            graph=record.setup.graph,
            created=datetime.fromtimestamp(record.created, UTC),
            events=record.events,
            **record.settings.resolved(record.setup).stored(),
        )


@dataclass(frozen=True)
class KnownLabel:
    node: str
    label: str


@dataclass(frozen=True)
class AcceptedAnswer:
    """The model's answer, which no reviewer has seen."""

    node: str
    label: str
    source: Literal["model"] = "model"


@dataclass(frozen=True)
class FileLabels:
    """A file's `[node, label]` rows, and the classes among them."""

    labels: list[tuple[str, str]]
    classes: tuple[str, ...]
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Example:
    """A stored graph, and the true label of each of its nodes."""

    graph: str
    classes: tuple[str, ...]
    labels: list[tuple[str, str]]


@dataclass(frozen=True)
class UploadCounts(LabelCounts):
    """What a file's labels did, and what the reader had to say about the file."""

    notes: tuple[str, ...]


@dataclass(frozen=True)
class Scores:
    """Beliefs in the unlabelled nodes, and `[node, label]` rows for the labelled ones."""

    items: list[Belief]
    labels: list[tuple[str, str]]
    cursor: str | None = None


@dataclass(frozen=True)
class ReleaseOutcome:
    """`released` is false if the node was not leased."""

    node: str
    released: bool


@with_config(ConfigDict(extra="allow"))
@dataclass(frozen=True)
class LoggedEvent:
    """An entry of a session's log. Its other fields depend on its `type`."""

    type: Literal[
        "graph",
        "prediction",
        "label",
        "correction",
        "lease",
        "release",
        "check",
        "answers",
        "cancellation",
        "erased",
        "addition",
        "fold",
        "curve",
    ]
    format: int
    number: int
    time: float


@dataclass(frozen=True)
class Health:
    status: Literal["ok"]
    version: str
