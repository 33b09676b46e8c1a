"""Full passes of the garbage collector are rationed, and those over young objects go on."""

import subprocess
import sys

import pytest

PROGRAM = """
import gc, itertools, time
from cutwise_service.runtime.garbage import pace_collections

ticks, passes, kept = itertools.count(), [], []
time.monotonic = lambda: next(ticks)  # so each pass takes a second
pace_collections()
gc.callbacks.append(lambda phase, facts: phase == "stop" and passes.append(facts["generation"]))
for skipped in (0, 2_000):
    ticks, passes[:] = itertools.count(next(ticks) + skipped), []
    kept += [[] for _ in range(400_000)]
    print(passes.count(2), len(passes) > 100)
"""


@pytest.mark.skipif(sys.version_info >= (3, 14), reason="its collector may work in increments")
def test_a_full_pass_is_followed_by_a_rest():
    done = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True)
    assert done.stdout.split("\n") == ["1 True", "1 True", ""], done.stderr
