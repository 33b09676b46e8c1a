"""Stored graphs."""

from dataclasses import dataclass, field
from functools import partial

import msgspec
from sqlalchemy import Connection, select

from cutwise import Conflict, Graph
from cutwise.graph import ColumnSummary, dump_graph, graph_facts, load_graph
from cutwise_service.errors import NotFound
from cutwise_service.store import chunks
from cutwise_service.store.database import Database, Refused
from cutwise_service.store.tables import ID, graph_chunks, graph_uses, graphs


@dataclass(frozen=True)
class GraphSummary:
    """A graph's counts; `notes` tell what was merged or dropped to make it.

    `columns` tells how each attribute was taken, and `relations` counts the edges by kind and
    direction. `evidence_bytes` is the memory of both.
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


def summarise(graph: Graph, name: str | None) -> GraphSummary:
    return GraphSummary(name=name, **graph_facts(graph))


def insert_graph(connection: Connection, summary: GraphSummary, data: bytes) -> None:
    row = {"id": summary.id, "summary": msgspec.json.encode(summary).decode()}
    connection.execute(graphs.insert(), row)
    chunks.write(connection, graph_chunks, summary.id, data)


class GraphStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, graph: Graph, name: str | None) -> GraphSummary:
        return self.insert(summarise(graph, name), dump_graph(graph))

    def insert(self, summary: GraphSummary, data: bytes) -> GraphSummary:
        self._database.transact(partial(insert_graph, summary=summary, data=data), len(data))
        return summary

    def summary(self, id: str) -> GraphSummary:
        if ID.fullmatch(id):
            for row in self._database.rows(select(graphs.c.summary).where(graphs.c.id == id)):
                return msgspec.json.decode(row.summary, type=GraphSummary)
        raise NotFound("graph", id)

    def page(self, after: int, limit: int) -> list[tuple[int, GraphSummary]]:
        """Graphs in the order in which they came, each with its serial number."""
        query = select(graphs).where(graphs.c.serial > after).order_by(graphs.c.serial).limit(limit)
        return [
            (row.serial, msgspec.json.decode(row.summary, type=GraphSummary))
            for row in self._database.rows(query)
        ]

    def load(self, id: str) -> Graph:
        return load_graph(self.data(id), id)

    def data(self, id: str) -> bytes:
        data = chunks.read(self._database, graph_chunks, id)
        if not data:
            raise NotFound("graph", id)
        return data

    def delete(self, id: str) -> None:
        self.summary(id)
        try:
            self._database.erase(graphs.delete().where(graphs.c.id == id))
        except Refused:
            users = select(graph_uses.c.session).where(graph_uses.c.graph == id).distinct()
            named = ", ".join(row.session for row in self._database.rows(users.limit(5)))
            raise Conflict(
                f"The graph {id} is in use by sessions that are on it or have moved from it, "
                f"such as {named}. Delete those first."
            ) from None
