"""32 clients on pubmed, and the server's memory over ten times its label file.

python -m benchmarks.service_load [clients] [memory]
"""

import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from benchmarks.datasets import files
from benchmarks.service_common import (
    DATABASES,
    Caller,
    megabytes,
    new_session,
    pubmed_rows,
    serving,
    upload,
)

CLIENTS, ROUNDS_EACH = 32, 300
RUNS, CACHE_BYTES = 10, 32 << 20


def play(url: str, path: str, rows: list[tuple[str, str]]) -> list[float]:
    """The milliseconds of each round."""
    caller, times = Caller(url), []
    for node, label in rows:
        began = time.perf_counter()
        caller.post(f"{path}/predict", node=node)
        caller.post(f"{path}/reveal", node=node, label=label)
        times.append(1000 * (time.perf_counter() - began))
    return times


def clients() -> None:
    rows = pubmed_rows(3)
    shares = [rows[i::CLIENTS][:ROUNDS_EACH] for i in range(CLIENTS)]
    print("| database | sessions | rounds a second | median ms | p99 ms |")
    print("| --- | --- | --- | --- | --- |")
    for database in DATABASES:
        with serving(database) as server:
            graph = upload(server, files("pubmed")[0])
            for sessions in (CLIENTS, 1):
                paths = [new_session(server, graph, rows) for _ in range(sessions)]
                began = time.perf_counter()
                with ThreadPoolExecutor(CLIENTS) as pool:
                    games = [
                        pool.submit(play, server.url, paths[i % sessions], share)
                        for i, share in enumerate(shares)
                    ]
                times = np.concatenate([game.result() for game in games])
                rate = len(times) / (time.perf_counter() - began)
                median, p99 = np.percentile(times, [50, 99])
                print(f"| {database} | {sessions} | {rate:.0f} | {median:.0f} | {p99:.0f} |")


def memory() -> None:
    """Each run is a new session. The cache is small, so that its bound comes into play."""
    rows = pubmed_rows(3)
    with serving(cache_bytes=CACHE_BYTES) as server:
        graph = upload(server, files("pubmed")[0])
        print(f"after the upload: {megabytes(server)} MiB")
        for run in range(1, RUNS + 1):
            play(server.url, new_session(server, graph, rows), rows)
            print(f"after {run * len(rows):,} rounds: {megabytes(server)} MiB", flush=True)


if __name__ == "__main__":
    for name in sys.argv[1:] or ("clients", "memory"):
        {"clients": clients, "memory": memory}[name]()
