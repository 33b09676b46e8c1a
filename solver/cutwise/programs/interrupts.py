"""Keeps Ctrl-C working while SCS runs.

SCS puts its own handler on SIGINT. While it iterates, the signal stops it and shows in its status.
While it factorises, which is half of its time on a large graph, the signal is simply lost.
"""

import ctypes
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

POLL_SECONDS = 0.002

# Unlike `signal.signal`, these two see the handler in force and work on any thread.
_get_handler = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_int)(("PyOS_getsig", ctypes.pythonapi))
_set_handler = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p)(
    ("PyOS_setsig", ctypes.pythonapi)
)


class _Keeper:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._callers = 0
        self._handler: int | None = None

    @contextmanager
    def __call__(self) -> Iterator[None]:
        """Put the process's handler back, once, soon after SCS has replaced it."""
        done = threading.Event()
        with self._lock:
            # With another caller inside, the handler in force may be that of SCS.
            if not self._callers:
                self._handler = _get_handler(signal.SIGINT)
            self._callers += 1
        try:
            threading.Thread(target=self._watch, args=(self._handler, done), daemon=True).start()
            yield
        finally:
            with self._lock:
                done.set()
                self._callers -= 1

    def _watch(self, handler: int | None, done: threading.Event) -> None:
        while not done.wait(POLL_SECONDS):
            with self._lock:
                if not done.is_set() and _get_handler(signal.SIGINT) != handler:
                    _set_handler(signal.SIGINT, handler)
                    return


keeping_interrupts = _Keeper()
