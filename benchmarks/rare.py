"""A class of 2%: the answers seldom name it, and the ranking finds it."""

import numpy as np

from benchmarks.common import heading, play, row
from cutwise import Graph

NODES, EDGES_PER_NODE, SHARE = 20_000, 5, 0.02


def generated(homing: float) -> tuple[Graph, list[tuple[str, str]]]:
    """Each node picks 5 others at random; a rare one picks its own kind with chance `homing`."""
    rng = np.random.default_rng(0)
    rare = int(NODES * SHARE)
    sources = np.repeat(np.arange(NODES), EDGES_PER_NODE)
    home = (sources < rare) & (rng.random(len(sources)) < homing)
    targets = rng.integers(np.where(home, rare, NODES))
    rows = [(str(node), "rare" if node < rare else "usual") for node in rng.permutation(NODES)]
    return Graph.from_edges(np.column_stack([sources, targets])), rows


def main() -> None:
    heading(
        *("rare nodes' picks of their own kind", "accuracy", "commonest class", "recall"),
        *("average precision", "neighbour vote's", "precision in top 1%", "in top 5%"),
    )
    said = []
    for homing in (0.0, 0.1, 0.2, 0.4):
        scores = play(*generated(homing), ("usual", "rare")).evaluation
        rare = scores.by_class["rare"]
        figures = (
            *(scores.accuracy, scores.commonest_class_accuracy, rare.recall),
            *(rare.average_precision, rare.neighbour_vote_average_precision),
            *(rare.precision_top_1_percent, rare.precision_top_5_percent),
        )
        row(f"{homing:.0%}", *(f"{x:.3f}" for x in figures))
        said += [f"{homing:.0%}: {finding}" for finding in scores.findings]
    print("", *said, sep="\n")


if __name__ == "__main__":
    main()
