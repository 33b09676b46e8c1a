"""Stored sessions: their settings and snapshots. `journal` has their events."""

import secrets
from dataclasses import dataclass
from typing import Any, cast

import msgspec
from sqlalchemy import Connection, Row, func, select

from cutwise.log import GraphSet, decode
from cutwise.session import Settings
from cutwise_service.errors import NotFound
from cutwise_service.store import chunks
from cutwise_service.store.database import Database, Refused
from cutwise_service.store.journal import insert_events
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
            insert_events(connection, id, [setup])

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
        self._database.erase(sessions.delete().where(sessions.c.id == id))

    def snapshot(self, id: str) -> bytes | None:
        return chunks.read(self._database, snapshot_chunks, id) or None

    def save_snapshot(self, id: str, data: bytes) -> None:
        """Replace the snapshot, unless another replica is doing so or the session is gone."""
        own = select(sessions.c.id).where(sessions.c.id == id)

        def replace(connection: Connection) -> None:
            if connection.scalar(own.with_for_update(key_share=True, skip_locked=True)):
                connection.execute(snapshot_chunks.delete().where(snapshot_chunks.c.owner == id))
                chunks.write(connection, snapshot_chunks, id, data)

        self._database.transact(replace, len(data))


def _record(row: Row[Any]) -> SessionRecord:
    settings = msgspec.json.decode(row.settings, type=Settings)
    setup = cast(GraphSet, decode(row.setup))
    return SessionRecord(row.id, row.created, settings, setup, row.last + 1)
