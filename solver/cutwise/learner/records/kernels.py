"""Counters that take a record or a label in constant time, and the features read from them.

An entity's row of counters has, in this order: its activity, its label sums, its amounts, its
partners and its first scores. A pair's or a category's row has its activity and its label counts.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from cutwise.arrays import Floats, Ints, Singles
from cutwise.jit import bare, part
from cutwise.learner.records.parameters import DAY, RECORDS

MISSING = -1e30  # a feature without a value, which trees can split off
NEVER = 1e30  # the time since something that has not happened

# Activity. The last two are for entities: 1 + the latest record, and 1 + the label's channel.
COUNT, FIRST, LAST, DECAYED, LATEST, OWN_LABEL = 0, 1, 2, 3, 7, 8
ACTIVITY, PAIR_ACTIVITY, HALF_LIVES = 9, 4, len(RECORDS.activity_days)
# For each target and channel: sums that fade with the age of the labelled record, and their count.
# Then the time of the newest such record, as of which the sums are, and that of the first one
# without a long gap after it. Then the sum of their main amounts, and how many had one.
FADING = len(RECORDS.label_delays)
TOTAL, NEWEST, RUN_START, SPENT, SPENDERS, CHANNEL = range(FADING, FADING + 6)
SEEN, MEAN, SQUARES, DRIFT, PREVIOUS, AMOUNT = range(6)
MET, DISTINCT, RECENT, RECENT_AT, MEANS = range(5)  # then six running means
PARTNER, SCORE_COUNTERS = MEANS + 6, 7

# How many features each part gives.
LABEL_FEATURES, CLASS_FEATURES = 2, FADING + 8
ODDS, MEMBERS = FADING, FADING + 1  # among a class's features
ACTIVITY_FEATURES, AMOUNT_FEATURES, PAIR_FEATURES, PARTNER_FEATURES = 5 + HALF_LIVES, 5, 4, 8
SCORE_FEATURES = 5


class Shape(NamedTuple):
    """What the kernels need of a plan. Channel 0 has the usual class and the uncounted ones."""

    links: int  # the first keys of entities; the others read an entity in its other roles
    pairs: Ints  # [pair, side] its link, and then for each side its number among that one's pairs
    amounts: Ints  # columns of numbers, the main one first
    numbers: Ints
    categories: Ints  # columns of ids
    rates: Floats  # [target, channel] the share of the labels
    half_lives: Floats
    label_half_lives: Floats
    delay: float  # from a record to its label, as a rule
    dated: bool


class Arrays(NamedTuple):
    """The table's arrays, and the counters."""

    times: Floats
    ids: Ints
    numbers: Floats
    entity_slots: Ints  # [record, key]
    entities: Floats  # [slot, counter]
    other_slots: Ints  # the pairs, and then the categories
    others: Floats
    earlier: Ints  # [record, link] the entity's record before this one, or -1
    channels: Ints  # [record] 1 + its label's channel
    features: Singles


@bare
def advance(shape: Shape, data: Arrays, start: int, stop: int, changes: Ints) -> None:
    """Read and then count the records from `start` to `stop`, and apply the changes among them.

    A change is a position, a record or the complement of an entity's slot, and 1 + a channel.
    """
    done = 0
    for record in range(start, stop + 1):
        while done < len(changes) and changes[done, 0] <= record:
            subject = changes[done, 1]
            if subject >= 0:
                _label_record(shape, data, subject, changes[done, 2])
            else:
                _label_entity(shape, data, ~subject, changes[done, 2])
            done += 1
        if record < stop:
            _arrive(shape, data, record)


