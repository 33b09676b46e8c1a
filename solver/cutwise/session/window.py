"""The setting `window`: what is old enough to leave the graph, and when to fold that.

Nothing here changes a session. Its events name the nodes that leave, so that a log means the same
after an erasure, and whatever these rules become.
"""

import math
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

import numpy as np

from cutwise.arrays import Floats, Ints
from cutwise.errors import InvalidInput
from cutwise.learner import RecordLearner, paying_rows
from cutwise.log.events import Folded
from cutwise.log.state import NONE
from cutwise.schema import Duration
from cutwise.schema.durations import DAY
from cutwise.schema.times import unix_units
from cutwise.session.core import Core

_EDGE_STEPS = 100  # in a window. Each expiry of edges looks at all of them.
_RECORD_STEP = 0.25  # of a window. Each fold of records costs a fit.
# One mistyped date must not empty the window. So its time passes over a few of the latest rows.
_ROWS_FOR_A_STRAY, _MOST_STRAYS = 100, 100
_GAP = 0.25  # of a window; an edge that follows the others more closely is no stray
_GARBAGE_SHARE = 0.2  # of the nodes and edges, at which a fold pays
_LEAST_GARBAGE = 1_000  # rows, if no node can leave


def advance(core: Core, times: Sequence[float | None]) -> tuple[float | None, float | None]:
    """The latest time once edges with these `times` have come, and the time before which edges
    then expire, if there may be any."""
    state, length = core.state, _length(core.requested.window)
    if length == math.inf:
        return None, None
    known = [time for time in times if time is not None]
    if (latest := state.latest) is None:
        if not state.graph.schema.time.kind and unix_units(max(known, default=0)):
            # The first times show that they are dates, among which 30 would be 30 seconds.
            Duration.of(str(core.requested.window), "window").among(dated=True)
        latest = _latest_edge(core, -math.inf, _edge_times(core).tolist())
    check_times(core, known, latest)
    if (latest := _latest_edge(core, latest, known)) == -math.inf:
        return None, None
    horizon = _edge_horizon(latest, length)
    moved = state.latest is None or horizon > _edge_horizon(state.latest, length)
    return latest, horizon if moved or min(known, default=latest) < horizon else None


def _latest_edge(core: Core, latest: float, times: list[float]) -> float:
    """With edges at these `times` too. After a gap, it waits for more edges than may be strays."""
    gap = _GAP * _length(core.requested.window)
    if (last := max([latest, *times])) <= latest + gap:
        return last
    ordered = np.sort([time for time in (latest, *times) if time >= latest and time > -math.inf])
    if not len(gaps := np.flatnonzero(np.diff(ordered) > gap)):
        return last
    every = np.r_[times, _edge_times(core) if latest > -math.inf else []]
    reached = max(ordered[gaps[0]], _but_for_strays(every))
    return float(min(ordered[gaps][ordered[gaps] >= reached], default=last))


def _edge_times(core: Core) -> Floats:
    times: Floats = core.state.graph.timed(core.state.graph.version)["time"]
    return times


