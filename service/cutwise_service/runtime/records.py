"""Starting a session from a file of records: its graph, the session and its labels, or none."""

import asyncio
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from typing import Any

from cutwise import CutwiseError, Session
from cutwise.session import ReadTimes, Settings, settings_for
from cutwise_service.runtime import footprint, reading
from cutwise_service.runtime.jobs import RecordFile
from cutwise_service.runtime.service import Service
from cutwise_service.store.database import Refused
from cutwise_service.store.sessions import SessionRecord


@dataclass(frozen=True)
class Begun:
    session: SessionRecord
    labels: int
    notes: tuple[str, ...]


async def start(
    service: Service,
    source: RecordFile,
    name: str | None,
    given: dict[str, Any],
    reviewer: str | None,
) -> Begun:
    """`name` is for the graph, and `given` are the session's settings."""
    sessions, workers = service.sessions, service.workers
    graph, read = await reading.stored(service, source, name)
    count = len(read["nodes"])

    def create() -> str:
        service.settings.check("max_batch", count, "labels")
        settings = settings_for(read["labels"], given)
        sessions.check_names(settings.get("classes", ()), settings.get("name"))
        return sessions.create(graph.id, Settings.of(**settings)).id

    def reveal(session: Session) -> tuple[str, ...]:
        rows = list(zip(read["nodes"], read["labels"], strict=True))
        session.reveal_many(rows, time=ReadTimes(read["times"]), reviewer=reviewer)
        session.slide()
        return session.notes

    async with AsyncExitStack() as on_failure:
        on_failure.push_async_callback(_take_back, service.graphs.delete, graph.id)
        async with workers.room(footprint.batch_bytes(count)):
            id = await workers.run(create)
            on_failure.push_async_callback(_take_back, sessions.delete, id)
            notes = await service.command(id, reveal)
        record = await workers.run(lambda: sessions.store.record(id))
        on_failure.pop_all()
    return Begun(record, count, (*graph.notes, *notes))


async def _take_back(delete: Callable[[str], None], id: str) -> None:
    """Not through the workers, whose line drops a request as soon as its client has gone."""
    with suppress(CutwiseError, Refused):
        await asyncio.to_thread(delete, id)
