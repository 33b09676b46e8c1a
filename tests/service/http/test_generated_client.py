"""A client that is generated from the OpenAPI document runs the docs' example."""

import gzip
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.service.api import ok
from tests.service.forked import ForkedServer
from tests.service.http.test_openapi import operations
from tests.support import ROOT

GENERATOR = Path(sys.prefix, "generator", Path(sys.executable).parent.name)


def test_every_schema_has_a_title_of_its_own_and_every_reply_a_schema(client):
    document = ok(client.get("/openapi.json"))
    titles = [schema["title"] for schema in document["components"]["schemas"].values()]
    assert len(set(titles)) == len(titles)
    for _, path, operation in operations(document):
        for reply in operation["responses"].values():
            assert all(each.get("schema") for each in reply.get("content", {}).values()), path


@pytest.mark.skipif(not GENERATOR.exists(), reason="`make test` installs the generator")
def test_a_generated_client_does_the_walk_through(tmp_path):
    accounts = range(400)
    tables = {
        "edges.csv.gz": ["source,target", *(f"a{i},b{i % 40}" for i in accounts)],
        "attributes.csv.gz": [
            "node,kind",
            *(f"a{i},account" for i in accounts),
            *(f"b{i},business" for i in range(40)),
        ],
        "labels.csv": [
            "node,label",
            *(f"a{i},{'genuine' if i % 5 else 'spammer'}" for i in accounts),
        ],
    }
    for name, lines in tables.items():
        data = "\n".join(lines).encode()
        (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)

    page = (ROOT / "docs/reference/http.md").read_text("utf-8")
    (generate,) = re.findall(r"openapi-python-client generate .*", page)
    program = (ROOT / "docs/examples/review_client.py").read_text("utf-8")
    path = f"{GENERATOR}{os.pathsep}{os.environ['PATH']}"
    variables = {"PATH": path, "CUTWISE_API_KEY": "secret", "no_proxy": "127.0.0.1"}
    with ForkedServer(tmp_path, api_key="secret") as server:
        for command in ([*generate.split(), "--fail-on-warning"], ["python", "-c", program]):
            command = [each.replace("http://127.0.0.1:8000", server.url) for each in command]
            done = subprocess.run(
                command, cwd=tmp_path, env=os.environ | variables, capture_output=True, text=True
            )
            assert done.returncode == 0, done.stdout + done.stderr
        (session,) = ok(server.client.get("/v1/sessions"))["items"]
    assert done.stdout.splitlines() == [
        "1 lease is open",
        "80 rounds, 280 labels",
        '"node","label","p_genuine","p_spammer","evidence"',
        f"{session['events'] + 1} lines in the log",
    ]
