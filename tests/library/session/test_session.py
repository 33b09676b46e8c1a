import dataclasses
import io
import json
import math
from collections import namedtuple

import networkx as nx
import pytest

from cutwise import Conflict, Graph, InvalidInput, Programs, Session, SolveFailed, UnknownNode
from cutwise.errors import CutwiseError
from cutwise.learner import Learner
from cutwise.log.events import FORMAT, decode, encode
from tests.support import SIX_K, planted, six

PATH = Graph.from_edges([("a", "b"), ("b", "c"), ("c", "d")])


def on_path(**settings):
    return Session(PATH, **{"classes": ["x", "y"], "seed": 1, **settings})


def test_the_defaults():
    settings = Session(PATH).settings
    assert settings.classes == ("-1", "1")
    assert (settings.rule, settings.solver, settings.solve) == ("guarded", "cvxpy", "always")
    assert (settings.K, settings.tolerance) == (pytest.approx(4 * 0.04 * 3), 1e-3)
    assert 0 <= settings.seed < 2**53
    assert settings.seed != Session(PATH).settings.seed


@pytest.mark.parametrize(
    ("edges", "rule", "expected"),
    [
        (2000, "guarded", ("cvxpy", "always")),
        (2001, "guarded", ("native", "always")),
        (20_000, "minimax", ("native", "always")),
        (20_001, "guarded", ("native", "when-needed")),
        (20_001, "paper", ("cvxpy", "always")),
    ],
)
def test_what_auto_comes_to(edges, rule, expected):
    settings = Session(Graph.from_edges([(i, i + 1) for i in range(edges)]), rule=rule).settings
    assert (settings.solver, settings.solve) == expected


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"K": 1, "cut_fraction": 0.1}, "not both"),
        ({"K": -1}, "0 or more"),
        ({"K": math.nan}, "finite"),
        ({"cut_fraction": math.inf}, "finite"),
        ({"cut_fraction": 1e308}, "finite"),
        ({"tolerance": 0}, "above 0"),
        ({"rule": "gaurded"}, "guarded, minimax"),
        ({"solver": "scs"}, "auto, cvxpy"),
        ({"classes": ["x"]}, "two or more"),
        ({"classes": [1, "1"]}, "different"),
        ({"classes": "xy"}, "list"),
        ({"classes": {"x", "y"}}, "list"),
        ({"classes": [0.5, 1.5]}, "text or an integer"),
        ({"classes": ["x", "y", "z"], "rule": "paper"}, "exactly two"),
        ({"seed": 1.5}, "integer"),
    ],
)
def test_bad_settings_are_named(settings, words):
    with pytest.raises(InvalidInput, match=words):
        Session(PATH, **settings)


@pytest.mark.parametrize(
    ("command", "error", "words"),
    [
        (lambda s: s.predict("q"), UnknownNode, "no node 'q'"),
        (lambda s: s.predict("a"), Conflict, "already has the label 'x'"),
        (lambda s: s.predict_many(["c", "a"]), Conflict, "already"),
        (lambda s: s.predict_many("cd"), InvalidInput, "list of ids"),
        (lambda s: s.reveal("b", "w"), InvalidInput, "'x', 'y'"),
        (lambda s: s.reveal("a", "y"), Conflict, "replace"),
        (lambda s: s.reveal("c", "y", prediction=2), InvalidInput, "No prediction 2"),
        (lambda s: s.reveal_many([("c", "x"), ("q", "x")]), UnknownNode, "Label 2"),
        (lambda s: s.reveal_many([("c", "x"), ("c", "y")]), InvalidInput, "both 'x' and 'y'"),
        (lambda s: s.reveal_many([("c", "x"), ("a", "y")]), Conflict, "replace"),
        (lambda s: s.reveal_many(["cx"]), InvalidInput, "row"),
        (lambda s: s.claim(seconds=math.nan), InvalidInput, "finite"),
        (lambda s: s.queue("w"), InvalidInput, "not a class"),
        (lambda s: s.regret(draws=-1), InvalidInput, "draws"),
        (lambda s: s.move(Graph.from_edges([("b", "c")])), Conflict, "lacks 1 labelled node"),
    ],
)
def test_a_bad_command_changes_nothing(command, error, words):
    session = on_path()
    session.reveal("a", "x")
    session.predict("b")
    before = session.log_length, session.regret(), session.scores()
    with pytest.raises(error, match=words):
        command(session)
    assert (session.log_length, session.regret(), session.scores()) == before


