"""The multipart forms of uploads."""

from collections import ChainMap
from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any

from fastapi import UploadFile
from pydantic import Field, Json, WithJsonSchema, create_model, model_validator

from cutwise import InvalidInput
from cutwise.options import (
    GRAPH_OPTIONS,
    LABEL_OPTIONS,
    PREFIXED_OPTIONS,
    RECORD_OPTIONS,
    TIME_OPTIONS,
    Option,
)
from cutwise_service.http.schemas.bodies import SessionSettings
from cutwise_service.http.schemas.fields import Closed
from cutwise_service.runtime.jobs import RecordFile, Upload

_JSON_TEXT = {"type": "string", "examples": ["{}"]}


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
    time: str | None = None
    """The column that says when each label became known."""
    dates: str | None = Field(None, description=TIME_OPTIONS["dates"].help)

    def upload(self) -> Upload:
        upload, timing = super().upload(), self.model_dump(include=set(TIME_OPTIONS))
        if self.attribute is None:
            return replace(upload, options=upload.options | timing)
        if any(timing.values()):
            raise InvalidInput("`time` and `dates` are for a label table.", "time", "dates")
        return upload


class TableUpload(_form(RECORD_OPTIONS)):  # type: ignore[misc]
    def upload(self) -> RecordFile:
        return RecordFile(self.file.file, self._options(RECORD_OPTIONS))


class RecordUpload(TableUpload):
    links: list[str] = Field(examples=[["card"]])
    """A column that names entities, such as `card` or `payer=account`. Send one field for each."""
    time: str = Field(examples=["time"])
    """The column with each row's time: a date, or a number."""
    id: str | None = None
    """The column with each row's id; else that is its number from 0."""
    label: str | None = None
    """The column with each row's class, which is empty if unknown."""
    label_time: str | None = None
    """The column that says when each label became known. With `label`, give this or `delay`."""
    delay: str | None = None
    """How long after its row each label became known, such as 7d."""
    settings: Annotated[Json[SessionSettings], WithJsonSchema(_JSON_TEXT)] | None = None
    """The session's settings as a JSON object, such as {"maturity": "30d"}."""

    def upload(self) -> RecordFile:
        columns = self.model_dump(include={"links", "time", "id", "label", "label_time", "delay"})
        return RecordFile(self.file.file, self._options(RECORD_OPTIONS) | columns)


class SessionUpload(_Upload):
    name: str | None = None
    """By default the one in the file."""
