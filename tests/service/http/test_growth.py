"""Adding to a session's graph, and all that must see it."""

import pytest

from cutwise.live import LiveGraph
from cutwise_service import karate
from cutwise_service.runtime import reading
from cutwise_service.runtime.backlog import Backlog
from cutwise_service.store.journal import StoredJournal
from tests.service.api import Remote, metric, new_graph, new_session, ok, refusal
from tests.service.twins import plain, twin

ROWS = karate.labels()
NEWCOMER = [["newcomer", 32], ["newcomer", "33", 2]]


def weights(session, node):
    near = ok(session.post("neighbourhood", node=node, hops=1))
    return {v: weight for u, v, weight in near["edges"] if u == node}


def test_one_call_adds_a_node_and_predicts_it_as_the_library_does(client):
    session, library = new_session(client, rule="experts"), twin(rule="experts")
    ok(session.post("labels", labels=ROWS[:20]))
    library.reveal_many(ROWS[:20])
    library.add(NEWCOMER, nodes=["alone"])
    asked = ["newcomer", ROWS[0][0]]
    assert ok(session.post("add", edges=NEWCOMER, nodes=["alone"], predict=asked)) == {
        "nodes": 2,
        "edges": 2,
        "attributes": 0,
        "changed": True,
        "notes": [],
        "predictions": [plain(library.predict("newcomer"))],
        "labels": [list(ROWS[0])],
    }
    assert session.reveal("newcomer", "Officer")["scored"]
    assert (metric(client, "added_nodes_total"), metric(client, "added_edges_total")) == (2, 2)
    assert ok(new_session(client).get("graph"))["nodes"] == 34


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        ({"edges": NEWCOMER, "predict": ["newcomer", "nobody"]}, 404, "'nobody'"),
        ({"nodes": [9999.0], "predict": ["9999.0"]}, 404, "'9999.0'"),
        ({"edges": [[9999.0, 1]], "predict": ["9999.0"]}, 404, "'9999.0'"),
        ({"edges": NEWCOMER, "predict": [None]}, 422, "`predict`"),
        ({"edges": [*NEWCOMER, 5], "predict": ["newcomer"]}, 422, "Edge 3"),
        ({"edges": NEWCOMER, "time": "soon"}, 422, "must be a date"),
        ({"nodes": list("abcd")}, 422, "CUTWISE_MAX_NODES"),
        ({"edges": NEWCOMER * 3}, 422, "CUTWISE_MAX_BATCH"),
    ],
)
def test_a_refused_addition_leaves_nothing(start, body, status, words):
    session = new_session(start(max_nodes=37, max_batch=5))
    assert words in refusal(session.post("add", **body), status)
    assert ok(session.client.get(session.path))["events"] == 1


def test_an_addition_that_is_kept_is_not_refused_for_its_predictions(client):
    session = new_session(client, rule="paper", tolerance=1e-300)
    body = {"edges": NEWCOMER, "predict": ["newcomer"], "key": "k"}
    done = ok(session.post("add", **body))
    assert (done["changed"], done["predictions"], "tolerance" in done["notes"][0]) == (
        True,
        [],
        True,
    )
    assert "tolerance" in refusal(session.post("add", **body), 422)
    assert len(session.events()) == 2


def test_a_key_in_the_body_or_the_header_counts_once_on_any_replica(start, database):
    session, there = new_session(start(database=database)), start(database=database)

    def again(header, **body):
        body = {"edges": NEWCOMER, **body}
        return there.post(f"{session.path}/add", json=body, headers={"Idempotency-Key": header})

    assert ok(session.post("add", edges=NEWCOMER, key="k"))["changed"]
    assert [ok(again(key))["changed"] for key in ("k", '"k"')] == [False, False]
    assert "another change" in refusal(again("k", nodes=["x"]), 409)
    assert "Give one key" in refusal(again("k", key="other"), 422)
    ok(session.post("add", edges=NEWCOMER, time=["2024-01-31", None]))
    assert weights(session.on(there), "newcomer") == {"32": 2, "33": 4}
    assert ok(session.on(there).post("remove", edges=[[33, "newcomer"]], before=2e9))["changed"]
    assert weights(session, "newcomer") == {"32": 1}
    assert metric(there, "removals_total") == 1


