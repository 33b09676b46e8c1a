"""When labels became known, as `reveal` and `reveal_many` are told."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from cutwise.arrays import Ints
from cutwise.errors import InvalidInput
from cutwise.learner import RecordLearner
from cutwise.readers.tables.memory import named_columns
from cutwise.schema.arrow import as_array
from cutwise.schema.times import later_times
from cutwise.session.core import Core
from cutwise.values import is_table, shown

_DAY = 86_400.0


def without_times(labels: Any, time: Any) -> tuple[Any, Any]:
    """If `time` names a column of the table of labels: the table without it, and its cells."""
    if not (isinstance(time, str) and is_table(labels)):
        return labels, time
    if time not in (columns := dict(named_columns(labels, with_index=False))):
        return labels, time
    cells = columns.pop(time)
    return labels.drop(columns=time) if hasattr(labels, "iloc") else columns, cells


def checked_times(core: Core, time: Any, nodes: Ints, rows: Ints, size: int) -> list[float | None]:
    """The time of each node's label, which is in its one of the `size` rows. None means now."""
    if time is None:
        return [None] * len(nodes)
    schema = core.state.graph.schema
    if isinstance(time, Mapping):
        raise InvalidInput("`time` is one time, one for each label, or a column's name.", "time")
    if isinstance(time, str) or not isinstance(time, Iterable):
        times = later_times([time], schema, "`time`") * len(nodes)
    elif len(every := later_times(_cells(time), schema, "A label's time")) == size:
        times = [every[row] for row in rows.tolist()]
    else:
        raise InvalidInput(f"`time` has {len(every):,} times for {size:,} labels.", "time")
    if isinstance(core.learner, RecordLearner):
        _check_order(core.learner, nodes, times)
    return times


def _cells(times: Any) -> Any:
    """Typed dates as numbers, which are read many times faster."""
    if not isinstance(times, list | tuple) and hasattr(times, "__len__"):
        if pa.types.is_timestamp((times := as_array("time", times)).type):
            times = times.cast(pa.timestamp("us", times.type.tz), safe=False).cast(pa.int64())
            return (times.to_numpy(zero_copy_only=False) / 1e6).tolist()
        return times.to_pylist()
    return times


def _check_order(learner: RecordLearner, nodes: Ints, times: list[float | None]) -> None:
    """A label comes after its record, though a date without an hour may seem not to."""
    table, places = learner.table, learner.table.places[nodes]
    early = np.array(times, np.float64) < table.times[places] - _DAY * table.dated
    if (early := early & (places >= 0)).any():
        node = table.live.nodes[int(nodes[early.argmax()])]
        raise InvalidInput(
            f"The label of {shown(node)} has a time before that of its record. Give the time at "
            "which the label became known, in the manner of the records' times.",
            "time",
        )
