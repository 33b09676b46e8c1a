"""Edge lists: CSV, TSV, columns parted by spaces, and Parquet."""

import re
from collections.abc import Iterator
from dataclasses import astuple, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cutwise.arrays import Floats, Ints
from cutwise.errors import InvalidInput
from cutwise.graph.edges import EdgeRows
from cutwise.limits import Limits
from cutwise.readers.edge_kinds import EdgeKinds
from cutwise.readers.names import ONE_WAY, plain
from cutwise.readers.network import Contents
from cutwise.readers.options import Options, unweighted
from cutwise.readers.source import Source
from cutwise.readers.tables.doubts import refuse_doubtful
from cutwise.readers.tables.edge_columns import (
    EdgeColumns,
    choose_columns,
    header_question,
    names_ends,
    settle_header,
)
from cutwise.readers.tables.numbering import Numbering
from cutwise.readers.tables.table import Batch, Table
from cutwise.readers.tables.text_table import TextTable
from cutwise.readers.weights import parse_weights
from cutwise.values import counted

_DICTIONARY = re.compile(r"(?<=[ \t,;])\{(?:\}$|'.*+)", re.MULTILINE)
_KONECT = re.compile(r"%\s*(sym|asym|bip)\s")


def read(source: Source, options: Options) -> Contents:
    if options.get("format") == "parquet":
        from cutwise.readers.tables.parquet import ParquetTable

        table = ParquetTable(source)
        rows = _read_rows(table, options | {"decimal": "."}, source.limits)
        return Contents(rows, table.notes, one_way=_named_one_way(table))
    return _read_text(source, options)


def _read_text(source: Source, options: Options) -> Contents:
    blocks = source.blocks()
    if _has_dictionaries(source):
        blocks = _weights_for_dictionaries(blocks, options.get("weight") or "weight")
        options = options | {"header": False, "weight": "none" if unweighted(options) else "3"}
    table = TextTable(blocks, options, partial(names_ends, options=options))
    konect = _KONECT.match(table.preamble[0]) if table.preamble else None
    settled = (
        table.names is not None or options.get("header") is False or settle_header(table, options)
    )
    if table.names is None and table.width == 2:
        table.width = 3  # a later row may have a weight
    rows = _read_rows(table, options, source.limits, settled)
    refuse_doubtful(table, rows, options, weights_declared=bool(konect))
    if konect and konect[1] == "bip":
        rows = _two_sides(rows)
        table.notes.append("The graph is bipartite, so its ids start with left: or right:.")
    one_way = konect[1] == "asym" if konect else _named_one_way(table)
    return Contents(rows, table.notes, one_way=one_way)


def _named_one_way(table: Table) -> bool:
    return any(plain(name).removesuffix("id") in ONE_WAY for name in table.names or ())


def _read_rows(table: Table, options: Options, limits: Limits, settled: bool = True) -> EdgeRows:
    columns = choose_columns(table, options)
    numbering = Numbering(limits)
    weights, lines, count = [], [], 0
    kinds = EdgeKinds(limits)
    places = _places(columns)
    for batch in table.batches(places, optional=places[2:] if table.names else [2]):
        count += len(batch.lines)
        limits.check("max_edges", count, "edges or more")
        _check_ids(table, batch, limits)
        numbering.add(*batch.columns[:2])
        if columns.weight is not None:
            weights.append(batch.columns[2])
            lines.append(batch.lines)
        if columns.relation is not None:
            kinds.add(batch.columns[-1], table.unit, batch.lines)
    if not count:
        raise InvalidInput(
            "The table has a header but no edges. Add rows, or set `header` to false if its "
            "first row is an edge.",
            "header",
        )
    ids, sources, targets = numbering.finish()
    if isinstance(table, TextTable) and not settled and not _first_ids_recur(sources, targets):
        raise header_question(table)
    values = np.ones(count) if columns.weight is None else _weights(table, options, weights, lines)
    return kinds.given_to(EdgeRows(ids, sources, targets, values))


def _places(columns: EdgeColumns) -> list[int]:
    return [column for column in astuple(columns) if column is not None]


def _check_ids(table: Table, batch: Batch, limits: Limits) -> None:
    lengths = np.array([pc.utf8_length(ids).to_numpy() for ids in batch.columns[:2]])
    if not lengths.all():
        row = int(lengths.min(axis=0).argmin())
        raise InvalidInput(
            f"{table.unit} {batch.lines[row]}: the {'target' if lengths[0, row] else 'source'} "
            "is empty. Give the edge both its ends, or delete the row."
        )
    place = f"{table.unit.lower()} {batch.lines[lengths.max(axis=0).argmax()]}"
    limits.check("max_id_length", int(lengths.max()), f"characters in an id on {place}")


def _first_ids_recur(sources: Ints, targets: Ints) -> bool:
    first = [sources[0], targets[0]]
    return bool(np.isin(sources[1:], first).any() or np.isin(targets[1:], first).any())


def _weights(table: Table, options: Options, parts: list[Any], lines: list[Ints]) -> Floats:
    cells = pa.chunked_array(parts)
    empty = pc.equal(cells, "")
    missing = pc.sum(empty).as_py()
    if missing and (table.names or missing < len(cells)):
        place = f"{table.unit.lower()} {np.concatenate(lines)[pc.index(empty, True).as_py()]}"
        table.notes.append(f"Gave weight 1 to {counted(missing, 'row')} with none, from {place}.")
    if missing == len(cells):
        return np.ones(len(cells))
    if missing:
        cells = pc.if_else(empty, "1", cells)
    return parse_weights(
        cells,
        lambda row: f"{table.unit} {np.concatenate(lines)[row]}",
        options.get("decimal"),
        table.notes,
        # Spreadsheets write semicolons where the comma is the decimal mark.
        points_may_group=isinstance(table, TextTable) and table.delimiter == ";",
    )


def _two_sides(rows: EdgeRows) -> EdgeRows:
    """KONECT numbers each side of a bipartite graph from 1."""
    left, sources = np.unique(rows.sources, return_inverse=True)
    right, targets = np.unique(rows.targets, return_inverse=True)
    ids = [f"left:{rows.ids[i]}" for i in left] + [f"right:{rows.ids[i]}" for i in right]
    return replace(rows, ids=ids, sources=sources, targets=targets + len(left))


def _has_dictionaries(source: Source) -> bool:
    """Whether rows end as NetworkX's `write_edgelist` ends them: a b {'weight': 2}."""
    lines = source.head(1 << 14).splitlines()
    first = next((line for line in lines if line.strip() and not line.startswith(b"#")), b"")
    return bool(_DICTIONARY.search(first.decode("latin-1")))


def _weights_for_dictionaries(
    blocks: Iterator[tuple[int, str]], name: str
) -> Iterator[tuple[int, str]]:
    entry = re.compile(rf"'{re.escape(name)}': (?:np\.\w+\()?'?([^,')}}]*)")
    used = name.lower() in ("weight", "none")

    def weight(dictionary: re.Match[str]) -> str:
        nonlocal used
        found = entry.search(dictionary[0])
        used |= bool(found)
        return found[1] if found else "1"

    for line, block in blocks:
        yield line, _DICTIONARY.sub(weight, block)
    if not used:
        raise InvalidInput(
            f"No edge has the attribute {name!r}. Set `weight` to one that is there.", "weight"
        )
