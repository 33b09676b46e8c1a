"""What a session believes, why, and how it has done. Nothing here changes it."""

import io
from typing import Annotated

from fastapi import Query, Request, Response

from cutwise import Session
from cutwise.session import Curve, Explanation, RegretReport
from cutwise_service.http.routes import common
from cutwise_service.http.routes.common import SessionId, reply, service_of
from cutwise_service.http.schemas.bodies import Explain, Score
from cutwise_service.http.schemas.replies import Scores

router = common.router("Reports")


@router.get("/v1/sessions/{id}/regret", response_model=RegretReport)
async def regret(
    request: Request,
    id: SessionId,
    draws: Annotated[int, Query(ge=0, description="Solves for the Rademacher estimate.")] = 0,
) -> Response:
    """Mistakes, regret, the eigenvalue bound and the guarantee."""
    service = service_of(request)
    service.settings.check("max_draws", draws, "draws")
    return reply(await service.command(id, lambda session: session.regret(draws)))


@router.get("/v1/sessions/{id}/curve", response_model=Curve)
async def curve(request: Request, id: SessionId) -> Response:
    """Mistakes, regret and guarantee at up to 50 rounds, and the calibration so far."""
    return reply(await service_of(request).command(id, Session.curve))


@router.post("/v1/sessions/{id}/scores", response_model=Scores)
async def scores(request: Request, id: SessionId, body: Score) -> Response:
    """For each of `nodes`, the learner's belief or the known label."""
    service = service_of(request)
    service.settings.check("max_batch", len(body.nodes), "nodes")

    def command(session: Session) -> Response:
        return reply(Scores(session.scores(body.nodes), list(session.labels(body.nodes).items())))

    return await service.command(id, command)


@router.get(
    "/v1/sessions/{id}/scores.csv", response_class=Response, responses=common.file("text/csv")
)
async def scores_csv(request: Request, id: SessionId) -> Response:
    """Every unlabelled node with its likeliest class, its probabilities and `evidence`."""

    def command(session: Session) -> Response:
        table = io.StringIO(newline="")
        session.write_scores(table)
        return Response(table.getvalue(), 200, common.download(f"scores-{id}.csv"), "text/csv")

    return await service_of(request).command(id, command)


@router.post("/v1/sessions/{id}/explain", response_model=Explanation)
async def explain(request: Request, id: SessionId, body: Explain) -> Response:
    """The known labels that weighed most in a node's probabilities, with a path to each."""
    service = service_of(request)
    service.settings.check("max_batch", body.limit, "as its `limit`")
    return reply(await service.command(id, lambda session: session.explain(body.node, body.limit)))
