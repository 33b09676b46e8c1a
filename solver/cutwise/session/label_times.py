"""When labels became known, as `reveal` and `reveal_many` are told."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pyarrow as pa

from cutwise.arrays import Floats, Ints
from cutwise.errors import InvalidInput
from cutwise.learner import RecordLearner
from cutwise.readers.tables.memory import named_columns
from cutwise.schema import Schema
from cutwise.schema.arrow import as_array, plain_array
from cutwise.schema.dates import iso_seconds, typed_seconds
from cutwise.schema.durations import DAY, far_ahead
from cutwise.schema.times import later_times
from cutwise.session.core import Core
from cutwise.values import is_table, listed, shown

_RECENT = 1_000  # records, which show whether the table has times of day
_has_time_of_day = re.compile(r":|\dT\d|\d{9}").search


@dataclass(frozen=True)
class ReadTimes:
    """Times that a reader has given. Reading them again would take 19990101 seconds for a date.

    Attributes:
        values: seconds since 1970, or the table's plain numbers. NaN means now.
        days: whether they were dates without a time of day, for all or for each.
    """

    values: Floats | Sequence[float]
    days: bool | Sequence[bool] = False

    @classmethod
    def of_column(cls, times: Sequence[float | None]) -> Self:
        """As in a history, a column that has only midnights is one of days."""
        values = np.array(times, np.float64)
        return cls(values, not (values % DAY > 0).any())


def without_times(labels: Any, time: Any) -> tuple[Any, Any]:
    """If `time` names a column of the table of labels: the table without it, and its cells."""
    if not (isinstance(time, str) and is_table(labels)):
        return labels, time
    if time not in (columns := dict(named_columns(labels, with_index=False))):
        if time.isidentifier() and len(columns) > 2:
            raise InvalidInput(
                f"`time` is {shown(time)}, but the labels' columns are {listed(columns, 30)}. "
                "Name one of them, or give a time.",
                "time",
            )
        return labels, time
    cells = columns.pop(time)
    return labels.drop(columns=time) if hasattr(labels, "iloc") else columns, cells


def checked_times(core: Core, time: Any, nodes: Ints, rows: Ints, size: int) -> list[float | None]:
    """The time of each node's label, which is in its one of the `size` rows. None means now."""
    if time is None:
        return [None] * len(nodes)
    if isinstance(time, Mapping):
        raise InvalidInput("`time` is one time, one for each label, or a column's name.", "time")
    if given := not isinstance(time, ReadTimes):
        if isinstance(time, str) or not isinstance(time, Iterable):
            time, rows, size = [time], np.zeros_like(rows), 1
        time = _read(time, core.state.graph.schema)
    if len(times := np.array(time.values, np.float64)) != size:
        raise InvalidInput(f"`time` has {len(times):,} times for {size:,} labels.", "time")
    if isinstance(learner := core.learner, RecordLearner):
        table = learner.table
        if table.dated and np.any(time.days) and (table.times[-_RECENT:] % DAY).any():
            times += DAY * np.array(time.days)
        _check_order(learner, nodes, times[rows], core.clock() if given else math.inf)
    return [None if math.isnan(each) else each for each in times[rows].tolist()]


def _read(times: Any, schema: Schema) -> ReadTimes:
    if not isinstance(times, list | tuple) and hasattr(times, "__len__"):
        times = plain_array(as_array("time", times))
        if pa.types.is_timestamp(times.type):  # many times faster than cell by cell
            _check_dated(schema)
            return ReadTimes(typed_seconds(times))
        times = times.to_pylist()
    found = later_times(cells := list(times), schema, "A label's time")
    pairs = zip(cells, found, strict=True)
    if schema.time.kind == "number" and any(iso_seconds(cell) is not None for cell in cells):
        _check_dated(schema)
    return ReadTimes(np.array(found, np.float64), [_is_day(*pair) for pair in pairs])


def _is_day(cell: Any, time: float | None) -> bool:
    if time is None or time % DAY or (isinstance(cell, int | float) and cell == time):
        return False
    return not _has_time_of_day(str(cell))


def _check_dated(schema: Schema) -> None:
    if schema.records and schema.time.kind == "number":
        raise InvalidInput(
            "A label's time is a date, but the records' times are plain numbers. Give it as one.",
            "time",
        )


def _check_order(learner: RecordLearner, nodes: Ints, times: Floats, now: float) -> None:
    """A label comes after its record, but for clocks and time zones that differ. One with a
    mistyped year would never count."""
    table, places = learner.table, learner.table.places[nodes]
    early = (times < table.times[places] - DAY * table.dated) & (places >= 0)
    late = table.dated & far_ahead(times, table.latest, now, days=365)
    if (wrong := early | late).any():
        node = table.live.nodes[int(nodes[row := wrong.argmax()])]
        when = "before that of its record" if early[row] else "more than a year ahead"
        raise InvalidInput(
            f"The label of {shown(node)} has a time {when}. Give the time at which the label "
            "became known, in the manner of the records' times.",
            "time",
        )
