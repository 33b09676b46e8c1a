import numpy as np
import pytest

from cutwise import InvalidInput, Session
from tests.busy import NODE, busy, seen, truth
from tests.support import planted

GRAPH, ROWS = planted(150, classes=4)
FAST = {"seed": 1, "solver": "native", "solve": "when-needed"}


@pytest.mark.parametrize("shares", [None, {"ok": 0.9, "fraud": 0.1}])
def test_scores_stay_and_old_predictions_and_checks_take_the_new_class(shares):
    session = busy(baseline="risk", shares=shares)
    early = session.predict("n11")
    session.reveal("n12", "ok")
    session.predict("n11")
    before = session.regret()
    session.add_class("mule")
    length = session.log_length
    session.add_class("mule")
    after = session.regret()
    assert (session.classes, session.log_length) == (("ok", "fraud", "mule"), length)
    assert (after.mistakes, after.baselines) == (before.mistakes, before.baselines)
    assert session.leases()[0].prediction.strategy["mule"] == 0

    assert session.reveal("n11", "mule", prediction=early.id).correct is False
    assert session.reveal("n10", "mule").correct is False
    assert session.reveal(NODE, "mule", replace=True).correct is False
    session.play(truth(13, 30))
    result = session.checked(1)
    found = len({"n10", "n11", NODE} & set(session.checks()[0].sample))  # it lacks one node
    assert (result.done, result.shares["mule"]) == (True, (found / 23, (found + 1) / 23))
    assert 0 < session.scores(["new"])[0].probabilities["mule"] < 1
    assert session.curve().points[-1].rounds == session.regret().rounds
    for saved in (None, session.snapshot()):
        assert seen(Session.resume(session.requested, session.journal, saved)) == seen(session)


def test_the_beliefs_are_those_of_a_session_that_had_the_class_all_along():
    known = [row for row in ROWS[:80] if row[1] != "c3"]
    grown = Session(GRAPH, classes=["c0", "c1", "c2"], **FAST)
    grown.play(known)
    grown.add_class("c3")
    whole = Session(GRAPH, classes=grown.classes, **FAST)
    whole.reveal_many(known)
    assert grown.scores() == whole.scores()


@pytest.mark.parametrize("rule", ["guarded", "experts"])
def test_both_guarantees_hold_against_an_opponent_through_new_classes_and_erasures(rule):
    session, rng = Session(GRAPH, classes=["c0", "c1"], rule=rule, **FAST), np.random.default_rng(0)
    for place, (node, _) in enumerate(ROWS):
        strategy = session.predict(node).strategy
        if place in (30, 90):
            session.add_class(f"after {place}")
        session.reveal(node, min(strategy, key=strategy.get) if place % 9 else session.classes[-1])
        if place % 25 == 24:
            session.erase(rng.choice(list(session.labels())))
        if place >= 30 or rule == "experts":
            report = session.regret()
            assert report.regret <= report.guarantee
            # The guard keeps within its room, which a guarantee that absorbs any overdraft hides.
            assert session._core.state.ledger.lead >= -1 - np.sqrt(len(GRAPH) + place) / 2
            if outer := report.baselines:
                assert outer.regret <= outer.guarantee
                assert outer.slack <= 1
    assert session.regret().rounds == len(ROWS) > len(session.graph)
    assert all(point.regret <= point.guarantee for point in session.curve().points)


@pytest.mark.parametrize("rule", ["paper", "minimax"])
def test_the_rules_for_two_classes_refuse(rule):
    with pytest.raises(InvalidInput, match="exactly two"):
        Session(GRAPH, rule=rule).add_class("third")
