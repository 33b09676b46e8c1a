"""The reasons for an earlier prediction. They are read from the store, and so hold up no round."""

from collections.abc import Callable

from cutwise import Session
from cutwise.session import Explanation
from cutwise_service.errors import Unavailable
from cutwise_service.runtime.footprint import twin_bytes
from cutwise_service.runtime.service import Service


async def explanation(
    service: Service, id: str, node: str, prediction: int, limit: int
) -> Explanation:
    sessions, workers = service.sessions, service.workers

    def prepare(session: Session) -> tuple[Callable[[], Explanation], int]:
        return session.recalling(node, prediction, limit, sessions.journal(id)), twin_bytes(session)

    before = await workers.run(lambda: sessions.store.record(id).erased_at)
    recall, size = await service.command(id, prepare)
    try:
        async with workers.replays.held(), workers.room(min(size, service.settings.share_bytes)):
            return await workers.run(recall)
    finally:
        if await workers.run(lambda: sessions.store.record(id).erased_at) != before:
            raise Unavailable("A node was erased while the log was read. Ask again.")
