"""Erasure from the store and from the replicas' memory."""

import struct
import weakref

import pytest
from sqlalchemy import select

from cutwise_service.runtime import erasing
from cutwise_service.store import sqlite, tables
from cutwise_service.store.erasure import ErasureStore
from tests.busy import MARK, NODE, accounts, truth
from tests.service.api import new_graph, new_session, ok, refusal, until

TRACES = (MARK, struct.pack("d", 987654.25), b"987654.2")


def stored_bytes(client, folder):
    """All of SQLite's files, and every row of either database."""
    database = client.app.state.service.database
    rows = (
        row for table in tables.metadata.tables.values() for row in database.rows(select(table))
    )
    cells = (
        cell if isinstance(cell, bytes) else str(cell).encode() for row in rows for cell in row
    )
    return b"".join([*cells, *(path.read_bytes() for path in folder.glob("cutwise.db*"))])


def graph_of_accounts(client):
    edges, values = accounts()
    fields = {"attributes": values, "attributes_kinds": {"town": "category"}, "directed": True}
    return new_graph(client, edges, **fields)


def at_work(client, graph):
    session = new_session(
        client, graph, classes=["ok", "fraud"], solver="native", solve="when-needed"
    )
    session.play(truth(0, 4))
    assert NODE in ok(session.post("checks", size=26), 201)["sample"]
    ok(session.post("lease", node=NODE, reviewer="bo"))
    session.reveal(NODE, "ok")
    session.reveal(NODE, "fraud", replace=True)
    session.play(truth(4, 6))
    return session


def erase(client, graph):
    return client.post(f"/v1/graphs/{graph}/erase", json={"node": NODE})


def test_no_byte_stays_and_every_replica_goes_on(start, database, tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite, "REBUILD_BYTES", 0)
    here, there = (start(database=database, snapshot_events=5) for _ in range(2))
    first = graph_of_accounts(here)
    grown = ok(
        here.post(f"/v1/graphs/{first}/extend", json={"edges": [[NODE, "x", 1, "pay"]]}), 201
    )
    moved, stayed = at_work(there, first), at_work(there, first)
    ok(moved.post("move", graph=grown["id"]))
    before = moved.on(here).regret()
    held = weakref.ref(there.app.state.service.graphs.get(grown["id"]))
    assert all(trace in stored_bytes(here, tmp_path) for trace in TRACES)

    assert ok(erase(here, first)) == {
        "sessions": sorted([moved.id, stayed.id]),
        "graphs": sorted([first, grown["id"]]),
        "kept_in": [],
    }
    refusal(stayed.post("reveal", node=NODE, label="ok", replace=True), 404)
    assert ok(there.post(f"/v1/graphs/{first}/search", json={"text": "zq"}))["items"] == []
    assert held() is not None
    there.app.state.service.eraser.sweep()
    assert held() is None
    for session in (moved, moved.on(here)):
        report = session.regret()
        assert (report["rounds"], report["labels"]) == (before["rounds"], before["labels"] - 1)
        assert report["baselines"]["losses"] == pytest.approx(before["baselines"]["losses"])
    moved.play(truth(6, 10))
    assert not any(trace in stored_bytes(here, tmp_path) for trace in TRACES)
    refusal(erase(here, first), 404)


def test_a_session_gets_a_copy_of_a_graph_that_another_uses(client, tmp_path):
    graph = graph_of_accounts(client)
    one, other = at_work(client, graph), at_work(client, graph)
    assert ok(one.post("erase", node=NODE)) == {
        "sessions": [one.id],
        "graphs": [],
        "kept_in": [graph],
    }
    assert (NODE in one.labels(), NODE in other.labels()) == (False, True)
    assert ok(client.get(one.path))["graph"] != graph
    refusal(one.post("erase", node=NODE), 404)
    assert ok(other.post("erase", node=NODE))["graphs"] == [graph]
    assert MARK not in stored_bytes(client, tmp_path)
    assert ok(new_session(client).post("erase", node="0"))["kept_in"] == ["karate"]


def test_work_that_comes_while_an_erasure_is_prepared_is_erased_too(
    start, database, tmp_path, monkeypatch
):
    here, there = start(database=database), start(database=database)
    graph, write = graph_of_accounts(here), ErasureStore.write
    early, late = at_work(there, graph), []

    def after_others(*arguments):
        if not late:
            late.append(at_work(there, graph))
            ok(early.post("withdraw", node=NODE))
        write(*arguments)

    monkeypatch.setattr(ErasureStore, "write", after_others)
    assert ok(erase(here, graph))["sessions"] == sorted([early.id, late[0].id])
    assert (early.regret()["rounds"], late[0].regret()["rounds"]) == (6, 7)
    assert MARK not in stored_bytes(here, tmp_path)


def test_a_snapshot_from_before_an_erasure_is_not_stored(client, tmp_path):
    session, sessions = (
        at_work(client, graph_of_accounts(client)),
        client.app.state.service.sessions,
    )
    snapshot = sessions.run(session.id, lambda loaded: loaded.snapshot())
    assert MARK in snapshot
    ok(session.post("erase", node=NODE))
    sessions.store.save_snapshot(session.id, snapshot, 0)
    assert MARK not in stored_bytes(client, tmp_path)


def test_a_move_that_an_erasure_overtakes_sees_the_graph_as_it_now_is(start, monkeypatch):
    here, there = start(), start()
    session, target = at_work(here, graph_of_accounts(here)), graph_of_accounts(here)
    monkeypatch.setattr(
        here.app.state.service.sessions, "check_fits", lambda *_: erase(there, target)
    )
    assert "lacks 1 labelled node" in refusal(session.post("move", graph=target), 409)


def test_an_idle_replica_forgets_by_itself(start, monkeypatch):
    here = start()
    monkeypatch.setattr(erasing, "SWEEP_SECONDS", 0.05)
    there, graph = start(), graph_of_accounts(here)
    held = weakref.ref(there.app.state.service.graphs.get(graph))
    ok(erase(here, graph))
    until(lambda: held() is None)


def test_a_folded_session_gets_a_snapshot_without_the_node(start, database, tmp_path):
    here, there = start(database=database), start(database=database)
    session = at_work(here, graph_of_accounts(here))
    ok(session.post("add", edges=[["n7", "n8", 1, "pay"]] * 1001, time=1))
    ok(session.post("remove", before=2))
    ok(session.post("add", edges=[[NODE, "n8", 1, "pay"]], time=3))
    before = session.regret()
    ok(session.post("erase", node=NODE))
    assert not any(trace in stored_bytes(here, tmp_path) for trace in TRACES)
    assert session.on(there).regret()["mistakes"] == before["mistakes"]
    assert there.app.state.service.sessions.run(session.id, lambda s: s.journal.events_read) <= 1
