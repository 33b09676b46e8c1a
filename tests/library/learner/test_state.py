"""The learner's state under corrections, moves and reloads, and the reasons that it gives."""

from itertools import pairwise

import numpy as np
import pytest

from cutwise import Graph
from cutwise.learner.walks import Influence, Learner, reading, warm_up, writing
from tests.support import planted

N, CLASSES = 300, 3
ORDER = np.random.default_rng(0).permutation(N)
KNOWN, UNKNOWN = ORDER[:120], ORDER[120:]


@pytest.fixture(scope="module", params=["unsigned", "signed"])
def graph(request):
    """A weighted graph in which some nodes are hubs, and node i has class i % 3."""
    rng = np.random.default_rng(0)
    base, _ = planted(N, CLASSES, degree=10, mixing=0.3)
    low, high = (np.array(base.nodes, int)[end] for end in (base.pairs().low, base.pairs().high))
    weights = rng.uniform(0.2, 3, len(low))
    if request.param == "signed":
        weights[(low - high) % CLASSES != 0] *= -1
    ids = [f"{i:03}" for i in range(N)]
    edges = [(ids[u], ids[v], w) for u, v, w in zip(low, high, weights, strict=True)]
    return Graph.from_edges(edges, ids)


def taught(graph, nodes=KNOWN):
    learner = Learner(graph, CLASSES)
    for node in nodes:
        learner.learn(node, node % CLASSES)
    return learner


def assert_same_future(one, other, nodes=UNKNOWN):
    for node in nodes:
        for mine, theirs in zip(one.assess(node), other.assess(node), strict=True):
            assert np.array_equal(mine, theirs)
        one.learn(node, node % CLASSES)
        other.learn(node, node % CLASSES)


def test_looking_changes_nothing(graph):
    watched = Learner(graph, CLASSES)
    for step, node in enumerate(KNOWN):
        for array in watched.assess(node):
            array[:] = 0
        if step % 4 == 0:
            watched.assess(UNKNOWN[0])
        elif step % 4 == 1:
            watched.probabilities(UNKNOWN[:3])
        elif step % 4 == 2:
            watched.explain(UNKNOWN[1], 3)
            watched.nearby(KNOWN[0], 3)
        watched.learn(node, node % CLASSES)
    assert_same_future(watched, taught(graph))


@pytest.mark.parametrize("known", [3, 14, 120])
def test_bulk_probabilities_are_those_of_assess(graph, known):
    learner = taught(graph, KNOWN[:known])
    one_by_one = [learner.assess(node)[0] for node in UNKNOWN]
    assert np.array_equal(learner.probabilities(UNKNOWN), one_by_one)
    assert learner.probabilities(UNKNOWN[:0]).shape == (0, CLASSES)


@pytest.mark.parametrize("known", [0, 14, 120])
def test_a_restored_learner_goes_on_exactly(graph, known, tmp_path):
    learner = taught(graph, KNOWN[:known])
    for node, label in zip(KNOWN[:known], [0, -1, 1, 2, -1], strict=False):
        learner.relabel(node, label)
    np.savez(tmp_path / "state.npz", **learner.state())
    with np.load(tmp_path / "state.npz") as stored:
        restored = Learner.restore(graph, CLASSES, dict(stored))
    assert_same_future(learner, restored)


def test_a_correction_that_is_undone_leaves_no_trace(graph):
    learner = taught(graph)
    before = learner.probabilities(UNKNOWN)
    for node in KNOWN[:30]:
        learner.relabel(node, (node + 1) % CLASSES)
    assert np.abs(learner.probabilities(UNKNOWN) - before).max() > 0.3
    for node in KNOWN[:30]:
        learner.relabel(node, node % CLASSES)
    assert_same_future(learner, taught(graph))


def test_withdrawn_labels_are_not_heard_and_can_be_learned_again(graph):
    learner = taught(graph)
    learner.assess(UNKNOWN[0])
    for node in KNOWN:
        learner.relabel(node, -1)
    assert learner.assess(UNKNOWN[0])[0] == pytest.approx(np.full(CLASSES, 1 / CLASSES))
    assert learner.explain(UNKNOWN[0], 5) == []
    learner.learn(KNOWN[0], 2)
    assert {(i.node, i.label) for i in learner.explain(UNKNOWN[0], 5)} == {(KNOWN[0], 2)}


def test_a_move_to_the_same_graph_changes_nothing(graph):
    assert_same_future(taught(graph).moved(graph, np.arange(N)), taught(graph))


def test_a_move_keeps_what_was_learned_and_sees_new_edges(graph):
    learner = taught(graph)
    friends = KNOWN[KNOWN % CLASSES == 1][:4]
    grown = graph.extend([("!new", graph.nodes[node]) for node in friends])
    moved = learner.moved(grown, np.arange(N) + 1)
    assert moved.assess(0)[0][1] > 0.8
    assert moved.probabilities(UNKNOWN + 1) == pytest.approx(
        learner.probabilities(UNKNOWN), abs=0.05
    )
    moved.learn(0, 1)
    assert_same_future(learner, taught(graph))


