"""PostgreSQL as operators run it: behind a pooler, over a bad network, through a failover."""

import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from urllib.parse import urlsplit

import psycopg
import pytest
from sqlalchemy import text

from cutwise_service import karate
from cutwise_service.runtime import health
from cutwise_service.store import postgresql
from cutwise_service.store.database import Database, DatabaseFailed
from tests.service import postgres as clusters
from tests.service.api import at_once, new_session, ok, refusal
from tests.service.forked import ForkedServer
from tests.service.pgbouncer import PgBouncer
from tests.service.relay import Relay
from tests.service.waiting import await_health, eventually

ROWS = karate.labels()


@pytest.fixture
def url(remote_database, monkeypatch):
    monkeypatch.setattr(postgresql, "GRACE_SECONDS", 0.5)
    return remote_database


@pytest.fixture
def user(url):
    """Its schema has the same name."""
    return urlsplit(url).username


def backends(postgres, user, condition="true"):
    query = f"SELECT pid FROM pg_stat_activity WHERE usename = '{user}' AND {condition}"
    return [pid for (pid,) in postgres.execute(query)]


def test_behind_a_pooler_clients_never_run_each_others_statements(start, pgbouncer):
    client = start(database=pgbouncer.new_schema())
    kept = [new_session(client) for _ in range(8)]

    def read(session):
        return {ok(client.get(session.path))["id"] for _ in range(25)}

    def churn():
        return {client.delete(new_session(client).path).status_code for _ in range(15)}

    seen = at_once(churn, *(lambda session=session: read(session) for session in kept))
    assert seen == [{204}, *({session.id} for session in kept)]
    listed = ok(client.get("/v1/sessions"))["items"]
    assert [each["id"] for each in listed] == [session.id for session in kept]


def test_nothing_is_left_in_a_poolers_backends(start, pgbouncer):
    url = pgbouncer.new_schema()
    new_session(start(database=url)).play(ROWS[:8])
    left = (
        "SELECT name FROM pg_prepared_statements UNION ALL SELECT name FROM pg_settings "
        "WHERE source = 'session' AND name NOT IN ('application_name', 'client_encoding') "
        "UNION ALL SELECT mode FROM pg_locks WHERE locktype = 'advisory'"
    )
    with psycopg.connect(url, autocommit=True) as other:
        for _ in range(PgBouncer.BACKENDS):
            assert other.execute(left).fetchall() == []


@pytest.mark.parametrize(("given", "used"), [("off", "on"), ("remote_apply", "remote_apply")])
def test_every_commit_is_durable(postgres, url, user, given, used):
    postgres.execute(f"ALTER USER {user} SET synchronous_commit = {given}")
    with closing(Database(url)) as database:
        database.write(text("CREATE TABLE seen (setting text)"))
        note = text("INSERT INTO seen VALUES (current_setting('synchronous_commit'))")
        at_once(*[lambda: database.write(note)] * 4)
        at_once(*[lambda: database.transact(lambda connection: connection.execute(note))] * 4)
        assert database.rows(text("SELECT * FROM seen")) == [(used,)] * 8


def test_a_frozen_replica_loses_its_transaction_and_goes_on_later(
    start, postgres, url, user, tmp_path
):
    with (
        ForkedServer(tmp_path, database=url, database_seconds=2) as frozen,
        postgres.connect() as admin,
        ThreadPoolExecutor() as pool,
    ):
        there = new_session(frozen.client)
        here = there.on(start(database=url, database_seconds=30))
        with admin.transaction():
            admin.execute(f"LOCK {user}.events IN SHARE MODE")
            batch = pool.submit(there.post, "labels", labels=ROWS[:20])
            eventually(lambda: backends(postgres, user, "wait_event_type = 'Lock'"))
            frozen.process.send_signal(signal.SIGSTOP)
        try:
            eventually(lambda: backends(postgres, user, "state = 'idle in transaction'"), 10)
            here.reveal(*ROWS[30])
            assert here.labels() == dict([ROWS[30]])
        finally:
            frozen.process.send_signal(signal.SIGCONT)
        ok(batch.result())
        assert here.labels() == dict([*ROWS[:20], ROWS[30]])


def test_a_replica_cut_off_in_mid_statement_blocks_nobody_for_good(start, url):
    with Relay(url) as relay, ThreadPoolExecutor() as pool:
        there = new_session(start(database=relay.url, database_seconds=1))
        here = there.on(start(database=url, database_seconds=30))
        relay.hold_at(b'"node":"33"')
        batch = pool.submit(there.post, "labels", labels=[["0", "Mr. Hi"], ["33", "Officer"]])
        assert relay.holding.wait(30)
        here.reveal("1", "Mr. Hi")
        refusal(batch.result(), 503)
        relay.release()
        assert there.labels() == here.labels() == {"1": "Mr. Hi"}


