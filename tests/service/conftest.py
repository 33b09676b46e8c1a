import os
from contextlib import ExitStack

import pytest

from tests.service import pgbouncer as pooler
from tests.service import postgres as postgresql

# libpq reads these, and they could lead a test to a server that is not its own.
for name in [name for name in os.environ if name.startswith("PG")]:
    del os.environ[name]


@pytest.fixture(scope="session")
def postgres():
    if postgresql.programs() is None:
        pytest.skip(postgresql.MISSING)
    with postgresql.Postgres(fsync=False) as cluster:
        yield cluster


@pytest.fixture(scope="session")
def pgbouncer(postgres):
    if pooler.PROGRAM is None:
        pytest.skip(pooler.MISSING)
    with pooler.PgBouncer(postgres) as running:
        yield running


@pytest.fixture(params=["postgres", "pgbouncer"])
def remote_database(request):
    """The URL of an empty PostgreSQL schema, directly and then through the pooler."""
    return request.getfixturevalue(request.param).new_schema()


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, tmp_path):
    """The URL of an empty database, of each kind in turn."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/cutwise.db"
    return request.getfixturevalue("postgres").new_schema()


@pytest.fixture
def start(tmp_path):
    """Starts an app in this process with the settings given, and gives a client for it."""
    from fastapi.testclient import TestClient

    from cutwise_service.app import create_app
    from cutwise_service.settings import ServerSettings

    def started(**settings):
        settings = {"database": f"sqlite:///{tmp_path}/cutwise.db", "api_key": None, **settings}
        client = TestClient(create_app(ServerSettings(**settings)), "http://localhost")
        return clients.enter_context(client)

    with ExitStack() as clients:
        yield started


@pytest.fixture
def client(start):
    return start()
