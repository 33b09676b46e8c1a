"""The kernels that push two walks out from a node. None allocates, or changes `Known`.

Lists of slots are made without a branch and then worked through, so that the processor need not
guess, and cache misses overlap. Unsigned indices spare the test for negative ones.
"""

import numpy as np

from cutwise.arrays import Index
from cutwise.jit import bare, inlined, part
from cutwise.learner.rows import length, row
from cutwise.learner.walks.layout import (
    FAR,
    NEAR,
    PLAIN,
    PUSH_BUDGET,
    SEEK_BUDGET,
    WALKS,
    Edges,
    Known,
    Trail,
)

FAR_PASSES = 0.7  # the share of FAR that goes on from a labelled node
NEAR_PASSES = 0.85  # the share of NEAR that goes on from any node
# A push must carry this much of FAR for each edge. The bar falls while few labels are met.
HIGHEST_BAR, LOWEST_BAR, BAR_FALLS = 1.8e-3, 2e-4, 3.0
ENOUGH, ENOUGH_PER_CLASS = 12, 2  # labels met
SWEEPS = 20
SETTLED = 0.15  # with enough labels, a sweep that adds at most this share of the work is the last
TINY = 1e-300


@inlined
def node_at(trail: Trail, slot: Index) -> np.uint32:
    return np.uint32(trail.states[slot] >> 1)


@inlined
def onward(known: Known, trail: Trail, slot: Index) -> tuple[float, float]:
    """The mass of each walk that a push from this slot would carry."""
    far, near = trail.waiting[slot, FAR], trail.waiting[slot, NEAR]
    if slot == 0:
        return far, near
    labelled = known.labels[node_at(trail, slot)] >= 0
    return far * (1 - labelled * (1 - FAR_PASSES)), near * NEAR_PASSES


@inlined
def _push(edges: Edges, known: Known, trail: Trail, slot: Index, count: int, width: int) -> int:
    """Spread a slot's waiting mass over its first `width` edges; return the new count of slots."""
    node, odd = node_at(trail, slot), trail.states[slot] & 1
    far, near = onward(known, trail, slot)
    strength = max(edges.strengths[node], TINY)
    far, near = far / strength, near / strength
    for walk in range(WALKS):
        trail.pushed[slot, walk] += trail.waiting[slot, walk]
        trail.waiting[slot, walk] = 0.0
    indices, weights = row(edges.rows, node)
    for edge in range(np.uint64(width)):
        weight = weights[edge]
        state = np.uint32(2 * indices[edge] + (odd ^ (weight < 0)))
        old = trail.slot_of[state]
        to = np.uint32(old - 1 if old else count)
        trail.slot_of[state] = to + 1
        trail.states[np.uint32(count)] = state
        trail.parents[np.uint32(count)] = slot
        count += old == 0
        trail.waiting[to, FAR] += far * abs(weight)
        trail.waiting[to, NEAR] += near * abs(weight)
    return count


@inlined
def _price(edges: Edges, known: Known, trail: Trail, start: int, stop: int) -> int:
    """Note what a push from each of some new slots costs, and tell how many have labels."""
    met, source = 0, trail.states[0] >> 1
    for slot in range(np.uint32(start), np.uint32(stop)):
        node = node_at(trail, slot)
        labelled = known.labels[node] >= 0
        cost = length(edges.rows, node) * (1 + labelled * (1 / FAR_PASSES - 1))
        trail.costs[slot] = np.inf if node == source else cost
        met += labelled
    return met


@part
def walk(edges: Edges, known: Known, trail: Trail, source: int) -> int:
    """Push both walks out from `source` while it pays; return the count of slots.

    Mass that comes back stays: sending it out again would only scale everything alike.
    """
    trail.states[0], trail.parents[0], trail.slot_of[2 * source] = 2 * source, -1, 1
    trail.waiting[0, FAR] = trail.waiting[0, NEAR] = 1.0
    if LOWEST_BAR * length(edges.rows, source) > 1:
        return 1
    trail.costs[0] = 0.0
    count, priced, work, bar = 1, 1, 0, HIGHEST_BAR
    lacking = ENOUGH + ENOUGH_PER_CLASS * len(known.counts)
    for _ in range(SWEEPS):
        before, start = work, 0
        while start < count:
            lacking -= _price(edges, known, trail, priced, count)
            due = 0
            for slot in range(np.uint32(start), np.uint32(count)):
                trail.chosen[np.uint32(due)] = slot
                due += trail.waiting[slot, FAR] >= bar * trail.costs[slot]
            start = priced = count
            for place in range(np.uint32(due)):
                slot = trail.chosen[place]
                width = length(edges.rows, node_at(trail, slot))
                if work + width <= PUSH_BUDGET:
                    work += width
                    count = _push(edges, known, trail, slot, count, width)
        trail.costs[0] = np.inf
        if lacking > 0 and bar > LOWEST_BAR:
            bar = max(bar / BAR_FALLS, LOWEST_BAR)
        elif work - before <= SETTLED * work * (lacking <= 0):
            break
    return count


@part
def _hears(edges: Edges, known: Known, trail: Trail, start: int, stop: int) -> bool:
    """Whether one of some slots has a label, or is a hub next to one."""
    for slot in range(np.uint32(start), np.uint32(stop)):
        hub = edges.hub_of[node_at(trail, slot)]
        if known.labels[node_at(trail, slot)] >= 0:
            return True
        for sign in range(known.hubs.shape[1] if hub >= 0 else 0):
            for c in range(len(known.counts)):
                if known.hubs[hub, sign, c, PLAIN] > 0:
                    return True
    return False


@part
def _widen(
    edges: Edges, known: Known, trail: Trail, start: int, count: int, least: float, budget: int
) -> tuple[int, int]:
    """Push once from each slot from `start` on that never was; return the count and the budget."""
    for slot in range(np.uint32(start), np.uint32(count)):
        node = node_at(trail, slot)
        is_new = trail.pushed[slot, FAR] == 0 and (slot == 0 or node != trail.states[0] >> 1)
        if budget and trail.waiting[slot, FAR] > least and is_new:
            width = min(length(edges.rows, node), budget)
            budget -= width
            count = _push(edges, known, trail, slot, count, width)
    return count, budget


@part
def seek(edges: Edges, known: Known, trail: Trail, count: int) -> int:
    """Go on ring by ring, however little mass is left, up to the first ring with a label."""
    start, budget = 0, SEEK_BUDGET
    while start < count and budget and not _hears(edges, known, trail, start, count):
        ring_end = count
        count, budget = _widen(edges, known, trail, start, count, 0.0, budget)
        start = ring_end
    return count


@bare
def spread(edges: Edges, known: Known, trail: Trail, node: int) -> int:
    """Walk from a node, and on through the hubs that hold much of it; return the count of slots."""
    count = walk(edges, known, trail, node)
    return _widen(edges, known, trail, 0, count, 0.05, SEEK_BUDGET)[0]


@bare
def clear(trail: Trail, count: int) -> None:
    """Make the trail ready for the next walk."""
    for slot in range(np.uint32(count)):
        trail.slot_of[np.uint32(trail.states[slot])] = 0
        for each in range(WALKS):
            trail.waiting[slot, each] = trail.pushed[slot, each] = 0.0
