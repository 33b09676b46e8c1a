"""The kinds of value that requests are made of."""

from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PlainValidator,
    WithJsonSchema,
    WrapValidator,
    model_validator,
)

from cutwise.values import as_class, as_text
from cutwise_service.http.problems import unknown_name
from cutwise_service.runtime.long_lists import LongList

T = TypeVar("T")

_NAME = {"anyOf": [{"type": "string", "minLength": 1}, {"type": "integer"}]}


def _row(*cells: Any, optional: int = 0) -> WithJsonSchema:
    size = {"minItems": len(cells) - optional, "maxItems": len(cells)}
    return WithJsonSchema({"type": "array", "prefixItems": list(cells), **size})


Name = Annotated[str, PlainValidator(lambda value: as_text(value, "It")), WithJsonSchema(_NAME)]
_CLASS = {"anyOf": [*_NAME["anyOf"], {"type": "boolean"}]}
ClassName = Annotated[str, PlainValidator(as_class), WithJsonSchema(_CLASS)]
Count = Annotated[int, Field(ge=1)]
_TIME = [{"type": "string"}, {"type": "number"}, {"type": "null"}]
Time = Annotated[Any, WithJsonSchema({"anyOf": _TIME})]
Times = Annotated[
    Any, WithJsonSchema({"anyOf": [*_TIME, {"type": "array", "items": {"anyOf": _TIME}}]})
]

# The items of long lists are checked by the library, which does so in a worker thread.
ListedName = Annotated[Any, WithJsonSchema(_NAME)]
EdgeRow = Annotated[Any, _row(_NAME, _NAME, {"type": "number"}, _NAME, optional=2)]
LabelRow = Annotated[Any, _row(_NAME, _CLASS)]
PairRow = Annotated[Any, _row(_NAME, _NAME)]
# In a large body, such a list is a `LongList`: it has a length, and can be gone through.
Long = Annotated[
    list[T], WrapValidator(lambda value, check: value if type(value) is LongList else check(value))
]


class Closed(BaseModel):
    """Takes no field but its own."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)

    @model_validator(mode="before")
    @classmethod
    def _only_known_fields(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            raise ValueError("The body must be a JSON object.")
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for name in given:
            if name not in known:
                raise ValueError(unknown_name("field", name, known))
        return given


class Body(Closed):
    """A JSON body, in which "1" is no number and 1 is not true."""

    model_config = ConfigDict(strict=True)

    LONG: ClassVar[dict[str, str]] = {}
    """Its `Long` fields, each with the limit on its length."""


def example(**fields: Any) -> ConfigDict:
    """The body that /docs offers."""
    return ConfigDict(json_schema_extra={"examples": [fields]})
