import math
from collections import defaultdict

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from cutwise import Graph
from cutwise.errors import InvalidInput, LimitExceeded, UnknownNode
from cutwise.graph import edges as edges_module
from cutwise.limits import Limits
from tests.library.readers.files import told, weights


def test_ids_are_text_in_the_order_of_text():
    graph = Graph.from_edges([(10, "007"), (7, "7.0"), ("7", np.int64(10))], nodes=["z"])
    assert graph.nodes == ("007", "10", "7", "7.0", "z")
    assert (graph.edges, graph.components, graph.signed, graph.notes) == (3, 2, False, ())
    assert graph.index(7) == 2
    with pytest.raises(UnknownNode, match="'07'"):
        graph.index("07")


@pytest.mark.parametrize(
    ("edges", "duplicates", "weight", "note"),
    [
        ([("a", "b", 2), ("b", "a", 5)], "auto", 7, "Summed"),
        ([("a", "b", 2), ("a", "b", 2)], "auto", 4, "Summed"),
        ([("a", "b", 2), ("b", "a", 2), ("a", "a", 9)], "auto", 2, "both directions"),
        ([("a", "b", 1), ("b", "a", 1)] * 3, "auto", 3, "both directions"),
        ([("a", "b", 2), ("b", "a", 2), ("b", "c", 1)], "auto", 4, "Summed"),
        ([("a", "b", 2), ("b", "a", 2)], "sum", 4, "Summed"),
        ([("a", "b", 2), ("b", "a", 5)], "mean", 3.5, "mean weight"),
        ([("a", "b"), ("b", "b", 9)], "auto", 1, "1 self-loop"),
        ([("a", "b", 0)], "auto", None, "weight zero"),
        ([("a", "b", 0.1), ("a", "b", 0.2), ("a", "b", -0.3)], "auto", None, "weight zero"),
    ],
)
def test_repeats_loops_and_zeros(edges, duplicates, weight, note):
    graph = Graph.from_edges(edges, duplicates=duplicates)
    assert weights(graph).get(("a", "b")) == weight
    assert graph.nodes[:2] == ("a", "b")
    assert told(graph, note)


EDGE = st.tuples(st.sampled_from("abcd"), st.sampled_from("abcd"), st.floats(0.01, 100))


@given(st.lists(EDGE, min_size=1, max_size=40), st.randoms(use_true_random=False))
def test_sums_are_right_and_the_same_in_any_row_order(edges, rng):
    expected = defaultdict(float)
    for u, v, weight in edges:
        if u != v:
            expected[min(u, v), max(u, v)] += weight
    summed = weights(Graph.from_edges(edges, duplicates="sum"))
    assert summed == pytest.approx(dict(expected))
    assert weights(Graph.from_edges(rng.sample(edges, len(edges)), duplicates="sum")) == summed
    both = edges + [(v, u, weight) for u, v, weight in edges]
    assert weights(Graph.from_edges(rng.sample(both, len(both)))) == summed


@pytest.mark.parametrize(
    ("edges", "message"),
    [
        ([], "empty"),
        (["ab"], "Edge 1: An edge is"),
        ([("a", "b"), ("a", "")], "Edge 2: A node id cannot be empty"),
        ([("a", 1.5)], "text or an integer"),
        ([("a", True)], "text or an integer"),
        ([("a", "\ud800")], "valid Unicode"),
        ([("a", "b", "heavy")], "finite number"),
        ([("a", "b", math.nan)], "finite number"),
        ([("a", "b", 1e308)] * 2, "Scale them down"),
    ],
)
def test_bad_edges_are_named(edges, message):
    with pytest.raises(InvalidInput, match=message):
        Graph.from_edges(edges)


@pytest.mark.parametrize("name", ["max_nodes", "max_edges", "max_id_length"])
def test_limits(name):
    limits = Limits(**{name: 1})
    with pytest.raises(LimitExceeded, match=name):
        Graph.from_edges([("a", "bb"), ("a", "c")], limits=limits)
    with pytest.raises(LimitExceeded, match=name):
        Graph.from_edges([("a", "b")]).extend([("a", "cc")], limits=limits)


def test_from_networkx():
    directed = nx.MultiDiGraph([(1, 2, {"weight": 2, "cost": 5}), (1, 2), (2, (3, 4))])
    directed.add_node("z")
    graph = Graph.from_networkx(directed)
    assert graph.nodes == ("(3, 4)", "1", "2", "z")
    assert weights(graph) == {("1", "2"): 3, ("(3, 4)", "2"): 1}
    assert weights(Graph.from_networkx(directed, weight="cost"))["1", "2"] == 6
    assert weights(Graph.from_networkx(directed, weight=None))["1", "2"] == 2
    with pytest.raises(InvalidInput, match="same as text"):
        Graph.from_networkx(nx.Graph([(1, "1")]))


@pytest.mark.parametrize("form", [np.array, sparse.csr_array, sparse.coo_matrix, np.triu])
def test_from_scipy(form):
    matrix = form(np.array([[0, 2, 0], [2, 0, -1], [0, -1, 0]]))
    assert weights(Graph.from_scipy(matrix)) == {("0", "1"): 2, ("1", "2"): -1}
    assert weights(Graph.from_scipy(matrix, ["z", "a", "m"])) == {("a", "z"): 2, ("a", "m"): -1}


@pytest.mark.parametrize(
    ("matrix", "nodes", "message"),
    [
        (np.ones((2, 3)), None, "square"),
        (np.ones((2, 2), complex), None, "real numbers"),
        (np.full((2, 2), math.inf), None, "finite"),
        (np.ones((2, 2)), [1, "1"], "2 different ids"),
        ("text", None, "matrix"),
    ],
)
def test_bad_matrices_are_named(matrix, nodes, message):
    with pytest.raises(InvalidInput, match=message):
        Graph.from_scipy(matrix, nodes)


def test_extending_replaces_weights_in_a_new_graph():
    old = Graph.from_edges([("b", "c", 1), ("c", "d", 2), ("d", "e", 3)])
    new = old.extend([("c", "b", 5), ("a", "c"), ("d", "e", 0)], nodes=["z"])
    assert weights(new) == {("a", "c"): 1, ("b", "c"): 5, ("c", "d"): 2}
    assert new.nodes == ("a", "b", "c", "d", "e", "z")
    assert told(new, "Replaced the weight of 2 pairs")
    assert weights(old)["b", "c"] == 1
    assert new.id != old.id


def test_signs_do_not_cancel_in_a_degree():
    graph = Graph.from_edges([("a", "b", 1), ("b", "c", -1)])
    assert graph.laplacian().toarray().tolist() == [[1, -1, 0], [-1, 2, 1], [0, 1, 1]]
    assert (graph.signed, graph.total_weight) == (True, 2)
    with pytest.raises(ValueError, match="read-only"):
        graph.weights[0] = 2


def test_balance_is_zero_where_no_labelling_satisfies_the_signs():
    graph = Graph.from_edges([("a", "b", -1), ("x", "y", 1), ("y", "z", 1), ("x", "z", -1)])
    assert graph.balance[0] * graph.balance[1] == -1
    assert graph.balance[2:].tolist() == [0, 0, 0]


def test_more_edges_than_32_bits_can_count_are_refused(monkeypatch):
    monkeypatch.setattr(edges_module, "MOST_EDGES", 1)
    assert Graph.from_edges([(0, 1), (1, 0)]).edges == 1
    with pytest.raises(LimitExceeded, match="at most 1 edges"):
        Graph.from_edges([(0, 1), (1, 2)])
