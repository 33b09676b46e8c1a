"""The learner's state under corrections and moves, and the reasons that it gives."""

import sys
from itertools import pairwise

import numpy as np
import pytest

from cutwise import Graph
from cutwise.learner import Influence, Learner, Source
from cutwise.learner.features.walks.arrays import FAR, FOR, NEAR, PLAIN
from cutwise.learner.features.walks.mass import collect_mass
from cutwise.learner.features.walks.push import clear
from cutwise.warm import warm_up
from tests.library.learner.common import (
    CLASSES,
    KNOWN,
    UNKNOWN,
    N,
    assert_same_future,
    assessed,
    moved,
    taught,
)


def test_a_correction_that_is_undone_leaves_no_trace(graph):
    learner = taught(graph)
    before = learner.probabilities(UNKNOWN)
    for node in KNOWN[:30]:
        learner.relabel(node, (node + 1) % CLASSES)
    assert np.abs(learner.probabilities(UNKNOWN) - before).max() > 0.3
    for node in KNOWN[:30]:
        learner.relabel(node, node % CLASSES)
    assert_same_future(learner, taught(graph))


@pytest.mark.parametrize("graph", ["unsigned", "signed"], indirect=True)
def test_a_move_keeps_the_labels_and_sees_new_edges(graph):
    learner = taught(graph)
    friends = KNOWN[KNOWN % CLASSES == 1][:4]
    grown = graph.extend([("!new", graph.nodes[node]) for node in friends])
    after = moved(learner, grown, np.arange(N) + 1)
    assert assessed(after, 0)[0][1] > 0.8
    fresh = Learner(grown, CLASSES)
    for node in KNOWN:
        fresh.learn(node + 1, node % CLASSES, Source.HISTORY, len(KNOWN))
    assert np.array_equal(after.probabilities(UNKNOWN + 1), fresh.probabilities(UNKNOWN + 1))
    after.learn(0, 1)
    assert_same_future(learner, taught(graph))


def test_a_move_may_drop_an_unlabelled_node():
    learner = Learner(Graph.from_edges([("a", "b"), ("b", "c")]), 2)
    learner.learn(2, 1)
    after = moved(learner, Graph.from_edges([("b", "c")]), np.array([-1, 0, 1]))
    assert after.explain(0, 5) == [Influence(1, 1, 1.0, True, (0, 1))]


def test_reasons_on_a_toy_graph():
    learner = Learner(Graph.from_edges([("a", "q", 3), ("b", "q", -1)]), 2)
    learner.learn(0, 0)
    learner.learn(1, 1)
    assert learner.explain(2, 5) == [
        Influence(0, 0, pytest.approx(0.75), True, (2, 0)),
        Influence(1, 1, pytest.approx(0.25), False, (2, 1)),
    ]
    assert learner.explain(2, 1) == learner.explain(2, 5)[:1]


@pytest.mark.parametrize("graph", ["unsigned"], indirect=True)
def test_reasons_add_up_to_the_label_mass_of_the_walks(graph):
    learner = taught(graph)
    for node in UNKNOWN[:20]:
        walks = learner.context.walks[0]
        mass = walks.workspace().mass
        clear(walks.push, collect_mass(walks.graph, walks.known, walks.push, node, mass)[0])
        far, near = mass[FAR, FOR, :, 1], mass[NEAR, FOR, :, PLAIN]
        expected = (far / far.sum() + near / near.sum()) / 2
        reasons = learner.explain(node, N)
        told = np.bincount([r.label for r in reasons], [r.share for r in reasons], CLASSES)
        assert told == pytest.approx(expected, abs=1e-9)


def test_nearby_runs_outward_along_a_path():
    learner = Learner(Graph.from_edges(list(pairwise("abcdefgh"))), 2)
    learner.learn(0, 0)
    learner.learn(2, 0)
    assert learner.nearby(0, 3).tolist() == [1, 3, 4]


def test_nothing_is_compiled_after_the_warm_up(graph):
    def signatures():
        modules = [each for name, each in sys.modules.items() if name.startswith("cutwise.")]
        members = [member for module in modules for member in vars(module).values()]
        return [len(member.signatures) for member in members if hasattr(member, "signatures")]

    warm_up()
    before = signatures()
    learner = taught(graph, KNOWN.astype(np.int32))
    learner.relabel(KNOWN[0], np.int8(1))
    learner.probabilities(UNKNOWN.astype(np.int32)[::2])
    learner.explain(UNKNOWN[0], 3)
    learner.nearby(np.int32(KNOWN[0]), 3)
    assessed(moved(learner, graph, np.arange(N, dtype=np.int32)), UNKNOWN[0])
    assert signatures() == before
