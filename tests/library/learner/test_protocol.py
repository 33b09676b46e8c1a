"""What a session relies on: the learner's answers follow from its labels alone, bit for bit."""

import json
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from cutwise.learner import Learner, Source
from tests.library.learner.common import (
    CLASSES,
    KNOWN,
    ORDER,
    UNKNOWN,
    N,
    assert_same_future,
    assessed,
    moved,
    restored,
    taught,
    untaught,
)

ANSWERS = Path(__file__).with_name("answers")


@pytest.mark.parametrize("shares", [{}, {2: 0.1}], ids=["", "shares"])
def test_the_answers_change_only_with_the_version(graph, shares):
    """A replica that resumed from a snapshot of other code would answer as no other does."""
    learner, found = untaught(graph, shares), {}
    for name, lesson in LESSONS.items():
        learner = lesson(learner, graph) or learner
        probabilities, votes = learner.assess(UNKNOWN[-40:])
        votes = np.array(votes)[:, : len(Learner.EXPERTS)]
        # Sums with uneven weights keep the file small, and still show a change in any answer.
        mix = np.sqrt(np.arange(1, 41))
        found[name] = [*mix @ np.array(probabilities), *np.tensordot(mix, votes, 1).ravel()]
    found["state"] = [sum(np.shape(values)[1:]) for _, values in sorted(learner.state().items())]
    words = [
        *Learner.VERSION.split(),
        "attributed" if graph.attributes else "signed" if graph.signed else "plain",
        *["shares"] * len(shares),
    ]
    file = ANSWERS / f"{'-'.join(words)}.json"
    if not file.exists():
        file.write_text(json.dumps(found) + "\n")
        pytest.fail(f"Wrote {file.name} for this new version. Commit it, and delete the old one.")
    expected = {
        name: pytest.approx(row, rel=1e-4) for name, row in json.loads(file.read_text()).items()
    }
    assert found == expected, (
        "The answers or the state have changed: give the learner another VERSION."
    )


def _learn(nodes, source=Source.ROUND, batch=1):
    def lesson(learner, graph):
        for node in nodes:
            learner.learn(node, node % CLASSES, source, batch)

    return lesson


def _correct(learner, graph):
    for node, label in zip(KNOWN, [0, -1, 1, 2, -1], strict=False):
        learner.relabel(node, label)


def _withdraw_list(learner, graph):
    for node in [*KNOWN[:30], *LISTED]:
        learner.relabel(node, -1)


SOURCES = [Source.ROUND, Source.ROUND, Source.HISTORY, Source.HISTORY, Source.PICK]
LATER = UNKNOWN[:-40]
LISTED = LATER[LATER % CLASSES == 2]
LESSONS = {
    "a list": _learn(LISTED, Source.HISTORY, len(LISTED)),
    "its suspects": _learn(KNOWN[:30], Source.PICK),
    "no list": _withdraw_list,
    "a few labels": _learn(KNOWN[:12]),
    "many labels": _learn(KNOWN[12:]),
    "corrections": _correct,
    "a sorted stream": _learn(LISTED),
    "history": _learn(LATER[LATER % CLASSES == 0], Source.HISTORY),
    "a move": lambda learner, graph: moved(learner, graph.extend([("000", "z", 2)]), np.arange(N)),
}


@pytest.mark.parametrize(
    ("graph", "shares", "reads"),
    [("signed", {}, 0.3), ("signed", {2: 0.1}, 0.05), ("attributed", {}, 0.02)],
    indirect=["graph"],
)
@settings(max_examples=8)
@example(steps=[(2, 25), (-1, 15), (4, 3), (-1, 25), (5, 2), (-1, 5)])  # a list and its suspects
@given(steps=st.lists(st.tuples(st.integers(-1, 5), st.integers(1, 40)), max_size=8))
def test_neither_looking_nor_saving_changes_an_answer(graph, shares, reads, steps):
    rng, labels = np.random.default_rng(0), {}
    quiet, busy = untaught(graph, shares), untaught(graph, shares)
    for what, count in steps:
        free = [node for node in ORDER[:-20].tolist() if node not in labels]
        sorted_ = [node for node in free if node % CLASSES == 2]
        latest, any_ = list(labels)[::-1], rng.permutation(list(labels)).tolist()
        for node in (free, sorted_, sorted_, free, latest, any_, free)[what][:count]:
            label = node % CLASSES if what < 4 else -1 if what == 4 else int(rng.integers(3))
            for learner in (quiet, busy):
                if what < 4:
                    learner.learn(node, label, SOURCES[what], count if what == 3 else 1)
                else:
                    learner.relabel(node, label)
            labels[node] = label
            if label < 0:
                del labels[node]
            if rng.random() < reads:
                assessed(busy, ORDER[-1])
        busy = restored(graph, busy.state(), shares)
    assert np.array_equal(quiet.probabilities(ORDER[-20:]), busy.probabilities(ORDER[-20:]))


