"""Attributes, directions and relations: `python -m benchmarks.attributes [PART ...]`."""

import resource
from pathlib import Path
from time import perf_counter, process_time
from typing import NamedTuple

import numpy as np
from sklearn.metrics import average_precision_score, roc_auc_score

from benchmarks import attribute_peers
from benchmarks.common import Rows, heading, row, run_parts
from benchmarks.datasets import DATA
from benchmarks.learner import generated
from cutwise import Graph, Session
from cutwise.readers import read_labels
from tests.telling import by_cycle, by_direction, by_relation

GRAPHS = (
    *("cora", "citeseer", "amazon-photo", "facebook-pages"),
    *("twitch-engb", "squirrel", "tolokers", "minesweeper"),
)
SOUGHT = {"tolokers": "banned", "minesweeper": "mine"}  # these are judged by their ranking
HISTORY = {"tolokers": 0.5, "minesweeper": 0.5, "squirrel": 0.5, "amazon-photo": 0.6}
PLOT = Path(__file__).parents[1] / "docs" / "images" / "attributes.png"
ORDERS = 10


class Case(NamedTuple):
    graph: Graph
    rows: Rows
    classes: list[str]
    sought: str | None = None

    def session(self) -> Session:
        return Session(self.graph, classes=self.classes, seed=0, solve="when-needed")

    def figure(self, scores: np.ndarray, rows: Rows, ranking=average_precision_score) -> float:
        truth = np.array([self.classes.index(label) for _, label in rows])
        if self.sought is None:
            return float((scores.argmax(axis=1) == truth).mean())
        sought = self.classes.index(self.sought)
        return float(ranking(truth == sought, scores[:, sought]))

    def online(self) -> tuple[float, float, float]:
        """The figure, the calibration error, and the CPU milliseconds of a round."""
        session, began = self.session(), process_time()
        scores = np.array([made.probabilities for made in session.play(self.rows)])
        pace = (process_time() - began) / len(scores) * 1000
        return self.figure(scores, self.rows), session.calibration_error(), pace

    def given(self, history: Rows, asked: Rows, ranking=average_precision_score) -> float:
        session = self.session()
        session.reveal_many(history)
        beliefs = session.scores([node for node, _ in asked])
        return self.figure(np.array([[*b.probabilities.values()] for b in beliefs]), asked, ranking)

    def alone(self) -> "Case":
        return self._replace(graph=Graph(self.graph.nodes, self.graph.pairs()))

    def shuffled(self, seed: int) -> Rows:
        return [self.rows[i] for i in np.random.default_rng(100 + seed).permutation(len(self.rows))]


def public(name: str) -> Case:
    folder = DATA / "attributed" / name
    if not folder.exists():
        raise SystemExit(f"{folder} is missing. Set CUTWISE_DATA to the folder of the data sets.")
    (table,) = folder.glob("attributes.*")
    graph = Graph.read(folder / "edges.csv.gz", attributes=table, directed=name == "squirrel")
    labels = read_labels(folder / "labels.csv", graph)
    return Case(graph, labels.rows, list(labels.classes), SOUGHT.get(name))


def online() -> None:
    titles = ["graph alone", "linear", "trees", "Cutwise"]
    heading("graph", *titles, "calibration error", "ms a round")
    table = []
    for name in GRAPHS:
        case = public(name)
        nodes = np.array([case.graph.index(node) for node, _ in case.rows])
        labels = np.array([case.classes.index(label) for _, label in case.rows])
        models = [attribute_peers.linear, attribute_peers.trees]
        theirs = [case.figure(model(case.graph, nodes, labels), case.rows) for model in models]
        ours, error, pace = case.online()
        table.append([case.alone().online()[0], *theirs, ours])
        row(name, *(f"{x:.4f}" for x in table[-1]), f"{error:.3f}", f"{pace:.2f}")
    row("mean", *(f"{x:.4f}" for x in np.mean(table, axis=0)), "", "")
    _plot(titles, np.array(table))


def _plot(titles: list[str], table: np.ndarray) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 3.8), layout="constrained")
    axes, places = figure.subplots(), np.arange(len(GRAPHS) + 1)
    styles = ("#888888", "s"), ("#E69F00", "^"), ("#009E73", "v"), ("#0072B2", "o")
    figures = np.vstack([table, table.mean(axis=0)]).T
    for i, (title, values, (colour, marker)) in enumerate(
        zip(titles, figures, styles, strict=True)
    ):
        axes.scatter(values, places + 0.14 * (i - 1.5), 34, colour, marker=marker, label=title)
    axes.set_yticks(places, [*GRAPHS, "mean"])
    axes.set_yticks(places + 0.5, minor=True)
    axes.tick_params(axis="y", which="both", length=0)
    axes.set(xlabel="online accuracy; average precision on tolokers and minesweeper")
    axes.set_ylim(len(GRAPHS) + 0.5, -0.5)
    axes.grid(axis="y", which="minor", color="#e4e4e4")
    figure.legend(loc="outside upper center", ncols=4, frameon=False)
    figure.savefig(PLOT, dpi=110)


