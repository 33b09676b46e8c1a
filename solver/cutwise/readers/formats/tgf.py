"""The trivial graph format."""

from cutwise.errors import InvalidInput
from cutwise.readers.building import Contents
from cutwise.readers.formats.network import Network
from cutwise.readers.options import Options
from cutwise.readers.source import Source


def read(source: Source, options: Options) -> Contents:
    """Lines of an id and a caption, then a "#", then lines of two ids and a caption."""
    network, edges = Network(source, options), False
    for first, block in source.blocks((options.get("skip") or 0) + 1):
        for line, text in enumerate(block.split("\n"), first):
            words = text.strip().split(maxsplit=1 + edges)
            if words == ["#"]:
                edges = True
            elif words and edges:
                one, other, caption = [*words, "", ""][:3]
                network.add_edge(one, other, {"label": caption} if caption else {}, line)
            elif words:
                network.add_node(words[0], {"label": words[1]} if words[1:] else {}, line)
    if not edges:
        raise InvalidInput(
            "A TGF file has a line # above its edges. Add it, or set `format`.", "format"
        )
    return network.finish(("label",))
