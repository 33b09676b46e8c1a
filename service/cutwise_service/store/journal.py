"""A session's log in the database. The key (session, number) is what orders replicas' writes."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice

import msgspec
from sqlalchemy import Connection, bindparam, case, exc, func, or_, select, text

from cutwise.graph import Graph
from cutwise.log import Added, Event, GraphSet, decode, encode
from cutwise_service.errors import NotFound
from cutwise_service.store.database import Database, Refused, Step
from cutwise_service.store.graphs import stored_nodes
from cutwise_service.store.tables import SHOWN, events, graph_uses, graphs, sessions

PAGE_EVENTS = 5_000
LONG_BYTES = 1 << 14  # a longer event is read by itself, as one addition may outweigh a page

_OWN = events.c.session == bindparam("session")
_LAST = select(func.max(events.c.number)).where(_OWN)
_ONE = select(events.c.body).where(_OWN, events.c.number == bindparam("number"))
_RANGE = (
    select(case((func.length(events.c.body) <= LONG_BYTES, events.c.body)))
    .where(_OWN, events.c.number >= bindparam("start"), events.c.number < bindparam("stop"))
    .order_by(events.c.number)
)
# It adds nothing while another writer has reserved the log, nor if the event before is missing:
# a log never has a gap, even if the database is put back under a running server.
_APPEND_ROWS = (
    "INSERT INTO events (session, number, body) "
    "SELECT session, number, body FROM (SELECT {}) AS batch "
    "WHERE (SELECT 1 FROM events WHERE session = batch.session AND number = batch.previous) = 1 "
    "AND (SELECT 1 FROM sessions "
    "WHERE id = batch.session AND reserved_by <> :writer AND reserved_until > :now) IS NULL "
    "ON CONFLICT DO NOTHING"  # an error would put the event in PostgreSQL's log
)
_APPEND = text(
    _APPEND_ROWS.format(
        ":session AS session, :number AS number, :body AS body, :number - 1 AS previous"
    )
)
# The same for the events of several sessions, from JSON rows [session, number, body, previous].
_APPEND_ON_SQLITE = text(
    _APPEND_ROWS.format(
        "json_extract(value, '$[0]') AS session, json_extract(value, '$[1]') AS number, "
        "json_extract(value, '$[2]') AS body, json_extract(value, '$[3]') AS previous "
        "FROM json_each(:rows)"
    )
)
_APPEND_ON_POSTGRESQL = text(
    _APPEND_ROWS.format(
        "value ->> 0 AS session, CAST(value ->> 1 AS bigint) AS number, value ->> 2 AS body, "
        "CAST(value ->> 3 AS bigint) AS previous FROM jsonb_array_elements(CAST(:rows AS jsonb))"
    )
)
# One statement for many rows. An encoded event holds no line break.
_INSERT_LINES = text(
    "INSERT INTO events (session, number, body) "
    "SELECT :session, CAST(:first AS bigint) + place - 1, line "
    "FROM unnest(string_to_array(:lines, chr(10))) WITH ORDINALITY AS batch (line, place)"
)
# The same for SQLite, from a JSON list of strings.
_INSERT_LISTED = text(
    "INSERT INTO events (session, number, body) "
    "SELECT :session, :first + key, value FROM json_each(:lines)"
)


class Overtaken(Exception):
    """The log is no longer as the command saw it. Nothing was kept."""


class StoredJournal:
    """The library's `Journal`. No transaction stays open between two pages of a read."""

    def __init__(
        self, database: Database, session: str, graphs: Callable[[str], Graph], writer: str
    ) -> None:
        """`writer` is a name that no other replica has."""
        self._database = database
        self._session = session
        self._graphs = graphs
        self._writer = writer
        self.events_read = 0
        self._reached = 0  # by catching up, in which an event counts once however often it is read
        self._kept: tuple[str, int] | None = None
        self.on_commit: Callable[[Sequence[Event]], None] = lambda batch: None
        # Each gets an addition and its size: before it is written, and once the session has it.
        self.before_addition: Callable[[Added, int], None] = lambda event, size: None
        self.on_addition: Callable[[Added, int], None] = lambda event, size: None
        self.seen: int | None = None  # during a command, the length of the log as that knows it
        self.admitted: Added | None = None  # which its session holds, though the log does not
        self.held: list[Event] = []  # and so are these, until `commit_held`
        self._holding = False

    @property
    def behind(self) -> bool:
        """Whether its session has applied what the log lacks."""
        return bool(self.admitted or self.held)

    @contextmanager
    def holding(self, length: int) -> Iterator[None]:
        """Within this, events are only `held`. The session reads them as if they were stored."""
        self._holding, self.seen = True, length
        try:
            yield
        finally:
            self._holding, self.seen = False, None

    def length(self) -> int:
        if self._holding and self.held:
            return self.held[-1].number + 1
        ((last,),) = self._database.rows(_LAST, {"session": self._session})
        if last is None:
            raise NotFound("session", self._session)
        return int(last) + 1

    def admit(self, event: Added) -> None:
        """Check an addition that the session will apply before it appends it."""
        self.before_addition(event, len(encode(event)))
        self.admitted = event

    def append(self, events: Sequence[Event]) -> None:
        first = events[0]
        body = encode(first).decode()
        if isinstance(first, Added) and first is not self.admitted:
            self.before_addition(first, len(body))
        if self._holding:
            self.held += events
        else:
            self._write(events, body)
            self.on_commit(events)
        if self.seen:
            self.seen += len(events)
        if isinstance(first, Added):
            self.admitted = None
            self.on_addition(first, len(body))

    def _write(self, events: Sequence[Event], body: str) -> None:
        """`body` is the first event, encoded."""
        first, rest = events[0], events[1:]
        kept, self._kept = self._kept, None
        values = {
            "session": self._session,
            "number": first.number,
            "body": body,
            "writer": self._writer,
            "now": time.time(),
        }

        insert_rest = insertion(self._database, self._session, rest)

        def insert(connection: Connection) -> None:
            if not connection.execute(_APPEND, values).rowcount:
                raise Overtaken
            _note_graphs(connection, self._session, _moves([first]))
            if kept and stored_nodes(connection, kept[0]) != kept[1]:
                raise Overtaken  # an erasure came between the look at that graph and the move
            insert_rest(connection)

        try:
            if not rest and not isinstance(first, GraphSet) and len(body) <= LONG_BYTES:
                if not self._database.write(_APPEND, values):
                    raise Overtaken
            else:
                typical = encode(rest[len(rest) // 2]) if rest else b""
                self._database.transact(insert, len(body) + len(rest) * len(typical))
        except Refused:
            raise Overtaken from None

    def read(self, start: int, stop: int | None = None, step: int | None = None) -> Iterator[Event]:
        """`step` events are read at once. A session reads with no `stop` to catch up."""
        step, catching_up = step or PAGE_EVENTS, stop is None
        stop = self.length() if stop is None else stop
        if self._holding and self.held and stop > (stored := self.held[0].number):
            yield from self.read(start, stored, step)
            yield from self.held[max(start - stored, 0) : stop - stored]
            return
        for first in range(start, stop, step):
            end = min(stop, first + step)
            values = {"session": self._session, "start": first, "stop": end}
            rows = self._database.rows(_RANGE, values)
            if len(rows) < end - first:
                self.length()  # raises if the session was deleted meanwhile
            for number, (body,) in enumerate(rows, first):
                event = decode(body := body or self._body(number))
                self.events_read += not catching_up or number >= self._reached
                if catching_up and number >= self._reached:
                    self._reached = number + 1
                    if isinstance(event, Added):
                        self.on_addition(event, len(body))
                yield event

    def _body(self, number: int) -> str:
        for (body,) in self._database.rows(_ONE, {"session": self._session, "number": number}):
            return str(body)
        raise NotFound("session", self._session)

    def reserve(self, seconds: float) -> bool:
        """Try to keep other writers out for a while, so that a slow command gets its turn.

        It is only for fairness: the order of events never depends on it, nor on any clock.
        """
        now, columns = time.time(), sessions.c
        free = or_(
            columns.reserved_by.is_(None),
            columns.reserved_by == self._writer,
            columns.reserved_until <= now,
        )
        update = sessions.update().where(columns.id == self._session, free)
        values = {"reserved_by": self._writer, "reserved_until": now + seconds}
        return self._database.write(update.values(values)) > 0

    def end_reservation(self) -> None:
        own = sessions.c.id == self._session, sessions.c.reserved_by == self._writer
        self._database.write(sessions.update().where(*own).values(reserved_by=None))

    def graph(self, id: str) -> Graph:
        graph = self._graphs(id)
        # A graph becomes a tombstone only after events that say how to do without it.
        if self.seen and not graph.edges and self.length() != self.seen:
            raise Overtaken
        return graph

    def keep(self, graph: Graph) -> None:
        """Every graph of the service is stored before a session sees it."""
        self._kept = graph.id, len(graph)


def commit_held(database: Database, journals: Sequence[StoredJournal]) -> None:
    """Store what one writer's journals hold, in one transaction. Raises `Overtaken` if one is."""
    if any(_moves(journal.held) for journal in journals):
        if len(journals) > 1:
            raise Overtaken  # a move takes locks of its own, and so shares no transaction
        journals[0]._write(journals[0].held, encode(journals[0].held[0]).decode())
    else:
        _write_together(database, journals)
    for journal in journals:
        events, journal.held = journal.held, []
        journal.on_commit(events)


def _write_together(database: Database, journals: Sequence[StoredJournal]) -> None:
    rows = [
        (journal._session, event.number, encode(event).decode(), journal.held[0].number - 1)
        for journal in journals
        for event in journal.held
    ]
    listed = msgspec.json.encode(rows).decode()
    values = {"rows": listed, "writer": journals[0]._writer, "now": time.time()}
    statement = _APPEND_ON_SQLITE if database.is_sqlite else _APPEND_ON_POSTGRESQL

    def insert(connection: Connection) -> None:
        if len(journals) > 1:
            database.backend.begin_shared(connection)
        try:
            if connection.execute(statement, values).rowcount != len(rows):
                raise Overtaken
        except exc.DBAPIError as error:
            if len(journals) > 1 and database.backend.is_held_up(error.orig or error):
                raise Overtaken from None
            raise

    try:
        database.transact(insert, len(listed) if len(listed) > LONG_BYTES else 0)
    except Refused:
        raise Overtaken from None


def insertion(database: Database, session: str, batch: Sequence[Event]) -> Step:
    """What adds events with consecutive numbers, within a transaction.

    They are encoded here, before it begins, since on SQLite all other writes wait for its end.
    """
    lines = (encode(event) for event in batch)
    return line_insertion(database, session, batch[0].number if batch else 0, lines, _moves(batch))


def line_insertion(
    database: Database, session: str, first: int, lines: Iterable[bytes], moves: Sequence[GraphSet]
) -> Step:
    """The same for encoded events from the number `first` on, among which are the `moves`."""
    statement = _INSERT_LISTED if database.is_sqlite else _INSERT_LINES
    pages, texts = [], map(bytes.decode, lines)
    while page := list(islice(texts, PAGE_EVENTS)):
        joined = msgspec.json.encode(page).decode() if database.is_sqlite else "\n".join(page)
        pages.append({"session": session, "first": first, "lines": joined})
        first += len(page)

    def insert(connection: Connection) -> None:
        for page in pages:
            connection.execute(statement, page)
        _note_graphs(connection, session, moves)

    return insert


def _moves(batch: Sequence[Event]) -> list[GraphSet]:
    return [event for event in batch if isinstance(event, GraphSet)]


def _note_graphs(connection: Connection, session: str, moves: Sequence[GraphSet]) -> None:
    for event in moves:
        # For a hidden graph this is NULL, which is refused as a missing graph would be.
        graph = select(graphs.c.id).where(graphs.c.id == event.graph, SHOWN).scalar_subquery()
        row = {"session": session, "number": event.number, "graph": graph}
        connection.execute(graph_uses.insert().values(row))
        if stored_nodes(connection, event.graph) is None:  # it was deleted while that waited
            raise Refused
