"""One known label's part in a node's probabilities."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Influence:
    """A known label that the walks from a node reached. Nodes and classes are indices."""

    node: int
    label: int
    share: float  # of the weight of all the labels reached
    supports: bool  # False if it arrives over an odd number of negative edges
    path: tuple[int, ...]  # along edges, from the node asked about to `node`
