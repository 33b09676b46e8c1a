"""How much input is accepted."""

from dataclasses import dataclass

from cutwise.errors import LimitExceeded


@dataclass(frozen=True)
class Limits:
    """Upper limits on a graph and on the file that it comes from."""

    max_nodes: int = 20_000_000
    max_edges: int = 200_000_000
    max_id_length: int = 4096
    max_unpacked_bytes: int = 8 << 30
    max_nesting: int = 64

    def check(self, name: str, found: int, what: str) -> None:
        """Refuse `found` of `what` (such as "nodes") if that is past the limit `name`."""
        limit = getattr(self, name)
        if found > limit:
            raise LimitExceeded(
                f"The input has {found:,} {what}, past the limit {name} of {limit:,}. "
                "Send less, or raise that limit."
            )


DEFAULT_LIMITS = Limits()
