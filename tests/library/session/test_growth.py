"""A graph that changes within its session."""

import pickle
from datetime import date, datetime

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cutwise import Conflict, Graph, InvalidInput, LimitExceeded, Session, UnknownNode
from cutwise.learner import Learner
from cutwise.learner.features.edge_changes import Relation
from cutwise.learner.features.live_table import LiveTable
from cutwise.learner.features.walk_graph import WalkGraph
from cutwise.learner.models.walks import WalkModel
from cutwise.limits import Limits
from cutwise.live import LiveGraph
from cutwise.session import Changes
from tests.library.rules.test_baselines import bound
from tests.support import planted

CLASSES = ["c0", "c1"]


def started(graph, **more):
    return Session(graph, **{"classes": CLASSES, "seed": 1, "solve": "when-needed", **more})


def content(graph):
    def named(matrix):
        entries = matrix.tocoo()
        ends = ((graph.nodes[u], graph.nodes[v]) for u, v in zip(*entries.coords, strict=True))
        return dict(zip(ends, entries.data, strict=True))

    relations = {name: named(each) for name, each in graph.relations.items() if each.nnz}
    return graph.nodes, named(graph.adjacency()), relations


def edges_of(graph):
    pairs = graph.pairs()
    return [(graph.nodes[u], graph.nodes[v]) for u, v in zip(pairs.low, pairs.high, strict=True)]


ends, weights = st.integers(0, 11), st.sampled_from([1.0, 0.5, 2.0, -1.0, 0.0])
rows = st.lists(
    st.tuples(ends, ends, weights, st.sampled_from(["pay", "card", "gift"])), max_size=12
)


@settings(max_examples=40)
@given(pieces=st.lists(rows, max_size=5), directed=st.booleans(), kinds=st.booleans())
def test_a_stream_ends_in_the_graph_of_the_same_rows(pieces, directed, kinds):
    pieces = [[row[: 3 + kinds] for row in piece] for piece in [[(0, 1, 1.0, "pay")], *pieces]]
    session = started(Graph.from_edges(pieces[0], directed=directed))
    for piece in pieces[1:]:
        session.add(piece)
    every = [row for piece in pieces for row in piece]
    whole = Graph.from_edges(every, duplicates="sum", directed=directed)
    assert content(session.graph) == content(whole)
    assert pytest.approx(0.16 * whole.total_weight) == session.K


def test_weights_that_cancel_leave_no_edge():
    session = started(Graph.from_edges([("a", "b", 0.1), ("b", "c", 1)]))
    session.add([("a", "b", 0.2)])
    session.add([("b", "a", -0.3)])
    assert edges_of(session.graph) == [("b", "c")]


@pytest.mark.parametrize("signed", [False, True])
def test_the_walks_counts_are_those_of_a_graph_that_was_always_so(signed):
    """With hubs that come and grow, labelled ends of high degree, cuts and expiry."""
    rng = np.random.default_rng(0)
    live = LiveGraph(Graph.from_edges([(i, 0) for i in range(1, 20)], nodes=range(150)))
    walks, labels = WalkGraph(live.stored, 3, 150, signed, Relation()), rng.integers(3, size=150)
    model = WalkModel(walks)
    for step in range(60):
        model.learn([step], [labels[step]])
        before, pairs = live.version, (150 * rng.random((2, 30)) ** [[1], [5]]).astype(int)
        sources, targets = (
            [live.nodes[i] for i in each] for each in pairs[:, pairs[0] != pairs[1]]
        )
        amounts = rng.choice([0.5, 1, 64, -1 if signed else 2], len(sources)).tolist()
        cuts, times = [(sources[0], "0")] * (sources[0] != "0"), [step] * len(sources)
        live.change([], sources, targets, amounts, None, times, {}, {}, cuts, step - 40)
        walks.change_edges(live.log.rows[before.rows :])
    fresh = WalkGraph(live.packed(), 3, 150, signed, Relation())
    fresh.set_labels(np.arange(60), labels[:60], walks.known.predicted[:60])
    assert np.diff(live.packed().indptr).max() > 64
    assert walks.graph.strengths == pytest.approx(fresh.graph.strengths)
    for name in ("counts", "by_bucket", "links", "link_totals"):
        assert np.array_equal(getattr(walks.known, name), getattr(fresh.known, name))
    hubs = fresh.known.hub_of >= 0
    assert np.array_equal(*(w.known.tallies[w.known.hub_of[hubs]] for w in (walks, fresh)))
    other, unknown = WalkModel(fresh), np.arange(60, 150)
    other.load(model.state())
    differences = model.predict(unknown).probabilities - other.predict(unknown).probabilities
    assert np.abs(differences).mean() < 0.01


