"""When the weights take a step, and when they are learned anew. It looks at the labels alone.

A step is sound for a label that is a random draw from the same source as the earlier ones. Any
other change is only counted, until such changes are no longer a small share of the labels.

It is sound for a verdict on a lease too, since the node was picked by what was known at the time.
To relearn those in another order would teach that a node with labels around it is suspect.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from enum import Enum, auto
from hashlib import blake2b

import msgspec
import numpy as np
from numpy.typing import NDArray

from cutwise.arrays import Ints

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

# The two rises in a category's odds that a `Watch` looks for: a drift, and a run of it alone.
_SMALL_RISE, _LARGE_RISE = 2.0, 30.0
_LOG_SMALL_RISE, _LOG_LARGE_RISE = math.log(_SMALL_RISE), math.log(_LARGE_RISE)
_RARE_ALARMS = 150  # by chance, about one alarm in this many times the labels that it relearns
_WARY_LABELS = 20


class Change(msgspec.Struct, array_like=True, gc=False):
    """A node's label goes from `old` to `new`, in a command that changed `batch` labels.

    It is `picked` if it answers a lease.
    """

    node: int
    old: int
    new: int
    scored: bool
    batch: int
    picked: bool = False


class Batch(Change, kw_only=True):
    """History that ends in a relearning: its last change, and the new labels before that."""

    nodes: Ints
    labels: Ints


class Act(Enum):
    STEP = auto()
    PICK = auto()  # a step that also mends the level
    COUNT = auto()
    RELEARN = auto()


def learning_ranks(nodes: Iterable[str]) -> NDArray[np.uint64]:
    """Sort by these to learn labels in an order that has nothing to do with how they came.

    The seed stays out of it, so `probabilities` never depend on the seed: labels may then react
    to them without harm to the guarantee.
    """
    digests = b"".join([blake2b(node.encode(), digest_size=12).digest() for node in nodes])
    return np.frombuffer(digests, ">u8, >u4")["f0"].astype(np.uint64)


def window(batch: int) -> int:
    return min(max(WINDOW, WINDOW_PER_BATCH_LABEL * batch), LARGEST_WINDOW)


class Watch(msgspec.Struct):
    """Page's CUSUM test for a category that has become commoner than among all labels."""

    counts: list[int]
    # By category: the log likelihood ratio for each rise, as of its last label, and its time.
    sums: list[tuple[float, float, int]]

    @classmethod
    def of(cls, categories: int) -> Watch:
        return cls([0] * categories, [(0.0, 0.0, 0)] * categories)

    def alarms(self, category: int, time: int, labels: int, bar: float, drift: bool = True) -> bool:
        """Take label number `time` of the stream, which is not yet among the `labels` counted.

        Without `drift`, it looks for runs alone.
        """
        share = (self.counts[category] + 1) / (labels + 2)
        small, large, last = self.sums[category]
        misses = time - last - 1
        # Every label costs a price, and one of this category earns the rise. No sum falls below 0.
        price = math.log1p(share * (_SMALL_RISE - 1))
        small = _LOG_SMALL_RISE - price + (small - misses * price if small > misses * price else 0)
        price = math.log1p(share * (_LARGE_RISE - 1))
        large = _LOG_LARGE_RISE - price + (large - misses * price if large > misses * price else 0)
        if (small < bar or not drift) and large < bar:
            self.sums[category] = small, large, time
            return False
        self.sums[category] = min(small, bar), min(large, bar), time
        return True


class Schedule(msgspec.Struct):
    """`fixed` marks the classes whose share is given. Those are met by relearning, too."""

    fixed: list[bool]
    classes: Watch
    degrees: Watch
    picks: Watch  # the classes of the verdicts on leases, which may well drift
    unrest: list[float]  # [class] changes since the last relearning that took no step
    all_unrest: float = 0.0
    labels: int = 0
    history: int = 0  # at most this many of them were not scored
    streamed: int = 0  # scored labels, ever
    wary_until: int = 0  # in `streamed`
    steps: bool = True
    listed: int = NONE  # the class of which the labels are a list

    @classmethod
    def of(cls, fixed: list[bool]) -> Schedule:
        watches = Watch.of(len(fixed)), Watch.of(DEGREE_BUCKETS), Watch.of(len(fixed))
        return cls(fixed, *watches, [0.0] * len(fixed), steps=not any(fixed))

    def note(self, change: Change, bucket: int | None) -> Act:
        """What to do with the next change. `bucket` is that of its node's degree."""
        old, new, scored = change.old, change.new, change.scored
        due = scored and self._turns_wary(new, bucket, change.picked)
        if old != NONE:
            self._count(old, bucket, -1)
        if new != NONE:
            self._count(new, bucket, 1)
        if not scored:
            self.history = min(self.history + (old == NONE), self.labels)
        if self.history >= SHORTEST_LIST or self.listed != NONE:
            was, self.listed = self.listed, self._listed(new, change.picked)
            due = due or was != self.listed
        if due or (not scored and change.batch > max(1, LARGE_BATCH * self.labels)):
            return self._relearn()
        if scored and self.steps and self.streamed > self.wary_until:
            if change.picked:
                return Act.PICK
            if self.listed == NONE:
                return Act.STEP
        weight = CORRECTION_WEIGHT if old != NONE else ROUND_WEIGHT if scored and self.steps else 1
        return self._stir([(label, weight) for label in (old, new) if label != NONE])

    def note_history(self, labels: Ints, buckets: Ints) -> None:
        """Take the labels of a `Batch` but its last, and the buckets of those that have one."""
        for watch, more in ((self.classes, labels), (self.degrees, buckets)):
            watch.counts = (watch.counts + np.bincount(more, minlength=len(watch.counts))).tolist()
        self.labels += len(labels)
        self.history += len(labels)
        if (labels != self.listed).any():
            self.listed = NONE

    def restart(self) -> None:
        """Forget all that depends on the graph, as the weights are about to be learned anew."""
        self.degrees, self.wary_until = Watch.of(DEGREE_BUCKETS), 0
        self._relearn()

    def _count(self, label: int, bucket: int | None, more: int) -> None:
        self.classes.counts[label] += more
        self.labels += more
        if bucket is not None:
            self.degrees.counts[bucket] += more

    def _turns_wary(self, label: int, bucket: int | None, picked: bool) -> bool:
        """Whether this label is the first to show that the stream is not in random order."""
        self.streamed = time = self.streamed + 1
        labels = self.labels
        bar = math.log(_RARE_ALARMS * (labels + 1 if labels < WINDOW else WINDOW))
        if picked:
            earlier = sum(self.picks.counts)
            alarm = self.picks.alarms(label, earlier + 1, earlier, bar, drift=False)
            self.picks.counts[label] += 1
        else:
            alarm = self.classes.alarms(label, time, labels, bar)
            alarm |= bucket is not None and self.degrees.alarms(bucket, time, labels, bar)
        if not alarm:
            return False
        calm = time > self.wary_until
        self.wary_until = time + _WARY_LABELS + int(UNREST * labels)
        return calm

    def _listed(self, new: int, picked: bool) -> int:
        """A stream with a rare class also begins with one class, but as a rule with the first.

        Verdicts on a list's suspects make it no more of a sample, so they do not end it.
        """
        counts = self.classes.counts
        if self.listed != NONE and (picked or new in (NONE, self.listed)):
            return self.listed if counts[self.listed] >= SHORTEST_LIST else NONE
        label = counts.index(max(counts)) if new == NONE else new
        alone = label > 0 and counts[label] == self.labels and self.history >= SHORTEST_LIST
        return label if alone else NONE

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
        return Act.RELEARN
