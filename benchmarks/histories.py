"""Labels as they really come: `python -m benchmarks.histories [PART ...]`."""

from collections import Counter
from collections.abc import Callable
from time import process_time

import numpy as np

from benchmarks.common import Rows, heading, load, row, run_parts
from benchmarks.learner import LARGER, generated
from cutwise import Graph, Session
from cutwise.replay.measures import ranked
from tests.histories import HISTORIES, judged, started


def orders() -> None:
    """Half of the labels by each way, against the same in one batch, judged on the other half."""
    gaps: dict[str, list[np.ndarray]] = {name: [] for name in HISTORIES}
    heading("graph", "accuracy, one batch", "log loss", "largest gap in points", "in log loss")
    for name in LARGER:
        graph, rows, classes = load(name)
        known, others = rows[: len(rows) // 2], rows[len(rows) // 2 :]
        fresh = started(graph, classes)
        fresh.reveal_many(known)
        expected = np.array(judged(fresh, others))
        for way, history in HISTORIES.items():
            session = started(graph, classes)
            history(session, known, others)
            gaps[way].append(np.abs(judged(session, others) - expected))
        accuracy, loss = np.max([each[-1] for each in gaps.values()], axis=0)
        row(name, *(f"{x:.4f}" for x in expected), f"{100 * accuracy:.2f}", f"{loss:.4f}")
    heading("the labels come", "largest gap in points", "in log loss")
    for way, found in gaps.items():
        accuracy, loss = np.max(found, axis=0)
        row(way, f"{100 * accuracy:.2f}", f"{loss:.4f}")


def _rarest(rows: Rows) -> tuple[str, float]:
    name, count = Counter(label for _, label in rows).most_common()[-1]
    return name, count / len(rows)


def lists() -> None:
    """50 nodes of the rarest class as the only history; then its share, and a queue's picks."""
    heading(
        *("graph", "share", "average precision", "called that class"),
        *("with `shares`: nodes expected over true", "furthest from 1 in 200 picks"),
    )
    for name in LARGER:
        graph, rows, _ = load(name)
        rare, share = _rarest(rows)
        truth = {node: "rare" if label == rare else "other" for node, label in rows}
        listed = [(node, label) for node, label in truth.items() if label == "rare"][:50]
        plain = started(graph, ("other", "rare"))
        plain.reveal_many(listed)
        beliefs = plain.scores()
        chances = np.array([belief.probabilities["rare"] for belief in beliefs])
        members = np.array([truth[belief.node] == "rare" for belief in beliefs], np.int8)

        session, ratios = started(graph, ("other", "rare"), shares={"rare": share}), []
        session.reveal_many(listed)
        for _ in range(11):
            known = sum(label == "rare" for label in session.labels().values())
            expected = sum(belief.probabilities["rare"] for belief in session.scores())
            ratios.append((known + expected) / (share * len(graph)))
            for lease in session.claim("rare", 20):
                session.reveal(lease.node, truth[lease.node])
        figures = share, ranked(chances, members).average_precision, (chances > 0.5).mean()
        furthest = max(ratios[1:], key=lambda ratio: abs(ratio - 1))
        row(name, *(f"{x:.3f}" for x in (*figures, ratios[0], furthest)))


def _timed(work: Callable[..., object], *arguments: object) -> float:
    began = process_time()
    work(*arguments)
    return process_time() - began


def _costs(graph: Graph, rows: Rows, classes: tuple[str, ...]) -> list[str]:
    """Each figure includes the next answer, for which the learner catches up."""
    session, known, asked = Session(graph, classes=classes), rows[: len(rows) // 2], [rows[-1][0]]

    def correct(node: str, label: str) -> None:
        session.reveal(node, classes[classes.index(label) - 1], replace=True)
        session.scores(asked)

    batch = _timed(lambda: (session.reveal_many(known), session.scores(asked)))
    times = [_timed(correct, *each) for each in known[: len(known) // 40]]
    return [
        f"{len(known):,}",
        f"{batch:.1f}",
        f"{1000 * np.median(times):.2f}",
        f"{max(times):.2f}",
    ]


def costs() -> None:
    heading("graph", "labels", "one batch, s", "a correction: median, ms", "the slowest, s")
    row("github-developers", *_costs(*load("github-developers")))
    task = generated(1_000_000, 2, 20, 0.6)
    rows = [(task.graph.nodes[i], f"c{i % 2}") for i in task.nodes.tolist()]
    row("1,000,000 nodes, 10,000,000 edges", *_costs(task.graph, rows, ("c0", "c1")))


PARTS = {"orders": orders, "lists": lists, "costs": costs}

if __name__ == "__main__":
    run_parts(PARTS)
