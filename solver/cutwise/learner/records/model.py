"""From features to probabilities, for the records or for one kind of entity."""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from cutwise.arrays import Floats, Ints, Mask, Singles
from cutwise.learner.models import boosting
from cutwise.learner.models.boosting import BINS, PER_CLASS, Bins, Booster
from cutwise.learner.models.forest import Forest
from cutwise.learner.models.user import UserModel
from cutwise.learner.parallel import on_every_core
from cutwise.learner.records.examples import Examples, thinned
from cutwise.learner.records.kernels import MISSING, NEVER
from cutwise.learner.records.parameters import RECORDS
from cutwise.learner.threads import one_thread

_CAPS = 0, 0.03, 0.06, 0.12, 0.25, 0.5, 1  # quantiles
_SURE = 1e-6  # the least probability of the user's model


class Model:
    """Trees for each class against the usual one (Begg and Gray, 1984).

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
        self._weights = 1 - few / (few + np.minimum(counts, counts[usual]))
        self._contrasts: dict[int, _Contrast] = {}
        if fitted := [label for label in np.flatnonzero(self._weights).tolist() if label != usual]:
            self._edges = boosting.bin_edges(rows, labels)
            binned = _as_bytes(rows, self._edges)
            rounds = max(RECORDS.rounds // math.isqrt(len(fitted)), 20)
            for label in fitted:
                some = (labels == label) | (labels == usual)
                both = rows[some] if user else rows, binned if some.all() else binned[some]
                drawn = examples.kept[label] / examples.kept[usual]
                with one_thread():
                    made = _Contrast(*both, labels[some] == label, drawn, rounds, user)
                self._contrasts[label] = made

    def log_odds(self, rows: Singles) -> Floats:
        """[row, class], against the usual class, and without the entities' vote."""
        found = np.zeros((len(rows), len(self.prior)))
        binned = boosting.binned(rows, self._edges) if self._contrasts else rows
        for label, contrast in self._contrasts.items():
            found[:, label] = contrast.log_odds(rows, binned)
        return np.asarray(self.prior + self._weights * (found - self.prior))


class _Part(NamedTuple):
    weight: float
    trees: Booster | Forest
    shift: float  # by which the thinning of its rows has raised the members' log odds


class _Contrast:
    """Members against others, each of which stands for `drawn` times as many records.

    It is the mean of two boosted models, of which one cannot tell the time from the features, with
    a forest beside them while the members are few, and the user's model.
    """

    def __init__(
        self, rows: Singles, binned: Bins, members: Mask, drawn: float, rounds: int, user: Any
    ) -> None:
        forest = max(1 - members.sum() / RECORDS.forest_members, 0) / 2
        self._parts = _two_boosted(binned, members, rounds, (1 - forest) / 2)
        self._parts += [_forest(binned, members, forest)] if forest else []
        self._user_weight, self._shift = 0.0, math.log(drawn)
        if user is not None:
            self._user = _Users(user, rows, members)
            self._user_weight = _weight_of(user, rows, binned, members, rounds)

    def log_odds(self, rows: Singles, binned: Singles) -> Floats:
        found = np.zeros(len(rows))
        for weight, trees, shift in self._parts:
            found += weight * (trees.scores(binned) - shift)
        if self._user_weight:
            found += self._user_weight * (self._user.log_odds(rows) - found)
        return found - self._shift


STORED = Model, _Contrast, _Part  # what a model is made of, unless it has the user's


def _as_bytes(rows: Singles, edges: Singles) -> Bins:
    """The rows' bins in a quarter of the memory, since a fit copies them several times."""

    def bins(some: Ints) -> Any:
        return boosting.binned(rows[some], edges).astype(np.uint8)

    return np.asarray(on_every_core(bins, np.arange(len(rows))), np.uint8)


def _two_boosted(binned: Bins, members: Mask, rounds: int, weight: float) -> list[_Part]:
    """The steady model, and then the one that sees all of each feature."""
    some, shift = thinned(members, RECORDS.boosted_rows, 4)
    capped, truth = np.minimum(binned[some], _caps(binned[~members])), members[some]
    size = min(math.sqrt(min(truth.sum(), (~truth).sum())) / 1.5, RECORDS.leaves / 2)
    steady = _Part(weight, _boosted(capped, truth, size, rounds, RECORDS.steady_part), shift)
    # The more there is to learn, the larger the trees of the other model can be.
    log_odds = on_every_core(
        lambda rows: steady.trees.scores(capped[rows].astype(np.float32)), np.arange(len(capped))
    )
    size = math.sqrt(_information(log_odds, truth) / RECORDS.leaf_nats)
    some, shift = thinned(members, RECORDS.boosted_rows, 5)
    return [steady, _Part(weight, _boosted(binned[some], members[some], size, rounds), shift)]


