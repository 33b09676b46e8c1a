"""Single passes over a large CSR matrix, for which NumPy and SciPy would need many, or a copy."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cutwise.arrays import Floats, Ints
from cutwise.cores import cores
from cutwise.jit import kernel

_ODD = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)
_FIRST_NEIGHBOURS = 2
_BLOCK = 1 << 22  # entries for one thread at a time


def survey(indptr: Ints, indices: Ints, weights: Floats, key: bytes, degrees: Floats) -> list[int]:
    """Fill `degrees`, on every core. Only `indptr` must be sound.

    It gives the number of entries that are out of place or zero, that of negative ones, and a
    fingerprint each of those above and below the diagonal. A fingerprint is a sum of hashes under
    a secret `key`, so mirror images are recognised without a look at a second row.
    """
    scan = partial(_survey, indptr, indices, weights, np.frombuffer(key, np.uint64), degrees)
    starts = [0, *indptr.searchsorted(np.arange(_BLOCK, len(indices), _BLOCK)).tolist()]
    with ThreadPoolExecutor(cores() if len(starts) > 1 else 1) as threads:
        found = threads.map(scan, starts, [*starts[1:], len(degrees)])
        return [sum(each) % 2**64 for each in zip(*found, strict=True)]


@kernel(_nrt=False)
def _survey(
    indptr: Ints,
    indices: Ints,
    weights: Floats,
    key: NDArray[np.uint64],
    degrees: Floats,
    start: int,
    stop: int,
) -> tuple[Any, ...]:
    n, bits = len(degrees), weights.view(np.uint64)
    faults = negative = 0
    above = both = np.uint64(0)
    for u in range(start, stop):
        before, degree = -1, 0.0
        for k in range(np.uint32(indptr[u]), np.uint32(indptr[u + 1])):
            v, weight = indices[k], weights[k]
            faults += (v <= before) | (v >= n) | (v == u) | (weight == 0)
            negative += weight < 0
            before, degree = v, degree + abs(weight)
            mixed = ((np.uint64(min(u, v)) << _HALF | np.uint64(max(u, v))) ^ key[0]) * _ODD
            mixed = ((mixed ^ mixed >> _HALF) + bits[k]) * (key[1] | np.uint64(1))
            mixed = (mixed ^ mixed >> _HALF) * _ODD
            mixed ^= mixed >> _HALF
            both += mixed
            above += mixed * np.uint64(u < v)
        degrees[u] = degree
    return faults, negative, above, both - above


@kernel(_nrt=False)
def number_components(indptr: Ints, indices: Ints, hub: int, up: Ints) -> None:
    """Number them in `up`, in the order of their first nodes. The matrix is symmetric.

    A few edges of each node put nearly all nodes in the tree of the `hub`, and their other edges
    need no look (Afforest, by Sutton, Ben-Nun and Barak). A node's parent comes before it.
    """
    n = len(up)
    for u in range(n):
        up[u] = u
    for last in (False, True):
        giant = up[hub]
        for u in range(n):
            stop = indptr[u + 1] if last else min(indptr[u + 1], indptr[u] + _FIRST_NEIGHBOURS)
            if last and up[u] == giant:
                continue
            for k in range(indptr[u], stop):
                one, other = up[u], up[indices[k]]
                while one != other:  # Rem's union, which shortens the paths that it takes
                    if up[one] < up[other]:
                        one, other = other, one
                    parent, up[one] = up[one], up[other]
                    one = other if parent == one else parent
        count = 0
        for u in range(n):
            if up[u] != u:
                up[u] = up[up[u]]
            elif last:
                up[u], count = count, count + 1
