"""Stored sessions: their settings and snapshots. `journal` has their events."""

import secrets
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, cast

import msgspec
from sqlalchemy import Connection, Row, func, select

from cutwise.log import GraphSet, decode
from cutwise.session import Settings
from cutwise_service.errors import NotFound
from cutwise_service.store import chunks
from cutwise_service.store.database import Database, Refused, nothing
from cutwise_service.store.journal import insertion
from cutwise_service.store.tables import ID, events, graph_uses, sessions, snapshot_chunks

_LAST_MOVE = (
    select(func.max(graph_uses.c.number))
    .where(graph_uses.c.session == sessions.c.id)
    .correlate(sessions)
    .scalar_subquery()
)
_OWN_EVENTS = events.c.session == sessions.c.id
_RECORDS = select(
    sessions,
    select(events.c.body).where(_OWN_EVENTS, events.c.number == _LAST_MOVE).label("setup"),
    select(func.max(events.c.number)).where(_OWN_EVENTS).label("last"),
)


@dataclass(frozen=True)
class SessionRecord:
    """What is known of a session without reading its log. `setup` names its current graph."""

    id: str
    created: float
    settings: Settings
    setup: GraphSet
    events: int


class SessionStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, settings: Settings, setup: GraphSet) -> SessionRecord:
        id = secrets.token_hex(8)
        row = {"id": id, "created": setup.time, "settings": msgspec.json.encode(settings).decode()}

        def insert(connection: Connection) -> None:
            connection.execute(sessions.insert(), row)
            insertion(self._database, id, [setup])(connection)

        try:
            self._database.transact(insert)
        except Refused:
            raise NotFound("graph", setup.graph) from None
        return SessionRecord(id, setup.time, settings, setup, 1)

    def record(self, id: str) -> SessionRecord:
        if ID.fullmatch(id):
            for row in self._database.rows(_RECORDS.where(sessions.c.id == id)):
                return _record(row)
        raise NotFound("session", id)

    def page(self, after: int, limit: int) -> list[tuple[int, SessionRecord]]:
        """Sessions in the order in which they came, each with its serial number."""
        query = _RECORDS.where(sessions.c.serial > after).order_by(sessions.c.serial).limit(limit)
        return [(row.serial, _record(row)) for row in self._database.rows(query)]

    def delete(self, id: str) -> None:
        self.record(id)
        own = sessions.c.id == id
        # The session before its chunks, as in `save_snapshot`, or the two could deadlock.
        lock = select(sessions.c.id).where(own).with_for_update()
        steps = chunks.deletions(self._database, snapshot_chunks, id)
        self._database.erase(sessions.delete().where(own), lambda c: c.scalar(lock), steps)

    def snapshot(self, id: str) -> bytes | None:
        return chunks.read(self._database, snapshot_chunks, id) or None

    def save_snapshot(self, id: str, data: bytes) -> None:
        """Replace the snapshot, unless another replica is doing so or the session is gone.

        One that is replaced in part fails its checksum, and the log is read instead.
        """
        own = select(sessions.c.id).where(sessions.c.id == id)

        def claim(connection: Connection) -> None:
            if not connection.scalar(own.with_for_update(key_share=True, skip_locked=True)):
                raise Refused

        with suppress(Refused):
            steps = chunks.writes(snapshot_chunks, id, data)
            self._database.in_steps(claim, steps, nothing, len(data))


def _record(row: Row[Any]) -> SessionRecord:
    settings = msgspec.json.decode(row.settings, type=Settings)
    setup = cast(GraphSet, decode(row.setup))
    return SessionRecord(row.id, row.created, settings, setup, row.last + 1)
