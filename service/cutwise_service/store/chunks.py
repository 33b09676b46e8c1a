"""Long byte strings as rows of a few megabytes, since both databases limit a value's size."""

from sqlalchemy import Connection, Table, select

from cutwise_service.store.database import Database

CHUNK_BYTES = 4 << 20


def write(connection: Connection, table: Table, owner: str, data: bytes) -> None:
    for part, start in enumerate(range(0, len(data), CHUNK_BYTES)):
        row = {"owner": owner, "part": part, "data": data[start : start + CHUNK_BYTES]}
        connection.execute(table.insert(), row)


def read(database: Database, table: Table, owner: str) -> bytes:
    """Empty if there is none. It is one query, so it never mixes the chunks of two writes."""
    query = select(table.c.data).where(table.c.owner == owner).order_by(table.c.part)
    return b"".join(row.data for row in database.rows(query))
