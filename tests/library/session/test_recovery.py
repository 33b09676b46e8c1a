"""Snapshots, old logs, and a change of learner."""

import inspect

import msgspec
import numpy as np
import pytest

from cutwise import CutwiseError, Graph, InvalidInput, Session
from cutwise.learner import Learner
from cutwise.learner.models.walks import WalkModel
from cutwise.log.journal import MemoryJournal
from cutwise.session import Settings, snapshot
from tests.support import planted

GRAPH, ROWS = planted(120, 3, mixing=0.4)
CLASSES = ["c0", "c1", "c2"]


def played(kind=Session, rows=ROWS[:60], **settings):
    session = kind(GRAPH, **{"classes": CLASSES, "seed": 1, **settings})
    session.play(rows)
    return session


def with_experts(*names):
    """A kind of session whose learner has these experts. A new one always votes for c0."""

    class Other(Learner):
        VERSION, EXPERTS = "other 1", names

        def assess(self, nodes):
            probabilities, votes = super().assess(nodes)
            rows = dict(zip(Learner.EXPERTS, votes.swapaxes(0, 1), strict=True))
            for_c0 = [[1.0, 0, 0]] * len(nodes)
            return probabilities, np.stack([rows.get(name, for_c0) for name in names], axis=1)

    return type("OtherSession", (Session,), {"learner_type": Other})


def go_on(session, rows=ROWS[60:]):
    for node, label in rows:
        session.predict(node)
        session.reveal(node, label)
    return session.regret()


@pytest.mark.parametrize("rule", ["guarded", "experts"])
def test_a_learner_with_more_experts_in_another_order_changes_no_score(rule):
    old, unbroken = played(rule=rule), played(rule=rule)
    kind = with_experts("new", *Learner.EXPERTS[::-1])
    upgraded = kind.resume(old.requested, old.journal, old.snapshot())
    assert upgraded.regret() == unbroken.regret()
    assert go_on(upgraded) == go_on(unbroken)
    versions = [event.learner for event in upgraded.events() if hasattr(event, "learner")]
    assert versions == [Learner.VERSION] * 60 + ["other 1"] * 60


def test_an_expert_that_the_learner_lacks_keeps_its_losses_and_votes_evenly():
    five = with_experts("new", *Learner.EXPERTS)(GRAPH, classes=CLASSES, rule="experts")
    before = go_on(five, ROWS[:60])
    session = Session.resume(five.requested, five.journal)
    assert session.regret() == before
    session.move(GRAPH.extend([("0", "z")]))
    assert session.play(ROWS[60:])[0].votes[0] == [1 / 3] * 3
    assert session.regret().regret <= session.regret().guarantee


def test_votes_that_the_log_does_not_name_are_an_error_and_no_score():
    session, journal = played(), MemoryJournal()
    first, *rest = session.events()
    journal.keep(GRAPH)
    journal.append([msgspec.structs.replace(first, experts=(*first.experts, "fifth")), *rest])
    with pytest.raises(CutwiseError, match="votes of 4 experts, but its log names 5"):
        Session.resume(session.requested, journal)


def loads(data, session):
    given = session.requested, session.journal, Learner, session._core._options
    return snapshot.load(data, *given) is not None


def test_a_snapshot_with_any_byte_changed_is_ignored():
    session = played()
    data = session.snapshot()
    assert loads(data, session)
    for place in range(0, len(data), 3):
        damaged = bytearray(data)
        damaged[place] ^= 1 << place % 8
        assert not loads(bytes(damaged), session)
    assert not any(loads(data[:size], session) for size in (1, 32, len(data) - 1))


def test_a_snapshot_of_another_log_or_other_settings_is_ignored():
    session = played()
    for other in (played(rows=ROWS[:70]), played(rows=ROWS[1:61]), played(seed=2)):
        assert not loads(other.snapshot(), session)


def test_a_snapshot_with_another_count_of_features_is_ignored(monkeypatch):
    session, state = played(), Learner.state
    with monkeypatch.context() as patch:
        patch.setattr(
            Learner, "state", lambda s: {**state(s), "trainer.model.walk0.mean": np.zeros(3)}
        )
        data = session.snapshot()
    assert not loads(data, session)
    assert Session.resume(session.requested, session.journal, data).scores() == session.scores()


def test_predicting_the_same_nodes_again_grows_no_snapshot_and_loses_no_prediction():
    session, nodes = played(), [node for node, _ in ROWS[70:]]
    first, sizes = session.predict_many(nodes), []
    for row in ROWS[60:70]:
        session.reveal(*row)
        session.predict_many(nodes)
        sizes.append(len(session.snapshot()))
    assert sizes[-1] < 1.05 * sizes[0]

    session = Session.resume(session.requested, session.journal, session.snapshot())
    before, (node, label) = session.regret(), ROWS[70]
    for foreign in (first[1].id, first[-1].id + 1, 1, -1, 10**30, "1"):
        with pytest.raises(InvalidInput, match="No prediction"):
            session.reveal(node, label, prediction=foreign)
    assert session.reveal(node, label, prediction=first[0].id).correct == (first[0].label == label)
    loss = session.regret().expected_mistakes - before.expected_mistakes
    assert loss == pytest.approx(1 - first[0].strategy[label])
    assert Session.resume(session.requested, session.journal).regret() == session.regret()
    session.withdraw(node)
    session.predict(node)
    with pytest.raises(InvalidInput, match="No prediction"):
        session.reveal(node, label, prediction=first[0].id)


@pytest.mark.parametrize("fault", [KeyboardInterrupt, MemoryError])
def test_a_look_that_is_cut_short_while_the_learner_catches_up_leaves_no_trace(fault, monkeypatch):
    stopped, twin = played(), played()

    def interrupt(*_):
        raise fault

    for session in (stopped, twin):
        session.reveal_many(ROWS[60:90])
    with monkeypatch.context() as patch:
        patch.setattr(WalkModel, "fit", interrupt)
        with pytest.raises(fault):
            stopped.queue()
    assert stopped.scores() == twin.scores()


def test_a_session_declares_every_setting():
    graph, *declared = inspect.signature(Session, eval_str=True).parameters.values()
    assert graph.name == "graph"
    defaults = [(each.name, each.default) for each in declared]
    assert defaults == list({**vars(Settings()), "seed": None}.items())
    assert all(f"{each.name}:" in Session.__init__.__doc__ for each in declared)


def test_a_capture_keeps_the_session_as_it_was():
    session = Session(Graph.from_edges([("a", "b"), ("b", "c")]), seed=0)
    session.add([("c", "d"), ("d", "e")], time=[1, 5], attributes={"d": {"age": 3}})
    session.remove(before=2)
    captured, then = session.capture(), session.snapshot()
    session.add([("e", "f")], time=[9], attributes={"f": {"age": 4, "city": "Oslo"}})
    session.remove([("a", "b")], before=6)
    session.reveal("f", "1")
    assert captured.dump() == then != session.snapshot()
