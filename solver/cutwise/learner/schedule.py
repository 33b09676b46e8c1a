"""When the weights take a step, and when they are learned anew. It looks at the labels alone.

A step is sound for a label that is a random draw from the same source as the earlier ones. Any
other change is only counted, until such changes are no longer a small share of the labels.
"""

from __future__ import annotations

import math
from enum import Enum, auto
from typing import NamedTuple

import msgspec

NONE = -1

# Relearning takes steps on this many labels, and only counts the others. A batch can afford more.
WINDOW, WINDOW_PER_BATCH_LABEL, LARGEST_WINDOW = 5_000, 10, 30_000
UNREST = 0.04  # of a class's labels may have been only counted
LEAST_UNREST = 0.01  # of the window, which bounds what relearning costs for each change
CORRECTION_WEIGHT = 2.0  # a wrong label has misled the weights, while a new one only is missing
ROUND_WEIGHT = 0.5  # an answer follows every round, so no relearning among them can be skipped
LARGE_BATCH = 0.01  # of the labels
SHORTEST_LIST = 20
DEGREE_BUCKETS = 32  # by powers of two

_ODDS = (2.0, 30.0)  # the rises in a category's odds that a `Watch` looks for
_LOG_ODDS = tuple(map(math.log, _ODDS))
_RARE_ALARMS = 150  # chance sets off one alarm in this many times the labels that it relearns
_WARY_LABELS = 20


class Change(NamedTuple):
    """A node's label goes from `old` to `new`, in a command that changed `batch` labels."""

    node: int
    old: int
    new: int
    scored: bool
    batch: int


class Act(Enum):
    STEP = auto()
    COUNT = auto()
    RELEARN = auto()
    RELEARN_LIST = auto()  # the labels are a list of one class


def window(batch: int) -> int:
    return min(max(WINDOW, WINDOW_PER_BATCH_LABEL * batch), LARGEST_WINDOW)


class Watch(msgspec.Struct):
    """Page's CUSUM test for a category that has become commoner than among all labels."""

    counts: list[int]
    sums: list[list[float]]  # [category][rise] the log likelihood ratio for that rise
    seen_at: list[int]  # [category] when its sums were last brought up to date

    @classmethod
    def of(cls, categories: int) -> Watch:
        sums = [[0.0] * len(_ODDS) for _ in range(categories)]
        return cls([0] * categories, sums, [0] * categories)

    def alarms(self, category: int, time: int, labels: int, bar: float) -> bool:
        """Take label number `time` of the stream, which is not yet among the `labels` counted."""
        share = (self.counts[category] + 1) / (labels + 2)
        misses, self.seen_at[category] = time - self.seen_at[category] - 1, time
        sums = self.sums[category]
        for rise, odds in enumerate(_ODDS):
            price = math.log1p(share * (odds - 1))
            before = sums[rise] - misses * price
            after = _LOG_ODDS[rise] - price + (before if before > 0 else 0.0)
            sums[rise] = after if after < bar else bar
        return bar in sums


class Schedule(msgspec.Struct):
    """`fixed` marks the classes whose share is given. Those are met by relearning, too."""

    fixed: list[bool]
    classes: Watch
    degrees: Watch
    unrest: list[float]  # [class] changes since the last relearning that took no step
    all_unrest: float = 0.0
    labels: int = 0
    streamed: int = 0  # scored labels
    wary_until: int = 0  # in `streamed`
    steps: bool = True
    listed: bool = False

    @classmethod
    def of(cls, fixed: list[bool]) -> Schedule:
        watches = Watch.of(len(fixed)), Watch.of(DEGREE_BUCKETS)
        return cls(fixed, *watches, [0.0] * len(fixed), steps=not any(fixed))

    def note(self, change: Change, bucket: int) -> Act:
        """What to do with the next change. `bucket` is that of its node's degree."""
        _, old, new, scored, batch = change
        due = scored and self._turns_wary(new, bucket)
        for label, more in ((old, -1), (new, 1)):
            if label != NONE:
                self.classes.counts[label] += more
                self.degrees.counts[bucket] += more
                self.labels += more
        if self._is_list(new) != self.listed:
            self.listed, due = not self.listed, True
        if due or (not scored and batch > max(1, LARGE_BATCH * self.labels)):
            return self._relearn()
        if scored and self.steps and self.streamed > self.wary_until and not self.listed:
            return Act.STEP
        weight = CORRECTION_WEIGHT if old != NONE else ROUND_WEIGHT if scored and self.steps else 1
        return self._stir([(label, weight) for label in (old, new) if label != NONE])

    def move(self, buckets: list[int], changed: float) -> Act:
        """Go on with a graph of which a share has `changed`. `buckets` counts labels by degree."""
        self.degrees.counts = buckets
        return self._stir([(label, changed * n) for label, n in enumerate(self.classes.counts)])

    def _turns_wary(self, label: int, bucket: int) -> bool:
        """Whether this label is the first to show that the stream is not in random order."""
        self.streamed = time = self.streamed + 1
        labels = self.labels
        bar = math.log(_RARE_ALARMS * min(labels + 1, WINDOW))
        by_class = self.classes.alarms(label, time, labels, bar)
        if not (self.degrees.alarms(bucket, time, labels, bar) or by_class):
            return False
        calm = time > self.wary_until
        self.wary_until = time + _WARY_LABELS + int(UNREST * labels)
        return calm

    def _is_list(self, new: int) -> bool:
        """A stream with a rare class also begins with one class, but as a rule with the first."""
        counts = self.classes.counts
        if self.labels - self.streamed < SHORTEST_LIST or counts[0]:
            return False
        return self.labels == (max(counts) if new == NONE else counts[new])

    def _stir(self, amounts: list[tuple[int, float]]) -> Act:
        for label, amount in amounts:
            self.unrest[label] += amount
            self.all_unrest += amount
            if self.unrest[label] > UNREST * self.classes.counts[label] and (
                self.fixed[label] or self.all_unrest > LEAST_UNREST * min(self.labels, WINDOW)
            ):
                return self._relearn()
        return Act.COUNT

    def _relearn(self) -> Act:
        if self.all_unrest:
            self.unrest, self.all_unrest = [0.0] * len(self.unrest), 0.0
        return Act.RELEARN_LIST if self.listed else Act.RELEARN
