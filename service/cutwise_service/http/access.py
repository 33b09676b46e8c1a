"""Who may call: whoever has a key or, where there are none, only this machine's own programs."""

import hmac
import ipaddress
import re
from functools import lru_cache

from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from cutwise.values import shown
from cutwise_service.http.problems import problem
from cutwise_service.http.roles import OWNER, Caller
from cutwise_service.runtime.keyring import Keyring
from cutwise_service.settings import ServerSettings
from cutwise_service.store.database import DatabaseFailed
from cutwise_service.store.keys import digest

# These hold no data, and a browser or a health probe has to reach them before it has a key.
_OPEN = re.compile(r"/|/healthz|/openapi\.json|/docs|/(?:docs|assets)/.*")
_HOST = re.compile(r"(?:\[(?P<address>[^\]]+)\]|(?P<name>[^:\[\]]+))(?::[0-9]*)?")


@lru_cache(64)
def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


class Access:
    """Puts the `caller` into the scope of each request that it lets pass."""

    def __init__(self, app: ASGIApp, settings: ServerSettings, keys: Keyring) -> None:
        self._app = app
        self._allowed_hosts = settings.allowed_hosts
        self._key = digest(settings.api_key.get_secret_value()) if settings.api_key else None
        self._keys = keys

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = await self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send)

    async def _refusal(self, scope: Scope) -> Response | None:
        pairs, guarded = reversed(scope["headers"]), not _OPEN.fullmatch(scope["path"])
        headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in pairs}
        scheme, _, token = headers.get("authorization", "").partition(" ")
        token = token.strip() if scheme.lower() == "bearer" else ""
        scope["caller"] = OWNER if guarded else None
        # Digests are of one length, so the time of a comparison does not tell the key's.
        if self._key and (not guarded or hmac.compare_digest(digest(token), self._key)):
            return None
        try:
            has_data = guarded and scope["path"] != "/metrics"
            await (self._keys.refresh() if has_data else self._keys.try_refresh())
        except DatabaseFailed as failure:
            return problem(503, str(failure))
        if not (self._key or self._keys.in_use):
            return self._refuse_foreign(headers, guarded)
        if not guarded:
            return None
        if found := self._keys.find(token):
            scope["caller"] = Caller(found.name, found.role)
            return None
        return problem(
            401,
            "The API key is missing or wrong. Send it in the header `Authorization: Bearer KEY`.",
            {"WWW-Authenticate": "Bearer"},
        )

    def _refuse_foreign(self, headers: dict[str, str], guarded: bool) -> Response | None:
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
