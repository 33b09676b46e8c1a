"""A graph that has forgotten one of its nodes."""

import numpy as np

from cutwise.errors import Conflict
from cutwise.graph.columns import Attributes
from cutwise.graph.edges import Pairs
from cutwise.graph.graph import Graph
from cutwise.graph.relations import Relations

_NOTE = "A node was erased, and with it the notes on how this graph was read."


def without_node(graph: Graph, node: str, id: str | None = None) -> Graph:
    """A new graph that holds nothing of `node`.

    Notes go too, since they may quote its id or its values in any spelling.
    """
    gone = graph.index(node)
    if len(graph) == 1:
        raise Conflict("That is the graph's only node. Delete the graph and its sessions instead.")
    kept = np.delete(np.arange(len(graph)), gone)
    pairs = graph.pairs()
    others = (pairs.low != gone) & (pairs.high != gone)
    low, high = (ends[others] - (ends[others] > gone) for ends in (pairs.low, pairs.high))
    pairs = Pairs(low, high, pairs.weights[others])
    left_out = {
        name: "the reason was erased" if set(reason) & set("'\"") else reason
        for name, reason in graph.attributes.left_out.items()
    }
    by_kind = {kind: array[kept][:, kept] for kind, array in graph.relations.by_kind.items()}
    smaller = Graph(
        graph.ids.take(kept),
        pairs,
        [_NOTE],
        id,
        Attributes(graph.attributes.take(kept), left_out),
        Relations(by_kind, graph.relations.directed),
    )
    smaller.matrix_rows = ()  # no matrix has its rows any more
    return smaller
