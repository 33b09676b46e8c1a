"""Attributes, directions and kinds of edge over HTTP."""

import io

import networkx as nx
import pytest

from cutwise import Graph, Session, footprint
from cutwise.readers import read_graph
from cutwise_service.runtime import reading
from tests.service.api import metric, new_graph, new_session, ok, refusal
from tests.service.fixtures.write_database import ACCOUNTS, PAYMENTS, fill


def upload(client, table=ACCOUNTS, **fields):
    files = {"file": PAYMENTS, "attributes": table}
    return client.post("/v1/graphs/upload", files=files, data=fields)


def kinds(summary):
    return {column["name"]: column["kind"] for column in summary["columns"]}


@pytest.mark.parametrize("in_a_child", [False, True])
def test_an_upload_tells_how_it_was_taken(client, monkeypatch, in_a_child):
    if in_a_child:
        monkeypatch.setattr(reading, "BRIEF", dict.fromkeys(reading.BRIEF, 0))
    graph = ok(upload(client, directed=True, relation="kind", attributes_kinds="vip=skip"), 201)
    assert graph.pop("file_attributes") == []
    assert graph.pop("first_edges") == [
        list(edge) for edge in read_graph(io.BytesIO(PAYMENTS)).first_edges
    ]
    assert ok(client.get(f"/v1/graphs/{graph['id']}")) == graph
    assert (graph["nodes"], graph["edges"], graph["directed"]) == (6, 4, True)
    assert graph["relations"]["pay, incoming"] == 3
    assert graph["columns"][0] == {
        "name": "age",
        "kind": "number",
        "missing": 3,
        "about": "from 28 to 45",
    }
    assert [*kinds(graph).values()] == [
        "number",
        "date",
        "category",
        "text",
        "tags",
        "vector",
        None,
        None,
    ]


def test_a_restart_gives_the_librarys_answers(start, database):
    graph = ok(upload(start(database=database), directed=True, relation="kind"), 201)["id"]
    remote = new_session(start(database=database), graph, classes=["x", "y"])
    table = io.BytesIO(ACCOUNTS)
    read = Graph.read(io.BytesIO(PAYMENTS), attributes=table, directed=True, relation="kind")
    local = Session(read, classes=["x", "y"], seed=1)
    rows = [("a", "x"), ("c", "y"), ("alone", "x")]
    ok(remote.post("labels", labels=rows))
    local.reveal_many(rows)
    assert remote.predict("b")["probabilities"] == local.predict("b").probabilities
    stored = remote.client.app.state.service.graphs.get(graph)
    assert ([*stored.attributes], [*stored.relations]) == ([*read.attributes], [*read.relations])


@pytest.mark.parametrize(
    ("table", "fields", "message"),
    [
        (b"node,v\na,1\na,2\n", {}, "Line 3, column 'node'"),
        (b"node,v\na,1\nb,x\n", {"attributes_kinds": "v=number"}, "Line 3, column 'v'"),
        (b"node,v\na,01/02/2024\n", {}, "Set `attributes_dates`"),
        (b"node,u,v,w\na,1,2,3\n", {}, "CUTWISE_MAX_COLUMNS"),
        (b"node,v\na,1\n", {"relation": "kind"}, "CUTWISE_MAX_RELATIONS"),
        (b"", {}, "In the attributes: The file is empty"),
    ],
)
def test_bad_input_stores_nothing(start, table, fields, message):
    client = start(max_columns=2, max_relations=1)
    assert message in refusal(upload(client, table, **fields), 422)
    assert [graph["id"] for graph in ok(client.get("/v1/graphs"))["items"]] == ["karate"]


def test_a_browsers_blank_file_field_is_no_file(client):
    part = b'--b\r\nContent-Disposition: form-data; name="%s"; filename="%s"\r\n\r\n%s\r\n'
    body = part % (b"file", b"e.csv", PAYMENTS) + part % (b"attributes", b"", b"") + b"--b--\r\n"
    headers = {"content-type": "multipart/form-data; boundary=b"}
    assert ok(client.post("/v1/graphs/upload", content=body, headers=headers), 201)["columns"] == []


