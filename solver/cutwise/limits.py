"""How much input is accepted."""

from dataclasses import dataclass

from cutwise.errors import LimitExceeded

# Up to this size, a file may pack as well as it likes.
_HARMLESS_BYTES = 32 << 20
_BYTES_PER_NODE = 100


@dataclass(frozen=True)
class Limits:
    """Upper limits on a graph and on the file that it comes from."""

    max_nodes: int = 20_000_000
    max_edges: int = 200_000_000
    max_id_length: int = 4096
    max_unpacked_bytes: int = 8 << 30
    max_nesting: int = 64
    max_unpack_ratio: int = 300
    max_columns: int = 5000
    max_attribute_bytes: int = 8 << 30
    max_relations: int = 32

    def check(self, name: str, found: int, what: str) -> None:
        """Refuse `found` of `what` (such as "nodes") if that is past the limit `name`."""
        limit = getattr(self, name)
        if found > limit:
            raise LimitExceeded(
                f"The input has {found:,} {what}, past the limit {name} of {limit:,}. "
                "Send less, or raise that limit.",
                limit=name,
            )

    def check_unpacked(self, size: int, packed: int) -> None:
        """Refuse a file of `packed` bytes that has grown to `size`, if that is too much."""
        self.check("max_unpacked_bytes", size, "bytes or more when unpacked")
        if size > _HARMLESS_BYTES:
            self.check("max_unpack_ratio", size // packed, "bytes or more for each packed byte")

    def check_declared(self, nodes: int, packed: int) -> None:
        """Refuse a file of `packed` bytes that declares far more nodes than it could describe."""
        self.check("max_nodes", nodes, "nodes")
        if (size := nodes * _BYTES_PER_NODE) > _HARMLESS_BYTES:
            what = f"bytes of memory for each of its own, to hold the {nodes:,} nodes it declares"
            self.check("max_unpack_ratio", size // packed, what)


DEFAULT_LIMITS = Limits()
