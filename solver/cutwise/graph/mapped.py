"""A graph as a file that is used where it lies. A stored format: old ones must always load.

After `MAGIC` come the ids' bytes and the arrays of a loaded graph, each at a multiple of 64 bytes.
The file ends with an index in JSON, its length and its CRC-32. Numbers are little-endian.
Format 2 adds the schema to `evidence`. Format 3 adds `timed`, and the layout of records to the
schema. A graph is written in the earliest format that holds it.
"""

import secrets
import struct
from collections.abc import Callable
from math import isclose, prod
from mmap import ACCESS_READ, mmap
from typing import IO, Any, Literal, NamedTuple
from zlib import crc32

import msgspec
import numpy as np
from scipy import sparse

from cutwise.arrays import Floats
from cutwise.errors import InvalidInput
from cutwise.graph.edges import Matrix
from cutwise.graph.evidence import CSR, array_parts, evidence_parts, load_evidence, load_timed, need
from cutwise.graph.graph import Graph
from cutwise.graph.ids import Ids, Table
from cutwise.graph.relations import Relations

MAGIC = b"\x89Cutwise graph\r\n"
FORMAT = 3

_END = struct.Struct("<QI")
_ALIGNMENT = 64
_SURVEYED = ("edges_", "relation_", "incoming_")


class LaterFormat(InvalidInput):
    pass


class _Part(msgspec.Struct):
    """A square matrix has no `crc`: each of its entries is there twice, and both are compared."""

    type: Literal["|u1", "<i4", "<i8", "<f4", "<f8"]
    shape: list[int]
    start: int
    crc: int | None


class _Format(msgspec.Struct):
    format: int


class _Index(_Format):
    notes: list[str]
    matrix_rows: list[str] | None
    total_weight: float
    parts: dict[str, _Part]


class _Survey(NamedTuple):
    degrees: Floats
    signed: bool
    above: int
    below: int


def write_graph(graph: Graph, file: IO[bytes]) -> None:
    """Into an empty file."""
    ids, parts = graph.ids, {}
    arrays = {
        "text": np.frombuffer(ids.text, np.uint8)[ids.offsets[0] : ids.offsets[-1]],
        "offsets": ids.offsets + (_ALIGNMENT - ids.offsets[0]),  # they point into the whole file
        **ids.table._asdict(),
        **dict(zip(_names("edges"), (graph.weights, graph.indices, graph.indptr), strict=True)),
        **evidence_parts(graph),
    }
    for place, array in enumerate(graph.relations.incoming()):
        arrays |= array_parts(f"incoming_{place}", array)
    file.write(MAGIC)
    for name, array in arrays.items():
        file.write(bytes(-file.tell() % _ALIGNMENT))
        flat = np.ascontiguousarray(array, array.dtype.newbyteorder("<")).ravel()
        crc = None if name.startswith(_SURVEYED) else crc32(flat.data)
        parts[name] = _Part(flat.dtype.str, array.shape, file.tell(), crc)  # type: ignore[arg-type]
        file.write(flat.data)
    rows = None if graph.matrix_rows is None else list(graph.matrix_rows)
    format = FORMAT if "timed" in parts else 2 if "evidence" in parts else 1
    index = msgspec.json.encode(_Index(format, list(graph.notes), rows, graph.total_weight, parts))
    file.write(index + _END.pack(len(index), crc32(index)))
    file.flush()


def map_file(file: IO[bytes]) -> mmap:
    """It stays valid after the file is closed, replaced or deleted."""
    return mmap(file.fileno(), 0, access=ACCESS_READ)


def open_graph(data: bytes | mmap, id: str | None) -> Graph:
    """It keeps `data` and copies no array. Damage raises ValueError, KeyError or TypeError."""
    index = _index(data)

    def part(name: str) -> Any:
        each = index.parts[name]
        inside = min(each.shape) >= 0 and prod(each.shape) < len(data) > each.start >= 0
        need(inside and each.start % _ALIGNMENT == 0, "an array out of place")
        values = np.frombuffer(data, each.type, prod(each.shape), each.start)
        need(name.startswith(_SURVEYED) or crc32(values.data) == each.crc, "a wrong checksum")
        return values.reshape(each.shape)

    offsets, text = part("offsets"), part("text")
    need(offsets.dtype == np.int64 and offsets.ndim == 1 and len(offsets) > 1, "no ids")
    need(offsets[[0, -1]].tolist() == [_ALIGNMENT, _ALIGNMENT + text.size], "ids out of place")
    ids, key = Ids(data, offsets, Table(part("last"), part("before"))), secrets.token_bytes(16)

    def surveyed(name: str) -> _Survey:
        weights, indices, indptr = map(part, _names(name))
        return _surveyed(indptr, indices, weights, len(ids), key)

    edges = surveyed("edges")
    need(edges.above == edges.below, "an edge that differs between its ends")
    need(isclose(edges.degrees.sum(), 2 * index.total_weight, rel_tol=1e-6), "a wrong total")
    weights, indices, indptr = map(part, _names("edges"))
    matrix = Matrix(indptr, indices, weights, index.total_weight, edges.signed)
    graph = Graph(ids, matrix, index.notes, id)
    edges.degrees.flags.writeable = False
    graph.degrees, graph.matrix_rows = edges.degrees, index.matrix_rows
    if "evidence" in index.parts:
        graph.attributes, kinds, directed = load_evidence(part, len(ids))
        graph.relations = _relations(kinds, directed, part, surveyed)
    if "timed" in index.parts:
        graph.timed = load_timed(part, graph)
    return graph


def _index(data: bytes | mmap) -> _Index:
    end = len(data) - _END.size
    need(data[: len(MAGIC)] == MAGIC and end > 0, "no beginning")
    size, crc = _END.unpack(data[end:])
    need(0 < size < end and crc32(text := data[end - size : end]) == crc, "no end")
    if msgspec.json.decode(text, type=_Format).format > FORMAT:
        raise LaterFormat("This graph was saved by a later release of Cutwise: upgrade.")
    return msgspec.json.decode(text, type=_Index)


def _names(matrix: str) -> list[str]:
    return [f"{matrix}_{each}" for each in CSR]


def _surveyed(indptr: Any, indices: Any, weights: Any, n: int, key: bytes) -> _Survey:
    from cutwise.graph.scans import survey  # which loads Numba

    typed = indptr.dtype == indices.dtype == np.int32 and weights.dtype == np.float64
    shaped = indptr.shape == (n + 1,) and indices.shape == weights.shape == (indptr[-1],)
    need(typed and shaped and indptr[0] == 0 and (indptr[:-1] <= indptr[1:]).all(), "broken rows")
    degrees = np.empty(n)
    faults, negative, *prints = survey(indptr, indices, weights, key, degrees)
    with np.errstate(over="ignore"):
        need(not faults and degrees.sum() < 1e303, "odd edges")
    return _Survey(degrees, negative > 0, *prints)


def _relations(
    kinds: list[str], directed: bool, part: Callable[[str], Any], surveyed: Callable[[str], _Survey]
) -> Relations:
    need(kinds == sorted(set(kinds)), "kinds of edge out of order")
    forth, back = {}, {}
    for place, kind in enumerate(kinds):
        names = f"relation_{place}", f"{'incoming' if directed else 'relation'}_{place}"
        there = surveyed(names[0])
        here = surveyed(names[1]) if directed else there
        need((there.above, there.below) == (here.below, here.above), "a relation that is uneven")
        forth[kind], back[kind] = (
            sparse.csr_array(tuple(map(part, _names(name))), shape=there.degrees.shape * 2)
            for name in names
        )
    return Relations(forth, directed, back)
