"""SQLite: files that only their owner can read, and that keep nothing of what was deleted."""

import logging
import math
import os
import shutil
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from threading import Timer

from platformdirs import user_data_path
from sqlalchemy import URL, Connection, event, exc, make_url

from cutwise.file_lock import FileLock
from cutwise_service.errors import CannotStart
from cutwise_service.store.backend import EXAMPLES, Backend
from cutwise_service.store.fair_lock import FairLock

log = logging.getLogger(__name__)

# A rebuild holds up every write, so a file past this size waits for a start or an erasure.
REBUILD_BYTES = 32 << 20
LEAST_FREE_BYTES = 1 << 20
RETRY_SECONDS = 1.0

# The file's `user_version` while nothing has been deleted since its last rebuild.
_REBUILT = 1


class SQLite(Backend):
    remote = False

    def __init__(self, address: str | None, connections: int, seconds: float) -> None:
        url = _default_url() if address is None else _parsed(address)
        super().__init__(url, connections, seconds, connect_args={"timeout": seconds})
        self.name = str(url.set(query={}))
        # SQLite has one writer, and would make the others poll for their turn.
        self.writer = FairLock()
        self._file_lock = FileLock(seconds)
        self._seconds = seconds
        self._path = Path(url.database or "")
        self._retry: Timer | None = None
        if "uri" not in url.query:
            with suppress(OSError):  # it exists, or SQLite will say what is wrong
                os.close(os.open(os.path.realpath(self._path), os.O_CREAT | os.O_EXCL, 0o600))
        event.listen(self.engine, "connect", self._configure)

    @contextmanager
    def alone(self) -> Iterator[None]:
        """SQLite up to 3.51.2 can lose a commit that overlaps another connection's checkpoint.

        See "The WAL-Reset Bug" in its documentation. A commit's own checkpoint runs after SQLite
        has freed its write lock, so only a lock around both keeps other processes out. Fixed
        versions take it too, as another process may have an older one.
        """
        try:
            with self._file_lock.held(self._path):
                yield
        except sqlite3.Error as error:
            raise exc.OperationalError(None, None, error) from None

    def begin(self, connection: Connection) -> None:
        connection.exec_driver_sql("BEGIN IMMEDIATE")

    def is_read_only(self, error: BaseException) -> bool:
        return getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_READONLY

    def obstacle(self, size: int = 0) -> str | None:
        if not os.access(self._path, os.W_OK):
            return "the file is read-only or gone"
        needed = LEAST_FREE_BYTES + 2 * size  # in the WAL, and then in the file
        if shutil.disk_usage(self._path).free < needed:
            self._try(self._empty_wal)
            if shutil.disk_usage(self._path).free < needed:
                return f"the disk is full: it has less than the {needed:,} bytes that are needed"
        return None

    def graph_folder(self) -> Path:
        return Path(f"{self._path}-graphs")

    def note_deletion(self, connection: Connection) -> None:
        connection.exec_driver_sql("PRAGMA user_version=0")

    def tidy(self, thorough: bool = False) -> None:
        self._try(partial(_rebuild, most=math.inf if thorough else REBUILD_BYTES))
        self._try(self._empty_wal)

    def close(self) -> None:
        if self._retry:
            self._retry.cancel()
        self._file_lock.close()
        super().close()

    def _try(self, chore: Callable[[Connection], None]) -> None:
        try:
            with self.writer, self.engine.connect() as connection, self.alone():
                chore(connection)
        except (exc.DBAPIError, exc.TimeoutError) as error:
            reason = str(getattr(error, "orig", error))
            log.warning("Traces of deleted data may stay on the disk.", extra={"reason": reason})

    def _empty_wal(self, connection: Connection) -> None:
        """It holds old pages. A long reader, such as a backup, puts this off, but no write."""
        connection.exec_driver_sql("PRAGMA busy_timeout=100")
        try:
            busy = connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
        finally:
            connection.exec_driver_sql(f"PRAGMA busy_timeout={int(1000 * self._seconds)}")
        if self._retry:
            self._retry.cancel()
        if busy:
            self._retry = Timer(RETRY_SECONDS, self._try, [self._empty_wal])
            self._retry.daemon = True
            self._retry.start()

    def _configure(self, connection: sqlite3.Connection, _: object) -> None:
        self._path = Path(connection.execute("PRAGMA database_list").fetchone()[2])
        for suffix in ("", "-wal", "-shm"):  # SQLite makes the last two with the mode of the first
            _make_private(Path(f"{self._path}{suffix}"))
        connection.execute("PRAGMA fullfsync=ON")  # on macOS, fsync leaves data in the disk's cache
        _use_wal(connection, time.monotonic() + self._seconds)
        connection.execute("PRAGMA synchronous=FULL")
        connection.execute("PRAGMA wal_autocheckpoint=250")  # pages; a commit waits for their copy
        connection.execute("PRAGMA foreign_keys=ON")
        connection.execute("PRAGMA secure_delete=ON")
        connection.execute(f"PRAGMA journal_size_limit={64 << 20}")


def _rebuild(connection: Connection, most: float) -> None:
    """Zeroing a deleted row misses the copies that it left when it moved between pages."""
    run = connection.exec_driver_sql
    mark, pages, page_bytes = (
        run(f"PRAGMA {name}").scalar_one() for name in ("user_version", "page_count", "page_size")
    )
    if mark != _REBUILT and pages * page_bytes <= most:
        run("PRAGMA auto_vacuum=FULL")  # from now on, a commit gives back the pages it frees
        run("VACUUM")
        run(f"PRAGMA user_version={_REBUILT}")


def _default_url() -> URL:
    folder = user_data_path("cutwise", appauthor=False)
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise CannotStart(f"The data folder cannot be made: {error}. Give --database.") from None
    return URL.create("sqlite", database=str(folder / "cutwise.db"))


def _parsed(address: str) -> URL:
    if address.partition("://")[2][:1] not in ("", "/", "?"):
        raise CannotStart(f"An SQLite URL has three slashes before its file. {EXAMPLES}")
    url = make_url(address)
    if url.database in (None, "", ":memory:", "file::memory:") or url.query.get("mode") == "memory":
        raise CannotStart(f"A database in memory would lose every label at a stop. {EXAMPLES}")
    return url.set(drivername="sqlite")


def _make_private(path: Path) -> None:
    try:
        if os.name == "posix" and (mode := path.stat().st_mode) & 0o077:
            path.chmod(mode & 0o700)
    except FileNotFoundError:
        pass
    except OSError as error:
        log.warning("Other users can open the database.", extra={"reason": str(error)})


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