def history() -> None:
    heading("graph", "history", "figure", "rows as given", "mean of five other orders", "seconds")
    for name, share in HISTORY.items():
        case, began = public(name), process_time()
        cut = int(share * len(case.rows))
        orders = [case.rows, *map(case.shuffled, range(5))]
        found = [case.given(rows[:cut], rows[cut:], roc_auc_score) for rows in orders]
        figures = (
            f"{found[0]:.4f}",
            f"{np.mean(found[1:]):.4f}",
            f"{(process_time() - began) / 6:.1f}",
        )
        row(name, f"{share:.0%}", "ROC AUC" if case.sought else "accuracy", *figures)


def _noisy(case: Case) -> Case:
    noise = np.random.default_rng(0).normal(size=(20, len(case.graph)))
    columns = {f"noise {i}": values for i, values in enumerate(noise)}
    return case._replace(graph=case.graph.with_attributes({"node": case.graph.nodes, **columns}))


def noise() -> None:
    heading("graph", "graph alone", "with 20 columns of noise", "gain in points")
    for name in GRAPHS:
        plain = public(name).alone()
        before, after = plain.online()[0], _noisy(plain).online()[0]
        row(name, f"{before:.4f}", f"{after:.4f}", f"{100 * (after - before):+.2f}")


def few() -> None:
    """The gain in points over the graph alone, on 1,000 other nodes, as a mean over the orders."""
    counts = 30, 100, 300
    heading("graph", *(f"{n} labels" for n in counts), *(f"noise, {n}" for n in counts))
    for name in GRAPHS:
        case = public(name)
        plain, orders = case.alone(), [case.shuffled(seed) for seed in range(ORDERS)]
        found = [
            [np.mean([each.given(rows[:n], rows[-1000:]) for rows in orders]) for n in counts]
            for each in (plain, case, _noisy(plain))
        ]
        row(name, *(f"{gain:+.1f}" for gain in 100 * (np.array(found[1:]) - found[0]).ravel()))


def telling() -> None:
    heading("what tells the class", "edges as they are", "with it", "the telling edges alone")
    for title, graphs in {
        "one relation of three, 2 classes": by_relation(4000, 2),
        "one relation of three, 5 classes": by_relation(4000, 5),
        "the outgoing edges, but not the incoming": by_direction(4000),
        "that edges lead to the next of 3 classes": by_cycle(4000),
    }.items():
        graph, alone, rows = graphs
        case = Case(graph, rows, sorted({label for _, label in rows}))
        cases = case.alone(), case, case._replace(graph=alone)
        row(title, *(f"{each.online()[0]:.4f}" for each in cases))


def scale() -> None:
    """A million nodes with 50 numeric columns, of which five tell the class."""
    task, rng = generated(1_000_000, 2, 20, 0.1), np.random.default_rng(0)
    graph, truth = task.graph, np.arange(len(task.graph)) % 2
    columns = {f"x{i}": rng.normal(size=len(graph)) + 0.5 * truth * (i < 5) for i in range(50)}
    graph = graph.with_attributes({"node": graph.nodes, **columns})
    rows = [(graph.nodes[i], str(i % 2)) for i in task.nodes[:150_000].tolist()]
    del task, columns
    case, began = Case(graph, rows, ["0", "1"]), perf_counter()
    session = case.session()
    session.reveal_many(rows[:50_000])
    session.scores([rows[-1][0]])
    ready = perf_counter()
    made = np.array([each.probabilities for each in session.play(rows[50_000:])])
    heading("50,000 labels of history, s", "then ms a round", "accuracy", "peak GB")
    pace, peak = (
        (perf_counter() - ready) / len(made),
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss,
    )
    accuracy = case.figure(made, rows[50_000:])
    row(f"{ready - began:.0f}", f"{1000 * pace:.2f}", f"{accuracy:.4f}", f"{peak * 1024 / 1e9:.1f}")


PARTS = {
    "scale": scale,
    "online": online,
    "history": history,
    "noise": noise,
    "few": few,
    "telling": telling,
}

if __name__ == "__main__":
    run_parts(PARTS)
