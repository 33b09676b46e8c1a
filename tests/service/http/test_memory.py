"""The limits that follow from the memory, and the child processes that read large input."""

import asyncio
import gzip
import operator
import os
import pickle
import subprocess
import sys
import time
from functools import partial

import pytest

from cutwise import LimitExceeded
from cutwise.graph import graph_bytes
from cutwise_service import machine
from cutwise_service.errors import Abandoned, Unavailable
from cutwise_service.runtime import children, footprint, reading
from cutwise_service.runtime.cache import Cache
from cutwise_service.runtime.visit import Visit, serving
from cutwise_service.settings import ServerSettings
from tests.service.api import CLUBS, new_graph, new_session, ok, refusal

MIB = 1 << 20
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


@pytest.fixture
def started(monkeypatch):
    """The child processes so far."""
    processes, start = [], children._start

    def noting(file):
        processes.append(start(file))
        return processes[-1]

    monkeypatch.setattr(children, "_start", noting)
    return processes


@pytest.mark.parametrize(
    ("groups", "files"),
    [
        ("0::/", {"memory.max": 7}),
        ("0::/pod/own", {"pod/own/memory.max": "max", "pod/memory.max": 7, "memory.max": 9}),
        ("4:cpu:/\n3:memory:/host/view", {"memory/memory.limit_in_bytes": 7}),
    ],
)
def test_the_memory_is_the_least_limit_of_the_control_groups(tmp_path, groups, files):
    assert machine.memory_bytes(tmp_path) > 100 * MIB
    named = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in {"proc/self/cgroup": groups, **named}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert machine.memory_bytes(tmp_path) == 7


@pytest.mark.parametrize("gib", [1, 2, 16, 1024])
def test_what_the_default_limits_admit_fits_in_the_memory(monkeypatch, gib):
    monkeypatch.setattr(machine, "memory_bytes", lambda: gib << 30)
    settings = ServerSettings()
    assert 3 * settings.share_bytes + 300 * MIB < gib << 30
    for size in (
        settings.cache_bytes,
        graph_bytes(settings.max_nodes, settings.max_edges),
        footprint.batch_bytes(settings.max_batch, 2),
    ):
        assert size <= settings.share_bytes
    assert ServerSettings(max_nodes=10**9).max_nodes == 10**9


def test_a_request_or_a_session_that_cannot_fit_is_refused(start):
    client = start(memory_bytes=1)
    graph = new_graph(client, [[i, i + 1] for i in range(1000)])
    session = new_session(client, graph, classes=list(range(1000)))
    for reply in (
        session.post("predictions", nodes=list(range(1000))),
        session.post("scores", nodes=[0] * 1000),
        session.post("claim", count=1000),
        session.get("queue", limit=1000),
    ):
        assert "CUTWISE_MEMORY_BYTES" in refusal(reply, 422)
    assert len(ok(session.get("queue", limit=100))["items"]) == 100
    budget = client.app.state.service.workers.memory
    assert budget.free == budget.total

    client = start(memory_bytes=1, max_classes=5000)
    reply = client.post("/v1/sessions", json={"graph": graph, "classes": list(range(5000))})
    assert "The session with its graph needs" in refusal(reply, 422)


def test_nothing_large_is_loaded_while_what_is_in_use_fills_the_memory():
    class Loaded:
        pass

    cache, used = Cache(100 * MIB), Loaded()
    cache.put("used", used, 80 * MIB)
    with pytest.raises(Unavailable), cache.room(40 * MIB):
        pass
    with cache.room(MIB), cache.room(40 * MIB, beside=used):
        cache.put("used", used, 80 * MIB)
    del used
    with cache.room(200 * MIB):
        assert cache.get("used") is None
        with pytest.raises(Unavailable), cache.room(40 * MIB):
            pass


def test_a_child_reads_what_a_thread_would(start, started, monkeypatch):
    client = start(max_batch=3, max_edges=100)

    def answers():
        def post(path, text, **fields):
            return client.post(path, files={"file": ("f", gzip.compress(text))}, data=fields)

        session = new_session(client)
        replies = [
            post("/v1/graphs/upload", b"von;an\na;b\nb;b\n", source="von", target="an"),
            post("/v1/graphs/upload", b"1,2\n" * 101),
            client.post("/v1/graphs/karate/extend", json={"edges": [[0, "new"]]}),
            post(f"{session.path}/labels/upload", b"node,label\n0,Officer\nfar,Officer\n"),
            post("/v1/graphs/karate/read-labels", b"node,label\n0,a\n1,a\n2,b\n3,b\n"),
        ]
        new_session(client, replies[2].json()["id"], rule="experts").reveal("new", CLUBS[0])
        return [(each.status_code, {**each.json(), "id": None}) for each in replies]

    in_threads = answers()
    assert [status for status, _ in in_threads] == [201, 422, 201, 200, 422]
    assert started == []
    monkeypatch.setattr(reading, "BRIEF", dict.fromkeys(reading.BRIEF, 0))
    assert answers() == in_threads
    assert [process.returncode is None for process in started] == [False] * 5


