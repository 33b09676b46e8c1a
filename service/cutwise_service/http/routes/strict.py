"""The route class that checks the role, bounds the body, and refuses what FastAPI lets pass."""

import re
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from tempfile import TemporaryFile
from typing import Any

from fastapi import HTTPException, Request, Response, params
from fastapi.concurrency import run_in_threadpool
from fastapi.routing import APIRoute
from starlette.datastructures import FormData
from starlette.types import Message

from cutwise import InvalidInput
from cutwise_service.http.outline import Outline, Signs
from cutwise_service.http.problems import unknown_name
from cutwise_service.http.roles import check_role
from cutwise_service.runtime.long_lists import decode
from cutwise_service.settings import ServerSettings

BLOCK_BYTES = 1 << 18  # a body shorter than this is parsed at once
JSON_TYPE = re.compile(r"application/(?:[a-z0-9.-]+\+)?json\s*(?:;|$)", re.IGNORECASE)


class StrictRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        parameters = [field.alias for field in self.dependant.query_params]
        body = self.body_field.field_info if self.body_field else None

        async def handle_strictly(request: Request) -> Response:
            check_role(request, self.name)
            settings: ServerSettings = request.app.state.service.settings
            if request.scope["query_string"]:
                for name in request.query_params:
                    if name not in parameters:
                        raise InvalidInput(unknown_name("query parameter", name, parameters))
            if body is None:
                return await handle(request)
            if isinstance(body, params.Form):
                return await handle(_Form(request, settings, "max_upload_bytes"))
            with ExitStack() as files:
                request = _Json(request, settings, "max_body_bytes")
                await request.read(getattr(body.annotation, "LONG", {}), files)
                return await handle(request)

        return handle_strictly


def parse_short(body: bytes, settings: ServerSettings) -> Any:
    if body.count(b"[") + body.count(b"{") > settings.max_nesting:
        Signs(settings).of(body)
    return decode(body)


class _Bounded(Request):
    """A request whose body ends in a 413 at a limit, whether or not it declares its length."""

    def __init__(self, request: Request, settings: ServerSettings, limit: str) -> None:
        self._settings = settings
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


class _Form(_Bounded):
    async def form(self, **_: Any) -> FormData:  # type: ignore[override]
        # Each part may keep a megabyte in memory.
        with _temporary_folder():
            return await super().form(max_files=4, max_fields=64)


class _Json(_Bounded):
    _given = False

    async def read(self, long: Mapping[str, str], files: ExitStack) -> None:
        blocks = self._blocks()
        if not (first := await anext(blocks, b"")):
            return
        if not JSON_TYPE.match(self.headers.get("content-type", "")):
            raise InvalidInput("Send the body as JSON, with `Content-Type: application/json`.")
        self._given = True
        if len(first) < BLOCK_BYTES:
            await anext(blocks, None)  # lets the generator end
            self._parsed = parse_short(first, self._settings)
            return
        with _temporary_folder():
            file = TemporaryFile()  # noqa: SIM115
            files.callback(_discard, file)
            outline = Outline(file, long, self._settings)
            await run_in_threadpool(outline.add, first)
            async for block in blocks:
                await run_in_threadpool(outline.add, block)
            self._parsed = await run_in_threadpool(outline.finish)

    async def _blocks(self) -> AsyncIterator[bytes]:
        waiting = bytearray()
        async for chunk in self.stream():
            waiting += chunk
            while len(waiting) >= BLOCK_BYTES:
                yield bytes(waiting[:BLOCK_BYTES])
                del waiting[:BLOCK_BYTES]
        if waiting:
            yield bytes(waiting)

    async def body(self) -> bytes:
        """FastAPI only asks whether there is one, and then takes `json`."""
        return b"{}" if self._given else b""

    async def json(self) -> Any:
        return self._parsed


@contextmanager
def _temporary_folder() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        # FastAPI would blame any other kind of error on the body.
        raise HTTPException(
            503,
            f"The server cannot hold the body in its temporary folder: {error.strerror}. "
            "Try again when there is room; the variable TMPDIR names the folder.",
        ) from None


def _discard(file: Any) -> None:
    with suppress(OSError):  # closing writes what is left, which fails again on a full disk
        file.close()
