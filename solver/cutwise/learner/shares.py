"""Beliefs for labels that are no sample of the nodes: a list of one class, or any with `shares`.

Such labels still rank the nodes, but say nothing of how common a class is. So each class's odds
are scaled until its known and expected nodes together meet its share.
"""

from __future__ import annotations

from collections.abc import Mapping

import msgspec
import numpy as np

from cutwise.arrays import Floats, Ints, Mask
from cutwise.learner.blend import Model
from cutwise.learner.blocking import blocks, on_every_core
from cutwise.learner.schedule import NONE

FADED_AT = 20  # labels of other classes, by which a list's own ranking has given way
SLOPE = 0.7  # log odds for each factor e of a list's pull
FAINTEST_PULL = 1e-7
MOST_UNLISTED = 0.25  # of the unlabelled nodes are taken to belong to a list's class
FIRST_SAMPLE, LARGEST_SAMPLE, LARGEST_TABLE = 1_000, 64_000, 1 << 23
SAMPLING_ERROR = 0.015  # of a class's nodes, as a standard error
DRIFT = 0.015  # of a class's nodes, that later labels may add or take before the odds are set anew
LEFT_OVER = 0.01  # of a class's nodes are expected even if the labels alone pass its share


class Tilt(msgspec.Struct, frozen=True):
    """What is done to the model's probabilities.

    Where labels are all but one class, every share of them is that class, at any distance. What
    still tells is its pull: how much of a walk ends there. That has the weight `trust`.
    """

    leader: int
    trust: float
    factors: list[float]  # [class]
    drift: dict[int, float]  # by class with a share: known and expected nodes gained since

    def apply(self, probabilities: Floats, pulls: Floats) -> Floats:
        """The beliefs, from the model's probabilities and pulls [node, class]."""
        odds = probabilities ** (1 - self.trust) * self.factors
        pull = pulls[:, self.leader]
        power = self.trust * SLOPE * np.sign(pull)
        odds[:, self.leader] *= (1 + np.abs(pull) / FAINTEST_PULL) ** power
        beliefs: Floats = odds / odds.sum(axis=1, keepdims=True)
        return beliefs

    def after(self, gained: Floats) -> Tilt:
        drift = {label: so_far + float(gained[label]) for label, so_far in self.drift.items()}
        return msgspec.structs.replace(self, drift=drift)

    def fading(self, probabilities: Floats, pulls: Floats, counts: Floats) -> Floats:
        """For a list with no share, which gives way to the model as other classes get labels."""
        trust = _trust(counts, self.leader)
        odds = self.apply(probabilities, pulls) ** trust * probabilities ** (1 - trust)
        beliefs: Floats = odds / odds.sum(axis=1, keepdims=True)
        return beliefs

    def has_drifted(self, shares: Mapping[int, float], nodes: int) -> bool:
        return any(
            abs(drift) > DRIFT * min(shares[label], 1 - shares[label]) * nodes
            for label, drift in self.drift.items()
        )


