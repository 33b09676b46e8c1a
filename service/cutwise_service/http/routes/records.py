"""Sessions on a table of records: starting one from a file, and adding rows to it."""

from typing import Annotated, Any, cast

from fastapi import File, Path, Request, Response

from cutwise import Session
from cutwise_service.http.responses import reply
from cutwise_service.http.roles import author
from cutwise_service.http.routes import common
from cutwise_service.http.routes.common import CreationKey, service_of
from cutwise_service.http.schemas.forms import RecordUpload
from cutwise_service.http.schemas.records import AddRecords, RecordAnswer, UploadedSession
from cutwise_service.http.schemas.replies import Page, SessionSummary
from cutwise_service.runtime import footprint, records
from cutwise_service.runtime.turns import Batch
from cutwise_service.store.journal import StoredJournal

router = common.router("Records")

RecordsId = Annotated[str, Path(openapi_examples={"the newest": {"value": "my-records"}})]


@router.post("/v1/sessions/upload", status_code=201, response_model=UploadedSession)
async def upload_records(
    request: Request, form: Annotated[RecordUpload, File()], key: CreationKey = None
) -> Response:
    """Store a table of records as a graph, and start a session on it with the table's labels.

    Try `payments.csv` with the lines `time,card,amount` and `2024-03-01,4111,20`.
    """
    service, name = service_of(request), form.file.filename or None
    given = form.settings.model_dump(exclude_unset=True) if form.settings else {}
    service.sessions.check_names((), name)
    key = common.retry_key(service, key)
    begun = await records.start(service, form.upload(), name, given, author(request, None), key)
    summary = SessionSummary.of(begun.session)
    return reply(UploadedSession(**vars(summary), labels=begun.labels, notes=begun.notes), 201)


@router.post("/v1/sessions/{id}/records", response_model=Page[RecordAnswer])
async def add_records(request: Request, id: RecordsId, body: AddRecords) -> Response:
    """Add rows, all or nothing, and predict each as of its own arrival.

    A row that is sent again under its id gets its first answer.
    """
    service, rows = service_of(request), body.records
    service.settings.check("max_batch", len(rows), "records")
    batch = Batch(rows, _add)

    def command(session: Session) -> Response:
        return reply(Page(batch.results(session)))

    async with common.room_for(service, id, len(rows), footprint.records_bytes(rows)):
        return await service.command(id, command, len(rows) <= common.FEW, batch)


def _add(session: Session, rows: list[Any]) -> list[RecordAnswer]:
    admit = cast(StoredJournal, session.journal).admit
    answers, classes = session.answer_records(rows, admit=admit), session.classes
    return [
        RecordAnswer(each.node, each.label, dict(zip(classes, each.probabilities, strict=True)))
        for each in answers
    ]
