"""Fits beside the requests. Each runs in a child process, while the session's old model answers."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from contextvars import Context
from functools import partial
from typing import TypeVar

from cutwise import LimitExceeded, Session
from cutwise.cores import cores
from cutwise.session import Begun
from cutwise_service.errors import NotFound, Unavailable
from cutwise_service.runtime import visit
from cutwise_service.runtime.budget import Budget
from cutwise_service.runtime.footprint import twin_bytes
from cutwise_service.runtime.metrics import Metrics
from cutwise_service.runtime.turns import Turns
from cutwise_service.runtime.workers import Workers
from cutwise_service.settings import ServerSettings

T = TypeVar("T")

PATIENCE_SECONDS = 60.0  # with a fit that another replica began, or this one before a restart
GIVE_UP_SECONDS = 3600.0  # for so long after a child has failed, its session waits for its fits

log = logging.getLogger(__name__)


class Fitter:
    def __init__(
        self, settings: ServerSettings, workers: Workers, turns: Turns, metrics: Metrics
    ) -> None:
        self._settings, self._workers = settings, workers
        self._turns, self._metrics = turns, metrics
        self._cores = Budget(max(cores() - 1, 1))
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._failed: dict[str, float] = {}

    def is_needed(self, id: str, session: Session) -> bool:
        """Ask within the session's turn."""
        return id not in self._tasks and session.fits.is_needed(self._is_beside(id))

    def start(self, id: str) -> None:
        if id not in self._tasks:
            # It outlives the request that set it off, and so takes nothing of that one's context.
            self._tasks[id] = asyncio.create_task(self._tend(id), context=Context())

    async def idle(self) -> None:
        while self._tasks:
            await asyncio.wait([*self._tasks.values()])

    async def stop(self) -> None:
        """The log says which fits had begun, so the next server makes them."""
        for task in self._tasks.values():
            task.cancel()
        if self._tasks:
            await asyncio.wait([*self._tasks.values()])

    def _is_beside(self, id: str) -> bool:
        if id in self._failed and time.monotonic() > self._failed.get(id, 0) + GIVE_UP_SECONDS:
            self._failed.pop(id, None)
        return not self._settings.wait_for_fits and id not in self._failed

    async def _tend(self, id: str) -> None:
        def step(session: Session) -> tuple[Begun | None, int]:
            length = session.log_length
            return session.fits.step(self._is_beside(id)), length

        try:
            # If the database is away, the session's next request sets this off again.
            with visit.serving(visit.Visit()), suppress(NotFound, Unavailable):
                while (found := await self._in_turn(id, step))[0]:
                    begun, length = found[0], found[1]
                    age = time.time() - begun.time
                    if begun.number < length and 0 <= age < PATIENCE_SECONDS:
                        await asyncio.sleep(PATIENCE_SECONDS - age)
                    else:
                        await self._finish(id, begun)
        except Exception:
            log.exception("A fit could not be arranged.", extra={"session": id})
        finally:
            del self._tasks[id]

    async def _finish(self, id: str, begun: Begun) -> None:
        try:
            async with self._cores.held():
                with self._metrics.running_fits.track_inprogress():
                    await self._fit(id, begun)
        except (NotFound, Unavailable):
            raise
        except Exception as error:
            self._failed[id], is_large = time.monotonic(), isinstance(error, LimitExceeded)
            log.warning(
                "A fit failed beside the requests, so this session waits for its fits for an hour.",
                extra={"session": id, "reason": "memory" if is_large else "fault"},
                exc_info=not is_large,
            )

    async def _fit(self, id: str, begun: Begun) -> None:
        workers, job = self._workers, begun.job
        key = await workers.run(lambda: job.key)
        if not (data := await workers.run(partial(begun.store.fit, key))):
            async with workers.children.result(lambda: job.run, idle=True) as data:
                if data is None:
                    raise RuntimeError("The fitted models cannot be stored.")
                await workers.run(partial(begun.store.keep_fit, key, data))
            self._metrics.fits.inc()
        prepare, size = await self._in_turn(
            id, lambda session: (session.fits.preparation(begun, data), twin_bytes(session))
        )
        if prepare:
            async with workers.room(min(size, self._settings.share_bytes)):
                prepared = await workers.run(prepare)
                await self._in_turn(id, lambda session: session.fits.take_over(begun, prepared))

    async def _in_turn(self, id: str, command: Callable[[Session], T]) -> T:
        return await self._turns.command(id, command, short=False)
