"""Pajek networks and projects.

NetworkX's reader merges vertices that share a name, drops weights that it cannot read and knows
neither the list sections nor partitions, so the lines are taken apart here.
"""

import re
from collections.abc import Iterator
from itertools import dropwhile

from cutwise.errors import InvalidInput
from cutwise.readers.building import Contents
from cutwise.readers.formats.network import Network
from cutwise.readers.options import Options
from cutwise.readers.source import Source
from cutwise.schema.numbers import is_number
from cutwise.values import shown

_WORD = re.compile(r'"((?:\\"(?!\s|$)|[^"])*+)"|(\S+)')
_SHAPES = {"ellipse", "box", "diamond", "triangle", "cross", "empty", "house", "man", "woman"}
# How to draw an edge: these may follow its ends where there is no weight.
_DRAWING = {"w", "c", "p", "s", "a", "ap", "l", "lp", "lr", "lphi", "lc", "la", "fos", "font"}
_DIRECTED = {"arcs": True, "edges": False}


def read(source: Source, options: Options) -> Contents:
    reader = _Reader(source, options)
    # Text above the first section is a title.
    for line, words in dropwhile(lambda row: row[1][0][:1] != "*", _lines(source, options)):
        try:
            reader.take(line, words)
        except _Fault as fault:
            raise InvalidInput(
                f"Line {line}: {fault} Correct it, or set `format`.", "format"
            ) from None
    return reader.finish()


def _lines(source: Source, options: Options) -> Iterator[tuple[int, list[str]]]:
    for first, block in source.blocks((options.get("skip") or 0) + 1):
        for line, text in enumerate(block.split("\n"), first):
            if '"' in text:
                words = [bare or quoted.replace('\\"', '"') for quoted, bare in _WORD.findall(text)]
            else:
                words = text.split()
            if words and not words[0].startswith(("%", "#")):
                yield line, words


class _Fault(Exception):
    """What is wrong with a line."""


