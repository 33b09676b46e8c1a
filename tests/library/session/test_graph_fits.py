"""Fits beside the commands, on a live graph with attributes and times."""

import copy
from unittest.mock import Mock

import numpy as np
import pytest

from cutwise import Graph, Session
from cutwise.learner import fits
from cutwise.learner.models.ensemble import Ensemble
from cutwise.learner.models.timing import TimingModel
from cutwise.learner.training.trainer import Trainer
from cutwise.log.events import Refit
from cutwise.session import window
from tests.library.session.test_fits import Store, again, finish, steps

RNG = np.random.default_rng(0)
SIZE, FIRST = 800, 600
TRUTH = RNG.integers(2, size=SIZE)
AMOUNTS = (RNG.normal(size=SIZE) + 2 * TRUTH).tolist()


def arrivals(first, stop):
    """Each node comes with three edges to earlier ones, mostly of its own class."""
    rng, edges = np.random.default_rng(first), []
    for node in range(first, stop):
        odds = np.where(TRUTH[:node] == TRUTH[node], 4, 1)
        others = set(rng.choice(node, 3, p=odds / odds.sum()).tolist())
        edges += [(f"n{node}", f"n{other}") for other in sorted(others)]
    return edges, {f"n{node}": {"amount": AMOUNTS[node]} for node in range(first, stop)}


def arrive(session, first, stop):
    session.add(*arrivals(first, stop), time=first)
    return session.predict_many([f"n{node}" for node in range(first, stop)])


def labels(first, stop):
    return [(f"n{node}", "ab"[TRUTH[node]]) for node in range(first, stop)]


@pytest.fixture(autouse=True)
def made(monkeypatch):
    """The batch models that were fitted."""
    found = []
    monkeypatch.setattr(fits, "_SLOW_FROM", 0)
    for kind in Ensemble, TimingModel:
        fit = kind.__init__
        monkeypatch.setattr(kind, "__init__", lambda *x, f=fit: found.append(x[0]) or f(*x))
    return found


def deferring(store, known=220, **settings):
    graph = Graph.from_edges([("n0", "n1")]).with_attributes({"n0": {"amount": 0.5}})
    first = Session(graph, classes=["a", "b"], seed=0, solve="when-needed", **settings)
    session = Session.resume(first.requested, first.journal, store=store)
    edges, values = arrivals(2, FIRST)
    session.add(edges, values, time=list(range(-len(edges), 0)))
    session.reveal_many(labels(0, known))
    session.scores(["n599"])
    assert session.fits.step(beside=True) is None
    return session


def test_no_command_fits_and_restarts_agree_at_every_step(made):
    session = deferring(store := Store())

    def check(*snapshots):
        scores = session.scores_table()
        for snapshot in snapshots:
            assert again(session, snapshot, store).scores_table() == scores

    made.clear()
    session.predict_many(node for node, _ in labels(220, 330))
    session.reveal_many(labels(220, 330))
    arrive(session, 600, 605)
    begun = session.fits.step(beside=True)
    arrive(session, 605, 640)  # more at once than a session that waits would follow
    session.reveal_many(labels(330, 350))
    session.reveal("n605", "a")
    during = session.snapshot()
    arrive(session, 640, 645)
    session.reveal("n605", "b", replace=True)
    check(during)
    assert not made

    data = begun.job.run()
    store[begun.job.key] = data
    made.clear()
    prepare = session.fits.preparation(begun, data)
    arrive(session, 645, 650)
    prepared = prepare()
    session.reveal("n646", "a")
    arrive(session, 650, 655)
    before = session.scores_table()
    assert session.fits.take_over(begun, prepared)
    assert session.scores_table() != before
    arrive(session, 655, 660)
    session.reveal("n656", "b")
    check(None, during, session.snapshot())
    assert not made

    store.clear()  # as in an exported session
    check(None)
    assert {type(each) for each in made} == {Ensemble, TimingModel}
    assert list(store) == [begun.job.key]
    right = [b.label == "ab"[TRUTH[int(b.node[1:])]] for b in session.scores()]
    assert np.mean(right) > 0.85


