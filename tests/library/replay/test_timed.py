"""A replay in order of time."""

import io
from datetime import date, timedelta

import numpy as np
import pyarrow as pa
import pytest

from cutwise import InvalidInput
from cutwise.log.events import Added, Labelled, Predicted
from cutwise.readers import read_stream
from cutwise.replay import replay_in_time

SETTINGS = {"classes": ["x", "y"], "seed": 0, "solver": "native"}


def stream_of(text, **options):
    return read_stream(io.BytesIO(f"source,target,time\n{text}".encode()), "time", **options)


def played(stream, rows, times=None, **more):
    return replay_in_time(stream, rows, times, **SETTINGS, **more)


def predictions(result):
    return [(e.node, e.probabilities) for e in result.session.events() if isinstance(e, Predicted)]


def world(n=120, edges=700, until=np.inf):
    """Node i comes at about time i. All that has not come by `until` is left out."""
    rng = np.random.default_rng(0)
    time = rng.uniform(4, n, edges)
    source = time.astype(int)
    target = np.maximum(source - rng.choice([1, 2, 2, 4, 6, 8], edges), 0)
    table = {
        "source": source,
        "target": target,
        "weight": rng.uniform(1, 2, edges) * np.where(time > 100, -50, 1),
        "kind": np.where(time > 90, "a late one", rng.choice(["pay", "card"], edges)),
        "time": time,
    }
    # Later edges among early nodes, which would tell their classes.
    again = {**table, "source": source % 40, "target": (source + 2) % 40, "time": time + 70}
    table = {name: np.append(table[name], again[name]) for name in table}
    table = {name: values[table["time"] < until] for name, values in table.items()}
    there = sorted({*table["source"].tolist(), *table["target"].tolist()})
    sizes = rng.normal(size=n) + np.arange(n) % 2 + 1000 * (np.arange(n) > 90)
    attributes = {
        "node": there,
        "size": sizes[there],
        "role": ["device" if i % 5 == 0 else "account" for i in there],
        "tags": [[f"t{i % 3}", f"t{i // 30}"] for i in there],
        "since": [date(2020, 1, 1) + timedelta(i) for i in there],
    }
    return pa.table(table), pa.table(attributes), [(str(i), "xy"[i % 2]) for i in there]


@pytest.mark.parametrize(("rich", "delay"), [(False, None), (True, None), (False, 2)])
def test_no_answer_or_vote_depends_on_what_comes_later(rich, delay):
    """The first rounds are the same as in a file that ends just after them."""

    def run(until):
        edges, attributes, rows = world(until=until)
        options = {"directed": True, "relation": "kind", "attributes": attributes} if rich else {}
        where = {"role": "account"} if rich else None
        stream = read_stream(edges, "time", **options)
        return played(stream, rows, after=3, delay=delay, limit=50, where=where)

    whole, cut = run(np.inf), run(72)
    assert cut.time.edges_seen == whole.time.edges_seen < cut.time.edges < whole.time.edges / 2
    assert predictions(whole) == predictions(cut)
    assert whole.evaluation == cut.evaluation
    assert whole.report.rounds == 50
    assert whole.evaluation.accuracy > 0.7
    assert whole.sources is None


def test_the_session_ends_with_the_graph_of_all_rows():
    edges, attributes, rows = world(n=100, edges=200)
    stream = read_stream(edges, "time", directed=True, relation="kind", attributes=attributes)
    graph = played(stream, rows[::9], {rows[0][0]: 1000}, after=0).session.graph
    assert graph.nodes == stream.graph.nodes
    assert list(graph.relations) == list(stream.graph.relations)
    for name, matrix in stream.graph.relations.items():
        assert abs(graph.relations[name] - matrix).max() < 1e-9
    for name, column in stream.graph.attributes.items():
        assert graph.attributes[name].values.tolist() == column.values.tolist()


def history(result):
    told = []
    for event in result.session.events():
        if isinstance(event, Added):
            told += [u + v for u, v in zip(event.sources, event.targets, strict=True)]
        elif isinstance(event, Predicted | Labelled):
            told.append(event.node + "?" * isinstance(event, Predicted))
    return " ".join(told)


DAYS = "c,d,2024-01-09\na,b,2024-01-01\nb,c,2024-01-02\na,c,2024-01-03\n"
ROWS = [("d", "y"), ("c", "x"), ("b", "y"), ("a", "y")]


@pytest.mark.parametrize(
    ("after", "order"),
    [
        (None, "b? b a? a bc c? c ac cd d? d"),
        ("23h", "b? b a? a bc c? c ac cd d? d"),
        ("1d", "b? b a? a ac c? c cd d? d"),
        (timedelta(7), "b? b a? a cd c? c d? d"),
    ],
)
def test_after_includes_the_edges_at_its_end(after, order):
    result = played(stream_of(DAYS), ROWS, after=after)
    assert history(result) == order
    assert result.time.before_first_edge == result.time.own_times == 0


@pytest.mark.parametrize("rule", ["guarded", "experts", "minimax"])
def test_a_label_goes_before_the_edges_of_its_own_time(rule):
    times = {"a": "2023-12-31", "d": date(2024, 1, 2), "b": "2024-01-03", "c": "2024-01-10"}
    result = played(stream_of(DAYS, directed=True), ROWS, times, rule=rule)
    assert history(result) == "a? a ab d? d bc b? b ac cd c? c"
    assert (result.time.before_first_edge, result.time.after_last_edge) == (2, 1)
    assert "In 2 of 4 rounds the node had no edge yet" in result.evaluation.findings[0]


