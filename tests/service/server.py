"""A real server in a process of its own, on a free loopback port.

    with running() as server:                  # a temporary SQLite database
        server.client.get("/healthz")          # or any client, on server.url

Keywords are the server's settings: `running(api_key="secret", max_nodes=10)`.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import httpx

SERVE = [
    sys.executable,
    "-c",
    "import typer; from cutwise_service.cli.serve import serve; typer.run(serve)",
]
START_SECONDS = 300  # the first start compiles the kernels


def environment(**settings):
    """This process's variables, with `settings` as the only ones of Cutwise."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("CUTWISE_")}
    given = {f"CUTWISE_{name.upper()}": str(value) for name, value in settings.items()}
    return {"OPENBLAS_NUM_THREADS": "1", **kept, **given}


class Server:
    """Keeps its log, and by default its database, in `folder`. It can be started again."""

    def __init__(self, folder, **settings):
        self.settings = {"database": f"sqlite:///{folder}/cutwise.db", "port": 0, **settings}
        handle, name = tempfile.mkstemp(".log", "server-", folder)
        os.close(handle)
        self.log = Path(name)
        self.process = self.client = self.url = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()

    def start(self):
        self.launch()
        return self.wait_until_ready()

    def launch(self):
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                SERVE, env=environment(**self.settings), stdout=log, stderr=log
            )

    def wait_until_ready(self):
        deadline = time.monotonic() + START_SECONDS
        while not (urls := [entry["url"] for entry in self.entries() if "url" in entry]):
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                raise RuntimeError(f"The server did not start:\n{self.log.read_text()}")
            time.sleep(0.02)
        self.url = urls[0]
        self.client = self.new_client()
        self.client.get("/healthz").raise_for_status()
        return self

    def new_client(self):
        key = self.settings.get("api_key")
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        # Plain HTTP needs no certificates, and loading them is most of a client's cost.
        return httpx.Client(
            base_url=self.url, headers=headers, timeout=600, trust_env=False, verify=False
        )

    def entries(self):
        """The complete JSON lines of the log since the last start."""
        lines = self.log.read_text().split("\n")[:-1]
        return [json.loads(line) for line in lines if line.startswith("{")]

    def stop(self):
        """SIGTERM, and wait for the end."""
        self._end(signal.SIGTERM)

    def kill(self):
        self._end(signal.SIGKILL)

    def _end(self, number):
        if self.process is not None:
            self.process.send_signal(number)
            self.process.wait()
        if self.client is not None:
            self.client.close()


@contextmanager
def running(**settings):
    with tempfile.TemporaryDirectory() as folder, Server(folder, **settings) as server:
        yield server
