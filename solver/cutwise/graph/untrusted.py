"""Checks on a stored graph that came from outside. SciPy and the kernels check no index."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from cutwise.graph.evidence import need
from cutwise.graph.graph import Graph
from cutwise.graph.ids import Ids
from cutwise.limits import Limits
from cutwise.schema import Column


def verified(graph: Graph, limits: Limits) -> Graph:
    """One that `open_graph` or `open_archive` gave. A forged one raises any kind of error."""
    _check_ids(graph.ids, limits)
    limits.check("max_edges", max(graph.edges, len(graph.timed)), "edges")
    limits.check("max_columns", len(graph.attributes), "columns")
    limits.check("max_relations", len(graph.relations.by_kind), "kinds of edge")
    limits.check("max_attribute_bytes", graph.attributes.nbytes, "bytes of attributes")
    for column in graph.attributes.values():
        need(len(column) == len(graph) and _is_of_its_kind(column), "a column that does not fit")
        limits.check("max_attribute_bytes", 4 * column.width, "bytes in one vector")
    return graph


def _check_ids(ids: Ids, limits: Limits) -> None:
    need(len(ids) and (ids.offsets[:-1] < ids.offsets[1:]).all(), "an empty id")
    column = ids.column()
    column.validate(full=True)
    need(not pc.less(column[:-1], column[1:]).false_count, "ids out of order")
    ids.check(limits)
    # Within these bounds every search ends, and it finds no wrong id since it compares the text.
    last, before = ids.table
    need(last.dtype == before.dtype == np.int32 and before.shape == (len(ids),), "a broken index")
    need(last.ndim == 1 and -1 <= last.min() <= last.max() < len(ids), "a broken index")
    need(before.min() >= -1 and (before < np.arange(len(ids))).all(), "a broken index")
    some = np.arange(0, len(ids), len(ids) // 100 + 1)
    need((ids.find_all(ids.names(some)) == some).all(), "an index of other ids")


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
    if kind == "tags" and isinstance(values, pa.ListArray | pa.LargeListArray):
        values, kind = values.flatten(), "text"
    return kind in ("category", "text") and values.type in (pa.string(), pa.large_string())
