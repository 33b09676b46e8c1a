"""`performance` and checks of one class on tables: `-m benchmarks.monitoring [PART ...]`."""

import os
import time
from functools import cache
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

from benchmarks.common import heading, row, run_parts
from benchmarks.common import load as load_graph
from benchmarks.records import TABLES, load
from cutwise import Session
from cutwise.log import CheckDrawn
from cutwise.monitoring import Tally
from cutwise.session import checks
from cutwise.session.verdicts import Verdicts

NAMES = os.environ.get("TABLES", ",".join(TABLES)).split(",")
DRAWS = 100


def rows_of(name: str, shuffled: bool = False) -> tuple[pd.DataFrame, dict]:
    """A fifth of card-payments' customers, and the last 90,000 rows of other long tables.

    Shuffled rows keep their labels and delays, and take the times of others.
    """
    table, task = load(name)
    rows = table.to_pandas()
    rows = rows[pd.factorize(rows.customer)[0] % 5 == 0] if "customer" in rows else rows[-90_000:]
    times, delay = rows.time.to_numpy(), pd.Timedelta(seconds=task["delay_seconds"])
    rows = rows.assign(delay=rows.label_time - rows.time if "label_time" in rows else delay)
    if shuffled:
        rows = rows.iloc[np.random.default_rng(1).permutation(len(rows))]
    rows = rows.assign(time=times, id=[f"r{n}" for n in range(len(rows))]).reset_index(drop=True)
    return rows.assign(label_time=rows.time + rows.pop("delay")), task


def begun(rows: pd.DataFrame, task: dict) -> Session:
    columns = task["links"], "time", "id", "label", "label_time"
    kinds = {"kinds": "PRIMEUNIT=category"} if "PRIMEUNIT" in rows else {}
    return Session.from_records(rows, *columns, classes=task["classes"], seed=0, **kinds)


