from datetime import timedelta

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from sklearn import metrics

from cutwise import InvalidInput, Session
from cutwise.datasets import payments
from cutwise.replay import backtest
from cutwise.replay.leakage import ties_tell_class
from cutwise.replay.measures import precision_recall_curve, ranked

LINKS = ["card", "device", "merchant"]
TABLE = payments(1000, seed=1)
HALF = len(TABLE) // 2
FRAUD = np.array(TABLE["label"].to_pylist()) == "fraud"


def run(table=TABLE, **given):
    timing = {} if "delay" in given else {"label_time": "label_time"}
    usual = {"links": LINKS, "time": "time", "label": "label", "positive": "fraud", "id": "id"}
    return backtest(table, **usual | timing | {"seed": 0} | given)


def having(table=TABLE, **columns):
    return pa.table({name: table[name] for name in table.column_names} | columns)


def chances(result):
    return result.scores["p_fraud"].to_numpy()


@pytest.fixture(scope="module")
def plain():
    return run()


def test_the_figures_are_those_of_the_scores(plain):
    truth, scores = FRAUD[HALF:], chances(plain)
    assert plain.scores.column_names == ["node", "p_ok", "p_fraud"]
    assert plain.scores["node"].to_pylist() == TABLE["id"][HALF:].to_pylist()
    assert (plain.history, plain.scored, plain.judged, plain.found) == (*[HALF] * 3, truth.sum())
    assert plain.average_precision == pytest.approx(metrics.average_precision_score(truth, scores))
    assert plain.roc_auc == pytest.approx(metrics.roc_auc_score(truth, scores))
    assert plain.expected == pytest.approx(scores.sum())
    assert sum(period.found for period in plain.periods) == plain.found
    assert plain.average_precision > plain.compared["own_columns"].average_precision
    assert (plain.giveaways, plain.findings) == ({}, [])


def test_a_window_that_ends_before_labels_come_is_named():
    (finding,) = run(TABLE.drop_columns("label_time"), delay="9d", window="8d").findings
    assert "`window` is shorter than the delay of 1,000 of 1,000 labels" in finding


def test_a_history_with_labels_of_one_class_is_named(plain):
    sound = pc.equal(TABLE["label"], "ok")
    late = pc.if_else(sound, TABLE["time"][-1], TABLE["label_time"])
    (finding,) = run(having(label_time=late)).findings
    assert finding.startswith("Only labels 'fraud' were known")
    assert finding not in plain.findings


def test_the_scores_are_those_of_a_session_that_gets_each_row_and_label_singly(plain):
    history, later = TABLE[:HALF], TABLE[HALF:].to_pylist()
    known = pc.less(history["label_time"], history["time"][-1])
    labels = pc.if_else(known, history["label"], None)
    session = Session.from_records(
        having(history, label=labels), LINKS, "time", "id", "label", "label_time", seed=0
    )
    waiting = history.filter(pc.invert(known)).to_pylist() + later
    waiting.sort(key=lambda row: row["label_time"])
    singly = []
    for row in later:
        while waiting[0]["label_time"] < row["time"]:
            due = waiting.pop(0)
            session.reveal(due["id"], due["label"], time=due["label_time"])
        singly += session.add_records([row])["p_fraud"].to_pylist()
    assert singly == chances(plain).tolist()


def test_no_score_changes_with_later_rows_or_with_labels_that_have_not_come(plain):
    cut, other = HALF + 250, payments(len(TABLE), seed=2)
    changed = ("card", "device", "merchant", "amount")
    columns = {
        name: [*TABLE[name][:cut].to_pylist(), *other[name][cut:].to_pylist()] for name in changed
    }
    unseen = TABLE["label_time"].to_numpy() >= TABLE["time"].to_numpy()[cut - 1]
    flipped = unseen & (np.arange(len(TABLE)) % 20 == 0)
    assert flipped[:cut].any()
    result = run(having(**columns, label=np.where(FRAUD ^ flipped, "fraud", "ok")))
    same = chances(result) == chances(plain)
    assert same[: cut - HALF].all()
    assert not same[cut - HALF :].all()


def test_rows_in_any_order_keep_their_numbers_and_repeats_count_once():
    table = having(label=np.where(np.arange(len(TABLE)) % 9, "ok", "fraud"))[:60]
    order = np.random.default_rng(0).permutation(len(table))
    numbered = run(table.take(order).drop_columns(["id", "label_time"]), id=None, delay="1d")
    repeated = run(table.take([*order[:9], *order]).drop_columns("label_time"), delay="1d")
    assert order[list(map(int, numbered.scores["node"].to_pylist()))].tolist() == [*range(30, 60)]
    assert repeated.scores["node"].to_pylist() == table["id"][30:].to_pylist()
    assert (chances(numbered) == chances(repeated)).all()
    assert numbered.found == repeated.found == 3


