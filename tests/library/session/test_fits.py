"""Fits that are made beside the commands, and take over by an event."""

import pickle
import weakref

import numpy as np
import pytest

from cutwise import Session
from cutwise.learner import plain
from cutwise.learner.records import fits
from cutwise.learner.records.fitted import STORED, Fitted
from cutwise.log.events import Refit
from cutwise.session import window
from tests.library.session.test_records import fraud, start, stream

ROWS = stream(700)
# The first shop closes early, so that a fold would give each of the others its predecessor's code.
SHOPS = np.where(ROWS["label"] == "fraud", "bad", "good")
ROWS["shop"] = np.where(np.arange(len(ROWS)) < 5, "zq-closed", SHOPS)


class Store(dict):
    fit, keep_fit = dict.get, dict.__setitem__


@pytest.fixture(autouse=True)
def made(monkeypatch):
    """How many records each fit has seen."""
    sizes, fit = [], Fitted.to
    monkeypatch.setattr(fits, "_SLOW_FROM", 0)
    monkeypatch.setattr(Fitted, "to", lambda *x: sizes.append(len(x[0].rows)) or fit(*x))
    return sizes


def deferring(store, **settings):
    first = start(ROWS[:300], **settings)
    session = Session.resume(first.requested, first.journal, store=store)
    session.add_records(ROWS[300:301])
    assert session.fits.step(beside=True) is None
    return session


def day(session, first, stop):
    found = fraud(session.add_records(ROWS[first:stop]))
    session.reveal_many(ROWS[first:stop][["id", "label"]])
    return found


def finish(session, begun):
    data = pickle.loads(pickle.dumps(begun.job)).run()
    begun.store.keep_fit(begun.job.key, data)
    return session.fits.take_over(begun, session.fits.preparation(begun, data)())


def again(session, snapshot=None, store=None):
    return Session.resume(session.requested, session.journal, snapshot, store=store)


def steps(session):
    return [(x.step, x.until) for x in session.events() if isinstance(x, Refit)]


def test_the_old_model_answers_until_the_new_one_takes_over(made):
    session, waiting = deferring(Store()), start(ROWS[:300])
    waiting.add_records(ROWS[300:301])
    assert not session.fits.is_needed(beside=True)
    assert day(session, 301, 380) == day(waiting, 301, 380)
    made.clear()
    begun = session.fits.step(beside=True)
    old = fraud(session.add_records(ROWS[380:390]))
    assert not made
    assert old != fraud(waiting.add_records(ROWS[380:390]))
    pending = session.predict(ROWS["id"][389])
    assert finish(session, begun)
    assert not session.fits.take_over(begun, None)
    assert session.predict(ROWS["id"][389]) == pending
    # The fit is the one that the other session waited for.
    assert fraud(session.add_records(ROWS[390:400])) == fraud(waiting.add_records(ROWS[390:400]))
    assert steps(session) == [("defer", None), ("begin", None), ("take over", begun.number)]


def test_restarts_agree_at_every_step_and_fit_nothing(made):
    session, begun, carried = deferring(store := Store(), window="90d"), None, 0
    for first in range(301, 600, 25):
        day(session, first, first + 25)
        if begun and session.fits.step(beside=True).number == begun.number:
            assert finish(session, begun)
        begun = session.fits.step(beside=True)
        snapshot = session.snapshot()
        session.add_records(ROWS[first : first + 1].assign(id=f"probe{first}"))
        scores = session.scores_table()
        made.clear()
        for restarted in again(session, None, store), again(session, snapshot, store):
            assert restarted.scores_table() == scores
            assert restarted.fits.is_needed(True) == session.fits.is_needed(True)
        assert not made
        if session._core.learner.timeline.latest_fit.carried and not carried:
            carried += 1
            cold = again(session)  # whose snapshot has the rows to fit, and no models
            assert again(session, cold.snapshot()).scores_table() == cold.scores_table() == scores
    assert carried
    assert [step for step, _ in steps(session)].count("take over") > 1


def test_a_fold_waits_for_no_fit_and_keeps_the_meaning_of_categories(made):
    session = deferring(Store(), window="90d")
    made.clear()
    session.add_records(ROWS[301:400])
    assert not any(node in session.live for node in ROWS["id"][:5])
    rows = ROWS[400:402].assign(device="new", card=None, amount=20, shop=["bad", "good"])
    bad, good = fraud(session.add_records(rows))
    assert bad > 0.5 > good
    assert not made


