"""The extremely randomised trees, against their definition and against scikit-learn's."""

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.metrics import log_loss

from cutwise.learner.models import forest
from cutwise.learner.models.forest import Forest


def table(size, classes):
    random = np.random.default_rng(0)
    rows = random.normal(size=(size, 20)).astype(np.float32)
    rows[:, 1::2], rows[:, 10:15] = rows[:, 1::2].round(), 7
    values = rows[:, 0] * rows[:, 1] + rows[:, 2] + random.normal(size=size) / 2
    return rows, np.digitize(values, np.quantile(values, np.arange(1, classes) / classes))


@pytest.mark.parametrize(("classes", "deep"), [(2, True), (3, False), (6, True)])
def test_it_does_as_well_as_scikit_learn_on_rows_that_it_has_not_seen(classes, deep):
    (rows, labels), seen, new = table(4000, classes), slice(1500), slice(1500, None)
    shape = {"min_samples_leaf": 2 if deep else 4, "max_features": 0.2 if deep else "sqrt"}
    theirs = ExtraTreesClassifier(100, random_state=0, **shape)
    models = Forest(rows[seen], labels[seen], 100, deep), theirs.fit(rows[seen], labels[seen])
    ours, peer = (log_loss(labels[new], each.predict_proba(rows[new])) for each in models)
    assert ours < 1.03 * peer


def test_a_leaf_has_enough_rows_and_answers_with_their_shares():
    rows, labels = table(300, 3)
    chances = Forest(rows, labels, 1, deep=False).predict_proba(rows)
    answers, leaf = np.unique(chances, axis=0, return_inverse=True)
    assert len(answers) > 10
    for place, answer in enumerate(answers):
        assert len(own := labels[leaf == place]) >= 4
        assert answer == pytest.approx(np.bincount(own, minlength=3) / len(own))


@pytest.mark.parametrize("ends", [(1, 1), (1, np.nextafter(np.float32(1), 2)), (-3e38, 3e38)])
def test_two_values_are_told_apart_however_near_or_far(ends):
    labels = np.arange(40) % 2
    rows = np.array(ends, np.float32)[labels, None]
    chances = Forest(rows, labels, 20, deep=True).predict_proba(rows)[:, 1]
    assert chances.tolist() == (labels.tolist() if ends[0] < ends[1] else [0.5] * 40)


def test_the_answers_depend_on_neither_the_cores_nor_the_company_of_a_row(monkeypatch):
    (rows, labels), found = table(6000, 3), []
    for count in (1, 3):
        monkeypatch.setattr(forest, "cores", lambda count=count: count)
        model = Forest(rows, labels, 21, deep=False)
        found.append(model.predict_proba(rows[:40]))
    for size in (1, 3, 16, 17):
        parts = [model.predict_proba(rows[:40][at : at + size]) for at in range(0, 40, size)]
        found.append(np.concatenate(parts))
    assert all(np.array_equal(each, found[0]) for each in found)
