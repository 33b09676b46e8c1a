"""Fits beside the requests."""

import json
import threading

import pytest
from sqlalchemy import select

from cutwise.datasets import payments
from cutwise.learner import fits as graph_fits
from cutwise.learner.records import fits
from cutwise.learner.records.fitted import Fitted
from cutwise.learner.training.trainer import Trainer
from cutwise_service.runtime import children, fitting, keyring
from cutwise_service.store import tables
from tests.library.session.test_graph_fits import arrivals, labels
from tests.service.api import metric, new_graph, new_session, ok, refusal, until
from tests.service.http.test_blind import told
from tests.service.http.test_keys import bearer, made
from tests.service.http.test_records import add, begun

LATER = json.loads(json.dumps(payments(800, seed=1)[500:].to_pylist(), default=str))
LATER = [row | {"id": f"new{i}"} for i, row in enumerate(LATER)]


@pytest.fixture(autouse=True)
def here(monkeypatch):
    """The sizes of the fits in this process."""
    sizes, fit = [], Fitted.to
    monkeypatch.setattr(fits, "_SLOW_FROM", 0)
    monkeypatch.setattr(Fitted, "to", lambda *x: sizes.append(len(x[0].rows)) or fit(*x))
    return sizes


@pytest.fixture
def gate(monkeypatch):
    """A thread stands in for the child, and fits once this is set."""
    opened = threading.Event()

    async def attempt(share, prepare, files, idle):
        return await children.asyncio.to_thread(lambda: opened.wait(60) and prepare()())

    monkeypatch.setattr(children, "_attempt", attempt)
    yield opened
    opened.set()


def settle(client):
    client.portal.call(client.app.state.service.fitter.idle)


def due(client):
    """A session whose labels call for a fit."""
    session = begun(client)
    add(session, LATER[:150])
    settle(client)
    ok(session.post("labels", labels=[[row["id"], row["label"]] for row in LATER[:150]]))
    return session


def steps(session):
    return [event["step"] for event in session.events() if event["type"] == "fit"]


def scores(session):
    return ok(session.post("scores", nodes=[row["id"] for row in LATER[150:160]]))


def stored(client):
    return client.app.state.service.database.rows(select(tables.fits.c.key))


def test_a_child_fits_and_no_server_fits_again(start, here):
    client, replica = start(), start()
    session = due(client)
    here.clear()
    add(session, LATER[150:160])
    settle(client)
    assert steps(session)[-2:] == ["begin", "take over"]
    assert metric(client, "fits_total") >= 1
    assert scores(session) == scores(session.on(replica)) == scores(session.on(start()))
    assert not here


def test_so_it_is_on_a_graph(start, monkeypatch):
    monkeypatch.setattr(graph_fits, "_SLOW_FROM", 0)
    edges, values = arrivals(2, 200)
    session = new_session(client := start(), new_graph(client, edges), classes=["a", "b"])
    ok(session.post("add", attributes=values))
    ok(session.post("labels", labels=labels(2, 80)))
    ok(session.post("scores", nodes=["n199"]))
    settle(client)
    relearn = Trainer.start
    monkeypatch.setattr(Trainer, "start", None)
    ok(session.post("labels", labels=labels(80, 120)))
    before = ok(session.post("scores", nodes=["n199"]))
    settle(client)
    assert steps(session) == ["defer", "begin", "take over"]
    after = [ok(x.post("scores", nodes=["n199"])) for x in (session, session.on(start()))]
    assert before != after[0] == after[1]

    monkeypatch.setattr(Trainer, "start", relearn)
    first = ok(client.get(session.path))["graph"]
    id = ok(session.post("predict", node="n199"))["id"]
    ok(session.post("move", graph=new_graph(client, edges)))
    assert stored(client)
    assert client.delete(f"/v1/graphs/{first}").status_code == 204
    assert not stored(client)
    assert "has been deleted" in refusal(session.post("explain", node="n199", prediction=id), 409)


