"""A stored graph together with what one session has added to it."""

from cutwise.live.graph import LiveGraph, Version, places_without
from cutwise.live.rows import ROW
from cutwise.live.snapshot import GraphSnapshot
from cutwise.live.tombstone import tombstone_of

__all__ = ["ROW", "GraphSnapshot", "LiveGraph", "Version", "places_without", "tombstone_of"]
