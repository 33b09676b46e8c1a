"""Names for the array types in use, and for the arrays of a saved state."""

import io
from collections.abc import Mapping
from threading import Lock
from typing import Any, TypeAlias, cast
from zipfile import ZipFile

import msgspec
import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Singles: TypeAlias = NDArray[np.float32]
Ints: TypeAlias = NDArray[np.signedinteger[Any]]
Arrays: TypeAlias = dict[str, NDArray[Any]]
Index: TypeAlias = int | np.integer[Any]
Mask: TypeAlias = NDArray[np.bool_]

# NumPy reads a header with `ast`, which is not safe for threads in early releases of Python 3.11
# and 3.12 (CPython's issue 106905).
_PARSING = Lock()
_PIECE_BYTES = 1 << 19
_MOVED_AT_ONCE = 512  # rows


def read_array(data: bytes) -> NDArray[Any]:
    """The array in a `.npy` file."""
    with _PARSING:
        return npy.read_array(io.BytesIO(data), allow_pickle=False)


class _Pieces(list[bytes]):
    """A file that keeps each write apart."""

    def write(self, data: bytes) -> int:
        self.append(bytes(data))
        return len(data)

    def flush(self) -> None: ...


def npz_pieces(arrays: Arrays) -> list[bytes]:
    """What `np.savez` writes. That copies megabytes at a time, for which all other threads wait."""
    pieces = _Pieces()
    with ZipFile(cast(Any, pieces), "w") as archive:
        for name, values in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                header = npy.header_data_from_array_1_0(values := np.asarray(values, order="C"))
                npy.write_array_header_1_0(file, header)
                data = values.reshape(-1).view(np.uint8)
                for start in range(0, len(data), _PIECE_BYTES):
                    file.write(data[start : start + _PIECE_BYTES].data)
    return pieces


def json_part(value: object) -> NDArray[np.uint8]:
    """A value as an array of the bytes of its JSON. NumPy's own strings lose a trailing NUL."""
    return np.frombuffer(msgspec.json.encode(value), np.uint8)


def nested(**parts: Mapping[str, Any]) -> Arrays:
    """The arrays of several parts in one mapping, each under its part's name and its own."""
    return {
        f"{part}.{name}": np.asarray(values)
        for part, arrays in parts.items()
        for name, values in arrays.items()
    }


def part_of(arrays: Arrays, part: str) -> dict[str, Any]:
    """What `nested` was given for one part. A single number is a Python number again."""
    return {
        name.removeprefix(f"{part}."): values if np.ndim(values) else np.asarray(values).item()
        for name, values in arrays.items()
        if name.startswith(f"{part}.")
    }


class Growing:
    """An array to which rows are added in constant time each. New rows are zero."""

    def __init__(self, rows: NDArray[Any]) -> None:
        self._all = self.rows = rows

    def __len__(self) -> int:
        return len(self.rows)

    def grow(self, count: int) -> NDArray[Any]:
        """Add so many rows, and give them."""
        start, stop = len(self.rows), len(self.rows) + count
        if stop > len(self._all):
            self._all = np.zeros((stop + stop // 2, *self.rows.shape[1:]), self.rows.dtype)
            self._all[:start] = self.rows
        self.rows = self._all[:stop]
        return self._all[start:stop]

    def keep(self, places: Ints) -> None:
        """Leave only the rows at these places, in this order. It needs little further memory if
        few of them move backward."""
        rows, backward = self.rows, np.flatnonzero(places < np.arange(len(places)))
        saved, self.rows = rows[places[backward]], rows[: len(places)]
        for start in range(0, len(places), _MOVED_AT_ONCE):
            some = slice(start, start + _MOVED_AT_ONCE)
            self.rows[some] = rows[places[some]]
        self.rows[backward], rows[len(places) :] = saved, 0
