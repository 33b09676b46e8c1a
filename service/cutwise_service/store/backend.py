"""What `Database` needs of each kind of database."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Engine, create_engine, event
from sqlalchemy.engine import ExceptionContext

EXAMPLES = "Give sqlite:///path/to/cutwise.db or postgresql://user:password@host/name."


class Silence(Exception):
    """Marks a driver's error that came from waiting in vain, which a second try would repeat."""


class Backend(ABC):
    """An engine in autocommit mode, whose commits survive a power cut."""

    name: str  # fit for a log
    remote: bool  # whether a statement can arrive after its sender has given up
    writer: AbstractContextManager[object] = nullcontext()  # held through each write

    def __init__(self, url: Any, connections: int, seconds: float, **options: Any) -> None:
        self.engine: Engine = create_engine(
            url,
            isolation_level="AUTOCOMMIT",
            pool_size=connections,
            max_overflow=0,
            pool_timeout=seconds,
            pool_use_lifo=True,
            hide_parameters=True,
            **options,
        )

        @event.listens_for(self.engine, "handle_error")
        def replace_read_only_connections(context: ExceptionContext) -> None:
            # A connection stays read-only, or with the old primary, after the cause has gone.
            if self.is_read_only(context.original_exception):
                context.is_disconnect = True

    def alone(self) -> AbstractContextManager[object]:
        """Held through each write, after `writer`, if other processes must be kept out."""
        return nullcontext()

    @abstractmethod
    def begin(self, connection: Connection) -> None:
        """Make the statements from here to a COMMIT one transaction."""

    @abstractmethod
    def is_read_only(self, error: BaseException) -> bool:
        """Whether the driver's `error` says that this connection may not write."""

    def reason(self, error: BaseException) -> str:
        """The driver's `error` in words that are fit for a log."""
        return str(error)

    def obstacle(self, size: int = 0) -> str | None:
        """What would stop a write of `size` bytes, if that can be seen without one."""
        return None

    def graph_folder(self) -> Path | None:
        """A place for copies of graphs that every server on this database can clear, if any."""
        return None

    def begin_long(self, connection: Connection) -> None:  # noqa: B027
        """Called first in a write that may hold long values."""

    def begin_shared(self, connection: Connection) -> None:  # noqa: B027
        """Called first in a write for several sessions, which must not wait for one of them."""

    def is_held_up(self, error: BaseException) -> bool:
        """Whether the driver's `error` says that such a write gave way to another."""
        return False

    def note_deletion(self, connection: Connection) -> None:  # noqa: B027
        """Called in the transaction that deletes a user's data."""

    def tidy(self, thorough: bool = False) -> None:  # noqa: B027
        """Remove what deletions have left on the disk. It raises nothing."""

    def close(self) -> None:
        self.engine.dispose()
