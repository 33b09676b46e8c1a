"""Changing a session's graph in place: new nodes, edges and attributes, and edges that go."""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain, compress
from typing import Any, cast

import msgspec
import numpy as np

from cutwise.errors import Conflict, InvalidInput
from cutwise.graph import Graph
from cutwise.graph.edges import EdgeRows, check_total, collect_rows, declared_ids
from cutwise.graph.ids import near_misses
from cutwise.graph.relations import check_kinds
from cutwise.graph.timed import NO_TIMES
from cutwise.limits import Limits
from cutwise.live import LiveGraph
from cutwise.live.rows import keys_of, pair_keys
from cutwise.log.events import Added
from cutwise.readers.frames import table_rows
from cutwise.schema import Schema, Update
from cutwise.schema.rows import RowReader
from cutwise.schema.times import later_times, unlike_times
from cutwise.session import window
from cutwise.session.core import Core
from cutwise.session.costs import cost_columns
from cutwise.session.results import Changes
from cutwise.session.settings import Settings
from cutwise.values import Frame, Name, as_text, as_time, is_table, shown

_NO_EDGES, _NO_VALUES = collect_rows(()), Update()


def add(
    core: Core,
    edges: Iterable[Sequence[Any]] | Frame,
    attributes: Mapping[Any, Mapping[str, Any]] | None,
    nodes: Iterable[Name],
    time: Any,
    key: str | None,
    columns: dict[str, str],
    admit: Callable[[Added], None] | None,
) -> Changes:
    """It reads the edges before it takes the turn, so that no other thread waits for that."""
    declared, schema = declared_ids(nodes), _without_records(core)
    if columns or is_table(edges):
        rows, notes = table_rows(edges, core.limits, columns, schema.unknown_ends)
    else:
        rows, notes = collect_rows(cast(Any, edges)), []
    times = _times(time, len(rows.weights), schema)
    rows, kept, dropped = rows.known(schema.unknown_ends)
    times = times and list(compress(times, kept)) if dropped else times
    with core.turn():
        graph = core.state.graph
        update = _NO_VALUES if attributes is None else _reader(core).read(attributes)
        core.game.answers.check(update.values)
        named = [*declared, *rows.ids, *update.values]
        notes += dropped + check_kinds(rows, list(filter(None, graph.kinds))) + update.notes
        done = change(core, key, named, rows, times, update, admit=admit)
        if done.changed and done.nodes:
            notes += near_misses(graph.nodes.added[-done.nodes :], graph.base.ids)
        return replace(done, notes=tuple(notes)) if notes else done


def add_from(core: Core, source: Graph, edges: EdgeRows, nodes: Sequence[int]) -> Changes:
    _without_records(core)
    ends = np.column_stack([edges.sources, edges.targets]).ravel().tolist()
    named = {source.ids[node]: node for node in dict.fromkeys([*ends, *nodes])}
    graph, columns = core.state.graph, source.attributes.items()
    values = {
        id: {name: column.at(node) for name, column in columns}
        for id, node in named.items()
        if id not in graph
    }
    times = None if edges.times is None else edges.times.tolist()
    return change(core, None, list(named), edges, times, Update(values))


def remove(core: Core, edges: Iterable[Sequence[Name]], before: Any, key: str | None) -> Changes:
    rows, schema = collect_rows(edges), _without_records(core)
    date = None if before is None else _one_time(before, schema, "`before`")
    if rows.kinds is not None or (rows.weights != 1).any():
        raise InvalidInput("Give each pair as [u, v]: all that is between the two goes.")
    rows = rows.known(schema.unknown_ends)[0]
    with core.turn():
        core.state.graph.require(rows.ids)
        ends = zip(rows.sources.tolist(), rows.targets.tolist(), strict=True)
        pairs = [(rows.ids[u], rows.ids[v]) for u, v in ends if u != v]
        graph = core.state.graph
        latest = np.r_[graph.base.timed["time"][-1000:], graph.log.rows["time"][-1000:]]
        notes = [] if date is None else unlike_times(date, latest)
        done = change(core, key, [], _NO_EDGES, None, _NO_VALUES, pairs, date)
        return replace(done, notes=tuple(notes))


def slide(core: Core) -> None:
    if core.requested.window:
        change(core, None, [], _NO_EDGES, None, _NO_VALUES)
    if fold := window.fold_of_edges(core, ()):
        core.commit([fold])


def _without_records(core: Core) -> Schema:
    """The graph's schema. A record's features are fixed as it arrives, so its edges are too."""
    if (schema := core.state.graph.schema).records:
        raise InvalidInput(
            "This session is on a table of records, so its graph changes only by `add_records` "
            "and by erasing a node."
        )
    return schema


def _reader(core: Core) -> RowReader:
    graph, fixed = core.state.graph, fixed_columns(core.requested)
    return RowReader(graph.schema, graph.columns, graph.nodes, graph.column, core.limits, fixed)


def fixed_columns(settings: Settings) -> tuple[str | None, ...]:
    """Those that a setting reads, and which must therefore keep their meaning."""
    return (settings.baseline, *(settings.where or ()), *cost_columns(settings.costs))


