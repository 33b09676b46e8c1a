"""The multipart forms of uploads."""

from collections import ChainMap
from collections.abc import Mapping
from typing import Any

from fastapi import UploadFile
from pydantic import Field, create_model, model_validator

from cutwise import InvalidInput
from cutwise.options import GRAPH_OPTIONS, LABEL_OPTIONS, PREFIXED_OPTIONS, TIME_OPTIONS, Option
from cutwise_service.http.schemas.fields import Closed
from cutwise_service.runtime.jobs import Upload


class _Upload(Closed):
    file: UploadFile

    @model_validator(mode="before")
    @classmethod
    def _blank_is_left_out(cls, given: Any) -> Any:
        """That is how a browser sends a field that was not filled in."""
        if not isinstance(given, dict):
            return given
        return {k: v for k, v in given.items() if v != "" or k not in cls.model_fields}

    def _options(self, declared: Mapping[str, Option]) -> dict[str, Any]:
        return {"filename": self.file.filename, **self.model_dump(include=set(declared))}


def _form(*kinds: Mapping[str, Option]) -> Any:
    """An upload with a field for each option of these kinds of file."""
    fields: dict[str, Any] = {}
    for name, option in ChainMap(*map(dict, kinds)).items():
        helps = dict.fromkeys(kind[name].help for kind in kinds if name in kind)
        kind = str | None if name.endswith("kinds") else option.type  # a form holds no mapping
        fields[name] = (kind, Field(option.default, description=" Or: ".join(helps)))
    return create_model("Upload", __base__=_Upload, **fields)


class GraphUpload(_form(GRAPH_OPTIONS, TIME_OPTIONS, PREFIXED_OPTIONS)):  # type: ignore[misc]
    name: str | None = None
    """By default the file's."""
    attributes: UploadFile | None = None
    """A table with a row for each node."""

    def upload(self) -> Upload:
        options = self._options(GRAPH_OPTIONS | TIME_OPTIONS | PREFIXED_OPTIONS)
        table = self.attributes
        if table is None or not (table.filename or table.size):  # a browser's blank file field
            return Upload(self.file.file, options)
        options["attributes_filename"] = table.filename
        return Upload(self.file.file, options, attributes=table.file)


class LabelFile(_form(LABEL_OPTIONS, GRAPH_OPTIONS)):  # type: ignore[misc]
    attribute: str | None = None
    """Read the file as a graph, and take the labels from this attribute of its nodes."""
    seed: int = Field(0, ge=0)
    """Shuffles the labels that come from `attribute`."""

    def upload(self) -> Upload:
        if self.attribute is None:
            self._refuse_all_but(LABEL_OPTIONS, "a graph file: give `attribute` too")
            return Upload(self.file.file, self._options(LABEL_OPTIONS))
        self._refuse_all_but(GRAPH_OPTIONS, "a label table: leave out either it or `attribute`")
        options = self._options(GRAPH_OPTIONS) | {"node_attributes": None}
        return Upload(self.file.file, options, self.attribute, self.seed)

    def _refuse_all_but(self, taken: Mapping[str, Option], use: str) -> None:
        for name, option in (GRAPH_OPTIONS | LABEL_OPTIONS).items():
            if name not in taken and option.default is None and getattr(self, name) is not None:
                raise InvalidInput(f"`{name}` is for {use}.", name)


class LabelUpload(LabelFile):
    replace: bool = False
    """Correct the labels of nodes that have another."""
    reviewer: str | None = None
    """Whose labels they are. With a named key it is that name, and can be left out."""
    force: bool = False
    """Label nodes even if another reviewer holds them."""


class SessionUpload(_Upload):
    name: str | None = None
    """By default the one in the file."""
