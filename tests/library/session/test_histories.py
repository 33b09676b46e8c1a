"""Beliefs follow from the labels, however those came; lists of one class; `shares`."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cutwise import Graph, InvalidInput, Session
from cutwise.learner import relearner, schedule, shares
from cutwise.learner.walks import WalkModel
from tests.histories import HISTORIES, judged, one_by_one, started
from tests.support import planted, real_graph

GRAPH, ROWS = planted(1800, 3, degree=5, mixing=0.35)
CLASSES = ["c0", "c1", "c2"]
OK_FRAUD = ["ok", "fraud"]


def assert_like_one_batch(session, others):
    fresh = started(session.graph, session.classes)
    fresh.reveal_many(session.labels())
    (accuracy, loss), expected = judged(session, others), judged(fresh, others)
    assert accuracy == pytest.approx(expected[0], abs=0.01)
    assert loss == pytest.approx(expected[1], abs=0.03)


@pytest.mark.parametrize("way", HISTORIES)
@pytest.mark.parametrize("name", ["generated", "polblogs"])
def test_every_way_ends_near_one_batch(name, way):
    graph, rows = (GRAPH, ROWS) if name == "generated" else real_graph(name)
    session = started(graph, sorted({label for _, label in rows}))
    HISTORIES[way](session, rows[:600], rows[600:])
    assert session.labels() == dict(rows[:600])
    assert_like_one_batch(session, rows[600:])


SENDS = [lambda session, rows: session.reveal_many(rows, replace=True), one_by_one, Session.play]


@settings(max_examples=10)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(SENDS),
            st.integers(1, 200),
            st.sampled_from(["mixed", "sorted", "one class", "wrong", "wrong and withdrawn"]),
        ),
        min_size=1,
        max_size=4,
    ),
    st.sampled_from(SENDS[:2]),
)
def test_any_history_ends_near_one_batch(parts, mend):
    session, left, wrong = started(GRAPH, CLASSES), ROWS[:800], []
    for send, size, kind in [*parts, (parts[0][0], 400, "sorted")]:
        rows = [row for row in left if kind != "one class" or row[1] == "c1"][:size]
        left = [row for row in left if row not in set(rows)]
        if kind.startswith("wrong"):
            send(session, [(node, "c2") for node, _ in rows])
            if kind == "wrong":
                wrong += rows
            else:
                left += [row for row in rows if session.withdraw(row[0])]
        else:
            send(session, sorted(rows, key=lambda row: row[1]) if kind == "sorted" else rows)
    mend(session, wrong)
    assert_like_one_batch(session, ROWS[800:])
    resumed = Session.resume(session.requested, session.journal)
    assert resumed.scores() == session.scores()
    assert resumed.regret() == session.regret()


def test_past_its_window_relearning_only_counts_and_forgets_as_well(monkeypatch):
    monkeypatch.setattr(schedule, "WINDOW", 200)
    monkeypatch.setattr(schedule, "LARGEST_WINDOW", 200)
    fresh, mended = started(GRAPH, CLASSES), started(GRAPH, CLASSES)
    fresh.reveal_many(ROWS[:900])
    mended.play([(node, "c0") for node, _ in ROWS[:900]])
    mended.reveal_many(ROWS[:900], replace=True)
    assert mended.scores() == fresh.scores()
    assert judged(fresh, ROWS[900:])[0] > 0.75


@pytest.fixture
def steps(monkeypatch):
    """The labels that each relearning stepped on."""
    counts, relearn = [], WalkModel.relearn
    monkeypatch.setattr(
        WalkModel, "relearn", lambda m, at, *more: counts.append(len(at)) or relearn(m, at, *more)
    )
    return counts


def test_labels_in_random_order_seldom_set_off_relearning(steps):
    for seed in range(5):
        graph, rows = planted(2000, 2 + 4 * seed, seed=seed)
        started(graph, sorted({label for _, label in rows})).play(rows)
    assert sum(steps) < 0.1 * 5 * 2000


def test_a_run_of_changes_costs_few_relearnings_and_an_old_correction_none(steps, monkeypatch):
    monkeypatch.setattr(relearner, "UNDO_DEPTH", 50)
    session = started(GRAPH, CLASSES)
    one_by_one(session, ROWS[:1500])
    session.reveal_many(ROWS[1500:1700])
    session.scores()
    assert steps == [1700]
    session.withdraw(ROWS[1600][0])
    session.reveal(ROWS[1601][0], "c0" if ROWS[1601][1] != "c0" else "c1", replace=True)
    session.scores()
    assert steps == [1700]


@pytest.mark.parametrize("given_shares", [None, {"c2": 0.2}])
@pytest.mark.parametrize("send", SENDS)
@pytest.mark.parametrize(("count", "turn"), [(1, 1), (7, -1), (300, 1), (300, -1)])
def test_undoing_the_latest_labels_restores_the_beliefs_exactly(send, count, turn, given_shares):
    graph, rows = planted(600, 3, mixing=0.35)
    session, asked = started(graph, CLASSES, shares=given_shares), [n for n, _ in rows[-40:]]
    session.play(rows[:20])
    session.reveal_many(rows[20:150])
    before = session.scores(asked)
    slips = [
        (node, "c1") for node, _ in rows[150 : 150 + (min(count, 30) if given_shares else count)]
    ]
    send(session, slips)
    assert session.scores(asked) != before
    session = Session.resume(session.requested, session.journal, session.snapshot())
    session.reveal(slips[0][0], "c2", replace=True)
    for place, (node, _) in enumerate(slips[::turn]):
        session.withdraw(node)
        if place % 100 == 3:
            session.scores(asked)
    assert session.scores(asked) == before


def test_labelling_and_undoing_wears_no_belief_down():
    graph, rows = real_graph("signed-bitcoin-otc")
    session = started(graph, ["benign", "fraudulent"])
    session.reveal_many([row for row in rows[:200] if row[0] != "4986"])
    before = session.scores(["4986"])
    for label in ("fraudulent", "benign", "fraudulent", "fraudulent"):
        session.lease("4986")
        session.reveal("4986", label)
        session.withdraw("4986")
    assert session.scores(["4986"]) == before


def test_a_large_change_of_the_graph_is_relearned():
    session, fresh = started(Graph.from_edges([], GRAPH.nodes), CLASSES), started(GRAPH, CLASSES)
    for each in (session, fresh):
        each.reveal_many(ROWS[:600])
    session.move(GRAPH)
    assert session.scores() == fresh.scores()


# Lists of one class

FRAUDS = [f"fraud{i}" for i in range(30)]
CHAIN = ["fraud0", "device0", "near", *(f"far{i}" for i in range(8))]
ACCOUNTS = Graph.from_edges(
    [
        *((node, f"device{i}") for i, node in enumerate(FRAUDS) if i),
        *pairwise(CHAIN),
        *((f"user{i}", f"phone{i // 2}") for i in range(200)),
        ("fraud1", "enemy", -1),
    ],
    nodes=["alone"],
)


@pytest.mark.parametrize("send", SENDS[:2])
@pytest.mark.parametrize("classes", [OK_FRAUD, ["ok", "fraud", "spam"]])
def test_after_a_list_near_outranks_far_and_no_evidence_is_no_fraud(send, classes):
    session = started(ACCOUNTS, classes)
    send(session, [(node, "fraud") for node in FRAUDS])
    beliefs = session.scores([*CHAIN[1:], "alone", "enemy"])
    chances = [belief.probabilities["fraud"] for belief in beliefs]
    assert all(nearer > further for nearer, further in pairwise(chances))
    assert {belief.label for belief in session.scores() if not belief.evidence} == {"ok"}
    assert session.predict("alone").label == "ok"
    assert session.queue("fraud", 1)[0].evidence
    assert not any(each.calibrated for each in (*beliefs, session.predict("near")))


@pytest.mark.parametrize(
    ("classes", "send"), [(OK_FRAUD[::-1], Session.play), *((OK_FRAUD, send) for send in SENDS)]
)
def test_a_stream_that_begins_with_fifty_sound_labels_does_not_flip(classes, send):
    session = started(GRAPH.extend(nodes=["alone"]), classes)
    send(session, [(node, "ok") for node, _ in ROWS[:50]])
    assert {belief.label for belief in session.scores()} == {"ok"}


@pytest.mark.parametrize("send", [one_by_one, Session.play])
def test_verdicts_on_a_lists_suspects_leave_it_a_list(send):
    graph, truth = rare_class(2000)
    session = started(graph.extend(nodes=["alone"]), OK_FRAUD)
    session.reveal_many([row for row in truth.items() if row[1] == "fraud"][:30])
    for count in (1, 10, 40):
        leased = [lease.node for lease in session.claim("fraud", count)]
        send(session, [(node, truth[node] if count > 1 else "ok") for node in leased])
        beliefs = session.scores()
        assert sum(belief.label == "fraud" for belief in beliefs) <= 100
        assert session.scores(["alone"])[0].label == "ok"
    assert Session.resume(session.requested, session.journal).scores() == beliefs
    session.play(
        [(node, truth[node]) for node in list(truth)[-300:] if node not in session.labels()]
    )
    assert Session.resume(session.requested, session.journal).scores() == session.scores()


def test_a_list_is_known_after_rounds_that_were_withdrawn():
    session = started(ACCOUNTS, OK_FRAUD)
    session.play([(f"user{i}", "ok") for i in range(20)])
    session.move(ACCOUNTS.extend([("user0", "new")]))
    for node in session.labels():
        session.withdraw(node)
    session.reveal_many([(node, "fraud") for node in FRAUDS])
    assert session.predict("alone").label == "ok"


def test_the_queue_follows_at_once_when_a_list_ends():
    graph, rows = planted(3000)
    session = started(graph, ["c0", "c1"])
    session.reveal_many([row for row in rows[:100] if row[1] == "c1"])
    session.reveal(session.queue("c1")[0].node, "c0")
    assert session.queue("c1", 1)[0].probabilities["c1"] == pytest.approx(
        max(belief.probabilities["c1"] for belief in session.scores())
    )


# Shares


def rare_class(n):
    """A twentieth of the nodes are frauds, and most of a fraud's links lead to another."""
    rng = np.random.default_rng(0)
    sources, targets = np.repeat(np.arange(n), 3), rng.integers(n, size=3 * n)
    aimed = (sources % 20 == 0) & (rng.random(3 * n) < 0.7)
    targets[aimed] -= targets[aimed] % 20
    graph = Graph.from_edges(list(zip(sources, targets, strict=True)))
    return graph, {str(node): OK_FRAUD[node % 20 == 0] for node in rng.permutation(n).tolist()}


