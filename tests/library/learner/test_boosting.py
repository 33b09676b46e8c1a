"""The boosted trees for records, against a plain search and against scikit-learn's."""

import numpy as np
import pytest
from scipy import special
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import log_loss

from cutwise.learner.records.boosting import Booster, Growth, bin_edges, binned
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


def test_a_stump_takes_the_best_split_that_leaves_enough_rows_and_newtons_steps():
    rows, members, edges = table(400, 1)
    bins, share = binned(rows, edges), members.mean()
    gradients, hessian = share - members, share * (1 - share)

    def steps(left):
        sides = [-gradients[x].sum() / (hessian * x.sum() + RECORDS.l2) for x in (left, ~left)]
        return np.where(left, *sides)

    splits = (bins[:, 0] <= bin for bin in range(255))
    allowed = [steps(left) for left in splits if 150 <= left.sum() <= 250]
    found = Booster(bins, members, 1, 1.0, Growth(2, 5, 150)).log_odds(bins)
    best = max(allowed, key=lambda each: -gradients @ each)
    assert found - special.logit(share) == pytest.approx(best, abs=1e-3)


@pytest.mark.parametrize(("growth", "leaves"), [(Growth(7, 10, 1), 7), (Growth(31, 2, 1), 4)])
def test_a_tree_keeps_its_limits(growth, leaves):
    rows, members, edges = table(2000, 1)
    model = Booster(binned(rows, edges), members, 1, 1.0, growth, edges)
    assert len(np.unique(model.log_odds(rows))) == leaves


@pytest.mark.parametrize("level", [-1.0, -6.0])
def test_it_does_as_well_as_scikit_learn_on_rows_that_it_has_not_seen(level):
    rows, members, edges = table(12_000, 13, level)
    bins, seen, new = binned(rows, edges), slice(6000), slice(6000, None)
    ours = Booster(bins[seen], members[seen], 50, 0.1, Growth(8, 10, 20), edges)
    theirs = HistGradientBoostingClassifier(
        max_iter=50,
        max_leaf_nodes=8,
        max_features=RECORDS.feature_share,
        l2_regularization=RECORDS.l2,
        random_state=0,
    )
    with one_thread():
        peer = theirs.fit(rows[seen], members[seen]).predict_proba(rows[new])
    loss = log_loss(members[new], special.expit(ours.log_odds(rows[new])))
    assert loss < 1.03 * log_loss(members[new], peer)
