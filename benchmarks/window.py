"""Whether a session stays the same size: its costs after some additions, and after ten times more.

python -m benchmarks.window --part remove|window|records [--additions 20000] [--window 15000]

Run each part in a process of its own, since it reads that process's memory (on Linux).
"""

import argparse
import gc
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from cutwise import Graph, Session

NODES, LINKS, BATCH = 3_000, ["card", "device", "merchant"], 500
STEPS = 10  # at which the figures are taken, since they rise and fall between folds
ERASURES = 5


def payments(start: int, stop: int, window: int) -> list[dict[str, Any]]:
    """Rows `start` to `stop` of an endless table, in which the time is the row's number.

    Cards and devices come and go. Every fiftieth device is a fraudster's.
    """
    random, numbers = np.random.default_rng(start), np.arange(start, stop)
    cards, devices = (
        numbers // k + random.integers(window // k, size=len(numbers)) for k in (9, 7)
    )
    frauds = random.random(len(numbers)) < np.where(devices % 50 == 0, 0.8, 0.002)
    columns = {
        "id": [f"p{number}" for number in numbers.tolist()],
        "time": numbers.tolist(),
        "card": cards.tolist(),
        "device": devices.tolist(),
        "merchant": random.integers(window // 100, size=len(numbers)).tolist(),
        "amount": random.lognormal(3 + frauds, 1).round(2).tolist(),
        "label": np.where(frauds, "fraud", "ok").tolist(),
    }
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def on_edges(window: int, by_hand: bool) -> Iterator[Session]:
    """An edge in each call. `by_hand`, the nodes are fixed; else each call brings a new one."""
    names, random = [f"n{i}" for i in range(NODES)], np.random.default_rng(0)
    graph = Graph.from_edges(list(zip(names, names[2:], strict=False)))
    session = Session(graph, classes=["ok", "fraud"], seed=0, window=None if by_hand else window)
    session.reveal_many({name: session.classes[i % 2] for i, name in enumerate(names[:200])})
    for start in range(0, 1 << 60, BATCH):
        for now, (u, v) in enumerate(random.integers(NODES, size=(BATCH, 2)).tolist(), start):
            edge = names[u] if by_hand else f"new{now}", names[v]
            session.add([edge], time=now, key=None if by_hand else str(now))
        if by_hand:
            session.remove(before=start + BATCH - window)
        session.predict(names[-1] if by_hand else edge[0])
        yield session


def on_records(window: int) -> Iterator[Session]:
    """Each batch is labelled a tenth of the window later."""
    history, delay = payments(0, BATCH, window), window // 10 // BATCH * BATCH
    session = Session.from_records(history, LINKS, "time", "id", "label", delay=0, window=window)
    for start in range(BATCH, 1 << 60, BATCH):
        yield session
        session.add_records(payments(start, start + BATCH, window))
        if start > delay:
            old = payments(start - delay, start - delay + BATCH, window)
            session.reveal_many([(row["id"], row["label"]) for row in old])


def seconds(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


def figures(run: Iterator[Session], batches: int, folder: Path) -> dict[str, float]:
    """Means over so many more batches."""
    found = []
    for _ in range(STEPS):
        began, size = time.process_time(), batches // STEPS
        *_, session = (next(run) for _ in range(size))
        each = 1e6 * (time.process_time() - began) / (size * BATCH)
        gc.collect()
        pages = int(Path("/proc/self/statm").read_text().split()[1])
        restart = seconds(lambda: Session.open(folder).queue(limit=1))
        found.append((each, pages * 4096 / 1e6, len(session.snapshot()) / 1e6, restart))
    names = "an addition, µs", "the process, MB", "a snapshot, MB", "a restart and a look, s"
    means = dict(zip(names, map(mean, zip(*found, strict=True)), strict=True))
    means["an erasure and a look, s"] = median(
        seconds(lambda node=node: (session.erase(node), session.queue()))
        for node in list(session.labels())[-ERASURES:]
    )
    return means | {"the log, MB": (folder / "events.jsonl").stat().st_size / 1e6}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=["remove", "window", "records"], required=True)
    parser.add_argument("--additions", type=int, default=20_000)
    parser.add_argument("--window", type=int, default=15_000)
    given = parser.parse_args()
    window, part = given.window, given.part
    run = on_records(window) if part == "records" else on_edges(window, part == "remove")
    measured, done, found = max(window // BATCH // STEPS, 1) * STEPS, 1, []
    with TemporaryDirectory() as folder:
        next(run).keep_in(folder)
        for additions in (given.additions, 10 * given.additions):
            for _ in range(additions // BATCH - done):
                next(run)
            found.append(figures(run, measured, Path(folder)))
            done = additions // BATCH + measured
    for name, early in found[0].items():
        print(f"{name}: {early:.3g}, then {found[1][name]:.3g}: {found[1][name] / early:.2f} times")


if __name__ == "__main__":
    main()
