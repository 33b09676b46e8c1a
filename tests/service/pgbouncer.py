"""A PgBouncer of the tests' own, in transaction mode and with SCRAM, before their PostgreSQL."""

import shutil
import subprocess
import time

from tests.service.postgres import free_port

PROGRAM = shutil.which("pgbouncer") or shutil.which("/usr/sbin/pgbouncer")
MISSING = "PgBouncer is not installed (on Debian: apt-get install pgbouncer)"

_SETTINGS = """
[databases]
* = host=127.0.0.1 port={behind} auth_user=cutwise
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = scram-sha-256
auth_file = pgbouncer.users
pool_mode = transaction
default_pool_size = {backends}
server_round_robin = 1
server_idle_timeout = 3
"""


class PgBouncer:
    """Each user gets a few backends, and each transaction the one that has been idle longest."""

    BACKENDS = 3

    def __init__(self, postgres):
        self._postgres = postgres

    def __enter__(self):
        behind, self.port = self._postgres, free_port()
        settings = _SETTINGS.format(behind=behind.port, port=self.port, backends=self.BACKENDS)
        (behind.folder / "pgbouncer.ini").write_text(settings)
        (behind.folder / "pgbouncer.users").write_text(f'"cutwise" "{behind.password}"\n')
        log = behind.folder / "pgbouncer.log"
        with log.open("w") as file:
            self._process = subprocess.Popen(
                [PROGRAM, "pgbouncer.ini"], cwd=behind.folder, user=behind.user, stderr=file
            )
        while "process up" not in log.read_text():
            if self._process.poll() is not None:
                raise RuntimeError(f"PgBouncer did not start:\n{log.read_text()}")
            time.sleep(0.01)
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()

    def new_schema(self):
        return self._postgres.new_schema().replace(f":{self._postgres.port}/", f":{self.port}/")
