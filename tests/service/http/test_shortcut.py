"""A request gets the same reply by the short way as by FastAPI's."""

import asyncio
import json

import pytest

from tests.service.api import metric, new_session

SHORT, USUAL = "application/json", "application/json; charset=utf-8"
REQUESTS = [
    ("predict", b'{"node": 3}'),
    ("predict", b'\xef\xbb\xbf{"node": "4", "peek": true}'),
    ("predict", b'{"node": "nobody"}'),
    ("predict", b'{"nod": 3}'),
    ("predict", b'{"node": 3'),
    ("predict", b"[" * 100 + b"]" * 100),
    ("predict?peek=true", b'{"node": 3}'),
    ("reveal", b'{"node": 3, "label": "Officer"}'),
    ("reveal", b'{"node": 3, "label": "Mr. Hi"}'),
    ("add", b'{"edges": [["new", 0]], "predict": ["new"]}'),
    ("add", b'{"edges": [["%s", 0]]}' % (b"x" * 600)),
    ("records", b'{"records": [{"time": 1}]}'),
]


def test_both_ways_give_the_same_replies_and_metrics(start):
    client = start(max_body_bytes=500)
    replies = {}
    for kind in (SHORT, USUAL):
        path, headers = new_session(client).path, {"Content-Type": kind}
        sent = [client.post(f"{path}/{x}", content=body, headers=headers) for x, body in REQUESTS]
        replies[kind] = [(reply.status_code, reply.json()) for reply in sent]
    assert replies[SHORT] == replies[USUAL]
    assert {status for status, _ in replies[SHORT]} == {200, 404, 409, 413, 422}
    route = {"route": "/v1/sessions/{id}/predict", "status": "200"}
    assert metric(client, "request_seconds_count", **route) == 4


@pytest.mark.parametrize(("whole", "status", "events"), [(True, 200, 2), (False, 400, 1)])
def test_a_body_in_pieces_counts_only_if_all_have_come(start, whole, status, events):
    session, body = new_session(client := start()), json.dumps({"node": 3}).encode()
    end = {"type": "http.request", "body": b" "} if whole else {"type": "http.disconnect"}
    pieces = [{"type": "http.request", "body": x, "more_body": True} for x in (body[:4], body[4:])]
    pieces, sent = [*pieces, end], []
    headers = {"host": "localhost", "content-type": SHORT, "content-length": str(len(body) + 1)}
    scope = {"type": "http", "method": "POST", "path": f"{session.path}/predict"}
    scope |= {
        "query_string": b"",
        "headers": [(k.encode(), v.encode()) for k, v in headers.items()],
    }

    async def receive():
        return pieces.pop(0) if pieces else await asyncio.Future()

    async def send(message):
        sent.append(message)

    client.portal.call(client.app, scope, receive, send)
    assert (sent[0]["status"], len(session.events())) == (status, events)
