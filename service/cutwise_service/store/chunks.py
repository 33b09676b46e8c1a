"""Long byte strings as rows of a few megabytes, since both databases limit a value's size.

Each chunk is written or deleted in a step of its own, for `Database.in_steps`.
"""

from functools import partial

from sqlalchemy import ColumnElement, Connection, Table, select

from cutwise_service.store.database import Database, Step, step
from cutwise_service.store.packing import Data

CHUNK_BYTES = 4 << 20


def writes(table: Table, owner: str, data: Data) -> list[Step]:
    """Steps that put `data` in the place of the chunks that `owner` has."""
    starts = range(0, len(data), CHUNK_BYTES)

    def write(part: int, connection: Connection) -> None:
        replaced = table.c.part >= part if part == len(starts) - 1 else table.c.part == part
        connection.execute(table.delete().where(table.c.owner == owner, replaced))
        chunk = data[starts[part] : starts[part] + CHUNK_BYTES]
        connection.execute(table.insert(), {"owner": owner, "part": part, "data": chunk})

    return [partial(write, part) for part in range(len(starts))]


def deletions(database: Database, table: Table, owner: str) -> list[Step]:
    """The last goes first, as SQLite moves the pages at the file's end into any hole."""
    own = table.c.owner == owner
    parts = database.rows(select(table.c.part).where(own).order_by(table.c.part.desc()))
    return [step(table.delete().where(own, table.c.part == part)) for (part,) in parts]


def read(database: Database, table: Table, owner: str, *only_if: ColumnElement[bool]) -> bytes:
    """Empty if there is none. It is one query, so it sees the chunks of one moment."""
    query = select(table.c.data).where(table.c.owner == owner, *only_if).order_by(table.c.part)
    return b"".join(row.data for row in database.rows(query))
