"""Changing a session's graph in place, and storing what it has become."""

import secrets
from collections.abc import Sized
from contextlib import suppress
from dataclasses import replace
from itertools import compress, filterfalse
from typing import Annotated

from fastapi import Header, Request, Response

from cutwise import CutwiseError, Session
from cutwise.live import GraphSnapshot
from cutwise.log import Added
from cutwise.session import Changes, Prediction
from cutwise.values import as_text
from cutwise_service.http.responses import reply
from cutwise_service.http.roles import check_weakens_nothing
from cutwise_service.http.routes import common
from cutwise_service.http.routes.common import SessionId, service_of
from cutwise_service.http.schemas.growth import Add, Addition, Remove, StoreGraph
from cutwise_service.runtime import footprint
from cutwise_service.runtime.service import Service
from cutwise_service.runtime.turns import Batch
from cutwise_service.store.graphs import GraphSummary

router = common.router("A session's graph")

KeyHeader = Annotated[str | None, Header(alias="Idempotency-Key", description="The same as `key`.")]


@router.post("/v1/sessions/{id}/add", response_model=Addition)
async def add_to_session(
    request: Request, id: SessionId, body: Add, header: KeyHeader = None
) -> Response:
    """Add edges and nodes and set attributes, all or nothing, and then predict some nodes."""
    service = service_of(request)
    size = _checked_bytes(service, edges=body.edges, nodes=body.nodes)
    service.settings.check("max_batch", len(body.predict), "nodes to predict")
    # If another replica writes between the addition and the predictions, the command runs again.
    key = common.retry_key(service, header, body.key) or secrets.token_hex(16)
    adding = _Adding(request, body, key)
    batch = Batch([adding], _add_all)

    def command(session: Session) -> Response:
        (done,) = batch.results(session)
        if isinstance(done, CutwiseError):
            raise done
        return reply(adding.answer(session, done))

    async with common.room_for(service, id, len(body.predict), size):
        items = body.edges, body.nodes, body.attributes or (), body.predict
        return await service.command(id, command, max(map(len, items)) <= common.FEW, batch)


class _Adding:
    """The two steps of one request, between which others may take theirs."""

    def __init__(self, request: Request, body: Add, key: str) -> None:
        self._request, self._body, self._key = request, body, key
        self.wanted: list[str] = []
        self._kept: Changes | None = None

    def add(self, session: Session) -> Changes | CutwiseError:
        body, length = self._body, session.log_length

        def admit(event: Added) -> None:
            check_weakens_nothing(self._request, session.live, event)
            if self.wanted:
                session.live.require(filterfalse(set(event.nodes).__contains__, self.wanted))

        given = body.edges, body.attributes
        try:
            self.wanted = [as_text(node, "A node to `predict`") for node in body.predict]
            done = session.add(*given, nodes=body.nodes, time=body.time, key=self._key, admit=admit)
        except CutwiseError as error:
            return error
        if session.log_length > length:
            self._kept = done
        return self._kept or done

    def answer(self, session: Session, done: Changes) -> Addition:
        labels = dict[str, str]()
        try:
            labels = session.labels(self.wanted)
            made = _predictions(session, self.wanted, labels)
        except CutwiseError as error:
            if not self._kept:
                raise
            # A refusal would say that nothing has changed.
            note = f"The addition is kept, but nothing was predicted. {error}"
            done, made = replace(done, notes=(*done.notes, note)), []
        return Addition(**vars(done), predictions=made, labels=[*labels.items()])


def _add_all(session: Session, several: list[_Adding]) -> list[Changes | CutwiseError]:
    """All additions come before any prediction, so that the learner is asked once."""
    results = [each.add(session) for each in several]
    if len(several) > 1:
        added = compress(several, (isinstance(done, Changes) for done in results))
        with suppress(CutwiseError):  # then each meets its own
            wanted = [node for each in added for node in each.wanted]
            _predictions(session, wanted, session.labels(wanted))
    return results


def _predictions(session: Session, nodes: list[str], labels: dict[str, str]) -> list[Prediction]:
    unlabelled = [node for node in nodes if node not in labels]
    return session.predict_many(unlabelled) if unlabelled else []


@router.post("/v1/sessions/{id}/remove", response_model=Changes)
async def remove_from_session(
    request: Request, id: SessionId, body: Remove, header: KeyHeader = None
) -> Response:
    """Remove the edges between some pairs, and the added ones that are old. The nodes stay."""
    service = service_of(request)
    key = common.retry_key(service, header, body.key)
    async with service.workers.room(_checked_bytes(service, edges=body.edges)):
        return reply(
            await service.command(id, lambda s: s.remove(body.edges, before=body.before, key=key))
        )


@router.post("/v1/sessions/{id}/graph", status_code=201, response_model=GraphSummary)
async def store_session_graph(request: Request, id: SessionId, body: StoreGraph) -> Response:
    """Store the session's graph as it is now, as a new graph. The session stays where it is."""
    service = service_of(request)
    service.sessions.check_names((), body.name)

    def command(session: Session) -> tuple[GraphSnapshot, str | None]:
        name = body.name or service.graphs.store.summary(session.live.stored.id).name
        return GraphSnapshot(session.live), name

    def store() -> GraphSummary:
        graph = live.frozen()
        if graph is live.stored:
            graph = graph.with_columns(graph.attributes)  # for an id of its own
        return service.graphs.store.add(graph, name)

    live, name = await service.command(id, command)
    async with service.workers.room(footprint.packing_bytes(live)):
        return reply(await service.workers.run(store), 201)


def _checked_bytes(service: Service, **lists: Sized) -> int:
    for name, items in lists.items():
        service.settings.check("max_batch", len(items), name)
    return footprint.addition_bytes(sum(map(len, lists.values())))
