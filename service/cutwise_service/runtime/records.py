"""Starting a session from a file of records: its graph, the session and its labels, or none."""

import asyncio
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from hashlib import file_digest
from typing import Any

from cutwise import CutwiseError, Session
from cutwise.session import ReadTimes, Settings, settings_for
from cutwise_service.runtime import creating, footprint, reading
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
    key: str | None = None,
) -> Begun:
    """`name` is for the graph, and `given` are the session's settings.

    A repeat under a `key` gives the first session, with its labels if a kill had left it none.
    """
    sessions, workers = service.sessions, service.workers
    table = key and await workers.run(lambda: _digest(source.file))
    graph, read = await reading.stored(service, source, name)
    count = len(read["nodes"])

    def create() -> SessionRecord:
        service.settings.check("max_batch", count, "labels")
        settings = settings_for(read["labels"], given)
        sessions.check_names(settings.get("classes", ()), settings.get("name"))
        prefix = creating.id_prefix(reviewer, key, table, source.options, given)
        return creating.create(service, graph.id, Settings.of(**settings), prefix)

    def reveal(session: Session) -> tuple[str, ...]:
        if not repeated or session.log_length == 1:
            rows = list(zip(read["nodes"], read["labels"], strict=True))
            session.reveal_many(rows, time=ReadTimes(read["times"]), reviewer=reviewer)
            session.slide()
        return session.notes

    async with AsyncExitStack() as on_failure:
        on_failure.push_async_callback(_take_back, service.graphs.delete, graph.id)
        async with workers.room(footprint.batch_bytes(count)):
            made = await workers.run(create)
            if not (repeated := made.setup.graph != graph.id):
                on_failure.push_async_callback(_take_back, sessions.delete, made.id)
            notes = await service.command(made.id, reveal)
        record = await workers.run(lambda: sessions.store.record(made.id))
        if not repeated:  # or else this reading's graph is spare
            on_failure.pop_all()
    return Begun(record, count, (*graph.notes, *notes))


def _digest(file: Any) -> str:
    digest = file_digest(file, "sha256").hexdigest()
    file.seek(0)
    return digest


async def _take_back(delete: Callable[[str], None], id: str) -> None:
    """Not through the workers, whose line drops a request as soon as its client has gone."""
    with suppress(CutwiseError, Refused):
        await asyncio.to_thread(delete, id)
