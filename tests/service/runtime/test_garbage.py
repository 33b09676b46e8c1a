"""Full passes of the garbage collector are rationed, and those over young objects go on."""

import subprocess
import sys

import pytest

PROGRAM = """
import gc, itertools, queue, time
from cutwise_service.runtime.garbage import pace_collections

rests, over, passes, kept = queue.Queue(), queue.Queue(), [], []
time.thread_time = itertools.count().__next__  # so each pass takes a second
time.sleep = lambda seconds: (rests.put(seconds), over.get())
pace_collections()
print(rests.get())
gc.callbacks.append(lambda phase, facts: phase == "stop" and passes.append(facts["generation"]))
kept += [[] for _ in range(400_000)]
print(passes.count(2), len(passes) > 100)
over.put(True)
print(rests.get(), passes.count(2))
"""


@pytest.mark.skipif(sys.version_info >= (3, 14), reason="its collector may work in increments")
def test_a_full_pass_is_followed_by_a_rest():
    done = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True)
    assert done.stdout.split("\n") == ["5000.0", "0 True", "5000.0 1", ""], done.stderr
