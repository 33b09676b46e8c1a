"""Sessions on tables of records, beside boosted trees: `-m benchmarks.records [PART ...]`."""

import json
import time

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq
from sklearn.metrics import average_precision_score, roc_auc_score

from benchmarks import record_peers
from benchmarks.common import command, heading, row, run_parts
from benchmarks.datasets import DATA
from benchmarks.plots import dot_plot
from cutwise import Session
from cutwise.replay import backtest

TABLES = ("card-payments", "wiki-edits", "yelp-reviews", "auction-cars", "rings")
DAY = 86_400


def load(name: str) -> tuple[pa.Table, dict]:
    folder = DATA / "records" / name
    return pq.read_table(folder / "records.parquet"), json.loads((folder / "task.json").read_text())


def seconds(table: pa.Table) -> np.ndarray:
    return table["time"].to_numpy().astype("M8[ms]").astype(np.int64) / 1000


def played(table: pa.Table, task: dict, **more: object):
    """With the task's one delay, unless `more` has the labels' own times."""
    if "label_time" not in more:
        table = table.select([name for name in table.column_names if name != "label_time"])
        more["delay"] = f"{task['delay_seconds']}s"
    return backtest(
        table, task["links"], "time", "label", task["positive"], id="id", seed=0, **more
    )


def accuracy() -> None:
    heading("table", *record_peers.PEERS, "Cutwise", "expected / found", "by hand, s", "Cutwise, s")
    figures = {}
    for name in TABLES:
        table, task = load(name)
        peers = [record_peers.score_records(table, task, peer) for peer in record_peers.PEERS]
        ours = played(table, task)
        figures[name] = [average_precision_score(x.truth, x.scores) for x in peers]
        figures[name].append(ours.average_precision)
        level, times = ours.expected / ours.found, (peers[-1].seconds, ours.seconds)
        row(
            name, *(f"{x:.3f}" for x in figures[name]), f"{level:.2f}", *(f"{x:.0f}" for x in times)
        )
    figures["mean"] = np.mean([*figures.values()], axis=0)
    row("mean", *(f"{x:.3f}" for x in figures["mean"]), "", "", "")
    dot_plot("records", "average precision", [*record_peers.PEERS, "Cutwise"], figures)


def labels() -> None:
    """Only the members' labels with `maturity`, and labels that come at their own times."""
    heading("table", "labels", "average precision", "expected / found")
    for name in TABLES:
        table, task = load(name)
        members = pc.equal(table["label"], task["positive"])
        only = table.drop_columns("label").append_column(
            "label", pc.if_else(members, table["label"], None)
        )
        found = played(only, task, maturity=f"{task['delay_seconds']}s")
        chances = found.scores[f"p_{task['positive']}"].to_numpy()
        truth = np.asarray(members)[found.history :]
        figures = average_precision_score(truth, chances), chances.sum() / truth.sum()
        row(name, "members only", f"{figures[0]:.3f}", f"{figures[1]:.2f}")
    found = played(*load("rings"), label_time="label_time")
    row(
        "rings",
        "at their times",
        f"{found.average_precision:.3f}",
        f"{found.expected / found.found:.2f}",
    )


def costs() -> None:
    """A missed fraud costs its amount, and a false alarm 5.

    The peers' threshold is the best one in hindsight, which none chosen on the history can beat.
    """
    heading(
        *("table", "no alarms", "best peer, best threshold", "best peer, by expected cost"),
        *("Cutwise", "in 100 reviews by chance", "by value"),
    )
    for name in ("rings", "card-payments"):
        table, task = load(name)
        usual, positive = task["classes"]
        ours = played(table, task, costs={positive: task["amount"], usual: 5})
        amounts = np.abs(table[task["amount"]].to_numpy()[ours.history :])
        at_threshold, by_cost = [], []
        for peer in record_peers.PEERS[1:]:
            chances, truth, _ = record_peers.score_records(table, task, peer)
            saved = np.where(truth, amounts, -5)
            at_threshold.append(saved[np.argsort(-chances)].cumsum().max())
            by_cost.append(saved[chances * amounts > (1 - chances) * 5].sum())
        chances, missed = ours.scores[f"p_{positive}"].to_numpy(), ours.cost_of_misses
        caught = (
            (truth * amounts)[np.argsort(-x)[:100]].sum() for x in (chances, chances * amounts)
        )
        figures = missed, missed - max(at_threshold), missed - max(by_cost), ours.cost, *caught
        row(name, *(f"{x:,.0f}" for x in figures))


