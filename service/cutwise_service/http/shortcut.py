"""The short way to the busiest routes. FastAPI's layers take several times as long as a round.

It is only for a short and valid body. Every other request takes the usual way, to its error.
"""

import inspect
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from fastapi import Request
from fastapi.routing import APIRoute
from pydantic import BaseModel, ValidationError
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cutwise import CutwiseError
from cutwise_service.errors import Abandoned
from cutwise_service.http import problems
from cutwise_service.http.roles import check_role
from cutwise_service.http.routes.strict import BLOCK_BYTES, parse_short
from cutwise_service.settings import ServerSettings

_PATH = re.compile(r"/v1/sessions/(?P<id>[^/]+)/(?P<command>\w+)")


class Shortcut:
    """The endpoints of its `routes` take the request, the session's id and a JSON body."""

    def __init__(self, app: ASGIApp, settings: ServerSettings, routes: Iterable[APIRoute]) -> None:
        self._app, self._settings = app, settings
        self._longest = min(BLOCK_BYTES - 1, settings.max_body_bytes)
        self._routes = {route.path.rpartition("/")[2]: (route, _model(route)) for route in routes}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = _PATH.fullmatch(scope["path"]) if scope.get("method") == "POST" else None
        if not (path and path["command"] in self._routes and self._is_plain(scope)):
            return await self._app(scope, receive, send)
        messages = [await receive()]
        while messages[-1].get("more_body"):
            messages.append(await receive())
        route, model = self._routes[path["command"]]
        if not (body := self._valid(messages, model)):

            async def receive_again() -> Message:
                return messages.pop(0) if messages else await receive()

            return await self._app(scope, receive_again, send)
        scope["route"], request = route, Request(scope, receive)
        try:
            check_role(request, route.name)
            response = await route.endpoint(request, path["id"], body)
        except (CutwiseError, Abandoned) as error:
            response = problems.answer(error)
        await response(scope, receive, send)

    def _is_plain(self, scope: Scope) -> bool:
        headers = dict(reversed(scope["headers"]))
        return (
            headers.get(b"content-type") == b"application/json"
            and 0 < int(headers.get(b"content-length", 0)) <= self._longest
            and not (scope["query_string"] or b"idempotency-key" in headers)
        )

    def _valid(self, messages: list[Message], model: type[BaseModel]) -> BaseModel | None:
        with suppress(KeyError, CutwiseError, ValidationError):  # a client that went has no body
            text = b"".join([message["body"] for message in messages])
            return model.model_validate(parse_short(text, self._settings))
        return None


def _model(route: APIRoute) -> Any:
    return inspect.signature(route.endpoint).parameters["body"].annotation
