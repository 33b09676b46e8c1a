"""The kernels that take in a label: the Newton step, and the counts."""

import numpy as np
from numpy.typing import NDArray

from cutwise.arrays import Floats, Ints
from cutwise.jit import bare, inlined, part
from cutwise.learner.rows import length, row
from cutwise.learner.softmax import Gaussian, newton_step, softmax
from cutwise.learner.walks.layout import (
    CHANCE,
    GUESSED,
    LIGHT,
    PLAIN,
    RESIDUAL,
    ROOT,
    Edges,
    Known,
    Sheet,
)
from cutwise.learner.walks.model import Model
from cutwise.learner.walks.sizes import bucket, root

GRAIN = 2.0**-50


@inlined
def _on_grid(amount: float) -> float:
    """Round up to a multiple of `GRAIN`. Sums of these below 8 are exact, so order is no matter."""
    return float(np.ceil(amount / GRAIN) * GRAIN)


@inlined
def tally_label(
    edges: Edges, known: Known, node: int, other: int, weight: float, change: int
) -> None:
    """Put a node's label, if it has one, into the tally of a neighbour, if that has one."""
    label, hub = known.labels[node], edges.hub_of[other]
    if label >= 0 and hub >= 0:
        tally, share = known.hubs[hub, int(weight < 0)], abs(weight) / known.units[hub]
        light = root(length(edges.rows, node))
        tally[label, PLAIN] += change * _on_grid(share)
        tally[label, LIGHT] += change * _on_grid(share * light * light)
        tally[label, ROOT] += change * _on_grid(share * light)
        tally[label, RESIDUAL] += change * _on_grid(share * light)
        for guess in range(known.guesses.shape[1]):
            guessed = known.guesses[node, guess, GUESSED]
            chance = known.guesses[node, guess, CHANCE]
            tally[int(guessed), RESIDUAL] -= change * _on_grid(share * light * chance)


@inlined
def count_link(known: Known, one: int, other: int, weight: float, change: int) -> None:
    """Count an edge, if both its ends have labels."""
    ours, theirs, sign = known.labels[one], known.labels[other], int(weight < 0)
    if ours >= 0 and theirs >= 0:
        known.links[sign, ours, theirs] += change
        known.links[sign, theirs, ours] += change
        known.link_totals[ours] += change
        known.link_totals[theirs] += change


@part
def count_label(edges: Edges, known: Known, node: int, label: int, change: int) -> None:
    """Put a label into the counts (`change` 1), or take it out again (-1)."""
    indices, weights = row(edges.rows, node)
    known.labels[node] = label
    known.counts[label] += change
    known.by_bucket[bucket(len(indices)), label] += change
    for edge in range(len(indices)):
        count_link(known, node, indices[edge], weights[edge], change)
        if edges.hub_of[indices[edge]] >= 0:
            tally_label(edges, known, node, indices[edge], weights[edge], change)
    if change < 0:
        known.labels[node] = -1


@bare
def assign(
    edges: Edges, known: Known, nodes: Ints, labels: Ints, guesses: NDArray[np.float32]
) -> None:
    """Give each node in turn a label, or -1, and its guesses [node, guess, column]."""
    for i, node in enumerate(nodes):
        if known.labels[node] >= 0:
            count_label(edges, known, node, known.labels[node], -1)
        for guess in range(guesses.shape[1]):
            for column in range(guesses.shape[2]):
                known.guesses[node, guess, column] = guesses[i, guess, column]
        if labels[i] >= 0:
            count_label(edges, known, node, labels[i], 1)


@part
def _keep_guesses(left: Floats, guesses: NDArray[np.float32]) -> None:
    """Keep the likeliest classes, each by its lead over the first one that is left out.

    A shift of all classes changes no softmax, and this way it is no matter how ties are broken.
    It spoils the probabilities `left`.
    """
    for guess in range(len(guesses) + 1):
        best = 0
        for c in range(len(left)):
            best = c if left[c] > left[best] else best
        if guess < len(guesses):
            guesses[guess, GUESSED], left[best] = best, -left[best]
    for guess in range(len(guesses)):
        guesses[guess, CHANCE] = -left[int(guesses[guess, GUESSED])] - left[best]


@bare
def learn(edges: Edges, known: Known, sheet: Sheet, model: Model, node: int, label: int) -> None:
    """Take a new label for the node that the sheet was filled for. It spoils the sheet."""
    fitted = sheet.probabilities
    softmax(model.mean, sheet.features, fitted)
    # No walk can have heard of a class's first label, so it could only teach distrust of the graph.
    if known.counts[label] > 0:
        belief = Gaussian(model.mean, model.covariance, model.prior_variance)
        newton_step(belief, sheet.features, fitted, label, model.experience[0], sheet.scratch)
        for level in range(sheet.level[0] + 1):
            model.experience[level] += 1
    _keep_guesses(fitted, known.guesses[node])
    count_label(edges, known, node, label, 1)
