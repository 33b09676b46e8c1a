"""Large graphs are stored in the form that is mapped, which earlier releases take for damage.

No table changes. Those releases do not know this revision, and so ask for an upgrade.
"""

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    pass
