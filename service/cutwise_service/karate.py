"""The built-in graph: Zachary's karate club, with the weights and clubs that NetworkX gives it."""

import hashlib
from functools import cache

import networkx as nx

from cutwise import Graph

ID = "karate"
NAME = "Zachary's karate club"
CLASSES = ("Mr. Hi", "Officer")


@cache
def graph() -> Graph:
    built = Graph.from_networkx(nx.karate_club_graph())
    return Graph(built.ids, built.pairs(), id=ID)


def labels() -> list[tuple[str, str]]:
    """Each member's club, shuffled in a way that no release of Python or NumPy changes."""
    rows = [(str(node), club) for node, club in nx.karate_club_graph().nodes(data="club")]
    return sorted(rows, key=lambda row: hashlib.sha256(row[0].encode()).digest())
