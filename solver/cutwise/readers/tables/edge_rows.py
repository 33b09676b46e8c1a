"""From a table, and the column of each role, to rows of edges."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cutwise.arrays import Floats, Ints, Mask
from cutwise.errors import InvalidInput
from cutwise.graph import Ids
from cutwise.graph.edges import EdgeRows
from cutwise.limits import Limits
from cutwise.readers.ids import FLOAT, LOOK_MISSING, check_known, respelled, unknown_words
from cutwise.readers.names import akin
from cutwise.readers.numbering import EdgeKinds, Numbering
from cutwise.readers.options import Options
from cutwise.readers.tables.table import Batch, Table
from cutwise.readers.tables.time_cells import TimeCells, TimedRows
from cutwise.readers.weights import parse_weights
from cutwise.values import counted, shown

SIDES = ("left:", "right:")
_ID_SPACE = re.compile(r".*:(?:START|END)_ID\((.+)\)", re.IGNORECASE)  # Neo4j's
_Lines = range | Ints


def edge_rows(table: Table, columns: dict[str, int], options: Options, limits: Limits) -> EdgeRows:
    """The rows with their ids as they are written. `as_nodes` makes nodes of those."""
    numbering, kinds = Numbering(limits), EdgeKinds(limits)
    weights, times, lines, count = [], [], list[_Lines](), 0
    places = list(columns.values())
    for batch in table.batches(places, optional=places[2:] if table.names else [2]):
        cells = dict(zip(columns, batch.columns, strict=True))
        count += len(batch.lines)
        limits.check("max_edges", count, "edges or more")
        _check_ids(table, batch, limits, may_be_empty=bool(options.get("unknown")))
        numbering.add(cells["source"], cells["target"])
        if "weight" in cells:
            weights.append(cells["weight"])
        if "time" in cells:
            times.append(cells["time"])
        if weights or times:
            first, last = batch.lines[[0, -1]]
            gapless = last - first + 1 == len(batch.lines)
            lines.append(range(first, last + 1) if gapless else batch.lines)
        if "relation" in cells:
            kinds.add(cells["relation"], table.unit, batch.lines)
    if not count:
        raise InvalidInput(
            "The table has a header but no edges. Add rows, or set `header` to false if its "
            "first row is an edge.",
            "header",
        )
    ends = numbering.finish()
    words = ends[0].column().filter(_among(ends[0].column(), LOOK_MISSING))
    check_known(words.to_pylist(), options.get("unknown"), "a node")
    values = _weights(table, options, weights, lines) if weights else np.broadcast_to(1.0, count)
    rows = kinds.given_to(EdgeRows(*ends, values))
    if not times:
        return rows
    written = TimeCells.of(table, columns["time"], pa.concat_arrays(times), _joined(lines))
    return TimedRows(**vars(rows), cells=written)


def as_nodes(rows: EdgeRows, heads: Sequence[str], options: Options, notes: list[str]) -> EdgeRows:
    """One id for each node, and none for a missing one. `heads` name the ends' columns, if any."""
    missing, ids = unknown_words(options.get("unknown")), Ids.of(rows.ids).column()
    floats = pc.match_substring_regex(ids, f"^{FLOAT}$").true_count
    spaces = [f"{found[1]}:" for head in heads if (found := _ID_SPACE.fullmatch(head))]
    declared, bipartite = len(set(spaces)) == 2, options.get("bipartite")
    doubt = bipartite is None and heads and (declared or not akin(*heads))
    if not (missing or floats or doubt or bipartite):
        return rows
    used = [_used(end, len(ids)) for end in (rows.sources, rows.targets)]
    telling = [ids.filter(each) for each in used] if floats else []
    if not floats:  # only ids on both sides can be in doubt, and a few of those tell
        both = ids.filter(used[0] & used[1] & ~_among(ids, missing))
        telling = [both[:1] if declared else both.filter(pc.less(pc.utf8_length(both), 6))] * 2
    sides = [set(each.to_pylist()) - missing for each in telling]
    new = respelled(sides) if floats else {}
    if new:
        notes.append("Read whole numbers such as {} as {}.".format(*min(new.items())))
    if doubt:
        shared = set.intersection(*({new.get(id, id) for id in side} for side in sides))
        bipartite = declared and bool(shared)
        if not declared and (serial := [id for id in shared if id.isdecimal() and len(id) < 6]):
            raise InvalidInput(
                f"Is {min(serial)} in column {shown(heads[0])} the same node as {min(serial)} in "
                f"column {shown(heads[1])}? Set `bipartite` to false if so, or to true if the "
                "columns are two kinds of node, each with ids of its own.",
                "bipartite",
            )
    if not (missing or new or bipartite):
        return rows
    prefixes = (spaces if declared else SIDES) if bipartite else ("", "")
    if bipartite:
        notes.append("The graph is bipartite, so its ids start with {} or {}.".format(*prefixes))
    names = [_names(ids.filter(used[end]), prefixes[end], new, missing) for end in (0, 1)]
    return _renamed(rows, used, names, notes)


