"""Statistics of histograms: average precision, and whether two samples differ."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, digamma

from cutwise.arrays import Floats

_LEAST_EXPECTED = 5  # in each cell of a chi-squared test (Cochran's rule)


class Difference(NamedTuple):
    size: float
    p_value: float


def average_precision(members: Floats, others: Floats) -> float:
    """From counts by rising score. It is the mean over all orders within each bin."""
    members, sizes = members[::-1], (members + others)[::-1]
    above, hits = np.cumsum(sizes) - sizes, np.cumsum(members) - members
    members, sizes, above, hits = (x[members > 0] for x in (members, sizes, above, hits))
    # A member at place j of its bin has the precision (hits + 1 + (j - 1) rate) / (above + j).
    rate = (members - 1) / np.maximum(sizes - 1, 1)
    harmonic = digamma(above + sizes + 1) - digamma(above + 1)
    precisions = rate + (hits + 1 - rate * (above + 1)) * harmonic / sizes
    return min(float(members @ precisions / members.sum()), 1.0)


def stability(now: Floats, before: Floats) -> Difference | None:
    """The population stability index of two histograms, and Pearson's test of homogeneity.

    Neighbouring bins are merged until the test is valid. None says that there are too few counts.
    """
    sizes = np.array([[now.sum()], [before.sum()]])
    if sizes.min() < 2 * _LEAST_EXPECTED:
        return None
    least, firsts, held = _LEAST_EXPECTED * sizes.sum() / sizes.min(), [0], 0.0
    for place, count in enumerate((now + before).tolist(), 1):
        if (held := held + count) >= least:
            firsts.append(place)
            held = 0.0
    if len(firsts) < 3:
        return Difference(0.0, 1.0)
    counts = np.add.reduceat(np.array([now, before]), firsts[:-1], axis=1)
    expected = sizes * counts.sum(axis=0) / sizes.sum()
    p_value = chdtrc(counts.shape[1] - 1, ((counts - expected) ** 2 / expected).sum())
    new, old = (counts + 0.5) / (sizes + 0.5 * counts.shape[1])  # so that no share is 0
    return Difference(float((new - old) @ np.log(new / old)), float(p_value))


def mean_ratio(now: Floats, before: Floats, values: Floats) -> Difference | None:
    """The ratio of the means of two histograms over positive `values`, and a z-test of it.

    As in `stability`, each sample must expect a sum of 5 or more, since the values are skewed.
    """
    both, sizes = now + before, (float(now.sum()), float(before.sum()))
    if not min(sizes) or (mean := both @ values / sum(sizes)) * min(sizes) < _LEAST_EXPECTED:
        return None
    new, old = now @ values / sizes[0], before @ values / sizes[1]
    variance = both @ (values - mean) ** 2 / math.prod(sizes)
    p_value = chdtrc(1, (new - old) ** 2 / variance) if variance else 1.0
    return Difference(float(new / old), float(p_value))
