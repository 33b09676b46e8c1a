"""The learner's answers: on toy graphs those of a person, and on larger ones accurate."""

import numpy as np
import pytest

from cutwise import Graph
from cutwise.learner import Learner
from tests.library.learner.common import assessed
from tests.support import planted, real_graph

X, Y, Z = range(3)


def taught(edges, labels, classes=2, nodes=()):
    graph = Graph.from_edges(edges, nodes)
    learner = Learner(graph, classes)
    for node, label in labels.items():
        learner.learn(graph.index(node), label)
    return graph, learner


def answer(edges, labels, node, classes=2, nodes=()):
    graph, learner = taught(edges, labels, classes, nodes)
    return assessed(learner, graph.index(node))[0]


def play(graph, rows, classes=None):
    """The probabilities before each label, and the labels as indices."""
    classes = classes or sorted({label for _, label in rows})
    learner, given = Learner(graph, len(classes)), []
    labels = [classes.index(label) for _, label in rows]
    for (node, _), label in zip(rows, labels, strict=True):
        given.append(assessed(learner, graph.index(node))[0])
        learner.learn(graph.index(node), label)
    return np.array(given), np.array(labels)


def accuracy(given, labels):
    return (given.argmax(axis=1) == labels).mean()


def random_edges(n, m, seed):
    pairs = np.random.default_rng(seed).integers(n, size=(m, 2)).tolist()
    return sorted({(min(u, v), max(u, v)) for u, v in pairs if u != v})


@pytest.mark.parametrize(
    ("edges", "labels", "node", "expected"),
    [
        (["ab", "bc", "cd"], {"a": X, "d": Y}, "b", X),
        (["ab", "bc", "cd"], {"a": X, "d": Y}, "c", Y),
        (["ab", "bc", "cd"], {"a": X, "b": X}, "c", X),
        (["qa", "qb", "qc"], {"a": Y, "b": X, "c": Y}, "q", Y),
        ([("q", "a", 5), "qb", "qc"], {"a": Y, "b": X, "c": X}, "q", Y),
        ([("q", "a", 1.1), "qb"], {"a": Y, "b": X}, "q", Y),
        (["ab", ("b", "c", -1), "cd"], {"a": X, "b": X}, "c", Y),
        ([("a", "b", -1), ("b", "c", -1)], {"a": Y}, "c", Y),
        (["qa", "ab", "bc", "cd", "de"], {"b": X, "c": X, "d": X, "e": X, "a": Y}, "q", Y),
    ],
)
def test_a_node_leans_to_the_class_it_is_tied_to_most(edges, labels, node, expected):
    probabilities = answer([tuple(edge) for edge in edges], labels, node)
    assert 0.5 < probabilities[expected] < 1


@pytest.mark.parametrize("leaves", [5, 15, 25, 100])
@pytest.mark.parametrize("seed", range(4))
def test_the_centre_of_a_star_leans_to_most_of_its_leaves(leaves, seed):
    labels = np.random.default_rng(seed).permutation(leaves) < 0.6 * leaves
    edges = [("centre", leaf) for leaf in range(leaves)]
    assert answer(edges, dict(enumerate(labels.astype(int))), "centre")[Y] > 0.5


