"""Any source's values as one plain Arrow array, and typed values as the text of a CSV file."""

import json
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, datetime
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from cutwise.errors import InvalidInput
from cutwise.values import as_class, as_text, is_missing, shown

LONG_TEXT = 1 << 30  # bytes, from which offsets get 64 bits; those of 32 end at twice as many


def is_text(type: Any) -> bool:
    return type in (pa.string(), pa.large_string(), pa.string_view())


def is_list(type: Any) -> bool:
    return hasattr(type, "value_field")


def is_matrix(values: Any) -> bool:
    return sparse.issparse(values) or (isinstance(values, np.ndarray) and values.ndim == 2)


def as_array(name: str, values: Any, decimal: str | None = None) -> Any:
    """An Arrow array, or a matrix as it is. Values of mixed types are read from their text."""
    if is_matrix(values) or isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    if isinstance(values, str | bytes | Mapping) or not hasattr(values, "__len__"):
        raise InvalidInput(f"Column {shown(name)} must be a list of values, not {shown(values)}.")
    with suppress(pa.ArrowException, OverflowError, TypeError, ValueError):
        if hasattr(values, "__arrow_c_stream__") and not hasattr(values, "iloc"):
            return pa.chunked_array(values)
        array = pa.array(values, from_pandas=True)
        if not (pa.types.is_temporal(array.type) and _are_mixed(values)):
            return array
    texts = [_text(value, decimal or ".") for value in values]
    what = f"Text in column {shown(name)}"
    array = pa.array([text and as_text(text, what) for text in texts], pa.string())
    return array.dictionary_encode() if str(getattr(values, "dtype", "")) == "category" else array


def plain_array(values: Any) -> Any:
    """One Arrow array, without chunks, dictionaries and extension types."""
    if isinstance(values, pa.ChunkedArray):
        chunks = [plain_array(chunk) for chunk in values.chunks] or [pa.nulls(0)]
        if is_text(chunks[0].type) and sum(chunk.nbytes for chunk in chunks) >= LONG_TEXT:
            chunks = [chunk.cast(pa.large_string()) for chunk in chunks]
        return pa.concat_arrays(chunks)
    if values.type == pa.uuid():
        return pa.array([each and str(each) for each in values.to_pylist()], pa.string())
    if getattr(values.type, "extension_name", "") == "pandas.interval":  # as `pandas.cut` gives
        return pa.array(values.to_pandas().astype(str), pa.string(), from_pandas=True)
    if isinstance(values, pa.ExtensionArray):
        return plain_array(values.storage)
    if pa.types.is_dictionary(values.type):
        names = plain_array(values.dictionary)
        names = names.cast(pa.large_string()) if is_text(names.type) else names
        return plain_array(names.take(values.indices))
    if values.type == pa.string_view():  # of which older PyArrow cannot tell the size
        values = values.cast(pa.large_string())
    if is_text(values.type):
        return values.cast(pa.string() if values.nbytes < LONG_TEXT else pa.large_string())
    return values


def as_strings(values: Any) -> Any:
    """Single values as text, in which a whole float is its digits and NaN is missing."""
    if pa.types.is_floating(values.type):
        values = values.cast(pa.float64()) if pa.types.is_float16(values.type) else values
        whole = pc.and_(pc.equal(values, pc.floor(values)), pc.less(pc.abs(values), 2.0**63))
        digits = pc.if_else(whole, values, None).cast(pa.int64()).cast(pa.string())
        others = pc.if_else(pc.or_(whole, pc.is_nan(values)), None, values).cast(pa.string())
        return pc.coalesce(digits, others)
    if pa.types.is_decimal(values.type):
        return pc.replace_substring_regex(values.cast(pa.string()), r"^(0)E-\d+$|\.0+$", r"\1")
    return values if values.type == pa.large_string() else values.cast(pa.string())


def were_rounded(values: Any) -> Any:
    """For each of some floats, whether it is so large that floats skip whole numbers there."""
    largest = float(2 << np.finfo(f"float{values.type.bit_width}").nmant)
    return pc.greater_equal(pc.abs(values.cast(pa.float64())), largest)


def _are_mixed(times: Any) -> bool:
    """Among days Arrow would cut a time to its day, and take a number for microseconds."""
    forms = set(map(type, times)) if str(getattr(times, "dtype", "object")) == "object" else set()
    return int in forms or (date in forms and any(issubclass(form, datetime) for form in forms))


def _text(value: Any, decimal: str) -> str | None:
    value = value.tolist() if isinstance(value, np.ndarray) else value
    if isinstance(value, list | tuple | set):
        items = sorted(value, key=str) if isinstance(value, set) else value
        return json.dumps(items, ensure_ascii=False, default=str)
    if isinstance(value, bool | np.bool_):
        return as_class(value)
    if isinstance(value, float) and abs(value) < 2**53:
        return str(value).removesuffix(".0").replace(".", decimal)
    return None if is_missing(value) else str(value)