def test_a_small_file_is_read_in_a_child_if_it_unpacks_to_much(client, started):
    header = "%%MatrixMarket matrix coordinate real general\n{0} {0} 1\n1 2 1\n"
    reply = client.post("/v1/graphs/upload", files={"file": header.format(400_000).encode()})
    assert "400,000 nodes it declares" in refusal(reply, 422)
    assert started == []
    reply = client.post("/v1/graphs/upload", files={"file": header.format(40_000).encode()})
    assert (ok(reply, 201)["nodes"], len(started)) == (40_000, 1)


async def result(pool, *job):
    async with pool.result(lambda: partial(*job)) as found:
        return found


def run(work, departure=None):
    async def served():
        with serving(Visit(departure)):
            return await work

    return asyncio.run(served())


def holding(mib):
    """A job that has that much memory for a while."""
    return exec, f"import time; held = b'x' * {mib * MIB}; time.sleep(0.5)", {}


@on_linux
def test_a_child_that_outgrows_the_memory_is_killed(started):
    pool = children.Children(ServerSettings(memory_bytes=1))
    with pytest.raises(LimitExceeded, match="CUTWISE_MEMORY_BYTES"):
        run(result(pool, *holding(200)))
    assert [process.returncode for process in started] == [-9]
    assert pool.memory.free == pool.memory.total


@on_linux
@pytest.mark.parametrize("lingers", [True, False])
def test_a_child_that_a_rival_leaves_no_room_starts_again_after_it(started, monkeypatch, lingers):
    monkeypatch.setattr(children, "FIRST_BYTES", MIB)
    pool = children.Children(ServerSettings(memory_bytes=1))

    killed, kill = [], subprocess.Popen.kill
    monkeypatch.setattr(subprocess.Popen, "kill", lambda child: killed.append(kill(child)))

    async def beside_a_rival():
        async with pool.memory.held(100 * MIB):
            reader = asyncio.ensure_future(result(pool, *holding(60)))
            while not (reader.done() or (pool.memory.waiting if lingers else killed)):
                await asyncio.sleep(0)
        await reader

    run(beside_a_rival())
    assert len(started) == 2
    assert pool.memory.free == pool.memory.total


def test_a_child_is_killed_when_its_client_goes(started):
    pool = children.Children(ServerSettings())
    with pytest.raises(Abandoned):
        run(result(pool, time.sleep, 100), partial(asyncio.sleep, 0.1))
    assert [process.returncode for process in started] == [-9]


@on_linux
@pytest.mark.parametrize("share", [0, 1000])
def test_an_idle_child_starts_again_as_any_other_if_it_starves(started, monkeypatch, share):
    monkeypatch.setattr(children, "_STARVED_SECONDS", 0)
    monkeypatch.setattr(children, "_STARVED_SHARE", share)
    pool = children.Children(ServerSettings())

    async def policy():
        async with pool.result(lambda: partial(os.sched_getscheduler, 0), idle=True) as found:
            return found

    assert (run(policy()), len(started)) == ((os.SCHED_OTHER, 2) if share else (os.SCHED_IDLE, 1))
    assert pool.memory.free == pool.memory.total


@on_linux
def test_a_child_that_has_ended_has_not_starved():
    with subprocess.Popen(["true"]) as process:
        pass
    assert not children._is_starved(process.pid, 100)


def test_a_child_ends_with_its_server():
    with children._start([]) as process:
        pickle.dump(partial(time.sleep, 100), process.stdin)
        process.stdin.close()
        assert process.wait(60) == 1


@pytest.mark.parametrize(
    ("job", "words"), [((operator.truediv, 1, 0), "ZeroDivisionError"), ((os._exit, 3), "status 3")]
)
def test_a_fault_in_a_child_is_the_servers(job, words):
    with pytest.raises(RuntimeError, match=words):
        run(result(children.Children(ServerSettings()), *job))
