"""The outer guard: on every history of a small game, against opponents, and on old logs."""

import math
from dataclasses import replace
from functools import cache

import msgspec
import numpy as np
import pytest

from cutwise import Graph, InvalidInput, Session
from cutwise.log.events import Predicted, encode
from cutwise.log.journal import MemoryJournal
from cutwise.log.state import State
from cutwise.rules import baselines
from cutwise.rules.experts import ExponentialWeights
from cutwise.rules.guard import Guard
from cutwise.session import Settings, decide
from cutwise.session.game import Game
from cutwise.session.promise import promise
from cutwise.theory import FiniteGame, Relaxation, check_admissible
from tests.support import planted


def bound(rounds):
    """What the guarantee never passes, whatever the labels."""
    return math.sqrt((rounds + 1) * math.log(7)) + 2 + math.sqrt(rounds) / 2


def without_outer_guard(monkeypatch):
    monkeypatch.setattr(baselines, "guarded_strategy", lambda books, votes, inner, costs: inner)


def without_inner_guard(monkeypatch):
    monkeypatch.setattr(Guard, "allowance", lambda self, state: math.inf)


# [baseline, point]: four experts, attributes alone and the user's model, with 0 for no answer.
ANSWERS = np.array([[1, -1, 1], [1, 1, -1], [-1, -1, -1], [1, -1, -1], [0, 1, 0], [-1, 0, 1]])
EARLIER, ROUNDS = 100, 4


class BothGuards(Relaxation):
    """The rule `guarded` with a learner that always says +1, and little room left.

    Its value is the outer bound less the losses, plus what either guard has overdrawn. So it is
    admissible only if neither ever overdraws, and the bound holds in the end.
    """

    def __init__(self, inner_spent, gap):
        super().__init__(FiniteGame(ANSWERS[:4], ROUNDS))
        self.graph = Graph.from_edges([(i, i + 1) for i in range(ROUNDS - 1)])
        self.settings = Settings.of(rule="experts", seed=0)
        self.setup = self.settings.on(self.graph, 0, 0.0)
        self.rules = Game(self.settings, self.setup, self.graph, lambda *_: None)
        self.inner_spent, self.gap, self.state_after = inner_spent, gap, cache(self.state_after)

    def prediction(self, state, point):
        votes = [[float(x < 0), float(x > 0)] if x else None for x in ANSWERS[:, point]]
        self.rules.rule = baselines.BaselineGuard(
            ExponentialWeights(), False, lambda node: votes[5]
        )
        advice, node = iter([([0.1, 0.9], votes[:4], votes[4])]), state.scores.rounds
        return decide.predictions(state, self.rules, advice, "sure", [node], False, 0.0)[0]

    def state_after(self, history):
        state = State(self.settings.classes, self.setup, self.graph)
        books, state.ledger.losses = state.scores.standings, self.inner_spent
        books.rounds, books.largest_cost, books.gap = EARLIER, 1.0, self.gap
        books.expected_cost = baselines.room(books) - 0.1
        for point, label in history:
            state.apply(made := self.prediction(state, point), None)
            given = [made.node], [int(label > 0)], state.pending
            state.apply(decide.new_labels(state, self.rules, *given, state.length, 0.0)[0], None)
        return state

    def strategy(self, history, point):
        return self.prediction(self.state_after(history), point).strategy[1]

    def value(self, history):
        state = self.state_after(history)
        inner_room = state.ledger.lead + math.sqrt(ROUNDS + len(history)) / 2
        overdrawn = max(0, -baselines.room(state.scores.standings)) + max(0, -inner_room)
        return bound(EARLIER + ROUNDS) - state.scores.standings.expected_cost + overdrawn


