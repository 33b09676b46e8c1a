"""Compiling ahead of time, so that no round waits for it."""

from cutwise import programs
from cutwise.learner import DEFAULT_LEARNER
from cutwise.rules import experts
from cutwise.session.settings import Settings


def warm_up(settings: Settings | None = None) -> None:
    """Compile or load what any session needs, or what these resolved settings do on any graph."""
    DEFAULT_LEARNER.warm_up(attributes=settings is None)
    if settings is None or settings.comparator == "experts":
        experts.warm_up(len(DEFAULT_LEARNER.EXPERTS))
    if settings is None or settings.comparator == "laplacian":
        programs.warm_up()
