"""Restarts, snapshots, evictions and a database that fails."""

import weakref

import pytest
from sqlalchemy import text

from cutwise.log.state import State
from cutwise_service import karate
from cutwise_service.runtime.cache import Cache
from cutwise_service.store.database import DatabaseFailed
from cutwise_service.store.journal import StoredJournal
from cutwise_service.store.sessions import SessionStore
from tests.service import postgres as postgresql
from tests.service.api import metric, new_session, refusal, stored
from tests.service.twins import plain, played, twin
from tests.service.waiting import await_health
from tests.support import planted

ROWS = karate.labels()

REFUSE_NODE_29 = {
    "sqlite": (
        "CREATE TRIGGER refuse BEFORE INSERT ON events WHEN NEW.body LIKE '%\"29\"%' "
        "BEGIN SELECT json('the disk is full'); END",
        "DROP TRIGGER refuse",
    ),
    "postgresql": (
        "ALTER TABLE events ADD CONSTRAINT refuse CHECK (1 / (body NOT LIKE '%\"29\"%')::int = 1)",
        "ALTER TABLE events DROP CONSTRAINT refuse",
    ),
}


def execute(client, statement):
    client.app.state.service.database.write(text(statement.replace(":", "\\:")))


def goes_on_like(remote, local, rows):
    assert remote.play(rows) == played(local, rows)
    assert remote.regret() == plain(local.regret())


@pytest.fixture
def applied(monkeypatch):
    """The numbers of the events that sessions apply."""
    numbers, apply = [], State.apply
    monkeypatch.setattr(State, "apply", lambda s, e, j: (numbers.append(e.number), apply(s, e, j)))
    return numbers


def test_a_restart_reads_only_the_events_after_the_snapshot(start, database, applied):
    remote, local = new_session(start(database=database, snapshot_events=5)), twin()
    goes_on_like(remote, local, ROWS[:5])
    pending = remote.predict(ROWS[5][0])
    assert metric(remote.client, "snapshots_total") == 2

    applied.clear()
    remote = remote.on(start(database=database))
    assert remote.predict(ROWS[5][0]) == pending
    assert applied == [10, 11]
    goes_on_like(remote, local, ROWS[5:9])


@pytest.mark.parametrize(
    "harm", ["DELETE FROM snapshot_chunks", "UPDATE snapshot_chunks SET data = substr(data, 1, 99)"]
)
def test_a_snapshot_is_only_a_cache_and_is_written_anew(start, applied, harm):
    remote, local = new_session(start(snapshot_events=5)), twin()
    goes_on_like(remote, local, ROWS[:4])
    execute(remote.client, harm)
    for events_read in (8, 0):
        applied.clear()
        remote = remote.on(start(snapshot_events=5))
        assert remote.regret() == plain(local.regret())
        assert len(applied) == events_read
    goes_on_like(remote, local, ROWS[4:7])


def test_a_snapshot_that_cannot_be_written_fails_no_request(start, monkeypatch):
    monkeypatch.setattr(SessionStore, "save_snapshot", lambda *_: 1 / 0)
    goes_on_like(new_session(start(snapshot_events=1)), twin(), ROWS[:2])


def test_the_cache_drops_the_least_recently_used_first():
    cache = Cache(30)
    for key in "abc":
        cache.put(key, key.upper(), 10)
    cache.get("a")
    cache.put("d", "D", 10)
    assert [cache.get(key) for key in "abcd"] == ["A", None, "C", "D"]
    cache.put("e", "E", 100)
    assert ([cache.get(key) for key in "acde"], cache.size) == ([None, None, "D", "E"], 110)


def test_evicted_sessions_and_graphs_are_freed_and_come_back_the_same(start):
    client = start(cache_bytes=1)
    service = client.app.state.service
    graph, rows = planted(40)
    settings = {"classes": ["c0", "c1"], "rule": "experts"}
    remotes = [new_session(client, stored(client, graph), **settings) for _ in range(2)]
    twins = [twin(graph, **settings) for _ in remotes]
    for row in rows[:3]:
        for remote, local in zip(remotes, twins, strict=True):
            goes_on_like(remote, local, [row])
    assert metric(client, "session_loads_total") == 6

    held = service.sessions.run(remotes[0].id, lambda s: (weakref.ref(s), weakref.ref(s.graph)))
    remotes[1].regret()
    assert [reference() for reference in held] == [None, None]


def test_a_failed_write_is_a_503_after_which_memory_and_database_agree(start, database):
    client = start(database=database)
    remote, local = new_session(client), twin()
    goes_on_like(remote, local, ROWS[:2])
    refuse, allow = REFUSE_NODE_29[database.partition(":")[0]]
    execute(client, refuse)
    assert "database" in refusal(remote.post("predict", node="29"), 503)
    refusal(remote.post("reveal", node="29", label="Officer"), 503)
    refusal(remote.post("labels", labels=ROWS[2:]), 503)
    assert remote.labels() == dict(ROWS[:2])
    assert len(remote.events()) == 5

    execute(client, allow)
    goes_on_like(remote, local, ROWS[2:5])
    assert remote.on(start(database=database)).regret() == remote.regret()


def test_a_commit_whose_answer_was_lost_is_found_by_the_next_request(start, database, monkeypatch):
    remote, local = new_session(start(database=database)), twin()
    append = StoredJournal.append

    def append_unheard(self, events):
        append(self, events)
        raise DatabaseFailed("The connection broke.")

    for row, follows in [(ROWS[0], "read"), (ROWS[1], "retry")]:
        remote.predict(row[0])
        played(local, [row])
        with monkeypatch.context() as patch:
            patch.setattr(StoredJournal, "append", append_unheard)
            refusal(remote.post("reveal", node=row[0], label=row[1]), 503)
        if follows == "read":
            assert remote.labels() == local.labels()
        else:
            assert remote.reveal(*row)["scored"]
    goes_on_like(remote, local, ROWS[2:4])


def test_a_database_that_is_put_back_takes_the_memory_with_it(start, database):
    remote, local = new_session(start(database=database)), twin()
    remote.play(ROWS[:3])
    execute(remote.client, "DELETE FROM events WHERE number > 2")
    played(local, ROWS[:1])
    goes_on_like(remote, local, ROWS[5:7])


@pytest.mark.skipif(postgresql.programs() is None, reason=postgresql.MISSING)
def test_a_postgresql_restart_gives_503_and_then_recovery(start):
    with postgresql.Postgres(fsync=False) as cluster:
        url = cluster.new_schema()
        remote, local = new_session(start(database=url)), twin()
        for mode, rows in [("immediate", ROWS[:2]), ("fast", ROWS[2:4])]:
            goes_on_like(remote, local, rows)
            cluster.stop(mode)
            refusal(remote.post("reveal", node="33", label="Officer"), 503)
            refusal(remote.get("regret"), 503)
            await_health(remote.client, 503)
            cluster.start()
            await_health(remote.client, 200)

        cluster.stop("fast")  # and this time nobody notices
        cluster.start()
        assert remote.regret() == plain(local.regret())
        goes_on_like(remote, local, ROWS[4:6])
        assert remote.on(start(database=url)).regret() == remote.regret()
