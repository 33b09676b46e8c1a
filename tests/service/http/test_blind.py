"""A blind check: no key below admin learns what the model makes of its open sample."""

import io
import json

import pyarrow.csv
import pyarrow.parquet
import pytest
from jsonschema_rs import validator_for

from cutwise_service.http.roles import role_for
from cutwise_service.runtime import keyring
from tests.service.api import CLUBS, new_session, ok
from tests.service.http.test_keys import bearer, made
from tests.service.http.test_openapi import operations

# All that a reply may say of a withheld node.
HARMLESS = {
    *("id", "node", "evidence", "calibrated", "source", "expires", "reviewer", "prediction"),
    *("degree", "attributes", "ties", "linked", "entities", "numbers", "labels", "released"),
    *("type", "format", "number", "time", "commonest", "learner", "answered", "slack", "batch"),
    *("scored", "changed"),
}
# These need a label, or are refused without one.
LABELLING = {"reveal", "add_labels"}
ON_RECORDS = {"add_records"}  # which test_records.py tries


@pytest.fixture
def team(start, monkeypatch):
    """A session whose second check is blind, its sample, and the headers of a reviewer."""
    monkeypatch.setattr(keyring, "FRESH_SECONDS", 0.02)
    client = start(api_key="admin", snapshot_events=5)
    client.headers.update(bearer("admin"))
    session = new_session(client, solver="native")
    ok(session.post("labels", labels=[["0", CLUBS[0]], ["33", CLUBS[1]]]))
    ok(session.post("predictions", nodes=list(range(1, 33))))
    for node in ok(session.post("checks", size=2), 201)["sample"]:
        session.reveal(node, CLUBS[0])
    check = ok(session.post("checks", size=12, blind=True), 201)
    assert check["blind"]
    return session, check["sample"], made(client, "ada", "review")


def read(reply):
    """A reply in any format, as lists and dicts."""
    kind, data = reply.headers["content-type"], io.BytesIO(reply.content)
    if "csv" in kind:
        options = pyarrow.csv.ConvertOptions(
            column_types={"node": "string"}, strings_can_be_null=True
        )
        return pyarrow.csv.read_csv(data, convert_options=options).to_pylist()
    if "parquet" in kind:
        return pyarrow.parquet.read_table(data).to_pylist()
    return [json.loads(line) for line in data] if "json" in kind else []


def told(value, node):
    """The fields in which the parts of a reply tell something of the node."""
    if isinstance(value, list):
        return {name for each in value for name in told(each, node)}
    if not isinstance(value, dict):
        return set()
    found = told(list(value.values()), node)
    if value.get("node") == node and value.get("type") != "label":  # that one is a reviewer's
        found |= {name for name, each in value.items() if each is not None} - HARMLESS
    if value.get("type") == "check" and node in value["sample"]:
        place = value["sample"].index(node)
        found |= {name for name in ("answers", "places") if value[name][place] is not None}
    if value.get("type") == "answers" and node in value["nodes"]:
        found.add("place")
    return found


def test_no_route_tells_a_reviewer_the_answer_and_every_reply_fits_its_schema(team, start):
    session, (node, *_), reviewer = team
    session.reveal(node, CLUBS[0])
    ok(session.post("withdraw", node=node))
    client = start(api_key="admin")  # which goes on from a snapshot
    document, telling = ok(client.get("/openapi.json")), set()
    given = {"node": node, "nodes": [node], "predict": [node], "check": 2, "count": 12, "text": ""}
    for method, path, operation in operations(document):
        name = operation["operationId"]
        elsewhere = name in LABELLING | ON_RECORDS
        if "/sessions/{" not in path or role_for(name, method) == "admin" or elsewhere:
            continue
        body = None
        if method == "POST":
            form = operation["requestBody"]["content"]["application/json"]["schema"]["$ref"]
            fields = document["components"]["schemas"][form.rpartition("/")[2]]["properties"]
            body = {field: given[field] for field in fields.keys() & given.keys()}
            body |= {"reviewer": "ada"} if "reviewer" in fields else {}
        url = path.format(id=session.id, check=1)
        reply = client.request(method, url, json=body, headers=reviewer)
        assert (reply.status_code, told(read(reply), node)) == (200, set()), name
        if reply.headers["content-type"] == "application/json":
            schema = operation["responses"]["200"]["content"]["application/json"]["schema"]
            validator_for(schema | {"components": document["components"]}).validate(reply.json())
        if told(read(client.request(method, url, json=body, headers=bearer("admin"))), node):
            telling.add(name)
    assert telling >= {
        *("predict", "predict_many", "add_to_session", "lease", "leases", "explain", "node_facts"),
        *("scores", "scores_csv", "scores_parquet", "accepted", "accepted_csv"),
        *("list_events", "export_events"),
    }


def test_the_queue_leaves_the_sample_out_and_a_verdict_ends_the_blindness(team):
    session, sample, reviewer = team
    session.client.headers.update(reviewer)
    offered = ok(session.get("queue", limit=50))["items"]
    assert [each["node"] for each in offered if not each["probabilities"]] == []
    claimed = ok(session.post("claim", count=50, **{"class": CLUBS[0]}))["items"]
    assert len(offered) == len(claimed) == 30 - len(sample)
    leases = ok(session.post("claim", check=2, count=50))["items"]
    assert [(each["node"], each["prediction"]["label"]) for each in leases] == [
        (node, None) for node in sample
    ]
    assert session.reveal(sample[0], CLUBS[0], prediction=leases[0]["prediction"]["id"])["scored"]
    log = session.events()
    assert ("probabilities" in told(log, sample[0]), told(log, sample[1])) == (True, set())