@pytest.mark.parametrize(("nodes", "shares"), [(np.r_[KNOWN, LISTED], {}), (KNOWN[:12], {2: 0.3})])
def test_answers_are_distributions_and_a_block_plays_as_single_calls(graph, nodes, shares):
    single, labels = untaught(graph, shares), nodes % CLASSES
    probabilities, votes = untaught(graph, shares).play(nodes.tolist(), labels.tolist())
    assert votes.shape == (len(nodes), len(set(Learner.EXPERTS)) + bool(graph.attributes), CLASSES)
    for table in (probabilities, votes[:, : len(Learner.EXPERTS)]):
        assert table.min() >= 0
        assert table.sum(axis=-1) == pytest.approx(1)
    for row, node in enumerate(nodes):
        found = assessed(single, node)
        assert np.array_equal(found[0], probabilities[row])
        assert np.array_equal(found[1], votes[row])
        single.learn(node, labels[row])


def test_it_learns(graph):
    assert (taught(graph).probabilities(UNKNOWN).argmax(axis=1) == UNKNOWN % CLASSES).mean() > 0.8


def test_looking_changes_nothing(graph):
    watched = untaught(graph)
    for step, node in enumerate(KNOWN):
        for array in assessed(watched, node):
            array[:] = 0
        if step % 4 == 0:
            assessed(watched, UNKNOWN[0])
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
    one_by_one = [assessed(learner, node)[0] for node in UNKNOWN]
    assert np.array_equal(learner.probabilities(UNKNOWN), one_by_one)
    votes = [assessed(learner, node)[1] for node in UNKNOWN]
    assert all(map(np.array_equal, learner.assess(UNKNOWN), (one_by_one, votes)))
    assert learner.probabilities(UNKNOWN[:0]).shape == (0, CLASSES)


@pytest.mark.parametrize("known", [0, 14, 120])
def test_a_restored_learner_goes_on_exactly(graph, known, tmp_path):
    learner = taught(graph, KNOWN[:known])
    for node, label in zip(KNOWN[:known], [0, -1, 1, 2, -1], strict=False):
        learner.relabel(node, label)
    np.savez(tmp_path / "state.npz", **learner.state())
    with np.load(tmp_path / "state.npz") as stored:
        assert_same_future(learner, restored(graph, dict(stored)))


def test_withdrawn_labels_count_for_nothing_and_can_be_learned_again(graph):
    learner = taught(graph)
    assessed(learner, UNKNOWN[0])
    for node in KNOWN:
        learner.relabel(node, -1)
    assert assessed(learner, UNKNOWN[0])[0] == pytest.approx(np.full(CLASSES, 1 / CLASSES))
    assert learner.explain(UNKNOWN[0], 5) == []
    learner.learn(KNOWN[0], 2)
    assert {(i.node, i.label) for i in learner.explain(UNKNOWN[0], 5)} == {(KNOWN[0], 2)}


@pytest.mark.parametrize("graph", ["unsigned", "signed"], indirect=True)
def test_after_a_move_nothing_depends_on_the_graph_before(graph):
    """So that graph can be deleted."""
    learners = taught(graph), taught(graph.only(edges=False))
    learners[0].assess(UNKNOWN[:1])
    assert_same_future(*(moved(each, graph, np.arange(N)) for each in learners))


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
            assessed(learner, node)
        with pytest.raises(IndexError):
            learner.probabilities(np.array([0, node]))
    for node, label in ((UNKNOWN[0], CLASSES), (UNKNOWN[0], -1), (KNOWN[0], 0)):
        with pytest.raises(ValueError, match="cannot take"):
            learner.learn(node, label)
    with pytest.raises(ValueError, match="no label to change"):
        learner.relabel(UNKNOWN[0], 0)
    with pytest.raises(ValueError, match="do not fit"):
        moved(learner, graph, np.full(N, -1))
    assert_same_future(learner, taught(graph), UNKNOWN[:5])
