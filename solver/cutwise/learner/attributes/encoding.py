"""From a column of attributes to numbers. No label is used, so nothing here can leak one."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow.compute as pc
from scipy import sparse, special

from cutwise.arrays import Floats, Singles
from cutwise.graph import Column

FEW_VALUES = 32  # a category with no more gets a column for each
MOST_WORDS = 100_000
FITTED_ROWS = 50_000  # an even sample, from which the principal components are taken

_WORD = re.compile(r"\w+")


class Block(NamedTuple):
    """[node, column], each column with mean 0. If not `plain`, principal components in order."""

    values: Singles
    plain: bool


def is_plain(column: Column) -> bool:
    """Whether it is encoded in a few columns that each mean something alone."""
    if column.kind == "category":
        return bool(pc.count_distinct(column.values).as_py() <= FEW_VALUES)
    return column.kind in ("number", "flag", "date")


def encode(column: Column, components: int) -> Block:
    """Each plain column has variance 1. Components, up to this many, have that in sum."""
    values = column.values
    if is_plain(column):
        parts = _indicators(values) if column.kind == "category" else _normal_scores(values)
        varied = [(part - part.mean()) / part.std() for part in parts if np.ptp(part) > 0]
        return Block(np.array(varied, np.float32).reshape(-1, len(values)).T, plain=True)
    if column.kind == "vector":
        return Block(_principal(values, components), plain=False)
    return Block(_principal(_tf_idf(values, column.kind), components), plain=False)


def _indicators(values: Any) -> Iterator[Floats]:
    names = pc.unique(values).sort()
    codes = np.asarray(pc.index_in(values, names, skip_nulls=False))
    return ((codes == code).astype(np.float64) for code in range(len(names)))


def _normal_scores(values: Floats) -> Iterator[Floats]:
    """By rank, so that neither the unit nor an outlier matters; and whether a value is missing."""
    missing, scores = np.isnan(values), np.zeros(len(values))
    _, level, sizes = np.unique(values[~missing], return_inverse=True, return_counts=True)
    scores[~missing] = special.ndtri((np.cumsum(sizes) - sizes / 2) / sizes.sum())[level]
    yield scores
    yield missing.astype(np.float64)


def _tf_idf(values: Any, kind: str) -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer

    def terms(cell: Any) -> list[str]:
        if cell is None or kind == "tags":
            return [tag for tag in cell or () if tag]
        return _WORD.findall(cell.casefold()) if kind == "text" else [cell]

    vectorizer = TfidfVectorizer(
        analyzer=terms, min_df=2, max_features=MOST_WORDS, sublinear_tf=True, dtype=np.float32
    )
    cells = (
        cell
        for start in range(0, len(values), 10_000)
        for cell in values[start : start + 10_000].to_pylist()
    )
    try:
        return vectorizer.fit_transform(cells)
    except ValueError:  # no term is shared by two nodes
        return sparse.csr_array((len(values), 0))


def _principal(matrix: Any, components: int) -> Singles:
    from sklearn.utils.extmath import randomized_svd

    largest = np.nanmax(np.abs(matrix.data if sparse.issparse(matrix) else matrix), initial=0)
    if not largest > 0:
        return np.zeros((matrix.shape[0], 0), np.float32)
    matrix = (matrix / largest).astype(np.float32)
    if not sparse.issparse(matrix):
        present = ~np.isnan(matrix[:, 0])
        matrix -= matrix[present].mean(axis=0)
        matrix[~present] = 0
    sample = matrix[:: -(-matrix.shape[0] // FITTED_ROWS)]
    _, sizes, axes = randomized_svd(sample, components, n_iter=3, random_state=0)
    found: Singles = np.asarray(matrix @ axes[sizes > 1e-5 * sizes[0]].T, np.float32)
    found -= found.mean(axis=0, dtype=np.float64).astype(np.float32)
    spread = float(np.sqrt(found.var(axis=0, dtype=np.float64).sum()))
    return found / np.float32(spread) if spread > 1e-6 else found[:, :0]
