"""A table of records as a graph: a node for each record and each entity, and an edge for a link."""

from dataclasses import dataclass, field
from itertools import compress
from typing import Any, Unpack

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from cutwise.arrays import Floats
from cutwise.graph import Attributes, Ids
from cutwise.graph.edges import EdgeRows
from cutwise.limits import DEFAULT_LIMITS, Limits
from cutwise.options import RecordOptions
from cutwise.readers.attributes.joining import Cells, with_cells
from cutwise.readers.graph import Graph
from cutwise.readers.records.keys import missing_words, prefixed, read_keys, refuse_id
from cutwise.readers.records.layout import Links, find_layout
from cutwise.readers.records.table import RecordTable, read_record_table
from cutwise.readers.records.timing import (
    Delay,
    check_label_options,
    history_times,
    texts,
    timed_labels,
)
from cutwise.readers.source import Progress
from cutwise.schema import KIND, NUMBER, RECORD, Column, Field, RecordLayout, Schema
from cutwise.schema.cells import first, matching, sampled, without
from cutwise.schema.names import ROW_NUMBERS, plain
from cutwise.values import counted, listed, shown

_GROUPED = r"^[1-9][0-9]{0,2}(?:(?:[,'\pZ][0-9]{3})+|(?:\.[0-9]{3}){1,2})$"


@dataclass(frozen=True)
class Records:
    """The graph, and for each labelled row its node, its label and when that became known."""

    graph: Graph
    nodes: list[str] = field(repr=False)
    labels: list[str] = field(repr=False)
    label_times: Floats = field(repr=False)


def read_records(
    table: Any,
    links: Links,
    time: str,
    id: str | None = None,
    label: str | None = None,
    label_time: str | None = None,
    delay: Delay | None = None,
    *,
    filename: str | None = None,
    limits: Limits = DEFAULT_LIMITS,
    progress: Progress | None = None,
    **options: Unpack[RecordOptions],
) -> Records:
    """The graph and the labels of a table with a row for each record, in any order of time.

    Args:
        table: anything that `read_record_table` takes.
        links: the columns that name entities. `{"payer": "account", "payee": "account"}` and
            `["payer=account", "payee=account"]` give two columns one kind of entity.
        time: the column of times, which are dates, Unix times or plain numbers.
        id: the column of the records' ids. Without one, they are the rows' numbers from 0.
        label: the column of labels. It needs `label_time`, the column that says when each became
            known, or `delay`, how long after its record that was.
        options: see `cutwise.options.RecordOptions`.
    """
    cells = read_record_table(table, filename=filename, limits=limits, progress=progress, **options)
    layout = find_layout(cells, links, limits, time=time, id=id, label=label, label_time=label_time)
    notes = list(cells.notes)
    cells, ids = _identified(cells, layout, notes)
    check_label_options(label, label_time, delay)
    times, time_field = history_times(cells, cells.find(time, "time"), notes)
    rows, labels, label_times = timed_labels(cells, layout, times, time_field, delay, notes)
    graph = _linked(cells, ids, layout, times, time_field, notes, limits)
    graph = _with_other_columns(graph, cells.without(time), ids, layout, limits)
    return Records(graph, texts(ids.take(rows)), labels, label_times)


def _identified(
    table: RecordTable, layout: RecordLayout, notes: list[str]
) -> tuple[RecordTable, Any]:
    """The table without the rows that repeat an earlier one, and its records' ids."""
    if layout.id is None:
        return table, pa.array(np.arange(len(table))).cast(pa.string())
    reading = table.reading(layout.id, "id")
    ids = read_keys(table.columns[layout.id], reading, missing_words(table.options.get("unknown")))
    wrong = ids.is_null()
    for kind in layout.links.values():
        wrong = pc.or_kleene(wrong, pc.starts_with(ids, f"{kind}:"))
    if (row := first(wrong)) is not None:
        raise refuse_id(ids[row].as_py(), row, reading, layout)
    firsts = pc.index_in(ids, ids).to_numpy()
    if not len(again := np.flatnonzero(firsts != np.arange(len(ids)))):
        return table, ids
    for name, cells in table.columns.items():
        if name == layout.id or ROW_NUMBERS.fullmatch(plain(name)):
            continue
        # As text, NaN equals itself.
        pairs = (map(repr, cells.take(rows).to_pylist()) for rows in (again, firsts[again]))
        for row in compress(again.tolist(), map(str.__ne__, *pairs)):
            raise reading.error(
                row,
                f"{shown(ids[row].as_py())} is also the id at {table.place(firsts[row]).lower()}, "
                f"which differs in column {shown(name)}. Give each record its own id, or leave "
                "out `id`.",
                "id",
            )
    notes.append(f"Skipped {counted(len(again), 'repeat')} of an earlier row.")
    kept = np.unique(firsts)
    return table.take(kept), ids.take(kept)


