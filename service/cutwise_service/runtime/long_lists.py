"""Lists of a JSON body that stay in its file, and are parsed a piece at a time as they are used."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, BinaryIO

import msgspec

from cutwise import InvalidInput


@dataclass
class LongList:
    """`cuts` are the places in `file` of the two brackets, and of some commas between items."""

    file: BinaryIO
    cuts: list[int]
    commas: int = 0

    def __len__(self) -> int:
        return self.commas + 1

    def __iter__(self) -> Iterator[Any]:
        for start, end in pairwise(self.cuts):
            self.file.seek(start + 1)
            piece = self.file.read(end - start - 1)
            place = f" from byte {start:,} on"
            # Between two cuts there must be an item, though "[]" alone is valid.
            yield from decode(b"[%s]" % (piece if piece.strip() else b","), place)


def decode(text: bytes, place: str = "") -> Any:
    try:
        return msgspec.json.decode(text.removeprefix(b"\xef\xbb\xbf"))
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise InvalidInput(
            f"The body cannot be read{place}: {error}. Send valid JSON in UTF-8, with finite "
            "numbers only (no NaN or Infinity)."
        ) from None
