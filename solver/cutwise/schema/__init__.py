"""What a column's cells mean, wherever they enter. See docs/reference/files.md."""

from cutwise.schema.columns import Column, Value
from cutwise.schema.durations import Duration
from cutwise.schema.fields import KIND, NUMBER, RECORD, Field, RecordLayout, Schema, Update

__all__ = [
    "KIND",
    "NUMBER",
    "RECORD",
    "Column",
    "Duration",
    "Field",
    "RecordLayout",
    "Schema",
    "Update",
    "Value",
]
