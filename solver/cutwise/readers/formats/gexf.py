"""GEXF, from Gephi's first dialect to version 1.3, most of which NetworkX's reader refuses."""

import re
from xml.etree.ElementTree import Element

from cutwise.errors import InvalidInput
from cutwise.readers.building import Contents
from cutwise.readers.formats.elements import DIRECTED, parse, typed
from cutwise.readers.formats.network import Network
from cutwise.readers.options import Options
from cutwise.readers.source import Source

_NUMBER = re.compile(r"-?(?:inf|[0-9]+(?:\.[0-9]*)?(?:[eE][-+]?[0-9]+)?)")


def read(source: Source, options: Options) -> Contents:
    reader = _Reader(network := Network(source, options), options)
    handlers = {"attributes": reader.attributes, "node": reader.node, "edge": reader.edge}
    network.directed = DIRECTED.get(parse(source, "gexf", handlers).get("defaultedgetype"))
    for title in sorted(reader.changing):
        network.notes.append(f"Took the latest value of {title!r}, which changes over time.")
    return network.finish(("caption",) if "label" in reader.titles["node"].values() else ("label",))


class _Reader:
    def __init__(self, network: Network, options: Options) -> None:
        self._network, self._relation = network, options.get("relation")
        self._weight = (options.get("weight") or "weight").lower()
        self.titles: dict[str, dict[str, str]] = {"node": {}, "edge": {}}
        self.changing: set[str] = set()
        self._defaults: dict[str, dict[str, str]] = {"node": {}, "edge": {}}
        self._types: dict[str, str | None] = {}  # of the nodes' attributes

    def attributes(self, declared: Element, line: int) -> None:
        kind = "edge" if declared.get("class", "").lower() == "edge" else "node"
        for attribute in declared.findall("attribute"):
            id = attribute.get("id", "")
            self.titles[kind][id] = title = attribute.get("title", id)
            if kind == "node":
                self._types[title] = attribute.get("type")
            if default := attribute.findtext("default"):
                self._defaults[kind][title] = default

    def node(self, node: Element, line: int) -> None:
        values = self._values(node, "label", line)
        values = {name: typed(text, self._types.get(name), "node") for name, text in values.items()}
        self._network.add_node(node.get("id"), values, line)

    def edge(self, edge: Element, line: int) -> None:
        values, directed = self._values(edge, "weight", line), DIRECTED.get(edge.get("type"))
        if self._relation:  # Gephi keeps an edge's kind in one of these
            values = {k: v for k, v in edge.items() if k in ("kind", "label")} | values
        self._network.add_edge(edge.get("source"), edge.get("target"), values, line, directed)

    def _values(self, element: Element, own: str, line: int) -> dict[str, str]:
        """The defaults, the one value that is the tag's `own`, and the latest of each other."""
        values, latest = self._defaults[element.tag].copy(), dict[str, str]()
        if (text := element.get(own)) is not None:
            values[own] = text
        for value in sorted(element.iter("attvalue"), key=_when) if len(element) else ():
            id, found = value.get("for", value.get("id", "")), value.get("value", "")
            title = self.titles[element.tag].get(id, id)
            if latest.get(title, found) != found:
                if element.tag == "edge" and title.lower() == self._weight:
                    raise InvalidInput(
                        f"Line {line}: the edge's weight changes over time. Export one moment of "
                        "the graph, or set `weight` to none.",
                        "weight",
                    )
                self.changing.add(title)
            latest[title] = found
        # A declared attribute must not hide the caption, which may become the node's id.
        if own == "label" and own in latest and text is not None:
            values["caption"] = text
        return values | latest


def _when(value: Element) -> list[tuple[float, str]]:
    """When a value starts and ends to hold. Times are numbers, or dates that sort as text."""
    start = value.get("timestamp") or value.get("start") or value.get("startopen") or "-inf"
    end = value.get("end") or value.get("endopen") or "inf"
    return [(float(time), "") if _NUMBER.fullmatch(time) else (0, time) for time in (start, end)]
