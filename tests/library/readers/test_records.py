import io
from datetime import UTC, date, datetime, timedelta, timezone

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from cutwise import InvalidInput, LimitExceeded
from cutwise.datasets import payments
from cutwise.limits import Limits
from cutwise.readers import read_record_table, read_records, suggest_layout
from cutwise.schema import KIND, NUMBER, RecordLayout

DAY = 86_400
JAN_1 = datetime(2024, 1, 1, tzinfo=UTC).timestamp()
CSV = """id,time,card,device,amount,kind,label,reported
b,2024-01-02 10:00:00,4111,d1,12.5,web,ok,2024-01-09 10:00:00
a,2024-01-01 00:00:30,,d1,7,web,fraud,2024-01-03 08:00:00
c,2024-01-03 00:00:00,4111,,,web,,
"""
LAYOUT = {"links": ["card", "device"], "time": "time", "id": "id", "label": "label"}


def read(table=CSV, **options):
    table = io.BytesIO(table.encode()) if isinstance(table, str) else table
    return read_records(table, **LAYOUT | {"label_time": "reported"} | options)


def contents(records):
    graph = records.graph
    edges = {
        link: sorted((graph.ids[u], graph.ids[v]) for u, v in zip(*each.nonzero(), strict=True))
        for link, each in graph.relations.by_kind.items()
    }
    values = {name: column.tolist() for name, column in graph.attributes.items()}
    return graph.nodes, edges, values, records.nodes, records.labels, records.label_times.tolist()


def test_a_mistyped_year_in_the_history_is_named():
    def with_time(time):
        table = payments(200).to_pandas()
        table.loc[5, ["time", "label_time"]] = pd.Timestamp(time)
        return read(table, label_time="label_time").graph.notes

    assert with_time("2025-05-20") == ()
    (note,) = with_time("2026-01-02")
    assert note.startswith("Row 6, column 'time': the time is long after nearly all others")
    with pytest.raises(InvalidInput, match=r"Row 6, column 'time'.* more than 30 days after today"):
        with_time("2205-01-02")


def test_records_and_entities_become_one_graph():
    nodes, edges, values, *labelled = contents(records := read())
    assert nodes == ("a", "b", "c", "card:4111", "device:d1")
    assert edges["card"][:2] == [("b", "card:4111"), ("c", "card:4111")]
    assert edges["device"][:2] == [("a", "device:d1"), ("b", "device:d1")]
    assert (records.graph.edges, records.graph.total_weight) == (4, 4)
    assert values == {
        KIND: ["record", "record", "record", "card", "device"],
        NUMBER: [1, 0, 2, None, None],
        "time": [JAN_1 + 30, JAN_1 + DAY + 36_000, JAN_1 + 2 * DAY, None, None],
        "amount": [7, 12.5, None, None, None],
        "kind (column)": ["web", "web", "web", None, None],
    }
    times = [JAN_1 + 8 * DAY + 36_000, JAN_1 + 2 * DAY + 28_800]
    assert labelled == [["b", "a"], ["ok", "fraud"], times]
    schema = records.graph.attributes.schema
    links = {"card": "card", "device": "device"}
    assert schema.records == RecordLayout(links, "time", "id", "label", "reported")
    assert schema.time == schema.fields["time"]
    assert schema.time.kind == "date"


def parquet(frame):
    pq.write_table(pa.Table.from_pandas(frame), file := io.BytesIO())
    return file


@pytest.mark.parametrize(
    "form",
    [
        lambda frame: frame,
        lambda frame: frame.set_index("time"),
        lambda frame: frame.astype({"device": "category", "label": "category"}),
        lambda frame: frame.to_dict("records"),
        lambda frame: frame.to_dict("list"),
        lambda frame: frame.to_csv(),
        lambda frame: (
            "Payments\n\n"
            + frame.to_csv(sep=";", decimal=",", index=False).replace("4111,0", "4111")
        ),
        lambda frame: frame.to_csv(date_format="%d %b %Y %H:%M:%S"),
        lambda frame: frame.assign(time=frame.time.astype("M8[ms]").astype("int64")),
        pa.Table.from_pandas,
        pl.from_pandas,
        parquet,
    ],
)
def test_every_form_of_a_table_reads_alike(form):
    frame = pd.read_csv(io.StringIO(CSV), parse_dates=["time", "reported"])
    assert frame.card.dtype == float
    assert contents(read(form(frame))) == contents(read())


