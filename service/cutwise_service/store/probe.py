"""Finding out whether the database takes writes, without changing what it holds."""

import secrets

from sqlalchemy import Connection, false

from cutwise_service.store.database import Database, DatabaseFailed
from cutwise_service.store.tables import events, sessions

# Enough to need new pages, in rows that are too short for PostgreSQL to compress.
_ROWS, _ROW_BYTES = 64, 1800


class Probe:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._failures_cleared = 0

    def run(self) -> None:
        """Raise `DatabaseFailed` unless a label could be stored.

        A deletion of nothing is refused where writes are forbidden, and costs no disk access. It
        passes on a full disk, so once a write has failed, only a real one counts as recovery.
        """
        if reason := self._database.backend.obstacle():
            raise DatabaseFailed(reason)
        failures = self._database.failed_writes
        if failures == self._failures_cleared:
            self._database.write(events.delete().where(false()))
        else:
            self._database.transact(_write_and_delete)
            self._failures_cleared = failures


def _write_and_delete(connection: Connection) -> None:
    id = secrets.token_hex(8)
    connection.execute(sessions.insert(), {"id": id, "created": 0, "settings": ""})
    rows = [{"session": id, "number": n, "body": "x" * _ROW_BYTES} for n in range(_ROWS)]
    connection.execute(events.insert().values(rows))
    connection.execute(sessions.delete().where(sessions.c.id == id))
