"""The kernels that read a node: its features, and the softmax. None changes `Known`."""

import math

from cutwise.arrays import Floats
from cutwise.jit import bare, inlined, part
from cutwise.learner.rows import length, row
from cutwise.learner.softmax import softmax
from cutwise.learner.walks import features as f
from cutwise.learner.walks.hearing import listen, total
from cutwise.learner.walks.layout import (
    AGAINST,
    BY_COUNT,
    BY_FAR,
    BY_NEAR,
    BY_NEIGHBOURS,
    CHANCE,
    COLUMNS,
    FAR,
    FOR,
    GUESSED,
    LIGHT,
    NEAR,
    PLAIN,
    RESIDUAL,
    ROOT,
    Edges,
    Known,
    Sheet,
    Trail,
)
from cutwise.learner.walks.model import LEVELS, Model
from cutwise.learner.walks.pushing import NEAR_PASSES, TINY, clear
from cutwise.learner.walks.sizes import bucket, root

HALF_LOUD = 0.01  # of FAR heard, times the degree: here the walks' features have half faded
SAMPLE = 256  # neighbours whose own neighbours are read
DOUBT_UNTIL, TRUST_FROM = 8, 20  # labels learned
ENOUGH_ALIKE = 6  # of them, at nodes about as close to labels as the one asked


@inlined
def _count(edges: Edges, known: Known, node: int, mass: float, tally: Floats, sign: int) -> None:
    """Add a labelled node to a tally."""
    label, light = known.labels[node], root(length(edges.rows, node))
    tally[sign, label, PLAIN] += mass
    tally[sign, label, LIGHT] += mass * light * light
    tally[sign, label, ROOT] += mass * light
    tally[sign, label, RESIDUAL] += mass * light
    for guess in range(known.guesses.shape[1]):
        guessed, chance = known.guesses[node, guess, GUESSED], known.guesses[node, guess, CHANCE]
        tally[sign, int(guessed), RESIDUAL] -= mass * light * chance


@part
def _shares(tally: Floats, column: int, out: Floats) -> float:
    """Each class's share of a column, and its total. Mass against a class goes to the others."""
    whole, classes = total(tally, column), len(out)
    for c in range(classes):
        out[c] = tally[FOR, c, column] / whole if whole > 0 else 1 / classes
    if len(tally) > AGAINST and whole > 0:
        against = total(tally[AGAINST:], column)
        for c in range(classes):
            out[c] += (against - tally[AGAINST, c, column]) / whole / (classes - 1)
    return whole


@inlined
def _tally_around(edges: Edges, known: Known, node: int, out: Floats) -> None:
    """Tally a node's neighbours, each by its share of the node's strength."""
    hub = edges.hub_of[node]
    scale = known.units[hub] / max(edges.strengths[node], TINY) if hub >= 0 else 0.0
    for sign in range(out.shape[0]):
        for c in range(out.shape[1]):
            for column in range(COLUMNS):
                out[sign, c, column] = scale * known.hubs[hub, sign, c, column] if hub >= 0 else 0.0
    if hub < 0:
        indices, weights = row(edges.rows, node)
        for edge in range(len(indices)):
            other, weight = indices[edge], weights[edge]
            if known.labels[other] >= 0:
                share = abs(weight) / edges.strengths[node]
                _count(edges, known, other, share, out, int(weight < 0))


@part
def _walk_features(sheet: Sheet, degree: int, returned: float) -> None:
    """The features from the two walks, and the scores on which the walks vote."""
    x, heard, classes = sheet.features, sheet.heard, len(sheet.prior)
    far, near = sheet.votes[BY_FAR], sheet.votes[BY_NEAR]
    amount = _shares(heard[FAR], LIGHT, far)
    _shares(heard[NEAR], PLAIN, near)
    _shares(heard[FAR], PLAIN, x[f.LOG_FAR_PLAIN])
    roots = max(total(heard[NEAR], ROOT), TINY)
    loudness, floor = amount * degree, 0.08 / classes
    certainty = 0.2 * math.log(loudness + HALF_LOUD)
    loud = loudness / (loudness + HALF_LOUD)
    for c in range(classes):
        sheet.pull[c] = 0.0
        for sign in range(heard.shape[1]):
            sheet.pull[c] += (1 - 2 * sign) * heard[NEAR, sign, c, LIGHT]
        sheet.pull[c] /= 1 - NEAR_PASSES * returned  # as if what came back had gone out again
        log_share, log_prior = math.log(far[c] + floor), math.log(sheet.prior[c])
        if amount == 0:
            x[f.LOG_FAR_PLAIN, c], x[f.SILENT_LOG_PRIOR, c] = 0.0, log_prior
            continue
        x[f.FAR_SHARE, c] = loud * far[c]
        x[f.LOG_FAR, c] = loud * log_share
        x[f.LOG_FAR_PLAIN, c] = loud * math.log(x[f.LOG_FAR_PLAIN, c] + floor)
        x[f.LOG_NEAR, c] = loud * math.log(near[c] + floor)
        x[f.BY_LOUDNESS, c] = x[f.LOG_FAR, c] * certainty
        x[f.BY_RETURN, c] = x[f.LOG_FAR, c] * returned
        for sign in range(heard.shape[1]):
            x[f.NEAR_RESIDUAL, c] += loud * (1 - 2 * sign) * heard[NEAR, sign, c, RESIDUAL] / roots
        x[f.LOG_PRIOR, c] = loud * log_prior
        x[f.FAINT_LOG_FAR, c] = (1 - loud) * log_share
        x[f.FAINT_LOG_PRIOR, c] = (1 - loud) * log_prior


