"""A table of records played on a session in order of time, with labels that come late."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import fields
from datetime import timedelta
from itertools import compress, pairwise
from time import perf_counter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cutwise.arrays import Floats, Ints
from cutwise.errors import InvalidInput
from cutwise.limits import DEFAULT_LIMITS, Limits
from cutwise.readers import read_record_table, read_records
from cutwise.readers.source import Progress
from cutwise.replay.backtest_result import Backtest, Figures, GroundTruth
from cutwise.replay.classes import against_rest
from cutwise.replay.comparisons import FITS, baseline_scores, own_column_scores
from cutwise.replay.leakage import leaking_columns, on_leak, ties_tell_class
from cutwise.replay.records import Rows, in_order_of_time
from cutwise.schema import NUMBER, Duration
from cutwise.session import ReadTimes, Session, Settings
from cutwise.session.costs import amounts, cost_columns, cost_table, usual_amount
from cutwise.values import Name, counted, shown

CHUNK_ROWS = 10_000
FEWEST_ROWS = 20
# A column that is filled in afterwards, such as a chargeback's date, may miss some of a class.
_LEAK_ERRORS = 0.25


def backtest(
    table: Any,
    links: Sequence[str] | Mapping[str, str],
    time: str,
    label: str,
    positive: Name,
    *,
    id: str | None = None,
    label_time: str | None = None,
    delay: str | float | timedelta | None = None,
    limits: Limits = DEFAULT_LIMITS,
    on_progress: Progress | None = None,
    on_note: Callable[[str], None] | None = None,
    **options: Any,
) -> Backtest:
    """Start a session on the earlier half of a table's rows, and score each later one as it comes.

    The arguments are those of `Session.from_records`, and these:

    Args:
        positive: the class to find. All others are merged into one.
        on_progress: is told the stage, how much of it is done, and of how much.
        on_note: is told each of the result's `notes` and `findings`, before the session starts.
        options: a session's settings but for `classes`, and the options for reading the table.
    """
    if "classes" in options:
        raise InvalidInput(
            "A backtest has `positive` and the rest. Leave out `classes`.", "classes", "positive"
        )
    given = {each.name: options.pop(each.name) for each in fields(Settings) if each.name in options}
    show = on_progress or (lambda stage, done, total: None)
    table = read_record_table(table, limits=limits, progress=on_progress, **options)
    show("Checking the table", 0, 1)
    records = read_records(table, links, time, id, label, label_time, delay, limits=limits)
    if (size := int((~records.graph.attributes[NUMBER].missing).sum())) < FEWEST_ROWS:
        raise InvalidInput(
            f"The table has {counted(size, 'record')}, and a backtest needs {FEWEST_ROWS} or "
            "more. Give it a longer stretch of time."
        )
    if not records.labels:
        raise InvalidInput("No row has a label. Fill some in, or name another column.", "label")
    settings = Settings.of(classes=against_rest(positive, records.labels), **given)
    settings.check(records.graph)
    rows, notes = in_order_of_time(table, records, settings), records.graph.notes
    del records  # its graph is as large as the session's will be
    truth, findings = _ground_truth(rows, settings)
    baseline, unanswered = _baseline(rows, settings)
    giveaways, leaks = _leakage(rows, settings)
    findings = [*leaks, *findings, *unanswered, *_beyond_window(rows, settings)]
    if on_note:
        for note in (*notes, *findings):
            on_note(note)

    began = perf_counter()
    scores, answers = _play(rows, settings, limits, show)
    ours = truth.figures(scores.columns[-1].to_numpy(), perf_counter() - began, answers)
    compared = {"own_columns": _own_columns(rows, truth, show)}
    if baseline is not None:
        compared["baseline"] = truth.figures(baseline, 0.0)
    return Backtest(
        **vars(ours),
        positive=settings.classes[1],
        history=rows.history,
        cost_of_misses=truth.cost(0),
        compared=compared,
        giveaways=giveaways,
        findings=findings,
        notes=notes,
        settings=settings,
        columns=tuple(table.columns),
        scores=scores,
    )


def _play(rows: Rows, settings: Settings, limits: Limits, show: Progress) -> tuple[Any, Ints]:
    """The session's chances for each row after the history, and its answers."""
    layout, start, size = rows.layout, rows.history, len(rows)
    show("Learning the history", 0, 1)
    history = rows.table.take(np.arange(start))
    session = Session.from_records(
        history, layout.links, layout.time, layout.id, limits=limits, **vars(settings)
    )
    # The first row to see a label is the first whose time is later than the label's.
    first_seen = rows.times.searchsorted(rows.label_times, "right")
    order = np.argsort(rows.label_times, kind="stable")
    ends = [0, start, *_chunk_ends(first_seen, start)]
    labels_due = (order[a:b] for a, b in pairwise(first_seen[order].searchsorted(ends)))
    pieces = []
    for (begin, end), due in zip(pairwise(ends), labels_due, strict=True):
        if len(due):
            nodes = rows.ids.take(due) if layout.id else pa.array(due).cast(pa.string())
            labels = (settings.classes[member] for member in rows.members[due].tolist())
            known = list(zip(nodes.to_pylist(), labels, strict=True))
            here = session.live.indices([node for node, _ in known]) >= 0  # within the `window`
            times = ReadTimes(rows.label_times[due[here]])
            session.reveal_many(list(compress(known, here)), time=times)
        if begin:
            pieces.append(session.add_records(rows.table.take(np.arange(begin, end))))
            show("Scoring", end - start, size - start)
    scored = pa.concat_tables(pieces)
    chances = scored.select([f"p_{name}" for name in settings.classes])
    answers = np.asarray(pc.equal(scored["label"], settings.classes[1]), np.int64)
    return chances.add_column(0, "node", rows.ids[start:]), answers


