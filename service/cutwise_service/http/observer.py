"""The outermost middleware: gives a request its id, times and logs it, and answers for a crash."""

import logging
import re
import secrets
import time
from http import HTTPMethod

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cutwise import CutwiseError
from cutwise_service.http.problems import problem
from cutwise_service.runtime.logs import request_id
from cutwise_service.runtime.metrics import Metrics

log = logging.getLogger(__name__)

_GIVEN_ID = re.compile(r"[A-Za-z0-9._:-]{1,64}")
_METHODS = frozenset(HTTPMethod)
_POLLED = ("/healthz", "/metrics")


class Observer:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app = app
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        given = Headers(scope=scope).get("x-request-id", "")
        id = given if _GIVEN_ID.fullmatch(given) else secrets.token_hex(8)
        request_id.set(id)
        started, status = time.perf_counter(), 0

        async def send_marked(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", id.encode())]
            await send(message)

        try:
            await self._app(scope, receive, send_marked)
        except Exception as error:
            if status:
                raise  # which breaks the connection, so that half a stream is not taken for all
            log.exception("The request failed.")
            cause = str(error) if isinstance(error, CutwiseError) else "The server has a fault."
            reply = problem(500, f"{cause} Its log has the details, under the request id {id}.")
            await reply(scope, receive, send_marked)
        finally:
            self._record(scope, status, time.perf_counter() - started)

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        method = scope["method"] if scope["method"] in _METHODS else "other"
        route = getattr(scope.get("route"), "path", "other")
        self._metrics.requests.labels(method, route, status).observe(seconds)
        level = logging.DEBUG if route in _POLLED else logging.INFO
        facts = {"method": method, "path": scope["path"], "status": status}
        log.log(
            logging.WARNING if status >= 500 else level,
            "request",
            extra={**facts, "ms": round(1000 * seconds, 2)},
        )