def shop(n=400):
    """Directed edges of two kinds, and attributes of every kind, all of which tell a little."""
    rng = np.random.default_rng(0)
    graph, labels = planted(n, mixing=0.6)
    edges = [(u, v, 1.0, ("pay", "card")[i % 2]) for i, (u, v) in enumerate(edges_of(graph))]
    values = {
        str(i): {
            "size": i % 2 + rng.normal(),
            "new": bool(rng.random() < 0.3),
            "town": "abc"[i % 3],
            "since": date(2020, 1 + i % 12, 1),
            "note": f"word{i % 7} and word{i % 2 + 10}",
            "tags": [f"t{i % 5}", f"t{i % 4}"],
            "place": rng.normal(size=3).tolist(),
        }
        for i in range(n)
    }
    return Graph.from_edges(edges, directed=True).with_attributes(values), labels, values, edges


SHOP, LABELS, VALUES, EDGES = shop()


def test_a_new_node_has_the_row_of_an_old_one_that_is_just_like_it():
    session = started(SHOP)
    twin = [tuple("twin" if each == "7" else each for each in e) for e in EDGES if "7" in e[:2]]
    session.add(twin, {"twin": VALUES["7"]})
    table = LiveTable(session.live, SHOP, session.live.first)
    table.version = session.live.version
    pair = np.array([len(SHOP), SHOP.index("7")])
    ours, theirs = table.live_rows(pair).rows(table.table, pair)
    assert ours == pytest.approx(theirs, abs=0.02)
    assert theirs.std() > 0.3


def stream(session, start, stop, look=False):
    for i in range(start, stop):
        node, others = f"new{i}", [str((7 * i + 10 * j) % 400) for j in range(3)]
        session.add([(node, other, 1.0, "pay") for other in others], {node: VALUES[str(i)]}, time=i)
        if i % 9 == 0:
            session.remove([EDGES[i][:2]], before=i - 15)
            session.add(attributes={str(i): {"size": 0.0}})
        if look:
            session.scores([node])
        if i % 3 == 1:
            session.predict(node)
        session.reveal(node, CLASSES[i % 2])
        if i % 25 == 0:
            session.withdraw(node)


@pytest.mark.parametrize("more", [{}, {"shares": {"c1": 0.4}, "where": {"town": ["a", "b"]}}])
def test_a_restart_a_replica_and_a_copy_all_answer_alike(more):
    """The stream is long enough for the models to be made anew on the way."""
    session = started(SHOP, **more)
    session.reveal_many(LABELS[:10])
    stream(session, 0, (half := 6 if more else 20), look=True)
    replica, saved = Session.resume(session.requested, session.journal), session.snapshot()
    stream(session, half, 10 if more else 70)
    replica.catch_up()
    others = [replica, Session.resume(session.requested, session.journal, saved)]
    others += [pickle.loads(pickle.dumps(session))]
    beliefs = session.scores()
    assert more or session._core.learner._made != session.live.first
    for other in others:
        assert other.scores() == beliefs
        assert content(other.graph) == content(session.graph)
    assert others[1].regret() == session.regret()


def test_a_newcomer_is_judged_by_its_edges_and_everything_sees_it():
    graph, labels = planted(300)
    session, other = started(graph), started(graph)
    session.reveal_many(labels[:150])
    (lease,) = session.claim("c0", reviewer="desk")
    session.queue("c1")
    frauds = [node for node, label in labels[:150] if label == "c1"][:20]
    assert session.add([("newcomer", node) for node in frauds], nodes=["alone"]) == Changes(
        2, 20, 0, True
    )
    assert session.predict("newcomer").probabilities["c1"] > 0.9
    assert not session.predict("alone").evidence
    assert session.explain("newcomer").reasons[0].node in frauds
    assert "newcomer" in [each.node for each in session.queue("c1", 60)]
    assert "newcomer" in [each.node for each in session.claim("c1", 60)]
    assert session.reveal(lease.node, "c0", reviewer="desk").scored
    assert session.graph.nodes == tuple(sorted([*graph.nodes, "newcomer", "alone"]))
    assert "newcomer" not in other.graph is graph


def test_a_newcomer_is_judged_by_its_attributes_as_they_change():
    graph, labels = planted(300, mixing=1)
    sizes = {node: {"size": int(node) % 2 + int(node) / 1000} for node in graph.nodes}
    session = started(graph.with_attributes(sizes))
    session.reveal_many(labels[:200])
    for size, label in ((1.1, "c1"), (0.1, "c0")):
        session.add([("newcomer", "5")], {"newcomer": {"size": size}})
        assert session.predict("newcomer").probabilities[label] > 0.8
        assert session.explain("newcomer").weights[0].name == "size"
        assert "newcomer" in [each.node for each in session.queue(label, 101)]


