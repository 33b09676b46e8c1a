"""Single rounds that are written behind come out as those that are written at once."""

import pickle
import random
import sys
from itertools import count

import pytest

from cutwise import CutwiseError, Session
from cutwise.log.journal import MemoryJournal
from cutwise.session import runs
from tests.library.session.test_in_bulk import assert_alike
from tests.support import planted

GRAPH, ROWS = planted(900, classes=2)
GRAPH = GRAPH.extend([("a", "b"), ("b", "c")], nodes=["d"])  # which begin without evidence
ROWS = [*ROWS[:40], *[(node, "c1") for node in "adcb"], *ROWS[40:]]


def twins(classes=("c0", "c1"), **settings):
    """One that writes behind, and one whose journal has been handed out."""
    pair = [Session(GRAPH, classes=classes, seed=0, solve="when-needed", **settings) for _ in "ab"]
    for session in pair:
        session.clock = count(0.5).__next__
    assert isinstance(pair[1].journal, MemoryJournal)
    return pair


def play(session, rows):
    return [(session.predict(node), session.reveal(node, label)) for node, label in rows]


@pytest.mark.parametrize("settings", [{}, {"classes": ["c0", "c1", "c2"]}, {"shares": {"c1": 0.5}}])
def test_answers_events_and_times_are_the_same(monkeypatch, settings):
    lengths, decide = [], runs.decide

    def counting(state, game, rounds, *more):
        lengths.append(len(rounds.times))
        return decide(state, game, rounds, *more)

    monkeypatch.setattr(runs, "decide", counting)
    behind, at_once = twins(**settings)
    assert play(behind, ROWS) == play(at_once, ROWS)
    assert_alike(behind, at_once)
    assert behind.performance().to_pydict()["mistakes"] == [at_once.regret().mistakes]
    assert sum(lengths) > 0.8 * len(ROWS)


def test_a_guard_steps_in_at_the_same_round():
    behind, at_once = twins(["c0", "c1", "c2"])
    for node, _ in ROWS[:300]:
        made = behind.predict(node)
        assert made == at_once.predict(node)
        label = min(made.probabilities, key=made.probabilities.get)
        assert behind.reveal(node, label, prediction=made.id) == at_once.reveal(node, label)
    assert_alike(behind, at_once)
    assert any(getattr(event, "overruled", False) for event in behind.events())


@pytest.mark.parametrize("seed", range(4))
def test_any_other_call_sees_every_round(seed):
    def attempt(call, session):
        try:
            return call(session)
        except CutwiseError as error:
            return repr(error)

    draw, (behind, at_once) = random.Random(seed), twins()
    for place, (node, label) in enumerate(ROWS[:400]):
        near = ROWS[max(place + draw.randint(-3, 3), 0)][0]
        usual = [lambda s, x=node: s.predict(x), lambda s, x=node, y=label: s.reveal(x, y)]
        other = [
            lambda s, x=near: s.predict(x),
            lambda s, x=near: s.reveal(x, "c0"),
            lambda s, x=near: s.withdraw(x),
            lambda s, x=near: s.lease(x, 10**6),
            lambda s, x=near: s.add([(x, "a")]),
            lambda s, x=node: s.reveal(x, "no class"),
            lambda s, x=node: s.reveal(x, "c0", prediction=1),
            lambda s, x=node: s.reveal(x, "c0", reviewer="ann"),
            lambda s: s.predict("no node"),
            lambda s: s.regret().mistakes,
            lambda s: s.sums_if_free(1) and s.labels(),
            repr,
        ]
        if draw.random() < 0.15:
            usual.insert(draw.randrange(2), draw.choice(other))
        for call in usual:
            assert attempt(call, behind) == attempt(call, at_once)
    assert_alike(behind, at_once)


def test_a_journal_or_a_copy_that_is_taken_has_every_round(tmp_path):
    session, _ = twins()
    play(session, ROWS[:20])
    assert len(pickle.loads(pickle.dumps(session)).labels()) == 20
    play(session, ROWS[20:40])
    session.save(tmp_path / "file")
    loaded = Session.load(tmp_path / "file")
    play(loaded, ROWS[40:60])
    loaded.keep_in(tmp_path / "folder")
    play(loaded, ROWS[60:80])
    assert len(Session.open(tmp_path / "folder").labels()) == 80

    play(session, ROWS[40:60])
    journal = session.journal
    play(session, ROWS[60:80])
    assert len(journal) == 161


def test_a_clock_may_look_at_the_session():
    behind, at_once = twins()
    for session in (behind, at_once):
        session.clock = lambda session=session: float(session.log_length)
    assert play(behind, ROWS[:40]) == play(at_once, ROWS[:40])
    assert_alike(behind, at_once)


def test_ctrl_c_at_any_call_loses_no_round_that_was_answered():
    def work(session, answered):
        for node, label in ROWS[10:22]:
            session.predict(node)
            answered.append(session.reveal(node, label))
        session.predict(ROWS[22][0])
        session.regret()

    def interrupt_at(call):
        calls = count()

        def trace(frame, *_):
            if "cutwise" in frame.f_code.co_filename and next(calls) == call:
                raise KeyboardInterrupt

        return trace

    whole = twins(["c0", "c1", "c2"])[1]
    play(whole, ROWS[:30])
    tracer = sys.gettrace()
    for call in count(0, 13):
        session, answered = twins(["c0", "c1", "c2"])[0], []
        play(session, ROWS[:10])
        sys.settrace(interrupt_at(call))
        try:
            work(session, answered)
            break
        except KeyboardInterrupt:
            pass
        finally:
            sys.settrace(tracer)
        known = len(session.labels())
        assert known - 10 - len(answered) in (0, 1)
        play(session, ROWS[known:30])
        assert (session.regret(), session.scores()) == (whole.regret(), whole.scores())
    assert call > 300
