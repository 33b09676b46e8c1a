"""The latency of rounds over HTTP on the graphs with attributes, fits included."""

from time import perf_counter

import numpy as np

from benchmarks.common import heading, row
from benchmarks.datasets import DATA
from benchmarks.service_common import Caller, new_session, read_rows, serving

GRAPHS = "cora", "squirrel", "tolokers"


def main() -> None:
    heading("graph", "median round, ms", "p99", "the slowest")
    with serving() as server:
        for name in GRAPHS:
            folder = DATA / "attributed" / name
            (table,) = folder.glob("attributes.*")
            paths = {"file": folder / "edges.csv.gz", "attributes": table}
            files = {field: (path.name, path.read_bytes()) for field, path in paths.items()}
            fields = {"directed": name == "squirrel"}
            reply = server.client.post("/v1/graphs/upload", files=files, data=fields)
            rows, caller, times = read_rows(folder / "labels.csv"), Caller(server.url), []
            session = new_session(server, reply.raise_for_status().json()["id"], rows)
            for node, label in rows:
                began = perf_counter()
                caller.post(f"{session}/predict", node=node)
                caller.post(f"{session}/reveal", node=node, label=label)
                times.append(1000 * (perf_counter() - began))
            row(name, *(f"{x:,.1f}" for x in np.percentile(times, [50, 99, 100])))


if __name__ == "__main__":
    main()
