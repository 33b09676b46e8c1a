"""`performance` and checks of one class on tables: `-m benchmarks.monitoring [PART ...]`."""

from functools import cache
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

from benchmarks.common import heading, row, run_parts
from benchmarks.records import TABLES, load
from cutwise import Session
from cutwise.log import CheckDrawn
from cutwise.session import checks
from cutwise.session.verdicts import Verdicts

DRAWS, ERROR = 100, 0.1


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
    for name in TABLES:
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


def thresholds() -> None:
    """The first half is history, and the rest has no label. All samples share the frozen scores."""
    heading("table", "size", "likely", "accepted", "in hindsight", "nothing", "broken")
    for name in TABLES:
        rows, task = rows_of(name)
        label, later = task["positive"], rows[len(rows) // 2 :]
        session, truth = begun(rows[: len(rows) // 2], task), dict(later[["id", "label"]].values)
        session.add_records(later)
        ranked = checks._likeliest_first(session._core, 1, 0.5)
        wrong = np.array([truth[node] != label for node in session.live.names(ranked[0])])
        if not (size := min(200, len(wrong) // 3)):
            continue
        passing = np.flatnonzero(wrong.cumsum() <= ERROR * np.arange(1, len(wrong) + 1))
        start, taken, broken = session.log_length, [], 0
        with (
            patch.object(checks, "_likeliest_first", lambda *_, ranked=ranked: ranked),
            patch.object(checks, "head_limits", cache(checks.head_limits)),
        ):
            for _ in range(DRAWS):
                session.check(size, ERROR, label=label)
        for drawn in (x for x in session.events(start) if isinstance(x, CheckDrawn)):
            labels = [session.classes.index(truth[node]) for node in drawn.sample]
            found = Verdicts(drawn, session.classes, labels, session.journal.read, bool)
            above = wrong[ranked[2] >= (found.result().threshold or 2)]
            taken.append(len(above))
            broken += above.sum() > ERROR * len(above)
        best = passing.max(initial=-1) + 1
        row(name, size, len(wrong), round(np.mean(taken)), best, taken.count(0), broken)


if __name__ == "__main__":
    run_parts({"alarms": alarms, "thresholds": thresholds})
