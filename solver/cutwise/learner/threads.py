"""Linear algebra on one thread, so that its rounding is the same on any number of cores."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from threading import Lock, Thread

from threadpoolctl import ThreadpoolController

_lock, _shared, _users = Lock(), ExitStack(), 0


@contextmanager
def one_thread() -> Iterator[None]:
    """Some libraries have a limit for each thread, and others one for the whole process.

    So each user sets its own, within a shared one that lasts until the last user has left.
    """
    global _users
    with _lock:
        pools = _pools(len(sys.modules))
        if not _users:
            _aside(lambda: _shared.callback(pools.limit(limits=1).restore_original_limits))
        _users += 1
    try:
        with pools.limit(limits=1):
            yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _aside(_shared.close)


def _aside(change: Callable[[], object]) -> None:
    """Once a thread has limited OpenBLAS, threadpoolctl 3.8 heeds no other until that one ends."""
    thread = Thread(target=change)
    thread.start()
    thread.join()


@lru_cache(1)
def _pools(modules: int) -> ThreadpoolController:
    """It finds only the libraries that are loaded, and so is made again after an import."""
    import scipy.linalg  # noqa: F401

    return ThreadpoolController()