def test_a_move_may_drop_an_unlabelled_node():
    learner = Learner(Graph.from_edges([("a", "b"), ("b", "c")]), 2)
    learner.learn(2, 1)
    moved = learner.moved(Graph.from_edges([("b", "c")]), np.array([-1, 0, 1]))
    assert moved.explain(0, 5) == [Influence(1, 1, 1.0, True, (0, 1))]


def test_reasons_on_a_toy_graph():
    learner = Learner(Graph.from_edges([("a", "q", 3), ("b", "q", -1)]), 2)
    learner.learn(0, 0)
    learner.learn(1, 1)
    assert learner.explain(2, 5) == [
        Influence(0, 0, pytest.approx(0.75), True, (2, 0)),
        Influence(1, 1, pytest.approx(0.25), False, (2, 1)),
    ]
    assert learner.explain(2, 1) == learner.explain(2, 5)[:1]


def test_reasons_follow_real_edges_and_their_signs(graph):
    learner, weights = taught(graph), graph.adjacency().toarray()
    for node in UNKNOWN[:20]:
        reasons = learner.explain(node, N)
        shares = [reason.share for reason in reasons]
        assert sum(shares) == pytest.approx(1)
        assert shares == sorted(shares, reverse=True)
        assert len({reason.node for reason in reasons}) == len(reasons)
        for reason in reasons:
            assert (reason.path[0], reason.path[-1]) == (node, reason.node)
            assert reason.node in KNOWN
            assert reason.label == reason.node % CLASSES
            sign = np.prod([np.sign(weights[u, v]) for u, v in pairwise(reason.path)])
            assert sign == (1 if reason.supports else -1)


@pytest.mark.parametrize("graph", ["unsigned"], indirect=True)
def test_reasons_add_up_to_what_the_walks_heard(graph):
    learner = taught(graph)
    for node in UNKNOWN[:20]:
        learner.assess(node)
        far, near = learner._sheet.heard[0, 0, :, 1], learner._sheet.heard[1, 0, :, 0]
        heard = (far / far.sum() + near / near.sum()) / 2
        reasons = learner.explain(node, N)
        told = np.bincount([r.label for r in reasons], [r.share for r in reasons], CLASSES)
        assert told == pytest.approx(heard, abs=1e-9)


def test_nearby_runs_outward_along_a_path():
    learner = Learner(Graph.from_edges(list(pairwise("abcdefgh"))), 2)
    learner.learn(0, 0)
    learner.learn(2, 0)
    assert learner.nearby(0, 3).tolist() == [1, 3, 4]


def test_nearby_holds_the_nodes_that_a_label_moves_most(graph):
    learner, found = taught(graph), []
    for node in KNOWN[:10]:
        before = learner.probabilities(UNKNOWN)
        learner.relabel(node, (node + 1) % CLASSES)
        change = np.abs(np.log(learner.probabilities(UNKNOWN) / before)).sum(axis=1)
        learner.relabel(node, node % CLASSES)
        nearby = learner.nearby(node, 30)
        assert set(nearby) <= set(UNKNOWN)
        found.extend(np.isin(UNKNOWN[np.argsort(-change)[:5]], nearby))
    assert np.mean(found) >= 0.9


def test_indices_out_of_range_never_reach_a_kernel(graph):
    learner = taught(graph)
    for node in (-1, N):
        with pytest.raises(IndexError):
            learner.assess(node)
        with pytest.raises(IndexError):
            learner.probabilities(np.array([0, node]))
    for node, label in ((UNKNOWN[0], CLASSES), (UNKNOWN[0], -1), (KNOWN[0], 0)):
        with pytest.raises(ValueError, match="cannot take"):
            learner.learn(node, label)
    with pytest.raises(ValueError, match="no label to change"):
        learner.relabel(UNKNOWN[0], 0)
    with pytest.raises(ValueError, match="does not fit"):
        learner.moved(graph, np.full(N, -1))
    assert_same_future(learner, taught(graph), UNKNOWN[:5])


def test_nothing_is_compiled_after_the_warm_up(graph):
    def signatures():
        members = [*vars(reading).values(), *vars(writing).values()]
        return [len(member.signatures) for member in members if hasattr(member, "signatures")]

    warm_up()
    before = signatures()
    learner = taught(graph, KNOWN.astype(np.int32))
    learner.relabel(KNOWN[0], np.int8(1))
    learner.probabilities(UNKNOWN.astype(np.int32)[::2])
    learner.explain(UNKNOWN[0], 3)
    learner.nearby(np.int32(KNOWN[0]), 3)
    learner.moved(graph, np.arange(N, dtype=np.int32))
    assert signatures() == before
