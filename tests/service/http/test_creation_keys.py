"""A session's creation, sent again under a key."""

from concurrent.futures import ThreadPoolExecutor

from tests.service.api import Remote, ok
from tests.service.http.test_records import HISTORY, listed, upload

KARATE = {"graph": "karate"}


def test_repeats_make_one_session_and_a_deleted_id_never_returns(start, database):
    client = start(database=database)

    def create(key, **more):
        reply = client.post("/v1/sessions", json=KARATE | more, headers={"Idempotency-Key": key})
        return ok(reply, 201)["id"]

    with ThreadPoolExecutor(6) as threads:
        (first,) = set(threads.map(create, ["k"] * 6))
    others = [create("another"), create("k", name="March")]
    assert listed(client)[1] == [first, *others]
    client.delete(f"/v1/sessions/{first}")
    assert create("k") != first


def test_a_repeated_table_keeps_one_graph_and_the_corrections_since(client):
    client.headers["Idempotency-Key"] = "k"
    first = ok(upload(client), 201)
    stored, session, node = listed(client), Remote(client, first["id"]), HISTORY["id"][0].as_py()
    ok(session.post("withdraw", node=node))
    assert ok(upload(client), 201) == first | {"events": first["events"] + 1}
    assert listed(client) == stored
    assert ok(upload(client, table=HISTORY[1:]), 201)["id"] != first["id"]
