"""How much memory this process may use, and what another one takes of the machine."""

import mmap
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

_ASSUMED_BYTES = 8 << 30  # Windows has no sysconf


def memory_bytes(root: Path = Path("/")) -> int:
    """The machine's memory, or the limit of a control group around this process if that is less."""
    physical = _ASSUMED_BYTES
    with suppress(AttributeError, ValueError):
        physical = os.sysconf("SC_PHYS_PAGES") * mmap.PAGESIZE
    limits = (_text(file).strip() for file in _limit_files(root))
    return min([physical, *(int(limit) for limit in limits if limit.isdigit())])


def _limit_files(root: Path) -> Iterator[Path]:
    """Those of every group up to the top, which inside a container is the container's own."""
    for line in _text(root / "proc/self/cgroup").splitlines():
        _, controllers, path = line.split(":", 2)
        group = PurePosixPath(path.lstrip("/"))
        for each in (group, *group.parents):
            if not controllers:  # version 2
                yield root / "sys/fs/cgroup" / each / "memory.max"
            elif "memory" in controllers.split(","):
                yield root / "sys/fs/cgroup/memory" / each / "memory.limit_in_bytes"


def private_bytes(pid: int) -> int:
    """A process's resident memory without mapped files. Only Linux tells; elsewhere it is 0."""
    pages = _text(Path(f"/proc/{pid}/statm")).split()
    return (int(pages[1]) - int(pages[2])) * mmap.PAGESIZE if pages else 0


def processor_seconds(pid: int) -> float | None:
    """Of all of a process's threads so far, on Linux. None once it has gone."""
    fields = _text(Path(f"/proc/{pid}/stat")).rpartition(")")[2].split()
    return sum(map(int, fields[11:13])) / os.sysconf("SC_CLK_TCK") if fields else None


def _text(file: Path) -> str:
    try:
        return file.read_text()
    except OSError:
        return ""