def test_two_ties_to_a_clique_outweigh_one_to_another():
    cliques = [(i + at, j + at) for at in (0, 20) for i in range(20) for j in range(i)]
    labels = {node: node // 20 for node in np.random.default_rng(0).permutation(40)}
    assert answer([*cliques, ("q", 0), ("q", 1), ("q", 20)], labels, "q")[X] > 0.5


def test_an_enemy_of_one_class_is_equally_likely_to_be_any_other():
    probabilities = answer([("a", "q", -1)], {"a": Y}, "q", classes=3)
    assert probabilities[X] == pytest.approx(probabilities[Z])
    assert probabilities[Y] < probabilities[X]


@pytest.mark.parametrize("node", ["q", "alone"])
def test_with_no_label_in_reach_the_answer_is_the_share_of_each_class(node):
    edges = [("a", "b"), ("b", "c"), ("p", "q")]
    assert answer(edges, {}, node, nodes=["alone"]) == pytest.approx([0.5, 0.5])
    assert answer(edges, {"a": X, "c": X}, node, nodes=["alone"]) == pytest.approx([0.75, 0.25])


def test_a_node_far_along_a_path_leans_to_the_nearer_end():
    graph, learner = taught([(i, i + 1) for i in range(1000)], {0: X, 1000: Y})
    places = np.array([2, 10, 30, 200, 490])
    for nodes, end in ((places, X), (1000 - places, Y)):
        assert (learner.probabilities([graph.index(i) for i in nodes])[:, end] > 0.5).all()


def test_what_was_learned_near_labels_does_not_mislead_far_from_them():
    base, rows = planted(1500, classes=3, degree=4, mixing=0.3)
    graph = base.extend([(f"p{i}", f"p{i + 1}") for i in range(50)], nodes=["alone"])
    learner = Learner(graph, 3)
    for node, label in [*rows, ("p0", "c1")]:
        learner.learn(graph.index(node), X if label == "c2" else int(label[1]))
    assert assessed(learner, graph.index("p50"))[0].argmax() == Y
    assert assessed(learner, graph.index("alone"))[0] == pytest.approx([2 / 3, 1 / 3, 0], abs=0.07)


def test_a_huge_star_hears_its_few_labels():
    star = [("hub", leaf) for leaf in range(100_000)]
    graph, learner = taught([*star, ("far", "away")], {"far": X, "away": X, 99_999: Y})
    for node in ("hub", 5):
        assert assessed(learner, graph.index(node))[0][Y] > 0.5
        [reason] = learner.explain(graph.index(node), 5)
        assert [graph.nodes[i] for i in reason.path[-2:]] == ["hub", "99999"]
    assert len(learner.nearby(graph.index(99_999), 50)) == 50
    assert len(learner.nearby(graph.index("hub"), 50)) == 50


def test_the_experts_vote_in_their_order_and_split_ties():
    # Next to q are one x and one y; behind its third neighbour is a y; z is commonest.
    edges = [("q", "a"), ("q", "b"), ("q", "m"), ("m", "c"), ("r", "s"), ("s", "t")]
    graph, learner = taught(edges, {"a": X, "b": Y, "c": Y, "r": Z, "s": Z, "t": Z}, 3)
    votes = assessed(learner, graph.index("q"))[1]
    assert votes.tolist() == [[0.5, 0.5, 0], [0, 1, 0], [0, 1, 0], [0, 0, 1]]
    assert assessed(Learner(graph, 3), 0)[1] == pytest.approx(np.full((4, 3), 1 / 3))


@pytest.fixture(scope="module")
def mixed():
    """Signed, weighted edges with hubs, six classes, and what the learner answers there."""
    rng = np.random.default_rng(1)
    pairs = sorted({*random_edges(200, 500, 1), *((i % 3, i) for i in range(3, 200, 2))})
    edges = [(u, v, rng.lognormal() * (1 if (u - v) % 6 < 4 else -1)) for u, v in pairs]
    rows = [(node, node % 6) for node in rng.permutation(200).tolist()]
    return edges, rows, play(Graph.from_edges(edges, range(200)), rows)[0]


def test_permuting_the_classes_permutes_the_probabilities(mixed):
    edges, rows, given = mixed
    classes = [4, 2, 5, 0, 3, 1]
    again, _ = play(Graph.from_edges(edges, range(200)), rows, classes)
    np.testing.assert_allclose(again, given[:, classes], atol=1e-9)


def test_the_order_of_edge_rows_changes_nothing(mixed):
    edges, rows, given = mixed
    graph = Graph.from_edges([(v, u, w) for u, v, w in edges[::-1]], range(200))
    assert np.array_equal(play(graph, rows)[0], given)


@pytest.mark.parametrize("scale", [1e-8, 3.7, 1e8])
def test_scaling_all_weights_changes_nothing(mixed, scale):
    edges, rows, given = mixed
    graph = Graph.from_edges([(u, v, w * scale) for u, v, w in edges], range(200))
    np.testing.assert_allclose(play(graph, rows)[0], given, atol=1e-7)


@pytest.mark.parametrize(("classes", "orders"), [(2, 8), (5, 8), (1000, 8), (2, 250)])
def test_wild_weights_and_an_opponent_leave_the_probabilities_valid(classes, orders):
    rng = np.random.default_rng(2)
    edges = [
        (u, v, rng.choice([-1, 1]) * 10 ** rng.uniform(-orders, orders))
        for u, v in random_edges(300, 1500, 2)
    ]
    learner = Learner(Graph.from_edges(edges, range(310)), classes)
    for node in rng.permutation(310):
        probabilities, votes = assessed(learner, node)
        assert (probabilities > 0).all()
        assert probabilities.sum() == pytest.approx(1)
        assert votes.sum(axis=1) == pytest.approx(np.ones(4))
        learner.learn(node, probabilities.argmin())


def test_it_finds_planted_classes_and_knows_how_sure_to_be():
    given, labels = play(*planted(3000, classes=3, mixing=0.5))
    assert accuracy(given, labels) > 0.75
    assert given.max(axis=1).mean() == pytest.approx(accuracy(given, labels), abs=0.04)


def test_it_learns_that_opposites_link():
    graph = Graph.from_edges([(u, v) for u, v in random_edges(600, 4000, 3) if (u - v) % 2])
    nodes = np.random.default_rng(3).permutation(graph.nodes)
    given, labels = play(graph, [(node, int(node) % 2) for node in nodes])
    assert accuracy(given[100:], labels[100:]) > 0.97


def test_on_labels_that_ignore_the_graph_it_falls_back_on_their_shares():
    graph, rows = planted(2000)
    labels = np.random.default_rng(4).random(2000) < 0.2
    given, _ = play(graph, [(node, label) for (node, _), label in zip(rows, labels, strict=True)])
    assert np.abs(given[1000:, 1] - 0.2).mean() < 0.04


@pytest.mark.parametrize(
    ("name", "least"),
    [
        ("polblogs", 0.946),
        ("citeseer", 0.737),
        ("cora", 0.842),
        ("texas", 0.62),
        ("signed-bitcoin-otc", 0.96),
    ],
)
def test_accuracy_on_public_graphs(name, least):
    assert accuracy(*play(*real_graph(name))) >= least
