"""The latency of predictions at a steady rate, while nightly batches of labels set off fits.

python -m benchmarks.service_fits [--graph] [--window 60d] [--look] [--database postgresql]

Requests go out by the clock, whether or not earlier ones were answered, and a latency counts from
when its request was due. It needs Linux.
"""

import argparse
import asyncio
import gc
import json
import time
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
import uvloop

from benchmarks.service_common import (
    DATABASES,
    cpu_seconds,
    megabytes,
    new_session,
    serving,
    stolen_seconds,
)
from benchmarks.service_records import COLUMNS, begin
from cutwise.datasets import payments
from tests.service.server import Server

_MOST_CONNECTIONS = 200
_LOOKS, _LOOK_SECONDS = ("regret", "curve", "performance", "queue?class=fraud"), 10
LINKS = COLUMNS["links"]
Rows: TypeAlias = list[dict[str, Any]]


class Clients:
    """Connections that are opened as they are needed. They are light, so as to hide little."""

    def __init__(self, url: str) -> None:
        self._address = url.removeprefix("http://").split(":")
        self._idle: list[tuple[asyncio.StreamReader, asyncio.StreamWriter]] = []
        self._open = asyncio.Semaphore(_MOST_CONNECTIONS)

    async def ask(self, path: str, body: bytes, due: float) -> float:
        """The seconds from `due` to the reply."""
        async with self._open:
            reader, writer = (
                self._idle.pop() if self._idle else await asyncio.open_connection(*self._address)
            )
            method = "POST" if body else "GET"
            head = (
                f"{method} {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
            )
            writer.write(f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body)
            head = (await reader.readuntil(b"\r\n\r\n")).decode().lower()
            text = await reader.readexactly(int(head.split("content-length:")[1].split()[0]))
            self._idle.append((reader, writer))
        if head.split()[1] != "200":
            raise SystemExit(f"{path}: {text.decode()}")
        return time.perf_counter() - due


def as_graph(rows: Rows) -> dict[str, Any]:
    """The body of an `add` in which each payment is a node, with an edge to each entity."""
    edges = [[row["id"], f"{link}:{row[link]}", 1, link] for row in rows for link in LINKS]
    times = [row["time"] for row in rows for _ in LINKS]
    values = {row["id"]: {"amount": row["amount"], "hour": row["time"].hour} for row in rows}
    return {"edges": edges, "time": times, "attributes": values}


def begin_graph(server: Server, rows: Rows, window: str | None) -> str:
    first, classes = as_graph(rows[:1])["edges"], [("", "ok"), ("", "fraud")]
    graph = server.client.post("/v1/graphs", json={"edges": first}).raise_for_status().json()
    path = new_session(server, graph["id"], classes, solve="when-needed", window=window)
    for start in range(0, len(rows), 5_000):
        post(server, f"{path}/add", as_graph(some := rows[start : start + 5_000]))
        post(server, f"{path}/labels", {"labels": [(row["id"], row["label"]) for row in some]})
    return path


def post(server: Server, path: str, body: Any) -> None:
    content, headers = json.dumps(body, default=str), {"Content-Type": "application/json"}
    if (reply := server.client.post(path, content=content, headers=headers)).is_error:
        raise SystemExit(f"{path}: {reply.text}")


def calls(rows: Rows, given: argparse.Namespace) -> Iterator[tuple[float, str, Any]]:
    """When each is due, its route and its body. A night labels the payments of the day before."""
    labels, day = [(row["id"], row.pop("label")) for row in rows], given.rate * given.night
    for start in range(0, len(rows), given.batch):
        at, some = start / given.rate, rows[start : start + given.batch]
        if given.graph:
            yield at, "add", as_graph(some) | {"predict": [row["id"] for row in some]}
        else:
            yield at, "records", {"records": some}
        if start % day < given.batch and start >= 2 * day:
            night = labels[start - start % day - 2 * day :][:day]
            for first in range(0, day, given.labels):  # in the first quarter of the next day
                body = {"labels": night[first : first + given.labels]}
                yield at + first / given.rate / 4, "labels", body


