"""Matrix Market, through SciPy, after a check of each line: SciPy reads "1,5" or "1x" as 1."""

import io
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse
from scipy.io import mmread

from cutwise.errors import InvalidInput
from cutwise.graph.edges import EdgeRows
from cutwise.readers.network import Contents
from cutwise.readers.options import Options, unweighted
from cutwise.readers.source import Source, line_of
from cutwise.values import shown

# Network Repository writes a single %.
_BANNER = re.compile(r"\s*+%+ ?matrixmarket\s+matrix\s+(coordinate|array)\s+(\S+)\s+(\S+)", re.I)
_SIZE = re.compile(
    r"(?:\s|%.*+)*+([0-9]{1,30})[ \t]+([0-9]{1,30})(?:[ \t]+([0-9]{1,30}))?[ \t]*$", re.M
)
_INDEX = r"[0-9]{1,10}"
_VALUE = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"


def read(source: Source, options: Options) -> Contents:
    blocks = source.blocks()
    top = next(blocks)[1]
    banner = _BANNER.match(top)
    size = _SIZE.match(top, banner.end()) if banner else None
    if not banner or not size or (size[3] is None) != (banner[1].lower() == "array"):
        raise InvalidInput(
            "A Matrix Market file starts with a line like '%%MatrixMarket matrix coordinate real "
            "general' and a line of sizes. Add them, or set `format` to edgelist.",
            "format",
        )
    layout, field, symmetry = (word.lower() for word in banner.groups())
    if field not in ("real", "double", "integer", "pattern") or symmetry not in (
        "general",
        "symmetric",
    ):
        raise InvalidInput(
            f"Line 1: a matrix that is {shown(f'{field} {symmetry}')} is no undirected graph. "
            "Save it as real, integer or pattern, and as general or symmetric."
        )
    n, line = int(size[1]), line_of(top, size.end())
    if n != int(size[2]):
        raise InvalidInput(
            f"Line {line}: the matrix is {n:,} by {int(size[2]):,}, but a graph's is square. "
            "Save a bipartite graph as an edge list with different ids on its two sides."
        )
    if options.get("weight") is not None and not unweighted(options):
        raise InvalidInput(
            "A matrix has no named weights. Leave out `weight`, or set it to none.", "weight"
        )
    if options.get("relation"):
        raise InvalidInput("A matrix has no kinds of edge. Leave out `relation`.", "relation")
    dense = n * (n + 1) // 2 if symmetry == "symmetric" else n * n
    entries = int(size[3]) if size[3] else dense
    source.limits.check("max_edges", entries, "entries")
    source.limits.check_declared(n, source.packed_size)

    cells = [_INDEX, _INDEX] if size[3] else []
    cells += [_VALUE] if field != "pattern" or not cells else []
    # SciPy is told "general", as it would otherwise list each symmetric entry twice.
    kind = "pattern" if cells[-1] == _INDEX else "real"
    text = io.BytesIO()
    text.write(f"%%MatrixMarket matrix {layout} {kind} general".encode())
    text.write(b"\n" * (line - 1 or 1))
    text.write((f"{n} {n} {entries}" if size[3] else f"{entries} 1").encode())
    _copy_entries(chain([(line, top[size.end() :])], blocks), cells, entries, text)

    rows, columns, weights = _parse(text, n, entries, layout, symmetry)
    ids = [str(number) for number in range(1, n + 1)]
    weights = np.ones(len(weights)) if unweighted(options) else weights.astype(np.float64)
    two_way = np.ones(len(weights), bool) if symmetry == "symmetric" else None
    return Contents(EdgeRows(ids, rows, columns, weights, two_way=two_way), [])


def _copy_entries(
    blocks: Iterator[tuple[int, str]], cells: list[str], entries: int, text: io.BytesIO
) -> None:
    """Copy the lines, if all are well formed and there are as many as declared."""
    found = 0
    for first, block in blocks:
        block = re.sub(r"(?m)^%.*", "", block) if "%" in block else block
        lines = pc.ascii_trim(pc.split_pattern(pa.array([block]), "\n").values, " \t")
        fits = pc.match_substring_regex(lines, "^(?:" + r"[ \t]+".join(cells) + ")?$")
        if (wrong := pc.index(fits, False).as_py()) >= 0:
            wanted = ("a number", "a row and a column", "a row, a column and a number")
            raise InvalidInput(
                f"Line {first + wrong}: an entry of this matrix is {wanted[len(cells) - 1]}, not "
                f"{shown(lines[wrong].as_py())}. Correct it, or the first line of the file."
            )
        found += int(np.count_nonzero(pc.binary_length(lines).to_numpy()))
        text.write(block.replace("+", "").encode() + b"\n")
    if found != entries:
        raise InvalidInput(
            f"The matrix declares {entries:,} entries but has {found:,}. Correct the line of "
            "sizes, or copy the file again if it was cut short."
        )


def _parse(text: io.BytesIO, n: int, entries: int, layout: str, symmetry: str) -> tuple[Any, ...]:
    text.seek(0)
    try:
        matrix = mmread(text, spmatrix=False) if entries else sparse.coo_array((n, n))
    except (ValueError, OverflowError) as error:
        raise InvalidInput(f"{error} Rows and columns are numbered from 1 to {n:,}.") from None
    if sparse.issparse(matrix):
        return matrix.row, matrix.col, matrix.data
    # A dense matrix is listed column by column; a symmetric one from the diagonal down.
    places = np.triu_indices(n) if symmetry == "symmetric" else np.divmod(np.arange(entries), n)
    kept = matrix.ravel() != 0
    return places[1][kept], places[0][kept], matrix.ravel()[kept]
