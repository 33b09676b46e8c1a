"""A request gets the same reply by the short way as by FastAPI's."""

import asyncio
import json
from unittest.mock import Mock

import pytest

from cutwise_service.http import shortcut
from tests.service.api import metric, new_session

JSON = "application/json; charset=utf-8"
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
    ("add", b'{"edges": [["newer", 0]]}'),  # under the same key
    ("predictions", b'{"nodes": [5, "new"]}'),
    ("labels", b'{"labels": [[5, "Officer"], [6, "Mr. Hi"]]}'),
    ("labels", b'{"labels": [[7]]}'),
    ("records", b'{"records": [{"time": 1}]}'),
]


def test_both_ways_give_the_same_replies_and_metrics(start, monkeypatch):
    client, headers = start(max_body_bytes=500), {"Content-Type": JSON, "Idempotency-Key": '"k"'}
    monkeypatch.setattr(shortcut, "check_role", taken := Mock(wraps=shortcut.check_role))

    def replies(framed):
        path = new_session(client).path
        sent = [client.post(f"{path}/{x}", content=framed(y), headers=headers) for x, y in REQUESTS]
        return [(reply.status_code, reply.json()) for reply in sent]

    usual = replies(lambda body: iter([body]))  # of unknown length
    assert taken.call_count == 0
    assert replies(lambda body: body) == usual
    assert len({call.args[1] for call in taken.call_args_list}) == 6
    assert {status for status, _ in usual} == {200, 404, 409, 413, 422}
    route = {"route": "/v1/sessions/{id}/predict", "status": "200"}
    assert metric(client, "request_seconds_count", **route) == 4


@pytest.mark.parametrize(("whole", "status", "events"), [(True, 200, 2), (False, 400, 1)])
def test_a_body_in_pieces_counts_only_if_all_have_come(start, whole, status, events):
    session, body = new_session(client := start()), json.dumps({"node": 3}).encode()
    end = {"type": "http.request", "body": b" "} if whole else {"type": "http.disconnect"}
    pieces = [{"type": "http.request", "body": x, "more_body": True} for x in (body[:4], body[4:])]
    pieces, sent = [*pieces, end], []
    headers = {"host": "localhost", "content-type": JSON, "content-length": str(len(body) + 1)}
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
