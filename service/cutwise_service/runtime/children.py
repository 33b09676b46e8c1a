"""Child processes, for work whose time and memory cannot be told beforehand.

A parser in a thread would hold the GIL, could not be stopped, and would take the server with it
if memory ran out. A child's memory is watched, and it is killed when its client goes.
"""

import asyncio
import os
import pickle
import signal
import subprocess
import sys
import time
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import IO, Any, TypeVar

from cutwise import LimitExceeded
from cutwise_service import machine
from cutwise_service.errors import Unavailable
from cutwise_service.runtime import child, visit
from cutwise_service.runtime.budget import Budget
from cutwise_service.settings import ServerSettings

T = TypeVar("T")

FIRST_BYTES = 256 << 20
_WATCH_SECONDS = 0.01
_STARVED_SECONDS, _STARVED_SHARE = 1.0, 0.25  # after so long, and with less of one core


class _Starved(Exception):
    """The machine has too little idle time for a child."""


@dataclass
class _Share:
    """What one child holds of the budget."""

    budget: Budget
    size: int = 0
    wanted: int = 0

    async def begin_with(self, size: int) -> None:
        self.give_back()
        await self.budget.take(size)
        self.size = size

    def grow_to(self, size: int) -> None:
        self.wanted = size
        if size > self.size:
            if not self.budget.take_if_free(size - self.size):
                raise MemoryError
            self.size = size

    def give_back(self) -> None:
        self.budget.give(self.size)
        self.size = 0


class Children:
    def __init__(self, settings: ServerSettings) -> None:
        self._settings = settings
        self.memory = Budget(settings.share_bytes)

    @asynccontextmanager
    async def result(
        self,
        prepare: Callable[[], Callable[[], T]],
        files: Sequence[IO[bytes]] = (),
        idle: bool = False,
    ) -> AsyncIterator[T]:
        """The result of the job that `prepare` gives, which may refer to the open `files`.

        A child grows while memory is free. If others hold the rest, it starts again once it can
        have all. Its share is kept until the caller is done with the result.

        On Linux, an `idle` one gives way to every other process at once, where a mere `nice` makes
        each request wait for the end of a time slice. If it starves, it starts again as any other.
        """
        share = _Share(self.memory)
        try:
            try:
                result = await self._within(share, prepare, files, idle and sys.platform == "linux")
            except _Starved:
                result = await self._within(share, prepare, files, False)
            yield result
        finally:
            share.give_back()

    async def _within(
        self,
        share: _Share,
        prepare: Callable[[], Callable[[], T]],
        files: Sequence[IO[bytes]],
        idle: bool,
    ) -> T:
        total = self.memory.total
        for size in (min(FIRST_BYTES, total), total):
            await share.begin_with(size)
            with suppress(MemoryError):
                return await _attempt(share, prepare, files, idle)
            if share.wanted > total:  # rivals were not the cause
                break
        past = self._settings.past("memory_bytes", "Send less, or a table such as CSV")
        raise LimitExceeded(
            f"Reading this would take the server's memory {past}", limit="memory_bytes"
        )


async def _attempt(
    share: _Share, prepare: Callable[[], Callable[[], T]], files: Sequence[IO[bytes]], idle: bool
) -> T:
    if os.name != "posix":  # there, an open file cannot be handed to a child
        return await asyncio.to_thread(lambda: prepare()())
    process, began = _start(files), time.monotonic()
    thread = ThreadPoolExecutor(1, "cutwise-child")
    talk = asyncio.wrap_future(thread.submit(_converse, process, prepare, files))
    try:
        if idle:
            with suppress(OSError):  # a sandbox may forbid it
                os.sched_setscheduler(process.pid, os.SCHED_IDLE, os.sched_param(0))
        while not talk.done():
            if idle and _is_starved(process.pid, time.monotonic() - began):
                raise _Starved
            share.grow_to(machine.private_bytes(process.pid))
            await visit.current().wait(talk, _WATCH_SECONDS)
        result: T = talk.result()
        return result
    finally:
        process.kill()
        thread.shutdown(wait=False)
        await asyncio.gather(talk, return_exceptions=True)  # its memory is free only then


def _is_starved(pid: int, seconds: float) -> bool:
    used = machine.processor_seconds(pid) if seconds > _STARVED_SECONDS else None
    return used is not None and used < _STARVED_SHARE * seconds


def _start(files: Sequence[IO[bytes]]) -> subprocess.Popen[bytes]:
    paths = os.pathsep.join(filter(None, sys.path))
    try:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", child.__name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            pass_fds=[file.fileno() for file in files],
            env={**os.environ, "PYTHONPATH": paths, "OPENBLAS_NUM_THREADS": "1"},
            process_group=0,  # which keeps Ctrl-C from it; a new session would also undo `nice`
        )
    except OSError as error:
        raise Unavailable(
            f"The server cannot start a process to read this: {error.strerror}. Try again later."
        ) from None


def _converse(
    process: subprocess.Popen[bytes], prepare: Callable[[], Any], files: Sequence[IO[bytes]]
) -> Any:
    descriptors = {id(file): file.fileno() for file in files}

    class Pickler(pickle.Pickler):
        def persistent_id(self, value: object) -> int | None:
            return descriptors.get(id(value))

    assert process.stdin is not None
    assert process.stdout is not None
    try:
        with process:
            Pickler(process.stdin, pickle.HIGHEST_PROTOCOL).dump(prepare())
            process.stdin.flush()
            # This lets go of the GIL at each read, however many objects come.
            outcome = pickle.load(process.stdout)
    except (BrokenPipeError, EOFError, pickle.UnpicklingError):
        if (status := process.wait()) == -signal.SIGKILL:  # as the kernel does for memory
            raise MemoryError from None
        raise RuntimeError(f"A child process ended with the status {status}.") from None
    if isinstance(outcome, BaseException):
        raise outcome
    return outcome
