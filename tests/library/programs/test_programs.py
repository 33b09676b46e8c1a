"""What `Programs` promises, with either solver."""

import itertools
import math
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import numpy as np
import pytest

from cutwise import Graph
from cutwise.errors import InvalidInput, SolveFailed, UnknownNode
from cutwise.programs import Programs, conic, fill, resolve_solver
from cutwise.programs.native import backend
from tests.support import ROOT, SIX_K, planted, six

either_solver = pytest.mark.parametrize("solver", ["cvxpy", "native"])


def playout(graph, seed=0):
    return np.random.default_rng(seed).choice([-0.5, 0.5], len(graph))


def assert_encloses(solution, value):
    assert solution.lower - 1e-12 <= value <= solution.upper + 1e-12
    assert 0 <= solution.gap <= 1e-3


@either_solver
@pytest.mark.parametrize(
    ("labels", "plus", "minus", "q"),
    [
        ([1, 1, 1, -1, -1], 2.532291, 3.0, 0.266145),
        ([1, -1, 1, 1, -1], 1.39311, 1.727418, 0.332846),
    ],
)
def test_reference_pairs(solver, labels, plus, minus, q):
    x = np.append(labels, 9) / 2
    first, second = Programs(six(), SIX_K, solver, tolerance=1e-7).pair(x, "5")
    assert (first.value, second.value) == pytest.approx((plus, minus), abs=1e-6)
    assert (1 + first.value - second.value) / 2 == pytest.approx(q, abs=1e-6)
    assert first.solver == second.solver == solver
    assert not first.second_try
    assert x[5] == 4.5


@either_solver
def test_reference_rademacher_complexity(solver):
    programs = Programs(six(), SIX_K, solver, tolerance=1e-7)
    values = [programs.solve(signs).value for signs in itertools.product([-1, 1], repeat=6)]
    assert np.mean(values) == pytest.approx(4.066236, abs=1e-6)


@either_solver
def test_zero_budget_leaves_only_the_balanced_components(solver):
    triangle = [("d", "e"), ("e", "f"), ("f", "d", -1)]
    graph = Graph.from_edges([("a", "b"), ("b", "c", -2), *triangle], nodes=["g"])
    solution = Programs(graph, 0, solver).solve([1, 1, -0.5, 1, 1, 1, -3])
    assert (solution.lower, solution.upper, solution.backend) == (5.5, 5.5, "closed-form")
    assert solution.f.tolist() == [1, 1, -1, 0, 0, 0, -1]


@either_solver
@pytest.mark.parametrize("K", [23.0, 1e308])
def test_a_budget_that_does_not_bind(solver, K):
    solution = Programs(six(), K, solver).solve([1, -1, 0.5, 0, -2, 1])
    assert (solution.value, solution.gap, solution.iterations) == (5.5, 0, 0)
    assert (solution.solver, solution.backend) == (solver, "closed-form")


def test_a_budget_that_equals_the_cut_needs_no_solver():
    solution = Programs(Graph.from_edges([(0, 1), (1, 2)]), 4).solve([1, 1, -1])
    assert solution.backend == "closed-form"
    assert_encloses(solution, 3)


@either_solver
def test_zeros_and_a_graph_without_edges(solver):
    assert Programs(six(), 1, solver).solve(np.zeros(6)).upper == 0
    assert Programs(Graph.from_edges([], nodes=[0, 1]), 1, solver).solve([2, -1]).value == 3


@either_solver
def test_unlabelled_nodes_bend_so_that_the_labels_fit(solver):
    # A straight line from 1 to -1 over ten edges has energy 0.4.
    graph = Graph.from_edges([(f"{i:02}", f"{i + 1:02}") for i in range(10)])
    x = [0.5, *[0] * 9, -0.5]
    assert_encloses(Programs(graph, 0.41, solver).solve(x), 1)
    assert_encloses(Programs(graph, 0.1, solver).solve(x), 0.5)


@either_solver
@pytest.mark.parametrize("K", [1e-300, 1e-20, 1e-9, 1e-7, 1e-6])
def test_components_share_the_budget_across_weights_from_tiny_to_huge(solver, K):
    # Each pair is pulled apart by d, which earns d and costs w d^2.
    weights = [1e-6, 1e-3, 1, 1e3, 1e6]
    edges = [(f"{i}a", f"{i}b", w) for i, w in enumerate(weights)]
    solution = Programs(Graph.from_edges(edges, nodes=["z"]), K, solver).solve([1, -1] * 5 + [-2])
    assert_encloses(solution, 2 + math.sqrt(K * sum(1 / w for w in weights)))


