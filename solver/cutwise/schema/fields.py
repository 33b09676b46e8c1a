"""How a graph's columns are read. This is a stored format, in graphs and in events.

A default is what a graph without a schema meant. A schema holds notation, and no node's values.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import msgspec
from msgspec.structs import replace

from cutwise.options import Kind
from cutwise.schema.columns import Column, Value

KIND, RECORD, NUMBER = "kind", "record", "record number"
_RENAMED = {name: f"{name} (column)" for name in (KIND, NUMBER)}
_COLUMNS = {attribute: column for column, attribute in _RENAMED.items()}


class Field(msgspec.Struct, frozen=True, omit_defaults=True):
    """How one column is read: what the options said, and what its cells have shown so far."""

    kind: Kind | None = None
    declared: bool = False  # by `kinds` or by the source's type, so that the kind never changes
    tentative: bool = False  # guessed from so few values that later ones may change it
    written: bool = False  # whether its cells came as text
    unknown: tuple[str, ...] = ()
    decimal: Literal[".", ","] | None = None
    points_may_group: bool = False  # whether 1.250 is as doubtful as 1,250 is everywhere
    dates: Literal["dmy", "mdy", "ymd"] | None = None
    unit: str = ""  # the currency or the percent sign of a number
    words: tuple[str, str] | None = None  # for false and true, if a flag came as words
    separators: str = "|;, "  # those that may part tags
    keeps_na: bool = False  # whether NA is a value, as it is among codes such as DE
    whole: bool = False  # whether a category holds whole numbers, so that 7.0 is 7


class RecordLayout(msgspec.Struct, frozen=True, omit_defaults=True):
    """Which columns of a table of records became what in its graph.

    Each record is a node, with an edge to each entity that it names. That edge's kind is the
    link's column. The attribute KIND is RECORD for a record, and else the entity's kind. A record's
    attribute NUMBER counts the rows from 0, in the order in which they were given.
    """

    links: dict[str, str]  # from a column to the kind of entity that it names
    time: str  # the attribute that holds the column of times: a date or a number
    id: str | None = None
    label: str | None = None  # this column and the next are never attributes
    label_time: str | None = None

    @staticmethod
    def attribute(column: str) -> str:
        """The attribute that holds a column of the table."""
        return _RENAMED.get(column, column)

    @staticmethod
    def column(attribute: str) -> str:
        """The column of the table that an attribute holds."""
        return _COLUMNS.get(attribute, attribute)


class Schema(msgspec.Struct, frozen=True, omit_defaults=True):
    """`fields` are the attributes, and `left_out` says why other columns are no evidence."""

    fields: dict[str, Field] = {}
    left_out: dict[str, str] = {}
    default: Field = Field()  # the table's options, for a column that comes later
    time: Field = Field()  # of the edges' times, whose kind is date or number
    unknown_ends: str | None = None  # the option `unknown` of the edges
    records: RecordLayout | None = None  # if the graph came from a table of records

    def describing(self, columns: Mapping[str, Column]) -> "Schema":
        """With a field of the right kind for each of these columns, and for no other."""
        fields = {}
        for name, column in columns.items():
            field = self.fields.get(name, Field(tentative=column.kind == "flag"))
            fields[name] = replace(field, kind=column.kind)
        left_out = {name: why for name, why in self.left_out.items() if name not in columns}
        return replace(self, fields=fields, left_out=left_out)

    def with_fields(self, fields: Mapping[str, Field]) -> "Schema":
        return replace(self, fields={**self.fields, **fields})

    def leaving_out(self, reasons: Mapping[str, str]) -> "Schema":
        return replace(self, left_out={**self.left_out, **reasons})


@dataclass(frozen=True)
class Update:
    """`columns` has the kind and the width of each that is new or changes its kind.

    `values` are by node and name. `again` has those of other nodes that such a change alters.
    """

    values: dict[str, dict[str, Value]] = field(default_factory=dict)
    again: dict[str, dict[str, Value]] = field(default_factory=dict)
    columns: dict[str, tuple[str, int]] = field(default_factory=dict)
    fields: dict[str, Field] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def every_value(self) -> dict[str, dict[str, Value]]:
        given = {node: self.again.get(node, {}) | row for node, row in self.values.items() if row}
        return self.again | given
