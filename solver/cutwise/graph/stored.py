"""A graph as bytes: a NumPy archive of plain arrays. A stored format: old ones must always load.

Format 1 has the nodes, the notes and the pairs. Format 2 adds `evidence`, which lists the columns
and the relations, and their arrays, and format 3 adds the schema to that list. Format 4 adds
`timed`, and the layout of records to the schema. A graph is written in 1 or 3 if that holds it.
"""

import io
from mmap import mmap
from typing import IO, Any
from zipfile import ZIP_STORED, BadZipFile, ZipFile

import msgspec
import numpy as np

from cutwise.arrays import json_part, read_array
from cutwise.errors import CutwiseError
from cutwise.graph.edges import Pairs
from cutwise.graph.evidence import (
    are_within,
    evidence_parts,
    load_evidence,
    load_matrix,
    load_timed,
    need,
)
from cutwise.graph.graph import Graph
from cutwise.graph.mapped import MAGIC, LaterFormat, open_graph
from cutwise.graph.relations import Relations

FORMAT = 4

# What the zip reader raises, by which of its fields is damaged.
_DAMAGE = (BadZipFile, EOFError, KeyError, OSError, RuntimeError, ValueError)


def dump_graph(graph: Graph) -> bytes:
    write_archive(graph, buffer := io.BytesIO())
    return buffer.getvalue()


def write_archive(graph: Graph, file: IO[bytes]) -> None:
    pairs, evidence = graph.pairs(), evidence_parts(graph)
    np.savez(
        file,
        format=np.array(FORMAT if "timed" in evidence else 3 if evidence else 1),
        nodes=json_part(graph.ids[:]),
        notes=json_part(graph.notes),
        low=pairs.low,
        high=pairs.high,
        weights=pairs.weights,
        **evidence,
    )


def load_graph(data: bytes | mmap, id: str) -> Graph:
    """What `dump_graph` gave, or `write_graph` wrote."""
    try:
        return (open_graph if data[: len(MAGIC)] == MAGIC else open_archive)(data, id)
    except LaterFormat:
        raise CutwiseError(
            f"The graph {id} was stored by a later release of Cutwise: upgrade."
        ) from None
    except _DAMAGE as error:
        raise CutwiseError(
            f"The stored graph {id} is damaged ({error}). Restore a backup."
        ) from None


def open_archive(data: bytes | mmap, id: str) -> Graph:
    with ZipFile(io.BytesIO(data)) as archive:
        members = archive.infolist()
        plain = all(member.compress_type == ZIP_STORED for member in members)
        need(plain and sum(member.file_size for member in members) <= len(data), "packed arrays")

        def part(name: str) -> Any:
            # `np.load` on the archive would skip a checksum where a damaged header makes it stop
            # early.
            return read_array(archive.read(f"{name}.npy"))

        if (format := part("format")) > FORMAT:
            raise LaterFormat("")
        nodes, notes = (
            msgspec.json.decode(part(name).data, type=list[str]) for name in ("nodes", "notes")
        )
        n, (low, high, weights) = len(nodes), map(part, ("low", "high", "weights"))
        need(are_within(low, n) and are_within(high, n), "an edge without a node")
        need(weights.dtype == np.float64 and weights.shape == low.shape == high.shape, "odd arrays")
        need((low < high).all() and weights.all() and np.isfinite(weights).all(), "odd edges")
        need((np.diff(low.astype(np.int64) << 32 | high) > 0).all(), "edges out of order")
        graph = Graph(nodes, Pairs(low, high, weights), notes, id)
        if format > 1:
            graph.attributes, kinds, directed = load_evidence(part, n)
            arrays = {
                kind: load_matrix(part, f"relation_{i}", n, n) for i, kind in enumerate(kinds)
            }
            graph.relations = Relations(arrays, directed)
        if format > 3:
            graph.timed = load_timed(part, graph)
        return graph
