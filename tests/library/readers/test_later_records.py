import io
from datetime import UTC, date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from cutwise import InvalidInput, LimitExceeded
from cutwise.limits import DEFAULT_LIMITS, Limits
from cutwise.readers import later_records, read_records

NOON = datetime(2024, 1, 1, 12, tzinfo=UTC).timestamp()
ROW = {"id": "x", "time": "2024-01-01T12:00:00"}


def history(rows=150):
    random = np.random.default_rng(0)

    def some(*values):
        return [values[place] for place in random.integers(len(values), size=rows)]

    nanoseconds = pd.to_timedelta(random.integers(10**15, size=rows))
    return pd.DataFrame(
        {
            "id": range(rows),
            "time": pd.Timestamp("2024-01-01", tz="Asia/Tokyo") + nanoseconds,
            "card": some(4111, 4690457232439305, None),
            "device": some("d1", " d1", "Zoe\u0308", "7.0", "007", "NULL", "", None),
            "amount": some(1.5, -20, 1e-7, None),
            "zip": some(60614, 1001, None),
            "kind": some("web", "shop ", "N/A", "NA", None),
            "online": some(True, False, None),
            "retries": 0,
            "born": some(date(1980, 2, 29), None),
            "tags": some(["a", "b"], ["c"], None),
            "spare": None,
            "label": some("ok", "fraud", None),
        }
    )


def reader(table=None, **options):
    table = history() if table is None else table
    layout = {"id": "id", "label": "label", "delay": "1d"} | options
    graph = read_records(table, ["card", "device"], "time", **layout).graph

    def read(rows, limits=DEFAULT_LIMITS):
        return later_records(rows, graph.attributes.schema, graph.attributes, limits)

    read.graph = graph
    return read


@pytest.fixture(scope="module")
def later():
    return reader()


def by_row(rows):
    columns = {"id": rows.ids, "time": rows.times, **rows.entities, **rows.values}
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def as_stored(graph, id):
    node = graph.index(id)
    row = {name: column.at(node) for name, column in list(graph.attributes.items())[2:]}
    for link, edges in graph.relations.by_kind.items():
        row[link] = next((graph.ids[end] for end in edges[[node]].indices), None)
    return row | {"id": id}


def as_csv(frame):
    return io.BytesIO(frame.to_csv().encode())


@pytest.mark.parametrize("size", [1, 20, 150])
@pytest.mark.parametrize(
    "form",
    [
        lambda frame: frame,
        lambda frame: frame.set_index("id"),
        lambda frame: frame.to_dict("records"),
        lambda frame: frame.to_dict("list"),
        lambda frame: frame.astype(str).to_dict("records"),
        pa.Table.from_pandas,
        pl.from_pandas,
        as_csv,
    ],
)
def test_a_row_reads_as_it_did_in_the_history(later, form, size):
    frame, starts = history(), range(0, min(150, 12 * size), size)
    for start in starts:
        rows = later(form(frame[start : start + size]))
        assert (rows.columns, rows.fields) == ({}, {})
        ids = map(str, frame.id[start : start + size])
        assert by_row(rows) == [as_stored(later.graph, id) for id in ids]


def test_a_plain_row_needs_no_parser(later, monkeypatch):
    monkeypatch.setattr("cutwise.readers.records.later.as_cells", None)
    row = {"card": 4111.0, "device": "Zoë", "amount": 2.5, "zip": 1001, "kind": "", "spare": None}
    (found,) = by_row(later([ROW | row | {"online": True, "label": "ok"}]))
    assert (found["card"], found["zip"], found["online"]) == ("card:4111", "1001", 1)


@pytest.mark.parametrize("copies", [1, 30])
def test_cells_of_many_types_do_not_sway_each_other(later, copies):
    times = [date(2024, 1, 1), datetime(2024, 1, 1, 12), NOON, int(NOON) * 1000, "1 Jan 2024 12:00"]
    times += ["2024-01-01T14:00+02:00", np.datetime64("2024-01-01T12:00"), 202401011200]
    cards = [4111, "4111", 4111.0, "4111.0", " 4111", np.int64(4111), Decimal(4111), "4.111e3"]
    rows = [ROW | {"time": time, "card": card} for time, card in zip(times, cards, strict=True)]
    found = later(rows * copies)
    assert found.times == ([NOON - 43_200] + [NOON] * 7) * copies
    assert set(found.entities["card"]) == {"card:4111"}


@pytest.mark.parametrize("copies", [1, 150])
def test_absent_and_empty_columns_are_missing_values(later, copies):
    empty = dict.fromkeys(history(1).columns) | ROW
    assert by_row(later([ROW] * copies)) == by_row(later(pa.Table.from_pylist([empty] * copies)))
    assert set(by_row(later([ROW]))[0].values()) == {"x", NOON, None}
    assert later([]).times == []


def test_names_match_in_any_spelling(later):
    found = later([{"ID": 1, "Time": NOON, "Card": 5, "Kind": "web"}])
    assert (found.entities["card"], found.values["kind (column)"]) == (["card:5"], ["web"])


