"""Rows that list a node and its neighbours. In SIF, the kind of their edges stands between."""

import re
from collections.abc import Iterator

from cutwise.errors import InvalidInput
from cutwise.graph.ids import SIDES
from cutwise.readers.building import Contents
from cutwise.readers.formats.network import Network
from cutwise.readers.ids import LIST, check_known
from cutwise.readers.options import Options
from cutwise.readers.source import Source
from cutwise.readers.tables.cells import Splitter
from cutwise.readers.tables.text_table import TextTable
from cutwise.values import unknown_words

_ITEM = re.compile(r"""'[^']*'|"[^"]*"|[^][\s,;|]+""")


def read(source: Source, options: Options) -> Contents:
    network = Network(source, options)
    sides = SIDES if options.get("bipartite") else ("", "")
    missing, lone = unknown_words(options.get("unknown")) | {""}, {}
    for line, (node, *others) in _lists(source, options):
        kind = {"relation": others.pop(0)} if options.get("format") == "sif" and others else {}
        if kind and not others:
            raise InvalidInput(f"Line {line}: a relation needs a node after it. Add one.")
        if len(others) == 1 and LIST.fullmatch(others[0]):
            others = [item[0].strip("'\"") for item in _ITEM.finditer(others[0])]
        check_known([node, *others], options.get("unknown"), "a node")
        for other in (other for other in others if other not in missing):
            network.add_edge(sides[0] + node, sides[1] + other, kind, line)
        lone[sides[0] + node] = line
    network.add_undeclared(lone)
    return network.finish(())


def _lists(source: Source, options: Options) -> Iterator[tuple[int, list[str]]]:
    """Each node with its neighbours. "1: 2 3" and "1: 2, 3" are lists too."""
    start, top = (options.get("skip") or 0) + 1, source.head(1 << 16)
    top = re.sub(rb'(?m)^[#%].*|"[^"]*"', b"", top.split(b"\n", min(start - 1, len(top)))[-1])
    sif = options.get("format") == "sif"
    found = [each for each in ("\t" if sif else "\t;,|") if each.encode() in top]
    delimiter = "," if source.is_sheet else options.get("delimiter") or [*found, " "][0]
    if not sif and re.match(rb"\s*[^\s,;:]+:\s", top):
        delimiter, source.rewrite = " ", lambda block: re.sub(r"(?m):(?=\s|$)|,", " ", block)
    splitter, header = Splitter(delimiter, options.get("comments")), options.get("header")
    if header is None and not sif and re.match(rb"\s*[^\d\n]+\n\s*\d+\W[\d\W]*$", top):
        table = TextTable(source, options | {"header": False}, lambda row: False)
        with table.previewed():
            raise table.header_question("a node's list")
    for run in splitter.runs(source.blocks(start)):
        for line, cells, marked in splitter.rows(*run):
            if marked and line > start:
                raise InvalidInput(
                    f"Line {line} starts like a comment. Set `comments` to true to skip such "
                    "lines, or to false to read them.",
                    "comments",
                )
            if not (header or marked):  # NetworkX's first line is "#" and the program's name
                yield line, cells
            header = header and marked
