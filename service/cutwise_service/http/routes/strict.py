"""The route class that bounds a request's body and refuses what FastAPI would let pass."""

import re
from collections.abc import Callable, Coroutine
from typing import Any

import msgspec
import numpy as np
from fastapi import HTTPException, Request, Response, params
from fastapi.routing import APIRoute
from starlette.types import Message

from cutwise import InvalidInput
from cutwise_service.http.problems import unknown_name
from cutwise_service.runtime.service import Service
from cutwise_service.settings import ServerSettings

_IN_THREAD_FROM_BYTES = 100_000
_NOT_BRACKETS = bytes(set(range(256)) - set(b'[]{}"'))
_JSON_TYPE = re.compile(r"application/(?:[a-z0-9.-]+\+)?json\s*(?:;|$)", re.IGNORECASE)


class StrictRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        parameters = [field.alias for field in self.dependant.query_params]
        body = self.body_field.field_info if self.body_field else None

        async def handle_strictly(request: Request) -> Response:
            service: Service = request.app.state.service
            if request.scope["query_string"]:
                for name in request.query_params:
                    if name not in parameters:
                        raise InvalidInput(unknown_name("query parameter", name, parameters))
            if isinstance(body, params.Form):
                request = _Bounded(request, service.settings, "max_upload_bytes")
            elif body is not None:
                request = _Bounded(request, service.settings, "max_body_bytes")
                await request.read_json(service)
            return await handle(request)

        return handle_strictly


class _Bounded(Request):
    """A request whose body ends in a 413 at a limit, whether or not it declares its length."""

    def __init__(self, request: Request, settings: ServerSettings, limit: str) -> None:
        received = 0

        def check(size: int) -> None:
            if size > getattr(settings, limit):
                raise HTTPException(413, f"The size of the body is {settings.past(limit)}")

        async def receive() -> Message:
            nonlocal received
            message = await request.receive()
            received += len(message.get("body", b""))
            check(received)
            return message

        check(int(request.headers.get("content-length", 0)))
        super().__init__(request.scope, receive)

    async def read_json(self, service: Service) -> None:
        if not (body := await self.body()):
            return
        if not _JSON_TYPE.match(self.headers.get("content-type", "")):
            raise InvalidInput("Send the body as JSON, with `Content-Type: application/json`.")
        if len(body) < _IN_THREAD_FROM_BYTES:
            self._parsed = _parse(body, service.settings)
        else:
            self._parsed = await service.workers.build(lambda: _parse(body, service.settings))

    async def json(self) -> Any:
        return self._parsed


def _parse(body: bytes, settings: ServerSettings) -> Any:
    if body.count(b"[") + body.count(b"{") > settings.max_nesting:
        settings.check("max_nesting", _depth(body), "levels of nesting")
    try:
        return msgspec.json.decode(body.removeprefix(b"\xef\xbb\xbf"))
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise InvalidInput(
            f"The body cannot be read: {error}. Send valid JSON in UTF-8, with finite numbers "
            "only (no NaN or Infinity)."
        ) from None


def _depth(body: bytes) -> int:
    """How deeply brackets nest outside of strings."""
    unescaped = body.replace(b"\\\\", b"").replace(b'\\"', b"")
    signs = np.frombuffer(unescaped.translate(None, _NOT_BRACKETS), np.uint8)
    quotes = signs == ord('"')
    brackets = signs[~(np.logical_xor.accumulate(quotes) | quotes)]
    opens = (brackets == ord("[")) | (brackets == ord("{"))
    return int(np.cumsum(opens.view(np.int8) * 2 - 1, dtype=np.int32).max(initial=0))
