"""Time the native solver and CVXPY on the same pairs, in one process and in CPU time.

    OPENBLAS_NUM_THREADS=1 python -m benchmarks.solver [main|hard] [--pairs N]

They take turns, and the native solver sees each pair once, so it finds the processor's caches as
cold as a request does. CVXPY gets its best case: compiled beforehand, warm started, with no
certificate to pay for, and the faster of SCS and Clarabel at the loosest accuracy that keeps the
values of five other pairs within the tolerance.
"""

import argparse
import math
import statistics
import time
from typing import NamedTuple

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
TUNING_PAIRS = 5
PATIENCE = 20  # seconds that one CVXPY solve may take
Round = tuple[Floats, str]


class Rival(NamedTuple):
    model: Model
    solver: str
    setting: dict[str, object]
    accuracy: float


def draw_rounds(graph: Graph, count: int) -> list[Round]:
    """A fresh playout and a node for each pair."""
    rng = np.random.default_rng(0)
    return [
        (rng.choice([-0.5, 0.5], len(graph)), graph.nodes[rng.integers(len(graph))])
        for _ in range(count)
    ]


def both_sides(graph: Graph, x: Floats, node: str) -> list[Floats]:
    sides = [x.copy(), x.copy()]
    sides[0][graph.index(node)], sides[1][graph.index(node)] = 0.5, -0.5
    return sides


def take_turns(
    programs: Programs, rival: Rival | None, rounds: list[Round]
) -> tuple[float, float, float]:
    """The mean seconds of a native pair, its iterations, and the seconds of CVXPY's."""
    found = []
    for x, node in rounds:
        sides, began = both_sides(programs.graph, x, node), time.process_time()
        for side in sides if rival else ():
            rival.model.run(side, rival.solver, True, **rival.setting)
        between = time.process_time()
        solutions = programs.pair(x, node)
        native = time.process_time() - between
        assert all(s.gap <= TOLERANCE and not s.second_try for s in solutions)
        found.append((native, sum(s.iterations for s in solutions), between - began))
    native, iterations, cvxpy = np.mean(found, axis=0)
    return native, iterations, cvxpy if rival else math.inf


def options(solver: str, accuracy: float, patience: float) -> dict[str, object]:
    if solver == "SCS":
        names, fixed = ("eps_abs", "eps_rel"), {"linear_solver": "qdldl"}
        fixed["time_limit_secs"] = patience
    else:
        names, fixed = ("tol_gap_abs", "tol_gap_rel", "tol_feas"), {"max_threads": 1}
        fixed["time_limit"] = patience
    return dict.fromkeys(names, accuracy) | fixed


def best_rival(programs: Programs, rounds: list[Round]) -> Rival | None:
    """CVXPY at its fastest setting for these pairs, if one is accurate in time."""
    graph = programs.graph
    sides = [side for each in rounds for side in both_sides(graph, *each)]
    cases = [(x, programs.solve(x, TOLERANCE / 100).value) for x in sides]
    best, least = None, math.inf
    for solver in ("SCS", "CLARABEL"):
        model = Model(Certifier(graph, programs.K))
        # A solve that alone takes longer than the best pair so far cannot win.
        patience = min(PATIENCE, 2 * least)
        run_cvxpy(model, cases[:1], solver, options(solver, 1.0, patience), math.inf)
        for accuracy in ACCURACIES:
            model.forget()
            setting = options(solver, accuracy, patience)
            seconds, accurate = run_cvxpy(model, cases, solver, setting, TOLERANCE)
            if accurate and 2 * seconds < least:
                best, least = Rival(model, solver, setting, accuracy), 2 * seconds
            if accurate or 2 * seconds > min(PATIENCE, least):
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
    parser.add_argument("--pairs", type=int, default=20)
    arguments = parser.parse_args()

    began = time.process_time()
    warm_up()
    print(f"Importing CVXPY and loading the kernels: {time.process_time() - began:.1f} s\n")
    print("| graph | cut | first pair, ms | native, ms | iterations | CVXPY, ms | with | ratio |")
    print("| --- | --- | --- | --- | --- | --- | --- | --- |")
    ratios = []
    for name, graph, cut in main_cases() if arguments.suite == "main" else hard_cases():
        programs = Programs(graph, 4 * cut * graph.total_weight, "native", TOLERANCE)
        rounds = draw_rounds(graph, TUNING_PAIRS + arguments.pairs)
        began = time.process_time()
        programs.pair(*rounds[0])
        first = time.process_time() - began
        rival = best_rival(programs, rounds[:TUNING_PAIRS])
        native, iterations, cvxpy = take_turns(programs, rival, rounds[TUNING_PAIRS:])
        setting = f"{rival.solver} {rival.accuracy:.0e}" if rival else "none"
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
