"""Sessions on a table of records."""

import io
import json
from itertools import groupby

from pyarrow import csv

from cutwise import Session
from cutwise.datasets import payments
from cutwise.footprint import Footprint
from cutwise.selection import RecordSelector
from cutwise_service.http.routes import review
from cutwise_service.runtime import keyring, reading
from tests.service.api import Remote, at_once, metric, new_session, ok, refusal
from tests.service.http.test_blind import told
from tests.service.http.test_erasure import stored_bytes
from tests.service.http.test_keys import bearer, made

TABLE = payments(600, seed=1)[:540]
HISTORY = TABLE[:500]
LATER = json.loads(json.dumps(TABLE[500:].to_pylist(), default=str))
COLUMNS = {
    "links": ["card", "device", "merchant"],
    "time": "time",
    "id": "id",
    "label": "label",
    "label_time": "label_time",
}


def upload(client, settings=None, table=HISTORY, **fields):
    csv.write_csv(table, file := io.BytesIO())
    data = COLUMNS | {"settings": json.dumps({"seed": 1} | (settings or {}))} | fields
    return client.post("/v1/sessions/upload", files={"file": ("p.csv", file.getvalue())}, data=data)


def begun(client, **settings):
    return Remote(client, ok(upload(client, settings), 201)["id"])


def add(session, rows):
    return ok(session.post("records", records=rows))["items"]


def label(session, rows):
    labels, times = [[r["id"], r["label"]] for r in rows], [r["label_time"] for r in rows]
    return ok(session.post("labels", labels=labels, time=times))


def listed(client):
    return [
        [each["id"] for each in ok(client.get(f"/v1/{kind}"))["items"]]
        for kind in ("graphs", "sessions")
    ]


def test_the_answers_are_the_librarys_through_a_restart_and_an_export(start):
    library = Session.from_records(HISTORY, **COLUMNS, seed=1, maturity="20d")
    expected = library.add_records(TABLE[500:520])["p_fraud"].to_pylist()
    library.reveal_many(TABLE[500:520], node="id", label="label", time="label_time")
    expected += library.add_records(TABLE[520:])["p_fraud"].to_pylist()

    client = start()
    summary = ok(upload(client, {"maturity": "20d"}), 201)
    assert [summary[k] for k in ("classes", "labels", "maturity")] == [["ok", "fraud"], 500, "20d"]
    session = Remote(client, summary["id"])
    answers = add(session, LATER[:19]) + add(session, LATER[19:20])
    assert label(session, LATER[:20])["scored"] == 20
    assert metric(client, "predictions_total") == 20
    file = {"file": session.get("export").content}
    copy = Remote(client, ok(client.post("/v1/sessions/import", files=file), 201)["id"])
    for each in (copy, session.on(start())):
        every = answers + add(each, LATER[20:])
        assert [one["probabilities"]["fraud"] for one in every] == expected
        assert [one["node"] for one in every] == [row["id"] for row in LATER]
        length = len(each.events())
        assert (add(each, LATER), len(each.events())) == (every, length)


def test_a_bad_row_stores_nothing(start):
    client = start(max_batch=500)
    session = begun(client)
    add(session, LATER[:1])
    before = ok(client.get(session.path))
    for row, status, words in [
        (LATER[2] | {"time": None}, 422, "Row 2"),
        (LATER[2] | {"amont": 1}, 422, "no column 'amont'"),
        (LATER[2] | {"amount": "much"}, 422, "'much'"),
        (["a", "list"], 422, "Row 2"),
        (LATER[0] | {"amount": 1}, 409, LATER[0]["id"]),
    ]:
        assert words in refusal(session.post("records", records=[LATER[1], row]), status)
    assert "CUTWISE_MAX_BATCH" in refusal(session.post("records", records=[{}] * 501), 422)
    refusal(session.post("add", edges=[["a", "b"]]), 422)
    assert add(session, []) == []
    assert ok(client.get(session.path)) == before
    assert "records" in refusal(new_session(client).post("records", records=LATER[:1]), 422)


def test_a_refused_upload_leaves_no_graph_and_no_session(start):
    client = start(max_batch=500, max_classes=5)
    for given, words in [
        ({"links": ["phone"]}, "phone"),
        ({"label_time": ""}, "Say when each label"),
        ({"settings": {"maturty": "1d"}}, "Did you mean `maturity`"),
        ({"settings": {"baseline": "old"}}, "`baseline`"),
        ({"settings": {"classes": ["ok", "spam"]}}, "'fraud'"),
        ({"label": "merchant", "links": ["card"]}, "CUTWISE_MAX_CLASSES"),
        ({"table": TABLE}, "CUTWISE_MAX_BATCH"),
    ]:
        assert words in refusal(upload(client, **given), 422)
        assert listed(client) == [["karate"], []]


def test_a_child_reads_the_table_and_a_long_body_is_read_in_pieces(client, monkeypatch):
    expected = add(begun(client), LATER)
    monkeypatch.setattr(reading, "BRIEF", dict.fromkeys(reading.BRIEF, 0))
    path = f"{begun(client).path}/records"
    body = json.dumps({"records": LATER}, indent=400)
    assert len(body) > 1 << 18
    reply = client.post(path, content=body, headers={"Content-Type": "application/json"})
    assert ok(reply)["items"] == expected


