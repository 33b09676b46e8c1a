"""Measures of a finished run that the regret report does not hold."""

import math
from dataclasses import dataclass

import numpy as np

from cutwise.arrays import Floats, Ints, Mask
from cutwise.graph import Graph

# A gain counts from this many standard errors up.
SIGNIFICANT = 2.5
_ROWS_AT_ONCE = 16_384  # bounds the memory
# The rules without a learner can be sure and wrong, which would make the log loss infinite.
_LEAST_PROBABILITY = 1e-15
_CURVE_POINTS = 100


@dataclass(frozen=True)
class Ranked:
    """How well a score puts one class first. Tied rows count as if in random order.

    A figure is None if there is no member to find, and `roc_auc` also if every row is one.
    """

    average_precision: float | None = None
    precision_top_1_percent: float | None = None
    precision_top_5_percent: float | None = None
    beats_chance: bool = False
    roc_auc: float | None = None


def ranked(scores: Floats, members: Ints | Mask) -> Ranked:
    n, total = len(scores), int(members.sum())
    if not total:
        return Ranked()
    _, sizes, hits = _levels(scores, members)
    seen, found = np.cumsum(sizes), np.cumsum(hits)

    def precision_in_top(share: float) -> float:
        rows = math.ceil(share * n)
        return float(np.interp(rows, np.append(0, seen), np.append(0, found)) / rows)

    # Mann and Whitney's statistic: how far the members' ranks are ahead of the middle.
    ahead = float(hits @ ((n + 1) / 2 - (seen - (sizes - 1) / 2)))
    spread = math.sqrt(total * (n - total) * (n + 1) / 12)
    average = float(hits @ (found / seen) / total)
    return Ranked(
        average,
        precision_in_top(0.01),
        precision_in_top(0.05),
        beats_chance=ahead > SIGNIFICANT * spread and average > total / n,
        roc_auc=0.5 + ahead / (total * (n - total)) if total < n else None,
    )


@dataclass(frozen=True)
class CurvePoint:
    """What it comes to if every row whose score is at least `threshold` is taken for a member."""

    threshold: float
    precision: float
    recall: float


def precision_recall_curve(scores: Floats, members: Ints) -> list[CurvePoint]:
    """The first threshold to reach each of some evenly spaced recalls, without repeats."""
    if not members.any():
        return []
    levels, sizes, hits = _levels(scores, members)
    seen, found = np.cumsum(sizes), np.cumsum(hits)
    at = np.unique(found.searchsorted(np.linspace(0, found[-1], _CURVE_POINTS + 1)[1:]))
    columns = np.column_stack([levels[at], found[at] / seen[at], found[at] / found[-1]])
    return [CurvePoint(*row) for row in columns.tolist()]


def _levels(scores: Floats, members: Ints | Mask) -> tuple[Floats, Ints, Floats]:
    """The distinct scores from the highest down, and the rows and the members that have each."""
    levels, level, sizes = np.unique(-scores, return_inverse=True, return_counts=True)
    return -levels, sizes, np.bincount(level, members).astype(np.float64)


def log_loss(probabilities: Floats, truth: Ints) -> float:
    given = probabilities[np.arange(len(truth)), truth]
    return float(-np.log(np.maximum(given, _LEAST_PROBABILITY)).mean())


def clearly_better(right: Mask, other_right: Mask) -> bool:
    """McNemar's test, on the rows where only one of the two is right."""
    wins, losses = int((right > other_right).sum()), int((right < other_right).sum())
    return wins - losses > SIGNIFICANT * math.sqrt(wins + losses)


def sample_by_class(truth: Ints | Mask, most: int) -> Ints:
    """Up to `most` random rows of each class, class by class."""
    shuffled = np.random.default_rng(0).permutation(len(truth))
    return np.concatenate([shuffled[truth[shuffled] == c][:most] for c in np.unique(truth)])


def counts_before(truth: Ints, classes: int) -> Floats:
    """For each row, how many earlier rows were in each class."""
    one_hot = np.eye(classes)[truth]
    return np.cumsum(one_hot, axis=0) - one_hot


def neighbour_votes(graph: Graph, nodes: Ints, truth: Ints, classes: int) -> Floats:
    """For each row, the signed weight of its edges to earlier rows of each class."""
    row_of = np.full(len(graph), len(nodes))
    row_of[nodes] = np.arange(len(nodes))
    votes = np.zeros((len(nodes), classes))
    for start in range(0, len(nodes), _ROWS_AT_ONCE):
        edges = graph.adjacency()[nodes[start : start + _ROWS_AT_ONCE]].tocoo()
        row, other = start + edges.row, row_of[edges.col]
        earlier = other < row
        np.add.at(votes, (row[earlier], truth[other[earlier]]), edges.data[earlier])
    return votes