def test_requests_are_answered_during_a_fit_and_a_replica_leaves_it_alone(start, database, gate):
    client, replica = start(database=database), start(database=database)
    gate.set()
    session = begun(client)
    add(session, LATER[:150])
    settle(client)
    gate.clear()
    ok(session.post("labels", labels=[[row["id"], row["label"]] for row in LATER[:150]]))
    until(lambda: metric(client, "running_fits"))
    add(session.on(replica), LATER[150:160])
    before = scores(session)
    assert before == scores(session.on(replica))
    gate.set()
    settle(client)
    assert before != scores(session) == scores(session.on(replica))
    assert metric(replica, "fits_total") == metric(replica, "running_fits") == 0

    assert stored(client)
    ok(session.post("erase", node=LATER[0]["id"]))
    assert not stored(client)
    assert scores(session) == scores(session.on(replica))
    settle(client)
    assert stored(client)
    assert client.delete(session.path).status_code == 204
    assert not stored(client)


def test_a_fit_that_a_restart_cut_short_is_made_again(start, gate, monkeypatch):
    gate.set()
    session = begun(client := start())
    add(session, LATER[:150])
    settle(client)
    gate.clear()
    ok(session.post("labels", labels=[[row["id"], row["label"]] for row in LATER[:150]]))
    until(lambda: metric(client, "running_fits"))
    client.portal.call(client.app.state.service.fitter.stop)
    gate.set()
    monkeypatch.setattr(fitting, "PATIENCE_SECONDS", 0)
    session = session.on(client := start())
    assert steps(session)[-1] == "begin"
    add(session, LATER[150:160])
    settle(client)
    assert steps(session)[-2:] == ["begin", "take over"]


def test_the_setting_waits_also_in_a_session_that_did_not(start, gate, here):
    gate.set()
    session = due(client := start())
    settle(client)
    session = session.on(client := start(wait_for_fits=True))
    add(session, LATER[150:290])
    settle(client)
    ok(session.post("labels", labels=[[row["id"], row["label"]] for row in LATER[150:290]]))
    here.clear()
    add(session, LATER[290:])
    assert (here, steps(session)[-1]) == ([790], "wait")
    assert steps(due(client)) == []


def test_a_session_waits_if_a_child_has_no_room(start, monkeypatch, caplog):
    monkeypatch.setattr(children.machine, "private_bytes", lambda pid: 1 << 50)
    session = due(client := start())
    settle(client)
    assert steps(session)[-2:] == ["begin", "wait"]
    assert "waits for its fits" in caplog.text
    assert len(add(session, LATER[150:160])) == 10


def test_the_reasons_of_an_earlier_prediction_need_no_fit_and_stay_blind(
    start, gate, here, monkeypatch
):
    monkeypatch.setattr(keyring, "FRESH_SECONDS", 0.02)
    gate.set()
    (client := start(api_key="admin")).headers.update(bearer("admin"))
    session = begun(client)
    add(session, LATER[:1])
    then = ok(session.post("explain", node="new0"))
    add(session, LATER[1:160])
    ok(session.post("labels", labels=[[row["id"], row["label"]] for row in LATER[:150]]))
    settle(client)
    ids = {x["node"]: x["number"] for x in session.events() if x["type"] == "prediction"}
    here.clear()
    refusal(session.post("explain", node="new0"), 409)
    assert ok(session.post("explain", node="new0", prediction=ids["new0"])) == then
    assert not here
    assert "no prediction" in refusal(session.post("explain", node="new0", prediction=0), 422)

    node = ok(session.post("checks", size=3, blind=True), 201)["sample"][0]
    asked = {"node": node, "prediction": ids[node]}
    assert told([ok(session.post("explain", **asked))], node)
    client.headers.update(made(client, "ada", "review"))
    assert not told([ok(session.post("explain", **asked))], node)
