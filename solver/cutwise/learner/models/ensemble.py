"""The batch models, as fitted to one set of labels. The order of those plays no part."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from cutwise.arrays import Floats, Ints, Singles
from cutwise.learner.features.label_means import LabelMeans
from cutwise.learner.features.live_table import LiveRows
from cutwise.learner.features.table import Origin, Table
from cutwise.learner.models.boosting import Growth, boosted
from cutwise.learner.models.ridge import Ridge
from cutwise.learner.models.trees import Trees
from cutwise.learner.models.user import UserModel
from cutwise.learner.parameters import ENSEMBLE
from cutwise.learner.threads import one_thread

# The rows that `Ensemble.scores` gives, each with the mean and deviation of its weight's prior.
# All but the last are 0 where a model expects just the class's share.
MEMBERS = {
    "own ridge": (0.1, 0.2),
    "log of the own ridge": (0.1, 0.2),
    "wide ridge": (0.1, 0.2),
    "log of the wide ridge": (0.1, 0.2),
    "narrow ridge": (0.15, 0.15),
    "log of the narrow ridge": (0.03, 0.15),
    "trees": (0.35, 0.35),
    "own trees": (0.25, 0.25),
    "user's model": (0.2, 0.35),
    "log of the class's share": (0.1, 0.25),
}
_ROW = {name: place for place, name in enumerate(MEMBERS)}
_RIDGES = "own ridge", "wide ridge", "narrow ridge"
_LOG_ODDS = 4  # for each unit of a ridge's score, as the logit's slope is at even chances
_OWN_GROWTH = Growth(leaves=8, leaf_rows=15)


class Classifier(Protocol):
    def predict_proba(self, rows: Singles) -> Floats: ...


class TrainingSet(NamedTuple):
    """A fit follows from this alone, so only this is stored."""

    nodes: Ints  # sorted
    labels: Ints
    thorough: bool
    live: LiveRows  # of the nodes that the table lacks, as they were then


class Ensemble:
    """Two wide ridges, on a node's own columns and on the means around it too. Then a narrow ridge
    and classifiers, on fewer of those columns, on the labels around the node, and on the wide
    ridges' scores.
    """

    def __init__(self, table: Table, classes: int, data: TrainingSet, user: Any = None) -> None:
        """The labels have two classes or more. `user` is a scikit-learn classifier."""
        self._table, self._classes = table, classes
        counts = np.bincount(data.labels, minlength=classes)
        self._log_prior = np.log(counts + 1)
        leading = min(np.count_nonzero(counts), ENSEMBLE.leading_classes)
        self._leading = np.argsort(-counts, kind="stable")[:leading]
        self._targets = self._leading[1:] if leading == 2 else self._leading  # one says it all
        self._narrow = np.flatnonzero(table.columns.narrow)
        # Trees that saw all of a ridge's columns could tell a row's label from its left-out score.
        self._stacked = not table.columns.narrow[: table.own].all()
        self._classifiers: dict[str, Classifier] = {}
        chosen = np.random.default_rng(0).permutation(len(data.nodes))[: ENSEMBLE.most_rows]
        chosen.sort()
        with one_thread():
            narrow = self._fit_ridges(data, chosen)
            self._fit_classifiers(narrow, data.labels[chosen], data.thorough, user)

    def stored(self) -> dict[str, Any]:
        """All but what follows quickly from the table and the labels."""
        return {name: x for name, x in vars(self).items() if name not in ("_table", "label_means")}

    @classmethod
    def restored(cls, stored: dict[str, Any], table: Table, data: TrainingSet) -> Self:
        vars(made := cls.__new__(cls)).update(stored, _table=table)
        with one_thread():
            made._average_labels(data)
        return made

    def scores(self, nodes: Ints, live: LiveRows) -> Floats:
        """[node, member, class]. The nodes in `live` are read from there, not from the table."""
        return self._scores(live.rows(self._table, nodes), self.label_means.rows(nodes, live))

    def by_own_attributes(self, scores: Floats) -> Ints:
        """From `scores`, each node's likeliest class by nothing but its own attributes."""
        likeliest: Ints = (scores[:, _ROW["own ridge"]] / _LOG_ODDS + self._shares).argmax(axis=1)
        return likeliest

    def swapped_scores(
        self, node: int, origins: Sequence[Origin], other: int, live: LiveRows
    ) -> Floats:
        """[origin, member, class]: a node's scores with that origin's columns from another node."""
        pair, place = np.array([node, other]), {origin: i for i, origin in enumerate(origins)}

        def swapped(values: Singles, of_columns: list[Origin]) -> Singles:
            own, others = values
            rows = np.array([place.get(origin, -1) for origin in of_columns])
            return np.asarray(np.where(rows == np.arange(len(origins))[:, None], others, own))

        columns = self._table.columns.origins
        rows, means = swapped(live.rows(self._table, pair), columns), self.label_means
        return self._scores(rows, swapped(means.rows(pair, live), means.origins))

    def _scores(self, rows: Singles, means: Singles) -> Floats:
        found = np.zeros((len(rows), len(MEMBERS), self._classes))
        wide = [ridge.scores(rows) for ridge in self._wide]
        narrow, shares = self._narrow_rows(rows, means, wide), self._shares
        ridges = np.stack([*wide, self._ridge.scores(narrow)], axis=1)
        ridges = ridges.clip(-ENSEMBLE.furthest_score, ENSEMBLE.furthest_score)
        logs = log_ratio(np.maximum(ridges + shares, 0), shares, ENSEMBLE.chance_floor)
        found[:, [_ROW[name] for name in _RIDGES]] = _LOG_ODDS * ridges
        found[:, [_ROW[f"log of the {name}"] for name in _RIDGES]] = logs
        for name, classifier in self._classifiers.items():
            floor = ENSEMBLE.chance_floor / len(self._group_shares)
            by_group = log_ratio(classifier.predict_proba(narrow), self._group_shares, floor)
            found[:, _ROW[name]] = by_group[:, self._group] * (shares > 0)
        found[:, _ROW["log of the class's share"]] = self._log_prior
        return found

    def _fit_ridges(self, data: TrainingSet, chosen: Ints) -> Singles:
        """Returns the narrow rows of the `chosen` labels."""
        table, (nodes, labels, _, live) = self._table, data
        rows = live.rows(table, nodes[chosen])
        targets = (labels[chosen, None] == np.arange(self._classes)) * 1.0
        self._shares = targets.mean(axis=0)
        targets -= self._shares
        scales = table.columns.scales
        own = np.arange(len(scales)) < table.own
        self._wide = Ridge(rows, scales * own, targets), Ridge(rows, scales, targets)

        self._average_labels(data)
        means = self.label_means.rows(nodes[chosen], live)
        narrow = self._narrow_rows(rows, means, [ridge.left_out for ridge in self._wide])
        deviations = narrow.std(axis=0, dtype=np.float64)
        # A column that hardly varies among the labelled nodes must not be blown up for the others.
        everywhere = table.rows(np.arange(0, len(table.factors), len(table.factors) // 500 + 1))
        least = ENSEMBLE.least_deviation * everywhere[:, self._narrow].std(axis=0)
        deviations[: len(least)] = np.maximum(deviations[: len(least)], least)
        # The wide scores are for the trees alone: a ridge would find each row's label in them.
        deviations[len(self._narrow) + means.shape[1] :] = 0
        self._ridge = Ridge(narrow, (deviations > 1e-5) / np.maximum(deviations, 1e-5), targets)
        return narrow

    def _average_labels(self, data: TrainingSet) -> None:
        wide, some, shares = self._wide[1], self._targets, self._shares[self._targets]
        in_table = data.nodes < len(self._table.factors)
        self.label_means = LabelMeans(
            self._table,
            data.nodes[in_table],
            (data.labels[in_table, None] == some) - shares,
            lambda rows: wide.scores(rows)[:, some].clip(-shares, 1 - shares),
        )

    def _fit_classifiers(self, rows: Singles, labels: Ints, thorough: bool, user: Any) -> None:
        """They tell groups apart: each leading class that the rows hold, and all others."""
        group = np.full(self._classes, len(self._leading))
        group[self._leading] = range(len(self._leading))
        present, groups = np.unique(group[labels], return_inverse=True)
        self._group = np.minimum(np.searchsorted(present, group), len(present) - 1)
        self._group_shares = np.bincount(groups) / len(groups)
        if len(present) < 2 or not rows.size:
            return
        if user is not None:
            self._classifiers["user's model"] = UserModel(user, rows, groups)
        if len(rows) >= ENSEMBLE.trees_from:
            self._classifiers["trees"] = Trees(rows, groups, thorough)
            # Among many columns and few rows, trees miss what a few attributes say together. A
            # node's own columns come first, so these trees can read the same rows.
            own = int((self._narrow < self._table.own).sum())
            if own and len(present) == 2 and len(rows) < ENSEMBLE.own_trees_below:
                rounds, length = ENSEMBLE.own_trees, ENSEMBLE.own_boosting_length
                trees = boosted(rows[:, :own], groups == 1, rounds, length, _OWN_GROWTH)
                self._classifiers["own trees"] = trees

    def _narrow_rows(self, rows: Singles, means: Singles, wide: list[Floats]) -> Singles:
        scores = [each[:, self._targets] for each in wide if self._stacked]
        return np.concatenate([rows[:, self._narrow], means, *scores], axis=1, dtype=np.float32)


def log_ratio(chances: Floats, shares: Floats, floor: float) -> Floats:
    return np.log((chances + floor) / (shares + floor))