def fit_tilt(model: Model, shares: Mapping[int, float], listed: int, among: Mask) -> Tilt | None:
    """The tilt that meets `shares`, or suits a list of the class `listed`, if there is either."""
    is_list = listed != NONE
    if not shares and not is_list:
        return None
    n, unknown = int(among.sum()), np.flatnonzero(among & (model.labels < 0))
    counts = np.bincount(model.labels[among & (model.labels >= 0)], minlength=model.classes)
    leader, goal = listed if is_list else int(counts.argmax()), dict(shares)
    if assumed := not shares:
        goal[leader] = assumed_share(max(int(counts[leader]), 1), n)
    rest = (1 - sum(goal.values())) / max(model.classes - len(goal), 1)
    every = np.array([goal.get(label, rest) for label in range(model.classes)])
    gathered = is_list or counts[leader] > 2 * every[leader] * counts.sum()
    trust = 1.0 if assumed else _trust(model.counts, leader) if gathered else 0.0
    level = Tilt(leader, trust, [1.0] * model.classes, dict.fromkeys(shares, 0.0))
    if not len(unknown):
        return level

    # A column for each class with a share, and one for all others.
    column = np.full(model.classes, len(goal))
    column[sorted(goal)] = range(len(goal))
    totals = np.bincount(column, every) * n
    wanted = np.maximum(totals - np.bincount(column, counts), LEFT_OVER * totals)
    wanted *= len(unknown) / wanted.sum()

    sample = _Sample(model, unknown, 1 / every)
    table = np.empty((0, len(wanted)))
    while True:
        nodes, weights = sample.first(max(FIRST_SAMPLE, 2 * len(table)))
        new = blocks(nodes[len(table) :], model.classes)
        parts = (level.apply(*on_every_core(model.read, block)) for block in new)
        table = np.concatenate([table, *(_by_column(part, column) for part in parts)])
        factors, error = _scale(table, weights, wanted)
        full = len(table) >= min(len(unknown), LARGEST_SAMPLE) or table.size >= LARGEST_TABLE
        if full or assumed or (error <= SAMPLING_ERROR * totals).all():
            break
    if assumed:  # so that a node out of the list's reach is never called its class
        factors[0] = min(factors[0], factors[1] * MOST_UNLISTED)
    return msgspec.structs.replace(level, factors=factors[column].tolist())


def _trust(counts: Floats, leader: int) -> float:
    return max(0.0, 1 - float(counts.sum() - counts[leader]) / FADED_AT)


def assumed_share(listed: int, nodes: int) -> float:
    """The share of a list's class if nobody gives it: as many nodes again as the list holds."""
    return (listed + min(listed, MOST_UNLISTED * (nodes - listed))) / (nodes + 1)


class _Sample:
    """Priority sampling (Duffield, Lund and Thorup, 2007), drawn to the labels of rare classes.

    A rare class's expected nodes lie near its labels, where a uniform sample would have few.
    """

    def __init__(self, model: Model, unknown: Ints, rarity: Floats) -> None:
        graph = model.graph
        adjacency = abs(graph.adjacency()) if graph.signed else graph.adjacency()
        strengths = np.where(graph.degrees > 0, graph.degrees, 1.0)
        rare = np.where(model.labels >= 0, rarity[model.labels], 0.0)[: len(graph)]
        one_hop = adjacency @ rare / strengths
        near = np.pad(
            one_hop + adjacency @ one_hop / strengths, (0, len(model.labels) - len(graph))
        )
        near = near[unknown]
        importance = 1 + near / (near.mean() or 1.0)
        keys = np.random.default_rng(0).random(len(model.labels))[unknown] / importance
        most = min(2 * LARGEST_SAMPLE, len(keys) - 1)
        order = np.argpartition(keys, most)[: most + 1]
        order = order[np.argsort(keys[order], kind="stable")]
        self._nodes, self._keys, self._importance = unknown[order], keys[order], importance[order]

    def first(self, size: int) -> tuple[Ints, Floats]:
        """That many nodes, and for how many each stands. A larger sample begins with the same."""
        if size >= len(self._nodes):
            return self._nodes, np.ones(len(self._nodes))
        return self._nodes[:size], 1 / np.minimum(1, self._importance[:size] * self._keys[size])


def _by_column(beliefs: Floats, column: Ints) -> Floats:
    table = np.zeros((column.max() + 1, len(beliefs)))
    np.add.at(table, column, beliefs.T)
    return table.T


def _scale(table: Floats, weights: Floats, wanted: Floats) -> tuple[Floats, Floats]:
    """Sinkhorn's factors, by which the columns add up to `wanted`, and those sums' errors."""
    scaled, factors = weights * (wanted.sum() / weights.sum()), np.ones(len(wanted))
    for _ in range(1000):
        beliefs = table * factors
        beliefs /= beliefs.sum(axis=1, keepdims=True)
        found = np.einsum("i,ij->j", scaled, beliefs)
        if np.abs(np.log(wanted / found)).max() < 1e-3:
            break
        factors *= wanted / found
    spread = (beliefs - found / scaled.sum()) ** 2
    return factors, np.sqrt(np.einsum("i,ij->j", weights * (weights - 1), spread))
