"""An edge table with a column of times, and the labels that go with it."""

from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Unpack, cast

from cutwise.arrays import Floats
from cutwise.errors import InvalidInput
from cutwise.graph.edges import EdgeRows
from cutwise.limits import DEFAULT_LIMITS, Limits
from cutwise.options import LABEL_OPTIONS, TIME_OPTIONS, LabelOptions
from cutwise.readers.graph import Graph
from cutwise.readers.graph_file import GraphFile
from cutwise.readers.labels import Labels
from cutwise.readers.loading import load
from cutwise.readers.opening import opened
from cutwise.readers.options import checked
from cutwise.readers.source import File
from cutwise.readers.tables import label_table
from cutwise.values import Frame


@dataclass(frozen=True)
class Stream(GraphFile):
    """`graph` is what all the `rows` come to in the end.

    If they are `dated`, the rows' `times` are seconds since 1970, and else the file's own numbers.
    `dates` is the option of that name.
    """

    _: KW_ONLY
    rows: EdgeRows = field(repr=False)
    dates: str | None

    @property
    def times(self) -> Floats:
        return cast(Floats, self.rows.times)

    @property
    def dated(self) -> bool:
        return self.graph.attributes.schema.time.kind == "date"

    def read_labels(
        self,
        file: File,
        *,
        time: str | None = None,
        limits: Limits = DEFAULT_LIMITS,
        **options: Unpack[LabelOptions],
    ) -> Labels:
        """As `read_labels` does, with the `times` in the column that is called as the edges' is.

        `time` names another column, or none.
        """
        given = checked(
            {**options, "time": time, "dates": self.dates}, LABEL_OPTIONS | TIME_OPTIONS
        )
        with opened(file, None, given, limits) as source:
            labels, written = label_table.read_timed(source, self.graph, given, self.rows.time_name)
        if labels.times and (dated := written.kind == "date") != self.dated:
            own, theirs = ("dates", "plain numbers") if dated else ("plain numbers", "dates")
            raise InvalidInput(
                f"The labels' times are {own}, but those of the edges are {theirs}. Write them "
                "alike, or set `time` to another column or to none.",
                "time",
            )
        return labels


def read_stream(
    edges: File | Frame, time: str, *, dates: str | None = None, **options: Any
) -> Stream:
    """Read a table of edges, from a file or a frame, and keep each row with its time.

    Args:
        time: the column, by its name or its number from 1. It holds dates or numbers.
        dates: the order in a date such as 01/02/24: dmy, mdy or ymd.
        options: as for `read_graph`.
    """
    if not time:
        raise InvalidInput("Set `time` to the column with the time of each edge.", "time")
    graph, _, first, rows = load(edges, time=time, dates=dates, **options)
    assert rows  # a table without any was refused
    return Stream(Graph.of(graph), {}, first, options.get("unknown"), rows=rows, dates=dates)
