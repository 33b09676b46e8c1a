import gc
import os

# The tests run in parallel, so more threads for linear algebra only get in each other's way.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")

# By default, a seventh of the tests' time goes to searching the libraries' objects for garbage.
gc.set_threshold(50_000)


@pytest.fixture(autouse=True, scope="module")
def _frozen_heap():
    """An eviction or an erasure collects garbage, and need not search what earlier files left."""
    gc.collect()
    gc.freeze()
