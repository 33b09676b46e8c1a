"""The multipart forms of uploads, and the reading of their files."""

from collections import ChainMap
from collections.abc import Mapping
from typing import Any

from fastapi import UploadFile
from pydantic import Field, create_model, model_validator

from cutwise import Graph, InvalidInput
from cutwise.limits import Limits
from cutwise.options import GRAPH_OPTIONS, LABEL_OPTIONS, Option
from cutwise.readers import GraphFile, Labels, read_graph, read_labels
from cutwise.values import counted
from cutwise_service.http.schemas.fields import Closed


class _Upload(Closed):
    file: UploadFile

    @model_validator(mode="before")
    @classmethod
    def _blank_is_left_out(cls, given: Any) -> Any:
        """That is how a browser sends a field that was not filled in."""
        if not isinstance(given, dict):
            return given
        return {k: v for k, v in given.items() if v != "" or k not in cls.model_fields}

    def read_graph(self, limits: Limits) -> GraphFile:
        options = self.model_dump(include=set(GRAPH_OPTIONS))
        return read_graph(self.file.file, filename=self.file.filename, limits=limits, **options)


def _form(*kinds: Mapping[str, Option]) -> Any:
    """An upload with a field for each option of these kinds of file."""
    fields: dict[str, Any] = {}
    for name, option in ChainMap(*map(dict, kinds)).items():
        helps = dict.fromkeys(kind[name].help for kind in kinds if name in kind)
        fields[name] = (option.type, Field(option.default, description=" Or: ".join(helps)))
    return create_model("Upload", __base__=_Upload, **fields)


class GraphUpload(_form(GRAPH_OPTIONS)):  # type: ignore[misc]
    name: str | None = None
    """By default the file's."""


class LabelFile(_form(LABEL_OPTIONS, GRAPH_OPTIONS)):  # type: ignore[misc]
    attribute: str | None = None
    """Read the file as a graph, and take the labels from this attribute of its nodes."""
    seed: int = Field(0, ge=0)
    """Shuffles the labels that come from `attribute`."""

    def read_labels(self, graph: Graph, limits: Limits) -> Labels:
        if self.attribute is not None:
            self._refuse_all_but(GRAPH_OPTIONS, "a label table: leave out either it or `attribute`")
            return _within(graph, self.read_graph(limits).labels(self.attribute, self.seed))
        self._refuse_all_but(LABEL_OPTIONS, "a graph file: give `attribute` too")
        options = self.model_dump(include=set(LABEL_OPTIONS))
        return read_labels(
            self.file.file, graph, filename=self.file.filename, limits=limits, **options
        )

    def _refuse_all_but(self, taken: Mapping[str, Option], use: str) -> None:
        for name, option in (GRAPH_OPTIONS | LABEL_OPTIONS).items():
            if name not in taken and option.default is None and getattr(self, name) is not None:
                raise InvalidInput(f"`{name}` is for {use}.", name)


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
