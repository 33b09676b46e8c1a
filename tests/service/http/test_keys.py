"""Named keys, their roles, and the authors that they give."""

import sqlite3
import time
from contextlib import closing

import pytest
from alembic import command
from sqlalchemy import text
from typer.testing import CliRunner

from cutwise_service import server
from cutwise_service.cli import app
from cutwise_service.runtime import keyring
from cutwise_service.store import migrate
from cutwise_service.store.database import Database, DatabaseFailed
from cutwise_service.store.keys import KeyStore
from tests.service.api import new_graph, new_session, ok, refusal

READ_POSTS = {"search", "node", "neighbourhood", "scores", "explain", "history"}
REVIEW_POSTS = {
    "predict",
    "predictions",
    "reveal",
    "labels",
    "withdraw",
    "claim",
    "lease",
    "release",
    "add",
    "records",
}


@pytest.fixture(autouse=True)
def briefly_fresh(monkeypatch):
    monkeypatch.setattr(keyring, "FRESH_SECONDS", 0.02)


def keys(database, *arguments, status=0):
    result = CliRunner().invoke(app, ["keys", *arguments, "--database", database])
    assert result.exit_code == status, result.output
    return result.stdout.strip() if status == 0 else result.stderr


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


def made(client, name, role):
    key = KeyStore(client.app.state.service.database).add(name, role)
    time.sleep(keyring.FRESH_SECONDS)
    return bearer(key)


def test_keys_hold_on_all_replicas_and_revoking_the_last_opens_nothing(start, database):
    replicas = start(database=database), start(database=database)
    assert ok(replicas[0].get("/v1/me")) == {"name": None, "role": "admin"}
    key = keys(database, "add", "Zoë B", "--role", "review")
    assert "Revoke it first" in keys(database, "add", "Zoë B", "--role", "admin", status=1)
    assert "printable" in keys(database, "add", "a\nb", "--role", "read", status=1)
    for client in replicas:
        refusal(client.get("/v1/graphs"), 401)
        assert ok(client.get("/v1/me", headers=bearer(key))) == {"name": "Zoë B", "role": "review"}
    stored = replicas[0].app.state.service.database.rows(text("SELECT * FROM named_keys"))
    assert key.removeprefix("cutwise_") not in f"{stored} {keys(database, 'list')}"

    keys(database, "revoke", "Zoë B")
    assert "in force" in keys(database, "revoke", "Zoë B", status=1)
    assert keys(database, "list").startswith("Zoë B\treview\tmade 20")
    for client in (*replicas, start(database=database)):
        for headers in (bearer(key), bearer(""), {}):
            refusal(client.get("/v1/graphs", headers=headers), 401)
    again = keys(database, "add", "Zoë B", "--role", "read")
    assert ok(replicas[1].get("/v1/me", headers=bearer(again)))["role"] == "read"
    refusal(replicas[1].get("/v1/me", headers=bearer(key)), 401)


def test_each_role_reaches_its_own_routes_and_no_other(start):
    client = start(api_key="single")
    headers = {role: made(client, role, role) for role in ("read", "review", "admin")}
    headers["single"] = bearer("single")
    for path, operations in ok(client.get("/openapi.json"))["paths"].items():
        for method in operations:
            last, allowed = path.rpartition("/")[2], {"admin", "single"}
            if (method == "get" and last != "export") or last in READ_POSTS:
                allowed |= {"read", "review"}
            elif last in REVIEW_POSTS:
                allowed |= {"review"}
            replies = {
                role: client.request(method, path, headers=headers[role]) for role in headers
            }
            assert {role for role in replies if replies[role].status_code != 403} == allowed, path


