"""What a report was made from."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from cutwise.graph import Graph
from cutwise.values import counted, shown

_QUOTED = r"""(?<!\w)(?:'(?:\\.|.)*?'|"(?:\\.|.)*?")(?!\w)"""
# A column that became no attribute, such as that of the weights, is known by the words before it.
_BEFORE_COLUMNS = r"\b(?:columns?|attribute:?|of an edge from|edges? with no) "
_QUOTES = re.compile(rf"({_BEFORE_COLUMNS}{_QUOTED}(?:(?:,| and) {_QUOTED})*)|{_QUOTED}")


@dataclass(frozen=True)
class Origin:
    """`facts` are the files' names and the graph's size, each under its heading."""

    facts: Mapping[str, str]
    notes: tuple[str, ...] = ()

    @classmethod
    def of(
        cls,
        graph: Graph,
        files: Mapping[str, Path | None],
        notes: Iterable[str],
        classes: Iterable[str],
    ) -> "Origin":
        names = {title: path.name for title, path in files.items() if path}
        size = [counted(len(graph), "node"), counted(graph.edges, "edge")]
        if graph.attributes:
            size.append(counted(len(graph.attributes), "attribute"))
        kept = (*classes, *graph.attributes, *graph.attributes.left_out)
        return cls({**names, "Size": ", ".join(size)}, redacted(notes, kept))


def redacted(notes: Iterable[str], names: Iterable[str]) -> tuple[str, ...]:
    """A report is sent around, so of what the notes quote only columns and these `names` stay."""
    kept = set(map(shown, names))
    return tuple(
        _QUOTES.sub(lambda at: at[0] if at[1] or at[0] in kept else "…", note) for note in notes
    )