@either_solver
def test_unbalanced_signs(solver):
    # On a triangle of negative edges, the constant c has energy 12 c^2.
    graph = Graph.from_edges([(0, 1, -1), (1, 2, -1), (2, 0, -1)])
    assert_encloses(Programs(graph, 3, solver).solve([1, 1, 1]), 1.5)


@either_solver
@pytest.mark.parametrize("scale", [1e-200, 1e-8, 1e8, 1e200])
def test_the_unit_of_weight_does_not_matter(solver, scale):
    graph = Graph.from_scipy(six().adjacency() * scale)
    solution = Programs(graph, SIX_K * scale, solver).solve([0.5, -0.5, 0.5, 0.5, -0.5, 0.5])
    assert solution.value == pytest.approx(1.39311, abs=5e-4)


@pytest.mark.parametrize("K", [1e-9, 1, 1e7])
def test_sixteen_decades_on_one_cycle(K):
    graph = Graph.from_edges([("a", "b", 1e-8), ("b", "c", 1e8), ("c", "d", 1), ("d", "a", -1e4)])
    one, other = (Programs(graph, K, s).solve([0.5, -0.5, 0.5, 0.5]) for s in ("cvxpy", "native"))
    assert max(one.lower, other.lower) <= min(one.upper, other.upper)


@either_solver
def test_answers_depend_on_neither_earlier_calls_nor_other_threads(solver):
    def answer(programs, seed):
        pair = programs.pair(playout(programs.graph, seed), seed)
        return [(solution, solution.f.tobytes()) for solution in pair]

    alone = [answer(Programs(planted(120)[0], 70, solver), seed) for seed in range(8)]
    shared = Programs(planted(120)[0], 70, solver)
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(lambda seed: answer(shared, seed % 8), range(24)))
    assert together == alone * 3


def test_pair_does_not_go_through_solve():
    class Counting(Programs):
        def solve(self, x, tolerance=None):
            raise AssertionError

    assert len(Counting(six(), SIX_K).pair(playout(six()), 0)) == 2


def test_auto_changes_solver_past_2000_edges():
    at, past = (Graph.from_networkx(nx.path_graph(n)) for n in (2001, 2002))
    assert [resolve_solver(graph, "auto") for graph in (at, past)] == ["cvxpy", "native"]
    assert (resolve_solver(at, "native"), resolve_solver(past, "cvxpy")) == ("native", "cvxpy")


@pytest.mark.parametrize(
    ("solver", "crippled", "answers"),
    [
        ("cvxpy", ["scs"], "clarabel"),
        ("auto", ["scs", "clarabel"], "native"),
        ("native", ["native"], "scs"),
        ("native", ["native", "scs"], "clarabel"),
        ("cvxpy", ["scs", "clarabel"], None),
        ("native", ["native", "scs", "clarabel"], None),
    ],
)
def test_an_iteration_limit_leads_to_the_next_solver_or_an_error(
    monkeypatch, solver, crippled, answers
):
    graph = planted(60)[0]
    true = Programs(graph, 20, "cvxpy", 1e-7).solve(playout(graph))
    limits = {
        "scs": [(conic, "SCS_ITERATIONS")],
        "clarabel": [(conic, "CLARABEL_ITERATIONS")],
        "native": [(backend, "SWEEPS"), (backend, "INTERIOR_STEPS")],
    }
    for name in crippled:
        for module, limit in limits[name]:
            monkeypatch.setattr(module, limit, 2)
    programs = Programs(graph, 20, solver)
    if answers is None:
        with pytest.raises(SolveFailed, match=r"scs .*; clarabel .*Raise the `tolerance`"):
            programs.solve(playout(graph))
    else:
        solution = programs.solve(playout(graph))
        assert (solution.backend, solution.second_try) == (answers, True)
        assert solution.solver == ("native" if answers == "native" else "cvxpy")
        assert solution.value == pytest.approx(true.value, abs=solution.gap / 2 + 1e-7)


def test_cvxpy_is_refused_where_its_factor_would_not_fit(monkeypatch):
    monkeypatch.setattr(fill, "MAX_ENTRIES", 10_000)
    tangled, mesh = planted(600)[0], Graph.from_networkx(nx.grid_2d_graph(10, 60))
    with pytest.raises(SolveFailed, match=r"too large.*set the `solver` to native") as failure:
        Programs(tangled, 50, "cvxpy").solve(playout(tangled))
    assert failure.value.options == ("tolerance", "solver")
    assert Programs(mesh, 50, "cvxpy").solve(playout(mesh)).backend == "scs"


