import contextlib
import csv
import io
import json
import random

import networkx as nx
import pytest
import scipy.io
from hypothesis import given, settings
from hypothesis import strategies as st

from cutwise import Graph
from cutwise.errors import InvalidInput
from cutwise.options import FORMATS
from cutwise.readers import read_graph, read_labels
from cutwise.readers.ids import digits
from tests.library.readers import test_edge_tables, test_graph_formats, test_labels
from tests.library.readers.files import load, parquet, stream, weights

SAMPLES = [
    content.encode() if isinstance(content, str) else content
    for content in (
        *test_edge_tables.SAVED.values(),
        *test_labels.SAVED.values(),
        *(content for content, _ in test_graph_formats.DIALECTS.values()),
    )
]
PIECES = [bytes([byte]) for byte in b"\n\t ,;\"'#%*[]{}<>&:-.019e\\\0\xff"] + [
    *(b"null", b"[]", b"{}", b"1e999", b"\\ud800", b"9" * 30, b"id", b"node", b"graph", b"\n\n")
]


def read_or_refuse(content, **options):
    """Anything but a result or an `InvalidInput` fails the test."""
    with contextlib.suppress(InvalidInput):
        file = read_graph(stream(content), **options)
        assert len(file.graph) > 0
        for attribute in file.attributes:
            file.labels(attribute, 0)
    with contextlib.suppress(InvalidInput):
        assert read_labels(stream(content), test_labels.GRAPH, header=options.get("header")).rows


def damaged(content, rng):
    for _ in range(rng.randint(1, 4)):
        start, other = rng.randint(0, len(content)), rng.randint(0, len(content))
        piece = rng.choice([b"", rng.choice(PIECES), rng.choice(PIECES), content[other:][:12]])
        content = content[:start] + piece + content[start + rng.choice([0, 0, 1, 1, 3, 12, 999]) :]
    return content


@settings(max_examples=200)
@given(
    st.binary() | st.lists(st.sampled_from(PIECES), max_size=30).map(b"".join),
    st.sampled_from([None, *FORMATS]),
    st.sampled_from([None, True, False]),
)
def test_any_bytes_give_a_graph_or_a_clear_error(content, format, header):
    read_or_refuse(content, format=format, header=header)


def test_damaged_files_give_a_graph_or_a_clear_error():
    rng = random.Random(0)
    for content in SAMPLES * 15:
        read_or_refuse(damaged(content, rng))


def through(write):
    def written(graph):
        file = io.BytesIO()
        write(graph, file)
        return file.getvalue()

    return written


def as_table(delimiter, quoting):
    def written(graph):
        file = io.StringIO()
        rows = [("source", "target", "weight"), *graph.edges(data="weight")]
        csv.writer(file, delimiter=delimiter, quoting=quoting).writerows(rows)
        return file.getvalue()

    return written


def as_parquet(graph):
    columns = zip(*graph.edges(data="weight"), strict=True)
    return parquet(dict(zip(("source", "target", "weight"), columns, strict=True)))


ANY_ID = st.text("ab07.é蛊 ,;|#%&<>\"'\\/[]{}", min_size=1, max_size=5)
WORD = st.from_regex(r"[ab07é][ab07é.#/]{0,3}", fullmatch=True)

# How a format is written, the ids that its writer can express, and whether it declares nodes.
WRITERS = {
    "csv": (as_table(",", csv.QUOTE_NONNUMERIC), ANY_ID, False),
    "tsv": (as_table("\t", csv.QUOTE_MINIMAL), WORD, False),
    "edgelist": (through(nx.write_weighted_edgelist), WORD, False),
    "edgelist with dictionaries": (through(nx.write_edgelist), WORD, False),
    "parquet": (as_parquet, ANY_ID, False),
    "graphml": (through(nx.write_graphml_xml), ANY_ID, True),
    "gexf": (through(nx.write_gexf), ANY_ID, True),
    "gml": (through(nx.write_gml), ANY_ID, True),
    "pajek": (through(nx.write_pajek), WORD, True),
    "node-link": (lambda graph: json.dumps(nx.node_link_data(graph)), ANY_ID, True),
    "cytoscape": (lambda graph: json.dumps(nx.cytoscape_data(graph)), ANY_ID, True),
}


@st.composite
def graphs(draw, ids):
    ids = ids.filter(lambda id: digits(id) == id)  # 7.0 may be read as 7
    nodes = draw(st.lists(ids, min_size=2, max_size=6, unique=True))
    pairs = [(u, v) for place, u in enumerate(nodes) for v in nodes[:place]]
    weight = st.floats(-1e8, 1e8).filter(bool)
    edges = draw(st.dictionaries(st.sampled_from(pairs), weight, min_size=1))
    graph = nx.empty_graph(nodes)
    graph.add_weighted_edges_from((u, v, w) for (u, v), w in edges.items())
    return graph


@pytest.mark.parametrize("format", WRITERS)
@settings(max_examples=30)
@given(data=st.data())
def test_a_graph_reads_back_the_same(format, data):
    write, ids, declares_nodes = WRITERS[format]
    graph = data.draw(graphs(ids))
    # With no header, two or three rows of random ids can leave the first one in doubt.
    header = False if format == "edgelist" else None
    expected, found = Graph.from_networkx(graph), load(write(graph), header=header)
    assert weights(found) == weights(expected)
    assert found.nodes == expected.nodes or not declares_nodes


@pytest.mark.parametrize("dense", [False, True])
@settings(max_examples=20)
@given(graphs(WORD), st.sampled_from(["general", "symmetric"]))
def test_a_matrix_reads_back_the_same(dense, graph, symmetry):
    matrix, file = nx.to_scipy_sparse_array(graph), io.BytesIO()
    scipy.io.mmwrite(file, matrix.toarray() if dense else matrix, symmetry=symmetry)
    expected, found = Graph.from_scipy(matrix, range(1, len(graph) + 1)), load(file.getvalue())
    assert (found.nodes, weights(found)) == (expected.nodes, weights(expected))
