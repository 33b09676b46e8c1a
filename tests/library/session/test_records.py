"""Sessions on a table of records."""

import io
import pickle
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score

from cutwise import Conflict, Graph, InvalidInput, Session, UnknownNode
from cutwise.datasets import payments
from cutwise.log.events import Labelled
from cutwise.log.journal import MemoryJournal
from cutwise.session.saving import read_session, write_session

LINKS, DAY = ["card", "device"], timedelta(days=1)


def stream(size=500, seed=0):
    """Three payments a day. A tenth of the devices are bad, and most of their payments frauds."""
    rng = np.random.default_rng(seed)
    devices = rng.integers(50, size=size)
    fraud = rng.random(size) < np.where(devices % 10 == 0, 0.9, 0.01)
    return pd.DataFrame(
        {
            "id": [f"p{i}" for i in rng.permutation(size)],
            "time": pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(size) // 3, "D"),
            "card": pd.array(np.where(rng.random(size) < 0.1, None, rng.integers(200, size=size))),
            "device": devices,
            "amount": rng.lognormal(3, 1, size).round(2),
            "label": np.where(fraud, "fraud", "ok"),
        }
    )


ROWS = stream()
HISTORY, LATER = ROWS[:400], ROWS[400:]


def start(history=HISTORY, **more):
    given = {"id": "id", "label": "label", "delay": "3d", "seed": 0} | more
    return Session.from_records(history, LINKS, "time", **given)


def fraud(table):
    return table["p_fraud"].to_pylist()


def belief(session, node):
    return session.scores([node])[0].probabilities["fraud"]


def live(session, rows, size):
    """The scores of rows that come `size` at a time, each with its label, dated three days on."""
    found = []
    for first in range(0, len(rows), size):
        some = rows[first : first + size]
        found += fraud(session.add_records(some.drop(columns="label")))
        session.reveal_many(some[["id", "label"]], time=some["time"] + 3 * DAY)
    return found


@pytest.fixture(scope="module")
def singly():
    return live(start(), LATER, 1)


def test_records_and_entities_are_nodes():
    session = start(HISTORY.assign(kind=["web", "till"] * 200), id=None, delay=DAY)
    assert session.classes == ("ok", "fraud")
    assert session.settings.where == {"kind": "record"}
    row = {"time": "2024-06-01", "card": 4111, "device": None, "amount": 5, "kind": "web"}
    assert session.add_records([row, row])["node"].to_pylist() == ["400", "401"]
    graph = session.graph
    kinds = graph.attributes["kind"]
    assert [kinds.at(graph.index(node)) for node in ("7", "card:4111")] == ["record", "card"]
    assert graph.degrees[graph.index("card:4111")] == 2
    assert session.unlabelled() == ["400", "401"]


def test_the_links_tell_frauds_at_the_right_level(singly):
    truth = LATER["label"] == "fraud"
    assert average_precision_score(truth, singly) > 0.7
    assert sum(singly) == pytest.approx(truth.sum(), rel=0.4)


def test_rows_get_the_same_scores_singly_and_in_batches_and_after_restarts(singly):
    session = start()
    found = live(session, LATER[:36], 9)
    session.queue("fraud")  # looking changes nothing
    session = pickle.loads(pickle.dumps(session))  # from a snapshot
    found += live(session, LATER[36:72], 9)
    session = Session.resume(session.requested, session.journal)  # from the log
    assert found + live(session, LATER[72:], 7) == singly
    assert len(session._core.learner.timeline.fits) > 2


def test_no_score_depends_on_later_rows_on_labels_to_come_or_on_ids(singly):
    rows = ROWS.assign(id=[f"q{i}" for i in range(len(ROWS))], device=99 - ROWS["device"])
    rows.loc[450:, ["device", "amount"]] = 1, 9999.0
    rows.loc[rows["time"] + 3 * DAY >= rows["time"][449], "label"] = "fraud"
    found = live(start(rows[:400]), rows[400:], 9)
    assert found[:50] == pytest.approx(singly[:50], rel=1e-9)
    assert found[50:] != pytest.approx(singly[50:], rel=0.1)


def test_rows_may_come_out_of_order_twice_and_with_no_links():
    rows = LATER[:30].sample(frac=1, random_state=0).drop(columns="label")
    rows.loc[[405, 406], LINKS] = None
    one, other = start(), start()
    first = one.add_records(pd.concat([rows, rows[:2]]))
    assert first[30:].equals(first[:2])
    assert pa.concat_tables(other.add_records(rows[i : i + 1]) for i in range(30)).equals(
        first[:30]
    )
    one.reveal_many(LATER[:30][["id", "label"]])
    length = one.log_length
    assert one.add_records(rows).equals(first[:30])
    assert fraud(one.add_records(HISTORY[:1])) == [float(HISTORY["label"][0] == "fraud")]
    assert one.log_length == length


