"""From the trail of a walk to the labels behind a node's probabilities."""

import numpy as np

from cutwise.arrays import Floats, Ints
from cutwise.learner.protocol import Influence
from cutwise.learner.rows import LENGTH
from cutwise.learner.walks.hearing import last_steps
from cutwise.learner.walks.layout import FAR, NEAR, WALKS, Edges, Known, Trail
from cutwise.learner.walks.pushing import FAR_PASSES, TINY


def influences(
    edges: Edges, known: Known, trail: Trail, count: int, faint: float, limit: int
) -> list[Influence]:
    """The heaviest labels on the trail that `hearing.listen` has just left."""
    states, before, mass = _arrivals(edges, known, trail, count, faint)
    if not len(states):
        return []
    nodes = states >> 1
    mass[:, FAR] /= edges.rows.spans[nodes, LENGTH]
    # Each walk has an equal say, unless NEAR has faded to nothing on the way.
    far, near = mass[:, FAR], mass[:, NEAR]
    shares = far / far.sum() + near / max(near.sum(), TINY)
    labelled, group = np.unique(nodes, return_inverse=True)
    totals = np.bincount(group, shares)
    against = np.bincount(group, shares * (states & 1)) > totals / 2
    heaviest = np.argsort(-totals, kind="stable")[:limit]

    # A label's path is that of its heaviest arrival with the sign that prevails.
    fitting = np.flatnonzero(np.isin(group, heaviest) & ((states & 1) == against[group]))
    fitting = fitting[np.argsort(shares[fitting], kind="stable")]
    last_slot = dict(zip(group[fitting].tolist(), before[fitting].tolist(), strict=True))
    total = totals.sum()
    return [
        Influence(
            node=int(labelled[i]),
            label=int(known.labels[labelled[i]]),
            share=float(totals[i] / total),
            supports=not against[i],
            path=(*_path(trail, last_slot[i]), int(labelled[i])),
        )
        for i in heaviest.tolist()
    ]


def _arrivals(
    edges: Edges, known: Known, trail: Trail, count: int, faint: float
) -> tuple[Ints, Ints, Floats]:
    """Where mass met a label: the state, the slot that it came from, and each walk's mass."""
    sent, found = np.zeros((count, WALKS)), last_steps(edges, known, trail, count, faint)
    sent[trail.chosen[:found]] = trail.sent[:found]
    spokes = _spokes(edges, trail, np.flatnonzero(sent[:, FAR]))
    labelled = np.flatnonzero(known.labels[spokes[1]] >= 0)
    slots, ends, weights = spokes[0][labelled], spokes[1][labelled], spokes[2][labelled]
    hubs = trail.states[slots]
    beyond = 2 * ends + ((hubs & 1) ^ (weights < 0))

    states = np.concatenate([trail.states[:count], beyond])
    before = np.concatenate([trail.parents[:count], slots])
    direct = trail.waiting[:count] + trail.pushed[:count] * [1 - FAR_PASSES, 1]
    mass = np.concatenate([direct, np.abs(weights)[:, None] * sent.take(slots, axis=0)])
    nodes = states >> 1
    met = (known.labels[nodes] >= 0) & (nodes != trail.states[0] >> 1) & (mass[:, FAR] > TINY)
    return states[met], before[met], mass.compress(met, axis=0)


def _spokes(edges: Edges, trail: Trail, slots: Ints) -> tuple[Ints, Ints, Floats]:
    """Every edge of the nodes in `slots`: the slot that it leaves, its other end and its weight."""
    rows = edges.rows
    starts, degrees = rows.spans[trail.states[slots] >> 1].T
    in_tail, first = np.repeat(starts < 0, degrees), np.maximum(starts, ~starts)
    places = np.repeat(first - (np.cumsum(degrees) - degrees), degrees) + np.arange(len(in_tail))
    ends, weights = np.empty(len(places), np.int64), np.empty(len(places))
    for some, indices, values in ((~in_tail, *rows[1:3]), (in_tail, *rows[3:])):
        ends[some], weights[some] = indices[places[some]], values[places[some]]
    return np.repeat(slots, degrees), ends, weights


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
    pull = mass[kept] / np.maximum(edges.strengths[nodes], TINY)
    found: Ints = nodes[np.argsort(-pull, kind="stable")[:limit]]
    return found
