"""A guess at the links, the time, the id and the label of a table, from its first rows."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
import pyarrow.compute as pc

from cutwise.arrays import Floats
from cutwise.errors import InvalidInput
from cutwise.limits import DEFAULT_LIMITS, Limits
from cutwise.options import RecordOptions
from cutwise.readers.records.table import first_rows
from cutwise.readers.tables.edge_columns import names_ends
from cutwise.schema import RECORD, Field, RecordLayout
from cutwise.schema.cells import MOST, Reading, matching, sampled, share, trimmed, without
from cutwise.schema.kinds import WHOLE, guess_kind
from cutwise.schema.names import CODE_NAME, LABELS, ROW_NUMBERS, TIMES, akin, plain
from cutwise.schema.numbers import floats
from cutwise.schema.times import read_times

_ROWS = 50_000
_MOST_CLASSES = 12
_ENTITY = re.compile(
    r"(?:account|acct|addr(?:ess)?|author|business|buyer|card|client|company|cookie|customer|"
    r"device|domain|driver|e_?mail|fingerprint|host|iban|item|member|merchant|page|payee|payer|"
    r"phone|product|receiver|recipient|seller|sender|session|shop|store|terminal|user|vendor|"
    r"wallet|(?<![a-z])(?:ip|cc))_?(?:\d|no|num|number|name|hash|key)?$"
)
_LABEL = re.compile("fraud|chargeback|spam|abus|launder|malicious|label|outcome|verdict")
_LABEL_TIME = re.compile(f"{_LABEL.pattern}|report|resol|confirm|decid|disput")


@dataclass(frozen=True)
class Suggestion:
    """`positive` is the label's rarest class, and `dated` whether the times are dates."""

    layout: RecordLayout
    positive: str | None
    dated: bool


def suggest_layout(
    table: Any,
    *,
    filename: str | None = None,
    limits: Limits = DEFAULT_LIMITS,
    **options: Unpack[RecordOptions],
) -> Suggestion | None:
    """What `read_records` might be told about a table, or None if it seems to hold no records.

    Records have a time and a link, and a label or more columns than a list of edges has. `table`
    is anything that `read_record_table` takes, and only its first 50,000 rows count.
    """
    head = first_rows(table, _ROWS, filename, limits, options)
    columns = {
        name: without(trimmed(cells))
        for name, cells in head.items()
        if not ROW_NUMBERS.fullmatch(plain(name))
    }
    columns = {name: cells for name, cells in columns.items() if cells.null_count < len(cells)}
    width, of_edges = len(columns), names_ends(list(columns), {})
    times = {name: each for name in list(columns) if (each := _times(name, columns[name]))}
    if not (time := _record_time(times)):
        return None
    columns = {name: cells for name, cells in columns.items() if name not in times}
    label = _label(columns)
    classes = pc.value_counts(columns.pop(label).drop_null()).to_pylist() if label else []
    id = next((name for name, cells in columns.items() if _is_id(name, cells)), None)
    links = {name: each for name, each in columns.items() if name != id and _is_link(name, each)}
    wide = width >= 5
    if not links or not ((label and wide) if of_edges else (label or wide or len(links) > 2)):
        return None
    later = [name for name in times if name != time and _LABEL_TIME.search(name.lower())]
    layout = RecordLayout(_kinds(links), time, id, label, later[0] if label and later else None)
    positive = min(classes, key=lambda each: each["counts"])["values"] if classes else None
    return Suggestion(layout, positive, times[time][1])


def _times(name: str, cells: Any) -> tuple[Floats, bool] | None:
    """A column's times and whether they are dates, if its cells or its name say so."""
    kind = guess_kind(sampled(cells.drop_null(), 200), name)
    named = plain(name) in TIMES or re.search(r"(?i:time|stamp|date|[\W_](?:at|ts))$|DT$", name)
    if kind == "date" or (named and kind == "number"):
        for order in (None, "dmy", "mdy"):  # the real reading asks which it is
            with suppress(InvalidInput):
                reading = Reading(name, str, Field(dates=order), [])
                return read_times(cells, reading), reading.field.kind == "date"
    return None


def _record_time(times: dict[str, tuple[Floats, bool]]) -> str | None:
    """Beside it, a table may have the time of a label, of a birth or of a sign-up."""

    def merit(name: str) -> tuple[Any, ...]:
        values, dated = times[name]
        complete = bool(np.isfinite(values).mean() >= MOST)
        own = not _LABEL_TIME.search(name.lower())
        return complete, own, dated, plain(name) in TIMES, np.nanmedian(values)

    return max(times, key=merit, default=None)


def _label(columns: dict[str, Any]) -> str | None:
    few = [n for n, cells in columns.items() if pc.count_distinct(cells).as_py() <= _MOST_CLASSES]
    found = [name for name in few if plain(name) in LABELS[:3]]
    found += [name for name in few if _LABEL.search(name.lower()) or plain(name) in ("target", "y")]
    return found[0] if found else None


def _is_id(name: str, cells: Any) -> bool:
    if cells.null_count or _ENTITY.search(re.sub(r"[\W_]*id$", "", name.lower())):
        return False
    distinct = pc.count_distinct(cells).as_py()
    if CODE_NAME.search(name):
        return bool(distinct >= 0.99 * len(cells))  # an export may repeat a few rows
    return distinct == len(cells) and guess_kind(cells, name) == "category"


def _is_link(name: str, cells: Any) -> bool:
    """Entities are many and recur. The values of a category are few, and a quantity's bunch up."""
    cells = cells.drop_null()
    distinct, kind = pc.count_distinct(cells).as_py(), guess_kind(cells, name)
    whole = kind == "number" and share(matching(cells, WHOLE)) == 1
    if _ENTITY.search(re.sub(r"\W", "_", name.lower())) or CODE_NAME.search(name):
        return (whole or kind in ("category", "text")) and distinct > min(10, len(cells) / 10)
    if not max(10, len(cells) ** 0.5) < distinct < len(cells):
        return False
    if not whole:
        return kind == "category"
    # Numbers that were handed out one after another fill their range evenly.
    numbers = floats(pc.replace_substring(cells, ",", "."))
    low, first, third, high = np.quantile(numbers, [0, 0.25, 0.75, 1])
    return bool(2 * distinct > high - low and 0.4 < (third - first) / (high - low) < 0.6)


def _kinds(links: dict[str, Any]) -> dict[str, str]:
    """Columns that hold the same entities share a kind. Small numbers meet by chance."""
    kinds = {name: "entity" if name == RECORD else name for name in links}
    distinct = {name: cells.drop_null().unique() for name, cells in links.items()}
    for place, (name, own) in enumerate(distinct.items()):
        for other in list(distinct)[:place]:
            shared = share(pc.is_in(own, distinct[other]))
            numbered = share(matching(own, r"^\d{1,7}(?:\.0)?$")) > 0.5
            if shared > 0.1 and (akin(name, other) or not numbered):
                if kinds[other] == other:
                    kinds[other] = f"party{len(set(kinds.values()) - set(links)) or ''}"
                kinds[name] = kinds[other]
                break
    return kinds
