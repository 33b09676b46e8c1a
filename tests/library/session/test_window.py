"""The setting `window`, and the folds that keep a long session small."""

import gc
import io
import pickle
import weakref
from collections import Counter

import numpy as np
import pandas as pd
import pytest

from cutwise import Graph, InvalidInput, Session, UnknownNode, browse, footprint
from cutwise.learner import paying_rows
from cutwise.learner.training.trainer import Trainer
from cutwise.log import Folded, encode
from cutwise.log.journal import MemoryJournal
from cutwise.session.saving import read_session, write_session

CLASSES = ["ok", "fraud"]


def folds(session):
    return [event for event in session.events() if isinstance(event, Folded)]


def restarts(session):
    """The session from its snapshot, from its log alone, and from a file, which is checked."""
    write_session(file := io.BytesIO(), session.requested, session.events(), session.journal.graph)
    saved = pickle.loads(pickle.dumps(session))
    return saved, Session.resume(*read_session(file))


def seen(session):
    scores = session.scores_table().to_pydict()
    return scores, session.labels(), session.regret(), list(session.live.nodes)


def edges_of(graph):
    low, high, weights = vars(graph.pairs()).values()
    return {(graph.ids[u], graph.ids[v]): w for u, v, w in zip(low, high, weights, strict=True)}


def test_a_window_without_a_unit_is_refused_when_dates_come():
    session = Session(Graph.from_edges([("a", "b")]), window=30)
    with pytest.raises(InvalidInput, match="`window` needs a unit"):
        session.add([("c", "b")], time="2026-01-05")
    assert session.add([("c", "b")], time=5).changed


# Records


def payments(size=700, seed=0):
    """Ten a day, a few of them late. Most payments from every tenth device are frauds."""
    rng = np.random.default_rng(seed)
    devices, rows = rng.integers(20, size=size), np.arange(size)
    return pd.DataFrame(
        {
            "id": [f"p{i}" for i in rng.permutation(size)],
            "time": rows // 10 - 3 * (rng.random(size) < 0.05),
            "card": rows // 4 + rng.integers(5, size=size),
            "device": devices,
            "amount": rng.lognormal(3, 1, size).round(2),
            "label": np.where((devices % 10 == 0) & (rng.random(size) < 0.9), "fraud", "ok"),
        }
    )


ROWS = payments()


def on_records(history=ROWS[:300], **more):
    given = {"id": "id", "label": "label", "delay": 2, "seed": 0, "window": 20} | more
    return Session.from_records(history, ["card", "device"], "time", **given)


def send(session, rows, size):
    """The chances of fraud. Each hundred rows are followed by the labels of every second one."""
    found = []
    for first in range(0, len(rows), 100):
        some = rows[first : first + 100]
        for start in range(0, len(some), size):
            found += session.add_records(some[start : start + size])["p_fraud"].to_pylist()
        session.reveal_many(some[["id", "label"]][::2], time=some["time"][::2] + 2)
    return found


def test_old_records_leave_with_their_entities_unless_those_have_a_label():
    session = on_records()
    assert set(session.labels()) == set(ROWS[:300].query("time >= 9")["id"])
    session.reveal("card:30", "fraud")
    chances = np.array(send(session, ROWS[300:], 100))
    times = session.graph.attributes["time"].values
    assert 69 - 25 - 3 <= np.nanmin(times) <= 69 - 20
    assert all(id in session.live for id in ROWS.query("time >= 49")["id"])
    assert ("card:30" in session.live, "card:31" in session.live) == (True, False)
    assert browse.search(session.live, "card:3") == ["card:30"]
    frauds = (ROWS["label"][300:] == "fraud").to_numpy()
    assert chances[frauds].mean() > 10 * chances[~frauds].mean()
    report = session.regret()
    assert (report.rounds, report.pending) == (200, len(session.unlabelled()))
    assert report.regret <= report.guarantee
    with pytest.raises(UnknownNode, match="Under a `window`, old nodes leave"):
        session.reveal(ROWS["id"][301], "ok")


@pytest.mark.parametrize("more", [{}, {"maturity": 4}])
def test_records_get_the_same_answers_singly_in_batches_and_after_restarts(more):
    singly, batched = on_records(**more), on_records(**more)
    expected = send(singly, ROWS[300:500], 1)
    assert send(batched, ROWS[300:400], 100) == expected[:100]
    for session in (*restarts(batched), batched):
        assert send(session, ROWS[400:500], 100) == expected[100:]
        assert [each.left for each in folds(session)] == [each.left for each in folds(singly)]
    assert len(folds(singly)) > 3
    assert [seen(each) for each in restarts(batched)] == [seen(batched)] * 2