@pytest.mark.parametrize(
    ("inner_spent", "remove"), [(-0.5, without_outer_guard), (0.9, without_inner_guard)]
)
@pytest.mark.parametrize("gap", [0.0, 5.0])
def test_both_guards_together_are_admissible_and_neither_is_alone(
    inner_spent, remove, gap, monkeypatch
):
    assert check_admissible(BothGuards(inner_spent, gap)) is None
    remove(monkeypatch)
    assert check_admissible(BothGuards(inner_spent, gap)).condition == "round"


def with_model(n, classes, answers, **settings):
    """A session with `answers` as its baseline, which its learner does not get to see."""

    class Blind(Session.learner_type):
        def __init__(self, graph, *more):
            super().__init__(graph.stored.only(attributes=False), *more)

    table = {node: {"model": answer} for node, answer in answers.items()}
    graph = planted(n, classes)[0].with_attributes(table, kinds={"model": "category"})
    names = [f"c{i}" for i in range(classes)]
    kind = type("BlindSession", (Session,), {"learner_type": Blind})
    settings = {"seed": 1, "solver": "native", "solve": "when-needed", **settings}
    return kind(graph, classes=names, baseline="model", **settings)


def random_labels(n, classes):
    rng = np.random.default_rng(0)
    return {str(node): f"c{rng.integers(classes)}" for node in rng.permutation(n)}


@pytest.mark.parametrize("classes", [2, 3])
def test_a_model_that_is_always_right_is_followed_unless_the_guard_is_out(classes, monkeypatch):
    truth = random_labels(500, classes)
    session = with_model(500, classes, truth)
    assert any(made.overruled for made in session.play(truth))
    report = session.regret()
    outer = report.baselines
    assert (outer.best, outer.losses["baseline"], outer.slack) == ("baseline", 0, 0)
    assert outer.regret <= outer.guarantee < 10
    assert outer.informative
    assert report.regret <= report.guarantee
    assert report.promise.startswith("Whatever the labels, Cutwise makes at most")
    assert "your model 0, " in report.promise

    without_outer_guard(monkeypatch)
    unguarded = with_model(500, classes, truth)
    unguarded.play(truth)
    assert unguarded.regret().baselines.regret > 4 * bound(500)


@pytest.mark.parametrize("classes", [2, 3])
def test_a_model_that_is_always_wrong_changes_no_answer(classes):
    graph, rows = planted(400, classes)
    wrong = {node: f"c{(int(label[1]) + 1) % classes}" for node, label in rows}
    session = with_model(400, classes, wrong)
    assert not any(made.overruled for made in session.play(rows))
    outer = session.regret().baselines
    assert outer.losses["baseline"] == 400
    assert outer.expected_mistakes == outer.losses["learner"] < 0.2 * len(graph)


@pytest.mark.parametrize("classes", [2, 3])
def test_moves_give_an_opponent_no_new_allowance(classes):
    graph, rows = planted(400, classes)
    session = Session(graph, classes=range(classes), seed=1, solver="native", solve="when-needed")
    for step, (node, _) in enumerate(rows):
        if step % 40 == 39:
            before = session.regret().baselines
            session.move(session.graph.extend([(node, f"new{step}")]))
            assert session.regret().baselines == before
        made = session.predict(node)
        session.reveal(node, min(made.probabilities, key=made.probabilities.get))
    report = session.regret()
    assert report.baselines.regret <= report.baselines.guarantee <= bound(400)
    assert report.regret <= report.guarantee