def total(session, name):
    known = sum(label == name for label in session.labels().values())
    return known + sum(belief.probabilities[name] for belief in session.scores())


@pytest.mark.parametrize(
    ("frauds", "sound"), [(0, 0), (5, 0), (60, 0), (60, 8), (100, 100), (0, 300), (3, 900)]
)
@pytest.mark.parametrize("share", [0.02, 0.3])
def test_known_and_expected_nodes_meet_the_share_whatever_the_labels(frauds, sound, share):
    graph, truth = rare_class(6000)
    session = started(graph, OK_FRAUD, shares={"fraud": share})
    for name, count in (("fraud", frauds), ("ok", sound)):
        session.reveal_many([row for row in truth.items() if row[1] == name][:count])
    assert total(session, "fraud") == pytest.approx(share * 6000, rel=0.1)
    assert session.calibrated


@pytest.mark.parametrize("history", [0, 1500])
def test_the_share_holds_while_a_queue_is_worked(history):
    graph, truth = rare_class(3000)
    session = started(graph, OK_FRAUD, shares={"fraud": 0.05})
    session.reveal_many(
        [*list(truth.items())[:history], *((str(i), "fraud") for i in range(0, 600, 20))]
    )
    for _ in range(5):
        for lease in session.claim("fraud", 15):
            session.reveal(lease.node, truth[lease.node])
        assert total(session, "fraud") == pytest.approx(150, rel=0.1)
    for saved in (None, session.snapshot()):
        assert (
            Session.resume(session.requested, session.journal, saved).scores() == session.scores()
        )


