"""How a session's predictions have fared over time."""

from typing import Annotated

from fastapi import Query, Request, Response

from cutwise.monitoring import Period
from cutwise.session import DEFAULT_PERIOD
from cutwise_service.http.responses import reply
from cutwise_service.http.routes import common
from cutwise_service.http.routes.common import Limit, SessionId, service_of
from cutwise_service.http.schemas.replies import Page
from cutwise_service.runtime import visit

router = common.router("Reports")


@router.get("/v1/sessions/{id}/performance", response_model=Page[Period])
async def performance(
    request: Request,
    id: SessionId,
    period: Annotated[
        str, Query(description="Whole hours, such as 12h or 7d; among plain times, a number.")
    ] = DEFAULT_PERIOD,
    label: Annotated[
        str | None, Query(alias="class", description="The class to find; by default the rare one.")
    ] = None,
    limit: Limit = None,
) -> Response:
    """The latest `limit` periods, by default all, oldest first: labels, precision, cost and drift.

    For keys below admin, the open nodes of blind checks are left out.
    """
    service, blind = service_of(request), visit.current().blinded
    sums = await service.command(id, lambda session: session.sums(period, label, blind=blind))
    return await service.workers.run(lambda: reply(Page(sums.periods(limit))))
