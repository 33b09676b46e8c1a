"""An adjacency matrix in a text table or a sheet."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cutwise.errors import InvalidInput
from cutwise.graph.edges import EdgeRows
from cutwise.graph.ids import SIDES
from cutwise.limits import Limits
from cutwise.readers.building import Contents
from cutwise.readers.options import Options, check_plain_matrix, field_of, unweighted
from cutwise.readers.source import Source
from cutwise.readers.tables.text_table import TextTable
from cutwise.readers.weights import parse_weights
from cutwise.schema.names import TOTAL
from cutwise.schema.numbers import is_number
from cutwise.values import shown, unknown_words


def read(source: Source, options: Options) -> Contents:
    table = TextTable(source, options | {"header": False}, lambda row: False)
    with table.previewed():
        return _matrix(table, options, source.limits)


def _matrix(table: TextTable, options: Options, limits: Limits) -> Contents:
    check_plain_matrix(options)
    first, header = table.sample[0], options.get("header")
    words = not first[0] or table.heads_numbers()
    if header is None and not words and table.is_numeric(0) and len(table.sample) != len(first):
        counts = [[str(place + start) for place in range(len(first))] for start in (0, 1)]
        if first in counts or len(table.sample) == len(first) + 1:
            raise table.header_question("entries")
    if header or (header is None and words):
        table.take_header()
        if table.sample and len(table.sample[0]) == table.width + 1:  # no cell for the corner
            table.names, table.width = ["", *first], table.width + 1
    named = _has_row_names(table, options)
    while table.width > named + 1 and not (table.names or first)[table.width - 1]:
        table.width -= 1
    heads: list[str] = []
    found, count = [], 0
    zero = pa.array(["", "0", *unknown_words(options.get("unknown"))])
    for batch in table.batches(range(table.width), ()):
        size = len(batch.lines)
        cells = pa.chunked_array(batch.columns[named:], pa.string())
        places = np.flatnonzero(~np.asarray(pc.is_in(cells, zero)))
        columns, rows = np.divmod(places, size)
        found.append((cells.take(places), len(heads) + rows, columns, batch.lines[rows]))
        heads += batch.columns[0].to_pylist() if named else [""] * size
        limits.check("max_nodes", len(heads), "nodes or more")
        limits.check("max_edges", count := count + len(places), "entries or more")
    if not heads:
        raise InvalidInput("The matrix has no rows. Add them, or set `header` to false.", "header")
    sources, targets, lines = (np.concatenate([each[p] for each in found]) for p in (1, 2, 3))
    weights = parse_weights(
        pa.chunked_array([chunk for each in found for chunk in each[0].chunks], pa.string()),
        table.place(lines),
        field_of(options, table.delimiter),
        table.notes,
    )
    names = table.names[named : table.width] if table.names else None
    shape = len(heads), table.width - named
    left, right = _matrix_ids(heads if named else None, names, shape, options)
    numbers = {id: place for place, id in enumerate(dict.fromkeys([*left, *right]))}
    kept = weights != 0
    of_row, of_column = (np.array([numbers[x] for x in ids], np.int32) for ids in (left, right))
    weights = np.ones(kept.sum()) if unweighted(options) else weights[kept]
    ends = of_row[sources[kept]], of_column[targets[kept]]
    return Contents(EdgeRows(list(numbers), *ends, weights), table.notes)


def _has_row_names(table: TextTable, options: Options) -> bool:
    if (given := options.get("source")) is not None:
        if given not in ("none", "1", (table.names or [""])[0]):
            raise InvalidInput("For a matrix, `source` is 1 or none.", "source")
        return given != "none"
    cells = table.sampled(0)
    if not all(map(is_number, cells)) or (
        table.names and (not table.names[0] or table.names[1:51] == cells[:50])
    ):
        return True
    if len(set(cells)) < len(cells) or (not table.names and len(cells) == table.width):
        return False
    raise InvalidInput(
        "The first column may name the rows or hold entries. Set `source` to 1 or to none.",
        "source",
    )


def _matrix_ids(
    rows: list[str] | None, columns: list[str] | None, shape: tuple[int, int], options: Options
) -> tuple[list[str], list[str]]:
    """The node of each row and of each column."""
    for ids in (rows or [], columns or []):
        if "" in ids or len(set(ids)) < len(ids):
            raise InvalidInput("Each row and each column of a matrix needs a name of its own.")
        if ids and (TOTAL.fullmatch(last := ids[-1].lower()) or last == "all"):
            raise InvalidInput(f"The matrix ends with {shown(last)}, which is no node. Delete it.")
    left, right = (
        ids or [str(n + 1) for n in range(size)]
        for ids, size in zip((rows, columns), shape, strict=True)
    )
    bipartite, square = options.get("bipartite"), shape[0] == shape[1]
    shared = set(left) & set(right)
    if bipartite or (bipartite is None and not square and not (rows and columns) and shared):
        return [SIDES[0] + id for id in left], [SIDES[1] + id for id in right]
    # R makes V1 or X1 of the name 1, and Ann.Lee of Ann Lee.
    by_r = [{f"V{id}", f"X{id}", re.sub(r"\W", ".", id)} for id in left]
    in_order = all(id in names for id, names in zip(right, by_r, strict=False))
    if square and (not (rows and columns) or in_order or (bipartite is False and not shared)):
        return rows or right, rows or right
    doubt = any(map(str.isdecimal, shared)) if shared else square
    if bipartite is None and doubt and set(left) != set(right):
        raise InvalidInput(
            "Are the rows and the columns of the matrix the same nodes? Set `bipartite` to false "
            "if so, or to true if they are two kinds of node.",
            "bipartite",
        )
    return left, right
