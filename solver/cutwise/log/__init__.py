"""Events, where they are kept, and the state and the books that they add up to."""

from cutwise.log.events import Event, GraphSet, Predicted, decode, encode
from cutwise.log.journal import Journal

__all__ = ["Event", "GraphSet", "Journal", "Predicted", "decode", "encode"]
