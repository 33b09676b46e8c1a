"""Fitted models, so that restarts and replicas need not fit them again."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    owner = sa.ForeignKey("sessions.id", ondelete="CASCADE")
    op.create_table(
        "fits",
        sa.Column("session", sa.String(32), owner, primary_key=True),
        sa.Column("key", sa.String(64), primary_key=True),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )
    if op.get_bind().dialect.name == "postgresql":
        # ANALYZE would copy values into pg_statistic, where an erasure does not reach them.
        op.execute("ALTER TABLE fits ALTER COLUMN data SET STATISTICS 0")
