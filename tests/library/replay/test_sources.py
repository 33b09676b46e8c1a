"""What the edges and the attributes are each worth, and columns that give the label away."""

import numpy as np
import pytest
from scipy import sparse

from cutwise import Graph, Session
from cutwise.replay import replay
from cutwise.replay.leakage import leaking_columns
from tests.support import planted


def session(graph, rule="guarded"):
    return Session(graph, classes=["c0", "c1"], rule=rule, solve="when-needed", seed=1)


@pytest.mark.parametrize("rule", ["guarded", "experts"])
def test_each_source_scores_as_a_session_on_it_alone(rule):
    plain, rows = planted(120)
    ages = np.random.default_rng(0).normal(size=120) + np.arange(120) % 2
    graph = plain.with_attributes({"node": range(120), "age": ages})

    def played(graph, rule="guarded", **options):
        started = session(graph, rule)
        started.reveal_many(rows[:20])
        return replay(started, rows[20:], **options)

    sources = played(graph, rule, compare=True).sources
    parts = {"graph": plain, "attributes": graph.only(edges=False), "both": graph}
    for name, part in parts.items():
        alone = played(part).evaluation
        assert sources[name].log_loss == pytest.approx(alone.log_loss)
        assert sources[name].average_precision["c1"] == alone.by_class["c1"].average_precision
    assert sources["graph"].accuracy > sources["attributes"].accuracy
    assert played(plain, compare=True).sources is None


def test_a_giveaway_is_named():
    plain, rows = planted(60)
    graph = plain.with_attributes({"node": range(60), "closed": np.arange(60) % 2})
    found = replay(session(graph), rows).evaluation
    assert found.giveaways == {"closed": ["c0", "c1"]}
    assert "The column 'closed' gives the label away" in found.findings[0]


@pytest.mark.parametrize(("n", "share"), [(200, 0.5), (10_000, 0.01)])
def test_giveaways_of_every_kind_and_no_others(n, share):
    rng = np.random.default_rng(0)
    fraud, noise = rng.random(n) < share, rng.normal(size=n)
    leaks = {
        "score": fraud * 10 + noise,
        "trust": noise - fraud * 10,
        "refund": np.where(fraud, noise, np.nan),
        "status": np.where(fraud, rng.choice(["banned", "closed"], n), rng.choice(["a", "b"], n)),
        "note": [f"case {i} is {'Fraud.' if bad else 'open'}" for i, bad in enumerate(fraud)],
        "tags": [[f"t{i % 9}", *["bad"] * int(bad)] for i, bad in enumerate(fraud)],
        "dense": np.column_stack([noise, fraud]),
        "sparse": sparse.csr_array(np.column_stack([noise, fraud])),
    }
    honest = {
        "noise": noise,
        "useful": fraud * 2 + noise,
        "device": [f"d{i}" for i in rng.integers(n, size=n)],
        "name": [f"Person {i}" for i in range(n)],
    }
    graph = Graph.from_edges([], range(n)).with_attributes(leaks | honest, nodes=range(n))
    nodes = np.array([graph.index(node) for node in range(n)])
    found = leaking_columns(graph.attributes, nodes, fraud.astype(int), ("ok", "fraud"))
    assert (
        {name for name, classes in found.items() if "fraud" in classes} == set(found) == set(leaks)
    )
    assert not leaking_columns(graph.attributes, nodes[:8], fraud[:8].astype(int), ("ok", "fraud"))
