"""The chances of the user's model, which the setting `baseline` names, as log odds."""

from typing import NamedTuple, Self

import numpy as np

from cutwise.arrays import Floats

_LEAST = 1e-7


class BaselineScale(NamedTuple):
    """Chances that were rounded to 0 or 1 count as `margin` away from there."""

    margin: float
    centre: float  # the log odds of the mean chance

    @classmethod
    def of(cls, chances: Floats, classes: int) -> Self | None:
        """From a column of numbers. It is None if those are classes, or the classes are many."""
        if classes > 2:
            return None
        known = chances[~np.isnan(chances)].astype(np.float64)
        if not len(known):
            return cls(_LEAST, 0.0)
        if not len(inner := known[(known > 0) & (known < 1)]):
            return None
        margin = max(float(np.minimum(inner, 1 - inner).min()) / 2, _LEAST)
        return cls(margin, float(cls(margin, 0.0).log_ratios(known.mean(keepdims=True))[0]))

    def log_ratios(self, chances: Floats) -> Floats:
        """By how much each raises the log odds above those of the mean chance."""
        return np.log((chances + self.margin) / (1 - chances + self.margin)) - self.centre
