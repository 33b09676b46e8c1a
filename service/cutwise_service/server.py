"""Running the app under uvicorn."""

import logging
import os
import signal
import socket
import sys
from contextlib import closing
from typing import Any

import uvicorn
from pydantic import ValidationError

from cutwise_service.app import create_app
from cutwise_service.errors import CannotStart
from cutwise_service.http.access import is_loopback
from cutwise_service.http.connection import Connection
from cutwise_service.runtime import logs
from cutwise_service.runtime.garbage import pace_collections
from cutwise_service.runtime.service import unopenable
from cutwise_service.settings import ServerSettings
from cutwise_service.store.database import Database, DatabaseFailed
from cutwise_service.store.keys import KeyStore

log = logging.getLogger(__name__)

# Longer than a proxy keeps an idle connection, so that it never sends on one that is closing.
KEEP_ALIVE_SECONDS = 75


def read_settings(**flags: Any) -> ServerSettings:
    """The flags that were given, and for the rest the variables or the defaults."""
    try:
        return ServerSettings(**{name: value for name, value in flags.items() if value is not None})
    except ValidationError as error:
        faults = (
            f"{fault['loc'][0]}: {fault['msg']}."
            for fault in error.errors()
            if fault["type"] != "default_factory_not_called"  # it only follows from another
        )
        raise CannotStart(f"A setting cannot be used. {' '.join(faults)}") from None


def run(settings: ServerSettings) -> None:
    """Serve until SIGTERM or SIGINT, and then finish the requests in flight."""
    # The port is taken now, so that a refusal is quick, but it answers only after the warm-up.
    with _bind(settings) as listener:
        # uvicorn takes these over while it serves, and raises them again once it has finished.
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: sys.exit(0))
        logs.configure(settings.log_level)
        log.info("Starting.")
        app = create_app(settings)
        pace_collections()
        config = uvicorn.Config(
            app,
            http=Connection,
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            ws="none",
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=settings.shutdown_seconds,
        )
        try:
            listener.listen(config.backlog)
        except OSError as error:
            raise _unusable(settings, error) from None
        host, port = listener.getsockname()[:2]
        url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        database = str(app.state.service.database)
        log.info(f"Serving on {url}", extra={"url": url, "database": database})
        uvicorn.Server(config).run([listener])


def _bind(settings: ServerSettings) -> socket.socket:
    try:
        found = socket.getaddrinfo(settings.host, settings.port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        raise _unusable(settings, error) from None
    family, kind, protocol, _, address = min(found, key=lambda each: each[0])  # IPv4 first
    if settings.api_key is None and not is_loopback(str(address[0])) and not _has_keys(settings):
        raise CannotStart(
            f"Other machines could reach {settings.host}, so the server needs an API key. Set "
            "CUTWISE_API_KEY to a long random text, such as `openssl rand -hex 32` prints, "
            "or make named keys with `cutwise keys add`."
        )
    listener = socket.socket(family, kind, protocol)
    try:
        if os.name == "posix":  # on Windows it would let two servers share the port
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
    except OSError as error:
        listener.close()
        raise _unusable(settings, error) from None
    return listener


def _has_keys(settings: ServerSettings) -> bool:
    """It migrates nothing, as a start that is refused must leave the database to its release."""
    with closing(Database(settings.database, 1, settings.database_seconds)) as database:
        try:
            return KeyStore(database).were_made()
        except DatabaseFailed as failure:
            raise unopenable(database, failure) from None


def _unusable(settings: ServerSettings, error: Exception) -> CannotStart:
    return CannotStart(
        f"The server cannot listen on {settings.host}, port {settings.port}: "
        f"{getattr(error, 'strerror', error)}. Give another --host or --port."
    )