@pytest.mark.parametrize(
    ("change", "error", "words"),
    [
        ({"time": None}, InvalidInput, "Row 2.*time"),
        ({"time": "2204-01-01"}, InvalidInput, "Row 2: the time is more than 30 days after"),
        ({"time": "2025-06-01"}, InvalidInput, "Row 2: the time is more than 30 days after"),
        ({"time": "2024-08-01"}, InvalidInput, "Row 2: the time is more than 30 days after"),
        ({"amout": 3}, InvalidInput, "amout"),
        ({"amount": "much"}, InvalidInput, "Row 2.*amount"),
        ({"id": "new", "device": 2}, Conflict, "Row 2.*'new' came before with another 'device'"),
        ({"id": HISTORY["id"][0]}, Conflict, "Row 2.*came before with another 'time'"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_stored(change, error, words):
    session, row = start(), {"id": "new", "time": "2024-06-01", "device": 1, "amount": 3}
    session.clock = lambda: 1_717_243_200.0  # noon of that day
    length = session.log_length
    with pytest.raises(error, match=words):
        session.add_records([row, row | {"id": "other"} | change])
    assert session.log_length == length
    assert "new" not in session.live


def test_a_failed_journal_keeps_neither_the_rows_nor_their_predictions(monkeypatch):
    session = start(label=None, delay=None, classes=["ok", "fraud"])
    with monkeypatch.context() as patch:
        patch.setattr(MemoryJournal, "append", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            session.add_records(LATER[:3])
    assert len(session.unlabelled()) == len(HISTORY)
    assert len(session.add_records(LATER[:3])) == session.regret().pending == 3


def test_a_verdict_moves_the_queue_at_once_and_can_be_undone():
    session = start()
    rows = [{"id": f"n{i}", "time": "2024-05-14", "device": 777, "amount": 9} for i in range(4)]
    session.add_records(rows)
    session.add_records(LATER[:20])
    before, queue = belief(session, "n3"), session.queue("fraud", 24)
    session.reveal_many({"n0": "fraud", "n1": "fraud"})
    assert belief(session, "n3") > 3 * before
    moved = [each.probabilities["fraud"] for each in session.queue("fraud", 24)]
    assert moved == sorted(moved, reverse=True)
    why = session.explain("n3")
    assert {tuple(each.path) for each in why.reasons} == {
        ("n3", "device:777", f"n{i}") for i in (0, 1)
    }
    assert why.weights[0].name == "device"
    assert why.facts == [
        "This device was in 4 records in 2 days, and both of its labels are fraud."
    ]
    session.withdraw("n1")
    session.withdraw("n0")
    assert session.queue("fraud", 24) == queue
    claimed = [each.node for _ in range(2) for each in session.claim("fraud", 3)]
    assert claimed[0] == queue[0].node
    assert len(set(claimed)) == 6


def test_a_label_counts_only_after_its_time():
    session, row = start(), {"device": 777, "amount": 9}
    session.add_records([row | {"id": f"n{i}", "time": "2024-05-14"} for i in range(3)])
    table = pa.table({"node": ["n0", "n1"], "label": ["fraud"] * 2, "at": ["2024-05-16"] * 2})
    session.reveal_many(table, time="at")
    with pytest.raises(InvalidInput, match="'n2' has a time before that of its record"):
        session.reveal("n2", "fraud", time="2024-05-01")
    with pytest.raises(InvalidInput, match="2 times for 1 label"):
        session.reveal_many({"n2": "ok"}, time=["2024-05-16"] * 2)
    assert "n0" not in [each.node for each in session.queue("fraud")]
    at, after = fraud(
        session.add_records([row | {"id": d, "time": f"2024-05-{d}"} for d in (16, 17)])
    )
    assert after > 3 * at


@pytest.mark.parametrize("maturity", [None, "3d"])
def test_frauds_alone_are_enough(maturity, singly):
    frauds = HISTORY.assign(label=HISTORY["label"].where(HISTORY["label"] == "fraud"))
    session = start(frauds, classes=["ok", "fraud"], maturity=maturity)
    scores, truth = fraud(session.add_records(LATER)), LATER["label"] == "fraud"
    # Without `maturity` no record is known to be sound, so it need only be far ahead of chance.
    least = 0.85 * average_precision_score(truth, singly) if maturity else 4 * truth.mean()
    assert average_precision_score(truth, scores) > least
    assert sum(scores) < 2 * truth.sum()
    assert session.calibrated == bool(maturity)
    assert set(session.labels().values()) == {"fraud"}


def test_entities_take_labels_and_get_beliefs():
    rng = np.random.default_rng(0)
    users = rng.integers(150, size=600)
    rows = {"time": np.arange(600), "user": users, "score": rng.normal(2.0 * (users % 3 == 0))}
    rows["noise"] = rng.normal(size=600)
    classes = ["benign", "vandal"]
    session = Session.from_records(rows, "user", "time", classes=classes, where={"kind": "user"})
    truth = {f"user:{user}": classes[user % 3 == 0] for user in np.unique(users).tolist()}
    session.reveal_many(list(truth.items())[:100])
    found = session.scores()
    assert {each.node for each in found} == set(list(truth)[100:])
    assert np.mean([each.label == truth[each.node] for each in found]) > 0.8
    assert truth[session.queue("vandal", 1)[0].node] == "vandal"
    # The scores of its earlier records speak through the link.
    assert {each.name for each in session.explain(found[0].node).weights[:2]} == {"score", "user"}
    vandal, benign = session.add_records({"time": [600, 600], "user": [0, 1]})["p_vandal"]
    assert vandal.as_py() > 2 * benign.as_py()


def test_saving_moving_checks_and_erasure(tmp_path):
    session = start()
    first = session.add_records(LATER[:30])
    session.reveal_many(LATER[:10][["id", "label"]])
    assert len(session.check(5).sample) == 5
    report = session.regret()
    assert (report.rounds, report.pending) == (10, 20)
    assert report.baselines.regret <= report.baselines.guarantee
    record, device = LATER["id"][403], f"device:{LATER['device'][420]}"
    for node in (record, device, HISTORY["id"][7]):
        session.erase(node)
    session.save(tmp_path / "session")
    loaded = Session.load(tmp_path / "session")
    assert loaded.scores_table().equals(session.scores_table())
    assert loaded.add_records(LATER[5:6]).equals(first[5:6])
    assert not any(f"'{node}'" in repr(list(loaded.events())) for node in (record, device))
    loaded.add_class("mule")
    loaded.graph.save(tmp_path / "graph")
    loaded.move(Graph.read(tmp_path / "graph"))
    assert loaded.add_records(LATER[5:6])["p_mule"].to_pylist() == [0]
    assert loaded.add_records(LATER[30:]).column_names[2:] == ["p_ok", "p_fraud", "p_mule"]


def test_a_file_whose_records_lack_their_times_is_refused():
    session = start(label=None, delay=None)
    session.add_records(LATER[:1])
    events = list(session.events())
    del events[1].attributes[LATER["id"][400]]["time"]
    write_session(file := io.BytesIO(), session.requested, events, session.journal.graph)
    with pytest.raises(InvalidInput, match="event 1 does not follow"):
        read_session(file)


def label_times(session):
    return [event.known for event in session.events() if isinstance(event, Labelled)]


def test_label_times_of_1970_are_not_taken_for_compact_dates():
    seconds = 19_990_101 + np.arange(5)
    rows = HISTORY[:5].assign(time=pd.to_datetime(seconds, unit="s"))
    assert label_times(start(rows, delay="1s")) == (seconds + 1).tolist()
    session = start(rows, label=None, delay=None, classes=["ok", "fraud"])
    session.reveal_many(rows[["id", "label", "time"]], time="time")
    assert label_times(session) == seconds.tolist()


@pytest.mark.parametrize(
    ("time", "hours"),
    [
        *((day, 24) for day in ("2024-01-03", "3 Jan 2024", 20240103, date(2024, 1, 3))),
        *((exact, 0) for exact in ("2024-01-03T00:00", pd.Timestamp("2024-01-03"), 1704240000)),
    ],
)
def test_a_label_dated_by_its_day_counts_from_the_end_of_that_day(time, hours):
    rows = HISTORY[:2].assign(time=pd.Timestamp("2024-01-03 09:30"))
    session = start(rows, label=None, delay=None, classes=["ok", "fraud"])
    session.reveal(rows["id"][0], "ok", time=time)
    session.reveal_many({rows["id"][1]: "ok"}, time=pa.array([time]))
    assert label_times(session) == [1704240000 + 3600 * hours] * 2


def test_a_label_that_would_never_count_is_refused():
    node, labels = HISTORY["id"][0], {"node": [HISTORY["id"][0]], "label": ["ok"], "at": [9]}
    session = start(HISTORY[:5], label=None, delay=None, classes=["ok", "fraud"])
    for time in ("2204-01-05", 1e30):
        with pytest.raises(InvalidInput, match="more than a year ahead"):
            session.reveal(node, "ok", time=time)
    with pytest.raises(InvalidInput, match="`time` is 'ta', but the labels' columns are"):
        session.reveal_many(labels, time="ta")
    with pytest.raises(InvalidInput, match="when each became known, name it in `time`"):
        session.reveal_many(pa.table({"node": [node], "label": ["ok"], "label_time": [9]}))
    counted = start(HISTORY[:5].assign(time=range(5)), delay=1, classes=["ok", "fraud"])
    with pytest.raises(InvalidInput, match="the records' times are plain numbers"):
        counted.reveal(node, "fraud", replace=True, time="2024-01-05")


def test_a_label_for_a_record_that_has_left_says_what_to_do():
    session, labels = start(window="30d"), HISTORY[["id", "label"]]
    with pytest.raises(UnknownNode, match=r"'card:4111'.* Under a `window`.*session\.live"):
        session.reveal_many(labels)
    assert session.reveal_many(labels[[node in session.live for node in labels["id"]]]).unchanged


@pytest.mark.parametrize("kind", ["record", "device"])
def test_labels_of_entities_alone_calibrate_only_the_entities(kind):
    given = {"classes": ["ok", "fraud"], "where": {"kind": kind}}
    session = start(label=None, delay=None, **given)
    session.reveal_many({f"device:{n}": "ok" if n % 10 else "fraud" for n in range(40)})
    assert session.queue(limit=1)[0].calibrated == (kind == "device")


@pytest.mark.parametrize("rule", ["experts", "minimax", "paper"])
def test_rules_whose_answers_depend_on_the_batch_are_refused(rule):
    with pytest.raises(InvalidInput, match="needs the `rule` guarded"):
        start(HISTORY[:20], rule=rule)


def test_a_graph_of_records_without_its_columns_or_its_edges_takes_a_session():
    graph = start(HISTORY[:20]).graph
    bare = Session(graph.only(attributes=False), classes=["ok", "fraud"])
    assert list(bare.graph.attributes) == ["kind", "record number", "time"]
    assert len(bare.add_records(LATER[:2][["id", "time", *LINKS]])) == 2
    assert Session(graph.only(edges=False)).graph.attributes.keys() == graph.attributes.keys()


def test_a_column_may_get_its_first_values_later():
    session = start(HISTORY.assign(note=None, size=None))
    rows = LATER[:20].assign(note=["a", "b"] * 10, size=np.arange(20.0))
    assert fraud(session.add_records(rows)) == fraud(start().add_records(LATER[:20]))


def test_the_settings_shares_model_and_baseline():
    history, later = (each.assign(risk=0.25) for each in (HISTORY, LATER[:20]))
    plain = np.array(fraud(start(history).add_records(later)))
    session = start(history, shares={"fraud": 0.01}, model=LogisticRegression())
    assert np.median(fraud(session.add_records(later)) / plain) < 0.3
    session = start(history, baseline="risk")
    session.add_records(later)
    session.reveal_many(later[["id", "label"]])
    assert "baseline" in session.regret().baselines.losses


def test_what_is_for_other_graphs_is_refused():
    session, plain = start(), Graph.from_edges([(1, 2)])
    for call in (lambda: session.add([("a", "b", 1, "card")]), lambda: session.remove(before=1)):
        with pytest.raises(InvalidInput, match="only by `add_records`"):
            call()
    with pytest.raises(Conflict, match="moves only to a graph of records"):
        session.move(plain)
    with pytest.raises(InvalidInput, match="start a session with `from_records`"):
        Session(plain).add_records([{"time": 1}])
    with pytest.raises(InvalidInput, match="`maturity` is for a session on a table"):
        Session(plain, maturity="3d")
    with pytest.raises(InvalidInput, match="`maturity` needs a unit"):
        start(maturity=3)


def test_a_session_starts_from_one_row_and_no_label():
    table = payments(60)
    session = Session.from_records(table[:1], ["card"], "time", "id", "label", "label_time")
    assert session.classes == ("ok", "not ok")
    assert session.add_records(table[1:])["label"].to_pylist() == ["ok"] * 59
    assert len(session.add_records([])) == 0
    assert not session.calibrated


def test_a_slice_of_a_table_is_read_as_its_copy_is():
    cells = {"card": ["a", "b"] * 300, "new": ["YES", "NO", "NO"] * 200}
    cells["born"] = [f"{day} MAR 1990" for day in range(1, 25)] * 25
    table = pa.table({name: pa.array(each, pa.large_string()) for name, each in cells.items()})
    table = table.append_column("time", pa.array(range(600)))
    session = Session.from_records(table[:240], ["card"], "time")
    session.add_records(table.to_pandas()[240:])
    found = session.live.values(session.live.index("258"), ["new", "born"])
    assert found == {"new": 1, "born": pd.Timestamp("1990-03-19").timestamp()}
