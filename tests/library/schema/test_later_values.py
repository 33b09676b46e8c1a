"""A cell that comes after the load is read as the loaded ones were."""

import io
import pickle
from datetime import UTC, datetime

import pandas as pd
import pytest

from cutwise import Graph, InvalidInput, Session, UnknownNode
from cutwise.graph import dump_graph, load_graph
from cutwise.readers import read_stream
from tests.library.readers.files import load, told, weights
from tests.library.schema.tables import PATH, column, loaded, started

APRIL_3 = datetime(2024, 4, 3, tzinfo=UTC).timestamp()
DAYS = ["01/02/2024", "02/02/2024", "03/02/2024", "04/02/2024"]


def by_add(graph, values):
    session = started(graph)
    session.add(attributes=values)
    return session.graph


def by_extend(graph, values):
    return graph.extend(attributes=values)


def after_storing(graph, values):
    return by_add(load_graph(dump_graph(graph), "stored"), values)


def from_the_log(graph, values):
    session = started(graph)
    session.add(attributes=values)
    return Session.resume(session.requested, session.journal).graph


@pytest.fixture(params=[by_add, by_extend, after_storing, from_the_log])
def more(request):
    return request.param


@pytest.mark.parametrize(
    ("cells", "options", "cell", "kind", "value"),
    [
        ([31, -999, 45, 22], {"unknown": "-999"}, -999, "number", None),
        ([31, -999, 45, 22], {"unknown": "-999"}, "-999.0", "number", None),
        (["-99.900", "1.500", 3, 4], {"unknown": "-99.90"}, -99.9, "number", None),
        ([31, 45, 22, 50], {"unknown": "-999"}, "$-999.000", "number", None),
        (DAYS, {"dates": "dmy", "unknown": "31/12/9999"}, "9999-12-31 23:59:59", "date", None),
        (["x", "?!", "y", "x"], {"unknown": "?!"}, " ?! ", "category", None),
        (["DE", "NA", "DE", "NA"], {}, "NA", "category", "NA"),
        (["red", "NA", "red", "blue"], {}, "NA", "category", None),
        (DAYS, {"dates": "dmy"}, "03/04/2024", "date", APRIL_3),
        (["01/13/2024", *DAYS[1:]], {}, "04/03/2024", "date", APRIL_3),
        (DAYS, {"dates": "dmy"}, "45385", "date", APRIL_3),
        (DAYS, {"dates": "dmy"}, APRIL_3 * 1000, "date", APRIL_3),
        (DAYS, {"dates": "dmy", "unknown": "9999-12-31"}, datetime(9999, 12, 31), "date", None),
        ([5, 6, 7, 8], {"decimal": "comma"}, "1.250", "number", 1250),
        (["1,5", 6, 7, 8], {}, "1,250", "number", 1.25),
        (["1.5", 6, 7, 8], {}, "1,250", "number", 1250),
        (["a|b", "b", "a|b", "a"], {}, "new york", "tags", ["new york"]),
        (["a|b", "b", "a|b", "a"], {}, "Rome, IT|b", "tags", ["Rome, IT", "b"]),
        (["é", "x", "é", "x"], {}, "e\u0301\xa0", "category", "é"),
        ([0, 1, 0, 0], {}, 2, "number", 2),
        ([0, 1, 0, 0], {}, "0.5", "number", 0.5),
        (["Yes", "No", "No", "No"], {}, "Maybe", "category", "Maybe"),
        ([1, 2, 1, 2], {}, "3+", "category", "3+"),
        (["", "", "", ""], {}, "7.5", "number", 7.5),
        ([0, 0, 0, 0], {}, 2, "number", 2),
    ],
)
def test_a_later_cell(more, cells, options, cell, kind, value):
    found, values = column(more(loaded(cells, **options), {"e": {"v": cell}}))
    assert (found, values[-1]) == (kind, value)


@pytest.mark.parametrize(
    ("cells", "cell", "expected"),
    [
        ([0, 1, "", 0], 2, [0, 1, None, 0, 2]),
        (["NO", "NO", "", "NO"], "SE", ["NO", "NO", None, "NO", "SE"]),
        ([38, 40, "", 38], "XL", ["38", "40", None, "38", "XL"]),
    ],
)
def test_a_column_that_widens_keeps_its_values(more, cells, cell, expected):
    assert column(more(loaded(cells), {"e": {"v": cell}}))[1] == expected


