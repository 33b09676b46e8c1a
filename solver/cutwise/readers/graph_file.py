"""A graph as read from a file, with the attributes of its nodes."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from cutwise.errors import InvalidInput
from cutwise.readers.graph import Graph
from cutwise.readers.labels import Labels, collect_labels
from cutwise.readers.loading import load
from cutwise.readers.source import File
from cutwise.schema.names import find_attribute
from cutwise.values import as_count, as_text, shown


@dataclass(frozen=True)
class GraphFile:
    """`attributes` maps the name of a node attribute to its values by node id.

    `first_edges` are the first few as they were read: source, target and weight. `unknown` is the
    option of that name, which also holds for labels from an attribute.
    """

    graph: Graph
    attributes: dict[str, dict[str, str]] = field(default_factory=dict, repr=False)
    first_edges: tuple[tuple[str, str, float], ...] = ()
    unknown: str | None = None

    def labels(self, attribute: str, seed: int) -> Labels:
        """The values of a node attribute as labels, in an order drawn from the seed."""
        if not self.attributes:
            raise InvalidInput(
                f"The file has no node attributes, so none called {shown(attribute)}. "
                "Give the labels in a table of their own."
            )
        wanted = as_text(attribute, "An attribute")
        name = find_attribute(wanted, self.attributes, "node", "Choose", "attribute")
        values = self.attributes[name]
        rows = ((node, values.get(node, "").strip(), 0) for node in self.graph.ids)
        labels = collect_labels(rows, self.graph, self.unknown, column=name)
        order = np.random.default_rng(as_count(seed, "The seed")).permutation(len(labels.rows))
        return replace(labels, rows=[labels.rows[place] for place in order])


def read_graph(file: File, **options: Any) -> GraphFile:
    """Read a graph from a file, a folder of parts or a binary stream, or raise `InvalidInput`.

    Args:
        filename: a hint of the format, for a file that has no path.
        limits: on the file and on the graph.
        progress: called with the name of a stage, how much of it is done, and its total.
        attributes: a table with a row for each node, as `read_attributes` takes it.
        options: see `cutwise.options.GraphOptions` and `TimeOptions`, and `AttributeOptions` for
            those that begin with attributes_.
    """
    graph, attributes, first_edges, _ = load(file, **options)
    return GraphFile(Graph.of(graph), attributes, first_edges, options.get("unknown"))
