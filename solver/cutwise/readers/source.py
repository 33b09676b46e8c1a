"""The bytes and the text of a file, unpacked within the limits, with reports of progress."""

import codecs
import gzip
import io
import os
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import BinaryIO, TypeAlias, TypeVar, cast

from cutwise.errors import InvalidInput, LimitExceeded
from cutwise.limits import Limits
from cutwise.values import shown

File: TypeAlias = str | os.PathLike[str] | BinaryIO
Progress: TypeAlias = Callable[[str, int, int], None]
_Item = TypeVar("_Item")

CHUNK_BYTES = 1 << 20
_LONGEST_LINE = 1 << 22


class Source:
    """An open file. Each way to read it starts from the top."""

    def __init__(
        self, stream: BinaryIO, name: str, encoding: str, limits: Limits, progress: Progress | None
    ) -> None:
        self.stream = stream
        self.name = name
        self.encoding = encoding
        self.limits = limits
        self.progress: Progress = progress or (lambda stage, done, total: None)
        self.size = self.packed_size = stream.seek(0, os.SEEK_END)
        if self.head(2) == b"\x1f\x8b":
            self._unpack()
        limits.check("max_unpacked_bytes", self.size, "bytes")
        if not self.size:
            raise InvalidInput("The file is empty. Save or export it again.")

    def _unpack(self) -> None:
        # A first pass that keeps nothing finds damage and bombs before any memory is spent.
        packed = self.stream
        self.stream = cast(BinaryIO, gzip.GzipFile(fileobj=packed, mode="rb"))
        self.size = 0
        try:
            while chunk := self.stream.read(CHUNK_BYTES):
                self.size += len(chunk)
                self.limits.check_unpacked(self.size, self.packed_size)
                self.progress("Unpacking", packed.tell(), self.packed_size)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InvalidInput(
                f"The gzip file is damaged or cut short ({error}). Copy or pack it again."
            ) from None

    def head(self, size: int) -> bytes:
        self.stream.seek(0)
        head = self.stream.read(size)
        self.stream.seek(0)
        return head

    def chunks(self) -> Iterator[bytes]:
        self.stream.seek(0)
        while chunk := self.stream.read(CHUNK_BYTES):
            yield chunk
            self.progress("Reading", self.stream.tell(), self.size)

    def reported(self, stage: str, items: Sequence[_Item]) -> Iterator[_Item]:
        """The items, as a stage of progress."""
        for done, item in enumerate(items):
            if done % 50_000 == 0:
                self.progress(stage, done, len(items))
            yield item
        self.progress(stage, len(items), len(items))

    def text(self) -> str:
        """All the text, with "\\n" for every kind of line end and after the last line."""
        return "".join(self._texts()).removeprefix("\ufeff")

    def blocks(self) -> Iterator[tuple[int, str]]:
        """Runs of whole lines, each with the number of its first line."""
        line, rest = 1, ""
        for text in self._texts():
            block, end, rest = (rest + text).rpartition("\n")
            if end:
                yield line, _without_byte_order_marks(block)
                line += block.count("\n") + 1
            if len(rest) > _LONGEST_LINE:
                raise LimitExceeded(
                    f"Line {line} is longer than {_LONGEST_LINE:,} characters. "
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


def line_of(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


def _without_byte_order_marks(block: str) -> str:
    # Files that were joined have one at the start of each part.
    return block.removeprefix("\ufeff").replace("\n\ufeff", "\n")


@contextmanager
def opened(
    file: File,
    filename: str | None,
    encoding: str | None,
    limits: Limits,
    progress: Progress | None = None,
) -> Iterator[Source]:
    """A path or a caller's stream, which stays open, as a `Source`."""
    encoding = encoding or "UTF-8"
    try:
        "a".encode(encoding, "surrogateescape").decode(encoding, "surrogateescape")
    except (LookupError, TypeError, ValueError):
        raise InvalidInput(
            f"`encoding` must name a text encoding, such as cp1252, not {shown(encoding)}.",
            "encoding",
        ) from None
    name = filename or ""
    try:
        with ExitStack() as stack:
            if isinstance(file, str | os.PathLike):
                name = name or os.fspath(file)
                if "\0" in os.fspath(file):
                    raise FileNotFoundError
                file = stack.enter_context(open(file, "rb"))
            if isinstance(file, io.TextIOBase) or not hasattr(file, "seek"):
                raise InvalidInput(
                    "`file` must be a path or a file that is open in binary mode.", "file"
                )
            yield Source(file, name, encoding, limits, progress)
    except FileNotFoundError:
        raise InvalidInput(f"There is no file {name!r}. Check the path.") from None
    except IsADirectoryError:
        raise InvalidInput(f"{name!r} is a folder. Name a file in it.") from None
    except io.UnsupportedOperation:
        raise InvalidInput("A pipe cannot be read twice. Save its data in a file.") from None
    except OSError as error:
        raise InvalidInput(
            f"The file {name!r} cannot be read: {error.strerror or error}. "
            "Check the path and its permissions."
        ) from None
