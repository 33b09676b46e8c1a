"""A PostgreSQL server of the tests' own, in a temporary folder and on a free loopback port."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg

MISSING = "PostgreSQL is not installed (on Debian: apt-get install postgresql)"


def programs():
    """The folder of the server's programs, or None."""
    if on_path := shutil.which("initdb"):
        return Path(on_path).resolve().parent
    installed = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    return max((path.parent for path in installed), default=None)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Postgres:
    """Without `fsync` it is quicker, and still loses nothing unless the machine itself fails."""

    def __init__(self, fsync=True):
        self._fsync = fsync

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="cutwise-postgres-"))
        self.port = free_port()
        self.password = secrets.token_hex(8)
        (self.folder / "password").write_text(self.password)
        self.user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        if self.user:
            for path in (self.folder, self.folder / "password"):
                shutil.chown(path, self.user)
        options = "--username=cutwise --pwfile=password --auth=scram-sha-256 -E UTF8 --locale=C"
        self._run("initdb", "--no-sync", *options.split())
        self.start()
        return self

    def __exit__(self, *_):
        if (self.folder / "data" / "postmaster.pid").exists():
            self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        options = f"-p {self.port} -c listen_addresses=127.0.0.1 -k {self.folder}"
        options += "" if self._fsync else " -c fsync=off"
        self._run("pg_ctl", "start", "--wait", "--log=log", "-o", options)

    def stop(self, mode="immediate"):
        """By default as in a crash, from which the next start has to recover."""
        self._run("pg_ctl", "stop", "--wait", f"--mode={mode}")

    def new_database(self, options=""):
        """The URL of an empty database."""
        name = f"test_{secrets.token_hex(4)}"
        self.execute(f"CREATE DATABASE {name} {options}")
        return f"postgresql://cutwise:{self.password}@127.0.0.1:{self.port}/{name}"

    def new_schema(self):
        """The URL of a new user with an empty schema, which is much quicker to make."""
        name = f"test_{secrets.token_hex(4)}"
        self.execute(
            f"CREATE USER {name} PASSWORD '{self.password}'; CREATE SCHEMA AUTHORIZATION {name}"
        )
        return f"postgresql://{name}:{self.password}@127.0.0.1:{self.port}/postgres"

    def connect(self):
        """A connection of the superuser's."""
        url = f"postgresql://cutwise:{self.password}@127.0.0.1:{self.port}/postgres"
        return psycopg.connect(url, autocommit=True)

    def execute(self, statements):
        """The rows of the first statement, if it gives any."""
        with self.connect() as connection:
            cursor = connection.execute(statements)
            return cursor.fetchall() if cursor.description else None

    def _run(self, program, *arguments):
        done = subprocess.run(
            [programs() / program, "--pgdata=data", *arguments],
            cwd=self.folder,
            user=self.user,
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise RuntimeError(f"{program} failed:\n{done.stdout}{done.stderr}")
