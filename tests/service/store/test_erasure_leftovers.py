"""What an erasure used to leave behind, in new databases and in those of earlier releases."""

from contextlib import closing

from alembic import command
from sqlalchemy import select, text

from cutwise import Graph, Session
from cutwise.log import decode, encode
from cutwise_service.store import migrate, tables
from cutwise_service.store.database import Database

KEY = "5e" * 16


def fill_third_schema(database, body):
    """Enough rows for ANALYZE to keep some, with the same text in every column that takes any."""

    def fill(connection):
        config = migrate._config()
        config.attributes["connection"] = connection
        command.upgrade(config, "0003")
        for erased_at, id in enumerate("ab"):
            for table, row in [
                (tables.graphs, {"id": id, "summary": body}),
                (
                    tables.sessions,
                    {"id": id, "created": 0, "settings": body, "erased_at": erased_at},
                ),
                (tables.events, {"session": id, "number": 1, "body": body}),
                (tables.graph_chunks, {"owner": id, "part": 0, "data": body.encode()}),
                (tables.snapshot_chunks, {"owner": id, "part": 0, "data": body.encode()}),
            ]:
                connection.execute(table.insert(), row)

    database.transact(fill)


def test_postgresql_keeps_no_value_in_its_statistics(postgres):
    holding = text(
        "SELECT tablename FROM pg_stats WHERE schemaname = current_schema() "
        "AND pg_stats::text ~ ('zq-' || '|' || encode('zq-', 'hex'))"
    )
    analyse = text(f"ANALYZE {', '.join(tables.metadata.tables.keys() - {'fits'})}")  # it is newer
    with closing(Database(postgres.new_schema())) as database:
        fill_third_schema(database, "zq-person")
        database.write(analyse)
        assert len(database.rows(holding)) == 5
        migrate.migrate(database, lambda connection: None)
        assert database.rows(holding) == []
        database.write(analyse)
        assert database.rows(holding) == []


def test_an_upgrade_forgets_the_keys_that_earlier_erasures_left(database):
    session = Session(Graph.from_edges([("a", "b")]))
    session.add([("é", "a", 0.1)])
    (added,) = session.events(1)
    start = encode(added).decode().partition(',"key"')[0]
    with closing(Database(database)) as db:
        fill_third_schema(db, f'{start},"key":"{KEY}","digest":null}}')
        migrate.migrate(db, lambda connection: None)
        events = dict(db.rows(select(tables.events.c.session, tables.events.c.body)))
        assert (KEY in events["a"], KEY in events["b"], decode(events["b"])) == (True, False, added)
        assert db.rows(select(tables.snapshot_chunks.c.owner)) == [("a",)]
