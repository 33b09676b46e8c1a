"""The options for reading a file, each declared once, here.

They are the keywords of `read_graph` and `read_labels`, the fields of the upload forms and the
flags of the command line. This module imports nothing heavy, so that `--help` comes at once.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeAlias, TypedDict, get_args, get_type_hints

Duplicates: TypeAlias = Literal["auto", "sum", "mean"]
Kind: TypeAlias = Literal["number", "flag", "date", "category", "text", "tags", "vector"]
KINDS = get_args(Kind)

TABLES = ("csv", "tsv", "edgelist", "parquet")
LAYOUTS = ("matrix", "adjlist", "sif", "tgf")  # rows of cells that are not one edge each
FORMATS = (*TABLES, *LAYOUTS, "graphml", "gml", "gexf", "pajek", "mtx", "json")


class _ForEveryFile(TypedDict, total=False):
    header: Annotated[bool | None, "Whether a table's first row names its columns."]
    skip: Annotated[int | None, "How many lines stand above the table."]
    sheet: Annotated[str | None, "The sheet of a workbook, by its name."]
    unknown: Annotated[
        str | None,
        "The words for a missing value, such as NA,NULL; empty if no word is.",
    ]
    encoding: Annotated[str | None, "Of a text file; UTF-8 by default."]
    delimiter: Annotated[str | None, "comma, semicolon, tab, space or the character; else guessed."]
    comments: Annotated[
        bool | None, "Whether all lines that start with # or % are comments, or none; else guessed."
    ]


class GraphOptions(_ForEveryFile, total=False):
    """How to read a graph file. An option is its type, its help, and its default if not None."""

    format: Annotated[str | None, f"One of {', '.join(FORMATS)}; else guessed."]
    source: Annotated[str | None, "The column with one end of each edge: a name, or a number."]
    target: Annotated[str | None, "The column with the other end."]
    bipartite: Annotated[
        bool | None, "Whether the two ends are two kinds of node, each with ids of its own."
    ]
    weight: Annotated[str | None, "The weights' column or attribute; none gives every edge 1."]
    duplicates: Annotated[Duplicates, "What rows for one pair come to: auto, sum or mean.", "auto"]
    node: Annotated[str | None, "The node attribute that gives the ids; id keeps the file's own."]
    decimal: Annotated[str | None, "The decimal mark of the weights: point or comma."]
    directed: Annotated[bool | None, "Whether the learner tells incoming from outgoing edges."]
    relation: Annotated[str | None, "The column or attribute with the kind of each edge."]
    node_attributes: Annotated[
        bool | None, "Whether the graph file's own node attributes are evidence."
    ]


class RecordOptions(_ForEveryFile, total=False):
    """How to read a table of records."""

    kinds: Annotated[
        str | Mapping[str, str] | None,
        f"Such as zip=category, notes=skip. A kind is {', '.join(KINDS)} or skip; else guessed.",
    ]
    decimal: Annotated[str | None, "The decimal mark of the attributes: point or comma."]
    dates: Annotated[str | None, "The order in a date such as 01/02/24: dmy, mdy or ymd."]


class AttributeOptions(RecordOptions, total=False):
    """How to read a table of attributes. Beside a graph's options, each begins with attributes_."""

    node: Annotated[str | None, "The attribute table's column of ids: a name, or a number from 1."]


class TimeOptions(TypedDict, total=False):
    """How to read the times of an edge table's rows."""

    time: Annotated[str | None, "The column with each edge's time, which the graph then keeps."]
    dates: Annotated[str | None, "The order in a date such as 01/02/24: dmy, mdy or ymd."]


class LabelOptions(_ForEveryFile, total=False):
    """How to read a table of labels."""

    node: Annotated[str | None, "The label table's column of ids: a name, or a number from 1."]
    label: Annotated[str | None, "The label table's column of classes."]


@dataclass(frozen=True)
class Option:
    """One declaration, taken apart for a front end."""

    type: Any
    help: str
    default: str | None = None

    @property
    def is_switch(self) -> bool:
        return bool in get_args(self.type)


def _declared(options: type) -> dict[str, Option]:
    hints = get_type_hints(options, include_extras=True)
    return {name: Option(*get_args(hint)) for name, hint in hints.items()}


GRAPH_OPTIONS = _declared(GraphOptions)
TIME_OPTIONS = _declared(TimeOptions)
LABEL_OPTIONS = _declared(LabelOptions)
ATTRIBUTE_OPTIONS = _declared(AttributeOptions)
RECORD_OPTIONS = _declared(RecordOptions)
ATTRIBUTE_PREFIX = "attributes_"
# As they are called beside the options of a graph.
PREFIXED_OPTIONS = {ATTRIBUTE_PREFIX + name: each for name, each in ATTRIBUTE_OPTIONS.items()}
