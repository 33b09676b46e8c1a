"""What `--database` takes, how it verifies a server, and what it never prints."""

import shutil
import socket
import ssl
import subprocess
import traceback
from contextlib import closing
from urllib.parse import quote, urlsplit

import pytest
from sqlalchemy import text

from cutwise_service.errors import CannotStart
from cutwise_service.runtime.service import Service
from cutwise_service.settings import ServerSettings
from cutwise_service.store.database import Database, DatabaseFailed
from tests.service import postgres as postgresql


@pytest.fixture(autouse=True)
def own_files(tmp_path, monkeypatch):
    """libpq looks for passwords and certificates in the home folder."""
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
        monkeypatch.setenv(name, "")  # so that it is put back
        monkeypatch.delenv(name)


def ask(address, query="SELECT current_user"):
    with closing(Database(address)) as database:
        return database.rows(text(query))[0][0]


def refused(address):
    with pytest.raises(DatabaseFailed) as raised:
        ask(address)
    return raised.value.reason


@pytest.fixture
def login(postgres):
    user = urlsplit(postgres.new_schema()).username
    server = {"word": postgres.password, "port": postgres.port, "folder": postgres.folder}
    with socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))
        yield {"user": user, "dead": dead.getsockname()[1], **server}


@pytest.mark.parametrize(
    "address",
    [
        "postgres://{user}:{word}@127.0.0.1:{port}/postgres?connect_timeout=5&keepalives=1",
        "postgresql+pg8000://{user}:{word}@127.0.0.1:{port}/postgres?application_name=a b",
        "postgresql://{user}:{word}@localhost:{port}/postgres?host={folder}",
        "postgresql://{user}:{word}@:{port}/postgres?host={folder}&application_name=me@work",
        "postgresql://{user}:{word}@127.0.0.1:{dead},127.0.0.1:{port}/postgres",
        "postgresql://127.0.0.1:{port}/postgres?user={user}&password={word}&sslmode=allow",
        "postgresql://{user}:{word}@127.0.0.1:{port}/postgres?options=-c%20work_mem%3D8MB",
        "host=127.0.0.1 port={port} dbname=postgres user={user} password='{word}'",
    ],
)
def test_addresses_that_psql_or_an_earlier_release_took(login, address):
    assert ask(address.format(**login)) == login["user"]


def test_variables_and_files_fill_in_the_rest(login, monkeypatch, tmp_path):
    variables = {"HOST": "127.0.0.1", "PORT": login["port"], "USER": login["user"]}
    for name, value in (variables | {"DATABASE": "postgres"}).items():
        monkeypatch.setenv(f"PG{name}", str(value))
    assert "no password supplied" in refused("postgresql://")
    with monkeypatch.context() as patch:
        patch.setenv("PGPASSWORD", login["word"])
        patch.setenv("PGCLIENTENCODING", "LATIN1")
        assert (
            ask("postgresql://", "SELECT '𝄞' || current_setting('application_name')") == "𝄞cutwise"
        )
    (tmp_path / ".pgpass").write_text(f"*:*:*:*:{login['word']}\n")
    (tmp_path / ".pgpass").chmod(0o600)
    assert ask("postgresql://") == login["user"]
    (tmp_path / ".pg_service.conf").write_text("[main]\nuser=cutwise\n")
    assert ask("service=main") == "cutwise"


@pytest.mark.parametrize("word", ["a@b", "a/b+c=", "1/b@c", "a?b#c", "100% a:b", "@é[]&"])
@pytest.mark.parametrize("written", [str, lambda word: quote(word, safe="")], ids=["raw", "quoted"])
def test_a_password_may_hold_any_sign(postgres, login, word, written):
    postgres.execute(f"ALTER USER {login['user']} PASSWORD '{word}'")
    url = f"postgresql://{login['user']}:{written(word)}@127.0.0.1:{postgres.port}/postgres"
    assert ask(url) == login["user"]
    assert str(Database(url)) == (
        f"PostgreSQL host=127.0.0.1 port={postgres.port} dbname=postgres user={login['user']}"
    )


@pytest.mark.parametrize(
    "address",
    [
        *(
            f"postgresql://me:hush{sign}psst@localhost/postgres"
            for sign in [
                *"@/?#%: &\n\udcff",
                "%40",
                "%ff",
                "@x/",
                "/@",
                "@x?",
                "?host=",
                "@[",
                "@x,",
            ]
        ),
        "postgresql://me:hush/postgres",
        "postgresql://me:hush%40localhost/postgres",
        "postgresql://me%3Ahush@localhost/postgres",
        "postgresql://me:hush@[localhost/postgres",
        "postgresql://localhost/postgres?password=hush&psst",
        "postgresql://localhost/postgres?password=hush&psst=1",
        "postgresql://localhost/postgres?password=hush%psst",
        "postgresql://localhost/postgres&password=hush",
        "postgresql://localhost/postgres?user=me&password=hush@psst&sslpassword=hush",
        "postgresql:/me:hush@localhost/postgres",
        "jdbc:postgresql://localhost/postgres?password=hush",
        "me:hush@localhost",
        "user=me password=hush psst",
        "user=me password='hush psst",
        "user=me password='hush psst'",
        "user= password=hush",
        "host=localhost;password=hush",
        "dbname=postgresql://me:hush@localhost/postgres",
        "mysql://me:hush@psst@localhost/x",
        "sqlite://me:hush@psst@/x",
    ],
    ids=ascii,
)
def test_no_part_of_a_password_is_shown(postgres, monkeypatch, caplog, address):
    # Whatever is taken for the host, no name is looked up and only this server is called.
    monkeypatch.setenv("PGHOSTADDR", ",".join(["127.0.0.1"] * (1 + address.count(","))))
    monkeypatch.setenv("PGPORT", str(postgres.port))
    caplog.set_level("DEBUG", "cutwise_service")
    with pytest.raises(CannotStart) as raised:
        Service(ServerSettings.model_construct(database=address))
    said = "".join(traceback.format_exception(raised.value))
    said += str([vars(record) for record in caplog.records])
    assert "hush" not in said
    assert "psst" not in said


