"""Bounded looks at a graph of any size, stored or live."""

from bisect import bisect_left
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from heapq import nsmallest
from itertools import chain, islice, pairwise
from typing import Any, cast

import numpy as np

from cutwise.arrays import Ints
from cutwise.graph import Column, Graph
from cutwise.live import GraphSnapshot
from cutwise.options import Kind
from cutwise.schema import KIND, NUMBER, RECORD
from cutwise.values import Name, as_count, as_datetime, as_text

_EDGES_PER_NODE = 20
_LONGEST_TEXT = 2000
_MOST_TAGS = 50
_MOST_NUMBERS = 40


@dataclass(frozen=True)
class Neighbourhood:
    """Nodes, nearest first, and edges among them; `truncated` if a limit left any out.

    `arcs` are those of a directed graph's edges that lead one way only, as (source, target).
    """

    nodes: list[str]
    edges: list[tuple[str, str, float]]
    truncated: bool
    arcs: list[tuple[str, str]] = field(default_factory=list)


@dataclass(frozen=True)
class Value:
    """A node's attribute; None if it is missing. Of a vector, `value` is only its length."""

    name: str
    kind: Kind
    value: bool | float | str | list[str] | None


@dataclass(frozen=True)
class Ties:
    """A node's edges in one relation: their `count`, and the `heaviest` as (neighbour, weight)."""

    relation: str
    count: int
    heaviest: list[tuple[str, float]]


@dataclass(frozen=True)
class Record:
    """A record's time, the entity that it names in each link's column, and its first numbers."""

    node: str
    time: str | float
    entities: dict[str, str]
    numbers: dict[str, float | None]


@dataclass(frozen=True)
class EntityRecords:
    """An entity, the `count` of its records, and `some` of them in order of time."""

    entity: str
    count: int
    some: list[Record]


def search(graph: Graph | GraphSnapshot, text: Name, limit: int = 20) -> list[str]:
    """Ids that are `text` or begin with it, and then those that hold it in any letter case."""
    graph, limit = _snapshot(graph), as_count(limit, "`limit`", 1)
    text = text if isinstance(text, str) else as_text(text, "The text")
    stored, new = graph.base.ids, graph.nodes[len(graph.base) : len(graph)]
    if graph.folded:  # its ids are in their order of arrival
        near = chain(stored.sifted(lambda block: text in block), new)
    else:
        start = bisect_left(stored, text)
        near = chain(stored[start : start + limit], new)
    found = nsmallest(limit, (node for node in near if node.startswith(text)))
    folded = text.casefold()
    likely = chain(stored.sifted(lambda block: folded in block.casefold()), new)
    others = (node for node in likely if folded in node.casefold() and not node.startswith(text))
    return found + list(islice(others, limit - len(found)))


def neighbourhood(
    graph: Graph | GraphSnapshot,
    node: Name | None = None,
    hops: int = 2,
    limit: int = 200,
    also: Iterable[Name] = (),
) -> Neighbourhood:
    """Up to `limit` nodes within `hops` of `node`, and at most 20 times `limit` edges.

    With no node: the whole graph if it fits, or else the surroundings of its heaviest node.
    The nodes in `also` are added wherever they are, and the edges among them are cut last.
    """
    graph, hops, limit = _snapshot(graph), as_count(hops, "`hops`"), as_count(limit, "`limit`", 1)
    if node is None and len(graph) <= limit:
        parents, truncated = dict.fromkeys(range(len(graph)), -1), False
    else:
        centre = int(graph.strengths().argmax()) if node is None else graph.index(node)
        parents, truncated = _nearest(graph, centre, hops, limit)
        truncated |= node is None

    wanted = [graph.index(each) for each in also]
    parents |= {each: -1 for each in wanted if each not in parents}
    chosen = np.fromiter(parents, np.int64)
    among = graph.rows(chosen)[:, chosen].tocoo()
    once = among.row < among.col
    u, v, weights = among.row[once], among.col[once], among.data[once]
    # The edges by which nodes were reached come first, so that a cut leaves none adrift.
    reached_by = np.fromiter(parents.values(), np.int64)[v] == chosen[u]
    asked = np.isin(chosen, wanted)
    needed = reached_by | (asked[u] & asked[v])
    kept = np.lexsort((-np.abs(weights), ~needed))[: _EDGES_PER_NODE * limit]
    names = [graph.nodes[i] for i in parents]
    return Neighbourhood(
        names,
        [(names[u[i]], names[v[i]], float(weights[i])) for i in kept],
        truncated or len(kept) < len(weights),
        [(names[a], names[b]) for a, b in _arcs(graph, chosen, u[kept], v[kept])],
    )


def values(graph: Graph | GraphSnapshot, node: Name) -> list[Value]:
    """A node's attributes, with dates as ISO text, and long texts and lists of tags cut short."""
    graph = _snapshot(graph)
    columns = graph.attributes([graph.index(node)], graph.columns).items()
    return [Value(name, column.kind, _value(column)) for name, column in columns]


def degree(graph: Graph | GraphSnapshot, node: Name) -> int:
    """The number of a node's neighbours."""
    return int(_snapshot(graph).rows(np.array([graph.index(node)])).nnz)


