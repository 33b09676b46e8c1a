"""Checks and the setting `baseline`, over HTTP."""

import csv
import io

from cutwise_service.runtime import keyring
from tests.service.api import new_session, ok, refusal, stored
from tests.service.http.test_keys import bearer, made
from tests.support import planted

GRAPH, ROWS = planted(400)
TRUTH, CLASSES = dict(ROWS), ["c0", "c1"]
C1 = {"class": "c1"}


def test_a_check_from_its_draw_to_its_file_across_a_restart(start, database):
    client = start(database=database, snapshot_events=50)
    session = new_session(client, stored(client, GRAPH), classes=CLASSES, solve="when-needed")
    ok(session.post("labels", labels=ROWS[:100]))
    check = ok(session.post("checks", size=60, error=0.15), 201)
    assert ok(session.get("checks"))["items"] == [check]
    leases = ok(session.post("claim", check=check["id"], count=100))["items"]
    assert [lease["node"] for lease in leases] == check["sample"]
    assert ok(session.get("checks/1"))["open"] == 60
    ok(session.post("labels", labels=[[node, TRUTH[node]] for node in check["sample"]]))
    result = ok(session.get("checks/1"))
    assert result["done"]
    assert 0 < result["most_wrong"] <= 0.15 * result["accepted"]

    session = session.on(start(database=database))
    assert ok(session.get("checks/1")) == result
    rows = list(csv.DictReader(io.StringIO(session.get("checks/1/accepted.csv").text)))
    assert (len(rows), {row["source"] for row in rows}) == (result["accepted"], {"model"})
    first = ok(session.get("checks/1/accepted", limit=10))
    session.reveal(rows[0]["node"], "c0")  # which must not shift the next page
    rest = ok(session.get("checks/1/accepted", limit=1000, cursor=first["cursor"]))
    assert (first["items"] + rest["items"], rest["cursor"]) == (rows, None)
    assert {"check", "answers"} < {event["type"] for event in session.events()}


def test_a_check_of_one_class_is_blind_to_its_chances_and_can_be_cancelled(start, monkeypatch):
    monkeypatch.setattr(keyring, "FRESH_SECONDS", 0.02)
    client = start(api_key="admin")
    client.headers.update(bearer("admin"))
    session = new_session(client, stored(client, GRAPH), classes=CLASSES, solve="when-needed")
    ok(session.post("labels", labels=ROWS[:100]))
    *done, last = ok(session.post("checks", size=60, error=0.3, blind=True, **C1), 201)["sample"]
    ok(session.post("labels", labels=[[node, TRUTH[node]] for node in done]))
    assert ok(session.get("checks/1"))["threshold"] > 0.5
    client.headers.update(made(client, "ada", "review"))
    assert ok(session.get("checks/1"))["threshold"] is None
    (page,) = (event for event in session.events() if event["type"] == "answers")
    assert page["chances"].index(None) == page["nodes"].index("")
    refusal(session.post("checks/1/cancel"), 403)
    assert ok(client.post(f"{session.path}/checks/1/cancel", headers=bearer("admin")))["cancelled"]
    assert session.predict(last)["probabilities"]
    assert ok(session.get("checks/1/accepted"))["items"] == []
    assert "cancelled" in refusal(session.post("claim", check=1), 409)


def test_bad_requests_about_checks(start):
    session = new_session(start(max_batch=20))
    for route in ("checks/1", "checks/1/accepted", "checks/1/accepted.csv"):
        assert "no check 1" in refusal(session.get(route), 404)
    assert "no check 1" in refusal(session.post("claim", check=1), 422)
    assert "`error`" in refusal(session.post("checks", size=5, error=5), 422)
    assert "no check 1" in refusal(session.post("checks/1/cancel"), 404)
    assert "MAX_BATCH" in refusal(session.post("checks", size=21), 422)


def test_the_setting_baseline(client):
    edges, attributes = [[0, 1], [1, 2]], {"0": {"old": 0.25}, "1": {"old": 0.5}, "2": {"old": 1}}
    graph = ok(client.post("/v1/graphs", json={"edges": edges, "attributes": attributes}), 201)
    session = new_session(client, graph["id"], classes=CLASSES, baseline="old")
    assert ok(client.get(session.path))["baseline"] == "old"
    session.play([(node, "c1") for node in range(3)])
    assert session.regret()["baselines"]["losses"]["baseline"] == 1.25
    reply = client.post("/v1/sessions", json={"graph": "karate", "baseline": "old"})
    assert ok(reply, 422)["options"] == ["baseline"]