def test_a_replica_that_writes_before_the_prediction_doubles_no_edge(start, monkeypatch):
    session = new_session(start(), rule="experts")
    other, append = session.on(start()), StoredJournal.append

    def overtaken(journal, events):
        append(journal, events)
        monkeypatch.undo()
        other.reveal("0", "Mr. Hi")

    monkeypatch.setattr(StoredJournal, "append", overtaken)
    done = ok(session.post("add", edges=NEWCOMER, predict=["newcomer"]))
    assert (done["changed"], len(done["predictions"])) == (True, 1)
    assert [event["type"] for event in session.events()[1:]] == ["addition", "label", "prediction"]


def test_every_route_sees_an_addition_without_building_a_graph(start, monkeypatch):
    client = start()
    edges = [[i, (i + 1) % 50, 1, "pay"] for i in range(50)]
    graph = new_graph(client, edges, directed=True, attributes={"1": {"age": 30.5}})
    session = new_session(client, graph, classes=["x", "y", "z"])
    other = session.on(start())
    other.play([("1", "x")])
    session.play([("2", "y")])
    monkeypatch.delattr(LiveGraph, "_packed")
    edges = [["0new", 1, 2, "pay"], [2, "0new", 1, "pay"], [3, 4, 1, "pay"]]
    ok(session.post("add", edges=edges, attributes={"0new": {"age": 7}}, nodes=["b", "a"]))
    counts = ok(other.get("graph"))
    assert (counts["id"], counts["nodes"], counts["edges"]) == (graph, 53, 52)
    assert ok(other.post("search", text="0", limit=3))["items"] == ["0", "0new", "10"]
    assert ["2", "0new"] in ok(other.post("neighbourhood", node="0new"))["arcs"]
    facts = ok(other.post("node", node="0new"))
    assert (facts["degree"], facts["attributes"][0]["value"], len(facts["labels"])) == (2, 7, 2)
    assert '\n"0new",' in other.get("scores.csv").text
    for node, brief in (("b", 1 << 19), ("a", 0)):  # in a thread, and in a child
        monkeypatch.setitem(reading.BRIEF, "max_unpacked_bytes", brief)
        file = {"file": f"node,label\n{node},z\n".encode()}
        assert ok(client.post(f"{session.path}/labels/upload", files=file))["added"] == 1
    page = ok(other.get("labels", limit=3))
    rest = ok(other.get("labels", cursor=page["cursor"]))
    assert [each["node"] for each in page["items"] + rest["items"]] == ["1", "2", "b", "a"]


def test_additions_are_exported_and_can_be_stored_as_a_graph_to_move_to(client):
    session = new_session(client, rule="experts")
    same = ok(session.post("graph"), 201)
    assert (same["id"] != "karate", same["edges"]) == (True, 78)
    ok(session.post("add", edges=NEWCOMER))
    session.play([("newcomer", "Officer")])
    file = {"file": session.get("export").content}
    copy = Remote(client, ok(client.post("/v1/sessions/import", files=file), 201)["id"])
    assert weights(copy, "newcomer") == {"32": 1, "33": 2}
    stored = ok(session.post("graph", name="grown"), 201)
    assert (stored["name"], stored["nodes"], stored["edges"]) == ("grown", 35, 80)
    ok(session.post("move", graph=stored["id"]))
    assert weights(session, "newcomer") == {"32": 1, "33": 2}
    assert session.labels() == {"newcomer": "Officer"}


@pytest.mark.parametrize("owner", ["sessions", "graphs"])
def test_a_node_that_was_only_added_can_be_erased(start, database, owner):
    client = start(database=database, snapshot_events=2)
    graph = new_graph(client, [["a", "b"], ["b", "c"]])
    session, bystander = (new_session(client, graph, rule="experts") for _ in range(2))
    ok(session.post("add", edges=[["zq-person", "a"], ["a", "c"]], predict=["zq-person"]))
    path = f"/v1/{owner}/{session.id if owner == 'sessions' else graph}/erase"
    outcome = ok(client.post(path, json={"node": "zq-person"}))
    assert outcome == {"sessions": [session.id], "graphs": [], "kept_in": []}
    assert "zq-" not in session.get("events.jsonl").text
    assert (weights(session, "a"), len(bystander.events())) == ({"b": 1, "c": 1}, 1)
    refusal(client.post(path, json={"node": "zq-person"}), 404)
    ok(client.post(f"/v1/graphs/{graph}/erase", json={"node": "c"}))
    assert '"c"' not in session.get("events.jsonl").text


