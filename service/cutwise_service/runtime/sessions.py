"""Running a command on a stored session. What is in memory is only a cache of its log."""

import logging
import math
import random
import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, TypeVar

from cutwise import CutwiseError, Session
from cutwise.footprint import Footprint, Growth, session_bytes
from cutwise.graph import Graph
from cutwise.live import LiveGraph, Version
from cutwise.log import Added
from cutwise.session import Captured, LogRewritten, ProgramsFactory, Settings
from cutwise_service.errors import Unavailable
from cutwise_service.runtime.backlog import MOST_DELAY, Backlog
from cutwise_service.runtime.cache import Cache
from cutwise_service.runtime.catalog import Catalog
from cutwise_service.runtime.metrics import Metrics
from cutwise_service.runtime.solving import Allowance, Solvers
from cutwise_service.settings import ServerSettings
from cutwise_service.store.database import Database, DatabaseFailed
from cutwise_service.store.fits import StoredFits
from cutwise_service.store.journal import Overtaken, StoredJournal, commit_held
from cutwise_service.store.sessions import SessionRecord, SessionStore

T = TypeVar("T")

ATTEMPTS = 12
DRAFT_SECONDS = 0.02  # after which no further command joins those that await their commit
# A draft that is overtaken costs a reload. So there are none for this long after another's write.
SHARED_SECONDS = 60
LARGE_SNAPSHOT_BYTES = 2 << 20
REST_SECONDS = 0.02  # after each chunk of such a snapshot, in which the requests catch up

_CONTESTED = (
    "Other replicas keep writing to this session first. Try again, or send all of its requests "
    "to one replica."
)

log = logging.getLogger(__name__)


@dataclass(eq=False)
class _Loaded:
    session: Session
    journal: StoredJournal
    allowance: Allowance
    backlog: Backlog
    erased_at: int
    footprint: Footprint
    weighed_at: Version | None = None
    wrote_at: float = -math.inf
    overtaken_at: float = -math.inf
    saving: bool = False

    def growth(self) -> Growth:
        return Growth.of(self.session.live, self.backlog.snapshot_bytes + self.backlog.added_bytes)

    def has_changed(self) -> bool:
        """Whether its size is other than when it was last weighed."""
        live, classes = self.session.live, self.session.classes
        return (live.version, Footprint.basis_of(live, classes)) != (
            self.weighed_at,
            self.footprint.basis,
        )

    def weigh(self) -> int:
        live, classes = self.session.live, self.session.classes
        if Footprint.basis_of(live, classes) != self.footprint.basis:
            self.backlog.moved |= live.stored is not self.footprint.basis[0]
            self.footprint = Footprint(live, self.session.requested, classes)
        self.weighed_at = live.version
        footprint, growth = self.footprint, self.growth()
        return footprint.size(growth) + self.session.holds_past * footprint.past_bytes(growth)

    def probably_current(self) -> bool:
        """Whether this replica is the one that writes, so that asking first would be a waste."""
        now = time.monotonic()
        return now - self.wrote_at < 1 and now - self.overtaken_at > 10 and not self.journal.behind


class Result(NamedTuple):
    value: Any = None
    error: BaseException | None = None


@dataclass(eq=False)
class Draft:
    """The results of some commands. With `loaded`, they count only once that is committed.

    A session is not `sound` after a fault, though the events that it gave before are.
    """

    id: str
    results: list[Result]
    loaded: _Loaded | None = None
    sound: bool = True