def test_a_growing_graph_gets_new_features_before_the_room_runs_out(made):
    session = deferring(Store(), 40)
    made.clear()
    arrive(session, 600, 630)
    assert not session.fits.is_needed(beside=True)
    arrive(session, 630, 740)
    assert not made
    assert finish(session, session.fits.step(beside=True))
    made.clear()
    arrive(session, 740, 800)
    assert not made
    assert session.scores_table() == again(session).scores_table()


@pytest.mark.parametrize(
    "change",
    [
        lambda session: session.reveal_many(labels(60, 130)),
        lambda session: session.add(nodes=range(800)),
        lambda session: session.erase("n50"),
    ],
    ids=["most labels are new", "no room", "an erasure"],
)
def test_it_gives_a_fit_up_and_waits(change, made):
    session = deferring(Store(), 40)
    session.reveal_many(labels(40, 60))
    session.scores(["n599"])
    begun = session.fits.step(beside=True)
    made.clear()
    change(session)
    assert session.fits.preparation(begun, b"") is None
    scores = session.scores_table()
    assert made
    assert scores == again(session).scores_table()


def test_steps_out_of_order_in_a_log_change_nothing():
    session = deferring(Store(), 40)
    session.fits.step(beside=False)
    plain = Session.resume(session.requested, copy.deepcopy(session.journal))
    for step, node in ("take over", "n40"), ("begin", "n41"), ("take over", "n42"):
        session._core.commit([Refit(number=session.log_length, time=0, step=step)])
        for each in session, plain:
            each.reveal(node, "a")
    assert session.scores_table() == plain.scores_table()


def test_a_withdrawn_label_leaves_the_trees_at_once(made):
    session = deferring(Store(), 40)
    arrive(session, 600, 601)
    made.clear()
    session.withdraw("n7")
    session.scores(["n7"])
    assert len(made) == 1
    assert steps(session) == [("defer", None)]


def sliding(store):
    session = deferring(store, 150, window=1600)
    session.add([("gone", "n0"), ("back", "n1")], {"back": {"amount": 5.0}}, time=-1500)
    for node in range(600, 620):
        session.add(*arrivals(node, node + 1), time=50 * (node - 599))
        if session.live.garbage > 1500:
            break
    session.scores(["n599"])
    return session


def folded(store):
    """A session whose graph has just been folded, which some unlabelled nodes have left."""
    (session := sliding(store)).slide()
    assert "gone" not in session.live
    return session


def test_the_old_models_answer_after_a_fold_until_a_fit_takes_over(made):
    session, snapshots = folded(store := Store()), []
    made.clear()

    def check():
        snapshots.append(session.snapshot())
        scores = session.scores_table()
        for snapshot in snapshots:
            assert again(session, snapshot, store).scores_table() == scores
        assert not made
        assert again(session, None, store).scores_table() == scores
        made.clear()

    check()
    right = [b.label == "ab"[TRUTH[int(b.node[1:])]] for b in session.scores()]
    assert np.mean(right) > 0.8
    begun = session.fits.step(beside=True)
    session.add([("back", "n500"), ("new", "back")], {"new": {"amount": 4.0}}, time=700)
    assert session.predict("new").label == "b"
    assert session.explain("new").weights[0].name == "amount"
    session.reveal("new", "a")
    session.reveal("new", "b", replace=True)
    session.remove([("back", "n500")])
    assert len(session.claim(count=3)) == 3
    check()
    store[begun.job.key] = data = begun.job.run()
    before = session.scores_table()
    assert session.fits.take_over(begun, session.fits.preparation(begun, data)())
    made.clear()
    assert session.scores_table() != before
    check()
    assert not session.fits.is_needed(beside=True)


def test_a_node_that_comes_back_after_a_fold_has_lost_its_attributes():
    plain, emptied = folded(Store()), folded(Store())
    plain.add([("back", "n500")])
    emptied.add([("back", "n500")], {"back": {"amount": None}})
    assert plain.scores(["back"]) == emptied.scores(["back"])


def test_ctrl_c_while_the_old_models_learn_loses_nothing(monkeypatch):
    session = folded(Store())
    session.predict("n500")
    session.reveal("n500", "a")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(Trainer, "apply", Mock(side_effect=KeyboardInterrupt))
        session.predict("n501")
    assert session.scores_table() == again(session).scores_table()


