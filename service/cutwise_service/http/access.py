"""Who may call: whoever has the key or, where there is none, only this machine's own programs."""

import hashlib
import hmac
import ipaddress
import re

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from cutwise.values import shown
from cutwise_service.http.problems import problem
from cutwise_service.settings import ServerSettings

# These hold no data, and a browser or a health probe has to reach them before it has a key.
_OPEN = re.compile(r"/|/healthz|/openapi\.json|/docs|/(?:docs|assets)/.*")
_HOST = re.compile(r"(?:\[(?P<address>[^\]]+)\]|(?P<name>[^:\[\]]+))(?::[0-9]*)?")


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


class Access:
    def __init__(self, app: ASGIApp, settings: ServerSettings) -> None:
        self._app = app
        self._allowed_hosts = settings.allowed_hosts
        self._key = _digest(settings.api_key.get_secret_value()) if settings.api_key else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None
        if scope["type"] == "http":
            headers, guarded = Headers(scope=scope), not _OPEN.fullmatch(scope["path"])
            if self._key is None:
                refusal = self._refuse_foreign(headers, guarded)
            elif guarded:
                refusal = _refuse_keyless(headers, self._key)
        await (refusal or self._app)(scope, receive, send)

    def _refuse_foreign(self, headers: Headers, guarded: bool) -> Response | None:
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        parts = _HOST.fullmatch(host)
        name = parts["address"] or parts["name"] if parts else ""
        if not is_loopback(name) and name not in self._allowed_hosts:
            return problem(
                403,
                f"The Host {shown(host)} is not this machine, and the server has no API key. "
                "Call it as localhost, set CUTWISE_API_KEY, or list it in CUTWISE_ALLOWED_HOSTS.",
            )
        own_origin = origin is None or origin.lower() in (f"http://{host}", f"https://{host}")
        # A browser names no Origin when a page only loads a URL, as an image for one.
        own_site = headers.get("sec-fetch-site", "none") in ("none", "same-origin")
        if not own_origin or (guarded and not own_site):
            return problem(
                403,
                "The request comes from a web page of another Origin, and the server has no API "
                "key. Use the server's own page, or call it from a program.",
            )
        return None


def _refuse_keyless(headers: Headers, key: bytes) -> Response | None:
    scheme, _, token = headers.get("authorization", "").partition(" ")
    if hmac.compare_digest(_digest(token.strip()), key) and scheme.lower() == "bearer":
        return None
    return problem(
        401,
        "The API key is missing or wrong. Send it in the header `Authorization: Bearer KEY`.",
        {"WWW-Authenticate": "Bearer"},
    )


def _digest(key: str) -> bytes:
    # Digests are of one length, so the time of a comparison does not tell the key's.
    return hashlib.sha256(key.encode()).digest()
