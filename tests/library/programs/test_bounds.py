"""The eigenvalue bound and the Rademacher estimate."""

import gc
import math
import weakref
from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import numpy as np
import pytest

from cutwise import Graph, bounds
from cutwise.bounds import EigenvalueBound, eigenvalue_bound, rademacher, report_tolerance
from cutwise.errors import InvalidInput, LimitExceeded
from cutwise.programs import Programs
from tests.support import SIX_K, planted, real_graph, six


def by_definition(graph, K):
    n = len(graph)
    matrix = graph.laplacian().toarray() / (2 * K) + np.eye(n) / (2 * n)
    return math.sqrt(np.trace(np.linalg.inv(matrix)))


def mixed():
    """Isolated nodes, and balanced and unbalanced components of several sizes."""
    rng = np.random.default_rng(0)
    ends = rng.integers(400, size=(2, 260))
    triangle = [("a", "b"), ("b", "c"), ("c", "a", -1)]
    edges = [*zip(*ends, rng.normal(size=260), strict=True), *triangle]
    return Graph.from_edges(edges, nodes=range(400))


def test_six_nodes():
    bound = eigenvalue_bound(six(), SIX_K)
    assert (bound.value, bound.method) == (pytest.approx(4.765021, abs=1e-6), "exact")


@pytest.mark.parametrize(
    ("name", "K", "value"),
    [
        ("karate", 36.96, 19.628675),
        ("polblogs", 2674.24, 854.865547),
        ("citeseer", 586.88, 1263.669939),
        ("cora", 811.04, 1376.323469),
    ],
)
def test_public_graphs_exactly_and_by_estimate(name, K, value):
    graph, _ = real_graph(name)
    exact, estimate = eigenvalue_bound(graph, K), eigenvalue_bound(graph, K, "estimated")
    assert (exact.value, exact.method) == (pytest.approx(value, abs=1e-6), "exact")
    assert estimate.method == "estimated"
    assert value <= estimate.value <= 1.02 * value


@pytest.mark.parametrize("K", [1e-3, 10, 1e6])
def test_components_of_every_kind(monkeypatch, K):
    monkeypatch.setattr(bounds, "BATCH_ENTRIES", 20)
    assert eigenvalue_bound(mixed(), K).value == pytest.approx(by_definition(mixed(), K))


def test_large_components_are_estimated_beside_small_exact_ones(monkeypatch):
    monkeypatch.setattr(bounds, "EXACT_NODES", 5)
    bound = eigenvalue_bound(mixed(), 10)
    assert bound.method == "estimated"
    assert 1 <= bound.value / by_definition(mixed(), 10) <= 1.02


def test_many_small_components_are_exact():
    # Each edge has the eigenvalues 0 and 2, and K/n = 1.
    graph = Graph.from_edges([(i, i + 1) for i in range(0, 20_000, 2)])
    bound = eigenvalue_bound(graph, 20_000)
    assert (bound.value, bound.method) == (pytest.approx(20_000 * math.sqrt(4 / 3)), "exact")


@pytest.mark.parametrize("K", [1e-30, 0.01, 2, 800])
def test_a_long_path_against_its_known_eigenvalues(K):
    n = 4_000
    values = 4 * np.sin(np.pi * np.arange(n) / (2 * n)) ** 2
    true = math.sqrt((1 / (values / (2 * K) + 1 / (2 * n))).sum())
    bound = eigenvalue_bound(Graph.from_networkx(nx.path_graph(n)), K)
    assert bound.method == "estimated"
    assert 1 <= bound.value / true <= 1.03


@pytest.mark.parametrize("method", ["exact", "estimated"])
def test_the_ends_of_the_range_of_k(method):
    graph = Graph.from_edges([(0, 1), (1, 2), (2, 0, -1), (3, 4, -1)], nodes=[5])
    assert eigenvalue_bound(graph, 0, method) == EigenvalueBound(math.sqrt(2 * 6 * 2), "exact")
    assert eigenvalue_bound(graph, 1e-320, method).value == pytest.approx(math.sqrt(2 * 6 * 2))
    assert eigenvalue_bound(graph, 1e308, method).value == pytest.approx(math.sqrt(2) * 6)
    assert eigenvalue_bound(Graph.from_edges([], nodes=[0, 1]), 1, method).value == math.sqrt(8)


