"""Nodes judged on the edges of their time: `python -m benchmarks.timed [PART ...]`."""

from collections.abc import Iterator
from contextlib import nullcontext
from time import process_time
from unittest.mock import patch

import numpy as np
import pyarrow.csv
import pyarrow.parquet

from benchmarks.common import Rows, heading, load, play, row, run_parts
from benchmarks.datasets import DATA, files
from cutwise.learner.models.stacking import StackedModel
from cutwise.log.events import Predicted
from cutwise.readers import Stream, read_stream
from cutwise.replay import Replay, replay_in_time

RATINGS = DATA / "streams" / "bitcoin-otc" / "ratings.csv.gz"
EDITS, REVIEWS = (DATA / "records" / name for name in ("wiki-edits", "yelp-reviews"))


def scores(title: str, result: Replay) -> None:
    found, fraud = result.evaluation, result.evaluation.by_class["fraudulent"]
    figures = (
        found.accuracy,
        found.neighbour_vote_accuracy,
        fraud.average_precision,
        fraud.neighbour_vote_average_precision,
        found.log_loss,
    )
    row(title, *(f"{x:.3f}" for x in figures))


def bitcoin() -> None:
    _, label_file = files("signed-bitcoin-otc")
    heading("ratings seen", "accuracy", "the vote's", "average precision", "the vote's", "log loss")
    for directed, waits in ((False, ("0d", "1d", "7d", "30d")), (True, ("7d",))):
        stream, kept = read_stream(RATINGS, "time", directed=directed), ", directed" * directed
        labels = stream.read_labels(label_file)
        truth, settings = dict(labels.rows), {"classes": labels.classes, "seed": 0}
        for after in waits:
            result = replay_in_time(stream, labels.rows, after=after, **settings)
            scores(f"up to {after} after the first{kept}", result)
        rows = [
            (each.node, truth[each.node])
            for each in result.session.events()
            if isinstance(each, Predicted)
        ]
        scores(f"all{kept}", play(stream.graph, rows, labels.classes, solve="when-needed"))
        late = replay_in_time(stream, labels.rows, after="7d", delay="30d", **settings)
        scores(f"up to 7d, labels 30d late{kept}", late)


def edits(start: int) -> tuple[Stream, Rows]:
    """70,000 edits as edges from users to pages, and which of those users are vandals."""
    table = pyarrow.parquet.read_table(EDITS / "records.parquet", columns=["user", "page", "time"])
    stream = read_stream(table.slice(start, 70_000), "time", source="user", target="page")
    users = pyarrow.csv.read_csv(EDITS / "users.csv").to_pylist()
    return stream, [(x["user"], x["label"]) for x in users if x["user"] in stream.graph]


def reviews() -> tuple[Stream, Rows]:
    """12,000 reviews as edges from users to businesses. A user has their first review's label."""
    table = pyarrow.parquet.read_table(REVIEWS / "records.parquet").slice(0, 12_000)
    labels = {x["user"]: x["label"] for x in reversed(table.to_pylist())}
    edges = table.select(["user", "business", "time"])
    return read_stream(edges, "time", source="user", target="business"), list(labels.items())


def shuffled(name: str) -> tuple[Stream, Rows]:
    """A public graph whose nodes come in random order, so that the times tell nothing."""
    graph, rows, _ = load(name)
    pairs, ids = graph.pairs(), np.array(graph.nodes)
    arrival = np.random.default_rng(0).permutation(len(ids))
    # A loop is no edge, but it makes a node arrive that has none to an earlier one.
    ends = np.r_[pairs.low, : len(ids)], np.r_[pairs.high, : len(ids)]
    edges = {"source": ids[ends[0]], "target": ids[ends[1]], "time": arrival[np.array(ends)].max(0)}
    return read_stream(edges, "time"), rows


def streams() -> Iterator[tuple[str, Stream, Rows, dict[str, str]]]:
    yield "wiki-edits, on the first edit", *edits(0), {}
    yield "wiki-edits, after an hour", *edits(0), {"after": "1h"}
    late = {"after": "1h", "delay": "1d"}
    yield "the same, labels a day late", *edits(0), late
    yield "the same, from edit 250,000", *edits(250_000), late
    yield "yelp-reviews, on the first day", *reviews(), {}
    for name in ("cora", "twitch-engb"):
        yield f"{name}, in random order", *shuffled(name), {}


def times() -> None:
    """What the trees on the edges' times add. Each cell is without them, and then with them."""
    heading("stream", "rounds", "accuracy", "average precision", "log loss", "ms a round")
    for title, stream, rows, options in streams():
        classes, found = sorted({label for _, label in rows}), []
        for switch in patch.object(StackedModel, "wants_timing", lambda _: False), nullcontext():
            began = process_time()
            with switch:
                result = replay_in_time(
                    stream, rows, classes=classes, rare=False, seed=0, **options
                )
            each, pace = result.evaluation, 1000 * (process_time() - began) / len(rows)
            precision = each.by_class[each.rarest].average_precision
            found.append((each.accuracy, precision, each.log_loss, pace))
        cells = [f"{a:.3f} → {b:.3f}" for a, b in zip(*found, strict=True)]
        row(title, f"{len(rows):,}", *cells[:3], " → ".join(f"{x[3]:.1f}" for x in found))


if __name__ == "__main__":
    run_parts({"bitcoin": bitcoin, "times": times})
