"""Online accuracy with default settings, with scikit-network run on the same rows."""

import math

import numpy as np
from scipy import sparse
from sknetwork.classification import DiffusionClassifier

from benchmarks.common import Rows, heading, load, play, row
from benchmarks.datasets import DATA
from benchmarks.plots import dot_plot
from cutwise import Graph

GRAPHS = "polblogs citeseer cora twitch-engb pubmed facebook-pages github-developers"


def diffusion(graph: Graph, rows: Rows, classes: tuple[str, ...]) -> float:
    """DiffusionClassifier at its defaults, fitted again after each 1% of the rows."""
    adjacency = sparse.csr_matrix(graph.adjacency(), copy=True)
    nodes = np.array([graph.index(node) for node, _ in rows])
    truth = np.array([classes.index(label) for _, label in rows])
    known, step, right = np.full(len(graph), -1), math.ceil(len(rows) / 100), 0
    answers = np.zeros(len(graph), int)
    for start in range(0, len(rows), step):
        batch = slice(start, start + step)
        right += int((answers[nodes[batch]] == truth[batch]).sum())
        known[nodes[batch]] = truth[batch]
        answers = DiffusionClassifier().fit_predict(adjacency, known)
    return right / len(rows)


def fastonl() -> dict[str, float]:
    """FastONL is not run here: its figures are the column of PEERS.md beside the data, if any."""
    path = DATA / "PEERS.md"
    lines = path.read_text().partition("\n## ")[0].splitlines() if path.exists() else []
    table = [[cell.strip(" *") for cell in line.split("|")] for line in lines if line[:1] == "|"]
    return {cells[1]: float(cells[table[0].index("FastONL")]) for cells in table[2:]}


def main() -> None:
    quoted, table = fastonl(), {}
    methods = "commonest class", "neighbour vote", "scikit-network", "FastONL (quoted)", "Cutwise"
    heading("graph", *methods, "calibration error", "µs a round")
    for name in GRAPHS.split():
        data = load(name)
        result = play(*data)
        scores = result.evaluation
        figures = [
            scores.commonest_class_accuracy,
            scores.neighbour_vote_accuracy,
            diffusion(*data),
            quoted.get(name, math.nan),
            scores.accuracy,
        ]
        table[name] = figures
        pace = f"{result.seconds / result.report.rounds * 1e6:,.0f}"
        row(name, *(f"{x:.3f}" for x in figures), f"{result.calibration_error:.3f}", pace)
    table["mean"] = np.mean([*table.values()], axis=0)
    row("mean", *(f"{x:.3f}" for x in table["mean"]), "", "")
    dot_plot("graphs", "online accuracy", methods, table)


if __name__ == "__main__":
    main()
