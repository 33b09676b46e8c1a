"""The native solver against CVXPY and exact arithmetic, and its parts against dense algebra."""

import os
import subprocess
import sys
from contextlib import nullcontext
from fractions import Fraction
from itertools import pairwise

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numba.core import event
from scipy.sparse import csgraph

from cutwise import Graph
from cutwise.errors import InvalidInput, SolveFailed, UnknownNode
from cutwise.programs import Programs, fill, warm_up
from cutwise.programs.attempt import Deadline
from cutwise.programs.certificate import Certifier
from cutwise.programs.elimination import factorise
from cutwise.programs.gradients import conjugate_gradients
from cutwise.programs.native import anderson, backend
from cutwise.programs.native.driver import Sweeper, SweepRun
from cutwise.programs.native.ends import _forest_flow
from cutwise.programs.native.interior import Interior
from cutwise.programs.native.layout import Layout
from cutwise.programs.native.sweeps import product
from tests.support import planted, real_graph


def random_graph(rng, n, m, decades=0, negative=0.0):
    """Has at least the edge 0-1; sparse ones have isolated nodes and several components."""
    ends = rng.integers(n, size=(2, m))
    weights = 10 ** rng.uniform(-decades, decades, m) * np.where(rng.random(m) < negative, -1, 1)
    return Graph.from_edges([(0, 1, 0.7), *zip(*ends, weights, strict=True)], nodes=range(n))


