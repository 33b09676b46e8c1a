"""A round: predict a node, and reveal its label."""

from typing import cast

from fastapi import Request, Response

from cutwise import Session
from cutwise.session import Outcome, Prediction
from cutwise_service.http.responses import reply
from cutwise_service.http.roles import author
from cutwise_service.http.routes import common
from cutwise_service.http.routes.common import SessionId, service_of
from cutwise_service.http.schemas.bodies import Predict, PredictMany, Reveal
from cutwise_service.http.schemas.replies import Page
from cutwise_service.runtime.turns import Batch

router = common.router("Rounds")


@router.post("/v1/sessions/{id}/predict", response_model=Prediction)
async def predict(request: Request, id: SessionId, body: Predict) -> Response:
    """Answer for an unlabelled node. Until a label changes, asking again gives the same answer."""
    usual = not (body.programs or body.peek)
    batch = Batch([body.node], Session.predict_many) if usual else None

    def command(session: Session) -> Prediction:
        if batch and batch.shared:
            return cast(Prediction, batch.shared[0])
        return session.predict(body.node, body.programs, body.peek)

    return reply(await service_of(request).command(id, command, True, batch))


@router.post("/v1/sessions/{id}/reveal", response_model=Outcome)
async def reveal(request: Request, id: SessionId, body: Reveal) -> Response:
    """Give a node's true label, which scores its prediction if it has one."""
    reviewer = author(request, body.reviewer)

    def command(session: Session) -> Outcome:
        return session.reveal(
            body.node,
            body.label,
            body.replace,
            body.prediction,
            reviewer=reviewer,
            replaces=body.replaces,
            force=body.force,
            time=body.time,
        )

    return reply(await service_of(request).command(id, command, short=True))


@router.post("/v1/sessions/{id}/predictions", response_model=Page[Prediction])
async def predict_many(request: Request, id: SessionId, body: PredictMany) -> Response:
    """Predict several nodes, all or nothing."""
    service = service_of(request)
    service.settings.check("max_batch", len(body.nodes), "nodes")

    def command(session: Session) -> Response:
        return reply(Page(session.predict_many(body.nodes, body.programs, body.peek)))

    async with common.room_for(service, id, len(body.nodes)):
        return await service.command(id, command, short=len(body.nodes) <= common.FEW)
