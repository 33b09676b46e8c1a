"""Time the native solver and CVXPY on the same pairs, in one process and in CPU time.

    OPENBLAS_NUM_THREADS=1 python -m benchmarks.solver [main|hard] [--pairs N]

CVXPY gets its best case: compiled beforehand, warm started, with no certificate to pay for, and the
faster of SCS and Clarabel at the loosest accuracy that keeps every value within the tolerance.
"""

import argparse
import math
import statistics
import time

import numpy as np

from benchmarks.solver_graphs import hard_cases, main_cases
from cutwise import Graph
from cutwise.arrays import Floats
from cutwise.programs import Programs, warm_up
from cutwise.programs.attempt import Unsolved
from cutwise.programs.certificate import Certifier
from cutwise.programs.conic import Model

TOLERANCE = 1e-3
ACCURACIES = [scale * 10.0**-power for power in range(3, 10) for scale in (3, 1)]
PATIENCE = 20  # seconds that one CVXPY solve may take
Round = tuple[Floats, str]


def draw_rounds(graph: Graph, count: int) -> list[Round]:
    """A fresh playout and a node for each pair."""
    rng = np.random.default_rng(0)
    return [
        (rng.choice([-0.5, 0.5], len(graph)), graph.nodes[rng.integers(len(graph))])
        for _ in range(count)
    ]


def time_native(programs: Programs, rounds: list[Round]) -> tuple[float, float, float]:
    """Seconds for the first pair with the graph's set-up; then seconds and iterations a pair."""
    began = time.process_time()
    programs.pair(*rounds[0])
    first = time.process_time() - began
    passes, began = 0, time.process_time()
    while not passes or time.process_time() - began < 0.5:
        solutions = [solution for x, node in rounds for solution in programs.pair(x, node)]
        passes += 1
    seconds = (time.process_time() - began) / passes / len(rounds)
    assert all(s.gap <= TOLERANCE and not s.second_try for s in solutions)
    return first, seconds, sum(s.iterations for s in solutions) / len(rounds)


def options(solver: str, accuracy: float, patience: float) -> dict[str, object]:
    if solver == "SCS":
        names, fixed = ("eps_abs", "eps_rel"), {"linear_solver": "qdldl"}
        fixed["time_limit_secs"] = patience
    else:
        names, fixed = ("tol_gap_abs", "tol_gap_rel", "tol_feas"), {"max_threads": 1}
        fixed["time_limit"] = patience
    return dict.fromkeys(names, accuracy) | fixed


def time_cvxpy(programs: Programs, rounds: list[Round]) -> tuple[float, str]:
    """Seconds a pair at the best setting, and its name; infinite if none is accurate in time."""
    graph = programs.graph
    cases = []
    for x, node in rounds:
        for half in (0.5, -0.5):
            x = x.copy()
            x[graph.index(node)] = half
            cases.append((x, programs.solve(x, TOLERANCE / 100).value))
    best = math.inf, "none"
    for solver in ("SCS", "CLARABEL"):
        model = Model(Certifier(graph, programs.K))
        # A solve that alone takes longer than the best pair so far cannot win.
        patience = min(PATIENCE, 2 * best[0])
        run_cvxpy(model, cases[:1], solver, options(solver, 1.0, patience), math.inf)
        for accuracy in ACCURACIES:
            model.forget()
            setting = options(solver, accuracy, patience)
            seconds, accurate = run_cvxpy(model, cases, solver, setting, TOLERANCE)
            if accurate:
                best = min(best, (2 * seconds, f"{solver} {accuracy:.0e}"))
            if accurate or 2 * seconds > min(PATIENCE, best[0]):
                break
    return best


def run_cvxpy(
    model: Model, cases: list[tuple[Floats, float]], solver: str, setting: dict, error: float
) -> tuple[float, bool]:
    """Seconds a solve, up to the first value that is off by more than `error`; whether none is."""
    began = time.process_time()
    for done, (x, value) in enumerate(cases, 1):
        try:
            found = x @ model.run(x, solver, True, **setting)[0]
        except Unsolved:
            found = math.nan
        if not abs(found - value) <= error:
            return (time.process_time() - began) / done, False
    return (time.process_time() - began) / len(cases), True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("suite", nargs="?", choices=["main", "hard"], default="main")
    parser.add_argument("--pairs", type=int, default=5)
    arguments = parser.parse_args()

    began = time.process_time()
    warm_up()
    print(f"Importing CVXPY and loading the kernels: {time.process_time() - began:.1f} s\n")
    print("| graph | cut | first pair, ms | native, ms | iterations | CVXPY, ms | with | ratio |")
    print("| --- | --- | --- | --- | --- | --- | --- | --- |")
    ratios = []
    for name, graph, cut in main_cases() if arguments.suite == "main" else hard_cases():
        programs = Programs(graph, 4 * cut * graph.total_weight, "native", TOLERANCE)
        rounds = draw_rounds(graph, arguments.pairs)
        first, native, iterations = time_native(programs, rounds)
        cvxpy, setting = time_cvxpy(programs, rounds)
        ratios.append(cvxpy / native)
        print(
            f"| {name} | {cut:g} | {first * 1e3:.1f} | {native * 1e3:.2f} | {iterations:.0f} "
            f"| {cvxpy * 1e3:,.0f} | {setting} | {ratios[-1]:,.0f} |",
            flush=True,
        )
    mean = statistics.geometric_mean(ratio for ratio in ratios if math.isfinite(ratio))
    print(f"\nGeometric mean of the ratios: {mean:.0f}; least: {min(ratios):.0f}")


if __name__ == "__main__":
    main()
