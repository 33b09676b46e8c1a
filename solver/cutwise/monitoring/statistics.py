"""Statistics of histograms: average precision, and whether two samples differ."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, digamma

from cutwise.arrays import Floats

_LEAST_EXPECTED = 5  # in each cell of a chi-squared test (Cochran's rule)
_FEWEST_STEPS = 3  # between periods, from which their overdispersion is taken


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
    """The population stability index of a histogram against the sum of the rows of `before`, and
    Pearson's test of homogeneity.

    Neighbouring bins are merged until the test is valid. None says that there are too few counts.
    """
    rows, both = np.vstack([before, now]), now + before.sum(axis=0)
    if (smaller := min(now.sum(), before.sum())) < 2 * _LEAST_EXPECTED:
        return None
    least, firsts, held = _LEAST_EXPECTED * both.sum() / smaller, [0], 0.0
    for place, count in enumerate(both.tolist(), 1):
        if (held := held + count) >= least:
            firsts.append(place)
            held = 0.0
    if len(firsts) < 3:
        return Difference(0.0, 1.0)
    rows = np.add.reduceat(rows, firsts[:-1], axis=1)
    shares = rows.sum(axis=0) / rows.sum()
    p_value = _p_value(rows, np.diag(shares**-0.5), len(shares) - 1)
    new, old = ((x + 0.5) / (x + 0.5).sum() for x in (rows[-1], rows[:-1].sum(axis=0)))  # never 0
    return Difference(float((new - old) @ np.log(new / old)), p_value)


def mean_ratio(now: Floats, before: Floats, values: Floats) -> Difference | None:
    """The same for the ratio of the means over positive `values`, with a z-test.

    Each sample must expect a sum of 5 or more, since the values are skewed.
    """
    old = before.sum(axis=0)
    both, smaller = now + old, min(now.sum(), old.sum())
    if not smaller or (mean := both @ values / both.sum()) * smaller < _LEAST_EXPECTED:
        return None
    if not (variance := both @ (values - mean) ** 2 / both.sum()):
        return Difference(1.0, 1.0)
    p_value = _p_value(np.vstack([before, now]), values[:, None] / np.sqrt(variance), 1)
    return Difference(float(now @ values / now.sum() / (old @ values / old.sum())), p_value)


def _p_value(rows: Floats, scaling: Floats, freedom: int) -> float:
    """For the last row against the sum of the others. `scaling` gives each count unit variance.

    Records come in clusters, so the statistic is divided by its overdispersion. As in Laney's
    control chart, that comes from successive rows, where one step or a trend hardly shows.
    """

    def statistics(these: Floats, those: Floats) -> Floats:
        m, n = these.sum(axis=1, keepdims=True), those.sum(axis=1, keepdims=True)
        found: Floats = (((these / m - those / n) @ scaling) ** 2 / (1 / m + 1 / n)).sum(axis=1)
        return found

    earlier, dispersion = rows[:-1][rows[:-1].any(axis=1)], 1.0
    if len(earlier) > _FEWEST_STEPS:
        dispersion = max(float(np.median(statistics(earlier[1:], earlier[:-1]))) / freedom, 1.0)
    (statistic,) = statistics(rows[-1:], earlier.sum(axis=0, keepdims=True))
    return float(chdtrc(freedom, statistic / dispersion))