def test_a_failed_solve_or_write_changes_nothing(monkeypatch):
    session, twin = on_path(), on_path()

    def fail(*_):
        raise SolveFailed("no")

    for each in (session, twin):
        each.reveal("a", "x")
    for owner, name in [(Programs, "pair"), (session.journal, "append")]:
        with monkeypatch.context() as patch:
            patch.setattr(owner, name, fail)
            with pytest.raises(SolveFailed):
                session.predict("b")
    assert session.predict("b") == twin.predict("b")
    assert session.regret() == twin.regret()


def test_history_is_learned_but_not_scored_and_a_repeat_is_harmless():
    session = on_path()
    assert dataclasses.astuple(session.reveal("a", "x")) == ("a", "x", False, None, True, None)
    assert session.predict("b").label == "x"
    assert dataclasses.astuple(session.reveal("b", "y")) == ("b", "y", True, False, True, None)
    assert dataclasses.astuple(session.reveal("b", "y")) == ("b", "y", True, False, False, None)
    report = session.regret()
    assert (report.rounds, report.labels, report.mistakes) == (1, 2, 1)
    assert report.commonest_class_mistakes == 1


def test_a_report_before_any_round():
    report = Session(six(), K=SIX_K, rule="paper", seed=0).regret(draws=200)
    assert (report.rounds, report.regret, report.eigenvalue_bound_per_round) == (0, 0, None)
    assert report.guarantee == pytest.approx(4.765021)
    assert abs(report.rademacher.mean - 4.066236) < 4 * report.rademacher.stderr
    assert not report.informative


@pytest.mark.parametrize(
    ("rule", "slack"), [("paper", 1), ("minimax", 1), ("experts", 1), ("guarded", 0)]
)
def test_a_late_label_scores_what_was_shown(rule, slack):
    session = on_path(rule=rule)
    old = session.predict("b")
    session.reveal("a", "y")
    new = session.predict("b")
    assert new.id != old.id
    assert session.reveal("b", "y", prediction=old.id).correct == (old.label == "y")
    report = session.regret()
    assert report.expected_mistakes == pytest.approx(1 - old.strategy["y"])
    assert report.slack == slack


def test_solver_error_is_slack():
    session = Session(six(), K=SIX_K, rule="minimax", solver="native", tolerance=0.05, seed=3)
    for node in range(6):
        session.predict(node)
        session.reveal(node, 1)
    pairs = [event.programs for event in session.events() if hasattr(event, "programs")]
    expected = sum(pair.gap_plus + pair.gap_minus for pair in pairs) / 4
    assert session.regret().slack == pytest.approx(expected)
    assert expected > 0


@pytest.mark.parametrize("classes", [["x", "y"], ["x", "y", "z"]])
def test_a_correction_scores_the_round_again_and_a_withdrawal_not_at_all(classes):
    session = on_path(classes=classes)
    session.reveal("a", "x")
    session.predict("b")
    session.reveal("b", "y")
    slack = session.regret().slack
    assert session.reveal("b", "x", replace=True).correct
    report = session.regret()
    assert (report.rounds, report.mistakes, report.slack) == (1, 0, pytest.approx(slack + 2))
    assert session.withdraw("b").changed
    assert not session.withdraw("b").changed
    report = session.regret()
    assert (report.rounds, report.labels, report.slack) == (0, 1, pytest.approx(slack + 4))
    assert session.labels() == {"a": "x"}
    assert session.predict("b").label == "x"


def test_a_batch_scores_pending_predictions_and_counts_each_kind():
    session = on_path()
    session.reveal_many({"a": "x", "d": "x"})
    session.predict("b")
    rows = [("a", "x"), ("b", "x"), ("c", "y"), ("c", "y"), ("d", "y")]
    assert dataclasses.astuple(session.reveal_many(rows, replace=True)) == (2, 1, 1, 1)
    assert session.labels() == dict(rows)


def test_sorted_and_shuffled_history_give_the_same_probabilities_under_any_seed():
    graph, rows = planted(300, mixing=0.5)
    first, second = (Session(graph, classes=["c0", "c1"], seed=seed) for seed in (1, 2))
    first.reveal_many(rows[:200])
    second.reveal_many(sorted(rows[:200], key=lambda row: row[1]))
    assert first.scores() == second.scores()


