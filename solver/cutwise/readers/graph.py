"""The graph that users get, which also reads and writes files, frames and other libraries' graphs.

The readers build on `cutwise.graph.Graph`, which knows none of them. This subclass is above both.
"""

from collections.abc import Iterable, Sequence
from os import PathLike
from typing import Any, Self, cast

from cutwise import graph as plain
from cutwise.errors import InvalidInput
from cutwise.files import replacing
from cutwise.graph.display import html_table
from cutwise.graph.edges import networkx_edges
from cutwise.limits import DEFAULT_LIMITS, Limits
from cutwise.options import Duplicates
from cutwise.readers.attributes import read_attributes
from cutwise.readers.edge_index import edge_index_graph
from cutwise.readers.frames import is_rows, table_graph
from cutwise.readers.loading import load
from cutwise.readers.source import File
from cutwise.values import Frame, Name, shown

_EXAMPLES = 5


class Graph(plain.Graph):
    """An immutable graph with signed weights, and with any attributes, directions and kinds.

    Build one with `read`, `from_edges`, `from_networkx`, `from_scipy` or `from_edge_index`.
    """

    @classmethod
    def of(cls, graph: plain.Graph) -> Self:
        """The same graph, with its id and its memory, as one of this class."""
        if isinstance(graph, cls):
            return graph
        vars(same := cls.__new__(cls)).update(vars(graph))
        return same

    @classmethod
    def read(cls, path: File, **options: Any) -> Self:
        """From a file; the options are those of `cutwise.readers.read_graph`."""
        return cls.of(load(path, **options).graph)

    def save(self, path: str | PathLike[str]) -> None:
        """Write a file that `read` maps into memory, where all processes that read it share it."""
        with replacing(path) as file:
            plain.write_graph(self, file)

    @classmethod
    def from_edges(
        cls,
        edges: Iterable[Sequence[Any]] | Frame,
        nodes: Iterable[Name] = (),
        duplicates: Duplicates = "auto",
        limits: Limits = DEFAULT_LIMITS,
        *,
        directed: bool = False,
        **options: Any,
    ) -> Self:
        """From `(u, v)`, `(u, v, weight)` or `(u, v, weight, kind)` rows, or from a table.

        `nodes` may declare some that have no edge. A table's columns are found as in a file, and
        `options` such as `source`, `target`, `weight`, `relation` and `time` name them.
        """
        if not options and is_rows(edges):
            return super().from_edges(
                cast(Any, edges), nodes, duplicates, limits, directed=directed
            )
        options |= {"duplicates": duplicates, "directed": bool(directed) or None}
        return cls.of(table_graph(edges, nodes, limits, options))

    @classmethod
    def from_edge_index(cls, edge_index: Any, edge_weight: Any = None, **options: Any) -> Self:
        """From PyTorch Geometric's arrays or `Data`; see `cutwise.readers.edge_index_graph`."""
        return cls.of(edge_index_graph(edge_index, edge_weight, **options))

    @classmethod
    def from_networkx(
        cls,
        graph: Any,
        weight: str | None = "weight",
        duplicates: Duplicates = "auto",
        *,
        directed: bool = False,
        relation: str | None = None,
        node_attributes: bool = False,
    ) -> Self:
        """From any NetworkX graph. A node's id is `str(node)`."""
        owners: dict[str, Any] = {}
        for node in graph:
            if str(node) in owners:
                raise InvalidInput(
                    f"The nodes {shown(owners[str(node)])} and {shown(node)} are the same as text. "
                    "Rename one of them."
                )
            owners[str(node)] = node
        # An edge may hold 1.0 where the node is 1: they are one node to NetworkX.
        ids = {node: text for text, node in owners.items()}
        edges = networkx_edges(graph, weight, ids, directed, relation)
        built = cls.from_edges(edges, owners, duplicates, directed=directed)
        if any(node != str(row) for row, node in enumerate(owners)):
            built.matrix_rows = ()  # row 0 could be the first node, or the node 0
        if node_attributes:
            return built.with_attributes({ids[node]: data for node, data in graph.nodes(data=True)})
        return built

    def with_attributes(self, table: Any, **options: Any) -> Self:
        """A new graph with a table's columns; see `cutwise.readers.read_attributes`."""
        return read_attributes(table, self, **options)

    def _repr_html_(self) -> str:
        facts = {
            "nodes": len(self),
            "edges": self.edges,
            "components": self.components,
            "ids like": self.ids[:_EXAMPLES],
            "signed": self.signed,
            "directed": self.relations.directed,
        }
        more = {
            "relations": plain.describe_relations(self),
            "attributes": plain.describe_columns(self),
            "notes": dict(enumerate(self.notes, 1)),
        }
        return html_table("Graph", facts | {name: each for name, each in more.items() if each})
