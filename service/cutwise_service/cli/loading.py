"""From a command's paths and flags to a graph and its labels."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from cutwise.readers import GraphFile, Stream, match_class, read_graph, read_labels, read_stream
from cutwise.replay import against_rest, one_against_rest
from cutwise.session import Settings
from cutwise.values import shown
from cutwise_service.cli.options import (
    LABELS_PREFIX,
    GraphFlags,
    LabelFlags,
    RecordSettingFlags,
    TimeFlags,
)
from cutwise_service.cli.terminal import errors_in_words, fail, progress_bar, tell


@dataclass(frozen=True)
class Labelling:
    rows: list[tuple[str, str]]
    classes: tuple[str, ...]
    settings: dict[str, Any]  # the classes, and what else the flags say about them
    notes: tuple[str, ...]
    outside: int
    times: dict[str, float]


def load_graph(path: Path, flags: GraphFlags, timing: TimeFlags | None = None) -> GraphFile:
    with errors_in_words(path), progress_bar() as show:
        if timing and timing.time is not None:
            return read_stream(
                path, timing.time, dates=timing.dates, progress=show, **asdict(flags)
            )
        return read_graph(path, progress=show, **asdict(flags))


def load_labelled(
    graph_path: Path,
    labels_path: Path | None,
    reading: GraphFlags,
    flags: LabelFlags,
    seed: int,
    lists: bool = False,
    timing: TimeFlags | None = None,
) -> tuple[GraphFile, Labelling]:
    """With `lists`, a file of one class is a list of that class, set against all other nodes."""
    if (labels_path is None) == (flags.label_attribute is None):
        fail("Give either a LABELS file or --label-attribute.")
    if flags.positive is not None and flags.classes:
        fail("Give --positive or --class, not both.")
    asked = class_settings(flags)
    where = _where(flags.where or [])
    file = load_graph(graph_path, reading, timing)
    options = flags.options()
    unknown = options["unknown"] or file.unknown
    bare = replace(file, graph=file.graph.only(attributes=False), unknown=unknown)
    with errors_in_words(labels_path or graph_path, LABELS_PREFIX):
        if labels_path is None:
            labels = bare.labels(str(flags.label_attribute), seed)
        elif timing and isinstance(bare, Stream):
            labels = bare.read_labels(labels_path, time=timing.labels_time, **options)
        else:
            labels = read_labels(labels_path, bare.graph, **options)
    file = replace(file, graph=labels.withheld_from(file.graph))
    tell((*file.graph.notes, *labels.notes))

    rows, classes = labels.rows, labels.classes
    notes: list[str] = []
    if not rows:
        fail("No node of the graph has a label.")
    with errors_in_words():
        if flags.positive is not None:
            rows, classes = one_against_rest(rows, against_rest(flags.positive, classes)[1])
        elif flags.classes:
            declared = {name: match_class(name, flags.classes) for name in classes}
            notes += [
                f"Read {shown(a)} as the class {shown(b)}." for a, b in declared.items() if a != b
            ]
            rows, classes = [(node, declared[name]) for node, name in rows], tuple(flags.classes)
        elif lists and len(classes) == 1:
            rows, classes = one_against_rest(rows, classes[0])
        shares, costs = (
            _once_each(flag, ((match_class(name, classes), x) for name, x in given.items()))
            for flag, given in (
                ("--share", asked["shares"] or {}),
                ("--cost", asked["costs"] or {}),
            )
        )
        rare = asked["rare"] and match_class(asked["rare"], classes)
    if len(classes) < 2:
        fail(
            f"There is only the class {shown(classes[0])}. "
            "Declare two or more, with --class for each."
        )
    used = {label for _, label in rows}
    settings: dict[str, Any] = {"classes": classes, "where": where, "rare": rare}
    settings |= {"shares": shares, "costs": costs}
    with errors_in_words():
        notes += map(_in_flags, Settings.of(**settings).notes_on(label for _, label in rows))
    if lists and used == {classes[0]} and not (shares or notes):
        notes.append(
            f"All labels are {shown(classes[0])}, and the first --class is taken for the usual "
            "one. If they are a list of a rare class, name it with --rare."
        )
    elif not lists or len(used) > 1:
        notes += [
            f"No node is labelled {shown(name)}, so it will hardly be predicted. Label some."
            for name in classes
            if name not in used and name not in (shares or ())
        ]
    tell(notes)
    every_note = (*file.graph.notes, *labels.notes, *notes)
    return file, Labelling(rows, classes, settings, every_note, labels.outside, labels.times)


def class_settings(flags: LabelFlags | RecordSettingFlags) -> dict[str, Any]:
    """The settings `shares`, `costs` and `rare`, with the classes as the flags spell them."""
    if flags.rare is not None and flags.no_rare:
        fail("Give --rare or --no-rare, not both.")
    return {
        "shares": _once_each("--share", map(_share, flags.shares or ())),
        "costs": _once_each("--cost", map(_cost, flags.costs or ())),
        "rare": False if flags.no_rare else flags.rare,
    }


def _once_each(flag: str, pairs: Iterable[tuple[str, Any]]) -> dict[str, Any] | None:
    given = list(pairs)
    if len(dict(given)) < len(given):
        fail(f"Give {flag} once for each class.")
    return dict(given) or None


def _cost(text: str) -> tuple[str, float | str]:
    name, _, cost = text.rpartition("=")
    if not (name and cost):
        fail(f"--cost takes a class and a number or a column, such as ok=5, not {shown(text)}.")
    with suppress(ValueError):
        return name, float(cost)
    return name, cost


def _in_flags(note: str) -> str:
    flags = {"`shares`": "--share", "`rare=False`": "--no-rare", "`rare`": "--rare"}
    for setting, flag in flags.items():
        note = note.replace(setting, flag)
    return note


def _share(text: str) -> tuple[str, float]:
    name, _, number = text.rpartition("=")
    with suppress(ValueError):
        if name:
            return name, float(number)
    fail(f"--share takes a class and a number, such as fraud=0.02, not {shown(text)}.")


def _where(conditions: list[str]) -> dict[str, Any] | None:
    where: dict[str, list[str]] = {}
    for text in conditions:
        column, _, value = text.partition("=")
        if not (column and value):
            fail(f"--where takes a column and a value, such as kind=account, not {shown(text)}.")
        where.setdefault(column, []).append(value)
    return {name: some if len(some) > 1 else some[0] for name, some in where.items()} or None
