"""What an operator's tools poll, and what a client may ask about itself."""

import asyncio

from fastapi import Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from cutwise_service.http.responses import reply
from cutwise_service.http.roles import Caller
from cutwise_service.http.routes import common
from cutwise_service.http.routes.common import service_of
from cutwise_service.http.schemas.replies import Health

router = common.router("Monitoring")


@router.get("/healthz", response_model=Health)
async def health(request: Request) -> Response:
    """200 if the server can write to its database, or else 503. It needs no key."""
    await service_of(request).health.check()
    return reply(Health("ok", request.app.version))


@router.get("/metrics", response_class=Response, responses=common.file("text/plain"))
async def metrics(request: Request) -> Response:
    """This replica's metrics, for Prometheus."""
    # Not among the workers, so that a scrape is answered while all of them are busy.
    text = await asyncio.to_thread(generate_latest, service_of(request).metrics.registry)
    return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)


@router.get("/v1/me", response_model=Caller)
async def me(request: Request) -> Response:
    """The name and the role of the request's key."""
    return reply(request.scope["caller"])
