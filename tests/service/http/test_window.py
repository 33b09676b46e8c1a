"""A server lets a session with a `window` run without end."""

import io

from cutwise import Session
from cutwise.footprint import Footprint
from tests.service.api import Remote, new_graph, new_session, ok, refusal
from tests.service.http.test_records import COLUMNS, HISTORY, LATER, TABLE, add, begun


def test_records_leave_as_in_the_library_through_a_restart_and_an_export(start):
    library = Session.from_records(HISTORY, **COLUMNS, seed=1, window="20d")
    expected = library.add_records(TABLE[500:])["p_fraud"].to_pylist()

    client = start(snapshot_events=20)
    session = begun(client, window="20d")
    assert ok(client.get(session.path))["window"] == "20d"
    assert 0 < len(session.labels()) < 150
    answers = add(session, LATER[:35])
    assert [event["type"] for event in session.events()].count("fold") == 2
    file = {"file": session.get("export").content}
    copy = Remote(client, ok(client.post("/v1/sessions/import", files=file), 201)["id"])
    for each in (copy, session.on(start())):
        every = add(each, LATER)
        assert every[:35] == answers
        assert [one["probabilities"]["fraud"] for one in every] == expected
        assert ok(each.get("graph"))["nodes"] == len(library.live)


def test_a_graph_of_records_stays_while_a_session_that_left_it_does(client):
    session = begun(client, window="20d")
    path = f"/v1/graphs/{ok(client.get(session.path))['graph']}"
    ok(session.post("move", graph=ok(session.post("graph"), 201)["id"]))
    assert "still needs those records" in refusal(client.delete(path), 409)
    client.delete(session.path).raise_for_status()
    client.delete(path).raise_for_status()


def test_the_memory_that_a_session_is_charged_stops_growing(start, monkeypatch):
    sizes, size = [], Footprint.size
    monkeypatch.setattr(Footprint, "size", lambda *of: sizes.append(size(*of)) or sizes[-1])
    client = start(snapshot_events=20)
    session, most = new_session(client, new_graph(client, [["a", "b"]]), window=1), []
    for day in range(30):
        edges = [[f"{day:02}-{i}", "a"] for i in range(300)]
        assert ok(session.post("add", edges=edges, time=day, key=str(day)))["edges"] == 300
        most.append(max(sizes))
    assert most[-1] < 1.1 * most[9]
    assert ok(session.get("graph"))["edges"] == 601

    labels = {"file": ("labels.csv", io.BytesIO(b"node,label\n29-7,Officer\n"))}
    ok(client.post(f"{session.path}/labels/upload", files=labels))
    sizes.clear()
    ok(client.post("/v1/sessions/import", files={"file": session.get("export").content}), 201)
    assert max(sizes) < 1.1 * most[9]