def test_a_negative_edge_counts_after_a_fold_has_split_a_stored_sum():
    rows = [(i, i + 1, 1, 9 * (i % 4 == 0)) for i in range(800)] + [(0, 9, 3, 9), (0, 9, -1, 9)]
    edges = dict(zip(["source", "target", "weight", "time"], zip(*rows, strict=True), strict=True))
    graph = Graph.from_edges(edges, time="time", duplicates="sum")
    session = Session(graph, classes=["a", "b"], seed=0, solve="when-needed", window=10)
    session.reveal_many([(node, "ab"[node // 40 % 2]) for node in range(0, 800, 20)])
    session.fits.step(beside=True)
    session.add([(1, 3)], time=11)
    session.slide()
    assert session.live.folded
    session.add([("enemy", 0, -5.0)], time=11)
    assert session.predict("enemy").label == "b"


def test_a_fold_changes_no_answer_while_fits_are_deferred(monkeypatch):
    session = folded(Store())
    monkeypatch.setattr(window, "fold_of_edges", lambda core, named: None)
    twin = sliding(Store())
    assert not twin.live.folded
    nodes = [f"m{i}" for i in range(20)]
    for each in session, twin:
        edges = [(node, f"n{500 + i}") for i, node in enumerate(nodes)]
        each.add(edges, {node: {"amount": i / 8} for i, node in enumerate(nodes)}, time=700)
        each.remove([("m0", "n500")])
        each.play([(node, "ab"[i % 2]) for i, node in enumerate(nodes[:10])])
    found = ([b.probabilities["b"] for b in each.scores(nodes[10:])] for each in (session, twin))
    assert next(found) == pytest.approx(next(found), abs=1e-9)


@pytest.mark.parametrize(
    "change",
    [
        lambda session: session.fits.step(beside=False),
        lambda session: session.add(nodes=range(900)),
        lambda session: session.add(attributes={"n500": {"age": 3}}),
        lambda session: session.reveal_many({b.node: "a" for b in session.scores()[:200]}),
        lambda session: session.erase("n500"),
        lambda session: session._core.commit([window._fold(session._core, [], None)]),
    ],
    ids=["fits wait", "no room", "a column", "most labels are new", "an erasure", "another fold"],
)
def test_the_models_from_before_a_fold_are_given_up(change, made):
    session = folded(Store())
    made.clear()
    change(session)
    scores = session.scores_table()
    assert made
    assert session._core.learner._predecessor is None
    assert scores == again(session).scores_table()


@pytest.mark.parametrize("seed", range(2))
def test_restarts_agree_whatever_comes_between_folds_and_fits(seed, monkeypatch):
    monkeypatch.setattr(window, "paying_rows", lambda labels: 0)
    rng, store, kinds = np.random.default_rng(seed), Store(), ["pays", "knows"]
    graph = Graph.from_edges([(0, 1, 1, "pays"), (1, 2, 1, "knows")], directed=seed % 2)
    graph = graph.with_attributes({0: {"amount": 0.5}})
    first = Session(graph, classes=["a", "b"], seed=0, solve="when-needed", window=12)
    session = Session.resume(first.requested, first.journal, store=store)
    begun, snapshot, answered_across = None, None, 0
    for now in range(40):
        ends = (rng.integers(100, size=(30, 2)) + 5 * now).tolist()
        edges = [(u, v, 1, kinds[(u + v) % 2]) for u, v in ends]
        session.add(edges, {u: {"amount": u % 2 + rng.normal()} for u, _ in ends}, time=now)
        for node in {u for u, _ in ends[:6]}.difference(map(int, session.labels())):
            session.predict(node)
            session.reveal(node, "ab"[node % 2])
        labelled, chance = rng.choice(list(session.labels())), rng.random()
        if chance < 0.1:
            session.withdraw(labelled)
        elif chance < 0.2:
            session.reveal(labelled, "a", replace=True)
        elif chance < 0.3:
            session.remove([ends[0]])
        elif chance < 0.5:
            session.reveal(session.claim()[0].node, "b")
        elif chance < 0.7 and begun and session.fits.preparation(begun, b""):
            finish(session, begun)
        begun = session.fits.step(beside=True)
        if session._core.learner._predecessor:
            answered_across += 1
            assert again(session, snapshot, store).scores_table() == session.scores_table()
            snapshot = session.snapshot()
    assert answered_across > 5
    assert again(session, None, store).scores_table() == session.scores_table()
