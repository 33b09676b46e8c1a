"""Stored sessions: their settings and snapshots. `journal` has their events."""

import secrets
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, cast

import msgspec
from sqlalchemy import Connection, Row, Select, func, or_, select

from cutwise.log import GraphSet, decode, encode
from cutwise.session import Settings
from cutwise_service.errors import NotFound
from cutwise_service.store import chunks
from cutwise_service.store.database import Database, Refused, nothing
from cutwise_service.store.journal import line_insertion
from cutwise_service.store.tables import ID, events, graph_uses, sessions, snapshot_chunks

_SLOT_PARTS = 1 << 24
_SNAPSHOT_CHUNK_BYTES = 1 << 19  # on SQLite, a request's commit may wait for one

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
    erased_at: int = 0

    @property
    def classes(self) -> tuple[str, ...]:
        return (*self.settings.classes, *self.setup.added_classes)


class SessionStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, settings: Settings, setup: GraphSet, prefix: str | None = None) -> SessionRecord:
        return self.add_log(settings, [encode(setup)], [setup], prefix)

    def add_log(
        self,
        settings: Settings,
        lines: Sequence[bytes],
        setups: Sequence[GraphSet],
        prefix: str | None = None,
    ) -> SessionRecord:
        """A session with these encoded events, among which are the `setups`.

        Its id begins with the hexadecimal `prefix`. If one does already, that is given instead.
        """
        id, created = (prefix or "") + secrets.token_hex(8), setups[0].time
        row = {
            "id": id,
            "created": created,
            "settings": msgspec.json.encode(settings.stored()).decode(),
        }
        insert_events = line_insertion(self._database, id, 0, lines, setups)

        def insert(connection: Connection) -> SessionRecord:
            if prefix and (earlier := self._beginning_with(connection, prefix)):
                return earlier
            connection.execute(sessions.insert(), row)
            insert_events(connection)
            return SessionRecord(id, created, settings, setups[-1], len(lines))

        try:
            return self._database.transact(insert, sum(map(len, lines[1:])))
        except Refused:
            raise NotFound("graph", setups[-1].graph) from None

    def _beginning_with(self, connection: Connection, prefix: str) -> SessionRecord | None:
        """Until the transaction ends, no other makes a session with this prefix."""
        if not self._database.is_sqlite:  # where the transaction is itself the lock
            connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({int(prefix[:15], 16)})")
        row = connection.execute(_RECORDS.where(sessions.c.id.startswith(prefix))).first()
        return _record(row) if row else None

    def rename(self, id: str, name: str | None) -> SessionRecord:
        text = msgspec.json.encode(self.record(id).settings.named(name).stored()).decode()
        self._database.write(sessions.update().where(sessions.c.id == id).values(settings=text))
        return self.record(id)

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
        first, part = _first_part(id).scalar_subquery(), snapshot_chunks.c.part
        within = part >= first, part < first + _SLOT_PARTS
        return chunks.read(self._database, snapshot_chunks, id, *within) or None

    def save_snapshot(
        self, id: str, data: bytes, erased_at: int = 0, moved: bool = False, rest: float = 0
    ) -> None:
        """Replace the snapshot, unless another replica is doing so, the session is gone, or it has
        had another erasure than the one at `erased_at`.

        The chunks go to the other of two slots, and the first of them last, as the old first goes.
        So a kill leaves the old snapshot whole. One that two servers have mixed fails its checksum.
        The old one's other chunks are written over next time. If the session has `moved`, they go
        at once, since they may hold parts of a graph that is about to be deleted.
        """
        own = select(sessions.c.id).where(sessions.c.id == id, sessions.c.erased_at == erased_at)
        ((old,),) = self._database.rows(_first_part(id))
        new, columns = _SLOT_PARTS * (old == 0), snapshot_chunks.c
        starts = range(0, len(data), min(chunks.CHUNK_BYTES, _SNAPSHOT_CHUNK_BYTES))

        def write(place: int, connection: Connection) -> None:
            if not connection.scalar(own.with_for_update(key_share=True, skip_locked=True)):
                raise Refused
            gone = columns.part == new + place
            if not place:
                beyond = columns.part.between(new + len(starts), new + _SLOT_PARTS - 1)
                other = _SLOT_PARTS - new
                gone = or_(
                    gone, beyond, columns.part.between(other, other + moved * (_SLOT_PARTS - 1))
                )
            connection.execute(snapshot_chunks.delete().where(columns.owner == id, gone))
            chunk = data[starts[place] : starts[place] + starts.step]
            connection.execute(
                snapshot_chunks.insert(), {"owner": id, "part": new + place, "data": chunk}
            )

        with suppress(Refused):
            steps = [partial(write, place) for place in (*range(1, len(starts)), 0)]
            self._database.in_steps(nothing, steps, nothing, len(data), rest)


def _first_part(id: str) -> Select[tuple[int]]:
    """That of the slot with a whole snapshot, or NULL."""
    columns = snapshot_chunks.c
    return select(func.max(columns.part)).where(
        columns.owner == id, columns.part.in_((0, _SLOT_PARTS))
    )


def _record(row: Row[Any]) -> SessionRecord:
    settings = msgspec.json.decode(row.settings, type=Settings)
    setup = cast(GraphSet, decode(row.setup))
    return SessionRecord(row.id, row.created, settings, setup, row.last + 1, row.erased_at)
