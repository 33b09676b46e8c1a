"""A report only begins in its session's turn."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from cutwise import bounds
from cutwise.session import game
from cutwise_service import karate
from tests.service.api import at_once, metric, new_session, ok, refusal
from tests.service.twins import plain, twin

ROWS = karate.labels()
SETTINGS = {"solver": "native", "solve": "when-needed"}


@pytest.fixture
def paused(monkeypatch):
    """Runs some work while a request is held at the start of its first report."""
    begun, may_go_on, report = threading.Event(), threading.Event(), game.Game.report

    def waiting(*arguments):
        begun.set()
        assert may_go_on.wait(60)
        return report(*arguments)

    def run(request, work):
        monkeypatch.setattr(game.Game, "report", waiting)
        with ThreadPoolExecutor(1) as pool:
            reply = pool.submit(request)
            assert begun.wait(60)
            try:
                work()
            finally:
                may_go_on.set()
            return reply.result()

    return run


@pytest.mark.parametrize("route", ["regret", "curve"])
def test_the_session_goes_on_and_the_report_is_as_of_its_request(client, paused, route):
    remote, local = new_session(client, **SETTINGS), twin(**SETTINGS)
    ok(remote.post("add", edges=[["0", "new"]]))
    local.add([("0", "new")])
    remote.play(ROWS[:6])
    local.play(ROWS[:6])

    def go_on():
        ok(remote.post("add", edges=[["1", "newer"]]))
        remote.predict("new")
        remote.play(ROWS[6:9])

    assert ok(paused(lambda: remote.get(route), go_on)) == plain(getattr(local, route)())
    local.add([("1", "newer")])
    local.predict("new")
    local.play(ROWS[6:9])
    assert ok(remote.get(route)) == plain(getattr(local, route)())


def test_a_curve_is_not_drawn_from_both_sides_of_an_erasure(client, paused):
    remote = new_session(client, **SETTINGS)
    remote.play(ROWS[:6])
    reply = paused(lambda: remote.get("curve"), lambda: ok(remote.post("erase", node=ROWS[2][0])))
    assert "erased" in refusal(reply, 503)
    assert len(ok(remote.get("curve"))["points"]) == 6


def test_reports_that_come_together_share_their_work(client):
    remote = new_session(client, **SETTINGS)
    remote.play(ROWS[:6])
    for route, solves in (("regret", 1), ("curve", 5)):
        before = metric(client, "solve_seconds_count")
        for reply in at_once(*[lambda route=route: remote.get(route)] * 8):
            ok(reply)
        assert metric(client, "solve_seconds_count") - before == solves


def test_the_eigenvalues_are_found_again_only_for_other_edges(client, monkeypatch):
    remote, found, compute = new_session(client, **SETTINGS), [], bounds._Spectrum._compute
    ok(remote.post("add", edges=[["0", "new"]]))
    remote.play(ROWS[:6])
    monkeypatch.setattr(bounds._Spectrum, "_compute", lambda *x: found.append(1) or compute(*x))
    remote.regret()
    ok(remote.post("add", attributes={"0": {"age": 3}}))
    remote.regret()
    assert len(found) == 1
    ok(remote.get("curve"))
    assert len(found) == 2


def test_the_state_that_a_curve_leaves_counts_in_the_cache(client):
    remote = new_session(client, **SETTINGS)
    ok(remote.post("add", edges=[["0", f"new{i}"] for i in range(500)]))
    remote.play(ROWS[:6])
    before = metric(client, "cache_bytes")
    ok(remote.get("curve"))
    remote.play(ROWS[6:7])
    assert metric(client, "cache_bytes") > before + 100 * 500
