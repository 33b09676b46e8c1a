"""From features to probabilities, for the records or for one kind of entity."""

import math
from typing import Any

import numpy as np
from scipy import special

from cutwise.arrays import Floats, Ints, Singles
from cutwise.jit import bare
from cutwise.learner.models.trees import Boosted
from cutwise.learner.models.user import UserModel
from cutwise.learner.records.examples import Examples
from cutwise.learner.records.kernels import MISSING, NEVER
from cutwise.learner.records.parameters import RECORDS
from cutwise.learner.threads import one_thread

_PER_CLASS = 4000  # rows, from which the bins are made
_SURE = 1e-6  # the least probability of the user's model


class Model:
    """Boosted trees for each class against the usual one (Begg and Gray, 1984).

    While a class has few labels, the trees have less say, and the labels of the entities more.
    """

    def __init__(
        self, rows: Singles, examples: Examples, usual: int, informed: Ints, user: Any = None
    ) -> None:
        """`informed` counts by class the examples that came when some label was known already."""
        labels, self.shares = examples.labels, examples.shares
        counts, few = np.bincount(labels, minlength=len(self.shares)), RECORDS.few_members
        self.prior = np.log(self.shares / self.shares[usual])
        self.vote_weights = few / (few + np.minimum(informed, informed[usual]))
        self._offsets = np.log(examples.kept[usual] / examples.kept)
        self._weights = 1 - few / (few + np.minimum(counts, counts[usual]))
        self._trees: dict[int, Boosted] = {}
        self._user: tuple[_Users, float] | None = None
        if self._weights.sum() > self._weights[usual]:
            self._edges = _bin_edges(rows, labels)
            with one_thread():
                binned = self._binned(rows)
                self._trees = _fitted(binned, labels, usual)
                if user is not None:
                    weight = _weight_of(user, rows, binned, labels, usual)
                    self._user = _Users(user, rows, labels, usual), weight

    def log_odds(self, rows: Singles) -> Floats:
        """[row, class], against the usual class, and without the entities' vote."""
        found = np.empty((len(rows), len(self.prior)))
        found[:] = self.prior
        binned = self._binned(rows) if self._trees else rows
        users = self._user and self._user[0].log_odds(rows)
        for label, trees in self._trees.items():
            fitted = trees.log_odds(binned)
            if users is not None and self._user:
                fitted += self._user[1] * (users[label] - fitted)
            shift = self._offsets[label] - self.prior[label]
            found[:, label] += self._weights[label] * (fitted + shift)
        return found

    def _binned(self, rows: Singles) -> Singles:
        _bin(rows, self._edges, out := np.empty_like(rows))
        return out


def _fitted(binned: Singles, labels: Ints, usual: int) -> dict[int, Boosted]:
    found, others = {}, [label for label in np.unique(labels).tolist() if label != usual]
    rounds = max(RECORDS.rounds // math.isqrt(len(others) or 1), 20)
    for label in others if usual in labels else ():
        some = (labels == label) | (labels == usual)
        members = labels[some] == label
        fewer = min(members.sum(), (~members).sum())
        found[label] = Boosted(
            binned if some.all() else binned[some],
            members,
            rounds,
            learning_rate=RECORDS.learning_rate * RECORDS.rounds / rounds,
            max_leaf_nodes=min(max(int(math.sqrt(fewer) / 1.5), 6), 31),
            min_samples_leaf=min(max(len(members) // 20, 1), 20),
            max_features=RECORDS.feature_share,
            l2_regularization=5.0,
            max_bins=RECORDS.bins + 1,
        )
    return found


def _bin_edges(rows: Singles, labels: Ints) -> Singles:
    """[feature, edge]. Quantiles with equal weight on each class resolve the rare ones' tails."""
    rng, classes = np.random.default_rng(0), np.unique(labels)
    some = np.concatenate([rng.choice(np.flatnonzero(labels == c), _PER_CLASS) for c in classes])
    places = np.linspace(0, len(some) - 1, RECORDS.bins + 2)[1:-1].astype(int)
    return np.sort(rows[some].T)[:, places].copy()


@bare
def _bin(rows: Singles, edges: Singles, out: Singles) -> None:
    """The number of edges below each value, by a binary search without branches."""
    for i in range(len(rows)):
        for feature in range(len(edges)):
            below, step = 0, (edges.shape[1] + 1) // 2
            while step:
                below += step * (edges[feature, below + step - 1] < rows[i, feature])
                step //= 2
            out[i, feature] = below


class _Users:
    """The setting `model`, on features that are squeezed and scaled, as linear models need."""

    def __init__(self, classifier: Any, rows: Singles, labels: Ints, usual: int) -> None:
        from sklearn.preprocessing import StandardScaler

        self._classes, self._usual = np.unique(labels).tolist(), usual
        self._scaler = StandardScaler().fit(self._squeezed(rows))
        numbers = np.searchsorted(self._classes, labels)
        self._model = UserModel(classifier, self._scaled(rows), numbers)

    def log_odds(self, rows: Singles) -> dict[int, Floats]:
        logs = np.log(np.maximum(self._model.predict_proba(self._scaled(rows)), _SURE)).T
        return dict(zip(self._classes, logs - logs[self._classes.index(self._usual)], strict=True))

    def _scaled(self, rows: Singles) -> Singles:
        return np.asarray(self._scaler.transform(self._squeezed(rows)))

    @staticmethod
    def _squeezed(rows: Singles) -> Singles:
        return np.arcsinh(np.where(rows <= MISSING, -1, np.minimum(rows, NEVER ** (1 / 3))))


def _weight_of(user: Any, rows: Singles, binned: Singles, labels: Ints, usual: int) -> float:
    """The user's part of the log odds that does best on the newest fifth, fitted to the rest."""
    old, new = slice(4 * len(labels) // 5), slice(4 * len(labels) // 5, None)
    if not (trees := _fitted(binned[old], labels[old], usual)):
        return 0.0
    users = _Users(user, rows[old], labels[old], usual).log_odds(rows[new])
    weights, losses = np.linspace(0, 1, 5), np.zeros(5)
    for label, each in trees.items():
        ours, signs = (
            each.log_odds(binned[new]),
            1.0 * (labels[new] == label) - (labels[new] == usual),
        )
        losses -= special.log_expit(signs * (ours + np.outer(weights, users[label] - ours))).sum(1)
    return float(weights[losses.argmin()])
