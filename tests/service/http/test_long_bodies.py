"""Large bodies and replies are handled in pieces, and mean what they would in one."""

import asyncio
import csv
import errno
import io
import json
import tempfile

import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cutwise import InvalidInput, Session
from cutwise_service.http.outline import Outline
from cutwise_service.http.routes import strict
from cutwise_service.runtime import long_lists
from cutwise_service.runtime.long_lists import LongList
from cutwise_service.settings import ServerSettings
from tests.service.api import CLUBS, new_graph, new_session, ok, refusal

JSON = {"Content-Type": "application/json"}
SETTINGS = ServerSettings()
PADDING = b" " * strict.BLOCK_BYTES

texts = st.text('\\"[]{},: aé', max_size=5)
values = st.recursive(
    texts | st.integers(),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(texts, inner, max_size=2),
    max_leaves=8,
)
bodies = st.dictionaries(
    st.sampled_from(["edges", "nodes", "name", 'x,"nodes']), st.lists(values, max_size=5) | values
)


def in_blocks(text, size):
    outline = Outline(io.BytesIO(), {"edges": "max_edges", "nodes": "max_nodes"}, SETTINGS)
    for start in range(0, len(text), size):
        outline.add(text[start : start + size])
    body = outline.finish()
    for name, value in body.items() if isinstance(body, dict) else ():
        if isinstance(value, LongList):
            body[name] = list(value)
            assert len(value) == len(body[name])
    return body


@settings(derandomize=True, deadline=None, max_examples=200)
@given(bodies, st.integers(1, 40), st.sampled_from([None, 1]))
def test_a_body_means_the_same_wherever_its_blocks_end(body, size, indent):
    assert in_blocks(json.dumps(body, indent=indent, ensure_ascii=False).encode(), size) == body


@pytest.mark.parametrize("size", [1, 3, 100])
@pytest.mark.parametrize("items", ["[1,]", "[,1]", "[1,,2]", "[1 2,3]", "[1,2}", "[1,2", "[1,NaN]"])
def test_a_damaged_list_is_refused_wherever_it_is_cut(items, size):
    with pytest.raises(InvalidInput, match="cannot be read"):
        in_blocks(b'{"nodes": %s}' % items.encode(), size)


@pytest.mark.parametrize(
    "last", ['"nodes": []', '"nodes": [3, 4]', '"n\\u006fdes": []', '"nodes":1']
)
def test_the_last_of_a_repeated_field_counts(last):
    text = b'{"nodes": [1, 2], %s}' % last.encode()
    assert in_blocks(text, 4) == json.loads(text)


def test_too_many_items_are_refused_before_the_rest_has_come_or_any_is_parsed(start, monkeypatch):
    client = start(max_batch=1000)
    scope = {"type": "http", "method": "POST", "path": f"{new_session(client).path}/labels"}
    headers = [(b"host", b"localhost"), (b"content-type", b"application/json")]
    monkeypatch.setattr(long_lists.msgspec.json, "decode", None)
    chunks, sent = [b'{"labels": [', *[b'["a","b"],' * 10_000] * 100], []

    async def receive():
        return {"type": "http.request", "body": chunks.pop(0), "more_body": True}

    async def send(message):
        sent.append(message)

    asyncio.run(client.app(scope | {"headers": headers, "query_string": b""}, receive, send))
    assert sent[0]["status"] == 422
    assert b"labels or more, past the limit max_batch of 1,000" in sent[1]["body"]
    assert len(chunks) > 90


def test_bulk_outside_of_the_long_lists_is_refused(client):
    session = new_session(client)
    for body, words in [
        ({"lables": [[0, 1]] * 50_000}, "outside of `labels`"),
        ({"labels": [], "replace": "x" * 10_000_000}, "outside of `labels`"),
        ({"labels": [[0, 1], [0] * 1_000_000]}, "Item 2 of `labels`"),
    ]:
        assert words in refusal(session.post("labels", **body), 422)