def _joined(lines: list[_Lines]) -> Ints:
    return np.concatenate([np.arange(x[0], x[-1] + 1) if type(x) is range else x for x in lines])


def _among(ids: Any, some: Collection[str]) -> Mask:
    found: Mask = pc.is_in(ids, Ids.of([*some]).column()).to_numpy(zero_copy_only=False)
    return found


def _used(end: Ints, ids: int) -> Mask:
    used = np.zeros(ids, bool)
    used[end] = True
    return used


def _names(ids: Any, prefix: str, new: Mapping[str, str], missing: Collection[str]) -> Any:
    """Null for those that are missing."""
    old, digits = (Ids.of([*each]).column() for each in (new, new.values()))
    names = pc.coalesce(digits.take(pc.index_in(ids, old)), ids)
    start, nothing = Ids.of([prefix, ""]).column()
    return pc.if_else(
        _among(ids, missing), None, pc.binary_join_element_wise(start, names, nothing)
    )


def _renamed(rows: EdgeRows, used: list[Mask], names: list[Any], notes: list[str]) -> EdgeRows:
    """Each end has `names` for the ids that it has `used`. One without takes its row with it."""
    encoded, ends = pa.concat_arrays(names).dictionary_encode(), []
    numbers = np.split(encoded.indices.fill_null(-1).to_numpy(), [len(names[0])])
    for side, end in enumerate((rows.sources, rows.targets)):
        places = np.zeros(len(rows.ids), np.int32)
        places[used[side]] = numbers[side]
        ends.append(places[end])
    rows = replace(rows, ids=Ids.from_arrow(encoded.dictionary), sources=ends[0], targets=ends[1])
    kept = np.minimum(*ends) >= 0
    if not (lacking := len(kept) - int(kept.sum())):
        return rows
    notes.append(f"Made no edge of {counted(lacking, 'row')} with an unknown end.")
    if isinstance(rows, TimedRows):
        rows = replace(rows, cells=rows.cells.only(kept))
    kinds = None if rows.kinds is None else rows.kinds[kept]
    rows = replace(rows, weights=rows.weights[kept], kinds=kinds)
    return replace(rows, sources=ends[0][kept], targets=ends[1][kept])


def _check_ids(table: Table, batch: Batch, limits: Limits, may_be_empty: bool) -> None:
    lengths = np.array([pc.utf8_length(ids).to_numpy() for ids in batch.columns[:2]])
    if not (may_be_empty or lengths.all()):
        row = int(lengths.min(axis=0).argmin())
        raise InvalidInput(
            f"{table.unit} {batch.lines[row]}: the {'target' if lengths[0, row] else 'source'} "
            "is empty. Give the edge both its ends, or set `unknown` to empty to make no edge of "
            "such rows.",
            "unknown",
        )
    place = f"{table.unit.lower()} {batch.lines[lengths.max(axis=0).argmax()]}"
    limits.check("max_id_length", int(lengths.max()), f"characters in an id on {place}")


def _weights(table: Table, options: Options, parts: list[Any], lines: list[_Lines]) -> Floats:
    cells = pa.chunked_array(parts)
    empty = pc.is_in(cells, pa.array(["", *unknown_words(options.get("unknown"))]))
    missing = pc.sum(empty).as_py()
    if missing and (table.names or missing < len(cells)):
        place = f"{table.unit.lower()} {_joined(lines)[pc.index(empty, True).as_py()]}"
        table.notes.append(f"Gave weight 1 to {counted(missing, 'row')} with none, from {place}.")
    if missing == len(cells):
        return np.ones(len(cells))
    return parse_weights(
        pc.if_else(empty, "1", cells) if missing else cells,
        lambda row: f"{table.unit} {_joined(lines)[row]}",
        options.get("decimal") if table.delimiter else ".",
        table.notes,
        # Spreadsheets write semicolons where the comma is the decimal mark.
        points_may_group=table.delimiter == ";",
    )
