"""A table of records: its preview, its backtest, and a record among those of its entities."""

import io

import pytest
from pyarrow import csv

from cutwise_service.runtime import reading
from cutwise_service.runtime.children import Children
from tests.service.api import ok, refusal
from tests.service.http.test_records import COLUMNS, HISTORY, LATER, add, begun


def send(client, route, table=HISTORY, **fields):
    csv.write_csv(table, file := io.BytesIO())
    files = {"file": ("p.csv", file.getvalue())}
    return client.post(f"/v1/records/{route}", files=files, data=fields)


@pytest.mark.parametrize("brief", [1 << 19, 100], ids=["in a thread", "in a child"])
def test_a_preview_has_the_first_cells_the_classes_and_a_guess(client, monkeypatch, brief):
    monkeypatch.setitem(reading.BRIEF, "max_unpacked_bytes", brief)
    found = ok(send(client, "preview"))
    columns = {each["name"]: each for each in found["columns"]}
    assert (found["rows"], [*columns]) == (len(HISTORY), HISTORY.column_names)
    assert columns["card"]["cells"] == HISTORY["card"][:5].to_pylist()
    assert (columns["amount"]["kind"], columns["amount"]["classes"]) == ("number", [])
    assert columns["label"]["classes"] == ["ok", "fraud"]
    assert found["suggested"] == COLUMNS | {"links": {"card": "card", "device": "device"}}
    assert ok(send(client, "preview", HISTORY.select(["card", "device"])))["suggested"] is None


def test_a_small_table_that_cannot_be_read_starts_no_backtest(client, monkeypatch):
    """One that can takes seconds, and tests/service/web/test_records.py runs it."""
    monkeypatch.delattr(Children, "result")
    wrong = COLUMNS | {"time": "when", "positive": "fraud"}
    assert "when" in refusal(send(client, "backtest", **wrong), 422)


def test_a_record_comes_with_its_entities_nearest_records_in_order_of_time(client):
    session, rows = begun(client), HISTORY.to_pylist() + LATER[:5]
    add(session, LATER[:5])
    merchant = LATER[4]["merchant"]
    theirs = [row for row in rows if row["merchant"] == merchant]
    ids = [row["id"] for row in theirs]
    assert len(ids) > 6

    def linked(node):
        facts = ok(session.post("node", node=node, records=2, explain=False))
        (found,) = (each for each in facts["linked"] if each["entity"] == f"merchant:{merchant}")
        assert found["count"] == len(ids)
        return found["some"], dict(facts["labels"])

    some, labels = linked(ids[3])
    assert [each["node"] for each in some] == ids[1:5]
    assert some[0]["numbers"] == {"amount": theirs[1]["amount"]}
    assert some[0]["entities"] == {link: f"{link}:{theirs[1][link]}" for link in COLUMNS["links"]}
    assert labels[ids[1]] == theirs[1]["label"]
    for node in (ids[-1], f"merchant:{merchant}"):
        assert [each["node"] for each in linked(node)[0]][-3:] == ids[-3:]
