"""Edge lists: CSV, TSV, columns parted by spaces, and Parquet."""

import re
from dataclasses import replace
from functools import partial
from typing import cast

import numpy as np

from cutwise.errors import InvalidInput
from cutwise.graph.edges import EdgeRows
from cutwise.limits import Limits
from cutwise.readers.building import Contents
from cutwise.readers.options import Options, unweighted
from cutwise.readers.source import Source
from cutwise.readers.tables import open_table
from cutwise.readers.tables.cells import MARKS
from cutwise.readers.tables.edge_columns import choose_columns, names_ends
from cutwise.readers.tables.edge_rows import as_nodes, edge_rows
from cutwise.readers.tables.table import Table
from cutwise.readers.tables.text_table import TextTable
from cutwise.schema import Schema
from cutwise.schema.names import ONE_WAY, TOTAL, is_column_number, plain
from cutwise.schema.numbers import is_number
from cutwise.values import shown

_DICTIONARY = re.compile(r"(?<=[ \t,;])\{(?:\}$|'.*+)", re.MULTILINE)
_KONECT = re.compile(r"%\s*(sym|asym|bip)\s")
_BRACKETED = re.compile(r"[\[(](?:\d++|'[^']*+'),.*[\])],?")
_IN_ORDER: Options = {"source": "1", "target": "2", "header": False}


def read(source: Source, options: Options) -> Contents:
    options = _declared(source, options)
    table = open_table(source, options, partial(names_ends, options=options))
    with table.previewed():
        contents = read_table(table, options, source.limits)
    return replace(contents, one_way=True) if source.head(6) == b"% asym" else contents


def read_table(table: Table, options: Options, limits: Limits) -> Contents:
    if isinstance(table, TextTable) and table.names is None:
        if options.get("header") is None:
            _settle_header(table, options)
        if table.names is None and table.width == 2:
            table.width = 3  # a later row may have a weight
    columns = choose_columns(table, options)
    rows, timed = edge_rows(table, columns, options, limits)
    if isinstance(table, TextTable):
        _check_other_rows(table, rows)
        if table.names is None and options.get("header") is None:
            _check_first_row(table, columns, rows)
    heads = [table.names[columns[end]] for end in ("source", "target")] if table.names else []
    one_way = any(plain(name).removesuffix("id") in ONE_WAY for name in heads)
    schema = Schema(unknown_ends=options.get("unknown"))
    rows, kept, notes = as_nodes(rows, heads, options, table.notes).known(schema.unknown_ends)
    if timed:
        (text,), lines = timed.columns, timed.lines[kept]
        text = text.filter(kept) if notes else text
        times, field = table.times(columns["time"], text, lines, options)
        if (lacking := np.isnan(times)).any():
            raise InvalidInput(
                f"{table.unit} {lines[lacking.argmax()]}: the edge has no time. Fill it in, with "
                "an early one if the edge was always there."
            )
        name = table.names[columns["time"]] if table.names else ""
        rows = replace(rows, times=times, time_name=name)
        schema = Schema(time=field, unknown_ends=schema.unknown_ends)
    return Contents(rows, table.notes + notes, one_way=one_way, schema=schema)


def _declared(source: Source, options: Options) -> Options:
    """The options, with what the first lines of KONECT and of NetworkX say about the columns."""
    lines = source.head(1 << 14).decode("latin-1").splitlines()
    given = cast(Options, {name: value for name, value in options.items() if value is not None})
    if konect := _KONECT.match(lines[0] + "\n"):
        weight = "3" if any(len(line.split()) > 2 for line in lines if line[:1] != "%") else None
        return {**_IN_ORDER, "bipartite": konect[1] == "bip", "weight": weight, **given}
    first = next((line for line in lines if line.strip() and not line.startswith("#")), "")
    if options.get("format") == "parquet" or not _DICTIONARY.search(first):
        return options
    # a b {'weight': 2}
    name = options.get("weight") or "weight"
    entry = re.compile(rf"'{re.escape(name)}': (?:np\.\w+\()?'?([^,')}}]*)")
    found = (entry.search(block) for _, block in source.blocks())
    if name.lower() not in ("weight", "none") and not any(found):
        raise InvalidInput(
            f"No edge has the attribute {name!r}. Set `weight` to one that is there.", "weight"
        )
    source.rewrite = partial(_DICTIONARY.sub, lambda cell: (entry.search(cell[0]) or " 1")[1])
    return {**_IN_ORDER, **given, "header": False, "weight": "none" if unweighted(options) else "3"}