def ties(graph: Graph | GraphSnapshot, node: Name, limit: int = 5) -> list[Ties]:
    """A node's edges by kind and direction; in a graph that has neither, all of them under ""."""
    graph, limit, found = _snapshot(graph), as_count(limit, "`limit`"), []
    index = np.array([graph.index(node)])
    for name, row in (
        graph.relation_rows(index) if graph.kinds else {"": graph.rows(index)}
    ).items():
        others, weights = row.indices, row.data
        top = np.argsort(-np.abs(weights), kind="stable")[:limit]
        heaviest = [(graph.nodes[others[i]], float(weights[i])) for i in top]
        found += [Ties(name, len(others), heaviest)] if len(others) else []
    return found


def linked_records(
    graph: Graph | GraphSnapshot, node: Name, limit: int = 10
) -> list[EntityRecords]:
    """For each entity of a record: `limit` records before it, itself, and half as many after it.

    For an entity, its latest records. A graph that is no table of records has none.
    """
    graph, limit = _snapshot(graph), as_count(limit, "`limit`")
    index, layout = graph.index(node), graph.schema.records
    if layout is None:
        return []
    time, is_record = layout.time, graph.values(index, [KIND])[KIND] == RECORD
    entities = graph.rows(np.array([index])).indices if is_record else np.array([index])
    rows, chosen = graph.rows(entities), []
    for start, stop in pairwise(rows.indptr):
        others = rows.indices[start:stop]
        others = others[np.lexsort([graph.numbers(name, others) for name in (NUMBER, time)])]
        after = int((others == index).argmax()) + 1 + limit // 2 if is_record else len(others)
        chosen.append(others[max(after - limit - 1 - limit // 2, 0) : after].tolist())
    records = _records(graph, sorted({*chain(*chosen)}), time)
    return [
        EntityRecords(graph.nodes[entity], count, [records[each] for each in some])
        for entity, count, some in zip(
            entities.tolist(), np.diff(rows.indptr).tolist(), chosen, strict=True
        )
    ]


def _records(graph: GraphSnapshot, nodes: list[int], time: str) -> dict[int, Record]:
    numeric = [name for name, column in graph.columns.items() if column.kind == "number"]
    numeric = [name for name in numeric if name not in (NUMBER, time)][:_MOST_NUMBERS]
    columns = graph.attributes(nodes, [time, *numeric])
    entities: list[dict[str, str]] = [{} for _ in nodes]
    for link, rows in graph.relation_rows(np.array(nodes, np.int64)).items():
        for row, entity in zip(*rows.nonzero(), strict=True):
            entities[row][link] = graph.nodes[entity]
    cells = {name: columns[name].tolist() for name in numeric}
    return {
        node: Record(
            graph.nodes[node],
            _value(columns[time].take(np.array([row]))),
            entities[row],
            {name: cast(float | None, cells[name][row]) for name in numeric},
        )
        for row, node in enumerate(nodes)
    }


def _snapshot(graph: Graph | GraphSnapshot) -> GraphSnapshot:
    return graph if isinstance(graph, GraphSnapshot) else GraphSnapshot(graph)


def _value(cell: Column) -> Any:
    if cell.missing[0]:
        return None
    if cell.kind == "vector":
        return cell.values.shape[1]
    if cell.kind == "tags":
        return [tag[:_LONGEST_TEXT] for tag in cell.values[0].as_py()[:_MOST_TAGS]]
    if cell.kind in ("category", "text"):
        text = cell.values[0].as_py()
        return text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}…"
    number = float(cell.values[0])
    if cell.kind == "date":
        with suppress(OverflowError):  # past the year 9999 it stays a count of seconds
            return as_datetime(number).isoformat()
    return bool(number) if cell.kind == "flag" else number


def _arcs(graph: GraphSnapshot, chosen: Ints, u: Ints, v: Ints) -> list[list[int]]:
    """`u`, `v` and the result are places in `chosen`."""
    if not (graph.base.relations.directed and len(u)):
        return []
    relations = graph.relation_rows(chosen).items()
    arrays = [rows[:, chosen] for name, rows in relations if name.endswith("outgoing")]
    forth, back = (np.any([each[a, b] != 0 for each in arrays], 0) for a, b in ((u, v), (v, u)))
    arcs: list[list[int]] = np.where(forth, [u, v], [v, u]).T[forth != back].tolist()
    return arcs


def _nearest(
    graph: GraphSnapshot, centre: int, hops: int, limit: int
) -> tuple[dict[int, int], bool]:
    """Breadth first, heavy edges before light ones: each node with the one it was reached from."""
    parents, ring = {centre: -1}, [centre]
    while ring and (hops := hops - 1) >= 0:
        inner, rows, ring = ring, graph.rows(np.array(ring)), []
        for here, start, stop in zip(inner, rows.indptr, rows.indptr[1:], strict=False):
            order = np.argsort(-np.abs(rows.data[start:stop]), kind="stable")
            for other in rows.indices[start:stop][order[: 2 * limit]].tolist():
                if other not in parents:
                    if len(parents) == limit:
                        return parents, True
                    parents[other] = here
                    ring.append(other)
    return parents, False
