"""Graphs, sessions, their events and snapshots."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    serial = sa.BigInteger().with_variant(sa.Integer, "sqlite")
    op.create_table(
        "graphs",
        sa.Column("serial", serial, primary_key=True),
        sa.Column("id", sa.String(32), nullable=False, unique=True),
        sa.Column("summary", sa.Text, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "sessions",
        sa.Column("serial", serial, primary_key=True),
        sa.Column("id", sa.String(32), nullable=False, unique=True),
        sa.Column("created", sa.Double, nullable=False),
        sa.Column("settings", sa.Text, nullable=False),
        sa.Column("reserved_by", sa.String(32)),
        sa.Column("reserved_until", sa.Double),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "events",
        _owner("session", "sessions"),
        sa.Column("number", sa.BigInteger, primary_key=True),
        sa.Column("body", sa.Text, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "graph_uses",
        _owner("session", "sessions"),
        sa.Column("number", sa.BigInteger, primary_key=True),
        sa.Column("graph", sa.String(32), sa.ForeignKey("graphs.id"), nullable=False, index=True),
    )
    for name, owners in (("graph_chunks", "graphs"), ("snapshot_chunks", "sessions")):
        op.create_table(
            name,
            _owner("owner", owners),
            sa.Column("part", sa.Integer, primary_key=True),
            sa.Column("data", sa.LargeBinary, nullable=False),
        )


def _owner(name: str, table: str) -> sa.Column[str]:
    reference = sa.ForeignKey(f"{table}.id", ondelete="CASCADE")
    return sa.Column(name, sa.String(32), reference, primary_key=True)
