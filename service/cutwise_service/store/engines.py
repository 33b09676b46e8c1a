"""From a URL to an SQLAlchemy engine whose commits survive a power cut.

Engines are in autocommit mode: a lone statement is its own transaction and costs one round trip.
"""

import sqlite3
import ssl
import time
from typing import Any

from platformdirs import user_data_path
from sqlalchemy import URL, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from cutwise_service.errors import CannotStart

_EXAMPLES = "Give sqlite:///path/to/cutwise.db or postgresql://user:password@host/name."
_SSL_MODES = ("disable", "prefer", "require", "verify-ca", "verify-full")


def open_engine(address: str | None, connections: int, seconds: float) -> Engine:
    """`seconds` is how long to wait for a connection, a lock or an answer."""
    url = _default_url() if address is None else _parsed(address)
    options = {
        "isolation_level": "AUTOCOMMIT",
        "pool_size": connections,
        "max_overflow": 0,
        "pool_timeout": seconds,
        "pool_use_lifo": True,
        "hide_parameters": True,
    }
    if url.get_backend_name() == "sqlite":
        return _sqlite(url, seconds, options)
    if url.get_backend_name() in ("postgresql", "postgres"):
        return _postgresql(url, seconds, options)
    raise CannotStart(f"Cutwise cannot use a {url.get_backend_name()} database. {_EXAMPLES}")


def _default_url() -> URL:
    try:
        folder = user_data_path("cutwise", appauthor=False, ensure_exists=True)
    except OSError as error:
        raise CannotStart(f"The data folder cannot be made: {error}. Give --database.") from None
    return URL.create("sqlite", database=str(folder / "cutwise.db"))


def _parsed(address: str) -> URL:
    try:
        return make_url(address)
    except (ArgumentError, ValueError):  # whose text may hold the password
        raise CannotStart(f"The database is not given as a URL. {_EXAMPLES}") from None


def _sqlite(url: URL, seconds: float, options: dict[str, Any]) -> Engine:
    if url.database in (None, "", ":memory:") or url.query.get("mode") == "memory":
        raise CannotStart(f"A database in memory would lose every label at a stop. {_EXAMPLES}")
    engine = create_engine(
        url.set(drivername="sqlite"), connect_args={"timeout": seconds}, **options
    )

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        _use_wal(connection, time.monotonic() + seconds)
        connection.execute("PRAGMA synchronous=FULL")
        connection.execute("PRAGMA foreign_keys=ON")
        connection.execute(f"PRAGMA journal_size_limit={64 << 20}")

    return engine


def _use_wal(connection: sqlite3.Connection, deadline: float) -> None:
    # SQLite does not wait for this one lock, which two servers on a new file both want.
    while True:
        try:
            connection.execute("PRAGMA journal_mode=WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.02)


def _postgresql(url: URL, seconds: float, options: dict[str, Any]) -> Engine:
    if not url.username:
        raise CannotStart(f"The database URL names no user. {_EXAMPLES}")
    # The parameters of a URL are libpq's, which pg8000 does not read.
    query = {name: values[-1] for name, values in url.normalized_query.items()}
    arguments: dict[str, Any] = {
        "timeout": seconds,
        "application_name": query.pop("application_name", "cutwise"),
        "ssl_context": _ssl_context(query.pop("sslmode", "prefer"), query.pop("sslrootcert", None)),
    }
    if query.get("host", "").startswith("/"):
        arguments["unix_sock"] = f"{query.pop('host')}/.s.PGSQL.{url.port or 5432}"
    if query:
        raise CannotStart(
            f"The database URL has the unknown parameter {min(query)}. Use sslmode, sslrootcert, "
            "application_name, or host for the folder of a socket."
        )
    engine = create_engine(
        url.set(drivername="postgresql+pg8000", query={}), connect_args=arguments, **options
    )

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        cursor = connection.cursor()
        cursor.execute(
            "SELECT set_config('synchronous_commit', 'on', false) "
            "WHERE current_setting('synchronous_commit') = 'off'"
        )
        cursor.execute("SHOW server_encoding")
        (encoding,) = cursor.fetchone()
        connection.commit()
        if encoding != "UTF8":
            raise CannotStart(
                f"The database's encoding is {encoding}, which cannot hold every id. "
                "Create it with ENCODING 'UTF8'."
            )

    return engine


def _ssl_context(mode: str, authority: str | None) -> ssl.SSLContext | bool | None:
    if mode not in _SSL_MODES:
        raise CannotStart(f"The database URL's sslmode must be one of {', '.join(_SSL_MODES)}.")
    if mode in ("disable", "prefer"):
        return False if mode == "disable" else None
    try:
        context = ssl.create_default_context(cafile=authority)
    except OSError as error:
        raise CannotStart(f"The database URL's sslrootcert cannot be read: {error}.") from None
    context.check_hostname = mode == "verify-full"
    if mode == "require" and authority is None:
        context.verify_mode = ssl.CERT_NONE
    return context
