import csv
import io
import json

import pytest

from cutwise_service import karate
from tests.service.api import CLUBS, at_once, new_graph, new_session, ok, refusal, stored
from tests.service.twins import plain, played, timeless, twin
from tests.support import planted

ROWS = karate.labels()


def test_a_new_session_tells_its_settings_as_resolved(client):
    made = ok(client.post("/v1/sessions", json={"graph": "karate"}), 201)
    assert ok(client.get(f"/v1/sessions/{made['id']}")) == made
    assert 0 <= made.pop("seed") < 2**53
    del made["id"], made["created"]
    assert made == {
        "graph": "karate",
        "classes": ["-1", "1"],
        "rule": "guarded",
        "K": pytest.approx(4 * 0.04 * 231),
        "cut_fraction": 0.04,
        "solver": "cvxpy",
        "solve": "always",
        "tolerance": 0.001,
        "shares": None,
        "rare": None,
        "where": None,
        "baseline": None,
        "costs": None,
        "maturity": None,
        "window": None,
        "name": None,
        "events": 1,
    }


@pytest.mark.parametrize("rule", ["guarded", "minimax", "paper", "experts"])
def test_every_rule_answers_as_the_library_does(client, rule):
    remote, local = new_session(client, rule=rule), twin(rule=rule)
    assert remote.play(ROWS[:6]) == played(local, ROWS[:6])
    assert ok(remote.get("regret", draws=2)) == plain(local.regret(2))
    assert ok(remote.get("curve")) == plain(local.curve())
    assert timeless(remote.events()) == timeless(plain(list(local.events())))


def test_eight_sessions_at_once_give_their_serial_results(client):
    rules = ["paper", "minimax", "guarded", "experts"] * 2
    settings = [{"rule": rule, "seed": seed} for seed, rule in enumerate(rules)]
    sessions = [new_session(client, **each) for each in settings]
    together = at_once(*(lambda s=s: (s.play(ROWS[:10]), s.regret()) for s in sessions))
    for each, (rounds, report) in zip(settings, together, strict=True):
        serial = twin(**each)
        assert rounds == played(serial, ROWS[:10])
        assert report == plain(serial.regret())


def test_repeats_are_harmless_and_contradictions_are_refused(client):
    session = new_session(client)
    assert session.predict("0", peek=True)["id"] is None
    first = session.predict("0")
    assert session.predict(0) == first
    outcome = session.reveal("0", first["label"], prediction=first["id"])
    assert (outcome["scored"], outcome["correct"], outcome["changed"]) == (True, True, True)
    assert session.reveal("0", first["label"]) == {**outcome, "changed": False}

    (other,) = set(CLUBS) - {first["label"]}
    assert "`replace`" in refusal(session.post("reveal", node="0", label=other), 409)
    assert "already has" in refusal(session.post("predict", node="0"), 409)
    assert "'34'" in refusal(session.post("predict", node="34"), 404)
    assert "'Mr. Hi', 'Officer'" in refusal(session.post("reveal", node="1", label="w"), 422)
    assert len(session.events()) == 3

    assert session.reveal("0", other, replace=True)["correct"] is False
    assert ok(session.post("withdraw", node="0"))["label"] is None
    assert (session.labels(), session.regret()["rounds"]) == ({}, 0)


def test_the_same_label_twice_at_once_counts_once(client):
    session = new_session(client)
    session.predict("0")
    outcomes = at_once(*[lambda: session.reveal("0", "Mr. Hi")] * 4)
    assert sorted(outcome["changed"] for outcome in outcomes) == [False, False, False, True]
    assert session.regret()["rounds"] == 1


