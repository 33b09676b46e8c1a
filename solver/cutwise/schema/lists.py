"""Tags and vectors, from Arrow's lists or from lists that are written as text."""

import json
import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cutwise.arrays import Ints
from cutwise.schema.arrow import as_strings, is_list, is_text, plain_array
from cutwise.schema.cells import (
    MOST,
    Reading,
    matching,
    normalised,
    rewritten,
    share,
    without,
)
from cutwise.schema.fields import Field
from cutwise.schema.numbers import are_numbers, floats, parse_numbers
from cutwise.values import counted

# JSON, Python and NumPy; PostgreSQL; a tuple
_BRACKETS = r"(?s)^(?:\[.*\]|\{[^:]*\}|\([^()]*,[^()]*\))$"
_QUOTED = r"""^["']|, ?["']"""
_FLOAT = r"(?:[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)"
_FLOATS = rf"^{_FLOAT}(?:(?:[;| ]|, ?) *{_FLOAT}){{2,}}$"
# What Python prints around an array, and NumPy 2 around each of its items.
_WRAPPERS = (
    (r"(?s)^(?:array|tensor)\((\[.*\])(?:, *\w+=[^()]*)?\)$", r"\1"),
    (r"np\.\w+\(('[^']*'|[^()]*)\)", r"\1"),
)
_ITEM = re.compile(r""""((?:[^"\\]|\\.)*+)"|'((?:[^'\\]|\\.)*+)'|([^,\s][^,]*+)""", re.DOTALL)


def are_lists(text: Any) -> bool:
    """Whether cells are in brackets, or rows of floats, or a few words that recur between marks."""
    if share(matching(rewritten(text, *_WRAPPERS), _BRACKETS)) >= MOST:
        return True
    if share(pc.and_(matching(text, _FLOATS), matching(text, r"\d\.\d"))) >= MOST:
        return True
    if share(matching(text, "[|;,]")) < 0.1 or share(matching(text, "^http|[.?!] ")) > 0.1:
        return False
    if share(matching(text, ", ")) > MOST and share(matching(text, ",.*,")) < 0.1:  # Paris, France
        return False
    items = as_lists(text)[0].flatten()
    short = share(matching(items, r"^(?:\S+ ){3}")) < 0.05
    return short and pc.count_distinct(items).as_py() <= len(items) / 2


def as_lists(values: Any, separators: str = Field().separators) -> tuple[Any, str]:
    """Arrow's lists as they are, or else one for each cell; and the separators for later cells."""
    if is_list(values.type):
        return values, separators.strip() or separators
    if matching(inner := _inner(values), _QUOTED).true_count:
        rows = [None if cell is None else _quoted_items(cell) for cell in inner.to_pylist()]
        return pa.array(rows, pa.list_(pa.string())), separators.strip() or separators
    mark = next((mark for mark in separators if pc.match_substring(inner, mark).true_count), "")
    spaced = (mark or separators[-1:]) == " "
    lists = pc.utf8_split_whitespace(inner) if spaced else pc.split_pattern(inner, mark or "\0")
    return _refilled(lists, pc.utf8_trim_whitespace(lists.flatten())), mark or separators


def written_alike(text: Any, separators: str) -> list[Ints]:
    """The rows in groups, each of which `as_lists` parts as it would part their cells alone."""
    inner, groups = _inner(text), np.full(len(text), len(separators) + 1)
    shown = [matching(inner, _QUOTED), *(pc.match_substring(inner, mark) for mark in separators)]
    for group, cells in reversed(list(enumerate(shown))):
        groups[cells.fill_null(False).to_numpy(zero_copy_only=False)] = group
    return [np.flatnonzero(groups == group) for group in np.unique(groups)]


def are_vectors(lists: Any) -> bool:
    """Lists of whole numbers are tags, unless nearly all have one length."""
    items = plain_array(lists.slice(0, 10_000).flatten())
    if is_text(items.type):
        items = without(items)
        if share(are_numbers(items)) < MOST:
            return False
        if matching(items, "[.,eE]").true_count:
            return True
    elif not pa.types.is_integer(items.type):
        return not pa.types.is_temporal(items.type) and not pa.types.is_null(items.type)
    lengths = _lengths(lists)
    counts = np.bincount(lengths[lengths > 0], minlength=1)
    return bool(counts.argmax() > 1 and counts.max() >= MOST * counts.sum())


def as_tags(lists: Any) -> Any:
    tags = pc.utf8_trim_whitespace(as_strings(plain_array(lists.flatten())))
    return _refilled(lists, normalised(tags, "NFC"))


def as_vectors(lists: Any, reading: Reading) -> tuple[Any, Any]:
    """The vectors that are there, and their rows. An empty list is a missing value."""
    lengths = _lengths(lists)
    rows = np.flatnonzero(lengths)
    width = int(np.bincount(lengths[rows]).argmax()) if len(rows) else 1
    if len(wrong := rows[lengths[rows] != width]):
        raise reading.error(
            int(wrong[0]),
            f"the vector has {counted(int(lengths[wrong[0]]), 'number')}, but others have {width}. "
            "Give all one length, or make the column tags in `kinds`.",
            "kinds",
        )
    items = plain_array(lists.flatten())
    try:
        values = (
            items.to_numpy(zero_copy_only=False) if items.type == pa.float32() else floats(items)
        )
    except pa.ArrowInvalid:
        by_item = Reading(reading.name, lambda x: reading.place(int(rows[x // width])), Field(), [])
        values = parse_numbers(without(items), by_item)
    return checked_vectors(values.reshape(len(rows), width), reading.of_rows(rows)), rows


def checked_vectors(values: Any, reading: Reading) -> Any:
    """As float32, if each row is whole or missing altogether."""
    with np.errstate(over="ignore"):
        vectors = np.array(values, np.float32)
    gaps = np.isnan(vectors)
    for wrong, what in (
        (np.isinf(vectors).any(axis=1), "holds a number that is infinite or beyond 3e38"),
        (gaps.any(axis=1) & ~gaps.all(axis=1), "lacks some of its numbers"),
    ):
        reading.refuse(wrong, f"the vector {what}. Correct it or leave it empty.")
    return vectors


def _inner(values: Any) -> Any:
    """Each cell's text without its brackets."""
    text = rewritten(without(as_strings(values)), *_WRAPPERS)
    inner = pc.if_else(matching(text, _BRACKETS), pc.utf8_slice_codeunits(text, 1, -1), text)
    return pc.utf8_trim_whitespace(inner)


def _lengths(lists: Any) -> Any:
    return pc.list_value_length(lists).fill_null(0).to_numpy()


def _refilled(lists: Any, items: Any) -> Any:
    """The same lists with these as their items, less the empty ones."""
    kept = pc.not_equal(items, "").fill_null(False)
    before = np.append(0, np.cumsum(kept.to_numpy(zero_copy_only=False)))
    offsets = pa.array(before[np.append(0, np.cumsum(_lengths(lists)))], pa.int32())
    return pa.ListArray.from_arrays(offsets, items.filter(kept), mask=lists.is_null())


def _quoted_items(cell: str) -> list[str]:
    items = [bare.strip() or _unescaped(one or other) for one, other, bare in _ITEM.findall(cell)]
    return [item for item in items if item]


def _unescaped(item: str) -> str:
    if "\\" not in item:
        return item
    try:
        return str(json.loads(f'"{item}"')).encode().decode()
    except ValueError:
        return re.sub(r"\\(.)", r"\1", item)
