"""History, and the scores of all nodes: `python -m benchmarks.bulk [PART ...]`. For Linux."""

import io
import os
import tempfile
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from time import perf_counter

import numpy as np
import pyarrow.parquet

from benchmarks.common import heading, load, row, run_parts
from benchmarks.datasets import DATA, write_heavy_tailed, write_two_groups
from benchmarks.service_common import serving, upload
from cutwise import Graph, Session
from cutwise.readers import read_labels

NODES = 1_000_000


def timed(work: Callable[[], object]) -> float:
    began = perf_counter()
    work()
    return perf_counter() - began


def history() -> None:
    heading("graph", "load, s", "500,000 labels, s", "the next prediction, s", "both, in loads")
    for name, write in (("uniform, CSV", write_two_groups), ("heavy-tailed", write_heavy_tailed)):
        with tempfile.TemporaryDirectory() as folder:
            edges, labels = write(Path(folder), NODES, 10 * NODES)
            began = perf_counter()
            graph = Graph.read(edges)
            loading, known = perf_counter() - began, read_labels(labels, graph)
        row(name, f"{loading:.1f}", *history_on(graph, known.rows, known.classes, loading))


def history_on(graph: Graph, rows: list, classes: tuple[str, ...], loading: float) -> list[str]:
    session = Session(graph, classes=classes)
    giving = timed(lambda: session.reveal_many(rows[: NODES // 2]))
    learning = timed(lambda: session.predict(rows[-1][0]))
    return [f"{giving:.1f}", f"{learning:.1f}", f"{(giving + learning) / loading:.2f}"]


def cores() -> None:
    heading("graph", "nodes scored", "file", "one core, s", "two, s", "ratio", "same bytes")
    graph, rows, classes = load("github-developers")
    compare_cores("github-developers", graph, rows[:3000], classes)
    folder = DATA / "attributed" / "yelp"
    graph = Graph.read(folder / "edges.csv.gz", attributes=folder / "attributes.csv.gz")
    known = read_labels(folder / "labels.csv", graph)
    compare_cores("yelp, with attributes", graph, known.rows[:3000], known.classes)
    with tempfile.TemporaryDirectory() as folder:
        edges, labels = write_two_groups(Path(folder), NODES, 10 * NODES)
        known = read_labels(labels, graph := Graph.read(edges))
    compare_cores("a million nodes", graph, known.rows[: NODES * 4 // 5], known.classes)


def compare_cores(name: str, graph: Graph, rows: list, classes: tuple[str, ...]) -> None:
    """Each time is the best of two, taken by turns."""
    session, every = Session(graph, classes=classes), sorted(os.sched_getaffinity(0))
    session.reveal_many(rows)
    session.score_next(scoring := session.scoring(), 1000)

    def on(count: int, path: Path) -> float:
        os.sched_setaffinity(0, every[:count])
        return timed(lambda: session.write_scores(path))

    with tempfile.TemporaryDirectory() as folder:
        for kind in ("csv", "parquet"):
            paths = [Path(folder) / f"{count}.{kind}" for count in (1, 2)]
            one, two = np.min([[on(1, paths[0]), on(2, paths[1])] for _ in range(2)], axis=0)
            same = paths[0].read_bytes() == paths[1].read_bytes()
            figures = f"{one:.2f}", f"{two:.2f}", f"{one / two:.2f}"
            row(name, f"{len(scoring.nodes):,}", kind, *figures, "yes" if same else "NO")
    os.sched_setaffinity(0, every)


def http() -> None:
    heading("rounds", "count", "median, ms", "p99", "the slowest", "the download, s")
    with tempfile.TemporaryDirectory() as folder, serving("sqlite") as server:
        edges, labels = write_two_groups(Path(folder), NODES // 4, 10 * NODES // 4)
        rows = deque(line.split(",") for line in labels.read_text().splitlines()[1:])
        client = server.client
        client.timeout = 600
        body = {"graph": upload(server, edges), "classes": ["0", "1"]}
        path = f"/v1/sessions/{client.post('/v1/sessions', json=body).json()['id']}"
        given = {"labels": [rows.pop() for _ in range(20_000)]}
        client.post(f"{path}/labels", json=given).raise_for_status()

        def play() -> None:
            node, label = rows.pop()
            client.post(f"{path}/predict", json={"node": node}).raise_for_status()
            client.post(f"{path}/reveal", json={"node": node, "label": label}).raise_for_status()

        def show(name: str, seconds: list[float], more: str = "") -> None:
            figures = np.percentile(seconds, [50, 99, 100]) * 1000
            row(name, len(seconds), *(f"{each:.0f}" for each in figures), more)

        def download() -> None:
            data = client.get(f"{path}/scores.parquet").raise_for_status().content
            assert len(pyarrow.parquet.read_table(io.BytesIO(data))) >= len(rows) - 1

        play()
        show("alone", [timed(play) for _ in range(300)])
        with ThreadPoolExecutor(1) as thread:
            downloading, seconds = thread.submit(timed, download), []
            while not downloading.done():
                seconds.append(timed(play))
        show("during `scores.parquet`", seconds, f"{downloading.result():.1f}")


if __name__ == "__main__":
    run_parts({"history": history, "cores": cores, "http": http})
