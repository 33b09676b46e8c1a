"""The one way in which functions are compiled, and the key under which the result is kept.

Numba copies the constants and kernels that a kernel uses into its machine code, but compiles again
only when the kernel's own file changes, and its cache cannot tell a build with bounds checks from
one without. It does name the cache's files after the function. So each kernel's name gets a digest
of the checks' setting and of every file of the library that its own imports, however indirectly.
"""

import hashlib
import logging
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, TypeVar, cast

import numba
from numba.core import caching
from numba.core.runtime import rtsys

F = TypeVar("F", bound=Callable[..., Any])

_LIBRARY = Path(__file__).parent
# Parsing the files in full would add a twentieth to the time that importing the library takes.
_IMPORT = re.compile(r"^ *(?:from (\.*)([\w.]*) )?import (\([^)]*\)|.*)", re.MULTILINE)
_NAME = re.compile(r"(?:^|[(,])\s*(\w+)")
_COMMENT = re.compile(r"#.*")


def kernel(**options: Any) -> Callable[[F], F]:
    """Compile with Numba, free of the GIL, and keep the result on disk where that is possible.

    `options` are those of `numba.njit`. Its private `_nrt=False` suits a kernel that allocates
    nothing, and spares it from counting references to its arrays.
    """

    def compile_(function: F) -> F:
        function.__qualname__ += "_" + _digest(Path(function.__code__.co_filename))
        every = {"nogil": True, "no_cfunc_wrapper": True, **options}  # none is called from C
        compiled = numba.njit(**every)(function)
        compiled._cache = _Cache(function)
        return cast(F, compiled)

    return compile_


def _cache_in(folder: Any) -> Any:
    """Numba's cache for one kind of folder, without its test that the folder can be written."""
    locator = type("Locator", (folder,), {"ensure_cache_path": lambda self: None})
    files = type("Files", (caching.CompileResultCacheImpl,), {"_locator_classes": [locator]})
    return type("Cache", (caching.FunctionCache,), {"_impl_class": files})


_FOLDERS = [
    _cache_in(caching.UserProvidedCacheLocator),
    _cache_in(caching.InTreeCacheLocator),
    _cache_in(caching.UserWideCacheLocator),
]


class _Cache(caching.NullCache):  # type: ignore[misc]
    """Numba uses the first of its folders that it can write. This also reads those before that
    one, as the cache of a container's image is often read-only."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba's own method first imports all that it could compile, which takes a quarter of a
        # second. Machine code needs only the runtime.
        rtsys.initialize(context)
        for each in self._caches():
            with suppress(OSError):
                if found := each._load_overload(signature, context):
                    return found
                if _is_writable(each):
                    break
        _announce_compiling()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if writable := next(filter(_is_writable, self._caches()), None):
            with suppress(OSError):  # a full disk
                writable.save_overload(signature, compiled)

    def _caches(self) -> Iterator[Any]:
        for folder in _FOLDERS:
            with suppress(RuntimeError):  # NUMBA_CACHE_DIR is not set
                yield folder(self._function)


@cache
def _announce_compiling() -> None:
    logging.getLogger("cutwise").warning(
        "Cutwise is compiling the code that this needs. That can take half a minute, and is done "
        "only once after an install."
    )


def _is_writable(each: Any) -> bool:
    with suppress(OSError):
        Path(each.cache_path).mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=each.cache_path).close()
        return True
    return False


# It allocates nothing, and divides by zero without a test.
bare = kernel(error_model="numpy", _nrt=False)


def part(function: F, inline: bool = False) -> F:
    """A piece of `bare` kernels, which is compiled within them and has no entry from Python."""
    options = {"error_model": "numpy", "_nrt": False, "forceinline": inline}
    options["no_cfunc_wrapper"] = True
    return cast(F, numba.extending.register_jitable(**options)(function))


def inlined(function: F) -> F:
    return part(function, inline=True)


def direct(compiled: F) -> F:
    """A kernel, for a caller whose arguments always have the types of its first call.

    Nothing checks that. Numba's look through named tuples takes as long as a small kernel does.
    """
    if not numba.extending.is_jitted(compiled):  # under NUMBA_DISABLE_JIT
        return compiled
    entry: Callable[..., Any] | None = None

    def call(*arguments: Any) -> Any:
        nonlocal entry
        if entry is None:
            entry = cast(Any, compiled).compile(tuple(map(numba.typeof, arguments)))
        return entry(*arguments)

    return cast(F, call)


def sources(file: Path) -> set[Path]:
    """The file, and those of the library from which it can have taken a name."""
    found, waiting = {file}, [file]
    while waiting:
        new = _imported(waiting.pop()) - found
        found |= new
        waiting += new
    return found


@cache
def _digest(file: Path) -> str:
    digest = hashlib.blake2b(repr(numba.config.BOUNDSCHECK).encode(), digest_size=8)
    for source in sorted(sources(file)):
        digest.update(_contents(source))
    return digest.hexdigest()


@cache
def _imported(file: Path) -> frozenset[Path]:
    """The library's files that this one imports. A package stands for all that is in it."""
    return frozenset(each for module in _modules(file) for each in _files(module))


@cache
def _files(module: Path) -> tuple[Path, ...]:
    if not module.is_relative_to(_LIBRARY):
        return ()
    files = module.rglob("*.py") if module.is_dir() else [module.with_suffix(".py")]
    return tuple(filter(Path.is_file, files))


@cache
def _contents(file: Path) -> bytes:
    return file.read_bytes()


def _modules(file: Path) -> Iterator[Path]:
    """Where each module that the file imports would be, if it were the library's."""
    for dots, origin, names in _IMPORT.findall(_COMMENT.sub("", _contents(file).decode())):
        if not (dots or origin in ("", _LIBRARY.name) or origin.startswith(f"{_LIBRARY.name}.")):
            continue
        base = file.parents[len(dots) - 1] if dots else _LIBRARY.parent
        module = base.joinpath(*origin.split("."))
        inside = _names_in(module)
        # `from a import b` may name the module a.b, and `import a.b` reaches all of a.
        yield from {module / name if name in inside else module for name in _NAME.findall(names)}


@cache
def _names_in(module: Path) -> frozenset[str]:
    return frozenset(each.stem for each in module.iterdir()) if module.is_dir() else frozenset()
