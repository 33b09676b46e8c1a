"""HTTP/1.1 through httptools, with what uvicorn does only for its slower parser."""

import asyncio
from typing import Any, cast

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MAX_HEAD_BYTES = 1 << 16
_SHORT_BYTES = 1 << 10


class Connection(HttpToolsProtocol):
    """Bounds a request's head, and serves one that offers an upgrade as if it did not."""

    _head_bytes = 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(cast(asyncio.Transport, _PairedWrites(transport)))

    def data_received(self, data: bytes) -> None:
        super().data_received(b"")  # which stops the timer for idle connections
        self._head_bytes += len(data)
        while data:
            data = self._parse(data)
        if self._head_bytes > MAX_HEAD_BYTES:
            self.send_400_response("The request's headers are too long.")

    def _parse(self, data: bytes) -> bytes:
        """Gives what is left to parse."""
        try:
            self.parser.feed_data(data)
            return b""
        except httptools.HttpParserUpgrade as offer:
            # The parser skips the body of such a request. Java's client offers HTTP/2 by default.
            method, version = self.parser.get_method(), self.parser.get_http_version().encode()
            if method != b"CONNECT":
                lines = [b"%s %s HTTP/%s" % (method, self.url, version)]
                lines += [b"%s: %s" % each for each in self.headers if each[0] != b"upgrade"]
                return b"\r\n".join([*lines, b"", data[offer.args[0] :]])
        except httptools.HttpParserError:
            pass
        self.send_400_response("The request is not valid HTTP.")
        return b""

    def on_headers_complete(self) -> None:
        if not self.parser.should_upgrade():
            super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._head_bytes = 0
        if not self.parser.should_upgrade():
            super().on_message_complete()


class _PairedWrites:
    """Sends a reply's head with its body, which saves a packet and a wake-up of the client."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport, self._held = transport, b""
        self._loop = asyncio.get_running_loop()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def write(self, data: bytes) -> None:
        if self._held or len(data) > _SHORT_BYTES:
            data, self._held = self._held + data, b""
            self._transport.write(data)
        else:
            self._held = data
            self._loop.call_soon(self._flush)

    def close(self) -> None:
        self._flush()
        self._transport.close()

    def _flush(self) -> None:
        if self._held and not self._transport.is_closing():
            self.write(b"")
