"""Directions and kinds of edge, from each format."""

import io
import json

import networkx as nx
import pytest

from cutwise import Graph, InvalidInput, LimitExceeded
from tests.library.readers.files import load, parquet, relations, told, weights

ROWS = [("a", "b", 2.0, "pay"), ("b", "a", 3.0, "pay"), ("c", "a", -1.0, "card")]
TABLE = "source,target,weight,kind\n" + "".join(",".join(map(str, row)) + "\n" for row in ROWS)
PAJEK = '*Vertices 3\n1 a\n2 b\n3 c\n*Arcs :1 "pay"\n1 2 2\n2 1 3\n*Arcs :2 "card"\n3 1 -1\n'


def network(kind=nx.DiGraph):
    return kind([(u, v, {"weight": weight, "kind": name}) for u, v, weight, name in ROWS])


def written(write, kind=nx.DiGraph):
    file = io.BytesIO()
    write(network(kind), file)
    return file.getvalue()


def write_json(graph, file):
    file.write(json.dumps(nx.node_link_data(graph, edges="links")).encode())


WRITERS = [nx.write_graphml, nx.write_gml, nx.write_gexf, write_json]
FILES = [
    (TABLE, "kind"),
    (TABLE.partition("\n")[2], "4"),
    (parquet(dict(zip(["from", "to", "w", "Kind"], zip(*ROWS, strict=True), strict=True))), "kind"),
    (PAJEK, "relation"),
    *((written(write), "kind") for write in WRITERS),
]


@pytest.mark.parametrize(("file", "relation"), FILES, ids=range(len(FILES)))
def test_every_format_gives_the_same_relations(file, relation):
    graph = load(file, directed=True, relation=relation)
    assert relations(graph) == {
        "card, outgoing": {"ca": -1},
        "card, incoming": {"ac": -1},
        "pay, outgoing": {"ab": 2, "ba": 3},
        "pay, incoming": {"ba": 2, "ab": 3},
    }
    assert relations(load(file, relation=relation)) == {
        "card": {"ac": -1, "ca": -1},
        "pay": {"ab": 5, "ba": 5},
    }
    assert relations(load(file, directed=True))["outgoing"] == {"ab": 2, "ba": 3, "ca": -1}
    assert not load(file).relations
    assert weights(graph) == weights(load(file)) == {("a", "b"): 5, ("a", "c"): -1}


def test_graphs_in_memory_give_them_too():
    expected = relations(load(TABLE, directed=True, relation="kind"))
    assert relations(Graph.from_edges(ROWS, directed=True)) == expected
    assert relations(Graph.from_networkx(network(), directed=True, relation="kind")) == expected
    matrix = nx.to_scipy_sparse_array(network())
    assert relations(Graph.from_scipy(matrix, list(network()), directed=True)) == relations(
        load(TABLE, directed=True)
    )


def test_a_third_column_can_be_the_kind():
    assert relations(load("a b pay\nb c card\n", relation="3"))["card"] == {"bc": 1, "cb": 1}


def test_an_undirected_edge_among_arcs_goes_both_ways():
    graph = load("*Vertices 3\n1 a\n2 b\n3 c\n*Arcs\n2 1\n*Edges\n2 3\n", directed=True)
    assert relations(graph)["outgoing"] == {"ba": 1, "bc": 1, "cb": 1}


@pytest.mark.parametrize(
    "file",
    [
        *(written(write, nx.Graph) for write in WRITERS if write is not nx.write_gml),
        "%%MatrixMarket matrix coordinate pattern symmetric\n2 2 1\n2 1\n",
    ],
    ids=range(4),
)
def test_a_file_without_directions_has_none_to_give(file):
    assert not told(load(file), "directed")
    with pytest.raises(InvalidInput, match="no direction"):
        load(file, directed=True)


@pytest.mark.parametrize(
    ("file", "message"),
    [
        ("source,target,kind\na,b,pay\nb,c,\n", "Line 3: the edge has no kind"),
        ("source,target\na,b\n", "no column 'kind'"),
        ('[{"source": 1, "target": 2, "kind": "x"}, [2, 3]]', "Item 2: the edge has no kind"),
        ('[{"source": 1, "target": 2, "type": "x"}]', "no edge attribute 'kind'"),
    ],
)
def test_every_edge_needs_a_kind(file, message):
    with pytest.raises(InvalidInput, match=message):
        load(file, relation="kind")


def test_kinds_are_few():
    rows = [(0, i, 1, f"k{i}") for i in range(1, 34)]
    assert len(Graph.from_edges(rows[:32]).relations) == 32
    with pytest.raises(LimitExceeded, match="max_relations"):
        Graph.from_edges(rows)
    with pytest.raises(LimitExceeded, match="max_relations"):
        load("".join(f"{u} {v} {w} {kind}\n" for u, v, w, kind in rows), relation="4")


@pytest.mark.parametrize(
    ("file", "looks_directed"),
    [
        ("1 2\n2 3\n3 1\n", False),
        ("1 2\n2 1\n3 2\n2 3\n", False),
        ("1 2\n1 2\n2 3\n", False),
        ("".join(f"{i} {i + 1}\n" for i in range(200)) + "1 0\n", False),
        ("1 2\n2 1\n2 3\n", True),
        ("1 2 5\n2 1 1\n", True),
        ("payer,payee\n1,2\n2,3\n", True),
        (written(nx.write_graphml), True),
        ("*Vertices 2\n*Arcs\n1 2\n", True),
        ("*Vertices 2\n*Arcs\n1 2\n2 1\n", False),
    ],
    ids=range(10),
)
def test_a_note_says_when_a_file_looks_directed(file, looks_directed):
    assert told(load(file), "look directed") == looks_directed
    assert not told(load(file, directed=True), "look directed")
