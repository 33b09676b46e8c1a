"""What the routes share."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, Header, Path, Query, Request

from cutwise import InvalidInput, Session
from cutwise.live import GraphSnapshot
from cutwise.values import shown
from cutwise_service.http.routes.strict import StrictRoute
from cutwise_service.http.schemas.replies import Page
from cutwise_service.runtime import footprint
from cutwise_service.runtime.service import Service

T = TypeVar("T")

PAGE_SIZE = 100
FEW = 20  # so many answers take little memory and time, with any number of classes

GraphId = Annotated[str, Path(openapi_examples={"built in": {"value": "karate"}})]
SessionId = Annotated[str, Path(openapi_examples={"the newest": {"value": "my-session"}})]
CreationKey = Annotated[
    str | None,
    Header(alias="Idempotency-Key", description="A repeat under this key makes no second session."),
]
Cursor = Annotated[str | None, Query(description="The `cursor` of the page before.")]
Limit = Annotated[int | None, Query(ge=1, description="The most items to give.")]


def router(tag: str) -> APIRouter:
    return APIRouter(
        tags=[tag], route_class=StrictRoute, generate_unique_id_function=lambda route: route.name
    )


def service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


@asynccontextmanager
async def room_for(service: Service, id: str, count: int, more: int = 0) -> AsyncIterator[None]:
    """Hold the memory for answers on `count` nodes, which grows with the session's classes.

    `more` bytes are held with it.
    """
    if count > FEW:
        record = await service.workers.run(lambda: service.sessions.store.record(id))
        more += footprint.batch_bytes(count, len(record.classes))
    async with service.workers.room(more):
        yield


@asynccontextmanager
async def room_for_top(
    service: Service, id: str, limit: int, with_classes: bool = True
) -> AsyncIterator[None]:
    """The same for at most `limit` different nodes."""

    def size(session: Session) -> int:
        count = min(limit, len(session.live))
        return footprint.batch_bytes(count, len(session.classes) if with_classes else 0)

    async with service.workers.room(await service.command(id, size) if limit > FEW else 0):
        yield


async def snapshot_of(service: Service, id: str) -> GraphSnapshot:
    """A session's graph as it is now, to be read outside of the session's turn."""
    return await service.command(id, lambda session: GraphSnapshot(session.live))


def retry_key(service: Service, header: str | None, field: str | None = None) -> str | None:
    """The key under which a request is repeated, from `Idempotency-Key` or the body's `key`."""
    if header is not None:
        # The header's standard form has quotes, which most clients leave out.
        header = header[1:-1] if header[:1] == header[-1:] == '"' else header
        if not header or field not in (None, header):
            raise InvalidInput(
                "`Idempotency-Key` is empty, or is not the body's `key`. Give one key."
            )
    key = field or header
    service.settings.check("max_id_length", len(key or ""), "characters in the key")
    return key


def page_size(service: Service, limit: int | None, default: int = PAGE_SIZE) -> int:
    if limit is None:
        return min(default, service.settings.max_batch)
    service.settings.check("max_batch", limit, "as its `limit`")
    return limit


def position(cursor: str | None) -> int:
    """The number that a cursor stands for."""
    if not cursor:
        return 0
    if not (cursor.isascii() and cursor.isdigit() and len(cursor) <= 18):
        raise InvalidInput(f"{shown(cursor)} is no cursor. Give the `cursor` of the page before.")
    return int(cursor)


def page_of(numbered: Sequence[tuple[int, T]], limit: int) -> Page[T]:
    """A page from up to `limit` + 1 items, each with the position that follows it."""
    cursor = str(numbered[limit - 1][0]) if len(numbered) > limit else None
    return Page([item for _, item in numbered[:limit]], cursor)


def file(media_type: str) -> dict[int | str, dict[str, Any]]:
    """How the OpenAPI document describes a reply that is a file."""
    if media_type.startswith("text/"):
        return {200: {"content": {media_type: {"schema": {"type": "string"}}}}}
    # A generator of clients drops a reply unless it knows one of its types.
    binary = {"schema": {"type": "string", "format": "binary"}}
    return {200: {"content": {media_type: binary, "application/octet-stream": binary}}}


def download(filename: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{filename}"'}
