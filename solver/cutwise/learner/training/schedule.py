"""What each change of a label calls for. It looks at the labels alone, never at the model.

A step of the weights is sound for a label that is a random draw like the earlier ones, and for a
pick in its turn, since that was chosen by what was known at the time. Any other change is only
counted in the features, and is stale until the weights are learned anew.
"""

from __future__ import annotations

import copy
from enum import IntEnum
from typing import NamedTuple

import msgspec

from cutwise.learner.calibration.sampling import Assumptions, Sampling
from cutwise.learner.labels import NONE, PICKED, Change, Counts, Source
from cutwise.learner.parameters import ENSEMBLE, TrainingParameters
from cutwise.learner.training.drift import PageHinkley


class Work(IntEnum):
    """Each includes those before it."""

    CALIBRATE = 1
    REFIT = 2  # the batch models
    RELEARN = 3  # the weights


class Task(NamedTuple):
    """Work that is due after a change, and what was known of the labels then."""

    work: Work
    counts: Counts
    sampling: Sampling
    pagerank_weight: float
    calibrating: bool  # whether the model's probabilities need it


class Schedule(msgspec.Struct):
    parameters: TrainingParameters
    assumptions: Assumptions
    nodes: int
    counts: Counts
    degrees: PageHinkley = msgspec.field(default_factory=PageHinkley)

    # As of the last relearning, and since.
    list_weights: tuple[float, float] = (0.0, 0.0)  # the list's own, and PageRank's
    stale: dict[int, float] = {}  # by class
    all_stale: float = 0.0
    # The labels at the last fit, and the picks since.
    fitted: int = 0
    picks_since_fit: int = 0
    # Whether the last calibration did anything, and the changes and the picks since.
    calibrating: bool = False
    changes_since_calibration: int = 0
    picks_since_calibration: int = 0
    put_off: bool = False  # whether a deferred change has called for a fit

    def plan(self, change: Change, log_degree: int | None) -> tuple[bool, Task | None]:
        """Whether to take a step on the next change, and what is due after it."""
        self.counts.apply(change)
        source, labels = change.source, sum(self.counts.labels)
        step = change.takes_step
        if step and source is Source.ROUND:
            step = log_degree is None or not self.degrees.drifts(log_degree)
            # Most rounds end here: a scored label of a usual class cannot begin a list.
            if step and not self.calibrating and change.new not in self.assumptions.rare:
                return True, self._fit(Work.REFIT, change) if self._fit_is_old(labels) else None
        sampling = self.assumptions.sampling(self.counts, self.nodes)
        self.picks_since_fit += source in PICKED
        if (not step and self._too_stale(change, labels)) or self._list_has_changed(sampling):
            return False, self._fit(Work.RELEARN, change)
        if change.new == NONE or self._fit_is_old(labels):
            return step, self._fit(Work.REFIT, change)
        if self._calibration_is_old(source, labels, sampling):
            return step, self.task(Work.CALIBRATE)
        return step, None

    def task(self, work: Work) -> Task:
        """Note that this work is done."""
        sampling = self.assumptions.sampling(self.counts, self.nodes)
        if work is Work.RELEARN:
            self.list_weights, self.stale, self.all_stale = self._list_weights(sampling), {}, 0.0
        if work >= Work.REFIT:
            self.fitted, self.picks_since_fit = sum(self.counts.labels), 0
        self.calibrating = self._needs_calibration(sampling)
        self.changes_since_calibration = self.picks_since_calibration = 0
        counts = copy.deepcopy(self.counts)
        return Task(work, counts, sampling, self.list_weights[1], self.calibrating)

    def _fit(self, work: Work, change: Change) -> Task | None:
        """A batch model that was fitted to a withdrawn label would give that node's class away, so
        that refit is never put off."""
        if not change.deferred:
            return self.task(work)
        self.put_off |= work is Work.RELEARN or change.new != NONE
        return self.task(Work.REFIT) if change.new == NONE else None

    def _list_weights(self, sampling: Sampling) -> tuple[float, float]:
        labels = sum(self.counts.labels)
        return sampling.weight, sampling.weight / (1 + labels / self.parameters.pagerank_halves_at)

    def _list_has_changed(self, sampling: Sampling) -> bool:
        if not sampling.weight:
            return self.list_weights[0] > 0
        pairs = zip(self._list_weights(sampling), self.list_weights, strict=True)
        return any(abs(now - then) > self.parameters.list_change for now, then in pairs)

    def _too_stale(self, change: Change, labels: int) -> bool:
        parameters = self.parameters
        if change.old != NONE:
            weight = parameters.correction_weight
        else:
            weight = 1.0 if change.source is Source.HISTORY else parameters.round_weight
        due = change.batch > max(1, parameters.large_batch * labels)
        for label in {change.old, change.new} - {NONE}:
            self.stale[label] = stale = self.stale.get(label, 0.0) + weight
            self.all_stale += weight
            members = self.counts.labels[label]
            due |= stale > parameters.stale_share * members and (
                self.all_stale > parameters.least_stale_share * min(labels, parameters.window)
            )
        return due

    def _fit_is_old(self, labels: int) -> bool:
        parameters, picks = self.parameters, self.picks_since_fit
        if picks >= parameters.refit_picks and picks >= parameters.refit_pick_share * labels:
            return True
        return labels >= ENSEMBLE.first_fit and labels >= int(parameters.refit_growth * self.fitted)

    def _needs_calibration(self, sampling: Sampling) -> bool:
        return bool(sampling.weight or any(self.counts.picked) or self.assumptions.shares)

    def _calibration_is_old(self, source: Source, labels: int, sampling: Sampling) -> bool:
        if not (needed := self._needs_calibration(sampling)) or not self.calibrating:
            return needed != self.calibrating
        self.changes_since_calibration += 1
        self.picks_since_calibration += source in PICKED
        fewest, most = self.parameters.calibration_picks
        picks = min(max(self.counts.total(Source.PICK) // 10, fewest), most)
        grown = self.changes_since_calibration >= self.parameters.calibration_growth * labels
        return grown or self.picks_since_calibration >= picks
