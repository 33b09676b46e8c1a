"""Every error as an RFC 9457 problem document."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from difflib import get_close_matches
from http import HTTPStatus
from typing import Any

import msgspec
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from cutwise import Conflict, CutwiseError, InvalidInput, LimitExceeded, SolveFailed, UnknownNode
from cutwise.session import LabelStands, NodeHeld
from cutwise.values import shown
from cutwise_service.errors import Abandoned, Forbidden, NotFound, Unavailable

MEDIA_TYPE = "application/problem+json"

_STATUSES = {
    Forbidden: 403,
    NotFound: 404,
    UnknownNode: 404,
    Conflict: 409,
    InvalidInput: 422,
    SolveFailed: 422,  # the same request would fail again, so it is no 5xx
    Unavailable: 503,
}
_FAULTS_TOLD = 5


@dataclass(frozen=True)
class Standing:
    """A node's label, or null if it has none, and who last gave or withdrew it."""

    node: str
    label: str | None
    reviewer: str | None


@dataclass(frozen=True)
class Held:
    node: str
    reviewer: str | None
    expires: datetime


@dataclass(frozen=True)
class Problem:
    """`detail` names the cause and the way out. `options` are the options and settings that it
    names, and `limit` is the server's limit that was passed; each is left out if there is none.
    `preview` has a table's first rows as they were split, and `preview_lines` the line of each.
    `standing` is the verdict that a request lost to, and `held` the lease that stood in its way.
    """

    type: str
    title: str
    status: int
    detail: str
    options: Sequence[str] = ()
    limit: str | None = None
    preview: Sequence[Sequence[str]] = ()
    preview_lines: Sequence[int] = ()
    standing: Standing | None = None
    held: Held | None = None


def problem(
    status: int, detail: str, headers: Mapping[str, str] | None = None, **members: Any
) -> Response:
    whole = Problem("about:blank", HTTPStatus(status).phrase, status, detail, **members)
    body = {name: value for name, value in vars(whole).items() if value not in ((), None)}
    headers = {"Retry-After": "1"} if status == 503 else headers
    # As ASCII, since a message may quote text that is not valid Unicode.
    return Response(json.dumps(body, default=msgspec.to_builtins), status, headers, MEDIA_TYPE)


def unknown_name(kind: str, name: str, known: list[str]) -> str:
    """A sentence on a field or parameter that a route does not take."""
    if close := get_close_matches(name, known, 1):
        return f"There is no {kind} {shown(name)}. Did you mean `{close[0]}`?"
    listed = ", ".join(f"`{each}`" for each in known) or "none"
    return f"There is no {kind} {shown(name)}. This route takes {listed}."


def install(app: FastAPI) -> None:
    for error in (*_STATUSES, ClientDisconnect, Abandoned):
        app.add_exception_handler(error, _refused)
    app.add_exception_handler(RequestValidationError, _invalid)
    app.add_exception_handler(HTTPException, _http)


async def _refused(request: Request, error: Exception) -> Response:
    return answer(error)


def answer(error: Exception) -> Response:
    """The reply to a refusal. Any other error is a fault, and is raised again."""
    if isinstance(error, ClientDisconnect | Abandoned):
        # Nobody reads this reply, but without it the log would show a fault of the server's.
        return problem(400, "The connection closed before the request was served. Send it again.")
    if not (status := next((x for kind, x in _STATUSES.items() if isinstance(error, kind)), 0)):
        raise error
    assert isinstance(error, CutwiseError)
    detail, limit = str(error), error.limit if isinstance(error, LimitExceeded) else None
    if limit and (variable := f"CUTWISE_{limit.upper()}") not in detail:
        detail += f" Its variable is {variable}."
    more: dict[str, Any] = {"preview": error.preview, "preview_lines": error.preview_lines}
    if isinstance(error, LabelStands):
        more["standing"] = Standing(error.node, error.label, error.reviewer)
    if isinstance(error, NodeHeld):
        more["held"] = Held(error.node, error.reviewer, error.expires)
    return problem(status, detail, None, options=error.options, limit=limit, **more)


async def _invalid(request: Request, error: Exception) -> Response:
    assert isinstance(error, RequestValidationError)
    faults = error.errors()
    told = [_sentence(fault) for fault in faults[:_FAULTS_TOLD]]
    if len(faults) > len(told):
        told.append(f"There are {len(faults) - len(told):,} more faults.")
    return problem(422, " ".join(told))


async def _http(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    status, detail = error.status_code, error.detail
    if status in (404, 405):
        detail = f"There is no {request.method} {shown(request.scope['path'])}. See /docs."
    elif status == 400:
        status, detail = 422, f"The body cannot be read: {detail.rstrip('.')}. See /docs."
    return problem(status, detail, error.headers)


def _sentence(fault: Mapping[str, Any]) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in fault["loc"][1:])
    name = "".join(steps).lstrip(".")
    where = f"`{name}`" if name else "The body"
    if fault["type"] == "missing":
        return f"{where} is required."
    if fault["type"] == "value_error":
        return f"{where}: {fault['ctx']['error']}" if name else str(fault["ctx"]["error"])
    return f"{where}: {fault['msg']}, not {shown(fault['input'])}."
