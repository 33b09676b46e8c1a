"""Reports that solve programs or read the log again. They only begin in the session's turn, and so
hold up no round."""

from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext, suppress
from functools import partial

from cutwise import Session
from cutwise.session import Curve, Explanation, RegretReport, Reports
from cutwise_service.errors import Unavailable
from cutwise_service.runtime.footprint import packing_bytes, twin_bytes
from cutwise_service.runtime.service import Service
from cutwise_service.store.journal import Overtaken

_SHORT_LOG = 10_000  # events, whose reading need not wait for that of a long one


async def regret(service: Service, id: str, draws: int) -> RegretReport:
    async with service.turns.one_at_a_time(id, "regret"):
        reports, size = await service.command(id, partial(_reports, service, id, False))
        async with _room(service, size):
            return await service.workers.run(partial(reports.regret, draws))


async def curve(service: Service, id: str) -> Curve:
    with suppress(Overtaken):  # by the deletion of an earlier graph
        async with service.turns.one_at_a_time(id, "curve"), _without_erasure(service, id):
            reports, size = await service.command(id, partial(_reports, service, id, True))
            is_long = reports.reads_log and reports.state.length > _SHORT_LOG
            replaying = service.workers.replays.held() if is_long else nullcontext()
            async with replaying, _room(service, size):
                found = await service.workers.run(reports.curve)
            service.sessions.weigh_again(id)
            return found
    return await service.command(id, Session.curve)


async def explanation(
    service: Service, id: str, node: str, prediction: int, limit: int
) -> Explanation:
    def prepare(session: Session) -> tuple[Callable[[], Explanation], int]:
        journal = service.sessions.journal(id)
        return session.recalling(node, prediction, limit, journal), twin_bytes(session)

    async with _without_erasure(service, id):
        recall, size = await service.command(id, prepare)
        async with service.workers.replays.held(), _room(service, size):
            return await service.workers.run(recall)


def _reports(service: Service, id: str, with_curve: bool, session: Session) -> tuple[Reports, int]:
    """With the memory that they take."""
    journal, live = service.sessions.journal(id), session.live
    journal.seen = session.log_length
    reports = session.reporting(journal, service.sessions.programs())
    if with_curve and reports.reads_log:
        return reports, twin_bytes(session)
    packs = live.reshaped and reports.game.settings.comparator == "laplacian"
    return reports, packing_bytes(live) if packs else 0


def _room(service: Service, size: int) -> AbstractAsyncContextManager[None]:
    return service.workers.room(min(size, service.settings.share_bytes))


@asynccontextmanager
async def _without_erasure(service: Service, id: str) -> AsyncIterator[None]:
    erased_at = partial(service.workers.run, lambda: service.sessions.store.record(id).erased_at)
    before = await erased_at()
    try:
        yield
    finally:
        if await erased_at() != before:
            raise Unavailable("A node was erased while the log was read. Ask again.")
