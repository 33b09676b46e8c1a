"""The arrays that the kernels share, and the names of their axes."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cutwise.arrays import Floats, Ints
from cutwise.graph import Graph
from cutwise.learner.rows import LENGTH, Rows
from cutwise.learner.softmax import SCRATCH_ROWS
from cutwise.learner.walks.features import FEATURES

# The two walks. FAR stops only at labels; NEAR fades at every step and passes through them.
FAR, NEAR = range(2)
WALKS = 2

# The rows of the votes. Logs hold these names, so a name must keep its meaning.
EXPERTS = ("neighbours", "far walk", "near walk", "commonest class")
BY_NEIGHBOURS, BY_FAR, BY_NEAR, BY_COUNT = range(len(EXPERTS))

# A tally's signs: routes with an even and an odd number of negative edges.
FOR, AGAINST = range(2)

# A tally[sign, class, column] sums labels by the sign of the route to them. A label counts 1,
# 1/degree and 1/sqrt(degree) in the first three columns; RESIDUAL is weighted as ROOT is.
PLAIN, LIGHT, ROOT, RESIDUAL = range(4)
COLUMNS = 4

BUCKETS = 16  # of degrees, by powers of two
GUESSES = 3  # classes kept of the probabilities that a node had when its label came
GUESSED, CHANCE = range(2)  # the columns of a guess

PUSH_BUDGET = 16_384  # edges that a walk may follow
SEEK_BUDGET = 4_096  # and then, if it has met no label
SLOTS = 1 + PUSH_BUDGET + SEEK_BUDGET + 1  # the source, one for each edge, and a spare


class Edges(NamedTuple):
    """The graph, with room for more nodes. A hub has its neighbours tallied ahead of time."""

    rows: Rows
    strengths: Floats  # [node] the sum of |w|
    hub_of: Ints  # [node] its row in `Known.hubs`, or -1
    hubs: Ints  # how many there are, and the degree above which a node is one

    @classmethod
    def of(cls, graph: Graph, classes: int, size: int) -> Edges:
        rows = Rows.of(graph.indptr, graph.indices, graph.weights, size)
        # Reading a tally is then cheaper than reading the neighbours, and it takes less memory.
        is_hub = rows.spans[:, LENGTH] > (most := min(COLUMNS * classes, 512))
        hub_of = np.where(is_hub, np.cumsum(is_hub, dtype=np.int32) - 1, -1)
        strengths = np.pad(graph.degrees, (0, size - len(graph)))
        return cls(rows, strengths, hub_of, np.array([is_hub.sum(), most]))


class Known(NamedTuple):
    """The labels, and counts that follow from them exactly, in whatever order they came."""

    labels: Ints  # [node] a class, or -1
    guesses: NDArray[np.float32]  # [node, guess, column]
    counts: Floats  # [class]
    by_bucket: Floats  # [bucket, class]
    links: Floats  # [sign, class, class] edges between labelled nodes
    link_totals: Floats  # [class]
    hubs: Floats  # [hub] the tally of its neighbours, each by its weight over the hub's unit
    units: Floats  # [hub] the power of two above its strength

    @classmethod
    def empty(cls, edges: Edges, classes: int, signed: bool) -> Known:
        n, signs = len(edges.hub_of), 1 + signed
        return cls(
            np.full(n, -1, np.int16),
            np.zeros((n, min(GUESSES, classes - 1), 2), np.float32),
            np.zeros(classes),
            np.zeros((BUCKETS, classes)),
            np.zeros((signs, classes, classes)),
            np.zeros(classes),
            np.zeros((edges.hubs[0], signs, classes, COLUMNS)),
            np.ldexp(1.0, np.frexp(edges.strengths[edges.hub_of >= 0])[1]),
        )


class Trail(NamedTuple):
    """What the last walk left. Each state that it reached has a slot; the source has slot 0.

    A state is 2 * node, plus 1 if it was reached over an odd number of negative edges.
    """

    slot_of: NDArray[Any]  # [state] slot + 1, or 0; all 0 between walks
    states: Ints  # [slot]
    parents: Ints  # [slot] the slot from which it was first reached
    costs: Floats  # [slot] the edges of a push, over the share of FAR that would go on
    waiting: Floats  # [slot, walk] mass that arrived and has not been pushed on
    pushed: Floats  # [slot, walk]
    chosen: NDArray[np.uint32]  # room for a list of slots
    sent: Floats  # [place in that list, walk] mass for each unit of an edge's weight

    @classmethod
    def empty(cls, n: int) -> Trail:
        return cls(
            np.zeros(2 * n, np.uint16),
            np.zeros(SLOTS, np.int32),
            np.zeros(SLOTS, np.int32),
            np.zeros(SLOTS),
            np.zeros((SLOTS, WALKS)),
            np.zeros((SLOTS, WALKS)),
            np.zeros(SLOTS, np.uint32),
            np.zeros((SLOTS, WALKS)),
        )


class Sheet(NamedTuple):
    """The workspace of the last assessment."""

    heard: Floats  # [walk] the tally of the labels that it reached
    around: Floats  # the tally of one node's neighbours
    prior: Floats  # [class]
    pull: Floats  # [class]
    features: Floats  # [feature, class]
    level: Ints  # one cell: how close the node is to labels
    weights: Floats  # [feature] those that it is answered with
    probabilities: Floats  # [class]
    votes: Floats  # [expert, class]
    scratch: Floats  # for a Newton step

    @classmethod
    def empty(cls, classes: int, signed: bool) -> Sheet:
        tally = 1 + signed, classes, COLUMNS
        return cls(
            np.zeros((WALKS, *tally)),
            np.zeros(tally),
            np.zeros(classes),
            np.zeros(classes),
            np.zeros((FEATURES, classes)),
            np.zeros(1, np.int64),
            np.zeros(FEATURES),
            np.zeros(classes),
            np.zeros((len(EXPERTS), classes)),
            np.zeros((SCRATCH_ROWS, FEATURES)),
        )