def _settle_header(table: TextTable, options: Options) -> None:
    """Take a first row of unknown words as the header if it cannot be an edge."""
    first = table.sample[0]
    below = {cell for row in table.sample if row != first for cell in row}
    apart = below.isdisjoint(filter(None, first)) and not any(map(is_number, first))
    named = not all(is_column_number(str(options.get(end) or 1)) for end in ("source", "target"))
    if named or (not first[0] and len(first) > 2 and table.sampled(0) and all(first[1:3])):
        table.take_header()  # or else a name is missing, and the message lists those there are
    elif table.heads_numbers() and not all(map(is_number, first[:2])):
        if not apart:
            raise table.header_question("an edge")
        table.take_header()
    elif sum(map(bool, first)) == 1 < sum(map(bool, table.sample[-1])) or (apart and first[2:]):
        raise table.header_question("an edge")


def _check_first_row(table: TextTable, columns: dict[str, int], rows: EdgeRows) -> None:
    """Ask unless numbers, or ids that recur, show that the first row is an edge."""
    first, ends = table.sample[0], (rows.sources[0], rows.targets[0])
    others = (rows.sources != ends[0]) | (rows.targets != ends[1])
    recur = [(others & ((rows.sources == end) | (rows.targets == end))).any() for end in ends]
    sure = any(recur) or all(is_number(rows.ids[end]) for end in ends)
    sure |= any(is_number(first[c]) for c in list(columns.values())[2:] if c < len(first))
    if first == [str(place) for place in range(len(first))] and others.any() and not table.preamble:
        # pandas numbers the columns that have no name.
        sure = any(recur) if table.delimiter == " " else all(recur) and others[1:].all()
        if table.delimiter != " ":
            table.notes.append(f"Took the first row, {', '.join(first)}, as an edge, not a header.")
    # Some lists start with a line "n m" or "n n m" that counts their nodes and edges.
    counts = first[-1] == str(len(others) - 1) and first[1:-1] in ([], first[:1])
    if counts and len(others) > 11 and first[0].isdecimal() and len(rows.ids) < float(first[0]) + 3:
        raise InvalidInput(
            f"Line {table.lines[0]} seems to count the nodes and the edges. Set `skip` to "
            f"{table.lines[0]}, or `header` to false if it is an edge.",
            "skip",
            "header",
        )
    if not sure:
        raise table.header_question("an edge")


def _check_other_rows(table: TextTable, rows: EdgeRows) -> None:
    last = rows.ids[rows.sources[-1]]
    if TOTAL.fullmatch(last) and len(rows.ids) > 3:
        words = sum(not node.isdecimal() for node in rows.ids if node)
        if words == np.count_nonzero(rows.sources == rows.sources[-1]) == 1:
            raise InvalidInput(f"The last row, {shown(last)}, seems to be no edge. Delete it.")
    if all(_BRACKETED.fullmatch(",".join(row)) for row in table.sample):
        raise InvalidInput("The rows are in brackets. Remove those, or save the list as JSON.")
    # Is "#b,c" an edge of the hashtag "#b", or one of "b" that was commented out?
    if table.marked_line:
        marked = np.array([node.startswith(MARKS) for node in rows.ids])
        bare = {node[1:] for node in rows.ids if node.startswith(MARKS)}
        if not marked[rows.targets].any() and not (table.names and bare.isdisjoint(rows.ids)):
            raise InvalidInput(
                f"Line {table.marked_line} starts like a comment but has the cells of an edge. "
                "Set `comments` to true to skip such lines, or to false to read them.",
                "comments",
            )
        table.notes.append(f"Read lines that start with # or %, such as {table.marked_line}.")
