"""When Python's garbage collector runs. Each pass stops every request, for as long as it takes."""

import gc
import time
from threading import Thread

_YOUNG = 2_500  # objects; the requests in flight hold more than Python's default of 700
_SHARE = 0.0002  # of the time, that full passes may take
_SHORTEST_REST = 10.0  # seconds
_NEVER = 1 << 30


def pace_collections() -> None:
    """A full pass walks all that the sessions hold, and seldom finds garbage. So each is followed
    by a rest in proportion to its length. The cache asks for one when it has dropped much."""
    gc.freeze()  # what is loaded by now stays, and need not be walked
    gc.set_threshold(_YOUNG, 1, _NEVER)
    # Not in `gc.callbacks`: those let threads switch within C code that does not expect it.
    Thread(target=_collect_and_rest, name="cutwise-garbage", daemon=True).start()


def _collect_and_rest() -> None:
    while True:
        began = time.thread_time()
        gc.collect()
        time.sleep(max((time.thread_time() - began) / _SHARE, _SHORTEST_REST))
