"""GraphML, as igraph, NetworkX, Gephi, Cytoscape and yEd write it.

NetworkX's reader expands entities, merges edges that share an id and passes over defaults and
most nested graphs, so the few elements that matter are taken from the XML parser.
"""

from xml.etree.ElementTree import Element

from cutwise.errors import InvalidInput
from cutwise.readers.building import Contents
from cutwise.readers.formats.elements import DIRECTED, parse, typed
from cutwise.readers.formats.network import Network
from cutwise.readers.options import Options
from cutwise.readers.source import Source


def read(source: Source, options: Options) -> Contents:
    reader = _Reader(network := Network(source, options))
    handlers = {"key": reader.key, "node": reader.node, "edge": reader.edge, "hyperedge": _refuse}
    network.directed = DIRECTED.get(parse(source, "graphml", handlers).get("edgedefault"))
    return network.finish(("name", "label", "id"), serial_only=True)


class _Reader:
    def __init__(self, network: Network) -> None:
        self._network, self._started = network, False
        # The name and the type by id. igraph gives a node key and a graph key the same id, so each
        # kind has its own keys.
        self._keys: dict[str, dict[str, tuple[str, str | None]]] = {"node": {}, "edge": {}}
        self._defaults: dict[str, dict[str, str]] = {"node": {}, "edge": {}}

    def key(self, key: Element, line: int) -> None:
        if self._started:
            raise InvalidInput(f"Line {line}: a <key> comes late. Put it above the <graph>.")
        id = key.get("id", "")
        name, type = key.get("attr.name", id), key.get("attr.type")
        for kind in self._keys:
            if key.get("for", "all") in (kind, "all"):
                self._keys[kind][id] = name, type
                if default := key.findtext("default", "").strip():
                    self._defaults[kind][name] = typed(default, type, kind)

    def node(self, node: Element, line: int) -> None:
        self._network.add_node(node.get("id"), self._values(node, "node"), line)

    def edge(self, edge: Element, line: int) -> None:
        values, directed = self._values(edge, "edge"), DIRECTED.get(edge.get("directed"))
        if (weight := edge.get("weight")) is not None:
            values.setdefault("weight", weight)
        self._network.add_edge(edge.get("source"), edge.get("target"), values, line, directed)

    def _values(self, element: Element, kind: str) -> dict[str, str]:
        self._started = True
        values: dict[str, str] = {}
        for data in element.findall("data"):
            if not len(data):
                id = data.get("key", "")
                name, type = self._keys[kind].get(id) or (id, None)
                values[name] = typed(data.text or "", type, kind)
            elif (drawn := data.find(".//NodeLabel")) is not None:  # by yEd
                pieces = [drawn.text, *(child.tail for child in drawn)]
                if caption := "".join(filter(None, pieces)).strip():
                    values.setdefault("label", caption)
        return self._defaults[kind] | values


def _refuse(hyperedge: Element, line: int) -> None:
    raise InvalidInput(f"Line {line}: a hyperedge cannot be read. Write it as edges.")
