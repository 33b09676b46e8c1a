"""Every node of a generated graph, from CSV files, with default settings. Takes several minutes."""

import tempfile
from pathlib import Path

from benchmarks.common import command, evaluated, heading, row
from benchmarks.datasets import write_two_groups


def main() -> None:
    heading(
        *("nodes", "edges", "load, s", "µs a round", "report and the rest, s", "peak GB"),
        *("accuracy", "solves"),
    )
    for nodes in (100_000, 1_000_000):
        with tempfile.TemporaryDirectory() as folder:
            edges, labels = write_two_groups(Path(folder), nodes, 10 * nodes)
            load = command("inspect", edges)[1]
            found, total, memory = evaluated(edges, labels)
        row(
            *(f"{nodes:,}", f"{10 * nodes:,}", f"{load:.1f}"),
            f"{found['seconds'] / found['rounds'] * 1e6:.0f}",
            f"{total - load - found['seconds']:.1f}",
            *(f"{memory:.2f}", f"{found['accuracy']:.4f}", found["solves"]),
        )


if __name__ == "__main__":
    main()
