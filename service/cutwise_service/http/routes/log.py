"""A session's log. It is read from the store, so a busy session does not hold it up."""

from collections.abc import AsyncIterator
from itertools import islice

from fastapi import Request, Response
from fastapi.responses import StreamingResponse

from cutwise.session import log_lines
from cutwise_service.http.routes import common
from cutwise_service.http.routes.common import Cursor, Limit, SessionId, reply, service_of
from cutwise_service.http.schemas.replies import LoggedEvent, Page
from cutwise_service.store.journal import PAGE_EVENTS

router = common.router("Log")

_JSON_LINES = "application/x-ndjson"


@router.get("/v1/sessions/{id}/events", response_model=Page[LoggedEvent])
async def list_events(
    request: Request, id: SessionId, cursor: Cursor = None, limit: Limit = None
) -> Response:
    """The session's events in order. Here a cursor is the `number` of the first event to give."""
    service, start = service_of(request), common.position(cursor)
    size = common.page_size(service, limit)

    def read() -> Response:
        length = service.sessions.store.record(id).events
        stop = min(length, start + size)
        events = list(service.sessions.journal(id).read(start, stop))
        return reply(Page(events, str(stop) if stop < length else None))

    return await service.workers.run(read)


@router.get(
    "/v1/sessions/{id}/events.jsonl", response_class=Response, responses=common.file(_JSON_LINES)
)
async def export_events(request: Request, id: SessionId) -> Response:
    """The settings and then every event, one JSON object a line."""
    service = service_of(request)
    record = await service.workers.run(lambda: service.sessions.store.record(id))
    lines = log_lines(record.settings, service.sessions.journal(id).read(0, record.events))

    async def pieces() -> AsyncIterator[bytes]:
        while piece := await service.workers.run(lambda: b"".join(islice(lines, PAGE_EVENTS))):
            yield piece

    return StreamingResponse(pieces(), 200, common.download(f"events-{id}.jsonl"), _JSON_LINES)
