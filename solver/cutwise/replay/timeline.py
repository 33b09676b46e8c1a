"""When each label of a stream is due, and which edges have come by then."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from cutwise.arrays import Floats, Ints, Mask
from cutwise.errors import InvalidInput
from cutwise.readers import Stream
from cutwise.schema import Duration
from cutwise.values import as_text, as_time, counted, is_missing, shown

_LATEST = 1e12  # seconds since 1970 that are past any calendar, and so rather milliseconds
_MOST_EARLY = 0.9  # of the labels; if more come before their node's edges, the times are amiss


class Timeline:
    """A stream's `edges` in order of time, with their nodes numbered as in its whole graph.

    `first` has the time of each node's first edge, which is infinite if it has none.
    """

    def __init__(self, stream: Stream) -> None:
        self._stream, rows, graph = stream, stream.rows, stream.graph
        order = np.argsort(stream.times, kind="stable")
        places = graph.ids.find_all(rows.ids).astype(np.int32)
        self.times = stream.times[order]
        self.edges = rows.among(graph.ids, places).part(order)
        self.first = np.full(len(graph), np.inf)
        for ends in (self.edges.sources, self.edges.targets):
            np.minimum.at(self.first, ends, self.times)

    def due(
        self, nodes: Ints, times: Mapping[Any, Any], after: Duration | None
    ) -> tuple[Floats, Mask, Mask]:
        """For each node: its round's time, whether the label has given that, and whether the
        edges of that very time come first."""
        graph = self._stream.graph
        given = {as_text(node): as_time(at) for node, at in times.items() if not is_missing(at)}
        own = np.array([given.get(graph.ids[node], np.nan) for node in nodes.tolist()])
        lacking = np.isnan(own)
        if self._stream.dated and (own > _LATEST).any():
            raise InvalidInput("`times` are dates or seconds since 1970, not milliseconds.")
        if after and not lacking.any():
            raise InvalidInput(
                "Every label has a time of its own, so `after` would change nothing. Leave it out, "
                "or read the labels without their times.",
                "after",
            )
        if not after and given and lacking.any():
            raise InvalidInput(
                f"The time is missing for {counted(int(lacking.sum()), 'label')}, such as that of "
                f"{shown(graph.ids[nodes[lacking.argmax()]])}. Fill it in, or set `after` to how "
                "long after a node's first edge such a label came.",
                "after",
            )
        first = self.first[nodes]
        if (early := int((own < first).sum())) > _MOST_EARLY * len(nodes):
            raise InvalidInput(
                f"The time of {early:,} of {counted(len(nodes), 'label')} is before their node's "
                "first edge, so the graph could not judge them. To judge each node at its first "
                "edge, leave out `times`, or give the command --labels-time none.",
            )
        waited = first + (after.among(self._stream.dated) if after else 0)
        # An edge with a label's own time may have followed from it, unless the node came with it.
        return np.where(lacking, waited, own), ~lacking, lacking | (own == first)

    def votes(
        self, nodes: Ints, seen: Ints, span: float, known: Ints, truth: Ints, classes: int
    ) -> Floats:
        """By row and class, the signed weight of its `seen` edges to the `known` first rows.

        An edge that is more than `span` older than the last of those has left.
        """
        edges, votes = self.edges, np.zeros((len(nodes), classes))
        row_of = np.full(len(self.first), len(nodes))
        row_of[nodes] = np.arange(len(nodes))
        ends = row_of[edges.sources], row_of[edges.targets]
        row, other = np.maximum(*ends), np.minimum(*ends)
        seen, known = np.append(seen, 0), np.append(known, 0)  # for the nodes that are no row
        cast = (other < known[row]) & (np.arange(len(row)) < seen[row])
        cast &= self.times >= self.times[seen[row] - 1] - span
        np.add.at(votes, (row[cast], truth[other[cast]]), edges.weights[cast])
        return votes
