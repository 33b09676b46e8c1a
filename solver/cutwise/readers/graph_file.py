"""A graph as read from a file, with the attributes of its nodes."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from cutwise.errors import InvalidInput
from cutwise.graph import Graph
from cutwise.limits import Limits
from cutwise.readers.directions import check_directions, direction_notes
from cutwise.readers.labels import Labels, collect_labels
from cutwise.readers.network import Contents, find_attribute
from cutwise.readers.options import Options
from cutwise.values import as_count, as_text, shown

_DAMAGED_ID = re.compile(r"\\N|#N/A|#REF!|[0-9](?:[.,][0-9]+)?E\+[0-9]{2}")


@dataclass(frozen=True)
class GraphFile:
    """`attributes` maps the name of a node attribute to its values by node id."""

    graph: Graph
    attributes: dict[str, dict[str, str]] = field(default_factory=dict, repr=False)

    @classmethod
    def build(cls, contents: Contents, options: Options, limits: Limits) -> "GraphFile":
        ids = contents.rows.ids
        notes = [*contents.notes, *_look_alikes(ids), *_damaged(ids)]
        attributes = {
            name: {ids[number]: value for number, value in values.items()}
            for name, values in contents.attributes.items()
        }
        rows = replace(contents.rows, directed=bool(options.get("directed")))
        if rows.directed:
            check_directions(rows)
        elif options.get("directed") is None:
            notes += direction_notes(rows, contents.one_way)
        graph = Graph.from_rows(rows, options.get("duplicates", "auto"), notes, limits)
        return cls(graph, attributes)

    def labels(self, attribute: str, seed: int) -> Labels:
        """The values of a node attribute as labels, in an order drawn from the seed."""
        if not self.attributes:
            raise InvalidInput(
                f"The file has no node attributes, so none called {shown(attribute)}. "
                "Give the labels in a table of their own."
            )
        wanted = as_text(attribute, "An attribute")
        name = find_attribute(wanted, list(self.attributes), "node", "Choose", "attribute")
        values = self.attributes[name]
        rows = ((node, values.get(node, "").strip(), 0) for node in self.graph.nodes)
        labels = collect_labels(rows, self.graph, column=name)
        order = np.random.default_rng(as_count(seed, "The seed")).permutation(len(labels.rows))
        return replace(labels, rows=[labels.rows[place] for place in order])


def _look_alikes(ids: Sequence[str]) -> list[str]:
    """A note if two ids seem meant as one, such as 7 and 7.0, or Ann and ANN."""
    others: dict[str, str] = {}  # from a simplest spelling to an id that is spelled otherwise
    twins = []
    for node in ids:
        simple = unicodedata.normalize("NFKC", node).casefold().removesuffix(".0").strip(" .")
        if simple != node and others.setdefault(simple, node) != node:
            twins = [others[simple], node]
            break
    twins = twins or next(([node, others[node]] for node in ids if node in others), [])
    if not twins:
        return []
    one, other = (ascii(node[:80]) for node in sorted(twins))
    return [f"Ids are kept exactly, so {one} and {other} are two nodes."]


def _damaged(ids: Sequence[str]) -> list[str]:
    """A note on a database's mark for null, or on a long number that a spreadsheet has rounded."""
    for node in filter(_DAMAGED_ID.fullmatch, ids):
        return [f"Took {node} as a node, though it looks like a missing or a rounded id."]
    return []
