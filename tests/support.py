"""Graphs and files that many tests use."""

import os
from pathlib import Path

import numpy as np
import pytest

from cutwise import Graph

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("CUTWISE_DATA", ROOT.parent / "shared" / "data"))

SIX_K = 2.5
SIX_EDGES = [
    (0, 1, 1.0),
    (1, 2, 0.8),
    (0, 2, 0.5),
    (2, 3, -0.7),
    (3, 4, 1.0),
    (4, 5, 0.6),
    (3, 5, 0.9),
    (1, 4, 0.2),
]


def six():
    """The signed six-node graph whose values are known by enumeration."""
    return Graph.from_edges(SIX_EDGES)


def data_file(relative):
    """A public data file, which is not part of the project; skips the test without it."""
    if not (DATA / relative).exists():
        pytest.skip("needs the public data sets: set CUTWISE_DATA to their folder")
    return DATA / relative


def real_graph(name):
    """A public graph and its (node, label) rows."""
    edges, labels = (
        [
            line.split(",")
            for line in data_file(f"graphs/{name}/{file}").read_text().splitlines()[1:]
        ]
        for file in ("edges.csv", "labels.csv")
    )
    graph = Graph.from_edges([(u, v, *map(float, weight)) for u, v, *weight in edges])
    return graph, [(node, label) for node, label in labels]


def planted(n, classes=2, degree=8, mixing=0.1, seed=0):
    """A random graph in which all but a share `mixing` of the edges stay within a class."""
    rng = np.random.default_rng(seed)
    sources = rng.integers(n, size=n * degree // 2)
    targets = rng.integers(n // classes, size=len(sources)) * classes + sources % classes
    across = rng.random(len(sources)) < mixing
    targets[across] = rng.integers(n, size=across.sum())
    graph = Graph.from_edges(list(zip(sources, targets, strict=True)), nodes=range(n))
    return graph, [(str(node), f"c{node % classes}") for node in rng.permutation(n)]
