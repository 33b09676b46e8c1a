"""The closed loop of claims and verdicts: `python -m benchmarks.claims [PART ...]`."""

import csv
from collections import defaultdict
from collections.abc import Callable
from time import process_time
from typing import NamedTuple

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from threadpoolctl import threadpool_limits

from benchmarks.common import heading, load, row, run_parts
from benchmarks.datasets import DATA
from benchmarks.plots import dot_plot
from cutwise import Graph, Session
from cutwise.readers import read_labels
from cutwise.replay.vote import NeighbourVote

SOUGHT = {"yelp": "spammer", "tolokers": "banned"}
CLAIMS, BATCH, DRAWS = 10, 50, 5
BUDGETS = {50: 10, 200: 50, 1000: 200}  # and the size of a claim


class Case(NamedTuple):
    """`truth` is 1 for the class that is sought, 0 for the rest, and -1 without a label."""

    graph: Graph
    truth: np.ndarray
    histories: dict[str, list[np.ndarray]]
    where: dict | None = None


def public(name: str) -> Case:
    folder = DATA / "attributed" / name
    graph = Graph.read(folder / "edges.csv.gz", attributes=folder / "attributes.csv.gz")
    truth, drawn = np.full(len(graph), -1), defaultdict(lambda: defaultdict(list))
    for node, label in read_labels(folder / "labels.csv", graph).rows:
        truth[graph.index(node)] = label == SOUGHT[name]
    with open(folder / "histories.csv", newline="") as file:
        for each in csv.DictReader(file):
            drawn[each["history"]][each["draw"]].append(graph.index(each["node"]))
    histories = {
        kind: [np.array(nodes) for nodes in draws.values()] for kind, draws in drawn.items()
    }
    return Case(graph, truth, histories, {"kind": "account"} if name == "yelp" else None)


def ours(case: Case, history: np.ndarray) -> tuple[int, float, list[float]]:
    """The number found, the number believed, and the CPU seconds of each claim."""
    graph, truth = case.graph, case.truth
    session = Session(graph, classes=[0, 1], where=case.where, seed=0)
    session.reveal_many([(graph.nodes[node], truth[node]) for node in history])
    found, believed, waits = 0, 0.0, []
    for _ in range(CLAIMS):
        began = process_time()
        leases = session.claim(1, BATCH)
        waits.append(process_time() - began)
        for lease in leases:
            label = truth[graph.index(lease.node)]
            session.reveal(lease.node, label)
            found, believed = found + label, believed + lease.prediction.probabilities["1"]
    return found, believed, waits


def peers(case: Case) -> dict[str, Callable[[np.ndarray], np.ndarray]]:
    """Each gives every node's score from the known labels, which are -1 elsewhere."""
    graph, rng = case.graph, np.random.default_rng(0)
    votes, ties = NeighbourVote(graph, case.truth < 0), graph.adjacency()
    numbers = [c.values for c in graph.attributes.values() if c.kind in ("number", "flag")]

    def vote(labels: np.ndarray) -> np.ndarray:
        return votes.shares(labels, 2)[:, 1]

    def pagerank(labels: np.ndarray) -> np.ndarray:
        mass = start = (labels == 1) * 1.0
        for _ in range(30):
            mass = 0.15 * start + 0.85 * ties @ (mass / np.maximum(graph.degrees, 1))
        return mass

    def trees(labels: np.ndarray) -> np.ndarray:
        # By way of a business, a node gets its own label back, which must not reach the trees.
        known, folds = np.flatnonzero(labels >= 0), rng.integers(5, size=len(labels))
        voted = vote(labels)
        for fold in range(5):
            left_out = (labels >= 0) & (folds == fold)
            voted[left_out] = vote(np.where(left_out, -1, labels))[left_out]
        if (labels == 0).sum() < 100:
            known = np.union1d(known, rng.choice(np.flatnonzero(case.truth >= 0), 400))
        x = np.column_stack([*numbers, voted, graph.degrees])
        model = HistGradientBoostingClassifier(max_iter=60, max_leaf_nodes=8, random_state=0)
        with threadpool_limits(1):
            return model.fit(x[known], labels[known] == 1).decision_function(x)

    return {"vote": vote, "PageRank": pagerank, "trees": trees}


def theirs(case: Case, history: np.ndarray, scores: Callable[[np.ndarray], np.ndarray]) -> int:
    labels, rng = np.full(len(case.truth), -1), np.random.default_rng(0)
    labels[history] = case.truth[history]
    for _ in range(CLAIMS):
        # Ties fall at random, since yelp's ids give the class away.
        left = rng.permutation(np.flatnonzero((case.truth >= 0) & (labels < 0)))
        picks = left[np.argsort(-scores(labels)[left], kind="stable")[:BATCH]]
        labels[picks] = case.truth[picks]
    return int((labels == 1).sum() - case.truth[history].sum())


def fraud() -> None:
    methods = "at random", "vote", "PageRank", "trees", "Cutwise"
    heading("graph", "history", *methods, "over the best peer", "belief less rate", "a claim, s")
    ratios, table, reviews = [], {}, CLAIMS * BATCH
    for name in SOUGHT:
        case = public(name)
        for kind, draws in case.histories.items():
            found, believed, waits = map(
                np.array, zip(*(ours(case, h) for h in draws), strict=True)
            )
            others = [
                np.mean([theirs(case, h, peer) for h in draws]) for peer in peers(case).values()
            ]
            ratios.append(found.mean() / max(others))
            chance = reviews * case.truth[case.truth >= 0].mean()
            figures = table[f"{name}, {kind}"] = chance, *others, found.mean()
            row(
                *(name, kind, *(f"{x:.0f}" for x in figures), f"{ratios[-1]:.2f}"),
                *(f"{(believed - found).mean() / reviews:+.3f}", f"{np.median(waits):.2f}"),
            )
    row("mean", *[""] * 6, f"{np.mean(ratios):.2f}", "", "")
    dot_plot("queue", f"members found in {reviews} reviews", methods, table)


def learning() -> None:
    heading(
        "graph",
        *(f"{budget:,} labels: {way}" for budget in BUDGETS for way in ("random", "claimed")),
    )
    gains = []
    for name in ("cora", "pubmed", "facebook-pages"):
        graph, rows, classes = load(name)
        truth, figures = dict(rows), []
        for budget, batch in BUDGETS.items():
            at_random = []
            for draw in range(DRAWS):
                session = Session(graph, classes=classes)
                chosen = np.random.default_rng(draw).permutation(len(rows))[:budget]
                session.reveal_many([rows[i] for i in chosen])
                at_random.append(accuracy(session, truth))
            session = Session(graph, classes=classes)
            for _ in range(budget // batch):
                for lease in session.claim(count=batch):
                    session.reveal(lease.node, truth[lease.node])
            figures += [np.mean(at_random), accuracy(session, truth)]
            gains.append(figures[-1] - figures[-2])
        row(name, *(f"{x:.3f}" for x in figures))
    print(f"\nThe mean gain is {100 * np.mean(gains):.1f} points.")


def accuracy(session: Session, truth: dict[str, str]) -> float:
    return 1 - sum(each.label != truth[each.node] for each in session.scores()) / len(truth)


if __name__ == "__main__":
    run_parts({"fraud": fraud, "learning": learning})
