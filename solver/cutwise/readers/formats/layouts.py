"""Rows of cells that are not one edge each: a matrix, lists of neighbours, SIF and TGF."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cutwise.errors import InvalidInput
from cutwise.graph.edges import EdgeRows
from cutwise.graph.ids import SIDES
from cutwise.limits import Limits
from cutwise.readers.building import Contents
from cutwise.readers.formats.network import Network
from cutwise.readers.ids import LIST, check_known
from cutwise.readers.options import Options, check_plain_matrix, field_of, unweighted
from cutwise.readers.source import Source
from cutwise.readers.tables.cells import Splitter
from cutwise.readers.tables.text_table import TextTable
from cutwise.readers.weights import parse_weights
from cutwise.schema.names import TOTAL
from cutwise.schema.numbers import is_number
from cutwise.values import shown, unknown_words

_ITEM = re.compile(r"""'[^']*'|"[^"]*"|[^][\s,;|]+""")


def read(source: Source, options: Options) -> Contents:
    if options.get("format") == "matrix":
        table = TextTable(source, options | {"header": False}, lambda row: False)
        with table.previewed():
            return _matrix(table, options, source.limits)
    network = Network(source, options)
    if options.get("format") == "tgf":
        _add_tgf(network, source, options)
        return network.finish(("label",))
    sides = SIDES if options.get("bipartite") else ("", "")
    missing, lone = unknown_words(options.get("unknown")) | {""}, {}
    for line, (node, *others) in _lists(source, options):
        kind = {"relation": others.pop(0)} if options.get("format") == "sif" and others else {}
        if kind and not others:
            raise InvalidInput(f"Line {line}: a relation needs a node after it. Add one.")
        if len(others) == 1 and LIST.fullmatch(others[0]):
            others = [item[0].strip("'\"") for item in _ITEM.finditer(others[0])]
        check_known([node, *others], options.get("unknown"), "a node")
        for other in (other for other in others if other not in missing):
            network.add_edge(sides[0] + node, sides[1] + other, kind, line)
        lone[sides[0] + node] = line
    network.add_undeclared(lone)
    return network.finish(())


def _lists(source: Source, options: Options) -> Iterator[tuple[int, list[str]]]:
    """Each node with its neighbours. "1: 2 3" and "1: 2, 3" are lists too."""
    start, top = (options.get("skip") or 0) + 1, source.head(1 << 16)
    top = re.sub(rb'(?m)^[#%].*|"[^"]*"', b"", top.split(b"\n", min(start - 1, len(top)))[-1])
    sif = options.get("format") == "sif"
    found = [each for each in ("\t" if sif else "\t;,|") if each.encode() in top]
    delimiter = "," if source.is_sheet else options.get("delimiter") or [*found, " "][0]
    if not sif and re.match(rb"\s*[^\s,;:]+:\s", top):
        delimiter, source.rewrite = " ", lambda block: re.sub(r"(?m):(?=\s|$)|,", " ", block)
    splitter, header = Splitter(delimiter, options.get("comments")), options.get("header")
    if header is None and not sif and re.match(rb"\s*[^\d\n]+\n\s*\d+\W[\d\W]*$", top):
        table = TextTable(source, options | {"header": False}, lambda row: False)
        with table.previewed():
            raise table.header_question("a node's list")
    for run in splitter.runs(source.blocks(start)):
        for line, cells, marked in splitter.rows(*run):
            if marked and line > start:
                raise InvalidInput(
                    f"Line {line} starts like a comment. Set `comments` to true to skip such "
                    "lines, or to false to read them.",
                    "comments",
                )
            if not (header or marked):  # NetworkX's first line is "#" and the program's name
                yield line, cells
            header = header and marked


def _add_tgf(network: Network, source: Source, options: Options) -> None:
    """Lines of an id and a caption, then a "#", then lines of two ids and a caption."""
    edges = False
    for first, block in source.blocks((options.get("skip") or 0) + 1):
        for line, text in enumerate(block.split("\n"), first):
            words = text.strip().split(maxsplit=1 + edges)
            if words == ["#"]:
                edges = True
            elif words and edges:
                one, other, caption = [*words, "", ""][:3]
                network.add_edge(one, other, {"label": caption} if caption else {}, line)
            elif words:
                network.add_node(words[0], {"label": words[1]} if words[1:] else {}, line)
    if not edges:
        raise InvalidInput(
            "A TGF file has a line # above its edges. Add it, or set `format`.", "format"
        )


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
