"""The counters of a session on records, against sums that are worked out from the rows."""

import math

import numpy as np
import pytest

from cutwise.learner import Assumptions, Options, RecordLearner, Source
from cutwise.learner.records import kernels
from cutwise.learner.records.counters import Counters
from cutwise.learner.records.examples import examples
from cutwise.learner.records.first_stage import FirstStage
from cutwise.learner.records.model import _caps
from cutwise.learner.records.plan import Plan
from cutwise.learner.records.timeline import FitPoint
from cutwise.live import LiveGraph
from cutwise.readers import read_records

SIZE, DELAY, DAY = 120, 3 * 86_400.0, 86_400.0
SHARES = np.array([[0.7, 0.2, 0.1], [0.5, 0.3, 0.2]])
LINKS = {"payer": "account", "payee": "account", "device": "device"}


@pytest.fixture
def known():
    """A learner with three classes, whose labels are on records and on accounts."""
    rng = np.random.default_rng(0)

    def some(values):
        return [None if rng.random() < 0.1 else int(x) for x in rng.integers(values, size=SIZE)]

    rows = {
        "time": 1.7e9 + np.sort(rng.integers(40, size=SIZE)) * DAY / 2,
        **{link: some(12) for link in LINKS},
        "amount": some(500),
        "channel": rng.choice(["web", "till"], SIZE),
    }
    graph = read_records(rows, LINKS, "time").graph
    learner = RecordLearner(LiveGraph(graph), 3, Options())
    table = learner.table
    for node, time in zip(table.nodes.tolist(), table.times.tolist(), strict=True):
        learner.learn(node, int(rng.integers(3)), Source.HISTORY, 1, time + DELAY)
    for account in range(5):
        learner.learn(graph.index(f"account:{account}"), account % 3, Source.HISTORY, 1, 1.7005e9)
    return learner


def counted(learner, labels=None):
    table, timeline = learner.table, learner.timeline
    standing = timeline.standing(FitPoint(SIZE, len(timeline), []))
    counters = Counters(table, Plan.of(table, SIZE, standing, SHARES, 0))
    labels = standing.labels if labels is None else labels
    counters.advance(SIZE, standing.nodes, labels, standing.positions)
    return counters, standing


def test_a_record_reads_the_earlier_records_and_the_labels_that_came_before_it(known):
    (counters, _), table = counted(known), known.table
    plan, labels = counters.plan, np.array(known.timeline.current)[table.nodes]
    activity = len(plan.entity_keys) * 2 * (kernels.LABEL_FEATURES + 2 * kernels.CLASS_FEATURES)
    assert np.isfinite(counters.features).all()
    calendar = counters.features[:, np.array(plan.owners) == "time"]
    assert calendar.max(axis=0).tolist() == [pytest.approx(22.22, abs=0.01), 6]
    for record, link in np.argwhere(table.ids[:, :3] >= 0).tolist():
        row, ages = counters.features[record], table.times[record] - table.times[:record]
        same = table.ids[:record, link] == table.ids[record, link]
        own = row[activity + link * kernels.ACTIVITY_FEATURES :]
        assert own[0] == same.sum()
        assert own[5] == pytest.approx(np.exp2(-ages[same] / (2 * DAY)).sum(), rel=1e-5)
        counts = np.bincount(labels[:record][same & (ages > DELAY)], minlength=3)
        assert row[plan.count_columns[link]].tolist() == counts.tolist()
        odds = math.log((counts[1] / 0.2 + 1) / (counts[0] / 0.7 + 1))
        assert row[plan.odds_columns[0, link, 0]] == pytest.approx(odds, abs=1e-5)
        members = np.flatnonzero(same & (ages > DELAY) & (labels[:record] == 1))
        if len(members):
            since, above = row[plan.count_columns[link, 1] + 4 :][:2]
            gaps = np.diff(table.times[members], prepend=0) > 3 * DELAY
            assert since == ages[members[gaps][-1]]
            amounts = np.arcsinh(table.numbers[np.r_[members, record], 0])
            if not np.isnan(amounts).any():
                assert above == pytest.approx(amounts[-1] - amounts[:-1].mean(), abs=1e-5)


def test_a_record_reads_the_first_scores_of_its_entities_earlier_records(known):
    (counters, _), table = counted(known), known.table
    large = table.numbers[:, 0] > 250
    stage = FirstStage(counters.features.copy(), large, 0.0)
    chances = 1 / (1 + np.exp(-stage._trees.scores(counters.features)))
    counters.stack(stage)
    device, devices = counters.features[:, -kernels.SCORE_FEATURES :], table.ids[:, 2]
    for record in np.flatnonzero(devices >= 0).tolist():
        if len(earlier := np.flatnonzero(devices[:record] == devices[record])):
            assert (device[record, 0] > 0) == large[earlier[-1]]
            assert device[record, 2] == pytest.approx(chances[earlier].mean(), abs=1e-4)
        else:
            assert device[record].tolist() == [np.float32(kernels.MISSING)] * 5


def test_only_features_that_grow_with_time_are_capped():
    rng, days = np.random.default_rng(0), np.arange(2000) // 10
    ages = np.where(rng.random(2000) < 0.2, 0, days)  # a fifth of the entities are new
    steady, age, calendar = _caps(np.column_stack([rng.permutation(days), ages, days]))
    assert steady > days.max()
    assert 0 < age < 30
    assert calendar < 10


def test_an_account_is_read_in_its_other_role_too(known):
    (counters, _), ids = counted(known), known.table.ids
    keys = counters.plan.entity_keys.tolist()
    activity = len(keys) * 2 * (kernels.LABEL_FEATURES + 2 * kernels.CLASS_FEATURES)
    as_payee = counters.features[:, activity + keys.index([1, 0, 0]) * kernels.ACTIVITY_FEATURES]
    named = np.flatnonzero(ids[:, 0] >= 0)
    assert as_payee[named].tolist() == [(ids[:i, 1] == ids[i, 0]).sum() for i in named]


def test_corrected_and_withdrawn_labels_leave_nothing_in_the_entities(known):
    right, standing = counted(known)
    wrong = (standing.labels + np.arange(len(standing.labels)) % 2) % 3
    mended, _ = counted(known, wrong)
    end = np.full(len(wrong), SIZE)
    mended.advance(SIZE, standing.nodes[::3], np.full(len(wrong), -1)[::3], end[::3])
    mended.advance(SIZE, standing.nodes, standing.labels, end)
    latest, columns = np.arange(SIZE - 20, SIZE), slice(right.plan.odds_columns.max())
    expected = right.refreshed(latest)[:, columns]
    assert not np.allclose(mended.features[latest, columns], right.features[latest, columns])
    np.testing.assert_allclose(mended.refreshed(latest)[:, columns], expected, 1e-5, 1e-6)


@pytest.mark.parametrize("reviewed", [0.0, 0.02])
def test_frauds_that_are_reported_sooner_do_not_raise_the_level(reviewed):
    rng = np.random.default_rng(1)
    labels = (rng.random(40_000) < 0.02).astype(int)
    waiting = (np.arange(len(labels)) > 15_000) & (labels == 0)
    labels[waiting & (rng.random(len(labels)) >= reviewed)] = -1
    found = examples(labels, Assumptions.of(["ok", "fraud"], None, {}), 2, 0)
    assert found.shares[1] == pytest.approx(0.02, rel=0.15)
    assert found.labels.mean() == pytest.approx(0.02, rel=0.15)
