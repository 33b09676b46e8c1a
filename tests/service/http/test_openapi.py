"""The OpenAPI document, its examples, and the reference pages, against what the server does."""

import os
import re
import subprocess
import sys

from cutwise_service.settings import ServerSettings
from tests.service.api import metric, new_graph, new_session, ok
from tests.service.forked import ForkedServer
from tests.service.web.browser import chromium, needs_chromium, watched_page
from tests.support import ROOT

CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_schema_conformance"
)
FILES = {
    "GraphUpload": b"source,target\na,b\n",
    "LabelFile": b"node,label\n0,Mr. Hi\n33,Officer\n",
    "LabelUpload": b"node,label\n0,Mr. Hi\n33,Officer\n",
}
RECORDS = {
    "files": {"file": ("payments.csv", b"time,card,amount\n2024-03-01,4111,20\n")},
    "data": {"links": "card", "time": "time", "settings": "{}"},
}


def operations(document):
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            yield method.upper(), path, operation


def test_every_route_has_an_example_that_works(client):
    document = ok(client.get("/openapi.json"))
    for method, path, operation in operations(document):
        if path == "/v1/records/backtest":  # it takes seconds, and a test of the page runs one
            continue
        made = {"my-session": new_session(client).id, "my-graph": new_graph(client, [[1, 2]])}
        if path.endswith("/records"):
            made["my-records"] = ok(client.post("/v1/sessions/upload", **RECORDS), 201)["id"]
        if "{check}" in path:
            ok(client.post(f"/v1/sessions/{made['my-session']}/checks", json={"size": 5}), 201)
        for parameter in operation.get("parameters", ()):
            if parameter["required"]:
                (example,) = (each["value"] for each in parameter["examples"].values())
                path = path.replace(f"{{{parameter['name']}}}", made.get(example, str(example)))
        body = {}
        for kind, content in operation.get("requestBody", {}).get("content", {}).items():
            name = content["schema"]["$ref"].rpartition("/")[2]
            if kind == "application/json":
                body = {"json": document["components"]["schemas"][name]["examples"][0]}
            elif name == "RecordUpload":
                body = RECORDS
            elif name == "TableUpload":
                body = {"files": RECORDS["files"]}
            elif name == "SessionUpload":
                saved = client.get(f"/v1/sessions/{made['my-session']}/export").content
                body = {"files": {"file": saved}}
            else:
                body = {"files": {"file": ("example.csv", FILES[name])}}
        reply = client.request(method, path, **body)
        assert reply.is_success, (path, reply.text)
        assert str(reply.status_code) in operation["responses"]


def test_the_explorer_loads_only_its_own_files(client):
    page = client.get("/docs")
    assert "default-src 'self'" in page.headers["content-security-policy"]
    files = re.findall(r'(?:src|href)="(?!data:)([^"]+)"', page.text)
    assert [client.get(f"/{file}").status_code for file in files] == [200] * 3


def test_schemathesis_finds_no_5xx_and_no_reply_outside_the_schema(tmp_path):
    """SCHEMATHESIS_EXAMPLES sets the number of cases for each route."""
    examples = os.environ.get("SCHEMATHESIS_EXAMPLES", "10")
    with ForkedServer(tmp_path, max_draws=5, max_batch=50) as server:
        # Most cases go to a session and a graph that exist, to get past the 404.
        session = new_session(server.client, classes=[0, 1], solver="native")
        (tmp_path / "schemathesis.toml").write_text(
            f'[[operations]]\ninclude-path-regex = "^/v1/sessions/.*/"\n'
            f'parameters = {{ "path.id" = "{session.id}" }}\n'
            f'[[operations]]\ninclude-path-regex = "^/v1/graphs/.*/"\n'
            f'parameters = {{ "path.id" = "karate" }}\n'
            f'[[operations]]\ninclude-name = "DELETE /v1/sessions/{{id}}"\n'
            f'parameters = {{ "path.id" = "{new_session(server.client).id}" }}\n'
        )
        options = f"--checks {CHECKS} --max-examples {examples} --phases examples,fuzzing --seed 1"
        command = ["schemathesis.cli", "run", f"{server.url}/openapi.json", *options.split()]
        done = subprocess.run(
            [sys.executable, "-m", *command],
            cwd=tmp_path,
            env={**os.environ, "NO_PROXY": "127.0.0.1"},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        assert metric(server.client, "request_seconds_count") > 20 * int(examples)
        assert ok(server.client.get(session.path))["events"] > 1


def test_the_reference_names_every_route(client):
    page = (ROOT / "docs" / "reference" / "http.md").read_text()
    documented = set(re.findall(r"^\| `(GET|POST|DELETE) (/\S*)`", page, re.MULTILINE))
    served = {(method, path) for method, path, _ in operations(ok(client.get("/openapi.json")))}
    assert documented - {("GET", "/"), ("GET", "/docs"), ("GET", "/openapi.json")} == served


def test_the_reference_has_every_setting_with_its_default_and_every_metric(client):
    page = (ROOT / "docs" / "reference" / "server.md").read_text()
    documented = dict(re.findall(r"^\| `CUTWISE_(\w+)` \| ([^|]+) \|", page, re.MULTILINE))
    assert {name.lower() for name in documented} == set(ServerSettings.model_fields)
    for name, default in ServerSettings(memory_bytes=1 << 40):
        if type(default) is int and name != "memory_bytes":
            number, _, unit = documented[name.upper()].replace(",", "").partition(" ")
            assert int(number) * {"": 1, "MiB": 2**20, "GiB": 2**30}[unit] == default
    names = re.findall(r"^# TYPE (cutwise_\w+)", client.get("/metrics").text, re.MULTILINE)
    assert [name for name in names if name not in page and not name.endswith("_created")] == []


@needs_chromium
def test_the_explorer_runs_an_example_on_a_session_that_it_makes(tmp_path):
    with (
        ForkedServer(tmp_path) as server,
        chromium() as browser,
        watched_page(browser, server.url) as page,
    ):
        page.goto(f"{server.url}/docs")
        route = page.locator("#operations-Rounds-predict")
        route.locator(".opblock-summary-control").click()
        with page.expect_response("**/predict") as answered:
            route.get_by_role("button", name="Execute").click()
        assert (answered.value.status, answered.value.json()["node"]) == (200, "8")
        route = page.locator("#operations-Records-add_records")
        route.locator(".opblock-summary-control").click()
        with page.expect_response("**/records") as answered:
            route.get_by_role("button", name="Execute").click()
        assert (answered.value.status, answered.value.json()["items"][0]["node"]) == (200, "1")
