"""What is done many at a time, or on many cores, comes out as it does one by one."""

import csv

import numpy as np
import pyarrow.parquet
import pytest

from cutwise import Graph, Session
from cutwise.log.journal import MemoryJournal
from cutwise.log.state import COLUMNS
from cutwise.session import runs
from tests.support import planted

CLASSES = ["c0", "c1", "c2"]


def started(graph, classes=CLASSES):
    session = Session(graph, classes=classes, seed=0, solve="when-needed")
    session.clock = lambda: 0.0
    assert isinstance(session.journal, MemoryJournal)  # so it writes each command at once
    return session


def assert_alike(one, other):
    assert list(one.events(1)) == list(other.events(1))
    names = "scores ledger changes changed_at reviewers"
    for name in (*names.split(), *COLUMNS, "pending", "leases"):
        assert getattr(one._core.state, name) == getattr(other._core.state, name), name
    assert one.scores() == other.scores()
    assert one._core.learner._labels.counts == other._core.learner._labels.counts


@pytest.mark.parametrize("classes", [2, 3])
def test_runs_are_the_rounds_one_by_one(monkeypatch, classes):
    graph, rows = planted(500, classes=classes)
    graph = graph.extend([("a", "b"), ("b", "c")], nodes=["d"])
    # Random labels bring the guards in, and the new nodes begin without evidence.
    wrong = [(node, f"c{i * i // 7 % classes}") for i, (node, _) in enumerate(rows[300:480])]
    rows = [*rows[:40], *[(node, "c1") for node in "adcb"], *rows[40:300], *wrong]
    lengths, decide = [], runs.decide

    def counting(state, game, rounds, *more):
        lengths.append(len(rounds.probabilities))
        return decide(state, game, rounds, *more)

    monkeypatch.setattr(runs, "decide", counting)
    quick, slow = (started(graph, CLASSES[:classes]) for _ in range(2))
    for session in (quick, slow):
        session.lease(rows[100][0], reviewer="ann")
        session.predict(rows[0][0])
    quick.play(rows, reviewer="ann")
    for node, label in rows:
        slow.predict(node)
        slow.reveal(node, label, reviewer="ann")
    assert_alike(quick, slow)
    assert len(lengths) > 2
    assert 200 < sum(lengths) < len(rows)


def test_a_run_ends_before_a_guard_would_step_in(monkeypatch):
    graph, rows = planted(400, classes=3)
    slow, played = started(graph), []
    for node, _ in rows[:300]:
        beliefs = slow.predict(node).probabilities
        played.append((node, min(beliefs, key=beliefs.get)))
        slow.reveal(*played[-1])
    monkeypatch.setattr(runs, "SHORTEST", 1)
    quick = started(graph)
    assert any(each.overruled for each in quick.play(played))
    assert_alike(quick, slow)


@pytest.mark.parametrize("only", [None, "c1"])
def test_a_large_batch_is_its_labels_one_by_one(monkeypatch, only):
    graph, rows = planted(2600, classes=3)
    rows = [(node, only or label) for node, label in rows]

    def given():
        session = started(graph)
        session.reveal_many([(node, "c1") for node, _ in rows[:30]])
        session.predict(rows[40][0])
        session.reveal_many(rows[30:2500], reviewer="bo")
        return session

    quick = given()
    resumed = Session.resume(quick.requested, quick.journal)
    monkeypatch.setattr("cutwise.session.core._LARGE_BATCH", 10**9)
    assert_alike(quick, given())
    assert_alike(quick, resumed)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"rule": "experts"},
        {"classes": ["c0", "c1"], "costs": {"c1": "amount"}},
        {"classes": ["c0", "c1"], "baseline": "chance"},
    ],
)
def test_a_batch_of_late_labels_is_scored_as_they_are_one_by_one(monkeypatch, settings):
    settings = {"classes": CLASSES, "seed": 0, "solve": "when-needed"} | settings
    graph, rows = planted(900, classes=len(settings["classes"]), mixing=0.4)
    draws = np.random.default_rng(0).random((2, 900))
    amounts, chances = 100 * draws[0].round(1), np.where(draws[0] < 0.99, draws[1], np.nan)
    graph = graph.with_attributes({"node": graph.nodes, "amount": amounts, "chance": chances})

    def given():
        session = Session(graph, **settings)
        session.clock = lambda: 0.0
        session.reveal_many(rows[:30])
        session.lease(rows[200][0])
        for start in (30, 430):
            session.predict_many([node for node, _ in rows[start : start + 380]])
            session.reveal_many(rows[start : start + 400], reviewer="bo")
        return session

    quick = given()
    assert quick.regret().rounds == 760
    monkeypatch.setattr("cutwise.session.core._LARGE_BATCH", 10**9)
    assert_alike(quick, slow := given())
    assert quick.performance() == slow.performance()


