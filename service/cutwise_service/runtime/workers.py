"""Threads for all work that blocks, so that the event loop only ever passes requests on."""

import asyncio
import contextvars
import sys
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from typing import Any, TypeVar

from cutwise_service.runtime.budget import Budget
from cutwise_service.runtime.children import Children
from cutwise_service.settings import ServerSettings

T = TypeVar("T")

SPARE_THREADS = 32
BRIEF_READS_AT_ONCE = 2
_NEGLIGIBLE_BYTES = 1 << 20
# A round takes the GIL dozens of times, and beside a busy thread it waits this long for each.
_SWITCH_SECONDS = 0.0005
PAUSE_SECONDS = 0.005


def pause_for(work: Future[Any]) -> None:
    """Hold the event loop until a thread's `work` is done, but only for a moment.

    Otherwise the two would trade the GIL at every system call, and hold each other up. With several
    sessions at work it does not pay, as fewer of them would then share a commit.
    """
    with suppress(TimeoutError):
        work.exception(PAUSE_SECONDS)


class Workers:
    """A request waits in the event loop, where it holds no thread, until its client goes."""

    def __init__(self, settings: ServerSettings) -> None:
        self._settings = settings
        # Solves that run or wait hold threads, so the spare ones are always there for the rest.
        count = settings.max_running_solves + settings.max_waiting_solves + SPARE_THREADS
        self.threads = ThreadPoolExecutor(count, "cutwise")
        self._idle = Budget(count)
        self._brief = Budget(BRIEF_READS_AT_ONCE)
        self.replays = Budget(1)  # of whole logs, which hold the GIL
        self.memory = Budget(settings.share_bytes)
        self.children = Children(settings)
        sys.setswitchinterval(_SWITCH_SECONDS)

    async def run(self, work: Callable[[], T], pause: bool = False) -> T:
        """With `pause`, the event loop waits a moment for it."""
        async with self._idle.held():
            future = self.threads.submit(contextvars.copy_context().run, work)
            if pause:
                pause_for(future)
            return await asyncio.wrap_future(future)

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
            yield

    def close(self) -> None:
        self.threads.shutdown(wait=False, cancel_futures=True)
