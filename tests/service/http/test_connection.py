"""What the server makes of the bytes on a connection."""

import json
import socket
from http.client import HTTPResponse

import pytest

from tests.service.forked import ForkedServer


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with ForkedServer(tmp_path_factory.mktemp("connection")) as running:
        yield running


@pytest.fixture
def ask(server):
    def asked(text):
        connection.sendall(text.encode())
        (reply := HTTPResponse(connection)).begin()
        return reply.status, reply.read()

    with socket.create_connection(("127.0.0.1", server.client.base_url.port), 60) as connection:
        yield asked


def search(headers="", padding=0):
    body = '{"text": "33"}' + " " * padding
    return (
        f"POST /v1/graphs/karate/search HTTP/1.1\r\nHost: localhost\r\n{headers}"
        f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n{body}"
    )


def test_a_request_that_offers_an_upgrade_is_served_with_its_body(ask):
    offering = search("Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\n")
    status, body = ask(offering)
    assert (status, len(json.loads(body)["items"])) == (200, 1)
    assert ask(search()) == ask(offering) == (status, body)


def test_headers_are_bounded_for_each_request_and_bodies_do_not_count(ask):
    for _ in range(3):
        assert ask(search(f"Cookie: {'a' * 30_000}\r\n", 100_000))[0] == 200
    assert ask(f"GET /healthz HTTP/1.1\r\nCookie: {'a' * 65_510}")[0] == 400


@pytest.mark.parametrize("text", ["hello\r\n\r\n", "CONNECT localhost:1 HTTP/1.1\r\n\r\n"])
def test_what_is_no_request_for_this_server_is_refused(ask, text):
    assert ask(text)[0] == 400
