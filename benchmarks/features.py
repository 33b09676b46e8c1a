"""Every feature once, on a small and a large input: `-m benchmarks.features [PART ...]`.

The parts are `graphs`, `records` and `commands`. Figures are milliseconds of processor time, over
HTTP those of the server with its children (on Linux, to the nearest 10). The features run in order
on one session, so a fit is counted for the first that needs it. The inputs are generated, and serve
no other benchmark of speed.
"""

import os
import resource
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv

from benchmarks.common import command, heading, row, run_parts
from benchmarks.service_common import cpu_seconds, serving
from benchmarks.window import LINKS, payments
from cutwise import Graph, Session
from tests.service.server import Server

SIZES = 3_000, 30_000  # nodes or records
CLASSES = ["a", "b", "c"]


class Input(NamedTuple):
    folder: Path
    rows: list[tuple[str, str]]  # nodes with their true classes; the first half is known
    later: list[dict[str, Any]]  # records that are yet to come


class Feature(NamedTuple):
    name: str
    python: Callable[[Session], object]
    route: str  # a method, and a path under that of the session
    bodies: tuple[dict[str, Any], ...] = ({},)  # one for each request


def write(path: Path, columns: Any) -> None:
    table = pa.Table.from_pylist(columns) if isinstance(columns, list) else pa.table(columns)
    pyarrow.csv.write_csv(table, path)