class _Reader:
    def __init__(self, source: Source, options: Options) -> None:
        self._source = source
        self._network = Network(source, options)
        self._section = ""
        self._directed: bool | None = None
        self._relation: dict[str, str] = {}  # that of the section's edges
        self._relation_names: dict[str, str] = {}
        self._count: int | None = None
        self._first_mode = 0  # the vertices on one side of a two-mode network
        self._vertices: dict[str, dict[str, str]] = {}
        self._partitions: list[tuple[str, int, list[str]]] = []  # name, line and values
        self._matrix_line = self._filled = 0

    def take(self, line: int, words: list[str]) -> None:
        if words[0].startswith("*"):
            self._start(line, words[0][1:].lower(), words[1:])
        elif self._section == "vertices":
            self._vertex(words)
        elif self._section in ("arcs", "edges"):
            self._edge(line, words)
        elif self._section in ("arcslist", "edgeslist"):
            for other in words[1:]:
                self._add_edge(words[0], other, self._relation, line)
        elif self._section == "matrix":
            for word in words:
                self._entry(line, word)
        elif self._section in ("partition", "vector"):
            self._partitions[-1][2].extend(words)

    def finish(self) -> Contents:
        if self._count is None:
            raise InvalidInput(
                "A Pajek file has a line *Vertices. Add it, or set `format`.", "format"
            )
        self._end_section()
        for name, line, entries in self._partitions:
            if len(entries) != len(self._vertices):
                self._network.notes.append(
                    f"Ignored {shown(name)} on line {line}, whose length is not that of *Vertices."
                )
                continue
            for number, entry in zip(sorted(self._vertices, key=int), entries, strict=True):
                self._vertices[number][name] = entry
        for number, values in self._vertices.items():
            self._network.add_node(number, {"name": number} | values, 0)
        return self._network.finish(("name",))

    def _start(self, line: int, section: str, rest: list[str]) -> None:
        if section == "vertices" and self._section in ("partition", "vector", "permutation"):
            return  # these repeat the count
        self._end_section()
        self._section, self._filled = section, 0
        self._directed = _DIRECTED.get(section.removesuffix("list"))
        self._relation = {}
        if rest and rest[0].startswith(":"):  # *Arcs :2 "pays"
            self._relation_names[rest[0][1:]] = " ".join(rest[1:]) or rest[0][1:]
            self._relation = {"relation": self._relation_names[rest[0][1:]]}
        if section in ("network", "vertices"):
            if self._count is not None:
                raise _Fault("a second network starts, but a file can hold only one.")
            if section == "vertices":
                self._count = _whole(rest[0] if rest else "", "the number of vertices")
                self._source.limits.check_declared(self._count, self._source.packed_size)
                self._first_mode = _whole(rest[1], "a count") if rest[1:] else 0
        elif section in ("partition", "vector"):
            self._partitions.append((" ".join(rest) or section, line, []))
        elif self._count is None:
            raise _Fault(f"*Vertices must come before {shown('*' + section)}.")
        elif section == "matrix":
            self._matrix_line = line
        elif not re.fullmatch("(arcs|edges)(list)?|cluster|permutation|hierarchy", section):
            raise _Fault(f"Pajek has no section {shown('*' + section)}.")

    def _end_section(self) -> None:
        if self._section == "vertices":  # those with nothing to say need not be listed
            count = self._count or 0
            if len(self._vertices) != count:
                self._vertices = {str(n): {} for n in range(1, count + 1)} | self._vertices
            if len(self._vertices) > count:
                raise InvalidInput(
                    f"*Vertices declares {count:,}, but the file lists a vertex "
                    f"{next(reversed(self._vertices))}. Correct the count or the numbers."
                )
        if self._section == "matrix" and self._filled != self._matrix_size:
            raise InvalidInput(
                f"Line {self._matrix_line}: this section needs {self._matrix_size:,} entries "
                f"but has {self._filled:,}. Export the file again."
            )

    @property
    def _matrix_size(self) -> int:
        count = len(self._vertices)
        return (self._first_mode or count) * (count - self._first_mode)

    def _vertex(self, words: list[str]) -> None:
        number = str(_whole(words[0], "the number of a vertex"))
        if number in self._vertices:
            raise _Fault(f"vertex {number} is listed twice.")
        self._source.limits.check("max_nodes", len(self._vertices) + 1, "nodes or more")
        rest = words[2:]
        while rest and (is_number(rest[0]) or rest[0] in _SHAPES):
            del rest[0]
        values = dict(zip(rest[::2], rest[1::2], strict=False))
        self._vertices[number] = values | ({"name": words[1]} if words[1:] else {})

    def _edge(self, line: int, words: list[str]) -> None:
        values = self._relation.copy()
        if words[0].endswith(":"):  # the number of a relation
            values["relation"] = self._relation_names.get(words[0][:-1], words[0][:-1])
            words = words[1:]
        if len(words) < 2:
            raise _Fault("an edge needs two vertices.")
        if len(words) == 3 or (len(words) > 3 and words[2] not in _DRAWING):
            values["weight"] = words[2]
        self._add_edge(words[0], words[1], values, line)

    def _entry(self, line: int, word: str) -> None:
        place, self._filled = self._filled, self._filled + 1
        if self._filled > self._matrix_size:
            raise _Fault("there are more entries than *Vertices allows.")
        if not re.fullmatch(r"0(\.0*)?", word):
            row, column = divmod(place, len(self._vertices) - self._first_mode)
            ends = str(row + 1), str(self._first_mode + column + 1)
            self._add_edge(*ends, {"weight": word} | self._relation, line)

    def _add_edge(self, one: str, other: str, values: dict[str, str], line: int) -> None:
        if one not in self._vertices or other not in self._vertices:
            one, other = self._unpadded(one), self._unpadded(other)
        self._network.add_edge(one, other, values, line, self._directed)

    def _unpadded(self, word: str) -> str:
        if (number := word if word in self._vertices else word.lstrip("0")) not in self._vertices:
            raise _Fault(f"{shown(word)} is not the number of one of the {self._count:,} vertices.")
        return number


def _whole(word: str, what: str) -> int:
    if not re.fullmatch("[0-9]{1,30}", word):
        raise _Fault(f"{what} must be a whole number, not {shown(word)}.")
    return int(word)
