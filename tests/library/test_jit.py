"""Compiled code is never stale, and bounds checks reach every kind of kernel."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import grimp
import pytest

from cutwise import jit

LIBRARY = Path(jit.__file__).parent

# The constant reaches the outer kernel through another package's kernel and a third's name for it.
TOY = {
    "__init__.py": "",
    "constants.py": "FACTOR = 2\n",
    "session.py": "",
    "names/__init__.py": "from ..constants import FACTOR as SCALE\n",
    "inner/__init__.py": "",
    "inner/reading.py": """
from toy.jit import kernel
from toy.names import SCALE

@kernel(_nrt=False, forceinline=True, fastmath=True, error_model="numpy")
def inlined(values, i):
    return SCALE * values[i]

@kernel(_nrt=False)
def store(values, i):
    values[i] = 1
""",
    "outer/__init__.py": "",
    "outer/calling.py": """
from toy.inner import (  # a comment (with brackets)
    reading as r,
)
from toy.jit import kernel

@kernel(_nrt=False, error_model="numpy")
def nested(values, i):
    return r.inlined(values, i)

@kernel()
def plain(values, i):
    return values[i]
""",
}

RUN = """
import json, sys
import numpy as np
import toy.session
from toy.inner.reading import store
from toy.outer.calling import nested, plain

def outcome(kernel):
    try:
        # What lies past the end is ours too, so that a run without checks does no harm.
        return kernel(np.arange(8)[:4], int(sys.argv[1]))
    except IndexError:
        return "refused"

kernels = nested, plain, store
print(json.dumps([[outcome(k) for k in kernels], any(k.stats.cache_misses for k in kernels)]))
"""


@pytest.fixture
def toy(tmp_path):
    """A small library that compiles with a copy of jit.py."""
    for name, text in TOY.items():
        (tmp_path / "toy" / name).parent.mkdir(exist_ok=True)
        (tmp_path / "toy" / name).write_text(text)
    shutil.copy(jit.__file__, tmp_path / "toy")
    return tmp_path / "toy"


# Permissions would not stop root.
READ_ONLY = """
import errno, os, sys

def refuse(event, given):
    writes = event == "os.mkdir" or (event == "open" and given[2] & (os.O_WRONLY | os.O_RDWR))
    if writes and str(given[0]).startswith(os.environ["READ_ONLY"]):
        raise OSError(errno.EROFS, "Read-only file system")

sys.addaudithook(refuse)
"""


def run(toy, index, **variables):
    """What each kernel gives in a new process, and whether any had to be compiled."""
    inherited = {name: value for name, value in os.environ.items() if "NUMBA" not in name}
    command = [sys.executable, "-B", "-c", READ_ONLY * ("READ_ONLY" in variables) + RUN, str(index)]
    return json.loads(subprocess.check_output(command, cwd=toy.parent, env=inherited | variables))


def test_a_kernel_is_compiled_again_only_when_what_it_imports_changes(toy):
    assert run(toy, 3) == [[6, 3, None], True]
    (toy / "session.py").write_text("EDITED = True\n")
    assert run(toy, 3) == [[6, 3, None], False]
    (toy / "constants.py").write_text("FACTOR = 5\n")
    assert run(toy, 3) == [[15, 3, None], True]


def test_bounds_checks_reach_every_kind_of_kernel_and_have_their_own_cache(toy):
    assert run(toy, 4) == [[8, 4, None], True]
    assert run(toy, 4, NUMBA_BOUNDSCHECK="1") == [["refused"] * 3, True]
    assert run(toy, 4) == [[8, 4, None], False]


def test_a_cache_that_cannot_be_written_is_read_and_the_next_folder_takes_what_is_new(toy):
    image = {"NUMBA_CACHE_DIR": str(toy.parent / "image")}
    assert run(toy, 3, **image) == [[6, 3, None], True]
    assert run(toy, 3, **image, READ_ONLY="/") == [[6, 3, None], False]
    (toy / "constants.py").write_text("FACTOR = 5\n")
    assert run(toy, 3, **image, READ_ONLY="/") == [[15, 3, None], True]
    for compiled in (True, False):
        assert run(toy, 3, **image, READ_ONLY=image["NUMBA_CACHE_DIR"]) == [[15, 3, None], compiled]


def test_a_cached_kernel_is_loaded_without_the_compiler(toy):
    run(toy, 1)
    script = RUN + "assert 'numba.np.linalg' not in sys.modules"
    subprocess.run([sys.executable, "-B", "-c", script, "1"], cwd=toy.parent, check=True)


def test_the_digest_misses_no_import_that_a_parser_finds():
    def file_of(module):
        path = LIBRARY.parent.joinpath(*module.split("."))
        return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")

    imports = grimp.build_graph("cutwise", cache_dir=None)
    assert imports.count_imports() > 100
    for module in imports.modules:
        used = {file_of(other) for other in imports.find_upstream_modules(module)}
        assert used <= jit.sources(file_of(module))


def test_no_kernel_depends_on_the_session_or_the_readers():
    files = [file for file in LIBRARY.rglob("*.py") if "jit import" in file.read_text("utf-8")]
    parts = {source.relative_to(LIBRARY).parts[0] for file in files for source in jit.sources(file)}
    assert {"programs", "learner", "graph"} <= parts
    assert not {"session", "readers"} & parts
