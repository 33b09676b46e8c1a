"""The ASGI application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI
from fastapi.routing import APIRoute

from cutwise_service import web
from cutwise_service.http import explorer, openapi, problems
from cutwise_service.http.access import Access
from cutwise_service.http.observer import Observer
from cutwise_service.http.routes import (
    checks,
    erasure,
    graphs,
    growth,
    labels,
    log,
    looks,
    monitoring,
    performance,
    records,
    reports,
    review,
    rounds,
    sessions,
    tables,
    transfer,
)
from cutwise_service.http.shortcut import Shortcut
from cutwise_service.http.visits import Visits
from cutwise_service.runtime.service import Service
from cutwise_service.settings import ServerSettings


def create_app(settings: ServerSettings | None = None) -> FastAPI:
    """Open and migrate the database, warm up, and give an app that is ready for any request."""
    settings = settings or ServerSettings()
    service = Service(settings)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        await service.fitter.stop()
        service.close()

    app = FastAPI(
        title="Cutwise",
        version=version("cutwise"),
        description=openapi.DESCRIPTION,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        lifespan=lifespan,
        telemetry={"tracing": False, "metrics": False, "logs": False},  # `Observer` does these
    )
    app.state.service = service
    # Routes are tried in turn, so the busiest come first.
    work = rounds, records, growth, labels, sessions, graphs, tables, looks, review, checks, reports
    for module in (*work, performance, log, transfer, erasure, monitoring):
        # `include_router` would build each route again, during the first request.
        app.router.routes.extend(module.router.routes)
    problems.install(app)
    openapi.install(app, lambda: settings.api_key is not None or service.keys.in_use)
    explorer.install(app)
    web.install(app)
    busiest: set[object] = {rounds.predict, rounds.predict_many, rounds.reveal, labels.add_labels}
    busiest |= {records.add_records, growth.add_to_session}
    routes = [x for x in app.routes if isinstance(x, APIRoute) and x.endpoint in busiest]
    app.add_middleware(Shortcut, settings, routes)
    app.add_middleware(Visits)
    app.add_middleware(Access, settings, service.keys)
    app.add_middleware(Observer, service.metrics)
    return app