def test_a_long_addition_grows_the_footprint_and_brings_a_snapshot(start, monkeypatch):
    monkeypatch.setattr("cutwise_service.http.routes.log._ROWS_PER_PAGE", 100)
    client = start(snapshot_events=300)
    session = new_session(client, rule="experts")
    session.play(ROWS[:1])
    before, edges = metric(client, "cache_bytes"), [[f"n{i}", i % 34] for i in range(20_000)]
    added = ok(session.post("add", edges=edges, time=list(range(20_000)), predict=["n19999"]))
    assert added["nodes"] == added["edges"] == 20_000
    assert metric(client, "cache_bytes") > before + 20_000 * 300
    assert metric(client, "snapshots_total") == 1
    assert ok(session.get("events"))["cursor"] == "4"
    again = session.on(start(snapshot_events=300))
    assert again.predict("n19999") == added["predictions"][0]
    assert metric(again.client, "snapshots_total") == 0
    ok(again.post("move", graph=new_graph(client, [[ROWS[0][0], "z"]])))
    assert metric(again.client, "snapshots_total") == 1


def test_growth_past_the_memory_is_refused_and_removal_is_not(client, monkeypatch):
    session = new_session(client, rule="experts")
    monkeypatch.setattr(type(client.app.state.service.settings), "share_bytes", 2_000_000)
    replies = [session.post("add", nodes=[f"{i}-{j}" for j in range(900)]) for i in range(4)]
    assert ok(replies[0])["changed"]
    assert "CUTWISE_MEMORY_BYTES" in refusal(replies[-1], 422)
    kept = sum(reply.is_success for reply in replies)
    monkeypatch.setattr(type(client.app.state.service.settings), "share_bytes", 1_100_000)
    ok(session.post("remove", edges=[[0, 1]]))
    assert ok(session.get("graph"))["nodes"] == 34 + 900 * kept


def test_all_snapshots_together_are_in_proportion_to_what_was_added():
    live = LiveGraph(karate.graph())
    live.change(["new"], (), (), (), None, None, {}, {}, (), None)
    backlog, written = Backlog(), 0
    for length in range(10_000):  # of a megabyte each
        backlog.added_bytes += 1 << 20
        if backlog.is_due(length, live, 10_000):
            backlog = Backlog(length, length << 20)
            written += length
    assert 10_000 < written < 10 * 10_000


def test_a_slow_snapshot_puts_the_next_off_but_not_for_ever(monkeypatch):
    live, backlog = LiveGraph(karate.graph()), Backlog()
    monkeypatch.setattr("time.monotonic", lambda: 101.0)
    backlog.rest_after(began=100.0)
    assert [backlog.is_due(length, live, 10) for length in (10, 49, 50)] == [False, False, True]
    monkeypatch.setattr("time.monotonic", lambda: 151.0)
    assert backlog.is_due(10, live, 10)


def test_an_addition_is_read_as_the_upload_was_also_on_another_replica(start, database):
    client, there = start(database=database), start(database=database)
    table = "node,age,chargebacks,since\na,31,0,01/02/2024\nb,-999,1,02/02/2024\n"
    files = {"file": ("edges.csv", "source,target\na,b\n"), "attributes": ("nodes.csv", table)}
    fields = {"attributes_unknown": "-999", "attributes_dates": "dmy"}
    graph = ok(client.post("/v1/graphs/upload", files=files, data=fields), 201)["id"]
    session = new_session(client, graph, classes=["ok", "fraud"])
    values = {"c": {"age": -999, "chargebacks": 2, "since": "03/04/2024", "plan": "pro"}}
    done = ok(session.on(there).post("add", edges=[["c", "a"]], attributes=values, time=1.709e12))
    assert done["notes"] == [
        "Changed column 'chargebacks' from flag to number.",
        "Added column 'plan' as category.",
    ]
    columns = ok(session.post("graph"), 201)["columns"]
    assert [(each["name"], each["missing"], each["about"]) for each in columns] == [
        ("age", 2, "from 31 to 31"),
        ("chargebacks", 0, "from 0 to 2"),
        ("since", 0, "from 2024-02-01 to 2024-04-03"),
        ("plan", 2, "1 different value"),
    ]
    assert ok(session.post("remove", before="2024-04-01"))["edges"] == 1
    assert "'x', 'y'" in refusal(session.post("remove", edges=[["x", "y"]]), 404)