def test_json_bodies(client):
    values = {"a": {"zip": 10115, "age": 3}, "b": {"zip": 10115, "age": 4}, "c": {"age": 5}}
    fields = {"attributes": values, "attributes_kinds": {"zip": "number"}, "directed": True}
    route = f"/v1/graphs/{new_graph(client, [['a', 'b', 1, 'pay']], **fields)}/extend"
    more = {"edges": [["d", "a", 2, "card"]], "attributes": {"d": {"age": 9}}}
    grown = ok(client.post(route, json=more), 201)
    assert kinds(grown) == {"zip": "number", "age": "number"}
    assert grown["columns"][1]["about"] == "from 3 to 9"
    assert (grown["relations"]["card, outgoing"], grown["relations"]["pay, outgoing"]) == (1, 1)
    assert "have kinds" in refusal(client.post(route, json={"edges": [["d", "a"]]}), 422)
    bad = {"attributes": {"d": {"age": "old"}}}
    assert "Node 'd', column 'age'" in refusal(client.post(route, json=bad), 422)


def test_the_labels_column_is_never_evidence(client):
    def labels(**fields):
        session = new_session(
            client, ok(upload(client, **fields), 201)["id"], classes=["yes", "no"]
        )
        route = f"{session.path}/labels/upload"
        return client.post(route, files={"file": ACCOUNTS}, data={"label": "vip"})

    assert "vip=skip" in refusal(labels(), 422)
    assert ok(labels(attributes_kinds="vip=skip"))["added"] == 3


def test_nor_is_the_labels_attribute(client):
    file = io.BytesIO()
    nx.write_graphml(nx.karate_club_graph(), file)
    files, fields = {"file": file.getvalue()}, {"node_attributes": True}
    graph = ok(client.post("/v1/graphs/upload", files=files, data=fields), 201)
    assert kinds(graph) == {"club": "category"}
    fields["attribute"] = "club"
    reply = client.post(f"/v1/graphs/{graph['id']}/read-labels", files=files, data=fields)
    assert "club=skip" in refusal(reply, 422)
    assert ok(client.post("/v1/graphs/karate/read-labels", files=files, data=fields))["labels"]


def test_attributes_count_as_memory(client):
    before = metric(client, "cache_bytes")
    graph = ok(upload(client, b"node,v\na,[%s]\n" % b" ".join([b"0.5"] * 20_000)), 201)
    assert graph["evidence_bytes"] == 5 * 20_000 * 4
    assert metric(client, "cache_bytes") - before > graph["evidence_bytes"]


def test_the_estimate_covers_the_learners_table():
    from cutwise.learner.features.table import table_of

    n = 2000
    columns = {f"x{step}": [i * step % 97 for i in range(n)] for step in range(1, 9)}
    columns["tags"] = [[f"t{i % 400}", f"u{i % 7}"] for i in range(n)]
    plain = Graph.from_edges([(i, i * 7 % n, 1, "abc"[i % 3]) for i in range(n)], directed=True)
    graph = plain.with_attributes(columns, nodes=range(n))
    settings = Session(graph.only(attributes=False)).settings
    bare = Graph(graph.nodes, graph.pairs())
    estimate = footprint.session_bytes(graph, settings) - footprint.session_bytes(bare, settings)
    held = table_of(graph).values.nbytes
    assert held <= estimate <= 2 * held


def test_the_next_stored_fixture_has_every_kind_of_evidence(client):
    graph = ok(client.get(f"/v1/graphs/{ok(client.get(fill(client)[2].path))['graph']}"))
    assert (len(set(kinds(graph).values())), len(graph["relations"])) == (8, 4)