class Sessions:
    """Callers bring one command or draft at a time for each session. Replicas bring theirs."""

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
        self._name = secrets.token_hex(8)
        self._saver = ThreadPoolExecutor(1, "cutwise-snapshot")

    def close(self) -> None:
        """Finish the snapshots that are being written."""
        self._saver.shutdown()

    def check_names(self, classes: Sequence[str], name: str | None = None) -> None:
        check = self._settings.check
        check("max_classes", len(classes), "classes")
        check("max_id_length", max(map(len, classes), default=0), "characters in a class")
        check("max_id_length", len(name or ""), "characters in the name")

    def check_fits(
        self,
        graph: Graph | LiveGraph,
        settings: Settings,
        classes: tuple[str, ...],
        added: Growth | None = None,
    ) -> None:
        """`classes` are all that it has. What was `added` is by default what `graph` shows."""
        live = LiveGraph.of(graph)
        footprint = Footprint(live, settings, classes)
        size = footprint.graph + footprint.size(added or Growth.of(live))
        way_out = "Use a smaller graph, fewer classes or the native solver"
        self._settings.check_memory(size, "The session with its graph", way_out)

    def delete(self, id: str) -> None:
        self.store.delete(id)
        self._cache.drop(("session", id))
        self._graphs.store.delete_spare()

    def journal(self, id: str, purpose: str = "") -> StoredJournal:
        """One with a `purpose` writes under another name, so it can keep this replica out too."""
        return StoredJournal(self._database, id, self._graphs.logged, self._name + purpose)

    def programs(self) -> ProgramsFactory:
        """For one request that solves outside its session's turn."""
        return Allowance(self._solvers).programs

    def fits(self, record: SessionRecord) -> StoredFits:
        return StoredFits(self._database, record.id, record.erased_at)

    def weigh_again(self, id: str) -> None:
        """Have the session's next write do so."""
        if loaded := self._cache.get(("session", id)):
            loaded.weighed_at = None

    def loaded_marks(self) -> dict[str, int]:
        """For each session in memory, its `erased_at` when it was loaded."""
        return {id: loaded.erased_at for id, loaded in self._cache.of_kind("session")}

    def run(self, id: str, command: Callable[[Session], T]) -> T:
        """Run `command` on the whole log, and again for as long as another replica writes first."""
        loaded: _Loaded | None = self._cache.get(("session", id))
        if loaded and self._graphs.has_changed(loaded.session.live.stored):
            self._cache.drop(("session", id))
            loaded = None
        hopeful = loaded is not None and loaded.probably_current()
        if loaded is None or not hopeful:
            loaded = self._caught_up(id, loaded) if loaded else self._load(id)
        loaded.allowance.renew()
        seconds = 0.0
        for attempt in range(ATTEMPTS):
            with self.reserved(loaded.journal, seconds) if attempt > 1 else nullcontext():
                began = time.monotonic()
                if attempt:
                    loaded, hopeful = self._caught_up(id, loaded), False
                try:
                    return self._attempt(id, loaded, command, hopeful)
                except Overtaken:
                    loaded.overtaken_at = time.monotonic()
                    self._metrics.conflicts.inc()
                    seconds = 1 + 3 * (loaded.overtaken_at - began)
        raise Unavailable(_CONTESTED)

    def draft(self, id: str, commands: Sequence[Callable[[Session], Any]]) -> Draft | None:
        """Run the first few `commands`, and hold their events back for `commit`.

        None says that nothing was done, and that each needs `run`.
        """
        loaded: _Loaded | None = self._cache.get(("session", id))
        began = time.monotonic()
        if not loaded or loaded.journal.behind or began - loaded.overtaken_at < SHARED_SECONDS:
            return None
        journal, graph = loaded.journal, loaded.session.live.stored
        hopeful, length = loaded.probably_current(), loaded.session.log_length
        if self._graphs.has_changed(graph) or not graph.edges:
            return None
        if not hopeful and journal.length() != length:
            return None
        self._graphs.touch(graph)
        draft = Draft(id, [])
        with journal.holding(length):
            for command in commands:
                loaded.allowance.renew()
                try:
                    draft.results.append(Result(command(loaded.session)))
                except Overtaken:
                    return None
                except BaseException as error:
                    draft.results.append(Result(error=error))
                    draft.sound = isinstance(error, CutwiseError) and not journal.admitted
                if not draft.sound:
                    self._cache.drop(("session", id))
                if not draft.sound or time.monotonic() - began > DRAFT_SECONDS:
                    break
        if journal.held:
            draft.loaded = loaded
        elif hopeful and journal.length() != length:
            return None
        return draft

    def commit(self, drafts: Sequence[Draft]) -> dict[str, Callable[[], None]]:
        """Keep all of their events or none. It gives what writes each snapshot that is now due."""
        held = {draft: draft.loaded for draft in drafts if draft.loaded}
        try:
            commit_held(self._database, [loaded.journal for loaded in held.values()])
        except Overtaken:
            for loaded in held.values() if len(held) == 1 else ():
                loaded.overtaken_at = time.monotonic()
                self._metrics.conflicts.inc()
            raise
        return {
            draft.id: partial(self._save, draft.id, loaded)
            for draft, loaded in held.items()
            if draft.sound and self._note_write(draft.id, loaded)
        }

    @contextmanager
    def reserved(self, journal: StoredJournal, seconds: float) -> Iterator[None]:
        """Without this, a stream of quick commands on another replica would starve a slow one."""
        deadline = time.monotonic() + self._settings.database_seconds
        while not journal.reserve(seconds):
            journal.length()  # raises if the session is gone
            if time.monotonic() > deadline:
                raise Unavailable(_CONTESTED)
            time.sleep(random.uniform(0.002, 0.02))
        try:
            yield
        finally:
            with suppress(DatabaseFailed):  # it then runs out by itself
                journal.end_reservation()

    def _attempt(
        self, id: str, loaded: _Loaded, command: Callable[[Session], T], hopeful: bool
    ) -> T:
        """A commit proves that the log was as the command saw it. Any other end has to ask."""
        session = loaded.session
        graph, journal = session.live.stored, loaded.journal
        length = journal.seen = session.log_length
        hopeful = hopeful or not graph.edges  # it may have been deleted while the log was read
        self._graphs.touch(graph)
        try:
            result = command(session)
        except (Overtaken, Unavailable):
            raise
        except CutwiseError:
            if hopeful and journal.length() != journal.seen:
                raise Overtaken from None
            raise
        except BaseException:
            self._cache.drop(("session", id))  # it may hold half of an event
            raise
        finally:
            journal.seen = None
        if session.log_length > length:
            if self._note_write(id, loaded):
                self._save(id, loaded)
        elif hopeful and journal.length() != length:
            raise Overtaken
        return result

    def _note_write(self, id: str, loaded: _Loaded) -> bool:
        """Whether a snapshot is due."""
        loaded.wrote_at = time.monotonic()
        if loaded.has_changed():
            self._keep(id, loaded)
        return self._is_due(loaded)

    def _caught_up(self, id: str, loaded: _Loaded) -> _Loaded:
        """The session with every event that any replica has committed."""
        if loaded.journal.behind:  # the session cannot take back what the log never got
            return self._reload(id, loaded)
        try:
            behind = loaded.journal.length() - loaded.session.log_length
            if behind == 0:
                return loaded
            if 0 < behind <= MOST_DELAY * self._settings.snapshot_events:
                loaded.overtaken_at = time.monotonic()
                loaded.session.catch_up()
                self._keep(id, loaded)
                return loaded
        except LogRewritten:
            pass
        except DatabaseFailed:
            raise
        except BaseException:
            self._cache.drop(("session", id))
            raise
        # Far behind, a snapshot is quicker; ahead, the database was put back to an earlier state.
        return self._reload(id, loaded)

    def _reload(self, id: str, old: _Loaded) -> _Loaded:
        self._cache.drop(("session", id))
        loaded = self._load(id)
        loaded.overtaken_at = old.overtaken_at
        return loaded

    def _load(self, id: str) -> _Loaded:
        """An erasure while the log is read would leave a mix of the old and the new."""
        while True:
            record = self.store.record(id)
            try:
                loaded = self._read(record)
            except Unavailable:
                raise
            except Exception:
                if self.store.record(id).erased_at == record.erased_at:
                    raise
            else:
                if self._is_due(loaded):
                    self._save(id, loaded)
                return loaded

    def _read(self, record: SessionRecord) -> _Loaded:
        id, settings, graph = record.id, record.settings, self._graphs.logged(record.setup.graph)
        journal, allowance = self.journal(id), Allowance(self._solvers)
        snapshot = self.store.snapshot(id)
        backlog = Backlog(snapshot_bytes=len(snapshot or b""))
        journal.on_commit, journal.on_addition = self._metrics.count_events, backlog.note
        size = session_bytes(graph, settings.resolved(record.setup), backlog.snapshot_bytes)
        with self._cache.room(size, beside=graph):
            session = Session.resume(
                settings, journal, snapshot, allowance.programs, self.fits(record)
            )
            if self.store.record(id).erased_at != record.erased_at:
                raise Overtaken
            session.limits, backlog.saved = (
                self._settings.limits,
                session.log_length - journal.events_read,
            )
            footprint = Footprint(session.live, settings, session.classes)
            loaded = _Loaded(session, journal, allowance, backlog, record.erased_at, footprint)
            journal.before_addition = partial(self._check_growth, loaded)
            self._metrics.loads.inc()
            self._keep(id, loaded)
        return loaded

    def _check_growth(self, loaded: _Loaded, event: Added, size: int) -> None:
        if event.nodes or event.sources or event.attributes:
            session, footprint = loaded.session, loaded.footprint
            if event.columns:
                footprint = Footprint(
                    session.live, session.requested, session.classes, event.columns
                )
            size = footprint.graph + footprint.size(loaded.growth().after(event, size))
            way_out = "Remove old edges, or move to a stored copy of the graph, which is smaller"
            if session.requested.window:
                way_out = "Send smaller batches, start a session with a shorter `window`"
            elif event.records:
                way_out = "Start a session with a `window`"
            elif not session.live.reshaped:
                way_out = "Use a smaller graph, as one that changes is held twice"
            self._settings.check_memory(size, "The session with this addition", way_out)

    def _keep(self, id: str, loaded: _Loaded) -> None:
        # A graph is touched after its sessions, so the cache lets go of them before it.
        self._graphs.touch(loaded.session.live.stored)
        self._cache.put(("session", id), loaded, loaded.weigh())
        self._graphs.touch(loaded.session.live.stored)

    def _is_due(self, loaded: _Loaded) -> bool:
        session, events, backlog = loaded.session, self._settings.snapshot_events, loaded.backlog
        is_free = backlog.moved or not loaded.saving
        return is_free and backlog.is_due(session.log_length, session.live, events)

    def _save(self, id: str, loaded: _Loaded) -> None:
        """A large snapshot is only captured in the session's turn, and written beside it."""
        backlog, moved = loaded.backlog, loaded.backlog.moved
        beside = (
            loaded.saving or backlog.snapshot_bytes + backlog.added_bytes > LARGE_SNAPSHOT_BYTES
        )
        backlog.start_at(loaded.session.log_length)
        with _logging_failure(id):
            write = partial(self._write, id, loaded, moved, loaded.session.capture())
            loaded.saving = True
            if beside:
                self._saver.submit(write, REST_SECONDS)
            else:
                write(0)
                self._keep(id, loaded)

    def _write(self, id: str, loaded: _Loaded, moved: bool, taken: Captured, rest: float) -> None:
        began = time.monotonic()
        with _logging_failure(id):
            loaded.backlog.snapshot_bytes = len(data := taken.dump(lambda: time.sleep(rest / 10)))
            self.store.save_snapshot(id, data, loaded.erased_at, moved, rest)
            self._metrics.snapshots.inc()
        if rest:
            loaded.backlog.rest_after(began)
        loaded.saving, loaded.weighed_at = False, None  # so that the next write weighs it


@contextmanager
def _logging_failure(id: str) -> Iterator[None]:
    try:
        yield
    except Exception:  # the command is committed, and must not be reported as failed
        log.exception("A snapshot could not be written.", extra={"session": id})
