"""The tables as the latest migration leaves them.

Text that a user chose is only ever stored inside JSON, as PostgreSQL's text cannot hold a NUL.
A key's name, which must be printable, is the exception.
"""

import re

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    Text,
    false,
    select,
)

ID = re.compile(r"[0-9a-z]{1,32}")

# SQLite counts up only in a column that is declared INTEGER.
_SERIAL = BigInteger().with_variant(Integer, "sqlite")

metadata = MetaData()

graphs = Table(
    "graphs",
    metadata,
    Column("serial", _SERIAL, primary_key=True),
    Column("id", String(32), nullable=False, unique=True),
    Column("summary", Text, nullable=False),
    # A deleted graph, of which only the ids are left that the logs of its former sessions name.
    Column("hollow", Boolean, key="tombstone", nullable=False, server_default=false()),
    sqlite_autoincrement=True,
)

# The summary of a graph whose chunks are being written or deleted. Nothing may see such a graph.
HIDDEN = ""
WHOLE = graphs.c.summary != HIDDEN
SHOWN = WHOLE & ~graphs.c.tombstone

graph_chunks = Table(
    "graph_chunks",
    metadata,
    Column("owner", ForeignKey("graphs.id", ondelete="CASCADE"), primary_key=True),
    Column("part", Integer, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

sessions = Table(
    "sessions",
    metadata,
    Column("serial", _SERIAL, primary_key=True),
    Column("id", String(32), nullable=False, unique=True),
    Column("created", Double, nullable=False),
    Column("settings", Text, nullable=False),
    Column("reserved_by", String(32)),
    Column("reserved_until", Double),
    # The number of the last erasure's event. What was read of the log before that is void.
    Column("erased_at", BigInteger, nullable=False, server_default="0"),
    sqlite_autoincrement=True,
)

events = Table(
    "events",
    metadata,
    Column("session", ForeignKey("sessions.id", ondelete="CASCADE"), primary_key=True),
    Column("number", BigInteger, primary_key=True),
    Column("body", Text, nullable=False),
    sqlite_with_rowid=False,
)

# A row for each event that names a graph, so that the database itself refuses to delete it.
graph_uses = Table(
    "graph_uses",
    metadata,
    Column("session", ForeignKey("sessions.id", ondelete="CASCADE"), primary_key=True),
    Column("number", BigInteger, primary_key=True),
    Column("graph", ForeignKey("graphs.id"), nullable=False, index=True),
)

# A tombstone whose last session is gone.
SPARE = graphs.c.tombstone & graphs.c.id.not_in(select(graph_uses.c.graph))

snapshot_chunks = Table(
    "snapshot_chunks",
    metadata,
    Column("owner", ForeignKey("sessions.id", ondelete="CASCADE"), primary_key=True),
    Column("part", Integer, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

# Fitted models, each under a digest of all that it was fitted to.
fits = Table(
    "fits",
    metadata,
    Column("session", ForeignKey("sessions.id", ondelete="CASCADE"), primary_key=True),
    Column("key", String(64), primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

# A revoked key keeps its row, so that a server that has had keys never goes back to needing none.
named_keys = Table(
    "named_keys",
    metadata,
    Column("name", String(64), primary_key=True),
    Column("role", String(16), nullable=False),
    Column("digest", String(64), nullable=False),
    Column("created", Double, nullable=False),
    Column("revoked", Double),
)