@pytest.mark.parametrize(
    ("address", "words"),
    [
        ("cutwise.db", "not given as a URL"),
        ("sqlite://", "in memory"),
        ("sqlite://cutwise.db", "three slashes"),
        ("mysql://me:hush@localhost/x", "mysql"),
        ("postgresql://me:hush@localhost/x?colour=red", '"colour"'),
    ],
)
def test_an_unusable_address_is_explained(address, words):
    with pytest.raises(CannotStart, match=words):
        Database(address)


def test_what_a_server_lacks_is_explained(postgres):
    url = postgres.new_schema()
    assert "does not support SSL" in refused(f"{url}?sslmode=require")
    assert "sometimes" in refused(f"{url}?sslmode=sometimes")
    assert "password authentication failed" in refused(url.replace("@", "x@"))
    with pytest.raises(CannotStart, match="UTF8"):
        ask(postgres.new_database("ENCODING 'LATIN1' TEMPLATE template0"))


@pytest.fixture(scope="module")
def tls():
    """A server with the certificate `right.crt`, for localhost; `wrong.crt` is another's."""
    if postgresql.programs() is None or shutil.which("openssl") is None:
        pytest.skip("needs PostgreSQL and openssl")
    with postgresql.Postgres(fsync=False) as cluster:
        for name in ("right", "wrong"):
            command = (
                "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes "
                f"-subj /CN=localhost -keyout {name}.key -out {name}.crt"
            )
            options = {"cwd": cluster.folder, "user": cluster.user, "capture_output": True}
            subprocess.run(command.split(), check=True, **options)
        with (cluster.folder / "data" / "postgresql.conf").open("a") as file:
            file.write("ssl=on\nssl_cert_file='../right.crt'\nssl_key_file='../right.key'\n")
        cluster.stop("fast")
        cluster.start()
        yield cluster


@pytest.mark.parametrize(
    ("host", "query", "variables", "refusal"),
    [
        ("localhost", "", {}, None),
        ("localhost", "sslmode=require", {}, None),
        ("localhost", "sslmode=require&sslrootcert=right.crt", {}, None),
        ("localhost", "sslmode=require&sslrootcert=wrong.crt", {}, "verify failed"),
        ("localhost", "sslmode=require&sslrootcert=missing.crt", {}, "does not exist"),
        ("localhost", "sslmode=verify-full&sslrootcert=right.crt", {}, None),
        ("elsewhere", "sslmode=verify-full&sslrootcert=right.crt", {}, "does not match"),
        ("elsewhere", "sslmode=verify-ca&sslrootcert=right.crt", {}, None),
        ("localhost", "sslmode=verify-full", {}, "verify failed"),
        ("localhost", "sslmode=verify-full", {"SSL_CERT_FILE": "right.crt"}, None),
        ("elsewhere", "sslmode=verify-ca", {"SSL_CERT_FILE": "wrong.crt"}, "verify failed"),
        ("elsewhere", "sslmode=verify-ca", {"SSL_CERT_FILE": "right.crt"}, None),
        ("localhost", "sslrootcert=system", {}, "verify failed"),
        ("localhost", "sslrootcert=system", {"SSL_CERT_FILE": "right.crt"}, None),
        ("elsewhere", "sslrootcert=system", {"SSL_CERT_FILE": "right.crt"}, "does not match"),
        ("localhost", "", {"PGSSLMODE": "verify-full"}, "verify failed"),
        ("localhost", "", {"PGSSLMODE": "verify-full", "PGSSLROOTCERT": "right.crt"}, None),
    ],
)
def test_a_server_is_verified_as_asked(tls, monkeypatch, host, query, variables, refusal):
    monkeypatch.chdir(tls.folder)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    url = (
        f"postgresql://cutwise:{tls.password}@{host}:{tls.port}/postgres?hostaddr=127.0.0.1&{query}"
    )
    if refusal:
        assert refusal in refused(url)
    else:
        assert ask(url, "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()")


def test_the_systems_authorities_are_those_that_python_trusts(tls, monkeypatch):
    paths = ssl.get_default_verify_paths()._replace(cafile=str(tls.folder / "right.crt"))
    monkeypatch.setattr(ssl, "get_default_verify_paths", lambda: paths)
    login = f"user=cutwise password={tls.password} dbname=postgres"
    where = f"host=localhost hostaddr=127.0.0.1 port={tls.port}"
    assert ask(f"{login} {where} sslrootcert=system") == "cutwise"


def test_of_several_hosts_the_one_that_takes_writes_is_chosen(postgres, login, tls):
    tls.execute(f"CREATE USER {login['user']} PASSWORD '{postgres.password}'")
    tls.execute(f"ALTER USER {login['user']} SET default_transaction_read_only = on")
    hosts = f"127.0.0.1:{tls.port},127.0.0.1:{postgres.port}"
    url = f"postgresql://{login['user']}:{postgres.password}@{hosts}/postgres"
    assert ask(url, "SELECT inet_server_port()") == postgres.port
    assert ask(f"{url}?target_session_attrs=any", "SELECT inet_server_port()") == tls.port
