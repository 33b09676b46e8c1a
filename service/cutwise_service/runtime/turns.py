"""The line of requests for each session, and group commit for the short ones.

A request has its session to itself until it is committed. But short requests that wait next to
each other share a turn, and the turns of all sessions that are ready share a transaction. Nobody
is answered before that has ended, not even with a refusal, which may rest on another's event.
"""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager
from contextvars import copy_context
from dataclasses import dataclass, field
from functools import partial
from itertools import islice, takewhile
from threading import Lock
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from cutwise import CutwiseError, Session
from cutwise_service.errors import Abandoned, Unavailable
from cutwise_service.runtime import visit
from cutwise_service.runtime.budget import Budget
from cutwise_service.runtime.job_queue import JobQueue
from cutwise_service.runtime.metrics import Metrics
from cutwise_service.runtime.sessions import Draft, Result, Sessions
from cutwise_service.runtime.workers import Workers
from cutwise_service.settings import ServerSettings
from cutwise_service.store.journal import Overtaken

T = TypeVar("T")

_FEWEST_BATCHES, _MOST_BATCHES = 4, 32  # for which a turn leaves the later requests to the next
_UNWATCHED_SECONDS = 0.1  # most waits are shorter, and it takes a task to notice a client's going


@dataclass(eq=False)
class Batch:
    """Some `items`, and a `call` that gives a result for each, or refuses all and changes nothing.

    Most of a small call's cost is its own, so requests that wait next to each other with the same
    `call` share one.
    """

    items: Sequence[Any]
    call: Callable[[Session, list[Any]], list[Any]]
    shared: list[Any] | None = None

    def results(self, session: Session) -> list[Any]:
        return self.call(session, list(self.items)) if self.shared is None else self.shared


@dataclass(eq=False)
class _Request:
    """`done` gets the result of a `short` command, or None for a turn of the request's own."""

    done: asyncio.Future[Result | None]
    short: Callable[[Session], Any] | None
    batch: Batch | None = None


@dataclass(eq=False)
class _Turn:
    """Without a `draft`, its requests go back into the line, to run one by one."""

    session: str
    requests: list[_Request]
    draft: Draft | None = None
    loop: asyncio.AbstractEventLoop = field(default_factory=asyncio.get_running_loop)

    def fail(self, error: BaseException) -> None:
        self.draft = Draft(self.session, [Result(error=error)] * len(self.requests))


