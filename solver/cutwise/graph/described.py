"""How a graph's attributes and relations were taken, for people to check."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cutwise.graph.graph import Graph
from cutwise.options import Kind
from cutwise.schema import Column
from cutwise.values import as_datetime, counted


@dataclass(frozen=True)
class ColumnSummary:
    """`kind` is None for a column that was left out; `about` then says why.

    `missing` counts the nodes without a value.
    """

    name: str
    kind: Kind | None
    missing: int | None
    about: str


def graph_bytes(nodes: int, edges: int, more: int = 0) -> int:
    """The memory of a loaded graph. `more` is for its attributes and its relations."""
    return 20_000 + 100 * nodes + 24 * edges + more


def graph_facts(graph: Graph) -> dict[str, Any]:
    """All that a summary of the graph holds."""
    return {
        "id": graph.id,
        "nodes": len(graph),
        "edges": graph.edges,
        "components": graph.components,
        "signed": graph.signed,
        "notes": graph.notes,
        "directed": graph.relations.directed,
        "columns": tuple(describe_columns(graph)),
        "relations": describe_relations(graph),
        "evidence_bytes": graph.evidence_bytes,
    }


def describe_columns(graph: Graph) -> list[ColumnSummary]:
    taken = [
        ColumnSummary(name, column.kind, int(column.missing.sum()), _about(column))
        for name, column in graph.attributes.items()
    ]
    left_out = graph.attributes.left_out.items()
    return taken + [ColumnSummary(name, None, None, why) for name, why in left_out]


def describe_relations(graph: Graph) -> dict[str, int]:
    """The number of edges in each relation."""
    listed = 1 if graph.relations.directed else 2
    return {name: int(array.nnz) // listed for name, array in graph.relations.items()}


def _about(column: Column) -> str:
    values = column.values
    if column.missing.all():
        return "no values"
    if column.kind == "vector":
        return f"{counted(values.shape[1], 'number')} each"
    if column.kind == "flag":
        return f"{int(np.nansum(values)):,} true"
    if column.kind == "number":
        return f"from {np.nanmin(values):.7g} to {np.nanmax(values):.7g}"
    if column.kind == "date":
        return f"from {_day(np.nanmin(values))} to {_day(np.nanmax(values))}"
    distinct = (values.flatten() if column.kind == "tags" else values).drop_null().unique()
    return counted(len(distinct), "different tag" if column.kind == "tags" else "different value")


def _day(seconds: float) -> str:
    try:
        return as_datetime(seconds).date().isoformat()
    except OverflowError:
        return f"{seconds:.3g} seconds"
