"""Trees on when a node's edges came, fitted to the labelled nodes as they were at several ages.

Labelled nodes are old, and the nodes that are asked about are often new. Since a row holds the
node's age, trees that have seen every age serve for both, and need not know when a node was asked.
"""

from typing import Any, Self

import numpy as np

from cutwise.arrays import Floats, Ints
from cutwise.learner.features.history import History
from cutwise.learner.models.boosting import Booster, Growth, boosted
from cutwise.learner.models.ensemble import TrainingSet, log_ratio
from cutwise.learner.models.forest import Forest
from cutwise.learner.parameters import ENSEMBLE, TIMING


class TimingModel:
    def __init__(self, history: History, moment: int, data: TrainingSet, classes: int) -> None:
        """It is fitted to the history up to `moment`, however long that has grown since."""
        self.history, self._classes = history, classes
        self._trees: Booster | Forest | None = None
        rng, began = np.random.default_rng(0), history.began(data.nodes)
        leading = np.argsort(-np.bincount(data.labels), kind="stable")[: ENSEMBLE.leading_classes]
        usable = (began > 0) & (began <= moment) & np.isin(data.labels, leading)
        chosen = rng.permutation(np.flatnonzero(usable))[: TIMING.most_nodes]
        self._present, groups = np.unique(data.labels[chosen], return_inverse=True)
        if len(chosen) < ENSEMBLE.trees_from or len(self._present) < 2:
            return
        self._shares = np.bincount(groups) / len(groups)
        moments = history.completed(_moments(began[chosen], moment, rng)).clip(max=moment)
        rows = history.rows(np.tile(data.nodes[chosen], TIMING.ages), moments)
        groups = np.tile(groups, TIMING.ages)
        if len(self._present) > 2:
            self._trees = Forest(rows, groups, TIMING.trees, deep=False)
        else:
            least, share = TIMING.leaf_nodes * TIMING.ages, rows.shape[1] ** -0.5
            growth = Growth(TIMING.leaves, leaf_rows=least, l2=float(least), feature_share=share)
            self._trees = boosted(rows, groups == 1, TIMING.trees, TIMING.boosting_length, growth)

    def stored(self) -> dict[str, Any]:
        return {name: x for name, x in vars(self).items() if name != "history"}

    @classmethod
    def restored(cls, stored: dict[str, Any], history: History) -> Self:
        vars(made := cls.__new__(cls)).update(stored, history=history)
        return made

    def scores(self, nodes: Ints) -> Floats:
        """[node, class] as of now. They are 0 where it expects just the class's share."""
        history, found = self.history, np.zeros((len(nodes), self._classes))
        if self._trees and len(some := history.began(nodes).nonzero()[0]):
            rows = history.rows(nodes[some], np.full(len(some), history.length))
            floor = ENSEMBLE.chance_floor / len(self._shares)
            scores = log_ratio(self._trees.predict_proba(rows), self._shares, floor)
            found[some[:, None], self._present] = scores
        return found


def _moments(began: Ints, last: int, rng: np.random.Generator) -> Ints:
    """For each node, a stratified sample of its life so far that is even in the log of its age."""
    powers = (np.arange(TIMING.ages)[:, None] + rng.random(len(began))) / TIMING.ages
    ages = ((last - began + 1.5) ** powers).astype(np.int64) - 1
    moments: Ints = (began + ages).ravel()
    return moments
