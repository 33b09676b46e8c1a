"""Online node classification with a regret guarantee."""

from cutwise.classify import classify_nodes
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
from cutwise.session import Session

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