@pytest.mark.parametrize("attributes", [False, True])
def test_any_number_of_cores_writes_the_same_scores(monkeypatch, tmp_path, attributes):
    graph, rows = planted(700, classes=3)
    if attributes:
        graph = graph.with_attributes({"node": graph.nodes, "x": np.sin(np.arange(700))})
    session, seen = started(graph), []
    session.reveal_many(rows[:50])
    session.add([("new", rows[0][0])])
    monkeypatch.setattr("cutwise.session.tables._PIECE_CELLS", 900)
    monkeypatch.setattr("cutwise.session.score_files._ROW_GROUP_BYTES", 1000)
    for cores in (1, 5):
        monkeypatch.setattr("cutwise.learner.parallel.cores", lambda cores=cores: cores)
        session.write_scores(tmp_path / f"{cores}.csv")
    assert (tmp_path / "1.csv").read_bytes() == (tmp_path / "5.csv").read_bytes()
    session.write_scores(tmp_path / "all.parquet", lambda *counts: seen.append(counts))
    assert seen == [(0, 651), (300, 651), (600, 651), (651, 651)]
    table = pyarrow.parquet.read_table(tmp_path / "all.parquet")
    assert table.drop_columns("evidence") == session.scores_table()
    with open(tmp_path / "5.csv", newline="") as file:
        assert [float(row["p_c1"]) for row in csv.DictReader(file)] == table["p_c1"].to_pylist()


def test_pages_of_labels_and_a_claim_end_with_the_graph():
    session = started(Graph.from_edges([("a", "b"), ("c", "d")]))
    session.reveal_many({"d": "c0", "a": "c1", "c": "c2"})
    assert session.labels_page(0, 2) == {"a": "c1", "c": "c2"}
    assert session.labels_page(3, 2) == {"d": "c0"}
    assert session.labels_page(2**70, 2) == {}
    assert [lease.node for lease in session.claim(count=2**70)] == ["b"]


def test_scoring_goes_on_after_labels_and_a_move(tmp_path):
    session = started(Graph.from_edges([("b", "c"), ("c", "d"), ("d", "e")]))
    table, scoring = session.score_next(session.scoring(), 1)
    assert table["node"].to_pylist() == ["b"]
    session.reveal("d", "c0")
    session.move(Graph.from_edges([("a", "b"), ("d", "e")]))
    assert session.score_next(scoring)[0]["node"].to_pylist() == ["e"]
    scoring = session.scoring()
    session.add_class("c3")
    rows = session.score_next(scoring)[0].to_pylist()
    for row, belief in zip(rows, session.scores(), strict=True):
        new = belief.probabilities.pop("c3")
        old = {f"p_{name}": chance / (1 - new) for name, chance in belief.probabilities.items()}
        assert {name: row[name] for name in row if name.startswith("p_")} == pytest.approx(old)

    session.reveal_many(dict.fromkeys("abe", "c0"))
    for name in ("none.csv", "none.parquet"):
        session.write_scores(tmp_path / name)
    names = pyarrow.parquet.read_table(tmp_path / "none.parquet").column_names
    assert (tmp_path / "none.csv").read_text() == ",".join(f'"{name}"' for name in names) + "\n"
