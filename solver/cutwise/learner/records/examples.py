"""The rows to which a model is fitted, and the level that their labels tell."""

from typing import NamedTuple

import numpy as np

from cutwise.arrays import Floats, Ints, Mask
from cutwise.learner.calibration.sampling import Assumptions
from cutwise.learner.labels import NONE, Counts
from cutwise.learner.records.parameters import RECORDS


class Examples(NamedTuple):
    """Some `rows` of the candidates, with their labels.

    `shares` has how common each class is among all, and `kept` the part of it that was drawn.
    """

    rows: Ints
    labels: Ints
    shares: Floats
    kept: Floats


def examples(labels: Ints, assumptions: Assumptions, classes: int, usual: int) -> Examples:
    """From the candidates' labels in order of arrival, which are NONE where there is none."""
    known = labels != NONE
    counts = np.bincount(labels[known], minlength=classes)
    # Where the labels are a list of a rare class, the rest stand in for the usual class.
    listed = assumptions.sampling(Counts.of_history(counts.tolist())).weight
    labels = np.where(known, labels, usual)
    weights = np.where(known, 1.0, listed)
    if not listed:
        _even_out(weights, labels, _complete(known), usual, classes)
    totals = np.bincount(labels, weights, classes)
    kept = np.minimum(RECORDS.class_rows / np.maximum(totals, 1), 1)
    rows = np.flatnonzero(np.random.default_rng(0).random(len(labels)) < weights * kept[labels])
    prior = (
        np.where(np.arange(classes) == usual, 1.0, 0.1) if assumptions.rare else np.ones(classes)
    )
    return Examples(rows, labels[rows], (totals + prior) / (totals + prior).sum(), kept)


def thinned(members: Mask, most: int, seed: int) -> tuple[Mask, float]:
    """About `most` of the members and of the rest, and by how much that raises their log odds."""
    kept = np.minimum(most / np.bincount(members), 1)
    some = np.random.default_rng(seed).random(len(members)) < kept[members * 1]
    return some, float(np.log(kept[1] / kept[0]))


def _complete(known: Mask) -> int:
    """How many candidates came before the share with a label fell off: a CUSUM change point."""
    if not known.any():
        return len(known)
    labelled = np.cumsum(known)
    most = int(labelled.searchsorted(0.8 * labelled[-1]))
    rate = RECORDS.complete * labelled[most] / (most + 1)
    return int((labelled - rate * np.arange(1, len(known) + 1)).argmax()) + 1


def _even_out(weights: Floats, labels: Ints, complete: int, usual: int, classes: int) -> None:
    """Frauds are reported sooner than sound records, so the newest labels are mostly frauds.

    After the `complete` part, each class is thinned to the odds that it has within that part.
    """
    old = np.bincount(labels[:complete], weights[:complete], classes)
    new = np.bincount(labels[complete:], weights[complete:], classes)
    if old[usual]:
        expected = (old + 1) / old[usual] * new[usual]
        weights[complete:] *= np.minimum(expected / np.maximum(new, 1), 1)[labels[complete:]]