def _chunk_ends(first_seen: Ints, start: int) -> Iterator[int]:
    """A chunk ends before the first row that would see the label of another of its rows."""
    stops = np.minimum.accumulate(first_seen[::-1])[::-1]
    while start < len(stops):
        yield (start := min(int(stops[start]), start + CHUNK_ROWS))


def _ground_truth(rows: Rows, settings: Settings) -> tuple[GroundTruth, list[str]]:
    """Which of the scored rows count in the figures, and a sentence on any that do not."""
    times, labelled = rows.times[rows.history :], np.isfinite(rows.label_times)
    judged, why, positive = labelled[rows.history :], "have no label", settings.classes[1]
    if rows.maturity < np.inf and not judged.all():
        # The young members go too, or the figures would count them without their peers.
        end = rows.label_times[labelled].max(initial=times[-1])
        judged = times + rows.maturity <= end
        why = "are younger than `maturity` when the table ends"
    elif rows.members[labelled].all():
        raise InvalidInput(
            f"Every label is {shown(positive)}. Set `maturity` to the age, such as 30d, from which "
            "a row without a label counts as the usual class.",
            "maturity",
        )
    if not judged.any():
        raise InvalidInput(
            f"All {counted(len(times), 'row')} of the later half {why}, so there are no figures. "
            "Give a table that ends earlier, or that has later labels."
        )
    findings = []
    if left_out := int((~judged).sum()):
        findings.append(
            f"The figures leave out the scored rows that {why}: {left_out:,} of {len(times):,}."
        )
    _, known = rows.known(rows.history)
    if not known.any():
        findings.append(
            f"No label {shown(positive)} was known when the first row was scored, so the early "
            "scores had nothing to go by."
        )
    elif known.all():
        findings.append(
            f"Only labels {shown(positive)} were known when the first row was scored, so the early "
            "scores only rank the rows, and the trees had no other class to learn from. Give a "
            "history that is longer than the labels' delay."
        )
    places = np.flatnonzero(judged)
    members = rows.members[rows.history :][places].astype(np.int64)
    costs = _costs(rows, rows.history + places, settings)
    return GroundTruth(places, members, times[places], rows.dated, costs), findings


def _costs(rows: Rows, places: Ints, settings: Settings) -> Floats | None:
    columns = {}
    for name in cost_columns(costs := settings.costs):
        if name not in rows.columns:
            raise InvalidInput(f"`costs` takes a column of amounts, not {shown(name)}.", "costs")
        values = rows.columns[name].values
        columns[name] = amounts(values[places], usual_amount(values[: rows.history]))
    return cost_table(costs, settings.classes, columns, len(places)) if costs else None


def _leakage(rows: Rows, settings: Settings) -> tuple[dict[str, list[str]], list[str]]:
    """The columns that tell a class, and sentences on those and on the order of the rows."""
    columns = {name: each for name, each in rows.columns.items() if name != settings.baseline}
    known = np.flatnonzero(np.isfinite(rows.label_times) | (rows.maturity < np.inf))
    truth = rows.members[known].astype(np.int64)
    found = leaking_columns(columns, known, truth, settings.classes, _LEAK_ERRORS)
    findings = [
        f"{on_leak(name, told, 2)} To leave it out, set `kinds` to {shown(f'{name}=skip')}."
        for name, told in found.items()
    ]
    if ties_tell_class(rows.times[known], truth):
        findings.append(
            "Among rows of one time, a row's place in the table tells its class, and so may its "
            "counts of earlier rows. Shuffle such rows, unless they really came in that order."
        )
    return found, findings


def _baseline(rows: Rows, settings: Settings) -> tuple[Floats | None, list[str]]:
    if (name := settings.baseline) is None:
        return None, []
    if name not in rows.columns:
        raise InvalidInput(f"`baseline` must be a model's answers, not {shown(name)}.", "baseline")
    scores = baseline_scores(rows.columns[name], name, settings.classes)[rows.history :]
    missing = int(np.isnan(scores).sum())
    note = (
        f"The baseline has no answer for {counted(missing, 'scored row')}, taken as a chance of 0."
    )
    return np.nan_to_num(scores), [note] * bool(missing)


def _beyond_window(rows: Rows, settings: Settings) -> list[str]:
    if settings.window is None:
        return []
    delays = (rows.label_times - rows.times)[np.isfinite(rows.label_times)]
    late = int((delays > Duration.of(settings.window, "window").length).sum())
    note = (
        f"The `window` is shorter than the delay of {late:,} of {counted(len(delays), 'label')}, "
        "and a record that has left teaches nothing. Choose one well beyond the delay."
    )
    return [note] * bool(late)


def _own_columns(rows: Rows, truth: GroundTruth, show: Progress) -> Figures:
    began, parts, stage = perf_counter(), list[Floats](), "Fitting trees to compare with"
    show(stage, 0, FITS)
    for part in own_column_scores(rows):
        parts.append(part)
        show(stage, len(parts), FITS)
    return truth.figures(np.concatenate(parts), perf_counter() - began)
