"""A graph as bytes: a NumPy archive of plain arrays. A stored format: old ones must always load."""

import io
from typing import Any
from zipfile import BadZipFile, ZipFile

import msgspec
import numpy as np

from cutwise.errors import CutwiseError
from cutwise.graph.edges import Pairs
from cutwise.graph.graph import Graph

FORMAT = 1

# What the zip reader raises, by which of its fields is damaged.
_DAMAGE = (BadZipFile, EOFError, KeyError, OSError, RuntimeError, ValueError)


def dump_graph(graph: Graph) -> bytes:
    pairs, buffer = graph.pairs(), io.BytesIO()
    np.savez(
        buffer,
        format=np.array(FORMAT),
        # NumPy's own strings would lose a trailing NUL.
        nodes=np.frombuffer(msgspec.json.encode(graph.nodes), np.uint8),
        notes=np.frombuffer(msgspec.json.encode(graph.notes), np.uint8),
        low=pairs.low,
        high=pairs.high,
        weights=pairs.weights,
    )
    return buffer.getvalue()


def load_graph(data: bytes, id: str) -> Graph:
    def part(name: str) -> Any:
        # `np.load` on the archive would skip a checksum where a damaged header makes it stop early.
        try:
            with ZipFile(io.BytesIO(data)) as archive:
                return np.load(io.BytesIO(archive.read(f"{name}.npy")), allow_pickle=False)
        except _DAMAGE as error:
            raise CutwiseError(
                f"The stored graph {id} is damaged ({error}). Restore a backup."
            ) from None

    if part("format") > FORMAT:
        raise CutwiseError(f"The graph {id} was stored by a later release of Cutwise: upgrade.")
    nodes, notes = (msgspec.json.decode(part(name).data) for name in ("nodes", "notes"))
    return Graph(nodes, Pairs(part("low"), part("high"), part("weights")), notes, id)