def test_labels_on_new_nodes_alone_teach_the_models_on_attributes():
    graph, _ = planted(2000, mixing=1)
    session = started(graph.with_attributes({n: {"size": int(n) / 2000} for n in graph.nodes}))
    right = []
    for i, size in enumerate(np.random.default_rng(0).random(120)):
        session.add([(f"new{i}", str(i))], {f"new{i}": {"size": size}})
        session.predict(f"new{i}")
        right.append(session.reveal(f"new{i}", CLASSES[int(size > 0.5)]).correct)
    assert np.mean(right[60:]) > 0.85


def test_labels_that_came_before_most_edges_serve_as_well():
    graph, labels = planted(1500, mixing=0.5)
    edges = edges_of(graph)
    np.random.default_rng(0).shuffle(edges)
    whole, grown = started(graph), started(Graph.from_edges(edges[:50], nodes=graph.nodes))
    for session in (whole, grown):
        session.reveal_many(labels[:500])
    for start in range(50, len(edges), 100):
        grown.add(edges[start : start + 100])
    truth = dict(labels)
    found = [np.mean([b.label == truth[b.node] for b in s.scores()]) for s in (whole, grown)]
    assert found[1] == pytest.approx(found[0], abs=0.01)


def test_an_addition_packs_no_graph_and_makes_no_model(monkeypatch):
    graph, labels = planted(2000)
    session = started(graph)
    session.play(labels[:100])
    for owner, name in (
        (LiveGraph, "_packed"),
        (LiveGraph, "components"),
        (Learner, "_new_trainer"),
    ):
        monkeypatch.delattr(owner, name)
    for i in range(50):
        session.add([(f"new{i}", str(2 * j + i)) for j in range(10)])
        assert session.predict(f"new{i}").evidence
        session.reveal(f"new{i}", CLASSES[i % 2])


def test_edges_go_by_pair_and_by_time():
    session = started(Graph.from_edges([("a", "b"), ("b", "c")], directed=True))
    session.reveal("a", "c1")
    session.add(
        [("c", "d"), ("a", "b", 2), ("d", "e")], time=["2024-01-01", datetime(2024, 2, 1), None]
    )
    assert session.scores(["e"])[0].evidence
    assert not session.remove(before=date(2024, 1, 1)).changed
    assert session.remove(before="2024-03-01").changed
    assert content(session.graph)[1] == {
        (u, v): 1 for p in ("ab", "bc", "de") for u, v in (p, p[::-1])
    }
    assert not session.scores(["e"])[0].evidence
    session.remove([("b", "a"), ("a", "e")])
    assert session.explain("b").reasons == []
    session.add([("b", "a", 3)])
    assert content(session.graph)[2]["outgoing"] == {("b", "a"): 3, ("b", "c"): 1, ("d", "e"): 1}


def test_a_key_makes_a_retry_safe_also_after_a_restart():
    session = started(Graph.from_edges([("a", "b")]))
    assert session.add([("a", "c")], key="k") == Changes(1, 1, 0, True)
    for saved in (None, session.snapshot()):
        again = Session.resume(session.requested, session.journal, saved)
        assert again.add([("a", "c")], key="k") == Changes(1, 1, 0, False)
        with pytest.raises(Conflict, match="another change"):
            again.add([("a", "c", 2)], key="k")
    session.remove([("a", "b")], key="r")
    session.add([("a", "b")])
    assert not session.remove([("a", "b")], key="r").changed
    assert session.graph.total_weight == 2


@pytest.mark.parametrize(
    ("given", "error", "words"),
    [
        ({"edges": [("x", "1", 1, "pay"), ("x", "2", "heavy", "pay")]}, InvalidInput, "Edge 2"),
        ({"edges": [("x", "1")]}, InvalidInput, "have kinds"),
        ({"edges": [("x", "1", 1e300, "pay")]}, InvalidInput, "1e300"),
        ({"edges": [("x", "1", 1, "pay")], "time": "soon"}, InvalidInput, "must be a date"),
        ({"edges": [("x", "1", 1, "pay")], "time": [1, 2]}, InvalidInput, "one for each"),
        ({"attributes": {"x": {"size": "big"}}}, InvalidInput, "Node 'x', column 'size'"),
        ({"attributes": {"x": {"place": [1.0]}}}, InvalidInput, "have 3 numbers"),
        ({"attributes": {"x": {"new": 2}}}, InvalidInput, "a flag"),
        ({"attributes": {"x": 1}}, InvalidInput, "must map"),
        ({"nodes": ["x", "y", "z"]}, LimitExceeded, "max_nodes"),
    ],
)
def test_a_refused_addition_leaves_no_trace(given, error, words):
    session = started(SHOP)
    session.limits = Limits(max_nodes=402)
    with pytest.raises(error, match=words):
        session.add(**given)
    with pytest.raises(UnknownNode):
        session.remove([("1", "x")])
    assert session.graph is SHOP
    assert session.log_length == 1


