"""Node-link JSON (NetworkX, D3, the body of the HTTP API) and Cytoscape JSON."""

import json
from typing import Any

import numpy as np

from cutwise.errors import InvalidInput, refusing
from cutwise.limits import Limits
from cutwise.readers.building import Contents
from cutwise.readers.formats.network import Network
from cutwise.readers.options import Options
from cutwise.readers.source import Source
from cutwise.values import shown

_UNMARKED = bytes(set(range(256)) - set(b'[]{}"'))
_REPORT_EVERY = 50_000  # edges
_INNER = ("data", "attributes", "metadata")
_SHAPES = (
    'Export it as node-link JSON, {"nodes": [{"id": ...}], "links": [{"source": ..., '
    '"target": ...}]}, or as Cytoscape JSON.'
)


def read(source: Source, options: Options) -> Contents:
    document = _parse(source.text(), source.limits)
    said = document.get("directed") if isinstance(document, dict) else None
    nodes, edges, cytoscape = _lists(document)
    del document
    nodes = [_fields(node) if isinstance(node, dict) else {"id": node} for node in nodes]
    ends, values = _edges(edges, options)
    network = Network(source, options, unit="Item")
    network.directed = said if isinstance(said, bool) else None
    key = next((k for k in ("id", "key", "name") if any(k in node for node in nodes)), "id")
    ids = [node.get(key) for node in nodes]
    by_place = _links_by_place(ids, ends, named=key == "name")
    if by_place and (key == "name" or all(id is None for id in ids)):
        key, ids = "id", list(range(len(nodes)))
    elif by_place:
        network.notes.append("Read the ends of the links as places in the list of nodes.")
    for place, (id, node) in enumerate(zip(ids, nodes, strict=True), 1):
        network.add_node(id, {name: value for name, value in node.items() if name != key}, place)
    ends = [ids[end] for end in ends] if by_place else ends
    for place, (one, other, fields) in enumerate(zip(ends[::2], ends[1::2], values, strict=True)):
        if place % _REPORT_EVERY == 0:
            source.progress("Parsing", place, len(values))
        network.add_edge(one, other, fields, place + 1)
    source.progress("Parsing", len(values), len(values))
    return network.finish(("name", "shared_name", "label"), serial_only=not cytoscape)


def _parse(text: str, limits: Limits) -> Any:
    limits.check("max_nesting", _depth(text), "levels of nesting")
    message = "The JSON is damaged or cut short ({cause}). Export it again, or set `format`."
    with refusing((ValueError, RecursionError), message, "format"):
        return json.loads(text)


def _depth(text: str) -> int:
    """How deep the brackets nest that are not within quotes."""
    unescaped = text.encode().replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = np.frombuffer(unescaped.translate(None, _UNMARKED), np.uint8)
    quotes = marks == ord('"')
    brackets = marks[~(quotes | np.logical_xor.accumulate(quotes))]
    steps = np.where(np.isin(brackets, list(b"[{")), np.int8(1), np.int8(-1))
    return int(steps.cumsum(dtype=np.int32).max(initial=0))


def _lists(document: Any) -> tuple[list[Any], list[Any], bool]:
    """The nodes, the edges, and whether the file is Cytoscape's."""
    cytoscape = isinstance(document, dict) and "elements" in document
    if cytoscape:
        document = document["elements"]
    if isinstance(document, list):  # Cytoscape's elements in one list, or only edges
        is_node = [
            isinstance(item, dict)
            and "data" in item
            and item.get("group", {"source", "target"} <= _fields(item).keys()) in ("nodes", False)
            for item in document
        ]
        items = list(zip(document, is_node, strict=True))
        return [i for i, node in items if node], [i for i, node in items if not node], True
    if not isinstance(document, dict):
        raise InvalidInput(f"The JSON is not a graph. {_SHAPES}")
    if "nodes" not in document and isinstance(document.get("graph"), dict):
        document = document["graph"] or document
    found = [key for key in ("links", "edges") if key in document]
    if len(found) > 1 and all(document[key] for key in found):
        raise InvalidInput('The JSON has both "links" and "edges". Keep one of them.')
    if not found and not (cytoscape and "nodes" in document):
        raise InvalidInput(f'The JSON has no "links", "edges" or "elements". {_SHAPES}')
    nodes = document.get("nodes", [])
    edges: Any = next((document[key] for key in found if document[key] != []), [])
    if not isinstance(nodes, list) or not isinstance(edges, list):
        raise InvalidInput(f"The nodes and the edges must be lists. {_SHAPES}")
    return nodes, edges, cytoscape


def _fields(item: dict[str, Any]) -> dict[str, Any]:
    """Cytoscape keeps all fields under "data"; others keep some in an inner object."""
    if item.keys().isdisjoint(_INNER):
        return item
    if isinstance(item.get("data"), dict) and not {"id", "source"} & item.keys():
        return dict(item["data"])
    for inner in _INNER:
        if isinstance(item.get(inner), dict):
            item = item[inner] | {name: value for name, value in item.items() if name != inner}
    return item


def _edges(edges: list[Any], options: Options) -> tuple[list[Any], list[dict[str, Any]]]:
    """The source and the target of each edge in turn, and each edge's other fields."""
    ends, values = [], []
    source, target = options.get("source"), options.get("target")
    for place, edge in enumerate(edges, 1):
        if isinstance(edge, dict):
            fields = _fields(edge)
            ends.append(fields.pop(source or ("source" if "source" in fields else "from"), None))
            ends.append(fields.pop(target or ("target" if "target" in fields else "to"), None))
        elif isinstance(edge, list) and len(edge) in (2, 3):
            ends += edge[:2]
            third = edge[2] if edge[2:] else {}
            fields = third if isinstance(third, dict) else {"weight": third}
        else:
            raise InvalidInput(f"Item {place}: {shown(edge)} is not an edge. {_SHAPES}")
        values.append(fields)
    # D3 puts the nodes themselves in place of their ids.
    return [end.get("id") if type(end) is dict else end for end in ends], values


def _links_by_place(ids: list[Any], ends: list[Any], named: bool) -> bool:
    """D3 and NetworkX 1 name the ends of a link by their place in the list of nodes."""
    if not ids or set(map(type, ends)) - {int}:
        return False
    places = set(ends)
    in_range = all(0 <= place < len(ids) for place in places)
    return in_range and (named or not set(map(str, places)) <= set(map(str, ids)))