def test_every_id_works_in_every_request(start, database):
    ids = ["lab/1", "hall 3", "50%", "C#", "a\0", "a", "=SUM(1)", "é\n𝄞", '"\\', str(7 * 10**30)]
    classes = ["oak\0", "épicéa bleu"]
    client = start(database=database)
    graph = new_graph(client, [[ids[i - 1], node] for i, node in enumerate(ids)], name="n\0")
    session = new_session(client, graph, classes=classes, rule="experts")
    for node in ids:
        assert node in ok(client.post(f"/v1/graphs/{graph}/search", json={"text": node}))["items"]
        assert ok(session.post("explain", node=node))["node"] == node
        assert session.predict(node)["node"] == node
        assert session.reveal(node, classes[0])["node"] == node
        assert ok(session.post("withdraw", node=node))["changed"]
    ok(session.post("labels", labels=[[node, classes[1]] for node in ids]))
    assert session.reveal(7 * 10**30, classes[1])["changed"] is False

    later = start(database=database)
    assert session.on(later).labels() == dict.fromkeys(ids, classes[1])
    assert ok(later.get(f"/v1/graphs/{graph}"))["name"] == "n\0"


def test_a_batch_is_all_or_nothing(client):
    session = new_session(client, rule="experts")
    ok(session.post("predictions", nodes=["9", "8"]))
    assert "Label 3" in refusal(session.post("labels", labels=[*ROWS[:2], ["x", "Officer"]]), 404)
    refusal(session.post("predictions", nodes=["0", "x"]), 404)
    assert len(session.events()) == 3
    counts = ok(session.post("labels", labels=ROWS[:5]))
    assert counts == {"added": 5, "scored": 2, "replaced": 0, "unchanged": 0}
    changed = [["9", "Mr. Hi"], *ROWS[1:6]]
    refusal(session.post("labels", labels=changed), 409)
    counts = ok(session.post("labels", labels=changed, replace=True))
    assert counts == {"added": 1, "scored": 0, "replaced": 1, "unchanged": 4}


def test_a_sorted_and_a_shuffled_label_file_give_the_same_probabilities(client):
    scores = []
    for rows in (ROWS[:20], sorted(ROWS[:20], key=lambda row: row[1])):
        text = "node,label\n" + "".join(f"{node},{label}\n" for node, label in rows) + "x,Officer\n"
        session = new_session(client)
        counts = ok(client.post(f"{session.path}/labels/upload", files={"file": ("l.csv", text)}))
        assert counts["added"] == 20
        assert any("not in the graph" in note for note in counts["notes"])
        scores.append(session.get("scores.csv").text)
    assert scores[0] == scores[1]


def test_looking_gives_the_librarys_answers_and_changes_nothing(client):
    remote, local = new_session(client), twin()
    ok(remote.post("labels", labels=ROWS[:8]))
    local.reveal_many(ROWS[:8])
    queue = ok(remote.get("queue", limit=3, **{"class": "Officer"}))["items"]
    assert queue == plain(local.queue("Officer", 3))
    assert ok(remote.post("explain", node="0", limit=2)) == plain(local.explain("0", 2))
    scores = ok(remote.post("scores", nodes=["0", 9]))
    assert (scores["items"], scores["labels"]) == (plain(local.scores(["0"])), [["9", "Officer"]])
    peeks = ok(remote.post("predictions", nodes=["0"], peek=True))["items"]
    assert peeks == plain(local.predict_many(["0"], peek=True))

    table = remote.get("scores.csv")
    assert table.headers["content-type"] == "text/csv; charset=utf-8"
    chances = {
        row["node"]: float(row["p_Officer"]) for row in csv.DictReader(io.StringIO(table.text))
    }
    assert chances == {each.node: each.probabilities["Officer"] for each in local.scores()}
    assert len(remote.events()) == 9


def test_reviewers_never_get_the_same_node_and_their_verdicts_are_scored(client):
    session = new_session(client, rule="experts")
    claims = at_once(*(lambda n=n: ok(session.post("claim", count=3, reviewer=n)) for n in "abc"))
    holders = {lease["node"]: lease["reviewer"] for claim in claims for lease in claim["items"]}
    assert len(holders) == 9
    assert {
        each["node"]: each["reviewer"] for each in ok(session.get("leases"))["items"]
    } == holders
    assert not set(holders) & {each["node"] for each in ok(session.get("queue", limit=34))["items"]}

    judged, returned = list(holders)[:2]
    assert session.reveal(judged, "Officer")["scored"]
    refusal(session.post("release", node=returned, reviewer="z"), 409)
    assert ok(session.post("release", node=returned)) == {"node": returned, "released": True}
    assert ok(session.post("release", node=returned))["released"] is False
    assert len(ok(session.get("leases"))["items"]) == 7


