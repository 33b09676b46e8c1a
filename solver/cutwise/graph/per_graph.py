"""Set-up that depends only on a graph, done once and dropped with it."""

import threading
from collections.abc import Callable
from typing import Generic, TypeVar
from weakref import WeakKeyDictionary

from cutwise.graph.graph import Graph

T = TypeVar("T")


class PerGraph(Generic[T]):
    """Calls `build` once for each graph. What it builds must not refer to the graph itself."""

    def __init__(self, build: Callable[[Graph], T]) -> None:
        self._build = build
        self._lock = threading.Lock()
        self._slots: WeakKeyDictionary[Graph, tuple[threading.Lock, list[T]]] = WeakKeyDictionary()

    def __call__(self, graph: Graph) -> T:
        with self._lock:
            lock, slot = self._slots.setdefault(graph, (threading.Lock(), []))
        # A slow build holds up only those who wait for the same graph.
        with lock:
            if not slot:
                slot.append(self._build(graph))
            return slot[0]

    def forget(self, graph: Graph) -> None:
        with self._lock:
            self._slots.pop(graph, None)
