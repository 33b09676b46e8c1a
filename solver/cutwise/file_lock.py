"""A lock among processes. It is SQLite's own lock on an empty file, so it works everywhere."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


class FileLock:
    """One thread at a time may use it. The system frees it if its process dies."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._connection: sqlite3.Connection | None = None

    @contextmanager
    def held(self, beside: Path) -> Iterator[None]:
        """Raises `sqlite3.Error` if its file cannot be opened, or another holds it for too long."""
        connection = self._connection = self._connection or self._open(beside)
        try:
            connection.execute("BEGIN IMMEDIATE")
        except sqlite3.Error:
            self._connection = None  # one that was opened read-only would stay so
            connection.close()
            raise
        try:
            yield
        finally:
            connection.rollback()

    def close(self) -> None:
        self._connection = None  # it closes with its last user, which may still hold the lock

    def _open(self, beside: Path) -> sqlite3.Connection:
        path = f"{beside}-lock"
        with suppress(OSError):  # it exists, or SQLite will say what is wrong
            os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
            if os.name == "posix" and os.geteuid() == 0:  # `sudo` must not lock the server out
                owner = beside.stat()
                os.chown(path, owner.st_uid, owner.st_gid, follow_symlinks=False)
        connection = sqlite3.connect(
            path, self._seconds, isolation_level=None, check_same_thread=False
        )
        connection.execute("PRAGMA journal_mode=MEMORY")
        return connection
