"""A graph as bytes: a NumPy archive of plain arrays. A stored format: old ones must always load.

Format 1 has the nodes, the notes and the pairs. Format 2 adds `evidence`, which lists the columns
and the relations, and their arrays. A graph that has neither is still written in format 1.
"""

import io
from collections.abc import Callable
from typing import Any
from zipfile import BadZipFile, ZipFile

import msgspec
import numpy as np
from scipy import sparse

from cutwise.errors import CutwiseError
from cutwise.graph.columns import Attributes, Column
from cutwise.graph.edges import Pairs
from cutwise.graph.graph import Graph
from cutwise.graph.relations import Relations
from cutwise.options import Kind

FORMAT = 2

# What the zip reader raises, by which of its fields is damaged.
_DAMAGE = (BadZipFile, EOFError, KeyError, OSError, RuntimeError, ValueError)
_CSR = ("data", "indices", "indptr")


class _Evidence(msgspec.Struct):
    """A column is its name, its kind, and its width if it is a sparse matrix."""

    columns: list[tuple[str, Kind, int | None]]
    left_out: dict[str, str]
    relations: list[str]
    directed: bool


def dump_graph(graph: Graph) -> bytes:
    pairs, buffer = graph.pairs(), io.BytesIO()
    evidence = _evidence_parts(graph)
    np.savez(
        buffer,
        format=np.array(FORMAT if evidence else 1),
        nodes=_json(graph.ids[:]),
        notes=_json(graph.notes),
        low=pairs.low,
        high=pairs.high,
        weights=pairs.weights,
        **evidence,
    )
    return buffer.getvalue()


def load_graph(data: bytes, id: str) -> Graph:
    try:
        with ZipFile(io.BytesIO(data)) as archive:

            def part(name: str) -> Any:
                # `np.load` on the archive would skip a checksum where a damaged header makes it
                # stop early.
                return np.load(io.BytesIO(archive.read(f"{name}.npy")), allow_pickle=False)

            if (format := part("format")) > FORMAT:
                raise CutwiseError(
                    f"The graph {id} was stored by a later release of Cutwise: upgrade."
                )
            nodes, notes = (msgspec.json.decode(part(name).data) for name in ("nodes", "notes"))
            pairs = Pairs(part("low"), part("high"), part("weights"))
            evidence = _load_evidence(part, len(nodes)) if format > 1 else (None, None)
    except _DAMAGE as error:
        raise CutwiseError(
            f"The stored graph {id} is damaged ({error}). Restore a backup."
        ) from None
    return Graph(nodes, pairs, notes, id, *evidence)


def _evidence_parts(graph: Graph) -> dict[str, Any]:
    attributes, relations = graph.attributes, graph.relations
    if not (attributes or attributes.left_out or relations):
        return {}
    parts: dict[str, Any] = {}
    columns = []
    for place, (name, column) in enumerate(attributes.items()):
        values = column.values
        columns.append((name, column.kind, values.shape[1] if sparse.issparse(values) else None))
        parts |= _array_parts(f"column_{place}", values)
    for place, array in enumerate(relations.by_kind.values()):
        parts |= _array_parts(f"relation_{place}", array)
    listed = _Evidence(columns, dict(attributes.left_out), [*relations.by_kind], relations.directed)
    return parts | {"evidence": _json(listed)}


def _load_evidence(part: Callable[[str], Any], n: int) -> tuple[Attributes, Relations]:
    def matrix(name: str, width: int) -> Any:
        return sparse.csr_array(tuple(part(f"{name}_{each}") for each in _CSR), shape=(n, width))

    listed = msgspec.json.decode(part("evidence").data, type=_Evidence)
    columns = {}
    for place, (name, kind, width) in enumerate(listed.columns):
        values = matrix(f"column_{place}", width) if width else part(f"column_{place}")
        columns[name] = Column(kind, _from_stream(values) if values.dtype == np.uint8 else values)
    by_kind = {kind: matrix(f"relation_{i}", n) for i, kind in enumerate(listed.relations)}
    return Attributes(columns, listed.left_out), Relations(by_kind, listed.directed)


def _array_parts(name: str, values: Any) -> dict[str, Any]:
    if sparse.issparse(values):
        return {f"{name}_{each}": getattr(values, each) for each in _CSR}
    return {name: values if isinstance(values, np.ndarray) else _as_stream(values)}


def _as_stream(values: Any) -> Any:
    """An Arrow array as the bytes of Arrow's IPC stream format."""
    import pyarrow as pa

    batch, sink = pa.record_batch([values], ["values"]), pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batch.schema) as writer:
        writer.write_batch(batch)
    return np.frombuffer(sink.getvalue(), np.uint8)


def _from_stream(data: Any) -> Any:
    import pyarrow as pa

    batch = pa.ipc.open_stream(pa.py_buffer(data)).read_next_batch()
    batch.validate(full=True)
    return batch.column(0)


def _json(value: object) -> Any:
    # NumPy's own strings would lose a trailing NUL.
    return np.frombuffer(msgspec.json.encode(value), np.uint8)
