"""Bias-corrected temperature scaling (Alexandari, Kundaje and Shrikumar, 2020).

The calibrated probabilities are a softmax of slope * log(the model's) + a bias for each class.
The biases shift the classes' prior. The slope lets the suspects at the top and the whole
population both be right.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special

from cutwise.arrays import Floats, Ints, Mask
from cutwise.learner.calibration.population import PrioritySample
from cutwise.learner.calibration.prior import Prior
from cutwise.learner.parameters import CalibrationParameters

_LOG_SLOPES = -1.5, 1.5
_TINY = 1e-30


class HeldOut(NamedTuple):
    """The latest labels, each with the model's probabilities before it came."""

    probabilities: Floats
    labels: Ints
    picked: Mask

    @classmethod
    def empty(cls, classes: int) -> HeldOut:
        return cls(np.empty((0, classes)), np.empty(0, np.int64), np.empty(0, bool))

    def then(self, later: HeldOut, limit: int) -> HeldOut:
        return HeldOut(*(np.concatenate(each)[-limit:] for each in zip(self, later, strict=True)))


class Scaling(NamedTuple):
    slope: float
    biases: Floats  # [class], or none to leave the probabilities as they are

    def apply(self, probabilities: Floats) -> Floats:
        if not len(self.biases):
            return probabilities
        logits = self.slope * np.log(probabilities) + self.biases
        odds = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), -100))
        scaled: Floats = odds / odds.sum(axis=1, keepdims=True)
        return scaled


UNSCALED = Scaling(1.0, np.empty(0))


def fit_scaling(
    predict: Callable[[Ints], Floats],
    sample: PrioritySample,
    held_out: HeldOut,
    prior: Prior,
    parameters: CalibrationParameters,
) -> Scaling:
    """The sample doubles until it measures each share that was given closely enough."""
    classes = len(prior.known)
    largest = max(min(parameters.largest_sample, parameters.sample_cells // classes), 100)
    table, size = np.empty((0, classes)), min(parameters.first_sample, largest)
    while True:
        nodes, counts = sample.first(size)
        table = np.concatenate([table, predict(nodes[len(table) :])])
        weights = counts / counts.sum()
        scaling = _fit(np.log(table), weights, held_out, prior, parameters)
        scaled = scaling.apply(table)
        errors = np.sqrt(_sum(counts * (counts - 1), (scaled - _sum(weights, scaled)) ** 2))
        members = prior.known + prior.shares * prior.unlabelled
        if size >= largest or (errors <= parameters.sampling_error * members)[prior.given].all():
            return _under_ceiling(scaling, np.log(scaled), weights, prior)
        size = min(2 * size, largest)


def _fit(
    sample: Floats,
    weights: Floats,
    held_out: HeldOut,
    prior: Prior,
    parameters: CalibrationParameters,
) -> Scaling:
    """The most probable scaling, given the log probabilities of a weighted `sample`.

    A pick was chosen by its score, so its likelihood is P(class | score). Any other label may have
    been chosen by its class, so its likelihood is P(score | class), which is that over P(class).
    That last is a mean over all nodes, in which the held-out ones stand for all labelled ones.
    """
    classes, nodes = len(prior.known), prior.known.sum() + prior.unlabelled
    scores = np.concatenate([np.log(held_out.probabilities), sample])
    truth = np.equal.outer(held_out.labels, np.arange(classes))
    later_picks = held_out.picked.sum() - np.cumsum(held_out.picked)
    half_lives = np.where(held_out.picked, parameters.pick_half_life, parameters.unpicked_half_life)
    recency = 0.5 ** (later_picks / half_lives)
    chosen_by_class = _sum(recency * ~held_out.picked, truth)
    known = np.full(len(truth), prior.labels / max(len(truth), 1))
    masses = np.r_[known, weights * prior.unlabelled] / nodes
    free = parameters.list_bias_deviation * np.sqrt(np.minimum(prior.precision, 1))
    target = special.logit(prior.shares)
    deviations = np.r_[parameters.slope_deviation, parameters.bias_deviation + free]

    def loss(point: Floats) -> tuple[float, Floats]:
        slope = np.exp(point[0])
        logs = special.log_softmax(slope * scores + point[1:], axis=1)
        chances = np.exp(logs)
        ours, others = chances[: len(truth)], chances[len(truth) :]
        overall = _sum(masses, chances) + _TINY
        means = _sum(weights, others) + _TINY  # each class's share of the unlabelled nodes
        rest = np.maximum(1 - means, 1e-15)
        totals = (prior.known + means * prior.unlabelled) / nodes
        misses = np.log(means / rest) - target
        value = (
            -(recency * logs[: len(truth)][truth]).sum()
            + (chosen_by_class * np.log(overall) - prior.sampled * np.log(totals)).sum()
            + (prior.precision * misses**2).sum() / 2
            + ((point / deviations) ** 2).sum() / 2
        )
        by_mean = prior.precision * misses / rest / means
        by_mean -= prior.sampled / totals * prior.unlabelled / nodes
        by_chance = np.outer(masses, chosen_by_class / overall)
        by_chance[len(truth) :] += np.outer(weights, by_mean)
        by_logit = chances * (by_chance - (chances * by_chance).sum(axis=1, keepdims=True))
        by_logit[: len(truth)] += recency[:, None] * (ours - truth)
        gradient = np.r_[slope * (by_logit * scores).sum(), by_logit.sum(axis=0)]
        return value, gradient + point / deviations**2

    bounds = [_LOG_SLOPES, *[(-60, 60)] * classes]
    start, options = np.zeros(1 + classes), {"maxiter": 100}
    from scipy.optimize import minimize  # which takes a fifth of a second to import

    point = minimize(loss, start, jac=True, bounds=bounds, options=options).x
    return Scaling(float(np.exp(point[0])), point[1:])


def _under_ceiling(scaling: Scaling, logs: Floats, weights: Floats, prior: Prior) -> Scaling:
    """Lower the rare classes' biases until they lead on no more of the sample than they may."""
    if not prior.rare or prior.ceiling >= 1:
        return scaling
    leads = logs[:, prior.rare].max(axis=1) - np.delete(logs, prior.rare, axis=1).max(axis=1)
    order = np.argsort(-leads, kind="stable")
    first_too_many = np.cumsum(weights[order])[:-1].searchsorted(prior.ceiling)
    # The margin keeps nodes that tie with that one, such as all those far from any label, clear.
    scaling.biases[prior.rare] -= max(leads[order[first_too_many]] + 0.2, 0)
    return scaling


def _sum(weights: Floats, rows: Floats | Mask) -> Floats:
    """weights @ rows, with the same rounding on any number of cores."""
    total: Floats = np.einsum("i,ij->j", weights, rows)
    return total
