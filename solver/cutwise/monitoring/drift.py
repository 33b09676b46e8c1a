"""Whether a period differs from those before it.

With many records every test is significant, and with few every difference is large. So an alarm
takes both: a small p-value, after Bonferroni's correction, and a difference that matters.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from cutwise.arrays import Floats
from cutwise.monitoring.statistics import mean_ratio, stability
from cutwise.monitoring.tally import CENTRES
from cutwise.values import shown

_RISK = 0.001  # for each of the two alarms, that chance alone raises it in a period
_MODERATE, _MAJOR = 0.1, 0.25  # the customary limits of the population stability index
_RATIO = 2.0  # of the mean score
_RECALL = 0.1
_MOST_NAMED = 3
# Scores are compared in tenths of probability. Their own deciles would all lie near 0 for a rare
# class, where each new fit moves them and no decision changes.
_TENTHS = np.searchsorted(CENTRES, np.arange(10) / 10)

Pair = tuple[Floats, Floats]  # a period's histogram, and a row for each period before it


class Drift(NamedTuple):
    score_drift: float | None
    input_drift: float | None
    drift: bool
    recall_fell: bool
    note: str


def compared(
    label: str, scores: Pair, inputs: Mapping[str, Pair], flagged: Mapping[str, Pair], recall: Pair
) -> Drift:
    """`recall` has the members of the class that were answered so, and those that were not."""
    level = _RISK / (2 + len(inputs) + len(flagged))
    spread = stability(*(np.add.reduceat(each, _TENTHS, axis=-1) for each in scores))
    mean, moved = mean_ratio(*scores, CENTRES), []
    if spread and spread.size >= _MODERATE and spread.p_value < level:
        moved.append(f"The scores moved (PSI {spread.size:.2f}).")
    elif mean and max(mean.size, 1 / mean.size) >= _RATIO and mean.p_value < level:
        moved.append(f"The mean chance of {shown(label)} is {mean.size:.2g} times what it was.")
    held = ["The scores held."] if spread and not moved else []

    found = {name: x for name, pair in inputs.items() if (x := stability(*pair))}
    shifted = {n: x.size for n, x in found.items() if x.size >= _MODERATE and x.p_value < level}
    if shifted:
        moved.append(f"The inputs moved: {_named(shifted)}.")
    # A change in 2% of the records hardly shows among all. A new fit changes which are flagged.
    among = {n: x for n, pair in flagged.items() if n not in shifted and (x := stability(*pair))}
    if shifted := {n: x.size for n, x in among.items() if x.size >= _MAJOR and x.p_value < level}:
        moved.append(f"The inputs of the flagged records moved: {_named(shifted)}.")

    fell = []
    if (test := stability(*recall)) and test.p_value / 2 < _RISK:  # it is one-sided
        now, before = (each[..., 0].sum() / each.sum() for each in recall)
        if before - now >= _RECALL:
            fell.append(f"Recall fell from {before:.2f} to {now:.2f}.")
    return Drift(
        spread.size if spread else None,
        max((each.size for each in found.values()), default=None),
        bool(moved),
        bool(fell),
        " ".join([*([] if fell else held), *moved, *fell])
        or "There are too few scores to compare.",
    )


def _named(sizes: Mapping[str, float]) -> str:
    names = sorted(sizes, key=lambda name: (-sizes[name], name))
    text = ", ".join(f"{shown(name)} (PSI {sizes[name]:.2f})" for name in names[:_MOST_NAMED])
    return text + (f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else "")
