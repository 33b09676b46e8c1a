"""Time the solves and the bound that a session needs on a large generated graph.

OPENBLAS_NUM_THREADS=1 python -m benchmarks.solver_large [--nodes N]
"""

import argparse
import time
import tracemalloc
from collections.abc import Callable

import numpy as np

from cutwise import Graph
from cutwise.arrays import Floats
from cutwise.bounds import eigenvalue_bound, report_tolerance
from cutwise.graph.edges import EdgeRows
from cutwise.programs import Programs, warm_up


def two_groups(n: int, rng: np.random.Generator) -> tuple[Graph, Floats]:
    """10 n random edges, a fifth of them between the even and the odd nodes; and the labels."""
    sources = rng.integers(n, size=10 * n)
    across = rng.random(10 * n) < 0.2
    targets = 2 * rng.integers(n // 2, size=10 * n) + (sources + across) % 2
    rows = EdgeRows([f"{i:09}" for i in range(n)], sources, targets, np.ones(10 * n))
    return Graph.from_rows(rows), np.arange(n) % 2 * 2.0 - 1


def measure(what: str, call: Callable[[], object]) -> None:
    """Print the CPU time, and the most memory held meanwhile beyond the graph's own."""
    tracemalloc.reset_peak()
    began = time.process_time()
    result = call()
    seconds, peak = time.process_time() - began, tracemalloc.get_traced_memory()[1]
    solutions = result if isinstance(result, tuple) else (result,)
    iterations = " + ".join(str(getattr(solution, "iterations", "")) for solution in solutions)
    print(f"| {what} | {seconds:.1f} | {iterations} | {peak / 1e6:.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--nodes", type=int, default=1_000_000)
    n = parser.parse_args().nodes
    rng = np.random.default_rng(0)
    graph, labels = two_groups(n, rng)
    programs = Programs(graph, 0.16 * graph.total_weight, "native")
    playout, rank = rng.choice([-0.5, 0.5], n), rng.permutation(n)
    loose = report_tolerance(n, programs.tolerance)
    warm_up()
    # What the graph works out for itself is not the solver's memory.
    _ = graph.index(graph.nodes[0]), graph.degrees, graph.component_of, graph.balance
    tracemalloc.start()

    print("| task | seconds | iterations | peak MB |\n| --- | --- | --- | --- |")
    measure("first pair, with set-up", lambda: programs.pair(playout, graph.nodes[0]))
    measure("pair", lambda: programs.pair(playout, graph.nodes[1]))
    half = np.where(rank < n // 2, labels / 2, playout)
    measure("pair, half of the labels known", lambda: programs.pair(half, graph.nodes[2]))
    measure("audit of 10,000 labels, one solve", lambda: programs.solve(half, 50))
    for share in (0.085, 0.5, 1):
        known = np.where(rank < share * n, labels / 2, 0)
        measure(f"comparator, {share:.1%} known", lambda x=known: programs.solve(x, loose))
    measure("estimated eigenvalue bound", lambda: eigenvalue_bound(graph, programs.K))


if __name__ == "__main__":
    main()
