"""Trees from scikit-learn, copied to plain arrays: its own `predict` takes milliseconds a call."""

from __future__ import annotations

import math
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, partial
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
from scipy import special

from cutwise.arrays import Floats, Ints, Mask, Singles
from cutwise.cores import cores
from cutwise.learner.models import row_kernels
from cutwise.learner.parameters import ENSEMBLE
from cutwise.learner.threads import one_thread

BOOSTING = {"max_bins": 63, "early_stopping": False, "random_state": 0}
_THREADS_FROM = 1_000  # rows
# By node: its feature, threshold, left and right child, whether it is a leaf, and its values.
_Tree: TypeAlias = tuple[Any, Any, Any, Any, Any, Any]


class Boosted:
    """Gradient boosting for two classes. `shape` overrides the parameters of a tree."""

    def __init__(self, rows: Singles, labels: Ints, rounds: int, **shape: float) -> None:
        from sklearn.ensemble import HistGradientBoostingClassifier

        usual = {
            "learning_rate": ENSEMBLE.boosting_length / rounds,
            "max_leaf_nodes": min(max(round(math.sqrt(len(rows)) / 4), 4), 31),
            "max_features": rows.shape[1] ** -0.5,
            "l2_regularization": 10.0,
        }
        model = HistGradientBoostingClassifier(max_iter=rounds, **BOOSTING | usual | shape)
        self._log_odds = float(special.logit(labels.mean()))
        self._trees = boosted_trees(model.fit(rows, labels), self._log_odds)

    def log_odds(self, rows: Singles) -> Floats:
        return self._log_odds + self._trees.sums(rows)[:, 0]

    def predict_proba(self, rows: Singles) -> Floats:
        return np.asarray(special.expit(self.log_odds(rows)[:, None] * [-1, 1]))


class Forest:
    """Extremely randomised trees (Geurts, Ernst and Wehenkel, 2006), whose cost hardly grows with
    the classes. `labels` has every number from 0 to its largest."""

    def __init__(self, rows: Singles, labels: Ints, size: int, deep: bool) -> None:
        rng, most = np.random.default_rng(0), ENSEMBLE.forest_rows
        # Rows of weight 0 are skipped, and every tree still has a column for each class.
        chosen = [
            rng.permutation(len(rows)) < most if len(rows) > most else None for _ in range(size)
        ]
        grow = partial(_extra_trees, np.asfortranarray(rows), labels, chosen, deep)
        threads = cores() if len(rows) >= _THREADS_FROM else 1
        with ThreadPoolExecutor(threads) as pool:
            parts = (pool.map if threads > 1 else map)(grow, np.array_split(range(size), threads))
            self._trees, self._size = PackedTrees([*chain(*parts)]), size

    def predict_proba(self, rows: Singles) -> Floats:
        return self._trees.sums(rows) / self._size

    def log_odds(self, rows: Singles) -> Floats:
        """For two classes. Each has a fifth of a tree's vote from the start."""
        others, members = self._trees.sums(rows).T + 0.2
        return np.asarray(np.log(members / others))


def _extra_trees(
    rows: Singles, labels: Ints, chosen: list[Mask | None], deep: bool, seeds: Ints
) -> list[_Tree]:
    """Each follows from its seed and its `chosen` rows alone, so any thread may grow it."""
    from sklearn import config_context
    from sklearn.tree import ExtraTreeClassifier, ExtraTreeRegressor

    # With two classes, Gini's impurity is twice the variance. The regressor spares checks of
    # the labels, which take several times as long as growing a small tree.
    two, trees = labels.max() == 1, list[_Tree]()
    model = (ExtraTreeRegressor if two else ExtraTreeClassifier)(
        min_samples_leaf=2 if deep else 4,
        max_features=0.2 if deep else "sqrt",
        random_state=np.random.RandomState(),
    )
    with config_context(skip_parameter_validation=True):
        for seed in seeds:
            model.random_state.seed(seed)
            tree = model.fit(rows, labels, chosen[seed], False).tree_
            left, right, values = tree.children_left, tree.children_right, tree.value[:, 0]
            values = np.column_stack([1 - values, values]) if two else values
            trees.append((tree.feature, tree.threshold, left, right, left < 0, values))
    return trees


