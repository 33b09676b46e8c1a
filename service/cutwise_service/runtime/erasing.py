"""Erasing a node from the store, and from every replica's memory."""

import gc
import time
from collections import ChainMap
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from threading import Event, Thread

from cutwise import CutwiseError, UnknownNode
from cutwise.footprint import session_bytes
from cutwise.graph import Graph, without_node
from cutwise.session import Erasure
from cutwise.values import shown
from cutwise_service import karate
from cutwise_service.errors import NotFound, Unavailable
from cutwise_service.runtime.cache import Cache
from cutwise_service.runtime.catalog import Catalog
from cutwise_service.runtime.sessions import Sessions
from cutwise_service.store.database import Database, DatabaseFailed
from cutwise_service.store.erasure import ErasureStore, GraphRewrite, LogRewrite
from cutwise_service.store.graphs import summarise
from cutwise_service.store.journal import Overtaken, StoredJournal
from cutwise_service.store.packing import packed
from cutwise_service.store.sessions import SessionRecord
from cutwise_service.store.uses import UseStore

ATTEMPTS = 6
SWEEP_SECONDS = 10.0


@dataclass(frozen=True)
class ErasureOutcome:
    """The `sessions` and `graphs` that lost the node.

    `kept_in` are graphs that still hold it for others; those sessions now have copies of them.
    """

    sessions: list[str]
    graphs: list[str]
    kept_in: list[str]


class Eraser:
    def __init__(
        self, database: Database, graphs: Catalog, sessions: Sessions, cache: Cache
    ) -> None:
        self._store, self._uses = ErasureStore(database), UseStore(database)
        self._graphs, self._sessions, self._cache = graphs, sessions, cache
        self._closed = Event()
        Thread(target=self._keep_sweeping, name="cutwise-sweep", daemon=True).start()

    def from_session(self, id: str, node: str) -> ErasureOutcome:
        self._sessions.store.record(id)
        return self._erase(node, lambda: {id}, set())

    def from_graph(self, id: str, node: str) -> ErasureOutcome:
        self._graphs.logged(id)
        return self._erase(node, lambda: self._users_of(id), {id})

    def sweep(self) -> None:
        """Drop from memory and from the graphs' files what any replica has erased from, or deleted.

        No answer depends on it, as each request asks the database.
        """
        loaded = self._sessions.loaded_marks()
        stored = self._store.marks(loaded) if loaded else {}
        stale = [("session", id) for id, mark in loaded.items() if stored.get(id) != mark]
        stale += [
            ("graph", id)
            for id, graph in self._cache.of_kind("graph")
            if not self._is_stored(graph)
        ]
        for key in stale:
            self._cache.drop(key)
        if stale:
            gc.collect()  # a session refers to itself
        self._graphs.files.sweep()  # last, as Windows deletes no file that is still mapped

    def close(self) -> None:
        self._closed.set()

    def _keep_sweeping(self) -> None:
        while not self._closed.wait(SWEEP_SECONDS):
            with suppress(DatabaseFailed):
                self.sweep()

    def _users_of(self, graph: str) -> set[str]:
        return {session for session, _, _ in self._uses.of(graph)}

    def _is_stored(self, graph: Graph) -> bool:
        try:
            return self._graphs.store.summary(graph.id).nodes == len(graph)
        except NotFound:
            return False

    def _erase(self, node: str, find: Callable[[], set[str]], named: set[str]) -> ErasureOutcome:
        """After a first try, the sessions are reserved, or busy ones would never let it pass."""
        seconds = 0.0
        for attempt in range(ATTEMPTS):
            journals = {id: self._sessions.journal(id, "erasure") for id in sorted(find())}
            with ExitStack() as reservations, suppress(Overtaken):
                for journal in journals.values() if attempt else ():
                    reservations.enter_context(self._sessions.reserved(journal, seconds))
                began, marks = time.monotonic(), self._store.marks(journals)
                try:
                    outcome = self._attempt(node, journals, named)
                except (CutwiseError, AssertionError, LookupError):
                    if self._store.marks(journals) == marks:
                        raise
                    continue  # another erasure or a deletion changed a log while it was read
                finally:
                    seconds = 1 + 3 * (time.monotonic() - began)
                with suppress(DatabaseFailed):
                    self.sweep()
                return outcome
        raise Unavailable("Other requests keep changing these sessions first. Try again.")

    def _attempt(
        self, node: str, journals: dict[str, StoredJournal], named: set[str]
    ) -> ErasureOutcome:
        # The lengths come first: a move after them makes the write fail, and so is never missed.
        records = {id: self._sessions.store.record(id) for id in journals}
        used = {id: self._uses.by(id) for id in journals}
        tombstone = dict.fromkeys(named, False) | dict(ChainMap(*used.values()))
        smaller: dict[str, Graph] = {}
        rewrites = []
        for id in sorted(tombstone):
            if node in (graph := self._graphs.logged(id)):
                own = id in named or (id != karate.ID and self._users_of(id) <= set(journals))
                smaller[id] = new = without_node(graph, node, id if own else None)
                try:
                    summary = summarise(new, self._graphs.store.summary(id, tombstone[id]).name)
                except NotFound:  # it has just been deleted
                    raise Overtaken from None
                data = packed(new, self._graphs.store.mapped_bytes)
                rewrites.append(GraphRewrite(id, summary, data, tombstone[id]))
        logs = []
        for id, journal in journals.items():
            graphs = {old: smaller[old] for old in used[id].keys() & smaller.keys()}
            erasure = Erasure(node, graphs, partial(self._store.search, id, records[id].events))
            if erasure.is_needed:
                logs.append(LogRewrite(id, erasure, self._concluded(erasure, records[id], journal)))
        if not (rewrites or logs):
            where = (
                "Neither this graph nor any of its sessions"
                if named
                else "No graph of this session"
            )
            raise UnknownNode(f"{where} has the node {shown(node)}.")
        self._store.write(rewrites, logs)
        return ErasureOutcome(
            [each.session for each in logs],
            [id for id, graph in smaller.items() if graph.id == id],
            [id for id, graph in smaller.items() if graph.id != id],
        )

    def _concluded(
        self, erasure: Erasure, record: SessionRecord, journal: StoredJournal
    ) -> bytes | None:
        """The session's next snapshot. It is made from a copy, as the erasure may yet fail."""
        settings, graph = record.settings, self._graphs.logged(record.setup.graph)
        saved = self._sessions.store.snapshot(record.id)
        size = session_bytes(graph, settings.resolved(record.setup), len(saved or b""))
        with self._cache.room(size, beside=graph):
            snapshot = erasure.conclude_from(settings, journal, saved, time.time())
        if erasure.closing[0].number != record.events:
            raise Overtaken
        return snapshot
