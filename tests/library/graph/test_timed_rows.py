"""A graph keeps its edges' times wherever it goes, and a session lets them expire."""

import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from cutwise import CutwiseError, Graph, InvalidInput, LimitExceeded, Session
from cutwise.graph import Attributes, dump_graph, load_graph, mapped, stored, without_node
from cutwise.limits import Limits
from cutwise.live import GraphSnapshot
from cutwise.readers import read_graph, read_stream
from cutwise.schema import RecordLayout
from tests.library.graph.test_mapped import written

ROWS = [("b", "a", 2, "pay", 1), ("a", "b", 1, "card", 5), ("c", "b", 1, "pay", 3)]
NODES = list("abcde")


def table(rows, kinds=True):
    names = enumerate(("source", "target", "weight", "kind", "day"))
    return {name: [row[i] for row in rows] for i, name in names if kinds or name != "kind"}


def timed(rows=ROWS, kinds=True, **more):
    return Graph.from_edges(table(rows, kinds), time="day", relation="kind" * kinds, **more)


def listed(graph):
    ids, kinds = graph.nodes, list(graph.relations.by_kind)
    return sorted((ids[u], ids[v], w, kinds[k], t) for u, v, w, t, k in graph.timed.tolist())


def started(graph):
    return Session(graph, classes=["x", "y"], seed=0)


def test_every_way_to_read_and_to_store_keeps_the_times(tmp_path):
    text = "source,target,weight,kind,day\n" + "".join(f"{','.join(map(str, x))}\n" for x in ROWS)
    (path := tmp_path / "edges.csv").write_text(text + "a,a,1,pay,2\na,c,0,pay,2\n")
    graph = Graph.read(path, time="day", relation="kind")
    graph.save(tmp_path / "saved")
    started(graph).save(tmp_path / "session")
    for each in (
        read_stream(path, "day", relation="kind").graph,
        graph.with_attributes({"node": ["a", "0"], "size": [1, 2]}),
        load_graph(dump_graph(graph), "g"),
        Graph.read(tmp_path / "saved"),
        Session.load(tmp_path / "session").graph,
    ):
        assert listed(each) == sorted(ROWS)
    assert not len(Graph.read(path, relation="kind").timed)


def test_a_replaced_pair_and_an_erased_node_lose_their_times():
    graph, edge = timed(), [("a", "b", 1, "bank")]
    assert listed(graph.extend(edge, ["0"], summed=True)) == sorted(ROWS)
    assert listed(graph.extend(edge, ["0"])) == listed(without_node(graph, "a")) == ROWS[2:]


def test_an_older_release_would_refuse_only_a_graph_with_times_or_records(monkeypatch):
    plain = Graph.from_edges([row[:4] for row in ROWS])
    schema = replace(plain.attributes.schema, records=RecordLayout({"card": "card"}, "day"))
    graphs = plain, timed(), plain.with_columns(Attributes(None, schema))
    dumps = [[write(graph) for graph in graphs] for write in (dump_graph, written)]
    assert all(load_graph(each[2], "g").attributes.schema == schema for each in dumps)
    monkeypatch.setattr(stored, "FORMAT", 3)
    monkeypatch.setattr(mapped, "FORMAT", 2)
    for old, *new in dumps:
        assert load_graph(old, "g").edges == 2
        for data in new:
            with pytest.raises(CutwiseError, match="later release"):
                load_graph(data, "g")


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("source", 3),
        ("target", -1),
        ("target", 1),
        ("kind", 2),
        ("weight", 0),
        ("weight", np.inf),
        ("weight", np.nan),
        ("time", np.nan),
    ],
)
def test_forged_rows_are_refused(field, value):
    graph = timed()
    graph.timed[field][0] = value
    with pytest.raises(InvalidInput, match="damaged"):
        read_graph(io.BytesIO(written(graph)))
    with pytest.raises(CutwiseError, match="damaged"):
        load_graph(dump_graph(graph), "g")


def test_the_rows_count_towards_the_limit_on_edges():
    with pytest.raises(LimitExceeded, match="max_edges"):
        read_graph(io.BytesIO(written(timed())), limits=Limits(max_edges=2))


def test_a_removed_pair_stays_away_though_its_stored_rows_had_cancelled():
    session = started(timed([("a", "b", 1, "pay", 1), ("a", "b", -1, "pay", 2)]))
    assert session.remove([("a", "b")]).changed
    assert not session.remove(before=2).changed


ROW = st.tuples(
    st.sampled_from(NODES),
    st.sampled_from(NODES),
    st.sampled_from([0.1, 0.2, 0.7, -0.3, 1000.0]),
    st.sampled_from(["pay", "card", "bank"]),
    st.integers(1, 9),
).filter(lambda row: row[0] != row[1])
STEP = st.one_of(
    st.tuples(st.just("add"), ROW),
    st.tuples(st.just("add without a time"), ROW),
    st.tuples(st.just("remove"), ROW),
    st.tuples(st.just("expire"), st.integers(1, 10)),
    st.tuples(st.just("move"), st.none()),
)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(ROW, min_size=1), st.lists(STEP, min_size=6), st.booleans(), st.booleans())
def test_a_session_has_the_graph_of_the_rows_that_have_not_expired(rows, steps, directed, kinds):
    session, width = started(timed(rows, kinds, directed=directed, nodes=NODES)), 3 + kinds
    session.reveal_many({"a": "x", "b": "y"})
    for step, given_ in steps:
        if step == "expire":
            rows, old = [row for row in rows if (row[4] or 99) >= given_], rows
            assert session.remove(before=given_).edges == len(old) - len(rows)
        elif step == "remove":
            rows = [row for row in rows if {*row[:2]} != {*given_[:2]}]
            session.remove([given_[:2]])
        elif step == "move":
            session.move(load_graph(dump_graph(session.graph), f"{len(list(session.events()))}"))
        else:
            rows = [*rows, given_ if step == "add" else (*given_[:4], None)]
            session.add([given_[:width]], time=rows[-1][4])
    expected = Graph.from_edges([row[:width] for row in rows], NODES, "sum", directed=directed)
    graph = session.graph
    assert GraphSnapshot(session.live).count_edges() == graph.edges == expected.edges
    assert np.allclose(graph.adjacency().toarray(), expected.adjacency().toarray())
    for name, matrix in graph.relations.items():
        other = expected.relations.get(name, 0 * matrix)
        assert np.allclose(matrix.toarray(), other.toarray())
    assert sorted(graph.timed["time"]) == sorted(row[4] for row in rows if row[4])
    resumed = Session.resume(session.requested, session.journal, session.snapshot())
    assert resumed.predict("c", peek=True).probabilities == session.predict("c").probabilities