def alarms() -> None:
    """The first quarter is history. The rest comes day by day, with labels dated when due."""
    heading("table", "rows", "weeks", "drift", "recall fell", "days", "alarms", "error of AP")
    for name in NAMES:
        for shuffled in (False, True):
            rows, task = rows_of(name, shuffled)
            later, scores = rows[len(rows) // 4 :], []
            session = begun(rows[: len(rows) // 4], task)
            for _, day in later.groupby(later.time.dt.floor("D")):
                scores += session.add_records(day)[f"p_{task['positive']}"].to_pylist()
                session.reveal_many(day[["id", "label", "label_time"]], time="label_time")
            weeks, days = (
                session.performance(x, task["positive"]).to_pandas() for x in ("7d", "1d")
            )
            later = later.assign(p=scores, member=later.label == task["positive"])
            exact = [
                average_precision_score(week.member, week.p) if week.member.any() else np.nan
                for _, week in later.groupby(later.time.dt.to_period("W"))
            ]
            by_week = len(weeks), weeks.drift.sum(), weeks.recall_fell.sum()
            by_day = len(days), (days.drift | days.recall_fell).sum()
            error = f"{(weeks.average_precision - exact).abs().max():.3f}"
            row(name, "shuffled" if shuffled else "in order", *by_week, *by_day, error)
            for week in weeks[weeks.drift | weeks.recall_fell][:5].itertuples():
                print(f"    {week.start:%Y-%m-%d}: {week.note}")


def thresholds() -> None:
    """The first half is history, and the rest has no label. All samples share the frozen scores."""
    heading("table", "error", "size", "likely", "accepted", "in hindsight", "nothing", "broken")
    for name in NAMES:
        rows, task = rows_of(name)
        label, later = task["positive"], rows[len(rows) // 2 :]
        session, truth = begun(rows[: len(rows) // 2], task), dict(later[["id", "label"]].values)
        session.add_records(later)
        for error in (0.1, 0.3):
            ranked = checks._likeliest_first(session._core, 1, 0.5)
            wrong = np.array([truth[node] != label for node in session.live.names(ranked[0])])
            if not (size := min(200, len(wrong) // 3)):
                continue
            passing = np.flatnonzero(wrong.cumsum() <= error * np.arange(1, len(wrong) + 1))
            start, taken, broken = session.log_length, [], 0
            with (
                patch.object(checks, "_likeliest_first", lambda *_, ranked=ranked: ranked),
                patch.object(checks, "head_limits", cache(checks.head_limits)),
            ):
                for _ in range(DRAWS):
                    session.check(size, error, label=label)
            for drawn in (x for x in session.events(start) if isinstance(x, CheckDrawn)):
                labels = [session.classes.index(truth[node]) for node in drawn.sample]
                found = Verdicts(drawn, session.classes, labels, session.journal.read, bool)
                above = wrong[ranked[2] >= (found.result().threshold or 2)]
                taken.append(len(above))
                broken += above.sum() > error * len(above)
            best = passing.max(initial=-1) + 1
            row(name, error, size, len(wrong), round(np.mean(taken)), best, taken.count(0), broken)


def overhead() -> None:
    """The time that 10,000 rounds or records take, and that which they spend in the tally."""
    heading("work", "µs each", "of which the tally")
    graph, labels, classes = load_graph("facebook-pages")
    rows, task = rows_of("rings")
    later = rows[-10_000:].drop(columns=["label", "label_time"])

    def rounds(session: Session) -> None:
        for node, label in labels[:10_000]:
            session.predict(node)
            session.reveal(node, label)

    def singly(session: Session) -> None:
        for each in later.to_dict("records"):
            session.add_records([each])

    def on_graph() -> Session:
        return Session(graph, classes=classes, solve="when-needed", seed=0)

    def on_records() -> Session:
        session = begun(rows[:-10_000].assign(label_time=rows.time), task)
        session.add_records([later.iloc[0].to_dict() | {"id": x} for x in "ab"])  # the fit
        return session

    for name, start, work in (
        ("play", on_graph, lambda session: session.play(labels[:10_000])),
        ("predict and reveal", on_graph, rounds),
        ("records in one batch", on_records, lambda session: session.add_records(later)),
        ("records singly", on_records, singly),
    ):
        session, spent = start(), [0.0]
        with _timed("note", spent), _timed("note_rounds", spent):
            began = time.thread_time()
            work(session)
            whole = time.thread_time() - began
        row(name, f"{whole * 100:.0f}", f"{spent[0] * 100:.1f}")


def _timed(name: str, spent: list[float]):
    method = getattr(Tally, name)

    def timed(*arguments: object) -> None:
        began = time.thread_time()
        method(*arguments)
        ended = time.thread_time()
        spent[0] += ended - began - (time.thread_time() - ended)  # less the clock's own time

    return patch.object(Tally, name, timed)


def years() -> None:
    """240 records a day under a window, with labels for a tenth."""
    heading("days", "by week, ms", "of that holding it", "by day, ms", "memory, MB", "snapshot, MB")
    rng, session = np.random.default_rng(0), None
    for step in range(9):
        numbers = np.arange(step * 21_900, (step + 1) * 21_900)
        fraud = rng.random(len(numbers)) < 0.02
        rows = pd.DataFrame(
            {
                "id": [f"r{n}" for n in numbers],
                "time": pd.Timestamp("2020-01-01") + pd.to_timedelta(numbers * 360, "s"),
                "card": rng.integers(0, 5000, len(numbers)),
                "amount": np.exp(rng.normal(3 + 2 * fraud)),
                "label": np.where(fraud, "fraud", "ok"),
            }
        )
        if session is None:
            session = Session.from_records(
                rows, "card", "time", "id", "label", delay="1d", window="180d"
            )
            continue
        session.add_records(rows)
        session.reveal_many(rows[::10][["id", "label"]])
        if step in (1, 4, 8):
            tally, times = session._core.summed(), []
            for call in (session.performance, lambda s=session: s.sums("7d")):
                times.append(_milliseconds(call))
            times.append(_milliseconds(lambda s=session: s.performance("1d")))
            memory = sum(each._sums._all.nbytes for each in tally._series())
            sizes = memory, sum(each.nbytes for each in tally.state().values())
            row(step * 365 // 4, *times, *(f"{size / 1e6:.1f}" for size in sizes))


def _milliseconds(call) -> int:
    began = time.process_time()
    call()
    return round((time.process_time() - began) * 1000)


if __name__ == "__main__":
    run_parts({"alarms": alarms, "thresholds": thresholds, "overhead": overhead, "years": years})
