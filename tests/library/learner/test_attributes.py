"""The learner on graphs with attributes, directions and relations."""

import gc
import weakref

import numpy as np
import pyarrow as pa
import pytest
from scipy import sparse
from threadpoolctl import threadpool_limits

from cutwise import Graph, Session
from cutwise.learner import Learner, Options
from cutwise.learner.features.label_means import LabelMeans
from cutwise.learner.features.live_table import NO_LIVE_ROWS
from cutwise.learner.features.table import table_of
from cutwise.learner.models.ridge import Ridge
from cutwise.learner.parameters import TrainingParameters
from tests.histories import HISTORIES, judged, started
from tests.library.learner.common import assessed
from tests.support import planted
from tests.telling import by_direction, by_relation

N = 600
NOISE, ROWS = planted(N, mixing=1.0)
CLASSES = ["c0", "c1"]
TRUTH = np.array(NOISE.nodes, int) % 2


def given(graph=NOISE, **columns):
    return graph.with_attributes({"node": graph.nodes, **columns})


def taught(graph, rows=ROWS[:200], classes=CLASSES, **settings):
    session = started(graph, classes, **settings)
    session.reveal_many(rows)
    return session


def telling(kind):
    """A column that tells the class of nine nodes in ten, or more."""
    rng = np.random.default_rng(0)
    hint = TRUTH ^ (rng.random(N) < 0.05)
    words = [[f"w{rng.integers(10) + 10 * y}" for _ in range(3)] + ["any"] for y in hint]
    return {
        "number": np.exp(20 * hint + rng.normal(size=N)),
        "two-sided number": (2 * hint + rng.random(N)) * rng.choice([-1, 1], N),
        "missing": np.where(hint, np.nan, rng.random(N)),
        "flag": hint.astype(bool),
        "category": [f"k{rng.integers(3) + 3 * y}" for y in hint],
        "many categories": [f"k{rng.integers(20) + 20 * y}" for y in hint],
        "date": pa.array(np.datetime64("2026-01-01") + 40 * hint + rng.integers(40, size=N)),
        "text": [" ".join(each).title() + "." for each in words],
        "tags": words,
        "vector": (rng.normal(size=(N, 40)) + hint[:, None]).tolist(),
    }[kind]


@pytest.mark.parametrize(
    "kind",
    [
        "number",
        "two-sided number",
        "missing",
        "flag",
        "category",
        "many categories",
        "date",
        "text",
        "tags",
        "vector",
    ],
)
def test_each_kind_of_column_is_evidence_and_is_named_in_the_reasons(kind):
    session = taught(given(noise=np.random.default_rng(1).random(N), clue=telling(kind)))
    assert judged(session, ROWS[200:])[0] > 0.88
    heaviest = [session.explain(node).weights[0] for node, _ in ROWS[200:220]]
    assert sum((w.kind, w.name) == ("attribute", "clue") and w.weight > 0 for w in heaviest) >= 17


def test_a_sparse_matrix_is_evidence():
    rng = np.random.default_rng(0)
    matrix = sparse.csr_array(
        (rng.random((N, 50)) < 0.05 + 0.3 * (np.arange(50) % 2 == TRUTH[:, None])) * 1.0
    )
    assert judged(taught(NOISE.with_attributes(matrix, nodes=NOISE.nodes)), ROWS[200:])[0] > 0.95


def test_the_neighbours_attributes_count_too():
    rng = np.random.default_rng(0)
    risk = rng.normal(size=N)
    around = dict(zip(NOISE.nodes, NOISE.adjacency() @ risk, strict=True))
    rows = [(node, CLASSES[int(around[node] > 0)]) for node, _ in ROWS]
    assert judged(taught(given(risk=risk), rows[:200]), rows[200:])[0] > 0.88


def online(graph, rows):
    made = started(graph, sorted({label for _, label in rows})).play(rows)
    return np.mean([each.label == label for each, (_, label) in zip(made, rows, strict=True)])