def test_a_session_moves_with_its_labels_and_scores(start, database):
    client = start(database=database)
    session = new_session(client, rule="experts")
    session.play(ROWS[:4])
    grown = ok(client.post("/v1/graphs/karate/extend", json={"edges": [["9", "new", 19]]}), 201)
    assert "lacks 4" in refusal(session.post("move", graph=new_graph(client, [["a", "b"]])), 409)
    refusal(session.post("move", graph="nowhere"), 404)

    moved = ok(session.post("move", graph=grown["id"]))
    assert (moved["graph"], moved["K"]) == (grown["id"], pytest.approx(4 * 0.04 * 250))
    assert ok(client.get("/v1/sessions"))["items"] == [moved]
    later = session.on(start(database=database))
    assert (later.labels(), later.regret()["rounds"]) == (dict(ROWS[:4]), 4)
    assert later.predict("new")["evidence"]

    assert session.id in refusal(client.delete(f"/v1/graphs/{grown['id']}"), 409)
    assert client.delete(session.path).status_code == 204
    for graph in ("karate", grown["id"]):
        assert client.delete(f"/v1/graphs/{graph}").status_code == 204
        refusal(client.get(f"/v1/graphs/{graph}"), 404)


def pages(client, path, limit):
    found, query = [], {"limit": limit}
    while True:
        page = ok(client.get(path, params=query))
        found.append(page["items"])
        if page["cursor"] is None:
            return found
        query["cursor"] = page["cursor"]


def test_every_list_is_paged(start, database):
    client = start(database=database)
    graphs = ["karate", *(new_graph(client, [[i, "b"]]) for i in range(3))]
    sessions = [new_session(client) for _ in range(3)]
    ok(sessions[0].post("labels", labels=ROWS[:5]))

    def listed(path, field):
        return [[item[field] for item in page] for page in pages(client, path, 2)]

    assert listed("/v1/graphs", "id") == [graphs[:2], graphs[2:]]
    assert listed("/v1/sessions", "id") == [[s.id for s in sessions[:2]], [sessions[2].id]]
    assert listed(f"{sessions[0].path}/labels", "node") == [["13", "17"], ["29", "8"], ["9"]]
    assert listed(f"{sessions[0].path}/events", "number") == [[0, 1], [2, 3], [4, 5]]


def test_a_long_log_is_stored_listed_and_exported_whole(start, database):
    client = start(database=database)
    graph, rows = planted(12_000, degree=2)
    session = new_session(client, stored(client, graph), classes=["c0", "c1"])
    assert ok(session.post("labels", labels=rows))["added"] == 12_000
    listed = [item for page in pages(client, f"{session.path}/labels", 7_000) for item in page]
    assert [(item["node"], item["label"]) for item in listed] == sorted(rows)

    settings, *events = map(json.loads, session.get("events.jsonl").text.splitlines())
    assert (settings["type"], settings["classes"]) == ("settings", ["c0", "c1"])
    assert [event["number"] for event in events] == list(range(12_001))
    assert {event["node"]: event["label"] for event in events[1:]} == dict(rows)


def test_booleans_are_classes_as_json_and_as_pandas_writes_them(client):
    session = new_session(client, classes=[False, True])
    assert ok(session.post("reveal", node="0", label=True))["label"] == "true"
    file = {"file": ("labels.csv", b"node,label\n1,False\n2,True\n")}
    assert ok(client.post(f"{session.path}/labels/upload", files=file))["added"] == 2
    assert session.labels() == {"0": "true", "1": "false", "2": "true"}
