"""Finding the lines of a log that hold some bytes, at about the speed of reading it."""

from collections.abc import Iterator, Sequence
from mmap import mmap
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from cutwise.jit import bare

Text: TypeAlias = bytes | mmap

_PIECE = 1 << 18  # bytes, which stay in the processor's cache from one mark to the next
_BLOCK = 256


def lines_with(marks: Sequence[bytes], text: Text, size: int) -> Iterator[bytes]:
    """In order, the lines among the first `size` bytes that hold a mark of two bytes or more."""
    stop = 0
    for start in range(0, size, _PIECE):
        found = [at for mark in marks for at in _places(mark, text, start, size)]
        for at in sorted(found):
            if at >= stop:
                stop = text.find(b"\n", at) + 1 or size
                yield text[text.rfind(b"\n", 0, at) + 1 : stop]


def _places(mark: bytes, text: Text, start: int, size: int) -> list[int]:
    """Where the mark begins in the piece from `start` on."""
    piece = np.frombuffer(text, np.uint8, min(_PIECE + len(mark) - 1, size - start), start)
    wanted, found, at = np.frombuffer(mark, np.uint8), [], -1
    while (at := _find(piece, wanted, at + 1)) >= 0:
        found.append(start + at)
    return found


@bare
def _find(text: NDArray[np.uint8], mark: NDArray[np.uint8], start: int) -> int:
    """As `bytes.find`, which is slow on JSON. A few bytes of the mark rule out a block at once."""
    size, probes = len(mark), (0, 1, len(mark) // 2, max(len(mark) - 3, 0), len(mark) - 2)
    for first in range(start, len(text) - size + 1, _BLOCK):
        last, suspect = min(first + _BLOCK, len(text) - size + 1), False
        for at in range(np.uint64(first), np.uint64(last)):
            alike = True
            for probe in probes:
                alike &= text[at + np.uint64(probe)] == mark[np.uint64(probe)]
            suspect |= alike
        for place in range(first, last if suspect else first):
            same = 0
            while same < size and text[place + same] == mark[same]:
                same += 1
            if same == size:
                return place
    return -1
