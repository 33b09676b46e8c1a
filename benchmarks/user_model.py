"""Sessions whose `baseline` holds a model's chances, be that model strong, weak or wrong."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import special
from sklearn.metrics import average_precision_score

from benchmarks import records
from benchmarks.common import heading, load, row, run_parts
from cutwise import Session
from cutwise.replay import one_against_rest

TABLES = ("rings", "auction-cars", "wiki-edits")
GRAPHS = ("cora", "citeseer", "facebook-pages")
# How far apart the two classes' scores are, in deviations, and an error in the level's log odds.
MODELS = {
    "strong": (3.5, 0),
    "strong, but inflated": (3.5, 4),
    "middling": (2.2, 0),
    "weak": (0.8, 0),
    "wrong": (-2, 0),
}


def chances(members: np.ndarray, model: str) -> np.ndarray:
    """A made-up model that sees each label through Gaussian noise."""
    apart, error = MODELS[model]
    seen = apart * (members - 0.5) + np.random.default_rng(0).standard_normal(len(members))
    return special.expit(abs(apart) * seen + special.logit(members.mean()) + error)


def tables() -> None:
    """Backtests on the first 20,000 rows of each."""
    heading("table", "model", "its average precision", "Cutwise's")
    for name in TABLES:
        table, task = records.load(name)
        table = table[:20_000]
        members = np.asarray(pc.equal(table["label"], task["positive"]))
        for model in MODELS:
            given = table.append_column("score", pa.array(chances(members, model)))
            found = records.played(given, task, baseline="score")
            figures = found.compared["baseline"].average_precision, found.average_precision
            row(name, model, *(f"{x:.3f}" for x in figures))


def graphs() -> None:
    """The rarest class against the rest: 500 rounds, and the scores after 200 labels of history."""
    heading(
        *("graph", "model", "its average precision", "Cutwise's", "log loss above it"),
        *("after a history: its", "Cutwise's"),
    )
    for name in GRAPHS:
        graph, rows, classes = load(name)
        rows, classes = one_against_rest(rows, min(classes, key=[x for _, x in rows].count))
        nodes, members = [x for x, _ in rows], np.array([x == classes[1] for _, x in rows])
        for model in MODELS:
            given = chances(members, model)
            known = graph.with_attributes(pa.table({"id": nodes, "score": given}))
            settings = {"classes": classes, "baseline": "score", "solve": "when-needed", "seed": 0}
            session, other = Session(known, **settings), Session(known, **settings)
            ours = [made.probabilities[1] for made in session.play(rows[:500])]
            outer = session.regret().baselines
            other.reveal_many(rows[:200])
            later = [each.probabilities[classes[1]] for each in other.scores(nodes[200:])]
            figures = [average_precision_score(members[:500], x) for x in (given[:500], ours)]
            figures.append(outer.log_loss - outer.baseline_log_loss)
            figures += [average_precision_score(members[200:], x) for x in (given[200:], later)]
            row(name, model, *(f"{x:.3f}" for x in figures))


if __name__ == "__main__":
    run_parts({"tables": tables, "graphs": graphs})
