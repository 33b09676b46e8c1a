"""What the caller has said about a file, checked. What is left out is up to the reader."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, cast

from cutwise.errors import InvalidInput
from cutwise.graph.edges import check_duplicates
from cutwise.options import KINDS, AttributeOptions, GraphOptions, LabelOptions, Option, TimeOptions
from cutwise.schema import Field
from cutwise.schema.cells import SHORT_FORM
from cutwise.schema.names import is_column_number
from cutwise.values import as_count, shown, unknown_words

_ENTRY = re.compile(r"\s*(.+?)\s*=\s*(\w+)\s*(?:,|$)", re.DOTALL)
# How a message lists an option's values, the words for some of them, and all of them.
_CHOICES: dict[str, tuple[str, dict[str, str], Sequence[str]]] = {
    "delimiter": (
        "comma, semicolon, tab, space or one of | : ~ ^",
        {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "space": " "},
        tuple(",;\t |:~^"),
    ),
    "decimal": ("point or comma", {"point": ".", "comma": ","}, (".", ",")),
    "dates": ("dmy, mdy or ymd", {}, ("dmy", "mdy", "ymd")),
}


class Options(GraphOptions, LabelOptions, AttributeOptions, TimeOptions, total=False):
    """As they reach the reader of a format: `delimiter` and `decimal` are the characters."""


def checked(given: Mapping[str, Any], declared: Mapping[str, Option]) -> Options:
    check_duplicates(given.get("duplicates", "auto"))
    for name, value in given.items():
        if name not in declared:
            raise TypeError(f"There is no option {name!r}, only {', '.join(declared)}.")
        kind, words = (bool, "true or false") if declared[name].is_switch else (str, "text")
        if name == "skip" or (name == "kinds" and isinstance(value, Mapping)):
            continue
        if value is not None and not isinstance(value, kind):
            raise InvalidInput(f"`{name}` must be {words}, not {shown(value)}.", name)
    # "" is a form's field that was left blank.
    options = {name: value for name, value in given.items() if value != ""}
    if options.get("time") and options.get("duplicates") == "mean":
        raise InvalidInput(
            "With `time`, the rows of a pair add up as they come. Leave out `duplicates`.",
            "duplicates",
        )
    if (skip := options.get("skip")) is not None:
        digits = isinstance(skip, str) and is_column_number(skip)
        options["skip"] = as_count(int(skip) if digits else skip, option="skip")
    for name, (listing, meanings, allowed) in _CHOICES.items():
        if word := options.get(name):
            options[name] = meanings.get(word.lower(), word)
            if options[name] not in allowed:
                raise InvalidInput(f"`{name}` is {listing}, not {shown(word)}.", name)
    return cast(Options, options)


def field_of(options: Options, delimiter: str) -> Field:
    """What the options say of every column. Spreadsheets write semicolons beside decimal commas."""
    words = unknown_words(options.get("unknown"))
    words |= {SHORT_FORM.sub(r"\2", word) for word in words}
    given: dict[str, Any] = {name: options.get(name) for name in ("decimal", "dates")}
    return Field(unknown=tuple(sorted(words - {""})), points_may_group=delimiter == ";", **given)


def declared_kinds(given: str | Mapping[str, str] | None) -> dict[str, str]:
    """The option `kinds`, from a mapping or from text such as "zip=category,notes=skip"."""
    if isinstance(given, str) and _ENTRY.sub("", given):
        raise InvalidInput(f"`kinds` is like zip=category,notes=skip, not {shown(given)}.", "kinds")
    kinds = dict(_ENTRY.findall(given) if isinstance(given, str) else given or {})
    for kind in kinds.values():
        if kind not in (*KINDS, "skip"):
            raise InvalidInput(
                f"A kind in `kinds` is {', '.join(KINDS)} or skip, not {shown(kind)}.", "kinds"
            )
    return {str(name): kind for name, kind in kinds.items()}


def unweighted(options: Options) -> bool:
    """Whether every edge is to weigh 1, whatever the file says."""
    return (options.get("weight") or "").lower() == "none"


def check_plain_matrix(options: Options) -> None:
    if options.get("relation") or (options.get("weight") and not unweighted(options)):
        message = "A matrix has no names for `relation` or `weight`, which can only be none."
        raise InvalidInput(message, "relation", "weight")
