"""Making, listing, changing and deleting sessions."""

from fastapi import Request, Response

from cutwise import Session
from cutwise.session import Settings
from cutwise_service.http.responses import reply
from cutwise_service.http.roles import author
from cutwise_service.http.routes import common
from cutwise_service.http.routes.common import CreationKey, Cursor, Limit, SessionId, service_of
from cutwise_service.http.schemas.bodies import Move, NewClass, NewSession, Rename
from cutwise_service.http.schemas.replies import Page, SessionSummary
from cutwise_service.runtime import creating

router = common.router("Sessions")


@router.post("/v1/sessions", status_code=201, response_model=SessionSummary)
async def create_session(request: Request, body: NewSession, key: CreationKey = None) -> Response:
    """Start a session on a stored graph."""
    service = service_of(request)
    service.sessions.check_names(body.classes, body.name)
    settings = Settings.of(**{name: value for name, value in body if name != "graph"})
    key = common.retry_key(service, key)
    prefix = creating.id_prefix(author(request, None), key, body.model_dump())
    record = await service.workers.run(
        lambda: creating.create(service, body.graph, settings, prefix)
    )
    return reply(SessionSummary.of(record), 201)


@router.get("/v1/sessions", response_model=Page[SessionSummary])
async def list_sessions(request: Request, cursor: Cursor = None, limit: Limit = None) -> Response:
    """The sessions, oldest first."""
    service, after = service_of(request), common.position(cursor)
    size = common.page_size(service, limit)
    found = await service.workers.run(lambda: service.sessions.store.page(after, size + 1))
    return reply(common.page_of([(n, SessionSummary.of(record)) for n, record in found], size))


@router.get("/v1/sessions/{id}", response_model=SessionSummary)
async def get_session(request: Request, id: SessionId) -> Response:
    """A session's graph and settings."""
    service = service_of(request)
    record = await service.workers.run(lambda: service.sessions.store.record(id))
    return reply(SessionSummary.of(record))


@router.delete("/v1/sessions/{id}", status_code=204)
async def delete_session(request: Request, id: SessionId) -> Response:
    """Delete a session with its labels and its log, for good."""
    service = service_of(request)
    await service.turns.alone(id, lambda: service.sessions.delete(id))
    return Response(status_code=204)


@router.post("/v1/sessions/{id}/move", response_model=SessionSummary)
async def move_session(request: Request, id: SessionId, body: Move) -> Response:
    """Go on with another graph, which must hold every labelled node. Labels and scores stay.

    That graph takes the place of all that was added to the session, too.
    """
    service = service_of(request)

    def move(session: Session) -> SessionSummary:
        graph = service.graphs.get(body.graph)
        service.sessions.check_fits(graph, session.requested, session.classes)
        session.move(graph)
        return SessionSummary.of(service.sessions.store.record(id))

    return reply(await service.command(id, move))


@router.post("/v1/sessions/{id}/classes", response_model=SessionSummary)
async def add_class(request: Request, id: SessionId, body: NewClass) -> Response:
    """One more class from now on, unless it is there already. Labels and scores stay."""
    service = service_of(request)

    def add(session: Session) -> SessionSummary:
        classes = tuple(dict.fromkeys((*session.classes, body.name)))
        service.sessions.check_names(classes)
        service.sessions.check_fits(session.live, session.requested, classes)
        session.add_class(body.name)
        return SessionSummary.of(service.sessions.store.record(id))

    return reply(await service.command(id, add))


@router.post("/v1/sessions/{id}/rename", response_model=SessionSummary)
async def rename_session(request: Request, id: SessionId, body: Rename) -> Response:
    """Give a session another name, or with null none."""
    service = service_of(request)
    service.sessions.check_names((), body.name)
    record = await service.workers.run(lambda: service.sessions.store.rename(id, body.name))
    return reply(SessionSummary.of(record))
