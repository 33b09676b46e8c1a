"""Attributes, relations and times as named plain arrays, for both stored forms of a graph."""

from collections.abc import Callable
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
from msgspec.structs import replace
from scipy import sparse

from cutwise.arrays import json_part
from cutwise.graph.columns import Attributes
from cutwise.graph.graph import Graph
from cutwise.graph.timed import TIMED, TimedRows
from cutwise.options import Kind
from cutwise.schema import Column, Schema

CSR = ("data", "indices", "indptr")


class _Evidence(msgspec.Struct):
    """A column is its name, its kind, and its width if it is a sparse matrix."""

    columns: list[tuple[str, Kind, int | None]]
    left_out: dict[str, str]
    relations: list[str]
    directed: bool
    schema: Schema = Schema()  # but for its `left_out`


def evidence_parts(graph: Graph) -> dict[str, Any]:
    attributes, relations = graph.attributes, graph.relations
    if attributes.schema == Schema() and not relations and not len(graph.timed):
        return {}
    parts: dict[str, Any] = {}
    columns = []
    for place, (name, column) in enumerate(attributes.items()):
        values = column.values
        columns.append((name, column.kind, values.shape[1] if sparse.issparse(values) else None))
        parts |= array_parts(f"column_{place}", values)
    for place, array in enumerate(relations.by_kind.values()):
        parts |= array_parts(f"relation_{place}", array)
    left_out, schema = dict(attributes.left_out), replace(attributes.schema, left_out={})
    listed = _Evidence(columns, left_out, [*relations.by_kind], relations.directed, schema)
    return parts | {"evidence": json_part(listed)} | _timed_part(graph)


def _timed_part(graph: Graph) -> dict[str, Any]:
    """A graph that has times or came from records has this part, and so the latest format."""
    if not len(graph.timed) and graph.attributes.schema.records is None:
        return {}
    return {"timed": np.ascontiguousarray(graph.timed).view(np.uint8)}


def load_timed(part: Callable[[str], Any], graph: Graph) -> TimedRows:
    """Checked in full, as `load_matrix` is. The graph has its relations already."""
    data, kinds = part("timed"), max(len(graph.relations.by_kind), 1)
    need(data.dtype == np.uint8 and data.ndim == 1, "odd times")
    rows: TimedRows = data.view(TIMED)
    sources, targets, weights = rows["source"], rows["target"], rows["weight"]
    ends = are_within(sources, len(graph)) and are_within(targets, len(graph))
    need(ends and (sources != targets).all() and are_within(rows["kind"], kinds), "odd timed edges")
    with np.errstate(over="ignore"):
        need(weights.all() and np.abs(weights).sum() < 1e300, "odd timed edges")
    need(np.isfinite(rows["time"]).all(), "odd times")
    return rows


def load_evidence(part: Callable[[str], Any], n: int) -> tuple[Attributes, list[str], bool]:
    """The attributes, the kinds of the matrices relation_0 and on, and `directed`."""
    listed = msgspec.json.decode(part("evidence").data, type=_Evidence)
    columns = {}
    for place, (name, kind, width) in enumerate(listed.columns):
        values = (
            load_matrix(part, f"column_{place}", n, width) if width else part(f"column_{place}")
        )
        columns[name] = Column(kind, _from_stream(values) if values.dtype == np.uint8 else values)
    schema = listed.schema.leaving_out(listed.left_out)
    return Attributes(columns, schema), listed.relations, listed.directed


def load_matrix(part: Callable[[str], Any], name: str, n: int, width: int) -> Any:
    """Checked in full, since SciPy and the kernels check no index later."""
    values, indices, indptr = (part(f"{name}_{each}") for each in CSR)
    rows = are_within(indptr, indices.size + 1) and (np.diff(indptr) >= 0).all()
    need(rows and are_within(indices, width) and values.shape == indices.shape, "a broken matrix")
    need(values.dtype in (np.float32, np.float64) and np.isfinite(values).all(), "odd entries")
    return sparse.csr_array((values, indices, indptr), shape=(n, width))


def are_within(indices: Any, stop: int) -> bool:
    integers = indices.ndim == 1 and indices.dtype in (np.int32, np.int64)
    return bool(integers and indices.min(initial=0) >= 0 and int(indices.max(initial=-1)) < stop)


def need(holds: object, fault: str) -> None:
    if not holds:
        raise ValueError(f"a graph has {fault}")


def array_parts(name: str, values: Any) -> dict[str, Any]:
    if sparse.issparse(values):
        return {f"{name}_{each}": getattr(values, each) for each in CSR}
    return {name: values if isinstance(values, np.ndarray) else _as_stream(values)}


def _as_stream(values: Any) -> Any:
    """An Arrow array as the bytes of Arrow's IPC stream format."""
    batch, sink = pa.record_batch([values], ["values"]), pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batch.schema) as writer:
        writer.write_batch(batch)
    return np.frombuffer(sink.getvalue(), np.uint8)


def _from_stream(data: Any) -> Any:
    batch = pa.ipc.open_stream(pa.py_buffer(data)).read_next_batch()
    batch.validate(full=True)
    return batch.column(0)