def test_leaks_are_named_before_the_session_starts():
    told = []

    def stop(stage, done, total):
        if stage == "Learning the history":
            raise KeyboardInterrupt

    by_day = having(time=pc.floor_temporal(TABLE["time"], unit="day")).sort_by("label")
    with pytest.raises(KeyboardInterrupt):
        run(by_day, delay=timedelta(days=14), on_note=told.append, on_progress=stop)
    leak, order = told
    assert "'label_time' gives the label away" in leak
    assert "a row's place in the table tells its class" in order


def test_other_classes_are_merged_and_rows_without_a_label_are_left_out():
    place = np.arange(len(TABLE))
    labels = np.where(place % 10, np.where(FRAUD, "fraud", np.where(place % 2, "a", "b")), "")
    old = np.where(place % 7, 0.1 + 0.5 * FRAUD, np.nan)
    result = run(having(label=labels, old=old), positive="FRAUD", baseline="old")
    judged = labels[HALF:] != ""
    assert result.settings.classes == ("not fraud", "fraud")
    assert (result.scored, result.judged) == (HALF, 450)
    assert result.expected == pytest.approx(chances(result)[judged].sum())
    theirs = metrics.average_precision_score(
        FRAUD[HALF:][judged], np.nan_to_num(old[HALF:][judged])
    )
    assert result.compared["baseline"].average_precision == pytest.approx(theirs)
    left_out, unanswered = result.findings
    assert "no label: 50 of 500" in left_out
    assert "no answer for 71 scored rows" in unanswered


def test_with_a_maturity_old_rows_without_a_label_are_the_usual_class():
    result = run(having(label=np.where(FRAUD, "fraud", "")), maturity="14d")
    times = TABLE["time"].to_numpy()
    end = max(times[-1], TABLE["label_time"].to_numpy()[FRAUD].max())
    old = (times + np.timedelta64(14, "D") <= end)[HALF:]
    assert 0 < result.judged == old.sum() < HALF
    expected = metrics.average_precision_score(FRAUD[HALF:][old], chances(result)[old])
    assert result.average_precision == pytest.approx(expected)
    assert result.compared["own_columns"].expected > 0


def test_the_trees_learn_only_from_labels_that_have_come():
    rows = np.arange(400)
    # Only in the last fifth does the flag tell the class, which no fit can know.
    fraud = np.where(rows < 360, rows % 7 == 0, rows % 2 == 1)
    table = {"t": rows, "card": rows, "odd": rows % 2, "label": np.where(fraud, "fraud", "ok")}
    results = [
        backtest(table | {"label": labels}, ["card"], "t", "label", "fraud", delay=30)
        for labels in (table["label"], np.where(rows < 330, table["label"], "ok"))
    ]
    first, second = (each.compared["own_columns"].expected for each in results)
    assert first == second > 0


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"links": ["cards"]}, "cards"),
        ({"positive": "spam"}, "no class 'spam'. Choose one of 'fraud'"),
        ({"table": TABLE[:19]}, "19 records, and a backtest needs 20"),
        ({"label_time": None}, "Say when each label became known"),
        ({"table": having(label=[""] * len(TABLE))}, "No row has a label"),
        ({"table": having(label=np.where(FRAUD, "fraud", ""))}, "Set `maturity`"),
        ({"table": having(label=[*TABLE["label"][:HALF].to_pylist(), *[""] * HALF])}, "no label"),
        ({"maturity": "30"}, "`maturity` needs a unit"),
        ({"baseline": "amount"}, "chance of the second from 0 to 1"),
        ({"classes": ["ok", "fraud"]}, "Leave out `classes`"),
    ],
)
def test_refusals(given, words):
    with pytest.raises(InvalidInput, match=words):
        run(**given)


def test_the_measures_agree_with_scikit_learn_on_tied_scores():
    rng = np.random.default_rng(0)
    members = rng.integers(2, size=500)
    scores = (members + rng.normal(size=500)).round(1)
    assert ranked(scores, members).roc_auc == pytest.approx(metrics.roc_auc_score(members, scores))
    curve = precision_recall_curve(scores, members)
    assert curve[-1].recall == 1
    for point in curve:
        flagged = members[scores >= point.threshold]
        expected = flagged.mean(), flagged.sum() / members.sum()
        assert (point.precision, point.recall) == pytest.approx(expected)


def test_ties_in_random_order_tell_nothing():
    times, members = np.arange(3000) // 30, np.arange(3000) % 30 >= 27
    assert ties_tell_class(times, members)
    assert not ties_tell_class(times, np.random.default_rng(0).permutation(members))
    assert not ties_tell_class(np.arange(3000), members)


@pytest.mark.parametrize("name", ["kind", "record number", "kind (column)"])
def test_the_times_may_be_called_as_a_built_in_attribute_is(plain, name):
    table = TABLE.rename_columns({"time": name})
    np.testing.assert_array_equal(chances(run(table, time=name)), chances(plain))
