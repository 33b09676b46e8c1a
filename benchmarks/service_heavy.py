"""Heavy requests against a real server, while another client asks for /healthz and plays rounds.

python -m benchmarks.service_heavy [CASE ...] [--database postgresql] [--memory-gib 2]

Each case gets a new server. Its memory is that of the server and its children, on Linux.
"""

import argparse
import http.client
import json
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path
from socket import socket
from tempfile import TemporaryDirectory
from threading import Event, Thread
from typing import Any

import numpy as np

from benchmarks.service_common import DATABASES, Caller, serving
from cutwise_service.machine import private_bytes
from tests.service.server import Server

Send = Callable[[], int]
_FORM = "multipart/form-data; boundary=cut"


def send(server: Server, path: str, body: Path | None = None, method: str = "GET") -> int:
    """The status of a request. Neither its body nor its reply is held here."""
    connection = http.client.HTTPConnection(server.url.removeprefix("http://"))
    if body is None:
        connection.request(method, path)
    else:
        kind = "application/json" if body.name == "body" else _FORM
        headers = {"Content-Type": kind, "Content-Length": str(body.stat().st_size)}
        connection.request("POST", path, headers=headers)
        # A refusal may come before the body's end, and counts from then, as it does for curl.
        Thread(target=_pour, args=(body, connection.sock.dup()), daemon=True).start()
    reply = connection.getresponse()
    while reply.read(1 << 20):
        pass
    connection.close()
    return reply.status


def _pour(body: Path, into: socket) -> None:
    with into, body.open("rb") as file, suppress(OSError):
        into.sendfile(file)


def written(folder: Path, name: str, *parts: str | Iterator[str]) -> Path:
    """A JSON body if `name` is "body", and else a form with a file of that name."""
    if name != "body":
        head = f'--cut\r\nContent-Disposition: form-data; name="file"; filename="{name}"\r\n\r\n'
        parts = (head, *parts, "\r\n--cut--\r\n")
    with (folder / name).open("w", newline="") as file:
        for part in parts:
            file.writelines([part] if isinstance(part, str) else part)
    return folder / name


def edges(form: str, nodes: int, number: int) -> Iterator[str]:
    rng = np.random.default_rng(0)
    for start in range(0, number, 100_000):
        ends = rng.integers(nodes, size=(min(100_000, number - start), 2)).tolist()
        yield "".join(form % (u, v) for u, v in ends)


def new_session(server: Server, folder: Path, nodes: int, classes: int) -> str:
    """On a ring, where a label costs the learner little."""
    ring = "".join(f"{i},{(i + 1) % nodes}\n" for i in range(nodes))
    graph = server.client.post("/v1/graphs/upload", files={"file": "source,target\n" + ring})
    body: dict[str, Any] = {"graph": graph.json()["id"], "classes": list(range(classes))}
    path = "/v1/sessions/" + Caller(server.url).post("/v1/sessions", **body, rule="experts")["id"]
    Caller(server.url).post(f"{path}/labels", labels=[[0, 0], [7, 1]])
    return path


def too_many_labels(server: Server, folder: Path) -> list[Send]:
    """20 million labels, 200 MB"""
    rows = ('["ab","c"],' * 1000 for _ in range(20_000))
    body = written(folder, "body", '{"labels": [', rows, "[0,0]]}")
    return [partial(send, server, new_session(server, folder, 10, 2) + "/labels", body)]


def declared(server: Server, folder: Path) -> list[Send]:
    """Matrix Market that declares 9 million nodes"""
    text = "%%MatrixMarket matrix coordinate real general\n9000000 9000000 1\n1 2 1\n"
    return [partial(send, server, "/v1/graphs/upload", written(folder, "g.mtx", text))]


def _json_graph(folder: Path, name: str) -> Path:
    rows = edges('["%d","%d"],', 1_000_000, 10_000_000)
    return written(folder, name, '{"edges": [', rows, "[0,1]]}")


def json_body(server: Server, folder: Path) -> list[Send]:
    """10 million edges as a body, 198 MB"""
    return [partial(send, server, "/v1/graphs", _json_graph(folder, "body"))]


def json_file(server: Server, folder: Path) -> list[Send]:
    """the same as a file"""
    return [partial(send, server, "/v1/graphs/upload", _json_graph(folder, "g.json"))]


def csv_files(server: Server, folder: Path) -> list[Send]:
    """four CSV files of 3 million edges"""
    body = written(folder, "g.csv", "source,target\n", edges("%d,%d\n", 300_000, 3_000_000))
    return [partial(send, server, "/v1/graphs/upload", body)] * 4