@pytest.mark.parametrize("rule", ["guarded", "paper", "experts"])
@pytest.mark.parametrize("K", [0, 1, 1e9])
def test_nodes_out_of_reach_of_any_label(rule, K):
    graph = Graph.from_edges([("a", "b"), ("b", "c"), ("p", "q")], nodes=["z"])
    session = Session(graph, classes=["x", "y"], rule=rule, K=K)
    session.reveal_many({"a": "x", "c": "y"})
    made = session.predict_many(["b", "q", "z"])
    assert [each.evidence for each in made] == [True, False, False]
    assert all(sum(each.probabilities.values()) == pytest.approx(1) for each in made)
    if K == 0 and rule != "experts":
        assert session.regret().eigenvalue_bound == pytest.approx(math.sqrt(2 * 6 * 3))
    session.withdraw("a"), session.withdraw("c")
    assert not session.predict("b").evidence


@pytest.mark.parametrize(
    ("edges", "known", "node", "expected"),
    [
        ([("a", "b"), ("b", "c"), ("c", "d")], {"a": "x", "d": "y"}, "b", "x"),
        ([("a", "b"), ("b", "c"), ("c", "d")], {"a": "x", "d": "y"}, "c", "y"),
        ([("a", "b", 1), ("b", "c", -1), ("c", "d", 1)], {"a": "x", "b": "x"}, "c", "y"),
        ([("a", "v", 1), ("b", "v", 5)], {"a": "x", "b": "y"}, "v", "y"),
        ([("a", "v"), ("b", "v"), ("c", "v")], {"a": "x", "b": "y", "c": "y"}, "v", "y"),
    ],
)
def test_a_node_leans_to_the_class_that_it_is_tied_to_most(edges, known, node, expected):
    session = Session(Graph.from_edges(edges), classes=["x", "y"])
    session.reveal_many(known)
    made = session.predict(node)
    assert made.label == expected
    assert 0.5 < made.probabilities[expected] < 1


@pytest.mark.parametrize("classes", [2, 3])
def test_a_move_keeps_labels_scores_and_pending_predictions(classes):
    graph, rows = planted(90, classes)
    session = Session(graph, classes=sorted({c for _, c in rows}), seed=1, solver="native")
    for node, label in rows[:60]:
        session.predict(node)
        session.reveal(node, label)
    waiting = session.predict(rows[60][0])
    before, scores, K = session.regret(), session.scores([rows[61][0]]), session.K

    session.move(graph.extend([("!", "!!", 10)]))
    after = session.regret()
    assert session.labels() == dict(rows[:60])
    assert (after.rounds, after.mistakes) == (60, before.mistakes)
    assert after.regret <= after.guarantee
    assert after.slack == pytest.approx(
        before.expected_mistakes if classes == 2 else max(0, before.regret)
    )
    assert pytest.approx(K + 4 * 0.04 * 10) == session.K
    kept = session.scores([rows[61][0]])[0].probabilities
    assert kept == pytest.approx(scores[0].probabilities, abs=0.02)
    assert session.reveal(*rows[60], prediction=waiting.id).scored
    assert not session.predict("!").evidence


def test_the_curve_is_the_report_as_it_stood_and_is_solved_once(monkeypatch):
    graph, rows = planted(130)
    session = Session(graph, classes=["c0", "c1"], seed=1, solver="native")
    assert session.curve().points == []
    reports = {}
    for played, (node, label) in enumerate(rows, 1):
        if played == 70:
            session.move(graph.extend([("0", "new")]))
        session.predict(node)
        session.reveal(node, label)
        reports[played] = session.regret()
    curve = session.curve()
    assert [point.rounds for point in curve.points] == [*range(4, 130, 4), 130]
    for point in curve.points:
        report = reports[point.rounds]
        assert (point.mistakes, point.regret) == (report.mistakes, report.regret)
        assert point.guarantee == report.guarantee
    assert sum(each.rounds for each in curve.calibration) == 130
    monkeypatch.delattr(Programs, "solve")
    assert session.curve() == curve


