"""A session that lives in a folder: a `FolderJournal`, and `settings.json` beside it.

That file is written last, so a folder without it was never in use.
"""

from os import PathLike
from pathlib import Path
from typing import Any

import msgspec

from cutwise.errors import InvalidInput
from cutwise.files import replacing
from cutwise.log.folder import EVENTS, FolderJournal
from cutwise.log.journal import Journal, OwnJournal
from cutwise.session.settings import Settings

FORMAT = 1

_HEAD = "settings.json"


class _Head(msgspec.Struct):
    format: int
    settings: dict[str, Any] = {}


def copy_to(folder: str | PathLike[str], settings: Settings, journal: Journal) -> FolderJournal:
    if not isinstance(journal, OwnJournal):
        raise InvalidInput("This session's journal has a keeper already, which would miss events.")
    path = Path(folder).resolve()
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise InvalidInput(
            f"{folder} is there already, and is no empty folder. Name another, or go on from it "
            "with `Session.open`."
        )
    path.mkdir(0o700, parents=True, exist_ok=True)
    (path / EVENTS).touch(0o600)
    copy = FolderJournal(path)
    for id in journal.graph_ids():
        copy.keep(journal.graph(id))
    copy.extend(journal.read(0))
    write_settings(copy, settings)
    return copy


def write_settings(journal: FolderJournal, settings: Settings) -> None:
    with replacing(journal.folder / _HEAD) as file:
        file.write(msgspec.json.encode(_Head(FORMAT, settings.stored())))


def read(folder: str | PathLike[str], model: Any) -> tuple[Settings, FolderJournal]:
    path = Path(folder).resolve()
    try:
        head = msgspec.json.decode((path / _HEAD).read_bytes(), type=_Head)
    except (FileNotFoundError, NotADirectoryError, msgspec.DecodeError):
        raise InvalidInput(
            f"{folder} holds no session. Give a folder that `keep_in` has filled, or `load` a file "
            "that `save` wrote."
        ) from None
    if head.format > FORMAT:
        raise InvalidInput("This session was kept by a later release of Cutwise: upgrade.")
    return Settings.of(**head.settings, model=model), FolderJournal(path)
