"""Clients that hang up, on real connections to an app in this process."""

import itertools
import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
import uvicorn

from cutwise import Session
from cutwise_service.app import create_app
from cutwise_service.http.connection import Connection
from cutwise_service.runtime import footprint
from cutwise_service.settings import ServerSettings
from tests.service.api import CLUBS, metric, new_graph, new_session, ok, until


@pytest.fixture
def app(tmp_path):
    return create_app(ServerSettings(database=f"sqlite:///{tmp_path}/cutwise.db", api_key=None))


@pytest.fixture
def client(app):
    server = uvicorn.Server(uvicorn.Config(app, http=Connection, log_config=None, ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        with httpx.Client(base_url=url, timeout=120, trust_env=False) as client:
            yield client
        server.should_exit = True
        thread.join()


@pytest.fixture
def held(client, monkeypatch):
    """Makes a method of sessions wait until `go` is set; `began` is set when it does."""
    began, go = threading.Event(), threading.Event()

    def hold(name):
        method = getattr(Session, name)

        def waiting(*arguments, **options):
            began.set()
            go.wait(120)
            return method(*arguments, **options)

        monkeypatch.setattr(Session, name, waiting)
        return began, go

    yield hold
    go.set()


def sent(session, route, **body):
    """The open connection of a request."""
    connection, text = (
        socket.create_connection(("127.0.0.1", session.client.base_url.port)),
        json.dumps(body),
    )
    head = f"POST {session.path}/{route} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(text)}"
    connection.sendall(f"{head}\r\nContent-Type: application/json\r\n\r\n{text}".encode())
    return connection


def test_a_request_leaves_the_line_with_its_client(app, client, held):
    session, (began, go) = new_session(client, rule="experts"), held("predict")
    with ThreadPoolExecutor() as pool:
        first = pool.submit(session.predict, 0)
        until(began.is_set)
        line = app.state.service.turns._lines[session.id]
        with sent(session, "reveal", node=1, label=CLUBS[0]), sent(session, "claim"):
            until(lambda: len(line) == 2)
            last = pool.submit(session.reveal, 2, CLUBS[1])
            until(lambda: len(line) == 3)
        until(lambda: len(line) == 1)
        go.set()
        assert first.result()["node"] == "0"
        assert last.result()["changed"]
    assert [event.get("node") for event in session.events()] == [None, "0", "2"]
    until(lambda: app.state.service.turns._lines == {})


def test_a_claim_whose_client_goes_meanwhile_leaves_no_lease(client, held):
    session = new_session(client, rule="experts")
    (kept,) = ok(session.post("claim"))["items"]
    began, go = held("claim")
    with sent(session, "claim", count=3):
        until(began.is_set)
    ok(client.get("/healthz"))
    go.set()
    until(lambda: metric(client, "request_seconds_count", status="400") == 1)
    assert ok(session.get("leases"))["items"] == [kept]


def test_a_batch_waits_for_memory_while_rounds_go_on(app, client, held, monkeypatch):
    memory = app.state.service.workers.memory
    monkeypatch.setattr(footprint, "batch_bytes", lambda *_: memory.total * 2 // 3)
    first, second = (new_session(client, rule="experts") for _ in range(2))
    began, go = held("reveal_many")
    with ThreadPoolExecutor() as pool:
        batches = [pool.submit(first.post, "labels", labels=[[0, CLUBS[0]]])]
        until(began.is_set)
        batches.append(pool.submit(second.post, "labels", labels=[[0, CLUBS[0]]]))
        with sent(second, "labels", labels=[[1, CLUBS[0]]]):
            until(lambda: memory.waiting == 2)
        until(lambda: memory.waiting == 1)
        second.play([(5, CLUBS[1])])
        go.set()
        assert [ok(each.result())["added"] for each in batches] == [1, 1]
    assert set(second.labels()) == {"0", "5"}
    assert memory.free == memory.total


def test_an_export_stops_with_its_client_and_keeps_its_turn_until_then(app, client, held):
    graph = new_graph(client, [[i, i + 1] for i in range(500)])
    session, (began, go) = new_session(client, graph, classes=list(range(1000))), held("score_next")
    with client.stream("GET", f"{session.path}/scores.csv"):
        until(began.is_set)
    ok(client.get("/healthz"))
    assert session.id in app.state.service.turns._lines
    began.clear()
    go.set()
    until(lambda: metric(client, "request_seconds_count", route="/v1/sessions/{id}/scores.csv"))
    assert not began.is_set()


def between_pieces(app, monkeypatch, change):
    """Calls `change` once, between the first two pieces of a file of scores."""
    sessions, turns = app.state.service.sessions, itertools.count()
    run = sessions.run

    def interrupted(id, command):
        if next(turns) == 2:
            change(id, run)
        return run(id, command)

    monkeypatch.setattr(sessions, "run", interrupted)


def test_a_download_of_scores_outlasts_a_new_class(app, client, monkeypatch):
    session = new_session(client)
    between_pieces(app, monkeypatch, lambda id, run: run(id, lambda s: s.add_class("Nobody")))
    lines = session.get("scores.csv").text.splitlines()
    assert [line.count(",") for line in lines] == [4] * 35
    assert "Nobody" in ok(client.get(session.path))["classes"]


def test_a_download_that_cannot_end_breaks_off_with_a_warning(app, client, monkeypatch, caplog):
    session = new_session(client)
    between_pieces(app, monkeypatch, lambda id, run: app.state.service.sessions.delete(id))
    with pytest.raises(httpx.RemoteProtocolError):
        session.get("scores.csv")
    assert "A download was cut short." in caplog.messages
    assert [record for record in caplog.records if record.exc_info] == []
