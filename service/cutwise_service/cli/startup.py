"""A command on a small input spends most of its time on imports. These steps shorten them."""

import atexit
import gc
import sys


class _NoPandas:
    """PyArrow imports pandas if it finds it, though a command never has a frame to give it."""

    @staticmethod
    def find_spec(name: str, *_: object, **__: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("The command line does without pandas.", name=name)


def prepare_process() -> None:
    sys.meta_path.insert(0, _NoPandas)
    # Imports make half a million objects and no garbage. Nor need the exit walk them all.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
