"""The store, on SQLite, on PostgreSQL and through PgBouncer alike."""

import io

import numpy as np
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import func, select, text

from cutwise import CutwiseError, Graph
from cutwise.graph import dump_graph, load_graph
from cutwise.log.events import Labelled
from cutwise.session.settings import Settings
from cutwise_service.errors import CannotStart, NotFound
from cutwise_service.store import chunks, tables
from cutwise_service.store.database import Database
from cutwise_service.store.graphs import GraphStore
from cutwise_service.store.journal import Overtaken, StoredJournal
from cutwise_service.store.migrate import migrate
from cutwise_service.store.sessions import SessionStore

GRAPH = Graph.from_edges([("a", "a\0", 0.1), ("a\0", "é𝄞", -1e-300), ("a", "a")], nodes=["alone"])
SETTINGS = Settings.of(seed=2**64 - 1)


@pytest.fixture
def db(database):
    opened = Database(database)
    migrate(opened, lambda connection: None)
    yield opened
    opened.close()


@pytest.fixture
def session(db):
    GraphStore(db).add(GRAPH, None)
    return SessionStore(db).add(SETTINGS, SETTINGS.on(GRAPH, 0, 1.5)).id


def journal(db, session, writer="one"):
    return StoredJournal(db, session, GraphStore(db).load, writer)


def labels(*numbers, node="a\0"):
    return [
        Labelled(number=n, time=0.1, node=node, label="1", prediction=None, credit=None, slack=0.0)
        for n in numbers
    ]


def count(db, table):
    return db.rows(select(func.count()).select_from(table))[0][0]


def test_the_migrations_make_the_tables_that_the_code_expects(db):
    with db.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []


def test_a_database_of_a_later_release_is_left_alone(db):
    db.write(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(CannotStart, match="Upgrade Cutwise"):
        migrate(db, lambda connection: None)


def test_a_migration_that_fails_leaves_nothing_behind(database):
    db, seeded = Database(database), []
    with pytest.raises(ZeroDivisionError):
        migrate(db, lambda connection: 1 / 0)
    migrate(db, seeded.append)
    migrate(db, seeded.append)
    assert len(seeded) == 1
    db.close()


def test_a_graph_comes_back_exactly_from_many_chunks(db, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 100)
    store = GraphStore(db)
    store.add(GRAPH, "a name")
    assert count(db, tables.graph_chunks) > 10
    loaded = store.load(GRAPH.id)
    assert (loaded.id, loaded.nodes, loaded.notes) == (GRAPH.id, GRAPH.nodes, GRAPH.notes)
    assert np.array_equal(loaded.adjacency().toarray(), GRAPH.adjacency().toarray())
    store.delete(GRAPH.id)
    assert count(db, tables.graph_chunks) == 0


def test_a_graph_that_is_damaged_pickled_or_newer_is_not_loaded():
    data = dump_graph(GRAPH)
    with pytest.raises(CutwiseError, match="damaged"):
        load_graph(data.replace(b"alone", b"alive"), "g")
    for change, words in [({"nodes": np.array([{}])}, "damaged"), ({"format": 99}, "upgrade")]:
        buffer = io.BytesIO()
        np.savez(buffer, **{**np.load(io.BytesIO(data)), **change})
        with pytest.raises(CutwiseError, match=words):
            load_graph(buffer.getvalue(), "g")


def test_events_and_settings_come_back_exactly(db, session):
    log = journal(db, session)
    log.append(labels(1))
    log.append(labels(2, 3, 4, node='\n\\"é\0\u2028'))
    assert list(log.read(1, 2)) == labels(1)
    assert list(log.read(2)) == labels(2, 3, 4, node='\n\\"é\0\u2028')
    record = SessionStore(db).record(session)
    assert (record.settings, record.setup, record.events) == (SETTINGS, next(log.read(0)), 5)


@pytest.mark.parametrize("numbers", [(1,), (1, 2), (2, 2), (3,), (3, 4)])
def test_a_batch_that_would_repeat_a_number_or_leave_a_gap_is_not_kept(db, session, numbers):
    log = journal(db, session)
    log.append(labels(1))
    batch = labels(*numbers, node="a")
    with pytest.raises(Overtaken):
        log.append(batch)
    assert list(log.read(1)) == labels(1)


def test_a_reservation_keeps_other_writers_out_until_it_ends_or_runs_out(db, session):
    ours, theirs = journal(db, session), journal(db, session, "two")
    assert ours.reserve(3600)
    assert not theirs.reserve(3600)
    theirs.end_reservation()
    with pytest.raises(Overtaken):
        theirs.append(labels(1))
    ours.append(labels(1))
    ours.end_reservation()
    theirs.append(labels(2))
    assert ours.reserve(-1)
    theirs.append(labels(3))


def test_deleting_a_session_deletes_all_of_it(db, session):
    store, log = SessionStore(db), journal(db, session)
    store.save_snapshot(session, b"old")
    store.save_snapshot(session, b"new")
    assert store.snapshot(session) == b"new"
    store.delete(session)
    store.save_snapshot(session, b"late")
    with pytest.raises(Overtaken):
        log.append(labels(1))
    with pytest.raises(NotFound):
        list(log.read(0, 1))
    for table in (tables.events, tables.snapshot_chunks, tables.graph_uses):
        assert count(db, table) == 0


def test_postgresql_packs_chunks_with_lz4_where_it_can(db, session):
    methods = text("SELECT enumvals FROM pg_settings WHERE name = 'default_toast_compression'")
    if db.is_sqlite or db.rows(methods) != [(["pglz", "lz4"],)]:
        pytest.skip("This database has no LZ4.")
    SessionStore(db).save_snapshot(session, b"long" * 10_000)
    assert db.rows(text("SELECT pg_column_compression(data) FROM snapshot_chunks")) == [("lz4",)]
    assert db.rows(text("SHOW default_toast_compression")) == [("pglz",)]


def test_no_session_starts_on_a_graph_that_was_just_deleted(db):
    with pytest.raises(NotFound):
        SessionStore(db).add(SETTINGS, SETTINGS.on(GRAPH, 0, 0.0))
    assert count(db, tables.sessions) == 0
