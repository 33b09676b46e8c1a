"""Exact means on the six-node graph."""

import itertools

import numpy as np
import pytest

from cutwise import Session
from cutwise.log.state import NONE
from tests.library.rules.exact import GRAPH, LABELLINGS, RADEMACHER, Table, solved
from tests.support import SIX_K

SOME = LABELLINGS[3::13]


def regrets(**settings):
    table = Table(**settings)
    return [table.mean_report(states) for _, states in table.all_labellings()]


def test_minimax_has_the_same_regret_on_all_64_labellings():
    found = [regret for regret, _ in regrets(rule="minimax")]
    assert found == pytest.approx([2.033118] * 64, abs=1e-4)


def test_the_least_and_greatest_regret_of_paper():
    found = [regret for regret, _ in regrets(rule="paper")]
    assert (min(found), max(found)) == pytest.approx((1.8307, 2.2515), abs=2e-4)


@pytest.mark.parametrize("rule", ["paper", "minimax", "guarded"])
@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ([1, 1, 1, -1, -1], (2.532291, 3.0, 0.266145)),
        ([1, -1, 1, 1, -1], (1.393110, 1.727418, 0.332846)),
    ],
)
def test_the_programs_of_the_last_round(rule, labels, expected):
    session = Session(GRAPH, K=SIX_K, rule=rule, tolerance=1e-5)
    session.reveal_many(enumerate(labels))
    values = session.predict(5).programs
    assert (values.val_plus, values.val_minus, values.q) == pytest.approx(expected, abs=2e-5)
    assert session.regret().eigenvalue_bound == pytest.approx(4.765021, abs=1e-6)


def potential(known):
    choices = [(known[node] - 0.5,) if node in known else (-0.5, 0.5) for node in range(6)]
    return np.mean([solved(x).value for x in itertools.product(*choices)]) - len(known) / 2


@pytest.mark.parametrize("credited", [0, 2])
@pytest.mark.parametrize("block", [1, 2, 4])
@pytest.mark.parametrize("labels", SOME)
def test_an_audit_is_unbiased(labels, credited, block):
    table = Table()
    states = table.start
    for node in range(credited):
        states = table.play(states, node, labels[node])
    for node in range(credited, credited + block):
        states = table.reveal(states, node, labels[node])
    audits = table.audits(states[0][1])
    before, after = (dict(enumerate(labels[:size])) for size in (credited, credited + block))
    fall = potential(before) - potential(after)
    assert sum(chance * credit for chance, credit in audits) == pytest.approx(fall, abs=1e-4)
    assert all(0 <= credit <= block for _, credit in audits)


@pytest.mark.parametrize("solve", ["always", "when-needed"])
def test_the_guard_holds_on_all_64_labellings_with_a_learner_that_is_always_wrong(solve):
    found = regrets(solve=solve)
    assert len(found) == 64
    assert all(regret <= guarantee + 1e-3 for regret, guarantee in found)
    # No slack is behind that, and the learner did get to spend the allowance.
    limit = RADEMACHER / 2 + np.sqrt(12) / 2
    assert all(guarantee == pytest.approx(limit, abs=1e-3) for _, guarantee in found)
    assert max(regret for regret, _ in found) > limit - 0.5


@pytest.mark.parametrize("rule", ["minimax", "guarded"])
@pytest.mark.parametrize("change", ["correct", "withdraw", "withdraw and play again"])
def test_the_guarantee_survives_a_changed_label(rule, change):
    table, excess = Table(rule=rule), []
    for labels in SOME:
        states = table.start
        for node, label in enumerate(labels):
            if node in (1, 2):
                states = table.reveal(states, node, label)
            else:
                states = table.play(states, node, label)
            if node == 3:
                states = table.correct(states, 0, 1 - labels[0] if change == "correct" else NONE)
        if change == "withdraw and play again":
            states = table.play(states, 0, 1 - labels[0])
        regret, guarantee = table.mean_report(states)
        excess.append(regret - guarantee)
    assert max(excess) <= 1e-3


def test_without_its_slack_a_correction_would_break_the_guarantee():
    table = Table(rule="minimax")
    found = [
        table.mean_report(table.correct(states, 0, 1 - labels[0]))
        for labels, states in table.all_labellings()
    ]
    assert all(regret <= guarantee for regret, guarantee in found)
    assert any(regret > guarantee - 2 + 0.1 for regret, guarantee in found)


@pytest.mark.parametrize("rule", ["paper", "minimax", "guarded"])
@pytest.mark.parametrize("labels", SOME[:3])
def test_the_guarantee_survives_history_and_late_labels(rule, labels):
    table = Table(rule=rule)
    states = table.start
    states = table.reveal(states, 0, labels[0])
    for node in (1, 2, 3):
        states = table.play(states, node, labels[node])
    for node in (4, 5):
        states = table.predict(states, node, 1 - labels[node])
    for node in (5, 4):
        states = table.reveal(states, node, labels[node])
    regret, guarantee = table.mean_report(states)
    assert regret <= guarantee + 1e-3
