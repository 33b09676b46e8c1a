"""The boosted trees, against a plain search and against scikit-learn's."""

import numpy as np
import pytest
from scipy import special
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.metrics import log_loss

from cutwise.learner.models.boosting import Booster, Growth, bin_edges, binned, boosted
from cutwise.learner.records.parameters import RECORDS
from cutwise.learner.threads import one_thread


def table(size, width, level=-2.0):
    random = np.random.default_rng(0)
    rows = random.normal(size=(size, width)).astype(np.float32)
    rows[:, 1::2] = rows[:, 1::2].round()
    log_odds = level + rows[:, 0] * (1 + rows[:, width // 2]) + np.abs(rows[:, -1])
    members = random.random(size) < special.expit(log_odds)
    return rows, members, bin_edges(rows, members * 1)


def test_a_bin_is_the_number_of_edges_below_the_value():
    rows, _, edges = table(500, 19)
    expected = [each.searchsorted(column) for each, column in zip(edges, rows.T, strict=True)]
    assert np.array_equal(binned(rows, edges).T, expected)


@pytest.mark.parametrize("sign", [1, -1])
def test_rare_values_on_either_side_of_a_common_one_are_told_from_it(sign):
    rows = sign * np.r_[np.ones(4000), np.zeros(5), -np.ones(5)].astype(np.float32)[:, None]
    bins = binned(rows, bin_edges(rows, np.zeros(len(rows), np.int64)))[:, 0]
    assert bins[0] not in bins[4000:]


def test_a_stump_takes_the_best_split_that_leaves_enough_rows_and_newtons_steps():
    rows, members, edges = table(400, 1)
    bins, share = binned(rows, edges), members.mean()
    gradients, hessian = share - members, share * (1 - share)

    def steps(left):
        sides = [-gradients[x].sum() / (hessian * x.sum() + RECORDS.l2) for x in (left, ~left)]
        return np.where(left, *sides)

    splits = (bins[:, 0] <= bin for bin in range(255))
    allowed = [steps(left) for left in splits if 150 <= left.sum() <= 250]
    found = Booster(bins, members, 1, 1.0, RECORDS.growth_of_trees(2, 150)).scores(bins)
    best = max(allowed, key=lambda each: -gradients @ each)
    assert found - special.logit(share) == pytest.approx(best, abs=1e-3)


@pytest.mark.parametrize(("growth", "leaves"), [(Growth(7, 10, 1), 7), (Growth(31, 2, 1), 4)])
def test_a_tree_keeps_its_limits(growth, leaves):
    rows, members, edges = table(2000, 1)
    model = Booster(binned(rows, edges), members, 1, 1.0, growth, edges)
    assert len(np.unique(model.scores(rows))) == leaves


@pytest.mark.parametrize("level", [-1.0, -6.0])
def test_it_does_as_well_as_scikit_learn_on_rows_that_it_has_not_seen(level):
    rows, members, edges = table(12_000, 13, level)
    bins, seen, new = binned(rows, edges), slice(6000), slice(6000, None)
    ours = Booster(bins[seen], members[seen], 50, 0.1, RECORDS.growth_of_trees(8, 20), edges)
    theirs = HistGradientBoostingClassifier(
        max_iter=50,
        max_leaf_nodes=8,
        max_features=RECORDS.feature_share,
        l2_regularization=RECORDS.l2,
        random_state=0,
    )
    with one_thread():
        peer = theirs.fit(rows[seen], members[seen]).predict_proba(rows[new])
    loss = log_loss(members[new], ours.predict_proba(rows[new]))
    assert loss < 1.03 * log_loss(members[new], peer)


def test_it_estimates_numbers_as_well_as_scikit_learn():
    rows, seen, new = table(4000, 7)[0], slice(2000), slice(2000, None)
    values = 100 + 5 * rows[:, 0] * rows[:, 1] + np.random.default_rng(1).normal(size=len(rows))
    ours = boosted(rows[seen], values[seen], 50, 10.0, Growth(8))
    theirs = HistGradientBoostingRegressor(max_iter=50, learning_rate=0.2, max_leaf_nodes=8)
    with one_thread():
        peer = theirs.fit(rows[seen], values[seen]).predict(rows[new])
    errors = [np.mean((each - values[new]) ** 2) for each in (ours.scores(rows[new]), peer)]
    assert errors[0] < 1.1 * errors[1] < values.var() / 4


@pytest.mark.parametrize("targets", [np.full(50, 3.0), np.arange(50) < 25])
def test_rows_that_are_alike_or_part_at_once_give_finite_scores(targets):
    for rows in (np.ones((50, 1), np.float32), np.arange(50, dtype=np.float32)[:, None]):
        assert np.isfinite(boosted(rows, targets, 300, 300.0, Growth(8, 10, 1)).scores(rows)).all()