def test_a_batch_with_folds_is_kept_whole_or_not_at_all_and_can_be_sent_again(monkeypatch):
    session, rows = on_records(), ROWS[300:420]
    before = seen(session)
    with monkeypatch.context() as patch:
        patch.setattr(MemoryJournal, "append", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            session.add_records(rows)
    assert seen(session) == before
    first, length = session.add_records(rows), session.log_length
    assert len(folds(session)) > 2
    assert session.add_records(rows) == first
    assert session.log_length == length


@pytest.mark.parametrize("size", [1, 100])
def test_a_record_with_a_stray_time_takes_no_other_out_of_the_window(size):
    usual, session = on_records(), on_records()
    session.add_records(ROWS[299:300].assign(id="stray", time=1000))
    assert session.labels() == usual.labels()
    send(session, ROWS[300:400], size)
    assert all(id in session.live for id in ROWS[:400].query("time >= 19")["id"])
    assert not any(id in session.live for id in ROWS.query("time < 12")["id"])
    session.add_records(ROWS[400:410].assign(time=1000))  # so many are no mistake
    assert session.labels() == {}


def test_numbers_go_on_after_all_records_but_one_have_left_and_that_is_erased():
    session = on_records(ROWS[:50][::-1].drop(columns="id"), id=None)
    session.reveal("device:3", "ok")
    row = {"time": 500, "card": 1, "amount": 2}
    assert session.add_records([row])["node"].to_pylist() == ["50"]
    assert set(session.live.nodes) == {"50", "card:1", "device:3"}
    for node in ("50", "card:1", "device:3"):
        session.erase(node)
    assert session.add_records([row, row])["node"].to_pylist() == ["51", "52"]


def test_a_check_keeps_its_verdicts_and_a_reviewer_keeps_a_record():
    session = on_records()
    session.add_records(ROWS[300:330])
    check = session.check(size=6, blind=True)
    session.reveal_many(dict.fromkeys(check.sample[:4], "ok"))
    (lease,) = session.claim("fraud")
    before = session.checked(check.id)
    session.add_records(ROWS[330:650])
    assert not any(node in session.live for node in check.sample)
    for each in (session, *restarts(session)):
        after = each.checked(check.id)
        assert (before.open, after.open, after.shares) == (2, 0, before.shares)
        assert not each.withheld
        assert each.reveal(lease.node, "fraud").changed


def test_erasing_a_record_that_has_left_keeps_its_round():
    session, node = on_records(), ROWS["id"][302]
    send(session, ROWS[300:], 100)
    before = session.regret()
    assert any(node in fold.left for fold in folds(session))
    session.erase(node)
    assert not any(f'"{node}"'.encode() in encode(event) for event in session.events())
    after = session.regret()
    assert (after.rounds, after.mistakes) == (before.rounds, before.mistakes)
    assert [seen(each) for each in restarts(session)] == [seen(session)] * 2


@pytest.mark.parametrize(("dated", "name"), [(False, "ok"), (True, "ok"), (False, "new")])
def test_after_an_erasure_a_session_answers_as_its_log_does(dated, name):
    """The erased record is days ahead, so it has brought a fold and the time of some labels."""
    session, rows = on_records(), ROWS[300:409]
    for new, labelled in (rows, rows[::2]), (ROWS[409:410].assign(time=46), rows[1::2]):
        session.add_records(new)
        session.reveal_many(labelled[["id", "label"]], time=labelled["time"] + 2 if dated else None)
    session.add_class(name)
    session.erase(ROWS["id"][409])
    expected, *others = (send(x, ROWS[410:610], 100) for x in (*restarts(session), session))
    assert others == [expected] * 2


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ({"window": 0}, "must be above 0"),
        ({"window": "soon"}, "`window` is a duration"),
        ({"window": "7d"}, "give `window` as such a number"),
        ({"maturity": 20}, "longer than `maturity`"),
    ],
)
def test_a_window_that_cannot_work_is_refused(more, words):
    with pytest.raises(InvalidInput, match=words):
        on_records(**more)


def test_the_estimate_of_a_records_memory_covers_its_features():
    session = on_records()
    features = session._core.learner.fitted.counters.features.shape[1]
    assert features <= footprint._record_features(session.live.base, 2) < 1.5 * features


# Edges


@pytest.mark.parametrize("records", [True, False])
def test_what_a_fold_replaces_is_freed_without_the_garbage_collector(records):
    session = on_records() if records else Session(Graph.from_edges([("a", "b")]), window=50)

    def until_a_fold(start):
        before = len(folds(session))
        while len(folds(session)) == before:
            if records:
                send(session, ROWS[300 + start : 310 + start], 10)
            else:
                session.add([(f"n{start}", "a")], time=start)
                session.predict(f"n{start}")
            start += 10
        return start

    start, core = until_a_fold(0), session._core
    old = [weakref.ref(x) for x in (core.game, core.learner.fits, session.live.base)]
    gc.disable()
    try:
        until_a_fold(start)
        assert [each() for each in old] == [None] * 3
    finally:
        gc.enable()


@pytest.mark.parametrize("stored", [True, False])
def test_an_edge_with_a_stray_time_takes_no_other_out_of_the_window(stored):
    rows = pd.DataFrame({"source": range(301), "target": "hub", "time": [*range(300), 9000]})
    session = Session(Graph.from_edges(rows if stored else rows[:1], time="time"), window=310)
    for some in () if stored else (rows[1:300], rows[300:]):
        session.add(some[["source", "target"]], time=some["time"].tolist())
    session.add([("next", "hub")], time=330)
    assert session.graph.edges == 302 - 19
    session.add([(f"late{i}", "hub") for i in range(5)], time=9000)  # so many are no mistake
    assert session.graph.edges == 6


