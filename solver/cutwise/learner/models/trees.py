"""The trees that the ensemble fits to a graph's table."""

import math

import numpy as np

from cutwise.arrays import Floats, Ints, Singles
from cutwise.learner.models.boosting import Booster, Growth, boosted
from cutwise.learner.models.forest import Forest
from cutwise.learner.models.packed_trees import PackedTrees, Splits
from cutwise.learner.parameters import ENSEMBLE


class Trees:
    """Boosting for two classes and many rows, and otherwise a forest.

    A `thorough` fit takes more trees, and for two classes both kinds.
    """

    def __init__(self, rows: Singles, labels: Ints, thorough: bool) -> None:
        more, (size, width) = ENSEMBLE.thorough if thorough else 1, rows.shape
        self._kinds: list[Booster | Forest] = []
        if labels.max() == 1 and (thorough or size >= ENSEMBLE.boosted_from):
            leaves = min(max(round(math.sqrt(size) / 4), 4), 31)
            rounds = more * ENSEMBLE.boosting_rounds
            growth = Growth(leaves, l2=10.0, feature_share=width**-0.5)
            self._kinds.append(boosted(rows, labels == 1, rounds, ENSEMBLE.boosting_length, growth))
        if thorough or not self._kinds:
            self._kinds.append(Forest(rows, labels, more * ENSEMBLE.forest, thorough))

    def predict_proba(self, rows: Singles) -> Floats:
        return np.asarray(sum(each.predict_proba(rows) for each in self._kinds) / len(self._kinds))


STORED = Booster, Forest, Trees, PackedTrees, Splits
