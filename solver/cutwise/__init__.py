"""Online node classification with a regret guarantee."""

from cutwise.graph import Graph

__all__ = ["Graph"]
