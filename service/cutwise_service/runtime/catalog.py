"""The graphs of a server: all in the store, and the recently used ones in memory."""

import logging
from threading import Lock
from typing import BinaryIO
from weakref import WeakKeyDictionary, WeakValueDictionary, finalize

from cutwise.graph import Graph, graph_bytes
from cutwise_service import karate
from cutwise_service.errors import NotFound
from cutwise_service.runtime.cache import Cache
from cutwise_service.store.database import Refused
from cutwise_service.store.graph_files import GraphFiles, MappedFile
from cutwise_service.store.graphs import GraphStore, GraphSummary
from cutwise_service.store.packing import is_large

log = logging.getLogger(__name__)


class Catalog:
    def __init__(self, store: GraphStore, files: GraphFiles, cache: Cache) -> None:
        self.store, self.files = store, files
        self._cache = cache
        # A graph that the cache has dropped may still be in use, and is then not loaded twice.
        self._alive: WeakValueDictionary[str, Graph] = WeakValueDictionary()
        self._sizes: WeakKeyDictionary[Graph, int] = WeakKeyDictionary()
        self._open: WeakKeyDictionary[Graph, MappedFile] = WeakKeyDictionary()
        self._loading: WeakValueDictionary[str, Lock] = WeakValueDictionary()
        self._lock = Lock()

    def add(self, graph: Graph, name: str | None) -> GraphSummary:
        summary = self.store.add(graph, name)
        if not is_large(graph, self.store.mapped_bytes):  # or else its first use maps it
            self.touch(graph)
        return summary

    def get(self, id: str) -> Graph:
        summary = self.store.summary(id)  # another replica may have deleted it
        with self._lock:
            loading = self._loading.setdefault(id, Lock())
        with loading:
            graph = self._alive.get(id)
            if graph and len(graph) != summary.nodes:  # a node has been erased
                graph = None
            elif graph and self.has_changed(graph):
                log.warning("A graph's file has changed, and is made again.", extra={"graph": id})
                graph = None
                self.files.sweep(changed=id)
            with self._cache.room(0 if graph else summary.size):
                graph = graph or self._load(id, summary.size)
                self.touch(graph)
        return graph

    def if_large(self, id: str) -> Graph | None:
        """A graph that is to be mapped. A smaller one is not loaded."""
        return self.get(id) if self.store.summary(id).size >= self.store.mapped_bytes else None

    def file_of(self, graph: Graph) -> BinaryIO | None:
        """The file that it is mapped from, which is open for as long as the graph is in use."""
        return mapped.file if (mapped := self._open.get(graph)) else None

    def has_changed(self, graph: Graph) -> bool:
        """Whether its file was written to since it was mapped. Then it must not be read again."""
        return (mapped := self._open.get(graph)) is not None and mapped.has_changed()

    def logged(self, id: str) -> Graph:
        """A graph that a log names, which may be a tombstone."""
        try:
            return self.get(id)
        except NotFound:
            return self.store.load(id, tombstone=True)

    def touch(self, graph: Graph) -> None:
        """Make a graph the most recently used entry of the cache."""
        if self._cache.get(("graph", graph.id)) is not graph:
            if graph not in self._sizes:
                self._sizes[graph] = graph_bytes(
                    len(graph), graph.edges, graph.ids.text_bytes + graph.evidence_bytes
                )
            self._alive[graph.id] = graph
            self._cache.put(("graph", graph.id), graph, self._sizes[graph])

    def delete(self, id: str) -> None:
        self.store.delete(id)
        self.forget(id)

    def forget(self, id: str) -> None:
        self._cache.drop(("graph", id))
        self.files.sweep()

    def restore_karate(self) -> None:
        """Put the built-in graph back if it was deleted."""
        try:
            self.store.summary(karate.ID)
        except NotFound:
            try:
                self.add(karate.graph(), karate.NAME)
            except Refused:  # it is a tombstone, or another request has just done so
                self.store.refill(karate.graph(), karate.NAME)

    def _load(self, id: str, size: int) -> Graph:
        if size < self.store.mapped_bytes:
            return self.store.load(id)
        graph, mapped = self.files.open(id)
        if mapped:
            self._open[graph] = mapped
            finalize(graph, mapped.file.close)
        return graph
