"""Threads for all work that blocks, so that the event loop only ever passes requests on."""

import asyncio
import contextvars
import gc
import sys
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, contextmanager, nullcontext
from typing import TypeVar

from cutwise_service.runtime.budget import Budget
from cutwise_service.runtime.children import Children
from cutwise_service.settings import ServerSettings

T = TypeVar("T")

SPARE_THREADS = 32
BRIEF_READS_AT_ONCE = 2
_NEGLIGIBLE_BYTES = 1 << 20
_LARGE_BYTES = 128 << 20
# A round takes the GIL dozens of times, and beside a busy thread it waits this long for each.
_SWITCH_SECONDS = 0.0005


class Workers:
    """A request waits in the event loop, where it holds no thread, until its client goes."""

    def __init__(self, settings: ServerSettings) -> None:
        self._settings = settings
        # Solves that run or wait hold threads, so the spare ones are always there for the rest.
        count = settings.max_running_solves + settings.max_waiting_solves + SPARE_THREADS
        self.threads = ThreadPoolExecutor(count, "cutwise")
        self._idle = Budget(count)
        self._brief = Budget(BRIEF_READS_AT_ONCE)
        self._large = 0
        self.replays = Budget(1)  # of whole logs, which hold the GIL
        self.memory = Budget(settings.share_bytes)
        self.children = Children(settings)
        sys.setswitchinterval(_SWITCH_SECONDS)

    async def run(self, work: Callable[[], T]) -> T:
        loop, context = asyncio.get_running_loop(), contextvars.copy_context()
        async with self._idle.held():
            return await loop.run_in_executor(self.threads, context.run, work)

    async def briefly(self, work: Callable[[], T]) -> T:
        """Run work that parses a little input. Only a few do at once, as they hold the GIL."""
        async with self._brief.held():
            return await self.run(work)

    @asynccontextmanager
    async def room(self, size: int) -> AsyncIterator[None]:
        """Hold `size` bytes of the memory that requests share, once they are free."""
        if size <= _NEGLIGIBLE_BYTES:
            yield
            return
        self._settings.check_memory(size, "The request", "Ask for less at once")
        async with self.memory.held(size):
            with self._no_full_collections() if size > _LARGE_BYTES else nullcontext():
                yield

    @contextmanager
    def _no_full_collections(self) -> Iterator[None]:
        """A batch's objects would set off dozens, each stopping all threads to walk them all."""
        if not self._large:
            self._thresholds = gc.get_threshold()
            gc.set_threshold(*self._thresholds[:2], 1 << 30)
        self._large += 1
        try:
            yield
        finally:
            self._large -= 1
            if not self._large:
                gc.set_threshold(*self._thresholds)

    def close(self) -> None:
        self.threads.shutdown(wait=False, cancel_futures=True)
