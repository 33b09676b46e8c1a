"""Running a command on a stored session. What is in memory is only a cache of its log."""

import logging
import random
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from cutwise import CutwiseError, Session
from cutwise.settings import Settings
from cutwise_service.cache import Cache
from cutwise_service.catalog import Catalog
from cutwise_service.errors import Unavailable
from cutwise_service.footprint import session_bytes
from cutwise_service.metrics import Metrics
from cutwise_service.settings import ServerSettings
from cutwise_service.solving import Allowance, Solvers
from cutwise_service.store.database import Database, DatabaseFailed
from cutwise_service.store.journal import Overtaken, StoredJournal
from cutwise_service.store.sessions import SessionRecord, SessionStore

T = TypeVar("T")

ATTEMPTS = 40

log = logging.getLogger(__name__)


@dataclass
class _Loaded:
    session: Session
    journal: StoredJournal
    allowance: Allowance
    saved: int  # the length of the log at the last snapshot known here


class Sessions:
    """Callers bring one command at a time for each session; other replicas may bring theirs."""

    def __init__(
        self,
        settings: ServerSettings,
        database: Database,
        graphs: Catalog,
        cache: Cache,
        metrics: Metrics,
    ) -> None:
        self.store = SessionStore(database)
        self._settings = settings
        self._database = database
        self._graphs = graphs
        self._cache = cache
        self._metrics = metrics
        self._solvers = Solvers(settings, metrics)

    def create(self, graph: str, settings: Settings) -> SessionRecord:
        return self.store.add(settings, settings.on(self._graphs.get(graph), 0, time.time()))

    def delete(self, id: str) -> None:
        self.store.delete(id)
        self._cache.drop(("session", id))

    def journal(self, id: str) -> StoredJournal:
        return StoredJournal(self._database, id, self._graphs.get)

    def run(self, id: str, command: Callable[[Session], T]) -> T:
        """Catch up and run `command`, and again for as long as another replica writes first."""
        for attempt in range(ATTEMPTS):
            try:
                return self._attempt(id, command, first=attempt == 0)
            except Overtaken:
                self._metrics.conflicts.inc()
                time.sleep(random.uniform(0, 0.001 * attempt))
        raise Unavailable(
            f"Other replicas wrote to the session first, {ATTEMPTS} times in a row. "
            "Try again, or send this session's requests to one replica."
        )

    def _attempt(self, id: str, command: Callable[[Session], T], first: bool) -> T:
        loaded = self._current(id)
        if first:
            loaded.allowance.renew()
        graph = loaded.session.graph
        try:
            result = command(loaded.session)
        except (CutwiseError, Overtaken):
            raise
        except BaseException:
            self._cache.drop(("session", id))  # it may hold half of an event
            raise
        if loaded.session.graph is not graph:
            self._keep(id, loaded)
        self._save_if_due(id, loaded)
        return result

    def _current(self, id: str) -> _Loaded:
        """The session with every event that any replica has committed."""
        loaded: _Loaded | None = self._cache.get(("session", id))
        if loaded is None:
            return self._load(id)
        try:
            behind = loaded.journal.length() - loaded.session.log_length
            if behind == 0:
                self._graphs.touch(loaded.session.graph)
                return loaded
            # Far behind, a snapshot is quicker; ahead, the database was put back.
            if not 0 < behind <= 2 * self._settings.snapshot_events:
                self._cache.drop(("session", id))
                return self._load(id)
            loaded.session.catch_up()
        except DatabaseFailed:
            raise
        except BaseException:
            self._cache.drop(("session", id))
            raise
        self._keep(id, loaded)
        return loaded

    def _load(self, id: str) -> _Loaded:
        settings = self.store.record(id).settings
        journal, allowance = self.journal(id), Allowance(self._solvers)
        journal.on_commit = self._metrics.count_events
        session = Session.resume(settings, journal, self.store.snapshot(id), allowance.programs)
        loaded = _Loaded(session, journal, allowance, session.log_length - journal.events_read)
        self._metrics.loads.inc()
        self._keep(id, loaded)
        self._save_if_due(id, loaded)
        return loaded

    def _keep(self, id: str, loaded: _Loaded) -> None:
        # A graph is touched after its sessions, so the cache lets go of them before it.
        self._graphs.touch(loaded.session.graph)
        self._cache.put(("session", id), loaded, session_bytes(loaded.session))
        self._graphs.touch(loaded.session.graph)

    def _save_if_due(self, id: str, loaded: _Loaded) -> None:
        length = loaded.session.log_length
        if length - loaded.saved < self._settings.snapshot_events:
            return
        loaded.saved = length
        try:
            self.store.save_snapshot(id, loaded.session.snapshot())
            self._metrics.snapshots.inc()
        except Exception:  # the command is committed, and must not be reported as failed
            log.exception("A snapshot could not be written.", extra={"session": id})