def test_it_waits_if_most_labels_are_new(made):
    session = deferring(Store())
    day(session, 301, 580)
    made.clear()
    begun = session.fits.step(beside=True)
    day(session, 580, 620)
    assert not made
    session.add_records(ROWS[620:621])
    assert made == [620]
    assert session.fits.preparation(begun, b"") is None


def test_it_waits_if_the_old_model_knew_one_class(made):
    history = ROWS[:300].assign(label="ok")
    session = start(history, classes=["ok", "fraud"])
    session.fits.step(beside=True)
    session.add_records(ROWS[300:302])
    made.clear()
    session.reveal(ROWS["id"][300], "fraud")
    session.add_records(ROWS[302:303])
    assert made == [302]


def test_a_saved_session_waits_for_its_fits_again(tmp_path, made):
    session = deferring(Store())
    day(session, 301, 380)
    assert finish(session, session.fits.step(beside=True))
    session.add_records(ROWS[380:390])
    session.save(tmp_path / "saved")
    loaded = Session.load(tmp_path / "saved")
    assert loaded.scores_table() == session.scores_table()
    assert steps(loaded)[-1] == ("wait", None)
    day(loaded, 390, 480)
    made.clear()
    loaded.add_records(ROWS[480:481])
    assert made == [480]


def test_no_model_outlives_an_erasure(made):
    first = start(ROWS[:300], window="90d")
    first.fits.step(beside=True)
    first.add_records(ROWS[300:400])
    begun = first.fits.step(beside=True)
    first.erase(ROWS["id"][250])
    made.clear()
    assert first.fits.preparation(begun, b"") is None
    assert first.scores_table() == again(first).scores_table()
    assert made == [len(first._core.learner.table)] * 2


def test_a_damaged_model_is_fitted_again(made):
    session = deferring(store := Store())
    damaged = Store({key: data[:99] + b"?" + data[100:] for key, data in store.items()})
    made.clear()
    assert again(session, None, damaged).scores_table() == session.scores_table()
    assert made == [300]
    assert damaged == store


def test_stored_bytes_make_no_other_class():
    with pytest.raises(TypeError, match="cannot hold a Session"):
        plain.dumps([Session.__new__(Session)], STORED)
    with pytest.raises(ValueError, match="cannot hold a Session"):
        plain.loads(plain.dumps([Session.__new__(Session)], [Session]), STORED)


def test_a_column_that_gets_its_first_values_shifts_no_feature():
    rows = ROWS.copy()
    rows.insert(1, "note", [None] * 310 + ["gift"] * 390)
    session = start(rows[:300])
    session.add_records(rows[300:310])
    session.add_records(rows[310:330])
    assert session.scores_table() == again(session).scores_table()


def with_a_labelled_device_and_a_late_row():
    session = deferring(Store(), window="90d")
    session.add_records(ROWS[301:320])
    session.reveal(f"device:{ROWS['device'][310]}", "fraud")
    session.add_records(ROWS[100:101].assign(id="late", device=ROWS["device"][311]))
    return session


def fold(session, records):
    session._core.commit([window._fold(session._core, list(records), None)])


def test_a_fold_changes_no_belief_until_the_next_fit():
    session, twin = (with_a_labelled_device_and_a_late_row() for _ in range(2))
    fold(session, ROWS["id"][:40])
    nodes = [*ROWS["id"][301:320], "late"]
    assert session.scores_table(nodes) == twin.scores_table(nodes)
    for each in (session, twin):
        each.reveal_many(ROWS[301:310][["id", "label"]])
        each.reveal("late", "fraud")
    again_later = ROWS[301:320].assign(id=ROWS["id"] + "b", time=ROWS["time"][320])
    assert session.add_records(again_later) == twin.add_records(again_later)


def test_the_records_from_before_a_fold_go_when_the_next_fit_takes_over():
    session = with_a_labelled_device_and_a_late_row()
    times = weakref.ref(session._core.learner.table.times.base)
    fold(session, ROWS["id"][:40])
    assert times() is not None
    assert finish(session, session.fits.step(beside=True))
    assert times() is None


def test_restarts_agree_after_one_fold_and_after_two():
    session = with_a_labelled_device_and_a_late_row()
    for first in (0, 40):
        fold(session, ROWS["id"][first : first + 40])
        session.withdraw(ROWS["id"][290 + first // 40])
        snapshots = None, session.snapshot(), again(session).snapshot()
        copies = [again(session, each).scores_table() for each in snapshots]
        assert copies == [session.scores_table()] * 3
