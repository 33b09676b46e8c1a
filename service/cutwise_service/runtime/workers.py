"""Threads for all work that blocks, so that the event loop only ever passes requests on."""

import asyncio
import contextvars
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TypeVar

from cutwise_service.errors import Unavailable
from cutwise_service.settings import ServerSettings

T = TypeVar("T")

SPARE_THREADS = 32
BUILDS_AT_ONCE = 4


@dataclass
class _Line:
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    length: int = 0


class Workers:
    """A request waits for its turn in the event loop, where it holds no thread."""

    def __init__(self, settings: ServerSettings) -> None:
        self._settings = settings
        # Solves that run or wait hold threads, so the spare ones are always there for the rest.
        solving = settings.max_running_solves + settings.max_waiting_solves
        self._threads = ThreadPoolExecutor(solving + SPARE_THREADS, "cutwise")
        self._builds = asyncio.Semaphore(BUILDS_AT_ONCE)
        self._lines: dict[str, _Line] = {}

    async def run(self, work: Callable[[], T]) -> T:
        context = contextvars.copy_context()
        return await asyncio.get_running_loop().run_in_executor(self._threads, context.run, work)

    async def build(self, work: Callable[[], T]) -> T:
        """Run work that reads a file or makes a graph. Only a few do at once, to bound memory."""
        async with self._builds:
            return await self.run(work)

    async def in_turn(self, session: str, work: Callable[[], T]) -> T:
        """Run `work` after the earlier requests for the same session."""
        line = self._lines.get(session) or self._lines.setdefault(session, _Line())
        if line.length > self._settings.max_waiting_requests:
            past = self._settings.past("max_waiting_requests", "Try again in a moment")
            raise Unavailable(f"The line of requests for this session would grow {past}")
        line.length += 1
        try:
            async with line.turn:
                return await self.run(work)
        finally:
            line.length -= 1
            if not line.length:
                del self._lines[session]

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
