"""A graph's stored bytes. A child process imports this, so it imports no SQL and no learner."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from mmap import mmap
from tempfile import TemporaryFile
from typing import BinaryIO, TypeAlias

from cutwise.graph import Graph, dump_graph, graph_bytes, map_file, write_graph
from cutwise_service.errors import Unavailable

Data: TypeAlias = bytes | mmap


def is_large(graph: Graph, mapped_bytes: int) -> bool:
    return graph_bytes(len(graph), graph.edges, graph.evidence_bytes) >= mapped_bytes


def packed(graph: Graph, mapped_bytes: int) -> Data:
    """A large graph is in the form that is mapped, and in a temporary file."""
    if not is_large(graph, mapped_bytes):
        return dump_graph(graph)
    with scratch_file() as file:
        write_scratch(graph, file)
        return map_file(file)


@contextmanager
def scratch_file() -> Iterator[BinaryIO]:
    """It has no name, so it goes with the last process that uses it."""
    with _no_room_in_words():
        file = TemporaryFile()  # noqa: SIM115
    try:
        yield file
    finally:
        with suppress(OSError):  # it tries a write that failed again
            file.close()


def write_scratch(graph: Graph, file: BinaryIO) -> None:
    with _no_room_in_words():
        file.seek(0)
        file.truncate()
        write_graph(graph, file)


@contextmanager
def _no_room_in_words() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Unavailable(
            f"The server cannot hold the graph in its temporary folder: {error.strerror}. "
            "Try again when there is room."
        ) from None
