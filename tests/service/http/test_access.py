import pytest

from tests.service.api import ok, refusal

KEY = "a-key-for-this-test"


def test_with_a_key_every_route_that_holds_data_needs_it(start):
    client = start(api_key=KEY)
    document = ok(client.get("/openapi.json"))
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            reply = client.request(method, path.replace("{id}", "karate"))
            assert ("security" in operation) == (path != "/healthz")
            if path != "/healthz":
                assert "Authorization: Bearer" in refusal(reply, 401)
                assert reply.headers["www-authenticate"] == "Bearer"
    for path in ("/healthz", "/", "/assets/icon.svg", "/docs", "/docs/start.js"):
        assert client.get(path).status_code == 200


def test_only_the_whole_key_as_a_bearer_token_passes(start):
    client = start(api_key=KEY)
    for given in (
        KEY,
        f"Basic {KEY}",
        f"Bearer {KEY[:-1]}",
        f"Bearer {KEY}x",
        "Bearer",
        b"\xff \xff",
    ):
        refusal(client.get("/v1/graphs", headers={"Authorization": given}), 401)
    for scheme in ("Bearer", "bearer"):
        headers = {"Authorization": f"{scheme} {KEY}", "Host": "cutwise.example"}
        ok(client.get("/v1/graphs", headers=headers))


@pytest.mark.parametrize(
    ("headers", "allowed"),
    [
        ({"Host": "127.0.0.1:8000"}, True),
        ({"Host": "[::1]:8000", "Origin": "http://[::1]:8000"}, True),
        ({"Host": "LOCALHOST", "Origin": "http://localhost"}, True),
        ({"Sec-Fetch-Site": "same-origin"}, True),
        ({"Host": "box.example:81", "Origin": "https://box.example:81"}, True),
        ({"Host": "other.example"}, False),
        ({"Host": "other.example", "Origin": "http://other.example"}, False),
        ({"Host": "localhost.other.example"}, False),
        ({"Host": "localhost:80@other.example"}, False),
        ({"Host": ""}, False),
        ({"Origin": "http://other.example"}, False),
        ({"Origin": "http://localhost:3000"}, False),
        ({"Origin": "null"}, False),
        ({"Sec-Fetch-Site": "cross-site"}, False),
    ],
)
def test_without_a_key_foreign_hosts_and_origins_are_refused(start, headers, allowed):
    client = start(allowed_hosts="Box.example, two.example")
    reply = client.post("/v1/sessions", json={"graph": "karate"}, headers=headers)
    if allowed:
        ok(reply, 201)
    else:
        assert "no API key" in refusal(reply, 403)
    assert len(ok(client.get("/v1/sessions"))["items"]) == allowed


def test_a_link_from_another_site_may_open_the_page(client):
    assert client.get("/", headers={"Sec-Fetch-Site": "cross-site"}).status_code == 200
