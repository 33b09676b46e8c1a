"""One fit: the counters, replayed from the first record, and the models that read them."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from cutwise.arrays import Floats, Ints, Singles
from cutwise.learner.calibration.sampling import Assumptions
from cutwise.learner.labels import NONE
from cutwise.learner.records.counters import Counters
from cutwise.learner.records.examples import Examples, examples
from cutwise.learner.records.first_stage import FirstStage
from cutwise.learner.records.model import Model
from cutwise.learner.records.parameters import RECORDS
from cutwise.learner.records.plan import Plan
from cutwise.learner.records.table import RecordTable
from cutwise.learner.records.timeline import FitPoint, Standing, Timeline
from cutwise.schema import RECORD


class Fitted:
    """`models` has one for the records, and one for each kind of entity that has labels.

    An entity is judged by its latest record, with the link that names it as one more feature.
    """

    def __init__(
        self,
        table: RecordTable,
        timeline: Timeline,
        point: FitPoint,
        assumptions: Assumptions,
        user: Any,
    ) -> None:
        self.point, self._table, self._timeline = point, table, timeline
        classes, usual, known = timeline.assumed, timeline.usual, timeline.standing(point)
        known.labels[known.labels == timeline.assumed] = usual
        # A check may change the shares at any time, so they only shift what a fit gives.
        assumptions, chosen = replace(assumptions, shares={}), dict[str, Examples]()
        candidates = _candidates(table, point.records, known)
        for kind, (_, _, labels) in candidates.items():
            chosen[kind] = examples(labels, assumptions, classes, usual)
        shares = np.array([each.shares for each in chosen.values()][:2])
        self.counters = Counters(table, Plan.of(table, point.records, known, shares, usual))
        self.counters.advance(point.records, known.nodes, known.labels, known.positions)
        self._changes, self.models = point.changes, dict[str, Model]()
        kind = max(chosen, key=lambda kind: np.count_nonzero(chosen[kind].labels != usual))
        some, records = chosen[kind], candidates[kind][0]
        if 0 < np.count_nonzero(members := some.labels != usual) < len(members):
            odds = members.mean() / (1 - members.mean()) / (1 / some.shares[usual] - 1)
            rows = self.counters.features[records[some.rows]]
            self.counters.stack(FirstStage(rows, members, math.log(odds)))
        first_label = known.positions.min(initial=point.records)
        for kind, some in chosen.items():
            records, links, _ = (each[some.rows] for each in candidates[kind])
            informed = np.bincount(some.labels[records >= first_label], minlength=classes)
            rows = self.counters.features[records]
            rows = rows if kind == RECORD else _with_links(rows, links)
            self.models[kind] = Model(rows, some, usual, informed, user)

    def advance(self, records: int, changes: int) -> None:
        """Count on, up to so many records and changes of labels."""
        if (records, changes) != (len(self.counters), self._changes):
            timeline, some = self._timeline, slice(self._changes, changes)
            columns = timeline.nodes, timeline.labels, timeline.positions
            self.counters.advance(records, *(np.asarray(each[some]) for each in columns))
            self._changes = changes

    def rows(self, nodes: Ints) -> dict[str, tuple[Ints, Singles]]:
        """By kind of node, the places of those among `nodes`, and their features as of now."""
        records = self._table.places[nodes]
        some, entities = np.flatnonzero(records != NONE), np.flatnonzero(records == NONE)
        found = {RECORD: (some, self.counters.refreshed(records[some]))} if len(some) else {}
        if len(entities):
            latest = self.counters.latest(nodes[entities])
            links, records = latest.argmax(axis=1), latest.max(axis=1)
            kinds = np.array([*self._table.layout.links.values()])[links]
            for kind in np.unique(kinds[records != NONE]).tolist():
                some = np.flatnonzero((kinds == kind) & (records != NONE))
                rows = _with_links(self.counters.refreshed(records[some]), links[some])
                found[kind] = entities[some], rows
        return found

    def log_odds(self, kind: str, rows: Singles) -> Floats:
        """[row, class]. A kind of entity without labels goes by those of its records."""
        model, plan = self.models.get(kind), self.counters.plan
        if model:
            found, weights = model.log_odds(rows), model.vote_weights[plan.counted] / 2
            columns = plan.odds_columns[int(kind != RECORD) :]  # a record hears both targets
            votes = rows[:, columns].sum(axis=(1, 2), dtype=np.float64)
        else:
            found, weights = np.tile(self.models[RECORD].prior, (len(rows), 1)), np.ones(1)
            votes = np.take_along_axis(rows, plan.odds_columns[0, rows[:, -1].astype(int)], axis=1)
        found[:, plan.counted] += weights * votes
        return found

    def majority(self, rows: Singles, otherwise: int) -> Ints:
        """The class of most labelled records that share an entity with each row."""
        plan = self.counters.plan
        counts = rows[:, plan.count_columns].sum(axis=1)
        classes = np.append(self._timeline.usual, plan.counted)
        return np.where(counts.any(axis=1), classes[counts.argmax(axis=1)], otherwise)


def _with_links(rows: Singles, links: Ints) -> Singles:
    return np.column_stack([rows, links.astype(np.float32)])


def _candidates(table: RecordTable, size: int, known: Standing) -> dict[str, tuple[Ints, ...]]:
    """By kind of node, the records that may serve as examples, with their links and labels.

    Those of an entity are its records from before its label was known: all of the first few, and
    ever fewer of the later ones.
    """
    labels, since = np.full(len(table.places), NONE), np.full(len(table.places), size)
    labels[known.nodes], since[known.nodes] = known.labels, known.positions
    found: dict[str, tuple[Ints, ...]] = {}
    found[RECORD] = np.arange(size), np.zeros(size, np.int64), labels[table.nodes[:size]]
    kinds = np.array([*table.layout.links.values()])
    named = table.ids[:size, : len(kinds)]
    for kind in dict.fromkeys(kinds.tolist()) if (table.places[known.nodes] == NONE).any() else ():
        records, links = np.nonzero((named != NONE) & (kinds == kind))
        entities = named[records, links]
        if (labels[entities] != NONE).any():
            order, turn = np.argsort(entities, kind="stable"), np.empty(len(entities))
            turn[order] = 1 + np.arange(len(order)) - entities[order].searchsorted(entities[order])
            kept = np.random.default_rng(1).random(len(turn)) * turn < RECORDS.entity_rows
            kept &= records < since[entities]
            found[kind] = records[kept], links[kept], labels[entities[kept]]
    return found
