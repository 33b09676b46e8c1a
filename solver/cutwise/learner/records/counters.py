"""Each record's features as of its arrival, from a replay of the records and their labels."""

import numpy as np

from cutwise.arrays import Growing, Ints, Singles
from cutwise.jit import direct
from cutwise.learner.records import kernels
from cutwise.learner.records.first_stage import FirstStage
from cutwise.learner.records.plan import Plan
from cutwise.learner.records.slots import Slots
from cutwise.learner.records.table import NONE, Rows

_advance, _refresh = direct(kernels.advance), direct(kernels.refresh)


class Counters:
    def __init__(self, table: Rows, plan: Plan) -> None:
        self.table, self.plan, widths = table, plan, plan.widths
        self._entities = Slots(plan.entity_keys, widths[0])
        self._others = Slots(plan.other_keys, widths[1])
        self._earlier = Growing(np.empty((0, plan.shape.links), np.int32))
        self._channels = Growing(np.empty(0, np.int8))
        self._features = Growing(np.empty((0, len(plan.owners)), np.float32))
        self._roles = np.arange(plan.shape.links)
        self._first_stage: FirstStage | None = None

    def __len__(self) -> int:
        return len(self._features)

    @property
    def features(self) -> Singles:
        """[record, feature]"""
        return self._features.rows

    def advance(self, stop: int, nodes: Ints, labels: Ints, positions: Ints) -> None:
        """Take the records up to `stop`, and these changes of labels at their rising positions."""
        start = len(self)
        if stop > start:
            ids = self.table.ids[start:stop]
            self._entities.add(ids)
            self._others.add(ids)
            for each in (self._earlier, self._channels, self._features):
                each.grow(stop - start)
        changes = np.empty((len(nodes), 3), np.int64)
        changes[:, 0], changes[:, 2] = positions, self.plan.channels[labels]
        changes[:, 1] = places = self.table.places[nodes]
        if len(nodes) and places.min() == NONE:
            changes = self._with_slots(changes, nodes)
        _advance(self.plan.shape, arrays := self._arrays(), start, stop, changes)
        if self._first_stage and stop > start:
            self._first_stage.pass_on(self.plan.shape, arrays, start)

    def keep(self, records: Ints, table: Rows) -> None:
        """Go on with a table that has only these records. The others stay in the sums of the
        entities, pairs and categories that remain."""
        self.table = table
        self._entities.keep(records, table.ids)
        self._others.keep(records, table.ids)
        for each in (self._earlier, self._channels, self._features):
            each.keep(records)
        kernels.relink(self._arrays())

    def stack(self, first_stage: FirstStage) -> None:
        """Give all records, and those to come, the features from their entities' first scores."""
        self._first_stage = first_stage
        first_stage.pass_on(self.plan.shape, self._arrays(), 0)

    def refreshed(self, records: Ints) -> Singles:
        """The features of these records, with the labels that have come since."""
        rows = self.features[records]
        _refresh(self.plan.shape, self._arrays(), records.astype(np.int64), rows)
        return rows

    def latest(self, entities: Ints) -> Ints:
        """[entity, link]: its latest record there, or -1."""
        slots = self._entities.of_ids(self._roles, entities)
        return np.asarray(self._entities.counters[slots, kernels.LATEST] - 1, np.int64)

    def around(self, entities: Ints, limit: int) -> Ints:
        """Up to `limit` of the latest records of each entity in each link."""
        slots, marked = self._entities.of_ids(self._roles, entities), np.zeros(len(self), np.int8)
        kernels.mark_latest(self._arrays(), slots, limit, marked)
        return np.flatnonzero(marked)

    def _with_slots(self, changes: Ints, nodes: Ints) -> Ints:
        """An entity's change becomes one for each of its slots, if the plan counts such labels."""
        entity, counted = changes[:, 1] == NONE, len(self.plan.shape.rates) > 1
        slots = self._entities.of_ids(self._roles if counted else self._roles[:0], nodes[entity])
        changes = changes.repeat(np.where(entity, slots.shape[1], 1), axis=0)
        changes[changes[:, 1] == NONE, 1] = ~slots.ravel()
        return changes

    def _arrays(self) -> kernels.Arrays:
        table, entities, others = self.table, self._entities, self._others
        return kernels.Arrays(
            table.times,
            table.ids,
            table.numbers,
            entities.of_records,
            entities.counters,
            others.of_records,
            others.counters,
            self._earlier.rows,
            self._channels.rows,
            self._features.rows,
        )
