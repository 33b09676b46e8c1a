"""Requests and replies for sessions on a table of records."""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

from pydantic import WithJsonSchema

from cutwise_service.http.schemas.fields import Body, Long, example
from cutwise_service.http.schemas.replies import SessionSummary

Record = Annotated[Any, WithJsonSchema({"type": "object"})]


class AddRecords(Body):
    model_config = example(records=[{"time": "2024-03-09", "card": "4111", "amount": 25}])
    LONG: ClassVar = {"records": "max_batch"}

    records: Long[Record]
    """An object for each row, with the columns of the table that the session began with."""


@dataclass(frozen=True)
class RecordAnswer:
    """What the session made of a record when it first came."""

    node: str
    label: str
    probabilities: dict[str, float]


@dataclass(frozen=True)
class UploadedSession(SessionSummary):
    """A session, the number of `labels` that its table had, and the reader's `notes`."""

    labels: int
    notes: tuple[str, ...]
