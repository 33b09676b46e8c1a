"""Which counters to keep and which features to read, as chosen from what one fit sees."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, permutations
from typing import Self

import numpy as np

from cutwise.arrays import Floats, Ints
from cutwise.learner.records import kernels
from cutwise.learner.records.parameters import DAY, RECORDS
from cutwise.learner.records.table import NONE, Rows
from cutwise.learner.records.timeline import Standing
from cutwise.schema.names import plain

_MONEY = ("amount", "amt", "price", "cost", "total", "value")
_SAMPLE = 20_000  # labels, from which the amounts are chosen


@dataclass(frozen=True)
class Plan:
    """`channels` has for each label, the assumed one and NONE, 1 + its channel or else 0.

    `owners` has the link or the attribute that each feature speaks of.
    """

    shape: kernels.Shape
    entity_keys: Ints
    other_keys: Ints
    counted: Ints  # the classes of the channels from 1 on
    channels: Ints
    owners: list[str]

    @classmethod
    def of(
        cls,
        table: Rows,
        records: int,
        labels: Standing,
        shares: Floats,
        usual: int,
        baseline: str | None = None,
    ) -> Self:
        """For the first `records`. `shares` is [target, class], for records and then entities."""
        links, kinds = len(table.links), list(table.layout.links.values())
        order = np.argsort(-shares.sum(axis=0), kind="stable")
        counted = order[order != usual][: RECORDS.counted_classes]
        channels = np.r_[np.ones(len(order) + 1, np.int64), 0]
        channels[counted] = 2 + np.arange(len(counted))
        rates = np.array([np.bincount(channels[:-2] - 1, each) for each in shares], np.float64)

        # A column that has had no value may have come with a later record.
        numbers = np.flatnonzero(~np.isnan(table.numbers[:records]).all(axis=0))
        amounts = _amounts(table, numbers, labels, usual)
        if baseline in table.number_names:
            numbers = np.union1d(numbers, [table.number_names.index(baseline)])
        codes = table.ids[:records, links:]
        categories = links + np.flatnonzero((codes != codes[:1]).any(axis=0))
        pairs = _pairs(table.ids[:records, :links])
        roles = [(a, b, b) for a, b in permutations(range(links), 2) if kinds[a] == kinds[b]]
        span = float(np.ptp(table.times[:records])) if records else 0.0
        day = DAY if table.dated else span / RECORDS.days_in_span or 1.0
        delay = _usual_delay(table, labels)
        shape = kernels.Shape(
            links,
            pairs,
            amounts,
            numbers,
            categories,
            rates,
            day * np.array(RECORDS.activity_days),
            max(delay, day) * np.array(RECORDS.label_delays),
            delay,
            table.dated,
        )
        entity_keys = [(link, link, link) for link in range(links)] + roles
        other_keys = [(group, a, b) for group, (a, b) in enumerate(pairs[:, :2].tolist())]
        other_keys += [(column, column, column) for column in categories.tolist()]
        keys = (np.array(each, np.int64).reshape(-1, 3) for each in (entity_keys, other_keys))
        owners = _owners(table, shape, [key[1] for key in entity_keys])
        return cls(shape, next(keys), next(keys), counted, channels, owners)

    def own_column(self, name: str) -> int:
        """The feature that holds a record's own value of a numeric attribute."""
        return len(self.owners) - 1 - self.owners[::-1].index(name)

    @property
    def widths(self) -> tuple[int, int]:
        """The counters of an entity, and those of a pair or a category."""
        shape = self.shape
        partners = int(shape.pairs[:, 2:].max(initial=-1)) + 1
        entity = kernels.ACTIVITY + shape.rates.size * kernels.CHANNEL
        entity += len(shape.amounts) * kernels.AMOUNT + partners * kernels.PARTNER
        return entity + kernels.SCORE_COUNTERS, kernels.PAIR_ACTIVITY + shape.rates.size

    @cached_property
    def odds_columns(self) -> Ints:
        """[target, link, channel from 1]: the features with the log odds of an entity's labels."""
        targets, channels = self.shape.rates.shape
        width = kernels.LABEL_FEATURES + (channels - 1) * kernels.CLASS_FEATURES
        starts = np.arange(self.shape.links * targets).reshape(-1, targets).T * width
        within = kernels.LABEL_FEATURES + np.arange(channels - 1) * kernels.CLASS_FEATURES
        return np.asarray(starts[:, :, None] + within + kernels.ODDS)

    @cached_property
    def count_columns(self) -> Ints:
        """[link, channel]: the features that count the labels of an entity's records."""
        starts = self.odds_columns[0] - kernels.ODDS
        return np.column_stack([starts[:, 0] - kernels.LABEL_FEATURES, starts + kernels.MEMBERS])


def _pairs(entities: Ints) -> Ints:
    """All pairs among the links with most entities, as `Shape.pairs` has them."""
    sizes = [-np.count_nonzero(np.bincount(column + 1)[1:]) for column in entities.T]
    finest = sorted(np.argsort(sizes, kind="stable")[: RECORDS.paired_links].tolist())
    pairs, taken = [], Counter[int]()
    for one, other in combinations(finest, 2):
        pairs.append((one, other, taken[one], taken[other]))
        taken.update((one, other))
    return np.array(pairs, np.int64).reshape(-1, 4)


def _usual_delay(table: Rows, labels: Standing) -> float:
    places = table.places[labels.nodes]
    delays = (labels.times - table.times[places])[places != NONE]
    return max(float(np.median(delays)), 0.0) if len(delays) else 0.0


def _amounts(table: Rows, columns: Ints, labels: Standing, usual: int) -> Ints:
    """Columns whose names speak of money, and then those that best tell the classes apart."""
    if len(columns) <= 1:
        return columns
    from scipy.stats import rankdata  # which takes a third of a second to import

    places = table.places[labels.nodes]
    some = np.flatnonzero(places != NONE)
    some = some[np.argsort(places[some])][:: len(some) // _SAMPLE + 1]
    values = np.nan_to_num(table.numbers[np.ix_(places[some], columns)], nan=kernels.MISSING)
    members = labels.labels[some] != usual
    ranks = rankdata(values, axis=0) - (len(some) + 1) / 2
    money = [any(word in plain(table.number_names[c]) for word in _MONEY) for c in columns]
    strength = np.abs(members @ ranks)
    first = np.lexsort((-strength, np.logical_not(money)))[0]
    strength[first] = np.inf
    return columns[np.argsort(-strength, kind="stable")[: RECORDS.amounts]]


def _owners(table: Rows, shape: kernels.Shape, keyed: list[int]) -> list[str]:
    """In the order in which the kernels write the features."""
    targets, channels = shape.rates.shape
    links, odds = table.links, targets * (channels - 1)
    labels = targets * kernels.LABEL_FEATURES + odds * kernels.CLASS_FEATURES
    parts = [(links[link], labels) for link in keyed]
    parts += [(links[link], kernels.ACTIVITY_FEATURES) for link in keyed]
    parts += [
        (table.number_names[c], kernels.AMOUNT_FEATURES) for _ in links for c in shape.amounts
    ]
    for one, other in shape.pairs[:, :2].tolist():
        parts += [(links[other], kernels.PAIR_FEATURES + odds)]
        parts += [(links[side], kernels.PARTNER_FEATURES) for side in (one, other)]
    parts += [(table.id_names[column], 1 + odds) for column in shape.categories]
    parts += [(table.number_names[column], 1) for column in shape.numbers]
    parts += [(table.layout.time, 2 * table.dated)]
    parts += [(link, kernels.SCORE_FEATURES) for link in links]
    return [name for name, count in parts for _ in range(count)]
