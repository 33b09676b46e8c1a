import gc
import os

# The tests run in parallel, so more threads for linear algebra only get in each other's way.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")

# By default, a seventh of the tests' time goes to searching the libraries' objects for garbage.
gc.set_threshold(50_000)
