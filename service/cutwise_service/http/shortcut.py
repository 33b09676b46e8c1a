"""The short way to the busiest routes. FastAPI's layers take several times as long as a round.

It is only for a short and valid body. Every other request takes the usual way, to its error.
"""

import inspect
import re
from collections.abc import Iterable
from contextlib import suppress

from fastapi import Request
from fastapi.routing import APIRoute
from pydantic import BaseModel, ValidationError
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cutwise import CutwiseError
from cutwise_service.errors import Abandoned
from cutwise_service.http import problems
from cutwise_service.http.roles import check_role
from cutwise_service.http.routes.strict import BLOCK_BYTES, JSON_TYPE, parse_short
from cutwise_service.settings import ServerSettings

_PATH = re.compile(r"/v1/sessions/(?P<id>[^/]+)/(?P<command>\w+)")


class Shortcut:
    """The endpoints of its `routes` take the request, the session's id, a JSON body, and perhaps
    the `header` Idempotency-Key."""

    def __init__(self, app: ASGIApp, settings: ServerSettings, routes: Iterable[APIRoute]) -> None:
        self._app, self._settings = app, settings
        self._longest = min(BLOCK_BYTES - 1, settings.max_body_bytes)
        self._routes = {
            route.path.rpartition("/")[2]: (route, inspect.signature(route.endpoint).parameters)
            for route in routes
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = _PATH.fullmatch(scope["path"]) if scope.get("method") == "POST" else None
        headers = dict(reversed(scope["headers"])) if path else {}
        if not (path and path["command"] in self._routes and self._is_plain(scope, headers)):
            return await self._app(scope, receive, send)
        messages = [await receive()]
        while messages[-1].get("more_body"):
            messages.append(await receive())
        route, parameters = self._routes[path["command"]]
        if not (body := self._valid(messages, parameters["body"].annotation)):

            async def receive_again() -> Message:
                return messages.pop(0) if messages else await receive()

            return await self._app(scope, receive_again, send)
        scope["route"], request = route, Request(scope, receive)
        key = headers.get(b"idempotency-key") if "header" in parameters else None
        given = {} if key is None else {"header": key.decode("latin-1")}
        try:
            check_role(request, route.name)
            response = await route.endpoint(request, path["id"], body, **given)
        except (CutwiseError, Abandoned) as error:
            response = problems.answer(error)
        await response(scope, receive, send)

    def _is_plain(self, scope: Scope, headers: dict[bytes, bytes]) -> bool:
        return bool(
            JSON_TYPE.match(headers.get(b"content-type", b"").decode("latin-1"))
            and 0 < int(headers.get(b"content-length", 0)) <= self._longest
            and not scope["query_string"]
        )

    def _valid(self, messages: list[Message], model: type[BaseModel]) -> BaseModel | None:
        with suppress(KeyError, CutwiseError, ValidationError):  # a client that went has no body
            text = b"".join([message["body"] for message in messages])
            return model.model_validate(parse_short(text, self._settings))
        return None