async def send(url: str, path: str, due: list[tuple[float, str, bytes]]) -> dict[str, list[float]]:
    clients, began, tasks = Clients(url), time.perf_counter(), []
    for at, route, body in due:
        await asyncio.sleep(began + at - time.perf_counter())
        tasks.append((route, asyncio.create_task(clients.ask(f"{path}/{route}", body, began + at))))
    found: dict[str, list[float]] = {}
    for route, task in tasks:
        found.setdefault(route, []).append(await task)
    return found


def metrics(server: Server) -> dict[str, float]:
    lines = (line.rpartition(" ") for line in server.client.get("/metrics").text.splitlines())
    return {name: float(value) for name, _, value in lines if not name.startswith("#")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default, text in (
        ("history", 50_000, "labelled records at the start"),
        ("rate", 500, "records a second"),
        ("batch", 1, "records in a request"),
        ("seconds", 80, "of sending"),
        ("night", 8, "seconds from one batch of labels to the next"),
        ("labels", 250, "in a request"),
    ):
        parser.add_argument(f"--{name}", type=int, default=default, help=text)
    parser.add_argument("--graph", action="store_true", help="use a live graph, and not records")
    parser.add_argument("--window", help="the session's setting; the payments span 120 days")
    parser.add_argument("--look", action="store_true", help="also ask for reports and the queue")
    parser.add_argument("--wait", action="store_true", help="set CUTWISE_WAIT_FOR_FITS")
    parser.add_argument("--database", choices=DATABASES, default="sqlite")
    given = parser.parse_args()
    table = payments(given.history + given.rate * given.seconds, seed=1).drop_columns("label_time")
    rows = table[given.history :].to_pylist()
    (_, route, first), *later = calls(rows, given)
    due = sorted((at, route, json.dumps(body, default=str).encode()) for at, route, body in later)
    if given.look:
        starts = range(_LOOK_SECONDS, given.seconds, _LOOK_SECONDS)
        due += [(at + place, look, b"") for at in starts for place, look in enumerate(_LOOKS)]
        due.sort()
    with serving(given.database, wait_for_fits=given.wait) as server:
        if given.graph:
            path = begin_graph(server, table[: given.history].to_pylist(), given.window)
        else:
            path = begin(server, table[: given.history], window=given.window)
            path = path.removesuffix("/records")
        post(server, f"{path}/{route}", first)  # which waits for the first fit
        before, used, stolen = metrics(server), cpu_seconds(server), stolen_seconds()
        gc.disable()  # a collection in this process would count as the server's delay
        found = uvloop.run(send(server.url, path, due))
        stolen = stolen_seconds() - stolen
        after, used, peak = metrics(server), cpu_seconds(server) - used, megabytes(server, "VmHWM")
    for route, seconds in found.items():
        middle, p99, most = 1000 * np.quantile(seconds, [0.5, 0.99, 1])
        print(
            f"{len(seconds):,} of {route}: median {middle:.1f} ms, p99 {p99:.1f}, most {most:.0f}"
        )
    more = {name: value - before.get(name, 0) for name, value in after.items()}
    turns = {
        x.split('"')[1]: n for x, n in more.items() if x.startswith("cutwise_turn_cpu_seconds_b")
    }
    longest = next(bound for bound, count in turns.items() if count == turns["+Inf"])
    print(
        f"{more['cutwise_fits_total']:.0f} fits beside the requests and "
        f"{more['cutwise_snapshots_total']:.0f} snapshots. No turn took more than {longest} s of "
        f"processor time. The server took {1000 * used / len(rows):.2f} ms of that for a record, "
        f"and at most {peak} MiB. The machine's host took {stolen:.1f} s of processor time away."
    )


if __name__ == "__main__":
    main()
