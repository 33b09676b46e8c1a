"""Labels from a table with a column of nodes and a column of classes."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
import pyarrow.compute as pc

from cutwise.errors import InvalidInput
from cutwise.graph import Graph
from cutwise.limits import DEFAULT_LIMITS, Limits
from cutwise.live import LiveGraph
from cutwise.options import LABEL_OPTIONS, TIME_OPTIONS, LabelOptions
from cutwise.readers.labels import Labels, collect_labels, node_finder
from cutwise.readers.opening import opened
from cutwise.readers.options import Options, checked
from cutwise.readers.source import File, Source
from cutwise.readers.tables.node_table import id_column, open_node_table
from cutwise.readers.tables.table import Table
from cutwise.schema import Field
from cutwise.schema.names import LABELS, find_column, plain, spellings
from cutwise.values import unknown_words

_ABOUT_CLASSES = re.compile("^y$|class|label|categor|group|communit|target|cluster")
_ABOUT_TIME = re.compile("time|date")
_TIMED = " If a column says when each became known, name it in `time`."


def read_labels(
    file: File,
    graph: Graph,
    *,
    time: str | None = None,
    dates: str | None = None,
    filename: str | None = None,
    limits: Limits = DEFAULT_LIMITS,
    **options: Unpack[LabelOptions],
) -> Labels:
    """Read the labels of a graph's nodes from a table, in the file's order.

    `time` names a column that says when each became known, and `dates` is the order in such a date,
    by default that of the graph's times. For the `options`, see `cutwise.options.LabelOptions`.
    """
    timing = {"time": time, "dates": dates or graph.attributes.schema.time.dates}
    given = checked({**options, **timing}, LABEL_OPTIONS | TIME_OPTIONS)
    with opened(file, filename, given, limits) as stream:
        return read_timed(stream, graph, given, "")[0]


def read_timed(source: Source, graph: Graph, options: Options, usual: str) -> tuple[Labels, Field]:
    """With their times, if there is a column `time` or else `usual`, and how those were read."""
    table = open_node_table(source, graph, options, LABELS)
    with table.previewed():
        wanted = options.get("time") or (usual if spellings(usual, table.names or ()) else "")
        timed = wanted.lower() not in ("", "none")
        time = find_column(wanted, table.names, table.width, "time") if timed else None
        columns = choose_columns(table, graph, options, time)
        chosen = columns if time is None else (*columns, time)
        (ids, classes, *text), lines = table.arrays(chosen, source.limits, range(table.width))
        if not len(lines):
            raise InvalidInput("The label table has a header but no rows. Add the labels.")
        longest = pc.max(pc.utf8_length(classes)).as_py()
        source.limits.check("max_id_length", longest, "characters in one label")
        rows = zip(*map(_each, (ids, classes)), lines, strict=True)
        name = table.header[columns[1]]
        labels = collect_labels(rows, graph, options.get("unknown"), table.unit, name)
    labels = replace(labels, notes=(*table.notes, *labels.notes))
    if time is None:
        return labels, Field()
    find, missing = node_finder(graph), {"", *unknown_words(options.get("unknown"))}
    pairs = zip(*map(_each, (ids, classes)), strict=True)
    nodes = ["" if label in missing else find(id) or "" for id, label in pairs]
    known = np.flatnonzero(list(map(bool, nodes)))
    times, field = table.times(time, text[0].take(known), lines[known], options)
    # A label that is listed twice keeps the earlier time, which comes last here.
    order = np.argsort(times)[: np.isfinite(times).sum()][::-1].tolist()
    return replace(labels, times={nodes[known[row]]: float(times[row]) for row in order}), field


def choose_columns(
    table: Table, graph: Graph | LiveGraph, options: Options, time: int | None = None
) -> tuple[int, int]:
    if table.width < 2 + (time is not None):
        raise InvalidInput(
            f"The label table has one column{'' if time is None else ' beside its times'}. Give "
            "each row a node and a label, or set `delimiter` or `skip`.",
            "delimiter",
            "skip",
        )
    header, wanted = table.header, options.get("label")
    known = [column for column, name in enumerate(header) if plain(name) in LABELS]
    if wanted:
        known = [find_column(wanted, table.names, table.width, "label")]
    node = id_column(
        header,
        lambda c: [] if [c] == known or c == time else table.sampled(c),
        graph,
        options.get("node"),
    )
    others = [column for column in range(table.width) if column not in (node, time)]
    others = [c for c in others if table.sampled(c) and not table.is_index(c)] or others[-1:]
    label = known[0] if wanted else _label_column(table, header, node, others)
    if node == label:
        raise InvalidInput("`node` and `label` must be different columns.", "node", "label")
    if time in (node, label):
        raise InvalidInput("`time` must be another column than the nodes and the labels.", "time")
    if (table.width > 2 + (time is not None) or node > label) and not (
        options.get("node") and wanted
    ):
        table.notes.append(
            f"Took the nodes from column {table.title(node)} and the labels from column "
            f"{table.title(label)}."
        )
    return node, label


def _label_column(table: Table, header: list[str], node: int, others: list[int]) -> int:
    """The only other column, or the only one whose name speaks of classes."""
    keys = {c: plain(name) for c, name in enumerate(header) if c != node}
    named = [column for column, key in keys.items() if _ABOUT_CLASSES.search(key)]
    named = [column for column in named if column in others] or named
    if len(named) == 1 and keys[named[0]] in LABELS:
        # In Gephi's node tables, "Label" is what a node is called.
        cells = table.sampled(named[0])
        captions = header[node] == "Id" and header[named[0]] == "Label"
        if others == named or not (captions or len(set(cells)) > max(len(cells) / 2, 3)):
            return named[0]
    if len(others) > 1:
        raise InvalidInput(
            "More than one column could hold the labels. Set `label` to the name or the number "
            f"of the one with the classes.{_TIMED * any(map(_ABOUT_TIME.search, keys.values()))}",
            "label",
        )
    return others[0]


def _each(cells: Any) -> Iterator[str]:
    return (cell for chunk in cells.chunks for cell in chunk.to_pylist())