@pytest.mark.parametrize("model", ["right", "wrong", "absent for half"])
@pytest.mark.parametrize("classes", [2, 3])
def test_both_guarantees_hold_at_every_step_of_a_disorderly_run(model, classes):
    rng, truth = np.random.default_rng(classes), random_labels(150, classes)
    answers = {
        "right": truth,
        "wrong": {node: f"c{(int(label[1]) + 1) % classes}" for node, label in truth.items()},
        "absent for half": dict(list(truth.items())[::2]),
    }[model]
    session, waiting, pending = with_model(150, classes, answers), list(truth), []
    overruled = 0
    for step in range(300):
        before, known, roll = session.regret().baselines, list(session.labels()), rng.random()
        if step % 100 == 99:
            session.move(session.graph.extend([("0", f"new{step}")]))
        elif roll < 0.05 and known:
            waiting.append(session.withdraw(str(rng.choice(known))).node)
        elif roll < 0.1 and known:
            session.reveal(str(rng.choice(known)), str(rng.choice(session.classes)), replace=True)
        elif roll < 0.3 and waiting:
            made, waiting = session.predict_many(waiting[:4]), waiting[4:]
            pending += [each.node for each in made]
            overruled += sum(each.overruled for each in made)
        elif pending:
            node = pending.pop(rng.integers(len(pending)))
            session.reveal(node, truth[node])
        report = session.regret()
        assert report.regret <= report.guarantee
        assert report.baselines.regret <= report.baselines.guarantee
        assert report.baselines.slack <= before.slack + 2 + 1e-9
    assert overruled or model == "wrong"

    # The books are what the standing rounds add up to.
    events, labels = list(session.events()), session.labels()
    scored = {e.node: e.prediction for e in events if hasattr(e, "prediction") and e.node in labels}
    lost = 0.0
    for node, number in scored.items():
        inner, label = events[number].baselines[-1], session.classes.index(labels[node])
        chance = inner[label] if isinstance(inner, list) else inner == label
        lost += answers[node] != labels[node] if node in answers else 1 - chance
    assert report.baselines.losses["baseline"] == pytest.approx(lost)
    assert report.baselines.rounds == len(scored)


def test_what_the_outer_guard_loses_on_top_is_slack_in_the_inner_guarantee():
    truth = random_labels(300, 3)
    nodes = list(truth)
    session = with_model(300, 3, truth)
    session.play((node, truth[node]) for node in nodes[:60])
    session.move(session.graph.extend([("0", "new")]))  # which clears the outer guard's lead
    carried, before = session.regret().slack, session.regret().baselines
    for node in nodes[60:]:  # the model is trusted by now, and the labels side with the learner
        made = session.predict(node)
        session.reveal(node, max(made.probabilities, key=made.probabilities.get))
    report = session.regret()
    lost = report.expected_mistakes - before.expected_mistakes
    excess = lost - (report.baselines.losses["learner"] - before.losses["learner"])
    assert report.slack - carried == pytest.approx(excess)
    assert excess > 0.5


@pytest.mark.parametrize("classes", [2, 3])
def test_a_log_from_before_the_outer_guard_keeps_its_scores_and_opens_new_books(classes):
    graph, rows = planted(90, classes)
    session = Session(graph, classes=[f"c{i}" for i in range(classes)], seed=1, solver="native")
    session.play(rows[:40])
    session.predict(rows[40][0])
    journal = MemoryJournal()
    journal.keep(graph)
    journal.append(
        [
            msgspec.structs.replace(e, format=2, baselines=None) if type(e) is Predicted else e
            for e in session.events()
        ]
    )
    old = Session.resume(session.requested, journal)
    for name in ("rounds", "expected_mistakes", "regret", "guarantee"):
        assert getattr(old.regret(), name) == pytest.approx(getattr(session.regret(), name))
    old.reveal(*rows[40])
    old.withdraw(rows[0][0])
    assert (old.regret().baselines.rounds, old.regret().baselines.regret) == (0, 0)
    old.play(rows[41:])
    report = old.regret()
    assert (report.rounds, report.baselines.rounds) == (89, 49)
    assert report.baselines.regret <= report.baselines.guarantee <= bound(49)
    assert Session.resume(old.requested, journal, old.snapshot()).regret() == report


def test_the_outer_guard_adds_little_to_an_event():
    graph, rows = planted(200)
    made = Session(graph, classes=["c0", "c1"], solve="when-needed").play(rows)[-1]
    assert len(encode(made)) - len(encode(msgspec.structs.replace(made, baselines=None))) < 40


