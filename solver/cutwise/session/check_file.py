"""A check that waits in a file for its verdicts, with no session and no graph."""

from os import PathLike
from pathlib import Path
from typing import Any

import msgspec

from cutwise.errors import InvalidInput
from cutwise.graph import Graph
from cutwise.log.events import FORMAT, CheckDrawn, Frozen
from cutwise.log.state import NONE
from cutwise.readers import match_class, read_labels
from cutwise.session.export import as_cell
from cutwise.session.session import Session
from cutwise.session.verdicts import Verdicts


class _Stored(msgspec.Struct):
    """This is a stored format, with the version of the events that it holds."""

    classes: tuple[str, ...]
    check: CheckDrawn
    pages: list[Frozen]
    earlier: list[float] = []  # as for `Verdicts`
    cancelled: bool = False


def write_check(file: str | PathLike[str], session: Session, id: int) -> None:
    cancelled, checks = session.checked(id).cancelled, session.checks()
    drawn = next(x for x in session.events() if isinstance(x, CheckDrawn) and x.id == id)
    pages = [each for each in session.events(drawn.number + 1, drawn.pages) if type(each) is Frozen]
    earlier = [each.confidence for each in checks[: id - 1] if each.label == drawn.label]
    stored = _Stored(session.classes, drawn, pages, earlier, cancelled)
    Path(file).write_bytes(msgspec.json.encode(stored))


class CheckFile:
    """What `write_check` wrote."""

    def __init__(self, file: str | PathLike[str]) -> None:
        advice = "Use the file as `cutwise check` wrote it"
        try:
            self._stored = stored = msgspec.json.decode(Path(file).read_bytes(), type=_Stored)
        except (msgspec.DecodeError, UnicodeError) as error:
            raise InvalidInput(f"This is no check ({error}). {advice}.") from None
        if stored.check.format > FORMAT:
            raise InvalidInput(f"This check has format {stored.check.format}. Upgrade Cutwise.")
        lists = (x.nodes if stored.check.label is None else x.chances or () for x in stored.pages)
        if sum(map(len, lists)) != stored.check.nodes:
            raise InvalidInput(f"This check has lost some of its answers. {advice}.")

    def verdicts(self, file: str | PathLike[str], **options: Any) -> tuple[Verdicts, list[str]]:
        """From a label file, read with these options. Also gives the reader's notes."""
        classes, drawn, pages = self._stored.classes, self._stored.check, self._stored.pages
        # A spreadsheet may keep or drop the apostrophe that kept an id from being run.
        sample = list(filter(None, drawn.sample))
        ids = {node: node for node in sample} | {as_cell(node): node for node in sample}
        read = read_labels(file, Graph.from_edges([], nodes=ids), **options)
        numbers = {name: classes.index(match_class(name, classes)) for name in read.classes}
        found = {ids[node]: numbers[label] for node, label in read.rows}
        labels = [found.get(node, NONE) for node in drawn.sample]
        notes = list(read.notes)
        if read.outside:
            notes.append("Here the graph is the check's sample. No other verdict counts.")

        def pages_from(start: int, stop: int) -> list[Frozen]:
            return pages[start - drawn.number - 1 : stop - drawn.number - 1]

        past = 0, self._stored.earlier, self._stored.cancelled
        return Verdicts(drawn, classes, labels, pages_from, lambda node: True, *past), notes