def test_each_way_to_give_a_label_keeps_its_time(client):
    session = begun(client)
    a, b, c, d, e = (each["node"] for each in add(session, LATER[:5]))
    assert ok(session.post("explain", node=a))["facts"]
    session.reveal(a, "ok", time="2025-06-01")
    ok(session.post("labels", labels=[[b, "ok"]], time=1748822400))
    file = {"file": f"node,label,seen\n{c},fraud,03/06/2025\n{d},ok,\n"}
    ok(
        client.post(
            f"{session.path}/labels/upload", files=file, data={"time": "seen", "dates": "dmy"}
        )
    )
    refusal(session.post("reveal", node=e, label="ok", time="soon"), 422)
    refusal(session.post("labels", labels=[[e, "ok"]], time=[]), 422)
    known = {each["node"]: each["known"] for each in session.events()[-4:]}
    assert known == {a: 1748822400, b: 1748822400, c: 1748995200, d: None}  # the days' ends


def test_records_and_entities_can_be_erased(start, tmp_path):
    client, mark = start(), "erase-me"
    session = begun(client)
    add(session, [*LATER[:5], LATER[5] | {"id": mark}, LATER[6] | {"card": mark}, *LATER[7:10]])
    assert mark.encode() in stored_bytes(client, tmp_path)
    for node in (mark, f"card:{mark}", "p250", f"card:{HISTORY['card'][200]}"):
        ok(session.post("erase", node=node))
        refusal(session.post("node", node=node), 404)
    assert mark.encode() not in stored_bytes(client, tmp_path)
    file = {"file": session.get("export").content}
    copy = Remote(client, ok(client.post("/v1/sessions/import", files=file), 201)["id"])
    assert add(session, LATER[10:]) == add(copy.on(start()), LATER[10:])


def test_a_blind_check_stays_blind_when_a_row_is_sent_again(start, monkeypatch):
    monkeypatch.setattr(keyring, "FRESH_SECONDS", 0.02)
    client = start(api_key="admin")
    client.headers.update(bearer("admin"))
    session = begun(client)
    first = add(session, LATER[:20])
    sample = ok(session.post("checks", size=5, blind=True), 201)["sample"]
    client.headers.update(made(client, "ada", "review"))
    hidden = {"label": None, "probabilities": None}
    assert add(session, LATER[:20]) == [x | hidden if x["node"] in sample else x for x in first]
    node = sample[0]
    replies = [ok(session.post(route, node=node)) for route in ("explain", "node")]
    assert told([*replies, session.events()], node) == set()


def test_two_replicas_take_turns_and_answer_as_one_would(start):
    one, other = start(), start()
    expected, session = add(begun(one), LATER[:6]), begun(one)
    turns = (session.on(each) for each in (one, other) * 3)
    assert [add(each, [row])[0] for each, row in zip(turns, LATER, strict=False)] == expected


def test_rows_that_the_memory_cannot_hold_are_refused_before_the_session_has_them(
    client, monkeypatch
):
    session = begun(client)
    add(session, LATER[:1])
    with monkeypatch.context() as patch:
        patch.setattr(Footprint, "size", lambda self, added: 1 << 60)
        assert "CUTWISE_MEMORY_BYTES" in refusal(session.post("records", records=LATER), 422)
    refusal(session.post("node", node=LATER[1]["id"]), 404)
    assert (len(add(session, LATER)), metric(client, "session_loads_total")) == (len(LATER), 1)


def test_costs_decide_the_answers_and_add_up_in_the_report(client):
    session = begun(client, costs={"fraud": 1e9, "ok": "amount"})
    assert {each["label"] for each in add(session, LATER)} == {"fraud"}
    label(session, LATER)
    wrong = sum(row["amount"] for row in LATER if row["label"] == "ok")
    assert round(session.regret()["cost"] - wrong, 6) == 0
    assert "no such attribute" in upload(client, {"costs": {"ok": "price"}}).json()["detail"]


def test_the_queue_makes_its_scores_in_short_turns(client, monkeypatch):
    split, whole = begun(client), begun(client)
    for session in (split, whole):
        add(session, LATER)
    expected = (
        ok(whole.get("queue", limit=5)),
        ok(whole.post("claim", count=3, **{"class": "fraud"})),
    )
    sizes, score_ahead = [], RecordSelector.score_ahead
    monkeypatch.setattr(review, "_FEWEST_SCORES", 15)
    monkeypatch.setattr(
        RecordSelector, "score_ahead", lambda *x: sizes.append(score_ahead(*x)) or sizes[-1]
    )
    assert ok(split.get("queue", limit=5)) == expected[0]
    assert sizes[-1] == 0 < sizes[-2] == sizes[-3] - 15
    claimed = ok(split.post("claim", count=3, **{"class": "fraud"}))
    assert [x["node"] for x in claimed["items"]] == [x["node"] for x in expected[1]["items"]]


def test_queues_for_two_classes_do_not_undo_each_others_scores(client, monkeypatch):
    add(session := begun(client), LATER)
    asked, score_ahead = [], RecordSelector.score_ahead
    monkeypatch.setattr(review, "_FEWEST_SCORES", 5)
    monkeypatch.setattr(
        RecordSelector, "score_ahead", lambda *x: asked.append(x[1]) or score_ahead(*x)
    )
    at_once(lambda: ok(session.get("queue")), lambda: ok(session.get("queue", **{"class": "ok"})))
    assert len(asked) > 10
    assert len(list(groupby(asked))) == 2