@bare
def refresh(shape: Shape, data: Arrays, records: Ints, out: Singles) -> None:
    """Bring the label features of these records' rows up to date.

    Labels of much later records say little about an old one, so it keeps what it had.
    """
    for i, record in enumerate(records):
        now, at = data.times[record], 0
        for key in range(data.entity_slots.shape[1]):
            slot, start, newest = data.entity_slots[record, key], at, now
            at = _read_labels(shape, data, slot, record, out[i], at)
            for block in range(shape.rates.size if slot >= 0 else 0):
                if data.entities[slot, ACTIVITY + block * CHANNEL + TOTAL]:
                    newest = max(newest, data.entities[slot, ACTIVITY + block * CHANNEL + NEWEST])
            if newest - now > shape.label_half_lives[-1]:
                for column in range(start, at):
                    out[i, column] = data.features[record, column]


@bare
def relink(data: Arrays) -> None:
    """Chain each entity's records anew, after some have left."""
    data.entities[:, LATEST] = 0
    for record, link in np.ndindex(data.earlier.shape):
        _link(data, record, link)


@bare
def mark_latest(data: Arrays, slots: Ints, limit: int, marked: Ints) -> None:
    """Mark up to `limit` of the latest records of each of the slots [entity, link]."""
    for i, link in np.ndindex(slots.shape):
        record = int(data.entities[slots[i, link], LATEST]) - 1
        for _ in range(limit):
            if record < 0:
                break
            marked[record], record = 1, data.earlier[record, link]


