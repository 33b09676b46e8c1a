"""Load labels in bulk on a generated graph, kill the server, and time the session's resumption.

    python -m benchmarks.service_history [--nodes 1010000] [--edges 5000000] [--database KIND]

The last 9,999 labels come after the last snapshot, which is the longest tail that there can be.
"""

import argparse
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.datasets import write_two_groups
from benchmarks.service_common import (
    DATABASES,
    Caller,
    megabytes,
    new_session,
    read_rows,
    serving,
    upload,
)

FIRST_BATCH, TAIL, SPARE = 100_000, 9_999, 10_000


@contextmanager
def timed(what: str) -> Iterator[None]:
    began = time.perf_counter()
    yield
    print(f"  {what}: {time.perf_counter() - began:.1f} s", flush=True)


def measure(database: str, edges: Path, rows: list[tuple[str, str]]) -> None:
    print(database)
    with serving(database) as server:
        with timed("upload"):
            graph = upload(server, edges)
        nodes = server.client.get(f"/v1/graphs/{graph}").json()["nodes"]
        if nodes < len(rows):  # a node without an edge is in no edge file
            body = {"nodes": [node for node, _ in rows]}
            graph = server.client.post(f"/v1/graphs/{graph}/extend", json=body).json()["id"]
        path, caller = new_session(server, graph, rows), Caller(server.url)
        history, asked = rows[:-SPARE], rows[-1][0]
        for batch in (history[:FIRST_BATCH], history[FIRST_BATCH:-TAIL], history[-TAIL:]):
            with timed(f"{len(batch):,} labels in one request"):
                caller.post(f"{path}/labels", labels=batch)
        before = caller.post(f"{path}/scores", nodes=[asked])
        print(f"  peak memory: {megabytes(server, 'VmHWM')} MiB")

        server.kill()
        with timed("start of a new server"):
            server.start()
        empty = megabytes(server)
        with timed(f"first answer of the session with {len(history):,} labels"):
            after = Caller(server.url).post(f"{path}/scores", nodes=[asked])
        assert after == before
        print(f"  memory: {empty} MiB before it, {megabytes(server)} MiB after")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=1_010_000)
    parser.add_argument("--edges", type=int, default=5_000_000)
    parser.add_argument("--database", nargs="+", choices=DATABASES, default=DATABASES)
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder:
        edges, labels = write_two_groups(Path(folder), arguments.nodes, arguments.edges)
        for database in arguments.database:
            measure(database, edges, read_rows(labels))


if __name__ == "__main__":
    main()
