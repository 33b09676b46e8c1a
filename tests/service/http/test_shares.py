import pytest

from cutwise_service import karate
from tests.service.api import new_session, ok, refusal


def test_shares_are_stored_met_and_the_same_after_a_restart(start):
    plain, given = new_session(start()), new_session(start(), shares={"Officer": 0.25})
    for session in (plain, given):
        ok(session.post("labels", labels=[["33", "Officer"], ["32", "Officer"]]))
    assert not plain.predict("0")["calibrated"]
    assert given.predict("0")["calibrated"]
    assert ok(given.client.get(given.path))["shares"] == {"Officer": 0.25}

    nodes = list(karate.graph().nodes)
    beliefs = ok(given.post("scores", nodes=nodes))["items"]
    assert 2 + sum(b["probabilities"]["Officer"] for b in beliefs) == pytest.approx(8.5, rel=0.1)
    assert ok(given.on(start()).post("scores", nodes=nodes))["items"] == beliefs


@pytest.mark.parametrize("shares", [{"1": 2}, {"fraud": 0.1}, {"1": "0.1"}, [0.1]])
def test_bad_shares_are_refused(start, shares):
    reply = start().post("/v1/sessions", json={"graph": "karate", "shares": shares})
    assert "`shares" in refusal(reply, 422)
