"""Send records or timed edges through a window, kill the server on the way, and read its log.

python -m benchmarks.service_window [--records 10000000] [--window 100000] [--kills 20]
python -m benchmarks.service_window --edges 2000000 --window 20000 --batch 20000 \\
    --memory-bytes 1073741824
"""

import argparse
import csv
import io
import json
import random
import time
from collections.abc import Iterator
from functools import partial
from hashlib import blake2b
from threading import Timer
from typing import Any

import httpx

from benchmarks.service_common import DATABASES, cpu_seconds, megabytes, serving
from benchmarks.window import LINKS, payments
from tests.service.server import Server


class Client:
    """It has the server killed during some calls, starts it again, and repeats the call."""

    def __init__(self, server: Server, calls: int, kills: int) -> None:
        self.server, self.path, self._random = server, "", random.Random(0)
        self._doomed = set(self._random.sample(range(1, calls), kills))
        self._calls, self._usual = 0, 0.0
        self.broken = self.peak = 0
        self.seconds = self.fits = 0.0  # of the server's processor; those beside the requests

    def post(self, route: str, **body: Any) -> Any:
        path, began = f"{self.path}/{route}", time.monotonic()
        self._calls += 1
        if self._calls - 1 not in self._doomed:
            reply = _body(self.server.client.post(path, json=body))
            self._usual = time.monotonic() - began
            return reply
        self.note()
        killer = Timer(self._random.uniform(0, self._usual), self.server.process.kill)
        killer.start()
        try:
            first = _body(self.server.client.post(path, json=body))
        except httpx.TransportError:
            first, self.broken = None, self.broken + 1
        killer.join()
        self.server.kill()
        reply = _body(self.server.start().client.post(path, json=body))
        assert route != "records" or first in (None, reply), "A record got another answer."
        return reply

    def note(self) -> None:
        """Count what a server has used, before its end."""
        lines = self.server.client.get("/metrics").text.splitlines()
        self.fits += next(float(x.split()[1]) for x in lines if x.startswith("cutwise_fits_total"))
        self.seconds += cpu_seconds(self.server, children=True)
        self.peak = max(self.peak, megabytes(self.server, "VmHWM"))

    def events(self) -> Iterator[dict[str, Any]]:
        query: dict[str, Any] = {"limit": 20_000, "cursor": 0}
        while query["cursor"] is not None:
            page = _body(self.server.client.get(f"{self.path}/events", params=query))
            yield from page["items"]
            query["cursor"] = page["cursor"]


class Digests(dict[str, Any]):
    """A running hash of each stream, so that the check needs no memory for the rows."""

    def note(self, stream: str, *item: Any) -> None:
        self.setdefault(stream, blake2b()).update(repr(item).encode())

    def texts(self) -> dict[str, str]:
        return {stream: digest.hexdigest() for stream, digest in self.items()}


def send_records(
    client: Client, size: int, window: int, batch: int, every: int
) -> Iterator[Digests]:
    """One in `every` few records is labelled, after the next batch."""
    last, sent = payments(0, batch, window), Digests()
    writer = csv.DictWriter(file := io.StringIO(), [*last[0]][:-1], extrasaction="ignore")
    writer.writeheader()
    writer.writerows(last)
    settings = {"window": window, "classes": ["ok", "fraud"]}
    data = {"links": LINKS, "time": "time", "id": "id", "settings": json.dumps(settings)}
    files = {"file": ("payments.csv", file.getvalue())}
    made = _body(client.server.client.post("/v1/sessions/upload", files=files, data=data))
    client.path = f"/v1/sessions/{made['id']}"
    for start in range(batch, size + batch, batch):
        rows = payments(start, start + batch, window)
        unlabelled = [{name: row[name] for name in writer.fieldnames} for row in rows]
        for row, answer in zip(
            rows, client.post("records", records=unlabelled)["items"], strict=True
        ):
            sent.note("record", row["id"], row["amount"])
            sent.note("prediction", row["id"], answer["probabilities"]["fraud"])
        client.post("labels", labels=[(row["id"], row["label"]) for row in last[::every]])
        for row in last[::every]:
            sent.note("label", row["id"], row["label"])
        last = rows
        yield sent


def send_edges(client: Client, size: int, window: int, batch: int) -> Iterator[Digests]:
    """Each edge brings a new node, and each batch is followed by a prediction."""
    server, sent = client.server, Digests()
    graph = _body(server.client.post("/v1/graphs", json={"edges": [["n0", "n1"]]}))["id"]
    made = _body(server.client.post("/v1/sessions", json={"graph": graph, "window": window}))
    client.path = f"/v1/sessions/{made['id']}"
    for start in range(0, size, batch):
        times = list(range(start, start + batch))
        edges = [(f"new{now}", f"n{now * now % 4999}") for now in times]
        client.post("add", edges=edges, time=times, key=str(start))
        answer = client.post("predict", node=edges[-1][0])
        for edge in edges:
            sent.note("edge", *edge)
        sent.note("prediction", answer["node"], answer["probabilities"]["1"])
        yield sent


def logged(client: Client) -> Digests:
    found = Digests()
    for event in client.events():
        if event["type"] == "prediction":
            found.note("prediction", event["node"], event["probabilities"][1])
        elif event["type"] == "label":
            found.note("label", event["node"], event["label"])
        elif event["type"] == "addition" and event["records"]:
            for node, row in event["attributes"].items():
                if row["kind"] == "record":
                    found.note("record", node, row["amount"])
        elif event["type"] == "addition":
            for edge in zip(event["sources"], event["targets"], strict=True):
                found.note("edge", *edge)
    return found


def _body(reply: httpx.Response) -> Any:
    if reply.is_error:
        raise SystemExit(f"{reply.url.path}: {reply.text}")
    return reply.json()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    sizes = {"records": 10_000_000, "edges": 0, "window": 100_000, "batch": 5_000, "kills": 20}
    sizes |= {"label-every": 250, "memory-bytes": 4 << 30, "snapshot-events": 100_000}
    for name, default in sizes.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--database", choices=DATABASES, default="sqlite")
    parser.add_argument("--wait", action="store_true", help="set CUTWISE_WAIT_FOR_FITS")
    given = parser.parse_args()
    send = send_edges if given.edges else partial(send_records, every=given.label_every)
    size = given.edges or given.records
    batches, began = size // given.batch, time.monotonic()
    settings = {"memory_bytes": given.memory_bytes, "snapshot_events": given.snapshot_events}
    with serving(given.database, wait_for_fits=given.wait, **settings) as server:
        client, sent = Client(server, 2 * batches, given.kills), Digests()
        for done, sent in enumerate(send(client, size, given.window, given.batch), 1):  # noqa: B007
            if done % max(batches // 10, 1) == 0:
                nodes = _body(server.client.get(f"{client.path}/graph"))["nodes"]
                facts = (
                    f"{time.monotonic() - began:.0f} s, {nodes:,} nodes, {megabytes(server)} MiB"
                )
                print(f"{done * given.batch:,}: {facts}", flush=True)
        client.note()
        assert logged(client).texts() == sent.texts(), "The log differs from what was answered."
    print(
        f"{given.kills} kills broke {client.broken} requests. The log has all that was answered, "
        f"once and in order. The server took {size / client.seconds:,.0f} for each second of "
        f"processor time, with its restarts and {client.fits:.0f} fits beside the requests, and at "
        f"most {client.peak} MiB."
    )


if __name__ == "__main__":
    main()
