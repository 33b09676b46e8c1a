"""A whole round of `evaluate` against the learner alone and single calls, and the time to start."""

import time

from benchmarks.common import Rows, command, heading, load, play, row
from benchmarks.datasets import files
from cutwise import Graph, Session
from cutwise.learner import Learner

REPEATS = 3


def learner_alone(graph: Graph, rows: Rows, classes: tuple[str, ...]) -> float:
    learner = Learner(graph, len(classes))
    nodes = [graph.index(node) for node, _ in rows]
    labels = [classes.index(label) for _, label in rows]
    started = time.perf_counter()
    learner.play(nodes, labels)
    return time.perf_counter() - started


def single_calls(graph: Graph, rows: Rows, classes: tuple[str, ...]) -> float:
    session = Session(graph, classes=classes, seed=0)
    started = time.perf_counter()
    for node, label in rows:
        session.predict(node)
        session.reveal(node, label)
    assert session.log_length > 2 * len(rows)  # the last rounds reach the log only now
    return time.perf_counter() - started


def main() -> None:
    heading(
        *("graph", "classes", "learner alone, µs", "whole round, µs"),
        *("in single calls, µs", "overruled"),
    )
    for name in ("pubmed", "facebook-pages", "github-developers"):
        for positive in (False, True):
            data = load(name, positive)
            runs = [(play(*data), learner_alone(*data)) for _ in range(REPEATS)]
            whole, alone = min(run.seconds for run, _ in runs), min(time for _, time in runs)
            singly = min(single_calls(*data) for _ in range(REPEATS))
            paces = (f"{seconds / len(data[1]) * 1e6:.0f}" for seconds in (alone, whole, singly))
            classes = "`--positive`" if positive else len(data[2])
            row(name, classes, *paces, runs[0][0].overruled)

    heading("command", "seconds")
    for title, arguments in [
        ("`cutwise --help`", ["--help"]),
        ("`cutwise evaluate` on karate", ["evaluate", *files("karate")]),
    ]:
        row(title, f"{min(command(*arguments)[1] for _ in range(REPEATS)):.2f}")


if __name__ == "__main__":
    main()
