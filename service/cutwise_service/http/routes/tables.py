"""Looking at a table of records, and backtesting it. Nothing here is stored."""

from functools import partial
from typing import Annotated

from fastapi import File, Request, Response

from cutwise_service.http.responses import reply
from cutwise_service.http.routes import common
from cutwise_service.http.routes.common import service_of
from cutwise_service.http.schemas.forms import TableUpload
from cutwise_service.http.schemas.tables import (
    BacktestReport,
    BacktestUpload,
    RecordPreview,
)
from cutwise_service.runtime import reading
from cutwise_service.web import backtest_job

router = common.router("Records")


@router.post("/v1/records/preview", response_model=RecordPreview)
async def preview_records(request: Request, form: Annotated[TableUpload, File()]) -> Response:
    """A table's columns with their first cells, and a guess at its time, links and label.

    Try `payments.csv` with the lines `time,card,amount` and `2024-03-01,4111,20`.
    """
    source = form.upload()
    found = await reading.result_of(service_of(request), source.preview, source.files)
    return reply(RecordPreview.of(found))


@router.post("/v1/records/backtest", response_model=BacktestReport)
async def backtest_records(request: Request, form: Annotated[BacktestUpload, File()]) -> Response:
    """Replay a table in order of time, as `cutwise backtest` does. It needs 20 rows or more.

    The reply comes when it is done, which takes seconds or minutes. To stop it, hang up.
    """
    service, source = service_of(request), form.upload()
    given = form.settings.model_dump(exclude_unset=True) if form.settings else {}
    await reading.check_briefly(service, source.read)
    options = source.options | given | {"positive": form.positive}
    job = partial(backtest_job.run, source.file, options, service.settings.limits)
    async with service.workers.children.result(lambda: job, source.files) as result:
        return reply(result)
