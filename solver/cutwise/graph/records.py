"""What a graph of records must hold. A file may come from anyone, and nodes may be erased."""

import numpy as np

from cutwise.errors import InvalidInput
from cutwise.graph.graph import Graph
from cutwise.schema import KIND, NUMBER


def check_records(graph: Graph) -> None:
    layout, columns = graph.attributes.schema.records, graph.attributes
    assert layout
    kinds = [name in columns and columns[name].kind for name in (KIND, NUMBER, layout.time)]
    if kinds[:2] != ["category", "number"] or kinds[2] not in ("date", "number"):
        raise InvalidInput(
            f"A graph of records needs its attributes {KIND!r}, {NUMBER!r} and {layout.time!r}."
        )
    records = ~columns[NUMBER].missing
    if not records.any() or not np.isfinite(columns[layout.time].values[records]).all():
        raise InvalidInput("A graph of records needs at least one record, and a time for each.")
    if graph.relations.by_kind.keys() != layout.links.keys():
        raise InvalidInput("A graph of records needs one kind of edge for each link, and no other.")
