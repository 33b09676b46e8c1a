"""Checks: a random sample of the answers, and what its verdicts show."""

from collections.abc import AsyncIterator
from functools import partial
from itertools import islice
from typing import Annotated

from fastapi import Path, Request, Response

from cutwise import Session
from cutwise.session import ACCEPTED_HEADER, Check, CheckResult, accepted_rows
from cutwise_service.errors import NotFound
from cutwise_service.http.responses import Stream, reply
from cutwise_service.http.routes import common
from cutwise_service.http.routes.common import Cursor, Limit, SessionId, service_of
from cutwise_service.http.schemas.bodies import NewCheck
from cutwise_service.http.schemas.replies import AcceptedAnswer, Page
from cutwise_service.runtime import footprint, visit
from cutwise_service.runtime.service import Service

router = common.router("Checks")

CheckId = Annotated[int, Path(ge=1, openapi_examples={"a session's first": {"value": 1}})]

_ROWS_PER_PIECE = 10_000


@router.post("/v1/sessions/{id}/checks", status_code=201, response_model=Check)
async def create_check(request: Request, id: SessionId, body: NewCheck) -> Response:
    """Freeze today's answers, and draw a random sample of them to be labelled."""
    service = service_of(request)
    service.settings.check("max_batch", body.size, "as its `size`")

    def command(session: Session) -> Response:
        terms = body.size, body.error, body.confidence
        return reply(session.check(*terms, label=body.label, blind=body.blind), 201)

    async with service.workers.room(await _answers_bytes(service, id)):
        return await service.command(id, command)


@router.get("/v1/sessions/{id}/checks", response_model=Page[Check])
async def list_checks(request: Request, id: SessionId) -> Response:
    """The session's checks with their samples, oldest first."""
    return await service_of(request).command(id, lambda session: reply(Page(session.checks())))


@router.get("/v1/sessions/{id}/checks/{check}", response_model=CheckResult)
async def checked(request: Request, id: SessionId, check: CheckId) -> Response:
    """What the verdicts show so far. Those that are still open count against the answers."""
    return reply(await service_of(request).command(id, lambda s: s.checked(_known(s, check))))


@router.post("/v1/sessions/{id}/checks/{check}/cancel", response_model=Check)
async def cancel_check(request: Request, id: SessionId, check: CheckId) -> Response:
    """End a check: it accepts nothing, and its sample is free again. It still counts as drawn."""
    service = service_of(request)
    return reply(await service.command(id, lambda s: s.cancel_check(_known(s, check))))


@router.get("/v1/sessions/{id}/checks/{check}/accepted", response_model=Page[AcceptedAnswer])
async def accepted(
    request: Request, id: SessionId, check: CheckId, cursor: Cursor = None, limit: Limit = None
) -> Response:
    """The frozen answers that may be taken, the surest first. They are no labels."""
    service, start = service_of(request), common.position(cursor)
    size = common.page_size(service, limit)

    def command(session: Session) -> Response:
        found = session.accepted_page(_known(session, check), start, size + 1)
        numbered = [(place + 1, AcceptedAnswer(node, label)) for place, node, label in found]
        return reply(common.page_of(numbered, size))

    async with common.room_for_top(service, id, size, with_classes=False):
        return await service.command(id, command)


@router.get(
    "/v1/sessions/{id}/checks/{check}/accepted.csv",
    response_class=Response,
    responses=common.file("text/csv"),
)
async def accepted_csv(request: Request, id: SessionId, check: CheckId) -> Response:
    """The same as a file, in which each row is marked as the model's."""
    service = service_of(request)
    async with service.workers.room(await _answers_bytes(service, id)):
        answers = await service.command(id, lambda s: s.accepted(_known(s, check)))

    async def pieces() -> AsyncIterator[str]:
        yield ACCEPTED_HEADER
        withheld = visit.current().withheld
        rows = ((node, "" if node in withheld else label) for node, label in answers.items())
        while piece := list(islice(rows, _ROWS_PER_PIECE)):
            yield await service.workers.run(partial(accepted_rows, piece))

    return Stream(pieces(), 200, common.download(f"accepted-{id}-{check}.csv"), "text/csv")


def _known(session: Session, check: int) -> int:
    if check > len(session.checks()):
        raise NotFound("check", check, "GET /v1/sessions/{id}/checks lists them.")
    return check


async def _answers_bytes(service: Service, id: str) -> int:
    return footprint.answers_bytes(await service.command(id, lambda session: len(session.live)))
