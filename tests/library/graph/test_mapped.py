"""A saved graph is the same graph, lies in its file, and is checked before it is used."""

import gzip
import io
import pickle
import stat

import networkx as nx
import numpy as np
import pytest

from cutwise import Graph, InvalidInput, LimitExceeded, Session
from cutwise.graph import Column, Ids, graph_facts, mapped, scans, write_graph
from cutwise.graph import graph as graph_module
from cutwise.graph.columns import Attributes
from cutwise.graph.ids import Table
from cutwise.limits import Limits
from cutwise.readers import read_graph, read_stream
from tests.library.graph.test_evidence import full, rows
from tests.library.readers.files import relations, weights

GRAPHS = {
    "full": full,
    "kinds": lambda: Graph.from_edges([("é", "nul\0", 1, "pay"), ("é", 7, 2, "card")]),
    "no edges": lambda: Graph.from_edges([], nodes=["a"]),
    "matrix": lambda: Graph.from_scipy(np.ones((3, 3)), ["c", "a", "b"]),
}


def written(graph):
    write_graph(graph, file := io.BytesIO())
    return file.getvalue()


def whole(graph):
    facts = graph_facts(graph) | {"id": None, "evidence_bytes": None}
    numbers = graph.total_weight, graph.degrees.tolist(), graph.matrix_rows
    places = list(map(graph.index, graph.nodes))
    return facts, numbers, places, weights(graph), rows(graph), relations(graph)


@pytest.mark.parametrize("name", GRAPHS)
def test_a_saved_graph_is_whole_and_private(tmp_path, monkeypatch, name):
    monkeypatch.setattr(scans, "_BLOCK", 1)
    graph, path = GRAPHS[name](), tmp_path / "saved"
    graph.save(path)
    found = Graph.read(path)
    found.save(path)  # over the file that it lies in
    packed = read_graph(io.BytesIO(gzip.compress(path.read_bytes()))).graph
    for each in (found, Graph.read(path), packed, pickle.loads(pickle.dumps(found))):
        assert whole(each) == whole(graph)
    assert [(x.name, stat.S_IMODE(x.stat().st_mode)) for x in tmp_path.iterdir()] == [
        ("saved", 0o600)
    ]


def test_its_arrays_lie_in_the_file_and_a_session_answers_as_on_the_original(tmp_path):
    full().save(tmp_path / "saved")
    found = Graph.read(tmp_path / "saved")
    file = np.frombuffer(found.ids.text, np.uint8)
    arrays = [found.weights, found.indices, *found.ids.table, found.attributes["dense"].values]
    arrays += [each.data for each in found.relations.values() if each.nnz]
    assert all(np.shares_memory(file, each) for each in arrays)
    sessions = [Session(graph, classes=["x", "y"], seed=1) for graph in (full(), found)]
    for session in sessions:
        session.play([("b", "x"), ("f", "y")])
    assert sessions[0].predict("d") == sessions[1].predict("d")


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    (tmp_path / "saved").write_bytes(b"old")
    monkeypatch.setattr(mapped, "crc32", lambda data: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        full().save(tmp_path / "saved")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_a_changed_byte_is_refused_or_lies_in_a_gap():
    graph = Graph.from_edges([("b", "d", 2), ("d", "b", 1), ("d", "f", -1)], directed=True)
    graph.ids.table = Table(np.array([2], np.int32), np.array([-1, 0, 1], np.int32))  # a short one
    data, refused = written(graph), 0
    for place in range(len(mapped.MAGIC), len(data), 3):
        damaged = bytearray(data)
        damaged[place] ^= 1 << place % 8
        try:
            assert whole(read_graph(io.BytesIO(damaged)).graph) == whole(graph)
            assert data[place] == 0
        except InvalidInput:
            refused += 1
    assert refused > 300
    for size in (len(mapped.MAGIC), len(data) // 2, len(data) - 1):
        with pytest.raises(InvalidInput, match="damaged or cut short"):
            read_graph(io.BytesIO(data[:size]))


def integers(*values):
    return np.array(values, np.int32)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("indices", integers(1, 0, 3, 1)),
        ("indices", integers(1, 0, 2, -1)),
        ("indices", integers(1, 2, 0, 1)),
        ("indices", integers(2, 0, 2, 1)),
        ("indices", np.array([1, 0, 2, 1], np.int64)),
        ("indptr", integers(0, 9, 3, 4)),
        ("indptr", integers(0, 1, 3, 5)),
        ("weights", np.array([1.0, -1, 1, 1])),
        ("weights", np.array([0.0, 0, 2, 2])),
        ("weights", np.full(4, np.nan)),
        ("total_weight", 3.0),
        ("ids", Ids.of(["b", "a", "c"])),
        ("ids", Ids.of(["a", "a", "c"])),
        ("ids", Ids(b"ab\xff", np.arange(4))),
        ("ids", Ids(b"abc", np.arange(4), Table(integers(2), integers(2, 0, 1)))),
        ("ids", Ids(b"abc", np.arange(4), Table(integers(3), integers(-1, 0, 1)))),
        ("ids", Ids(b"abc", np.arange(4), Table(integers(-1), integers(-1, 0, 1)))),
        ("attributes", Attributes({"short": Column("number", np.ones(2))})),
    ],
)
def test_a_file_with_right_checksums_and_wrong_contents_is_refused(name, value):
    graph = Graph.from_edges([("a", "b"), ("b", "c")])
    setattr(graph, name, value)
    with pytest.raises(InvalidInput, match="damaged"):
        read_graph(io.BytesIO(written(graph)))


def test_limits_options_and_later_formats(monkeypatch):
    data = written(full())
    with pytest.raises(LimitExceeded, match="max_nodes"):
        read_graph(io.BytesIO(data), limits=Limits(max_nodes=2))
    with pytest.raises(InvalidInput, match="Leave out `directed`"):
        read_graph(io.BytesIO(data), directed=False)
    with pytest.raises(InvalidInput, match="a saved graph, which has no rows"):
        read_stream(io.BytesIO(data), "time")
    more = read_graph(io.BytesIO(data), attributes={"node": ["b", "d"], "size": [1.5, 2]}).graph
    assert list(more.attributes) == [*full().attributes, "size"]
    with monkeypatch.context() as patch:
        patch.setattr(mapped, "FORMAT", mapped.FORMAT + 1)
        data = written(Graph.from_edges({"source": [1], "target": [2], "day": [3]}, time="day"))
    with pytest.raises(InvalidInput, match="later release"):
        read_graph(io.BytesIO(data))


@pytest.mark.parametrize("edges", [0, 60, 100, 150, 400])
def test_the_kernel_numbers_components_as_scipy_does(monkeypatch, edges):
    for seed in range(10):
        network = nx.disjoint_union(nx.gnm_random_graph(200, edges, seed), nx.barbell_graph(5, 0))
        expected = Graph.from_networkx(network).component_of
        with monkeypatch.context() as patch:
            patch.setattr(graph_module, "_SCANNED_ENTRIES", 0)
            assert Graph.from_networkx(network).component_of.tolist() == expected.tolist()
