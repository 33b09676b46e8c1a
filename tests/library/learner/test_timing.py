"""Where edges have times, the learner also goes by when a node's edges came."""

import numpy as np
import pytest

from cutwise import Graph, Session
from cutwise.learner import Learner, Source
from cutwise.learner.features import history as h
from cutwise.learner.parameters import TIMING
from cutwise.live import LiveGraph
from tests.library.learner.common import assessed

USERS, OLD = 420, 300
ENOUGH = TIMING.first_fit


def visits(user, classes=2):
    """A user's first three edges come at a pace that tells the class. Later ones tell nothing."""
    rng = np.random.default_rng(user)
    gaps = [0, *rng.uniform(1, 2, 2) * 5.0 ** (user % classes), *rng.uniform(100, 400, 20)]
    return [(f"u{user}", f"p{rng.integers(40)}", 100 * user + at) for at in np.cumsum(gaps)]


def stored(classes=2, **options):
    rows = [row for user in range(OLD) for row in visits(user, classes) if row[2] < 100 * OLD]
    names = enumerate(("source", "target", "time"))
    return Graph.from_edges({name: [row[i] for row in rows] for i, name in names}, **options)


def arrive(live, user, *learners):
    sources, targets, times = zip(*visits(user)[:3], strict=True)
    new = [node for node in dict.fromkeys(sources + targets) if node not in live]
    live.change(new, sources, targets, [1.0] * 3, None, times, {}, {}, [], None)
    for learner in learners:
        learner.grow()
    return live.index(f"u{user}")


@pytest.mark.parametrize("classes", [2, 3])
def test_old_nodes_teach_it_to_judge_new_ones_by_their_first_edges(classes):
    def accuracy(graph):
        session, right = Session(graph, classes=range(classes), seed=0), []
        session.reveal_many({f"u{user}": user % classes for user in range(OLD)})
        for user in range(OLD, OLD + 60):
            first = visits(user, classes)[:3]
            session.add([row[:2] for row in first], time=[row[2] for row in first])
            right.append(session.scores([f"u{user}"])[0].label == str(user % classes))
        return np.mean(right)

    assert accuracy(stored(classes, time="time")) > 0.9
    assert accuracy(stored(classes, weight="none", duplicates="sum")) < 0.7


def test_with_few_labels_times_change_nothing():
    found = []
    for graph in stored(time="time"), stored(weight="none", duplicates="sum"):
        learner, nodes = Learner(graph, 2), [graph.index(f"u{user}") for user in range(ENOUGH - 1)]
        found.append(learner.play(nodes, [user % 2 for user in range(len(nodes))])[0])
    assert np.array_equal(*found)


def test_a_row_is_as_it_was_whatever_came_later():
    live = LiveGraph(stored(time="time", directed=True))
    history = h.History(live, live.version, len(live) + USERS)
    nodes, rows = np.arange(len(live)), []
    moments = history.length, history.length + 3
    for user in range(OLD, OLD + 20):
        rows.append(history.rows(nodes, np.full(len(nodes), history.length)))
        newest = arrive(live, user)
        history.follow(live.version)
    for moment, row in zip(moments, rows, strict=False):
        assert np.array_equal(history.rows(nodes, np.full(len(nodes), moment)), row)
    assert not np.array_equal(rows[0], rows[-1])
    (row,) = history.rows(np.array([newest]), np.array([history.length]))
    gaps = np.log1p(np.diff([time for *_, time in visits(user)[:3]]))
    assert row[[h.COUNT, h.SILENCE, h.OUTGOING]].tolist() == [3, 0, 1]
    assert row[[h.SHORTEST_GAP, h.GAP]] == pytest.approx([gaps.min(), gaps.mean()])


def test_neither_looking_nor_saving_nor_an_undone_label_changes_an_answer():
    """The graph begins without times, so they join between two relearnings."""
    live = LiveGraph(Graph.from_edges([(f"p{i}", f"p{(i + 1) % 9000}") for i in range(9000)]))
    quiet, busy, spare, joined = Learner(live, 2), Learner(live, 2), live.index("p7"), []
    for user in range(USERS):
        node = arrive(live, user, quiet, busy)
        if user % 50 == 0 or user == USERS - 1:
            busy.learn(spare, 1)
            assessed(busy, node)
            busy.relabel(spare, -1)
            state, busy = busy.state(), Learner(live, 2)
            busy.load(state)
            joined.append(bool(state["trainer.model.timing.moment"]))
        for learner in quiet, busy:
            learner.learn(node, user % 2, Source.ROUND)
    assert joined == sorted(joined) != joined[::-1]
    nodes = np.array([arrive(live, user, quiet, busy) for user in range(USERS, USERS + 10)])
    found = quiet.probabilities(nodes)
    assert np.array_equal(found, [assessed(busy, node)[0] for node in nodes])
    assert found.argmax(axis=1).tolist() == [0, 1] * 5


def test_the_labels_with_which_the_times_joined_can_be_undone():
    graph = stored(time="time")
    nodes = [graph.index(f"u{user}") for user in range(OLD)]
    learner, other = Learner(graph, 2), Learner(graph, 2)
    other.play(nodes[:150], [0, 1] * 75)
    learner.play(nodes, [0, 1] * (OLD // 2))
    assert learner._catch_up().stack.has_timing
    for node in nodes[150:]:
        learner.relabel(node, -1)
    assert np.array_equal(*(each.probabilities(np.array(nodes[150:])) for each in (learner, other)))
