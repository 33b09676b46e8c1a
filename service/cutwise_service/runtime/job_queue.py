"""Short jobs, which one thread does in a row for as long as none turns out to be slow."""

import asyncio
from collections import deque
from collections.abc import Callable
from concurrent.futures import Executor, Future
from threading import Lock

from cutwise_service.runtime.workers import pause_for

PATIENCE_SECONDS = 0.01


class JobQueue:
    """Waking a thread for each job would cost as much as the job, and threads share the GIL anyway.

    A slow job keeps its thread, and another thread takes over the queue. If that one is held up
    at once too, each job that waits gets a thread of its own. A job must raise nothing.
    """

    def __init__(self, threads: Executor) -> None:
        self._threads = threads
        self._jobs: deque[Callable[[], None]] = deque()
        self._lock = Lock()
        self._worker: object | None = None  # stands for the thread that serves the queue
        self._taken = 0
        self._watching = False

    def start(self, job: Callable[[], None], pause: bool) -> None:
        """For the event loop, which with `pause` waits a moment for it."""
        if (work := self.add(job)) and pause:
            pause_for(work)
        if self._worker is not None and not self._watching:
            self._watching = True
            self._look_later(False)

    def add(self, job: Callable[[], None]) -> Future[None] | None:
        """For a job that leads to another. It gives the work of a thread that had to be woken."""
        with self._lock:
            self._jobs.append(job)
            return self._new_worker() if self._worker is None else None

    def _new_worker(self) -> Future[None]:
        self._worker = object()
        return self._threads.submit(self._work, self._worker)

    def _work(self, me: object) -> None:
        while True:
            with self._lock:
                if self._worker is not me:
                    return
                if not self._jobs:
                    self._worker = None
                    return
                job = self._jobs.popleft()
                self._taken += 1
            job()

    def _look_later(self, held_up: bool) -> None:
        asyncio.get_running_loop().call_later(PATIENCE_SECONDS, self._look, self._taken, held_up)

    def _look(self, taken: int, was_held_up: bool) -> None:
        with self._lock:
            held_up = self._taken <= taken + was_held_up
            if held_up:
                self._worker = None
                while was_held_up and self._jobs:
                    self._threads.submit(self._jobs.popleft())
                if self._jobs:
                    self._new_worker()
            self._watching = self._worker is not None
        if self._watching:
            self._look_later(held_up)
