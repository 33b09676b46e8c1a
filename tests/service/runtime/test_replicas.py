"""Two apps on one database, which share nothing else."""

import pytest
from sqlalchemy import text

from cutwise import Programs
from cutwise_service import karate
from tests.service.api import at_once, metric, new_graph, new_session, ok, refusal, stored
from tests.service.twins import plain, played, timeless, twin
from tests.support import planted

ROWS = karate.labels()


@pytest.fixture
def replicas(start, database):
    return start(database=database), start(database=database)


def test_a_session_that_changes_replica_at_every_request_goes_on_as_on_one(replicas):
    here, local = new_session(replicas[0]), twin()
    there = here.on(replicas[1])
    rounds = [(here.predict(node), there.reveal(node, label)) for node, label in ROWS[:8]]
    assert rounds == played(local, ROWS[:8])
    assert here.regret() == there.regret() == plain(local.regret())


def test_commands_that_append_nothing_see_the_other_replicas_writes(replicas):
    def overtaken():
        """A session on the replica that last wrote to it, and has not seen what came after."""
        session = new_session(replicas[0], rule="experts")
        session.on(replicas[1]).regret()
        session.reveal("0", "Mr. Hi")
        ok(session.on(replicas[1]).post("withdraw", node="0"))
        session.on(replicas[1]).reveal("1", "Officer")
        return session

    assert overtaken().labels() == {"1": "Officer"}
    assert overtaken().predict("0")["id"] == 4
    assert overtaken().reveal("0", "Mr. Hi")["changed"]
    assert ok(overtaken().post("withdraw", node="1"))["changed"]
    refusal(overtaken().post("predict", node="1", peek=True), 409)
    refusal(overtaken().post("reveal", node="1", label="Mr. Hi"), 409)


def test_deletions_reach_the_other_replica(replicas):
    first, second = replicas
    graph = new_graph(first, [["a", "b"]])
    for route, body in [("reveal", {"label": "Officer"}), ("predict", {}), ("withdraw", {})]:
        session = new_session(first, graph, rule="experts")
        session.predict("a")
        assert second.delete(session.path).status_code == 204
        assert "no session" in refusal(session.post(route, node="a", **body), 404)
    assert second.delete(f"/v1/graphs/{graph}").status_code == 204
    refusal(first.post(f"/v1/graphs/{graph}/search", json={"text": "a"}), 404)
    refusal(first.post("/v1/sessions", json={"graph": graph}), 404)


def test_racing_replicas_make_one_order_and_count_each_label_once(replicas):
    graph, rows = planted(60, classes=3)
    settings = {"classes": ["c0", "c1", "c2"]}
    here = new_session(replicas[0], stored(replicas[0], graph), **settings)
    there = here.on(replicas[1])

    def race(session):
        changed = []
        for node, label in rows:
            assert session.post("predict", node=node).status_code in (200, 409)
            changed.append(session.reveal(node, label)["changed"])
        return changed

    ours, theirs = at_once(lambda: race(here), lambda: race(there))
    assert [a + b for a, b in zip(ours, theirs, strict=True)] == [1] * 60
    serial = twin(graph, **settings)
    played(serial, rows)
    assert timeless(here.events()[1:]) == timeless(plain(list(serial.events(1))))
    assert here.regret() == there.regret() == plain(serial.regret())


def test_reviewers_on_two_replicas_never_get_the_same_node(replicas):
    session = new_session(replicas[0], rule="experts")

    def claims(remote):
        return [ok(remote.post("claim"))["items"][0]["node"] for _ in range(17)]

    ours, theirs = at_once(lambda: claims(session), lambda: claims(session.on(replicas[1])))
    assert sorted(ours + theirs) == list(karate.graph().nodes)


def test_a_slow_command_is_not_starved_by_quick_ones(replicas, monkeypatch):
    slow = new_session(replicas[0], rule="paper")
    quick, rows, pair = slow.on(replicas[1]), list(ROWS), Programs.pair
    database = replicas[1].app.state.service.database

    def overtaken_pair(self, x, node):
        if database.rows(text("SELECT reserved_by FROM sessions")) == [(None,)]:
            quick.reveal(*rows.pop(0))
        return pair(self, x, node)

    monkeypatch.setattr(Programs, "pair", overtaken_pair)
    assert slow.predict(ROWS[-1][0])["id"] == 3
    assert metric(replicas[0], "write_conflicts_total") == 2
    assert database.rows(text("SELECT reserved_by FROM sessions")) == [(None,)]
