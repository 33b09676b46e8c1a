"""Which sessions' logs name a graph, and what is left of one that is deleted while some do."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Select, select

from cutwise.graph import Graph, dump_graph
from cutwise_service.store.database import Database, Refused
from cutwise_service.store.graphs import lock_graph, replace_graph, stored_nodes, summarise
from cutwise_service.store.tables import fits, graph_uses, graphs, sessions

Use = tuple[str, int, int]  # a session, the number of its event, and its `erased_at`


class UseStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def of(self, graph: str) -> list[Use]:
        return [tuple(row) for row in self._database.rows(_uses(graph))]

    def by(self, session: str) -> dict[str, bool]:
        """The graphs that a session's log names, and for each whether it is a tombstone."""
        query = select(graphs.c.id, graphs.c.tombstone).join(graph_uses)
        rows = self._database.rows(query.where(graph_uses.c.session == session))
        return {row.id: row.tombstone for row in rows}

    def leave_tombstone(self, ids: Graph, nodes: int, uses: Sequence[Use]) -> None:
        """Put `ids` in the place of the graph with its id.

        Raises `Refused` unless that still has so many `nodes`, and just these `uses`.
        """
        summary, data, backend = summarise(ids, None), dump_graph(ids), self._database.backend

        def write(connection: Connection) -> None:
            backend.begin_long(connection)
            lock_graph(connection, ids.id)
            now = [tuple(row) for row in connection.execute(_uses(ids.id))]
            if stored_nodes(connection, ids.id) != nodes or now != uses:
                raise Refused
            replace_graph(connection, summary, data, tombstone=True)
            # Models that were fitted on the graph hold some of its values.
            users = select(graph_uses.c.session).where(graph_uses.c.graph == ids.id)
            connection.execute(fits.delete().where(fits.c.session.in_(users)))
            backend.note_deletion(connection)

        self._database.transact(write)
        backend.tidy()


def _uses(graph: str) -> Select[Any]:
    own = graph_uses.c.session, graph_uses.c.number
    query = select(*own, sessions.c.erased_at).join_from(graph_uses, sessions)
    return query.where(graph_uses.c.graph == graph).order_by(*own)
