"""Writing an erasure: all its graphs and logs change in one transaction."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, bindparam, func, or_, select

from cutwise.log import Event, GraphSet, decode, encode
from cutwise.session import Erasure
from cutwise_service.store import chunks
from cutwise_service.store.database import Database, Refused
from cutwise_service.store.graphs import (
    GraphSummary,
    insert_graph,
    lock_graph,
    replace_graph,
    stored_nodes,
)
from cutwise_service.store.journal import Overtaken, insertion
from cutwise_service.store.packing import Data
from cutwise_service.store.tables import (
    events,
    fits,
    graph_uses,
    sessions,
    snapshot_chunks,
)

_SEARCHED_AT_ONCE = 20_000  # events

_ONE = events.c.session == bindparam("owner"), events.c.number == bindparam("place")
_READ = select(events.c.body).where(*_ONE)
_REWRITE = events.update().where(*_ONE).values(body=bindparam("line"))


@dataclass(frozen=True)
class GraphRewrite:
    """What is to stand for the graph `old`: in its place if the summary has that id."""

    old: str
    summary: GraphSummary
    data: Data
    tombstone: bool


@dataclass(frozen=True)
class LogRewrite:
    session: str
    erasure: Erasure
    snapshot: bytes | None


class ErasureStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def marks(self, ids: Iterable[str]) -> Mapping[str, int]:
        """`erased_at` of those sessions that exist."""
        query = select(sessions.c.id, sessions.c.erased_at).where(sessions.c.id.in_(ids))
        return {row.id: row.erased_at for row in self._database.rows(query)}

    def search(
        self, session: str, length: int, marks: Sequence[bytes], first: int = 0
    ) -> Iterator[Event]:
        """The events from `first` and below `length` that hold one of the `marks`.

        No other leaves the database.
        """
        position, number = func.instr if self._database.is_sqlite else func.strpos, events.c.number
        marked = or_(*(position(events.c.body, mark.decode()) > 0 for mark in marks))
        query = select(number).where(events.c.session == session, marked).order_by(number)
        for start in range(first, length, _SEARCHED_AT_ONCE):
            page = query.where(number >= start, number < min(start + _SEARCHED_AT_ONCE, length))
            for (found,) in self._database.rows(page):
                rows = self._database.rows(_READ, {"owner": session, "place": found})
                yield from (decode(body) for (body,) in rows)

    def write(self, rewrites: Sequence[GraphRewrite], logs: Sequence[LogRewrite]) -> None:
        """Raises `Overtaken` if a log has grown, or a graph has changed or gained a session."""
        covered = {log.session for log in logs}

        def rewrite(connection: Connection) -> None:
            self._database.backend.begin_long(connection)
            for each in sorted(rewrites, key=lambda each: each.old):
                _rewrite_graph(connection, each, covered)
            for log in sorted(logs, key=lambda log: log.session):
                self._rewrite_log(connection, log)
            self._database.backend.note_deletion(connection)

        try:
            self._database.transact(rewrite, sum(len(each.data) for each in rewrites))
        except Refused:
            raise Overtaken from None
        self._database.backend.tidy(thorough=True)

    def _rewrite_log(self, connection: Connection, log: LogRewrite) -> None:
        id, erasure, run = log.session, log.erasure, connection.execute
        erased_at = erasure.closing[-1].number
        run(sessions.update().where(sessions.c.id == id).values(erased_at=erased_at))
        insertion(self._database, id, erasure.closing)(connection)
        run(fits.delete().where(fits.c.session == id))
        run(snapshot_chunks.delete().where(snapshot_chunks.c.owner == id))
        for write in chunks.writes(snapshot_chunks, id, log.snapshot or b""):
            write(connection)
        for number in erasure.numbers:
            key = {"owner": id, "place": number}
            event = erasure.rewritten(decode(run(_READ, key).scalar_one()))
            run(_REWRITE, {**key, "line": encode(event).decode()})
            if isinstance(event, GraphSet):
                own = graph_uses.c.session == id, graph_uses.c.number == event.number
                run(graph_uses.update().where(*own).values(graph=event.graph))


def _rewrite_graph(connection: Connection, rewrite: GraphRewrite, covered: set[str]) -> None:
    old, summary = rewrite.old, rewrite.summary
    lock_graph(connection, old)
    if stored_nodes(connection, old, rewrite.tombstone) != summary.nodes + 1:
        raise Overtaken
    if summary.id != old:
        return insert_graph(connection, summary, rewrite.data, rewrite.tombstone)
    users = select(graph_uses.c.session).where(graph_uses.c.graph == old)
    if not covered.issuperset(connection.scalars(users)):
        raise Overtaken
    replace_graph(connection, summary, rewrite.data, rewrite.tombstone)
