"""A session's state as bytes. It is a cache: one that does not fit is ignored, and the log read."""

import hashlib
import io
from collections.abc import Callable, Iterable
from copy import copy
from dataclasses import replace
from itertools import islice
from typing import Any
from zipfile import ZipFile

import msgspec
import numpy as np

from cutwise.arrays import Arrays, json_part, nested, npz_pieces, part_of, read_array
from cutwise.graph import Graph
from cutwise.learner import AnyLearner, Learner, Options, RecordLearner, learner_for
from cutwise.live import GraphSnapshot, LiveGraph
from cutwise.log.events import Charted, CheckDrawn, GraphSet, Leased, Predicted, encode
from cutwise.log.journal import Journal
from cutwise.log.ledger import Ledger, Scores
from cutwise.log.state import COLUMNS, NONE, State
from cutwise.monitoring import Tally
from cutwise.session.settings import Settings

_VERSION = 10
_PIECE_ITEMS = 200
_SEAL_BYTES = hashlib.sha256().digest_size
_Checks = list[tuple[CheckDrawn, dict[str, int]]]


class _Head(msgspec.Struct):
    setup: GraphSet
    length: int
    changes: int
    changed_at: int
    erased_at: int
    moved_at: int
    charted: Charted | None
    keys: dict[str, int]
    latest: float | None
    horizon: float | None
    key_times: dict[str, float]
    named_times: dict[str, float]
    additions: list[int]
    first_records: list[int]
    next_record: int
    reviewers: dict[str, int]
    pending: dict[str, Predicted]
    pending_since: dict[str, int]
    leases: dict[str, Leased]
    scores: Scores
    ledger: Ledger


class Captured:
    """A session as it was at one moment. Making its bytes takes most of the time, and may be left
    to another thread while the session goes on."""

    def __init__(
        self, settings: Settings, journal: Journal, state: State, learner: AnyLearner, tally: Tally
    ) -> None:
        self._settings, self._version = settings, learner.VERSION
        self._head = {name: _held(getattr(state, name)) for name in _Head.__struct_fields__}
        self._arrays = _arrays(journal, state, learner) | nested(tally=tally.state())
        self._graph = GraphSnapshot(state.graph)

    def dump(self, pause: Callable[[], object] = lambda: None) -> bytes:
        """`pause` is called between short pieces of work, so that it can let other threads run."""
        head = {name: _encoded(value, pause) for name, value in self._head.items()}
        arrays = self._arrays | nested(live=self._graph.state())
        pause()
        pieces = npz_pieces({"head": json_part(head), **arrays})
        return b"".join([*pieces, _seal(pieces, self._settings, self._version)])


def _held(value: object) -> Any:
    """A field as JSON, or a copy of a long dict. Their items are all immutable."""
    is_long = isinstance(value, dict) and len(value) > _PIECE_ITEMS
    return copy(value) if is_long else msgspec.Raw(msgspec.json.encode(value))


def _encoded(value: Any, pause: Callable[[], object]) -> Any:
    if not isinstance(value, dict):
        return value
    items, text = iter(value.items()), bytearray()
    while piece := dict(islice(items, _PIECE_ITEMS)):
        text += (b"," if text else b"{") + msgspec.json.encode(piece)[1:-1]
        pause()
    text += b"}"
    return msgspec.Raw(text)


def _arrays(journal: Journal, state: State, learner: AnyLearner) -> Arrays:
    # A node that never had a label, or lost it to nobody, has nothing in any column.
    nodes = np.flatnonzero((np.asarray(state.labels) != NONE) | (np.asarray(state.authors) != NONE))
    return {
        "checks": json_part([*zip(state.samples.checks, state.samples.departed, strict=True)]),
        "cancelled": np.array(sorted(state.samples.cancelled), np.int64),
        "last": np.frombuffer(_last_event(journal, state.length), np.uint8),
        "stored": np.array(_shape(state.graph.stored)),
        "nodes": nodes,
        **{name: np.asarray(getattr(state, name))[nodes] for name in COLUMNS},
        **nested(learner=learner.state()),
    }


def load(
    data: bytes,
    settings: Settings,
    journal: Journal,
    kind: type[Learner],
    options: Callable[[State], Options],
) -> tuple[State, AnyLearner, Tally] | None:
    """The state and the learner, or None if `data` is damaged or of another code or log."""
    body, seal = memoryview(data)[:-_SEAL_BYTES], data[-_SEAL_BYTES:]
    if not any(seal == _seal([body], settings, each.VERSION) for each in (kind, RecordLearner)):
        return None
    with ZipFile(io.BytesIO(body)) as archive:
        arrays = {x.removesuffix(".npy"): read_array(archive.read(x)) for x in archive.namelist()}
    try:
        head = msgspec.json.decode(arrays["head"].data, type=_Head)
        if arrays["last"].tobytes() != _last_event(journal, head.length):
            return None
        graph = LiveGraph(journal.graph(head.setup.graph))
        if arrays["stored"].tolist() != _shape(graph.stored):  # only the ids of it may be left
            return None
        graph.load(part_of(arrays, "live"))
        state = State(settings.classes, head.setup, graph)
        for name in _Head.__struct_fields__:
            setattr(state, name, getattr(head, name))
        for name in COLUMNS:
            np.asarray(getattr(state, name))[arrays["nodes"]] = arrays[name]
        state.recount()
        state.take_checks(
            msgspec.json.decode(arrays["checks"].data, type=_Checks), arrays["cancelled"].tolist()
        )
        learner = learner_for(graph.stored, kind)(graph, len(state.classes), options(state))
        learner.load(part_of(arrays, "learner"))
        (tally := Tally(learner)).load(part_of(arrays, "tally"))
        if any(isinstance(each, GraphSet) and each.erasure for each in journal.read(head.length)):
            return None  # the events that it sums up have been rewritten since
        return state, learner, tally
    except (LookupError, ValueError, msgspec.DecodeError):
        return None


def _shape(graph: Graph) -> list[int]:
    return [len(graph), graph.edges, len(graph.relations), len(graph.attributes)]


def _seal(pieces: Iterable[bytes | memoryview], settings: Settings, learner: str) -> bytes:
    """A digest of every byte, and of all that gives the bytes their meaning."""
    meaning = _VERSION, learner, replace(settings, name=None, model=repr(settings.model))
    digest = hashlib.sha256(msgspec.json.encode(meaning))
    for piece in pieces:
        digest.update(piece)
    return digest.digest()


def _last_event(journal: Journal, length: int) -> bytes:
    return b"".join(map(encode, journal.read(length - 1, length)))
