import gzip
import io
import stat
import zipfile

import networkx as nx
import pytest

from cutwise.options import GRAPH_OPTIONS, LABEL_OPTIONS
from cutwise_service.http.schemas.forms import GraphUpload, LabelUpload
from cutwise_service.runtime import reading
from tests.library.readers.files import workbook, zipped
from tests.service.api import CLUBS, new_graph, new_session, ok, refusal


def upload(client, content, name="edges.csv", **fields):
    return client.post("/v1/graphs/upload", files={"file": (name, content)}, data=fields)


def edges_of(client, graph):
    edges = ok(client.post(f"/v1/graphs/{graph}/neighbourhood", json={}))["edges"]
    return {(min(u, v), max(u, v)): weight for u, v, weight in edges}


def test_a_new_database_holds_the_weighted_karate_club(client):
    (graph,) = ok(client.get("/v1/graphs"))["items"]
    assert (graph["id"], graph["nodes"], graph["edges"]) == ("karate", 34, 78)
    club = nx.relabel_nodes(nx.karate_club_graph(), str)
    expected = {(min(u, v), max(u, v)): w for u, v, w in club.edges(data="weight")}
    assert edges_of(client, "karate") == expected

    example = ok(client.get("/v1/examples/karate"))
    assert (example["graph"], example["classes"]) == ("karate", CLUBS)
    assert dict(example["labels"]) == dict(club.nodes(data="club"))
    assert [node for node, _ in example["labels"][:4]] == ["9", "8", "29", "13"]


def test_a_deleted_karate_stays_away_until_the_example_is_asked_for(start):
    assert start().delete("/v1/graphs/karate").status_code == 204
    client = start()
    assert ok(client.get("/v1/graphs"))["items"] == []
    ok(client.get("/v1/examples/karate"))
    assert new_session(client).predict("0")["node"] == "0"


def test_a_graph_is_described_by_its_counts(client):
    body = {"edges": [["a", "b"], [7, "007", -0.5], ["b", "b"]], "nodes": ["z"], "name": "toy"}
    graph = ok(client.post("/v1/graphs", json=body), 201)
    assert graph == {
        "id": graph["id"],
        "name": "toy",
        "nodes": 5,
        "edges": 2,
        "components": 3,
        "signed": True,
        "notes": ["Dropped 1 self-loop; the nodes stay."],
        "directed": False,
        "columns": [],
        "relations": {},
        "evidence_bytes": 0,
    }
    assert ok(client.get(f"/v1/graphs/{graph['id']}")) == graph


@pytest.mark.parametrize(("duplicates", "weight"), [("auto", 7), ("sum", 7), ("mean", 3.5)])
def test_duplicates_reach_the_builder(client, duplicates, weight):
    listed = new_graph(client, [["a", "b", 2], ["b", "a", 5]], duplicates=duplicates)
    read = ok(upload(client, b"source,target,weight\na,b,2\nb,a,5\n", duplicates=duplicates), 201)
    assert edges_of(client, listed) == edges_of(client, read["id"]) == {("a", "b"): weight}


def test_extending_makes_a_new_graph(client):
    old = new_graph(client, [["a", "b", 1], ["b", "c", 1]], name="roads")
    body = {"edges": [["b", "a", 4], ["c", "d"]], "nodes": ["e"]}
    new = ok(client.post(f"/v1/graphs/{old}/extend", json=body), 201)
    assert (new["name"], new["nodes"]) == ("roads", 5)
    assert edges_of(client, new["id"]) == {("a", "b"): 4, ("b", "c"): 1, ("c", "d"): 1}
    assert edges_of(client, old) == {("a", "b"): 1, ("b", "c"): 1}


def test_search_and_neighbourhood_are_bounded(client):
    found = ok(client.post("/v1/graphs/karate/search", json={"text": "3", "limit": 6}))
    assert found == {"items": ["3", "30", "31", "32", "33", "13"], "cursor": None}
    near = ok(client.post("/v1/graphs/karate/neighbourhood", json={"node": 16, "hops": 1}))
    assert (near["nodes"], near["truncated"]) == (["16", "5", "6"], False)
    cut = ok(client.post("/v1/graphs/karate/neighbourhood", json={"node": 0, "limit": 4}))
    assert (len(cut["nodes"]), cut["truncated"]) == (4, True)
    refusal(client.post("/v1/graphs/karate/neighbourhood", json={"node": "x"}), 404)


def test_uploads_take_every_option_of_the_readers():
    assert set(GRAPH_OPTIONS) <= set(GraphUpload.model_fields)
    assert {*GRAPH_OPTIONS, *LABEL_OPTIONS} <= set(LabelUpload.model_fields)


