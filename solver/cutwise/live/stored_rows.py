"""A stored graph's edges as rows again, so that a live graph can let some of them expire."""

import numpy as np
from scipy import sparse

from cutwise.graph import Graph
from cutwise.graph.timed import TimedRows, timed_rows
from cutwise.live.rows import CANCELLED


def untimed_rows(graph: Graph, timed: TimedRows) -> TimedRows:
    """What some pairs weigh beyond `timed`, which has all their timed rows. The times are NaN."""
    if not len(timed):
        return timed
    directed, sources, targets = graph.relations.directed, timed["source"], timed["target"]
    ends = np.r_[sources, targets], np.r_[targets, sources]
    shape, found = (len(graph),) * 2, []
    pairs = sparse.csr_array((np.ones(2 * len(timed), bool), ends), shape)
    u, v = (pairs if directed else sparse.triu(pairs)).nonzero()
    for kind, matrix in enumerate(graph.relations.by_kind.values() or [graph.adjacency()]):
        weights = timed["weight"] * (timed["kind"] == kind)
        weights = np.r_[weights, weights * (not directed)]
        total, size = (sparse.csr_array((x, ends), shape)[u, v] for x in (weights, abs(weights)))
        rest = matrix[u, v] - total
        found.append(timed_rows(u, v, rest, np.nan, kind)[abs(rest) > CANCELLED * size])
    return np.concatenate(found)