@pytest.mark.parametrize(
    ("graph", "cell", "words"),
    [
        (loaded([0, 1, 0, 0], kinds="v=flag"), 2, "not a flag"),
        (PATH.with_attributes({"node": ["a", "b"], "v": [True, False]}), 2, "not a flag"),
        (PATH.with_attributes({"node": [*"abc"], "v": [7, 8, 7]}), "many", "not a number"),
        (loaded([31, 45, 22, 50]), "old", "not a number"),
        (loaded(["1,5", 6, 7, 8]), "2.5", "decimal comma"),
        (loaded(["2024-01-01"] * 3 + ["2024-01-02"]), "soon", "not a date"),
        (loaded(["2024-01-01"] * 3 + ["2024-01-02"]), "03/04/2024", "where the graph and its"),
    ],
)
def test_a_cell_that_no_guess_explains_is_refused(graph, cell, words):
    session = started(graph)
    with pytest.raises(InvalidInput, match=f"Node 'e', column 'v'.*{words}"):
        session.add([("e", "a")], {"e": {"v": cell}})
    assert session.graph is graph


def test_a_column_that_a_setting_reads_keeps_its_meaning():
    session = started(loaded(["yes", "no", "no", "yes"]), where={"v": "yes"})
    with pytest.raises(InvalidInput, match="not a flag"):
        session.add(attributes={"e": {"v": "maybe"}})
    assert session.unlabelled() == ["a", "d"]


@pytest.mark.parametrize("blank", ["", None, float("nan"), "NA", "-", "[]", []])
@pytest.mark.parametrize(
    ("later", "kind"), [("2.5", "number"), ([0.5, 1.0], "vector"), (["x"], "tags")]
)
def test_a_missing_value_decides_no_kind(blank, later, kind):
    session = started(PATH)
    session.add(attributes={"a": {"v": blank}})
    session.add(attributes={"b": {"v": later}})
    found, values = column(session.graph)
    assert (found, bool(values[0]), bool(values[1])) == (kind, False, True)


def test_the_learner_uses_a_column_that_came_late_and_widened():
    session = started(Graph.from_edges([], nodes=range(400)))
    session.add(attributes={0: {"amount": ""}})
    session.add(attributes={1: {"amount": 1}})
    session.reveal_many({node: ("ok", "fraud")[node % 2] for node in range(2, 300)})
    session.predict(0)
    session.add(
        attributes={node: {"amount": f"{node % 2 * 500 + node % 49}.5"} for node in range(2, 400)}
    )
    labels = [belief.label for belief in session.scores(range(300, 400))]
    assert labels == ["ok", "fraud"] * 50


def test_a_new_column_joins_with_the_table_s_options_and_a_note():
    session = started(loaded([31, 45, 22, 50], "age", unknown="-999", dates="dmy"))
    done = session.add(attributes={"a": {"agee": -999, "since": "03/04/2024"}, "b": {"agee": 7}})
    assert done.notes == (
        "Added column 'agee' as number. Was 'age' meant?",
        "Added column 'since' as date.",
    )
    assert column(session.graph, "agee") == ("number", [None, 7, None, None])
    assert column(session.graph, "since")[1][0] == APRIL_3


def test_a_column_that_was_left_out_for_good_stays_out():
    session = started(loaded(list("wxyz")))
    done = session.add(attributes={"e": {"v": "w", "label": "fraud"}})
    assert [note[:26] for note in done.notes] == [
        "Passed over column 'v': ev",
        "Passed over column 'label'",
    ]
    assert not session.graph.attributes


def test_what_later_cells_show_is_kept_too(tmp_path):
    session = started(PATH)
    session.add(attributes={"a": {"v": "13/04/2024"}})
    session.save(tmp_path / "session")
    session.graph.save(tmp_path / "graph")
    for again in (
        pickle.loads(pickle.dumps(session)),
        Session.resume(session.requested, session.journal, session.snapshot()),
        Session.load(tmp_path / "session"),
        started(Graph.read(tmp_path / "graph")),
    ):
        again.add(attributes={"b": {"v": "03/04/2024"}})
        assert column(again.graph)[1][1] == APRIL_3


@pytest.mark.parametrize(
    ("cells", "cell", "words"),
    [
        (["DE", "FR", "DE", "FR"], "de", "'DE' and 'de'"),
        (["$1.50", "$2", "$3", "$4"], "€5", "units"),
    ],
)
def test_a_doubtful_later_cell_gets_a_note(cells, cell, words):
    assert told(started(loaded(cells)).add(attributes={"e": {"v": cell}}), words)
    assert told(loaded(cells).extend(attributes={"e": {"v": cell}}), words)


@pytest.mark.parametrize(
    "time",
    [1709287200, 1709287200000, "1709287200000", 1709287200 * 10**9, "1 Mar 2024", "20240301"],
)
def test_an_edge_expires_in_whatever_unit_its_time_is(time):
    session = started(PATH)
    session.add([("a", "e"), ("b", "e")], time=time)
    assert session.remove(before=1706745600000).edges == 0
    assert session.remove(before="2024-04-01").edges == 2


