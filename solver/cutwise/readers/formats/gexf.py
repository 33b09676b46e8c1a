"""GEXF, from Gephi's first dialect to version 1.3, most of which NetworkX's reader refuses."""

import re
from xml.etree.ElementTree import Element

from cutwise.errors import InvalidInput
from cutwise.readers.formats.elements import DIRECTED, elements, typed
from cutwise.readers.network import Contents, Network
from cutwise.readers.options import Options
from cutwise.readers.source import Source

_NUMBER = re.compile(r"-?(?:inf|[0-9]+(?:\.[0-9]*)?(?:[eE][-+]?[0-9]+)?)")


def read(source: Source, options: Options) -> Contents:
    network = Network(source, options)
    titles: dict[str, dict[str, str]] = {"node": {}, "edge": {}}
    defaults: dict[str, dict[str, str]] = {"node": {}, "edge": {}}
    types: dict[str, str | None] = {}  # of the nodes' attributes
    changing: set[str] = set()
    weight = (options.get("weight") or "weight").lower()
    for element, line in elements(source, "gexf", ("attributes", "node", "edge")):
        if element.tag == "graph":
            network.directed = DIRECTED.get(element.get("defaultedgetype"))
            continue
        if element.tag == "attributes":
            kind = "edge" if element.get("class", "").lower() == "edge" else "node"
            for attribute in element.findall("attribute"):
                id = attribute.get("id", "")
                titles[kind][id] = attribute.get("title", id)
                if kind == "node":
                    types[titles[kind][id]] = attribute.get("type")
                if default := attribute.findtext("default"):
                    defaults[kind][titles[kind][id]] = default
            continue
        own = "label" if element.tag == "node" else "weight"
        values = defaults[element.tag] | {k: v for k, v in element.items() if k == own}
        for title, found in _values(element, titles[element.tag]).items():
            if len(set(found)) > 1:
                if element.tag == "edge" and title.lower() == weight:
                    raise InvalidInput(
                        f"Line {line}: the edge's weight changes over time. Export one moment of "
                        "the graph, or set `weight` to none.",
                        "weight",
                    )
                changing.add(title)
            # A declared attribute must not hide the caption, which may become the node's id.
            if title == "label" == own and "label" in element.attrib:
                values["caption"] = element.attrib["label"]
            values[title] = found[-1]
        if element.tag == "node":
            values = {name: typed(text, types.get(name), "node") for name, text in values.items()}
            network.add_node(element.get("id"), values, line)
        else:
            if options.get("relation"):  # Gephi keeps an edge's kind in one of these
                values = {k: v for k, v in element.items() if k in ("kind", "label")} | values
            directed = DIRECTED.get(element.get("type"))
            network.add_edge(element.get("source"), element.get("target"), values, line, directed)
    for title in sorted(changing):
        network.notes.append(f"Took the latest value of {title!r}, which changes over time.")
    return network.finish(("caption",) if "label" in titles["node"].values() else ("label",))


def _values(element: Element, titles: dict[str, str]) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for value in sorted(element.iter("attvalue"), key=_when):
        id = value.get("for", value.get("id", ""))
        values.setdefault(titles.get(id, id), []).append(value.get("value", ""))
    return values


def _when(value: Element) -> list[tuple[float, str]]:
    """When a value starts and ends to hold. Times are numbers, or dates that sort as text."""
    start = value.get("timestamp") or value.get("start") or value.get("startopen") or "-inf"
    end = value.get("end") or value.get("endopen") or "inf"
    return [(float(time), "") if _NUMBER.fullmatch(time) else (0, time) for time in (start, end)]