def make_graph(folder: Path, size: int) -> Input:
    """Five timed edges for each node, mostly to early ones of its class, and two attributes."""
    random, nodes = np.random.default_rng(7), np.arange(size)
    sources = nodes.repeat(5)[15:]
    targets = (sources * random.random(len(sources)) ** 2).astype(int)
    targets += (sources - targets) % 3 * (random.random(len(sources)) < 0.7)
    names, labels = np.char.add("n", nodes.astype(str)), np.array(CLASSES)[nodes % 3]
    order = random.permutation(size)
    write(folder / "edges.csv", {"source": names[sources], "target": names[targets], "t": sources})
    age, town = (
        random.normal(nodes % 3),
        np.char.add("t", random.integers(9, size=size).astype(str)),
    )
    write(folder / "nodes.csv", {"node": names, "age": age, "town": town})
    known = order[: size // 2]
    write(folder / "labels.csv", {"node": names[known], "label": labels[known]})
    return Input(folder, list(zip(names[order].tolist(), labels[order].tolist(), strict=True)), [])


def make_records(folder: Path, size: int) -> Input:
    start, rows = np.datetime64("2025-01-06T00:00"), payments(0, size, size)
    rows = [each | {"time": str(start + 5 * each["time"])} for each in rows]
    write(folder / "records.csv", rows[: size // 2])
    later = [{k: v for k, v in each.items() if k != "label"} for each in rows[size // 2 :]]
    return Input(folder, [(each["id"], each["label"]) for each in rows], later)


def features(given: Input) -> Iterator[Feature]:
    rows, later, out = given.rows[len(given.rows) // 2 :], given.later, given.folder / "out"
    few, many, (last, label) = rows[:100], rows[100 : len(rows) // 2], rows[-1]
    nodes, other = [node for node, _ in few], next(x for _, x in rows if x != few[0][1])

    def each(name: str, route: str, call: Callable[..., object], *bodies: Any) -> Feature:
        """One whose bodies are also the method's keywords."""
        return Feature(name, lambda s: [call(s, **body) for body in bodies], route, bodies)

    if later:
        singly = tuple({"records": [record]} for record in later[:100])
        add = lambda session, records: session.add_records(records)  # noqa: E731
        yield each("the first record", "POST records", add, singly[0])
        yield each("99 more, singly", "POST records", add, *singly[1:])
        yield each("the other half", "POST records", add, {"records": later[100:]})
    yield each("the first prediction", "POST predict", Session.predict, {"node": last})
    yield each("100 predictions", "POST predict", Session.predict, *({"node": x} for x in nodes))
    answers = ({"node": node, "label": label} for node, label in few)
    yield each("100 labels", "POST reveal", Session.reveal, *answers)
    yield each("a quarter of the labels", "POST labels", Session.reveal_many, {"labels": many})
    yield Feature("the queue", Session.queue, "GET queue")
    yield Feature("a class's queue", lambda s: s.queue(label), f"GET queue?class={label}")
    yield each("a claim of 20", "POST claim", Session.claim, {"count": 20})
    yield each("reasons", "POST explain", Session.explain, {"node": last})
    wrong = {"node": nodes[0], "label": other, "replace": True}
    yield each("a correction", "POST reveal", Session.reveal, wrong)
    yield each("a withdrawal", "POST withdraw", Session.withdraw, {"node": nodes[1]})
    yield Feature("all scores", lambda s: s.write_scores(out.with_suffix(".csv")), "GET scores.csv")
    yield each("a check", "POST checks", Session.check, {"size": 100})
    yield Feature("its result", lambda s: s.checked(1), "GET checks/1")
    yield Feature("the regret", Session.regret, "GET regret")
    yield Feature("the curve", Session.curve, "GET curve")
    yield Feature("the performance", Session.performance, "GET performance")
    yield each("a node's history", "POST history", Session.history, {"node": nodes[0]})
    yield Feature("the log", lambda s: s.write_log(out), "GET events.jsonl")
    yield Feature("saving", lambda s: s.save(out), "GET export")
    if not later:
        edges = [{"edges": [[f"new{node}", node]]} for node in nodes]
        yield each("100 additions", "POST add", Session.add, *edges)
        yield each("10 removals", "POST remove", Session.remove, *edges[:10])
    yield each("a new class", "POST classes", Session.add_class, {"name": "new"})
    yield each("a prediction after it", "POST predict", Session.predict, {"node": nodes[1]})
    yield each("an erasure", "POST erase", Session.erase, {"node": nodes[2]})
    yield each("a prediction after that", "POST predict", Session.predict, {"node": nodes[1]})


@contextmanager
def timing(clock: Callable[[], float], times: dict[str, float], name: str) -> Iterator[None]:
    began = clock()
    yield
    times[name] = clock() - began


def in_python(given: Input) -> dict[str, float]:
    folder, timed = given.folder, partial(timing, time.process_time, times := {})
    with timed("the start"):
        if given.later:
            path = folder / "records.csv"
            session = Session.from_records(path, LINKS, "time", "id", "label", delay=0, seed=0)
        else:
            graph = Graph.read(folder / "edges.csv").with_attributes(folder / "nodes.csv")
            session = Session(graph, classes=CLASSES, seed=0)
            session.reveal_many(given.rows[: len(given.rows) // 2])
    for feature in features(given):
        with timed(feature.name):
            feature.python(session)
    with timed("loading"):
        Session.load(folder / "out")
    return times


def over_http(server: Server, given: Input) -> dict[str, float]:
    timed = partial(timing, partial(cpu_seconds, server, children=True), times := {})

    def post(path: str, file: str = "", json: Any = None, **form: Any) -> str:
        files = {"file": (file, (given.folder / file).read_bytes())} if file else None
        if file == "edges.csv":
            files["attributes"] = "nodes.csv", (given.folder / "nodes.csv").read_bytes()
        reply = server.client.post(f"/v1/{path}", files=files, data=form or None, json=json)
        return reply.raise_for_status().json().get("id")

    with timed("the start"):
        if given.later:
            layout = {"links": LINKS, "time": "time", "id": "id", "label": "label", "delay": 0}
            id = post("sessions/upload", "records.csv", **layout)
        else:
            graph = post("graphs/upload", "edges.csv")
            id = post("sessions", json={"graph": graph, "classes": CLASSES, "seed": 0})
            post(f"sessions/{id}/labels/upload", "labels.csv")
    for feature in features(given):
        method, path = feature.route.split()
        with timed(feature.name):
            for body in feature.bodies:
                reply = server.client.request(
                    method, f"/v1/sessions/{id}/{path}", json=body or None
                )
                reply.raise_for_status()
        if path == "export":
            (given.folder / "out").write_bytes(reply.content)
    with timed("loading"):
        post("sessions/import", "out")
    return times


def on_sessions(make: Callable[[Path, int], Input]) -> None:
    with TemporaryDirectory() as folder, serving(wait_for_fits=True) as server:
        server.client.timeout = 600
        found = []
        for size in (SIZES[0], *SIZES):  # the first run only loads the code
            given = make(Path(folder), size)
            found += in_python(given), over_http(server, given)
    heading("feature", *(f"{way}, {size:,}" for size in SIZES for way in ("Python", "HTTP")))
    for name in found[0]:
        row(name, *(f"{times[name] * 1e3:,.0f}" for times in found[2:]))


def graphs() -> None:
    on_sessions(make_graph)


def records() -> None:
    on_sessions(make_records)


def commands() -> None:
    graph = "edges.csv labels.csv --attributes nodes.csv"
    links = " ".join(f"--link {link}" for link in LINKS)
    lines = {
        "inspect": "inspect edges.csv --attributes nodes.csv",
        "save": "save edges.csv graph.cutwise",
        "predict": f"predict {graph} -o scores.csv",
        "check": f"check {graph} --size 100 -o sample.csv",
        "evaluate": f"evaluate {graph}",
        "evaluate --budget": f"evaluate {graph} --budget 200",
        "evaluate --time": f"evaluate {graph} --time t",
        "evaluate --time --window": f"evaluate {graph} --time t --window WINDOW",
        "backtest": f"backtest records.csv --time time --id id {links} --label label --delay 1d "
        "--positive fraud",
    }
    found, here = [], Path.cwd()
    for size in SIZES:
        with TemporaryDirectory() as folder:
            make_graph(Path(folder), size)
            make_records(Path(folder), 2 * size)
            os.chdir(folder)
            found.append(times := {})
            for name, line in lines.items():
                with timing(
                    lambda: sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), times, name
                ):
                    command(*line.replace("WINDOW", str(size // 2)).split())
            os.chdir(here)
    heading("command", *(f"{size:,}" for size in SIZES))
    for name in lines:
        row(f"`{name}`", *(f"{times[name] * 1e3:,.0f}" for times in found))


if __name__ == "__main__":
    run_parts({each.__name__: each for each in (graphs, records, commands)})
