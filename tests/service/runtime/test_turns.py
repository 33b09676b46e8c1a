"""Short requests that wait together share a turn and a commit."""

import asyncio
import threading
from unittest.mock import Mock

import pytest

from cutwise import Conflict
from cutwise_service import karate
from cutwise_service.http.routes import records
from cutwise_service.runtime import sessions, visit
from cutwise_service.runtime.turns import Batch
from cutwise_service.store.database import DatabaseFailed
from cutwise_service.store.journal import Overtaken
from tests.service.api import metric, new_session, refusal
from tests.service.http.test_records import LATER, add, begun
from tests.service.twins import plain, played, twin

ROWS = karate.labels()


@pytest.fixture(autouse=True)
def unhurried(monkeypatch):
    """So that the machine's speed does not decide which requests share a turn."""
    monkeypatch.setattr(sessions, "DRAFT_SECONDS", 60)


@pytest.fixture
def client(start, database):
    return start(database=database)


@pytest.fixture
def commits(monkeypatch):
    """For each shared commit that was tried, its number of events."""
    sizes, commit = [], sessions.commit_held

    def counting(database, journals):
        sizes.append(sum(len(journal.held) for journal in journals))
        commit(database, journals)

    monkeypatch.setattr(sessions, "commit_held", counting)
    return sizes


def loaded(client):
    session = new_session(client)
    session.regret()
    return session


def together(client, *commands):
    """The results or errors of (session, command) pairs that all come at the same moment."""

    async def one(session, command):
        with visit.serving(visit.Visit()):
            return await client.app.state.service.command(session.id, command, short=True)

    async def every():
        return await asyncio.gather(*(one(*each) for each in commands), return_exceptions=True)

    return client.portal.call(every)


def predict(node):
    return lambda session: session.predict(node)


def reveal(node, label):
    return lambda session: session.reveal(node, label)


def rounds(session, rows):
    return [(session, each) for row in rows for each in (predict(row[0]), reveal(*row))]


def test_requests_that_share_a_commit_get_the_answers_that_they_would_alone(client, commits):
    session, local = loaded(client), twin()
    results = plain(together(client, *rounds(session, ROWS[:6])))
    assert list(zip(results[::2], results[1::2], strict=True)) == played(local, ROWS[:6])
    assert commits == [12]
    assert len(session.events()) == 13
    assert metric(client, "predictions_total") == 6


def test_a_refusal_spares_the_requests_around_it(client, commits):
    session, (node, label) = loaded(client), ROWS[0]
    commands = reveal(node, label), predict(node), reveal(*ROWS[1])
    first, second, third = together(client, *((session, each) for each in commands))
    assert first.changed
    assert third.changed
    assert isinstance(second, Conflict)
    assert commits == [2]
    assert session.labels() == dict(ROWS[:2])


def test_a_fault_spares_the_requests_around_it(client):
    session = loaded(client)
    commands = reveal(*ROWS[0]), lambda _: 1 / 0, reveal(*ROWS[1])
    results = together(client, *((session, each) for each in commands))
    assert isinstance(results[1], ZeroDivisionError)
    assert session.labels() == dict(ROWS[:2])


def test_a_commit_that_fails_answers_nobody_and_leaves_no_trace(client, monkeypatch):
    one, other = loaded(client), loaded(client)

    def fail(*_):
        raise DatabaseFailed("a test")

    with monkeypatch.context() as patch:
        patch.setattr(sessions, "commit_held", fail)
        commands = *rounds(one, ROWS[:2]), (one, predict(ROWS[0][0])), *rounds(other, ROWS[:1])
        assert {type(each) for each in together(client, *commands)} == {DatabaseFailed}
    assert one.labels() == other.labels() == {}
    assert one.play(ROWS[:3]) == played(twin(), ROWS[:3])


def test_what_another_replica_did_to_one_session_costs_the_others_nothing(
    client, start, database, monkeypatch
):
    monkeypatch.setattr(sessions._Loaded, "probably_current", lambda self: not self.journal.behind)
    replica, (quiet, shared, deleted) = start(database=database), map(loaded, [client] * 3)
    shared.on(replica).reveal(*ROWS[0])
    assert replica.delete(deleted.path).status_code == 204
    commands = [(each, reveal(*row)) for each in (quiet, shared, deleted) for row in ROWS[:2]]
    results = together(client, *commands)
    assert [each.changed for each in results[:4]] == [True, True, False, True]
    assert all("no session" in str(each) for each in results[4:])
    assert quiet.labels() == shared.labels() == dict(ROWS[:2])
    refusal(deleted.get("labels"), 404)


def test_slow_commands_hold_up_no_other_session(client):
    slow, quick, done = [loaded(client) for _ in range(4)], loaded(client), threading.Event()
    commands = [(each, lambda _: done.wait(30)) for each in slow]
    assert together(client, *commands, (quick, lambda _: done.set())) == [True] * 4 + [None]


@pytest.mark.parametrize("trouble", ["none", "a bad row", "a replica"])
def test_records_that_wait_together_share_one_addition(start, trouble, monkeypatch):
    client = start()
    alone, session = begun(client), begun(client)
    parts = [LATER[1:2], LATER[2:5], LATER[2:3], [], LATER[5:6]]
    expected = [add(alone, rows) for rows in (LATER[:1], *parts)][1:]
    add(session, LATER[:1])
    if trouble == "a bad row":
        parts.insert(1, [LATER[9] | {"amount": "much"}])
    elif trouble == "a replica":
        monkeypatch.setattr(sessions, "commit_held", Mock(side_effect=Overtaken))

    async def one(rows):
        batch = Batch(rows, records._add)
        with visit.serving(visit.Visit()):
            return await client.app.state.service.command(session.id, batch.results, True, batch)

    async def every():
        return await asyncio.gather(*map(one, parts), return_exceptions=True)

    found = client.portal.call(every)
    if trouble == "a bad row":
        assert "Row 1" in str(found.pop(1))
    assert [[*map(vars, answers)] for answers in found] == expected
    additions = [event["records"] for event in session.events() if event["type"] == "addition"]
    assert [stop - first for first, stop in additions][1:] == (
        [5] if trouble == "none" else [1, 3, 1]
    )
