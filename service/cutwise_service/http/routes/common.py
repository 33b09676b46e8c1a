"""What the routes share."""

from collections.abc import Sequence
from typing import Annotated, Any, TypeVar

import msgspec
from fastapi import APIRouter, Path, Query, Request, Response

from cutwise import InvalidInput
from cutwise.values import shown
from cutwise_service.http.routes.strict import StrictRoute
from cutwise_service.http.schemas.replies import Page
from cutwise_service.runtime.service import Service

T = TypeVar("T")

PAGE_SIZE = 100

GraphId = Annotated[str, Path(openapi_examples={"built in": {"value": "karate"}})]
SessionId = Annotated[str, Path(openapi_examples={"the newest": {"value": "my-session"}})]
Cursor = Annotated[str | None, Query(description="The `cursor` of the page before.")]
Limit = Annotated[int | None, Query(ge=1, description="The most items to give.")]


def router(tag: str) -> APIRouter:
    return APIRouter(
        tags=[tag], route_class=StrictRoute, generate_unique_id_function=lambda route: route.name
    )


def service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


def reply(result: Any, status: int = 200) -> Response:
    """The library's results are already checked, so they skip the response model."""
    return Response(msgspec.json.encode(result), status, media_type="application/json")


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
    return {200: {"content": {media_type: {}}}}


def download(filename: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{filename}"'}
