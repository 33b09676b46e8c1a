"""Reads and transactions, and what their failures mean."""

import logging
import re
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeVar

from sqlalchemy import Connection, Executable, Row, exc

from cutwise_service.errors import CannotStart, Unavailable
from cutwise_service.store.backend import EXAMPLES, Backend, Silence
from cutwise_service.store.fair_lock import FairLock
from cutwise_service.store.sqlite import SQLite

T = TypeVar("T")
Step = Callable[[Connection], object]

log = logging.getLogger(__name__)


class Refused(Exception):
    """A write broke a constraint, as another got in first. Nothing was kept."""


class DatabaseFailed(Unavailable):
    """The database did not answer, or could not do it. A commit may or may not have happened."""

    def __init__(self, reason: str) -> None:
        super().__init__(
            "The database is not available, or could not keep the change. Send the request again "
            "in a moment; a label that is sent twice counts once."
        )
        self.reason = reason


def step(statement: Executable) -> Step:
    return lambda connection: connection.execute(statement)


def together(*steps: Step) -> Step:
    return lambda connection: [each(connection) for each in steps]


nothing = together()


class Database:
    def __init__(self, address: str | None, connections: int = 10, seconds: float = 60) -> None:
        """`seconds` is how long to wait for a connection, a lock or an answer."""
        self.backend = _backend(address, connections, seconds)
        self.engine = self.backend.engine
        self.is_sqlite = isinstance(self.backend, SQLite)
        self.failed_writes = 0
        self._long_writes = FairLock()  # so that a short write waits for one of their steps at most

    def __str__(self) -> str:
        return self.backend.name

    def rows(
        self, query: Executable, values: Mapping[str, Any] | None = None
    ) -> Sequence[Row[Any]]:
        """The result of one query, which sees all that was committed before it."""
        return self._run(lambda connection: connection.execute(query, values).all(), False)

    def write(self, statement: Executable, values: Mapping[str, Any] | None = None) -> int:
        """Commit one statement, and count the rows that it changed."""
        # A lone statement commits whenever it arrives, which may be long after its request's 503.
        return self._write(lambda c: c.execute(statement, values).rowcount, self.backend.remote)

    def transact(self, work: Callable[[Connection], T], size: int = 0) -> T:
        """Commit all that `work` does, or none of it. It may be called a second time.

        `size` is about how many bytes it adds. What cannot fit is refused before it takes the
        room that small writes need.
        """
        if size and (reason := self.backend.obstacle(size)):
            raise _failure(reason)
        return self._write(work, True)

    def in_steps(
        self, before: Step, steps: Sequence[Step], after: Step, size: int = 0, rest: float = 0
    ) -> None:
        """A long write. `before` is committed with the first of `steps`, and `after` with the last.

        Steps are `rest` seconds apart. SQLite has one writer, so there each is a transaction, and
        others write in between. Whatever a failure or a kill leaves between two must be harmless.
        """
        if self.is_sqlite and steps:
            groups = [[each] for each in steps]
        else:
            groups = [[together(each, lambda _: time.sleep(rest)) for each in steps]]
        groups[0][:0] = self.backend.begin_long, before
        groups[-1].append(after)
        for group in groups:
            if rest and group is not groups[0]:
                time.sleep(rest)
            with self._long_writes if len(groups) > 1 else nullcontext():
                self.transact(together(*group), size if group is groups[0] else 0)

    def erase(
        self, deletion: Executable, before: Step = nothing, steps: Sequence[Step] = ()
    ) -> None:
        """Delete a user's data, and what the database would keep of it on the disk.

        `before` and `steps`, as for `in_steps`, may take the bulk of it away first.
        """
        self.in_steps(before, steps, together(step(deletion), self.backend.note_deletion))
        self.backend.tidy()

    def close(self) -> None:
        self.backend.close()

    def _write(self, work: Callable[[Connection], T], transaction: bool) -> T:
        try:
            with self.backend.writer:
                return self._run(work, transaction, self.backend.alone)
        except DatabaseFailed:
            self.failed_writes += 1
            raise

    def _run(
        self,
        work: Callable[[Connection], T],
        transaction: bool,
        lock: Callable[[], AbstractContextManager[object]] = nullcontext,
        again: bool = True,
    ) -> T:
        try:
            # Giving the connection back rolls back what is left open.
            with self.engine.connect() as connection, lock():
                if transaction:
                    self.backend.begin(connection)
                result = work(connection)
                if transaction:
                    again = False  # from here on, it may have been kept
                    connection.exec_driver_sql("COMMIT")
                return result
        except exc.IntegrityError:
            raise Refused from None
        except exc.TimeoutError:
            reason = "all connections are in use"
        except exc.DBAPIError as error:
            # The connection may have died long ago, in the pool, which now replaces all of them.
            if again and error.connection_invalidated and not isinstance(error.orig, Silence):
                return self._run(work, transaction, lock, again=False)
            reason = self.backend.reason(error.orig or error)
        raise _failure(reason)  # out here, the driver's own words are no part of a traceback


def _failure(reason: str) -> DatabaseFailed:
    log.warning("The database failed.", extra={"reason": reason})
    return DatabaseFailed(reason)


def _backend(address: str | None, connections: int, seconds: float) -> Backend:
    url = re.match(r"(\w+)(?:\+\w+)?://", address or "")
    if address is None or (url and url[1] == "sqlite"):
        return SQLite(address, connections, seconds)
    if (url and url[1] in ("postgresql", "postgres")) or re.match(r"\s*\w+\s*=", address):
        from cutwise_service.store.postgresql import PostgreSQL  # loads libpq

        return PostgreSQL(address, connections, seconds)
    if url:
        raise CannotStart(f"Cutwise cannot use a {url[1]} database. {EXAMPLES}")
    raise CannotStart(f"The database is not given as a URL. {EXAMPLES}")