def test_values_are_read_as_extend_reads_them():
    values = {
        "x": {"size": "1,500.5", "new": "yes", "town": " b ", "since": "2024-01-31T10:00+02:00"},
        "y": {
            "size": np.float32(2),
            "town": "",
            "since": "31 Jan 2024",
            "tags": "p;q",
            "note": "é",
        },
        "3": {"size": None, "place": [1, 2, 3], "new": True, "town": "NA"},
    }
    session = started(SHOP)
    session.add(attributes=values)
    for name, column in SHOP.extend(attributes=values).attributes.items():
        ours = session.graph.attributes[name].values
        assert (
            ours.equals(column.values)
            if isinstance(ours, pa.Array)
            else np.array_equal(ours, column.values, equal_nan=True)
        )


def test_a_graph_without_attributes_takes_its_columns_from_what_is_added():
    session = started(Graph.from_edges([("a", "b")]))
    session.add(attributes={"a": {"age": 1, "town": "x", "label": "c1"}})
    session.add(pa.table({"source": ["a"], "target": ["c"]}), {"c": {"age": 40, "new": True}})
    kinds = {name: column.kind for name, column in session.graph.attributes.items()}
    assert kinds == {"age": "number", "town": "category", "new": "flag"}
    assert session.predict("c").node == "c"


def test_where_and_baseline_follow_the_attributes():
    table = {"a": {"kind": "account", "old": "c0"}, "b": {"kind": "device", "old": "c1"}}
    session = started(
        Graph.from_edges([("a", "b")]).with_attributes(table),
        where={"kind": "account"},
        baseline="old",
    )
    session.add([("d", "a")], {"c": {"kind": "account", "old": "c1"}, "a": {"kind": "device"}})
    assert session.unlabelled() == ["c"]
    session.play([("c", "c0"), ("a", "c0")])
    assert session.regret().baselines.losses["baseline"] == 1
    with pytest.raises(InvalidInput, match="is no class"):
        session.add(attributes={"d": {"old": "maybe"}})


@pytest.mark.parametrize("rule", ["guarded", "experts", "minimax"])
def test_the_guarantees_hold_against_an_opponent_and_the_outer_one_ignores_growth(rule):
    graph, _ = planted(40)
    session = started(graph, rule=rule, solver="native")
    for i in range(150 if rule != "minimax" else 20):
        if i % 3 == 0:
            session.add([(f"new{i + j}", str((i + j) % 40)) for j in range(3)])
        chances = session.predict(f"new{i}").probabilities
        session.reveal(f"new{i}", min(chances, key=chances.get))
    report = session.regret()
    assert report.regret <= report.guarantee
    if rule == "guarded":
        assert 10 < report.baselines.regret <= report.baselines.guarantee
        assert report.baselines.slack == 0
        assert report.baselines.guarantee <= bound(150)
    assert session.curve().points[-1].guarantee == report.guarantee


def test_a_move_a_new_class_and_an_erasure_go_with_additions(tmp_path):
    graph, labels = planted(60)
    session = started(graph)
    session.add([("zq-person", "1"), ("zq-person", "stays"), ("stays", "2")], key="zq-person")
    session.play([*labels[:5], ("zq-person", "c0"), ("stays", "c1")])
    session.add_class("c2")
    session.erase("zq-person")
    assert edges_of(session.graph) == edges_of(graph.extend([("stays", "2")]))
    session.write_log(tmp_path / "log")
    assert "zq-" not in (tmp_path / "log").read_text()
    with pytest.raises(Conflict, match="lacks 1 labelled node"):
        session.move(graph.extend([("3", "other")]))
    session.move(session.graph.extend([("3", "other")]))
    session.save(tmp_path / "saved")
    assert Session.load(tmp_path / "saved").scores() == session.scores()
    assert session.regret().rounds == 7


