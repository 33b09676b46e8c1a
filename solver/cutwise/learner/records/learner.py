"""The learner that a session on records holds. It has the methods of `Learner`."""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import ClassVar, Self

import numpy as np

from cutwise.arrays import Arrays, Floats, Growing, Ints, Mask, Singles, nested, part_of
from cutwise.graph import within
from cutwise.learner.features.walks.influence import Influence
from cutwise.learner.labels import NONE, Counts, Source
from cutwise.learner.models.attribution import Weight
from cutwise.learner.options import Options
from cutwise.learner.records import reasons
from cutwise.learner.records.fits import Fits
from cutwise.learner.records.fitted import VERSION, Fitted
from cutwise.learner.records.table import RecordTable
from cutwise.learner.records.timeline import Timeline
from cutwise.live import LiveGraph
from cutwise.schema import KIND, RECORD, Duration

_MOST_LOG_ODDS = 30.0  # so that no probability is 0 or 1
_NEARBY = 500  # records of one entity


class RecordLearner:
    """Its answers follow from the records and the labels alone: looking changes nothing.

    It replays and fits only when it is asked something, so reading a log costs one fit at most.
    """

    VERSION: ClassVar[str] = VERSION
    EXPERTS: ClassVar[tuple[str, ...]] = ("neighbours", "commonest class")

    def __init__(self, graph: LiveGraph, classes: int, options: Options) -> None:
        self._start(RecordTable(graph), classes, options)
        self.timeline.follow()

    def _start(self, table: RecordTable, classes: int, options: Options) -> None:
        self.classes, self.options, self.table, graph = classes, options, table, table.live
        maturity, assumed = math.inf, replace(options.assumptions, shares={})
        if options.maturity is not None:
            maturity = Duration.of(options.maturity, "maturity").among(self.table.dated)
        usual = assumed.usual_class(Counts.of_history([0] * classes), assumed.rare)
        self.timeline = Timeline(self.table, classes, usual, maturity)
        self.fits = Fits(table, self.timeline, options)
        self._among = Growing(within(graph.base.attributes, len(graph.base), self._where))
        self.interrupted = False

    # Asking

    @property
    def fitted(self) -> Fitted:
        """With all records and labels counted."""
        return self.fits.at(self.timeline.latest_fit, len(self.table), len(self.timeline))

    @property
    def among(self) -> Mask:
        """The nodes within `where`, by default the records."""
        if self._where == {KIND: RECORD}:
            return np.not_equal(self.table.places, NONE)
        live, start = self.table.live, len(self._among)
        if new := range(start, len(live)):
            found = within(live.attributes(new, self._where), len(new), self._where)
            self._among.grow(len(new))[:] = found
        return self._among.rows

    @property
    def calibrated(self) -> bool:
        """The labels of entities alone do not show how common a class is among records."""
        if not self.timeline.has_record_labels and self._where.get(KIND) == RECORD:
            return False
        return self.options.assumptions.calibrated(self.timeline.counts)

    def notes(self, classes: Sequence[str]) -> tuple[str, ...]:
        return self.options.assumptions.notes(self.timeline.counts, classes)

    def on_arrival(self, first: int) -> tuple[list[list[float]], list[list[list[float]]]]:
        """What `assess` gives, as lists, for the records that `grow` has just brought, each as of
        its own arrival. `first` is the number of records before them."""
        timeline, size, chances, majorities = self.timeline, len(self.table), [], []
        fits = timeline.fits[bisect_right(timeline.fits, first, key=lambda fit: fit.records) - 1 :]
        for fit, stop in zip(fits, [*(fit.records for fit in fits[1:]), size], strict=True):
            fitted = self.fits.at(fit, stop, bisect_left(timeline.positions, stop))
            rows = fitted.counters.features[max(first, fit.records) : stop]
            chances += self._chances(fitted, RECORD, fitted.log_odds(RECORD, rows)).tolist()
            majorities += fitted.majority(rows, self._commonest()).tolist()
        votes = {label: self._votes(label) for label in set(majorities)}
        return chances, [votes[label] for label in majorities]

    def assess(self, nodes: Sequence[int]) -> tuple[Floats, Floats]:
        """The nodes' `probabilities`, and the votes [node, expert, class]."""
        fitted, commonest = self.fitted, self._commonest()
        by_kind, majorities = fitted.rows(np.array(nodes)), np.full(len(nodes), commonest)
        for places, rows in by_kind.values():
            majorities[places] = fitted.majority(rows, commonest)
        votes = np.array([self._votes(label) for label in majorities.tolist()])
        return self._probabilities(by_kind, len(nodes)), votes

    def probabilities(self, nodes: Ints) -> Floats:
        """[node, class]: as of arrival, but with the labels that its entities have got since."""
        return self._probabilities(self.fitted.rows(nodes), len(nodes))

    def explain(self, node: int, limit: int) -> list[Influence]:
        return reasons.influences(self.table, self.timeline, node)[:limit]

    def weigh(self, node: int, limit: int) -> list[Weight]:
        return reasons.weights(self.table, self.fitted, node, self.assess([node])[0][0])[:limit]

    def facts(self, node: int, classes: Sequence[str], weights: Sequence[Weight]) -> list[str]:
        """Sentences about the node's entities, in the order of their `weights`."""
        return reasons.facts(self.table, self.timeline, self.fitted, node, classes, weights)

    def moved_since(self, changes: int, records: int) -> Ints:
        """The nodes that are likeliest to have other beliefs than when the timeline had so many
        `changes` and the table so many `records`."""
        table, timeline, links = self.table, self.timeline, len(self.table.links)
        nodes = np.asarray(timeline.nodes[changes:])
        nodes = nodes[np.asarray(timeline.labels[changes:]) != timeline.assumed]
        places = table.places[nodes]
        entities = np.union1d(nodes[places == NONE], table.ids[places[places != NONE], :links])
        near = self.fitted.counters.around(entities[entities != NONE], _NEARBY)
        found = np.r_[
            nodes, table.nodes[near], table.ids[np.r_[near, records : len(table)], :links].ravel()
        ]
        return np.unique(found[found != NONE])

    # Teaching

    def learn(
        self, node: int, label: int, source: Source, batch: int = 1, time: float | None = None
    ) -> None:
        """Take a new label, which became known at `time`, or else now."""
        self.timeline.give(node, label, source, time, batch)

    def relabel(self, node: int, label: int, batch: int = 1, time: float | None = None) -> None:
        self.timeline.give(node, label, None, time, batch)

    def play(
        self, nodes: Sequence[int], labels: Sequence[int], sources: Mapping[int, Source]
    ) -> tuple[Floats, Floats]:
        found = []
        for node, label in zip(nodes, labels, strict=True):
            found.append(self.assess([node]))
            self.learn(node, label, sources.get(node, Source.ROUND))
        chances, votes = map(np.concatenate, zip(*found, strict=True))
        return chances, votes

    def grow(self) -> None:
        before = self.table.head(0) if self.table.has_new_columns else None
        self.table.follow()
        if before is not None and not self.table.extends(before):
            self.fits.forget()
        self.timeline.follow()

    def set_shares(self, shares: Mapping[int, float]) -> None:
        assumptions = replace(self.options.assumptions, shares=shares)
        self.options = replace(self.options, assumptions=assumptions)

    def moved(self, graph: LiveGraph, places: Ints, classes: int, options: Options) -> Self:
        moved = type(self)(graph, classes, options)
        moved.timeline.inherit(self.timeline, places)
        return moved

    def folded(self, places: Ints, unfolded: LiveGraph) -> Self:
        """After its own graph was folded, so that node i is `places[i]`, or has left."""
        old, timeline, fits = self.table, self.timeline, self.fits
        table = RecordTable(old.live, old if timeline.deferring else None)
        self._start(table, self.classes, self.options)
        self.timeline.go_on_from(timeline, places)
        if timeline.deferring:
            self.fits.carry_on(fits, old.places[places != NONE][table.nodes])
        return self

    def after_erasure(self) -> None:
        """Keep nothing from before the last fold, since the erased node may have shaped it."""
        self.timeline.defer(False)
        self.fits.forget()
        self.table.renumber()
        if self.table.live.folded:
            self.timeline.recount()

    # Saving

    def state(self) -> Arrays:
        parts = self.table.state(), self.timeline.state(), self.fits.state()
        return nested(table=parts[0], timeline=parts[1], fits=parts[2])

    def load(self, state: Arrays) -> None:
        self.table.load(part_of(state, "table"))
        self.timeline.load(part_of(state, "timeline"))
        self.fits.load(part_of(state, "fits"))

    @property
    def _where(self) -> dict[str, str | list[str]]:
        return self.options.where or {KIND: RECORD}

    def _commonest(self) -> int:
        counts = self.timeline.counts.labels
        return counts.index(max(counts))

    def _votes(self, majority: int) -> list[list[float]]:
        """[expert, class]"""
        labels = range(self.classes)
        return [[float(label == x) for label in labels] for x in (majority, self._commonest())]

    def _probabilities(self, by_kind: dict[str, tuple[Ints, Singles]], size: int) -> Floats:
        fitted = self.fitted
        found = self._chances(fitted, RECORD, np.tile(fitted.models[RECORD].prior, (size, 1)))
        for kind, (places, rows) in by_kind.items():
            found[places] = self._chances(fitted, kind, fitted.log_odds(kind, rows))
        return found

    def _chances(self, fitted: Fitted, kind: str, log_odds: Floats) -> Floats:
        """Where `shares` are given, they take the place of the labels' own (a prior shift)."""
        odds = np.exp(np.minimum(np.maximum(log_odds, -_MOST_LOG_ODDS), _MOST_LOG_ODDS))
        if shares := self.options.assumptions.shares:
            own, given = fitted.models.get(kind, fitted.models[RECORD]).shares, list(shares)
            factors = np.full(self.classes, 1.0)
            if len(given) < self.classes:
                factors *= max(1 - sum(shares.values()), 1e-9) / np.delete(own, given).sum()
            factors[given] = np.array([*shares.values()]) / own[given]
            odds *= factors
        chances: Floats = odds / odds.sum(axis=1, keepdims=True)
        return chances
