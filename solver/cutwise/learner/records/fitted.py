"""One fit: what it sees, the models that it learns, and the counters that those read."""

import math
from typing import Any, NamedTuple, Self

import numpy as np

from cutwise.arrays import Floats, Ints, Singles
from cutwise.learner import plain
from cutwise.learner.calibration.sampling import Assumptions
from cutwise.learner.features.baseline import BaselineScale
from cutwise.learner.labels import NONE
from cutwise.learner.models import trees
from cutwise.learner.records import kernels, model
from cutwise.learner.records.blend import Blend
from cutwise.learner.records.counters import Counters
from cutwise.learner.records.examples import Examples, examples
from cutwise.learner.records.first_stage import FirstStage
from cutwise.learner.records.model import Model
from cutwise.learner.records.parameters import RECORDS
from cutwise.learner.records.plan import Plan
from cutwise.learner.records.table import Rows
from cutwise.learner.records.timeline import Changes, Standing
from cutwise.schema import RECORD, RecordLayout

VERSION = "records 4"  # another for every change in the learner's answers or in what it stores


class Sample(NamedTuple):
    """All that a fit sees. It never changes, so another thread or process may have it."""

    rows: Rows
    changes: Changes
    classes: int
    usual: int
    assumptions: Assumptions  # without `shares`, which only shift what a fit gives
    baseline: str | None

    @property
    def key(self) -> str:
        """`places` is left out, since it also has the nodes that came later."""
        return plain.digest([VERSION, {**vars(self.rows), "places": None}, *self[1:]], STORED)

    def head(self, records: int, changes: int) -> "Sample":
        return self._replace(rows=self.rows.head(records), changes=self.changes.between(0, changes))

    def standing(self) -> Standing:
        known = self.changes.standing(self.rows)
        known.labels[known.labels == self.classes] = self.usual
        return known


class Learned(NamedTuple):
    """What a fit takes long to find, and what is therefore stored.

    `models` has one for the records, and one for each kind of entity that has labels. An entity is
    judged by its latest record, with the link that names it as one more feature.
    """

    plan: Plan
    first_stage: FirstStage | None
    models: dict[str, Model]
    blend: Blend | None  # of the records' model with the user's


STORED = (
    *(Sample, Rows, RecordLayout, Changes, Assumptions),
    *(Learned, Plan, kernels.Shape, FirstStage, Blend, BaselineScale, *model.STORED, *trees.STORED),
)


class Fitted:
    """Models, with the counters replayed from the first record."""

    def __init__(self, sample: Sample, learned: Learned, counters: Counters | None = None) -> None:
        self.learned, self.models, self._usual = learned, learned.models, sample.usual
        if counters is None:
            counters = _replayed(sample.rows, learned.plan, sample.standing())
            if learned.first_stage:
                counters.stack(learned.first_stage)
        self.counters, self.changes = counters, len(sample.changes.nodes)

    @classmethod
    def to(cls, sample: Sample, user: Any = None) -> Self:
        """`user` is a scikit-learn classifier to fit beside ours."""
        table, _, classes, usual, assumptions, baseline = sample
        known, chosen, models = sample.standing(), dict[str, Examples](), dict[str, Model]()
        candidates = _candidates(table, len(table), known)
        for kind, (_, _, labels) in candidates.items():
            chosen[kind] = examples(labels, assumptions, classes, usual)
        shares = np.array([each.shares for each in chosen.values()][:2])
        plan = Plan.of(table, len(table), known, shares, usual, baseline)
        counters, blend = _replayed(table, plan, known), None
        kind = max(chosen, key=lambda kind: np.count_nonzero(chosen[kind].labels != usual))
        some, records, first_stage = chosen[kind], candidates[kind][0], None
        if 0 < np.count_nonzero(members := some.labels != usual) < len(members):
            odds = members.mean() / (1 - members.mean()) / (1 / some.shares[usual] - 1)
            first_stage = FirstStage(counters.features[records[some.rows]], members, math.log(odds))
            counters.stack(first_stage)
        first_label = known.positions.min(initial=len(table))
        for kind, some in chosen.items():
            records, links, _ = (each[some.rows] for each in candidates[kind])
            informed = np.bincount(some.labels[records >= first_label], minlength=classes)
            rows = counters.features[records]
            rows = rows if kind == RECORD else _with_links(rows, links)
            models[kind] = Model(rows, some, usual, informed, user)
            if kind == RECORD and baseline in table.number_names:
                chances = table.numbers[:, table.number_names.index(baseline)]
                blend = Blend.of(plan.own_column(baseline), chances, rows, some, usual)
        return cls(sample, Learned(plan, first_stage, models, blend), counters)

    def advance(self, table: Rows, records: int, changes: Changes) -> None:
        """Count on, up to so many records of the table, and through these further changes."""
        self.counters.table = table
        self.counters.advance(records, changes.nodes, changes.labels, changes.positions)
        self.changes += len(changes.nodes)

    def keep(self, records: Ints, sample: Sample) -> None:
        """A fold has left only these records, which with their labels are the `sample`."""
        self.counters.keep(records, sample.rows)
        self.changes = 0  # few change anything: those of the entities that have no record left
        self.advance(sample.rows, len(records), sample.changes)

    def rows(self, nodes: Ints) -> dict[str, tuple[Ints, Singles]]:
        """By kind of node, the places of those among `nodes`, and their features as of now."""
        records = self.counters.table.places[nodes]
        some, entities = np.flatnonzero(records != NONE), np.flatnonzero(records == NONE)
        found = {RECORD: (some, self.counters.refreshed(records[some]))} if len(some) else {}
        if len(entities):
            latest = self.counters.latest(nodes[entities])
            links, records = latest.argmax(axis=1), latest.max(axis=1)
            kinds = np.array([*self.counters.table.layout.links.values()])[links]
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
        blend = self.learned.blend
        return blend.log_odds(rows, found) if blend and kind == RECORD else found

    def majority(self, rows: Singles, otherwise: int) -> Ints:
        """The class of most labelled records that share an entity with each row."""
        plan = self.counters.plan
        counts = rows[:, plan.count_columns].sum(axis=1)
        classes = np.append(self._usual, plan.counted)
        return np.where(counts.any(axis=1), classes[counts.argmax(axis=1)], otherwise)


def _replayed(table: Rows, plan: Plan, known: Standing) -> Counters:
    counters = Counters(table, plan)
    counters.advance(len(table), known.nodes, known.labels, known.positions)
    return counters


def _with_links(rows: Singles, links: Ints) -> Singles:
    return np.column_stack([rows, links.astype(np.float32)])


def _candidates(table: Rows, size: int, known: Standing) -> dict[str, tuple[Ints, ...]]:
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