@pytest.mark.parametrize("given_shares", [{"c1": 0.1}, {"c0": 0.6, "c1": 0.3, "c2": 0.1}])
def test_shares_of_several_classes_hold_on_the_next_graph_too(given_shares, monkeypatch):
    monkeypatch.setattr(shares, "FIRST_SAMPLE", 50)
    session = started(GRAPH, CLASSES, shares=given_shares)
    session.reveal_many(ROWS[:200])
    session.move(GRAPH.extend(nodes=[f"new{i}" for i in range(600)]))
    for name, share in given_shares.items():
        assert total(session, name) == pytest.approx(share * 2400, rel=0.1)


def test_labels_past_the_share_leave_a_ranking_and_all_labels_no_fault():
    graph, rows = planted(100)
    session = started(graph, ["c0", "c1"], shares={"c1": 0.01})
    session.reveal_many(rows[:60])
    assert total(session, "c1") < sum(label == "c1" for _, label in rows[:60]) + 0.1
    assert dict(rows)[session.queue("c1", 1)[0].node] == "c1"
    session.play(rows[60:])
    assert session.scores() == []


@pytest.mark.parametrize(
    ("given_shares", "words"),
    [
        (0.02, "maps classes"),
        ({"frod": 0.02}, "'frod'"),
        ({"fraud": 2}, "For 2%, give 0.02"),
        ({"fraud": 0}, "above 0"),
        ({"fraud": "0.02"}, "finite number"),
        ({"fraud": 0.6, "ok": 0.4}, "nothing for the other"),
        ({"fraud": 0.2, "ok": 0.2, "spam": 0.2}, "add up to 1"),
    ],
)
def test_bad_shares_are_named(given_shares, words):
    with pytest.raises(InvalidInput, match=words):
        Session(GRAPH, classes=["ok", "fraud", "spam"], shares=given_shares)


@pytest.mark.parametrize("send", SENDS)
def test_replies_say_when_the_beliefs_are_not_calibrated(send):
    def says(session):
        node = session.queue(limit=1)[0].node
        replies = session.predict(node, peek=True), session.explain(node), *session.scores([node])
        (answer,) = {each.calibrated for each in replies}
        return answer

    session, truth = started(GRAPH, CLASSES), dict(ROWS)
    assert not says(session)
    session.reveal_many(ROWS[:150])
    assert says(session)
    listed = [row for row in ROWS[150:300] if row[1] == "c1"]
    send(session, listed)
    assert not says(session)
    for node, _ in listed:
        session.withdraw(node)
    assert says(session)
    for lease in session.claim("c2", 20):
        session.reveal(lease.node, truth[lease.node])
    session.move(GRAPH.extend([("0", "!")]))
    assert not says(session)
    assert not session.claim()[0].prediction.calibrated
    assert not Session.resume(session.requested, session.journal, session.snapshot()).calibrated
