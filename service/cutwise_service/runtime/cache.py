"""One memory budget for the loaded graphs and sessions."""

import gc
from collections import OrderedDict
from collections.abc import Hashable
from threading import Lock
from typing import Any


class Cache:
    """Drops what was least recently used once the sizes add up to more than `budget`.

    The two newest entries stay whatever their size: they are a session at work and its graph.
    """

    def __init__(self, budget: int) -> None:
        self._budget = budget
        self._entries: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
        self._lock = Lock()
        self._dropped = 0
        self.size = 0

    def get(self, key: Hashable) -> Any:
        with self._lock:
            if key not in self._entries:
                return None
            self._entries.move_to_end(key)
            return self._entries[key][0]

    def put(self, key: Hashable, value: Any, size: int) -> None:
        with self._lock:
            self._remove(key)
            self._entries[key] = value, size
            self.size += size
            while self.size > self._budget and len(self._entries) > 2:
                self._dropped += self._remove(next(iter(self._entries)))
        self._collect()

    def drop(self, key: Hashable) -> None:
        with self._lock:
            self._dropped += self._remove(key)
        self._collect()

    def _remove(self, key: Hashable) -> int:
        _, size = self._entries.pop(key, (None, 0))
        self.size -= size
        return size

    def _collect(self) -> None:
        # A session refers to itself, and Python's collector goes by counts of objects, not bytes.
        if self._dropped > self._budget // 8:
            self._dropped = 0
            gc.collect()
