"""`cutwise keys`."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from cutwise_service.cli.serve import DatabaseUrl

if TYPE_CHECKING:
    from cutwise_service.store.keys import KeyStore

keys = typer.Typer(no_args_is_help=True, help="Make, list and revoke a server's named keys.")
# Typer's own error would quote stray arguments, though they may hold a password.
_EXTRA = {"allow_extra_args": True}

Name = Annotated[str, typer.Argument(help="Whose key it is.")]


class Role(StrEnum):
    read = "read"
    review = "review"
    admin = "admin"


@keys.command(context_settings=_EXTRA)
def add(
    context: typer.Context,
    name: Name,
    role: Annotated[Role, typer.Option(help="What it may do.")],
    database: DatabaseUrl = None,
) -> None:
    """Print a new key, once. From the first one on, every request needs a key."""
    with _store(context, database) as store:
        typer.echo(store.add(name, role.value))
    _wait_for_replicas()


@keys.command(context_settings=_EXTRA)
def revoke(context: typer.Context, name: Name, database: DatabaseUrl = None) -> None:
    """End a key. When this returns, no replica takes it any more."""
    with _store(context, database) as store:
        store.revoke(name)
    _wait_for_replicas()


@keys.command("list", context_settings=_EXTRA)
def list_keys(context: typer.Context, database: DatabaseUrl = None) -> None:
    """Print each key's name, role and dates (UTC), with tabs between."""
    with _store(context, database) as store:
        for key in store.all():
            ended = "in force" if key.revoked is None else f"revoked {_day(key.revoked)}"
            typer.echo(f"{key.name}\t{key.role}\tmade {_day(key.created)}\t{ended}")


@contextmanager
def _store(context: typer.Context, address: str | None) -> Iterator[KeyStore]:
    if context.args:
        raise typer.BadParameter("Too many arguments. Put what has spaces in quotes.")

    from cutwise import CutwiseError
    from cutwise_service.runtime.service import open_database
    from cutwise_service.server import read_settings
    from cutwise_service.store.keys import KeyStore

    try:
        with closing(open_database(read_settings(database=address), starting=False)) as database:
            typer.echo(f"Database: {database}", err=True)
            yield KeyStore(database)
    except CutwiseError as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(1) from None


def _wait_for_replicas() -> None:
    from cutwise_service.runtime.keyring import FRESH_SECONDS

    time.sleep(FRESH_SECONDS)


def _day(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.gmtime(seconds))