def test_after_keep_curve_the_ids_of_an_earlier_graph_are_enough():
    towns = SHOP.without_attributes("note", "tags", "place")
    session = started(towns, where={"town": ["a", "b"]}, solver="native", classes=[*CLASSES, "c2"])
    session.play(LABELS[:60])
    early = session.snapshot()
    session.move(towns.extend([("1", "x", 1.0, "pay")]))
    session.play(LABELS[60:70])
    session.keep_curve()
    session.play(LABELS[70:130])
    tombstone = Graph.from_edges([], nodes=[node for node, _ in LABELS[:60]])
    tombstone.id = towns.id
    expected = session.curve(), session.regret(), session.scores()
    session.journal.keep(tombstone)
    for again in (
        Session.resume(session.requested, session.journal),
        Session.resume(session.requested, session.journal, early),
        pickle.loads(pickle.dumps(session)),
    ):
        assert (again.curve(), again.regret(), again.scores()) == expected


def two_phones():
    session = started(Graph.from_edges([("ann", "p1"), ("bob", "p2")]))
    session.reveal_many({"ann": "c0", "bob": "c1"})
    return session


@pytest.mark.parametrize("value", [3.5, True, [2e38, 1.0], "NO", ["tag"]])
def test_a_column_outlives_the_one_node_that_had_it(value):
    session = two_phones()
    session.add([("cy", "bob")], {"cy": {"v": value}})
    session = pickle.loads(pickle.dumps(session))
    session.erase("cy")
    assert session.graph.attributes["v"].missing.all()
    session.add(attributes={"p2": {"v": "SE" if value == "NO" else value}})
    assert session.predict("p2").label == "c1"


def test_an_added_answer_is_read_as_the_stored_ones_are():
    def session(old, classes):
        table = {"node": ["a", "b"], "old": old}
        graph = Graph.from_edges([("a", "b")]).with_attributes(table)
        return started(graph, baseline="old", classes=classes)

    with pytest.raises(InvalidInput, match="not all classes"):
        session([-1, 1], [-1, 1]).add(attributes={"c": {"old": 0.7}})
    chances = session([0.3, 1.0], ["yes", "no"])
    chances.add(attributes={"c": {"old": 1.0}})
    chances.play([("b", "no"), ("c", "no")])
    assert chances.regret().baselines.losses["baseline"] == 0


def test_the_queue_sees_new_edges_between_old_nodes():
    graph, labels = planted(3000, mixing=0.5)
    session = started(graph.extend([("hub", f"leaf{i}") for i in range(5)], nodes=["quiet"]))
    session.reveal_many(labels[:300])
    session.claim("c1")
    frauds = [node for node, label in labels[:300] if label == "c1"]
    session.add([("quiet", node) for node in frauds[:40]])
    assert "quiet" in [each.node for each in session.claim("c1", 5)]

    small = started(
        Graph.from_edges([("hub", i) for i in range(5)], nodes=["bad", "good", *range(400)])
    )
    small.reveal_many({"bad": "c1", "good": "c0"})
    small.queue("c1")
    small.add([("hub", "bad")])
    assert {each.node for each in small.queue("c1", 6)} == {"hub", *"01234"}


def test_an_edge_that_expires_leaves_nothing_to_the_learner():
    session = two_phones()
    session.add([("cy", "bob", 19999.99), ("cy", "bob", 0.99), ("p2", "bob", 0.3)], time=1)
    assert session.explain("cy").reasons
    session.remove(before=2)
    assert session.explain("cy").reasons == []
    assert edges_of(session.graph) == [("ann", "p1"), ("bob", "p2")]

    kinds = started(
        Graph.from_edges([("ann", "p1", 1, "pay"), ("bob", "p2", 1, "card")], ["alone"])
    )
    kinds.reveal_many({"ann": "c0", "bob": "c1"})
    kinds.add([("cy", "bob", 1, "gift")], time=1)  # a new kind, so the models are made with it
    kinds.remove(before=2)
    assert kinds.scores(["cy"])[0].probabilities == kinds.scores(["alone"])[0].probabilities


def test_a_retry_may_list_values_in_another_order_and_a_change_of_nothing_is_none():
    session = two_phones()
    assert session.add(attributes={"cy": {"tags": ["x", "y"], "age": 3}}, key="k").changed
    assert not session.add(attributes={"cy": {"age": 3, "tags": ["x", "y"]}}, key="k").changed
    made = session.predict("p1")
    session.limits = Limits(max_nodes=1)
    assert not session.remove([("ann", "bob"), ("cy", "p1")]).changed
    assert not session.add(nodes=["ann"], key="other").changed
    assert session.predict("p1") == made
    assert session.remove([("p2", "bob")]).changed
