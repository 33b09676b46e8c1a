"""What makes a node worth reviewing."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from cutwise.arrays import Floats, Ints
from cutwise.learner import Context, Learner

_LEAST_COST = 1e-30


class Beliefs(Protocol):
    """What the nodes are ranked by. Both tables are [node, class]."""

    @property
    def weight(self) -> float:
        """That of the user's model in the probabilities."""

    def probabilities(self, nodes: Ints) -> Floats: ...

    def costs(self, nodes: Ints) -> Floats | None: ...


class Learned:
    """The beliefs of a learner alone, to which every mistake costs the same."""

    weight = 0.0

    def __init__(self, learner: Learner) -> None:
        self.probabilities = learner.probabilities

    def costs(self, nodes: Ints) -> None:
        return None


@dataclass(frozen=True)
class Strategy:
    """With a `label`, the nodes likeliest to have it or, with costs, those on which missing it has
    the highest expected cost. Without, uncertainty sampling.

    The least certain nodes are mostly leaves, whose labels teach nothing. So to learn, doubt is
    multiplied by a node's `reach`, as in density-weighted uncertainty sampling.
    """

    label: int | None
    reach: bool = False

    def scores(self, beliefs: Beliefs, nodes: Ints) -> Floats:
        """The log odds of the class or the log of its expected cost; without a class, the log of
        the chance that the likeliest one is wrong."""
        probabilities = beliefs.probabilities(nodes)
        if (log_costs := self.log_costs(beliefs, nodes)) is not None:
            return np.asarray(np.log(probabilities[:, self.label]) + log_costs)
        rows = np.arange(len(probabilities))
        labels = probabilities.argmax(axis=1) if self.label is None else self.label
        own, others = probabilities[rows, labels], probabilities.copy()
        others[rows, labels] = 0
        doubt: Floats = np.log(others.sum(axis=1))
        return doubt if self.label is None else np.log(own) - doubt

    def log_costs(self, beliefs: Beliefs, nodes: Ints) -> Floats | None:
        costs = None if self.label is None else beliefs.costs(nodes)
        return None if costs is None else np.log(np.maximum(costs[:, self.label], _LEAST_COST))


def log_reach(context: Context) -> Floats:
    """For how many nodes each would speak: itself, and the unlabelled ones whose walks get there
    in one step or, counted twice, in two. One counts less as more of its neighbours have labels.
    """
    graph, unlabelled = context.walks[0].graph, context.labels < 0

    def means(values: Floats) -> Floats:
        return graph.means(np.column_stack([values, values]))[:, 0]

    def step(mass: Floats) -> Floats:
        return graph.strengths * means(unlabelled * mass / np.maximum(graph.strengths, 1e-300))

    first = step(means(unlabelled.astype(np.float64)) ** 2)
    return np.log1p(first + 2 * step(first))
