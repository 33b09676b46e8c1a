"""/healthz on any database. `test_postgresql` has the failures that only a server has."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from threading import Event

from sqlalchemy import event

from cutwise_service.store import chunks, sqlite
from tests.service.api import new_graph, new_session, ok, refusal
from tests.service.waiting import await_health


def test_healthz_does_not_wait_for_an_upload(start, database, monkeypatch):
    client = start(database=database, database_connections=1)
    writing, done = Event(), Event()

    def slow_write(connection):
        writing.set()
        assert done.wait(30)

    monkeypatch.setattr(chunks, "writes", lambda *arguments: [slow_write])
    with ThreadPoolExecutor() as pool:
        upload = pool.submit(new_graph, client, [["a", "b"]])
        assert writing.wait(30)
        for _ in range(3):
            ok(client.get("/healthz"))
        done.set()
        upload.result()


def test_healthz_writes_nothing_while_all_is_well(client, tmp_path):
    for _ in range(3):
        ok(client.get("/healthz"))
    assert (tmp_path / "cutwise.db-wal").stat().st_size == 0


def test_healthz_sees_a_full_disk_before_any_write_does(client, tmp_path, monkeypatch):
    new_session(client)
    full = shutil.disk_usage(tmp_path)._replace(free=4096)
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "disk_usage", lambda path: full)
        await_health(client, 503)
        assert (tmp_path / "cutwise.db-wal").stat().st_size == 0
    await_health(client, 200)


def test_a_graph_that_cannot_fit_leaves_the_room_to_labels(client, tmp_path, monkeypatch):
    little = shutil.disk_usage(tmp_path)._replace(free=sqlite.LEAST_FREE_BYTES + 50_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: little)
    edges = [["hub", f"{number:0100}"] for number in range(1000)]
    refusal(client.post("/v1/graphs", json={"edges": edges}), 503)
    assert new_session(client).reveal("0", "Officer")["changed"]
    await_health(client, 200)


def test_sqlite_goes_on_after_a_read_only_spell(client):
    session, database = new_session(client), client.app.state.service.database

    def read_only(connection, _):  # a file's mode would not stop root
        connection.execute("PRAGMA query_only=ON")

    event.listen(database.engine, "connect", read_only)
    database.engine.dispose()
    await_health(client, 503)
    refusal(session.post("reveal", node="0", label="Officer"), 503)
    assert session.labels() == {}
    event.remove(database.engine, "connect", read_only)
    assert session.reveal("0", "Mr. Hi")["changed"]
    await_health(client, 200)
