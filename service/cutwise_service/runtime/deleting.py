"""Deleting a graph. Of one that sessions have left, the ids stay that their logs name."""

import secrets
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial

from cutwise import Conflict, Session
from cutwise.live import tombstone_of
from cutwise.log import Added, CheckDrawn, Event, Frozen, GraphSet
from cutwise_service.errors import NotFound, Unavailable
from cutwise_service.runtime.service import Service
from cutwise_service.store.database import Refused
from cutwise_service.store.uses import Use, UseStore

ATTEMPTS = 6


async def delete_graph(service: Service, id: str) -> None:
    run = service.workers.run
    for _ in range(ATTEMPTS):
        # The uses come first: a move after them makes the write fail, and so is never missed.
        uses = await run(partial(_past_uses, service, id))
        for session in dict.fromkeys(session for session, _, _ in uses):
            with suppress(NotFound):
                await service.command(session, partial(_let_go, session, id))
        with suppress(Refused):
            return await run(partial(leave_tombstone, service, id, uses))
    raise Unavailable("Other requests keep moving sessions to this graph. Try again.")


def leave_tombstone(service: Service, id: str, uses: Sequence[Use]) -> None:
    """Each session of the `uses` must have left the graph, and kept its curve since."""
    if not uses:
        return service.graphs.delete(id)
    graph, nodes, columns = service.graphs.get(id), set[str](), set[str]()
    for session in {session for session, _, _ in uses}:
        with suppress(NotFound):
            _gather(service.sessions.journal(session).read(0), id, nodes, columns)
    # With one made-up id, it is never empty, whatever is erased later.
    kept = [secrets.token_hex(16), *(node for node in nodes if node and node in graph)]
    UseStore(service.database).leave_tombstone(tombstone_of(graph, kept, columns), len(graph), uses)
    service.graphs.forget(id)
    service.graphs.store.delete_spare()  # its last session may have gone meanwhile


def _past_uses(service: Service, id: str) -> list[Use]:
    service.graphs.store.summary(id)
    uses, still = UseStore(service.database).of(id), []
    for session in dict.fromkeys(session for session, _, _ in uses):
        with suppress(NotFound):
            still += [session] * (service.sessions.store.record(session).setup.graph == id)
    if still:
        raise _in_use(id, still)
    return uses


def _let_go(id: str, graph: str, session: Session) -> None:
    if session.live.stored.id == graph:
        raise _in_use(graph, [id])
    if session.live.schema.records:  # a tombstone lacks the times from which it has learned
        raise Conflict(
            f"The session {id} has left the graph {graph}, but its log still needs those records. "
            "Delete the session first, or erase single nodes."
        )
    session.keep_curve()


def _gather(events: Iterable[Event], graph: str, nodes: set[str], columns: set[str]) -> None:
    """The names in the events on that graph, and the nodes with a label or a prediction by then."""
    on_it, carried = False, set[str]()
    for event in events:
        if isinstance(event, GraphSet):
            if on_it := event.graph == graph:
                nodes |= carried
        elif node := getattr(event, "node", None):
            (nodes if on_it else carried).add(node)
        elif on_it and isinstance(event, Added):
            nodes.update(event.sources, event.targets, event.attributes, *event.removed)
            nodes.update(event.unchanged)
            columns.update(*event.attributes.values())
        elif on_it and isinstance(event, CheckDrawn | Frozen):
            nodes.update(event.sample if isinstance(event, CheckDrawn) else event.nodes)


def _in_use(id: str, sessions: Sequence[str]) -> Conflict:
    return Conflict(
        f"The graph {id} is in use by sessions that are on it, such as "
        f"{', '.join(sessions[:5])}. Move or delete those first."
    )
