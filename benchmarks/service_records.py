"""Records a second over HTTP, in batches: `python -m benchmarks.service_records`. Needs Linux."""

import argparse
import io
import json
import time

import pyarrow as pa
from pyarrow import csv

from benchmarks.common import heading, row
from benchmarks.service_common import DATABASES, cpu_seconds, serving
from cutwise.datasets import payments
from tests.service.server import Server

HISTORY, LATER = 20_000, 50_000
COLUMNS = {"links": ["card", "device", "merchant"], "time": "time", "id": "id", "label": "label"}


def begin(server: Server, history: pa.Table, **settings: object) -> str:
    """The path that takes a new session's records."""
    csv.write_csv(history, file := io.BytesIO())
    files = {"file": ("payments.csv", file.getvalue())}
    form = COLUMNS | {"delay": "1d", "settings": json.dumps(settings)}
    reply = server.client.post("/v1/sessions/upload", files=files, data=form)
    return f"/v1/sessions/{reply.raise_for_status().json()['id']}/records"


def send(server: Server, path: str, table: pa.Table, batch: int) -> tuple[float, float]:
    """Records for each second of the server's processor time, and of the clock's."""
    rows, headers = table.to_pylist(), {"Content-Type": "application/json"}
    batches = (rows[start : start + batch] for start in range(0, len(rows), batch))
    bodies = [json.dumps({"records": each}, default=str).encode() for each in batches]
    used, began = cpu_seconds(server), time.perf_counter()
    for body in bodies:
        server.client.post(path, content=body, headers=headers).raise_for_status()
    return len(rows) / (cpu_seconds(server) - used), len(rows) / (time.perf_counter() - began)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--databases", nargs="+", choices=DATABASES, default=DATABASES)
    parser.add_argument("--batches", nargs="+", type=int, default=[100, 1_000, 10_000])
    arguments = parser.parse_args()
    table = payments(HISTORY + LATER, seed=1).drop_columns("label_time")
    later = table[HISTORY:].drop_columns("label")
    heading("database", "batch", "records a processor second", "records a second")
    for database in arguments.databases:
        with serving(database) as server:
            for batch in arguments.batches:
                path = begin(server, table[:HISTORY])
                send(server, path, later[:1], 1)  # which waits for the first fit
                rates = send(server, path, later[1:], batch)
                row(database, f"{batch:,}", *(f"{rate:,.0f}" for rate in rates))


if __name__ == "__main__":
    main()