def test_a_flag_of_zeros_becomes_a_number(later):
    found = later([ROW | {"retries": 1}, ROW | {"retries": 3}])
    assert (found.columns, found.values["retries"]) == ({"retries": ("number", 1)}, [1, 3])
    assert found.fields["retries"].kind == "number"


def test_an_empty_column_takes_the_kind_of_its_first_value(later):
    def spare(*cells):
        found = later([ROW | {"spare": cell} for cell in cells])
        return found.columns.get("spare"), found.values.get("spare")

    assert spare(None, "NA") == (None, None)
    assert spare("-", 1, 2.5) == (("number", 1), [None, 1, 2.5])
    assert spare("a", 2) == (("category", 1), ["a", "2"])
    assert spare([0.5, 1.5]) == (("vector", 2), [[0.5, 1.5]])
    with pytest.raises(InvalidInput, match=r"Row 2.* has 1 number, but the others have 2"):
        spare([0.5, 1.5], (0.5,))


def test_the_options_of_the_history_hold():
    text = "id;time;card;device;amount;note;label\n1;02/01/2024;0;a;1.250;x;ok\n"
    options = {"dates": "dmy", "decimal": "comma", "unknown": "0", "kinds": "note=skip"}
    later = reader(io.BytesIO(text.encode()), **options)
    rows = [{"id": 2, "time": "01/02/2024 12:00", "card": 0, "amount": "2.000", "note": "y"}]
    wanted = {"id": "2", "time": NOON + 31 * 86_400, "card": None, "device": None, "amount": 2000}
    assert by_row(later(rows)) == [wanted]


def test_no_row_decides_how_another_is_read(later):
    def values(column, *cells):
        return later([ROW | {column: cell} for cell in cells]).values[column]

    cells = "a|b", "c;d", "e, f", "['g', 'h|i']", "j", None
    assert values("tags", *cells) == [values("tags", cell)[0] for cell in cells]
    assert values("tags", *cells * 30)[:3] == [["a", "b"], ["c", "d"], ["e", "f"]]
    assert values("amount", "1,250.50", "2.5", "1,250,000") == [1250.5, 2.5, 1_250_000]
    for others in ([], ["2.5"], ["1,250.50"] * 120):
        with pytest.raises(InvalidInput, match=r"Row 1,.*'1,250' may part thousands or decimals"):
            values("amount", "1,250", *others)


def test_plain_numbers_stay_the_times():
    later = reader(history(5).assign(time=range(5)), id=None, delay=1)
    found = later([{"time": 7}, {"time": "8.5"}, {"time": NOON * 1000}])
    assert (found.ids, found.times) == (None, [7, 8.5, NOON * 1000])
    with pytest.raises(InvalidInput, match=r"Row 1, column 'time'.* not a plain number"):
        later([ROW])


@pytest.mark.parametrize("before", [0, 120])
@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"time": None}, "'time': the time is missing"),
        ({"time": "soon"}, "'time': 'soon' is not a date"),
        ({"time": 5}, "'time': '5' is not a date"),
        ({"time": "31/01/2024"}, "'time'.* Put the year first"),
        ({"id": ""}, "'id': the id is missing"),
        ({"id": "card:9"}, "'id'.* form of an entity's"),
        ({"card": 1e17}, "'card'.* was rounded"),
        ({"amount": "much"}, "'amount': 'much' is not a number"),
        ({"amount": "1,5"}, "'amount'.* with a decimal point"),
        ({"amount": float("inf")}, "'amount'.* not a finite number"),
        ({"online": 2}, "'online'.* not a flag"),
    ],
)
def test_a_cell_that_does_not_fit_is_named(later, before, cells, message):
    with pytest.raises(InvalidInput, match=f"Row {before + 1}, column {message}"):
        later([ROW] * before + [ROW | cells])


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([ROW | {"amuont": 1}], "no column 'amuont'. Was 'amount' meant?"),
        ([ROW | {"card": 1, "Card": 2}], "Two columns stand for 'card'"),
        ([ROW | {"card": [1]}], "'card' holds neither text nor numbers"),
        ([ROW | {"time": {"at": 1}}], "'time' holds neither dates nor numbers"),
        ([ROW | {"card": "\ud800"}], "valid Unicode"),
        (pa.table({"time": pa.array([10**12], pa.timestamp("s"))}), "thousands of years"),
        ([{"id": 1}], "the time is missing"),
        ([ROW, [1]], "Row 2 must map"),
        (ROW, "Put a single row in a list"),
        (pd.Series(ROW), "Put a single row in a list"),
    ],
)
def test_other_faults_are_named(later, rows, message):
    with pytest.raises(InvalidInput, match=message):
        later(rows)


def test_a_long_id_is_refused(later):
    with pytest.raises(LimitExceeded, match="max_id_length"):
        later([ROW | {"card": "1234"}], Limits(max_id_length=8))
