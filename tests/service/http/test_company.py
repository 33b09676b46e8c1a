"""Predictions and additions that wait together ask the learner once."""

import asyncio

import httpx
import pytest

from cutwise import Session
from cutwise.learner import Learner
from tests.service.api import new_session, ok, refusal, stored
from tests.service.http.test_keys import bearer, made
from tests.service.twins import plain
from tests.support import planted

GRAPH, ROWS = planted(200)
NODES = [node for node, _ in ROWS[100:106]]


@pytest.fixture
def asked(monkeypatch):
    """The number of nodes in each question to a learner."""
    sizes, assess = [], Learner.assess

    def counting(learner, nodes):
        if learner.live.stored.edges == GRAPH.edges:  # a server also warms up on another
            sizes.append(len(nodes))
        return assess(learner, nodes)

    monkeypatch.setattr(Learner, "assess", counting)
    return sizes


def twins(client, solve="when-needed"):
    settings = {"classes": ["c0", "c1"], "seed": 1, "solve": solve}
    remote, local = (
        new_session(client, stored(client, GRAPH), **settings),
        Session(GRAPH, **settings),
    )
    ok(remote.post("labels", labels=ROWS[:100]))
    local.reveal_many(ROWS[:100])
    return remote, local


def together(client, remote, route, bodies):
    """The replies to requests that all wait, in this order, behind another."""
    turns = client.app.state.service.turns

    async def every():
        transport = httpx.ASGITransport(client.app)
        given = {"base_url": "http://localhost", "headers": client.headers.items()}
        async with httpx.AsyncClient(transport=transport, **given) as calls:
            await turns._wait(remote.id, None)
            sent = []
            for body in bodies:
                sent.append(asyncio.create_task(calls.post(f"{remote.path}/{route}", json=body)))
                while len(turns._lines[remote.id]) < len(sent):
                    await asyncio.sleep(0)
            turns._next(remote.id)
            return await asyncio.gather(*sent)

    return client.portal.call(every)


@pytest.mark.parametrize(("solve", "questions"), [("when-needed", [6]), ("always", [1] * 6)])
def test_predictions_are_those_of_single_calls(start, asked, solve, questions):
    remote, local = twins(client := start(), solve)
    replies = together(client, remote, "predict", [{"node": node} for node in [*NODES, NODES[0]]])
    assert asked == questions
    assert [*map(ok, replies)] == [plain(local.predict(node)) for node in [*NODES, NODES[0]]]


def test_a_prediction_that_is_refused_spares_the_others(start):
    remote, local = twins(client := start())
    nodes = [*NODES, "nobody", ROWS[0][0]]
    *good, unknown, labelled = together(client, remote, "predict", [{"node": x} for x in nodes])
    assert "nobody" in refusal(unknown, 404)
    assert "Withdraw" in refusal(labelled, 409)
    assert [*map(ok, good)] == [plain(local.predict(node)) for node in NODES]


def test_additions_come_before_their_predictions_and_a_refused_one_spares_the_others(start, asked):
    remote, local = twins(client := start())
    bodies = [{"edges": [[f"new{node}", node]], "predict": [f"new{node}"]} for node in NODES]
    refused = {"edges": [["other", NODES[0]]], "predict": [NODES[1], "nobody"]}
    replies = together(client, remote, "add", [*bodies[:2], refused, *bodies[2:]])
    assert "nobody" in refusal(replies.pop(2), 404)
    assert asked == [6]
    for body in bodies:
        local.add(body["edges"], key=body["predict"][0])
    for body, found in zip(bodies, map(ok, replies), strict=True):
        assert (found["nodes"], found["edges"], found["changed"]) == (1, 1, True)
        assert found["predictions"] == plain(local.predict_many(body["predict"]))
    assert len(remote.events()) == local.log_length


def test_an_addition_that_the_key_may_not_make_spares_the_others(start):
    client = start(api_key="admin")
    client.headers.update(bearer("admin"))
    remote, _ = twins(client)
    client.headers.update(made(client, "ada", "review"))
    edges = [["a", NODES[0], 1], ["a", NODES[0], -1], ["b", NODES[0], 1]]
    first, second, third = together(client, remote, "add", [{"edges": [edge]} for edge in edges])
    assert "opposite sign" in refusal(second, 403)
    assert ok(first)["edges"] == ok(third)["edges"] == 1


def test_a_fault_in_one_addition_is_no_other_requests_fault(start, monkeypatch):
    remote, _ = twins(client := start())
    add, length = Session.add, len(remote.events())

    def faulty(session, edges, *more, **named):
        if edges[0][0] == "c":
            raise MemoryError
        return add(session, edges, *more, **named)

    monkeypatch.setattr(Session, "add", faulty)
    replies = together(client, remote, "add", [{"edges": [[new, NODES[0]]]} for new in "abcd"])
    assert [reply.status_code for reply in replies] == [200, 200, 500, 200]
    assert [event["nodes"] for event in remote.events()[length:]] == [["a"], ["b"], ["d"]]
