"""Online node classification with a regret guarantee."""

from cutwise.adapters.networkx import classify_nodes
from cutwise.errors import (
    Conflict,
    CutwiseError,
    InvalidInput,
    LimitExceeded,
    SolveFailed,
    UnknownNode,
)
from cutwise.graph import Graph
from cutwise.programs import Programs
from cutwise.readers import graph_from_file
from cutwise.session import Session

Graph.read = staticmethod(graph_from_file)

__all__ = [
    "Conflict",
    "CutwiseError",
    "Graph",
    "InvalidInput",
    "LimitExceeded",
    "Programs",
    "Session",
    "SolveFailed",
    "UnknownNode",
    "classify_nodes",
]
