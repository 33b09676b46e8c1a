"""What the benchmarks of whole sessions share."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from benchmarks.datasets import files
from cutwise import Graph, Session
from cutwise.readers import read_labels
from cutwise.replay import Replay, one_against_rest, replay
from cutwise.warm import warm_up

Rows = list[tuple[str, str]]


def load(name: str, positive: bool = False) -> tuple[Graph, Rows, tuple[str, ...]]:
    """A public graph, its labels and classes; `positive` sets the first against the rest."""
    edges, labels = files(name)
    graph = Graph.read(edges)
    known = read_labels(labels, graph)
    if positive:
        return graph, *one_against_rest(known.rows, known.classes[0])
    return graph, known.rows, known.classes


def play(graph: Graph, rows: Rows, classes: tuple[str, ...], **settings: object) -> Replay:
    return replay(Session(graph, classes=classes, seed=0, **settings), rows)


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(*cells: str) -> None:
    print()
    row(*cells)
    row("---", *["---:"] * (len(cells) - 1))


def run_parts(parts: Mapping[str, Callable[[], None]]) -> None:
    """Run the parts that the command line names, or else all."""
    if unknown := set(sys.argv[1:]) - set(parts):
        raise SystemExit(f"No part is called {unknown.pop()}. Choose from: {', '.join(parts)}.")
    warm_up()
    for part in sys.argv[1:] or parts:
        parts[part]()


def command(*arguments: object) -> tuple[str, float, float]:
    """Run `cutwise`: its output, its seconds, and its peak memory in GB."""
    program = Path(sys.executable).with_name("cutwise")
    started = time.perf_counter()
    with subprocess.Popen([program, *map(str, arguments)], stdout=subprocess.PIPE) as process:
        output = process.stdout.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"cutwise {arguments[0]} failed.")
    return output, time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e9


def evaluated(*arguments: object) -> tuple[dict, float, float]:
    output, seconds, memory = command("evaluate", *arguments, "--json", "--seed", 0)
    return json.loads(output), seconds, memory
