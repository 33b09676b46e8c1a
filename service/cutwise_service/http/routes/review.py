"""The review queue and its leases."""

from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any, TypeVar

from fastapi import Query, Request, Response

from cutwise import Conflict, Session, UnknownNode
from cutwise.session import Belief, Lease
from cutwise_service.errors import Abandoned
from cutwise_service.http.responses import reply
from cutwise_service.http.roles import author
from cutwise_service.http.routes import common
from cutwise_service.http.routes.common import Limit, SessionId, service_of
from cutwise_service.http.schemas.bodies import Claim, LeaseNode, Release
from cutwise_service.http.schemas.replies import Page, ReleaseOutcome
from cutwise_service.runtime import visit
from cutwise_service.runtime.service import Service

T = TypeVar("T")

router = common.router("Review")

_FEWEST_SCORES, _MOST_TURNS = 400, 500


@router.get("/v1/sessions/{id}/queue", response_model=Page[Belief])
async def queue(
    request: Request,
    id: SessionId,
    label: Annotated[str | None, Query(alias="class")] = None,
    limit: Limit = None,
    since: Annotated[
        str | None, Query(description="On records, the greatest age, such as 7d.")
    ] = None,
) -> Response:
    """The unlabelled, unleased nodes most likely to be `class`, or else the least certain."""
    service = service_of(request)
    size = common.page_size(service, limit, default=20)
    async with common.room_for_top(service, id, size):
        return await _scored(
            service, id, label, since, lambda s: reply(Page(s.queue(label, size, since)))
        )


@router.post("/v1/sessions/{id}/claim", response_model=Page[Lease])
async def claim(request: Request, id: SessionId, body: Claim) -> Response:
    """Predict the nodes to review next, spread apart, and lease them so that no other gets them."""
    service = service_of(request)
    service.settings.check("max_batch", body.count, "as its `count`")
    reviewer = author(request, body.reviewer)

    def take(session: Session) -> tuple[list[Lease], Response]:
        taken = session.claim(
            body.label, body.count, body.seconds, reviewer, body.check, body.since
        )
        return taken, reply(Page(taken))

    def put_back(session: Session) -> None:
        for each in taken:
            with suppress(Conflict, UnknownNode):  # it has since gone to another, or left the graph
                session.release(each.node, reviewer)

    async with common.room_for_top(service, id, body.count):
        taken, response = await (
            _scored(service, id, body.label, body.since, take)
            if body.check is None
            else service.command(id, take)
        )
        if await visit.current().has_gone():
            with visit.serving(visit.Visit()):  # this must run though nobody waits for it
                await service.command(id, put_back)
            raise Abandoned
        return response


@router.post("/v1/sessions/{id}/lease", response_model=Lease)
async def lease(request: Request, id: SessionId, body: LeaseNode) -> Response:
    """Claim one named node, or renew the lease that `reviewer` has on it."""
    service = service_of(request)
    reviewer = author(request, body.reviewer)
    return reply(await service.command(id, lambda s: s.lease(body.node, body.seconds, reviewer)))


@router.get("/v1/sessions/{id}/leases", response_model=Page[Lease])
async def leases(request: Request, id: SessionId) -> Response:
    """The leases that have not expired."""
    return await service_of(request).command(id, lambda session: reply(Page(session.leases())))


@router.post("/v1/sessions/{id}/release", response_model=ReleaseOutcome)
async def release(request: Request, id: SessionId, body: Release) -> Response:
    """Put a leased node back in the queue."""
    service, reviewer = service_of(request), author(request, body.reviewer)
    released = await service.command(id, lambda s: s.release(body.node, reviewer, force=body.force))
    return reply(ReleaseOutcome(body.node, released))


async def _scored(
    service: Service, id: str, label: Any, since: Any, command: Callable[[Session], T]
) -> T:
    """The scores that a command on the queue lacks are made first, in turns of their own."""

    def step(session: Session) -> T | None:
        # Each turn also passes over all nodes, so a large session takes longer ones.
        size = max(_FEWEST_SCORES, 3 * len(session.live) // _MOST_TURNS)
        return None if session.score_ahead(label, since, size) else command(session)

    async with service.turns.one_at_a_time(id, "queue"):  # it keeps scores for one class only
        for _ in range(_MOST_TURNS):
            if (result := await service.command(id, step)) is not None:
                return result
        return await service.command(id, command)
