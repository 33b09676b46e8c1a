"""Reads and transactions, and what their failures mean."""

import logging
import struct
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from threading import Lock
from typing import Any

from sqlalchemy import Connection, Executable, Row, exc, literal, select

from cutwise_service.errors import Unavailable
from cutwise_service.store.engines import open_engine

log = logging.getLogger(__name__)

# pg8000 lets the errors of a socket that closes in mid-message through as they are.
_BROKEN_SOCKET = (OSError, struct.error)


class Refused(Exception):
    """A write broke a constraint, as another got in first. Nothing was kept."""


class DatabaseFailed(Unavailable):
    """The database did not answer, or could not do it. A commit may or may not have happened."""

    def __init__(self, reason: str, disconnected: bool) -> None:
        super().__init__(
            "The database is not available, or could not keep the change. Send the request again "
            "in a moment; a label that is sent twice counts once."
        )
        self.reason = reason
        self.disconnected = disconnected


class Database:
    def __init__(self, url: str | None, connections: int = 10, seconds: float = 60) -> None:
        self.engine = open_engine(url, connections, seconds)
        self.is_sqlite = self.engine.dialect.name == "sqlite"
        # SQLite has one writer, and would make the others poll for their turn.
        self._writer: AbstractContextManager[object] = Lock() if self.is_sqlite else nullcontext()

    def __str__(self) -> str:
        return self.engine.url.render_as_string(hide_password=True)

    def rows(
        self, query: Executable, values: Mapping[str, Any] | None = None
    ) -> Sequence[Row[Any]]:
        """The result of one query, which sees all that was committed before it."""
        try:
            return self._rows(query, values)
        except DatabaseFailed as failure:
            if not failure.disconnected:
                raise
            return self._rows(query, values)  # the connection may have died long ago, in the pool

    def write(self, statement: Executable, values: Mapping[str, Any] | None = None) -> int:
        """Commit one statement, and count the rows that it changed."""
        with self._writer, self._connection() as connection:
            return connection.execute(statement, values).rowcount

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """Commit several statements, or none of them."""
        with self._writer, self._connection() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE" if self.is_sqlite else "BEGIN")
            try:
                yield connection
                connection.exec_driver_sql("COMMIT")
            except BaseException:
                connection.invalidate()  # closing it rolls back, whatever state it is in
                raise

    def check(self) -> None:
        self.rows(select(literal(1)))

    def close(self) -> None:
        self.engine.dispose()

    def _rows(self, query: Executable, values: Mapping[str, Any] | None) -> Sequence[Row[Any]]:
        with self._connection() as connection:
            return connection.execute(query, values).all()

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        try:
            with self.engine.connect() as connection:
                try:
                    yield connection
                except (exc.DBAPIError, *_BROKEN_SOCKET) as error:
                    if _is_disconnect(error):
                        connection.invalidate()
                        self.engine.dispose()  # the idle connections are as dead
                    raise
        except (exc.DBAPIError, exc.TimeoutError, *_BROKEN_SOCKET) as error:
            if isinstance(error, exc.IntegrityError) or _sqlstate(error).startswith("23"):
                raise Refused from error
            reason = _report(error).get("M") or str(getattr(error, "orig", error))
            log.warning("The database failed.", extra={"reason": reason})
            raise DatabaseFailed(reason, _is_disconnect(error)) from error


def _report(error: Exception) -> dict[str, str]:
    """The fields of PostgreSQL's error message, if that is what `error` holds."""
    arguments = getattr(error, "orig", error).args
    return arguments[0] if arguments and isinstance(arguments[0], dict) else {}


def _sqlstate(error: Exception) -> str:
    return _report(error).get("C", "")


def _is_disconnect(error: Exception) -> bool:
    return (
        isinstance(error, (exc.InterfaceError, *_BROKEN_SOCKET))
        or getattr(error, "connection_invalidated", False)
        or _sqlstate(error).startswith(("08", "57P"))
    )