def test_every_route_with_a_long_list_answers_as_for_a_short_one(client):
    def answers(padding):
        def post(path, **body):
            content = json.dumps(body).encode().replace(b"[", b"[" + padding, 1)
            reply = client.post(path, content=content, headers=JSON)
            return reply.status_code, {**reply.json(), "id": None}

        path = new_session(client, rule="experts").path
        return [
            post("/v1/graphs", edges=[[1, 2], [2, 1, 0.5]], nodes=["x", "y"]),
            post("/v1/graphs/karate/extend", edges=[[0, "x"], [0]]),
            post(f"{path}/labels", labels=[[0, CLUBS[0]], [1, "neither"]]),
            post(f"{path}/labels", labels=[[0, CLUBS[0]], [33, CLUBS[1]]]),
            post(f"{path}/scores", nodes=[0, 1, 2]),
            post(f"{path}/predictions", nodes=[1, 2]),
        ]

    short = answers(b"")
    assert [status for status, _ in short] == [201, 422, 422, 200, 200, 200]
    assert answers(PADDING) == short


def test_a_long_reply_is_whole(client):
    session = new_session(client, new_graph(client, [[i, i + 1] for i in range(6000)]))
    session.reveal(0, CLUBS[0])
    reply = session.post("scores", nodes=list(range(6001)))
    assert [each["node"] for each in ok(reply)["items"]] == [str(i) for i in range(1, 6001)]
    assert int(reply.headers["content-length"]) == len(reply.content) > 1 << 18


def test_scores_are_made_a_piece_at_a_time(client, monkeypatch):
    graph = new_graph(client, [[i, i + 1] for i in range(150)])
    session = new_session(client, graph, classes=list(range(1000)))
    session.reveal(3, 5)
    whole, asked, score_next = io.StringIO(newline=""), [], Session.score_next
    client.app.state.service.sessions.run(session.id, lambda s: s.write_scores(whole))

    def counting(self, scoring, limit):
        asked.append(len((found := score_next(self, scoring, limit))[0]))
        return found

    monkeypatch.setattr(Session, "score_next", counting)
    assert session.get("scores.csv").text == whole.getvalue()
    assert sum(asked) == 150
    assert max(asked) <= 50
    table = pyarrow.parquet.read_table(io.BytesIO(session.get("scores.parquet").content))
    rows = list(csv.DictReader(io.StringIO(whole.getvalue(), newline="")))
    assert table["node"].to_pylist() == [row["node"] for row in rows]
    assert table["p_5"].to_pylist() == [float(row["p_5"]) for row in rows]


def test_no_score_is_lost_when_a_piece_is_tried_again(client, monkeypatch):
    """As it is when another replica has written meanwhile."""
    session = new_session(client, new_graph(client, [[i, i + 1] for i in range(200)]))
    whole, sessions = session.get("scores.csv").text, client.app.state.service.sessions
    run = sessions.run
    monkeypatch.setattr(sessions, "run", lambda *given: [run(*given), run(*given)][1])
    assert session.get("scores.csv").text == whole


def test_a_log_of_many_classes_is_exported_whole(client):
    session = new_session(client, classes=list(range(1000)))
    ok(session.post("predictions", nodes=list(range(34))))
    lines = session.get("events.jsonl").text.splitlines()
    assert [json.loads(line)["number"] for line in lines[1:]] == list(range(35))


@pytest.mark.parametrize("fault", ["full", "missing"])
def test_a_temporary_folder_without_room_is_the_servers_fault(client, monkeypatch, tmp_path, fault):
    class Full(io.BytesIO):
        def write(self, data):
            raise OSError(errno.ENOSPC, "No space left on device")

    if fault == "full":
        for module in (tempfile, strict):
            monkeypatch.setattr(module, "TemporaryFile", lambda **_: Full())
    else:
        monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "gone"))
    cause = "No space left on device" if fault == "full" else "No such file"
    for reply in (
        client.post("/v1/graphs/upload", files={"file": b"1,2\n" * 300_000}),
        client.post("/v1/graphs", content=b'{"nodes": [1]}' + PADDING, headers=JSON),
    ):
        assert f"temporary folder: {cause}" in refusal(reply, 503)
        assert reply.headers["retry-after"] == "1"


def test_a_form_of_many_parts_is_refused(client):
    reply = client.post("/v1/graphs/upload", files=[("file", b"1,2\n")] * 5)
    assert "Too many files" in refusal(reply, 422)