def handbook() -> None:
    """The Fraud Detection Handbook's test: a week, less the customers with a known fraud."""
    table, task = load("card-payments")
    days = (seconds(table) - np.datetime64("2018-08-08", "s").astype(int)) // DAY
    history, week = table.filter(days < 0), table.filter((days >= 0) & (days < 7))
    session = Session.from_records(history, task["links"], "time", "id", "label", delay="7d")
    chances = session.add_records(week)["p_fraud"].to_numpy()
    fraud, customers = np.asarray(pc.equal(table["label"], "fraud")), table["customer"].to_numpy()
    known = np.full(customers.max() + 1, np.inf)  # from the first day of its training on
    np.minimum.at(known, customers[fraud & (days >= -14)], days[fraud & (days >= -14)] + 8)
    rows = np.flatnonzero((days >= 0) & (days < 7))
    kept = days[rows] < known[customers[rows]]
    heading("rows", "frauds", "average precision")
    truth = fraud[rows[kept]]
    row(f"{kept.sum():,}", truth.sum(), f"{average_precision_score(truth, chances[kept]):.3f}")


def entities() -> None:
    """wiki-edits' users, each judged at its third edit or else its last, without edits' labels."""
    (table, task), folder = load("wiki-edits"), DATA / "records" / "wiki-edits"
    users = pyarrow.csv.read_csv(folder / "users.csv")
    truth = {f"user:{each['user']}": each["label"] for each in users.to_pylist()}
    judged = record_peers.judged_entities(table, "user", users)
    nodes, stops = [f"user:{name}" for name in judged.names], (judged.rows + 1).tolist()
    due, half = (seconds(table)[judged.rows] + task["delay_seconds"]).tolist(), len(nodes) // 2
    rows, chances = table.drop_columns("label"), []
    session = Session.from_records(
        rows[: stops[half - 1]], task["links"], "time", "id", classes=["benign", "vandal"]
    )
    session.reveal_many([(node, truth[node]) for node in nodes[:half]], time=due[:half])
    for at in range(half, len(nodes)):
        session.add_records(rows[stops[at - 1] : stops[at]])
        chances.append(session.scores([nodes[at]])[0].probabilities["vandal"])
        session.reveal(nodes[at], truth[nodes[at]], time=due[at])
    peer = record_peers.score_entities(table, task, users)
    heading("model", "average precision", "ROC AUC")
    for name, scores in (("trees on counts", peer.scores), ("Cutwise", chances)):
        figures = (each(peer.truth, scores) for each in (average_precision_score, roc_auc_score))
        row(name, *(f"{x:.3f}" for x in figures))


def speed() -> None:
    table, task = load("card-payments")
    path = DATA / "records" / "card-payments" / "records.parquet"
    flags = "--id id --time time --link customer --link terminal --label label --positive fraud"
    _, ours, memory = command("backtest", path, *flags.split(), "--delay", "7d", "--json")
    theirs = record_peers.score_records(table, task).seconds
    heading("card-payments", "seconds", "GB")
    row("cutwise backtest", f"{ours:.0f}", f"{memory:.2f}")
    row("by hand", f"{theirs:.0f}", "")

    # So few rows come after the history that no fit is due among them.
    start, rows = 500_000, table.drop_columns("label")
    session = Session.from_records(table[:start], task["links"], "time", "id", "label", delay="7d")
    session.add_records(rows[start : (start := start + 1)])
    heading("rows in a call", "microseconds a row")
    for size, calls in ((10_000, 4), (100, 100), (1, 3000)):
        parts = [rows[at : at + size] for at in range(start, start + size * calls, size)]
        start += size * calls
        parts = parts if size > 1 else [part.to_pylist() for part in parts]
        began = time.perf_counter()
        for part in parts:
            session.add_records(part)
        row(f"{size:,}", f"{(time.perf_counter() - began) / size / calls * 1e6:.0f}")


if __name__ == "__main__":
    run_parts({x.__name__: x for x in (accuracy, labels, costs, handbook, entities, speed)})
