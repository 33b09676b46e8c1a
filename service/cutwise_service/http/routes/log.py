"""A session's log. It is read from the store, so a busy session does not hold up an admin."""

from collections.abc import AsyncIterator
from itertools import islice

import msgspec
from fastapi import Request, Response

from cutwise.log import Added, Event, Frozen
from cutwise.session import events_of, log_lines, never_seen
from cutwise_service.http.blinding import masked
from cutwise_service.http.responses import Stream, reply
from cutwise_service.http.routes import common
from cutwise_service.http.routes.common import Cursor, Limit, SessionId, service_of
from cutwise_service.http.schemas.history import History
from cutwise_service.http.schemas.replies import LoggedEvent, Page
from cutwise_service.runtime import footprint, visit
from cutwise_service.runtime.service import Service
from cutwise_service.store.erasure import ErasureStore
from cutwise_service.store.sessions import SessionRecord

router = common.router("Log")

_JSON_LINES = "application/x-ndjson"
_ROWS_PER_PAGE = 100_000  # of additions, after which a page ends early
_PIECE_BYTES = 1 << 20


@router.get("/v1/sessions/{id}/events", response_model=Page[LoggedEvent])
async def list_events(
    request: Request, id: SessionId, cursor: Cursor = None, limit: Limit = None
) -> Response:
    """The session's events in order. Here a cursor is the `number` of the first event to give."""
    service, start = service_of(request), common.position(cursor)
    size = common.page_size(service, limit)
    record = await _record(service, id)
    stop = min(record.events, start + size)

    def read() -> Response:
        events, rows = [], 0
        for event in service.sessions.journal(id).read(start, stop):
            events.append(event)
            if isinstance(event, Added):
                rows += sum(map(len, (event.nodes, event.sources, event.attributes, event.removed)))
                if rows > _ROWS_PER_PAGE:
                    break
        end = start + len(events)
        return reply(Page(events, str(end) if end < record.events else None))

    classes = len(record.classes)
    async with service.workers.room(footprint.batch_bytes(stop - start, classes)):
        return await service.workers.run(read)


@router.get(
    "/v1/sessions/{id}/events.jsonl", response_class=Response, responses=common.file(_JSON_LINES)
)
async def export_events(request: Request, id: SessionId) -> Response:
    """The settings and then every event, one JSON object a line."""
    service = service_of(request)
    record = await _record(service, id)
    withheld = visit.current().withheld
    step = footprint.events_at_once(len(record.classes))
    events = service.sessions.journal(id).read(0, record.events, step)
    lines = log_lines(record.settings, (masked(event, withheld) for event in events))

    def next_piece() -> bytes:
        piece = bytearray()
        while len(piece) < _PIECE_BYTES and (line := next(lines, None)):
            piece += line
        return bytes(piece)

    async def pieces() -> AsyncIterator[bytes]:
        while piece := await service.workers.run(next_piece):
            yield piece

    return Stream(pieces(), 200, common.download(f"events-{id}.jsonl"), _JSON_LINES)


@router.post("/v1/sessions/{id}/history", response_model=Page[LoggedEvent])
async def history(request: Request, id: SessionId, body: History) -> Response:
    """A node's events in order. One about many nodes is cut down to what it says of this one."""
    service, node, start = service_of(request), body.node, common.position(body.cursor)
    size = common.page_size(service, body.limit)
    record = await _record(service, id)
    withheld = node in visit.current().withheld

    def read() -> list[tuple[int, Event]]:
        marks = [msgspec.json.encode(node)]
        found = events_of(
            node, ErasureStore(service.database).search(id, record.events, marks, start)
        )
        # The page of a check that holds a node tells how sure its answer is.
        shown = (each for each in found if not (withheld and isinstance(each, Frozen)))
        return [(each.number + 1, each) for each in islice(shown, size + 1)]

    async with service.workers.room(footprint.batch_bytes(size, len(record.classes))):
        found = await service.workers.run(read)
    if not (found or start or await service.command(id, lambda session: node in session.live)):
        raise never_seen(node)
    return reply(common.page_of(found, size))


async def _record(service: Service, id: str) -> SessionRecord:
    """It comes first, so that every check among the events that it counts is known afterwards."""
    record = await service.workers.run(lambda: service.sessions.store.record(id))
    if visit.current().blinded:
        await service.command(id, lambda session: None)  # which notes what is withheld
    return record
