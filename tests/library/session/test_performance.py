"""`performance` against the same figures from the predictions themselves, and its alarms."""

from datetime import UTC, datetime, timedelta
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency
from sklearn.metrics import average_precision_score

from cutwise import InvalidInput, Session
from cutwise.monitoring import statistics, tally
from cutwise.monitoring.series import Scale, Series
from tests.support import planted

MONDAY, DAY = datetime(2025, 1, 6, tzinfo=UTC), 86_400
GRAPH, ROWS = planted(600, mixing=0.3)
COUNTS = ["predictions", "labelled", "pending", "flagged", "found", "mistakes"]


def payments(days, each=40, seed=0):
    """A tenth are frauds, whose amounts are mostly higher."""
    rng, size = np.random.default_rng(seed), days * each
    fraud = rng.random(size) < 0.1
    return pd.DataFrame(
        {
            "id": [f"r{n}" for n in range(size)],
            "time": MONDAY + pd.to_timedelta(np.arange(size) * DAY // each, "s"),
            "card": rng.integers(0, 10**6, size),
            "amount": np.exp(rng.normal(3 + 2.5 * fraud)).round(2),
            "shop": rng.choice(["a", "b", "c"], size),
            "label": np.where(fraud, "fraud", "ok"),
        }
    )


def started(table, days=14, **settings):
    """A session on the first days, the later rows, and the answer to each of them."""
    old = table.time < MONDAY + timedelta(days)
    session = Session.from_records(
        table[old], "card", "time", "id", "label", delay="1h", seed=0, **settings
    )
    later = table[~old].reset_index(drop=True)
    answers = session.add_records(later).to_pandas()
    return session, later.assign(answer=answers.label, p=answers.p_fraud)


def label(session, rows):
    session.reveal_many(zip(rows.id, rows.label, strict=True))


def table_of(session, *arguments):
    return session.performance(*arguments).to_pandas()


def agrees_after_a_restart(session):
    for saved in (None, session.snapshot()):
        again = Session.resume(session.requested, session.journal, saved)
        assert again.performance("1d").equals(session.performance("1d"))


def test_each_week_has_the_figures_of_its_records_as_they_were_scored_on_arrival(monkeypatch):
    monkeypatch.setattr(tally, "_BATCH", 100)
    session, rows = started(payments(35))
    label(session, rows[:300])
    session.claim("fraud", 20)  # these are predicted again, with what is known by now
    session.reveal("card:" + str(rows.card[0]), "ok")
    label(session, rows[300:])
    session.reveal(rows.id[5], "ok" if rows.label[5] == "fraud" else "fraud", replace=True)
    session.withdraw(rows.id[6])
    assert table_of(session).pending.tolist() == [1, 0, 0]
    session.reveal(rows.id[6], "fraud")
    rows["label"] = [session.labels([id])[id] for id in rows.id]

    weeks = rows.groupby((rows.time - MONDAY).dt.days // 7)
    for found, (week, some) in zip(session.performance().to_pylist(), weeks, strict=True):
        fraud, flagged = some.label == "fraud", some.answer == "fraud"
        assert (found["start"], found["end"]) == tuple(
            MONDAY + timedelta(weeks=week + more) for more in (0, 1)
        )
        wrong = (fraud != flagged).sum()
        assert [found[name] for name in COUNTS] == [280, 280, 0, flagged.sum(), fraud.sum(), wrong]
        assert (found["complete"], found["cost"]) == (True, wrong)
        assert found["precision"] == pytest.approx(fraud[flagged].mean())
        assert found["recall"] == pytest.approx(flagged[fraud].mean())
        assert found["expected"] == pytest.approx(some.p.sum(), abs=1e-3)
        # It knows each score's bin, and so is the mean over the orders within those.
        orders = tally._bins(some.p.to_numpy()) + np.random.default_rng(0).random((100, 280))
        mean = np.mean([average_precision_score(fraud, order) for order in orders])
        assert found["average_precision"] == pytest.approx(mean, abs=0.003)
    assert table_of(session, "7d", "ok").found.sum() == (rows.label == "ok").sum()
    monkeypatch.undo()
    agrees_after_a_restart(session)


def test_frauds_that_are_reported_first_show_no_precision_until_the_rest_mature():
    session, rows = started(payments(35), maturity="10d")
    label(session, rows[rows.label == "fraud"])
    old, middle, new = session.performance().to_pylist()
    assert (old["complete"], old["mature"]) == (True, old["pending"])
    assert (middle["complete"], 0 < middle["mature"] < middle["pending"]) == (False, True)
    assert (new["mature"], new["precision"], new["average_precision"]) == (0, None, None)
    assert session.sums("7d").last_complete().start == old["start"]
    first, last = rows[:280], rows[-280:]
    assert old["precision"] == pytest.approx((first[first.answer == "fraud"].label != "ok").mean())
    assert old["cost"] == old["mistakes"] == (first.answer != first.label).sum() > 0
    true = (last[last.answer == "fraud"].label == "fraud").mean()
    assert new["precision_low"] <= true <= new["precision_high"] == 1


def test_records_that_have_left_the_window_still_count_and_erased_ones_do_not():
    table = payments(42, each=20)
    session, rows = started(table[:400], window="10d")
    label(session, rows[:100])
    session.lease(rows.id[110])
    session.release(rows.id[110])
    before = table_of(session, "1d")
    session.add_records(table[400:])
    assert rows.id[0] not in session.live
    after = table_of(session, "1d")
    assert after[: len(before)].drop(columns="left").equals(before.drop(columns="left"))
    assert (before.left.any(), after.left[0], after.left.iloc[-1]) == (False, True, False)
    for node in (rows.id[0], rows.id[110], table.id.iloc[-1]):
        session.erase(node)
    left = table_of(session, "1d")
    assert (after[COUNTS[:3]] - left[COUNTS[:3]]).sum().tolist() == [3, 1, 2]
    again = Session.resume(session.requested, session.journal)
    same = [*COUNTS, "expected", "score_drift"]
    assert table_of(again, "1d")[same].equals(left[same])


def test_on_a_graph_the_rows_add_up_to_the_regret_report():
    session = Session(GRAPH, classes=["c0", "c1"], solve="when-needed", seed=0)
    session.clock = lambda: MONDAY.timestamp()
    session.play(ROWS[:200])
    first = session.predict_many(node for node, _ in ROWS[200:260])
    session.clock = lambda: MONDAY.timestamp() + DAY
    session.reveal(*ROWS[200])
    session.predict_many(node for node, _ in ROWS[201:220])
    session.reveal(*ROWS[201], prediction=first[1].id)
    session.reveal_many(ROWS[210:230])
    session.withdraw(ROWS[0][0])
    session.add_class("c2")
    session.reveal(ROWS[1][0], "c2", replace=True)
    session.reveal(ROWS[240][0], "c2")
    found, report = table_of(session, "1d"), session.regret()
    assert found.predictions.tolist() == [199 + 42, 18]
    sums = found[["labelled", "pending", "mistakes"]].sum().tolist()
    assert sums == [report.rounds, report.pending, report.mistakes]
    late = table_of(session, "7d", "c2")
    assert (late.found[0], late.recall[0], late.expected[0]) == (2, 0, 0)
    assert late.average_precision[0] < 0.05
    agrees_after_a_restart(session)


def test_costs_are_those_that_each_prediction_named():
    session, rows = started(payments(21), costs={"fraud": "amount", "ok": 5})
    label(session, rows)
    wrong = rows[rows.answer != rows.label]
    total = wrong.amount.where(wrong.label == "fraud", 5).sum()
    assert table_of(session).cost.tolist() == [pytest.approx(total)]
    assert wrong.label.nunique() == 2


def test_a_blind_table_tells_nothing_of_a_withheld_node():
    session, rows = started(payments(21))
    sample = session.check(30, blind=True).sample
    (shown,) = session.sums("7d", blind=True).periods()
    rest = rows[~rows.id.isin(sample)]
    assert (shown.predictions, shown.flagged) == (250, (rest.answer == "fraud").sum())
    assert shown.expected == pytest.approx(rest.p.sum(), abs=1e-3)
    assert table_of(session).predictions[0] == 280


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda rows: {}, None),
        (lambda rows: {"amount": rows.amount * 100}, "The scores moved"),
        (lambda rows: {"shop": rows.shop.replace("a", "d")}, "The inputs moved: 'shop'"),
        (lambda rows: {"card": rows.card.where(rows.shop != "a")}, "The inputs moved: 'card'"),
        (
            lambda rows: {"shop": rows.shop.where(rows.label == "ok", "a")},
            "The scores held. The inputs of the flagged records moved: 'shop'",
        ),
    ],
)
def test_drift_needs_no_labels_and_names_what_moved(change, words):
    table = payments(35, each=120)
    last = table[-840:]
    new = last.assign(**change(last))
    session, _ = started(pd.concat([table[:-840], new.astype({"card": "Int64"})]))
    found = table_of(session)
    assert found.drift.tolist() == [False, False, bool(words)]
    assert (words or "The scores held.") in found.note[2]
    assert found.input_drift[0] < 0.1  # against the history