def test_times_are_read_as_those_of_the_edge_file():
    edges = io.BytesIO(b"source,target,day\na,b,01/02/2024\n")
    session = started(read_stream(edges, "day", dates="dmy").graph)
    session.add([("a", "c")], time="03/04/2024")
    days = "31/01/2024", "01/04/2024", "04/04/2024"  # the file's edge goes at the second
    assert [session.remove(before=day).edges for day in days] == [0, 1, 1]
    with pytest.raises(InvalidInput, match="order of day, month and year"):
        started(PATH).add([("a", "c")], time="03/04/2024")


def test_a_list_of_times_shows_its_order_as_a_column_does():
    session = started(PATH)
    session.add([("a", "x"), ("a", "y"), ("a", "z")], time=["03/04/2024", "13/04/2024", "NULL"])
    assert [session.remove(before=day).edges for day in ("2024-04-01", "2030-01-01")] == [0, 2]


def test_a_large_column_widens_only_if_its_values_stay():
    nodes = range(10_001)
    graph = Graph.from_edges([], nodes=nodes)
    session = started(graph.with_attributes({"node": nodes, "v": [str(n % 2) for n in nodes]}))
    with pytest.raises(InvalidInput, match="not a flag"):
        session.add(attributes={"x": {"v": "3+"}})
    assert session.add(attributes={"x": {"v": 3}}).attributes == 1
    assert sum(column(session.graph)[1]) == 5003


def test_an_unknown_end_makes_no_edge_later_either():
    graph = load("source,target\na,b\nb,NULL\n", unknown="NULL")
    rows = [("c", "NULL"), ("c", "a")]
    for edges in (rows, pd.DataFrame(rows, columns=["source", "target"])):
        session = started(graph)
        assert told(session.add(edges, time=[1, 2]), "1 row with an unknown end")
        assert weights(session.graph) == weights(graph.extend(rows))
        assert session.graph.nodes == ("a", "b", "c")
        assert [session.remove(before=time).edges for time in (2, 3)] == [0, 1]


def test_a_new_kind_of_edge_gets_a_note():
    graph, slip = Graph.from_edges([("a", "b", 1, "device")]), [("a", "c", 1, "devcie")]
    note = "Added the kind of edge 'devcie'. Was 'device' meant?"
    assert started(graph).add(slip).notes == graph.extend(slip).notes == (note,)


@pytest.mark.parametrize(
    ("graph", "given", "meant"),
    [
        (load("source,target\n1.0,2.0\n"), "1.0", "1"),
        (load("user,item\n1,2\n", bipartite=True), "1", "left:1"),
    ],
)
def test_a_new_id_that_the_file_spelt_so_gets_a_note(graph, given, meant):
    rows, note = [(given, "new")], f"Took {given!r} as another node than {meant!r}."
    assert started(graph).add(rows).notes == graph.extend(rows).notes == (note,)


def test_a_frames_unused_columns_get_a_note():
    frame = pd.DataFrame({"source": ["a"], "target": ["e"], "day": ["2024-03-01"]})
    assert started(PATH).add(frame).notes == ("Ignored column 'day'.",)


@pytest.mark.parametrize(
    ("time", "before", "noted"),
    [(45352, "2024-04-01", True), ("2024-03-01", 20240401, True), (5, 6, False), (None, 6, False)],
)
def test_a_date_that_meets_a_plain_number_gets_a_note(time, before, noted):
    session = started(PATH)
    session.add([("a", "e")], time=time)
    assert told(session.remove(before=before), "Compared the plain number") == noted


def test_a_nested_value_does_not_turn_numbers_into_text(more):
    with pytest.raises(InvalidInput, match="its kind cannot be number"):
        more(loaded([1, 2, 1, 2]), {"e": {"v": {"x": 1}}})


def test_remove_counts_each_edge_that_went_once():
    session = started(PATH)
    session.add([("a", "e"), ("d", "e")], time=5)
    done = session.remove([("a", "b"), ("b", "a"), ("a", "d"), ("e", "a")], before=6, key="k")
    assert (done.edges, session.graph.edges) == (3, 2)
    assert (
        session.remove([("a", "b"), ("b", "a"), ("a", "d"), ("e", "a")], before=6, key="k").edges
        == 3
    )


@pytest.mark.parametrize(
    "call",
    [
        lambda session, ids: session.reveal_many(dict.fromkeys(ids, "ok")),
        lambda session, ids: session.play(dict.fromkeys(ids, "ok")),
        lambda session, ids: session.remove([("b", id) for id in ids]),
        Session.predict_many,
        Session.scores,
        Session.scores_table,
        Session.labels,
    ],
)
def test_a_refused_batch_names_its_unknown_ids(call):
    with pytest.raises(UnknownNode, match="'x', 'y'"):
        call(started(PATH), ["a", "x", "y"])
    with pytest.raises(UnknownNode, match="'9' and 90 more"):
        call(started(PATH), list(map(str, range(100))))
