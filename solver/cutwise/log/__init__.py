"""Events, where they are kept, and the state and the books that they add up to."""

from cutwise.log.events import (
    Added,
    Charted,
    CheckDrawn,
    Corrected,
    Event,
    Folded,
    Frozen,
    GraphSet,
    Predicted,
    decode,
    encode,
)
from cutwise.log.journal import Journal

__all__ = [
    "Added",
    "Charted",
    "CheckDrawn",
    "Corrected",
    "Event",
    "Folded",
    "Frozen",
    "GraphSet",
    "Journal",
    "Predicted",
    "decode",
    "encode",
]
