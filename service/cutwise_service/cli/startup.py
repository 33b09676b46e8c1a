"""A command on a small input spends most of its time on imports. These steps shorten them."""

import atexit
import gc
import sys
from collections.abc import Callable

_STACK_WORDS = 70_000  # a little over 512 KiB, so that the block is 1 MiB


class _NoPandas:
    """PyArrow imports pandas if it finds it, though a command never has a frame to give it.

    None in `sys.modules` would stop that too, but scikit-learn would take it for the module.
    """

    @staticmethod
    def find_spec(name: str, *_: object, **__: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("The command line does without pandas.", name=name)


def run_as_process(command: Callable[[], object]) -> None:
    sys.meta_path.insert(0, _NoPandas)
    # Imports make half a million objects and no garbage. Nor need the exit walk them all.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    _in_one_block(command)


def _in_one_block(command: Callable[[], object]) -> None:
    """CPython keeps its frames in blocks of 16 KiB, and maps and unmaps one for every call that
    crosses the end of the last. Nested imports did so 30,000 times, for a sixth of the time. One
    large frame gets a block with room for all that it calls."""

    def call() -> None:
        command()

    call.__code__ = call.__code__.replace(co_stacksize=_STACK_WORDS)
    call()
