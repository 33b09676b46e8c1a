"""Review work: the queue, and leases on its nodes."""

from collections.abc import Sequence
from datetime import timedelta
from itertools import islice

from cutwise.arrays import Ints
from cutwise.errors import Conflict, InvalidInput
from cutwise.learner import RecordLearner
from cutwise.log.events import Leased, Released
from cutwise.log.state import State
from cutwise.schema import Duration
from cutwise.selection import RecordSelector
from cutwise.session import decide, views
from cutwise.session.conflicts import NodeHeld
from cutwise.session.core import Core
from cutwise.session.results import Belief, Lease
from cutwise.session.rounds import decide_predictions, predictions_calibrated
from cutwise.values import Name, as_count, as_number, shown

DEFAULT_LEASE_SECONDS = 900.0
LONGEST_LEASE_SECONDS = 366 * 86400.0

Since = str | float | timedelta | None


def queue(core: Core, label: Name | None, limit: int, since: Since) -> list[Belief]:
    nodes = _picked(core, label, as_count(limit, "`limit`", 1), since, spread=False)
    return list(views.beliefs(core, nodes))


def score_ahead(core: Core, label: Name | None, since: Since, limit: int) -> int:
    if not isinstance(selector := core.selector(), RecordSelector):
        return 0
    return selector.score_ahead(*_asked(core, label), limit, _age(core, since))


def next_nodes(
    core: Core, label: Name | None, count: int, check: int | None, since: Since
) -> list[int]:
    """Those that a claim is to lease."""
    count = as_count(count, "`count`", 1)
    if check is None:
        nodes: list[int] = _picked(core, label, count, since, spread=True).tolist()
        return nodes
    if label is not None or since is not None:
        raise InvalidInput(
            "A check's sample is random, so give `check` without a class or `since`."
        )
    return _unclaimed(core, check, count)


def lease(core: Core, nodes: list[int], seconds: float, reviewer: str | None) -> list[Lease]:
    state = core.state
    _, new = decide_predictions(core, nodes, False)
    first = state.length + len(new)
    leases = _new_leases(state, nodes, seconds, reviewer, first, core.clock())
    core.commit([*new, *leases])
    return _shown(core, leases)


def active_leases(core: Core) -> list[Lease]:
    active = sorted(core.state.active_leases(core.clock()), key=lambda each: each.node)
    return _shown(core, active)


def release(core: Core, node: Name, reviewer: str | None, force: bool) -> bool:
    state, now = core.state, core.clock()
    lease = state.leases.get(state.graph.nodes[state.graph.index(node)])
    if lease is None or lease.expires <= now:
        return False
    if not force and decide.reviewer_name(reviewer) not in (None, lease.reviewer):
        way_out = "set `force` to release it all the same"
        raise NodeHeld(lease, f"It is not leased to {shown(reviewer)}: {way_out}.")
    core.commit([Released(number=state.length, time=now, node=lease.node)])
    return True


def _unclaimed(core: Core, check: int, count: int) -> list[int]:
    state = core.state
    leased = {lease.node for lease in state.active_leases(core.clock())}
    drawn = decide.check_with_id(state, check)
    if drawn.id in state.samples.cancelled:
        raise Conflict(f"Check {drawn.id} was cancelled. Draw another.")
    leased.update(state.samples.departed[drawn.id - 1])  # their ids may have come back since
    waiting = filter(state.is_unlabelled, drawn.sample)
    free = (state.graph.index(node) for node in waiting if node not in leased)
    return list(islice(free, count))


def _shown(core: Core, leases: list[Leased]) -> list[Lease]:
    calibrated = predictions_calibrated(core)
    return [views.lease(core.state, lease, calibrated) for lease in leases]


def _asked(core: Core, label: Name | None) -> tuple[int | None, Ints]:
    """The class's number, and the nodes to leave out: a place in the queue tells an answer."""
    state = core.state
    taken = {lease.node for lease in state.active_leases(core.clock())} | state.samples.withheld
    nodes = state.graph.indices(sorted(taken))
    number = None if label is None else decide.class_number(state, label)
    return number, nodes[nodes >= 0]


def _picked(core: Core, label: Name | None, count: int, since: Since, spread: bool) -> Ints:
    selector, age = core.selector(), _age(core, since)
    if isinstance(selector, RecordSelector):
        return (selector.batch if spread else selector.top)(*_asked(core, label), count, age)
    return (selector.batch if spread else selector.top)(*_asked(core, label), count)


def _age(core: Core, since: Since) -> float | None:
    if since is None:
        return None
    if not isinstance(core.learner, RecordLearner):
        raise InvalidInput(
            "`since` is the age of a record, and this session has none. Leave it out.", "since"
        )
    return Duration.of(since, "since").among(core.learner.table.dated)


def _new_leases(
    state: State, nodes: Sequence[int], seconds: float, reviewer: str | None, first: int, now: float
) -> list[Leased]:
    """Leases on nodes that nobody else holds, numbered from `first`."""
    if not 0 < as_number(seconds, "`seconds`") <= LONGEST_LEASE_SECONDS:
        raise InvalidInput("A lease's `seconds` must be above 0 and at most a year.")
    reviewer = decide.reviewer_name(reviewer)
    names = [state.graph.nodes[node] for node in nodes]
    for held in filter(None, map(state.leases.get, names)):
        if held.expires > now and (reviewer is None or held.reviewer != reviewer):
            raise NodeHeld(held, "Take another, or release it first.")
    return [
        Leased(number=number, time=now, node=name, expires=now + float(seconds), reviewer=reviewer)
        for number, name in enumerate(names, first)
    ]