def change(
    core: Core,
    key: str | None,
    named: list[str],
    rows: EdgeRows,
    times: list[float | None] | None,
    update: Update,
    removed: Sequence[tuple[str, str]] = (),
    before: float | None = None,
    admit: Callable[[Added], None] | None = None,
) -> Changes:
    """Within a turn, commit what is read and checked. The stored graph stays as it is."""
    state, graph, ids = core.state, core.state.graph, rows.ids
    if not (kept := (rows.sources != rows.targets) & (rows.weights != 0)).all():
        rows, times = rows.part(kept), times and list(compress(times, kept))
    edges: dict[str, Any] = {
        "sources": [ids[node] for node in rows.sources.tolist()],
        "targets": [ids[node] for node in rows.targets.tolist()],
        "weights": rows.weights.tolist(),
        "kinds": None if rows.kinds is None else [rows.kind_names[i] for i in rows.kinds.tolist()],
        "times": times,
    }
    digest = None
    if key is not None:
        key = _digest(as_text(key, "`key`"))
        digest = _digest((sorted(named), edges, update.values, removed, before))
        if key in state.keys:
            return _repeat(core, state.keys[key], digest)
    latest, expiring = window.advance(core, times or ())
    if expiring is not None:
        before = max(expiring, -np.inf if before is None else before)
    if fold := window.fold_of_edges(core, chain(named, update.again, *removed)):
        core.commit([fold])
    gone, asked = 0, [*named, *chain(*removed)] if key else []
    if removed or before is not None:
        ends = np.array([list(map(graph.index, pair)) for pair in removed], np.int64).reshape(-1, 2)
        tied = graph.are_tied(*ends.T) if removed else np.zeros(0, bool)
        removed, cut = list(compress(removed, tied)), np.unique(pair_keys(*ends[tied].T))
        old = NO_TIMES if before is None else graph.older(before)
        late = 0 if before is None else int((np.array(times or (), np.float64) < before).sum())
        gone = len(cut) + int((~np.isin(keys_of(old), cut)).sum()) + late
        before = before if len(old) or late else None
    nodes = [node for node in dict.fromkeys(named) if node not in graph]
    attributes = update.every_value()
    held = chain(nodes, edges["sources"], edges["targets"], attributes, *removed)
    event = Added(
        number=state.length,
        time=core.clock(),
        nodes=nodes,
        columns=update.columns,
        fields=update.fields,
        attributes=attributes,
        removed=list(removed),
        before=before,
        gone=gone,
        slack=core.game.rule.relaxation.carried(state),
        key=key,
        digest=digest,
        unchanged=sorted(set(asked).difference(held)) if key else [],
        latest=latest,
        **edges,
    )
    check_limits(event, graph, core.limits)
    if admit:
        admit(event)
    changed = any((event.nodes, event.sources, event.attributes, gone))
    if changed or key:
        core.commit([event])
    return _counted(event, changed)


def _repeat(core: Core, number: int, digest: str) -> Changes:
    (first,) = cast("Iterable[Added]", core.journal.read(number, number + 1))
    if first.digest != digest:
        raise Conflict("That `key` was used for another change. Give each its own.", "key")
    return _counted(first, changed=False)


def check_limits(event: Added, graph: LiveGraph, limits: Limits) -> None:
    if not (event.nodes or event.sources or event.attributes):
        return
    nodes = len(graph) + len(event.nodes)
    limits.check("max_nodes", nodes, "nodes")
    limits.check("max_edges", graph.version.edges + len(event.sources), "edges")
    limits.check("max_id_length", max(map(len, event.nodes), default=0), "characters in one id")
    if event.kinds:
        limits.check("max_relations", len({*graph.kinds, *event.kinds}), "kinds of edge")
        limits.check("max_id_length", max(map(len, event.kinds)), "characters in a kind of edge")
    if graph.columns or event.columns:
        cells = graph.cells + sum(width for _, width in event.columns.values())
        limits.check("max_attribute_bytes", 4 * cells * nodes, "bytes or more of attributes")
    check_total(graph.base.total_weight + graph.added_weight + sum(map(abs, event.weights)))


def _times(time: Any, edges: int, schema: Schema) -> list[float | None] | None:
    if time is None:
        return None
    if isinstance(time, str) or not isinstance(time, Iterable):
        return [_one_time(time, schema, "`time`")] * edges
    times = later_times(time, schema, "A time")
    if len(times) != edges:
        raise InvalidInput(
            f"`time` is one date, or one for each of the {edges:,} edges, not {shown(time)}.",
            "time",
        )
    return times


def _one_time(time: Any, schema: Schema, what: str) -> float:
    (found,) = later_times([time], schema, what)
    return as_time(time, what) if found is None else found  # which refuses a missing one


def _digest(value: object) -> str:
    return hashlib.blake2b(msgspec.json.encode(value, order="sorted"), digest_size=16).hexdigest()


def _counted(event: Added, changed: bool) -> Changes:
    edges = len(event.sources) or event.gone
    return Changes(len(event.nodes), edges, len(event.attributes), changed)
