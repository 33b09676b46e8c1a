"""The elements of an XML file, one at a time, with their lines and with no entity expanded."""

from collections.abc import Callable, Mapping
from typing import NoReturn
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from cutwise.errors import InvalidInput, refusing
from cutwise.readers.source import Source

# What GraphML and GEXF say of a graph or an edge.
DIRECTED: dict[str | None, bool] = {
    "directed": True,
    "true": True,
    "undirected": False,
    "mutual": False,
    "false": False,
}
_BOOLEANS = {"1": "true", "true": "true", "0": "false", "false": "false"}


def typed(text: str, type: str | None, owner: str) -> str:
    """A value in one spelling. A node's number that is NaN is missing."""
    if type in (None, "string"):
        return text
    text = text.strip()
    if owner == "node" and type == "boolean":
        return _BOOLEANS.get(text.lower(), text)
    return "" if owner == "node" and text.lower() == "nan" else text


def parse(
    source: Source, root: str, handlers: Mapping[str, Callable[[Element, int], None]]
) -> dict[str, str]:
    """Give each element and its line to its tag's handler, and return the <graph>'s attributes.

    A handler gets its element when that ends, without the handled ones inside it.
    Tags lose their prefix and namespaces are ignored, as each version of a format has its own.
    """
    parser, builder, deepest = expat.ParserCreate(), TreeBuilder(), source.limits.max_nesting
    # For each open tag: its element, its line, and whether a handler will see it.
    path: list[tuple[Element, int, bool]] = []
    graphs: list[dict[str, str]] = []

    def start(name: str, attributes: dict[str, str]) -> None:
        tag, line = name.rpartition(":")[2] if ":" in name else name, parser.CurrentLineNumber
        if not 1 < len(path) < deepest:
            check(tag, attributes, line)
        handled = tag in handlers or (bool(path) and path[-1][2])
        path.append((builder.start(tag, attributes), line, handled))

    def check(tag: str, attributes: dict[str, str], line: int) -> None:
        source.limits.check("max_nesting", len(path) + 1, "levels of nesting or more")
        if not path and tag != root:
            raise InvalidInput(
                f"Line {line}: the file starts with <{tag[:80]}>, not <{root}>. Export the graph "
                "again, or set `format`.",
                "format",
            )
        if tag == "graph":
            graphs.append(attributes)
        if graphs[1:]:
            raise InvalidInput(f"Line {line}: a second graph starts. Save each in its own file.")

    def end(name: str) -> None:
        element, line, handled = path.pop()
        builder.end(element.tag)
        if handler := handlers.get(element.tag):
            handler(element, line)
        if (handler or not handled) and path:
            del path[-1][0][-1]  # so that the tree does not grow with the file

    def refuse_doctype(*declaration: object) -> NoReturn:
        """Only a DOCTYPE can define an entity, so none can grow or name another file."""
        raise InvalidInput(
            f"Line {parser.CurrentLineNumber}: the file has a DOCTYPE, and XML entities are "
            "never expanded. Remove the DOCTYPE, and write out any values that it defines."
        )

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler, parser.buffer_text = builder.data, True
    parser.StartDoctypeDeclHandler = refuse_doctype
    encoding = "Line 1: the file's encoding cannot be read ({cause}). Save it as UTF-8."
    with refusing((LookupError, ValueError), encoding):
        try:
            for chunk in source.chunks():
                parser.Parse(chunk)
            parser.Parse(b"", True)
        except expat.ExpatError as error:
            raise InvalidInput(
                f"Line {error.lineno}: the XML is damaged or cut short "
                f"({expat.ErrorString(error.code)}). Export the file again, as UTF-8, or set "
                "`format`.",
                "format",
            ) from None
    # The parser and its handlers refer to each other, which would keep all that was read in memory.
    parser.StartElementHandler = parser.EndElementHandler = parser.StartDoctypeDeclHandler = None
    return graphs[0] if graphs else {}
