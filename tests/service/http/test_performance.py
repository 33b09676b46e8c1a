"""Performance by period, its metrics, a node's history and `since`, over HTTP."""

from threading import Thread

import pytest

from cutwise import Session
from cutwise_service.runtime import keyring, performance
from tests.service.api import CLUBS, metric, new_session, ok, refusal
from tests.service.http.test_keys import bearer, made
from tests.service.http.test_records import LATER, add, begun, label


def test_periods_and_their_metrics_outlast_a_restart(start, database):
    client = start(database=database, snapshot_events=30)
    session = begun(client)
    answers = add(session, LATER)
    label(session, LATER[:30])
    days = ok(session.get("performance", period="1d"))["items"]
    assert [sum(day[name] for day in days) for name in ("labelled", "pending")] == [30, 10]
    expected = sum(each["probabilities"]["fraud"] for each in answers)
    assert sum(day["expected"] for day in days) == pytest.approx(expected, abs=1e-4)
    assert ok(session.get("performance", period="1d", limit=1))["items"] == days[-1:]
    week = ok(session.get("performance"))["items"][-1]
    assert metric(client, "period_pending", session=session.id, period="latest") == week["pending"]
    assert "`period`" in refusal(session.get("performance", period="5min"), 422)
    assert ok(session.on(start(database=database)).get("performance", period="1d"))["items"] == days


def test_a_scrape_covers_few_sessions_and_waits_for_none(client, monkeypatch):
    monkeypatch.setattr(performance, "MOST_SESSIONS", 2)
    for name in ("a", "b", "c", None):
        (session := new_session(client, name=name, solver="native")).predict("1")
    assert metric(client, "period_predictions") == 2
    assert session.id not in client.get("/metrics").text

    def scrape_meanwhile(held: Session):
        held.predict("2")
        with held._core.turn():
            (thread := Thread(target=lambda: seen.append(metric(client, "period_pending")))).start()
            thread.join(30)

    seen, busy = [], new_session(client, name="d", solver="native")
    busy.predict("1")
    assert metric(client, "period_pending") == 2
    client.app.state.service.sessions.run(busy.id, scrape_meanwhile)
    assert (seen, metric(client, "period_pending")) == ([2], 3)


def test_a_reviewer_gets_no_figure_of_a_blind_sample(start, monkeypatch):
    monkeypatch.setattr(keyring, "FRESH_SECONDS", 0.02)
    client = start(api_key="admin")
    client.headers.update(bearer("admin"))
    session = new_session(client, solver="native", name="club")
    node = ok(session.post("checks", size=3, blind=True), 201)["sample"][0]
    session.predict(node)
    assert len(ok(session.get("performance"))["items"]) == 1
    assert "cutwise_period_expected{" not in client.get("/metrics").text
    client.headers.update(made(client, "ada", "review"))
    assert ok(session.get("performance"))["items"] == []
    kinds = [each["type"] for each in ok(session.post("history", node=node))["items"]]
    assert kinds == ["check", "prediction"]
    session.reveal(node, CLUBS[0])
    assert ok(session.get("performance"))["items"][0]["labelled"] == 1


def test_a_history_comes_in_pages(start, database):
    session = begun(start(database=database))
    add(session, LATER)
    label(session, LATER[:5])
    whole = ok(session.post("history", node=(node := LATER[1]["id"])))["items"]
    assert [each["type"] for each in whole] == ["addition", "prediction", "label"]
    assert whole[0]["nodes"] == [node]
    first = ok(session.post("history", node=node, limit=2))
    rest = ok(session.post("history", node=node, cursor=first["cursor"]))
    assert (first["items"] + rest["items"], rest["cursor"]) == (whole, None)
    assert "'fraud'" in refusal(session.post("history", node="fraud"), 404)


def test_since(client):
    session = begun(client)
    add(session, LATER)
    recent = {each["node"] for each in ok(session.get("queue", limit=100, since="1h"))["items"]}
    assert LATER[-1]["id"] in recent
    assert LATER[0]["id"] not in recent
    assert {x["node"] for x in ok(session.post("claim", count=50, since="1h"))["items"]} == recent
    assert ok(new_session(client).post("claim", since="1h"), 422)["options"] == ["since"]