@pytest.mark.parametrize("rule", ["paper", "minimax", "experts"])
def test_the_other_rules_have_no_baselines(rule):
    graph = Graph.from_edges([(0, 1)]).with_attributes({0: {"p": 0.1}, 1: {"p": 0.7}})
    session = Session(graph, rule=rule)
    assert session.play([(0, 1)])[0].baselines is session.regret().baselines is None
    with pytest.raises(InvalidInput, match="needs the `rule` guarded"):
        Session(graph, rule=rule, baseline="p")


def path_with(values):
    table = {node: {"old": value} for node, value in enumerate(values) if value is not None}
    return Graph.from_edges([(0, 1), (1, 2), (2, 3)]).with_attributes(table)


@pytest.mark.parametrize(
    ("values", "classes", "loss"),
    [
        (["ok", "fraud", "ok", "Fraud"], ["ok", "fraud"], 2),
        ([0.25, 0.5, 1.0, 0.0], ["ok", "fraud"], 2.25),
        ([True, True, True, False], ["ok", "fraud"], 1),
        ([True, True, True, False], ["yes", "no"], 3),
        ([1, 1, 1, 0], ["1", "0"], 3),
        ([-1, 1, 1, 1], ["-1", "1"], 1),
        ([3, 5, 5, 7], [3, 5, 7], 2),
        (["a", "b", "b", "c"], ["not b", "b"], 2),
    ],
)
def test_the_column_holds_classes_or_the_chance_of_the_second(values, classes, loss):
    session = Session(path_with(values), classes=classes, baseline="old", solver="native")
    session.play((node, classes[1]) for node in range(4))
    assert session.regret().baselines.losses["baseline"] == pytest.approx(loss)


@pytest.mark.parametrize(
    ("values", "classes", "name", "words"),
    [
        (["ok", "spam", "ok", "ok"], ["ok", "fraud"], "old", "'spam' is no class"),
        ([5, 20, 90, 1], ["ok", "fraud"], "old", "from 1 to 90"),
        ([0.1, 0.2, 0.9, 1], ["a", "b", "c"], "old", "with two classes"),
        ([0.1, 0.2, 0.9, 1], ["a", "b"], "new", "no such attribute. It has 'old'"),
    ],
)
def test_any_other_column_is_refused(values, classes, name, words):
    with pytest.raises(InvalidInput, match=words) as refused:
        Session(path_with(values), classes=classes, baseline=name)
    assert "baseline" in refused.value.options


def test_a_bound_that_is_worse_than_the_commonest_class_is_not_informative():
    graph, rows = planted(900, 3)
    rare = [(node, label if int(node) < 20 else "c0") for node, label in rows]
    for labels, informative in ((rows, True), (rare, False)):
        session = Session(graph, classes=["c0", "c1", "c2"], rule="experts", seed=0)
        session.play(labels)
        report = session.regret()
        assert report.guarantee + report.comparator_loss < 600  # what guessing would lose
        assert report.informative == informative
        assert report.promise.startswith("On every run" if informative else "The guarantee says li")


@pytest.mark.parametrize(
    ("comparator", "opening"),
    [
        ("laplacian", "On average over seeds, though not on every run, expected mistakes exceed"),
        ("experts", "On every run, expected mistakes exceed"),
    ],
)
def test_the_promise_is_of_the_bound_that_allows_fewer_mistakes_and_rounds_up(comparator, opening):
    graph, rows = planted(300, 3)
    session = Session(graph, classes=["c0", "c1", "c2"])
    session.play(rows)
    figures = {"comparator": comparator, "informative": True, "comparator_loss": 2.1}
    tight, loose = (replace(session.regret(), guarantee=x, **figures) for x in (5.01, 150))
    assert promise(tight).startswith(opening)
    assert "by at most 5.1, which here means at most 7.2 in 300 rounds" in promise(tight)
    assert promise(loose).startswith("Whatever the labels")
