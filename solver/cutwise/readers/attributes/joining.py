"""Cells become a graph's columns: each gets its kind, and its rows the order of the nodes."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from msgspec.structs import replace

from cutwise.errors import InvalidInput
from cutwise.graph import AnyGraph, Attributes, Graph
from cutwise.limits import Limits
from cutwise.readers.ids import respelled
from cutwise.readers.labels import node_finder
from cutwise.readers.options import Options, declared_kinds, field_of
from cutwise.schema.cells import Reading
from cutwise.schema.kinds import CONSTANT, UNIQUE, no_evidence
from cutwise.schema.names import NODES, TOTAL, plain, spellings, why_left_out
from cutwise.schema.parser import read_column
from cutwise.values import counted, listed, shown


class Cells(NamedTuple):
    """`columns` yields, once, an array or a matrix for each of `names`, with a row for each id."""

    ids: Sequence[str]
    id_column: str | None  # its name, if the ids came from one
    names: list[str]
    columns: Iterable[Any]
    place: Callable[[int], str]  # what a message calls a row
    notes: Sequence[str] = ()
    delimiter: str = ""


def join(cells: Cells, graph: AnyGraph, options: Options, limits: Limits) -> AnyGraph:
    ids, new = _node_ids(cells, graph)
    if not cells.names:
        raise InvalidInput(
            "The attribute table has ids and nothing else. Add columns, or set `delimiter`.",
            "delimiter",
        )
    notes = list(cells.notes)
    if cells.id_column and plain(cells.id_column) not in NODES and not options.get("node"):
        notes.append(f"Took the nodes of the attributes from column {shown(cells.id_column)}.")
    if new:
        notes.append(
            f"Added {counted(len(new), 'isolated node')} that only the attributes name, "
            f"such as {listed(new[:3])}."
        )
        wider = graph.extend(nodes=new, limits=limits)
        wider.notes = graph.notes
        graph = wider
    if lacking := len(graph) - len(ids):
        notes.append(f"Took the attributes of {counted(lacking, 'node')} with no row as missing.")
    return with_cells(cells._replace(ids=ids, notes=notes), graph, options, limits)


def with_cells(
    cells: Cells, graph: AnyGraph, options: Options, limits: Limits, keep_constant: bool = False
) -> AnyGraph:
    """A new graph with these columns, whose ids are distinct and spelt as the graph has them."""
    kinds = _kinds_by_name(cells.names, options, limits)
    places, notes = graph.ids.find_all(cells.ids), list(cells.notes)
    columns = {name: each for name, each in graph.attributes.items() if name not in cells.names}
    fields, left_out, size = {}, dict[str, str](), Attributes(columns).nbytes
    default = field_of(options, cells.delimiter)
    for name, values in zip(cells.names, cells.columns, strict=True):
        kind = kinds.get(name)
        reason = "as asked" if kind == "skip" else None if kind else why_left_out(name, cells.names)
        reading = Reading(name, cells.place, replace(default, kind=kind, declared=bool(kind)), [])
        if not reason and (found := read_column(values, reading, first=True)):
            pa.default_memory_pool().release_unused()
            size += found[0].bytes_for(len(graph))
            limits.check("max_attribute_bytes", size, "bytes or more of attributes")
            column = found[0].spread(places[found[1]], len(graph))
            kept = kind or pa.types.is_dictionary(getattr(values, "type", pa.null()))
            reason = None if kept else no_evidence(column)
            reason = None if keep_constant and reason == CONSTANT else reason
            notes += reading.notes if reason in (None, UNIQUE) else []
            if not reason:
                columns[name], fields[name] = column, reading.field
                continue
        if name:
            left_out[name] = reason or "no kind holds its values"
    limits.check("max_columns", len(columns), "columns")
    for reason in dict.fromkeys(left_out.values()):
        these = [name for name in left_out if left_out[name] == reason]
        if reason != "as asked":
            advice = " To keep it, name it in `kinds`." * (reason == UNIQUE)
            notes.append(
                f"Left out column{'s' if these[1:] else ''} {listed(these)}: {reason}.{advice}"
            )
    schema = graph.attributes.schema.with_fields(fields).leaving_out(left_out)
    return graph.with_columns(Attributes(columns, replace(schema, default=default)), notes)


def _node_ids(cells: Cells, graph: Graph) -> tuple[list[str], list[str]]:
    """The ids in the graph's spelling and those that it lacks, if each is there once."""
    if not (ids := list(cells.ids)):
        raise InvalidInput("The attribute table has no rows. Add a row for each node.")

    def fault(row: int, words: str, *options: str) -> InvalidInput:
        column = f", column {shown(cells.id_column)}" if cells.id_column else ""
        return InvalidInput(f"{cells.place(row)}{column}: the node {words}", *options)

    if not all(ids):
        raise fault(list(map(bool, ids)).index(False), "is empty. Fill it in or delete the row.")
    find, new = node_finder(graph), []
    for row in np.flatnonzero(graph.ids.find_all(ids) < 0).tolist():
        ids[row] = (node := find(ids[row])) or ids[row]
        new += [] if node else [ids[row]]
    rows: dict[str, int] = {}
    for row, id in enumerate(ids if len(set(ids)) < len(ids) else ()):
        if rows.setdefault(id, row) != row:
            raise fault(
                row,
                f"{shown(cells.ids[row])} already has a row, at {cells.place(rows[id]).lower()}. "
                "Keep one of them, or set `node` to the column with the ids.",
                "node",
            )
    if len(new) == len(ids):
        raise InvalidInput(
            f"None of the attribute table's nodes, such as {listed(cells.ids[:3])}, is in the "
            f"graph, whose ids are like {listed(graph.ids[:3])}. Use the graph's ids, or set "
            "`node` to their column.",
            "node",
        )
    if new[-1:] == [cells.ids[-1]] and TOTAL.fullmatch(new[-1]):
        raise InvalidInput(f"The last row, {shown(new[-1])}, seems to be no node. Delete it.")
    whole = respelled([cells.ids]) if new else {}
    whole = {id: whole.get(id, id) for id in new}
    return [whole.get(id, id) for id in ids] if new else ids, list(whole.values())


def check_names(names: Sequence[str], limits: Limits) -> None:
    limits.check("max_id_length", max(map(len, names), default=0), "characters in a column's name")
    for name, count in Counter(filter(None, names)).items():
        if count > 1:
            raise InvalidInput(f"{count} columns are called {shown(name)}. Give each its own name.")


def _kinds_by_name(names: list[str], options: Options, limits: Limits) -> dict[str, str]:
    check_names(names, limits)
    kinds = {}
    for wanted, kind in declared_kinds(options.get("kinds")).items():
        if len(found := spellings(wanted, names)) != 1:
            raise InvalidInput(
                f"`kinds` names {shown(wanted)}, but the attributes are {listed(names, 30)}.",
                "kinds",
            )
        kinds[found[0]] = kind
    return kinds
