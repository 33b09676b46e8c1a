"""Text that parses as an edge list but was probably meant as something else."""

import numpy as np

from cutwise.arrays import Floats
from cutwise.errors import InvalidInput
from cutwise.graph.edges import EdgeRows
from cutwise.readers.options import Options
from cutwise.readers.tables.cells import MARKS
from cutwise.readers.tables.text_table import TextTable
from cutwise.values import shown


def refuse_doubtful(
    table: TextTable, rows: EdgeRows, options: Options, weights_declared: bool
) -> None:
    """Ask about what the options leave open."""
    _refuse_total(rows)
    if table.marked_line is not None:
        _check_marked_ids(table, rows)
    if table.names is not None:
        return
    if options.get("header") is None:
        _refuse_counts(table, rows)
    if options.get("source") is None and options.get("target") is None:
        _refuse_notation(table)
    if options.get("weight") is None and not weights_declared:
        _refuse_times(rows.weights)


def _refuse_total(rows: EdgeRows) -> None:
    last = rows.ids[rows.sources[-1]]
    if last.lower() in ("total", "sum") and len(rows.ids) > 3:
        words = sum(not node.isdecimal() for node in rows.ids)
        if words == np.count_nonzero(rows.sources == rows.sources[-1]) == 1:
            raise InvalidInput(f"The last row, {shown(last)}, seems to be no edge. Delete it.")


def _refuse_notation(table: TextTable) -> None:
    """Rows such as "1 -> 2" and "1: 2 3"."""
    sources, targets = table.sampled(0), set(table.sampled(1))
    if targets <= {"-", "--", "->", "=>", "<->"} or all(cell.endswith(":") for cell in sources):
        raise InvalidInput(
            f"Line {table.first_line}, {shown(table.delimiter.join(table.sample[0]))}, does not "
            "start with two ids. Set `source` and `target` to the numbers of their columns, or "
            "save one edge in each row.",
            "source",
            "target",
        )


def _check_marked_ids(table: TextTable, rows: EdgeRows) -> None:
    """Is "#b,c" an edge of the hashtag "#b", or one of "b" that was commented out?"""
    marked = np.array([node.startswith(MARKS) for node in rows.ids])
    if marked[rows.targets].any():
        return
    bare = {node[1:] for node in rows.ids if node.startswith(MARKS)}
    if table.names is None or not bare.isdisjoint(rows.ids):
        raise InvalidInput(
            f"Line {table.marked_line} starts like a comment but has the cells of an edge. "
            "Set `comments` to true to skip such lines, or to false to read them.",
            "comments",
        )
    table.notes.append(f"Read lines that start with # or %, such as {table.marked_line}, as edges.")


def _refuse_counts(table: TextTable, rows: EdgeRows) -> None:
    """Some edge lists start with a line "n m" or "n n m" that counts nodes and edges."""
    first, edges = table.sample[0], len(rows.weights) - 1
    counts = first[-1] == str(edges) and first[1:-1] in ([], first[:1]) and first[0].isdecimal()
    if counts and edges > 10 and len(rows.ids) - 2 <= float(first[0]):
        raise InvalidInput(
            f"Line {table.first_line} seems to count the nodes and the edges. Delete it, or set "
            "`header` to false if it is an edge.",
            "header",
        )


def _refuse_times(weights: Floats) -> None:
    """Temporal networks have Unix times in the third column: here, any from 1980 to 2100."""
    least, most = weights.min(), weights.max()
    if any(3.2e8 * unit < least and most < 4.1e9 * unit for unit in (1, 1e3, 1e6, 1e9)):
        raise InvalidInput(
            f"The third column, with values such as {weights[0]:.0f}, looks like times rather "
            "than weights. Set `weight` to none to ignore it, or to 3 to use it.",
            "weight",
        )
