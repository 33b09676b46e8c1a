"""The multipart forms of uploads, and the reading of their files."""

from typing import Any

from fastapi import UploadFile
from pydantic import Field, model_validator

from cutwise import Graph, InvalidInput
from cutwise.graph import Duplicates
from cutwise.limits import Limits
from cutwise.readers import FORMATS, GraphFile, Labels, read_graph, read_labels
from cutwise.values import counted
from cutwise_service.http.schemas.fields import Closed

_FOR_GRAPHS_ONLY = ("format", "source", "target", "weight", "decimal")
_FOR_LABEL_TABLES = {"header", "node", "label", "encoding", "delimiter", "comments"}


class _GraphOptions(Closed):
    file: UploadFile
    format: str | None = Field(None, description=f"One of {', '.join(FORMATS)}; else guessed.")
    header: bool | None = None
    """Whether a table's first row names its columns; else guessed."""
    source: str | None = None
    """The column with one end of each edge, by name or by number from 1."""
    target: str | None = None
    """The column with the other end."""
    weight: str | None = None
    """The column or attribute with the weights; `none` gives every edge 1."""
    duplicates: Duplicates = "auto"
    """What rows that name the same pair come to."""
    node: str | None = None
    """A label table's column of ids, or the attribute that gives a graph file's ids."""
    encoding: str | None = None
    """Of a text file; UTF-8 by default."""
    delimiter: str | None = None
    """`comma`, `semicolon`, `tab`, `space` or the character; else guessed."""
    decimal: str | None = None
    """The decimal mark of the weights: `point` or `comma`."""
    comments: bool | None = None
    """Whether all lines that start with # or % are comments, or none; else guessed."""

    @model_validator(mode="before")
    @classmethod
    def _blank_is_left_out(cls, given: Any) -> Any:
        """That is how a browser sends a field that was not filled in."""
        if not isinstance(given, dict):
            return given
        return {k: v for k, v in given.items() if v != "" or k not in cls.model_fields}

    def read_graph(self, limits: Limits) -> GraphFile:
        options = self.model_dump(include=set(_GraphOptions.model_fields) - {"file"})
        return read_graph(self.file.file, filename=self.file.filename, limits=limits, **options)


class GraphUpload(_GraphOptions):
    name: str | None = None
    """By default the file's."""


class LabelFile(_GraphOptions):
    label: str | None = None
    """A label table's column of classes."""
    attribute: str | None = None
    """Read the file as a graph, and take the labels from this attribute of its nodes."""
    seed: int = Field(0, ge=0)
    """Shuffles the labels that come from `attribute`."""

    def read_labels(self, graph: Graph, limits: Limits) -> Labels:
        if self.attribute is not None:
            self._refuse(("label",), "a label table: leave out either it or `attribute`")
            return _within(graph, self.read_graph(limits).labels(self.attribute, self.seed))
        self._refuse(_FOR_GRAPHS_ONLY, "a graph file: give `attribute` too")
        options = self.model_dump(include=_FOR_LABEL_TABLES)
        return read_labels(
            self.file.file, graph, filename=self.file.filename, limits=limits, **options
        )

    def _refuse(self, names: tuple[str, ...], use: str) -> None:
        for name in names:
            if getattr(self, name) is not None:
                raise InvalidInput(f"`{name}` is for {use}.")


class LabelUpload(LabelFile):
    replace: bool = False
    """Correct the labels of nodes that have another."""


def _within(graph: Graph, labels: Labels) -> Labels:
    """The file's graph need not be the stored one."""
    rows = [row for row in labels.rows if row[0] in graph]
    if not (outside := len(labels.rows) - len(rows)):
        return labels
    if not rows:
        raise InvalidInput("None of the file's labelled nodes is in the graph. Check the file.")
    note = f"Left out {counted(outside, 'label')} of nodes that are not in the graph."
    classes = tuple(sorted({label for _, label in rows}))
    return Labels(rows, classes, (*labels.notes, note), labels.outside + outside, labels.unknown)
