"""Real servers: starting, refusing to start, signals and logs."""

import json
import resource
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from typer.testing import CliRunner

from cutwise_service import cli, karate, server
from cutwise_service.errors import CannotStart
from tests.service.api import metric, new_session, ok, refusal
from tests.service.forked import ForkedServer
from tests.service.kills import Trial
from tests.service.server import SERVE, Server, environment
from tests.service.twins import plain, played, twin
from tests.service.waiting import await_health

ROWS = karate.labels()


def test_killed_servers_lose_nothing_and_count_nothing_twice(tmp_path, database):
    with ForkedServer(tmp_path, database=database, snapshot_events=40) as running:
        labels, edges, broken = Trial(running).run(kills=5, seed=1)
    assert min(labels, edges, broken) > 0


def test_replicas_that_start_together_migrate_once(tmp_path, database):
    replicas = [ForkedServer(tmp_path, database=database) for _ in range(4)]
    with ExitStack() as stack:
        for replica in replicas:
            replica.launch()
            stack.callback(replica.kill)
        for replica in replicas:
            graphs = ok(replica.wait_until_ready().client.get("/v1/graphs"))["items"]
            assert [graph["id"] for graph in graphs] == ["karate"]


def test_a_restart_between_predict_and_reveal_changes_nothing(tmp_path):
    local = twin(rule="paper")
    with ForkedServer(tmp_path) as running:
        remote = new_session(running.client, rule="paper")
        assert remote.play(ROWS[:2]) == played(local, ROWS[:2])
        prediction = remote.predict(ROWS[2][0])
        running.stop()
        remote = remote.on(running.start().client)
        assert [(prediction, remote.reveal(*ROWS[2]))] == played(local, ROWS[2:3])
        assert remote.play(ROWS[3:5]) == played(local, ROWS[3:5])
        assert remote.regret() == plain(local.regret())


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux, to limit a file's size")
def test_a_full_disk_gives_503_and_then_recovery(tmp_path):
    local = twin()
    with ForkedServer(tmp_path) as running:
        remote = new_session(running.client)
        assert remote.play(ROWS[:2]) == played(local, ROWS[:2])
        before = resource.prlimit(running.process.pid, resource.RLIMIT_FSIZE)
        full = (tmp_path / "cutwise.db-wal").stat().st_size + 100
        resource.prlimit(running.process.pid, resource.RLIMIT_FSIZE, (full, before[1]))
        refusal(remote.post("predict", node=ROWS[2][0]), 503)
        refusal(remote.post("labels", labels=ROWS), 503)
        assert remote.labels() == dict(ROWS[:2])
        await_health(running.client, 503)

        resource.prlimit(running.process.pid, resource.RLIMIT_FSIZE, before)
        await_health(running.client, 200)
        assert remote.play(ROWS[2:4]) == played(local, ROWS[2:4])
        running.kill()
        assert remote.on(running.start().client).regret() == plain(local.regret())


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_lets_the_request_in_flight_finish(tmp_path, number):
    with ForkedServer(tmp_path) as running, ThreadPoolExecutor() as pool:
        remote = new_session(running.new_client(), rule="paper")
        asked = pool.submit(remote.post, "predictions", nodes=list(range(34)))
        while not metric(running.client, "solves_total") and not asked.done():
            pass
        running.process.send_signal(number)
        assert len(ok(asked.result())["items"]) == 34
        running.process.wait()
        assert running.process.poll() == 0
        assert not (tmp_path / "cutwise.db-wal").exists()
        assert len(remote.on(running.start().client).events()) == 35


def test_a_client_that_hangs_up_is_no_fault_of_the_server(tmp_path):
    with ForkedServer(tmp_path) as running:
        with socket.create_connection(("127.0.0.1", running.client.base_url.port)) as caller:
            caller.sendall(b"POST /v1/graphs HTTP/1.1\r\nHost: localhost\r\n")
            caller.sendall(b"Content-Type: application/json\r\nContent-Length: 9\r\n\r\n{")
        while not metric(running.client, "request_seconds_count", route="/v1/graphs"):
            pass
        assert {entry["level"] for entry in running.entries()} == {"info"}


def test_the_command_logs_json_with_request_ids_and_never_the_key(tmp_path):
    with Server(tmp_path, api_key="right-key", log_level="debug") as running:
        assert running.url.startswith("http://127.0.0.1:")
        given = running.client.get("/v1/graphs", headers={"X-Request-ID": "order-66"})
        headers = {"Authorization": "Bearer wrong-key", "X-Request-ID": "no good"}
        made = running.client.get("/v1/sessions?key=right-key", headers=headers)
        running.stop()
    assert given.headers["x-request-id"] == "order-66"
    entries = {
        entry.get("request_id"): (entry.get("method"), entry.get("path"), entry.get("status"))
        for entry in map(json.loads, running.log.read_text().splitlines())
    }
    assert entries["order-66"] == ("GET", "/v1/graphs", 200)
    assert entries[made.headers["x-request-id"]] == ("GET", "/v1/sessions", 401)
    for secret in ("right-key", "wrong-key", "no good"):
        assert secret not in running.log.read_text()


def test_the_command_refuses_any_address_but_loopback_without_a_key(tmp_path):
    variables = environment(database=f"sqlite:///{tmp_path}/cutwise.db", api_key="", port=0)
    done = subprocess.run(
        [*SERVE, "--host", "0.0.0.0"], env=variables, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 1
    assert "CUTWISE_API_KEY" in done.stderr
    assert "Traceback" not in done.stderr
    assert b"CREATE TABLE" not in (tmp_path / "cutwise.db").read_bytes()


def test_the_command_does_not_repeat_a_stray_argument_which_may_be_a_password():
    done = CliRunner().invoke(cli.app, ["serve", "--database", "user=me", "password=hush"])
    assert done.exit_code == 2
    assert "quotes" in done.output
    assert "hush" not in done.output


def test_what_stops_a_start_is_explained(tmp_path, monkeypatch):
    def run(**flags):
        server.run(server.read_settings(**{"database": f"sqlite:///{tmp_path}/db", **flags}))

    monkeypatch.setattr(server.logs, "configure", lambda level: None)
    monkeypatch.setattr(server.signal, "signal", lambda number, handler: None)
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(CannotStart, match="another --host or --port"),
    ):
        run(port=taken.getsockname()[1])
    with pytest.raises(CannotStart, match="cannot be opened: unable to open"):
        run(port=0, database=f"sqlite:///{tmp_path}/no/such/folder")
    with pytest.raises(CannotStart, match="no spaces") as raised:
        run(api_key="two words")
    assert "two words" not in str(raised.value)
    monkeypatch.setenv("CUTWISE_MAX_NODES", "many")
    with pytest.raises(CannotStart, match="max_nodes"):
        run()


def test_a_child_that_reads_a_file_imports_nothing_slow():
    slow = {"cutwise.session", "fastapi", "numba", "sqlalchemy"}
    code = f"import sys, cutwise_service.runtime.jobs; sys.exit(bool({slow} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
