"""Looking at the graph that a session is on now. Nothing here changes it."""

from collections import defaultdict
from dataclasses import replace
from typing import Annotated

from fastapi import File, Request, Response

from cutwise import Session, browse
from cutwise.live import GraphSnapshot
from cutwise.session import Explanation
from cutwise_service.http.responses import reply
from cutwise_service.http.routes import common, graphs
from cutwise_service.http.routes.common import SessionId, service_of
from cutwise_service.http.schemas.bodies import Search
from cutwise_service.http.schemas.forms import LabelFile
from cutwise_service.http.schemas.looks import (
    Look,
    NodeFacts,
    SessionGraph,
    SessionSurroundings,
    Total,
)
from cutwise_service.http.schemas.replies import FileLabels, Page
from cutwise_service.store.graphs import GraphSummary

router = common.router("A session's graph")

_REASONS_SUMMED = 2000


@router.get("/v1/sessions/{id}/graph", response_model=SessionGraph)
async def session_graph(request: Request, id: SessionId) -> Response:
    """The counts of the session's graph."""
    service = service_of(request)

    def command(session: Session) -> tuple[GraphSnapshot, GraphSummary]:
        return GraphSnapshot(session.live), service.graphs.store.summary(session.live.stored.id)

    graph, stored = await service.command(id, command)
    marks = stored.id, len(graph.base), len(graph), graph.version.rows, graph.version.edges
    layout = graph.schema.records
    return reply(
        SessionGraph(
            stored.id,
            stored.name,
            nodes=len(graph),
            edges=await service.workers.run(graph.count_edges),
            signed=graph.version.signed,
            directed=stored.directed,
            notes=stored.notes,
            version="-".join(map(str, marks)),
            links=[*layout.links] if layout else [],
            time=layout.time if layout else None,
            dated=not layout or graph.schema.time.kind == "date",
        )
    )


@router.post("/v1/sessions/{id}/search", response_model=Page[str])
async def search_session(request: Request, id: SessionId, body: Search) -> Response:
    """Ids that begin with `text`, and then those that hold it in any letter case."""
    service = service_of(request)
    return await graphs.matches(service, await common.snapshot_of(service, id), body)


@router.post("/v1/sessions/{id}/neighbourhood", response_model=browse.Neighbourhood)
async def session_neighbourhood(
    request: Request, id: SessionId, body: SessionSurroundings
) -> Response:
    """The nodes within `hops` of a node, nearest first, and the edges among them."""
    service = service_of(request)
    graph = await common.snapshot_of(service, id)
    return await graphs.surroundings(service, graph, body, body.also)


@router.post("/v1/sessions/{id}/node", response_model=NodeFacts)
async def node_facts(request: Request, id: SessionId, body: Look) -> Response:
    """A node's attributes and edges, and its label or else the belief in it."""
    service, node, limit = service_of(request), body.node, body.limit

    def look() -> tuple[int, list[browse.Value], list[browse.Ties], list[browse.EntityRecords]]:
        return (
            browse.degree(graph, node),
            browse.values(graph, node),
            browse.ties(graph, node, limit),
            browse.linked_records(graph, node, body.records),
        )

    def command(session: Session) -> Response:
        label = session.labels([node]).get(node)
        belief, totals = None, []
        if label is None and body.explain:
            whole = session.explain(node, _REASONS_SUMMED)
            belief = replace(whole, reasons=whole.reasons[:limit], weights=whole.weights[:limit])
            totals = _totals(whole)
        others = [other for each in ties for other, _ in each.heaviest]
        others += [record.node for each in linked for record in each.some]
        # The session may have moved to another graph since the look.
        known = [*session.labels(other for other in others if other in session.live).items()]
        return reply(NodeFacts(node, label, degree, values, ties, known, belief, totals, linked))

    graph = await common.snapshot_of(service, id)
    degree, values, ties, linked = await service.workers.run(look)
    return await service.command(id, command)


@router.post("/v1/sessions/{id}/read-labels", response_model=FileLabels)
async def read_session_labels(
    request: Request, id: SessionId, form: Annotated[LabelFile, File()]
) -> Response:
    """Read a file's labels for the session's graph, and store nothing.

    Try `labels.csv` with the lines `node,label`, `0,Mr. Hi` and `33,Officer`.
    """
    service = service_of(request)
    return await graphs.file_labels(service, await common.snapshot_of(service, id), form)


def _totals(explanation: Explanation) -> list[Total]:
    shares = defaultdict(list)
    for reason in explanation.reasons:
        shares[reason.label, reason.supports].append(reason.share)
    totals = (Total(*kind, len(some), sum(some)) for kind, some in shares.items())
    return sorted(totals, key=lambda total: -total.share)