def _forest(binned: Bins, members: Mask, weight: float) -> _Part:
    some, shift = thinned(members, RECORDS.forest_rows, 2)
    rows = binned[some].astype(np.float32)
    return _Part(weight, Forest(rows, members[some] * 1, RECORDS.forest_trees, deep=True), shift)


def _boosted(binned: Bins, members: Mask, leaves: float, rounds: int, part: float = 1) -> Booster:
    """It stops after that `part` of the rounds."""
    leaves, leaf_rows = (
        min(max(int(leaves), 6), RECORDS.leaves),
        min(max(len(members) // 20, 1), 20),
    )
    rate, growth = RECORDS.boosting_length / rounds, RECORDS.growth_of_trees(leaves, leaf_rows)
    return Booster(binned, members, round(part * rounds), rate, growth)


def _information(log_odds: Floats, members: Mask) -> float:
    """By how many nats these log odds fit the labels better than their mean does."""
    loss = -special.log_expit(np.where(members, log_odds, -log_odds)).sum()
    return max(
        float(len(members) * special.entr([members.mean(), 1 - members.mean()]).sum() - loss), 0
    )


def _caps(binned: Bins) -> Bins:
    """For rows in order of arrival, the highest value up to which each feature does not drift.

    An entity's age and its count grow with the stream, so trees can fit the days gone by with them.
    Their low values still tell a new entity from an old one.
    """
    some = binned[:: len(binned) // PER_CLASS + 1]
    size, bins, caps = len(some), np.arange(BINS + 1), np.zeros(some.shape[1], np.uint8)
    times = np.arange(size) - (size - 1) / 2
    counts, sums = (  # [feature, bin], of the rows and of their times
        np.array([np.bincount(column, weights, len(bins)) for column in some.T])
        for weights in (None, times)
    )
    up_to = counts.cumsum(axis=1)
    for quantile in _CAPS:
        cap = (up_to > quantile * (size - 1)).argmax(axis=1).astype(np.uint8)
        # Spearman's correlation with time, where all bins from the cap on share one rank.
        above = bins >= cap[:, None]
        tied = (counts * above).sum(axis=1, keepdims=True)
        ranks = np.where(above, size - tied / 2, up_to - counts / 2) - size / 2
        scale = times.std() * np.sqrt(size * (counts * ranks**2).sum(axis=1))
        caps = np.where(np.abs((sums * ranks).sum(axis=1)) <= RECORDS.drift * scale, cap, caps)
    return np.where(caps == some.max(axis=0), np.uint8(BINS), caps)


class _Users:
    """The setting `model`, on features that are squeezed and scaled, as linear models need."""

    def __init__(self, classifier: Any, rows: Singles, members: Mask) -> None:
        from sklearn.preprocessing import StandardScaler

        self._scaler = StandardScaler().fit(self._squeezed(rows))
        self._model = UserModel(classifier, self._scaled(rows), members * 1)

    def log_odds(self, rows: Singles) -> Floats:
        others, members = np.maximum(self._model.predict_proba(self._scaled(rows)), _SURE).T
        return np.asarray(np.log(members / others))

    def _scaled(self, rows: Singles) -> Singles:
        return np.asarray(self._scaler.transform(self._squeezed(rows)))

    @staticmethod
    def _squeezed(rows: Singles) -> Singles:
        return np.arcsinh(np.where(rows <= MISSING, -1, np.minimum(rows, NEVER ** (1 / 3))))


def _weight_of(user: Any, rows: Singles, binned: Bins, members: Mask, rounds: int) -> float:
    """The user's part of the log odds that does best on the newest fifth, fitted to the rest."""
    old, new = slice(4 * len(rows) // 5), slice(4 * len(rows) // 5, None)
    if members[old].all() or not members[old].any():
        return 0.0
    ours = _Contrast(rows[old], binned[old], members[old], 1.0, rounds, None)
    own = ours.log_odds(rows[new], binned[new].astype(np.float32))
    users = _Users(user, rows[old], members[old])
    weights = np.linspace(0, 1, 5)
    blends = own + np.outer(weights, users.log_odds(rows[new]) - own)
    return float(
        weights[special.log_expit(np.where(members[new], blends, -blends)).sum(1).argmax()]
    )
