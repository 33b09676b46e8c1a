"""The bytes and the text of a file, unpacked within the limits, with reports of progress."""

import codecs
import gzip
import io
import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any, BinaryIO, TypeAlias

from cutwise.errors import InvalidInput, LimitExceeded
from cutwise.limits import Limits

File: TypeAlias = str | os.PathLike[str] | BinaryIO
Progress: TypeAlias = Callable[[str, int, int], None]

CHUNK_BYTES = 1 << 20
LONGEST_LINE = 1 << 22


class Source:
    """An open file. Each way to read it starts from the top.

    A folder has its Parquet `parts`, or the distinct `first_lines` of its parts of text.
    """

    def __init__(
        self, stream: BinaryIO, name: str, encoding: str, limits: Limits, progress: Progress | None
    ) -> None:
        self.stream, self.name, self.encoding, self.limits = stream, name, encoding, limits
        self.progress: Progress = progress or (lambda stage, done, total: None)
        self.size = self.packed_size = stream.seek(0, os.SEEK_END)
        self.chunk_bytes = CHUNK_BYTES
        self.rewrite: Callable[[str], str] = str  # what is done to each block of lines
        self.is_sheet = False
        self.parts: Sequence[os.PathLike[str]] = ()
        self.first_lines: set[bytes] = set()

    def unpack(self, unpacked: Any) -> None:
        """Go on with that stream. A pass that keeps nothing finds damage and bombs first."""
        packed, self.stream, self.size = self.stream, unpacked, 0
        while chunk := self.stream.read(CHUNK_BYTES):
            self.size += len(chunk)
            self.limits.check_unpacked(self.size, self.packed_size)
            self.progress("Unpacking", min(packed.tell(), self.packed_size), self.packed_size)

    def gunzip(self) -> None:
        if self.head(2) == b"\x1f\x8b":
            self.unpack(gzip.GzipFile(fileobj=self.stream, mode="rb"))

    def head(self, size: int) -> bytes:
        self.stream.seek(0)
        head = self.stream.read(size)
        self.stream.seek(0)
        return head

    def chunks(self) -> Iterator[bytes]:
        self.stream.seek(0)
        while chunk := self.stream.read(self.chunk_bytes):
            yield chunk
            self.progress("Reading", self.stream.tell(), self.size)

    def text(self) -> str:
        """All the text, with "\\n" for every kind of line end and after the last line."""
        return "".join(self._texts()).removeprefix("\ufeff")

    def blocks(self, start: int = 1) -> Iterator[tuple[int, str]]:
        """Runs of whole lines from line `start` on, each with the number of its first line."""
        line, rest = 1, ""
        for text in self._texts():
            block, end, rest = (rest + text).rpartition("\n")
            first, line = line, line + block.count("\n") + len(end)
            if end and line > start:
                # Files that were joined have a byte order mark at the start of each part.
                block = block.removeprefix("\ufeff").replace("\n\ufeff", "\n")
                yield max(first, start), self.rewrite(block.split("\n", max(start - first, 0))[-1])
            if len(rest) > LONGEST_LINE:
                raise LimitExceeded(
                    f"Line {line} is longer than {LONGEST_LINE:,} characters. "
                    "Put each row on a line of its own, or set `format`.",
                    "format",
                )

    def _texts(self) -> Iterator[str]:
        way_out = "Save the file as UTF-8, or set `encoding` (such as cp1252 or utf-16)."
        # Bytes that do not decode are carried along, so that the message can name their line.
        decoder = io.IncrementalNewlineDecoder(
            codecs.getincrementaldecoder(self.encoding)("surrogateescape"), translate=True
        )
        line = 1
        for chunk in self.chunks():
            final = self.stream.tell() >= self.size
            try:
                text = decoder.decode(chunk, final)
                text.encode()
            except UnicodeError as error:
                place = "The file"
                if isinstance(error, UnicodeEncodeError):
                    place = f"Line {line + line_of(error.object, error.start) - 1}"
                raise InvalidInput(
                    f"{place} is not {self.encoding} text. {way_out}", "encoding"
                ) from None
            if "\0" in text:
                line += line_of(text, text.index("\0")) - 1
                raise InvalidInput(
                    f"Line {line} holds a NUL byte, which is not text. {way_out}", "encoding"
                )
            line += text.count("\n")
            yield text + "\n" if final and not text.endswith("\n") else text


def is_file(table: Any) -> bool:
    return isinstance(table, str | os.PathLike) or hasattr(table, "readinto")


def line_of(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1
