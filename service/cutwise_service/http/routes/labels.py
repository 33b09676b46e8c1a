"""Labels in bulk, the current labels, and taking one back."""

from contextlib import suppress
from typing import Annotated

from fastapi import File, Request, Response

from cutwise import InvalidInput, Session
from cutwise.readers import match_class
from cutwise.session import LabelCounts, Outcome, ReadTimes
from cutwise_service.http.responses import reply
from cutwise_service.http.roles import author
from cutwise_service.http.routes import common
from cutwise_service.http.routes.common import Cursor, Limit, SessionId, service_of
from cutwise_service.http.schemas.bodies import RevealMany, Withdraw
from cutwise_service.http.schemas.forms import LabelUpload
from cutwise_service.http.schemas.replies import KnownLabel, Page, UploadCounts
from cutwise_service.runtime import footprint, reading

router = common.router("Labels")


@router.post("/v1/sessions/{id}/labels", response_model=LabelCounts)
async def add_labels(request: Request, id: SessionId, body: RevealMany) -> Response:
    """Give many labels, all or nothing. Their order does not matter."""
    service = service_of(request)
    service.settings.check("max_batch", len(body.labels), "labels")
    reviewer = author(request, body.reviewer)

    def command(session: Session) -> LabelCounts:
        return session.reveal_many(
            body.labels, body.replace, reviewer=reviewer, force=body.force, time=body.time
        )

    async with service.workers.room(footprint.batch_bytes(len(body.labels))):
        return reply(await service.command(id, command, short=len(body.labels) <= common.FEW))


@router.post("/v1/sessions/{id}/labels/upload", response_model=UploadCounts)
async def upload_labels(
    request: Request, id: SessionId, form: Annotated[LabelUpload, File()]
) -> Response:
    """Give a file's labels, all or nothing.

    Try `labels.csv` with the lines `node,label`, `0,Mr. Hi` and `33,Officer`.
    """
    service, reviewer = service_of(request), author(request, form.reviewer)

    def command(session: Session) -> LabelCounts:
        names = {name: name for name in labels.classes}
        for name in names.keys() - session.classes:
            with suppress(InvalidInput):  # such as pandas' True for true; else the batch is refused
                names[name] = match_class(name, session.classes)
        rows = labels.rows
        if any(old != new for old, new in names.items()):
            rows = [(node, names[label]) for node, label in rows]
        column = [labels.times.get(node) for node, _ in rows]
        times = ReadTimes.of_column(column) if labels.times else None
        return session.reveal_many(
            rows, form.replace, reviewer=reviewer, force=form.force, time=times
        )

    graph = await common.snapshot_of(service, id)
    async with reading.labels_of(service, form.upload(), graph) as labels:
        counts = await service.command(id, command)
    return reply(UploadCounts(**vars(counts), notes=labels.notes))


@router.get("/v1/sessions/{id}/labels", response_model=Page[KnownLabel])
async def list_labels(
    request: Request, id: SessionId, cursor: Cursor = None, limit: Limit = None
) -> Response:
    """The current labels, in the order of their nodes' ids as text, and then of added nodes."""
    service, start = service_of(request), common.position(cursor)
    size = common.page_size(service, limit)

    def command(session: Session) -> Response:
        found = session.labels_page(start, size + 1)
        ends = (session.live.indices(list(found)) + 1).tolist()
        rows = [(end, KnownLabel(*row)) for end, row in zip(ends, found.items(), strict=True)]
        return reply(common.page_of(rows, size))

    async with common.room_for_top(service, id, size, with_classes=False):
        return await service.command(id, command)


@router.post("/v1/sessions/{id}/withdraw", response_model=Outcome)
async def withdraw(request: Request, id: SessionId, body: Withdraw) -> Response:
    """Take a label back. Its round no longer counts, and the node can be predicted again."""
    reviewer = author(request, body.reviewer)

    def command(session: Session) -> Outcome:
        return session.withdraw(body.node, body.label, reviewer=reviewer)

    return reply(await service_of(request).command(id, command))