def test_a_longer_curve_reads_only_the_later_events_and_is_the_same(monkeypatch):
    graph, rows = planted(130)
    session = Session(graph, classes=["c0", "c1"], seed=1, solver="native", solve="when-needed")
    journal, starts = session.journal, []
    read = journal.read
    monkeypatch.setattr(journal, "read", lambda *span: starts.append(span[0]) or read(*span))

    def first_event_read():
        fresh = Session.resume(session.requested, journal).curve()
        starts.clear()
        assert session.curve() == fresh
        return starts[0]

    session.play(rows[:60])
    assert first_event_read() == 0
    session.add([("0", "new")])
    session.play(rows[60:70])
    assert first_event_read() == 1 + 2 * 58
    for node, _ in rows[45:70]:
        session.withdraw(node)
    assert first_event_read() == 0  # it now has a point for every round
    session.play(rows[70:100])
    reports = session.reporting(journal)
    session.move(graph.extend([("0", "other")]))
    reports.curve()
    assert not session.holds_past
    session.play(rows[100:])
    assert first_event_read() == 0


def test_the_log_lists_and_exports_every_event():
    session = on_path()
    session.claim(count=2)
    session.release("b")
    session.reveal("a", "x")
    session.withdraw("a")
    stream = io.StringIO()
    session.write_log(stream)
    settings, *lines = stream.getvalue().splitlines()
    assert json.loads(settings)["classes"] == ["x", "y"]
    assert [decode(line) for line in lines] == list(session.events())
    kinds = "graph prediction prediction lease lease release label correction"
    assert [json.loads(line)["type"] for line in lines] == kinds.split()
    assert [event.number for event in session.events(2, limit=3)] == [2, 3, 4]


def test_an_event_from_a_later_release_is_refused():
    (event,) = on_path().events()
    with pytest.raises(CutwiseError, match="upgrade"):
        decode(encode(event).replace(b'"format":%d' % FORMAT, b'"format":%d' % (FORMAT + 1)))


def test_two_sessions_on_one_journal_cannot_both_write_an_event():
    first = on_path()
    second = Session.resume(first.requested, first.journal)
    first.reveal("a", "x")
    with pytest.raises(Conflict):
        second.reveal("a", "x")
    second.catch_up()
    assert not second.reveal("a", "x").changed


def test_a_networkx_graph_is_not_taken_for_ours():
    with pytest.raises(InvalidInput, match="from_networkx"):
        Session(nx.path_graph(3))


@pytest.mark.parametrize(
    ("start", "limit"), [(0, None), (511, 2), (512, 512), (700, 999), (1101, 5)]
)
def test_a_long_log_is_read_from_any_place(start, limit):
    graph, rows = planted(1100)
    session = Session(graph, classes=["c0", "c1"])
    session.reveal_many(rows)
    assert [each.number for each in session.events(start, limit)] == [*range(1101)][start:][:limit]


@pytest.mark.parametrize("place", ["learner", "journal"])
def test_a_batch_that_ctrl_c_stops_counts_whole_or_not_at_all(place, monkeypatch):
    graph, rows = planted(100)
    stopped, twin = (Session(graph, classes=["c0", "c1"], seed=1) for _ in range(2))

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(
            *((Learner, "learn") if place == "learner" else (stopped.journal, "append")),
            interrupt,
        )
        with pytest.raises(KeyboardInterrupt):
            stopped.reveal_many(rows[:50])
    if place == "learner":
        twin.reveal_many(rows[:50])
    assert stopped.labels() == twin.labels()
    assert stopped.predict(rows[50][0]) == twin.predict(rows[50][0])


@pytest.mark.parametrize(
    "command",
    [
        lambda s: s.reveal_many([{"node": "a", "label": "x"}]),
        lambda s: s.reveal_many(None),
        lambda s: s.play(["ax"]),
        lambda s: s.move(nx.path_graph(3)),
        lambda s: Graph.from_networkx(nx.karate_club_graph(), weight="wieght"),
        lambda s: Graph.from_edges([namedtuple("Row", "Index u v")(0, 1, 2)]),
    ],
)
def test_python_values_of_the_wrong_shape_are_refused(command):
    with pytest.raises(InvalidInput):
        command(on_path())


def test_a_data_frame_keeps_its_names():
    class Frame(list):
        columns = index = ("b", "a")

    assert Graph.from_scipy(Frame([[0, 2], [2, 0]])).nodes == ("a", "b")