def test_a_keys_name_is_the_author_and_a_loser_is_told_whose_verdict_stands(client):
    session = new_session(client)
    ada, bo = made(client, "ada", "review"), made(client, "bo", "admin")

    def post(headers, route, **body):
        return client.post(f"{session.path}/{route}", json=body, headers=headers)

    verdict = {"node": "1", "label": "Officer"}
    for route, body in {
        "reveal": verdict,
        "withdraw": verdict,
        "labels": {"labels": []},
        "claim": {},
        "lease": {"node": "1"},
        "release": {"node": "1"},
    }.items():
        assert "acts as 'bo'" in refusal(post(bo, route, reviewer="ada", **body), 403)
    lease = ok(post(ada, "lease", node="1"))
    held = {"node": "1", "reviewer": "ada", "expires": lease["expires"]}
    assert ok(post(bo, "reveal", **verdict), 409)["held"] == held
    assert ok(post(bo, "release", node="1"), 409)["held"] == held
    assert ok(post(bo, "reveal", **verdict, force=True))["reviewer"] == "bo"
    lost = ok(post(ada, "reveal", node="1", label="Mr. Hi"), 409)
    assert lost["standing"] == {**verdict, "reviewer": "bo"}
    ok(post(ada, "reveal", node="1", label="Mr. Hi", replaces="Officer"))
    ok(post(bo, "withdraw", node="1"))
    ok(post(ada, "labels", labels=[["2", "Officer"]]))
    file = {"file": ("labels.csv", b"node,label\n3,Officer\n")}
    ok(client.post(f"{session.path}/labels/upload", files=file, headers=bo))
    events = ok(client.get(f"{session.path}/events", headers=ada))["items"]
    assert [each["reviewer"] for each in events if "batch" in each] == ["bo", "ada"] * 2 + ["bo"]


def test_keys_that_cannot_be_read_let_nobody_in(client, monkeypatch):
    ada = made(client, "ada", "read")
    ok(client.get("/v1/me", headers=ada))

    def fail(_):
        raise DatabaseFailed("away")

    monkeypatch.setattr(KeyStore, "all", fail)
    time.sleep(keyring.FRESH_SECONDS)
    refusal(client.get("/v1/me", headers=ada), 503)
    refusal(client.get("/metrics"), 401)
    assert client.get("/metrics", headers=ada).status_code == 200


def test_a_server_stays_closed_if_its_keys_vanish_and_may_listen_widely_with_them(client, tmp_path):
    settings = client.app.state.service.settings
    assert not server._has_keys(settings)
    ok(client.get("/v1/me", headers=made(client, "ada", "read")))
    assert server._has_keys(settings)
    with closing(sqlite3.connect(tmp_path / "cutwise.db")) as connection, connection:
        connection.execute("DELETE FROM named_keys")
    time.sleep(keyring.FRESH_SECONDS)
    refusal(client.get("/v1/me"), 401)


def test_a_database_of_the_first_schema_gains_keys_and_keeps_its_sessions(database):
    def first_schema(connection):
        config = migrate._config()
        config.attributes["connection"] = connection
        command.upgrade(config, "0001")
        connection.execute(
            text("INSERT INTO sessions (id, created, settings) VALUES ('a', 1, '{}')")
        )

    with closing(Database(database)) as db:
        db.transact(first_schema)
        assert not migrate.is_current(db)
        keys(database, "add", "ada", "--role", "read")
        assert migrate.is_current(db)
        assert db.rows(text("SELECT id, settings, erased_at FROM sessions")) == [("a", "{}", 0)]
        assert [each.name for each in KeyStore(db).all()] == ["ada"]


@pytest.mark.parametrize("directed", [False, True])
def test_only_an_admin_weakens_an_edge_by_adding_to_it(start, directed):
    client = start(api_key="admin")
    client.headers.update(bearer("admin"))
    graph = new_graph(client, [["a", "b", 2, "pay"], ["b", "c", 1, "chat"]], directed=directed)
    session, reviewer = new_session(client, graph, rule="experts"), made(client, "ada", "review")

    def add(*edge):
        return client.post(f"{session.path}/add", json={"edges": [edge]}, headers=reviewer)

    for edge in (["a", "b", -2, "pay"], ["b", "a", -1.99, "pay"], ["a", "b", -2, "chat"]):
        assert "role admin" in refusal(add(*edge), 403)
    for edge in (["a", "b", 1, "pay"], ["a", "c", -1, "pay"], ["c", "a", -1, "pay"]):
        ok(add(*edge))
    ok(add("new", "a", -1, "pay"))
    for edge in (["a", "c", 2, "pay"], ["a", "new", 1, "chat"]):
        assert "role admin" in refusal(add(*edge), 403)
    assert len(session.events()) == 5
    ok(session.post("add", edges=[["b", "c", -1, "chat"]]))
    ok(session.post("remove", edges=[["a", "b"]]))
    ok(add("a", "b", -1, "pay"))
