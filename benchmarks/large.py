"""A heavy-tailed graph from Parquet, through the library and then through the service.

    python -m benchmarks.large [--nodes 1000000] [--text] [--weighted] [--steps STEP ...]

The steps are library, service, and upkeep, which goes on to export, erase and add. The graph has
ten edges for each node. With --nodes 10000000 it needs 24 GB. It runs on Linux only.
"""

import argparse
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread
from typing import Any

import pyarrow.compute
import pyarrow.parquet

from benchmarks.datasets import write_heavy_tailed
from benchmarks.load import resident_megabytes
from benchmarks.service_common import DATABASES, cpu_seconds, family, serving, upload
from cutwise import Graph
from cutwise_service.machine import private_bytes
from tests.service.server import Server

REVIEWS = 200


def row(step: str, seconds: float, processor: float, gigabytes: float, more: str = "") -> None:
    print(f"| {step} | {seconds:.3g} | {processor:.3g} | {gigabytes:.2f} | {more} |", flush=True)


@contextmanager
def here(step: str) -> Iterator[None]:
    began, used = time.perf_counter(), time.process_time()
    yield
    row(
        step, time.perf_counter() - began, time.process_time() - used, resident_megabytes()[0] / 1e3
    )


def load_and_save(edges: Path, saved: Path) -> None:
    with here("load from Parquet"):
        graph = Graph.read(edges)
    with here(f"save {len(graph):,} nodes and {graph.edges:,} edges"):
        graph.save(saved)


def open_again(saved: Path) -> None:
    with here(f"open its {saved.stat().st_size / 1e9:.2f} GB, with degrees and components"):
        graph = Graph.read(saved)
        assert graph.index(graph.ids[-1]) + 1 == len(graph.degrees) >= graph.components


@contextmanager
def watched(server: Server, step: str) -> Iterator[list[str]]:
    """Memory is the most that the server and its children held, without mapped files."""
    most, done, more = [0], Event(), list[str]()

    def watch() -> None:
        while not done.wait(0.05):
            most[0] = max(most[0], sum(map(private_bytes, family(server))))

    Thread(target=watch, daemon=True).start()
    began, used = time.perf_counter(), cpu_seconds(server, children=True)
    yield more
    done.set()
    peak = max(most[0], private_bytes(server.process.pid)) / 1e9
    used = cpu_seconds(server, children=True) - used
    row(step, time.perf_counter() - began, used, peak, ", ".join(more))


def serve(database: str, edges: Path, labels: Path, classes: list[str], upkeep: bool) -> None:
    table = pyarrow.parquet.read_table(labels)
    history, count = labels.with_name("history.parquet"), len(table) // 20
    pyarrow.parquet.write_table(table[:count], history)
    frauds = table.filter(pyarrow.compute.field("label") == "fraud")["node"].cast("string")
    frauds = set(frauds.to_pylist())
    del table

    def call(method: str, path: str, **options: Any) -> Any:
        reply = server.client.request(method, path, timeout=3600, **options)
        if reply.is_error:
            raise SystemExit(f"{path}: {reply.text}")
        return reply.json()

    def review() -> bool:
        (lease,) = call("POST", f"{path}/claim", json={"class": "fraud"})["items"]
        label = "fraud" if lease["node"] in frauds else "fine"
        call("POST", f"{path}/reveal", json={"node": lease["node"], "label": label})
        return label == "fraud"

    with serving(database, graph_folder=labels.with_name("graphs")) as server:
        server.client.timeout = 3600
        with watched(server, "upload"):
            graph = upload(server, edges)
        with watched(server, "start a session"):
            body = {"graph": graph, "classes": classes, "seed": 1}
            path = f"/v1/sessions/{call('POST', '/v1/sessions', json=body)['id']}"
        with watched(server, f"{count:,} labels of history"), history.open("rb") as file:
            call("POST", f"{path}/labels/upload", files={"file": file})
        with watched(server, "first look at the queue"):
            call("GET", f"{path}/queue", params={"class": "fraud"})
        with watched(server, f"{REVIEWS} claims with their verdicts") as more:
            more.append(f"{sum(review() for _ in range(REVIEWS))} frauds")
        for which in ("first", "second"):
            with watched(server, f"{which} regret report") as more:
                more.append(f"comparator {call('GET', f'{path}/regret')['comparator']}")
        with watched(server, "a search that finds nothing"):
            call("POST", f"/v1/graphs/{graph}/search", json={"text": "nobody"})
        server.kill()
        server.start()
        with watched(server, "a new server opens the graph"):
            call("POST", f"/v1/graphs/{graph}/search", json={"text": ""})
        with watched(server, "and gives the session's next claim"):
            review()
        if not upkeep:
            return
        export = server.client.stream("GET", f"{path}/export")
        with watched(server, "export the session"), export as reply:
            deque(reply.raise_for_status().iter_bytes(), 0)
        with watched(server, "erase a node"):
            call("POST", f"/v1/graphs/{graph}/erase", json={"node": min(frauds)})
        with watched(server, "the claim after that"):
            review()
        with watched(server, "add a node and predict it"):
            body = {"edges": [["new", max(frauds)]], "predict": ["new"]}
            call("POST", f"{path}/add", json=body)
        with watched(server, "the regret report after that"):
            call("GET", f"{path}/regret")
        with watched(server, "store the session's graph"):
            call("POST", f"{path}/graph", json={})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=1_000_000)
    parser.add_argument("--text", action="store_true", help="ids of 16 characters")
    parser.add_argument("--weighted", action="store_true")
    parser.add_argument("--classes", nargs="+", default=["fine", "fraud"])
    parser.add_argument("--database", choices=DATABASES, default="sqlite")
    steps = ["library", "service"]
    parser.add_argument("--steps", nargs="+", choices=[*steps, "upkeep"], default=steps)
    given = parser.parse_args()
    print("| step | s | CPU s | peak GB | |\n| --- | ---: | ---: | ---: | --- |")
    fresh = ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
    with TemporaryDirectory() as folder, fresh:
        shape = given.nodes, 10 * given.nodes, given.text, given.weighted
        edges, labels = fresh.submit(write_heavy_tailed, Path(folder), *shape).result()
        if "library" in given.steps:
            fresh.submit(load_and_save, edges, saved := Path(folder) / "saved").result()
            fresh.submit(open_again, saved).result()
            saved.unlink()
        if (upkeep := "upkeep" in given.steps) or "service" in given.steps:
            serve(given.database, edges, labels, given.classes, upkeep)


if __name__ == "__main__":
    main()
