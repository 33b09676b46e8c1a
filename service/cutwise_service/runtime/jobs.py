"""Making graphs and reading labels. A child process imports this, so it imports little."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, BinaryIO

from cutwise import InvalidInput, readers
from cutwise.graph import Duplicates, Graph, dump_graph, graph_facts, load_graph, map_file
from cutwise.limits import Limits
from cutwise.readers import (
    GraphFile,
    Labels,
    Records,
    TablePreview,
    add_attributes,
    preview_table,
    read_graph,
    read_labels,
    read_records,
)
from cutwise.values import counted
from cutwise_service.runtime.long_lists import LongList
from cutwise_service.store.packing import is_large, write_scratch

Stored = bytes | BinaryIO  # a graph's data, or the file that it is mapped from


@dataclass(frozen=True)
class Upload:
    """A file, and the options for reading it. With `attribute`, its labels are a graph file's.

    `attributes` is a second file, with the graph's table of attributes.
    """

    file: BinaryIO
    options: dict[str, Any]
    attribute: str | None = None
    seed: int = 0
    attributes: BinaryIO | None = None

    @property
    def files(self) -> list[BinaryIO]:
        return [self.file] if self.attributes is None else [self.file, self.attributes]

    def read(self, limits: Limits, old: Graph | None = None) -> GraphFile:
        return read_graph(self.file, limits=limits, attributes=self.attributes, **self.options)

    def labels(self, limits: Limits, graph: Graph) -> Labels:
        if self.attribute is None:
            return read_labels(self.file, graph, limits=limits, **self.options)
        return _within(graph, self.read(limits).labels(self.attribute, self.seed))


@dataclass(frozen=True)
class Listing:
    """The lists of a JSON body. `attributes` maps a node to its values."""

    edges: Iterable[Any]
    nodes: Iterable[Any]
    duplicates: Duplicates
    attributes: dict[str, dict[str, Any]] | None = None
    kinds: dict[str, str] | None = None
    directed: bool = False

    @property
    def files(self) -> list[BinaryIO]:
        """Where the lists are, if they are long."""
        return [each.file for each in (self.edges, self.nodes) if isinstance(each, LongList)][:1]

    def read(self, limits: Limits, old: Graph | None) -> GraphFile:
        lists = (self.edges, self.nodes, self.duplicates, limits)
        if old is not None:
            return GraphFile(readers.Graph.of(old.extend(*lists, attributes=self.attributes)))
        graph = readers.Graph.from_edges(*lists, directed=self.directed)
        options = {"kinds": self.kinds} if self.kinds else {}
        return GraphFile(add_attributes(graph, None, self.attributes or None, options, limits))


@dataclass(frozen=True)
class RecordFile:
    """A table of records, and the arguments of `read_records`."""

    file: BinaryIO
    options: dict[str, Any]

    @property
    def files(self) -> list[BinaryIO]:
        return [self.file]

    def read(self, limits: Limits, old: Graph | None = None) -> Records:
        return read_records(self.file, limits=limits, **self.options)

    def preview(self, limits: Limits) -> TablePreview:
        """For a file whose `options` name no columns yet."""
        return preview_table(self.file, limits=limits, **self.options)


Source = Upload | Listing | RecordFile


@dataclass(frozen=True)
class Packed:
    """A graph in its stored form, its summary but for the name, and what else its file showed.

    There is no `data` if the graph is large, and was written to a file.
    """

    data: bytes
    facts: dict[str, Any]
    shown: dict[str, Any]


def shown_by(read: GraphFile | Records) -> dict[str, Any]:
    if isinstance(read, Records):
        return {"nodes": read.nodes, "labels": read.labels, "times": read.label_times}
    return {"first_edges": read.first_edges, "file_attributes": tuple(read.attributes)}


def packed_graph(
    source: Source, limits: Limits, old: Stored | None, mapped_bytes: int, file: BinaryIO
) -> Packed:
    read = source.read(limits, _loaded(old) if old else None)
    if large := is_large(read.graph, mapped_bytes):
        write_scratch(read.graph, file)
    return Packed(b"" if large else dump_graph(read.graph), graph_facts(read.graph), shown_by(read))


def labels_for(source: Upload, limits: Limits, graph: Stored, most: int) -> Labels | int:
    """The labels, or only their number if there are more than `most`."""
    labels = source.labels(limits, _loaded(graph))
    return labels if len(labels.rows) <= most else len(labels.rows)


def _loaded(graph: Stored) -> Graph:
    return load_graph(graph if isinstance(graph, bytes) else map_file(graph), "")


def _within(graph: Graph, labels: Labels) -> Labels:
    """The file's graph need not be the stored one."""
    rows = [row for row in labels.rows if row[0] in graph]
    replace(labels, rows=rows).check_withheld(graph)
    if not (outside := len(labels.rows) - len(rows)):
        return labels
    if not rows:
        raise InvalidInput("None of the file's labelled nodes is in the graph. Check the file.")
    note = f"Left out {counted(outside, 'label')} of nodes that are not in the graph."
    classes = tuple(sorted({label for _, label in rows}))
    return Labels(rows, classes, (*labels.notes, note), labels.outside + outside, labels.unknown)
