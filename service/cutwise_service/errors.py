"""What the service raises beyond the library's errors."""

from cutwise.errors import CutwiseError
from cutwise.values import shown


class NotFound(CutwiseError):
    """No graph, session or check has that id."""

    def __init__(self, kind: str, id: str | int, way_out: str = "") -> None:
        way_out = way_out or f"It may have been deleted; GET /v1/{kind}s lists them."
        super().__init__(f"There is no {kind} {shown(id)}. {way_out}")


class Forbidden(CutwiseError):
    """The caller's key may not do that."""


class Unavailable(CutwiseError):
    """The same request may succeed later."""


class Abandoned(Exception):
    """The client has gone, so its request is dropped before it changes anything."""


class CannotStart(CutwiseError):
    """The settings, the address or the database do not let a server start."""
