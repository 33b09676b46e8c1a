"""What a learner offers so that its fits can be made elsewhere, while its old model answers."""

from collections.abc import Callable
from typing import Literal, Protocol, TypeAlias

Step: TypeAlias = Literal["defer", "begin", "take over", "wait"]


class Job(Protocol):
    """A fit to the labels and the graph of one moment. It can be pickled for another process."""

    @property
    def key(self) -> str:
        """Its name in a `FitStore`."""

    def run(self) -> bytes | None:
        """The models as a store holds them, unless they are no plain arrays."""


class DeferredFits(Protocol):
    """The steps come from the log, so whoever reads that gives the same answers.

    After "defer", a fit that is due no longer takes over by itself, unless the old one would
    mislead. "begin" notes what the next one sees, "take over" lets it answer, and "wait" ends this.
    """

    @property
    def deferring(self) -> bool: ...

    @property
    def is_slow(self) -> bool:
        """Whether a fit takes long enough to be worth a process."""

    @property
    def is_due(self) -> bool: ...

    @property
    def begun(self) -> int | None:
        """The number of the event at which a fit began, while that can still take over."""

    def follow(self, step: Step, number: int) -> None: ...

    def job(self) -> Job:
        """The fit that has begun."""

    def preparation(self, data: bytes) -> Callable[[], object]:
        """What brings the job's models up to now, on any thread. It only spares `offer` time."""

    def offer(self, prepared: object) -> None:
        """Take what a `preparation` gave, right after its fit has taken over."""
