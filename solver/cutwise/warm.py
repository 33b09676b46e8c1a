"""Compiling ahead of time, so that no round waits for it."""

from cutwise import programs
from cutwise.learner import DEFAULT_LEARNER
from cutwise.rules import experts
from cutwise.session.settings import Settings


def warm_up(settings: Settings | None = None) -> None:
    """Compile or load all that a session with these resolved settings needs, or any session."""
    DEFAULT_LEARNER.warm_up()
    if settings is None or settings.comparator == "experts":
        experts.warm_up(len(DEFAULT_LEARNER.EXPERTS))
    if settings is None or settings.comparator == "laplacian":
        programs.warm_up()
