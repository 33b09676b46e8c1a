"""Why a record or an entity is believed to be of its class: labels, weights and plain facts."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import special

from cutwise.arrays import Floats, Ints
from cutwise.learner.features.walks.influence import Influence
from cutwise.learner.labels import NONE
from cutwise.learner.models.attribution import Weight
from cutwise.learner.records.fitted import Fitted
from cutwise.learner.records.parameters import DAY
from cutwise.learner.records.table import RecordTable
from cutwise.learner.records.timeline import Timeline
from cutwise.values import counted

_REFERENCES = 32  # random records, whose features take the place of the node's own
_LATEST = 200  # labelled records of each entity that may be reasons
_RECENT_DAYS = 2


def influences(table: RecordTable, timeline: Timeline, node: int) -> list[Influence]:
    """The labels of its entities and of their records, heaviest first.

    Each entity has an equal say, which it divides among its labels. As in the log odds that the
    trees read, a label counts for more the rarer its class is.
    """
    labels = np.array(timeline.current)
    labels[labels == timeline.assumed], labels[node] = NONE, NONE
    rarity = 1 / (np.array(timeline.counts.labels) + 1.0)
    shares, paths = dict[int, float](), dict[int, tuple[int, ...]]()
    for entity in dict.fromkeys(entity for _, entity in _entities(table, node)):
        others = np.append(table.nodes[table.of_entity(entity)], entity)
        others = others[labels[others] != NONE]
        parts = rarity[labels[others]] / rarity[labels[others]].sum()
        for place in np.argsort(parts, kind="stable")[::-1][:_LATEST].tolist():
            other = int(others[place])
            shares[other] = shares.get(other, 0.0) + float(parts[place])
            paths.setdefault(other, tuple(dict.fromkeys([node, entity, other])))
    total = sum(shares.values())
    return [
        Influence(other, int(labels[other]), shares[other] / total, True, paths[other])
        for other in sorted(shares, key=lambda other: -shares[other])
    ]


def weights(table: RecordTable, fitted: Fitted, node: int, chances: Floats) -> list[Weight]:
    """What the log odds of the likeliest class lose if a link or an attribute says what it does of
    other records, heaviest first."""
    found, label, owners = [], int(chances.argmax()), np.array(fitted.counters.plan.owners)
    references = np.random.default_rng(0).integers(len(table), size=_REFERENCES)
    others = fitted.counters.features[references]
    for kind, (_, own) in fitted.rows(np.array([node])).items():
        for name in dict.fromkeys(owners.tolist()):
            rows, columns = own.repeat(1 + _REFERENCES, axis=0), np.flatnonzero(owners == name)
            rows[1:, columns] = others[:, columns]
            odds = fitted.log_odds(kind, rows)
            odds = odds[:, label] - special.logsumexp(np.delete(odds, label, axis=1), axis=1)
            if weight := float((odds[0] - odds[1:]).mean()):
                found.append(
                    Weight("relation" if name in table.links else "attribute", name, weight)
                )
    return sorted(found, key=lambda each: -abs(each.weight))


def facts(
    table: RecordTable,
    timeline: Timeline,
    fitted: Fitted,
    node: int,
    classes: Sequence[str],
    weighed: Sequence[Weight],
) -> list[str]:
    """A sentence on each entity's records, up to this one if the node is a record."""
    record, ranks = int(table.places[node]), {each.name: -abs(each.weight) for each in weighed}
    labels, found = np.array(timeline.current), []
    for link, entity in _entities(table, node):
        name, records = table.links[link], table.of_entity(entity)
        earlier = records if record == NONE else records[records <= record]
        said = [_use(table, link, earlier, record != NONE)]
        known = labels[table.nodes[records]]
        known = np.bincount(
            known[(known != NONE) & (known != timeline.assumed)], None, len(classes)
        )
        if total := int(known.sum()):
            shown = [i for i in np.flatnonzero(known).tolist() if i != timeline.usual]
            for label in shown or [timeline.usual]:
                said.append(f"{_part(int(known[label]), total)} {classes[label]}")
        if labels[entity] != NONE:
            said.append(f"it is itself labelled {classes[labels[entity]]}")
        found.append((ranks.get(name, 0.0), f"This {name} {', and '.join(said)}."))
    if record != NONE:
        for column in fitted.counters.plan.shape.amounts.tolist():
            sentences = _amount(table, record, column)
            found += [(ranks.get(table.number_names[column], 0.0), each) for each in sentences]
    return [sentence for _, sentence in sorted(found, key=lambda each: each[0])]


def _part(count: int, total: int) -> str:
    if count < total:
        return f"{count:,} of its {total:,} labels {'is' if count == 1 else 'are'}"
    few = {1: "its only label is", 2: "both of its labels are"}
    return few.get(total, f"all {total:,} of its labels are")


def _entities(table: RecordTable, node: int) -> list[tuple[int, int]]:
    """The links of a record with their entities, or an entity with the first link that names it."""
    named = table.ids[:, : len(table.links)]
    if (record := table.places[node]) == NONE:
        return [(link, node) for link in np.nonzero(named == node)[1][:1].tolist()]
    return [(link, entity) for link, entity in enumerate(named[record].tolist()) if entity != NONE]


def _use(table: RecordTable, link: int, records: Ints, of_record: bool) -> str:
    """With how many other entities it was seen: lately, if it had several records then."""
    if len(records) == 1 and of_record:
        return "was new"
    when = "so far"
    recent = records[table.times[records] >= table.times[records[-1]] - _RECENT_DAYS * DAY]
    if table.dated and len(recent) > 2:
        records, when = recent, f"in {_RECENT_DAYS} days"
    partners = [
        counted(count, name)
        for other, name in enumerate(table.links)
        if other != link and (count := len(np.setdiff1d(table.ids[records, other], NONE)))
    ]
    if partners[1:]:
        partners = [", ".join(partners[:-1]), partners[-1]]
    among = f" with {' and '.join(partners)}" if partners else ""
    return f"was in {counted(len(records), 'record')}{among} {when}"


def _amount(table: RecordTable, record: int, column: int) -> Iterator[str]:
    """A sentence if the value is outside all that one of its entities has had."""
    value, name = table.numbers[record, column], table.number_names[column]
    for link, entity in _entities(table, int(table.nodes[record])):
        earlier = table.numbers[table.of_entity(entity, record), column]
        earlier = earlier[~np.isnan(earlier)]
        if len(earlier) > 2 and (value > earlier.max() or value < earlier.min()):
            yield (
                f"Its {name} of {value:.7g} is {'above' if value > earlier.max() else 'below'} all "
                f"{len(earlier):,} earlier ones of this {table.links[link]}, whose median is "
                f"{np.median(earlier):.7g}."
            )
            return
