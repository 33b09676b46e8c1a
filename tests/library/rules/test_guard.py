"""The inner guard against an opponent, and under late labels."""

import math

import networkx as nx
import numpy as np
import pytest

from cutwise import Graph, Session
from cutwise.rules import baselines, experts, guard
from tests.support import planted, real_graph

TOLERANCE = 1e-3


def load(name):
    if name == "les-miserables":
        return Graph.from_networkx(nx.les_miserables_graph())
    return planted(600)[0] if name == "generated" else real_graph(name)[0]


def oppose(graph, classes, batch=1, **settings):
    """Always reveal the class that the learner finds least likely."""
    session = Session(graph, classes=range(classes), seed=5, solver="native", **settings)
    order = np.random.default_rng(0).permutation(graph.nodes).tolist()
    for start in range(0, len(order), batch):
        for made in session.predict_many(order[start : start + batch]):
            session.reveal(made.node, min(made.probabilities, key=made.probabilities.get))
    return session.regret()


@pytest.mark.parametrize(
    ("name", "classes", "solve"),
    [
        ("generated", 2, "always"),
        ("generated", 2, "when-needed"),
        ("generated", 3, "auto"),
        ("polblogs", 2, "when-needed"),
        ("cora", 7, "auto"),
    ],
)
def test_an_opponent_cannot_pass_the_guarantee_unless_the_guard_is_out(
    name, classes, solve, monkeypatch
):
    graph = load(name)
    settings = {"solve": solve}
    # Without the outer guard.
    monkeypatch.setattr(baselines, "guarded_strategy", lambda books, votes, inner, costs: inner)
    report = oppose(graph, classes, **settings)
    assert report.regret <= report.guarantee
    assert report.loans == 0
    assert report.slack <= (report.rounds * TOLERANCE / 2 if classes == 2 else 1e-9)

    monkeypatch.setattr(guard.Guard, "allowance", lambda self, state: math.inf)
    unguarded = oppose(graph, classes, **settings)
    assert unguarded.mistakes >= len(graph) - 1  # the first round is a tie
    assert unguarded.regret > report.guarantee


@pytest.mark.parametrize(
    ("name", "classes"), [("generated", 2), ("generated", 3), ("polblogs", 2), ("cora", 7)]
)
def test_with_50_pending_the_loans_stay_within_their_cap(name, classes):
    graph = load(name)
    report = oppose(graph, classes, batch=50, solve="when-needed")
    assert report.regret <= report.guarantee
    assert report.baselines.regret <= report.baselines.guarantee
    assert 0 < report.loans <= 49 + 1e-9
    assert report.mistakes < 0.95 * len(graph)


@pytest.mark.parametrize("classes", [2, 4])
def test_labels_ordered_by_class_with_50_pending_do_not_lock_the_guard(classes):
    graph, rows = planted(1600, classes, degree=12)
    rows.sort(key=lambda row: row[1], reverse=True)
    session = Session(graph, classes=sorted({c for _, c in rows}), seed=1, solve="when-needed")
    overruled = []
    for start in range(0, len(rows), 50):
        batch = rows[start : start + 50]
        overruled += [made.overruled for made in session.predict_many(n for n, _ in batch)]
        for row in batch:
            session.reveal(*row)
    assert not any(overruled[-200:])
    assert session.regret().mistakes < 0.25 * len(rows)


def test_on_easy_data_the_guard_seldom_solves_and_never_steps_in():
    graph, rows = planted(1500, mixing=0.4)
    session = Session(graph, classes=["c0", "c1"], seed=1, solve="when-needed")
    for node, label in rows:
        assert not session.predict(node).overruled
        session.reveal(node, label)
    report = session.regret()
    assert 0 < report.solves <= 15
    assert report.slack == 0
    assert report.guarantee == pytest.approx(report.eigenvalue_bound / 2 + math.sqrt(3000) / 2)


def test_asking_for_the_programs_changes_no_answer():
    graph = load("les-miserables")
    plain, curious = (Session(graph, seed=2, solve="when-needed") for _ in range(2))
    overruled = 0
    for node in graph.nodes:
        first, second = plain.predict(node), curious.predict(node, programs=True)
        assert (first.label, first.strategy) == (second.label, second.strategy)
        assert second.programs is not None
        overruled += first.overruled
        for session in (plain, curious):
            session.reveal(node, min(first.probabilities, key=first.probabilities.get))
    assert overruled
    assert plain.regret().guarantee == curious.regret().guarantee


@pytest.mark.parametrize("rule", ["experts", "guarded"])
@pytest.mark.parametrize("seed", range(6))
def test_the_experts_guarantee_holds_at_every_step_of_a_disorderly_run(rule, seed):
    rng = np.random.default_rng(seed)
    graph, _ = planted(30, 3, seed=seed)
    session = Session(graph, classes=["x", "y", "z"], rule=rule, seed=seed)
    pending = {}
    for step in range(300):
        node = str(rng.choice(session.graph.nodes))
        if step % 100 == 99:
            session.move(session.graph.extend([(node, f"new{step}")]))
        elif node in session.labels():
            if rng.random() < 0.1:
                session.withdraw(node)
            elif rng.random() < 0.05:
                session.reveal(node, str(rng.choice(session.classes)), replace=True)
        elif node in pending:
            made = pending.pop(node)
            session.reveal(node, min(made.strategy, key=made.strategy.get))
        else:
            pending[node] = session.predict(node)
        report = session.regret()
        assert report.regret <= report.guarantee


@pytest.mark.parametrize("losses", [[0, 0, 0, 0], [3, 1, 4, 1.5], [0, 900, 5000, 1e5]])
@pytest.mark.parametrize("remaining", [1, 40, 10**6])
def test_the_experts_potential_is_the_least_over_all_rates(losses, remaining):
    losses = np.array(losses, float)
    rates = np.geomspace(1e-6, 10, 20001)[:, None]
    spread = np.log(np.exp(-rates * (losses - losses.min())).sum(axis=1, keepdims=True))
    searched = (spread / rates + rates * remaining / 8).min() - losses.min()
    assert experts.potential(losses, remaining) == pytest.approx(searched, rel=1e-5, abs=1e-6)
    assert experts.potential(losses, 0) == -losses.min()