@part
def _neighbour_features(edges: Edges, known: Known, sheet: Sheet, node: int, gain: float) -> None:
    """The features from the labels next to the node, and the scores on which they vote."""
    x, around = sheet.features, sheet.around
    _tally_around(edges, known, node, around)
    signs, classes = around.shape[:2]
    labelled = _shares(around, PLAIN, sheet.votes[BY_NEIGHBOURS])
    for c in range(classes):
        x[f.TIE, c] = labelled * sheet.votes[BY_NEIGHBOURS, c]
        x[f.TIES, c] = gain * x[f.TIE, c]
    for sign in range(signs):
        for other in range(classes):
            if around[sign, other, PLAIN] > 0:
                for c in range(classes):
                    # Smoothed toward edges that pay no heed to class.
                    expected = classes * sheet.prior[other]
                    chance = (known.links[sign, other, c] + expected) / (
                        known.link_totals[c] + signs * classes
                    )
                    x[f.FIT, c] += gain * around[sign, other, PLAIN] * math.log(chance)


@part
def _second_ring_features(edges: Edges, known: Known, sheet: Sheet, node: int, gain: float) -> None:
    """The features that take the neighbours one by one, or an even sample of them."""
    x, around, degree = sheet.features, sheet.around, length(edges.rows, node)
    sample, (indices, weights) = min(degree, SAMPLE), row(edges.rows, node)
    for i in range(sample):
        edge = i * degree // sample
        other = indices[edge]
        share = weights[edge] / edges.strengths[node] * degree / sample
        size = length(edges.rows, other)
        _tally_around(edges, known, other, around)
        seen = size * total(around, ROOT) + 1
        taste = f.TASTE_LABELLED if known.labels[other] >= 0 else f.TASTE_UNLABELLED
        evening = math.copysign(1 / sample, weights[edge]) - share
        if known.labels[other] >= 0:
            x[f.EVEN_TIES, known.labels[other]] += gain * evening
        for sign in range(around.shape[0]):
            pull = share * (1 - 2 * sign)
            for c in range(around.shape[1]):
                if around[sign, c, PLAIN] > 0:
                    # Naive Bayes, but for a term that all classes share.
                    odds = math.log(1 + size * around[sign, c, PLAIN] / (2 * sheet.prior[c]))
                    x[taste, c] += gain * pull * odds
                    x[f.TASTE_BY_DEGREE, c] += gain * pull * odds / math.sqrt(size)
                    x[f.EVEN_TASTE, c] += gain * evening * (1 - 2 * sign) * odds
                residual = pull * size * around[sign, c, RESIDUAL]
                x[f.RING_SCORE, c] += residual * (0.25 * gain / math.sqrt(seen))
                x[f.RING_RESIDUAL, c] += residual * (1 / seen)


@part
def _count_features(known: Known, sheet: Sheet, size: int) -> None:
    """What follows from the counts of all labels: the prior, a vote's scores and one feature."""
    classes, labels, in_bucket = len(sheet.prior), 0.0, 0.0
    for c in range(classes):
        labels += known.counts[c]
        in_bucket += known.by_bucket[size, c]
    for c in range(classes):
        count = sheet.votes[BY_COUNT, c] = known.counts[c]
        sheet.prior[c] = (count + 1) / (labels + classes)
        expected = in_bucket * count / max(labels, 1.0)
        sheet.features[f.DEGREE, c] = math.log((known.by_bucket[size, c] + 2) / (expected + 2))


@part
def _vote(scores: Floats) -> None:
    """Replace scores by a vote for the highest, split among those that only rounding parts."""
    top, tied = 0.0, 0
    for score in scores:
        top = max(top, score)
    for c in range(len(scores)):
        scores[c] = scores[c] >= top * (1 - 1e-9)
        tied += scores[c] > 0
    for c in range(len(scores)):
        scores[c] /= tied


@part
def _choose_weights(model: Model, sheet: Sheet) -> None:
    """Trust the learned weights as far as they were learned about this close to labels.

    A handful of labels can teach anything. So can one label in each community: every one of them
    hears only distant labels of other classes, which says nothing of the nodes next to it.
    """
    closeness = max(total(sheet.heard[NEAR], PLAIN), TINY)
    level = sheet.level[0] = min(max(LEVELS - 3 + math.floor(math.log2(closeness)), 0), LEVELS - 1)
    in_all = (model.experience[0] - DOUBT_UNTIL) / (TRUST_FROM - DOUBT_UNTIL)
    alike = model.experience[max(level - 1, 0)] / ENOUGH_ALIKE
    doubt = 1 - min(max(in_all, 0.0), alike, 1.0)
    for i in range(f.FEATURES):
        sheet.weights[i] = model.mean[i] + doubt * (model.plain[i] - model.mean[i])


@bare
def assess(edges: Edges, known: Known, trail: Trail, sheet: Sheet, model: Model, node: int) -> None:
    """Fill the sheet for an unlabelled node."""
    degree = length(edges.rows, node)
    sheet.features[:] = 0.0
    _count_features(known, sheet, bucket(degree))
    slots, _ = listen(edges, known, trail, node, sheet.heard)
    returned = trail.waiting[0, NEAR] if trail.pushed[0, NEAR] else 0.0
    clear(trail, slots)
    _walk_features(sheet, degree, returned)
    # Neighbours are not independent witnesses: d of them count as sqrt(d).
    gain = math.sqrt(min(degree, SAMPLE))
    _neighbour_features(edges, known, sheet, node, gain)
    _second_ring_features(edges, known, sheet, node, gain)

    _choose_weights(model, sheet)
    softmax(sheet.weights, sheet.features, sheet.probabilities)
    for expert in range(len(sheet.votes)):
        _vote(sheet.votes[expert])