def _linked(
    table: RecordTable,
    ids: Any,
    layout: RecordLayout,
    times: Floats,
    time_field: Field,
    notes: list[str],
    limits: Limits,
) -> Graph:
    """The graph with its edges, and with each node's kind and each record's number and time."""
    named = [_entities(table, *link, notes) for link in layout.links.items()]
    rows = [np.flatnonzero(each.is_valid()) for each in named]
    entities = pa.concat_arrays(named).drop_null().dictionary_encode()
    ends = entities.indices.to_numpy()
    links = np.repeat(np.arange(len(rows), dtype=np.int32), list(map(len, rows)))
    nodes = Ids.from_arrow(ids) + Ids.from_arrow(entities.dictionary)
    edges = EdgeRows(
        nodes,
        np.concatenate(rows).astype(np.int32),
        ends + len(ids),
        np.ones(len(ends)),
        kinds=links,
        kind_names=list(layout.links),
    )
    graph = Graph.from_rows(edges, "sum", limits=limits)
    graph.notes = tuple(notes)

    places, kinds = graph.ids.find_all(nodes), np.zeros(len(nodes), np.int32)
    kinds[places[edges.targets]] = links + 1
    time, records = layout.time, places[: len(ids)]
    columns = {
        KIND: Column("category", pa.array([RECORD, *layout.links.values()]).take(kinds)),
        NUMBER: Column("number", np.arange(float(len(ids)))).spread(records, len(nodes)),
        time: Column(time_field.kind or "number", times).spread(records, len(nodes)),
    }
    fields = {name: Field(column.kind, declared=True) for name, column in columns.items()}
    schema = Schema(
        fields | {time: time_field},
        time=time_field,
        unknown_ends=table.options.get("unknown"),
        records=layout,
    )
    return graph.with_columns(Attributes(columns, schema))


def _entities(table: RecordTable, column: str, kind: str, notes: list[str]) -> Any:
    """The entity that each row names in a link's column, or null."""
    keys = read_keys(table.columns[column], table.reading(column, "links"), frozenset([""]))
    unknown = table.options.get("unknown")
    named = without(keys, list(missing_words(unknown)))
    if named.null_count > keys.null_count and not unknown:
        words = keys.filter(named.is_null()).drop_null().unique().to_pylist()
        notes.append(
            f"Took {listed(words)} in column {shown(column)} as no link. If such words name "
            "entities, set `unknown` to empty."
        )
    if len(grouped := (some := sampled(named, 200)).filter(matching(some, _GROUPED))):
        notes.append(
            f"Ids are kept exactly, so {shown(grouped[0].as_py())} in column {shown(column)} is "
            "another entity than the same digits without a mark between thousands."
        )
    return prefixed(kind, named.cast(pa.large_string()))


def _with_other_columns(
    graph: Graph, table: RecordTable, ids: Any, layout: RecordLayout, limits: Limits
) -> Graph:
    used = {*layout.links, layout.id, layout.label, layout.label_time}
    others = {name: cells for name, cells in table.columns.items() if name not in used}
    names = list(map(layout.attribute, others))
    cells = Cells(
        Ids.from_arrow(ids), None, names, others.values(), table.place, (), table.delimiter
    )
    graph = with_cells(cells, graph, table.options, limits, keep_constant=True)
    # A record is scored once, as it was read, so no later row may change a column's kind.
    schema = graph.attributes.schema
    fixed = {name: replace(each, tentative=False) for name, each in schema.fields.items()}
    return graph.with_columns(Attributes(dict(graph.attributes), schema.with_fields(fixed)))