@pytest.mark.parametrize(
    ("case", "name"), [(by_relation(1200, 3), "device"), (by_direction(1200), "outgoing")]
)
def test_the_one_relation_that_tells_is_found(case, name):
    graph, alone, rows = case
    assert online(graph, rows) > online(alone, rows) - 0.025
    session = taught(graph, rows[:600], sorted({label for _, label in rows}))
    heaviest = [session.explain(node).weights[0] for node, _ in rows[600:620]]
    assert sum((each.kind, each.name) == ("relation", name) for each in heaviest) >= 16


def test_noise_does_no_harm_and_labels_that_are_noise_are_not_believed():
    graph, rows = planted(1500, 3, mixing=0.4)
    noise = dict(
        zip("abcdefghijklmnopqrst", np.random.default_rng(0).random((20, 1500)), strict=True)
    )
    assert online(given(graph, **noise), rows) > online(graph, rows) - 0.005
    # A fit that saw a row's own label would be sure of itself here.
    session = taught(given(planted(1500, mixing=1.0)[0], **noise), planted(1500)[1][:1200])
    assert np.mean([max(each.probabilities.values()) for each in session.scores()]) < 0.56


@pytest.mark.parametrize(
    "way",
    [
        "a batch for each class",
        "shifted by a row, then replaced in a batch",
        "sorted by class, one by one",
    ],
)
def test_beliefs_still_follow_from_the_labels(way):
    graph = given(planted(N, mixing=0.5)[0], clue=telling("tags"))
    session = started(graph, CLASSES)
    HISTORIES[way](session, ROWS[:200], ROWS[200:])
    found, expected = judged(session, ROWS[200:]), judged(taught(graph), ROWS[200:])
    assert found[0] == pytest.approx(expected[0], abs=0.01)
    assert found[1] == pytest.approx(expected[1], abs=0.03)


def test_a_replica_with_its_own_graph_and_other_threads_answers_the_same():
    def session():
        made = taught(given(clue=telling("text"), other=telling("vector")), ROWS[:100])
        made.play(ROWS[100:300])
        return made

    first = session()
    with threadpool_limits(4):
        assert session().scores() == first.scores()
    for saved in (None, first.snapshot()):
        assert Session.resume(first.requested, first.journal, saved).scores() == first.scores()


def test_undoing_labels_across_a_refit_is_exact():
    session = started(given(clue=telling("number")), CLASSES)
    session.play(ROWS[:70])
    before = session.scores()
    session.play(ROWS[70 : int(70 * TrainingParameters.refit_growth) + 2])
    for node in set(session.labels()) - set(dict(ROWS[:70])):
        session.withdraw(node)
    assert session.scores() == before


def test_a_withdrawn_label_does_not_give_its_node_away():
    """A wide ridge fits its own rows almost exactly, so the label must leave the fit."""
    graph = given(noise=np.random.default_rng(0).normal(size=(N, 200)).tolist())
    learner = Learner(graph, 2, Options(training=TrainingParameters(undo_depth=10)))
    learner.learn_history(np.arange(300), TRUTH[:300], 300)
    assessed(learner, 300)
    learner.relabel(0, -1)
    assert learner._catch_up().stack.state()["data.nodes"].tolist() == list(range(1, 300))


def test_columns_that_encode_to_nothing_on_a_graph_without_edges():
    graph = given(Graph.from_edges([], NOISE.nodes), about=[f"a{i} b{i}" for i in range(N)])
    assert taught(graph).predict(ROWS[-1][0]).probabilities["c0"] == pytest.approx(0.5, abs=0.1)


def test_a_move_frees_the_old_graphs_table():
    graph = given(clue=telling("flag"))
    session, table = taught(graph), weakref.ref(table_of(graph))
    session.move(graph.extend([("new", "0")]))
    gc.collect()
    assert table() is None


