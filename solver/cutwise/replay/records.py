"""A whole table of records in order of time, with what became of each row."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cutwise.arrays import Floats, Ints, Mask
from cutwise.graph import Column
from cutwise.readers import Records, RecordTable
from cutwise.readers.records.keys import read_keys
from cutwise.schema import KIND, NUMBER, Duration, RecordLayout
from cutwise.session import Settings


@dataclass(frozen=True)
class Rows:
    """Each array has an entry for every row of `table`, which is without the labels' columns.

    Attributes:
        ids: the records' ids, or else their numbers in the table as it was given.
        columns: the other attributes. A date is its distance from the row's time, as it is to
            the learner.
        members: whether the label is the second class.
        label_times: infinite for a row without a label.
        maturity: the age past which such a row counts as no member; infinite if it never does.
    """

    table: RecordTable
    layout: RecordLayout
    ids: Any
    times: Floats
    dated: bool
    columns: dict[str, Column]
    members: Mask
    label_times: Floats
    maturity: float

    def __len__(self) -> int:
        return len(self.times)

    @property
    def history(self) -> int:
        """So many rows are not scored."""
        return len(self) // 2

    def known(self, row: int) -> tuple[Ints, Mask]:
        """The rows that could be learned from when this one came, and which were members then."""
        now = self.times[row]
        arrived = self.label_times[:row] < now
        rows = np.flatnonzero(arrived | (self.times[:row] + self.maturity < now))
        return rows, (self.members[:row] & arrived)[rows]


def in_order_of_time(table: RecordTable, records: Records, settings: Settings) -> Rows:
    """From a table and what was read from it. Rows of one time keep their order."""
    graph, attributes = records.graph, records.graph.attributes
    layout = attributes.schema.records
    assert layout is not None
    time = attributes[layout.time]
    numbers, dated = attributes[NUMBER].values, time.kind == "date"
    nodes = np.flatnonzero(~np.isnan(numbers))
    nodes = nodes[np.lexsort((numbers[nodes], time.values[nodes]))]
    times, places = time.values[nodes], numbers[nodes].astype(np.int64)
    if layout.id and len(nodes) < len(table):  # the numbers do not count a row that came again
        ids = read_keys(table.columns[layout.id], table.reading(layout.id, "id"), frozenset([""]))
        places = np.unique(pc.index_in(ids, ids))[places]

    def column(name: str) -> Column:
        own = attributes[name].take(nodes)
        return Column("number", own.values - times) if dated and own.kind == "date" else own

    own = [name for name in attributes if name not in (KIND, NUMBER, layout.time)]
    labelled = graph.ids.find_all(records.nodes)
    members, label_times = np.zeros(len(graph), bool), np.full(len(graph), np.inf)
    members[labelled] = pc.equal(pa.array(records.labels), settings.classes[1])
    label_times[labelled] = records.label_times
    maturity = settings.maturity
    return Rows(
        table.without(*filter(None, (layout.label, layout.label_time))).take(places),
        layout,
        graph.ids.column().take(nodes).cast(pa.string()),
        times,
        dated,
        {name: column(name) for name in own},
        members[nodes],
        label_times[nodes],
        np.inf if maturity is None else Duration.of(maturity, "maturity").among(dated),
    )
