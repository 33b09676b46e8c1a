"""GML: names with values, where a value may be a list of more such pairs in brackets.

NetworkX's reader takes 1e-05 for 1 and 007 for 7, and refuses many names and repeated edges.
"""

import re
import sys
from collections.abc import Iterator
from html.entities import name2codepoint
from typing import Any

from cutwise.errors import InvalidInput
from cutwise.readers.building import Contents
from cutwise.readers.formats.network import Network
from cutwise.readers.options import Options
from cutwise.readers.source import Source, line_of
from cutwise.values import shown

_GAP, _WORD = r"\s*+(?:#.*+\s*+)*+", r'[^\s\[\]"]'
_NAME = rf"(?={_WORD}*?[^\W\d_]){_WORD}++"  # a word with a letter
# A name with a word, a text in quotes or a "["; or a "]"; or whatever stands in their place.
_PAIR = re.compile(rf'{_GAP}(?:({_NAME}){_GAP}(?:({_WORD}++)|"([^"]*+)"|\[)|(\]|{_WORD}++|.|\Z))')
_ENTITY = re.compile(r"&(?:(\w+)|#([0-9]{1,7})|#x([0-9A-Fa-f]{1,6}));")
_LIST_START = "_networkx_list_start"  # makes a list of the one value that follows it
_REPORT_EVERY = 1 << 20  # characters


def read(source: Source, options: Options) -> Contents:
    network, graph = Network(source, options), None
    for name, values, line in _graph_parts(source):
        if graph is not None:
            raise InvalidInput(f"Line {line} is in a second graph. Save each in its own file.")
        if name == "edge":
            network.add_edge(values.pop("source", None), values.pop("target", None), values, line)
        elif name == "node":
            network.add_node(values.pop("id", None), values, line)
        else:
            graph = values
    if graph is None or "node" in graph or "edge" in graph:
        raise InvalidInput(
            "GML has the form graph [ node [ ... ] edge [ ... ] ], with all those brackets. Export "
            "the file again, or set `format`.",
            "format",
        )
    network.directed = graph["directed"] == "1" if graph.get("directed") in ("0", "1") else None
    return network.finish(("label", "name"))


def _graph_parts(source: Source) -> Iterator[tuple[str, dict[str, Any], int]]:
    """The name, values and line of each node and edge as it ends, and last of their graph."""
    text, values = source.text(), dict[str, Any]()
    path: list[tuple[str, dict[str, Any], int]] = []  # each open list's name, parent and line
    line, counted, reported = 1, 0, 0
    for match in _PAIR.finditer(text):
        name, value, quoted, other = match.groups()
        if name is None:
            if other == "" and not path:
                break
            if other != "]" or not path:
                raise _unexpected(text, match.start(4), other)
            value, (name, values, start) = values, path.pop()
            if _is_part(name, path):
                yield name, value, start
                continue
        elif value is None and quoted is None:
            line += text.count("\n", counted, counted := match.end())
            path.append((name, values, line))
            values = {}
            source.limits.check("max_nesting", len(path), "levels of nesting or more")
            if counted > reported + _REPORT_EVERY:
                source.progress("Parsing", reported := counted, len(text))
            continue
        elif value is None or "&" in value:
            value = _unescaped(value or quoted)
            value = [] if value in ("()", "[]") and name != "label" else value  # NetworkX's
        if name in values:
            _repeat(values, name, value)
        else:
            values[name] = value
    source.progress("Parsing", len(text), len(text))


def _is_part(name: str, path: list[Any]) -> bool:
    if len(path) == 1:
        return name in ("node", "edge") and path[0][0] == "graph"
    return name == "graph" and not path


def _repeat(values: dict[str, Any], name: str, value: Any) -> None:
    """A name that recurs has a list of values."""
    if not isinstance(first := values[name], list):
        values[name] = [] if first == _LIST_START else [first]
    values[name].append(value)


def _unescaped(text: str) -> str:
    """`html.unescape` would also change the &copy in a URL, and drop control characters."""

    def character(entity: re.Match[str]) -> str:
        name, decimal, hex = entity.groups()
        code = name2codepoint.get(name, -1) if name else int(decimal or hex, 10 if decimal else 16)
        return chr(code) if 0 <= code <= sys.maxunicode else entity[0]

    return _ENTITY.sub(character, text) if "&" in text else text


def _unexpected(text: str, position: int, token: str) -> InvalidInput:
    fault = f"GML needs a name here, not {shown(token)}"
    if not token:
        fault, position = "the file ends before a list is closed with ]", position - 1
    elif re.fullmatch(_NAME, token):
        fault = f"GML needs a whole value for {shown(token)} here"
    message = f"Line {line_of(text, position)}: {fault}. Correct the line, or set `format`."
    return InvalidInput(message, "format")
