"""Stored graphs."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count

import msgspec
from sqlalchemy import ColumnElement, Connection, exists, select

from cutwise.graph import ColumnSummary, Graph, dump_graph, graph_bytes, graph_facts, load_graph
from cutwise_service.errors import NotFound, Unavailable
from cutwise_service.settings import MAPPED_BYTES
from cutwise_service.store import chunks
from cutwise_service.store.database import Database, DatabaseFailed, Refused, Step, step, together
from cutwise_service.store.packing import Data, packed
from cutwise_service.store.tables import (
    HIDDEN,
    ID,
    SHOWN,
    SPARE,
    WHOLE,
    graph_chunks,
    graph_uses,
    graphs,
)


@dataclass(frozen=True)
class GraphSummary:
    """A graph's counts; `notes` tell what was merged or dropped to make it.

    `columns` tells how each attribute was taken, and `relations` counts the edges by kind and
    direction. `evidence_bytes` is the memory of both, and of the edges' times.
    """

    id: str
    name: str | None
    nodes: int
    edges: int
    components: int
    signed: bool
    notes: tuple[str, ...]
    directed: bool = False
    columns: tuple[ColumnSummary, ...] = ()
    relations: dict[str, int] = field(default_factory=dict)
    evidence_bytes: int = 0

    @property
    def size(self) -> int:
        """The memory of the graph once it is loaded."""
        return graph_bytes(self.nodes, self.edges, self.evidence_bytes)


def summarise(graph: Graph, name: str | None) -> GraphSummary:
    return GraphSummary(name=name, **graph_facts(graph))


def insert_graph(
    connection: Connection, summary: GraphSummary, data: Data, tombstone: bool = False
) -> None:
    before, steps, after = _insertion(summary, data, tombstone)
    together(before, *steps, after)(connection)


def replace_graph(
    connection: Connection, summary: GraphSummary, data: Data, tombstone: bool
) -> None:
    together(*chunks.writes(graph_chunks, summary.id, data))(connection)
    values = {"summary": msgspec.json.encode(summary).decode(), "tombstone": tombstone}
    connection.execute(graphs.update().where(graphs.c.id == summary.id).values(values))


def lock_graph(connection: Connection, id: str) -> None:
    """It holds up a session that would start on the graph, or move to it."""
    connection.execute(select(graphs.c.id).where(graphs.c.id == id).with_for_update())


def stored_nodes(connection: Connection, id: str, tombstone: bool = False) -> int | None:
    """A graph's number of nodes. Only an erasure changes a graph, so this is also its version."""
    text = connection.scalar(select(graphs.c.summary).where(_named(id, tombstone)))
    return msgspec.json.decode(text, type=GraphSummary).nodes if text else None


def _named(id: str, tombstone: bool) -> ColumnElement[bool]:
    return (graphs.c.id == id) & WHOLE & (graphs.c.tombstone == tombstone)


def _insertion(
    summary: GraphSummary, data: Data, tombstone: bool = False
) -> tuple[Step, list[Step], Step]:
    id, text = summary.id, msgspec.json.encode(summary).decode()
    return (
        step(graphs.insert().values(id=id, summary=HIDDEN)),
        chunks.writes(graph_chunks, id, data),
        step(graphs.update().where(graphs.c.id == id).values(summary=text, tombstone=tombstone)),
    )


class GraphStore:
    def __init__(self, database: Database, mapped_bytes: int = MAPPED_BYTES) -> None:
        self._database, self.mapped_bytes = database, mapped_bytes

    def add(self, graph: Graph, name: str | None) -> GraphSummary:
        return self.insert(summarise(graph, name), packed(graph, self.mapped_bytes))

    def insert(self, summary: GraphSummary, data: Data) -> GraphSummary:
        """Raises `Refused` if there is a graph with that id."""
        own = select(graphs.c.id).where(graphs.c.id == summary.id)
        try:
            self._database.in_steps(*_insertion(summary, data), len(data))
        except Refused:
            if self._database.rows(own):
                raise
            raise Unavailable(
                "Another server started on this database, and took the unfinished graph for a "
                "leftover. Send it again."
            ) from None
        except DatabaseFailed:
            with suppress(DatabaseFailed):  # the next start then does it
                if self._database.is_sqlite and self._database.rows(own.where(~WHOLE)):
                    self._erase(summary.id)
            raise
        return summary

    def summary(self, id: str, tombstone: bool = False) -> GraphSummary:
        if ID.fullmatch(id):
            query = select(graphs.c.summary).where(_named(id, tombstone))
            for row in self._database.rows(query):
                return msgspec.json.decode(row.summary, type=GraphSummary)
        raise NotFound("graph", id)

    def page(self, after: int, limit: int) -> list[tuple[int, GraphSummary]]:
        """Graphs in the order in which they came, each with its serial number."""
        query = select(graphs).where(graphs.c.serial > after, SHOWN).order_by(graphs.c.serial)
        return [
            (row.serial, msgspec.json.decode(row.summary, type=GraphSummary))
            for row in self._database.rows(query.limit(limit))
        ]

    def load(self, id: str, tombstone: bool = False) -> Graph:
        return load_graph(self.data(id, tombstone), id)

    def data(self, id: str, tombstone: bool = False) -> bytes:
        there = exists().where(_named(id, tombstone))
        if ID.fullmatch(id) and (data := chunks.read(self._database, graph_chunks, id, there)):
            return data
        raise NotFound("graph", id)

    def pieces(self, id: str) -> Iterator[bytes]:
        """The data a chunk at a time. They belong together if `fingerprint` stays the same."""
        for part in count():
            own = (graph_chunks.c.owner == id) & (graph_chunks.c.part == part)
            if not (rows := self._database.rows(select(graph_chunks.c.data).where(own))):
                return
            yield rows[0].data

    def fingerprint(self, id: str) -> str:
        """Of the data's end, where both stored forms list the checksums of their parts."""
        own = graph_chunks.c.owner == id, exists().where(_named(id, False))
        query = select(graph_chunks.c.data).where(*own).order_by(graph_chunks.c.part.desc())
        if not (rows := self._database.rows(query.limit(2))):
            raise NotFound("graph", id)
        return hashlib.blake2b(b"".join(row.data for row in rows), digest_size=16).hexdigest()

    def delete(self, id: str) -> None:
        """Raises `Refused` if a session is on it, or has been."""
        self.summary(id)
        self._erase(id)

    def delete_spare(self) -> None:
        """Delete the tombstones that no log names any more."""
        for (id,) in self._database.rows(select(graphs.c.id).where(SPARE)):
            self._erase(id)

    def refill(self, graph: Graph, name: str) -> None:
        """Put the whole graph in place of its tombstone."""
        summary, data = summarise(graph, name), dump_graph(graph)

        def write(connection: Connection) -> None:
            lock_graph(connection, graph.id)
            if stored_nodes(connection, graph.id, tombstone=True):
                replace_graph(connection, summary, data, tombstone=False)

        self._database.transact(write)

    def _erase(self, id: str) -> None:
        own = graphs.c.id == id

        def hide(connection: Connection) -> None:
            if connection.scalar(select(exists().where(graph_uses.c.graph == id))):
                raise Refused
            connection.execute(graphs.update().where(own).values(summary=HIDDEN))

        steps = chunks.deletions(self._database, graph_chunks, id)
        self._database.erase(graphs.delete().where(own), hide, steps)
