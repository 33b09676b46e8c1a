"""Reading a saved session. A child process does it, since the file may come from anyone."""

import secrets
from dataclasses import dataclass
from typing import IO

from msgspec.structs import replace

from cutwise.footprint import Growth
from cutwise.graph import dump_graph, graph_facts
from cutwise.limits import Limits
from cutwise.log import Added, Charted, Folded, GraphSet, encode
from cutwise.session import Settings, read_session
from cutwise_service.runtime.jobs import Packed


@dataclass(frozen=True)
class Unpacked:
    """`events` are encoded. They name the `graphs` by new ids, and `setups` are those that do.

    `growth` is what was added to the last graph, and the `tombstones` are of deleted ones.
    """

    settings: Settings
    graphs: list[Packed]
    events: list[bytes]
    setups: list[GraphSet]
    growth: Growth
    tombstones: list[str]


def unpacked(file: IO[bytes], limits: Limits) -> Unpacked:
    settings, journal = read_session(file, limits)
    graphs: dict[str, Packed] = {}
    events, setups, growth, charted, gone = [], list[GraphSet](), Growth(), 0, 0
    for event in journal.read(0):
        if isinstance(event, GraphSet):
            if event.graph not in graphs:
                graph = journal.graph(event.graph)
                facts = graph_facts(graph) | {"id": secrets.token_hex(8)}
                graphs[event.graph] = Packed(dump_graph(graph), facts, {})
            event = replace(event, graph=graphs[event.graph].facts["id"])
            if setups and setups[-1].graph != event.graph:
                growth, gone = Growth(), 0
            setups.append(event)
        events.append(encode(event))
        if isinstance(event, Added):
            growth, gone = growth.after(event, len(events[-1])), gone + event.gone
        elif isinstance(event, Folded):
            growth, gone = growth.folded(len(event.left), gone), 0
        elif isinstance(event, Charted):
            charted = event.until
    needed = {setup.graph for setup in setups if setup.number >= charted}
    edgeless = (each.facts["id"] for each in graphs.values() if not each.facts["edges"])
    tombstones = [id for id in edgeless if id not in needed]
    return Unpacked(settings, list(graphs.values()), events, setups, growth, tombstones)