def test_the_count_of_factor_entries_is_exact():
    graph = planted(80, degree=4)[0]
    order = np.random.default_rng(0).permutation(80).astype(np.int32)
    matrix = (graph.laplacian().toarray() + np.eye(80))[order][:, order]
    assert (
        fill.count_entries(graph, order, 10**6) == np.count_nonzero(np.linalg.cholesky(matrix)) - 80
    )


@either_solver
def test_the_time_limit(solver):
    with pytest.raises(SolveFailed, match="solve time.*Raise the limit"):
        Programs(six(), 0.1, solver, time_limit=1e-9).solve(playout(six()))
    assert Programs(six(), 0.1, solver, time_limit=600).solve(playout(six())).gap <= 1e-3


def test_a_tolerance_below_rounding_is_refused():
    with pytest.raises(SolveFailed, match="rounding"):
        Programs(six(), 0.1).solve(playout(six()), tolerance=1e-18)


INTERRUPTED = """
import os, signal, threading, time
from cutwise.programs import Programs, conic, interrupts
from tests.support import planted

def interrupt():
    # Wait until SCS has taken the signal over; then Ctrl-C must still arrive.
    while interrupts._get_handler(signal.SIGINT) == ours:
        time.sleep(0.0002)
    time.sleep(0.05)
    os.kill(os.getpid(), signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)
ours = interrupts._get_handler(signal.SIGINT)
programs = Programs(planted(2500)[0], 500, "cvxpy")
threading.Thread(target=interrupt, daemon=True).start()
for _ in range(3):
    programs.solve([(-1) ** (i // 3) for i in range(2500)])
"""


@pytest.mark.skipif(os.name != "posix", reason="sends a POSIX signal")
def test_ctrl_c_gets_through_scs():
    result = subprocess.run([sys.executable, "-c", INTERRUPTED], cwd=ROOT, capture_output=True)
    assert b"KeyboardInterrupt" in result.stderr
    assert result.returncode == -signal.SIGINT


def test_a_solve_goes_on_after_a_signal_that_the_process_outlives(monkeypatch):
    raised, interrupted = [], conic.SCS_INTERRUPTED

    def outlived(number):
        raised.append(number)
        monkeypatch.setattr(conic, "SCS_INTERRUPTED", interrupted)

    monkeypatch.setattr(conic, "SCS_INTERRUPTED", 1)  # which is the status of a finished solve
    monkeypatch.setattr(conic.signal, "raise_signal", outlived)
    assert Programs(six(), SIX_K, "cvxpy").solve([1, -1] * 3).gap <= 1e-3
    assert raised == [signal.SIGINT]


def test_the_native_solver_does_not_import_cvxpy():
    code = (
        "import sys; from cutwise.programs import Programs; from tests.support import six;"
        "Programs(six(), 0.1, 'native').solve([1, -1] * 3); sys.exit('cvxpy' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True)


@pytest.mark.parametrize(
    "settings",
    [
        {"K": -1},
        {"K": math.nan},
        {"K": "1"},
        {"solver": "scs"},
        {"tolerance": 0},
        {"tolerance": math.inf},
        {"time_limit": -1},
        {"graph": nx.path_graph(2)},
    ],
)
def test_bad_settings(settings):
    with pytest.raises(InvalidInput, match=next(iter(settings))):
        Programs(**{"graph": six(), "K": 1, **settings})


@pytest.mark.parametrize(
    ("option", "value"), [("K", -1), ("K", "1"), ("solver", "scs"), ("tolerance", 0)]
)
def test_an_error_carries_the_setting_that_it_names(option, value):
    with pytest.raises(InvalidInput, match=f"`{option}`") as failure:
        Programs(**{"graph": six(), "K": 1, option: value})
    assert failure.value.options == (option,)


@pytest.mark.parametrize(
    "x", [[1] * 5, [[1] * 6], [math.nan] * 6, [math.inf] * 6, ["1"] * 6, [1j] * 6, None, [[1], 2]]
)
def test_bad_vectors(x):
    with pytest.raises(InvalidInput, match="6 numbers"):
        Programs(six(), 1).solve(x)


def test_an_unknown_node():
    with pytest.raises(UnknownNode):
        Programs(six(), 1).pair(np.zeros(6), "6")
