"""What a session believes, why, and how it has done. Nothing here changes it."""

import time
from collections.abc import AsyncIterator, Callable, Sequence
from functools import partial
from typing import Annotated, Any

from fastapi import Query, Request, Response

from cutwise import Session
from cutwise.session import (
    CsvScores,
    Curve,
    Explanation,
    ParquetScores,
    RegretReport,
    ScoreFile,
    Scoring,
)
from cutwise_service.http.blinding import masked_scores
from cutwise_service.http.responses import Stream, reply
from cutwise_service.http.routes import common
from cutwise_service.http.routes.common import SessionId, service_of
from cutwise_service.http.schemas.bodies import Explain, Score
from cutwise_service.http.schemas.replies import Scores
from cutwise_service.runtime import reporting, visit
from cutwise_service.runtime.service import Service

router = common.router("Reports")

_PARQUET = "application/vnd.apache.parquet"
_CELLS_PER_PIECE = 50_000
_FIRST_PIECE, _TURN_SECONDS = 16, 0.015
_BUSY_TURN_SECONDS, _BUSY_FOR_SECONDS = 0.003, 1.0  # while the session's log grows


@router.get("/v1/sessions/{id}/regret", response_model=RegretReport)
async def regret(
    request: Request,
    id: SessionId,
    draws: Annotated[int, Query(ge=0, description="Solves for the Rademacher estimate.")] = 0,
) -> Response:
    """Mistakes, regret, the eigenvalue bound and the guarantee."""
    service = service_of(request)
    service.settings.check("max_draws", draws, "draws")
    return reply(await reporting.regret(service, id, draws))


@router.get("/v1/sessions/{id}/curve", response_model=Curve)
async def curve(request: Request, id: SessionId) -> Response:
    """Mistakes, regret and guarantee at up to 50 rounds, and the calibration so far."""
    return reply(await reporting.curve(service_of(request), id))


@router.post("/v1/sessions/{id}/scores", response_model=Scores)
async def scores(request: Request, id: SessionId, body: Score) -> Response:
    """For each of `nodes`, the learner's belief or the known label."""
    service = service_of(request)
    service.settings.check("max_batch", len(body.nodes), "nodes")

    def command(session: Session) -> Response:
        return reply(Scores(session.scores(body.nodes), list(session.labels(body.nodes).items())))

    async with common.room_for(service, id, len(body.nodes)):
        return await service.command(id, command)


@router.get(
    "/v1/sessions/{id}/scores.csv", response_class=Response, responses=common.file("text/csv")
)
async def scores_csv(request: Request, id: SessionId) -> Response:
    """Each unlabelled node within `where`: its likeliest class, probabilities and `evidence`.

    If a class is added during the download, the file keeps its columns, and the later rows have
    the probabilities given that the node is of one of those classes.
    """
    pieces = await _score_pieces(service_of(request), id, CsvScores)
    return Stream(pieces, 200, common.download(f"scores-{id}.csv"), "text/csv")


@router.get(
    "/v1/sessions/{id}/scores.parquet", response_class=Response, responses=common.file(_PARQUET)
)
async def scores_parquet(request: Request, id: SessionId) -> Response:
    """The same as Parquet."""
    pieces = await _score_pieces(service_of(request), id, ParquetScores)
    return Stream(pieces, 200, common.download(f"scores-{id}.parquet"), _PARQUET)


async def _score_pieces(
    service: Service, id: str, kind: Callable[[Sequence[str]], ScoreFile]
) -> AsyncIterator[bytes]:
    """Each piece takes a short turn of its own, so that rounds go on between them."""

    def score(scoring: Scoring, size: int, session: Session) -> tuple[Any, Scoring, float, int]:
        began = time.perf_counter()
        most = max(_CELLS_PER_PIECE // (len(scoring.classes) + 2), 1)
        table, after = session.score_next(scoring, min(size, most))
        pace = (after.done - scoring.done) / (time.perf_counter() - began)
        return masked_scores(table, visit.current().withheld), after, pace, session.log_length

    async def pieces(scoring: Scoring) -> AsyncIterator[bytes]:
        file = await service.workers.run(partial(kind, scoring.classes))
        size, seen, busy_until = _FIRST_PIECE, 0, 0.0
        while scoring.left:
            table, scoring, pace, events = await service.command(id, partial(score, scoring, size))
            if seen and events != seen:
                busy_until = time.monotonic() + _BUSY_FOR_SECONDS
            turn = _BUSY_TURN_SECONDS if time.monotonic() < busy_until else _TURN_SECONDS
            size, seen = min(max(int(pace * turn), _FIRST_PIECE), 2 * size), events
            yield await service.workers.run(partial(file.add, table))
        yield await service.workers.run(file.end)

    return pieces(await service.command(id, Session.scoring))


@router.post("/v1/sessions/{id}/explain", response_model=Explanation)
async def explain(request: Request, id: SessionId, body: Explain) -> Response:
    """The known labels that weighed most in a node's probabilities, with a path to each."""
    service = service_of(request)
    service.settings.check("max_batch", body.limit, "as its `limit`")
    async with common.room_for_top(service, id, body.limit, with_classes=False):
        if body.prediction is None:
            return await service.command(id, lambda s: reply(s.explain(body.node, body.limit)))
    return reply(await reporting.explanation(service, id, body.node, body.prediction, body.limit))
