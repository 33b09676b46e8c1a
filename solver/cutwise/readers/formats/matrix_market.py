"""Matrix Market. SciPy reads "1,5" or "1x" as 1, so PyArrow checks and reads the entries."""

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cutwise.errors import InvalidInput
from cutwise.graph.edges import EdgeRows
from cutwise.readers.building import Contents
from cutwise.readers.options import Options, check_plain_matrix, unweighted
from cutwise.readers.source import Source, line_of
from cutwise.schema.cells import first
from cutwise.values import shown

# Network Repository writes a single %.
_BANNER = re.compile(r"\s*+%+ ?matrixmarket\s+matrix\s+(coordinate|array)\s+(\S+)\s+(\S+)", re.I)
_SIZE = re.compile(
    r"(?:\s|%.*+)*+([0-9]{1,30})[ \t]+([0-9]{1,30})(?:[ \t]+([0-9]{1,30}))?[ \t]*$", re.M
)
_FIELDS = ("real", "double", "integer", "unsigned-integer", "pattern")
_INDEX = r"[0-9]{1,10}"
_VALUE = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"


def read(source: Source, options: Options) -> Contents:
    top = next(source.blocks())[1]
    banner = _BANNER.match(top)
    size = _SIZE.match(top, banner.end()) if banner else None
    if not banner or not size or (size[3] is None) != (banner[1].lower() == "array"):
        raise InvalidInput(
            "A Matrix Market file starts with a line like '%%MatrixMarket matrix coordinate real "
            "general' and a line of sizes. Add them, or set `format` to edgelist.",
            "format",
        )
    field, symmetry = banner[2].lower(), banner[3].lower()
    if field not in _FIELDS or symmetry not in ("general", "symmetric"):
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
    check_plain_matrix(options)
    dense = n * (n + 1) // 2 if symmetry == "symmetric" else n * n
    entries = int(size[3]) if size[3] else dense
    source.limits.check("max_edges", entries, "entries")
    source.limits.check_declared(n, source.packed_size)

    cells = [_INDEX, _INDEX] if size[3] else []
    cells += [_VALUE] if field != "pattern" or not cells else []
    found = _entries(source, line + 1, cells, n)
    if len(found[0]) != entries:
        raise InvalidInput(
            f"The matrix declares {entries:,} entries but has {len(found[0]):,}. Correct the line "
            "of sizes, or copy the file again if it was cut short."
        )
    if not size[3]:  # listed column by column; a symmetric one from the diagonal down
        places = np.triu_indices(n) if symmetry == "symmetric" else np.divmod(np.arange(entries), n)
        found = [each[found[0] != 0] for each in (places[1], places[0], found[0])]
    weights = found[2] if found[2:] and not unweighted(options) else np.ones(len(found[0]))
    two_way = np.ones(len(weights), bool) if symmetry == "symmetric" else None
    ids = [str(number) for number in range(1, n + 1)]
    return Contents(EdgeRows(ids, found[0], found[1], weights, two_way=two_way), [])


def _entries(source: Source, start: int, cells: list[str], n: int) -> list[Any]:
    """A column for each of the `cells`, with rows and columns counted from 0."""
    parts, ends = [np.empty((0, len(cells)))], cells.count(_INDEX)
    for line, block in source.blocks(start):
        block = re.sub(r"(?m)^%.*", "", block) if "%" in block else block
        lines = pc.ascii_trim(pc.split_pattern(pa.array([block]), "\n").values, " \t")
        fits = pc.match_substring_regex(lines, "^(?:" + r"[ \t]+".join(cells) + ")?$")
        if (wrong := first(pc.invert(fits))) is not None:
            wanted = ("a number", "a row and a column", "a row, a column and a number")
            raise InvalidInput(
                f"Line {line + wrong}: an entry of this matrix is {wanted[len(cells) - 1]}, not "
                f"{shown(lines[wrong].as_py())}. Correct it, or the first line of the file."
            )
        at = np.flatnonzero(pc.binary_length(lines).to_numpy())
        words = pc.ascii_split_whitespace(lines.take(at)).flatten()
        parts.append(np.array(words.cast(pa.float64())).reshape(-1, len(cells)))
        if len(outside := np.nonzero((parts[-1][:, :ends] < 1) | (parts[-1][:, :ends] > n))[0]):
            raise InvalidInput(f"Line {line + at[outside[0]]}: numbers go from 1 to {n:,}.")
    found = np.concatenate(parts).T
    return [*(found[:ends] - 1).astype(np.int32), *found[ends:].copy()]