def gml_files(server: Server, folder: Path) -> list[Send]:
    """four GML files of 100,000 edges, and 50,000 labels"""
    nodes = (f"node [ id {i} ]\n" for i in range(10_000))
    rows = edges("edge [ source %d target %d ]\n", 10_000, 100_000)
    body = written(folder, "g.gml", "graph [\nmultigraph 1\n", nodes, rows, "]\n")
    return [
        *[partial(send, server, "/v1/graphs/upload", body)] * 4,
        _labels(server, folder, 50_000),
    ]


def _labels(server: Server, folder: Path, number: int) -> partial[int]:
    path = new_session(server, folder, number + 10, 2)
    rows = [[i + 10, i // 100 % 2] for i in range(number)]
    body = written(folder, "body", json.dumps({"labels": rows}))
    return partial(send, server, f"{path}/labels", body)


def labels(server: Server, folder: Path) -> list[Send]:
    """a million labels"""
    return [_labels(server, folder, 1_000_000)]


def delete_session(server: Server, folder: Path) -> list[Send]:
    """deleting a session with a million labels"""
    load = _labels(server, folder, 1_000_000)
    load()
    return [partial(send, server, load.args[1].removesuffix("/labels"), method="DELETE")]


def delete_graph(server: Server, folder: Path) -> list[Send]:
    """deleting a graph of 10 million edges"""
    body = written(folder, "g.csv", "source,target\n", edges("%d,%d\n", 1_000_000, 10_000_000))
    send(server, "/v1/graphs/upload", body)
    graph = server.client.get("/v1/graphs").json()["items"][-1]["id"]
    return [partial(send, server, f"/v1/graphs/{graph}", method="DELETE")]


def predictions(server: Server, folder: Path) -> list[Send]:
    """2,000 predictions among 1,000 classes"""
    path = new_session(server, folder, 2010, 1000)
    body = written(folder, "body", json.dumps({"nodes": list(range(10, 2010))}))
    return [partial(send, server, f"{path}/predictions", body)]


def queue(server: Server, folder: Path) -> list[Send]:
    """`queue?limit=1` on 500,000 nodes and 1,000 classes"""
    return [partial(send, server, new_session(server, folder, 500_000, 1000) + "/queue?limit=1")]


def scores(server: Server, folder: Path) -> list[Send]:
    """scores.csv of 30,000 nodes and 1,000 classes"""
    return [partial(send, server, new_session(server, folder, 30_000, 1000) + "/scores.csv")]


CASES = {
    case.__name__: case
    for case in (
        *(too_many_labels, declared, json_body, json_file, csv_files, gml_files),
        *(labels, delete_session, delete_graph, predictions, queue, scores),
    )
}


def family_bytes(pid: int) -> int:
    children = []
    for task in Path(f"/proc/{pid}/task").iterdir():
        with suppress(OSError):
            children += (task / "children").read_text().split()
    return sum(private_bytes(int(each)) for each in (pid, *children))


def timed(call: Callable[[], Any]) -> tuple[Any, float]:
    began = time.perf_counter()
    return call(), time.perf_counter() - began


def measure(server: Server, folder: Path, name: str) -> str:
    other, caller, done = new_session(server, folder, 20_000, 3), Caller(server.url), Event()
    requests, nodes, pid = CASES[name](server, folder), count(10), server.process.pid
    before = family_bytes(pid)

    def play() -> None:
        node = next(nodes)
        caller.post(f"{other}/predict", node=node)
        caller.post(f"{other}/reveal", node=node, label=0)

    def most(value: Callable[[], float]) -> float:
        found = value()
        while not done.wait(0.02):
            found = max(found, value())
        return found

    with ThreadPoolExecutor(len(requests) + 3) as pool:
        health = pool.submit(most, lambda: timed(partial(send, server, "/healthz"))[1])
        rounds = pool.submit(most, lambda: timed(play)[1])
        memory = pool.submit(most, lambda: family_bytes(pid) - before)
        try:
            statuses, seconds = zip(*pool.map(timed, requests), strict=True)
        finally:
            done.set()
    replies = ", ".join(f"{n} of {s}" if n > 1 else str(s) for s, n in Counter(statuses).items())
    span = " to ".join(dict.fromkeys(f"{each:.1f}" for each in (min(seconds), max(seconds))))
    return (
        f"| {CASES[name].__doc__} | {replies} | {span} | {memory.result() / 2**20:,.0f} "
        f"| {health.result():.2f} | {rounds.result():.2f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--database", choices=DATABASES, default="sqlite")
    parser.add_argument("--memory-gib", type=float, help="what the server is told that it has")
    given = parser.parse_args()
    settings = {"memory_bytes": int(given.memory_gib * 2**30)} if given.memory_gib else {}
    print("| request | status | s | more MiB | slowest /healthz, s | slowest round, s |")
    print("| --- | --- | ---: | ---: | ---: | ---: |")
    for name in given.cases or CASES:
        with TemporaryDirectory() as folder, serving(given.database, **settings) as server:
            print(measure(server, Path(folder), name), flush=True)


if __name__ == "__main__":
    main()