@part
def _arrive(shape: Shape, data: Arrays, record: int) -> None:
    now, out, slots, at = data.times[record], data.features[record], data.entity_slots[record], 0
    for slot in slots:
        at = _read_labels(shape, data, slot, record, out, at)
    label_width, activity = at // len(slots), at
    for slot in slots:
        at = _read_activity(shape, data.entities, slot, now, out, at)
    amounts = ACTIVITY + shape.rates.size * CHANNEL
    partners = amounts + len(shape.amounts) * AMOUNT
    for link in range(shape.links):
        for i, column in enumerate(shape.amounts):
            value = math.asinh(data.numbers[record, column])
            at = _amount(data.entities, slots[link], amounts + i * AMOUNT, value, out, at)
    for pair in range(len(shape.pairs)):
        slot = data.other_slots[record, pair]
        new = 1.0 if slot >= 0 and data.others[slot, COUNT] == 0 else 0.0
        at = _pair(shape, data.others, slot, now, out, at)
        at = _read_odds(shape, data.others, slot, out, at)
        for side in range(2):
            own, other = slots[shape.pairs[pair, side]], shape.pairs[pair, 1 - side]
            first = partners + shape.pairs[pair, 2 + side] * PARTNER
            if slot >= 0:
                odds = other * label_width + LABEL_FEATURES + ODDS
                first_seen = activity + other * ACTIVITY_FEATURES
                count = math.log1p(np.float64(out[first_seen]))
                age = math.log1p(max(out[first_seen + 1], 0.0) / shape.half_lives[0])
                seen = new, np.float64(out[odds - 1]), count, np.float64(out[odds]), count, age
                _partner(shape, data.entities[own, first:], now, seen, out[at:])
            else:
                out[at : at + PARTNER_FEATURES] = MISSING
            at += PARTNER_FEATURES
    for i, column in enumerate(shape.categories):
        out[at], slot = data.ids[record, column], data.other_slots[record, len(shape.pairs) + i]
        at = _read_odds(shape, data.others, slot, out, at + 1)
    for column in shape.numbers:
        value = data.numbers[record, column]
        out[at], at = MISSING if math.isnan(value) else min(max(value, MISSING), NEVER), at + 1
    if shape.dated:
        out[at], out[at + 1] = now % DAY / 3600, (now // DAY + 3) % 7
    _count(shape, data, record)


@part
def _count(shape: Shape, data: Arrays, record: int) -> None:
    for link in range(shape.links):
        slot = data.entity_slots[record, link]
        if slot >= 0:
            _note(data.entities[slot], shape.half_lives, data.times[record])
        _link(data, record, link)
    for link in range(shape.links):
        slot = data.entity_slots[record, link]
        if slot >= 0 and data.entities[slot, OWN_LABEL]:
            _spread(shape, data, record, 1, int(data.entities[slot, OWN_LABEL]), 0)


@part
def _link(data: Arrays, record: int, link: int) -> None:
    slot = data.entity_slots[record, link]
    if slot >= 0:
        row = data.entities[slot]
        data.earlier[record, link], row[LATEST] = row[LATEST] - 1, record + 1


@part
def _note(row: Floats, half_lives: Floats, now: float) -> None:
    """Count a record. One that is late counts for as much as it would have faded to."""
    if row[COUNT] == 0:
        row[FIRST] = row[LAST] = now
    for i, half_life in enumerate(half_lives):
        row[DECAYED + i] = _with_one_more(row[DECAYED + i], now - row[LAST], half_life)
    row[COUNT], row[FIRST], row[LAST] = row[COUNT] + 1, min(row[FIRST], now), max(row[LAST], now)


@part
def _with_one_more(total: float, later_by: float, half_life: float) -> float:
    left = kept(abs(later_by), half_life)
    return total * left + 1 if later_by >= 0 else total + left


@part
def kept(elapsed: float, half_life: float) -> float:
    halvings = elapsed / half_life
    return 0.0 if halvings > 100 else float(np.exp2(-max(halvings, 0.0)))


@part
def _read_activity(
    shape: Shape, entities: Floats, slot: int, now: float, out: Singles, at: int
) -> int:
    out[at : at + ACTIVITY_FEATURES] = MISSING if slot < 0 else 0
    if slot >= 0:
        row = entities[slot]
        out[at], out[at + 1], out[at + 2] = row[COUNT], -1, -1
        if row[COUNT]:
            out[at + 1], out[at + 2] = max(now - row[FIRST], 0), abs(now - row[LAST])
            for i, half_life in enumerate(shape.half_lives):
                out[at + 3 + i] = row[DECAYED + i] * kept(now - row[LAST], half_life)
            # Whether it is busier than usual, and what part of its records is recent.
            days, weeks = out[at + 1 + HALF_LIVES], out[at + 2 + HALF_LIVES]
            out[at + 3 + HALF_LIVES] = (days + 0.1) / (weeks + 1)
            out[at + 4 + HALF_LIVES] = (weeks + 1) / (row[COUNT] + 1)
    return at + ACTIVITY_FEATURES


@part
def _amount(entities: Floats, slot: int, first: int, value: float, out: Singles, at: int) -> int:
    """How the value differs from the entity's earlier ones, whose sums follow Welford's method."""
    out[at : at + AMOUNT_FEATURES] = MISSING
    if slot >= 0 and not math.isnan(value):
        row = entities[slot, first:]
        above = value - row[MEAN]
        if row[SEEN]:
            out[at], out[at + 1] = above, above / math.sqrt((row[SQUARES] + 0.1) / row[SEEN])
            out[at + 2], out[at + 3], out[at + 4] = row[DRIFT], row[MEAN], value - row[PREVIOUS]
            row[DRIFT] += (above - row[DRIFT]) / 4
        row[SEEN] += 1
        row[MEAN] += above / row[SEEN]
        row[SQUARES], row[PREVIOUS] = row[SQUARES] + above * (value - row[MEAN]), value
    return at + AMOUNT_FEATURES


@part
def _pair(shape: Shape, others: Floats, slot: int, now: float, out: Singles, at: int) -> int:
    out[at : at + PAIR_FEATURES] = MISSING
    if slot >= 0:
        row, half_life = others[slot], shape.half_lives[2:3]
        out[at], out[at + 3] = row[COUNT], row[DECAYED] * kept(now - row[LAST], half_life[0])
        if row[COUNT]:
            out[at + 1], out[at + 2] = max(now - row[FIRST], 0), abs(now - row[LAST])
        _note(row, half_life, now)
    return at + PAIR_FEATURES


@part
def _partner(shape: Shape, row: Floats, now: float, seen: tuple[Any, ...], out: Singles) -> None:
    """An entity's distinct partners in one link, and running means of what was `seen` of them:
    three short ones, the first of which is whether the partner is new, and three long ones.

    The means of the partners' log odds are a step of label propagation that needs no walk.
    """
    row[RECENT] *= kept(now - row[RECENT_AT], shape.half_lives[2])
    row[RECENT_AT] = max(now, row[RECENT_AT]) if row[MET] else now
    row[DISTINCT], row[RECENT] = row[DISTINCT] + seen[0], row[RECENT] + seen[0]
    out[0], out[1] = row[DISTINCT], row[RECENT]
    for i in range(len(seen)):
        out[2 + i] = row[MEANS + i] if row[MET] else MISSING
        row[MEANS + i] += (seen[i] - row[MEANS + i]) / min(row[MET] + 1, 8 if i < 3 else 64)
    row[MET] += 1


@part
def _log_odds(members: float, others: float, rate: float, other_rate: float) -> float:
    """Of members against others, relative to their rates, and shrunk to 0 where both are few."""
    return math.log((members / rate + 1) / (others / other_rate + 1))


@part
def _main_amount(shape: Shape, data: Arrays, record: int) -> float:
    return math.asinh(data.numbers[record, shape.amounts[0]]) if len(shape.amounts) else math.nan


@part
def _read_labels(shape: Shape, data: Arrays, slot: int, record: int, out: Singles, at: int) -> int:
    entities, now, amount = data.entities, data.times[record], _main_amount(shape, data, record)
    targets, channels = shape.rates.shape
    stop = at + targets * (LABEL_FEATURES + (channels - 1) * CLASS_FEATURES)
    out[at:stop] = 0
    for target in range(targets if slot >= 0 else 0):
        usual = entities[slot, ACTIVITY + target * channels * CHANNEL :]
        out[at], out[at + 1] = usual[TOTAL], now - usual[NEWEST] if usual[TOTAL] else NEVER
        at += LABEL_FEATURES
        for channel in range(1, channels):
            own, rate = usual[channel * CHANNEL :], shape.rates[target, channel]
            other = shape.rates[target, 0]
            newest = own[NEWEST] if own[TOTAL] else -NEVER
            newest = max(newest, usual[NEWEST]) if usual[TOTAL] else newest
            seen_at = max(now - shape.delay, newest)
            for i, half_life in enumerate(shape.label_half_lives):
                members = own[i] * kept(seen_at - own[NEWEST], half_life)
                others = usual[i] * kept(seen_at - usual[NEWEST], half_life)
                out[at + i] = _log_odds(members, others, rate, other)
                if i == 1:
                    out[at + MEMBERS + 1] = members
            out[at + ODDS] = _log_odds(own[TOTAL], usual[TOTAL], rate, other)
            out[at + MEMBERS] = own[TOTAL]
            out[at + MEMBERS + 2] = now - own[NEWEST] if own[TOTAL] else NEVER
            # The share among the last few labels, however long ago those were.
            members = own[0] * kept(newest - own[NEWEST], shape.label_half_lives[0])
            others = usual[0] * kept(newest - usual[NEWEST], shape.label_half_lives[0])
            out[at + MEMBERS + 3] = (members + 1e-3 * rate) / (members + others + 1e-3)
            out[at + MEMBERS + 4] = now - own[RUN_START] if own[TOTAL] else NEVER
            # How the amount differs from the members', and whether it is nearer than to the rest's.
            out[at + MEMBERS + 5] = out[at + MEMBERS + 6] = MISSING
            if own[SPENDERS] and not math.isnan(amount):
                out[at + MEMBERS + 5] = above = amount - own[SPENT] / own[SPENDERS]
                if usual[SPENDERS]:
                    nearer = abs(amount - usual[SPENT] / usual[SPENDERS]) - abs(above)
                    out[at + MEMBERS + 6] = nearer
            at += CLASS_FEATURES
    return int(stop)


@part
def _read_odds(shape: Shape, others: Floats, slot: int, out: Singles, at: int) -> int:
    targets, channels = shape.rates.shape
    for target in range(targets):
        rates, usual = shape.rates[target], PAIR_ACTIVITY + target * channels
        for channel in range(1, channels):
            out[at] = 0
            if slot >= 0:
                row = others[slot]
                out[at] = _log_odds(row[usual + channel], row[usual], rates[channel], rates[0])
            at += 1
    return at


@part
def _label_record(shape: Shape, data: Arrays, record: int, new: int) -> None:
    old, data.channels[record] = data.channels[record], new
    if new != old:
        _spread(shape, data, record, 0, new, old)
        for link in range(shape.links if old else 0):
            _recount(shape, data, data.entity_slots[record, link], link)


@part
def _label_entity(shape: Shape, data: Arrays, slot: int, new: int) -> None:
    """An entity's label counts on each of its records, as a second target."""
    row = data.entities[slot]
    old, row[OWN_LABEL], link = int(row[OWN_LABEL]), new, 0
    latest = int(row[LATEST]) - 1
    if new == old or latest < 0:
        return
    while data.entity_slots[latest, link] != slot:
        link += 1
    record = latest
    while record >= 0:
        _spread(shape, data, record, 1, new, old)
        for other in range(shape.links if old else 0):
            if other != link:
                _recount(shape, data, data.entity_slots[record, other], other)
        record = data.earlier[record, link]
    if old:
        _recount(shape, data, slot, link)


@part
def _spread(shape: Shape, data: Arrays, record: int, target: int, new: int, old: int) -> None:
    """Count a label on all that a record names. An `old` one stays in the entities' sums."""
    first = target * shape.rates.shape[1] - 1
    for slot in data.other_slots[record]:
        if slot >= 0 and old:
            data.others[slot, PAIR_ACTIVITY + first + old] -= 1
        if slot >= 0 and new:
            data.others[slot, PAIR_ACTIVITY + first + new] += 1
    for link in range(shape.links if new else 0):
        slot = data.entity_slots[record, link]
        if slot >= 0:
            _add_label(shape, data, slot, first + new, record)


@part
def _add_label(shape: Shape, data: Arrays, slot: int, block: int, record: int) -> None:
    sums, time = data.entities[slot, ACTIVITY + block * CHANNEL :], data.times[record]
    amount, gap = _main_amount(shape, data, record), shape.label_half_lives[-1]
    if not math.isnan(amount):
        sums[SPENT], sums[SPENDERS] = sums[SPENT] + amount, sums[SPENDERS] + 1
    if sums[TOTAL] == 0:
        sums[NEWEST] = sums[RUN_START] = time
    if time > sums[NEWEST] + gap or 0 < sums[RUN_START] - time <= gap:
        sums[RUN_START] = time
    for i, half_life in enumerate(shape.label_half_lives):
        sums[i] = _with_one_more(sums[i], time - sums[NEWEST], half_life)
    sums[TOTAL], sums[NEWEST] = sums[TOTAL] + 1, max(sums[NEWEST], time)


@part
def _recount(shape: Shape, data: Arrays, slot: int, link: int) -> None:
    """An entity's label sums from its records, as the newest time cannot be taken back."""
    if slot < 0:
        return
    row, channels = data.entities[slot], shape.rates.shape[1]
    row[ACTIVITY : ACTIVITY + shape.rates.size * CHANNEL] = 0
    record = int(row[LATEST]) - 1
    while record >= 0:
        channel = data.channels[record]
        if channel:
            _add_label(shape, data, slot, channel - 1, record)
        for named in data.entity_slots[record, : shape.links]:
            channel = int(data.entities[named, OWN_LABEL]) if named >= 0 else 0
            if channel:
                _add_label(shape, data, slot, channels + channel - 1, record)
        record = data.earlier[record, link]
