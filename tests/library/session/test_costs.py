"""The setting `costs`: answers, the queue, totals, and what is refused."""

import numpy as np
import pyarrow as pa
import pytest

from cutwise import Graph, InvalidInput, Session
from cutwise.datasets import payments
from cutwise.replay import backtest
from tests.support import planted

COSTS = {"fraud": "amount", "ok": 5}
LAYOUT = ["card", "device"], "time"


@pytest.fixture(scope="module")
def table():
    return payments(4000)


@pytest.fixture
def session(table):
    given = *LAYOUT, "id", "label", "label_time"
    return Session.from_records(table[:3000], *given, costs=COSTS, seed=0)


def cheapest(scores, amounts):
    chances = scores["p_fraud"].to_numpy()
    return np.where(chances * amounts > (1 - chances) * 5, "fraud", "ok").tolist()


def test_answers_have_the_least_expected_cost_and_the_report_adds_up_the_wrong_ones(
    session, table, tmp_path
):
    later = table[3000:]
    amounts, truth = later["amount"].to_numpy(), later["label"].to_pylist()
    first = session.add_records(later)
    answers = first["label"].to_pylist()
    assert answers == cheapest(first, amounts)
    assert answers != np.where(first["p_fraud"].to_numpy() > 0.5, "fraud", "ok").tolist()
    now = session.scores_table(first["node"].to_pylist())
    assert now["label"].to_pylist() == cheapest(now, amounts)
    assert [x.label for x in session.scores(now["node"].to_pylist())] == cheapest(now, amounts)

    ids = later["id"].to_pylist()
    session.reveal_many(zip(ids, truth, strict=True))
    wrong = np.array(answers) != truth
    total = np.where(np.array(truth) == "fraud", amounts, 5)[wrong].sum()
    assert session.regret().cost == pytest.approx(total)
    for row in np.flatnonzero(wrong)[:1].tolist():
        session.erase(ids[row])
    session.save(tmp_path / "file")
    again = Session.load(tmp_path / "file")
    assert (again.settings.costs, again.regret().cost) == (COSTS, pytest.approx(total))


def test_the_queue_for_a_class_is_in_the_order_of_the_cost_that_it_would_save(session, table):
    session.add_records(table[3000:])
    amounts = dict(zip(table["id"].to_pylist(), table["amount"].to_pylist(), strict=True))
    saved = {x.node: x.probabilities["fraud"] * amounts[x.node] for x in session.scores()}
    best = sorted(saved, key=saved.get, reverse=True)
    assert [each.node for each in session.queue("fraud", 20)] == best[:20]
    assert session.claim("fraud")[0].node == best[0]


def test_on_a_graph_the_queue_follows_the_amounts_also_of_nodes_that_came_later():
    graph, rows = planted(300)
    amounts = {node: {"amount": 1e9 if node == rows[-1][0] else 1.0} for node, _ in rows}
    session = Session(graph.with_attributes(amounts), classes=["c0", "c1"], costs={"c1": "amount"})
    session.reveal_many(rows[:15])
    assert session.queue("c1", 1)[0].node == rows[-1][0]
    session.add([(rows[0][0], "new")], attributes={"new": {"amount": 1e15}})
    assert session.queue("c1", 1)[0].node == "new"


def test_a_negative_amount_costs_its_size_and_a_missing_one_the_median():
    amounts = {0: {"amount": -30.0}, 1: {"amount": 0.0}, 2: {"amount": 8.0}, 3: {"amount": None}}
    graph = Graph.from_edges([(0, 1), (1, 2), (2, 3)]).with_attributes(amounts)
    session = Session(graph, classes=["ok", "fraud"], costs={"fraud": "amount"}, solver="native")
    made = session.play((node, "ok") for node in range(4))
    assert [each.costs for each in made] == [[1, 30], [1, 0], [1, 8], [1, 8]]
    session.add_class("other")
    session.reveal(0, "other", replace=True)
    assert session.regret().cost == sum(each.label != "ok" for each in made[1:]) + 1


def test_a_backtest_gives_the_total_and_costs_lower_it(table):
    given = table, *LAYOUT, "label", "fraud"
    found = backtest(*given, label_time="label_time", costs=COSTS, seed=0)
    amounts = table["amount"].to_numpy()[found.history :]
    fraud = np.array(table["label"].to_pylist()[found.history :]) == "fraud"
    likeliest = found.scores["p_fraud"].to_numpy() > 0.5
    assert found.cost_of_misses == pytest.approx(amounts[fraud].sum())
    assert found.cost < np.where(fraud, amounts, 5)[likeliest != fraud].sum()
    assert found.compared["own_columns"].cost > 0
    assert f"cost {found.cost:,.0f}, against" in found.conclusion


@pytest.mark.parametrize(
    ("costs", "words"),
    [
        ([5, 1], "maps classes to numbers"),
        ({"frau": 5}, "names 'frau', but takes each of 'ok', 'fraud'"),
        ({"ok": -1}, "are from 0 to"),
        ({"ok": float("nan")}, "finite number"),
        ({"ok": True}, "finite number"),
        ({"ok": "price"}, "no such attribute"),
        ({"ok": "shop"}, "'shop' is a category column"),
    ],
)
def test_other_costs_are_refused(costs, words):
    shops = pa.table({"id": ["0", "1"], "shop": ["a", "b"]})
    graph = Graph.from_edges([(0, 1)]).with_attributes(shops, kinds={"shop": "category"})
    with pytest.raises(InvalidInput, match=words) as refused:
        Session(graph, classes=["ok", "fraud"], costs=costs)
    assert "costs" in refused.value.options


def test_the_published_rule_takes_no_costs():
    with pytest.raises(InvalidInput, match="`costs` needs the `rule` guarded"):
        Session(Graph.from_edges([(0, 1)]), rule="paper", costs={"1": 2})