def test_an_upload_passes_its_options_on(client):
    content = gzip.compress("Betrag;von;an\n1,5;å;b\n2;b;c\n".encode("latin-1"))
    options = {"source": "von", "target": "an", "weight": "Betrag", "encoding": "latin-1"}
    options |= {"header": "true", "delimiter": "semicolon", "decimal": "comma", "comments": ""}
    graph = ok(upload(client, content, "pay.csv.gz", **options), 201)
    assert graph["name"] == "pay.csv.gz"
    assert graph["first_edges"] == [["å", "b", 1.5], ["b", "c", 2]]
    assert edges_of(client, graph["id"]) == {("b", "å"): 1.5, ("b", "c"): 2}


def test_an_uploaded_graph_keeps_its_times(client):
    content = b"source,target,day\na,b,01/02/2024\nb,c,01/04/2024\n"
    graph = ok(upload(client, content, "pay.csv", time="day", dates="dmy"), 201)
    session = ok(client.post("/v1/sessions", json={"graph": graph["id"]}), 201)
    path = f"/v1/sessions/{session['id']}/remove"
    assert ok(client.post(path, json={"before": "01/03/2024"}))["edges"] == 1


def test_a_refusal_lists_the_options_that_settle_it(client):
    problem = ok(upload(client, b"payer,payee\na,b\nb,c\n", "pay.csv"), 422)
    assert (problem["options"][0], "limit" in problem) == ("header", False)
    assert problem["preview"] == [["payer", "payee"], ["a", "b"], ["b", "c"]]
    assert problem["preview_lines"] == [1, 2, 3]
    assert "options" not in ok(client.get("/v1/graphs/none"), 404)


def test_a_question_from_a_child_keeps_its_preview(client, monkeypatch):
    monkeypatch.setattr(reading, "BRIEF", dict.fromkeys(reading.BRIEF, 0))
    book = workbook(ties=[("Ties",), ("user", "item"), (1, 1), (2, 1)])
    problem = ok(upload(client, book, "ties.xlsx", skip="1"), 422)
    assert (problem["options"], problem["preview"][0]) == (["bipartite"], ["user", "item"])
    assert ok(upload(client, book, "ties.xlsx", skip="1", bipartite="true"), 201)["nodes"] == 3


def test_an_archive_names_no_path_on_the_server(client, tmp_path):
    other = tmp_path / "other.csv"
    other.write_text("source,target\nx,y\n")
    for name in (str(other), str(tmp_path)):
        graph = ok(upload(client, zipped({str(other): "from,to\na,b"}), name), 201)
        assert edges_of(client, graph["id"]) == {("a", "b"): 1}
    link = zipfile.ZipInfo("edges.csv")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    assert "one column" in refusal(upload(client, zipped({link: str(other)})), 422)
    assert other.read_text() == "source,target\nx,y\n"


def test_a_file_name_is_never_a_path_on_the_server(client, tmp_path):
    other = tmp_path / "other.csv"
    other.write_text("source,target\nx,y\n")
    graph = ok(upload(client, b"source,target\na,b\n", str(other)), 201)
    assert edges_of(client, graph["id"]) == {("a", "b"): 1}
    assert "`file`" in refusal(client.post("/v1/graphs/upload", data={"file": str(other)}), 422)


@pytest.mark.parametrize(
    ("content", "fields", "words"),
    [
        (b"source,target\na,b\nb,c,d,e\n", {}, "line 3"),
        (b"a,b,2.5\nb,c,heavy\n", {}, "heavy"),
        (b"payer,payee\na,b\nb,c\n", {}, "header"),
        (b"", {}, "empty"),
        (b"1,2\n", {"format": "xls"}, "graphml"),
        (b"1,2\n", {"hedaer": "true"}, "did you mean `header`?"),
        (b"1,2\n", {"header": "perhaps"}, "`header`"),
    ],
)
def test_a_bad_upload_is_explained_and_stores_nothing(client, content, fields, words):
    assert words in refusal(upload(client, content, **fields), 422).lower()
    assert len(ok(client.get("/v1/graphs"))["items"]) == 1


def test_labels_are_read_from_a_table_or_an_attribute_and_not_stored(client):
    def read(name, content, **fields):
        files = {"file": (name, content)}
        return client.post("/v1/graphs/karate/read-labels", files=files, data=fields)

    table = ok(read("l.csv", b"club,who\nb,33\na,0\n", node="who", label="club"))
    assert (table["labels"], table["classes"]) == ([["33", "b"], ["0", "a"]], ["a", "b"])

    graph, file = nx.path_graph(["0", "1", "stranger"]), io.BytesIO()
    nx.set_node_attributes(graph, {"0": "a", "1": "b", "stranger": "c"}, "side")
    nx.write_graphml(graph, file)
    held = ok(read("g.graphml", file.getvalue(), attribute="side"))
    assert (dict(held["labels"]), held["classes"]) == ({"0": "a", "1": "b"}, ["a", "b"])
    assert "Left out 1 label of nodes that are not in the graph." in held["notes"]

    assert "`attribute`" in refusal(read("l.csv", b"node,label\n0,a\n", weight="w"), 422)
    assert len(ok(client.get("/v1/graphs"))["items"]) == 1
