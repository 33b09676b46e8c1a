import pytest


@pytest.fixture(params=["sqlite", "postgres", "pgbouncer"])
def database(request, tmp_path):
    """The store's tests also go through a pooler."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/cutwise.db"
    return request.getfixturevalue(request.param).new_schema()