@pytest.mark.parametrize("scale", [1e-200, 1e-6, 1e6, 1e200])
def test_the_unit_of_weight_does_not_matter(scale):
    graph = Graph.from_scipy(six().adjacency() * scale)
    assert eigenvalue_bound(graph, SIX_K * scale).value == pytest.approx(4.765021, abs=1e-6)


def test_eigenvalues_lost_to_rounding_count_against_us():
    # The light edge's eigenvalue is 1e-8, and the ridge K/n is the same.
    graph = Graph.from_edges([(0, 1, 1e8), (1, 2, 1e-8), (2, 3, 1e8)])
    assert math.sqrt(8 * 1.5) <= eigenvalue_bound(graph, 4e-8).value <= math.sqrt(8 * 2.001)


def test_an_estimate_is_the_same_on_every_copy_and_thread():
    graph = planted(500)[0]
    with ThreadPoolExecutor(4) as pool:
        found = set(pool.map(lambda _: eigenvalue_bound(graph, 300, "estimated"), range(8)))
    assert found == {eigenvalue_bound(planted(500)[0], 300, "estimated")}


def test_every_k_reuses_the_eigenvalues(monkeypatch):
    graph = six()
    eigenvalue_bound(graph, 1)
    monkeypatch.delattr(np.linalg, "eigvalsh")
    assert eigenvalue_bound(graph, 7).value == pytest.approx(by_definition(graph, 7))


def test_what_is_kept_does_not_keep_the_graph():
    graph = six()
    eigenvalue_bound(graph, 1)
    Programs(graph, 0.1, "native").solve([1, -1] * 3)
    alive = weakref.ref(graph)
    del graph
    gc.collect()
    assert alive() is None


def test_bad_requests(monkeypatch):
    for K, method in [(-1, "auto"), (math.inf, "auto"), (1, "fast")]:
        with pytest.raises(InvalidInput):
            eigenvalue_bound(six(), K, method)
    for draws, seed in [(0, 0), (1.5, 0), (1, -1)]:
        with pytest.raises(InvalidInput):
            rademacher(Programs(six(), 1), draws, seed)
    monkeypatch.setattr(bounds, "MAX_EXACT_NODES", 5)
    with pytest.raises(LimitExceeded, match="6 nodes"):
        eigenvalue_bound(six(), 1, "exact")


def test_the_rademacher_estimate_finds_the_enumerated_value():
    estimate = rademacher(Programs(six(), SIX_K, "native"), 2_000, seed=1)
    assert estimate.draws == 2_000
    assert 0.01 < estimate.stderr < 0.04
    assert estimate.mean == pytest.approx(4.066236, abs=3 * estimate.stderr)


def test_the_rademacher_estimate_follows_its_seed():
    programs = Programs(planted(50)[0], 10, "native")
    assert rademacher(programs, 3, 2**200) == rademacher(programs, 3, 2**200)
    assert rademacher(programs, 3, 0) != rademacher(programs, 3, 1)
    assert rademacher(programs, 1, 0).stderr is None


def test_the_report_tolerance_grows_only_on_large_graphs():
    assert report_tolerance(34, 1e-3) == 1e-3
    assert report_tolerance(1_000_000, 1e-3) == pytest.approx(1)


def test_the_shorter_solves_on_a_large_graph_only_raise_the_bound_a_little(monkeypatch):
    monkeypatch.setattr(bounds, "MAX_PROBES", bounds.MIN_PROBES)
    close = eigenvalue_bound(mixed(), 100, "estimated").value
    monkeypatch.setattr(bounds, "RESIDUAL_EDGES", 1)
    assert close < eigenvalue_bound(mixed(), 100, "estimated").value < 1.01 * close
