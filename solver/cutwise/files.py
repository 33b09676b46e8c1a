"""Writing a file so that nobody else, and no crash, sees a part of it."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import IO


@contextmanager
def replacing(path: str | PathLike[str]) -> Iterator[IO[bytes]]:
    """A file that only its owner can read, and that takes the place of `path` once it is whole."""
    target = Path(path).resolve()
    descriptor, partial_path = tempfile.mkstemp(".part", ".cutwise-", target.parent)
    try:
        with open(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        os.replace(partial_path, target)
    finally:
        Path(partial_path).unlink(missing_ok=True)