@pytest.mark.parametrize(
    "links", [{"Payer": "account", "payee": "account"}, ["payer=account", "payee = account"]]
)
def test_two_columns_may_share_a_kind(links):
    graph = read_records({"t": [1, 2], "payer": [1, 2], "payee": ["2", None]}, links, "t").graph
    assert graph.nodes == ("0", "1", "account:1", "account:2")
    assert graph.attributes.schema.records.links == {"payer": "account", "payee": "account"}
    assert graph.degrees.tolist() == [2, 1, 1, 2]


def test_a_link_without_entities_is_still_a_relation():
    graph = read_records([{"t": 1, "card": None, "shop": "x"}], "card", "t").graph
    assert (graph.nodes, list(graph.relations.by_kind)) == (("0",), ["card"])
    assert graph.attributes["shop"].tolist() == ["x"]


def test_words_for_missing_name_no_entity_unless_the_user_says_so():
    table = {"t": [1, 2, 3], "card": ["NA", "NULL", "x"]}
    graph = read_records(table, "card", "t").graph
    assert graph.nodes[3:] == ("card:x",)
    assert "Took 'NA', 'NULL' in column 'card' as no link" in graph.notes[0]
    assert len(read_records(table, "card", "t", unknown="empty").graph) == 6
    assert len(read_records(table, "card", "t", unknown="x").graph) == 3


def test_notes_tell_of_what_a_spreadsheet_may_have_done():
    notes = read_records({"t": [45_300.5], "card": ["4,111"]}, "card", "t").graph.notes
    assert "a spreadsheet's days" in notes[0]
    assert "'4,111' in column 'card' is another entity" in notes[1]


def test_ids_in_disguise_are_left_out():
    table = payments(50).append_column("index", pa.array(range(50)))
    graph = read_records(table, "card", "time").graph
    assert set(graph.attributes.schema.left_out) >= {"id", "index", "label"}
    assert "Left out column 'id': every value is different" in " ".join(graph.notes)


def test_a_repeated_row_counts_once():
    lines = CSV.splitlines(keepends=True)
    again = read("".join([*lines[:3], lines[1], lines[3], lines[3]]))
    assert contents(again) == contents(read())
    assert again.graph.notes == ("Skipped 2 repeats of an earlier row.",)


def test_labels_are_text_and_come_after_the_delay():
    table = {"t": [5, 6, 7], "card": [1] * 3, "y": [1.0, None, 0.0], "z": [True, False, None]}
    found = read_records(table, "card", "t", label="y", delay=2)
    assert (found.nodes, found.labels) == (["0", "2"], ["1", "0"])
    assert (found.label_times.tolist(), found.graph.attributes["t"].kind) == ([7, 9], "number")
    assert read_records(table, "card", "t", label="z", delay=0).labels == ["true", "false"]


def test_a_label_on_a_day_is_known_at_its_end():
    def label_time(time):
        table = {"t": [time], "card": [1], "y": ["ok"], "on": ["2024-01-01"]}
        return read_records(table, "card", "t", label="y", label_time="on").label_times[0]

    assert label_time("2024-01-01 10:00") == JAN_1 + DAY
    assert label_time("2024-01-01") == JAN_1


def test_days_among_times_cut_no_time_short():
    noon = datetime(2024, 1, 1, 14, tzinfo=timezone(timedelta(hours=2)))
    found = read_records({"t": [date(2024, 1, 1), noon], "card": [1, 1]}, "card", "t")
    assert found.graph.attributes["t"].tolist() == [JAN_1, JAN_1 + DAY / 2, None]