class Trees:
    """Boosting for two classes and many rows, and otherwise a forest.

    A `thorough` fit takes more trees, and for two classes both kinds.
    """

    def __init__(self, rows: Singles, labels: Ints, thorough: bool) -> None:
        more = ENSEMBLE.thorough if thorough else 1
        self._kinds: list[Boosted | Forest] = []
        if labels.max() == 1 and (thorough or len(rows) >= ENSEMBLE.boosted_from):
            self._kinds.append(Boosted(rows, labels, more * ENSEMBLE.boosting_rounds))
        if thorough or not self._kinds:
            self._kinds.append(Forest(rows, labels, more * ENSEMBLE.forest, thorough))

    def predict_proba(self, rows: Singles) -> Floats:
        return np.asarray(sum(each.predict_proba(rows) for each in self._kinds) / len(self._kinds))


class PackedTrees:
    def __init__(self, trees: list[_Tree]) -> None:
        sizes = [len(tree[0]) for tree in trees]
        feature, threshold, left, right, is_leaf, values = map(
            np.concatenate, zip(*trees, strict=True)
        )
        self._roots = np.cumsum(sizes) - sizes
        root = np.repeat(self._roots, sizes)
        children = root[:, None] + np.column_stack([left, right])
        children[is_leaf] = np.flatnonzero(is_leaf)[:, None]
        self._splits = row_kernels.Splits(
            (feature * ~is_leaf).astype(np.uint32),
            threshold.astype(np.float64),
            children.astype(np.uint32),
            (np.cumsum(is_leaf) - is_leaf).astype(np.uint32),
        )
        self._leaves = values[is_leaf].astype(np.float32)

    def sums(self, rows: Singles) -> Floats:
        """Of the leaves that each row reaches."""
        sums = np.zeros((len(rows), self._leaves.shape[1]))
        row_kernels.descend(
            np.ascontiguousarray(rows), self._splits, self._roots, self._leaves, sums
        )
        return sums


class UnpackedTrees:
    """The same sums through the model's public methods."""

    def __init__(self, model: Any, start: float) -> None:
        self._predict, self._start = getattr(model, "decision_function", model.predict), start

    def sums(self, rows: Singles) -> Floats:
        with one_thread():
            raw = self._predict(rows) if len(rows) else np.empty(0)
        return np.asarray(raw[:, None] - self._start)


BoostedTrees: TypeAlias = PackedTrees | UnpackedTrees
STORED = Boosted, Forest, Trees, PackedTrees, row_kernels.Splits


def boosted_trees(model: Any, start: float) -> BoostedTrees:
    """The trees of a histogram boosting model, whose first guess, before any tree, was `start`."""
    return PackedTrees(_private_trees(model)) if can_pack() else UnpackedTrees(model, start)


@cache
def can_pack() -> bool:
    """Whether the installed scikit-learn's private arrays give what its public methods do."""
    from sklearn.ensemble import HistGradientBoostingClassifier

    # Few values, so that some rows lie exactly on the thresholds between them.
    rows = np.random.default_rng(0).integers(5, size=(200, 3)).astype(np.float32)
    labels, probes = rows[:, 0] * rows[:, 1] > rows[:, 2], np.r_[rows, rows + np.float32(0.5)]
    with one_thread():
        model = HistGradientBoostingClassifier(max_iter=3, **BOOSTING).fit(rows, labels)
    public = UnpackedTrees(model, special.logit(labels.mean())).sums(probes)
    with suppress(AttributeError, LookupError, TypeError, ValueError):
        trees = _private_trees(model)
        safe = all(_can_descend(tree, rows.shape[1]) for tree in trees)
        if safe and np.allclose(PackedTrees(trees).sums(probes), public, atol=1e-5):
            return True
    message = "Cutwise cannot read the trees of this scikit-learn, so its predictions are slower."
    warnings.warn(message, RuntimeWarning, stacklevel=1)
    return False


def _private_trees(model: Any) -> list[_Tree]:
    fields = "feature_idx", "num_threshold", "left", "right"
    trees: list[Any] = [
        (*(nodes[name] for name in fields), nodes["is_leaf"] > 0, nodes["value"][:, None])
        for nodes in (tree.nodes for (tree,) in model._predictors)
    ]
    return trees


def _can_descend(tree: _Tree, width: int) -> bool:
    """The kernel checks no index, and would follow a cycle for ever."""
    feature, _, left, right, is_leaf, _ = tree
    later = (np.minimum(left, right) > np.arange(len(left))) & (np.maximum(left, right) < len(left))
    return bool((is_leaf | (later & (feature >= 0) & (feature < width))).all())
