"""PostgreSQL, directly or through a pooler that changes the backend after each transaction.

So nothing is kept in a backend: no prepared statement, and no setting that outlasts a transaction.

Time limits are the database's to enforce, since a replica that is frozen or cut off enforces none:

    seconds / 2      a transaction whose replica has gone silent is rolled back
    seconds          a statement is cancelled, so one that waits for that transaction outlasts it
    seconds + GRACE  the replica gives up on a database that has gone silent

It never gives up on a COMMIT while the connection lives. One that waits, as for a standby, cannot
be taken back: a 503 would be followed by the commit, and would leave a backend behind.
"""

import math
import time
from typing import Any, Self, TypeVar, cast

import psycopg
from psycopg.abc import PQGen
from psycopg.pq import TransactionStatus
from sqlalchemy import Connection

from cutwise_service.errors import CannotStart
from cutwise_service.store.address import WITHHELD, Address
from cutwise_service.store.backend import Backend, Silence

T = TypeVar("T")

GRACE_SECONDS = 2.0
CONNECT_SECONDS = 10  # for each host, so that a dead one leaves time for the next
KEEPALIVE_SECONDS = 10
SHARED_LOCK_SECONDS = 0.05


class PostgreSQL(Backend):
    remote = True

    def __init__(self, address: str, connections: int, seconds: float) -> None:
        self._address = Address(address)
        self._seconds = seconds
        self.name = str(self._address)
        options = {"creator": self._connect, "use_native_hstore": False}
        super().__init__("postgresql+psycopg://", connections, seconds, **options)

    def begin(self, connection: Connection) -> None:
        cast(_Connection, connection.connection.driver_connection).opening = (
            "BEGIN ISOLATION LEVEL READ COMMITTED; "
            f"SET LOCAL idle_in_transaction_session_timeout = {_milliseconds(self._seconds / 2)}; "
            "SELECT set_config('synchronous_commit', 'on', true) "
            "WHERE current_setting('synchronous_commit') = 'off';"
        )

    def begin_long(self, connection: Connection) -> None:
        # The default compression takes half of such a write's time. Not every build has LZ4.
        connection.exec_driver_sql(
            "SELECT set_config(name, 'lz4', true) FROM pg_settings "
            "WHERE name = 'default_toast_compression' AND 'lz4' = ANY (enumvals)"
        )

    def begin_shared(self, connection: Connection) -> None:
        link = cast(_Connection, connection.connection.driver_connection)
        link.opening += f" SET LOCAL lock_timeout = {_milliseconds(SHARED_LOCK_SECONDS)};"

    def is_held_up(self, error: BaseException) -> bool:
        return isinstance(error, psycopg.errors.LockNotAvailable)

    def is_read_only(self, error: BaseException) -> bool:
        return isinstance(error, psycopg.errors.ReadOnlySqlTransaction)

    def reason(self, error: BaseException) -> str:
        # The lines after the primary message may quote a statement, with a user's data in it.
        primary = error.diag.message_primary if isinstance(error, psycopg.Error) else None
        return WITHHELD if self._address.is_doubtful else primary or " ".join(str(error).split())

    def _connect(self) -> "_Connection":
        given: dict[str, Any] = self._address.parameters(
            connect_timeout=min(math.ceil(self._seconds), CONNECT_SECONDS),
            # These end a connection whose other end has gone without a word.
            tcp_user_timeout=_milliseconds(self._seconds + GRACE_SECONDS),
            keepalives_idle=KEEPALIVE_SECONDS,
            keepalives_interval=KEEPALIVE_SECONDS,
        )
        try:
            connection = _Connection.connect(
                autocommit=True, prepare_threshold=None, cursor_factory=_Cursor, **given
            )
        except UnicodeError:  # from the look-up of a name with an empty or overlong label
            raise psycopg.OperationalError("the host's name is not valid") from None
        connection.seconds = self._seconds
        if (encoding := connection.info.parameter_status("server_encoding")) != "UTF8":
            connection.close()
            raise CannotStart(
                f"The database's encoding is {encoding}, which cannot hold every id. "
                "Create it with ENCODING 'UTF8'."
            )
        return connection


class _Cursor(psycopg.ClientCursor[Any]):
    """Sends a statement as one message, with its values and its time limit in it.

    With values sent apart, a replica can freeze between two messages of a statement. Neither of
    PostgreSQL's timeouts ends a backend that waits there, with its locks held.
    """

    connection: "_Connection"

    def execute(self, query: Any, params: Any = None, **options: Any) -> Self:
        link = self.connection
        link.patience = math.inf if query == "COMMIT" else link.seconds + GRACE_SECONDS
        if link.pgconn.transaction_status == TransactionStatus.IDLE:
            limit = f"SET LOCAL statement_timeout = {_milliseconds(link.seconds)};"
            query, link.opening = f"{limit} {link.opening} {query}", ""
        super().execute(query, params, **options)
        while self.nextset():
            pass
        return self


class _Silence(Silence, psycopg.OperationalError):
    pass


class _Connection(psycopg.Connection[Any]):
    """libpq itself would wait for an answer without end."""

    seconds: float
    patience = math.inf
    opening = ""  # goes out with the next statement, which saves a round trip

    def wait(self, gen: PQGen[T], *arguments: Any, **options: Any) -> T:
        try:
            return super().wait(_impatient(gen, self.patience), *arguments, **options)
        except _Silence:
            self.close()
            raise


def _impatient(steps: PQGen[T], seconds: float) -> PQGen[T]:
    """psycopg's steps of an exchange, which it also resumes ten times a second with no news."""
    try:
        wanted, heard = next(steps), time.monotonic()
        while True:
            ready = yield wanted
            if ready:
                heard = time.monotonic()
            elif time.monotonic() - heard > seconds:
                raise _Silence(f"no answer in {seconds:g} seconds")
            wanted = steps.send(ready)
    except StopIteration as end:
        result: T = end.value
        return result


def _milliseconds(seconds: float) -> int:
    return min(math.ceil(1000 * seconds), 2**31 - 1)