def test_part_of_a_table_keeps_its_lines_and_options():
    text = CSV.replace("2024-01-03 00:00:00", "never")
    table = read_record_table(io.BytesIO(text.encode()), unknown="never")
    part = table.take([2, 0]).without("Amount")
    assert (len(part), "amount" in part.columns, read_record_table(part)) == (2, False, part)
    with pytest.raises(InvalidInput, match="Line 4, column 'time': the time is missing"):
        read(part)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("2024-01-01 00:00:30", "", "Line 3, column 'time': the time is missing"),
        ("2024-01-01 00:00:30", "soon", "Line 3, column 'time': 'soon' is not a date"),
        ("2024-01-01 00:00:30", "2024-02-30", "Line 3.* not a date of the calendar"),
        ("2024-01-03 08:00:00", "", "Line 3, column 'reported': the label has no time"),
        ("2024-01-03 08:00:00", "2023-12-31 08:00", "Line 3.* is before its record's"),
        ("\na,", "\n,", "Line 3, column 'id': the id is missing"),
        ("\na,", "\nb,", "Line 3.* also the id at line 2, which differs in column 'time'"),
        ("\na,", "\ncard:4111,", "Line 3.* form of an entity's"),
        (",,d1", ",4.69046E+15,d1", "Line 3, column 'card'.* was rounded"),
        ("fraud", "OK", "differ only in letter case"),
        ("fraud", "unknown", "may be a class"),
        ("amount", "card", "2 columns are called 'card'"),
        (CSV.partition("\n")[0] + "\n", "", "a header or a record"),
        (CSV.partition("\n")[2], "", "has no rows"),
    ],
)
def test_a_faulty_cell_is_named(old, new, message):
    with pytest.raises(InvalidInput, match=message):
        read(CSV.replace(old, new))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"links": []}, "at least one column"),
        ({"links": "crad"}, "no column 'crad'"),
        ({"links": "card=record"}, "cannot be called 'record'"),
        ({"links": ["card=a", "device=a:b"]}, "cannot be called 'a:b'"),
        ({"links": ["card", "Card"]}, "twice in `links`"),
        ({"links": "label"}, "in `links` and in `label`"),
        ({"time": None}, "Set `time`"),
        ({"delay": "7d"}, "in one way only"),
        ({"label_time": None}, "when each label became known"),
        ({"label": None}, "`label_time` needs `label`"),
        ({"label_time": None, "delay": 7}, "needs a unit"),
        ({"label_time": "amount"}, "Line 2.* not a date or a Unix time"),
    ],
)
def test_a_faulty_option_is_named(options, message):
    with pytest.raises(InvalidInput, match=message):
        read(**options)


@pytest.mark.parametrize("limit", [{"max_nodes": 4}, {"max_relations": 1}, {"max_id_length": 8}])
def test_limits_hold(limit):
    with pytest.raises(LimitExceeded, match=next(iter(limit))):
        read(limits=Limits(**limit))


def test_the_generated_payments_repeat_and_give_nothing_away():
    table = payments(5000, seed=1)
    assert table == payments(5000, seed=1) != payments(5000, seed=2)
    frame = table.to_pandas()
    fraud, wait = frame.label == "fraud", frame.label_time - frame.time
    assert fraud.mean() == 0.02
    assert frame.time.is_monotonic_increasing
    assert wait[fraud].median() < timedelta(7) < wait[~fraud].min()
    for column in ("id", "card", "device"):
        assert abs(frame[column].str[1:].astype(int).corr(fraud)) < 0.06
    assert len(payments(1)) == 1


def test_the_layout_is_suggested_without_the_help_of_names():
    random, table = np.random.default_rng(0), payments(3000)
    frame = table.to_pandas().rename(columns={"id": "ref", "card": "a", "label": "is_fraud"})
    frame["born"] = frame.time - timedelta(9000)
    frame["b"] = random.integers(500, size=3000)
    frame["miles"] = random.normal(5000, 100, 3000).astype(int)
    frame["colour"] = random.choice(list("rgb"), 3000)
    found = suggest_layout(frame[["born", *frame.columns.drop("born")]])
    links = {name: name for name in ("a", "device", "merchant", "b")}
    assert found.layout == RecordLayout(links, "time", "ref", "is_fraud", "label_time")
    assert (found.positive, found.dated) == ("fraud", True)


def test_columns_with_the_same_entities_are_given_one_kind():
    ends = np.random.default_rng(0).integers(40, size=(3, 300))
    table = dict(zip(("payer", "payee", "shop"), ends, strict=True)) | {"step": np.arange(300)}
    found = suggest_layout(table)
    assert found.layout.links == {"payer": "party", "payee": "party", "shop": "shop"}
    assert (found.positive, found.dated) == (None, False)


@pytest.mark.parametrize(
    "header", ["source,target,time,weight,type", "user,item,time,rating", "from,to,time,label"]
)
def test_a_list_of_edges_is_no_table_of_records(header):
    rows = [[f"u{n % 40}", f"v{n % 30}", "2024-01-01", str(n % 2), "x"] for n in range(200)]
    text = "\n".join([header, *(",".join(row[: header.count(",") + 1]) for row in rows)])
    assert suggest_layout(io.BytesIO(text.encode())) is None
