"""Fits beside the commands: the steps by which a program that serves a session has them made."""

from collections.abc import Callable
from typing import NamedTuple

from cutwise.learner import DeferredFits, FitStore, Job, Step
from cutwise.log.events import Refit
from cutwise.session.core import Core


class Begun(NamedTuple):
    """A fit that sees the log up to the event with this `number` and `time`."""

    number: int
    time: float
    job: Job
    store: FitStore


class Fits:
    """Left alone, a session makes each fit in the command that first needs it.

    A server calls `step` whenever it `is_needed`. It runs the job that this gives in another
    process, and the `preparation` on another thread, and then lets the fit `take_over`. All the
    while the old model answers.
    """

    def __init__(self, core: Core) -> None:
        self._core = core

    def is_needed(self, beside: bool) -> bool:
        """Whether there is a step to take, if fits are to be made `beside` the commands or not."""
        return bool(self._next(beside) or self._fits.begun)

    def step(self, beside: bool) -> Begun | None:
        """It gives the fit that is under way, which another process may have begun."""
        with self._core.turn() as core:
            while step := self._next(beside):
                self._commit(step)
            if not (number := self._fits.begun):
                return None
            (event,) = core.journal.read(number, number + 1)
            return Begun(number, event.time, self._fits.job(), core.store)

    def preparation(self, begun: Begun, data: bytes) -> Callable[[], object] | None:
        """For the `data` that its job gave, unless the session has no more use for the fit."""
        with self._core.turn():
            return self._fits.preparation(data) if self._fits.begun == begun.number else None

    def take_over(self, begun: Begun, prepared: object) -> bool:
        """False if another process has done so, or the fit has been given up since."""
        with self._core.turn():
            if is_awaited := self._fits.begun == begun.number:
                self._commit("take over", begun.number)
                self._fits.offer(prepared)
            return is_awaited

    @property
    def _fits(self) -> DeferredFits:
        return self._core.learner.fits

    def _next(self, beside: bool) -> Step | None:
        fits = self._fits
        if not fits.deferring:
            return "defer" if beside and fits.is_slow else None
        if not beside:
            return "wait"
        return "begin" if not fits.begun and fits.is_due else None

    def _commit(self, step: Step, until: int | None = None) -> None:
        core = self._core
        core.commit([Refit(number=core.state.length, time=core.clock(), step=step, until=until)])
