"""Teaches a model the changes of labels, as the schedule says, and calibrates it."""

from __future__ import annotations

from collections.abc import Sequence

import msgspec
import numpy as np
from numpy.typing import NDArray

from cutwise.arrays import Arrays, Floats, Ints, json_part, nested, part_of
from cutwise.learner.calibration.population import PrioritySample
from cutwise.learner.calibration.prior import class_prior
from cutwise.learner.calibration.scaling import UNSCALED, HeldOut, Scaling, fit_scaling
from cutwise.learner.context import Context, LabelState
from cutwise.learner.labels import NONE, Change, Source
from cutwise.learner.models.base import Indices, Model, Scores
from cutwise.learner.models.stacking import StackedModel
from cutwise.learner.options import Options
from cutwise.learner.parallel import on_every_core
from cutwise.learner.training import examples
from cutwise.learner.training.schedule import Schedule, Task, Work


class Trainer:
    def __init__(self, context: Context, schedule: Schedule, options: Options) -> None:
        self.context, self.stack = context, StackedModel(context, options.model, options.baseline)
        self._schedule, self._parameters = schedule, schedule.parameters
        self._calibration = options.calibration
        self._scaling, self._held_out = UNSCALED, HeldOut.empty(context.classes)
        # What each change has replaced, for whoever would take it back. A list of nodes had none.
        self.replaced: list[LabelState | list[int]] = []

    @property
    def model(self) -> Model:
        return self.stack if self.stack.is_needed else self.stack.walks[0]

    @property
    def is_stale(self) -> bool:
        return self._schedule.put_off

    def predict(self, nodes: Indices) -> tuple[Floats, Floats]:
        """The calibrated probabilities, and the experts' votes."""
        probabilities, votes, _ = self.model.predict(nodes)
        return self._scaling.apply(probabilities), votes

    def start(self, labels: Ints, picked_at: Ints, batch: int, thorough: bool) -> None:
        """Take all nodes' labels, which the schedule has counted, and learn them."""
        self.take_labels(labels, picked_at)
        self._work(self._schedule.task(Work.RELEARN), batch, thorough)

    def take_labels(self, labels: Ints, picked_at: Ints) -> None:
        """Only put them in the features."""
        context, n = self.context, len(labels)
        nodes = np.flatnonzero(
            (context.labels[:n] != labels) | (context.picked_at[:n] != picked_at)
        )
        context.set_labels(nodes, labels[nodes], picked_at[nodes])

    def apply(
        self, changes: Sequence[Change], predictions: list[tuple[Floats, Floats]] | None = None
    ) -> bool:
        """`predictions` gets what `predict` gave before each change. Tells if it relearned.

        Without them, all work that later work replaces is skipped, with the same result.
        """
        degrees = self.context.log_degrees  # a newer node has none: that such are alike is no drift
        plans, last_task, relearned = [], None, -1
        for place, change in enumerate(changes):
            degree = degrees[change.node] if change.node < len(degrees) else None
            plans.append(self._schedule.plan(change, degree))
            if task := plans[-1][1]:
                last_task, relearned = task, place if task.work is Work.RELEARN else relearned
        if predictions is None and relearned > 0:
            plans[:relearned] = [(False, None)] * relearned
        start = 0
        for stop, (step, task) in enumerate(plans, 1):
            if task or stop == len(plans) or plans[stop][0] != step:
                (self._learn if step else self._count)(changes[start:stop], predictions)
                start = stop
            if task:
                change, wanted = changes[stop - 1], predictions is not None or task is last_task
                thorough = change.source is Source.HISTORY or change.old != NONE or change.batch > 1
                self._work(task, change.batch, thorough, calibrate=wanted)
        return relearned >= 0

    def state(self) -> Arrays:
        """All but the labels, which the context has."""
        return nested(
            schedule={"json": json_part(self._schedule)},
            model=self.stack.state(),
            scaling=self._scaling._asdict(),
            held_out=self._held_out._asdict(),
        )

    def models(self, state: Arrays) -> NDArray[np.uint8]:
        """The bytes for `stack.adopt` after that `state` is loaded, or none if it has no such."""
        return np.frombuffer(self.stack.models(state["model.data.nodes"]), np.uint8)

    def load(self, state: Arrays) -> None:
        self._schedule = msgspec.json.decode(state["schedule.json"].tobytes(), type=Schedule)
        self.stack.load(part_of(state, "model"))
        self._scaling = Scaling(**part_of(state, "scaling"))
        self._held_out = HeldOut(**part_of(state, "held_out"))

    def _learn(
        self, changes: Sequence[Change], predictions: list[tuple[Floats, Floats]] | None
    ) -> None:
        nodes, labels, picked_at = [], [], []
        for each in changes:
            nodes.append(each.node)
            labels.append(each.new)
            picked_at.append(each.picked_at)
        self.replaced.append(nodes)
        scores = self._step(nodes, labels)
        if predictions is not None:
            predictions.append((self._scaling.apply(scores.probabilities), scores.votes))
        # Under a list or `shares` the calibration reads every label, and otherwise only the picks.
        all_count = bool(self._schedule.assumptions.shares or len(self.stack.list_prior.rare))
        if all_count or any(picked_at):
            self.context.picked_at[nodes] = picked_at
            held_out = HeldOut(scores.probabilities, np.array(labels), np.array(picked_at, bool))
            self._hold_out(HeldOut._make(each[held_out.picked | all_count] for each in held_out))

    def _step(self, nodes: Indices, labels: Indices) -> Scores:
        """A list and its suspects hold no ordinary node, so there each brings a pseudo-negative."""
        model, prior, found = self.model, self.stack.list_prior, []
        if not len(prior.rare):
            return model.learn(nodes, labels)
        for node, label in zip(nodes, labels, strict=True):
            found.append(model.learn([node], [label]))
            if len(negative := examples.next_negative(self.context, prior)):
                model.learn(negative, [prior.usual], np.ones(1, bool))
        return Scores.joined(found)

    def _count(
        self, changes: Sequence[Change], predictions: list[tuple[Floats, Floats]] | None
    ) -> None:
        for some in [changes] if predictions is None else ([change] for change in changes):
            if predictions is not None:
                predictions.append(self.predict([some[0].node]))
            self._set_labels(*np.array([(each.node, each.new, each.picked_at) for each in some]).T)

    def _set_labels(self, nodes: Ints, labels: Ints, picked_at: Ints) -> None:
        self.replaced.append(self.context.label_state(nodes))
        self.context.set_labels(nodes, labels, picked_at)

    def _hold_out(self, later: HeldOut) -> None:
        self._held_out = self._held_out.then(later, self._calibration.held_out)

    def _work(self, task: Task, batch: int, thorough: bool, calibrate: bool = True) -> None:
        stack = self.stack
        # A new member needs a weight, and the weights of the others change with it.
        joins = task.work is Work.REFIT and not stack.has_timing and stack.wants_timing()
        if task.work is Work.RELEARN or joins:
            self._relearn(task, batch)
        if task.work >= Work.REFIT:
            self.model.refit(thorough and task.work is Work.RELEARN)
        if calibrate:
            self._scaling = self._fit_scaling(task) if task.calibrating else UNSCALED

    def _relearn(self, task: Task, batch: int) -> None:
        """Forget all steps, and take them again as a new session would."""
        context, parameters = self.context, self._parameters
        known, assumptions = context.known(), self._schedule.assumptions
        prior = examples.list_prior(context, task, assumptions, parameters)
        self.stack.choose_members()
        shuffled, picks = examples.lessons(context, task, batch, parameters)
        first = examples.with_negatives(context, shuffled, prior)
        window, pick_labels = np.r_[shuffled, picks], context.labels[picks]
        stepped = np.setdiff1d(
            np.concatenate([w.with_residuals(known) for w in context.walks]), window
        )
        self._set_labels(stepped, context.labels[stepped], context.picked_at[stepped])
        self._set_labels(window, np.full(len(window), NONE), context.picked_at[window])

        self.stack.list_prior = prior
        probabilities = self.model.fit(first, prior)
        # The earlier half of them were predicted with too few labels to speak for the model of now.
        late = np.flatnonzero(~first.pseudo)[len(shuffled) // 2 :]
        self._held_out = HeldOut.empty(context.classes)
        picked = context.picked_at[first.nodes[late]] > 0
        self._hold_out(HeldOut(probabilities[late], first.labels[late], picked))
        while len(picks):
            self.model.refit(thorough=False)
            size = max(
                int((parameters.refit_growth - 1) * context.label_count()), parameters.refit_picks
            )
            scores = self._step(picks[:size], labels := pick_labels[:size])
            self._hold_out(HeldOut(scores.probabilities, labels, np.ones(len(labels), bool)))
            picks, pick_labels = picks[size:], pick_labels[size:]

    def _fit_scaling(self, task: Task) -> Scaling:
        context, model, parameters = self.context, self.model, self._calibration
        labels, assumptions = context.labels, self._schedule.assumptions
        shares = assumptions.shares
        among = context.among if shares else context.population()
        if not len(unlabelled := np.flatnonzero(among & (labels == NONE))):
            return UNSCALED
        known = np.bincount(labels[among & (labels != NONE)], minlength=context.classes)
        prior = class_prior(task.counts, task.sampling, shares, known, len(unlabelled), parameters)
        usual = assumptions.usual_class(task.counts, task.sampling.rare)
        seeds = np.flatnonzero((labels != NONE) & (labels != usual))
        sample = PrioritySample(
            context.walks[0].graph, unlabelled, seeds, parameters.largest_sample
        )

        def predict(nodes: Ints) -> Floats:
            return on_every_core(lambda some: model.predict(some).probabilities, nodes)

        return fit_scaling(predict, sample, self._held_out, prior, parameters)
