"""A round on pubmed over HTTP, against two calls to a bare route that commits a row.

    python -m benchmarks.service_overhead [--rounds N] [--classes 2 3]

The two sides take turns in blocks of 50 rounds, so that both meet the same noise.
"""

import argparse
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.datasets import files
from benchmarks.service_common import Caller, new_session, pubmed_rows, serving, upload
from tests.service.postgres import free_port

BLOCK = 50
WINDOWS = {"all rounds": (0, None), "500 to 1,500": (500, 1500), "14,500 to 15,500": (14500, 15500)}


@contextmanager
def bare_server() -> Iterator[Caller]:
    port = free_port()
    with TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "benchmarks.service_bare", f"{folder}/bare.db", str(port)]
        with subprocess.Popen(command) as process:
            try:
                yield _first_answer(f"http://127.0.0.1:{port}")
            finally:
                process.kill()


def _first_answer(url: str) -> Caller:
    for _ in range(600):
        try:
            caller = Caller(url)
            caller.post("/rows", node="first")
            return caller
        except ConnectionRefusedError:
            time.sleep(0.1)
    raise SystemExit("The bare server did not start.")


def measure(rows: list[tuple[str, str]]) -> tuple[np.ndarray, np.ndarray]:
    """Milliseconds for each round, and for each pair of bare calls."""
    ours, bare = [], []
    with serving() as server, bare_server() as yardstick:
        path = new_session(server, upload(server, files("pubmed")[0]), rows)
        caller = Caller(server.url)
        for start in range(0, len(rows), BLOCK):
            for node, label in rows[start : start + BLOCK]:
                began = time.perf_counter()
                caller.post(f"{path}/predict", node=node)
                caller.post(f"{path}/reveal", node=node, label=label)
                ours.append(time.perf_counter() - began)
            for node, _ in rows[start : start + BLOCK]:
                began = time.perf_counter()
                yardstick.post("/rows", node=node)
                yardstick.post("/rows", node=node)
                bare.append(time.perf_counter() - began)
    return 1000 * np.array(ours), 1000 * np.array(bare)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int)
    parser.add_argument("--classes", type=int, nargs="+", choices=(2, 3), default=(3, 2))
    arguments = parser.parse_args()
    print("| classes | rounds | mean ms | bare ms | ratio of means | ratio of medians |")
    print("| --- | --- | --- | --- | --- | --- |")
    for classes in arguments.classes:
        ours, bare = measure(pubmed_rows(classes)[: arguments.rounds])
        for name, (start, stop) in WINDOWS.items():
            if start < len(ours):
                a, b = ours[start:stop], bare[start:stop]
                ratios = f"{a.mean() / b.mean():.2f} | {np.median(a) / np.median(b):.2f}"
                print(f"| {classes} | {name} | {a.mean():.2f} | {b.mean():.2f} | {ratios} |")


if __name__ == "__main__":
    main()
