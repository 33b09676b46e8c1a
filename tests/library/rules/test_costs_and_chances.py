"""The guarantees in cost and in log loss, on all short runs of labels and against opponents."""

import itertools
import math
from copy import deepcopy

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cutwise import Session
from cutwise.learner.features.baseline import BaselineScale
from cutwise.log.events import Losses
from cutwise.log.ledger import Scores
from cutwise.rules import baselines, mixture
from tests.library.rules.test_baselines import bound, without_outer_guard
from tests.support import planted

# The answers of six baselines, that of the learner, and what a mistake costs on each class.
ROUNDS = [
    ([0, 0, 1, 0, None, 1], 1, [5.0, 40.0]),
    ([1, 0, 0, 0, 1, None], 1, [5.0, 0.0]),
    ([0, 1, 1, 0, 0, 0], 1, [5.0, 900.0]),
    ([0, 0, 0, 0, 0, 0], 1, [5.0, 2.0]),
]


def scored(scores, votes, wanted, costs, label):
    """The books after one more round in which the guard was given the answer `wanted`."""
    inner, votes = np.eye(2)[wanted].tolist(), [*votes, wanted]
    strategy = baselines.guarded_strategy(scores.standings, votes, inner, costs)
    lost = [float((wanted if vote is None else vote) != label) for vote in votes]
    after = deepcopy(scores)
    after.enter(Losses(0, 1 - strategy[label], 0, 1.0, True, lost[:4], lost, 1, 1, costs[label]))
    return after


def worst_excess(length):
    """The most by which the regret passes its bound without slack, after any `length` rounds."""
    level, worst = [Scores.empty(4)], -math.inf
    for step in range(length):
        votes, wanted, costs = ROUNDS[min(step, 3)]
        level = [scored(each, votes, wanted, costs, y) for each in level for y in (0, 1)]
        for books in (each.standings for each in level):
            worst = max(worst, books.expected_cost - min(books.losses) - baselines.bound(books))
    return worst


def test_no_sequence_of_labels_costs_more_than_the_bound_unless_the_guard_is_out(monkeypatch):
    assert worst_excess(10) <= 0
    without_outer_guard(monkeypatch)
    assert worst_excess(10) > 0


VOTES = st.lists(st.integers(0, 1), min_size=6, max_size=6)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.tuples(VOTES, st.integers(0, 1), st.integers(0, 1)), max_size=60))
def test_with_unit_costs_the_bound_never_passes_the_one_for_the_worst_labels(rounds):
    scores = Scores.empty(4)
    for played, (votes, wanted, label) in enumerate(rounds, 1):
        scores = scored(scores, votes, wanted, [1.0, 1.0], label)
        assert baselines.overdraft(scores.standings) == 0
        assert baselines.bound(scores.standings) <= bound(played)


def session_with(values, **more):
    graph, rows = planted(len(next(iter(values.values()))))
    table = {"id": [node for node, _ in rows], **values}
    more = {"classes": ["c0", "c1"], "seed": 0, "solve": "when-needed", **more}
    return Session(graph.with_attributes(table), **more), rows


def opposed_in_cost(waiting):
    """Each label is the one on which the strategy has the higher expected cost."""
    amounts = np.random.default_rng(0).lognormal(2, 1, 300).round(2)
    session, rows = session_with({"amount": amounts}, costs={"c1": "amount", "c0": 5})
    for start in range(0, len(rows), waiting):
        made = session.predict_many(node for node, _ in rows[start : start + waiting])
        for each, amount in zip(made, amounts[start:], strict=False):
            worse = amount * each.strategy["c0"] > 5 * each.strategy["c1"]
            session.reveal(each.node, "c1" if worse else "c0")
        if waiting > 1 and start % 40 == 0:
            session.reveal(made[0].node, "c1", replace=True)
    return session.regret()


def test_an_opponent_cannot_pass_the_bound_in_cost_unless_the_guard_is_out(monkeypatch):
    for waiting in (1, 10):
        report = opposed_in_cost(waiting)
        outer = report.baselines
        assert outer.regret == pytest.approx(outer.expected_cost - outer.losses[outer.best])
        assert outer.regret <= outer.guarantee
        assert report.regret <= report.guarantee
        assert outer.slack == 0 or waiting > 1
        assert "expected cost in 300 rounds is at most" in report.promise
    without_outer_guard(monkeypatch)
    assert opposed_in_cost(1).baselines.slack > 0


