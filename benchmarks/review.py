"""The waits of a review team: history, claims and a file of scores."""

import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.common import command, heading, load, row
from benchmarks.datasets import files, write_two_groups
from cutwise import Graph, Session
from cutwise.readers import read_labels
from cutwise.warm import warm_up

HISTORY, VERDICTS, HEAD = 3000, 200, 20


def seconds(function: Callable[[], object]) -> float:
    started = time.perf_counter()
    function()
    return time.perf_counter() - started


def bulk_history(folder: Path) -> None:
    edges, labels = write_two_groups(folder, 200_000, 1_000_000)
    graph = Graph.read(edges)
    known = read_labels(labels, graph)
    session = Session(graph, classes=known.classes)
    took = seconds(lambda: session.reveal_many(known.rows[:100_000]))
    row("100,000 labels of history; 200,000 nodes, 1,000,000 edges", f"{took:.1f} s")


def claims() -> None:
    graph, rows, classes = load("github-developers")
    session, truth = Session(graph, classes=classes, seed=0), dict(rows)
    session.reveal_many(rows[:HISTORY])
    row("the first look at the queue", f"{seconds(session.queue):.1f} s")
    waits = []
    for _ in range(VERDICTS):
        waits.append(seconds(lambda: session.claim(classes[1])))
        (lease,) = session.leases()
        session.reveal(lease.node, truth[lease.node])
    row("a claim after a verdict: median", f"{statistics.median(waits):.2f} s")
    row(f"the slowest of {VERDICTS}", f"{max(waits):.2f} s")
    exact = sorted(session.scores(), key=lambda each: -each.probabilities[classes[1]])[:HEAD]
    shared = sum(each in exact for each in session.queue(classes[1], HEAD))
    row(f"of the exact top {HEAD}, in the queue's top {HEAD} after that", shared)


def score_file(folder: Path) -> None:
    edges, labels = files("github-developers")
    known = folder / "known.csv"
    known.write_text("".join(labels.read_text().splitlines(keepends=True)[: HISTORY + 1]))
    took = command("predict", edges, known, "-o", folder / "scores.csv")[1]
    row("`cutwise predict`, start to finish", f"{took:.1f} s")


def main() -> None:
    warm_up()
    heading("step", "result")
    with tempfile.TemporaryDirectory() as folder:
        claims()
        score_file(Path(folder))
        bulk_history(Path(folder))


if __name__ == "__main__":
    main()
