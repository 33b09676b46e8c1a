"""From the trail of a walk to the labels behind a node's probabilities."""

from dataclasses import dataclass

import numpy as np

from cutwise.arrays import Floats, Ints
from cutwise.rules.learner import reading
from cutwise.rules.learner.layout import FAR, NEAR, Edges, Known, Trail


@dataclass(frozen=True)
class Influence:
    """A known label that the walks from a node reached. Nodes and classes are indices."""

    node: int
    label: int
    share: float  # of the weight of all the labels reached
    supports: bool  # False if most of it arrives over an odd number of negative edges
    path: tuple[int, ...]  # along edges, from the node asked about to `node`


def influences(
    edges: Edges, known: Known, trail: Trail, count: int, faint: float, limit: int
) -> list[Influence]:
    """The heaviest labels on the trail that `reading.listen` has just left."""
    states, before, mass = _arrivals(edges, known, trail, count, faint)
    if not len(states):
        return []
    nodes = states >> 1
    mass[:, FAR] /= edges.indptr[nodes + 1] - edges.indptr[nodes]
    # Each walk has an equal say, unless its mass has faded to nothing on the way.
    shares = (mass / np.maximum(mass.sum(axis=0), np.finfo(float).tiny)).sum(axis=1)
    labelled, group = np.unique(nodes, return_inverse=True)
    totals = np.bincount(group, shares)
    against = np.bincount(group, shares * (states & 1)) > totals / 2

    # A label's path is that of its heaviest arrival with the sign that prevails.
    order = np.lexsort((-shares, (states & 1) != against[group], group))
    best = order[np.searchsorted(group[order], np.arange(len(labelled)))]
    total = totals.sum()
    return [
        Influence(
            node=int(labelled[i]),
            label=int(known.labels[labelled[i]]),
            share=float(totals[i] / total),
            supports=not against[i],
            path=(*_path(trail, before[best[i]]), int(labelled[i])),
        )
        for i in np.argsort(-totals, kind="stable")[:limit]
    ]


def _arrivals(
    edges: Edges, known: Known, trail: Trail, count: int, faint: float
) -> tuple[Ints, Ints, Floats]:
    """Where mass met a label: the state, the slot that it came from, and each walk's mass."""
    states, before = [trail.states[:count]], [trail.parents[:count]]
    masses = [trail.waiting[:count] + trail.pushed[:count]]
    onward = np.zeros((count, 2))
    reading.last_steps(edges, known, trail, count, faint, onward)
    for slot in np.flatnonzero(onward[:, FAR]):
        hub, odd = divmod(int(trail.states[slot]), 2)
        span = np.arange(edges.indptr[hub], edges.indptr[hub + 1])
        span = span[known.labels[edges.indices[span]] >= 0]
        weights = edges.weights[span]
        states.append(2 * edges.indices[span] + (odd ^ (weights < 0)))
        before.append(np.full(len(span), slot))
        masses.append(np.outer(np.abs(weights) / edges.strengths[hub], onward[slot]))
    state, mass = np.concatenate(states), np.concatenate(masses)
    met = (known.labels[state >> 1] >= 0) & (state >> 1 != state[0] >> 1) & mass.any(axis=1)
    return state[met], np.concatenate(before)[met], mass[met]


def _path(trail: Trail, slot: int) -> list[int]:
    nodes = []
    while slot >= 0:
        nodes.append(int(trail.states[slot]) >> 1)
        slot = trail.parents[slot]
    return nodes[::-1]


def most_moved(edges: Edges, known: Known, trail: Trail, count: int, limit: int) -> Ints:
    """The unlabelled nodes on a trail from which a walk is likeliest to reach its source."""
    nodes, group = np.unique(trail.states[:count] >> 1, return_inverse=True)
    mass = np.bincount(group, trail.waiting[:count, NEAR] + trail.pushed[:count, NEAR])
    kept = (known.labels[nodes] < 0) & (nodes != trail.states[0] >> 1)
    nodes = nodes[kept]
    # Walks are reversible: u sends v what v sends u, times v's strength over u's.
    pull = mass[kept] / np.maximum(edges.strengths[nodes], reading.TINY)
    found: Ints = nodes[np.argsort(-pull, kind="stable")[:limit]]
    return found