def test_a_session_moves_to_attributes_and_away_from_them():
    session, attributed = taught(NOISE), given(clue=telling("flag"))
    plain = session.scores()
    session.move(attributed)
    assert session.scores() == taught(attributed).scores()
    session.move(attributed.extend([("new", "0")]))
    assert judged(session, ROWS[200:])[0] > 0.88
    session.move(NOISE)
    assert session.scores() == plain
    assert session.explain(ROWS[-1][0]).weights == []


def test_shares_hold_with_attributes():
    session = taught(given(clue=telling("number")), ROWS[:100], shares={"c1": 0.2})
    known = sum(label == "c1" for _, label in ROWS[:100])
    assert known + sum(b.probabilities["c1"] for b in session.scores()) == pytest.approx(
        120, rel=0.1
    )


@pytest.mark.parametrize("classes", [2, 40])
@pytest.mark.parametrize(
    "edges",
    [
        [],
        [(i, i + 1, (-1) ** i * 10.0 ** (i % 200 - 100)) for i in range(149)],
        [(0, i, -1) for i in range(1, 150)],
    ],
    ids=["none", "wild", "hostile star"],
)
def test_odd_graphs_and_columns_leave_the_probabilities_valid(edges, classes):
    rng = np.random.default_rng(0)
    graph = given(
        Graph.from_edges(edges, range(150), directed=True),
        huge=rng.choice([-1e300, 0, 1e-300, 1e300], 150),
        once=[1.0, 2.0, *[None] * 148],
        unshared=[f"word{i} other{i}" for i in range(150)],
        vector=[[1e30, 0.0], [0.0, 1e-30], None] * 50,
    )
    session = started(graph, range(classes + 1))
    for made in session.play([(node, int(rng.integers(classes))) for node in graph.nodes[:-1]]):
        assert min(made.probabilities) > 0
        assert sum(made.probabilities) == pytest.approx(1)
    assert np.isfinite([each.weight for each in session.explain(graph.nodes[-1]).weights]).all()


def test_a_fit_never_shows_a_node_its_own_label():
    table, nodes = table_of(given(planted(N)[0], clue=telling("flag"))), np.arange(300)

    def means(targets):
        found = LabelMeans(table, nodes, targets, lambda rows: np.zeros((len(rows), 1)))
        return found.rows(np.array([7]), NO_LIVE_ROWS)

    targets = TRUTH[:300, None] - 0.5
    first = means(targets)
    targets[7] *= -1
    assert means(targets) == pytest.approx(first, abs=1e-3)
    assert np.abs(means(-targets) - first).max() > 0.1


@pytest.mark.parametrize("columns", [3, 30, 300])
def test_left_out_scores_are_those_of_a_fit_without_the_row(columns, monkeypatch):
    monkeypatch.setattr("cutwise.learner.models.ridge._PENALTIES", np.array([0.5]))
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(20, columns)).astype(np.float32), rng.normal(size=(20, 1))
    y -= y.mean()
    penalty = 0.5 * x.var(axis=0).sum()

    def exact(rows, asked):
        a, b = x[rows] - x[rows].mean(axis=0), y[rows] - y[rows].mean()
        weights = np.linalg.solve(a.T @ a + penalty * np.eye(columns), a.T @ b)
        return (x[asked] - x[rows].mean(axis=0)) @ weights

    ridge = Ridge(x, np.ones(columns), y)
    assert ridge.scores(x) == pytest.approx(exact(slice(20), slice(20)), abs=1e-4)
    assert ridge.left_out[0] == pytest.approx(exact(slice(1, 20), 0), abs=1e-3)


def test_words_that_no_labelled_node_has_make_no_belief_sure():
    graph, _ = planted(300, mixing=0.8)
    rng = np.random.default_rng(0)
    words = ["likes cats and tea", "runs a small shop", "plays chess at night"]
    table = {str(i): {"bio": f"{words[i % 3]} w{i % 7}", "age": rng.normal()} for i in range(300)}
    session = Session(graph.with_attributes(table), classes=[0, 1])
    session.reveal_many((i, i % 2) for i in range(0, 300, 3))
    assert max(max(each.probabilities.values()) for each in session.scores()) < 0.999
