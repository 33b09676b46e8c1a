"""The kernels that tally the labels which the walks have reached."""

import numpy as np

from cutwise.arrays import Floats
from cutwise.jit import bare, inlined, part
from cutwise.learner.rows import length
from cutwise.learner.walks.layout import (
    CHANCE,
    FAR,
    GUESSED,
    LIGHT,
    NEAR,
    PLAIN,
    RESIDUAL,
    ROOT,
    Edges,
    Known,
    Trail,
)
from cutwise.learner.walks.pushing import FAR_PASSES, TINY, node_at, onward, seek, walk
from cutwise.learner.walks.sizes import root

FAINT = 3e-4  # with less of FAR waiting, a hub's tally is not worth fetching


@inlined
def total(tally: Floats, column: int) -> float:
    found = 0.0
    for sign in range(tally.shape[0]):
        for c in range(tally.shape[1]):
            found += tally[sign, c, column]
    return found


@inlined
def _hear_labels(edges: Edges, known: Known, trail: Trail, count: int, heard: Floats) -> None:
    """Of FAR, a label holds the share that it kept of what it pushed on, and all that waits."""
    found = 0
    for slot in range(np.uint32(count)):
        trail.chosen[np.uint32(found)] = slot
        found += known.labels[node_at(trail, slot)] >= 0
    for place in range(np.uint32(found)):
        slot = trail.chosen[place]
        node, sign = node_at(trail, slot), np.uint32(trail.states[slot] & 1)
        label, light = np.uint32(known.labels[node]), root(length(edges.rows, node))
        far = trail.waiting[slot, FAR] + (1 - FAR_PASSES) * trail.pushed[slot, FAR]
        near = trail.waiting[slot, NEAR] + trail.pushed[slot, NEAR]
        heard[FAR, sign, label, PLAIN] += far
        heard[FAR, sign, label, LIGHT] += far * light * light
        heard[NEAR, sign, label, PLAIN] += near
        heard[NEAR, sign, label, LIGHT] += near * light * light
        heard[NEAR, sign, label, ROOT] += near * light
        heard[NEAR, sign, label, RESIDUAL] += near * light
        for guess in range(known.guesses.shape[1]):
            guessed = np.uint32(known.guesses[node, guess, GUESSED])
            chance = known.guesses[node, guess, CHANCE]
            heard[NEAR, sign, guessed, RESIDUAL] -= near * light * chance


@bare
def last_steps(edges: Edges, known: Known, trail: Trail, count: int, faint: float) -> int:
    """Choose the slots whose mass takes one last step by way of a hub's tally; tell how many."""
    found, source = 0, trail.states[0] >> 1
    for slot in range(np.uint32(count)):
        node = node_at(trail, slot)
        trail.chosen[np.uint32(found)] = slot
        goes_on = (node != source) | ((slot == 0) & (trail.pushed[0, FAR] == 0))
        found += (trail.waiting[slot, FAR] > faint) & (edges.hub_of[node] >= 0) & goes_on
    for place in range(np.uint32(found)):
        slot = trail.chosen[place]
        far, near = onward(known, trail, slot)
        strength = max(edges.strengths[node_at(trail, slot)], TINY)
        trail.sent[place, FAR], trail.sent[place, NEAR] = far / strength, near / strength
    return found


@inlined
def _hear_tallies(edges: Edges, known: Known, trail: Trail, found: int, heard: Floats) -> None:
    """From what `last_steps` left, which it spoils. Class by class, the sums stay in registers."""
    for place in range(np.uint32(found)):
        slot = trail.chosen[place]
        hub = np.uint32(edges.hub_of[node_at(trail, slot)])
        trail.chosen[place] = 2 * hub + (trail.states[slot] & 1)
        trail.sent[place, FAR] *= known.units[hub]
        trail.sent[place, NEAR] *= known.units[hub]
    for sign in range(heard.shape[1]):
        for c in range(heard.shape[2]):
            far_plain = far_light = plain = light = roots = residual = 0.0
            for place in range(np.uint32(found)):
                hub = np.uint32(trail.chosen[place] >> 1)
                side = np.uint32((trail.chosen[place] & 1) ^ sign)
                far, near = trail.sent[place, FAR], trail.sent[place, NEAR]
                far_plain += far * known.hubs[hub, side, c, PLAIN]
                far_light += far * known.hubs[hub, side, c, LIGHT]
                plain += near * known.hubs[hub, side, c, PLAIN]
                light += near * known.hubs[hub, side, c, LIGHT]
                roots += near * known.hubs[hub, side, c, ROOT]
                residual += near * known.hubs[hub, side, c, RESIDUAL]
            heard[FAR, sign, c, PLAIN] += far_plain
            heard[FAR, sign, c, LIGHT] += far_light
            heard[NEAR, sign, c, PLAIN] += plain
            heard[NEAR, sign, c, LIGHT] += light
            heard[NEAR, sign, c, ROOT] += roots
            heard[NEAR, sign, c, RESIDUAL] += residual


@part
def _gather(
    edges: Edges, known: Known, trail: Trail, count: int, faint: float, heard: Floats
) -> bool:
    """Tally the labels that each walk reached; return whether there are any.

    FAR fills only the columns PLAIN and LIGHT.
    """
    heard[:] = 0.0
    _hear_labels(edges, known, trail, count, heard)
    _hear_tallies(edges, known, trail, last_steps(edges, known, trail, count, faint), heard)
    return total(heard[FAR], PLAIN) > 0


@bare
def listen(edges: Edges, known: Known, trail: Trail, node: int, heard: Floats) -> tuple[int, float]:
    """Walk from a node and fill `heard`. Return the count of slots, and the mass counted faint."""
    count = walk(edges, known, trail, node)
    if _gather(edges, known, trail, count, FAINT, heard) or not known.counts.any():
        return count, FAINT
    count = seek(edges, known, trail, count)
    _gather(edges, known, trail, count, 0.0, heard)
    return count, 0.0
