"""A session's state as bytes. It is a cache: one that does not fit is ignored, and the log read."""

import io
from array import array
from collections.abc import Callable
from zipfile import BadZipFile

import msgspec
import numpy as np

from cutwise.arrays import Arrays
from cutwise.graph import Graph
from cutwise.learner.walks import Learner
from cutwise.log.events import GraphSet, Leased, Predicted
from cutwise.log.ledger import Ledger, Scores
from cutwise.log.state import State

_VERSION = 1
_COLUMNS = ("labels", "answered", "drawn", "uncredited")
_LEARNER = "learner."


class _Head(msgspec.Struct):
    setup: GraphSet
    length: int
    changes: int
    changed_at: int
    pending: dict[str, list[Predicted]]
    leases: dict[str, Leased]
    scores: Scores
    ledger: Ledger


def dump(state: State, learner: Learner) -> bytes:
    head = _Head(*(getattr(state, name) for name in _Head.__struct_fields__))
    arrays: Arrays = {
        "version": np.array([_VERSION, Learner.VERSION]),
        "head": np.frombuffer(msgspec.json.encode(head), np.uint8),
        **{name: np.asarray(getattr(state, name)) for name in _COLUMNS},
        **{_LEARNER + name: values for name, values in learner.state().items()},
    }
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def load(
    data: bytes, classes: tuple[str, ...], graphs: Callable[[str], Graph]
) -> tuple[State, Learner] | None:
    """The state and the learner, or None if `data` is damaged or from other code."""
    try:
        arrays: Arrays = dict(np.load(io.BytesIO(data), allow_pickle=False))
        if arrays["version"].tolist() != [_VERSION, Learner.VERSION]:
            return None
        head = msgspec.json.decode(arrays["head"].tobytes(), type=_Head)
    except (BadZipFile, EOFError, KeyError, ValueError, NotImplementedError, msgspec.DecodeError):
        return None
    graph = graphs(head.setup.graph)
    state = State(classes, head.setup, graph)
    for name in _Head.__struct_fields__:
        setattr(state, name, getattr(head, name))
    for name in _COLUMNS:
        setattr(state, name, array(getattr(state, name).typecode, arrays[name].tobytes()))
    state.recount()
    learned = {
        name.removeprefix(_LEARNER): values
        for name, values in arrays.items()
        if name.startswith(_LEARNER)
    }
    return state, Learner.restore(graph, len(classes), learned)
