"""The server's processor time for a request, beside that of an earlier release.

    git archive 097499d --prefix=old/ | tar -x -C /tmp
    python -m benchmarks.service_cpu --against /tmp/old

Both servers run at once and take turns, so that they meet the same noise. It needs Linux.
"""

import argparse
import asyncio
import json
import subprocess
import sys
import time
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from benchmarks.common import heading, row
from benchmarks.datasets import files
from benchmarks.service_common import (
    DATABASES,
    cpu_seconds,
    new_session,
    pubmed_rows,
    serving,
    upload,
)
from tests.service.server import SERVE, Server, environment

CASES = (32, 1), (32, 32), (1, 1)  # clients, and the sessions that they share
TURNS, ROUNDS_IN_A_TURN = 5, 640


def release_in(folder: Path) -> type[Server]:
    """uvicorn uses its faster parts if it finds them, so a release that had none is shown none."""
    pinned = (folder / "constraints.txt").read_text()
    lacked = [name for name in ("uvloop", "httptools") if name not in pinned]
    command = [*SERVE[:-1], f"import sys; sys.modules |= dict.fromkeys({lacked}); {SERVE[-1]}"]
    path = {"PYTHONPATH": f"{folder}/solver:{folder}/service"}

    class Release(Server):
        def launch(self) -> None:
            with self.log.open("w") as log:
                variables = environment(**self.settings) | path
                self.process = subprocess.Popen(command, env=variables, stdout=log, stderr=log)

    return Release


async def play(url: str, path: str, rows: Iterable[tuple[str, str]]) -> list[float]:
    """The seconds of each round. It writes HTTP itself, to leave the cores to the server."""
    host, port = url.removeprefix("http://").split(":")
    reader, writer = await asyncio.open_connection(host, port)

    async def post(route: str, **body: str) -> None:
        text = json.dumps(body)
        head = f"POST {path}/{route} HTTP/1.1\r\nHost: {host}\r\nContent-Length: {len(text)}"
        writer.write(f"{head}\r\nContent-Type: application/json\r\n\r\n{text}".encode())
        head = (await reader.readuntil(b"\r\n\r\n")).decode()
        reply = await reader.readexactly(int(head.partition("content-length:")[2].split()[0]))
        if head.split()[1] != "200":
            raise RuntimeError(reply.decode())

    times = []
    for node, label in rows:
        began = time.perf_counter()
        await post("predict", node=node)
        await post("reveal", node=node, label=label)
        times.append(time.perf_counter() - began)
    writer.close()
    return times


async def turn(
    server: Server, paths: list[str], rows: list[tuple[str, str]], clients: int
) -> list[float]:
    """The server's milliseconds for a request, the rounds a second, and the median round."""
    used, began = cpu_seconds(server), time.perf_counter()
    games = (play(server.url, paths[i % len(paths)], rows[i::clients]) for i in range(clients))
    times = np.concatenate(await asyncio.gather(*games))
    used, seconds = cpu_seconds(server) - used, time.perf_counter() - began
    return [500 * used / len(rows), len(rows) / seconds, 1000 * float(np.median(times))]


def measure(servers: list[Server], graphs: list[str], clients: int, sessions: int) -> np.ndarray:
    """[server, figure]: medians over the turns after the first, in which the sessions load."""
    rows, found = pubmed_rows(3), []
    paths = [
        [new_session(server, graph, rows) for _ in range(sessions)]
        for server, graph in zip(servers, graphs, strict=True)
    ]
    for start in range(0, (TURNS + 1) * ROUNDS_IN_A_TURN, ROUNDS_IN_A_TURN):
        some = rows[start : start + ROUNDS_IN_A_TURN]
        sides = zip(servers, paths, strict=True)
        found.append([asyncio.run(turn(*side, some, clients)) for side in sides])
    return np.median(found[1:], axis=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, help="a folder with the earlier release")
    parser.add_argument("--databases", nargs="+", choices=DATABASES, default=DATABASES)
    arguments = parser.parse_args()
    kinds = [Server, *([release_in(arguments.against)] if arguments.against else [])]
    figures = "processor ms a request", "rounds a second", "median round, ms"
    heading("database", "clients", "sessions", *figures, "ratio of processor times")
    for database in arguments.databases:
        with ExitStack() as running:
            servers = [running.enter_context(serving(database, kind)) for kind in kinds]
            graphs = [upload(server, files("pubmed")[0]) for server in servers]
            for case in CASES:
                found = measure(servers, graphs, *case)
                cells = (
                    " against ".join(f"{value:,.{digits}f}" for value in values)
                    for values, digits in zip(found.T, (2, 0, 1), strict=True)
                )
                row(database, *case, *cells, f"{found[0, 0] / found[-1, 0]:.2f}")
                sys.stdout.flush()


if __name__ == "__main__":
    main()
