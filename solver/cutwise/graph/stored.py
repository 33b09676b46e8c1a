"""A graph as bytes: a NumPy archive of plain arrays. A stored format: old ones must always load."""

import io
from zipfile import BadZipFile

import msgspec
import numpy as np

from cutwise.errors import CutwiseError
from cutwise.graph.edges import Pairs
from cutwise.graph.graph import Graph

FORMAT = 1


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
    try:
        arrays = dict(np.load(io.BytesIO(data), allow_pickle=False))
    except (BadZipFile, EOFError, ValueError) as error:
        raise CutwiseError(
            f"The stored graph {id} is damaged ({error}). Restore a backup."
        ) from None
    if arrays["format"] > FORMAT:
        raise CutwiseError(f"The graph {id} was stored by a later release of Cutwise: upgrade.")
    nodes, notes = (msgspec.json.decode(arrays[name].data) for name in ("nodes", "notes"))
    return Graph(nodes, Pairs(arrays["low"], arrays["high"], arrays["weights"]), notes, id)
