"""The outline of a JSON body, found as it arrives and without parsing it.

Parsing takes twenty times a body's size and holds the GIL throughout. Brackets and commas are
enough to count the items of its long lists, to refuse too many, and to cut the lists into pieces.
"""

import re
from collections.abc import Mapping
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from cutwise import InvalidInput
from cutwise_service.runtime.long_lists import LongList, decode
from cutwise_service.settings import ServerSettings

_QUOTE, _COMMA, _OPEN, _CLOSE = 1, 2, 3, 4
_KINDS = dict(zip(b'",[{]}', (_QUOTE, _COMMA, _OPEN, _OPEN, _CLOSE, _CLOSE), strict=True))
_TO_KINDS = bytes(_KINDS.get(byte, 0) for byte in range(256))
_STEPS = np.array([0, 0, 0, 1, -1], np.int8)
_KEY = re.compile(rb'(?<!\\)"(\w+)"\s*:\s*\[\Z')

# Far more than any route takes in one item, or outside of its long lists.
_SPARE_BYTES = 1 << 20
_SPARE_SIGNS = 50_000
_BYTES_PER_CHARACTER = 12  # as two escapes


class Signs:
    """Finds the brackets and commas outside of strings, block after block."""

    def __init__(self, settings: ServerSettings) -> None:
        self._settings = settings
        self._escaped = self._quoted = False
        self._depth = 0

    def of(self, block: bytes) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
        """Their places, their kinds, and the depth after each."""
        if self._escaped:
            block = b"_" + block[1:]
        if b"\\" in block:
            block = block.replace(b"\\\\", b"__").replace(b'\\"', b"__")
        self._escaped = block.endswith(b"\\")
        every = np.frombuffer(block.translate(_TO_KINDS), np.uint8)
        quotes = every == _QUOTE
        quoted = np.logical_xor.accumulate(quotes) ^ self._quoted
        self._quoted ^= bool(np.count_nonzero(quotes) % 2)
        places = np.flatnonzero((every > _QUOTE) & ~quoted)
        kinds = every.take(places)
        depths = np.cumsum(_STEPS.take(kinds), dtype=np.int32) + self._depth
        if len(depths):
            self._depth = int(depths[-1])
            self._settings.check("max_nesting", int(depths.max()), "levels of nesting")
        return places, kinds, depths


class Outline:
    """Writes a body to `file`. `limits` names the fields that may be long, each with its limit."""

    def __init__(self, file: BinaryIO, limits: Mapping[str, str], settings: ServerSettings) -> None:
        self._file, self._limits, self._settings = file, limits, settings
        self._signs = Signs(settings)
        self._size = 0
        self._rest = bytearray()  # the body with [{}] in place of each long list
        self._rest_signs = 0
        self._lists: dict[str, LongList] = {}
        self._open = ""  # the field whose list is arriving

    def add(self, block: bytes) -> None:
        self._file.write(block)
        places, kinds, depths = self._signs.of(block)
        parting = (kinds == _COMMA) & (depths == 2)
        borders = ((kinds == _OPEN) & (depths == 2)) | ((kinds == _CLOSE) & (depths == 1))
        start = first = 0  # how far the block and its signs have been dealt with
        for sign in np.flatnonzero(borders).tolist():
            place = int(places[sign])
            if self._open:
                self._extend(places[first:sign][parting[first:sign]], place)
                self._lists[self._open].cuts.append(self._size + place)
                self._open, start, first = "", place, sign
            else:
                self._keep(block[start : place + 1], sign + 1 - first)
                start, first = place + 1, sign + 1
                key = _KEY.search(self._rest[-200:])
                if key and key[1].decode() in self._limits:
                    self._open = key[1].decode()
                    self._lists[self._open] = LongList(self._file, [self._size + place])
                    self._rest += b"{}"
        if self._open:
            self._extend(places[first:][parting[first:]], len(block))
        else:
            self._keep(block[start:], len(places) - first)
        self._size += len(block)

    def finish(self) -> Any:
        """The body, parsed but for its long lists."""
        self._file.flush()
        body = decode(bytes(self._rest), " outside of its lists" if self._lists else "")
        for name, found in self._lists.items():
            if body[name] == [{}]:  # or else the field came again, and the last one counts
                body[name] = found if found.commas else self._whole(found)
        return body

    def _whole(self, found: LongList) -> Any:
        start, end = found.cuts
        self._file.seek(start)
        return decode(self._file.read(end + 1 - start), f" from byte {start:,} on")

    def _extend(self, commas: NDArray[Any], end: int) -> None:
        """Go on with the open list up to `end`, past these commas between its items."""
        found, settings = self._lists[self._open], self._settings
        longest = self._size + int(commas[0] if len(commas) else end) - found.cuts[-1]
        if longest > _SPARE_BYTES + 2 * _BYTES_PER_CHARACTER * settings.max_id_length:
            raise InvalidInput(
                f"Item {len(found):,} of `{self._open}` has {longest:,} bytes or more, which is "
                "too long for an id or a row. See /docs."
            )
        if len(commas):
            found.commas += len(commas)
            found.cuts.append(self._size + int(commas[-1]))
            settings.check(self._limits[self._open], len(found), f"{self._open} or more")

    def _keep(self, text: bytes, signs: int) -> None:
        self._rest += text
        self._rest_signs += signs
        classes, length = self._settings.max_classes, self._settings.max_id_length
        if (
            self._rest_signs > _SPARE_SIGNS + 2 * classes
            or len(self._rest) > _SPARE_BYTES + 2 * classes * length
        ):
            long = " and ".join(f"`{name}`" for name in self._limits)
            raise InvalidInput(
                "The body holds far more than this route takes"
                + (f" outside of {long}" if long else "")
                + ". Check the names of its fields; see /docs."
            )
