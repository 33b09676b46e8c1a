"""Erasing a node for good."""

from typing import Annotated

from fastapi import Path, Request, Response

from cutwise_service.http.responses import reply
from cutwise_service.http.routes import common
from cutwise_service.http.routes.common import SessionId, service_of
from cutwise_service.http.schemas.bodies import Erase, EraseEverywhere
from cutwise_service.runtime.erasing import ErasureOutcome

router = common.router("Erasure")


@router.post("/v1/sessions/{id}/erase", response_model=ErasureOutcome)
async def erase_from_session(request: Request, id: SessionId, body: Erase) -> Response:
    """Erase a node from a session and its graphs. Of a graph that others use, it gets a copy."""
    service = service_of(request)
    return reply(await service.turns.alone(id, lambda: service.eraser.from_session(id, body.node)))


@router.post("/v1/graphs/{id}/erase", response_model=ErasureOutcome)
async def erase_from_graph(
    request: Request,
    id: Annotated[str, Path(openapi_examples={"the newest": {"value": "my-graph"}})],
    body: EraseEverywhere,
) -> Response:
    """Erase a node from a stored graph, and from every session that is on it or has been."""
    service = service_of(request)
    return reply(await service.workers.run(lambda: service.eraser.from_graph(id, body.node)))
