"""When Python's garbage collector runs. Each pass stops every request, for as long as it takes."""

import gc
import time
from typing import Any

_YOUNG = 2_500  # objects; the requests in flight hold more than Python's default of 700
_SHARE = 0.001  # of the time, that full passes may take
_NEVER = 1 << 30


def pace_collections() -> None:
    """A full pass walks all that the sessions hold, and seldom finds garbage. So each is followed
    by a rest in proportion to its length. The cache asks for one when it has dropped much."""
    began = due = 0.0

    def note(phase: str, facts: dict[str, Any]) -> None:
        nonlocal began, due
        now = time.monotonic()
        if phase == "start":
            began = now
            return
        if facts["generation"] == 2:
            due = now + (now - began) / _SHARE
        gc.set_threshold(_YOUNG, 1, 1 if now >= due else _NEVER)

    gc.freeze()  # what is loaded by now stays, and need not be walked
    gc.set_threshold(_YOUNG, 1, 1)
    gc.callbacks.append(note)