def test_edges_expire_and_then_nodes_that_nothing_holds():
    graph = Graph.from_edges([("ann", "bob")], nodes=["waiting"])
    session = Session(graph, classes=CLASSES, window="7d")
    session.add([("cy", "ann"), ("dee", "eve"), ("cy", "eve")], time="2024-03-01", key="first")
    session.reveal("dee", "fraud")
    session.predict("eve")
    session.add([("fay", "ann")], {"new": {"age": 3}}, time="2024-03-07")
    assert session.graph.edges == 5
    assert session.add([("gil", "ann")], time="2024-03-09").edges == 1
    assert session.add([("hal", "bob")], time="2024-02-01").nodes == 1  # too old at once
    assert set(edges_of(session.graph)) == {("ann", "bob"), ("ann", "fay"), ("ann", "gil")}
    session.slide()
    assert set(session.live.nodes) == {"ann", "bob", "dee", "fay", "gil", "new", "waiting"}
    assert session.regret().pending == 0
    assert session.add([("cy", "bob")], time="2024-03-09", key="first").changed

    with pytest.raises(InvalidInput, match="more than the `window` after today"):
        session.add([("ann", "bob")], time="2094-03-09")
    assert session.graph.edges == 4


@pytest.mark.parametrize("window", [None, 100])
@pytest.mark.parametrize("directed", [False, True])
def test_a_long_run_has_the_right_edges_and_stays_small(window, directed, tmp_path):
    """Some rows are stored with times, some have none, and some pairs are removed by name."""
    rng, names = np.random.default_rng(1), [f"n{i}" for i in range(60)]

    def row(time):
        u, v = rng.choice(names, 2, replace=False).tolist()
        u = f"new{time}" if window and time % 3 == 0 else u
        return u, v, float(rng.integers(1, 4)), "ab"[time % 2], None if time % 197 == 150 else time

    rows = [row(time) for time in range(100)]
    table = pd.DataFrame(rows, columns=["source", "target", "weight", "relation", "time"])
    table.to_csv(tmp_path / "edges.csv", index=False)
    graph = Graph.read(tmp_path / "edges.csv", time="time", relation="relation", directed=directed)
    rows += [(*rows[80][:4], None)]  # so that a stored pair has a weight without a time
    graph = graph.extend([rows[-1][:4]], names, summed=True)
    session = Session(graph, classes=CLASSES, window=window, rule="experts")
    session.reveal_many({name: CLASSES[i % 2] for i, name in enumerate(names[:50])})
    sizes = []
    for now in range(100, 2600, 50):
        new = [row(time) for time in range(now, now + 50)]
        session.add([each[:4] for each in new], time=[each[4] for each in new], key=str(now))
        pair = {*rows[-3][:2]}
        session.remove([tuple(pair)], before=None if window else now - 51)
        rows = [x for x in rows + new if {*x[:2]} != pair and (x[4] is None or x[4] >= now - 51)]
        sizes.append((len(session.live), session.live.log.length))
        if now % 500 == 0:
            expected = Counter()
            for u, v, weight, *_ in rows:
                expected[min(u, v), max(u, v)] += weight
            assert edges_of(session.graph) == expected
            whole = Graph.from_edges(
                [x[:4] for x in rows], session.graph.ids, "sum", directed=directed
            )
            for name, matrix in whole.relations.items():
                assert (session.graph.relations[name] != matrix).nnz == 0
            session.play([(session.unlabelled()[0], "ok")])
    assert len(folds(session)) > 1
    most_rows = 400 + paying_rows(len(session.labels())) if window else 1400
    assert (np.max(sizes, axis=0) < (200, most_rows)).all()
    assert [seen(each) for each in restarts(session)] == [seen(session)] * 2
    session.erase(names[0])
    assert edges_of(session.graph).keys() <= {tuple(sorted(x[:2])) for x in rows}


def grown(window, monkeypatch):
    """Each step brings a node with five edges, and its round. Gives the answers and relearnings."""
    rng, relearned, relearn = np.random.default_rng(0), [], Trainer._relearn
    session = Session(Graph.from_edges([(0, 1)]), classes=CLASSES, window=window, rule="experts")
    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "_relearn", lambda *of: relearned.append(1) or relearn(*of))
        found = []
        for now in range(2, 190):
            earlier = now - 1 - rng.integers(min(now, 9), size=5)
            session.add([(now, other) for other in earlier], time=now)
            found += [x.probabilities for x in session.play([(now, CLASSES[now % 3 == 0])])]
    return found, len(relearned)


def test_a_window_relearns_about_as_seldom_as_none_and_changes_nothing_until_it_slides(monkeypatch):
    (whole, usual), (long, _), (_, short) = (grown(x, monkeypatch) for x in (None, 1000, 10))
    assert long == whole
    assert short < 1.2 * usual
