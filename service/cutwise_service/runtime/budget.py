"""Waiting in line for a share of something scarce: memory, threads, or a session's turn."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from cutwise_service.runtime import visit


class Budget:
    """First come, first served. Whoever's client goes leaves the line. For the event loop only."""

    def __init__(self, total: int) -> None:
        self.total = self.free = total
        self._line: deque[tuple[int, asyncio.Future[None]]] = deque()

    @property
    def waiting(self) -> int:
        return len(self._line)

    async def take(self, amount: int) -> None:
        if not self._line and self.take_if_free(amount):
            return
        granted: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._line.append((amount, granted))
        try:
            await visit.current().wait(granted)
        except BaseException:
            if not granted.done():
                self._line.remove((amount, granted))
            self.give(amount if granted.done() else 0)
            raise

    def take_if_free(self, amount: int) -> bool:
        if amount > self.free:
            return False
        self.free -= amount
        return True

    def give(self, amount: int) -> None:
        self.free += amount
        while self._line and self.take_if_free(self._line[0][0]):
            self._line.popleft()[1].set_result(None)

    @asynccontextmanager
    async def held(self, amount: int = 1) -> AsyncIterator[None]:
        await self.take(amount)
        try:
            yield
        finally:
            self.give(amount)
