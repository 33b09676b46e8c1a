"""The checks that every rule must pass."""

from concurrent.futures import ThreadPoolExecutor

import msgspec
import numpy as np
import pytest

from cutwise import Conflict, Graph, Programs, Session, SolveFailed
from tests.support import planted

GRAPH, ROWS = planted(40, degree=4)
ROWS3 = [(node, f"c{int(node) % 3}") for node, _ in ROWS]


@pytest.fixture(
    params=[
        {"rule": "paper"},
        {"rule": "minimax", "solver": "native"},
        {"rule": "experts"},
        {"rule": "experts", "classes": ["c0", "c1", "c2"]},
        {"rule": "guarded", "solver": "native"},
        {"rule": "guarded", "solve": "when-needed"},
        {"rule": "guarded", "classes": ["c0", "c1", "c2"]},
    ],
    ids=lambda settings: "-".join(map(str, settings.values())),
)
def case(request):
    settings = {"classes": ["c0", "c1"], "seed": 7, **request.param}
    return settings, ROWS if len(settings["classes"]) == 2 else ROWS3


def play(session, rows):
    made = []
    for node, label in rows:
        made.append(session.predict(node))
        session.reveal(node, label)
    return made


def test_distributions_are_valid_and_the_books_add_up(case):
    settings, rows = case
    session = Session(GRAPH, **settings)
    made = play(session, rows)
    for each in made:
        for distribution in (each.strategy, each.probabilities):
            assert list(distribution) == settings["classes"]
            assert min(distribution.values()) >= 0
            assert sum(distribution.values()) == pytest.approx(1)
        assert each.strategy[each.label] > 0
        assert each.q == (each.strategy["c1"] if len(settings["classes"]) == 2 else None)
        assert settings["rule"] == "guarded" or each.probabilities == each.strategy
    report = session.regret()
    answers = list(zip(made, (label for _, label in rows), strict=True))
    assert report.rounds == report.labels == 40
    assert report.mistakes == sum(each.label != label for each, label in answers)
    assert report.expected_mistakes == pytest.approx(sum(1 - m.strategy[y] for m, y in answers))
    assert report.regret == report.expected_mistakes - report.comparator_loss


def test_answers_repeat_and_looking_changes_none(case):
    settings, rows = case
    expected = play(Session(GRAPH, **settings), rows[:12])
    session = Session(GRAPH, **settings)
    for (node, label), answer in zip(rows, expected, strict=False):
        peeked = session.predict(node, peek=True)
        session.predict(rows[-1][0], peek=True, programs=True)
        session.queue(), session.explain(node), session.regret()
        assert (peeked.id, peeked.label, peeked.strategy) == (None, None, answer.strategy)
        assert session.predict(node) == session.predict(node) == answer
        session.reveal(node, label)


@pytest.mark.parametrize("saved", ["log", "snapshot", "damaged snapshot"])
def test_a_reloaded_session_goes_on_as_an_unbroken_one(case, saved):
    settings, rows = case
    whole, broken = Session(GRAPH, **settings), Session(GRAPH, **settings)
    for session in (whole, broken):
        session.reveal_many(rows[:20])
        play(session, rows[20:24])
        session.withdraw(rows[21][0])
        session.predict(rows[24][0])
        data = session.snapshot()
        session.move(GRAPH.extend([("0", "new")]))
        session.predict(rows[25][0])
    data = {"log": None, "snapshot": data, "damaged snapshot": data[:500] + b"!" + data[501:]}
    broken = Session.resume(broken.requested, broken.journal, data[saved])
    assert broken.reveal(*rows[24]) == whole.reveal(*rows[24])
    assert play(broken, rows[25:30]) == play(whole, rows[25:30])
    assert broken.regret() == whole.regret()


def test_later_labels_change_no_earlier_prediction(case):
    settings, rows = case
    other = rows[:24] + [(node, "c0" if label == "c1" else "c1") for node, label in rows[24:30]]
    first, second = (play(Session(GRAPH, **settings), each) for each in (rows[:30], other))
    assert first[:25] == second[:25]
    assert first[25:] != second[25:]


@pytest.mark.parametrize("solver", ["cvxpy", "native"])
def test_eight_sessions_at_once_give_their_serial_results(solver):
    def run(seed):
        session = Session(GRAPH, classes=["c0", "c1"], rule="minimax", solver=solver, seed=seed)
        return play(session, ROWS[:8]), session.regret()

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(run, range(8))) == [run(seed) for seed in range(8)]


def test_renamed_classes_and_reordered_edges_leave_the_probabilities():
    pairs = GRAPH.pairs()
    names = GRAPH.nodes
    edges = [(names[v], names[u], w) for u, v, w in zip(*vars(pairs).values(), strict=True)]
    turned = Graph.from_edges(edges[::-1], nodes=names)
    renamed = {"c0": 0, "c1": -1, "c2": "épicéa bleu"}
    first = play(Session(GRAPH, classes=list(renamed)), ROWS3)
    second = play(
        Session(turned, classes=list(renamed.values())[::-1]),
        [(node, renamed[label]) for node, label in ROWS3],
    )
    for one, other in zip(first, second, strict=True):
        found = [other.probabilities[str(name)] for name in renamed.values()]
        assert found == pytest.approx(list(one.probabilities.values()), abs=1e-6)


def test_labels_are_drawn_from_the_strategy():
    graph = Graph.from_edges([("a", "b")], nodes=["c"])
    drawn = []
    for seed in range(400):
        session = Session(graph, classes=["x", "y", "z"], rule="experts", seed=seed - 200)
        drawn.append(session.predict("c").label)
    assert np.unique(drawn, return_counts=True)[1] / 400 == pytest.approx([1 / 3] * 3, abs=0.07)


def timeless(session):
    return [msgspec.structs.replace(event, time=0) for event in session.events()]


@pytest.mark.parametrize("hostile", [False, True])
def test_playing_many_rounds_at_once_logs_what_single_calls_do(case, hostile, monkeypatch):
    monkeypatch.setattr("cutwise.session.advice.BLOCK", 16)
    settings, rows = case
    single, many = Session(GRAPH, **settings), Session(GRAPH, **settings)
    for session in (single, many):
        session.predict_many([rows[0][0], rows[30][0]])
    played = []
    for node, label in rows:
        beliefs = single.predict(node).probabilities
        played.append((node, min(beliefs, key=beliefs.get) if hostile else label))
        single.reveal(*played[-1])
    assert [made.node for made in many.play(played)] == [node for node, _ in rows]
    assert timeless(many) == timeless(single)
    assert many.regret() == single.regret()


def test_a_failure_among_many_rounds_leaves_the_earlier_ones_and_nothing_of_the_later(monkeypatch):
    broken, twin = (Session(GRAPH, classes=["c0", "c1"], seed=1) for _ in range(2))
    solve = Programs.pair

    def pair(self, x, node):
        if node == ROWS[5][0]:
            raise SolveFailed("no")
        return solve(self, x, node)

    monkeypatch.setattr(Programs, "pair", pair)
    with pytest.raises(SolveFailed):
        broken.play(ROWS)
    with pytest.raises(Conflict, match="only once"):
        broken.play([ROWS[6], ROWS[6]])
    play(twin, ROWS[:5])
    assert timeless(broken) == timeless(twin)
    assert broken.scores() == twin.scores()
