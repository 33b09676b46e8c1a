"""The verdict of /healthz, which comes at once whatever the database is busy with."""

import asyncio
import logging
import time
from threading import Thread

from cutwise_service.errors import Unavailable
from cutwise_service.store.database import Database, DatabaseFailed
from cutwise_service.store.probe import Probe

log = logging.getLogger(__name__)

WAIT_SECONDS = 0.2
# SQLite only ever waits for another writer. A server that takes this long may be cut off.
SILENT_SECONDS = 5.0


class Health:
    """One probe runs at a time. While it waits, as behind an upload, the last verdict stands."""

    def __init__(self, database: Database) -> None:
        self._probe = Probe(database)
        self._remote = database.backend.remote
        self._writable = True
        self._thread = Thread()
        self._began = 0.0

    async def check(self) -> None:
        if not self._thread.is_alive():
            self._began = time.monotonic()
            self._thread = Thread(target=self._run, name="cutwise-health", daemon=True)
            self._thread.start()
        thread, began = self._thread, self._began
        while thread.is_alive() and time.monotonic() - began < WAIT_SECONDS:
            await asyncio.sleep(0.002)
        silent = self._remote and thread.is_alive() and time.monotonic() - began > SILENT_SECONDS
        if silent or not self._writable:
            raise Unavailable(
                "The database does not answer, is read-only or has no room. The server's log has "
                "the cause, and the server recovers by itself once that is gone."
            )

    def _run(self) -> None:
        writable = False
        try:
            self._probe.run()
            writable = True
        except DatabaseFailed as failure:
            if self._writable:
                log.error("The database cannot be written.", extra={"reason": failure.reason})
        finally:
            self._writable = writable