class Turns:
    def __init__(
        self, settings: ServerSettings, workers: Workers, sessions: Sessions, metrics: Metrics
    ) -> None:
        self._metrics = metrics
        self._settings, self._workers, self._sessions = settings, workers, sessions
        self._lines: dict[str, deque[_Request]] = {}  # of the sessions that are at work
        self._side_lines = WeakValueDictionary[tuple[str, str], Budget]()
        self._jobs = JobQueue(workers.threads)
        self._decided: list[_Turn] = []
        self._lock = Lock()

    async def alone(self, session: str, work: Callable[[], T]) -> T:
        """Run `work` after the earlier requests for the same session."""
        await self._wait(session, None)
        return await self._run(session, work)

    async def command(
        self, session: str, command: Callable[[Session], T], short: bool, batch: Batch | None = None
    ) -> T:
        """With a `batch`, the command changes the session only by asking for its `results`."""
        context = copy_context()
        shared = (lambda loaded: context.run(command, loaded)) if short else None
        result = await self._wait(session, shared, batch)
        if result is None:
            return await self._run(session, lambda: self._sessions.run(session, command))
        if result.error:
            raise result.error
        value: T = result.value
        return value

    def one_at_a_time(self, session: str, kind: str) -> AbstractAsyncContextManager[None]:
        """For requests that work between the session's turns, and can use what the last one of
        their `kind` has left. The others pass them."""
        line = self._side_lines.setdefault((session, kind), Budget(1))
        self._check_room(line.waiting)
        return line.held()

    # In the event loop

    def _check_room(self, waiting: int) -> None:
        if waiting >= self._settings.max_waiting_requests:
            past = self._settings.past("max_waiting_requests", "Try again in a moment")
            raise Unavailable(f"The line of requests for this session would grow {past}")

    async def _wait(
        self, session: str, short: Callable[[Session], Any] | None, batch: Batch | None = None
    ) -> Result | None:
        loop, line = asyncio.get_running_loop(), self._lines.get(session)
        if line is None:
            line = self._lines[session] = deque()
            loop.call_soon(self._next, session)  # after the requests that came with this one
        else:
            self._check_room(len(line))
        line.append(request := _Request(loop.create_future(), short, batch))

        def leave(_: object) -> None:
            if request in line and not request.done.done():
                line.remove(request)
                request.done.set_exception(Abandoned())

        timer = loop.call_later(
            _UNWATCHED_SECONDS, lambda: visit.current().watch().add_done_callback(leave)
        )
        try:
            return await request.done
        except asyncio.CancelledError:
            if not request.done.cancelled() and request.done.result() is None:
                self._next(session)  # its turn had just come
            raise
        finally:
            timer.cancel()

    async def _run(self, session: str, work: Callable[[], T]) -> T:
        try:
            return await self._workers.run(partial(self._timed, work), len(self._lines) == 1)
        finally:
            self._next(session)

    def _next(self, session: str) -> None:
        line = self._lines[session]
        while line and line[0].done.cancelled():
            line.popleft()
        if not line:
            del self._lines[session]
        elif not line[0].short or len(line) == len(self._lines) == 1:
            line.popleft().done.set_result(None)
        else:
            waiting = list(takewhile(lambda request: request.short, line))
            batches = _leading_batches(waiting[:_MOST_BATCHES])
            taken = batches if len(batches) >= _FEWEST_BATCHES else waiting
            turn = _Turn(session, [line.popleft() for _ in taken])
            self._jobs.start(partial(self._decide, turn), pause=len(self._lines) == 1)

    def _answer(self, turns: list[_Turn]) -> None:
        for turn in turns:
            results = turn.draft.results if turn.draft else []
            for request, result in zip(turn.requests, results, strict=False):
                if not request.done.cancelled():
                    request.done.set_result(result)
            for request in reversed(turn.requests[len(results) :]):
                request.short = request.short if turn.draft else None
                self._lines[turn.session].appendleft(request)
            turn.loop.call_soon(self._next, turn.session)

    # In threads

    def _timed(self, work: Callable[[], T]) -> T:
        began = time.thread_time()
        try:
            return work()
        finally:
            self._metrics.turn_seconds.observe(time.thread_time() - began)

    def _decide(self, turn: _Turn) -> None:
        try:
            turn.draft = self._timed(partial(self._draft, turn.session, turn.requests))
        except BaseException as error:
            turn.fail(error)
        if not (turn.draft and turn.draft.loaded):
            self._end([turn])
            return
        with self._lock:
            self._decided.append(turn)
            if len(self._decided) == 1:
                self._jobs.add(self._commit_decided)  # behind the turns that wait now

    def _draft(self, session: str, requests: list[_Request]) -> Draft | None:
        commands = [request.short for request in requests if request.short]
        if 1 < len(batches := _leading_batches(requests)) == len(requests):
            draft = self._sessions.draft(session, [partial(_in_one_call, batches, commands)])
            if not (draft and draft.sound):
                return None  # nothing is kept, so each meets a fault only if it is its own
            (result,) = draft.results
            if result.value or draft.loaded:
                draft.results = result.value or [result] * len(commands)
                return draft
        # After a refusal, each finds out by itself whether it was the cause.
        return self._sessions.draft(session, commands)

    def _commit_decided(self) -> None:
        with self._lock:
            turns, self._decided = self._decided, []
        self._commit(turns)

    def _commit(self, turns: list[_Turn]) -> None:
        try:
            due = self._sessions.commit([turn.draft for turn in turns if turn.draft])
        except Overtaken:
            if len(turns) > 1:  # it does not say which, and nothing was kept
                for turn in turns:
                    self._jobs.add(partial(self._commit, [turn]))
                return
            turns[0].draft, due = None, {}
        except BaseException as error:
            due = {}
            for turn in turns:
                turn.fail(error)
        for turn in turns:
            if turn.session in due:
                self._jobs.add(partial(self._save, turn, due[turn.session]))
        if others := [turn for turn in turns if turn.session not in due]:
            self._end(others)

    def _save(self, turn: _Turn, save: Callable[[], None]) -> None:
        self._timed(save)
        self._end([turn])

    def _end(self, turns: list[_Turn]) -> None:
        turns[0].loop.call_soon_threadsafe(self._answer, turns)


def _leading_batches(requests: list[_Request]) -> list[Batch]:
    """Those of the first requests that could share a call."""
    first, batches = requests[0].batch, (request.batch for request in requests)
    alike = takewhile(lambda batch: first and batch and batch.call is first.call, batches)
    return list(filter(None, alike))


def _in_one_call(
    batches: list[Batch], commands: list[Callable[[Session], Any]], session: Session
) -> list[Result] | None:
    if session.always_solves:  # solves cost no less together, and their time is limited by request
        return None
    results = iter(batches[0].call(session, [item for each in batches for item in each.items]))
    try:
        for batch in batches:
            batch.shared = list(islice(results, len(batch.items)))
        return [_result(command, session) for command in commands]
    finally:
        for batch in batches:  # if the commit fails, a command is run again
            batch.shared = None


def _result(command: Callable[[Session], Any], session: Session) -> Result:
    try:
        return Result(command(session))
    except CutwiseError as error:
        return Result(error=error)
