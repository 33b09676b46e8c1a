import numpy as np
import pytest

from cutwise import Graph, Session
from cutwise.replay import one_against_rest, replay
from cutwise.replay.evaluation import Rounds, evaluate
from cutwise.replay.measures import ranked
from tests.support import planted, real_graph


def test_ranking_measures_by_hand():
    found = ranked(np.array([0.9, 0.8, 0.7, 0.1]), np.array([1, 0, 1, 0]))
    assert found.average_precision == pytest.approx((1 + 2 / 3) / 2)
    assert found.precision_top_1_percent == 1
    assert ranked(np.ones(4), np.zeros(4, int)).average_precision is None


def test_tied_scores_earn_the_share_of_the_class_whatever_the_order():
    found = ranked(np.ones(200), np.array([1] * 20 + [0] * 180))
    assert found.average_precision == pytest.approx(0.1)
    assert found.precision_top_5_percent == pytest.approx(0.1)
    assert not found.beats_chance


def test_scores_and_baselines_by_hand():
    graph = Graph.from_edges([("a", "b", -1), ("b", "c", 1), ("a", "d", 1), ("c", "d", 0.5)])
    probabilities = np.array([[0.5, 0.5], [0.2, 0.8], [0.6, 0.4], [0.9, 0.1]])
    rounds = Rounds(np.arange(4), np.array([0, 1, 1, 0]), np.array([0, 1, 0, 0]), probabilities)
    found = evaluate(graph, ("x", "y"), rounds)
    assert (found.accuracy, found.confusion) == (0.75, [[2, 0], [1, 1]])
    assert found.log_loss == pytest.approx(-np.log([0.5, 0.8, 0.4, 0.9]).mean())
    assert (found.commonest_class_accuracy, found.neighbour_vote_accuracy) == (0.25, 1)
    assert (found.by_class["y"].recall, found.by_class["y"].precision) == (0.5, 1)


def test_calibration_error_is_over_ten_bins_of_the_top_class():
    graph, rows = planted(200, 3, mixing=0.5)
    session = Session(graph, classes=["c0", "c1", "c2"])
    result = replay(session, rows)
    made = np.array([event.probabilities for event in session.events() if hasattr(event, "votes")])
    excess = (made.argmax(axis=1) == [int(label[1]) for _, label in rows]) - made.max(axis=1)
    expected = np.abs(np.bincount((made.max(axis=1) * 10).astype(int), excess)).sum() / 200
    assert result.calibration_error == pytest.approx(expected)
    assert result.as_dict()["accuracy"] == pytest.approx(1 - result.report.mistakes / 200)


@pytest.mark.parametrize(("mixing", "useless"), [(0.1, False), (1.0, True)])
def test_it_says_in_words_when_the_graph_gives_no_gain(mixing, useless):
    graph, rows = planted(600, mixing=mixing)
    session = Session(graph, classes=["c0", "c1"], solve="when-needed", seed=0)
    said = " ".join(replay(session, rows).evaluation.findings)
    assert ("no clear gain in accuracy" in said) == useless
    assert ("no clear gain in ranking" in said) == useless


def test_one_class_against_the_rest():
    rows = [("a", "x"), ("b", "y"), ("c", "z")]
    assert one_against_rest(rows, "x") == (
        [rows[0], ("b", "not x"), ("c", "not x")],
        ("not x", "x"),
    )
    assert one_against_rest(rows[:2], "x") == (rows[:2], ("y", "x"))


@pytest.mark.parametrize(("name", "least"), [("polblogs", 0.945), ("cora", 0.841)])
def test_the_default_rule_is_accurate_and_calibrated_on_real_graphs(name, least):
    graph, rows = real_graph(name)
    classes = sorted({label for _, label in rows})
    result = replay(Session(graph, classes=classes, solve="when-needed", seed=0), rows)
    assert result.evaluation.accuracy >= least
    assert result.calibration_error <= 0.03
    assert result.report.solves <= len(rows) / 100


def test_it_says_when_the_order_or_the_rule_is_the_cause():
    graph, rows = planted(200)
    grouped = replay(
        Session(graph, classes=["c0", "c1"], solver="native"), sorted(rows, key=lambda row: row[1])
    )
    assert "grouped by class" in grouped.evaluation.findings[0]
    early = replay(Session(graph, classes=["c0", "c1"], rule="minimax", seed=0), rows[:8])
    assert [each[:9] for each in early.evaluation.findings] == ["This rule"] * 2


def test_the_vote_ranks_the_enemy_of_one_class_high_in_the_other():
    graph = Graph.from_edges([("a", "b", -1), ("a", "c", 1), ("a", "d", -1)])
    truth = np.array([0, 1, 0, 1])
    found = evaluate(graph, ("x", "y"), Rounds(np.arange(4), truth, truth, np.eye(2)[truth]))
    assert found.by_class["y"].neighbour_vote_average_precision == 1
