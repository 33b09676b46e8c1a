"""`performance`: its arguments, and its rows as a table."""

import math
from dataclasses import fields
from datetime import timedelta
from typing import Any

import pyarrow as pa

from cutwise.errors import InvalidInput
from cutwise.learner import RecordLearner
from cutwise.monitoring import MOST_CLASSES, Period, Sums
from cutwise.schema import Duration
from cutwise.session import decide
from cutwise.session.core import Core
from cutwise.values import Name, shown

DEFAULT_PERIOD = "7d"
_TYPES = {int: pa.int64(), bool: pa.bool_(), str: pa.string()}


def sums_of(core: Core, period: str | float | timedelta, label: Name | None, blind: bool) -> Sums:
    """With `blind`, the predictions for the withheld nodes are left out."""
    state, learner, tally = core.state, core.learner, core.summed()
    length = Duration.of(period, "period").among(tally.scale.dated)
    if not length or length % tally.scale.finest:
        whole = "number of hours, such as 1h or 7d" if tally.scale.dated else "number from 1"
        raise InvalidInput(f"`period` is a whole {whole}, not {shown(period)}.", "period")
    number = _to_find(core) if label is None else decide.class_number(state, label)
    if number >= MOST_CLASSES:
        raise InvalidInput(
            f"Only the first {MOST_CLASSES} classes have figures of their own, and "
            f"{shown(state.classes[number])} is a later one. Give one of those."
        )
    withheld = state.samples.withheld
    hidden = tally.pending(withheld, state, learner) if blind and withheld else None
    usual, matured, horizon = 0, -math.inf, -math.inf
    if isinstance(learner, RecordLearner):
        usual, maturity = learner.timeline.usual, core.requested.maturity
        if maturity is not None and usual < MOST_CLASSES:
            matured = learner.table.latest - Duration.of(maturity, "maturity").length
        horizon = horizon if state.horizon is None else state.horizon
    return Sums(tally, length, number, state.classes[number], usual, matured, horizon, hidden)


def sums_if_free(core: Core, period: str | float, seconds: float) -> Sums | None:
    """It neither waits longer for the session, nor reads its log."""
    if not core.lock.acquire(timeout=seconds):
        return None
    try:
        if core.dirty:
            return None
        with core.turn():
            return sums_of(core, period, None, blind=True)
    finally:
        core.lock.release()


def table(sums: Sums) -> Any:
    time = pa.timestamp("s", "UTC") if sums.dated else pa.float64()
    types = {each.name: _TYPES.get(each.type, pa.float64()) for each in fields(Period)}  # type: ignore[arg-type]
    schema = pa.schema(types | {"start": time, "end": time})
    return pa.Table.from_pylist(list(map(vars, sums.periods())), schema)


def _to_find(core: Core) -> int:
    """The rare class, by the setting or by its name, or else the first that is not the usual."""
    assumptions = core.learner.options.assumptions
    if isinstance(core.requested.rare, str):
        return core.state.class_numbers[core.requested.rare]
    return assumptions.rare[0] if assumptions.rare else int(assumptions.usual != 1)
