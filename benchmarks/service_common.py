"""What the benchmarks of the HTTP service share. They talk to loopback only."""

import csv
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.datasets import files
from tests.service import postgres
from tests.service.server import Server

DATABASES = ("sqlite", "postgresql")


@contextmanager
def serving(
    database: str = "sqlite", kind: type[Server] = Server, **settings: Any
) -> Iterator[Server]:
    """A server on a new database of that kind."""
    with TemporaryDirectory() as folder:
        if database == "sqlite":
            with kind(folder, **settings) as server:
                yield server
            return
        if postgres.programs() is None:
            raise SystemExit(postgres.MISSING)
        with (
            postgres.Postgres() as cluster,
            kind(folder, database=cluster.new_database(), **settings) as server,
        ):
            yield server


def upload(server: Server, edges: Path) -> str:
    with edges.open("rb") as file:
        reply = server.client.post("/v1/graphs/upload", files={"file": file})
    return reply.raise_for_status().json()["id"]


def new_session(server: Server, graph: str, rows: list[tuple[str, str]], **settings: Any) -> str:
    """The path of a session with the classes of `rows`."""
    body = {"graph": graph, "classes": sorted({label for _, label in rows}), "seed": 1, **settings}
    reply = server.client.post("/v1/sessions", json=body)
    return f"/v1/sessions/{reply.raise_for_status().json()['id']}"


def read_rows(labels: Path) -> list[tuple[str, str]]:
    with labels.open(newline="") as file:
        return [(node, label) for node, label in csv.reader(file)][1:]


def pubmed_rows(classes: int) -> list[tuple[str, str]]:
    """Its three classes, or the first of them against the rest."""
    rows = read_rows(files("pubmed")[1])
    first = min(label for _, label in rows)
    if classes == 3:
        return rows
    return [(node, "1" if label == first else "-1") for node, label in rows]


def megabytes(server: Server, field: str = "VmRSS") -> int:
    """The server's resident memory on Linux; VmHWM is its peak."""
    lines = Path(f"/proc/{server.process.pid}/status").read_text().splitlines()
    return round(next(int(line.split()[1]) for line in lines if line.startswith(field)) / 1024)


def stolen_seconds() -> float:
    """For how long the host of a virtual Linux machine has kept its processors from running."""
    return int(Path("/proc/stat").read_text().split()[8]) / os.sysconf("SC_CLK_TCK")


def family(server: Server) -> list[int]:
    """The ids of the server's process and of its living children."""
    found = [server.process.pid]
    with suppress(OSError):  # a thread has just ended
        for file in Path(f"/proc/{found[0]}/task").glob("*/children"):
            found += map(int, file.read_text().split())
    return found


def cpu_seconds(server: Server, children: bool = False) -> float:
    """The processor time of all of the server's threads so far, on Linux, and if asked that of its
    `children`, living or not."""
    ticks = 0
    for pid in family(server) if children else [server.process.pid]:
        with suppress(OSError):  # a child has just ended
            fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
            ticks += sum(map(int, fields[11 : 15 if children else 13]))
    return ticks / os.sysconf("SC_CLK_TCK")
