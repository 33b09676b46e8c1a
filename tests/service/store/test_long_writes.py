"""SQLite has one writer, so a long write goes in steps, and others write in between."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext

import pytest
from sqlalchemy import event, exc, select

from cutwise import Graph, Session
from cutwise.graph import dump_graph
from cutwise.session import snapshot
from cutwise_service.errors import NotFound, Unavailable
from cutwise_service.runtime import sessions
from cutwise_service.store import chunks, tables
from cutwise_service.store import journal as journal_module
from cutwise_service.store.database import DatabaseFailed, Refused, nothing
from cutwise_service.store.fair_lock import FairLock
from cutwise_service.store.graphs import GraphStore
from cutwise_service.store.sessions import SessionStore
from tests.service.api import metric, new_session, ok, until
from tests.service.store.test_sqlite_files import on_disk, opened
from tests.service.store.test_store import GRAPH, SETTINGS, count, journal, labels
from tests.service.waiting import eventually

LONG = Graph.from_edges([(f"patient-{i}", f"patient-{i + 1}") for i in range(100)])


class Killed(BaseException):
    pass


@pytest.fixture
def db(tmp_path, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 1000)
    with closing(opened(tmp_path)) as database:
        yield database


@pytest.fixture
def session(db):
    GraphStore(db).add(GRAPH, None)
    return SessionStore(db).add(SETTINGS, SETTINGS.on(GRAPH, 0, 1.5)).id


def midway(database, act):
    """Call `act` once, when the next write has committed two transactions and wants a third."""
    database._long_writes = nullcontext()  # `act` runs in that write's thread
    transact, calls = database.transact, []

    def counted(*arguments):
        calls.append(None)
        if len(calls) == 3:
            act()
        return transact(*arguments)

    database.transact = counted


def raising(error):
    def act():
        raise error

    return act


@pytest.fixture(params=["upload", "deletion"])
def long_write(request, db):
    if request.param == "upload":
        return lambda: GraphStore(db).add(LONG, None)
    GraphStore(db).add(LONG, None)
    return lambda: GraphStore(db).delete(LONG.id)


def test_the_lock_goes_to_those_who_wait_before_it_goes_back():
    lock, order = FairLock(), []

    def take(name):
        with lock:
            order.append(name)

    with ThreadPoolExecutor(3) as pool:
        with lock:
            for name in range(3):
                pool.submit(take, name)
                eventually(lambda name=name: len(lock) == name + 2, 30)
        take("again")
    assert order == [0, 1, 2, "again"]


def test_a_short_write_waits_for_one_step_however_many_long_ones_there_are(db):
    order = []
    long = [lambda connection: order.append("long")] * 2
    with ThreadPoolExecutor(4) as pool, db.backend.writer:
        for _ in range(3):
            pool.submit(db.in_steps, nothing, long, nothing)
        eventually(lambda: (len(db._long_writes), len(db.backend.writer)) == (3, 2), 30)
        pool.submit(db.transact, lambda connection: order.append("short"))
        eventually(lambda: len(db.backend.writer) == 3, 30)
    assert order == ["long", "short", *["long"] * 5]


def test_midway_a_label_is_stored_and_the_graph_is_nowhere(db, session, long_write):
    store = GraphStore(db)

    def look():
        journal(db, session).append(labels(1))
        assert count(db, tables.graphs) == 2
        assert [summary.id for _, summary in store.page(0, 10)] == [GRAPH.id]
        for use in (store.summary, store.data, store.delete):
            with pytest.raises(NotFound):
                use(LONG.id)
        with pytest.raises(NotFound):
            SessionStore(db).add(SETTINGS, SETTINGS.on(LONG, 0, 0.0))

    midway(db, look)
    long_write()
    assert journal(db, session).length() == 2


def test_what_a_kill_left_goes_at_the_next_start(db, tmp_path, long_write):
    midway(db, raising(Killed))
    with pytest.raises(Killed):
        long_write()
    assert b"patient-" in on_disk(tmp_path)
    opened(tmp_path).close()
    assert b"patient-" not in on_disk(tmp_path)
    assert count(db, tables.graphs) == 0


def test_an_upload_that_fails_midway_leaves_nothing(db, tmp_path):
    midway(db, raising(DatabaseFailed("the disk is full")))
    with pytest.raises(DatabaseFailed):
        GraphStore(db).add(LONG, None)
    assert b"patient-" not in on_disk(tmp_path)


def test_an_upload_that_another_server_cleared_away_can_be_sent_again(db, tmp_path):
    midway(db, lambda: opened(tmp_path).close())
    with pytest.raises(Unavailable, match="Send it again"):
        GraphStore(db).add(LONG, None)
    GraphStore(db).add(LONG, None)
    assert GraphStore(db).load(LONG.id).nodes == LONG.nodes


def test_a_graph_in_use_loses_no_chunk(db, session):
    data = GraphStore(db).data(GRAPH.id)
    with pytest.raises(Refused):
        GraphStore(db).delete(GRAPH.id)
    assert GraphStore(db).data(GRAPH.id) == data
    assert len(data) > chunks.CHUNK_BYTES


def test_a_snapshot_is_replaced_in_steps_by_a_shorter_one(db, session):
    store = SessionStore(db)
    store.save_snapshot(session, dump_graph(LONG) * 2)
    midway(db, lambda: journal(db, session).append(labels(1)))
    store.save_snapshot(session, b"new" * 1100)
    assert store.snapshot(session) == b"new" * 1100
    assert journal(db, session).length() == 2


def test_a_snapshot_stays_whole_until_the_next_one_is(db, session, monkeypatch):
    store, in_steps = SessionStore(db), db.in_steps
    for old, new in (b"a" * 5000, b"b" * 2500), (b"c" * 1500, b"d" * 3500), (b"e" * 9, b"f" * 9):
        store.save_snapshot(session, old)
        with monkeypatch.context() as killed:
            killed.setattr(db, "in_steps", lambda a, steps, *b: in_steps(a, steps[:-1], *b))
            store.save_snapshot(session, b"x" * 6000)
        assert store.snapshot(session) == old
        store.save_snapshot(session, new)
        assert store.snapshot(session) == new
    store.save_snapshot(session, b"g" * 2500)
    store.save_snapshot(session, b"h", moved=True)
    assert db.rows(select(tables.snapshot_chunks.c.data)) == [(b"h",)]


def test_a_large_snapshot_is_written_while_its_session_goes_on(start, monkeypatch):
    opened = threading.Event()
    monkeypatch.setattr(sessions, "LARGE_SNAPSHOT_BYTES", -1)
    dump = snapshot.Captured.dump
    monkeypatch.setattr(snapshot.Captured, "dump", lambda x, _: dump(x, lambda: opened.wait(60)))
    monkeypatch.setattr(snapshot, "_PIECE_ITEMS", 2)
    session = new_session(client := start(snapshot_events=5), rule="experts")
    for node in range(8):
        ok(session.post("predict", node=node))
    ok(session.post("labels", labels=[[node, "Officer"] for node in range(3)]))
    assert metric(client, "snapshots_total") == 0
    opened.set()
    until(lambda: metric(client, "snapshots_total"))
    service, id = client.app.state.service, session.path.rpartition("/")[2]
    journal, record = service.sessions.journal(id), service.sessions.store.record(id)
    resumed = Session.resume(record.settings, journal, service.sessions.store.snapshot(id))
    assert journal.events_read < record.events
    assert resumed.regret() == Session.resume(record.settings, journal).regret()


def test_a_batch_is_encoded_before_others_have_to_wait(db, session, monkeypatch):
    encode, holders = journal_module.encode, []

    def watched(each):
        holders.append(len(db.backend.writer))
        return encode(each)

    monkeypatch.setattr(journal_module, "encode", watched)
    journal(db, session).append(labels(1, 2, 3))
    assert set(holders) == {0}


def test_a_batch_whose_last_page_fails_is_not_kept(db, session, monkeypatch):
    monkeypatch.setattr(journal_module, "PAGE_EVENTS", 2)

    @event.listens_for(db.engine, "before_execute")
    def fail(connection, statement, many, values, options):
        if values.get("first") == 6:
            raise exc.OperationalError("", None, OSError("the disk is full"))

    with pytest.raises(DatabaseFailed):
        journal(db, session).append(labels(*range(1, 8)))
    assert journal(db, session).length() == 1
