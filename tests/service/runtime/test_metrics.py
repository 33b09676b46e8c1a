from cutwise.programs.attempt import Unsolved
from cutwise.programs.conic import Scs
from cutwise_service import karate
from tests.service.api import metric, new_session, stored
from tests.support import planted


def test_requests_solves_and_gaps_are_counted(client):
    session = new_session(client, rule="paper")
    session.play(karate.labels()[:3])
    session.post("predict", node="nobody")
    client.get("/no/such/route")

    route = {"method": "POST", "route": "/v1/sessions/{id}/predict"}
    assert metric(client, "request_seconds_count", **route, status="200") == 3
    assert metric(client, "request_seconds_count", **route, status="404") == 1
    assert metric(client, "request_seconds_count", route="other") == 1
    assert metric(client, "solves_total") == metric(client, "solve_gap_bucket", le="0.001") == 6
    assert (metric(client, "predictions_total"), metric(client, "events_total")) == (3, 6)
    assert metric(client, "second_tries_total") == 0
    assert session.id not in client.get("/metrics").text


def test_second_tries_are_counted(client, monkeypatch):
    def give_up(*_):
        raise Unsolved("gave up")

    monkeypatch.setattr(Scs, "solve", give_up)
    new_session(client, rule="paper").predict("0")
    assert metric(client, "second_tries_total") == 2
    assert metric(client, "solves_total", backend="clarabel") == 2


def test_the_guards_interventions_are_counted(client):
    graph, rows = planted(300)
    settings = {"classes": ["c0", "c1"], "K": 0, "solver": "native"}
    session = new_session(client, stored(client, graph), **settings)
    overruled = 0
    for node, _ in rows:
        prediction = session.predict(node)
        chances = prediction["probabilities"]
        session.reveal(node, min(chances, key=chances.get))
        if (overruled := overruled + prediction["overruled"]) == 2:
            break
    assert metric(client, "guard_interventions_total") == overruled == 2
