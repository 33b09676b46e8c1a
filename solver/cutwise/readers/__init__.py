"""From files to graphs, attributes, labels and records. See docs/reference/files.md."""

from cutwise.readers.attributes import read_attributes
from cutwise.readers.attributes.beside import add_attributes
from cutwise.readers.edge_index import edge_index_graph
from cutwise.readers.graph import Graph
from cutwise.readers.graph_file import GraphFile, read_graph
from cutwise.readers.labels import Labels, match_class
from cutwise.readers.records.history import Records, read_records
from cutwise.readers.records.later import RecordRows, later_records
from cutwise.readers.records.preview import ColumnPreview, TablePreview, preview_table
from cutwise.readers.records.suggestion import Suggestion, suggest_layout
from cutwise.readers.records.table import RecordTable, read_record_table
from cutwise.readers.stream import Stream, read_stream
from cutwise.readers.tables.label_table import read_labels

__all__ = [
    "ColumnPreview",
    "Graph",
    "GraphFile",
    "Labels",
    "RecordRows",
    "RecordTable",
    "Records",
    "Stream",
    "Suggestion",
    "TablePreview",
    "add_attributes",
    "edge_index_graph",
    "later_records",
    "match_class",
    "preview_table",
    "read_attributes",
    "read_graph",
    "read_labels",
    "read_record_table",
    "read_records",
    "read_stream",
    "suggest_layout",
]