def test_on_a_rare_class_the_bound_is_a_few_mistakes():
    graph, rows = planted(500)
    session = Session(graph, classes=["ok", "fraud"], seed=0, solve="when-needed")
    session.play((node, "ok" if place % 25 else "fraud") for place, (node, _) in enumerate(rows))
    outer = session.regret().baselines
    assert outer.regret <= outer.guarantee <= 15
    assert outer.expected_mistakes <= outer.losses["learner"] + 1


def test_the_mixture_trails_neither_part_by_more_than_ln_2_on_any_labels():
    parts = [(0.9, 0.0), (0.01, 0.5), (0.3, 1.0), (1e-13, 0.2), (0.5, 0.5), (0.99, 0.02)]
    for labels in itertools.product((0, 1), repeat=len(parts)):
        books = Scores.empty(4).standings
        for (own, model), label in zip(parts, labels, strict=True):
            chances = mixture.mix(own, model, mixture.weight(books, 1)), own, model
            lost = (-math.log(max(x if label else 1 - x, 1e-10)) for x in chances)
            books.log_losses = tuple(map(sum, zip(books.log_losses, lost, strict=True)))
            assert books.log_losses[0] <= min(books.log_losses[1:]) + math.log(2) + 1e-5


def opposed_in_log_loss():
    """Each label is the one to which the model gives more, relative to the session."""
    chances = np.random.default_rng(0).beta(0.3, 0.3, 200).clip(1e-6, 1 - 1e-6)
    session, rows = session_with({"model": chances}, baseline="model")
    above = 0.0
    for (node, _), chance in zip(rows, chances.tolist(), strict=True):
        ours = session.predict(node).probabilities["c1"]
        session.reveal(node, "c1" if chance > ours else "c0")
        above += math.log(chance / ours if chance > ours else (1 - chance) / (1 - ours))
    outer = session.regret().baselines
    assert outer.log_loss - outer.baseline_log_loss == pytest.approx(above, abs=1e-6)
    return above


def test_an_opponent_cannot_put_the_log_loss_1_above_the_models_unless_it_is_not_mixed_in(
    monkeypatch,
):
    assert opposed_in_log_loss() <= 1
    monkeypatch.setattr(mixture, "weight", lambda books, pending: 0.0)
    assert opposed_in_log_loss() > 5


def test_scores_and_the_queue_follow_a_model_that_has_proved_better(monkeypatch):
    monkeypatch.setattr(BaselineScale, "of", lambda *_: None)  # or the learner would be as good
    rng = np.random.default_rng(0)
    truth = rng.random(400) < 0.2
    chances = np.where(truth, 1 - rng.random(400) / 1e3, rng.random(400) / 1e3)
    session, rows = session_with({"model": chances}, baseline="model")
    nodes = [node for node, _ in rows]
    session.queue("c1")
    session.play(zip(nodes[:300], np.where(truth, "c1", "c0")[:300].tolist(), strict=True))
    believed = [each.probabilities["c1"] for each in session.scores(nodes[300:])]
    assert believed == pytest.approx(chances[300:], abs=1e-3)
    assert all(truth[nodes.index(each.node)] for each in session.queue("c1", 10))


def test_the_regret_is_against_the_baseline_that_the_promise_names():
    graph, rows = planted(400, degree=4)
    session = Session(graph, classes=["c0", "c1"], seed=0, solve="when-needed")
    session.play(rows)
    report = session.regret()
    assert report.baselines.best != "learner"
    assert f"({report.baselines.best})" in report.promise
    assert session.curve().points[-1].baselines_regret == report.baselines.regret


def test_a_new_class_does_not_turn_earlier_mistakes_into_regret():
    graph, rows = planted(300, degree=3)
    session = Session(graph, classes=["c0", "c1"], seed=0, solve="when-needed")
    session.play(rows[:250])
    session.add_class("c2")
    report = session.regret()
    assert report.mistakes > 10
    assert report.comparator_loss == min(list(report.baselines.losses.values())[:4])
    assert report.regret == pytest.approx(report.baselines.regret)
    session.play((node, "c2") for node, _ in rows[250:])
    assert session.regret().regret <= session.regret().guarantee


def test_figures_on_a_few_of_the_predictions_say_so_and_are_not_informative():
    graph, rows = planted(600)
    session = Session(graph, classes=["c0", "c1"], seed=0, solve="when-needed")
    session.play(rows[:150])
    assert session.regret().baselines.informative
    assert "rest on" not in session.regret().promise
    session.predict_many(node for node, _ in rows[150:])
    report = session.regret()
    assert (report.scored_share, report.baselines.informative) == (0.25, False)
    assert "rest on the 25% of the predictions that have a label" in report.promise