def _strays(rows: Any) -> Any:
    return np.minimum(rows // _ROWS_FOR_A_STRAY, _MOST_STRAYS)


def _but_for_strays(times: Floats) -> float:
    place = len(times) - 1 - _strays(len(times))
    return float(np.partition(times, place)[place])


def check_times(core: Core, times: Iterable[float], latest: float) -> None:
    """One mistyped year would empty the window, and keep it empty until that year came."""
    if (length := _length(core.requested.window)) == math.inf:
        return
    latest = max(latest, now := core.clock())
    for time in sorted(time for time in times if time > now):
        if time > latest + length + DAY and unix_units(time) == 1:
            raise InvalidInput(
                f"The time {datetime.fromtimestamp(time, UTC):%Y-%m-%d %H:%M} is more than the "
                "`window` after today and after every other, so all else would leave. Correct it."
            )
        latest = max(latest, time)


def fold_of_edges(core: Core, named: Iterable[str]) -> Folded | None:
    """The fold that is due on a graph of edges, before a change that has `named` these nodes.

    Under a window, a node leaves once it has no edge and no label, and nothing recent names it.
    """
    state, graph, length = core.state, core.state.graph, _length(core.requested.window)
    least = _LEAST_GARBAGE if length == math.inf else paying_rows(sum(state.class_counts))
    if graph.garbage <= max(_GARBAGE_SHARE * (len(graph) + graph.version.edges), least):
        return None
    if state.latest is None:
        return _fold(core, [], None)
    horizon = _edge_horizon(state.latest, length)
    kept = {*named, *(node for node, time in state.named_times.items() if time >= horizon)}
    idle = [node for node in _unheld(core, _unlabelled(core, graph.isolated())) if node not in kept]
    # A stored node that has had no edge yet may be waiting for one, with its attributes.
    stored = graph.stored.ids.find_all(idle)
    waiting = (stored != NONE) & (np.diff(graph.stored.indptr)[stored] == 0)
    left = [node for node, waits in zip(idle, waiting, strict=True) if not waits]
    return _fold(core, left[: len(graph) - 1], horizon)  # no graph is without nodes


def records_until_fold(core: Core, learner: RecordLearner, times: Sequence[float] | Floats) -> int:
    """How many records with these times come before the next fold, or else all."""
    due = _fold_time(core, learner)
    if due == math.inf or not (later := np.asarray(times) > due).any():
        return len(times)
    before = learner.table.times
    rows, beyond = len(before) + np.arange(1, len(times) + 1), (before > due).sum() + later.cumsum()
    return int(min(np.flatnonzero(beyond > _strays(rows)) + 1, default=len(times)))


def fold_of_records(core: Core, learner: RecordLearner) -> Folded | None:
    """The fold that is due on records. Entities that no record names go too, unless labelled."""
    table = learner.table
    if table.latest <= (due := _fold_time(core, learner)):
        return None
    if (latest := _but_for_strays(table.times)) <= due:
        return None
    horizon = latest - _length(core.requested.window)
    left = _unheld(core, table.nodes[table.times < horizon])
    staying = np.delete(table.ids, table.places[core.state.graph.indices(left)], axis=0)
    entities = np.flatnonzero(table.places == NONE)
    entities = entities[~np.isin(entities, staying[:, : len(table.links)], kind="table")]
    return _fold(core, left + _unheld(core, _unlabelled(core, entities)), horizon)


def _fold_time(core: Core, learner: RecordLearner) -> float:
    """A fold follows once more records are later than this than may be strays."""
    times, horizon = learner.table.times, core.state.horizon
    if not (core.requested.window and len(times)):
        return math.inf
    oldest = max(float(times[0]), -math.inf if horizon is None else horizon)
    return oldest + (1 + _RECORD_STEP) * _length(core.requested.window)


def _fold(core: Core, left: list[str], before: float | None) -> Folded:
    slack = core.game.rule.relaxation.carried(state := core.state)
    return Folded(number=state.length, time=core.clock(), left=left, before=before, slack=slack)


def _unlabelled(core: Core, nodes: Ints) -> Ints:
    found: Ints = nodes[np.asarray(core.state.labels)[nodes] == NONE]
    return found


def _unheld(core: Core, nodes: Ints) -> list[str]:
    """The ids of those that no reviewer is working on."""
    held = {lease.node for lease in core.state.active_leases(core.clock())}
    return [node for node in core.state.graph.names(nodes) if node not in held]


def _edge_horizon(latest: float, length: float) -> float:
    step = length / _EDGE_STEPS
    return min(math.floor((latest - length) / step) * step, latest - length)


@lru_cache(64)
def _length(window: str | None) -> float:
    return math.inf if window is None else Duration.of(window, "window").length
