"""A session as one file. This is a stored format: old files must always load.

It is a ZIP archive of `session.json`, `events.jsonl` and `graphs/N.npz` for the Nth graph that
`session.json` lists. It holds nothing of the learner, whose kernels would trust it.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

import msgspec

from cutwise import readers
from cutwise.errors import InvalidInput, LimitExceeded
from cutwise.graph import Graph
from cutwise.graph.stored import open_archive, write_archive
from cutwise.graph.untrusted import verified
from cutwise.limits import DEFAULT_LIMITS, Limits
from cutwise.log.events import FORMAT as EVENT_FORMAT
from cutwise.log.events import Event, GraphSet, decode, encode
from cutwise.log.journal import MemoryJournal
from cutwise.session.admission import admit
from cutwise.session.settings import Settings

# 2 added the setting `rare` and graphs with a schema, 3 `maturity` and `window`, and 4 `costs`.
FORMAT = 4

_HEAD, _EVENTS = "session.json", "events.jsonl"


class _Formats(msgspec.Struct):
    format: int
    event_format: int


class _Head(_Formats):
    settings: dict[str, Any]
    graphs: dict[str, list[str] | None]  # from each one's id to its `matrix_rows`


def write_session(
    file: IO[bytes], settings: Settings, events: Iterable[Event], graph: Callable[[str], Graph]
) -> None:
    """`graph` gives the graph with an id that the events name."""
    rows: dict[str, list[str] | None] = {}
    # The quickest level also stays within the default `max_unpack_ratio`, whatever it packs.
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        with archive.open(_EVENTS, "w", force_zip64=True) as lines:
            for event in events:
                lines.write(encode(event) + b"\n")
                if isinstance(event, GraphSet):
                    rows[event.graph] = None
        for place, id in enumerate(rows):
            each = graph(id)
            with archive.open(f"graphs/{place}.npz", "w", force_zip64=True) as member:
                write_archive(each, member)
            rows[id] = None if each.matrix_rows is None else list(each.matrix_rows)
        head = _Head(FORMAT, EVENT_FORMAT, settings.stored(), rows)
        archive.writestr(_HEAD, msgspec.json.encode(head))


def read_session(
    file: IO[bytes], limits: Limits = DEFAULT_LIMITS, model: Any = None
) -> tuple[Settings, MemoryJournal]:
    """What `write_session` wrote, with the setting `model`. The file may come from anyone."""
    model = Settings.of(model=model).model
    with _reporting_damage(), _opened(file, limits) as archive:
        head = msgspec.json.decode(_member(archive, _HEAD), type=_Head)
        settings, journal = Settings.of(**head.settings, model=model), MemoryJournal()
        for place, (id, rows) in enumerate(head.graphs.items()):
            graph = verified(open_archive(_member(archive, f"graphs/{place}.npz"), id), limits)
            graph.matrix_rows = rows
            journal.keep(readers.Graph.of(graph))
        with archive.open(_EVENTS) as lines:
            journal.extend(map(decode, iter(partial(lines.readline, 1 << 30), b"")))
        admit(settings, journal, limits)
        return settings, journal


def check_session_file(file: IO[bytes], limits: Limits = DEFAULT_LIMITS) -> None:
    """Refuse a file that is no saved session or is too large, without reading its log."""
    with _reporting_damage():
        _opened(file, limits).close()


def _opened(file: IO[bytes], limits: Limits) -> ZipFile:
    archive = ZipFile(file)
    members = archive.infolist()
    limits.check_unpacked(sum(member.file_size for member in members), file.seek(0, os.SEEK_END))
    # Python unpacks the other methods without regard to the declared size.
    if any(member.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for member in members):
        raise ValueError("it is packed with an unknown method")
    formats = msgspec.json.decode(_member(archive, _HEAD), type=_Formats)
    if formats.format > FORMAT or formats.event_format > EVENT_FORMAT:
        raise _Later("This session was saved by a later release of Cutwise: upgrade.")
    return archive


def _member(archive: ZipFile, name: str) -> bytes:
    with archive.open(name) as member:
        return member.read(archive.getinfo(name).file_size + 1)


class _Later(InvalidInput):
    pass


@contextmanager
def _reporting_damage() -> Iterator[None]:
    try:
        yield
    except (LimitExceeded, _Later):
        raise
    except Exception as error:  # zipfile, zlib, NumPy, SciPy and Arrow each have their own kinds
        raise InvalidInput(
            f"This is no saved session, or it is damaged ({str(error).rstrip('.')}). "
            "Use the file as `save` or an export wrote it."
        ) from None
