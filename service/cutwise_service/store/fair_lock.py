"""A lock that goes to those who wait for it, in the order in which they came."""

from collections import deque
from threading import Lock


class FairLock:
    """A plain lock mostly goes back to the thread that has just let go of it, if that asks."""

    def __init__(self) -> None:
        self._guard = Lock()
        self._line: deque[Lock] = deque()  # the holder's turn, then those that wait

    def __len__(self) -> int:
        return len(self._line)

    def __enter__(self) -> None:
        turn = Lock()
        with self._guard:
            if self._line:
                turn.acquire()
            self._line.append(turn)
        turn.acquire()

    def __exit__(self, *error: object) -> None:
        with self._guard:
            self._line.popleft()
            if self._line:
                self._line[0].release()
