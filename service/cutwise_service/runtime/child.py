"""The program of a child process: one pickled job from standard input, and its outcome back.

The pickles pass only between a server and its own child.
"""

import gc
import os
import pickle
import sys
import traceback
from contextlib import suppress
from functools import cache
from pathlib import Path
from threading import Thread
from typing import BinaryIO

from cutwise.errors import CutwiseError


@cache
def _inherited(descriptor: int) -> BinaryIO:
    return open(descriptor, "r+b")


class _Unpickler(pickle.Unpickler):
    def persistent_load(self, descriptor: int) -> BinaryIO:
        return _inherited(descriptor)


def _end_with_the_server() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def main() -> None:
    os.nice(5)
    with suppress(OSError):  # if Linux must kill for memory, then this process before the server
        Path("/proc/self/oom_score_adj").write_text("1000")
    results, sys.stdout = sys.stdout.buffer, sys.stderr
    gc.disable()  # while the job's modules are imported, which leaves no garbage
    job = _Unpickler(sys.stdin.buffer).load()
    gc.freeze()
    gc.enable()
    Thread(target=_end_with_the_server, daemon=True).start()
    try:
        outcome = job()
    except (CutwiseError, MemoryError) as error:
        outcome = error if isinstance(error, CutwiseError) else MemoryError()
    except Exception:
        outcome = RuntimeError(traceback.format_exc())
    pickle.dump(outcome, results, pickle.HIGHEST_PROTOCOL)
    results.flush()
    os._exit(0)


if __name__ == "__main__":
    main()