@st.composite
def problems(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    n = draw(st.integers(2, 40))
    graph = random_graph(
        rng,
        n,
        round(n * draw(st.sampled_from([0.5, 1, 3]))),
        decades=draw(st.sampled_from([0, 1, 6, 8])),
        negative=draw(st.sampled_from([0, 0.1, 0.5, 1])),
    )
    cut = draw(st.sampled_from([0.04, 0.3, 1e-3, 1e-6, 1e-12]))
    x = rng.choice([-0.5, 0.5], n) if draw(st.booleans()) else rng.normal(size=n)
    x[1:] *= rng.random(n - 1) < draw(st.sampled_from([1, 0.2]))
    return graph, 4 * cut * graph.total_weight, x


def assert_attained(graph, K, x, answer):
    """In exact arithmetic, f is feasible and earns at least the lower end."""
    f = [Fraction(value) for value in answer.f]
    pairs = graph.pairs()
    energy = sum(
        abs(Fraction(w)) * (f[u] - f[v] if w > 0 else f[u] + f[v]) ** 2
        for u, v, w in zip(pairs.low, pairs.high, pairs.weights, strict=True)
    )
    assert energy <= K
    assert max(map(abs, f)) <= 1
    assert answer.lower <= sum(Fraction(a) * b for a, b in zip(x, f, strict=True)) <= answer.upper


@settings(max_examples=120)
@given(problems())
def test_the_solvers_agree_within_their_gaps(problem):
    graph, K, x = problem
    native, other = (Programs(graph, K, solver).solve(x) for solver in ("native", "auto"))
    assert not native.second_try
    assert max(native.lower, other.lower) <= min(native.upper, other.upper)
    for solution in (native, other):
        assert solution.lower <= solution.value <= solution.upper <= solution.lower + 1e-3
        assert_attained(graph, K, x, solution)


@settings(max_examples=120)
@given(problems(), st.integers(1, 12))
def test_a_bracket_is_true_however_early_a_method_stops(problem, limit):
    graph, K, x = problem
    true = Programs(graph, K, "native", 1e-6).solve(x)
    swept = SweepRun(Sweeper.of(graph), K, Deadline(None)).solve(x, 1e-9, limit)
    inner = Interior(Certifier(graph, K)).solve(x, 1e-9, limit, Deadline(None))
    for bracket in (swept, inner):
        assert bracket.lower <= true.upper
        assert bracket.upper >= true.lower
        if np.isfinite(bracket.lower):
            assert_attained(graph, K, x, bracket)


@settings(max_examples=120)
@given(problems(), st.integers(1, 12), st.integers(0, 2**32))
def test_a_bracket_is_true_after_any_change_of_x(problem, limit, seed):
    graph, K, x = problem
    rng = np.random.default_rng(seed)
    changed = np.where(rng.random(len(x)) < rng.choice([0.05, 1]), rng.normal(size=len(x)), x)
    true = Programs(graph, K, "native", 1e-6).solve(changed)
    run = SweepRun(Sweeper.of(graph), K, Deadline(None))
    run.solve(x, 1e-3, 50)
    bracket = run.solve(changed, 1e-9, limit)
    assert bracket.lower <= true.upper
    assert bracket.upper >= true.lower
    if np.isfinite(bracket.lower):
        assert_attained(graph, K, changed, bracket)


@given(problems(), st.integers(1, 3))
def test_a_pause_to_look_at_the_clock_changes_no_bit(problem, sweeps):
    graph, K, x = problem
    sweeper, found = Sweeper.of(graph), []
    for each in (sweeper, sweeper._replace(sweeps_per_call=sweeps)):
        run = SweepRun(each, K, Deadline(None))
        brackets = run.solve(x, 1e-6, 40), run.solve(-x, 1e-6, 40)
        found.append([(b.lower, b.upper, b.f.tobytes(), b.iterations) for b in brackets])
    assert found[0] == found[1]


@given(problems(), st.sampled_from([1e-3, 1e-7, 1e-14]))
def test_a_quick_pair_is_the_usual_one_bit_for_bit(problem, tolerance):
    graph, K, x = problem
    found = []
    for quick in (True, False):
        programs = Programs(graph, K, "native", tolerance)
        programs._native._is_quick &= quick
        try:
            found.append([(s, s.f.tobytes()) for s in programs.pair(x, graph.nodes[0])])
        except SolveFailed as error:
            found.append(str(error))
    assert found[0] == found[1]


def test_a_quick_pair_is_given_up_only_once_it_needs_many_sweeps():
    graph = Graph.from_networkx(nx.path_graph(500))
    x = np.random.default_rng(0).choice([-0.5, 0.5], 500)
    easy, hard = backend.Native(graph, 80.0), backend.Native(graph, 0.01)
    assert easy.quick_pair(np.zeros(500), "0", 1e-3) is None  # it has a closed form
    assert easy.quick_pair(x, "0", 1e-3)
    assert hard.quick_pair(x, "0", 1e-3) is None
    assert (easy._is_quick, hard._is_quick) == (True, False)


def test_a_pair_is_the_same_in_whatever_form_its_input_comes():
    programs = Programs(Graph.from_networkx(nx.path_graph(500)), 80.0, "native")
    x = np.random.default_rng(0).choice([-0.5, 0.5], 500)
    x.setflags(write=False)
    forms = x, x.tolist(), x.astype(np.float32), x.astype(">f8"), x.repeat(2)[::2]
    found = [programs.pair(each, node) for each in forms for node in ("7", 7)]
    assert all(each == found[0] for each in found)
    with pytest.raises(InvalidInput, match="500 numbers"):
        programs.pair(x[1:], "7")
    with pytest.raises(UnknownNode):
        programs.pair(x, "500")


@given(problems())
def test_the_runs_of_the_null_space_cover_each_balanced_component_once(problem):
    graph = problem[0]
    sweeper = Sweeper.of(graph)
    (starts, runs, signs), node_at = sweeper.null, np.argsort(sweeper.place)
    found = [
        sorted(node for start, stop in runs[first:last] for node in node_at[start:stop])
        for first, last in pairwise(starts)
    ]
    parts = [np.flatnonzero(graph.component_of == each) for each in np.unique(graph.component_of)]
    assert found == [each.tolist() for each in parts if len(each) > 1 and graph.balance[each[0]]]
    assert (signs[sweeper.place] == graph.balance).all()


@given(problems(), st.sampled_from([0.0, 1e-8, 1.0, 1e200, np.nan]))
def test_the_certificate_survives_a_solver_that_returns_rubbish(problem, size):
    graph, K, x = problem
    rng = np.random.default_rng(0)
    f, flow = size * rng.normal(size=len(graph)), size * rng.normal(size=graph.edges)
    bracket = Certifier(graph, K).bracket(x, f, flow, 0)
    assert_attained(graph, K, x, bracket)
    assert bracket.upper >= Programs(graph, K, "native").solve(x).lower


SHAPES = {
    "path": lambda: Graph.from_networkx(nx.path_graph(5_000)),
    "grid": lambda: Graph.from_networkx(nx.grid_2d_graph(60, 60)),
    "star": lambda: Graph.from_networkx(nx.star_graph(3_000)),
    "cliques": lambda: Graph.from_networkx(nx.barbell_graph(60, 0)),
    "pieces": lambda: Graph.from_edges([(i, i + 1) for i in range(4_000) if i % 4 != 3]),
    "signed": lambda: random_graph(np.random.default_rng(0), 1_000, 3_000, negative=0.1),
    "uneven": lambda: random_graph(np.random.default_rng(0), 1_000, 3_000, decades=6),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_hard_shapes_need_no_second_try(shape):
    graph = SHAPES[shape]()
    rng = np.random.default_rng(1)
    for cut, known in [(1e-4, 1), (1e-4, 0.02), (0.04, 1), (0.45, 1)]:
        x = rng.choice([-0.5, 0.5], len(graph)) * (rng.random(len(graph)) < known)
        K = 4 * cut * graph.total_weight
        for half, solution in zip(
            [0.5, -0.5], Programs(graph, K, "native").pair(x, graph.nodes[7]), strict=True
        ):
            x[7] = half
            assert not solution.second_try
            assert solution.gap <= 1e-3
            assert solution.lower <= x @ solution.f <= solution.upper
            assert solution.f @ graph.laplacian() @ solution.f <= K * (1 + 1e-9)


@pytest.mark.parametrize("name", ["polblogs", "citeseer", "cora"])
def test_public_graphs_agree_with_cvxpy_after_few_sweeps(name):
    graph, _ = real_graph(name)
    x = np.random.default_rng(0).choice([-0.5, 0.5], len(graph))
    native, cvxpy = (
        Programs(graph, 0.16 * graph.total_weight, solver).pair(x, graph.nodes[5])
        for solver in ("native", "cvxpy")
    )
    for one, other in zip(native, cvxpy, strict=True):
        assert max(one.lower, other.lower) <= min(one.upper, other.upper)
        assert one.iterations <= 40


@pytest.mark.parametrize("cut", [1e-4, 0.04])
@pytest.mark.parametrize("known", [0.05, 1])
def test_sweeps_alone_solve_a_random_graph(monkeypatch, cut, known):
    monkeypatch.setattr(backend, "INTERIOR_EDGES", 0)
    graph = planted(5_000, degree=20, mixing=0.4)[0]
    rng = np.random.default_rng(0)
    x = rng.choice([-0.5, 0.5], len(graph)) * (rng.random(len(graph)) < known)
    solution = Programs(graph, 4 * cut * graph.total_weight, "native").solve(x)
    assert not solution.second_try
    assert solution.iterations <= 60


def test_a_change_that_stays_local_leaves_little_to_the_sweeps():
    graph, rng = SHAPES["grid"](), np.random.default_rng(0)
    programs = Programs(graph, 0.16 * graph.total_weight, "native")
    pairs = [programs.pair(rng.choice([-0.5, 0.5], len(graph)), n) for n in graph.nodes[::200]]
    assert np.mean([minus.iterations for _, minus in pairs]) <= 6


@pytest.mark.parametrize("node", [0, 2, 60], ids=["leaf", "inner", "isolated"])
def test_a_pair_is_right_at_every_kind_of_node(node):
    graph = Graph.from_edges([(i, i + 1, -1 if i % 7 else 2) for i in range(59)], nodes=range(61))
    x = np.random.default_rng(0).choice([-0.5, 0.5], 61)
    native, cvxpy = (Programs(graph, 9, solver).pair(x, node) for solver in ("native", "cvxpy"))
    for one, other in zip(native, cvxpy, strict=True):
        assert one.iterations <= 60
        assert max(one.lower, other.lower) <= min(one.upper, other.upper)


def test_sweeps_that_are_nearly_done_go_on(monkeypatch):
    graph = SHAPES["grid"]()
    x = np.random.default_rng(0).choice([-0.5, 0.5], len(graph))
    programs = Programs(graph, 0.16 * graph.total_weight, "native")
    monkeypatch.setattr(backend, "SWEEPS", programs.solve(x).iterations - 3)
    monkeypatch.delattr(Interior, "solve")
    solution = programs.solve(x)
    assert solution.backend == "native"
    assert solution.iterations > backend.SWEEPS


@pytest.mark.parametrize("seed", range(4))
def test_the_interior_method_goes_on_until_the_flow_meets_x(seed):
    # At such a K the products of slacks and multipliers vanish long before the certificate's gap.
    rng = np.random.default_rng(seed)
    graph = Graph.from_edges([(i, i + 1, 10 ** rng.uniform(-3, 3)) for i in range(1_000)])
    K, x = 4e-27 * graph.total_weight, rng.choice([-0.5, 0.5], len(graph))
    bracket = Interior(Certifier(graph, K)).solve(x, 1e-6, backend.INTERIOR_STEPS, Deadline(None))
    assert bracket.gap <= 1e-6
    assert bracket.upper == pytest.approx(abs(x.sum()), abs=1e-5)


def test_a_graph_too_large_for_any_second_try_fails_clearly(monkeypatch):
    monkeypatch.setattr(backend, "INTERIOR_EDGES", 0)
    monkeypatch.setattr(backend, "SWEEPS_ALONE", 2)
    monkeypatch.setattr(backend, "QUICK_EDGES", 0)
    monkeypatch.setattr(fill, "MAX_SIZE", 0)
    with pytest.raises(
        SolveFailed, match="native stopped.*scs was not tried.*Raise the `tolerance`"
    ):
        Programs(planted(100)[0], 5, "native").pair([0.5, -0.5] * 50, 0)


def test_few_labels_that_only_just_bind_take_few_sweeps():
    graph = planted(2_000, degree=20, mixing=0.4)[0]
    rng = np.random.default_rng(0)
    labels, rank = rng.choice([-0.5, 0.5], 2_000), rng.permutation(2_000)
    programs = Programs(graph, 0.16 * graph.total_weight, "native")
    solutions = [programs.solve(labels * (rank < known)) for known in range(120, 240, 2)]
    assert solutions[0].upper == 60
    assert solutions[-1].upper < 119
    assert max(solution.iterations for solution in solutions) <= 80


@pytest.mark.parametrize(
    "graph",
    [
        Graph.from_networkx(nx.barabasi_albert_graph(300, 3, seed=0)),
        Graph.from_networkx(nx.complete_graph(30)),
        Graph.from_edges([(i, (7 * i + 1) % 500, 3 if i % 100 else -5) for i in range(500)]),
        random_graph(np.random.default_rng(0), 200, 150, decades=2, negative=0.3),
        random_graph(np.random.default_rng(0), 100, 2_000, decades=2, negative=0.3),
    ],
    ids=["hubs", "clique", "few weights", "sparse", "dense"],
)
def test_the_packed_graph_multiplies_as_the_laplacian_does(graph):
    layout = Layout(graph)
    f = np.random.default_rng(0).uniform(-1, 1, len(graph))
    out = np.full(layout.size, np.nan)
    product(layout.lanes, layout.spread(f), out)
    assert out[layout.place] * layout.unit == pytest.approx(graph.laplacian() @ f, abs=1e-9)


@given(problems())
def test_the_forest_spans_with_heavy_edges_and_parents_first(problem):
    graph = problem[0]
    sweeper = Sweeper.of(graph)
    nodes, parents, weights = sweeper.forest
    order = np.argsort(sweeper.place)
    adjacency = graph.adjacency().toarray()
    assert sorted(order[nodes]) == list(np.flatnonzero(graph.degrees))
    assert all(parent in nodes[: i + 1] for i, parent in enumerate(parents))
    assert weights * sweeper.csr.unit == pytest.approx(adjacency[order[nodes], order[parents]])
    heaviest = csgraph.minimum_spanning_tree(-abs(graph.adjacency())).data
    found = np.sort(abs(weights[nodes != parents])) * sweeper.csr.unit
    assert len(found) == len(heaviest)
    assert (found >= np.sort(-heaviest) / 4).all()


def test_the_forests_flow_solves_the_grounded_forest():
    rng = np.random.default_rng(0)
    sweeper = Sweeper.of(random_graph(rng, 80, 70, decades=1, negative=0.3))
    nodes, parents, weights = sweeper.forest
    n = len(nodes)
    difference = np.eye(n)[nodes] - np.sign(weights)[:, None] * np.eye(n)[parents]
    laplacian = difference.T @ (abs(weights)[:, None] * difference)
    current, ground = rng.normal(size=n), rng.random(n)
    voltage = np.linalg.solve(laplacian + np.diag(ground), current)
    cost, _ = _forest_flow(sweeper.forest, current, ground)
    assert ground == pytest.approx(laplacian @ voltage)
    assert cost == pytest.approx(voltage @ laplacian @ voltage)


@pytest.mark.parametrize("depth", [2, anderson.DEPTH, 8])
def test_anderson_mixing_of_any_depth_finds_the_least_squares_blend(monkeypatch, depth):
    if depth != anderson.DEPTH:
        # Compiled code holds the constant, so other depths run as plain Python.
        for name, value in vars(anderson).copy().items():
            if hasattr(value, "py_func"):
                monkeypatch.setattr(anderson, name, value.py_func)
        monkeypatch.setattr(anderson, "DEPTH", depth)
        monkeypatch.setattr(anderson, "_ZEROS", (np.float32(0),) * depth)
        monkeypatch.setattr(anderson, "EXTRA", 2 * depth + 3)
    rng = np.random.default_rng(0)
    history = anderson.history_within(np.zeros(depth * (50 + anderson.EXTRA)), 50)
    f, s = np.zeros(50), 1.0
    residuals, results = [], []
    for age in range(2 * depth + 1):
        step, asked, slot = rng.normal(0, 0.05, 50), rng.normal(0, 0.05), age % depth
        f += step
        history.residuals[slot] = step
        history.moves[slot] += step
        anderson.record(history, slot, 1.0, s, np.exp(-2 * asked))
        residuals.append([*step, asked])
        results.append([*f, np.log(s) + asked])
        s = anderson.extrapolate(history, f, 1.0, s, age + 1)

        recent = np.array(residuals[-depth:])
        shares = np.linalg.solve(recent @ recent.T, np.ones(len(recent)))
        blend = shares @ results[-depth:] / shares.sum()
        assert [*f, np.log(s)] == pytest.approx(blend, abs=1e-5)


@pytest.mark.parametrize(
    "shape", [nx.random_labeled_tree(60, seed=0), nx.cycle_graph(60), nx.ladder_graph(30)]
)
def test_elimination_is_exact_on_thin_graphs(shape):
    rng = np.random.default_rng(0)
    graph = Graph.from_edges([(u, v, rng.normal()) for u, v in shape.edges])
    excess, b = rng.random(60), rng.normal(size=60)
    expected = np.linalg.solve(graph.laplacian().toarray() + np.diag(excess), b)
    assert factorise(graph.pairs(), excess).solve(b) == pytest.approx(expected)


@pytest.mark.parametrize("negative", [0, 0.3])
def test_elimination_preconditions_a_dense_uneven_graph(negative):
    rng = np.random.default_rng(0)
    graph = random_graph(rng, 300, 6_000, decades=3, negative=negative)
    excess, b = np.full(300, 1e-3), rng.normal(size=300)
    matrix = graph.laplacian().toarray() + np.diag(excess)
    *_, (y, _) = conjugate_gradients(matrix.dot, factorise(graph.pairs(), excess).solve, b, 30)
    assert y == pytest.approx(np.linalg.solve(matrix, b), rel=1e-6)


def test_a_kernel_refuses_an_index_out_of_range_in_the_run_with_bounds_checks():
    layout = Layout(planted(100)[0])
    f, out = np.zeros((2, layout.size))
    # `out` is only the start of a longer vector, so that without checks nothing is harmed.
    with pytest.raises(IndexError) if os.environ.get("NUMBA_BOUNDSCHECK") == "1" else nullcontext():
        product(layout.lanes, f + 1, out[:-1])
        assert not out.any()


def test_nothing_is_left_to_compile_after_the_warm_up(monkeypatch):
    warm_up()
    monkeypatch.setattr(backend, "SWEEPS", 5)
    monkeypatch.setattr(fill, "MAX_ENTRIES", 4_000)
    with event.install_recorder("numba:compiler_lock") as compilations:
        for graph in (planted(100)[0], random_graph(np.random.default_rng(0), 100, 300, 2, 0.5)):
            x = np.random.default_rng(0).choice([-1, 1], 200)[::2]
            for solver in ("cvxpy", "native"):
                Programs(graph, 5, solver).pair(x, 3)
    assert not compilations.buffer


PRINT_A_PAIR = """
import numpy as np
from cutwise import Graph, Programs
rng = np.random.default_rng(0)
graph = Graph.from_edges(zip(*rng.integers(999, size=(2, 2_000))))
pair = Programs(graph, 320, "native").pair(rng.normal(size=len(graph)), graph.nodes[0])
print([(solution.lower, solution.upper, solution.f.tolist()) for solution in pair])
"""


@pytest.mark.skipif(
    os.environ.get("NUMBA_BOUNDSCHECK") == "1", reason="it compiles everything again"
)
def test_the_process_that_compiles_gets_the_same_bits_as_one_that_loads(tmp_path):
    command, env = [sys.executable, "-c", PRINT_A_PAIR], os.environ | {"NUMBA_CACHE_DIR": tmp_path}
    compiled, loaded = (subprocess.check_output(command, env=env).split() for _ in range(2))
    assert any(tmp_path.rglob("*iterate*"))
    assert compiled == loaded
