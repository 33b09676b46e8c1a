"""Both learners start from the chances in `baseline`, and learn how far to trust them."""

import numpy as np
import pyarrow as pa
import pytest
from scipy import special
from sklearn.metrics import average_precision_score

from cutwise import Session
from cutwise.datasets import payments
from cutwise.replay import backtest
from tests.support import planted


def made_up(members, apart, inflated=0):
    """The chances of a model that sees each label through noise; if `apart` < 0, the wrong way."""
    seen = apart * (members - 0.5) + np.random.default_rng(0).standard_normal(len(members))
    return special.expit(abs(apart) * seen + special.logit(members.mean()) + inflated)


@pytest.fixture(scope="module")
def table():
    return payments(5000)


def played(table, **more):
    return backtest(
        table, ["card", "device"], "time", "label", "fraud", delay="14d", seed=0, **more
    )


@pytest.mark.parametrize("model", ["inflated", "rounded", "new"])
def test_a_backtest_ranks_as_well_as_a_strong_model(table, model):
    chances = made_up(np.array(table["label"].to_pylist()) == "fraud", 4, 4 * (model == "inflated"))
    if model == "rounded":
        chances = chances.round(2)
    if model == "new":  # the history has none of its chances but for one
        chances[1 : len(chances) // 2] = np.nan
    found = played(table.append_column("p", pa.array(chances, from_pandas=True)), baseline="p")
    assert found.average_precision >= found.compared["baseline"].average_precision - 0.01


def test_a_backtest_is_not_misled_by_a_wrong_model(table):
    chances = made_up(np.array(table["label"].to_pylist()) == "fraud", -2)
    found = played(table.append_column("p", pa.array(chances)), baseline="p")
    assert found.average_precision > 10 * found.compared["baseline"].average_precision


@pytest.mark.parametrize("history", [0, 100])
def test_on_a_graph_that_tells_nothing_the_scores_rank_as_the_model_does(history):
    graph, rows = planted(600)
    nodes, members = [node for node, _ in rows], np.random.default_rng(1).random(600) < 0.1
    chances = made_up(members, 3.5, inflated=2)
    graph = graph.with_attributes({"id": nodes, "p": chances})
    session = Session(graph, classes=["ok", "fraud"], baseline="p")
    session.reveal_many(zip(nodes, np.where(members[:history], "fraud", "ok"), strict=False))
    ours = [each.probabilities["fraud"] for each in session.scores(nodes[history:])]
    theirs = average_precision_score(members[history:], chances[history:])
    assert average_precision_score(members[history:], ours) >= theirs - 0.02
    assert session.explain(nodes[-1]).weights[0].name == "p"