def test_frauds_that_look_sound_show_in_the_recall_as_soon_as_they_are_reported():
    table = payments(35, each=120)
    rng = np.random.default_rng(1)
    table.loc[3360:, "label"] = rng.permutation(table.label[3360:])
    session, rows = started(table)
    label(session, rows[rows.label == "fraud"])
    found = table_of(session)
    assert (found.recall_fell.tolist(), found.drift.any()) == ([False, False, True], False)


def test_a_difference_that_is_usual_between_periods_is_not_significant():
    rng, now = np.random.default_rng(0), np.array([350.0, 250, 200, 200])
    steady = rng.multinomial(1000, [0.25] * 4, 8).astype(float)
    clustered = rng.multinomial(25, [0.25] * 4, 8) * 40.0  # as when each auction is in one state
    stepped = np.r_[steady[:6], [[100, 300, 300, 300]] * 2]
    found = [statistics.stability(now, each).p_value for each in (steady, stepped, clustered)]
    assert max(found[:2]) < 1e-6 < 0.01 < found[2]


def test_plain_times_take_a_plain_period():
    table = payments(10).assign(time=np.arange(400) // 4)
    session = Session.from_records(table[:160], "card", "time", "id", "label", delay=1)
    assert session.performance(10).num_rows == 0
    session.add_records(table[160:])
    found = table_of(session, 25)
    assert (found.start.tolist(), found.predictions.tolist()) == ([25, 50, 75], [40, 100, 100])
    with pytest.raises(InvalidInput, match="without a unit"):
        session.performance()


@pytest.mark.parametrize("given", [("0d",), ("90min",), ("7",), ("soon",), ("7d", "c9")])
def test_bad_input(given):
    with pytest.raises(InvalidInput):
        Session(GRAPH, classes=["c0", "c1"]).performance(*given)


def test_ten_years_take_few_buckets_and_lose_no_count():
    scale = Scale(dated=True)
    series, hours = Series(scale), np.arange(10 * 365 * 24) * 3600.0
    for some in np.array_split(hours, 200):
        series.add(scale.buckets(some), np.zeros(len(some), int))
        assert len(series.state()["starts"]) < 1_400
    for period in (3600, DAY, 30 * DAY):
        starts, counts = zip(*series.by(period, range(1)).items(), strict=True)
        begins, ends = (scale.ceiling(np.array(starts) + more) for more in (0, period))
        assert (begins[1:] == ends[:-1]).all()
        assert (
            np.ravel(counts).tolist()
            == np.diff(hours.searchsorted([begins, ends]).T).ravel().tolist()
        )
        assert (ends - begins)[-12:].tolist() == [period] * 12


def test_the_statistics_are_the_textbook_ones():
    orders = [[1, *a, *b] for a in permutations([1, 1, 0]) for b in permutations([1, 0, 0, 0])]
    mean = np.mean([average_precision_score(each, -np.arange(8)) for each in orders])
    found = statistics.average_precision(np.array([1.0, 2, 0, 1]), np.array([3.0, 1, 0, 0]))
    assert found == pytest.approx(mean)
    now, before = np.array([300.0, 500, 200]), np.array([900.0, 2000, 1100])
    new, old = now / 1000, before / 4000
    expected = (new - old) @ np.log(new / old), chi2_contingency([now, before]).pvalue
    assert statistics.stability(now, before[None]) == pytest.approx(expected, rel=0.01)