@pytest.mark.parametrize(
    "late", [b"SET LOCAL statement_timeout = 1000; BEGIN", b"INSERT", b"COMMIT\0"]
)
def test_a_write_that_got_503_is_not_kept_when_it_arrives_after_all(start, url, late):
    with Relay(url) as relay:
        session = new_session(start(database=relay.url, database_seconds=1))
        relay.hold_at(late, both_ways=late != b"COMMIT\0")
        refusal(session.post("reveal", node="0", label="Officer"), 503)
        relay.release()
        assert session.labels() == {}
        assert session.reveal("0", "Mr. Hi")["changed"]


def test_requests_that_wait_for_a_lock_leave_no_backend_and_no_label(start, postgres, url, user):
    client = start(database=url, database_seconds=0.5, database_connections=2)
    sessions = [new_session(client) for _ in range(3)]
    sessions[0].labels()
    for mode in ("SHARE", "ACCESS EXCLUSIVE"):  # the second stops reads too
        with postgres.connect() as admin, admin.transaction():
            admin.execute(f"LOCK {user}.events IN {mode} MODE")
            calls = (lambda s=s: s.post("reveal", node="0", label="Officer") for s in sessions)
            assert [reply.status_code for reply in at_once(*calls)] == [503] * 3
            assert backends(postgres, user, "state <> 'idle'") == []
            assert len(backends(postgres, user)) <= PgBouncer.BACKENDS
    assert [session.labels() for session in sessions] == [{}] * 3


def test_the_database_ends_a_statement_by_itself(url):
    with closing(Database(url, seconds=0.2)) as database:
        for run in (database.rows, database.write):
            with pytest.raises(DatabaseFailed) as raised:
                run(text("SELECT pg_sleep(30)"))
            assert "statement timeout" in raised.value.reason


@pytest.mark.parametrize("first", ["a write", "healthz"])
def test_writes_go_on_after_a_read_only_spell(start, postgres, url, user, first):
    session = new_session(start(database=url))
    postgres.execute(f"ALTER USER {user} SET default_transaction_read_only = on")
    for pid in backends(postgres, user):
        postgres.execute(f"SELECT pg_terminate_backend({pid}, 10000)")
    await_health(session.client, 503)
    refusal(session.post("reveal", node="0", label="Officer"), 503)
    assert session.labels() == {}

    postgres.execute(f"ALTER USER {user} RESET default_transaction_read_only")
    if first == "healthz":
        await_health(session.client, 200)
    assert session.reveal("0", "Mr. Hi")["changed"]
    await_health(session.client, 200)


def test_healthz_is_503_from_a_write_that_found_no_room_until_there_is_some(
    start, postgres, url, user
):
    session = new_session(start(database=url))
    postgres.execute(
        f"CREATE FUNCTION {user}.no_room() RETURNS trigger LANGUAGE plpgsql AS "
        f"'BEGIN RAISE disk_full; END'; CREATE TRIGGER no_room BEFORE INSERT ON {user}.events "
        f"FOR EACH ROW EXECUTE FUNCTION {user}.no_room()"
    )
    refusal(session.post("reveal", node="0", label="Officer"), 503)
    await_health(session.client, 503)
    assert "no room" in refusal(session.client.get("/healthz"), 503)
    postgres.execute(f"DROP TRIGGER no_room ON {user}.events")
    await_health(session.client, 200)
    counts = f"SELECT (SELECT count(*) FROM {user}.sessions), count(*) FROM {user}.events"
    assert postgres.execute(counts) == [(1, 1)]


def test_healthz_is_503_while_the_database_is_silent(start, url, monkeypatch):
    monkeypatch.setattr(health, "SILENT_SECONDS", 0.3)
    with Relay(url) as relay:
        client = start(database=relay.url, database_seconds=600)
        relay.hold_at(b"BEGIN")
        await_health(client, 503)


@pytest.mark.skipif(clusters.programs() is None, reason=clusters.MISSING)
def test_a_failover(start, monkeypatch):
    monkeypatch.setattr(postgresql, "GRACE_SECONDS", 0.1)
    monkeypatch.setattr(health, "SILENT_SECONDS", 0.3)
    with ThreadPoolExecutor() as pool, clusters.Postgres(fsync=False) as cluster:
        client = start(database=cluster.new_schema(), database_seconds=1, database_connections=1)
        session = new_session(client)
        cluster.stop("fast")
        (cluster.folder / "data" / "standby.signal").touch()
        cluster.start()
        await_health(client, 503)
        refusal(session.post("reveal", node="0", label="Officer"), 503)
        assert session.labels() == {}
        cluster.execute("SELECT pg_promote()")
        assert session.reveal("0", "Mr. Hi")["changed"]
        await_health(client, 200)

        # The new primary waits for a standby of its own. Such a commit is slow, but no failure.
        cluster.execute("ALTER SYSTEM SET synchronous_standby_names = 'missing'")
        cluster.stop("fast")
        cluster.start()
        label = pool.submit(session.reveal, "33", "Officer")
        waiting = "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'SyncRep'"
        eventually(lambda: cluster.execute(waiting), 30)
        await_health(client, 503)
        time.sleep(1.2)  # past every limit
        assert not label.done()
        assert len(cluster.execute(waiting)) == 1
        cluster.execute("ALTER SYSTEM RESET synchronous_standby_names")
        cluster.execute("SELECT pg_reload_conf()")
        assert label.result()["changed"]
