"""Fitted models as bytes, and back. Unlike a pickle, these bytes can make nothing run.

They hold numbers, texts, arrays, and the fields of the classes that the reader names.
"""

import hashlib
from collections.abc import Collection
from typing import Any

import msgspec
import numpy as np

_SEAL_BYTES = hashlib.sha256().digest_size


def dumps(value: object, classes: Collection[type]) -> bytes:
    """It raises a TypeError if the value holds any other class."""
    body = msgspec.msgpack.encode(_packed(value, classes))
    return body + hashlib.sha256(body).digest()


def loads(data: bytes, classes: Collection[type]) -> Any:
    """What `dumps` was given. It raises a ValueError for damage, and for any other class."""
    body = memoryview(data)[:-_SEAL_BYTES]
    if hashlib.sha256(body).digest() != data[-_SEAL_BYTES:]:
        raise ValueError("The stored model is damaged.")
    return _unpacked(msgspec.msgpack.decode(body), {each.__name__: each for each in classes})


def digest(value: object, classes: Collection[type]) -> str:
    return dumps(value, classes)[-_SEAL_BYTES:].hex()


def _packed(value: Any, classes: Collection[type]) -> Any:
    """All but a number or a text becomes a list that begins with its kind."""
    kind = type(value)
    if isinstance(value, np.generic):
        return value.item()
    if value is None or kind in (bool, int, float, str):
        return value
    if isinstance(value, np.ndarray):
        return ["array", value.dtype.str, value.shape, value.tobytes()]
    if kind in (list, tuple, dict):
        parts = value.items() if kind is dict else value
    elif kind not in classes:
        raise TypeError(f"A stored model cannot hold a {kind.__name__}.")
    elif isinstance(value, msgspec.Struct):
        parts = [msgspec.structs.asdict(value)]
    else:
        parts = [value._asdict() if hasattr(value, "_asdict") else vars(value)]
    return [kind.__name__, *(_packed(part, classes) for part in parts)]


def _unpacked(value: Any, classes: dict[str, Any]) -> Any:
    if not isinstance(value, list):
        return value
    name, *parts = value
    if name == "array":
        return np.frombuffer(parts[2], parts[0]).reshape(parts[1]).copy()
    parts = [_unpacked(part, classes) for part in parts]
    if container := {"list": list, "tuple": tuple, "dict": dict}.get(name):
        return container(parts)
    if not (kind := classes.get(name)):
        raise ValueError(f"A stored model cannot hold a {name}.")
    if issubclass(kind, (tuple, msgspec.Struct)):
        return kind(**parts[0])
    vars(made := object.__new__(kind)).update(parts[0])
    return made