def test_a_label_with_the_time_of_its_nodes_first_edge_comes_after_that_edge():
    times = {"a": "2024-01-01", "b": "2024-01-01", "c": "2024-01-02", "d": "2024-01-09"}
    result = played(stream_of(DAYS), ROWS, times)
    assert history(result) == history(played(stream_of(DAYS), ROWS))
    assert (result.time.before_first_edge, result.time.own_times) == (0, 4)


@pytest.mark.parametrize("rule", ["guarded", "experts", "minimax"])
@pytest.mark.parametrize(
    ("delay", "order"),
    [
        ("0d", "b? b a? a bc c? c ac cd d? d"),
        ("23h", "b? a? a b bc c? c ac cd d? d"),
        (timedelta(1), "b? a? bc c? a b c ac cd d? d"),
        ("1w", "b? a? bc c? a b ac cd d? d c"),
    ],
)
def test_only_a_round_after_its_delay_sees_a_label(delay, order, rule):
    result = played(stream_of(DAYS), ROWS, delay=delay, rule=rule)
    assert history(result) == order
    assert result.report.rounds == 4


def test_the_baselines_wait_for_the_labels_too():
    stream = stream_of("a,z,1\na,b,2\nb,c,3\nc,d,4\n")
    rows = [("a", "y"), ("b", "y"), ("c", "x"), ("d", "x")]
    found = [played(stream, rows, delay=delay).evaluation for delay in (0.5, 1, 9)]
    assert [each.neighbour_vote_accuracy for each in found] == [2 / 4, 0 / 4, 2 / 4]
    assert [each.commonest_class_accuracy for each in found] == [1 / 4, 0 / 4, 2 / 4]


def test_a_node_without_an_edge_comes_with_its_label_and_no_sooner():
    stream = stream_of("a,b,1\nb,c,9\nc,d,9\n")
    result = played(stream, [("a", "x"), ("c", "y"), ("d", "y")], {"a": 2, "c": 3, "d": 4})
    added = [event.nodes for event in result.session.events() if isinstance(event, Added)]
    assert added == [["c"], ["d"]]


def test_the_vote_has_only_the_edges_of_its_time():
    stream = stream_of("a,z,1\nb,z,2\nb,c,3\nc,a,5\nc,a,5\n")
    rows = [("a", "x"), ("b", "y"), ("c", "y")]
    then, later = (played(stream, rows, after=after).evaluation for after in (1, 2))
    assert (then.neighbour_vote_accuracy, later.neighbour_vote_accuracy) == (2 / 3, 1 / 3)


def test_a_label_outside_where_waits_for_its_time():
    kinds = {node: {"kind": "device" if node in "bd" else "account"} for node in "abcd"}
    times = {"b": "2024-01-01", "a": "2024-01-02", "d": "2024-01-05", "c": "2024-02-01"}
    where = {"kind": "account"}
    result = played(stream_of(DAYS, attributes=kinds), ROWS, times, where=where)
    assert history(result) == "b a? a bc ac d cd c? c"
    late = played(stream_of(DAYS, attributes=kinds), ROWS, times, where=where, delay="2d")
    assert history(late) == "a? a b bc ac d cd c? c"


def test_a_label_with_no_time_and_no_edge_is_skipped():
    result = played(stream_of("a,b,1\nc,,2\n", unknown="empty"), ROWS[1:])
    assert (result.report.rounds, result.time.skipped) == (2, 1)


@pytest.mark.parametrize(
    ("text", "times", "after", "words"),
    [
        (DAYS, None, 7, "needs a unit"),
        (DAYS, None, "1m", "a duration such as"),
        (DAYS, None, "-1d", "a duration such as"),
        ("a,b,1\nc,d,49\n", None, "7d", "without a unit"),
        (DAYS, {"a": "2024-01-05"}, None, "missing for 3 labels, such as that of 'd'"),
        (DAYS, dict.fromkeys("abcd", "2024-01-05"), "1d", "would change nothing"),
        (DAYS, dict.fromkeys("abcd", 1.7e12), None, "not milliseconds"),
        (DAYS, dict.fromkeys("abcd", "2023-12-31"), None, "4 of 4 labels is before"),
    ],
)
def test_refusals(text, times, after, words):
    with pytest.raises(InvalidInput, match=words):
        played(stream_of(text), ROWS, times, after=after)


def test_under_a_window_old_edges_leave_the_session_and_the_neighbour_vote():
    """Node i has one edge at time i, to a hub of its class, and is judged 200 later."""
    stream = stream_of("".join(f"n{i},hub{i % 2},{i}\n" for i in range(400)))
    rows = [(f"hub{i}", "xy"[i]) for i in range(2)] + [(f"n{i}", "xy"[i % 2]) for i in range(100)]
    whole, recent = (played(stream, rows, after=200, window=each) for each in (None, 20))
    assert len(predictions(recent)) == len(recent.session.labels()) == len(rows)
    assert recent.session.graph.edges <= 22 < whole.session.graph.edges
    for result, low, high in ((whole, 0.9, 1), (recent, 0, 0.7)):
        assert low <= result.evaluation.accuracy <= high
        assert low <= result.evaluation.neighbour_vote_accuracy <= high


def test_a_late_label_for_a_node_that_has_left_is_lost_and_counted():
    stream = stream_of("".join(f"n{i},n{i + 1},{i}\n" for i in range(300)))
    result = played(stream, [(f"n{i}", "xy"[i % 2]) for i in range(300)], delay=100, window=10)
    lost = 300 - len(result.session.labels())
    assert 200 < lost < 300
    assert f"lost {lost} labels" in result.evaluation.findings[0]
    with pytest.raises(InvalidInput, match="give `window` as such a number"):
        played(stream, [("n1", "x")], window="7d")
