"""Online accuracy on graphs with attributes, beside a linear model and boosted trees."""

from time import process_time
from typing import NamedTuple

import numpy as np
from sklearn.metrics import average_precision_score

from benchmarks import attribute_peers
from benchmarks.common import Rows, heading, row
from benchmarks.datasets import DATA
from benchmarks.plots import dot_plot
from cutwise import Graph, Session
from cutwise.readers import read_labels

GRAPHS = (
    *("cora", "citeseer", "amazon-photo", "facebook-pages"),
    *("twitch-engb", "squirrel", "tolokers", "minesweeper"),
)
SOUGHT = {"tolokers": "banned", "minesweeper": "mine"}  # these are judged by their ranking


class Case(NamedTuple):
    graph: Graph
    rows: Rows
    classes: list[str]
    sought: str | None = None

    def figure(self, scores: np.ndarray) -> float:
        truth = np.array([self.classes.index(label) for _, label in self.rows])
        if self.sought is None:
            return float((scores.argmax(axis=1) == truth).mean())
        sought = self.classes.index(self.sought)
        return float(average_precision_score(truth == sought, scores[:, sought]))

    def online(self) -> tuple[float, float, float]:
        """The figure, the calibration error, and the CPU milliseconds of a round."""
        session = Session(self.graph, classes=self.classes, seed=0, solve="when-needed")
        began = process_time()
        scores = np.array([made.probabilities for made in session.play(self.rows)])
        pace = (process_time() - began) / len(scores) * 1000
        return self.figure(scores), session.calibration_error(), pace

    def alone(self) -> "Case":
        return self._replace(graph=Graph(self.graph.nodes, self.graph.pairs()))


def public(name: str) -> Case:
    folder = DATA / "attributed" / name
    if not folder.exists():
        raise SystemExit(f"{folder} is missing. Set CUTWISE_DATA to the folder of the data sets.")
    (table,) = folder.glob("attributes.*")
    graph = Graph.read(folder / "edges.csv.gz", attributes=table, directed=name == "squirrel")
    labels = read_labels(folder / "labels.csv", graph)
    return Case(graph, labels.rows, list(labels.classes), SOUGHT.get(name))


def main() -> None:
    titles = ["graph alone", "linear", "trees", "Cutwise"]
    heading("graph", *titles, "calibration error", "ms a round")
    table = {}
    for name in GRAPHS:
        case = public(name)
        nodes = np.array([case.graph.index(node) for node, _ in case.rows])
        labels = np.array([case.classes.index(label) for _, label in case.rows])
        models = [attribute_peers.linear, attribute_peers.trees]
        theirs = [case.figure(model(case.graph, nodes, labels)) for model in models]
        ours, error, pace = case.online()
        table[name] = [case.alone().online()[0], *theirs, ours]
        row(name, *(f"{x:.3f}" for x in table[name]), f"{error:.3f}", f"{pace:.2f}")
    table["mean"] = np.mean([*table.values()], axis=0)
    row("mean", *(f"{x:.3f}" for x in table["mean"]), "", "")
    measure = "online accuracy; average precision on tolokers and minesweeper"
    dot_plot("attributes", measure, titles, table)


if __name__ == "__main__":
    main()
