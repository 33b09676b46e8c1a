"""Loading a stored graph that came from outside. SciPy and the kernels check no index."""

import io
from itertools import pairwise
from mmap import mmap
from typing import Any
from zipfile import ZIP_STORED, ZipFile

import msgspec
import numpy as np
from scipy import sparse

from cutwise.graph.columns import Column
from cutwise.graph.graph import Graph
from cutwise.graph.ids import Ids
from cutwise.graph.mapped import need, open_graph
from cutwise.graph.stored import load_graph
from cutwise.limits import Limits


def load_untrusted(data: bytes, id: str, limits: Limits) -> Graph:
    """As `load_graph`. For what `dump_graph` cannot have written, it raises any kind of error."""
    with ZipFile(io.BytesIO(data)) as archive:
        _check_arrays(archive, len(data), limits)
    graph = load_graph(data, id)
    need(all(type(note) is str for note in graph.notes), "a note that is no text")
    _check_evidence(graph, limits)
    return graph


def open_untrusted(data: bytes | mmap, limits: Limits) -> Graph:
    """The same for `open_graph` and `write_graph`."""
    graph = open_graph(data, None)
    limits.check("max_nodes", len(graph), "nodes")
    limits.check("max_edges", graph.edges, "edges")
    _check_ids(graph.ids, limits)
    _check_evidence(graph, limits)
    return graph


def _check_ids(ids: Ids, limits: Limits) -> None:
    import pyarrow.compute as pc

    need((ids.offsets[:-1] < ids.offsets[1:]).all(), "an empty id")
    column = ids.column()
    column.validate(full=True)
    need(not pc.less(column[:-1], column[1:]).false_count, "ids out of order")
    limits.check("max_id_length", ids.longest(), "characters in one id")
    # Within these bounds every search ends, and it finds no wrong id since it compares the text.
    last, before = ids.table
    typed = (
        last.dtype == before.dtype == np.int32 and last.ndim == 1 and before.shape == (len(ids),)
    )
    need(typed and last.max() < len(ids) and (before < np.arange(len(ids))).all(), "a broken index")
    need(last.min() >= -1 <= before.min(), "a broken index")
    some = np.arange(0, len(ids), len(ids) // 100 + 1)
    need((ids.find_all(ids.names(some)) == some).all(), "an index of other ids")


def _check_evidence(graph: Graph, limits: Limits) -> None:
    limits.check("max_columns", len(graph.attributes), "columns")
    limits.check("max_relations", len(graph.relations.by_kind), "kinds of edge")
    limits.check("max_attribute_bytes", graph.attributes.nbytes, "bytes of attributes")
    for column in graph.attributes.values():
        need(len(column) == len(graph) and _is_of_its_kind(column), "a column that does not fit")
        if sparse.issparse(column.values):
            limits.check("max_attribute_bytes", 4 * column.values.shape[1], "bytes in one vector")
            values = column.values
            _check_matrix(values.data, values.indices, values.indptr, values.shape[1])


def _check_arrays(archive: ZipFile, size: int, limits: Limits) -> None:
    def part(name: str) -> Any:
        return np.load(io.BytesIO(archive.read(f"{name}.npy")), allow_pickle=False)

    members = archive.infolist()
    plain = all(member.compress_type == ZIP_STORED for member in members)
    need(plain and sum(member.file_size for member in members) <= size, "packed arrays")
    nodes = msgspec.json.decode(part("nodes").data, type=list[str])
    limits.check("max_nodes", len(nodes), "nodes")
    need(bool(nodes) and all(a < b for a, b in pairwise(["", *nodes])), "ids out of order")
    limits.check("max_id_length", max(map(len, nodes)), "characters in one id")
    low, high, weights = map(part, ("low", "high", "weights"))
    limits.check("max_edges", weights.size, "edges")
    need(_within(low, len(nodes)) and _within(high, len(nodes)), "an edge without a node")
    need(weights.dtype == np.float64 and weights.shape == low.shape == high.shape, "odd weights")
    with np.errstate(over="ignore"):
        need((low < high).all() and weights.all() and np.abs(weights).sum() < 1e300, "odd edges")
    need((np.diff(low.astype(np.int64) << 32 | high) > 0).all(), "edges out of order")
    for name in archive.namelist():
        if (matrix := name.removesuffix("_indptr.npy")) != name:
            values, indices, starts = (part(f"{matrix}_{x}") for x in ("data", "indices", "indptr"))
            width = len(nodes) if matrix.startswith("relation") else 2**31
            _check_matrix(values, indices, starts, width)


def _check_matrix(values: Any, indices: Any, starts: Any, width: int) -> None:
    rows = _within(starts, indices.size + 1) and (np.diff(starts) >= 0).all()
    cells = values.shape == indices.shape and values.dtype in (np.float32, np.float64)
    need(rows and cells and _within(indices, width), "a broken matrix")
    need(np.isfinite(values).all(), "a matrix that is not finite")


def _within(indices: Any, stop: int) -> bool:
    integers = indices.ndim == 1 and indices.dtype in (np.int32, np.int64)
    return bool(integers and indices.min(initial=0) >= 0 and int(indices.max(initial=0)) < stop)


def _is_of_its_kind(column: Column) -> bool:
    values, kind = column.values, column.kind
    if sparse.issparse(values):
        return kind == "vector"
    if isinstance(values, np.ndarray):
        if kind == "vector":
            fits = values.ndim == 2 and values.shape[1] > 0 and values.dtype == np.float32
            fits = fits and (np.isnan(values) == np.isnan(values[:, :1])).all()
        else:
            fits = kind in ("number", "flag", "date") and values.ndim == 1
            fits = fits and values.dtype == np.float64
        return bool(fits and not np.isinf(values).any())
    import pyarrow as pa

    if kind == "tags" and isinstance(values, pa.ListArray | pa.LargeListArray):
        values, kind = values.flatten(), "text"
    return kind in ("category", "text") and values.type in (pa.string(), pa.large_string())
