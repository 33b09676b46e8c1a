"""From rows of edges, as users list them, to the distinct undirected pairs of a graph."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, get_args

import numpy as np

from cutwise.arrays import Floats, Ints
from cutwise.errors import InvalidInput
from cutwise.values import Name, as_number, as_text, counted, shown

Duplicates: TypeAlias = Literal["auto", "sum", "mean"]


@dataclass(frozen=True)
class EdgeRows:
    """Edges as listed: `sources` and `targets` point into `ids`, which are distinct."""

    ids: Sequence[str]
    sources: Ints
    targets: Ints
    weights: Floats


@dataclass(frozen=True)
class Pairs:
    """Distinct pairs, `low` < `high`, sorted by low and then by high."""

    low: Ints
    high: Ints
    weights: Floats


def collect_rows(edges: Iterable[Sequence[Any]], nodes: Iterable[Name] = ()) -> EdgeRows:
    """Check `(u, v)` and `(u, v, weight)` rows and number their ids."""
    if isinstance(nodes, str):
        raise InvalidInput("`nodes` must be a list of ids, not one text.")
    numbers: dict[str, int] = {}
    for node in nodes:
        numbers.setdefault(as_text(node), len(numbers))
    sources, targets, weights = [], [], []
    for place, edge in enumerate(edges, 1):
        try:
            if not isinstance(edge, tuple | list | np.ndarray) or len(edge) not in (2, 3):
                raise InvalidInput(f"An edge is [u, v] or [u, v, weight], not {shown(edge)}.")
            sources.append(numbers.setdefault(as_text(edge[0]), len(numbers)))
            targets.append(numbers.setdefault(as_text(edge[1]), len(numbers)))
            weights.append(as_number(edge[2], "A weight") if len(edge) == 3 else 1.0)
        except InvalidInput as error:
            raise InvalidInput(f"Edge {place}: {error}") from None
    return EdgeRows(
        list(numbers), np.array(sources, np.int32), np.array(targets, np.int32), np.array(weights)
    )


def check_duplicates(duplicates: object) -> None:
    if duplicates not in get_args(Duplicates):
        raise InvalidInput(f"`duplicates` is auto, sum or mean, not {shown(duplicates)}.")


def merge_rows(
    n: int, sources: Ints, targets: Ints, weights: Floats, duplicates: Duplicates
) -> tuple[Pairs, list[str]]:
    """One weight for each pair, and a note on each step taken. Pairs of weight zero stay."""
    check_duplicates(duplicates)
    if not np.isfinite(weights).all():
        raise InvalidInput("Every weight must be a finite number.")
    notes = []
    proper = sources != targets
    if not proper.all():
        notes.append(f"Dropped {counted(int((~proper).sum()), 'self-loop')}; the nodes stay.")
        sources, targets, weights = sources[proper], targets[proper], weights[proper]

    keys = np.minimum(sources, targets).astype(np.int64) * n + np.maximum(sources, targets)
    order = np.argsort(keys)
    keys, weights, forward = keys[order], weights[order], (sources < targets)[order]
    del order
    first = np.ones(len(keys), bool)
    first[1:] = keys[1:] != keys[:-1]
    if not first.all():
        weights, note = _merge_repeats(keys, weights, forward, first, duplicates)
        keys = keys[first]
        notes.append(note)
    return Pairs((keys // n).astype(np.int32), (keys % n).astype(np.int32), weights), notes


def _merge_repeats(
    keys: Ints, weights: Floats, forward: Any, first: Any, duplicates: Duplicates
) -> tuple[Floats, str]:
    # Rounding depends on the order of a sum, so each pair's rows are put in order of weight.
    shared = np.flatnonzero(~first | np.append(~first[1:], False))
    by_weight = shared[np.lexsort((weights[shared], keys[shared]))]
    weights[shared], forward[shared] = weights[by_weight], forward[by_weight]

    starts = np.flatnonzero(first)
    rows = np.diff(starts, append=len(keys))
    pair = np.cumsum(first) - 1
    repeated = counted(int((rows > 1).sum()), "pair")
    if duplicates == "auto" and (rows > 1).all():
        there = np.bincount(pair[forward], weights[forward], len(starts))
        back = np.bincount(pair[~forward], weights[~forward], len(starts))
        ahead = np.bincount(pair[forward], minlength=len(starts))
        if ((ahead > 0) & (ahead < rows)).all() and np.array_equal(there, back):
            note = "Every pair is listed in both directions with equal weight, so each counts once."
            return there.astype(np.float64), note

    sums = np.bincount(pair, weights).astype(np.float64)
    # 0.1 + 0.2 - 0.3 is a pair that cancels, not an edge of weight 5e-17.
    largest = np.maximum.reduceat(np.abs(weights), starts)
    sums[np.abs(sums) <= np.finfo(float).eps * (rows - 1) * largest] = 0.0
    if duplicates == "mean":
        return sums / rows, f"Took the mean weight of {repeated} listed more than once."
    return sums, f"Summed the weights of {repeated} listed more than once."
